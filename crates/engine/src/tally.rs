//! How many of a stage's cells were found, computed or lost.

use hebbflow_api::{Cost, Record, STATUS};

use crate::demand::Demand;
use crate::planner::Planner;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Certainty {
    #[default]
    Exact,
    /// Below a table that is missing, or along a search that is not over.
    AtMost,
    /// Its cells follow from a table that is missing.
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub at: Record,
    pub cause: String,
}

/// In a plan, `computed` is what would be.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub computed: usize,
    pub cached: usize,
    pub failures: Vec<Failure>,
    pub certainty: Certainty,
    /// Estimated processor time, and the memory of the largest job, for the cells known to be missing.
    pub cost: Cost,
}

impl Tally {
    /// Whether a plan has something to compute, or may have.
    pub fn has_work(&self) -> bool {
        self.computed > 0 || self.certainty != Certainty::Exact
    }
}

impl Planner<'_> {
    /// A cell that two stages share counts as computed for the first, and cached for the second.
    pub fn tally(&mut self, stage: usize) -> Tally {
        let Ok(Some(points)) = self.points(stage, &Demand::new()) else {
            return Tally { certainty: Certainty::Unknown, ..Default::default() };
        };
        let (mut tally, axes) = (Tally::default(), points.axis_names());
        for point in &points.list {
            for (sample, key) in point.cells() {
                match self
                    .known
                    .get(&key)
                    .filter(|_| point.group.as_ref().is_none_or(|group| !group.is_provisional))
                {
                    None => (tally.computed, tally.certainty) = (tally.computed + 1, Certainty::AtMost),
                    Some(known) if known.failed => {
                        let status = known
                            .output
                            .iter()
                            .flat_map(|output| &output.entries)
                            .find(|entry| entry.name == STATUS);
                        tally.failures.push(Failure {
                            at: point.place(&axes, sample),
                            cause: status.map(|entry| entry.value.to_string()).unwrap_or_default(),
                        });
                    }
                    Some(known) if known.missed_by == Some(stage as u32) => tally.computed += 1,
                    Some(_) => tally.cached += 1,
                }
            }
        }
        let further = self.further_probes(stage);
        if further > 0 {
            (tally.computed, tally.certainty) = (tally.computed + further, Certainty::AtMost);
        }
        tally
    }

    /// A bound on the cells that unfinished searches may yet ask of a stage, or of those that follow its probes.
    fn further_probes(&self, stage: usize) -> usize {
        let layout = &self.layouts[stage];
        let mut total = 0;
        for (slot, searches) in &self.searches {
            let Some((axis, search)) = self.layouts[slot.0].drives else { continue };
            let unfinished = searches.seekers.iter().filter(|seeker| seeker.is_provisional).count();
            let serves_others = !layout.searchers.is_empty() && !layout.searchers.contains(&slot.0);
            if unfinished == 0 || serves_others || layout.searches.iter().all(|known| known.0 != axis) {
                continue;
            }
            let first =
                self.points.iter().find(|(own, _)| own.0 == stage && own.1.contains(&searches.first_id));
            let Some((_, points)) = first.or_else(|| self.points.get_key_value(&(stage, Vec::new()))) else {
                continue;
            };
            let most_samples =
                points.list.iter().map(|point| point.samples.unwrap_or(1) as usize).max().unwrap_or(0);
            let points_per_probe = points.list.len().div_ceil(searches.groups());
            let probes = self.pipeline.stages[slot.0].kind.stage.most_probes(&search, searches.noisy);
            total += unfinished * probes * points_per_probe * most_samples;
        }
        total
    }
}
