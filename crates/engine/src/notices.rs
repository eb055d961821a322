//! What a run says of a stage beside its table: rows that a join dropped, and values that are in doubt.

use std::slice;

use anyhow::Result;
use hebbflow_api::{Reads, Record, Review};

use crate::demand::Demand;
use crate::planner::Planner;

const MOST_POINTS_NAMED: usize = 1000;

impl Planner<'_> {
    /// They follow from the tables alone, so a cached run says the same as a cold one.
    pub fn notices(&mut self, stage: usize) -> Result<Vec<String>> {
        let points = self.points(stage, &Demand::new())?.unwrap_or_default();
        let mut notices = self.memo.dropped.get(&stage).cloned().unwrap_or_default();
        if self.pipeline.stages[stage].kind.about.reads == Reads::Rows {
            return Ok(notices);
        }
        let axes = points.axis_names();
        let mut doubts = Vec::new();
        for point in &points.list {
            let doubt = match &point.null_cause {
                Some(cause) => format!("the values are null: {cause}"),
                None => match self.review(slice::from_ref(point)) {
                    Some(Review::Doubtful(doubt)) => doubt,
                    _ => continue,
                },
            };
            doubts.push((Record::from_iter(axes.iter().copied().zip(point.values(&axes))), doubt));
        }
        doubts.sort();
        for (place, doubt) in doubts.iter().take(MOST_POINTS_NAMED) {
            notices.push(if place.0.is_empty() { doubt.clone() } else { format!("at {place}, {doubt}") });
        }
        let unnamed = doubts.len().saturating_sub(MOST_POINTS_NAMED);
        notices.extend((unnamed > 0).then(|| format!("… and likewise at {unnamed} more points")));
        Ok(notices)
    }
}
