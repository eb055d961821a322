//! Tables for a caller, with each column as it is held in memory, but for its repeats. That loses no bit and no type.

use hebbflow_api::{Role, Value, Values};
use hebbflow_formats::json_value;
use serde_json::json;

use super::events::Buffers;
use super::repeats::Shortened;
use crate::Table;

/// Beyond this, an `f64` no longer tells whole numbers from others.
const LARGEST_WHOLE: f64 = (1_u64 << 53) as f64;

/// A notebook shows only the first and the last columns of a wide table, and most parameters never change.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    Axes,
    Outputs,
    OtherParameters,
    Remarks,
}

impl Group {
    fn of(name: &str, role: Role, table: &hebbflow_api::Table) -> Group {
        match role {
            Role::Member(_) => Group::Axes,
            _ if table.is_axis(name) => Group::Axes,
            _ if role.is_parameter() => Group::OtherParameters,
            Role::Status | Role::Note => Group::Remarks,
            _ => Group::Outputs,
        }
    }
}

pub fn send(table: &Table, buffers: &mut Buffers) -> serde_json::Value {
    let mut columns: Vec<_> = table.sheet.columns.iter().collect();
    columns.sort_by_key(|column| Group::of(&column.name, column.role, &table.table));
    let columns = columns.into_iter().map(|column| {
        let Shortened { values, counts } = Shortened::of(&column.values);
        let mut described = send_values(&values, buffers);
        if let Some(counts) = counts {
            described["counts"] = buffers.send(&counts).into();
        }
        described["name"] = column.name.as_str().into();
        described["type"] = type_of(&values, column.role).into();
        described["is_parameter"] = column.role.is_parameter().into();
        described
    });
    json!({ "rows": table.rows(), "axes": table.table.axes, "columns": Vec::from_iter(columns) })
}

fn send_values(values: &Values, buffers: &mut Buffers) -> serde_json::Value {
    match values {
        Values::Constant { value, .. } => json!({ "constant": json_value(value) }),
        Values::Numbers(numbers) => json!({ "numbers": buffers.send_shared(numbers) }),
        // Some levels may be in no row, and of another type than the rows.
        Values::Labels { .. } if holds_only(values, is_number) => {
            json!({ "numbers": buffers.send(&values.numbers()) })
        }
        Values::Labels { codes, levels } => json!({
            "codes": buffers.send_shared(codes),
            "levels": Vec::from_iter(levels.iter().map(json_value)),
        }),
    }
}

/// A measured value is real even where it happens to be whole. Only real numbers and text have a null of their own.
fn type_of(values: &Values, role: Role) -> &'static str {
    let may_be_whole = matches!(role, Role::Parameter | Role::Count | Role::Member(_) | Role::Index);
    match role {
        Role::Status | Role::Note | Role::Law => "text",
        _ if holds_only(values, is_number) => match may_be_whole && is_integers(values) {
            true => "whole",
            false => "real",
        },
        _ if holds_only(values, |value| value.text().is_some()) => "text",
        _ if holds_only(values, |value| matches!(value, Value::Flag(_))) && !values.has_nulls() => "flag",
        _ => "mixed",
    }
}

fn is_number(value: &Value) -> bool {
    matches!(value, Value::Number(_))
}

/// Nulls aside.
fn holds_only(values: &Values, is_wanted: fn(&Value) -> bool) -> bool {
    values.levels().filter(|value| !value.is_null()).all(is_wanted)
}

/// A null is not below any bound.
fn is_integers(values: &Values) -> bool {
    let rows = if matches!(values, Values::Constant { .. }) { values.len().min(1) } else { values.len() };
    values.is_whole() && (0..rows).all(|row| values.number(row).abs() <= LARGEST_WHOLE)
}
