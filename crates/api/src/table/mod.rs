//! Tables of typed columns, each of which knows its role and where its errors come from.

mod brief;
mod classes;
mod column;
mod encode;
mod errors;
mod formula;
mod given;
mod means;
mod scan;
mod values;

use std::ops::Range;

pub use brief::{BriefErrors, Origins, own_draw};
pub use classes::{Classes, Lists, compare_rows};
pub use column::{Column, ColumnBuilder, Role};
pub use errors::{Error, Errors, ErrorsBuilder, Noise};
pub use given::GivenColumn;
use hebbflow_errors::Members;
pub use values::{Values, ValuesBuilder};

use crate::{Name, Record, Result, Value, anyhow, unknown};

/// The axis that every mean is over.
pub const SAMPLE: Name = "sample";
/// The axis of a file that names none.
pub const ROW: Name = "row";
/// The column that says why values are null; empty where none is.
pub const STATUS: Name = "status";
/// In a table of means, how many samples each is over.
pub const COUNT: Name = "count";
/// In a cell's rows, if it gives several: which of those each row belongs to.
pub const PART: Name = "_part";
/// In a cell's rows, if it reads several groups: which of those each row belongs to.
pub const GROUP: Name = "_group";

/// In a cell's rows, a column that is there if a filter has chosen them by their results.
pub const THINNED: Name = "_thinned";

/// What disorder a table's values are over, where its axis `sample` does not tell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Disorder {
    #[default]
    AsSampled,
    /// They are means over seeds, each of which is a sample by another name.
    OverSeeds,
    /// They were worked out from one sample, though the table has no such axis any more.
    OneSample,
}

/// Rows sorted by their axes, with the samples of each point of the other axes side by side.
#[derive(Clone, Debug, Default)]
pub struct Table {
    /// Each axis is the columns that move together. `sample` is not listed.
    pub axes: Vec<Vec<Name>>,
    pub columns: Vec<Column>,
    pub disorder: Disorder,
    rows: usize,
    /// Where each point's rows end, if it has samples.
    ends: Option<Vec<usize>>,
}

impl Table {
    /// From sorted rows.
    pub fn new(axes: Vec<Vec<Name>>, columns: Vec<Column>, rows: usize) -> Table {
        let mut table = Table { axes, columns, rows, ..Default::default() };
        if table.is_sampled() {
            let axes: Vec<_> = table.axis_columns().into_iter().map(|axis| &axis.values).collect();
            let mut ends = Vec::new();
            add_ends(&axes, 0..rows, &mut ends);
            table.ends = Some(ends);
        }
        table
    }

    /// Other columns on the same rows.
    pub fn with_columns(&self, columns: Vec<Column>) -> Table {
        Table { axes: self.axes.clone(), columns, ends: self.ends.clone(), ..*self }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn point_count(&self) -> usize {
        self.ends.as_ref().map_or(self.rows, Vec::len)
    }

    /// The rows of one point: its samples.
    #[inline]
    pub fn point(&self, index: usize) -> Range<usize> {
        match &self.ends {
            Some(ends) => index.checked_sub(1).map_or(0, |before| ends[before])..ends[index],
            None => index..index + 1,
        }
    }

    pub fn points(&self) -> impl ExactSizeIterator<Item = Range<usize>> + Clone {
        (0..self.point_count()).map(|index| self.point(index))
    }

    /// Of each point.
    pub fn first_rows(&self) -> Vec<usize> {
        self.points().map(|rows| rows.start).collect()
    }

    /// For each row, how many its point has.
    pub fn sample_counts(&self) -> impl Iterator<Item = usize> {
        self.points().flat_map(|rows| std::iter::repeat_n(rows.len(), rows.len()))
    }

    pub fn get(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name == name)
    }

    pub fn column(&self, name: &str) -> Result<&Column> {
        self.get(name).ok_or_else(|| anyhow!(unknown("column", name, self.names())))
    }

    /// A column, or the errors that `NAME_err` stands for.
    pub fn find(&self, name: Name) -> Option<Column> {
        let errors = || {
            Some(Column::exact(name, Role::Diagnostic, self.get(name.strip_suffix("_err")?)?.error_values()))
        };
        self.get(name).map(Column::as_read).or_else(errors)
    }

    /// Those that users see.
    pub fn shown(&self) -> impl Iterator<Item = &Column> {
        self.columns.iter().filter(|column| column.role != Role::Regime)
    }

