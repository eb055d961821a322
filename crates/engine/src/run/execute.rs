//! Computes one round's jobs on this machine's threads.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use hebbflow_api::{Cancelled, Cell, Checkpoint, Model, Needs, Output, Stop};
use hebbflow_pipeline::Pipeline;
use hebbflow_store::{Claim, Clock, Key, Stored};
use rayon::prelude::*;

use crate::plan::batch::{self, Batch, Job};
use crate::plan::planner::Planner;
use crate::plan::task::{CellOutcome, Task};
use crate::run::block_cell;
use crate::run::engine::Engine;
use crate::run::give_up::GiveUp;
use crate::run::lock;
use crate::run::made::{Made, take_model};
use crate::run::observer::Work;
use crate::run::probed::Probed;
use crate::run::stopwatch::Stopwatch;
use crate::run::storing::Storing;
use crate::sweep::point::Point;

/// A model is stored if it took this long to build, and longer than reading it back would.
const SLOW_SECONDS: f64 = 0.5;
const SLOW_SECONDS_PER_BYTE: f64 = 1e-7;
/// Encoding a model takes many times its size, which `--memory` counts only where storing is asked for.
const MOST_VALUES_STORED: f64 = 5e6;

/// Batches that are expected to take less do not look for checkpoints.
const WORTH_A_CHECKPOINT_SECONDS: f64 = 0.1;

pub struct Executor<'a> {
    pipeline: &'a Pipeline,
    engine: Engine<'a>,
    /// Computes from nothing and keeps nothing, to compare with what the cache has.
    is_trial: bool,
    /// Where it runs all the rounds of a search.
    probed: Option<Probed>,
    stopwatch: Stopwatch,
}

struct Queue {
    /// The next is last.
    jobs: Vec<Job>,
    bytes_in_use: f64,
    running: usize,
    /// Whether a thread waits for memory. Waking nobody would still be a call to the system.
    is_awaited: bool,
    outcomes: Vec<(Key, CellOutcome)>,
    trouble: Option<anyhow::Error>,
}

/// A kind's panic fails its cells and nothing else.
fn contained<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or_else(|| panic.downcast_ref::<&str>().copied());
        Err(anyhow!("the kind has a bug: {}", message.unwrap_or("it panicked")))
    })
}

