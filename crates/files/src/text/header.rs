//! Whether a table's first line holds names or data.

use anyhow::{Result, bail, ensure};

use super::comments;
use super::layout::Layout;
use super::split::Line;
use crate::dialect::Dialect;
use crate::number;
use crate::source::Purpose;

const NAMES_OF_LABELS: [&str; 5] = ["label", "labels", "class", "target", "y"];

/// Whether it has words, and nothing that is meant as a value.
pub fn is_names(line: &Line) -> bool {
    let is_value = |field: &str| {
        number::is_number(field) || number::looks_numeric(field) || number::flag(field).is_some()
    };
    !line.fields.iter().any(|field| is_value(field))
        && !line.fields.iter().all(|field| number::is_missing(field))
}

pub fn starts_with_header(layout: &Layout, dialect: &Dialect, purpose: Purpose) -> Result<bool> {
    let first = &layout.lines[0];
    let line = first.number;
    if let Some(said) = dialect.header {
        ensure!(
            !said || is_names(first) || !comments::could_be_header(layout),
            "the comment above line {line} names the columns, so `header = true` would take a row for names; remove it, or `skip` the comment"
        );
        return Ok(said);
    }
    if !is_names(first) {
        return is_numbered_header(layout, purpose);
    }
    let has_only_words = layout.lines[1..].iter().all(is_names);
    if purpose == Purpose::Labels && layout.width == 1 && has_only_words {
        // Among labels that are words, nothing but its name tells a header from a label.
        return Ok(NAMES_OF_LABELS.contains(&first.fields[0].to_lowercase().as_str()));
    }
    // With `columns` nothing reads the names, so nothing later would show that a row was taken for them.
    let is_repeated = first.fields.iter().eq(&dialect.columns);
    let is_doubtful = has_only_words || !first.fields.iter().all(|field| is_plain_name(field));
    if !dialect.columns.is_empty() && !is_repeated && is_doubtful {
        bail!("line {line} could be names or data; set `header` to true or false");
    }
    Ok(true)
}

/// The header that pandas gives columns without names is 0, 1, 2….
fn is_numbered_header(layout: &Layout, purpose: Purpose) -> Result<bool> {
    let line = &layout.lines[0];
    let counted = counted_columns(line);
    let follows_index = counted > 0 && line.fields[0].is_empty();
    let is_from_zero = counted == layout.width && line.fields[0] == "0";
    let fewest = match purpose {
        Purpose::Rows { .. } if is_from_zero => 3,
        Purpose::Table if is_from_zero && has_floats_like_pandas(layout) => 2,
        _ => 4,
    };
    match purpose {
        // Only a table may lack a value.
        Purpose::Rows { .. } | Purpose::Labels if follows_index => Ok(true),
        _ if counted < fewest && !follows_index => Ok(false),
        Purpose::Rows { may_count: false } => Ok(true),
        _ => bail!(
            "line {} counts its columns, so it could be names or data; set `header` to true or false",
            line.number
        ),
    }
}

/// pandas writes a point or an exponent in every row of a column, or in none, so it would not write 0,1 as data here.
fn has_floats_like_pandas(layout: &Layout) -> bool {
    let has = |column: usize, is_whole: bool| {
        let fields = layout.lines[1..].iter().filter_map(|line| line.fields.get(column));
        fields.filter(|field| number::is_number(field)).any(|field| field.parse::<i64>().is_ok() == is_whole)
    };
    let mut floats = (0..layout.width).filter(|&column| has(column, false)).peekable();
    layout.delimiter.byte == b',' && floats.peek().is_some() && floats.all(|column| !has(column, true))
}

/// How many numbers it has if they are 0, 1, 2… or 1, 2, 3…, or a long such row with a few left out. Else 0.
fn counted_columns(line: &Line) -> usize {
    let numbers = line.fields.iter().filter(|field| number::is_number(field));
    let counts: Option<Vec<usize>> = numbers.map(|field| field.parse().ok()).collect();
    match counts.as_deref() {
        Some(counts @ [first @ 0..=1, ..]) if counts.iter().copied().eq(*first..first + counts.len()) => {
            counts.len()
        }
        Some(counts @ [_, .., last])
            if counts.len() >= 8 && *last < 2 * counts.len() && counts.is_sorted_by(|a, b| a < b) =>
        {
            counts.len()
        }
        _ => 0,
    }
}

/// Such as `T_c`, `run 2` or `m (a.u.)`, but not `pi/2`, `sqrt(2)` or `NA`.
fn is_plain_name(field: &str) -> bool {
    let is_formula =
        field.as_bytes().windows(2).any(|pair| b"/([*^+-".contains(&pair[0]) && pair[1].is_ascii_digit());
    let starts_well = field.starts_with(|letter: char| letter.is_alphabetic() || letter == '_');
    field.is_empty() || (starts_well && !is_formula && !number::is_missing(field))
}
