//! The samples, seeds and trials that a stage can follow from point to point, as `over` and a derivative do.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use hebbflow_api::{Column, Name, Reads, Record, Role, SAMPLE, Shape, Table};
use hebbflow_pipeline::{Problem, StageSpec};

use super::Planner;
use crate::sweep::demand::Demand;
use crate::table::filter::Filter;
use crate::table::group::{Cut, classes};
use crate::table::nulls::without_lone_errors;
use crate::table::uneven::{Design, is_even, is_of_repeats};

const UNEVEN: &str = "its points have different samples or trials";

/// A table in which members begin.
struct Origin {
    table: Arc<Table>,
    /// The axes of its cells, unless its members came with its rows, as a file's do.
    of_cells: Option<Vec<Name>>,
}

impl Planner<'_> {
    /// A stage's input, without the members that only some points of a group were given. A sum over the points would
    /// lack terms in those. Members that a filter has thinned stay, since leaving those terms out is what it is for.
    pub(super) fn with_common_members(
        &mut self,
        index: usize,
        table: Arc<Table>,
        demand: &Demand,
    ) -> Result<Option<Arc<Table>>> {
        let stage = &self.pipeline.stages[index];
        let shape = &self.layouts[index].shape;
        let mut combined = shape.removes.iter().chain(&shape.spans).filter(|_| shape.per_sample);
        let is_member =
            |name: Name| table.get(name).is_some_and(|column| matches!(column.role, Role::Member(_)));
        let Some(&(param, _)) = combined.find(|(_, name)| *name != SAMPLE && !is_member(name)) else {
            return Ok(Some(table));
        };
        if is_even(&table) {
            return Ok(Some(table));
        }
        let Some(origins) = self.uneven_origins(index, demand)? else { return Ok(None) };
        if origins.is_empty() {
            return Ok(Some(table));
        }
        let searched = Vec::from_iter(demand.iter().map(|probes| probes.axis));
        let wanted = match &stage.filter {
            Some(condition) => {
                let filter = Filter { condition, per_sample: true, searched: &searched };
                Arc::new(filter.apply(self.pipeline, &table)?.wanted_table())
            }
            None => Arc::clone(&table),
        };
        let kept = common_rows(&wanted, &origins, (stage, shape), param)?;
        if kept.len() == wanted.rows() {
            return Ok(Some(table));
        }
        // Only the first round of a search asks for every group.
        let notices = self.memo.dropped.entry(index).or_default();
        if !notices.iter().any(|known| known.starts_with(UNEVEN)) {
            notices.push(format!(
                "{UNEVEN}, so it takes only those that they have in common, which leaves {} of {} rows",
                kept.len(),
                wanted.rows()
            ));
        }
        Ok(Some(Arc::new(without_lone_errors(&wanted, &kept).select(&kept))))
    }

    /// Those of a stage's members, whose points differ in them.
    fn uneven_origins(&mut self, index: usize, demand: &Demand) -> Result<Option<Vec<Origin>>> {
        let stages = &self.pipeline.stages;
        let inputs = |stage: usize| stages[stage].inputs.iter().map(|input| input.value);
        let mut origins = Vec::new();
        // A stage comes after its inputs, so none is met twice.
        let mut open = BTreeSet::from_iter(inputs(index));
        while let Some(stage) = open.pop_last() {
            let (Some(points), Some(table)) = (self.points(stage, demand)?, self.table(stage, demand)?)
            else {
                return Ok(None);
            };
            if is_even(&table) {
                continue;
            } else if points.facts.added_axes.iter().filter_map(|axis| table.get(axis)).any(is_of_repeats) {
                origins.push(Origin { table, of_cells: None });
            } else if stages[stage].kind.about.reads == Reads::Rows {
                open.extend(inputs(stage));
            } else {
                origins.push(Origin { table, of_cells: Some(points.axis_names()) });
            }
        }
        Ok(Some(origins))
    }
}

/// It fails where that would leave a group with no row, and where rows that a member lacks may be none of its own.
fn common_rows(
    table: &Table,
    origins: &[Origin],
    (stage, shape): (&StageSpec, &Shape),
    param: Name,
) -> Result<Vec<usize>, Problem> {
    let outer = Cut::new(stage, shape, table)?.outer(table);
    let is_kept = |member: &Column| match member.name {
        SAMPLE => shape.keeps_samples(),
        name => outer.iter().any(|axis| axis.name == name),
    };
    let groups = Vec::from_iter(outer.iter().copied().filter(|axis| !is_of_repeats(axis)));
    let refusal = |row: usize, further_mend: &str| {
        let members = table.columns.iter().filter(|column| is_of_repeats(column));
        let place =
            Record::from_iter(groups.iter().copied().chain(members).map(|it| (it.name, it.values.get(row))));
        stage.span_of(param).problem(format!(
            "this combines points one sample or trial at a time, and {place} lacks some of them; first average each point, in a `derive` with `over`{further_mend}"
        ))
    };
    let mut is_common = vec![true; table.rows()];
    for Origin { table: origin, of_cells } in origins {
        // A file's rows may be pooled whichever member they belong to.
        let counts = |column: &&Column| is_of_repeats(column) && (of_cells.is_some() || is_kept(column));
        let axes = origin.axis_columns().into_iter().filter(|axis| {
            !matches!(axis.role, Role::Member(_))
                && of_cells.as_ref().is_none_or(|own| own.contains(&axis.name))
        });
        let design = Design {
            table: origin,
            axes: axes.map(|axis| axis.name).collect(),
            members: origin.columns.iter().filter(counts).map(|column| column.name).collect(),
        };
        let odd = design.odd_rows(table, &groups);
        if let (None, Some(&row)) = (of_cells, odd.first()) {
            return Err(refusal(row, ". If each has a series of its own instead, name that axis in `chain`"));
        }
        odd.into_iter().for_each(|row| is_common[row] = false);
    }
    let rows = Vec::from_iter(0..table.rows());
    let lists = classes(&groups, &rows).lists();
    match lists.iter().find(|rows| rows.iter().all(|&row| !is_common[row])) {
        Some(rows) => Err(refusal(rows[0], "")),
        None => Ok(rows.into_iter().filter(|&row| is_common[row]).collect()),
    }
}
