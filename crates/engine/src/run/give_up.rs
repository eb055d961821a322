//! Stops a stage whose costly cells all fail in one way, as when a script has a typing mistake.
//!
//! Perhaps only one end of a sweep fails. So the middle and the last cell are always tried, and after any success the
//! cells that were skipped get their turn.

use std::collections::BTreeMap;

use crate::plan::batch::{Batch, Job};
use crate::plan::task::{CellOutcome, SKIPPED, Task};
use hebbflow_store::Key;

const ALIKE_FAILURES: usize = 3;
/// It is not worth knowing less about cells that take less.
const COSTLY_SECONDS: f64 = 0.1;

#[derive(Default)]
struct Attempts {
    always_tried: Vec<Key>,
    /// How often each cause was given.
    failures: BTreeMap<String, usize>,
    has_succeeded: bool,
    skipped: Vec<Task>,
}

impl Attempts {
    fn is_hopeless(&self) -> bool {
        !self.has_succeeded
            && self.failures.len() == 1
            && self.failures.values().sum::<usize>() >= ALIKE_FAILURES
    }
}

/// How each costly stage of a round is faring. The default gives up on none.
#[derive(Default)]
pub struct GiveUp(BTreeMap<usize, Attempts>);

impl GiveUp {
    pub fn among(jobs: &[Job]) -> GiveUp {
        let mut keys = BTreeMap::<usize, Vec<Key>>::new();
        for batch in jobs.iter().flat_map(|job| &job.batches) {
            if batch.cost.seconds >= COSTLY_SECONDS * batch.tasks.len() as f64 {
                keys.entry(stage_of(batch)).or_default().extend(batch.tasks.iter().map(|task| task.key()));
            }
        }
        let records = keys.into_iter().map(|(stage, keys)| {
            let always_tried = vec![keys[keys.len() / 2], keys[keys.len() - 1]];
            (stage, Attempts { always_tried, ..Default::default() })
        });
        GiveUp(records.collect())
    }

    /// Whether to leave a batch for [`Self::settle`].
    pub fn skips(&mut self, batch: &Batch) -> bool {
        let Some(record) = self.0.get_mut(&stage_of(batch)) else { return false };
        let skips =
            record.is_hopeless() && !batch.tasks.iter().any(|task| record.always_tried.contains(&task.key()));
        if skips {
            record.skipped.extend_from_slice(&batch.tasks);
        }
        skips
    }

    pub fn note(&mut self, batch: &Batch, outcomes: &[CellOutcome]) {
        let Some(record) = self.0.get_mut(&stage_of(batch)) else { return };
        for outcome in outcomes {
            match outcome {
                Ok(_) => record.has_succeeded = true,
                Err(cause) => *record.failures.entry(cause.clone()).or_default() += 1,
            }
        }
    }

    /// Fails the skipped cells of the hopeless stages, and returns those of the others.
    pub fn settle(self, outcomes: &mut Vec<(Key, CellOutcome)>) -> Vec<Task> {
        let mut worth_trying = Vec::new();
        for record in self.0.into_values() {
            if record.is_hopeless() {
                outcomes.extend(record.skipped.iter().map(|task| (task.key(), Err(SKIPPED.to_owned()))));
            } else {
                worth_trying.extend(record.skipped);
            }
        }
        worth_trying
    }
}

fn stage_of(batch: &Batch) -> usize {
    batch.tasks[0].point.stage
}
