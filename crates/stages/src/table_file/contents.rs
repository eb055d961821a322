//! A file's table, without the columns that cannot be read.

use std::sync::Arc;

use anyhow::bail;
use hebbflow_api::{Expression, Name, Output, Params, ROW, Result, SAMPLE, STATUS, Value};
use hebbflow_files::{Dialect, Flaw, Frame, FrameColumn, read_columns};
use serde::{Deserialize, Serialize};

use super::error_columns::{self, Doubt};
use crate::file_keys;
use crate::frame;

pub struct Contents {
    pub outline: Outline,
    pub rows: Output,
}

/// All that resolving needs.
#[derive(Clone, Serialize, Deserialize)]
pub struct Outline {
    pub axes: Vec<String>,
    pub outputs: Vec<String>,
    pub left_out: Vec<Flaw>,
    pub doubts: Vec<Doubt>,
}

impl Outline {
    /// The columns that no expression can read, such as `pi`.
    pub fn named_as_constants(&self) -> impl Iterator<Item = &String> {
        self.axes.iter().chain(&self.outputs).filter(|name| Expression::constant_named(name).is_some())
    }
}

impl Contents {
    pub fn read(params: &Params) -> Result<Arc<Contents>> {
        let dialect = file_keys::dialect(params, "");
        let typed_axes = frame::names(params.items("_axes"));
        let errors = params.get("_errors").map_or(&[][..], Value::fields);
        let exact = frame::names(params.items("_exact"));
        params.file("_path")?.parsed((&dialect, &typed_axes, errors, &exact), |bytes| {
            let (mut table, mut flaws) = read_with_whole_labels(bytes, &dialect, &typed_axes)?;
            let is_of_axis = |name: &str| {
                typed_axes.contains(&name)
                    || name.strip_suffix("_err").is_some_and(|of| typed_axes.contains(&of))
            };
            if let Some(flaw) = flaws.iter().find(|flaw| is_of_axis(&flaw.column)) {
                bail!(flaw.cause.clone());
            }
            let doubts = error_columns::pair(&mut table, &mut flaws, &typed_axes, errors, &exact)?;
            remove_flawed(&mut table, &mut flaws, &typed_axes);
            let axes = if typed_axes.is_empty() { vec![number_rows(&mut table)] } else { typed_axes.clone() };
            let outline = Outline {
                axes: axes.iter().map(|&name| name.to_owned()).collect(),
                outputs: frame::outputs(&table, &axes).into_iter().map(str::to_owned).collect(),
                left_out: flaws,
                doubts,
            };
            Ok(Contents { outline, rows: frame::rows(&table, &axes)? })
        })
    }
}

/// Labels of repeats that a float would round, as 64-bit seeds, are read again as text.
fn read_with_whole_labels(bytes: &[u8], dialect: &Dialect, axes: &[Name]) -> Result<(Frame, Vec<Flaw>)> {
    const LEAST_ROUNDED: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    let (table, flaws) = read_columns(bytes, dialect)?;
    let is_rounded = |name: &Name| {
        let labels = table.get(name).filter(|_| axes.contains(name));
        labels.is_some_and(|labels| labels.values.numbers().iter().any(|label| label.abs() >= LEAST_ROUNDED))
    };
    let mut with_text = dialect.clone();
    with_text.text.extend([SAMPLE, "seed", "trial"].into_iter().filter(is_rounded).map(str::to_owned));
    if with_text.text == dialect.text { Ok((table, flaws)) } else { read_columns(bytes, &with_text) }
}

/// Values and their errors go together, so that neither is read without the other.
fn remove_flawed(table: &mut Frame, flaws: &mut Vec<Flaw>, axes: &[Name]) {
    for name in frame::outputs(table, axes) {
        let of_errors = flaws.iter().find(|flaw| flaw.column.strip_suffix("_err") == Some(name));
        if let Some(flaw) = of_errors {
            flaws.push(Flaw { column: name.to_owned(), ..flaw.clone() });
        } else if let Err(cause) = frame::check_output(table, name) {
            flaws.push(Flaw::mistake(name, cause.to_string()));
        } else if name == ROW && axes.is_empty() {
            let cause = format!("it has a column `{ROW}`, the name of the axis that is added; set `axes`");
            flaws.push(Flaw::mistake(name, cause));
        }
    }
    if table.get(STATUS).is_some_and(|column| column.values.iter().any(|value| value.number().is_some())) {
        let cause = format!(
            "`{STATUS}` says in words why values are null, and this one has numbers; rename it with `columns`"
        );
        flaws.push(Flaw { column: STATUS.to_owned(), cause, is_mistake: false });
    }
    table.columns.retain(|column| {
        let of = column.name.strip_suffix("_err").filter(|_| !axes.contains(&column.name.as_str()));
        !flaws.iter().any(|flaw| flaw.column == column.name || Some(flaw.column.as_str()) == of)
    });
}

fn number_rows(table: &mut Frame) -> Name {
    let values = Vec::from_iter((0..table.rows).map(|row| row as f64)).into();
    table.columns.push(FrameColumn { name: ROW.to_owned(), values, is_single_precision: false });
    ROW
}
