//! Missing cells, sorted into jobs: one model, and the batches of cells that read it.

use std::sync::Arc;

use hebbflow_api::{Cost, Needs, Reads};
use hebbflow_pipeline::Pipeline;
use hebbflow_store::KeyMap;

use crate::plan::task::Task;
use crate::sweep::point::Point;

/// What a kill can cost. Eight cells may stay together beyond it, since fewer make poor use of the processor.
pub const MOST_SECONDS: f64 = 4.0;
const EFFICIENT_CELLS: usize = 8;
/// Cells without a model share nothing, and are gathered only to make scheduling cheap.
const GATHERED_SECONDS: f64 = 0.02;
/// More would not stay in the processor's cache from being computed to being stored.
const MOST_GATHERED_CELLS: usize = 512;
/// While Parquet encodes it.
const BYTES_TO_STORE_A_VALUE: f64 = 40.0;

/// For each point of a block, from resolving it to writing its row.
const SECONDS_IN_A_BLOCK: f64 = 4e-7;

/// A cell that takes less, and needs no model, is not worth sending to another machine.
const CHEAP_SECONDS: f64 = 0.5;
/// A cell of a script may take any time, so batches and jobs allow it at least this.
const SCRIPT_SECONDS: f64 = CHEAP_SECONDS;

pub struct Batch {
    /// Of one stage.
    pub tasks: Vec<Task>,
    pub cost: Cost,
}

pub struct Job {
    /// The model's point and sample.
    pub model: Option<(Arc<Point>, u32)>,
    /// Of building it and the models above it.
    pub model_cost: Cost,
    /// What a lean model must meet, if one takes its place.
    pub lean: Option<Needs>,
    pub batches: Vec<Batch>,
}

impl Job {
    pub fn seconds(&self) -> f64 {
        self.model_cost.seconds + self.batches.iter().map(|batch| batch.cost.seconds).sum::<f64>()
    }

    /// With this many batches running at once.
    pub fn bytes(&self, at_once: usize) -> f64 {
        let largest = self.batches.iter().map(|batch| batch.cost.bytes).fold(0.0, f64::max);
        self.model_cost.bytes + largest * at_once.min(self.batches.len()) as f64
    }

    pub fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.batches.iter().flat_map(|batch| &batch.tasks)
    }
}

/// What takes the place of building a model, if its cells take only single steps, or would not fit in the `room` beside it.
fn lean_model(
    pipeline: &Pipeline,
    model: &Point,
    tasks: &[(Task, Cost)],
    room: f64,
) -> Option<(Needs, Cost)> {
    let stage = &pipeline.stages[model.stage];
    let are_steps =
        tasks.iter().all(|(task, _)| pipeline.stages[task.point.stage].kind.stage.takes_one_step());
    let lacks_memory = tasks.iter().any(|(_, cost)| cost.bytes > room);
    let needs = Needs { steps: are_steps.then_some(tasks.len()), lacks_memory };
    Some((needs, stage.kind.stage.cost_of_lean(&model.params, needs).filter(|_| stage.store != Some(true))?))
}

fn sum(costs: impl Iterator<Item = Cost>) -> Cost {
    costs.fold(Cost::default(), |sum, cost| Cost {
        seconds: sum.seconds + cost.seconds,
        bytes: sum.bytes + cost.bytes,
    })
}

/// The model that must be built to compute a point's cells.
pub fn model_of<'a>(pipeline: &Pipeline, point: &'a Point) -> Option<&'a Arc<Point>> {
    let kind = &pipeline.stages[point.stage].kind;
    point.parent.as_ref().filter(|_| matches!(kind.about.reads, Reads::Model(_)) && !kind.declares_a_model())
}

pub fn cell_cost(pipeline: &Pipeline, point: &Point) -> Cost {
    if let Some(block) = point.block() {
        return Cost { seconds: SECONDS_IN_A_BLOCK * block.len as f64, bytes: 0.0 };
    }
    let kind = &pipeline.stages[point.stage].kind;
    if kind.declares_a_model() {
        return Cost { seconds: 3e-6, bytes: 0.0 };
    }
    let cost = kind.stage.cost(&point.params);
    if kind.stage.is_timed() { Cost { seconds: cost.seconds.max(SCRIPT_SECONDS), ..cost } } else { cost }
}

pub fn is_cheap(pipeline: &Pipeline, point: &Point) -> bool {
    model_of(pipeline, point).is_none() && cell_cost(pipeline, point).seconds < CHEAP_SECONDS
}

fn build_cost(pipeline: &Pipeline, model: &Point) -> Cost {
    let stage = &pipeline.stages[model.stage];
    let mut cost = stage.kind.stage.cost(&model.params);
    if stage.store == Some(true) {
        cost.bytes += BYTES_TO_STORE_A_VALUE * stage.kind.stage.saved_values(&model.params);
    }
    cost
}

