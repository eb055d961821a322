//! Tables as text for a terminal.

use std::collections::BTreeMap;

use hebbflow_api::{Column, Role, SAMPLE, STATUS, Table, Value};
use hebbflow_formats::{readable_values, split_constants};
use textwrap::core::display_width;

pub const USUAL_WIDTH: usize = 80;
const GAP: &str = "  ";
const CAUSES_SHOWN: usize = 5;

/// Rows in aligned columns.
pub fn aligned(rows: &[Vec<String>]) -> String {
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for (cell, column) in rows.iter().flat_map(|row| row.iter().zip(0..)) {
        widths[column] = display_width(cell).max(widths[column]);
    }
    rows.iter().map(|row| line(row.iter().zip(widths.iter().copied()))).collect::<Vec<_>>().join("\n")
}

fn line<'a>(cells: impl Iterator<Item = (&'a String, usize)>) -> String {
    let padded: Vec<_> =
        cells.map(|(cell, width)| cell.clone() + &" ".repeat(width - display_width(cell))).collect();
    padded.join(GAP).trim_end().to_owned()
}

/// A column as text.
struct Strip<'a> {
    column: &'a Column,
    /// Its name, and then a value for each row.
    cells: Vec<String>,
    width: usize,
}

impl Strip<'_> {
    fn of(column: &Column) -> Strip<'_> {
        let values =
            readable_values(column, column.len()).into_iter().map(|cell| cell.replace(['\n', '\t'], " "));
        let cells: Vec<_> = [column.name.to_owned()].into_iter().chain(values).collect();
        let width = cells.iter().map(|cell| display_width(cell)).max().unwrap_or(0);
        Strip { column, cells, width }
    }

    /// What every row has, if they agree.
    fn constant(&self) -> Option<&str> {
        let first = self.cells.get(1)?;
        self.cells[1..].iter().all(|cell| cell == first).then_some(first)
    }
}

fn side_by_side(strips: &[&Strip]) -> String {
    let height = strips.first().map_or(0, |strip| strip.cells.len());
    let lines = (0..height).map(|row| line(strips.iter().map(|strip| (&strip.cells[row], strip.width))));
    lines.collect::<Vec<_>>().join("\n")
}

/// Just these columns.
pub fn whole(columns: &[Column]) -> String {
    let strips: Vec<_> = columns.iter().map(Strip::of).collect();
    side_by_side(&Vec::from_iter(&strips))
}

/// The order in which columns are given room.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Priority {
    FirstResult,
    Axis,
    Result,
    Other,
    /// It loses nothing by standing above the table.
    Constant,
}

fn priority(table: &Table, strip: &Strip) -> Priority {
    let Column { name, role, values, .. } = strip.column;
    // A case's label stands for its lists, which are long.
    let is_list = || values.iter().any(|value| matches!(value, Value::List(_)));
    match role {
        _ if table.rows() > 1 && strip.constant().is_some() => Priority::Constant,
        _ if (table.is_axis(name) || *name == SAMPLE) && !is_list() => Priority::Axis,
        Role::Output | Role::Index => Priority::Result,
        _ => Priority::Other,
    }
}

/// For each column, whether there is room for it.
fn chosen(table: &Table, strips: &[Strip], width: usize) -> Vec<bool> {
    let mut priorities: Vec<_> = strips.iter().map(|strip| priority(table, strip)).collect();
    // So that many axes do not crowd out every result.
    let can_lead =
        |index: &usize| strips[*index].column.role == Role::Output && strips[*index].width <= width / 2;
    if let Some(first) = (0..strips.len()).find(can_lead) {
        priorities[first] = Priority::FirstResult;
    }
    let mut order: Vec<_> = (0..strips.len()).collect();
    order.sort_by_key(|&index| &priorities[index]);

    let mut is_chosen = vec![false; strips.len()];
    let mut room = width.saturating_add(GAP.len());
    for index in order {
        if let Some(left) = room.checked_sub(strips[index].width + GAP.len()) {
            is_chosen[index] = true;
            room = left;
        }
    }
    is_chosen
}

/// The constants, the columns that fit, and what became of the others.
pub fn fitted(table: &Table, width: usize) -> String {
    if table.rows() == 0 {
        return "The table has no rows.".to_owned();
    }
    let (parameters, columns) = split_constants(table);
    let strips: Vec<_> = columns.into_iter().map(Strip::of).collect();
    let mut shown = Vec::new();
    let mut constants = Vec::new();
    let mut left_out = Vec::new();
    for (strip, is_chosen) in strips.iter().zip(chosen(table, &strips, width)) {
        match strip.constant() {
            _ if is_chosen => shown.push(strip),
            Some(value) => constants.push(format!("{} = {value}", strip.column.name)),
            None => left_out.push(strip.column.name),
        }
    }
    let mut notes = if left_out.contains(&STATUS) { causes(table) } else { Vec::new() };
    if !left_out.is_empty() {
        notes.push(format!("No room for {}.", left_out.join(", ")));
        notes.push("Choose columns with --columns, or see all with --wide.".to_owned());
    }
    let above = wrapped(&[parameters.join(", "), constants.join(", ")], width);
    let parts = [above, side_by_side(&shown), wrapped(&notes, width)];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// Why values are null, in the place of the column that says so.
fn causes(table: &Table) -> Vec<String> {
    let mut counts = BTreeMap::<&str, usize>::new();
    for cause in (0..table.rows()).filter_map(|row| table.cause(row..row + 1)) {
        *counts.entry(cause).or_default() += 1;
    }
    let mut lines: Vec<_> = counts
        .iter()
        .take(CAUSES_SHOWN)
        .map(|(cause, count)| format!("Status of {count} row(s): {cause}"))
        .collect();
    lines
        .extend((counts.len() > CAUSES_SHOWN).then(|| format!("… and {} more", counts.len() - CAUSES_SHOWN)));
    lines
}

/// Each starts a line. `N = 200` and `0.9 ± 0.1` stay in one piece.
fn wrapped(paragraphs: &[String], width: usize) -> String {
    const GLUE: &str = "\u{a0}";
    let options = textwrap::Options::new(width.max(1)).word_splitter(textwrap::WordSplitter::NoHyphenation);
    let mut lines = Vec::new();
    for paragraph in paragraphs.iter().filter(|paragraph| !paragraph.is_empty()) {
        let glued =
            paragraph.replace(" = ", &format!("{GLUE}={GLUE}")).replace(" ± ", &format!("{GLUE}±{GLUE}"));
        lines.push(textwrap::fill(&glued, &options).replace(GLUE, " "));
    }
    lines.join("\n")
}
