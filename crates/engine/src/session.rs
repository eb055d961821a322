//! One pipeline against one cache: opening it, and running it.

use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use anyhow::Result;
use hebbflow_api::{About, File, Kind, Table, WrittenFile};
use hebbflow_pipeline::{Pipeline, Problem, Problems, Request};
use hebbflow_store::{Build, Cache, Claim, History, Key, StageHistory, Variant};
use rustc_hash::FxHashMap;

use crate::checks::{self, Verdict};
use crate::demand::Demand;
use crate::execute::{Executor, Limits, Observer, Outcome};
use crate::layout::{Layout, lay_out};
use crate::planner::{Planner, Slot, Task};
use crate::point::Points;
use crate::probed::Probed;
use crate::remote::{Failures, Remote};
use crate::tally::Tally;
use crate::{reasons, survey};

pub(crate) const PUBLISH_EVERY: Duration = Duration::from_secs(2);

/// A pipeline in which nothing was found wrong.
pub struct Session {
    pub pipeline: Pipeline,
    /// What the cache remembers it by.
    pub variant: Variant,
    pub build: Build,
    pub(crate) layouts: Vec<Layout>,
    pub(crate) surveyed: FxHashMap<Slot, Arc<Points>>,
}

#[derive(Default)]
pub struct StageResult {
    /// `None` unless the stage was asked for, or needed.
    pub tally: Option<Tally>,
    /// Why cells are missing; only in a plan.
    pub reasons: Vec<String>,
    /// With every sample. A stage that was not asked for has it too, if the cache had all of it.
    pub table: Option<Arc<Table>>,
    /// A hash of all that its table follows from.
    pub recipe: Key,
    /// The files that its cells read.
    pub inputs: Vec<Arc<File>>,
    /// What is to be known of its table, which stands all the same.
    pub notices: Vec<String>,
    /// What its cells wrote, by their paths in the results.
    pub files: Vec<WrittenFile>,
    /// Why it has no table, or why its samples reached their bound without the precision that was asked for.
    pub shortfall: Option<String>,
}

pub struct Results {
    /// In the pipeline's order.
    pub stages: Vec<StageResult>,
    /// For each check whose tables are there.
    pub verdicts: Vec<Verdict>,
}

impl Session {
    pub fn open(request: &Request, kinds: &[Arc<Kind>]) -> Result<Session, Problems> {
        Session::open_with(request, kinds, None)
    }

    /// [`Self::open`], without parsing the input files that a cache knows already.
    pub fn open_with(
        request: &Request,
        kinds: &[Arc<Kind>],
        cache: Option<&Cache>,
    ) -> Result<Session, Problems> {
        let (mut pipeline, mut problems) = Pipeline::read(request, kinds)?;
        let path = request.path.canonicalize().unwrap_or_else(|_| request.path.clone());
        let (profile, sets) = (request.profile.clone(), request.sets.clone());
        let variant = Variant { file: path.to_string_lossy().into_owned(), profile, sets };
        if let Some(cache) = cache {
            pipeline.summaries = cache.summaries(&variant.file);
        }
        let layouts = lay_out(&pipeline, &mut problems);
        let surveyed = survey::survey(&pipeline, &layouts, &mut problems);
        let keyed = |About { name, code, .. }: &About| (name.to_string(), Key::of_kind(name, code));
        let build = kinds.iter().map(|kind| keyed(&kind.about)).collect();
        problems.into_result().map(|()| Session { pipeline, variant, build, layouts, surveyed })
    }

    pub fn has_table(&self, stage: usize) -> bool {
        survey::has_table(&self.pipeline.stages[stage])
    }

