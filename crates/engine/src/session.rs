//! One pipeline against one cache: run it, or plan it.

use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use anyhow::Result;
use bytesize::ByteSize;
use hebbflow_api::{Kind, Output, Table};
use hebbflow_pipeline::{Pipeline, Problem, Problems, Request};
use hebbflow_store::{Cache, History};
use rustc_hash::FxHashMap;

use crate::batch::{self, Job};
use crate::checks::{self, Verdict};
use crate::demand::Demand;
use crate::execute::{Executor, Limits, Observer};
use crate::layout::{Layout, lay_out};
use crate::planner::{Planner, Slot};
use crate::point::Points;
use crate::tally::{Certainty, Tally};
use crate::{reasons, survey};

const PUBLISH_EVERY: Duration = Duration::from_secs(2);

/// A pipeline in which nothing was found wrong.
pub struct Session {
    pub pipeline: Pipeline,
    /// What the cache remembers it by.
    identity: String,
    layouts: Vec<Layout>,
    surveyed: FxHashMap<Slot, Arc<Points>>,
}

#[derive(Default)]
pub struct StageResult {
    /// `None` unless the stage was asked for, or needed.
    pub tally: Option<Tally>,
    /// Why cells are missing; only in a plan.
    pub reasons: Vec<String>,
    /// With every sample. A stage that was not asked for has it too, if the cache had all of it.
    pub table: Option<Arc<Table>>,
    /// It was not asked for, and has changed since it last ran.
    pub is_outdated: bool,
}

pub struct Results {
    /// In the pipeline's order.
    pub stages: Vec<StageResult>,
    /// For each check whose tables are there.
    pub verdicts: Vec<Verdict>,
}

