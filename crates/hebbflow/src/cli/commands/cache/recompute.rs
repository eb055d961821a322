//! What `verify` and `adopt` share: both compute a random part of some pipelines' cells again.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use anyhow::Result;
use clap::Args;
use hebbflow_api::{Interval, Name, Type};
use hebbflow_engine::{Audit, Engine, Sampling};
use hebbflow_store::{Cache, Variant};
use serde_json::json;

use crate::Error;
use crate::cli::options::{MachineOptions, NamedPipelines};
use crate::cli::{Context, summary, terminal};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    named: NamedPipelines,
    /// The part of each stage to compute again, and at least four cells; 0 for none at all
    #[arg(long, default_value_t = 0.02, value_parser = fraction)]
    pub fraction: f64,
    /// Picks those cells [default: at random]
    #[arg(long)]
    seed: Option<u32>,
    #[command(flatten)]
    pub machine: MachineOptions,
}

fn fraction(text: &str) -> Result<f64, String> {
    let number = text.parse::<f64>().map_err(|error| error.to_string())?;
    Type::Real(Interval::closed(0.0, 1.0)).admit(&number.into()).map(|_| number)
}

/// What was found in each stage of each pipeline.
pub struct Findings<T> {
    pub pipelines: Vec<(Variant, Vec<(Name, T)>)>,
    pub seed: u32,
}

impl Options {
    /// Examines the pipelines that are named, or else those that the cache remembers and that can still be read.
    pub fn examine<T: Send>(
        &self,
        cache: &Arc<Cache>,
        context: &Context,
        examine: impl Fn(Engine, Sampling) -> Result<Vec<T>> + Sync,
    ) -> Result<Findings<T>> {
        let progress = context.progress();
        let seed = self.seed.unwrap_or_else(|| RandomState::new().hash_one(0) as u32);
        let mut requests = self.named.requests();
        let mut pipelines = Vec::new();
        let are_named = !requests.is_empty();
        if !are_named {
            requests.extend(cache.variants()?.into_iter().map(|variant| super::request_of(variant, cache)));
        }
        for request in requests.iter().filter(|_| self.fraction > 0.0) {
            let project = context.project(request.clone()).machine(self.machine.machine());
            let snapshot = match project.snapshot_on(Arc::clone(cache), &context.interrupt.cancel) {
                Err(Error::Mistakes(_)) if !are_named => {
                    tracing::warn!("skipping {}, which is gone or no longer valid", request.path.display());
                    continue;
                }
                snapshot => snapshot?,
            };
            let sampling = Sampling { fraction: self.fraction, seed };
            let found = snapshot.with_engine(&progress, |engine| examine(engine, sampling))?;
            let session = &snapshot.session;
            let names = session.pipeline.stages.iter().map(|stage| stage.name);
            pipelines.push((session.variant.clone(), names.zip(found).collect()));
        }
        progress.clear();
        Ok(Findings { pipelines, seed })
    }
}

impl<T> Findings<T> {
    pub fn stages(&self) -> impl Iterator<Item = &(Name, T)> {
        self.pipelines.iter().flat_map(|(_, stages)| stages)
    }

    /// Prints some counts for each stage. `whole` holds what else belongs in the JSON.
    pub fn print<const N: usize>(
        &self,
        headings: [&str; N],
        counts: impl Fn(&T) -> [usize; N],
        mut whole: serde_json::Value,
        context: &Context,
    ) {
        if context.json {
            let pipeline = |(variant, stages): &(Variant, Vec<(Name, T)>)| {
                let counted = |found| serde_json::Value::from_iter(headings.into_iter().zip(counts(found)));
                let mut entry = json!(variant);
                entry["stages"] = stages.iter().map(|(name, found)| (*name, counted(found))).collect();
                entry
            };
            whole["seed"] = json!(self.seed);
            whole["pipelines"] = self.pipelines.iter().map(pipeline).collect();
            return terminal::print_json(&whole);
        }
        for (variant, stages) in &self.pipelines {
            let mut rows = vec![["stage"].into_iter().chain(headings).map(String::from).collect()];
            rows.extend(stages.iter().map(|(name, found)| summary::row_of_counts(name, &counts(found))));
            terminal::print(&format!("{variant}\n{}\n", terminal::columns(&rows)));
        }
    }
}

/// `None` if the whole sample came out the same.
pub fn difference(stage: &str, audit: &Audit) -> Option<String> {
    let first = audit.different.first()?;
    let count = audit.different.len();
    Some(format!(
        "`{stage}` comes out otherwise in {count} of {} cells, such as at {first}",
        audit.recomputed
    ))
}
