//! Rows that have no values, and why.

use hebbflow_api::errors::Uncertainty;
use hebbflow_api::{Column, Role, SAMPLE, STATUS, Table, Value, Values};

/// The status of a row that a plan has only imagined.
pub const NOT_COMPUTED: &str = "not computed yet";
pub const EMPTIED: &str = "`where` leaves no row here";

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
    if rows.is_empty() {
        return table;
    }
    let blank = |column: &Column| {
        let filler = match column.role {
            Role::Status => Value::from(EMPTIED),
            role if role.is_parameter() && column.name != SAMPLE => return column.clone(),
            _ => Value::Null,
        };
        let value = |row: usize| {
            if rows.binary_search(&row).is_ok() { filler.clone() } else { column.values.get(row) }
        };
        Column { values: (0..column.len()).map(value).collect(), ..column.clone() }
    };
    table.with_columns(table.columns.iter().map(blank).collect())
}

/// One sample's error says nothing of the mean that its point stood for. So where only one of several is among
/// the `kept` rows, its errors become unknown.
pub fn without_lone_errors(table: &Table, kept: &[usize]) -> Table {
    let mut is_lone = vec![false; if table.point_count() < table.rows() { table.rows() } else { 0 }];
    if is_lone.is_empty() {
        return table.clone();
    }
    kept.iter().for_each(|&row| is_lone[row] = true);
    for rows in table.points() {
        if rows.len() == 1 || is_lone[rows.clone()].iter().filter(|&&is_kept| is_kept).count() != 1 {
            is_lone[rows].fill(false);
        }
    }
    if !is_lone.contains(&true) {
        return table.clone();
    }
    let forget = |column: &Column| match column.role {
        Role::Output => column
            .map_errors(|row, error| if is_lone[row] { Uncertainty::UNKNOWN.into() } else { error.clone() }),
        _ => column.clone(),
    };
    table.with_columns(table.columns.iter().map(forget).collect())
}
