//! A table from outside, as the rows of one cell.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use anyhow::ensure;
use hebbflow_api::errors::{Source, Uncertainty};
use hebbflow_api::{
    Column, Errors, ErrorsBuilder, Name, Output, PART, Param, Resolver, Result, Role, SAMPLE, STATUS, Type,
    Value, Values, ValuesBuilder, anyhow, bail, intern, round_to_digits, sorting, tidy, unknown,
};
use hebbflow_files::{Frame, FrameColumn};

/// In size, and as a share of the least other value of its axis.
const MOST_RESIDUE: f64 = 1e-11;
/// So many always come back from single precision.
const DIGITS_OF_A_SINGLE: usize = 6;

pub fn chain_param() -> Param {
    let doc = "the axis that is a Markov chain's time: means and fits along it count its autocorrelation";
    Param::new("chain", Type::Text, doc).fixed()
}

pub fn text_param() -> Param {
    Param::new(
        "text",
        Type::list_of(Type::Text),
        "the columns that are text, although they look like numbers",
    )
}

/// Hashes `axes`, with `chain` among them, as `_axes`.
pub fn resolve_axes(cell: &mut Resolver) {
    let chain = cell.peek("chain");
    if let Some(time) = chain.text() {
        cell.facts.give_role(intern(time), Role::Member(Source::Time));
    }
    let axes = names(&[cell.peek("axes").items(), &[chain]].concat());
    cell.set("_axes", axes.into_iter().map(Value::from).collect::<Vec<_>>());
}

/// The columns that are neither axes nor errors nor `status`.
pub fn outputs(frame: &Frame, axes: &[Name]) -> Vec<Name> {
    let is_error = |name: &str| name.strip_suffix("_err").is_some_and(|of| frame.get(of).is_some());
    frame
        .names()
        .filter(|name| !axes.contains(name) && !is_error(name) && *name != STATUS)
        .map(intern)
        .collect()
}

/// `y_err` becomes the error of `y`, and a value without such a column is exact. The axes must tell all rows apart.
pub fn rows(frame: &Frame, axes: &[Name]) -> Result<Output> {
    let mut columns = axes.iter().map(|name| axis(frame, name, axes)).collect::<Result<Vec<_>>>()?;
    let order = order(frame, &columns)?;
    for name in outputs(frame, axes) {
        check_output(frame, name)?;
        columns.extend(frame.get(name).map(|column| output(frame, column)));
    }
    columns.push(status(frame, &columns[axes.len()..]));
    Ok(Output::from_columns(columns.into_iter().map(|column| match &order {
        Some(rows) => column.select(rows),
        None => column,
    })))
}

/// Its numbers are rounded like a parameter's, so that tables join.
fn axis(frame: &Frame, name: Name, axes: &[Name]) -> Result<Column> {
    let column = frame.get(name).ok_or_else(|| anyhow!(unknown("column for `axes`", name, frame.names())))?;
    if column.values.has_nulls()
        && let Some(row) = (0..frame.rows).find(|&row| column.values.is_null(row))
    {
        bail!("{} has no `{name}`, which is an axis; fill it in, or remove the row", frame.place(row));
    }
    let values = as_typed(column)?;
    if axes.contains(&format!("{name}_err").as_str()) {
        return Ok(Column::exact(name, Role::Parameter, values));
    }
    check_errors(frame, name)?;
    Ok(Column { name, role: Role::Parameter, errors: errors(frame, name, &values), values })
}

/// A copy is made only if some number needs rounding.
fn as_typed(column: &FrameColumn) -> Result<Values> {
    let numbers = match &column.values {
        Values::Numbers(numbers) if !column.values.is_whole() => numbers,
        values => return Ok(values.clone()),
    };
    let mut typed = None;
    let least = LazyCell::new(|| {
        let sizes = numbers.iter().map(|number| number.abs()).filter(|&size| size > 0.0 && !is_residue(size));
        sizes.reduce(f64::min).unwrap_or(0.0)
    });
    let all = LazyCell::new(|| {
        BTreeSet::from_iter(numbers.chunk_by(|a, b| a == b).map(|run| tidy(run[0]).to_bits()))
    });
    for run in column.values.runs(0..numbers.len()) {
        let stored = numbers[run.start];
        let number = match () {
            _ if column.is_single_precision => tidy_unless_whole((stored as f32).to_string().parse()?),
            _ if is_residue(stored) && stored.abs() < MOST_RESIDUE * *least => 0.0,
            _ => behind_single_precision(stored)
                .filter(|short| all.contains(&short.to_bits()))
                .unwrap_or_else(|| tidy_unless_whole(stored)),
        };
        if number != stored {
            typed.get_or_insert_with(|| numbers.to_vec())[run].fill(number);
        }
    }
    Ok(typed.map_or_else(|| column.values.clone(), Values::from))
}

fn tidy_unless_whole(number: f64) -> f64 {
    if number.fract() == 0.0 { number } else { tidy(number) }
}