    pub fn names(&self) -> impl Iterator<Item = Name> {
        self.shown().map(|column| column.name)
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Column> {
        self.columns.iter().filter(move |column| column.role == role)
    }

    /// A row's value in a column, or in the errors that `NAME_err` stands for.
    pub fn value(&self, name: &str, row: usize) -> Option<Value> {
        let error = || Some(self.get(name.strip_suffix("_err")?)?.error(row).into());
        self.get(name).map(|column| column.read(row)).or_else(error)
    }

    /// What a parameter came to after rounding, if it is one that is rounded.
    pub fn actual_column(&self, name: &str) -> Option<&Column> {
        let is_parameter = self.get(name).is_some_and(|column| column.role.is_parameter());
        self.with_role(Role::Actual)
            .find(|column| is_parameter && column.name.strip_suffix("_actual") == Some(name))
    }

    /// A column as results depend on it: K/N, say, where α was typed.
    pub fn as_used(&self, name: &str) -> Result<Column> {
        let typed = self.column(name)?.require_numbers()?;
        let Some(actual) = self.actual_column(name) else { return Ok(typed.clone()) };
        let used = (0..self.rows)
            .map(|row| if actual.values.is_null(row) { typed } else { actual }.values.number(row));
        Ok(Column { values: Vec::from_iter(used).into(), ..typed.clone() })
    }

    pub fn is_sampled(&self) -> bool {
        self.get(SAMPLE).is_some()
    }

    pub fn is_axis(&self, name: &str) -> bool {
        self.axes.iter().flatten().any(|axis| *axis == name)
    }

    /// In the order that rows are sorted by.
    pub fn axis_columns(&self) -> Vec<&Column> {
        self.columns.iter().filter(|column| self.is_axis(column.name)).collect()
    }

    /// Its random axes, the outermost first.
    pub fn members(&self) -> Vec<Members> {
        let mut axes: Vec<_> = self.columns.iter().filter_map(Column::members).collect();
        axes.sort_by_key(|axis| axis.source);
        axes
    }

    /// Where a row is on every axis but `sample`.
    pub fn coordinates(&self, row: usize) -> Record {
        self.axis_columns().iter().map(|axis| (axis.name, axis.values.get(row))).collect()
    }

    /// Why values in these rows are null, if the table says.
    pub fn cause(&self, mut rows: Range<usize>) -> Option<&str> {
        match &self.get(STATUS)?.values {
            Values::Constant { value, .. } => value.text(),
            causes => rows.find_map(|row| causes.text(row)),
        }
    }

    /// Some rows, in this order, which must keep each point's samples together.
    pub fn select(&self, rows: &[usize]) -> Table {
        let columns = self.columns.iter().map(|column| column.select(rows)).collect();
        Table { disorder: self.disorder, ..Table::new(self.axes.clone(), columns, rows.len()) }
    }

    /// Adds the points of a table with the same columns.
    pub fn append(&mut self, other: &Table) {
        if let Some(ends) = &mut self.ends {
            ends.extend(other.points().map(|rows| self.rows + rows.end));
        }
        self.rows += other.rows;
        for column in &mut self.columns {
            let mut both = ColumnBuilder::new(column.name, column.role);
            both.extend(column);
            other.get(column.name).into_iter().for_each(|more| both.extend(more));
            both.fill_to(self.rows);
            *column = both.finish();
        }
    }

    /// Some points, in this order, with only these columns and `sample`, and no axes. A column that the table
    /// lacks is null.
    pub fn extract(&self, points: &[usize], names: &[Name]) -> Table {
        let mut rows = Vec::with_capacity(points.iter().map(|&point| self.point(point).len()).sum());
        let mut ends = self.ends.as_ref().map(|_| Vec::with_capacity(points.len()));
        for &point in points {
            rows.extend(self.point(point));
            ends.iter_mut().for_each(|ends| ends.push(rows.len()));
        }
        let column =
            |name: Name| match (self.get(name), name.strip_suffix("_err").and_then(|of| self.get(of))) {
                (Some(column), _) => column.select(&rows),
                (_, Some(of)) => Column::exact(name, Role::Diagnostic, of.select(&rows).error_values()),
                _ => Column::exact(
                    name,
                    Role::Output,
                    Values::Constant { value: Value::Null, rows: rows.len() },
                ),
            };
        let sample = (self.is_sampled() && !names.contains(&SAMPLE)).then_some(SAMPLE);
        let columns = names.iter().copied().chain(sample).map(column).collect();
        Table { columns, rows: rows.len(), ends, ..Default::default() }
    }

    pub fn sorted(self) -> Table {
        let keys = self.axis_columns().into_iter().chain(self.get(SAMPLE)).map(|column| &column.values);
        match sorting(&keys.collect::<Vec<_>>(), self.rows) {
            Some(rows) => self.select(&rows),
            None => self,
        }
    }

    /// Whether any value is random.
    pub fn is_noisy(&self) -> bool {
        self.is_sampled() || self.columns.iter().any(Column::is_random)
    }
}

/// The rows in the order of some columns, unless they are in it.
pub fn sorting(columns: &[&Values], rows: usize) -> Option<Vec<usize>> {
    let columns: Vec<_> = columns.iter().copied().filter(|values| !values.is_constant()).collect();
    if is_sorted(&columns, 0..rows) {
        return None;
    }
    // From the last column to the first, with each key beside its row, since looking keys up misses the cache.
    let mut keyed: Vec<_> = (0..rows).map(|row| (0, row)).collect();
    for values in columns.iter().rev() {
        keyed.iter_mut().for_each(|(key, row)| *key = values.key(*row));
        keyed.sort_by_key(|(key, _)| *key);
    }
    Some(keyed.into_iter().map(|(_, row)| row).collect())
}

/// The first column must rise from run to run, and the others must be sorted within each run.
fn is_sorted(columns: &[&Values], rows: Range<usize>) -> bool {
    let Some((first, others)) = columns.split_first() else { return true };
    if matches!(first, Values::Numbers(numbers) if numbers[rows.clone()].is_sorted_by(|a, b| a < b)) {
        return true;
    }
    first.runs(rows.clone()).all(|run| {
        let rises = run.end == rows.end || first.key(run.start) < first.key(run.end);
        rises && (run.len() == 1 || is_sorted(others, run))
    })
}

/// Adds the end of each stretch of these rows in which none of the columns changes.
fn add_ends(columns: &[&Values], rows: Range<usize>, ends: &mut Vec<usize>) {
    match columns.split_first() {
        Some((first, others)) if rows.len() > 1 => {
            first.runs(rows).for_each(|run| add_ends(others, run, ends))
        }
        _ => ends.extend((!rows.is_empty()).then_some(rows.end)),
    }
}
