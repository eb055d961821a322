//! Values for people to read.

use std::collections::BTreeSet;

use hebbflow_api::{Column, Role, Table, Value, round_to_digits};

const USUAL_DIGITS: usize = 7;

/// `0.945 ± 0.004`: the error to two digits and the value to match, or seven digits of a value without one.
pub fn with_error(value: &Value, error: Option<f64>) -> String {
    match (value, error) {
        (Value::Null, _) => "null".to_owned(),
        (Value::Number(number), Some(error)) if error > 0.0 => {
            let decimals = 1 - round_to_digits(error, 2).log10().floor() as i32;
            if (0..=9).contains(&decimals) {
                return format!("{number:.places$} ± {error:.places$}", places = decimals as usize);
            }
            let digits =
                (number.abs().log10().floor() as i32).saturating_add(decimals + 1).clamp(1, 15) as usize;
            format!(
                "{} ± {}",
                Value::from(round_to_digits(*number, digits)),
                Value::from(round_to_digits(error, 2))
            )
        }
        (Value::Number(number), _) if number.fract() != 0.0 => {
            Value::from(round_to_digits(*number, USUAL_DIGITS)).to_string()
        }
        _ => value.to_string(),
    }
}

/// The parameters that are the same in every row, each as `N = 200`, and the other columns that say something.
pub fn split_constants(table: &Table) -> (Vec<String>, Vec<&Column>) {
    let mut constants = Vec::new();
    let mut shown = Vec::new();
    for column in table.shown() {
        let constant = (table.rows() > 0 && column.values.is_constant()).then(|| column.values.get(0));
        match constant {
            Some(Value::Null) if column.role.is_parameter() || column.role == Role::Status => {}
            Some(value) if column.role.is_parameter() && !table.is_axis(column.name) => {
                constants.push(format!("{} = {}", column.name, with_error(&value, None)));
            }
            _ => shown.push(column),
        }
    }
    (constants, shown)
}

/// A table cut down for the eye: its constants in a sentence, and then a heading and at most `most` rows of the
/// other columns.
pub fn readable(table: &Table, most: usize) -> (String, Vec<Vec<String>>) {
    let (constants, shown) = split_constants(table);
    let heading = shown.iter().map(|column| column.name.to_owned()).collect();
    let cells = Vec::from_iter(shown.iter().map(|column| readable_values(column, table.rows().min(most))));
    let row = |row: usize| cells.iter().map(|column| column[row].clone()).collect();
    (constants.join(", "), std::iter::once(heading).chain((0..table.rows().min(most)).map(row)).collect())
}

/// A column's first rows. A parameter's values are given in full where rounding would make some alike.
pub fn readable_values(column: &Column, rows: usize) -> Vec<String> {
    let rounded = Vec::from_iter((0..rows).map(|row| readable_value(column, row)));
    let values = || (0..rows).map(|row| column.values.get(row));
    let is_exact_parameter = column.role.is_parameter() && !column.has_errors();
    if is_exact_parameter && BTreeSet::from_iter(&rounded).len() < BTreeSet::from_iter(values()).len() {
        return values()
            .zip(rounded)
            .map(|(value, text)| if value.is_null() { text } else { value.to_string() })
            .collect();
    }
    rounded
}

fn readable_value(column: &Column, row: usize) -> String {
    let is_note = matches!(column.role, Role::Status | Role::Note);
    if is_note && column.values.is_null(row) {
        return String::new();
    }
    let value = column.values.get(row);
    let lacks_error = column.role == Role::Output && value.number().is_some() && column.error(row).is_none();
    with_error(&value, column.error(row)) + if lacks_error { " ± ?" } else { "" }
}
