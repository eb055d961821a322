//! Cells that other machines compute: which ones, and in what parcels.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use anyhow::Result;
use hebbflow_store::{Cache, Claim, Key, KeyMap, KeySet};

use crate::check::session::Session;
use crate::plan::batch::{self, Job};
use crate::plan::limits::Limits;
use crate::plan::planner::Planner;
use crate::plan::prices::Prices;
use crate::plan::task::{CellOutcome, Task};
use crate::run::engine::Engine;
use crate::run::execute::Executor;
use crate::run::observer::Observer;

/// Beyond this in one round, cheap cells too are more than a login node should do.
const MOST_SECONDS_HERE: f64 = 60.0;

/// Why cells failed. The cache never holds that, yet the keys below those cells follow from it.
pub type Causes = BTreeMap<Key, String>;

/// Computes cells elsewhere, through the cache.
pub trait Remote: Sync {
    /// What became of every cell of the round.
    fn compute(&self, round: &Round) -> Result<Vec<(Key, CellOutcome)>>;
}

pub struct Round<'a> {
    session: &'a Session,
    tasks: Vec<Task>,
    places: KeyMap<usize>,
    prices: Prices,
    pub cache: &'a Cache,
    pub observer: &'a dyn Observer,
    /// Of the rounds before.
    pub failures: &'a Causes,
}

pub struct Packing {
    /// The processor time that a parcel aims at.
    pub seconds: f64,
    pub most_parcels: usize,
    /// In bytes, for a worker's models and running cells.
    pub memory: f64,
}

/// One worker's cells.
#[derive(Clone, Default)]
pub struct Parcel {
    pub keys: Vec<Key>,
    pub seconds: f64,
    /// What the largest of them needs.
    pub bytes: f64,
}

impl Round<'_> {
    pub fn keys(&self) -> impl Iterator<Item = Key> {
        self.tasks.iter().map(|task| task.key())
    }

    /// In the planner's order, which keeps a stage's cells together.
    fn tasks_of(&self, keys: &KeySet) -> Vec<Task> {
        let mut places: Vec<_> = keys.iter().filter_map(|key| self.places.get(key)).collect();
        places.sort_unstable();
        places.into_iter().map(|&place| self.tasks[place].clone()).collect()
    }

    /// These cells as one parcel.
    pub fn parcel(&self, keys: &KeySet) -> Parcel {
        let jobs =
            self.prices.apply(batch::jobs(&self.session.pipeline, self.tasks_of(keys), 1, f64::INFINITY));
        Parcel {
            keys: jobs.iter().flat_map(Job::tasks).map(|task| task.key()).collect(),
            seconds: jobs.iter().map(Job::seconds).sum(),
            bytes: jobs.iter().map(|job| job.bytes(1)).fold(0.0, f64::max),
        }
    }

    /// The memory with which a worker can keep its `threads` as busy as this parcel allows.
    pub fn bytes_at_once(&self, parcel: &Parcel, threads: usize) -> f64 {
        let tasks = self.tasks_of(&parcel.keys.iter().copied().collect());
        let jobs = batch::jobs(&self.session.pipeline, tasks, threads, f64::INFINITY);
        let mut sizes: Vec<_> = jobs.iter().map(|job| job.bytes(threads)).collect();
        sizes.sort_by(|a, b| b.total_cmp(a));
        sizes.iter().take(threads).sum::<f64>().min(parcel.bytes * threads as f64)
    }

    /// These cells in parcels of about equal cost. A model's cells stay together unless they outweigh a parcel.
    pub fn parcels(&self, keys: &KeySet, packing: &Packing) -> Result<Vec<Parcel>> {
        let tasks = self.tasks_of(keys);
        let limits = Limits { memory: packing.memory, tables: f64::INFINITY };
        let whole = self.prices.apply(limits.jobs(&self.session.pipeline, tasks.clone())?);
        let total: f64 = whole.iter().map(Job::seconds).sum();
        let count = ((total / packing.seconds).ceil() as usize).min(packing.most_parcels).max(1);

        let mut pieces = Vec::new();
        for job in self.prices.apply(batch::jobs(&self.session.pipeline, tasks, count, packing.memory)) {
            let together = if job.seconds() > total / count as f64 { 1 } else { job.batches.len() };
            pieces.extend(job.batches.chunks(together).map(|batches| Parcel {
                keys: batches.iter().flat_map(|batch| &batch.tasks).map(|task| task.key()).collect(),
                seconds: job.model_cost.seconds + batches.iter().map(|batch| batch.cost.seconds).sum::<f64>(),
                bytes: job.bytes(1),
            }));
        }
        Ok(deal(pieces, count))
    }
}

/// The longest piece first, each to the parcel that has least so far.
fn deal(mut pieces: Vec<Parcel>, count: usize) -> Vec<Parcel> {
    pieces.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    let mut parcels = vec![Parcel::default(); count.min(pieces.len())];
    let mut loads: BinaryHeap<_> = (0..parcels.len()).map(|place| Reverse((0, place))).collect();
    for piece in pieces {
        let Some(mut lightest) = loads.peek_mut() else { break };
        let Reverse((load, place)) = &mut *lightest;
        let parcel = &mut parcels[*place];
        parcel.keys.extend(piece.keys);
        parcel.seconds += piece.seconds;
        parcel.bytes = parcel.bytes.max(piece.bytes);
        *load = parcel.seconds.to_bits();
    }
    parcels.retain(|parcel| !parcel.keys.is_empty());
    parcels
}

impl Engine<'_> {
    /// Cheap cells come first, so that the costly ones that they lead to share a wait in the queue with the rest.
    pub(crate) fn share_round(
        &self,
        planner: &mut Planner,
        executor: &Executor,
        remote: &dyn Remote,
        failures: &Causes,
        claim: &mut Claim,
    ) -> Result<Vec<(Key, CellOutcome)>> {
        let Engine { session, cache, observer, .. } = *self;
        let is_cheap = |task: &Task| batch::is_cheap(&session.pipeline, &task.point);
        let cheap = planner.missing.iter().filter(|task| is_cheap(task));
        let seconds: f64 =
            cheap.clone().map(|task| batch::cell_cost(&session.pipeline, &task.point).seconds).sum();
        if cheap.count() > 0 && seconds <= MOST_SECONDS_HERE {
            let tasks = planner.missing.extract_if(.., |task| is_cheap(task)).collect();
            return executor.compute_claimed(tasks, planner, claim);
        }
        self.announce(planner, claim)?;
        // Workers plan from what is published.
        cache.seal()?;
        let tasks = std::mem::take(&mut planner.missing);
        let places = tasks.iter().enumerate().map(|(place, task)| (task.key(), place)).collect();
        let prices = Prices::recall(session, cache);
        remote.compute(&Round { session, tasks, places, prices, cache, observer, failures })
    }
}