impl<'a> Executor<'a> {
    pub fn new(engine: Engine<'a>) -> Executor<'a> {
        Executor {
            pipeline: &engine.session.pipeline,
            engine,
            is_trial: false,
            probed: None,
            stopwatch: Stopwatch::default(),
        }
    }

    /// It keeps the models of one round's probes for the next.
    pub fn for_searches(engine: Engine<'a>) -> Executor<'a> {
        Executor {
            probed: Some(Probed::new(&engine.session.layouts, engine.limits.memory)),
            ..Executor::new(engine)
        }
    }

    /// It computes from nothing, and keeps nothing.
    pub fn for_trials(engine: Engine<'a>) -> Executor<'a> {
        Executor { is_trial: true, ..Executor::new(engine) }
    }

    /// Refuses cells that cannot fit in memory before it claims any.
    pub fn compute_claimed(
        &self,
        tasks: Vec<Task>,
        planner: &Planner,
        claim: &mut Claim,
    ) -> Result<Vec<(Key, CellOutcome)>> {
        let jobs = self.engine.limits.jobs(self.pipeline, tasks)?;
        self.engine.announce(planner, claim)?;
        self.run(jobs)
    }

    /// Fails only if the run is cancelled or the cache cannot be written, and then starts no further job.
    pub fn run(&self, jobs: Vec<Job>) -> Result<Vec<(Key, CellOutcome)>> {
        let cells = jobs.iter().flat_map(Job::tasks).map(|task| task.point.count()).sum();
        self.engine.observer.round(Work { stage: None, cells, seconds: jobs.iter().map(Job::seconds).sum() });
        let give_up = Mutex::new(GiveUp::among(&jobs));
        let mut outcomes = self.run_jobs(jobs, &give_up)?;
        let skipped = std::mem::take(&mut *lock(&give_up)).settle(&mut outcomes);
        if !skipped.is_empty() {
            let jobs =
                batch::jobs(self.pipeline, skipped, rayon::current_num_threads(), self.engine.limits.memory);
            outcomes.extend(self.run_jobs(jobs, &Mutex::default())?);
        }
        self.probed.iter().for_each(Probed::end_round);
        Ok(outcomes)
    }

    fn run_jobs(&self, mut jobs: Vec<Job>, give_up: &Mutex<GiveUp>) -> Result<Vec<(Key, CellOutcome)>> {
        jobs.reverse();
        let outcomes = Vec::with_capacity(jobs.iter().flat_map(Job::tasks).count());
        let queue = Mutex::new(Queue {
            jobs,
            bytes_in_use: 0.0,
            running: 0,
            is_awaited: false,
            outcomes,
            trouble: None,
        });
        let freed = Condvar::new();
        let threads = rayon::current_num_threads();
        // A thread that finds no job left helps with the batches and models of the others.
        rayon::broadcast(|_| {
            let must_wait = |queue: &mut Queue| {
                let lacks_room = |job: &Job| queue.bytes_in_use + job.bytes(threads) > self.room();
                let waits = queue.running > 0 && queue.jobs.last().is_some_and(lacks_room);
                queue.is_awaited |= waits;
                waits
            };
            loop {
                let mut guard =
                    freed.wait_while(lock(&queue), must_wait).unwrap_or_else(PoisonError::into_inner);
                let Some(job) = guard.jobs.pop() else { return };
                let bytes = job.bytes(threads);
                guard.bytes_in_use += bytes;
                guard.running += 1;
                drop(guard);
                let result = self.run_job(job, bytes <= self.room(), give_up);
                let mut guard = lock(&queue);
                guard.bytes_in_use -= bytes;
                guard.running -= 1;
                match result {
                    Ok(outcomes) => guard.outcomes.extend(outcomes),
                    Err(error) => {
                        guard.trouble.get_or_insert(error);
                        guard.jobs.clear();
                    }
                }
                if std::mem::take(&mut guard.is_awaited) {
                    freed.notify_all();
                }
            }
        });
        if !self.is_trial {
            self.stopwatch.save(self.engine.session, self.engine.cache);
        }
        let queue = queue.into_inner().unwrap_or_else(PoisonError::into_inner);
        queue.trouble.map_or(Ok(queue.outcomes), Err)
    }

    fn room(&self) -> f64 {
        self.engine.limits.memory - self.probed.as_ref().map_or(0.0, Probed::bytes)
    }

    fn run_job(
        &self,
        mut job: Job,
        side_by_side: bool,
        give_up: &Mutex<GiveUp>,
    ) -> Result<Vec<(Key, CellOutcome)>> {
        // Before the model is built for nothing.
        job.batches.retain(|batch| !lock(give_up).skips(batch));
        if job.batches.is_empty() {
            return Ok(Vec::new());
        }
        let stage = job.model.as_ref().map(|(point, _)| self.pipeline.stages[point.stage].name);
        stage.into_iter().for_each(|stage| self.engine.observer.begin(stage));
        let model = job.model.as_ref().map(|(point, sample)| self.build(point, *sample, job.lean));
        let model = model.transpose()?.transpose();
        self.engine.observer.progress(Work { stage, cells: 0, seconds: job.model_cost.seconds });
        let run = |batch: &Batch| self.run_batch(batch, &model, give_up);
        if let [only] = &job.batches[..] {
            return run(only);
        }
        let outcomes: Result<Vec<_>> = if side_by_side {
            job.batches.par_iter().map(run).collect()
        } else {
            job.batches.iter().map(run).collect()
        };
        Ok(outcomes?.into_iter().flatten().collect())
    }

    /// Computes and stores its cells. `model` is the one that they read, if any, or why that could not be built.
    fn run_batch(
        &self,
        batch: &Batch,
        model: &Result<Option<Arc<dyn Model>>, String>,
        give_up: &Mutex<GiveUp>,
    ) -> Result<Vec<(Key, CellOutcome)>> {
        let Engine { session, cache, observer, .. } = self.engine;
        session.cancel().check()?;
        if lock(give_up).skips(batch) {
            return Ok(Vec::new());
        }
        observer.begin(self.pipeline.stages[batch.tasks[0].point.stage].name);
        let clock = cache.checkpoints.clock(session.cancel());
        let stop = Stop::new(session.cancel());
        let began = Instant::now();
        let mut outputs = match model {
            Ok(model) => self.compute(batch, model.as_ref(), &clock, &stop),
            Err(cause) => vec![Err(cause.clone()); batch.tasks.len()],
        };
        ensure!(!stop.has_told(), Cancelled);
        let kind = &self.pipeline.stages[batch.tasks[0].point.stage].kind;
        if kind.stage.is_timed() {
            self.stopwatch.note(batch, &mut outputs, began.elapsed().as_secs_f64());
        }
        if kind.stage.maker().is_some() {
            let models = outputs.iter_mut().flatten().map(|output| take_model(output, kind.about.name));
            self.store_models(models.collect())?;
        }
        outputs.iter_mut().flatten().for_each(|output| output.entries.shrink_to_fit());
        let outcomes: Vec<CellOutcome> = outputs.into_iter().map(|output| output.map(Arc::new)).collect();
        lock(give_up).note(batch, &outcomes);
        let mut storing = Storing::new(self.pipeline);
        let mut finished = Vec::with_capacity(outcomes.len());
        for (task, outcome) in batch.tasks.iter().zip(&outcomes) {
            if let (Ok(output), false) = (outcome, self.is_trial) {
                finished.push(storing.stored(&task.point, task.sample, Arc::clone(output)));
            }
        }
        cache.cells.add(finished)?;
        clock.discard();
        let stage = Some(self.pipeline.stages[batch.tasks[0].point.stage].name);
        let cells = batch.tasks.iter().map(|task| task.point.count()).sum();
        observer.progress(Work { stage, cells, seconds: batch.cost.seconds });
        Ok(batch.tasks.iter().map(|task| task.key()).zip(outcomes).collect())
    }

    fn compute(
        &self,
        batch: &Batch,
        model: Option<&Arc<dyn Model>>,
        clock: &Clock,
        stop: &Stop,
    ) -> Vec<Result<Output, String>> {
        let stage = &self.pipeline.stages[batch.tasks[0].point.stage].kind.stage;
        let may_be_long = !self.is_trial && batch.cost.seconds > WORTH_A_CHECKPOINT_SECONDS;
        let checkpoints: Vec<_> =
            batch.tasks.iter().map(|task| may_be_long.then(|| clock.for_cell(task.key()))).collect();
        let cells: Vec<_> = (batch.tasks.iter().zip(&checkpoints))
            .map(|(task, checkpoint)| Cell {
                checkpoint: checkpoint.as_ref().map(|slot| slot as &dyn Checkpoint),
                ..task.point.cell(task.sample, model, &self.pipeline.run, stop)
            })
            .collect();
        let has_blocks = batch.tasks.iter().any(|task| task.point.head.is_some());
        let together = (!has_blocks).then(|| contained(|| Ok(stage.compute_batch(&cells))).ok()).flatten();
        let alone = |(cell, task): (&Cell, &Task)| match task.point.block() {
            Some(block) => {
                contained(|| block_cell::compute(&self.pipeline.stages[task.point.stage], cell, block))
            }
            None => contained(|| stage.compute(cell)),
        };
        // After a panic, computing each alone finds the cells at fault.
        let outputs = together
            .filter(|outputs| outputs.len() == cells.len())
            .unwrap_or_else(|| cells.iter().zip(&batch.tasks).map(alone).collect());
        outputs.into_iter().map(|output| output.map_err(|error| format!("{error:#}"))).collect()
    }

    /// The inner error is the model's own, which fails the cells that need it.
    fn build(
        &self,
        point: &Point,
        sample: u32,
        lean: Option<Needs>,
    ) -> Result<Result<Arc<dyn Model>, String>> {
        let input = match point
            .parent
            .as_ref()
            .map(|parent| self.build(parent, sample, None))
            .transpose()?
            .transpose()
        {
            Ok(input) => input,
            Err(cause) => return Ok(Err(cause)),
        };
        let stage = &self.pipeline.stages[point.stage];
        let stop = Stop::new(&self.pipeline.run.cancel);
        let cell = point.cell(sample, input.as_ref(), &self.pipeline.run, &stop);
        let built = match Made::of(self.pipeline, point, sample) {
            Some(made) => self.build_made(&made, point, &cell)?,
            None => match lean {
                Some(needs) => contained(|| stage.kind.stage.build_lean(&cell, needs)),
                None => self.build_declared(point, sample, &cell)?,
            },
        };
        Ok(built.map_err(|error| format!("`{}` could not be built: {error:#}", stage.name)))
    }

    fn build_made(&self, made: &Made, point: &Point, cell: &Cell) -> Result<Result<Arc<dyn Model>>> {
        let stored = match made.stored(self.engine.cache)? {
            Some(stored) => stored,
            None => {
                let again = contained(|| made.again(cell.model, cell.stop));
                ensure!(!cell.stop.has_told(), Cancelled);
                let model = match again {
                    Ok(model) => model,
                    Err(error) => return Ok(Err(error)),
                };
                self.store_models(vec![model.clone()])?;
                model.output
            }
        };
        Ok(contained(|| self.pipeline.stages[point.stage].kind.stage.build(cell, Some(&stored.arrays))))
    }

    fn store_models(&self, models: Vec<Stored>) -> Result<()> {
        if self.is_trial { Ok(()) } else { self.engine.cache.models.add(models) }
    }

    fn build_declared(&self, point: &Point, sample: u32, cell: &Cell) -> Result<Result<Arc<dyn Model>>> {
        let stage = &self.pipeline.stages[point.stage];
        let key = point.cell_key(sample);
        let cost = stage.kind.stage.cost(&point.params);
        let may_be_stored = !self.is_trial
            && stage.store.unwrap_or(
                cost.seconds > SLOW_SECONDS / 20.0
                    && stage.kind.stage.saved_values(&point.params) < MOST_VALUES_STORED,
            );
        let stored = if may_be_stored { self.engine.cache.models.get(&[key])?.remove(&key) } else { None };

        let line =
            self.probed.as_ref().and_then(|probed| Some((probed, probed.line(point, sample, cost.seconds)?)));
        let earlier = line.filter(|_| stored.is_none()).and_then(|(probed, line)| probed.last(line));

        let kind = &stage.kind.stage;
        self.pipeline.run.cancel.check()?;
        let began = Instant::now();
        let built = contained(|| match earlier.and_then(|earlier| kind.build_from(cell, &*earlier)) {
            Some(model) => Ok(model),
            None => kind.build(cell, stored.as_ref().map(|stored| &stored.arrays[..])),
        });
        ensure!(!cell.stop.has_told(), Cancelled);
        if let (Ok(model), Some((probed, line))) = (&built, line) {
            probed.keep(line, model);
        }
        let was_slow = began.elapsed().as_secs_f64() > SLOW_SECONDS.max(SLOW_SECONDS_PER_BYTE * cost.bytes);
        if let (Ok(model), None, true) = (&built, &stored, may_be_stored && stage.store.unwrap_or(was_slow)) {
            self.engine.cache.models.add([Storing::new(self.pipeline).stored(
                point,
                sample,
                Arc::new(Output { arrays: model.save(), ..Default::default() }),
            )])?;
        }
        Ok(built)
    }
}
