//! The samples that a stage can follow from point to point, as `over` and a derivative do.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use hebbflow_api::{Reads, SAMPLE, Table};

use super::Planner;
use crate::sweep::demand::Demand;
use crate::table::filter::Filter;
use crate::table::group::Cut;
use crate::table::nulls::without_lone_errors;
use crate::table::uneven::{LastSamples, common_rows, is_uneven};

impl Planner<'_> {
    /// A stage's input, without the samples that only some points of a group were given. A sum over the points would
    /// lack terms in those. Samples that a filter has thinned stay, since leaving those terms out is what it is for.
    pub(super) fn with_common_samples(
        &mut self,
        index: usize,
        table: Arc<Table>,
        demand: &Demand,
    ) -> Result<Option<Arc<Table>>> {
        let stage = &self.pipeline.stages[index];
        let shape = &self.layouts[index].shape;
        let combines_points = !shape.removes.is_empty() || !shape.spans.is_empty();
        if !combines_points || !shape.keeps_samples() || !is_uneven(&table) {
            return Ok(Some(table));
        }
        let Some(sources) = self.last_samples_above(index, demand)? else { return Ok(None) };
        let searched = Vec::from_iter(demand.iter().map(|probes| probes.axis));
        let filter = stage.filter.as_ref().map(|condition| Filter {
            condition,
            per_sample: true,
            searched: &searched,
        });
        let wanted = match filter {
            Some(filter) => Arc::new(filter.apply(self.pipeline, &table)?.wanted_table()),
            None => Arc::clone(&table),
        };
        let outer = Cut::new(stage, shape, &wanted)?.outer(&wanted);
        let kept = common_rows(&wanted, &wanted.column(SAMPLE)?.values, &outer, &sources);
        if kept.len() == wanted.rows() {
            return Ok(Some(table));
        }
        let notice =
            "its points have different numbers of samples, so it takes only those that they have in common";
        let notices = self.memo.dropped.entry(index).or_default();
        if notices.iter().all(|known| known != notice) {
            notices.push(notice.to_owned());
        }
        Ok(Some(Arc::new(without_lone_errors(&wanted, &kept).select(&kept))))
    }

    /// Of each table that this stage's samples begin in, if its points have different numbers of them.
    fn last_samples_above(&mut self, index: usize, demand: &Demand) -> Result<Option<Vec<LastSamples>>> {
        let stages = &self.pipeline.stages;
        let inputs = |stage: usize| stages[stage].inputs.iter().map(|input| input.value);
        let mut sources = Vec::new();
        // A stage comes after its inputs, so none is met twice.
        let mut open = BTreeSet::from_iter(inputs(index));
        while let Some(stage) = open.pop_last() {
            let (Some(points), Some(table)) = (self.points(stage, demand)?, self.table(stage, demand)?)
            else {
                return Ok(None);
            };
            if !is_uneven(&table) {
                continue;
            } else if points.facts.added_axes.contains(&SAMPLE) {
                sources.extend(LastSamples::of_file(&table));
            } else if stages[stage].kind.about.reads == Reads::Rows {
                open.extend(inputs(stage));
            } else {
                sources.extend(LastSamples::of_cells(&table, points.axis_names()));
            }
        }
        Ok(Some(sources))
    }
}
