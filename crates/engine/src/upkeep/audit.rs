//! Computes a random part of the cached cells again, and compares bit for bit.

use std::sync::Arc;

use anyhow::Result;
use hebbflow_api::{Error, Output, Record, Value};
use hebbflow_store::KeyMap;

use crate::plan::planner::Planner;
use crate::plan::task::Task;
use crate::run::engine::Engine;
use crate::run::execute::Executor;

/// However small the fraction, so that a small stage is still tested.
const FEWEST_CELLS: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct Sampling {
    pub fraction: f64,
    pub seed: u32,
}

/// What became of one stage's sample.
#[derive(Debug, Default)]
pub struct Audit {
    pub cached: usize,
    pub recomputed: usize,
    /// The parameters of each cell that came out otherwise, or failed.
    pub different: Vec<Record>,
}

/// A cell, and the output that is claimed for it.
pub type Claimed = (Task, Arc<Output>);

/// Unlike `==`, this holds between NaNs and not between the two zeros.
fn same_bits(a: &Output, b: &Output) -> bool {
    let bytes = |output: &Output| {
        let mut bytes = Vec::new();
        for entry in output.entries.iter() {
            bytes.extend(entry.row.to_le_bytes());
            Value::encode_text(entry.name, &mut bytes);
            entry.value.encode(&mut bytes);
            entry.error.encode(&Error::default(), &mut bytes);
        }
        output.columns.iter().for_each(|column| column.encode(&mut bytes));
        bytes
    };
    a.arrays == b.arrays && a.files() == b.files() && bytes(a) == bytes(b)
}

impl Engine<'_> {
    /// An audit for each stage. It leaves the cache as it is.
    pub fn audit(&self, sampling: Sampling) -> Result<Vec<Audit>> {
        let mut planner = Planner::new(self.session, self.cache);
        let mut audits = Vec::new();
        for stage in 0..self.session.layouts.len() {
            let mut cells = KeyMap::default();
            for point in &self.session.imagine(&mut planner, stage)?.list {
                cells.extend(point.cells().filter(|_| !point.is_provisional()).filter_map(
                    |(sample, key)| {
                        let output = planner.known.get(&key)?.output.clone()?;
                        Some((key, (Task { point: Arc::clone(point), sample }, output)))
                    },
                ));
            }
            let mut audit = Audit::default();
            self.test_sample(&cells.into_values().collect::<Vec<_>>(), sampling, &mut audit)?;
            audits.push(audit);
        }
        Ok(audits)
    }

    pub(crate) fn test_sample(&self, cells: &[Claimed], sampling: Sampling, audit: &mut Audit) -> Result<()> {
        let mut sample: Vec<_> = cells.iter().collect();
        sample.sort_by_cached_key(|(task, _)| task.key().sample(sampling.seed).prefix());
        sample.truncate(FEWEST_CELLS.max((sampling.fraction * cells.len() as f64).ceil() as usize));
        let jobs = self
            .limits
            .jobs(&self.session.pipeline, sample.iter().map(|(task, _)| task.clone()).collect())?;
        let outcomes: KeyMap<_> = Executor::for_trials(*self).run(jobs)?.into_iter().collect();
        audit.cached += cells.len();
        audit.recomputed += sample.len();
        for (task, claimed) in sample {
            if !matches!(outcomes.get(&task.key()), Some(Ok(output)) if same_bits(output, claimed)) {
                let sample = task.point.place(&[], task.sample).0;
                audit.different.push(task.point.hashed(task.sample).0.into_iter().chain(sample).collect());
            }
        }
        Ok(())
    }
}
