//! A table's rows, sorted into the groups that the cells of a stage read.

use std::ops::Range;
use std::sync::Arc;

use hebbflow_api::errors::mean_of;
use hebbflow_api::{
    Classes, Column, GROUP, Lists, Name, PART, Record, Role, SAMPLE, Shape, Table, Value, Values,
    compare_rows, intern, unknown,
};
use hebbflow_pipeline::{Pipeline, Problem, StageSpec};
use rustc_hash::FxHashSet;

use super::nulls::{failed_rows, is_provisional, spoiled_groups};
use crate::sweep::layout::free_names;
use crate::sweep::point::{Asked, Group, Point, Points};

/// With more groups than this, a cell for each would cost more than its work.
const MOST_GROUPS_APART: usize = 2048;
const ROWS_IN_MERGED_CELL: usize = 1 << 16;

/// The names that an expression may use on a table.
pub fn readable(table: &Table) -> Vec<Name> {
    let is_result = |column: &Column| !column.role.is_parameter() && column.role != Role::Status;
    let outputs = table.shown().filter(|column| is_result(column) || column.has_errors());
    table.names().chain(outputs.map(|column| intern(&format!("{}_err", column.name)))).collect()
}

/// The columns that a cell reads: those that it asked for, and those that say how they are to be understood.
pub fn columns_read(table: &Table, asked: &Asked) -> Vec<Name> {
    let mut names = asked.columns.clone();
    let actual = asked.columns.iter().filter_map(|name| table.actual_column(name));
    let others = table.columns.iter().filter(|column| matches!(column.role, Role::Member(_) | Role::Regime));
    for column in actual.chain(others).filter(|_| asked.reads_context) {
        names.extend((!names.contains(&column.name)).then_some(column.name));
    }
    names
}

fn axis_columns(table: &Table, wanted: impl Fn(usize) -> bool) -> Vec<&Column> {
    let is_wanted = |column: &&Column| {
        table.axes.iter().position(|axis| axis.contains(&column.name)).is_some_and(&wanted)
    };
    table.columns.iter().filter(is_wanted).collect()
}

pub fn classes(columns: &[&Column], rows: &[usize]) -> Classes {
    Classes::new(columns.iter().map(|column| &column.values), rows)
}

/// The axis that a column is, or else the one that it varies along, if any.
fn axis_of(table: &Table, name: Name) -> Result<Option<usize>, String> {
    if let Some(axis) = table.axes.iter().position(|axis| axis.contains(&name)) {
        return Ok(Some(axis));
    }
    let column = table.find(name).ok_or_else(|| unknown("column of the input", name, table.names()))?;
    if table.axes.len() == 1 && !column.role.is_parameter() {
        return Ok(Some(0));
    }
    let firsts = table.first_rows();
    let means = match &column.values {
        Values::Numbers(all) => {
            Vec::from_iter(table.points().map(|rows| mean_of(all[rows].iter().copied()))).into()
        }
        values => values.select(&firsts),
    };
    let varies = |&axis: &usize| {
        let lines = classes(&axis_columns(table, |other| other != axis), &firsts).lists();
        lines.iter().any(|line| !means.agree(line.iter().copied()))
    };
    match (0..table.axes.len()).filter(varies).collect::<Vec<_>>()[..] {
        [] => Ok(None),
        [axis] => Ok(Some(axis)),
        ref several => {
            let names: Vec<_> = several.iter().map(|&axis| table.axes[axis][0]).collect();
            Err(format!(
                "`{name}` is no axis, and changes along several ({}); say which to remove with `over`, or fix the others with `where`",
                names.join(", ")
            ))
        }
    }
}

/// A stage's [`Shape`], as places among a table's axes.
pub struct Cut {
    removed: Vec<usize>,
    spanned: Vec<usize>,
}

