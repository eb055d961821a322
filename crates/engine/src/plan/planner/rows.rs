//! From the inputs of a stage that reads rows to its points.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use hebbflow_api::{Column, Name, Role, Table, Values};
use hebbflow_pipeline::{MOST_POINTS, Problem};

use super::Planner;
use crate::sweep::demand::Demand;
use crate::sweep::expand::Expansion;
use crate::sweep::point::Points;
use crate::table::filter::Filter;
use crate::table::group::{self, Cut, Grouping};
use crate::table::join::join;
use crate::table::nulls::is_provisional;

const MOST_JOINED_ROWS: usize = 5 * MOST_POINTS;

impl Planner<'_> {
    /// Whether a table above a stage has cells of several rows that are only imagined. Their axes are then null, so
    /// what joins and filters make of them says nothing, even if that is no row at all.
    pub fn is_shapeless(&mut self, index: usize) -> bool {
        if let Some(&known) = self.memo.is_shapeless.get(&index) {
            return known;
        }
        let mut inputs = self.pipeline.stages[index].needs().map(|input| input.value);
        let is_shapeless = inputs.any(|input| self.is_shapeless(input) || self.has_imagined_axes(input));
        self.memo.is_shapeless.insert(index, is_shapeless);
        is_shapeless
    }

    fn has_imagined_axes(&mut self, index: usize) -> bool {
        let points = self.points(index, &Demand::new()).ok().flatten();
        points.is_some_and(|points| !points.facts.added_axes.is_empty())
            && self
                .table(index, &Demand::new())
                .ok()
                .flatten()
                .is_none_or(|table| is_provisional(&table, 0..table.rows()))
    }

    pub fn read_rows(&mut self, index: usize, demand: &Demand) -> Result<Option<Arc<Points>>> {
        let grouping = self.grouping(index, demand)?;
        let (Some(mut grouping), Some(cases)) = (grouping, self.cases(index)?) else { return Ok(None) };
        let stage = &self.pipeline.stages[index];
        let layout = &self.layouts[index];
        let is_whole = demand.is_empty() && !is_provisional(&grouping.table, 0..grouping.table.rows());
        if layout.shape.takes_many_groups && is_whole {
            grouping.merge_small_groups(self.pipeline, stage);
        }
        let parents = grouping.parents(self.pipeline, stage);
        let columns = group::readable(&grouping.table);
        let expansion =
            Expansion::run(self.pipeline, index, &cases, &parents, Some(&columns), demand, self.room)?;
        let points = expansion
            .finish(|_, draft| Some(grouping.group(draft.point.parent.as_ref()?.stage, &draft.asked)));
        let is_given =
            |name: &&Name| points.facts.outputs.contains(name) || points.facts.added_axes.contains(name);
        if let Some(name) = points.axis_names().iter().find(is_given) {
            let message = format!(
                "`{name}` is an axis of the input, so no column can have that name; rename the column, or remove the axis with `over`"
            );
            return Err(stage.span.problem(message).into());
        }
        Ok(Some(Arc::new(points)))
    }

    /// The stage's inputs, joined, filtered and grouped.
    pub fn grouping(&mut self, index: usize, demand: &Demand) -> Result<Option<Grouping>> {
        let Some(table) = self.joined_inputs(index, demand)? else { return Ok(None) };
        let Some(table) = self.with_common_members(index, table, demand)? else { return Ok(None) };
        let stage = &self.pipeline.stages[index];
        let layout = &self.layouts[index];
        let (cut, table, emptied) = self.filtered(index, table, demand)?;
        let mut grouping = Grouping::new(&layout.shape, &cut, table, emptied);
        if stage.inputs.iter().any(|input| self.lacks_cases(input.value)) {
            grouping.spoil_if_across(&cut);
        }
        grouping.check_is_curve(stage, &layout.shape, &cut)?;

        for axis in layout.open.iter().filter(|_| grouping.group_count() > 0) {
            let starts_here = !stage.inputs.iter().any(|input| self.layouts[input.value].open.contains(axis));
            let message = if starts_here && grouping.table.get(axis).is_some() && stage.param(axis).is_none()
            {
                format!(
                    "the input has a column `{axis}`, which hides the search in [params]; rename the one in [params]"
                )
            } else if !starts_here && !grouping.names.contains(axis) {
                format!("this stage mixes values of `{axis}`, which a search below it probes one at a time")
            } else {
                continue;
            };
            return Err(stage.span.problem(message).into());
        }
        Ok(Some(grouping))
    }

    /// Whether it, or a stage that it reads, would have had more cases if no cell had failed.
    pub fn lacks_cases(&self, index: usize) -> bool {
        let mut open = BTreeSet::from_iter((!self.memo.incomplete.is_empty()).then_some(index));
        // A stage comes after its inputs, so none is met twice.
        while let Some(stage) = open.pop_last() {
            if self.memo.incomplete.contains(&stage) {
                return true;
            }
            open.extend(self.pipeline.stages[stage].needs().map(|input| input.value));
        }
        false
    }

    fn joined_inputs(&mut self, index: usize, demand: &Demand) -> Result<Option<Arc<Table>>> {
        let stage = &self.pipeline.stages[index];
        let mut tables = Vec::new();
        for input in &stage.inputs {
            let Some(table) = self.table(input.value, demand)? else { continue };
            let is_foreign =
                |axis: Name| table.is_axis(axis) && !self.layouts[input.value].open.contains(&axis);
            if let Some(probes) =
                demand.iter().find(|probes| stage.inputs.len() > 1 && is_foreign(probes.axis))
            {
                let axis = probes.axis;
                let message = format!(
                    "this stage sweeps `{axis}`, which is searched in the other input; put the search in [params], and set {axis} = \"{axis}\" in both"
                );
                return Err(input.span.problem(message).into());
            }
            tables.push((self.pipeline.stages[input.value].name, table));
        }
        if tables.len() < stage.inputs.len() {
            return Ok(None);
        } else if let [(_, only)] = &tables[..] {
            return Ok(Some(Arc::clone(only)));
        }
        let is_varied = |column: &&Column| !matches!(column.values, Values::Constant { .. });
        let columns = tables.iter().flat_map(|(_, table)| &table.columns).filter(is_varied).count() + 4;
        let fitting = self.room.joined_rows_left(columns);
        let too_many = || match fitting < MOST_JOINED_ROWS {
            true => self.room.refusal(stage),
            false => stage.inputs[1]
                .span
                .problem("this join has too many rows, since the tables share too few axes"),
        };
        let joined = join(&tables, fitting.min(MOST_JOINED_ROWS)).ok_or_else(too_many)?;
        // A stage that reads the column of both compares them on purpose.
        if let Some((_, fault)) = joined
            .misaligned
            .iter()
            .find(|(names, _)| !names.iter().all(|name| self.pipeline.mentions(stage, name)))
        {
            return Err(stage.inputs[1].span.problem(fault.clone()).into());
        }
        self.room.add_join(joined.table.rows(), columns);
        // Only the first round of a search asks for every group.
        self.memo.dropped.entry(index).or_insert(joined.dropped);
        Ok(Some(Arc::new(joined.table)))
    }

    /// Also returns the rows that stand for what `where` has emptied.
    fn filtered(
        &self,
        index: usize,
        table: Arc<Table>,
        demand: &Demand,
    ) -> Result<(Cut, Arc<Table>, Vec<usize>), Problem> {
        let stage = &self.pipeline.stages[index];
        let shape = &self.layouts[index].shape;
        let Some(condition) = &stage.filter else {
            return Ok((Cut::new(stage, shape, &table)?, table, Vec::new()));
        };
        let searched: Vec<_> = demand.iter().map(|probes| probes.axis).collect();
        let filter = Filter { condition, per_sample: shape.per_sample, searched: &searched };
        let filtered = filter.apply(self.pipeline, &table)?;
        // Results may leave nothing, but a condition on parameters that does so is a mistake.
        if filtered.wanted.is_empty() && table.rows() > 0 && demand.is_empty() {
            return Err(condition
                .span
                .problem("no row of the input meets this; check its spelling and values"));
        }
        let kept = filtered.table();
        let cut = match kept.rows() {
            0 => Cut::new(stage, shape, &filtered.wanted_table())?,
            _ => Cut::new(stage, shape, &kept)?,
        };
        let is_member = |role: Role| matches!(role, Role::Member(_));
        let has_members = kept.columns.iter().any(|column| is_member(column.role));
        if shape.per_sample && shape.removes.is_empty() && !has_members && demand.is_empty() {
            // Each row is a point of its own here, and choosing among them is what `where` is for.
            return Ok((cut, Arc::new(kept), Vec::new()));
        }
        let staying =
            cut.staying(&kept).into_iter().filter(|column| !(shape.per_sample && is_member(column.role)));
        let axes: Vec<_> = staying.map(|column| column.name).chain(searched.iter().copied()).collect();
        let (table, emptied) = filtered.with_null_rows(&axes);
        Ok((cut, Arc::new(table), emptied))
    }
}
