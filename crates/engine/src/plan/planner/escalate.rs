//! Doubles a parameter, such as a burn-in, for as long as the kind finds a point's cells lacking.

use std::sync::Arc;

use anyhow::Result;
use hebbflow_api::{Output, Params, Record, Review, STATUS};
use hebbflow_store::{Key, KeyMap};

use super::Planner;
use crate::sweep::demand::Slot;
use crate::sweep::point::{Point, Points};
use crate::table::nulls::NOT_COMPUTED;

pub struct Escalating {
    /// Each at the level that it has reached.
    points: Points,
    /// The places of the points that are reviewed together, for those that are not settled yet.
    pools: Vec<Vec<usize>>,
}

impl Point {
    /// What it shares with the points that it is reviewed with, at any level.
    pub fn pool(&self) -> Option<Key> {
        let escalation = self.escalation.as_ref()?;
        let is_fixed = |name: &&'static str| *name != escalation.param && !escalation.pooled.contains(name);
        let fixed: Record = self.params.own.0.iter().filter(|(name, _)| is_fixed(name)).cloned().collect();
        Some(Key::default().cell(&fixed, self.seed, self.parent_key()))
    }

    /// The values that the escalated parameter has yet to take.
    fn further_levels(&self) -> Vec<f64> {
        let Some(escalation) = &self.escalation else { return Vec::new() };
        let next =
            |&level: &f64| (level < escalation.most).then(|| (2.0 * level).max(1.0).min(escalation.most));
        std::iter::successors(self.params.optional(escalation.param), next).skip(1).collect()
    }
}

impl Escalating {
    pub fn new(points: &Points) -> Escalating {
        let mut places = KeyMap::default();
        let mut pools = Vec::<Vec<usize>>::new();
        for (index, point) in points.list.iter().enumerate() {
            let Some(pool) = point.pool() else { continue };
            let place = *places.entry(pool).or_insert(pools.len());
            pools.resize_with(pools.len().max(place + 1), Vec::new);
            pools[place].push(index);
        }
        Escalating { points: points.clone(), pools }
    }

    fn unsettled(&self) -> impl Iterator<Item = &Arc<Point>> {
        self.pools.iter().flatten().map(|&place| &self.points.list[place])
    }

    /// A bound on the cells that it may yet ask for.
    pub fn further_cells(&self) -> usize {
        self.unsettled().map(|point| point.further_levels().len() * point.sample_numbers().len()).sum()
    }
}

impl Planner<'_> {
    pub fn escalate(&mut self, slot: &Slot) -> Result<Option<Arc<Points>>> {
        let Some(mut state) = self.memo.escalations.remove(slot) else { return Ok(None) };
        while self.raise_once(slot.0, &mut state)? {}
        let points = (state.pools.is_empty() || self.pretends).then(|| Arc::new(state.points.clone()));
        self.memo.escalations.insert(slot.clone(), state);
        Ok(points)
    }

    /// Reviews the pools whose cells are there. Returns whether any was raised.
    fn raise_once(&mut self, stage: usize, state: &mut Escalating) -> Result<bool> {
        self.request(stage, &state.unsettled().cloned().collect::<Vec<_>>())?;
        let mut has_raised = false;
        for pool in std::mem::take(&mut state.pools) {
            let points: Vec<_> = pool.iter().map(|&place| Arc::clone(&state.points.list[place])).collect();
            let cause = match self.review(&points) {
                Some(Review::Lacking(cause)) => Arc::<str>::from(cause),
                Some(Review::Sound | Review::Doubtful(_)) => continue,
                None => {
                    state.pools.push(pool);
                    continue;
                }
            };
            let level = points[0].further_levels().first().copied();
            for (&place, point) in pool.iter().zip(&points) {
                state.points.list[place] = Arc::new(match level {
                    Some(level) => self.raised(point, level),
                    None => Point { null_cause: Some(Arc::clone(&cause)), ..Point::clone(point) },
                });
            }
            if level.is_some() {
                has_raised = true;
                self.discarded.extend(points);
                state.pools.push(pool);
            }
        }
        Ok(has_raised)
    }

    fn raised(&self, point: &Point, level: f64) -> Point {
        let mut params = Params::clone(&point.params);
        point.escalation.iter().for_each(|escalation| params.own.set(escalation.param, level.into()));
        let reads = self.pipeline.stages[point.stage].kind.about.reads;
        Point { params: Arc::new(params), ..point.clone() }.keyed(self.layouts[point.stage].kind_key, reads)
    }

    /// What the kind says of some points of one stage; `None` while cells are missing. Nothing can be said against
    /// a cell that failed, or that is left to another shard.
    pub fn review(&self, points: &[Arc<Point>]) -> Option<Review> {
        let mut outputs = Vec::<(&Params, Vec<&Output>)>::new();
        for point in points {
            let mut own = Vec::with_capacity(point.sample_numbers().len());
            for (_, key) in point.cells() {
                let known = self.known.get(&key)?;
                let output = known.output.as_deref()?;
                let is_imagined = output.is_blank() && output.text(STATUS) == Some(NOT_COMPUTED);
                if known.failed || is_imagined {
                    return Some(Review::Sound);
                }
                own.push(output);
            }
            outputs.push((&point.params, own));
        }
        Some(self.pipeline.stages[points.first()?.stage].kind.stage.review(&outputs))
    }
}
