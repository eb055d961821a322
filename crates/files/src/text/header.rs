//! Whether a table's first line holds names or data.

use anyhow::{Result, bail, ensure};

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
            !said || is_names(first) || counted_columns(first) > 1 || names_in_comment(layout).is_none(),
            "the comment above line {line} names the columns, so `header = true` would take a row for names; remove it, or `skip` the comment"
        );
        return Ok(said);
    }
    if !is_names(first) {
        return is_numbered_header(first, purpose);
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
fn is_numbered_header(line: &Line, purpose: Purpose) -> Result<bool> {
    let counted = counted_columns(line);
    let follows_index = counted > 0 && line.fields[0].is_empty();
    match purpose {
        // Only a table may lack a value.
        Purpose::Rows { .. } | Purpose::Labels if follows_index => Ok(true),
        _ if counted < 4 && !follows_index => Ok(false),
        Purpose::Rows { may_count: false } => Ok(true),
        _ => bail!(
            "line {} counts its columns, so it could be names or data; set `header` to true or false",
            line.number
        ),
    }
}

/// How many numbers it has if they are 0, 1, 2… or 1, 2, 3…, and else 0.
fn counted_columns(line: &Line) -> usize {
    let numbers = line.fields.iter().filter(|field| number::is_number(field));
    let counts: Option<Vec<usize>> = numbers.map(|field| field.parse().ok()).collect();
    match counts.as_deref() {
        Some(counts @ [first @ 0..=1, ..]) if counts.iter().copied().eq(*first..first + counts.len()) => {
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

/// The last comment above the table, if it has a plain word for each column.
pub fn names_in_comment(layout: &Layout) -> Option<Vec<String>> {
    let words = layout.comment.split([char::from(layout.delimiter.byte), ' ', '\t']);
    let names: Vec<_> = words.filter(|word| !word.is_empty()).map(str::to_owned).collect();
    let is_name =
        |word: &String| word.chars().all(|c| c.is_alphanumeric() || c == '_') && !number::is_number(word);
    (names.len() == layout.width && names.iter().all(is_name)).then_some(names)
}