impl Cut {
    pub fn new(stage: &StageSpec, shape: &Shape, table: &Table) -> Result<Cut, Problem> {
        let axes_of = |named: &[(Name, Name)]| {
            let mut axes = Vec::new();
            for &(param, name) in named.iter().filter(|(_, name)| *name != SAMPLE && table.rows() > 0) {
                axes.extend(axis_of(table, name).map_err(|message| stage.span_of(param).problem(message))?);
            }
            Ok::<_, Problem>(axes)
        };
        Ok(Cut { removed: axes_of(&shape.removes)?, spanned: axes_of(&shape.spans)? })
    }

    /// Whether a row of the result is made from several points.
    fn is_across(&self) -> bool {
        !self.removed.is_empty() || !self.spanned.is_empty()
    }

    /// The columns of the axes that are not removed.
    pub fn staying<'a>(&self, table: &'a Table) -> Vec<&'a Column> {
        axis_columns(table, |axis| !self.removed.contains(&axis))
    }

    /// The columns of the axes that tell groups apart.
    pub fn outer<'a>(&self, table: &'a Table) -> Vec<&'a Column> {
        axis_columns(table, |axis| !self.removed.contains(&axis) && !self.spanned.contains(&axis))
    }
}

/// A table in groups.
pub struct Grouping {
    pub table: Arc<Table>,
    /// The rows that stand for points that a filter has emptied.
    emptied: Vec<usize>,
    /// For each row, whether it failed, if any did.
    failed: Option<Vec<bool>>,
    /// Each part's points. A cell gives a row for each part, or for each of its samples.
    parts: Lists,
    /// Each group's parts.
    groups: Lists,
    /// The groups of each cell, if they have several.
    merged: Option<Vec<Range<usize>>>,
    /// The axes that tell groups apart.
    pub names: Vec<Name>,
    /// The axes that stay.
    axes: Vec<Vec<Name>>,
    /// The parameters that are not the same throughout each part, and so do not stay.
    pub varying: Vec<Name>,
    keeps_samples: bool,
    removes_axes: bool,
}

impl Grouping {
    pub fn new(shape: &Shape, cut: &Cut, table: Arc<Table>, emptied: Vec<usize>) -> Grouping {
        let firsts = table.first_rows();
        let outer = cut.outer(&table);
        let inner = axis_columns(&table, |axis| !cut.removed.contains(&axis) && cut.spanned.contains(&axis));
        let groups = classes(&outer, &firsts);
        let parts = inner
            .iter()
            .fold(groups.clone(), |parts, column| parts.split_by(&column.values, &firsts))
            .lists();
        let groups =
            Classes { of: parts.iter().map(|points| groups.of[points[0]]).collect(), ..groups }.lists();

        let keeps_samples = shape.keeps_samples() && table.is_sampled();
        let varies = |column: &&Column| match column.name {
            SAMPLE => !keeps_samples,
            _ if !column.role.is_parameter() => false,
            name if cut.removed.iter().any(|&axis| table.axes[axis].contains(&name)) => true,
            _ if cut.removed.is_empty() || matches!(column.values, Values::Constant { .. }) => false,
            _ => parts.iter().any(|points| !column.values.agree(points.iter().map(|&point| firsts[point]))),
        };
        let kept_axes = table.axes.iter().enumerate().filter(|(axis, _)| !cut.removed.contains(axis));
        Grouping {
            names: outer.iter().map(|column| column.name).collect(),
            axes: kept_axes.map(|(_, names)| names.clone()).collect(),
            varying: table.columns.iter().filter(varies).map(|column| column.name).collect(),
            removes_axes: !shape.removes.is_empty(),
            merged: None,
            keeps_samples,
            emptied,
            failed: if cut.is_across() { spoiled_groups(&table, &outer) } else { failed_rows(&table) },
            parts,
            groups,
            table,
        }
    }

    /// A parameter that stands for a whole axis of cases must tell them apart.
    pub fn check_is_curve(&self, stage: &StageSpec, shape: &Shape, cut: &Cut) -> Result<(), Problem> {
        let table = &self.table;
        let repeats = |column: &Column, points: &[usize]| {
            let rows: Vec<_> = points.iter().map(|&point| table.point(point).start).collect();
            classes(&[column], &rows).count < rows.len()
        };
        if let ([(param, name)], [axis]) = (&shape.removes[..], &cut.removed[..])
            && *param != "over"
            && table.axes[*axis].len() > 1
            && let Some(column) = table.get(name).filter(|column| column.role.is_parameter())
            && self.parts.iter().any(|points| repeats(column, points))
        {
            let message = format!(
                "`{name}` repeats among the cases of {}, so they are not one curve; keep one curve with `where`, or sweep what tells them apart",
                table.axes[*axis].join(", ")
            );
            return Err(stage.span_of(param).problem(message));
        }
        Ok(())
    }