impl Session {
    pub fn open(request: &Request, kinds: &[Arc<Kind>]) -> Result<Session, Problems> {
        let (pipeline, mut problems) = Pipeline::read(request, kinds)?;
        let layouts = lay_out(&pipeline, &mut problems);
        let (_, surveyed) = survey::survey(&pipeline, &layouts, &mut problems);
        let path = request.path.canonicalize().unwrap_or_else(|_| request.path.clone());
        let identity = format!("{}\n{}", path.display(), request.profile.as_deref().unwrap_or_default());
        problems.into_result().map(|()| Session { pipeline, identity, layouts, surveyed })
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
                        .chain(self.layouts[stage].searchers.iter().copied()),
                );
            }
        }
        Ok(needed)
    }

    pub(crate) fn planner<'a>(&'a self, cache: &'a Cache) -> Planner<'a> {
        Planner::new(&self.pipeline, &self.layouts, cache, self.surveyed.clone())
    }

    /// Computes what these stages lack, round after round.
    pub fn run(
        &self,
        targets: &[String],
        cache: &Cache,
        limits: Limits,
        observer: &dyn Observer,
    ) -> Result<Results> {
        let (needed, mut planner) = (self.needed(targets)?, self.planner(cache));
        let executor = Executor { pipeline: &self.pipeline, cache, limits, observer };
        let (finished, ticks) = channel::<()>();
        let computed = std::thread::scope(|scope| {
            scope.spawn(move || {
                while ticks.recv_timeout(PUBLISH_EVERY) == Err(RecvTimeoutError::Timeout) {
                    cache.publish();
                }
            });
            let _stops_the_ticks = finished;
            self.rounds(&needed, &mut planner, &executor)
        });
        computed.and(cache.seal())?;

        let (mut history, mut stages) = (cache.history(&self.identity), Vec::new());
        let before = history.clone();
        planner.pretends = true;
        for (index, stage) in self.pipeline.stages.iter().enumerate() {
            let tally = planner.tally(index);
            let is_there = needed[index] || (tally.computed == 0 && tally.certainty == Certainty::Exact);
            let table =
                if is_there && self.has_table(index) { planner.table(index, &Demand::new())? } else { None };
            if needed[index] && table.as_ref().is_some_and(|table| table.rows() == 0) {
                tracing::warn!(
                    "`{}` has no rows, since none of those that it reads gets through",
                    stage.name
                );
            }
            let is_outdated = !is_there && before.stages.contains_key(stage.name);
            if let Some(points) =
                planner.points(index, &Demand::new()).ok().flatten().filter(|_| needed[index])
            {
                history.stages.insert(
                    stage.name.to_owned(),
                    reasons::describe(&self.pipeline, index, &self.layouts[index], &points),
                );
            }
            stages.push(StageResult {
                tally: needed[index].then_some(tally),
                reasons: Vec::new(),
                table,
                is_outdated,
            });
        }
        if history != before {
            self.remember(cache, &history);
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
            verdicts.push(checks::judge(&self.pipeline, check, tables[0], tables.get(1).copied())?);
        }
        Ok(Results { stages, verdicts })
    }

    /// A cache that may only be read is still good for that.
    fn remember(&self, cache: &Cache, history: &History) {
        if let Err(error) = cache.set_history(&self.identity, history) {
            tracing::debug!("{error:#}");
        }
    }

    fn rounds(&self, needed: &[bool], planner: &mut Planner, executor: &Executor) -> Result<()> {
        loop {
            for index in (0..needed.len()).filter(|&index| needed[index]) {
                planner.points(index, &Demand::new())?;
            }
            if planner.missing.is_empty() {
                return Ok(());
            }
            let jobs = batch::jobs(
                &self.pipeline,
                std::mem::take(&mut planner.missing),
                rayon::current_num_threads(),
                executor.limits.memory,
            );
            self.check_memory(&jobs, executor.limits)?;
            for (key, outcome) in executor.run(jobs)? {
                planner.known.entry(key).and_modify(|known| {
                    known.failed = outcome.is_err();
                    known.output = Some(
                        outcome.unwrap_or_else(|cause| Arc::new(Output::null(&format!("failed: {cause}")))),
                    );
                });
            }
        }
    }

    fn check_memory(&self, jobs: &[Job], limits: Limits) -> Result<(), Problem> {
        let Some((job, task)) = jobs
            .iter()
            .filter(|job| job.bytes(1) > limits.memory)
            .find_map(|job| Some((job, job.tasks().next()?)))
        else {
            return Ok(());
        };
        let [needed, allowed] = [job.bytes(1), limits.memory].map(|bytes| ByteSize(bytes as u64));
        let message = format!(
            "a cell needs about {needed} of memory, and {allowed} may be used; make it smaller, or raise --memory (at {})",
            task.point.hashed()
        );
        Err(self.pipeline.stages[task.point.stage].span.problem(message))
    }

    /// What [`Self::run`] would compute, and why.
    pub fn plan(&self, targets: &[String], cache: &Cache, limits: Limits) -> Result<Results> {
        let (needed, mut planner, history) =
            (self.needed(targets)?, self.planner(cache), cache.history(&self.identity));
        planner.pretends = true;
        let mut stages = Vec::<StageResult>::new();
        for (index, stage) in self.pipeline.stages.iter().enumerate() {
            let is_waiting = |link: &usize| {
                stages[*link]
                    .tally
                    .as_ref()
                    .is_some_and(|tally| tally.computed > 0 || tally.certainty != Certainty::Exact)
            };
            let waiting: Vec<_> = stage.needs().map(|link| link.value).filter(is_waiting).collect();
            let points = match needed[index].then(|| planner.points(index, &Demand::new())) {
                Some(Err(error)) if waiting.is_empty() || !error.is::<Problem>() => return Err(error),
                points => points.and_then(Result::ok).flatten(),
            };
            let tally = needed[index].then(|| planner.tally(index));
            let mut reasons = Vec::new();
            if tally.as_ref().is_some_and(|tally| tally.computed > 0 || tally.certainty != Certainty::Exact) {
                let (before, now) = (
                    history.stages.get(stage.name),
                    reasons::describe(
                        &self.pipeline,
                        index,
                        &self.layouts[index],
                        &points.unwrap_or_default(),
                    ),
                );
                reasons = reasons::changes(before, &now);
                reasons.extend(
                    waiting
                        .iter()
                        .filter(|_| before.is_some())
                        .map(|&link| format!("`{}` has new cells", self.pipeline.stages[link].name)),
                );
                if reasons.is_empty() {
                    let reason = match before {
                        Some(before) if before.inputs != now.inputs => "its input is another stage",
                        _ if !self.layouts[index].searches.is_empty() => "a search needs other probes",
                        _ if stage.kind.about.reads == hebbflow_api::Reads::Rows => {
                            "the rows that it reads changed, or its cells were lost"
                        }
                        _ => "new combinations of values, or cells that failed or were lost",
                    };
                    reasons.push(reason.to_owned());
                }
            }
            stages.push(StageResult { tally, reasons, ..Default::default() });
        }
        let jobs = batch::jobs(&self.pipeline, std::mem::take(&mut planner.missing), 1, limits.memory);
        self.check_memory(&jobs, limits)?;
        for job in &jobs {
            for (place, batch) in job.batches.iter().enumerate() {
                let Some(tally) = &mut stages[batch.tasks[0].point.stage].tally else { continue };
                tally.cost.seconds +=
                    batch.cost.seconds + if place == 0 { job.model_cost.seconds } else { 0.0 };
                tally.cost.bytes = tally.cost.bytes.max(job.bytes(1));
            }
        }
        Ok(Results { stages, verdicts: Vec::new() })
    }
}
