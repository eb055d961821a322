//! Arrays with a row for each image or label. Further dimensions are flattened, the last fastest.

use std::fmt;

use anyhow::{Result, bail, ensure};
use hebbflow_api::Value;

use crate::delimited::{Delimited, Dialect, Line};
use crate::{gzip, idx, npy, number};

const MOST_MEBIBYTES: usize = 512;
const MOST_ROWS: u64 = 5_000_000;
const MOST_COLUMNS: u64 = 1_000_000;

/// Where a row is, for messages.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Line(usize),
    /// From 0, in a file that has no lines.
    Row(usize),
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Place::Line(line) => write!(out, "line {line}"),
            Place::Row(row) => write!(out, "row {row}"),
        }
    }
}

pub struct Row<'a> {
    pub place: Place,
    /// Null without a label column.
    pub label: Value,
    /// The other columns, all finite.
    pub values: &'a [f64],
}

/// Hands each row to `visit`. `label_column` is a name or an index.
pub fn read_array(
    bytes: &[u8],
    label_column: Option<&Value>,
    visit: &mut dyn FnMut(Row) -> Result<()>,
) -> Result<()> {
    let bytes = gzip::unpacked(bytes, MOST_MEBIBYTES)?;
    ensure!(!bytes.starts_with(b"PAR1"), "it is Parquet; save the array as .npy or CSV");
    let read = match &*bytes {
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => npy::read,
        [0, 0, ..] => idx::read,
        _ => return read_text(&bytes, label_column, visit),
    };
    let mut row = 0;
    read(&bytes, &mut |values| {
        let place = Place::Row(row);
        if !values.iter().fold(true, |all, value| all & value.is_finite()) {
            bail!("{place} holds NaN or infinity; replace it with a number");
        }
        let column = label_column.map(|column| index_of(column, &[], values.len())).transpose()?;
        let label = column.map(|column| values.remove(column)).into();
        row += 1;
        visit(Row { place, label, values })
    })
}

/// The rows and columns of a binary array, once its header is known to agree with the bytes that follow it.
pub fn checked_shape(shape: &[u64], entry_bytes: usize, found: usize) -> Result<(usize, usize)> {
    let Some((&rows, rest)) = shape.split_first() else { bail!("it holds one number, not an array") };
    let width = rest.iter().fold(1, |width: u64, &length| width.saturating_mul(length));
    ensure!(rows > 0 && width > 0, "its shape is {shape:?}, so it is empty");
    ensure!(
        rows <= MOST_ROWS && width <= MOST_COLUMNS,
        "its shape is {shape:?}, and there may be {MOST_ROWS} rows of {MOST_COLUMNS} entries"
    );
    let promised = rows * width * entry_bytes as u64;
    let cause = if (found as u64) < promised { "it is cut short" } else { "something is appended to it" };
    ensure!(
        promised == found as u64,
        "{cause}: the shape {shape:?} needs {promised} bytes, and {found} follow the header; fetch or save it again"
    );
    Ok((rows as usize, width as usize))
}

fn index_of(column: &Value, names: &[String], width: usize) -> Result<usize> {
    match column {
        Value::Text(name) if names.is_empty() => {
            bail!(
                "its columns have no names, so there is no `{name}`; give `label_column` as an index from 0"
            )
        }
        Value::Text(name) => names.iter().position(|known| known == &**name).ok_or_else(|| {
            anyhow::anyhow!(hebbflow_api::unknown("column", name, names.iter().take(20).map(String::as_str)))
        }),
        _ => match column.number().map(|index| if index < 0.0 { index + width as f64 } else { index }) {
            Some(index) if index.fract() == 0.0 && (0.0..width as f64).contains(&index) => Ok(index as usize),
            _ => bail!("there is no column {column}: they run from 0 to {}", width - 1),
        },
    }
}

/// The header that pandas gives columns without names: 0, 1, 2, …
fn counts_columns(line: &Line) -> bool {
    let numbers: Vec<_> = line.fields.iter().filter_map(|field| field.parse::<usize>().ok()).collect();
    numbers.len() > 3
        && numbers.len() + 2 >= line.fields.len()
        && numbers.iter().copied().eq(0..numbers.len())
}

fn read_text(
    bytes: &[u8],
    label_column: Option<&Value>,
    visit: &mut dyn FnMut(Row) -> Result<()>,
) -> Result<()> {
    let text = Delimited::open(bytes, &Dialect::default())?;
    let mut lines = text.lines().peekable();
    let header =
        lines.next_if(|line| line.as_ref().is_ok_and(|line| line.is_header() || counts_columns(line)));
    let mut names = header.transpose()?.map(|line| line.names()).unwrap_or_default();
    let is_labels_only = text.width == 1 && label_column.is_some();
    if let ([first], true) = (&names[..], is_labels_only) {
        // Among labels that are words, nothing but its name tells a header from a label.
        let has_numbers = lines.peek().is_some_and(|line| line.as_ref().is_ok_and(|line| !line.is_header()));
        if !has_numbers
            && !["label", "labels", "class", "target", "y"].contains(&first.to_lowercase().as_str())
        {
            (lines, names) = (text.lines().peekable(), Vec::new());
        }
    }
    let column = label_column.map(|column| index_of(column, &names, text.width)).transpose()?;
    let ends_open = text.lines().all(|line| line.is_ok_and(|line| line.fields[text.width - 1].is_empty()));
    // An index that pandas or R wrote.
    let is_unnamed = |index: usize| names.get(index).is_some_and(String::is_empty);
    let is_gap = |index: usize| index + 1 == text.width && ends_open;
    ensure!(text.width as u64 <= MOST_COLUMNS, "a row may have {MOST_COLUMNS} entries");
    let (mut values, mut rows, mut are_numbers) = (Vec::new(), 0, None);
    for line in lines {
        let Line { number, fields } = line?;
        let (place, mut label) = (Place::Line(number), Value::Null);
        values.clear();
        for (index, field) in fields.iter().enumerate() {
            let parsed = number::parse(field, false).filter(|number| number.is_finite());
            match parsed {
                _ if Some(index) == column => {
                    ensure!(
                        !number::is_missing(field),
                        "{place} has no label; give it one, or remove the line"
                    );
                    label = parsed.map_or_else(|| field.into(), Value::from);
                    ensure!(
                        *are_numbers.get_or_insert(parsed.is_some()) == parsed.is_some(),
                        "{place} has the label {}; labels must be all numbers or all words",
                        number::quoted(field)
                    );
                }
                _ if is_gap(index) || is_unnamed(index) && (index == 0 || field.is_empty()) => {}
                Some(number) => values.push(number),
                None => bail!(
                    "{place}, column {index}: {} is not a number; write numbers with a decimal point, and name a column of labels with `label_column`",
                    number::quoted(field)
                ),
            }
        }
        rows += 1;
        ensure!(rows <= MOST_ROWS, "there may be {MOST_ROWS} rows");
        visit(Row { place, label, values: &values })?;
    }
    ensure!(rows > 0, "it has no rows of numbers");
    Ok(())
}