    /// For a table that lacks rows which nothing stands for. Whatever is made along one of its axes may have needed them.
    pub fn spoil_if_across(&mut self, cut: &Cut) {
        if cut.is_across() {
            self.failed = Some(vec![true; self.table.rows()]);
        }
    }

    pub fn group_count(&self) -> usize {
        self.groups.len()
    }

    pub fn points(&self, group: usize) -> impl Iterator<Item = usize> {
        self.groups.get(group).iter().flat_map(|&part| self.parts.get(part)).copied()
    }

    pub fn first_row(&self, group: usize) -> usize {
        self.table.point(self.parts.get(self.groups.get(group)[0])[0]).start
    }

    pub fn coordinates(&self, group: usize) -> Vec<Value> {
        self.names
            .iter()
            .map(|name| self.table.value(name, self.first_row(group)).unwrap_or_default())
            .collect()
    }

    /// Gives many small groups to one cell, unless the stage's settings depend on the group.
    pub fn merge_small_groups(&mut self, pipeline: &Pipeline, stage: &StageSpec) {
        let is_column = |name: &Name| self.table.get(name).is_some();
        let in_formulas = stage.all_variables().flat_map(|variable| variable.formula_names());
        let globals = pipeline.globals.needed_by(in_formulas.filter(|name| !is_column(name)));
        let depends_on_group = globals.iter().any(|global| is_column(&global.name))
            || stage.all_variables().any(|variable| !variable.mentions().is_empty())
            || stage.case_names().iter().any(|names| !names.is_empty());
        if depends_on_group || self.group_count() <= MOST_GROUPS_APART {
            return;
        }
        let mut merged = Vec::new();
        let mut first = 0;
        let mut rows = 0;
        for group in 0..self.group_count() {
            rows += self.points(group).map(|point| self.table.point(point).len()).sum::<usize>();
            if rows >= ROWS_IN_MERGED_CELL || group + 1 == self.group_count() {
                merged.push(first..group + 1);
                first = group + 1;
                rows = 0;
            }
        }
        self.merged = Some(merged);
    }

    fn groups_of(&self, cell: usize) -> Range<usize> {
        self.merged.as_ref().map_or(cell..cell + 1, |merged| merged[cell].clone())
    }

    /// A stand-in parent for each cell, with its axes and the parameters that the stage's settings mention.
    /// A parent's `stage` is its index.
    pub fn parents(&self, pipeline: &Pipeline, stage: &StageSpec) -> Points {
        let staying = self.table.columns.iter();
        let staying =
            staying.filter(|column| column.role.is_parameter() && !self.varying.contains(&column.name));
        let variables: Vec<_> = stage.all_variables().collect();
        let mut mentioned = free_names(stage, variables.iter().copied(), Vec::new());
        mentioned.extend(variables.iter().map(|variable| variable.name).chain(self.names.iter().copied()));
        let needed: Vec<_> = staying.clone().filter(|column| mentioned.contains(&column.name)).collect();
        let parent = |cell: usize| {
            let row = self.first_row(self.groups_of(cell).start);
            let shown: Record = needed.iter().map(|column| (column.name, column.values.get(row))).collect();
            Arc::new(Point { stage: cell, shown, seed: pipeline.seed, ..Default::default() })
        };
        Points {
            list: (0..self.merged.as_ref().map_or(self.group_count(), Vec::len)).map(parent).collect(),
            axes: self.axes.clone(),
            columns: staying.map(|column| (column.name, column.role)).collect(),
            ..Default::default()
        }
    }

