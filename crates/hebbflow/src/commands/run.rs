use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use hebbflow_engine::{Failure, Results, Session, Shard, Tally};
use hebbflow_slurm::{Settings, Submitter};
use hebbflow_store::Cache;
use serde_json::json;

use crate::options::{self, CacheOptions, MachineOptions, PipelineOptions};
use crate::progress::Progress;
use crate::results::{ResultsFolder, provenance};
use crate::{Context, outputs, terminal};

/// Of one stage's failures, or of its notices.
const LINES_SHOWN: usize = 10;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Executor {
    /// This machine's threads
    Local,
    /// Job arrays, which need the cache, the pipeline and this program on a shared file system
    Slurm,
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pipeline: PipelineOptions,
    /// Only these stages, and those that they need
    #[arg(value_name = "STAGE")]
    stages: Vec<String>,
    /// The results folder [default: results/<file stem>[-<profile>]]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write each figure as PNG too
    #[arg(long)]
    png: bool,
    #[command(flatten)]
    cache: CacheOptions,
    #[command(flatten)]
    machine: MachineOptions,
    /// Where the costly cells are computed
    #[arg(long, value_enum, default_value = "local")]
    executor: Executor,
    /// Compute one part of the cells, as in 2/8, and write no results; merge the caches and run again
    #[arg(long, value_name = "I/N", conflicts_with_all = ["executor", "out", "png"])]
    shard: Option<Shard>,
    #[command(flatten, next_help_heading = "With --executor slurm")]
    slurm: Settings,
}

impl Run {
    pub fn run(self, context: &Context) -> Result<bool> {
        let session = self.pipeline.open_with(&self.cache, context)?;
        session.needed(&self.stages)?;
        ensure!(
            self.executor == Executor::Slurm || self.slurm == Settings::default(),
            "the options for Slurm need --executor slurm"
        );
        if let Some(shard) = self.shard {
            return self.run_shard(shard, &session, context);
        }
        let stem = self.pipeline.file.file_stem().unwrap_or_default().to_string_lossy();
        let name =
            self.pipeline.profile.as_ref().map_or(stem.to_string(), |profile| format!("{stem}-{profile}"));
        let path = self.out.clone().unwrap_or_else(|| Path::new("results").join(&name));
        let folder =
            ResultsFolder::open(path.clone(), &self.pipeline.file, outputs::names(&session, self.png))?;

        let results = match self.executor {
            Executor::Local => {
                options::compute(&session, &self.stages, self.cache.open(), &self.machine, context)?
            }
            Executor::Slurm => self.submit(&session, context)?,
        };

        let (files, manifest, undrawn) = outputs::files(&session, &results, self.png)?;
        folder.update(&files, manifest, &provenance::recipes(&session, &results))?;

        let all_computed = report_failures(&session, &results);
        if !context.json {
            terminal::print(&format!("{}\nresults are in {}", summary(&session, &results), path.display()));
        }
        match undrawn.into_result() {
            Err(problems) if all_computed => return Err(problems.into()),
            // Failed cells may be why a column is missing, and then the pipeline is not at fault.
            Err(problems) => terminal::note(&problems.to_string()),
            Ok(()) => {}
        }
        if context.json {
            terminal::print_json(&summary_json(&session, &results));
        }
        let all_passed = results.verdicts.iter().all(|verdict| verdict.passed);
        // Freeing a million cells one by one would only delay the exit.
        std::mem::forget((results, session));
        Ok(all_computed && all_passed)
    }

    fn submit(&self, session: &Session, context: &Context) -> Result<Results> {
        let (cache, settings) = (self.cache.open(), self.slurm.clone().completed()?);
        let submitter = Submitter::new(settings, session, &self.pipeline.request(), &self.stages, &cache)?;
        let run = |cache: &Cache, progress: &Progress| {
            session.run_with(Some(&submitter), &self.stages, cache, self.machine.limits()?, progress)
        };
        options::interruptibly(cache, context, options::PATIENCE, submitter.canceller(), run)
    }

    fn run_shard(&self, shard: Shard, session: &Session, context: &Context) -> Result<bool> {
        let run = |cache: &Cache, progress: &Progress| {
            session.run_shard(shard, &self.stages, cache, self.machine.limits()?, progress)
        };
        let (results, left) =
            options::interruptibly(self.cache.open(), context, options::PATIENCE, || {}, run)?;
        let all_computed = report_failures(session, &results);
        if context.json {
            let mut summary = summary_json(session, &results);
            summary["left"] = left.into();
            terminal::print_json(&summary);
        } else {
            let next = "merge the caches, and run without --shard for the results";
            terminal::print(&format!(
                "{}\n{left} cells are left to other shards; {next}",
                summary(session, &results)
            ));
        }
        Ok(all_computed)
    }
}