/// The longest first, so that no thread is left with a long one at the end.
pub fn jobs(pipeline: &Pipeline, tasks: Vec<Task>, threads: usize, memory: f64) -> Vec<Job> {
    let mut places = KeyMap::default();
    let mut by_model = Vec::<Vec<(Task, Cost)>>::new();
    let mut loose = Vec::new();
    let mut costs = Vec::with_capacity(tasks.len());
    for samples in tasks.chunk_by(|a, b| Arc::ptr_eq(&a.point, &b.point)) {
        costs.resize(costs.len() + samples.len(), cell_cost(pipeline, &samples[0].point));
    }
    for (task, cost) in tasks.into_iter().zip(costs) {
        match model_of(pipeline, &task.point).map(|model| model.cell_key(task.sample)) {
            Some(key) => {
                let place = *places.entry(key).or_insert(by_model.len());
                by_model.resize_with(by_model.len().max(place + 1), Vec::new);
                by_model[place].push((task, cost));
            }
            None => gather(task, cost, &mut loose),
        }
    }
    let total = sum(by_model.iter().flatten().map(|(_, cost)| *cost)).seconds;
    let share = if threads > 1 { (total / threads as f64).max(GATHERED_SECONDS) } else { f64::INFINITY };
    let mut jobs: Vec<_> =
        by_model.into_iter().map(|tasks| model_job(pipeline, tasks, share, memory)).collect();
    let without_model =
        |batch: Batch| Job { model: None, model_cost: Cost::default(), lean: None, batches: vec![batch] };
    jobs.extend(loose.into_iter().map(without_model));
    jobs.sort_by_cached_key(|job| std::cmp::Reverse(job.seconds().to_bits()));
    jobs
}

/// Adds a cell that needs no model to the last batch, or else starts a new one.
fn gather(task: Task, cost: Cost, batches: &mut Vec<Batch>) {
    match batches.last_mut() {
        Some(batch)
            if batch.tasks[0].point.stage == task.point.stage
                && batch.cost.seconds + cost.seconds < GATHERED_SECONDS
                && batch.tasks.len() < MOST_GATHERED_CELLS =>
        {
            batch.cost.seconds += cost.seconds;
            batch.cost.bytes = batch.cost.bytes.max(cost.bytes);
            batch.tasks.push(task);
        }
        _ => batches.push(Batch { tasks: vec![task], cost }),
    }
}

/// No batch takes much more than a thread's `share` of the round.
fn model_job(pipeline: &Pipeline, mut tasks: Vec<(Task, Cost)>, share: f64, memory: f64) -> Job {
    let model = model_of(pipeline, &tasks[0].0.point).map(|model| (Arc::clone(model), tasks[0].0.sample));
    let chain = model.iter().flat_map(|(point, _)| point.lineage());
    let mut model_cost = sum(chain.map(|point| build_cost(pipeline, point)));
    let lean = model.as_ref().and_then(|(model, _)| {
        let (needs, cost) = lean_model(pipeline, model, &tasks, memory - model_cost.bytes)?;
        let built = build_cost(pipeline, model);
        model_cost.seconds += cost.seconds - built.seconds;
        model_cost.bytes += cost.bytes - built.bytes;
        Some(needs)
    });
    let room = ((memory - model_cost.bytes) / 4.0).clamp(1.0, 256e6);

    tasks.sort_by_key(|(task, _)| (task.point.stage, task.point.bundle));
    let mut batches = Vec::with_capacity(1);
    let mut rest = tasks.into_iter();
    while let Some(stage) = rest.as_slice().chunk_by(|a, b| a.0.point.stage == b.0.point.stage).next() {
        let cells = stage.len();
        let cost = sum(stage.iter().map(|(_, cost)| *cost));
        let for_time = (cost.seconds / MOST_SECONDS).ceil().min(cells.div_ceil(EFFICIENT_CELLS) as f64);
        let count =
            for_time.max((cost.seconds / share * 0.999).ceil()).max((cost.bytes / room).ceil()) as usize;
        if count > 1 {
            deal(stage, count, &mut batches);
            rest.nth(cells - 1);
        } else {
            batches.push(Batch { tasks: rest.by_ref().take(cells).map(|(task, _)| task).collect(), cost });
        }
    }
    Job { model, model_cost, lean, batches }
}

/// Deals one stage's cells into at most `most` batches, and keeps each bundle whole. It goes back and forth, so that
/// each batch gets its part of the costly end of a sweep.
fn deal(tasks: &[(Task, Cost)], most: usize, batches: &mut Vec<Batch>) {
    let units: Vec<_> =
        tasks.chunk_by(|a, b| a.0.point.bundle.is_some() && a.0.point.bundle == b.0.point.bundle).collect();
    let count = most.min(units.len());
    for first in 0..count {
        let turns = (0..units.len())
            .step_by(2 * count)
            .flat_map(|round| [round + first, round + 2 * count - 1 - first]);
        let dealt = turns.filter_map(|turn| units.get(turn)).flat_map(|unit| unit.iter());
        batches.push(Batch {
            tasks: dealt.clone().map(|(task, _)| task.clone()).collect(),
            cost: sum(dealt.map(|(_, cost)| *cost)),
        });
    }
}
