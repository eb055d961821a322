//! One of several parts of a run, which share nothing until their caches are merged.

use std::str::FromStr;

use anyhow::Result;
use hebbflow_api::{Name, Record};
use hebbflow_store::{Key, KeySet};

use crate::check::session::Session;
use crate::plan::batch;
use crate::plan::counts::CellCounts;
use crate::plan::planner::Planner;
use crate::plan::task::Task;
use crate::run::engine::Engine;
use crate::run::execute::Executor;
use crate::run::results::{Results, StageResult};
use crate::run::rounds::{PUBLISH_EVERY, publishing, rounds};
use crate::sweep::demand::Demand;

/// One of several parts of a run, written as in `2/8`.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    /// From 0.
    index: u64,
    count: u64,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, Self::Err> {
        match text.split_once('/').map(|(number, count)| (number.parse::<u64>(), count.parse())) {
            Some((Ok(number), Ok(count))) if (1..=count).contains(&number) => {
                Ok(Shard { index: number - 1, count })
            }
            _ => Err("write it as in 2/8, for the second of eight; the first is 1/8"),
        }
    }
}

impl Engine<'_> {
    /// Computes the shard's cells, and every cheap one that is within reach. Also counts those left to the others.
    pub fn run_shard(&self, shard: Shard, targets: &[String]) -> Result<(Results, usize)> {
        let Engine { session, cache, limits, .. } = *self;
        let needed = session.needed(targets)?;
        let mut planner = Planner::new(session, cache).within(limits.tables)?;
        let mut claim = cache.claim(&session.variant)?;
        let executor = Executor::new(*self);
        let mixed = session.axes_mixed_by_searches();
        let awaited = session.awaited_makers(&needed);
        let is_own = |task: &Task| {
            batch::is_cheap(&session.pipeline, &task.point)
                || awaited.contains(&task.point.stage)
                || session.lot(task, &mixed).prefix() % shard.count == shard.index
        };
        publishing(cache, PUBLISH_EVERY, || {
            rounds(&mut planner, &needed, |planner| {
                let (own, others): (Vec<_>, Vec<_>) = planner.missing.drain(..).partition(is_own);
                others.iter().for_each(|task| planner.leave(task.key()));
                executor.compute_claimed(own, planner, &mut claim)
            })
        })?;
        let mut stages = Vec::new();
        for (index, stage) in session.pipeline.stages.iter().enumerate() {
            let counts = needed[index].then(|| count_those_here(&mut planner, index));
            stages.push(StageResult { name: stage.name, counts, ..Default::default() });
        }
        // A cache that may only be read is still good for that.
        if let Err(error) = claim.settle(planner.used, false) {
            tracing::debug!("{error:#}");
        }
        let results = Results {
            stages,
            verdicts: Vec::new(),
            quotes: Default::default(),
            warnings: session.warnings.clone(),
        };
        Ok((results, planner.left.len()))
    }
}

impl Session {
    /// The stages whose cells make models that a needed stage reads. Every shard runs those cells, since it cannot
    /// tell its own simulations before.
    fn awaited_makers(&self, needed: &[bool]) -> Vec<usize> {
        let stages = &self.pipeline.stages;
        let readers = stages.iter().zip(needed).filter(|(_, is_needed)| **is_needed);
        let inputs = readers.flat_map(|(stage, _)| &stage.inputs).map(|input| input.value);
        inputs.filter(|&input| stages[input].kind.stage.maker().is_some()).collect()
    }

    /// The axes along which one search may read several cells.
    fn axes_mixed_by_searches(&self) -> Vec<Name> {
        let searching =
            self.layouts.iter().filter(|layout| layout.drives.is_some() || !layout.open.is_empty());
        let named = searching.flat_map(|layout| {
            let shaped = layout.shape.removes.iter().chain(&layout.shape.spans);
            shaped.map(|&(_, axis)| axis).chain(layout.open.iter().copied())
        });
        named.collect()
    }

    /// Cells of one lot go to one shard. It follows from the cell alone, so shards agree whatever they have cached.
    fn lot(&self, task: &Task, mixed: &[Name]) -> Key {
        let point = &*task.point;
        let model = batch::model_of(&self.pipeline, &task.point);
        if !self.layouts[point.stage].open.is_empty() {
            // A search needs all its probes and samples in one place.
            let pooled = point.escalation.as_ref().map_or(&[][..], |escalation| escalation.pooled);
            let mut place: Vec<_> = point
                .lineage()
                .flat_map(|point| &point.axes.0)
                .filter(|(name, _)| !mixed.contains(name) && !pooled.contains(name))
                .cloned()
                .collect();
            place.sort();
            place.dedup();
            let mut bytes = Vec::new();
            Record(place).encode(&mut bytes);
            return Key::of_bytes(&bytes);
        }
        if let Some(pool) = point.pool() {
            // Its samples decide together whether it is raised.
            return pool;
        }
        match model {
            Some(model) if batch::cell_cost(&self.pipeline, point).seconds < batch::MOST_SECONDS => {
                model.cell_key(task.sample)
            }
            _ => point.bundle.map_or(task.key(), |bundle| bundle.sample(task.sample)),
        }
    }
}

/// Counts only the cells that are there.
fn count_those_here(planner: &mut Planner, stage: usize) -> CellCounts {
    let mut counts = CellCounts { failures: planner.counts(stage).failures, ..Default::default() };
    let points = planner.points(stage, &Demand::new()).ok().flatten().unwrap_or_default();
    let own = points.list.iter().flat_map(|point| point.cells().map(|(_, key)| (key, point.count())));
    let discarded =
        planner.discarded.iter().filter(|point| point.stage == stage).flat_map(|point| point.cells());
    let mut keys: Vec<_> = own.collect();
    let mut counted: KeySet = keys.iter().map(|&(key, _)| key).collect();
    keys.extend(discarded.filter(|&(_, key)| counted.insert(key)).map(|(_, key)| (key, 1)));
    for (key, cells) in keys.into_iter().filter(|(key, _)| !planner.left.contains(key)) {
        let Some(known) = planner.known.get(&key).filter(|known| !known.failed) else { continue };
        if known.missed_by == Some(stage as u32) {
            counts.computed += cells;
        } else {
            counts.cached += cells;
        }
    }
    counts
}
