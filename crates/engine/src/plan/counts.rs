//! How many of a stage's cells were found, computed or lost.

use hebbflow_api::Cost;
use hebbflow_store::KeySet;

use crate::plan::failures::Failure;
use crate::plan::planner::Planner;
use crate::sweep::demand::Demand;

/// How far a plan can tell the number of cells to compute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Bound {
    #[default]
    Exact,
    /// Below a table that is missing, or along a search that is not over.
    AtMost,
    /// Its cells or the number of its samples follow from a table or a script's model that is missing, or from searches
    /// within a search.
    Unknown,
}

/// The numbers of one stage's cells. In a plan, `computed` is what would be.
#[derive(Clone, Debug, Default)]
pub struct CellCounts {
    pub computed: usize,
    pub cached: usize,
    pub failures: Vec<Failure>,
    pub bound: Bound,
    /// Estimated processor time, and the memory of the largest job, for the cells known to be missing.
    pub cost: Cost,
}

impl CellCounts {
    /// Whether a plan has something to compute, or may have.
    pub fn has_work(&self) -> bool {
        self.computed > 0 || self.bound != Bound::Exact
    }

    fn add_at_most(&mut self, cells: usize) {
        if cells > 0 {
            self.computed += cells;
            self.bound = Bound::AtMost;
        }
    }
}

impl Planner<'_> {
    /// A cell that two stages share counts as computed for the first, and cached for the second.
    pub fn counts(&mut self, stage: usize) -> CellCounts {
        let Ok(Some(points)) = self.points(stage, &Demand::new()) else {
            return CellCounts {
                bound: Bound::Unknown,
                failures: self.failures_so_far(stage),
                ..Default::default()
            };
        };
        let mut counts = CellCounts::default();
        let axes = points.axis_names();
        let discarded: Vec<_> = self.discarded.iter().filter(|point| point.stage == stage).collect();
        let mut counted = KeySet::default();
        for (place, point) in points.list.iter().chain(discarded.iter().copied()).enumerate() {
            for (sample, key) in point.cells() {
                // Fewer samples are among the final ones, and are not counted again.
                if !discarded.is_empty() && !counted.insert(key) && place >= points.list.len() {
                    continue;
                }
                match self.known.get(&key).filter(|_| !point.is_provisional()) {
                    None => counts.add_at_most(point.count()),
                    Some(known) if known.failed => {
                        counts.failures.push(Failure::of(known, point.place(&axes, sample)))
                    }
                    Some(known) if known.missed_by == Some(stage as u32) => counts.computed += point.count(),
                    Some(_) => counts.cached += point.count(),
                }
            }
        }
        let further_probes = self.further_probes(stage);
        counts.add_at_most(further_probes);
        let escalations = self.memo.escalations.iter().filter(|(slot, _)| slot.0 == stage);
        counts.add_at_most(escalations.map(|(_, state)| state.further_cells()).sum());
        let layout = &self.layouts[stage];
        let is_nested = further_probes > 0 && layout.open.len() > 1;
        let seems_done = !counts.has_work() && self.is_shapeless(stage);
        if seems_done || is_nested || (layout.is_doubled && self.doubling.is_imagined()) {
            counts.bound = Bound::Unknown;
        }
        counts
    }

    /// A bound on the cells that unfinished searches may yet ask of a stage, or of those that follow its probes.
    fn further_probes(&self, stage: usize) -> usize {
        let layout = &self.layouts[stage];
        let mut total = 0;
        for (slot, searches) in &self.memo.searches {
            let Some((axis, search)) = self.layouts[slot.0].drives else { continue };
            let unfinished = searches.seekers.iter().filter(|seeker| seeker.is_provisional).count();
            let serves_others = !layout.searchers.is_empty() && !layout.searchers.contains(&slot.0);
            if unfinished == 0 || serves_others || layout.searches.iter().all(|known| known.0 != axis) {
                continue;
            }
            let first =
                self.memo.points.iter().find(|(own, _)| own.0 == stage && own.1.contains(&searches.first_id));
            let Some((_, points)) = first.or_else(|| self.memo.points.get_key_value(&(stage, Vec::new())))
            else {
                continue;
            };
            let most_samples =
                points.list.iter().map(|point| point.sample_numbers().len()).max().unwrap_or(0);
            let points_per_probe = points.list.len().div_ceil(searches.groups());
            let probes = self.pipeline.stages[slot.0].kind.stage.most_probes(&search, searches.noisy);
            total += unfinished * probes * points_per_probe * most_samples;
        }
        total
    }
}