fn tallies<'a>(
    session: &'a Session,
    results: &'a Results,
) -> impl Iterator<Item = (&'static str, &'a Tally)> {
    session
        .pipeline
        .stages
        .iter()
        .zip(&results.stages)
        .filter_map(|(stage, result)| Some((stage.name, result.tally.as_ref()?)))
}

/// Returns whether no cell failed, and every precision was reached.
pub fn report_failures(session: &Session, results: &Results) -> bool {
    for (stage, Tally { failures, .. }) in tallies(session, results) {
        let mut by_cause = BTreeMap::<&str, Vec<usize>>::new();
        for (place, failure) in failures.iter().enumerate() {
            by_cause.entry(&failure.cause).or_default().push(place);
        }
        let mut alike: Vec<_> = by_cause.into_values().collect();
        alike.sort_by_key(|places| (failures[places[0]].was_skipped(), places[0]));
        for places in alike.iter().take(LINES_SHOWN) {
            let Failure { at, cause } = &failures[places[0]];
            let place = if at.0.is_empty() { String::new() } else { format!(" at {at}") };
            let others =
                if places.len() > 1 { format!(" and {} more", places.len() - 1) } else { String::new() };
            terminal::note(&format!("error: `{stage}`{place}{others} {cause}"));
        }
        let unshown: usize = alike.iter().skip(LINES_SHOWN).map(Vec::len).sum();
        if unshown > 0 {
            terminal::note(&format!("… and {unshown} more cells of `{stage}`, which its table names"));
        }
    }
    for (stage, result) in session.pipeline.stages.iter().zip(&results.stages) {
        result.shortfall.iter().for_each(|cause| terminal::note(&format!("error: `{}` {cause}", stage.name)));
    }
    tallies(session, results).all(|(_, tally)| tally.failures.is_empty())
        && results.stages.iter().all(|result| result.shortfall.is_none())
}

fn summary(session: &Session, results: &Results) -> String {
    let mut rows = vec![["stage", "computed", "cached", "failed"].map(String::from).to_vec()];
    for (stage, tally) in tallies(session, results) {
        rows.push(
            [stage.to_owned()]
                .into_iter()
                .chain([tally.computed, tally.cached, tally.failures.len()].map(|count| count.to_string()))
                .collect(),
        );
    }
    let verdicts = results.verdicts.iter();
    let checks: Vec<_> = verdicts
        .map(|verdict| {
            vec![
                if verdict.passed { "pass" } else { "FAIL" }.to_owned(),
                verdict.name.to_owned(),
                verdict.summary.clone(),
            ]
        })
        .collect();
    let mut notices = Vec::new();
    for of_stage in outputs::notices(session, results).chunk_by(|a, b| a.0 == b.0) {
        let unshown = of_stage.len().saturating_sub(LINES_SHOWN);
        let rest = (unshown > 0).then(|| format!("… and {unshown} more, which the report names"));
        let lines = of_stage.iter().take(LINES_SHOWN).map(|(_, notice)| notice.to_string()).chain(rest);
        notices.extend(lines.map(|line| vec!["note".to_owned(), of_stage[0].0.to_owned(), line]));
    }
    [rows, notices, checks]
        .iter()
        .filter(|rows| !rows.is_empty())
        .map(|rows| terminal::columns(rows) + "\n")
        .collect::<Vec<_>>()
        .join("\n")
}

fn summary_json(session: &Session, results: &Results) -> serde_json::Value {
    let stages = tallies(session, results).map(|(stage, tally)| {
        (stage, json!({ "computed": tally.computed, "cached": tally.cached, "failed": tally.failures.len() }))
    });
    let checks = results
        .verdicts
        .iter()
        .map(|verdict| (verdict.name, json!({ "passed": verdict.passed, "summary": verdict.summary })));
    let notices = outputs::notices(session, results).into_iter();
    let notices = notices.map(|(stage, notice)| json!({ "stage": stage, "notice": notice }));
    json!({
        "stages": serde_json::Value::from_iter(stages),
        "checks": serde_json::Value::from_iter(checks),
        "notices": serde_json::Value::from_iter(notices),
    })
}
