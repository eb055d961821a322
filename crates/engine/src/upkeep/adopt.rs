//! Carries cells over from the keys that an earlier build gave them, where a sample shows that nothing changed.

use std::sync::Arc;

use anyhow::Result;
use hebbflow_api::Reads;
use hebbflow_store::{Build, Cache, Key};

use crate::check::session::Session;
use crate::plan::planner::Planner;
use crate::plan::task::{CellOutcome, Task};
use crate::run::engine::Engine;
use crate::run::rounds::rounds;
use crate::run::storing::Storing;
use crate::sweep::point::Point;
use crate::upkeep::audit::{Audit, Claimed, Sampling};

/// What became of one stage.
#[derive(Debug, Default)]
pub struct Adoption {
    /// Of the cells that an earlier build left.
    pub audit: Audit,
    /// All of those, or none.
    pub carried: usize,
}

impl Session {
    /// A point with the keys that it had in another build, if that had its kind.
    fn former(&self, point: &Point, build: &Build) -> Option<Point> {
        let about = &self.pipeline.stages[point.stage].kind.about;
        let mut former = point.clone();
        if let Some(model) = former.parent.as_mut().filter(|_| matches!(about.reads, Reads::Model(_))) {
            *model = Arc::new(self.former(model, build)?);
        }
        Some(former.keyed(*build.get(about.name)?, about.reads))
    }

    /// Takes out the tasks that a build computed, and returns them by stage.
    fn take_former(&self, tasks: &mut Vec<Task>, build: &Build, cache: &Cache) -> Result<Vec<Vec<Claimed>>> {
        let mut keys = Vec::new();
        for samples in tasks.chunk_by(|a, b| Arc::ptr_eq(&a.point, &b.point)) {
            let former = self.former(&samples[0].point, build).unwrap_or_default();
            keys.extend(samples.iter().map(|task| former.cell_key(task.sample)));
        }
        let found = cache.cells.get(&keys)?;
        let mut stages = vec![Vec::new(); self.layouts.len()];
        for (task, key) in std::mem::take(tasks).into_iter().zip(keys) {
            match found.get(&key) {
                Some(output) => stages[task.point.stage].push((task, Arc::clone(output))),
                None => tasks.push(task),
            }
        }
        Ok(stages)
    }
}

/// One stage's old cells so far.
#[derive(Default)]
struct Candidates {
    audit: Audit,
    passed: Vec<Claimed>,
}

impl Engine<'_> {
    /// Goes through the rounds of a run, with old cells in place of computed ones. Nothing is written before the
    /// end, since the last probe of a search may be the first to differ.
    pub fn adopt(&self, sampling: Sampling) -> Result<Vec<Adoption>> {
        let Engine { session, cache, .. } = *self;
        let builds: Vec<_> = cache.builds()?.into_iter().filter(|build| *build != session.build).collect();
        let mut stages: Vec<_> = session.layouts.iter().map(|_| Candidates::default()).collect();
        let mut planner = Planner::new(session, cache);
        // The cells that cannot be carried over stay missing, at the head of the planner's list.
        let mut refused = 0;
        rounds(&mut planner, &session.needed(&[])?, |planner| {
            let mut tasks = planner.missing.split_off(refused);
            let mut outcomes = Vec::new();
            for build in &builds {
                for (cells, stage) in
                    session.take_former(&mut tasks, build, cache)?.into_iter().zip(&mut stages)
                {
                    outcomes.extend(self.consider(cells, sampling, stage, &mut planner.missing)?);
                }
            }
            planner.missing.extend(tasks);
            refused = planner.missing.len();
            Ok(outcomes)
        })?;

        for stage in stages.iter_mut().filter(|stage| !stage.audit.different.is_empty()) {
            stage.passed.clear();
        }
        if stages.iter().any(|stage| !stage.passed.is_empty()) {
            self.carry_over(stages.iter().flat_map(|stage| &stage.passed), planner)?;
        }
        Ok(stages
            .into_iter()
            .map(|stage| Adoption { audit: stage.audit, carried: stage.passed.len() })
            .collect())
    }

    /// Returns the cells if their stage has passed every test so far, and else puts them among the `missing`.
    fn consider(
        &self,
        cells: Vec<Claimed>,
        sampling: Sampling,
        stage: &mut Candidates,
        missing: &mut Vec<Task>,
    ) -> Result<Vec<(Key, CellOutcome)>> {
        if stage.audit.different.is_empty() && !cells.is_empty() {
            self.test_sample(&cells, sampling, &mut stage.audit)?;
        }
        if !stage.audit.different.is_empty() {
            missing.extend(cells.into_iter().map(|(task, _)| task));
            return Ok(Vec::new());
        }
        let outcomes = cells.iter().map(|(task, output)| (task.key(), Ok(Arc::clone(output)))).collect();
        stage.passed.extend(cells);
        Ok(outcomes)
    }

    /// Stores cells under their new keys.
    fn carry_over<'c>(&self, cells: impl Iterator<Item = &'c Claimed>, planner: Planner) -> Result<()> {
        let mut claim = self.cache.claim(&self.session.variant)?;
        self.announce(&planner, &mut claim)?;
        let mut storing = Storing::new(&self.session.pipeline);
        self.cache
            .cells
            .add(cells.map(|(task, output)| storing.stored(&task.point, task.sample, Arc::clone(output))))?;
        self.cache.seal()?;
        self.cache.cells.refresh()?;
        claim.settle(planner.used, planner.missing.is_empty())
    }
}
