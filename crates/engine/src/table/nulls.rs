//! Rows that have no values, and why.

use std::collections::{BTreeMap, BTreeSet};

use hebbflow_api::errors::{Source, Uncertainty};
use hebbflow_api::{Classes, Column, Error, Role, SAMPLE, STATUS, Table, Value, Values};

/// The status of a row that a plan has only imagined.
pub const NOT_COMPUTED: &str = "not computed yet";
pub const EMPTIED: &str = "`where` leaves no row here";
/// How the status of a failed cell begins, and so that of every row which is made from one.
pub const FAILED: &str = "failed: ";
pub const SPOILED: &str = "failed: it reads a cell that failed";

pub fn is_failure(status: &Value) -> bool {
    status.text().is_some_and(|status| status.starts_with(FAILED))
}

/// Those of which a sample failed.
pub fn failed_points(table: &Table) -> BTreeSet<usize> {
    let Some(failed) = failed_rows(table) else { return BTreeSet::new() };
    (0..table.point_count()).filter(|&point| failed[table.point(point)].contains(&true)).collect()
}

/// For each row, whether it failed. `None` if none did.
pub fn failed_rows(table: &Table) -> Option<Vec<bool>> {
    let status = &table.get(STATUS)?.values;
    let is_failed = |row: usize| status.text(row).is_some_and(|status| status.starts_with(FAILED));
    status.levels().any(is_failure).then(|| (0..table.rows()).map(is_failed).collect())
}

/// The rows that failed and have no value in one of these columns, so that they may stand for a row with any.
pub fn failures_without_place<'a>(
    table: &Table,
    axes: impl Iterator<Item = &'a Column> + Clone,
) -> Vec<usize> {
    let failed = failed_rows(table).unwrap_or_default();
    let lacks_place = |row: usize| axes.clone().any(|axis| axis.values.is_null(row));
    (0..failed.len()).filter(|&row| failed[row] && lacks_place(row)).collect()
}

/// [`failed_rows`], and every row of a group along these axes to which a failure without a place may belong.
pub fn spoiled_groups(table: &Table, axes: &[&Column]) -> Option<Vec<bool>> {
    let mut spoiled = failed_rows(table)?;
    let mut by_known_axes = BTreeMap::<Vec<usize>, Vec<usize>>::new();
    for row in failures_without_place(table, axes.iter().copied().chain(table.get(SAMPLE))) {
        let known = (0..axes.len()).filter(|&axis| !axes[axis].values.is_null(row));
        by_known_axes.entry(known.collect()).or_default().push(row);
    }
    let all = Vec::from_iter(0..table.rows());
    for (known, failures) in by_known_axes {
        let classes = Classes::new(known.iter().map(|&axis| &axes[axis].values), &all);
        let mut has_failure = vec![false; classes.count];
        failures.iter().for_each(|&row| has_failure[classes.of[row]] = true);
        spoiled.iter_mut().zip(&classes.of).for_each(|(spoiled, &class)| *spoiled |= has_failure[class]);
    }
    Some(spoiled)
}

pub fn is_provisional(table: &Table, mut rows: impl Iterator<Item = usize>) -> bool {
    let Some(status) = table.get(STATUS) else { return false };
    let is_imagined = |value: &Value| value.text() == Some(NOT_COMPUTED);
    match &status.values {
        Values::Constant { value, .. } => is_imagined(value) && rows.next().is_some(),
        Values::Labels { codes, levels } => levels
            .iter()
            .position(is_imagined)
            .is_some_and(|code| rows.any(|row| codes[row] as usize == code)),
        Values::Numbers(_) => false,
    }
}

/// With no sample and no output in these rising rows, which stand for points that a filter has emptied.
pub fn emptied(table: Table, rows: &[usize]) -> Table {
    blanked(table, rows, EMPTIED, |column| column.role.is_parameter() && column.name != SAMPLE)
}

/// With no output in these rising rows, which were made from rows that failed.
pub fn spoiled(table: Table, rows: &[usize]) -> Table {
    blanked(table, rows, SPOILED, |column| column.role.is_parameter())
}

fn blanked(table: Table, rows: &[usize], cause: &str, stays: fn(&Column) -> bool) -> Table {
    if rows.is_empty() {
        return table;
    }
    let blank = |column: &Column| {
        let filler = match column.role {
            Role::Status => Value::from(cause),
            _ if stays(column) => return column.clone(),
            _ => Value::Null,
        };
        let value = |row: usize| {
            if rows.binary_search(&row).is_ok() { filler.clone() } else { column.values.get(row) }
        };
        Column { values: (0..column.len()).map(value).collect(), ..column.clone() }
    };
    table.with_columns(table.columns.iter().map(blank).collect())
}

fn with_unknown_errors(table: &Table, is_unknown: impl Fn(usize, &Error) -> bool) -> Table {
    let forget = |column: &Column| match column.role {
        Role::Output => column.map_errors(|row, error| {
            if is_unknown(row, error) { Uncertainty::UNKNOWN.into() } else { error.clone() }
        }),
        _ => column.clone(),
    };
    table.with_columns(table.columns.iter().map(forget).collect())
}

/// For each row, whether it is the only one of several in its class that is kept. `None` if no row is.
fn lone_rows(classes: &Classes, kept: &[usize]) -> Option<Vec<bool>> {
    let mut is_lone = vec![false; classes.of.len()];
    kept.iter().for_each(|&row| is_lone[row] = true);
    let mut counts = vec![[0; 2]; classes.count];
    for (&class, &is_kept) in classes.of.iter().zip(&is_lone) {
        counts[class][usize::from(is_kept)] += 1;
    }
    is_lone
        .iter_mut()
        .zip(&classes.of)
        .for_each(|(is_lone, &class)| *is_lone &= matches!(counts[class], [dropped, 1] if dropped > 0));
    is_lone.contains(&true).then_some(is_lone)
}

/// One sample's error says nothing of the mean that it stood for with others. So where only one of several samples
/// or seeds is among the `kept` rows, its errors become unknown. A lone trial keeps its own, unless it has none.
pub fn without_lone_errors(table: &Table, kept: &[usize]) -> Table {
    let mut table = table.clone();
    let keeps_all = kept.len() == table.rows() && kept.iter().copied().eq(0..table.rows());
    for source in [Source::Sample, Source::Seed, Source::SharedTrial, Source::Trial] {
        if keeps_all || table.with_role(Role::Member(source)).next().is_none() {
            continue;
        }
        // A mean over this axis is also over the random axes outside it, whose members make up for its own.
        let is_fixed = |column: &&Column| match column.role {
            Role::Member(other) => other != source && (source == Source::Sample || other > source),
            _ => true,
        };
        let others = table.axis_columns().into_iter().filter(is_fixed).map(|column| &column.values);
        if let Some(is_lone) = lone_rows(&Classes::new(others, &Vec::from_iter(0..table.rows())), kept) {
            let is_disorder = source <= Source::Seed;
            table = with_unknown_errors(&table, |row, error| {
                is_lone[row] && (is_disorder || !error.uncertainty.is_random())
            });
        }
    }
    table
}

/// A file's repeated measurements are not exact for having no errors, which shows where a point has only one.
pub fn without_exact_lone_samples(table: &Table) -> Table {
    if table.points().all(|rows| rows.len() > 1) {
        return table.clone();
    }
    let is_lone: Vec<_> = table.sample_counts().map(|count| count == 1).collect();
    with_unknown_errors(table, |row, error| is_lone[row] && !error.uncertainty.is_random())
}