    /// What one cell reads. Within a part, points are put in the order of the parameters that are read, so that
    /// another spelling of the axis gives the same rows.
    pub fn group(&self, cell: usize, asked: &Asked) -> Group {
        let table = &self.table;
        let keys = asked.columns.iter().filter_map(|name| table.get(name));
        let keys: Vec<_> =
            keys.filter(|column| column.role.is_parameter()).map(|column| &column.values).collect();
        let mut points = Vec::new();
        let mut heads = Vec::new();
        let mut spoiled = Vec::new();
        let mut part_numbers = Vec::new();
        let mut group_numbers = Vec::new();
        for (number, group) in self.groups_of(cell).enumerate() {
            let mut rows = 0;
            let first = heads.len();
            let first_point = points.len();
            for &part in self.groups.get(group) {
                let start = points.len();
                points.extend(self.parts.get(part));
                let part = &mut points[start..];
                part.sort_by(|&a, &b| compare_rows(&keys, table.point(a).start, table.point(b).start));
                rows += self.add_heads(part, &mut heads, &mut part_numbers);
            }
            let failed = self.failed_samples(&points[first_point..]);
            let own = (first..heads.len()).filter(|_| !failed.is_empty());
            spoiled.extend(own.filter(|&place| failed.contains(&self.kept_sample(heads[place]))));
            group_numbers
                .extend(std::iter::repeat_n(number as f64, if self.merged.is_some() { rows } else { 0 }));
        }
        let mut rows = table.extract(&points, &columns_read(table, asked));
        if self.removes_axes && heads.len() > 1 {
            rows.columns.push(Column::exact(PART, Role::Count, part_numbers.into()));
        }
        if self.merged.is_some() {
            rows.columns.push(Column::exact(GROUP, Role::Count, group_numbers.into()));
        }
        let is_emptied = |&place: &usize| self.emptied.binary_search(&heads[place]).is_ok();
        Group {
            emptied: (0..heads.len()).filter(is_emptied).collect(),
            spoiled,
            is_provisional: is_provisional(table, points.iter().flat_map(|&point| table.point(point))),
            source: Arc::clone(table),
            search: None,
            rows,
            heads,
        }
    }

    pub fn has_failures(&self, points: &[usize]) -> bool {
        !self.failed_samples(points).is_empty()
    }

    /// The [`Self::kept_sample`] of each row of these points that failed.
    fn failed_samples(&self, points: &[usize]) -> FxHashSet<Option<u64>> {
        let Some(failed) = &self.failed else { return FxHashSet::default() };
        let rows = points.iter().flat_map(|&point| self.table.point(point));
        rows.filter(|&row| failed[row]).map(|row| self.kept_sample(row)).collect()
    }

    /// A row's sample, if a cell gives a row for each.
    fn kept_sample(&self, row: usize) -> Option<u64> {
        Some(self.table.get(SAMPLE).filter(|_| self.keeps_samples)?.values.key(row))
    }

    /// Adds a head for the part, or for each of its samples, and each row's place among the heads. Returns how many
    /// rows it has.
    fn add_heads(&self, points: &[usize], heads: &mut Vec<usize>, numbers: &mut Vec<f64>) -> usize {
        let rows = || points.iter().flat_map(|&point| self.table.point(point));
        let count = points.iter().map(|&point| self.table.point(point).len()).sum();
        let first = heads.len();
        match self.table.get(SAMPLE).filter(|_| self.keeps_samples) {
            _ if !self.removes_axes && self.keeps_samples => heads.extend(rows()),
            Some(Column { values: samples, .. }) => {
                let mut own: Vec<_> = rows().collect();
                own.sort_by_key(|&row| samples.key(row));
                own.dedup_by_key(|row| samples.key(*row));
                let place = |row: usize| own.partition_point(|&head| samples.key(head) < samples.key(row));
                numbers.extend(rows().map(|row| (first + place(row)) as f64));
                heads.extend(own);
            }
            None => {
                numbers.extend(std::iter::repeat_n(first as f64, if self.removes_axes { count } else { 0 }));
                heads.extend(rows().next());
            }
        }
        count
    }
}
