//! What a stage's `where` makes of its input.

use std::sync::Arc;

use hebbflow_api::{Classes, Column, Expression, Name, Role, SAMPLE, THINNED, Table, Values};
use hebbflow_pipeline::{Located, Pipeline, Problem};

use super::nulls::{self, failed_rows, failures_without_place, is_provisional};

pub struct Filter<'a> {
    pub condition: &'a Located<Expression>,
    /// Whether it sees each sample's row rather than their means.
    pub per_sample: bool,
    /// The searched axes. A condition on one of them empties probes, as one on results does.
    pub searched: &'a [Name],
}

pub struct Filtered {
    table: Arc<Table>,
    /// The rows that meet the parts of the condition that read only parameters. The others were never wanted.
    pub wanted: Vec<usize>,
    /// The rows that meet all of it.
    kept: Vec<usize>,
}

impl Filter<'_> {
    pub fn apply(&self, pipeline: &Pipeline, table: &Arc<Table>) -> Result<Filtered, Problem> {
        let table = with_globals(pipeline, table, &self.condition.value)?;
        let seen = if self.per_sample { Arc::clone(&table) } else { table.means() };
        let constants = &pipeline.globals.constants;
        let is_parameter = |name: &Name| match table.get(name) {
            Some(column) => column.role.is_parameter() && !self.searched.contains(name),
            None => constants.get(name).is_some(),
        };
        let rows_of = |row: usize| if self.per_sample { row..row + 1 } else { table.point(row) };
        let failed = failed_rows(&table);
        let has_failed =
            |row: usize| failed.as_ref().is_some_and(|failed| failed[rows_of(row)].contains(&true));
        let mut is_wanted = vec![true; seen.rows()];
        let mut is_kept = vec![true; seen.rows()];
        for part in self.condition.value.conjuncts().into_iter().filter(|_| seen.rows() > 0) {
            let holds =
                seen.holds(part, constants).map_err(|message| self.condition.span.problem(message))?;
            let reads_results = !part.names().iter().all(is_parameter);
            for (row, holds) in holds.into_iter().enumerate() {
                // Such a row might have met the condition, so it stays, and spoils what is made from it.
                let is_lacking = || has_failed(row) || (reads_results && is_provisional(&seen, row..row + 1));
                let holds = holds.unwrap_or_else(is_lacking);
                is_kept[row] &= holds;
                is_wanted[row] &= holds || reads_results;
            }
        }
        let rows = |flags: Vec<bool>| {
            let chosen = (0..seen.rows()).filter(|&row| flags[row]);
            chosen.flat_map(rows_of).collect()
        };
        let wanted = rows(is_wanted);
        let kept = rows(is_kept);
        let read = self.condition.value.names();
        let as_chosen = |column: &Column| {
            if read.contains(&column.name) { column.chosen_by_value() } else { column.clone() }
        };
        let table = Arc::new(table.with_columns(table.columns.iter().map(as_chosen).collect()));
        Ok(Filtered { wanted, kept, table })
    }
}

impl Filtered {
    /// The rows that are kept.
    pub fn table(&self) -> Table {
        nulls::without_lone_errors(&self.table, &self.kept).select(&self.kept)
    }

    /// With those that a condition on results has left out.
    pub fn wanted_table(&self) -> Table {
        self.table.select(&self.wanted)
    }

    /// [`Self::table`], with a null row for each point of these axes of which none is kept. Also returns those rows.
    pub fn with_null_rows(&self, axes: &[Name]) -> (Table, Vec<usize>) {
        let columns = axes.iter().filter_map(|name| self.table.get(name));
        let points = Classes::new(columns.clone().map(|column| &column.values), &self.wanted);
        // These are at no point.
        let placeless = failures_without_place(&self.table, columns);
        let is_kept = |row: &usize| self.kept.binary_search(row).is_ok();
        let mut has_row = vec![false; points.count];
        self.wanted
            .iter()
            .zip(&points.of)
            .for_each(|(row, &point)| has_row[point] = has_row[point] || is_kept(row));

        let mut rows = Vec::with_capacity(self.kept.len());
        let mut emptied = Vec::new();
        for (row, &point) in self.wanted.iter().zip(&points.of) {
            if placeless.binary_search(row).is_err() && !std::mem::replace(&mut has_row[point], true) {
                emptied.push(rows.len());
                rows.push(*row);
            } else if is_kept(row) {
                rows.push(*row);
            }
        }
        let table = nulls::without_lone_errors(&self.table, &self.kept).select(&rows);
        let mut table = nulls::emptied(table, &emptied);
        if self.kept.len() < self.wanted.len() {
            let values = Values::Constant { value: true.into(), rows: table.rows() };
            table.columns.push(Column::exact(THINNED, Role::Regime, values));
        }
        (table, emptied)
    }
}

/// A sweep of `[params]` that the condition mentions becomes an axis.
fn with_globals(
    pipeline: &Pipeline,
    table: &Arc<Table>,
    condition: &Expression,
) -> Result<Arc<Table>, Problem> {
    let mut table = Arc::clone(table);
    let globals = &pipeline.globals;
    for variable in globals.needed_by(condition.names().into_iter().filter(|name| table.get(name).is_none()))
    {
        if table.get(variable.name).is_some() {
            continue;
        }
        let mut rows = Vec::new();
        let mut values = Vec::new();
        for row in 0..table.rows() {
            let lookup = |name: &str| table.value(name, row).or_else(|| globals.constants.get(name).cloned());
            values.extend(variable.values(&lookup)?);
            rows.resize(values.len(), row);
        }
        let Table { mut axes, mut columns, disorder, .. } = table.select(&rows);
        let place = columns.iter().position(|column| !column.role.is_parameter() || column.name == SAMPLE);
        let column = Column::exact(variable.name, Role::Parameter, Values::from_iter(values));
        columns.insert(place.unwrap_or(columns.len()), column);
        axes.extend(variable.is_swept().then(|| vec![variable.name]));
        let mut wider = Table::new(axes, columns, rows.len());
        wider.disorder = disorder;
        table = Arc::new(wider.sorted());
    }
    Ok(table)
}