    /// Which stages these need, themselves included; all of them if none is named.
    pub fn needed(&self, targets: &[String]) -> Result<Vec<bool>, Problem> {
        let mut waiting =
            targets.iter().map(|name| self.pipeline.stage_index(name)).collect::<Result<Vec<_>, _>>()?;
        let mut needed = vec![targets.is_empty(); self.layouts.len()];
        while let Some(stage) = waiting.pop() {
            if !std::mem::replace(&mut needed[stage], true) {
                waiting.extend(
                    self.pipeline.stages[stage]
                        .needs()
                        .map(|link| link.value)
                        .chain(self.layouts[stage].searchers.iter().copied())
                        .chain(
                            self.pipeline.stages[stage]
                                .precision
                                .iter()
                                .flat_map(|it| &it.goals)
                                .map(|goal| goal.stage),
                        ),
                );
            }
        }
        Ok(needed)
    }

    pub(crate) fn planner<'a>(&'a self, cache: &'a Cache) -> Planner<'a> {
        Planner::new(&self.pipeline, &self.layouts, cache, &self.surveyed)
    }

    pub(crate) fn executor<'a>(
        &'a self,
        cache: &'a Cache,
        limits: Limits,
        observer: &'a dyn Observer,
    ) -> Executor<'a> {
        Executor { pipeline: &self.pipeline, cache, limits, observer, is_trial: false, probed: None }
    }

    /// Computes what these stages lack, round after round.
    pub fn run(
        &self,
        targets: &[String],
        cache: &Cache,
        limits: Limits,
        observer: &dyn Observer,
    ) -> Result<Results> {
        self.run_with(None, targets, cache, limits, observer)
    }

    /// [`Self::run`], with the costly cells computed elsewhere if there is a `remote`.
    pub fn run_with(
        &self,
        remote: Option<&dyn Remote>,
        targets: &[String],
        cache: &Cache,
        limits: Limits,
        observer: &dyn Observer,
    ) -> Result<Results> {
        let needed = self.needed(targets)?;
        let mut planner = self.planner_within(cache, limits)?;
        let probed = Some(Probed::new(&self.layouts, limits.memory));
        let executor = Executor { probed, ..self.executor(cache, limits, observer) };
        let mut claim = cache.claim(&self.variant)?;
        // Where the cache may only be read, the next run parses the files again.
        if let Err(error) = cache.set_summaries(&self.variant.file, &self.pipeline.summaries) {
            tracing::debug!("{error:#}");
        }
        publishing(cache, PUBLISH_EVERY, || {
            self.rounds(&needed, &mut planner, &executor, remote, &mut claim)
        })?;
        drop(executor);

        let (history, mut stages) = (cache.history(&self.history_name()), Vec::new());
        planner.pretends = true;
        let ingredients: Vec<_> = (0..needed.len()).map(|index| planner.ingredients(index)).collect();
        for (index, stage) in self.pipeline.stages.iter().enumerate() {
            let tally = planner.tally(index);
            let blocked = planner.blocked.get(&index).cloned();
            let is_there = blocked.is_none() && (needed[index] || !tally.has_work());
            let table =
                if is_there && self.has_table(index) { planner.table(index, &Demand::new())? } else { None };
            if needed[index] && table.as_ref().is_some_and(|table| table.rows() == 0) {
                tracing::warn!(
                    "`{}` has no rows: its input is empty, its `where` keeps none, or its inputs agree on no shared axis",
                    stage.name
                );
            }
            let notices = if table.is_some() { planner.notices(index)? } else { Vec::new() };
            let files = if table.is_some() { planner.written_files(index)? } else { Vec::new() };
            stages.push(StageResult {
                tally: needed[index].then_some(tally),
                reasons: Vec::new(),
                table,
                recipe: self.recipe(index, &ingredients)?,
                inputs: ingredients[index].files.clone(),
                notices,
                files,
                shortfall: blocked.or(planner.doubling.shortfalls.remove(&index)).filter(|_| needed[index]),
            });
        }
        // A cache that may only be read is still good for that.
        if let Err(error) = self.remember(cache, history, claim, &mut planner, &stages) {
            tracing::debug!("{error:#}");
        }
        let mut verdicts = Vec::new();
        for check in self
            .pipeline
            .checks
            .iter()
            .filter(|check| check.stages().all(|link| stages[link.value].table.is_some()))
        {
            let tables: Vec<_> =
                check.stages().filter_map(|link| stages[link.value].table.as_ref()).collect();
            verdicts.push(match checks::judge(&self.pipeline, check, tables[0], tables.get(1).copied()) {
                Ok(verdict) => verdict,
                Err(problem) => {
                    let cause = planner.blame(check.stages().map(|link| link.value), problem.into())?;
                    let summary = format!("it cannot be judged, {cause}");
                    Verdict {
                        name: check.name,
                        claim: check.claim.clone(),
                        passed: false,
                        summary,
                        rows: Vec::new(),
                    }
                }
            });
        }
        planner.abandon();
        Ok(Results { stages, verdicts })
    }

    /// Overrides share a history, so that a plan can say what they change.
    pub(crate) fn history_name(&self) -> String {
        format!("{}\n{}", self.variant.file, self.variant.profile.as_deref().unwrap_or_default())
    }

    /// Records what the run used, for `gc`, and what its stages were, for `plan`.
    fn remember(
        &self,
        cache: &Cache,
        mut history: History,
        claim: Claim,
        planner: &mut Planner,
        stages: &[StageResult],
    ) -> Result<()> {
        let failures: Vec<_> =
            stages.iter().map(|stage| Some(stage.tally.as_ref()?.failures.len())).collect();
        let used = std::mem::take(&mut planner.used);
        let sum = used.iter().fold(0, |sum: u64, &prefix| sum.wrapping_add(prefix));
        claim.settle(used, failures.iter().all(|&count| count == Some(0)))?;

        let names: Vec<_> = self.pipeline.stages.iter().map(|stage| stage.name).collect();
        let digest = Key::of_bytes(format!("{names:?} {failures:?} {sum}").as_bytes());
        if std::mem::replace(&mut history.digest, digest) == digest {
            return Ok(());
        }
        for (index, failures) in
            failures.into_iter().enumerate().filter_map(|(index, count)| Some((index, count?)))
        {
            if planner.blocked.contains_key(&index) {
                continue;
            }
            let points = planner.points(index, &Demand::new())?.unwrap_or_default();
            let described = reasons::describe(&self.pipeline, index, &self.layouts[index], &points);
            history.stages.insert(names[index].to_owned(), StageHistory { failures, ..described });
        }
        cache.set_history(&self.history_name(), &history)
    }

    fn rounds(
        &self,
        needed: &[bool],
        planner: &mut Planner,
        executor: &Executor,
        remote: Option<&dyn Remote>,
        claim: &mut Claim,
    ) -> Result<()> {
        let mut failures = Failures::new();
        loop {
            for index in (0..needed.len()).filter(|&index| needed[index]) {
                planner.ask_for(index)?;
            }
            if planner.missing.is_empty() {
                return Ok(());
            }
            let outcomes = match remote {
                Some(remote) => self.share_round(planner, executor, remote, &failures, claim)?,
                None => self.compute(std::mem::take(&mut planner.missing), planner, executor, claim)?,
            };
            for (key, outcome) in outcomes {
                failures.extend(outcome.as_ref().err().map(|cause| (key, cause.clone())));
                planner.learn(key, outcome);
            }
        }
    }

    /// On this machine.
    pub(crate) fn compute(
        &self,
        tasks: Vec<Task>,
        planner: &Planner,
        executor: &Executor,
        claim: &mut Claim,
    ) -> Result<Vec<(Key, Outcome)>> {
        let jobs = self.jobs(tasks, executor.limits)?;
        claim.note(&planner.used)?;
        executor.cache.note_build(&self.build)?;
        executor.run(jobs)
    }
}

/// Publishes finished cells now and then while `work` lasts, and at its end.
pub(crate) fn publishing<T>(cache: &Cache, every: Duration, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let (finished, ticks) = channel::<()>();
    let result = std::thread::scope(|scope| {
        scope.spawn(move || {
            while ticks.recv_timeout(every) == Err(RecvTimeoutError::Timeout) {
                cache.publish();
            }
        });
        let _stops_the_ticks = finished;
        work()
    });
    let sealed = cache.seal();
    result.and_then(|value| sealed.map(|()| value))
}
