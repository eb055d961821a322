//! Which delimiter a text has, how wide its table is, and where that starts.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::{Result, anyhow, ensure};

use super::header::is_names;
use super::split::{Line, Splitter};
use crate::dialect::{DELIMITERS, Dialect};
use crate::number;

/// The layout is told from this many lines, or from fewer if they are very long.
const SAMPLE_LINES: usize = 200;
const SAMPLE_FIELDS: usize = 4_000_000;
const BYTES: [u8; 5] = *b"\t;,| ";

#[derive(Clone, Copy)]
pub struct Delimiter {
    pub name: &'static str,
    pub byte: u8,
}

pub struct Layout<'a> {
    pub delimiter: Delimiter,
    pub width: usize,
    /// The first lines after any title. There is at least one.
    pub lines: Vec<Line<'a>>,
    /// The last comment above them, which is where NumPy puts a header.
    pub comment: &'a str,
    /// What cut the sample short.
    fault: Option<anyhow::Error>,
}

/// How well a delimiter fits. Earlier fields count for more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    /// An uneven layout is still the best one to report a ragged row by.
    splits: bool,
    is_even: bool,
    suits_typed_names: bool,
    parts_all_numbers: bool,
}

impl<'a> Layout<'a> {
    pub fn best(text: &'a str, dialect: &Dialect) -> Result<Layout<'a>> {
        let delimiters = DELIMITERS.into_iter().zip(BYTES).map(|(name, byte)| Delimiter { name, byte });
        let wanted = delimiters.filter(|it| dialect.delimiter.as_ref().is_none_or(|typed| typed == it.name));
        let layouts = wanted.map(|delimiter| Layout::with(delimiter, text, dialect));
        let best = layouts.min_by_key(|layout| Reverse(layout.fit(dialect)));
        let mut best = best.ok_or_else(|| anyhow!("there is no such delimiter"))?;
        if let Some(fault) = best.fault.take() {
            return Err(fault);
        }
        ensure!(!best.lines.is_empty(), "it has no rows, but for comments and skipped lines");
        Ok(best)
    }

    fn with(delimiter: Delimiter, text: &'a str, dialect: &Dialect) -> Layout<'a> {
        // Excel names its delimiter on such a line.
        let has_hint = text.lines().next().is_some_and(|line| line.len() == 5 && line.starts_with("sep="));
        let mut splitter = Splitter::new(text, delimiter.byte, dialect.skip.max(has_hint.into()) + 1);
        let mut layout = Layout { delimiter, width: 1, lines: Vec::new(), comment: "", fault: None };
        let mut fields = 0;
        while layout.lines.len() < SAMPLE_LINES && fields < SAMPLE_FIELDS && layout.fault.is_none() {
            let mut line = Line::default();
            match splitter.read(&mut line) {
                Ok(true) if layout.lines.is_empty() => {
                    layout.comment = splitter.comment;
                    layout.lines.push(line);
                }
                Ok(true) => layout.lines.push(line),
                Ok(false) => break,
                Err(fault) => layout.fault = Some(fault),
            }
            fields += layout.lines.last().map_or(0, |line| line.fields.len());
        }
        if let Some(width) = commonest_width(&layout.lines) {
            layout.width = width;
            layout.complete_header();
            layout.lines.drain(..layout.title_lines(dialect));
        }
        layout
    }

    fn fit(&self, dialect: &Dialect) -> Fit {
        // Spaces also split a file of commas with a blank after each, into fields that are no numbers.
        let ends_in_numbers = self.lines.last().is_some_and(|line| line.fields.iter().any(|it| is_value(it)));
        let is_plausible = self.delimiter.byte != b' ' || ends_in_numbers;
        let mut fields = self.lines.iter().flat_map(|line| &line.fields);
        Fit {
            splits: is_plausible && self.width > 1,
            is_even: is_plausible
                && self.fault.is_none()
                && self.lines.iter().all(|line| line.fields.len() == self.width),
            suits_typed_names: dialect.columns.len() == self.width,
            parts_all_numbers: !fields.any(|field| is_several_numbers(field)),
        }
    }

    /// A header may be one name short: R's has none for its quoted row names, and rows may end in a delimiter.
    fn complete_header(&mut self) {
        let Some(first_row) = self.lines.iter().position(|line| line.fields.len() == self.width) else {
            return;
        };
        let (above, rows) = self.lines.split_at_mut(first_row);
        let Some(header) = above.last_mut() else { return };
        if header.fields.len() + 1 != self.width || !is_names(header) || is_names(&rows[0]) {
            return;
        }
        if rows.iter().all(|row| row.fields.last().is_some_and(|last| last.is_empty())) {
            header.fields.push("".into());
        } else if header.starts_quoted && rows.iter().all(|row| row.starts_quoted) {
            header.fields.insert(0, "".into());
        }
    }

    /// The lines of words above a header.
    fn title_lines(&self, dialect: &Dialect) -> usize {
        let is_wide = |line: &&Line| line.fields.len() == self.width;
        let fullest = self.lines.iter().filter(is_wide).map(filled).max().unwrap_or(0);
        // A header may leave the first column without a name.
        let is_full =
            |line: &Line| is_wide(&line) && filled(line) + usize::from(line.fields[0].is_empty()) >= fullest;
        let Some(first_full) = self.lines.iter().position(is_full) else { return 0 };
        let above = &self.lines[..first_full];
        let is_header = match dialect.header {
            Some(false) => false,
            Some(true) if self.width > 2 && above.iter().all(|line| filled(line) == 1) => true,
            _ => is_names(&self.lines[first_full]),
        };
        if is_header && above.iter().all(starts_with_word) { first_full } else { 0 }
    }
}

fn commonest_width(lines: &[Line]) -> Option<usize> {
    let mut counts = BTreeMap::<usize, usize>::new();
    lines.iter().for_each(|line| *counts.entry(line.fields.len()).or_default() += 1);
    counts.into_iter().max_by_key(|&(width, count)| (count, width)).map(|(width, _)| width)
}

fn filled(line: &Line) -> usize {
    line.fields.iter().filter(|field| !field.is_empty()).count()
}

fn starts_with_word(line: &Line) -> bool {
    line.fields.iter().find(|field| !field.is_empty()).is_some_and(|first| !number::is_number(first))
}

fn is_value(field: &str) -> bool {
    number::is_number(field)
        || number::flag(field).is_some()
        || (!field.contains([',', ';', '|']) && number::looks_numeric(field))
}

fn is_several_numbers(field: &str) -> bool {
    field.contains([' ', '\t']) && field.split_whitespace().all(number::is_number)
}
