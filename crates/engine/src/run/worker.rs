//! How another machine finds the cells of its parcel again.
//!
//! Only keys travel. A worker plans the same pipeline against the same cache, and computes the cells that have
//! those keys; since a key covers all that its value depends on, it cannot compute another thing in their name.

use std::time::Duration;

use anyhow::{Result, ensure};
use hebbflow_store::{Key, KeySet};

use crate::plan::batch;
use crate::plan::planner::Planner;
use crate::run::engine::Engine;
use crate::run::execute::Executor;
use crate::run::remote::Causes;
use crate::run::rounds::{publishing, rounds};

/// Thousands of workers share one folder.
const PUBLISH_EVERY: Duration = Duration::from_secs(60);

impl Engine<'_> {
    /// Computes the cells with these keys and no others, and returns those that failed. `earlier` are the failures
    /// of the rounds before.
    pub fn run_parcel(&self, keys: &[Key], earlier: &Causes, targets: &[String]) -> Result<Causes> {
        let Engine { session, cache, limits, .. } = *self;
        let needed = session.needed(targets)?;
        let cached = cache.cells.get(keys)?;
        let mut wanted: KeySet = keys.iter().copied().filter(|key| !cached.contains_key(key)).collect();
        if wanted.is_empty() {
            return Ok(Causes::new());
        }
        let mut planner = Planner::new(session, cache);
        rounds(&mut planner, &needed, |planner| {
            let failed = planner.missing.extract_if(.., |task| earlier.contains_key(&task.key()));
            Ok(failed.map(|task| (task.key(), Err(earlier[&task.key()].clone()))).collect())
        })?;
        let tasks: Vec<_> = planner.missing.drain(..).filter(|task| wanted.remove(&task.key())).collect();
        wanted.retain(|key| planner.known.get(key).is_none());
        ensure!(
            wanted.is_empty(),
            "{} no longer leads to {} of this job's cells; it or a file that it reads has changed since the job was submitted, or this node cannot see the cells above them",
            session.variant,
            wanted.len()
        );
        drop(planner);
        let jobs = batch::jobs(&session.pipeline, tasks, rayon::current_num_threads(), limits.memory);
        let outcomes = publishing(cache, PUBLISH_EVERY, || Executor::new(*self).run(jobs))?;
        Ok(outcomes.into_iter().filter_map(|(key, outcome)| Some((key, outcome.err()?))).collect())
    }
}
