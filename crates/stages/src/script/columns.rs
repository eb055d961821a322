//! The columns that a script may give.

use anyhow::ensure;
use hebbflow_api::errors::{Draw, Uncertainty};
use hebbflow_api::{
    Cell, Column, Error, Errors, Expression, Name, Noise, Output, Params, Record, Result, SAMPLE, STATUS,
    Value, Values,
};
use hebbflow_files::{Frame, FrameColumn};

use super::shared_samples;
use crate::frame;

/// A script's table, as the rows of its cell. `is_random` says that it drew random numbers itself.
pub fn rows(mut table: Frame, cell: &Cell, is_random: bool) -> Result<Output> {
    if let Some(cause) = lone_status(&table) {
        return Ok(Output::null(cause));
    }
    let axes = frame::names(cell.params.items("_axes"));
    if is_random || cell.rows.is_some_and(|rows| rows.is_noisy() || !rows.members().is_empty()) {
        mark_errors_unknown(&mut table, &axes);
    }
    let count = table.rows;
    ensure!(
        count == 1 || !axes.is_empty(),
        "it has {count} rows; list the columns that tell them apart in `axes`, or set `chain = \"t\"` if they are the steps of a Markov chain"
    );
    let mut output = frame::rows(&table, &axes)?;
    output.columns.iter_mut().for_each(tie_rows_together);
    // The steps of a chain show by themselves how they move together.
    if let (Some(input), None) = (cell.rows, cell.params.own.get("_chain")) {
        shared_samples::link_errors(&mut output, input);
    }
    Ok(output)
}

/// The reason of a script that has no values, and so no place on its axes.
fn lone_status(table: &Frame) -> Option<&str> {
    let [only] = &table.columns[..] else { return None };
    (table.rows == 1 && only.name == STATUS).then(|| only.values.text(0))?
}

/// A random value that stands in every row is one draw, and no chain that has stayed where it was.
fn tie_rows_together(column: &mut Column) {
    if column.errors == Errors::All(Uncertainty::UNKNOWN.into()) && column.values.is_constant() {
        column.errors =
            Errors::All(Error { uncertainty: Uncertainty::UNKNOWN, noise: Noise::Own(Draw::default()) });
    }
}

/// A value that comes of random numbers is not exact, although it has no error beside it.
fn mark_errors_unknown(table: &mut Frame, axes: &[Name]) {
    for name in frame::outputs(table, axes) {
        let errors = format!("{name}_err");
        let is_numeric = table.get(name).is_some_and(|column| column.values.first_text().is_none());
        if is_numeric && table.get(&errors).is_none() {
            table.columns.push(plain(errors, vec![f64::NAN; table.rows].into()));
        }
    }
}

pub fn plain(name: String, values: Values) -> FrameColumn {
    FrameColumn { name, values, is_single_precision: false }
}

/// A script often gives its parameters beside its results, and the table has those already. Any other value under
/// such a name would be lost.
pub fn drop_echoes(table: &mut Frame, known: &Record, params: &Params) -> Result<()> {
    let axes = frame::names(params.items("_axes"));
    let given = |name: &str| known.get(name).filter(|_| !axes.contains(&name));
    for FrameColumn { name, values, .. } in &table.columns {
        let is_echo = given(name).is_none_or(|given| values.iter().all(|value| is_same(&value, given)));
        require_free(name, is_echo)?;
    }
    table.columns.retain(|column| given(&column.name).is_none());
    Ok(())
}

/// A flag comes back as a number, and a printed number may have been rounded.
fn is_same(returned: &Value, given: &Value) -> bool {
    match returned.number().zip(given.number()) {
        Some((returned, given)) => (returned - given).abs() <= 1e-5 * given.abs(),
        None => returned == given,
    }
}

pub fn check_names(table: &Frame, params: &Params) -> Result<()> {
    let axes = frame::names(params.items("_axes"));
    for name in table.names() {
        let is_plain = matches!(Expression::parse(name), Ok(Expression::Name(_))) && !name.starts_with('_');
        ensure!(is_plain, "{name:.40} is no name for a column; use letters, digits and `_`");
        let is_free =
            ![SAMPLE, "count"].contains(&name) && (params.own.get(name).is_none() || axes.contains(&name));
        require_free(name, is_free)?;
    }
    Ok(())
}

fn require_free(name: &str, is_free: bool) -> Result<()> {
    ensure!(is_free, "the stage has a column `{name}` already; rename this one");
    Ok(())
}
