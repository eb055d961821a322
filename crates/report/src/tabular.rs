//! A table as a LaTeX `tabular`, which needs no package.

use std::collections::BTreeSet;

use hebbflow_api::{Column, Role, Value};
use hebbflow_formats::Printed;

use crate::latex;
use crate::symbol::symbol;

/// Parameters are kept to 12 digits, so these always tell them apart.
const FINER_DIGITS: std::ops::RangeInclusive<usize> = 5..=12;

/// The `constants` stand above it, in a comment.
pub fn tabular(columns: &[Column], constants: &[String]) -> String {
    let mut text = String::new();
    if !constants.is_empty() {
        text += &latex::comment(&constants.join(", "));
    }
    let alignments: String =
        columns.iter().map(|column| if column.values.first_text().is_some() { 'l' } else { 'r' }).collect();
    text += &format!(
        "\\begin{{tabular}}{{{alignments}}}\n\\hline\n{} \\\\\n\\hline\n",
        headings(columns).join(" & ")
    );
    let cells: Vec<_> = columns.iter().map(cells).collect();
    for row in 0..columns.first().map_or(0, Column::len) {
        let line: Vec<_> = cells.iter().map(|column| column[row].as_str()).collect();
        text += &format!("{} \\\\\n", line.join(" & "));
    }
    text + "\\hline\n\\end{tabular}\n"
}

/// `alpha` and `alpha_actual` have one symbol, so the second goes by its name.
fn headings(columns: &[Column]) -> Vec<String> {
    let mut headings = Vec::new();
    for column in columns {
        let heading = from_markup(&symbol(column.name));
        headings.push(if headings.contains(&heading) { latex::escape(column.name) } else { heading });
    }
    headings
}

/// The values of a parameter get as many digits as tell them apart.
fn cells(column: &Column) -> Vec<String> {
    let rounded =
        |digits: Option<usize>| Vec::from_iter((0..column.len()).map(|row| cell(column, row, digits)));
    let mut cells = rounded(None);
    if column.role.is_parameter() && !column.has_errors() {
        let different = BTreeSet::from_iter(column.values.iter()).len();
        for digits in FINER_DIGITS {
            if BTreeSet::from_iter(&cells).len() >= different {
                break;
            }
            cells = rounded(Some(digits));
        }
        // A value that was rounded must not gain a zero that seems to be its next digit.
        let is_in_full =
            |(row, cell): (usize, &String)| cell.trim_matches('$').parse() == Ok(column.values.number(row));
        if cells.iter().enumerate().all(is_in_full) {
            align_points(&mut cells);
        }
    }
    cells
}

/// 0.9, 1 and 1.1 become 0.9, 1.0 and 1.1, if all are plain decimals.
fn align_points(cells: &mut [String]) {
    let decimals = |cell: &String| {
        let number =
            cell.strip_prefix('$')?.strip_suffix('$').filter(|number| number.parse::<f64>().is_ok())?;
        Some(number.split_once('.').map_or(0, |(_, fraction)| fraction.len()))
    };
    let Some(counts) = cells.iter().map(decimals).collect::<Option<Vec<_>>>() else { return };
    let most = counts.iter().copied().max().unwrap_or_default();
    for (cell, count) in cells.iter_mut().zip(counts).filter(|(_, count)| *count < most) {
        let point = if count == 0 { "." } else { "" };
        cell.insert_str(cell.len() - 1, &format!("{point}{}", "0".repeat(most - count)));
    }
}

fn cell(column: &Column, row: usize, digits: Option<usize>) -> String {
    match column.values.get(row) {
        Value::Null if matches!(column.role, Role::Status | Role::Note) => String::new(),
        Value::Null => "--".to_owned(),
        value => match Printed::new(&value, column.error(row), digits) {
            number if number.is_number() => format!("${}$", latex::value(&number)),
            text => latex::value(&text),
        },
    }
}

/// From a figure's markup, which has scripts outside its `$` too, and upright text within those.
fn from_markup(markup: &str) -> String {
    let mut math = String::new();
    let mut run = String::new();
    let mut is_italic = false;
    let mut is_plain = true;
    let mut letters = markup.chars();
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => run.extend(letters.next()),
            '$' | '_' | '^' | '{' | '}' => {
                math = latex::joined(math, &in_math(&std::mem::take(&mut run), is_italic));
                is_plain = false;
                match letter {
                    '$' => is_italic = !is_italic,
                    _ => math.push(letter),
                }
            }
            _ => run.push(letter),
        }
    }
    if is_plain {
        latex::escape(&run)
    } else {
        format!("${}$", latex::joined(math, &in_math(&run, is_italic)))
    }
}

fn in_math(text: &str, is_italic: bool) -> String {
    let math = latex::escape_math(text);
    let has_letters = text.contains(|letter: char| letter.is_ascii_alphabetic());
    if has_letters && !is_italic { format!("\\mathrm{{{math}}}") } else { math }
}