/// Whether it is tiny and has only a few bits, as what is left of 0.1 + 0.2 − 0.3, and unlike a typed 1e-15.
fn is_residue(number: f64) -> bool {
    let leading_bits = || 1024.0 * f64::from_bits(number.to_bits() << 12 >> 12 | 1.0_f64.to_bits());
    number != 0.0 && number.abs() < MOST_RESIDUE && (leading_bits() - leading_bits().round()).abs() < 1e-7
}

/// The short number, if this long one is its single-precision form, as 0.100000001490 is of 0.1.
fn behind_single_precision(number: f64) -> Option<f64> {
    if number.fract() == 0.0 || (f64::from(number as f32) - number).abs() > 1e-11 * number.abs() {
        return None;
    }
    let short = round_to_digits(number, DIGITS_OF_A_SINGLE);
    (short != number && short as f32 == number as f32).then_some(short)
}

/// The rows in the order of a table, unless they are in it.
fn order(frame: &Frame, axes: &[Column]) -> Result<Option<Vec<usize>>> {
    let (samples, others): (Vec<_>, Vec<_>) = axes.iter().partition(|axis| axis.name == SAMPLE);
    let keys: Vec<_> = others.into_iter().chain(samples).map(|axis| &axis.values).collect();
    let order = sorting(&keys, frame.rows);
    let row = |place: usize| order.as_ref().map_or(place, |rows| rows[place]);
    let mut differs = vec![false; frame.rows - 1];
    for values in keys {
        order.as_ref().map_or_else(|| values.clone(), |rows| values.select(rows)).mark_changes(&mut differs);
    }
    if let Some(place) = differs.iter().position(|differs| !differs) {
        let axes = Value::from(axes.iter().map(|axis| axis.name.into()).collect::<Vec<_>>());
        bail!(
            "{} and {} agree on the axes {axes}; list the columns that tell rows apart in `axes`",
            frame.place(row(place)),
            frame.place(row(place + 1))
        );
    }
    Ok(order)
}

/// Its name must be free, and its errors must be sizes.
pub fn check_output(frame: &Frame, name: &str) -> Result<()> {
    ensure!(name != PART, "the name `{PART}` is reserved; rename that column");
    ensure!(
        name != SAMPLE,
        "it has a column `{SAMPLE}`, which numbers repeated measurements; list it in `axes` with the other axes, or rename it"
    );
    check_errors(frame, name)
}

fn check_errors(frame: &Frame, name: &str) -> Result<()> {
    let (Some(column), Some(sizes)) = (frame.get(name), frame.get(&format!("{name}_err"))) else {
        return Ok(());
    };
    let is_no_size = |row: usize| sizes.values.number(row) < 0.0 || sizes.values.text(row).is_some();
    match (0..frame.rows).find(|&row| is_no_size(row) && !column.values.number(row).is_nan()) {
        Some(row) => bail!(
            "{}: `{name}_err` is the error of `{name}`, so it cannot be {}; mend or rename it",
            frame.place(row),
            sizes.values.get(row)
        ),
        None => Ok(()),
    }
}

fn output(frame: &Frame, column: &FrameColumn) -> Column {
    let name = intern(&column.name);
    Column {
        name,
        role: Role::Output,
        values: column.values.clone(),
        errors: errors(frame, name, &column.values),
    }
}

fn errors(frame: &Frame, name: Name, values: &Values) -> Errors {
    let Some(FrameColumn { values: sizes, .. }) = frame.get(&format!("{name}_err")) else {
        return Errors::EXACT;
    };
    let mut errors = ErrorsBuilder::default();
    for row in 0..frame.rows {
        match sizes.get(row).number() {
            _ if values.number(row).is_nan() => errors.skip(1),
            None => errors.repeat(&Uncertainty::UNKNOWN.into(), 1),
            size => errors.repeat(&Uncertainty::estimated(size).into(), 1),
        }
    }
    match errors.finish() {
        // That is how a results file writes an exact column.
        Errors::All(error) if error.uncertainty.error() == Some(0.0) => Errors::EXACT,
        errors => errors,
    }
}

/// The table's own `status`, or else the first value that a row lacks.
fn status(frame: &Frame, outputs: &[Column]) -> Column {
    let given = frame.get(STATUS).map(|column| &column.values);
    let with_gaps = outputs.iter().filter(|column| column.values.has_nulls());
    let gaps: Vec<_> =
        with_gaps.map(|column| (column, Value::from(&*format!("{} is missing", column.name)))).collect();
    let mut causes = ValuesBuilder::default();
    if given.is_none() && gaps.is_empty() {
        causes.repeat(&Value::Null, frame.rows);
    }
    for row in causes.len()..frame.rows {
        let own = given.map(|causes| causes.get(row)).filter(|cause| cause.text().is_some());
        let gap =
            || gaps.iter().find(|(column, _)| column.values.is_null(row)).map(|(_, cause)| cause.clone());
        causes.repeat(&own.or_else(gap).into(), 1);
    }
    Column::exact(STATUS, Role::Status, causes.finish())
}

pub fn names(list: &[Value]) -> Vec<Name> {
    let mut names = Vec::new();
    for name in list.iter().filter_map(Value::text).map(intern) {
        names.extend((!names.contains(&name)).then_some(name));
    }
    names
}
