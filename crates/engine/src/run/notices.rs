//! What a run says of a stage beside its table: rows that a join dropped, a program's warnings, and values that
//! are in doubt.

use std::collections::BTreeMap;
use std::slice;

use anyhow::Result;
use hebbflow_api::{Reads, Record, Review};

use crate::plan::planner::Planner;
use crate::sweep::demand::Demand;
use crate::sweep::point::Points;

const MOST_POINTS_NAMED: usize = 1000;

impl Planner<'_> {
    /// They follow from the cells alone, so a cached run says the same as a cold one.
    pub fn notices(&mut self, stage: usize) -> Result<Vec<String>> {
        let points = self.points(stage, &Demand::new())?.unwrap_or_default();
        let mut notices = self.dropped(stage);
        notices.extend(self.messages(&points));
        if self.pipeline.stages[stage].kind.about.reads == Reads::Rows {
            return Ok(notices);
        }
        let axes = points.axis_names();
        let mut doubts = Vec::new();
        for point in points.list.iter().filter(|point| point.head.is_none()) {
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

    /// Of the rows of other stages that it leaves out. A model, which has no table, has only these notices.
    pub fn dropped(&self, stage: usize) -> Vec<String> {
        self.memo.dropped.get(&stage).cloned().unwrap_or_default()
    }

    /// Each different line that programs printed to standard error, with the first cell that did.
    fn messages(&self, points: &Points) -> Vec<String> {
        if !points.facts.open {
            return Vec::new();
        }
        let axes = points.axis_names();
        let mut places = BTreeMap::new();
        let mut said: Vec<Said> = Vec::new();
        for point in &points.list {
            for (sample, key) in point.cells() {
                let output = self.known.get(&key).and_then(|known| known.output.as_ref());
                let Some(attachments) = output.and_then(|output| output.attachments.as_ref()) else {
                    continue;
                };
                // A progress bar draws over its line, and only the last state stays.
                let lines = attachments.messages.lines().filter_map(|line| line.rsplit('\r').next());
                for line in lines.map(str::trim).filter(|line| !line.is_empty()) {
                    let place = *places.entry(line).or_insert(said.len());
                    if place == said.len() {
                        said.push(Said { line, first: point.place(&axes, sample), times: 0 });
                    }
                    said[place].times += 1;
                }
            }
        }
        let mut notices: Vec<_> = said.iter().take(MOST_POINTS_NAMED).map(Said::notice).collect();
        let unnamed = said.len() - notices.len();
        notices.extend((unnamed > 0).then(|| format!("… and {unnamed} more lines of standard error")));
        notices
    }
}

struct Said<'a> {
    line: &'a str,
    first: Record,
    times: usize,
}

impl Said<'_> {
    fn notice(&self) -> String {
        let Said { line, first, times } = self;
        match (times, first.0.is_empty()) {
            (1, true) => format!("it said: {line}"),
            (1, false) => format!("at {first}, it said: {line}"),
            (_, true) => format!("it said {times} times: {line}"),
            (_, false) => format!("it said {times} times, first at {first}: {line}"),
        }
    }
}
