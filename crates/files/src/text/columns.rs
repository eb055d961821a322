//! A text's fields as columns of numbers or of words.

use anyhow::{Result, bail, ensure};
use hebbflow_api::Values;

use super::Text;
use crate::dialect::Dialect;
use crate::heading::Heading;
use crate::number::{self, quoted};
use crate::source::Purpose;

/// What a spreadsheet's last row starts with when it sums up the others.
const FOOTERS: [&str; 7] = ["total", "totals", "grand total", "sum", "mean", "average", "avg"];

pub struct TextColumns<'a> {
    text: &'a Text<'a>,
    heading: &'a Heading,
    dialect: &'a Dialect,
    /// Of each row.
    pub lines: Vec<usize>,
    /// Those that are left out are empty.
    columns: Vec<Fields>,
    /// Whether some column has a decimal point that cannot separate thousands.
    has_sure_point: bool,
    has_sure_comma: bool,
}

/// One after the other, which takes less room than a string for each.
#[derive(Clone, Default)]
struct Fields {
    text: String,
    ends: Vec<u32>,
}

/// How a column uses a point, or a comma.
#[derive(Clone, Copy)]
struct Mark<'a> {
    line: usize,
    field: &'a str,
    is_sure: bool,
}

impl<'a> TextColumns<'a> {
    pub fn read(text: &'a Text, heading: &'a Heading, dialect: &'a Dialect) -> Result<TextColumns<'a>> {
        let mut lines = Vec::new();
        let mut columns = vec![Fields::default(); text.width];
        text.rows(|line, fields| {
            lines.push(line);
            Purpose::Table.check_size(lines.len(), text.width)?;
            for (index, field) in fields.iter().enumerate().filter(|(index, _)| !heading.is_left_out[*index])
            {
                let column = &mut columns[index];
                column.text.push_str(field);
                column.ends.push(column.text.len() as u32);
            }
            Ok(())
        })?;
        let mut table = TextColumns {
            text,
            heading,
            dialect,
            lines,
            columns,
            has_sure_point: false,
            has_sure_comma: false,
        };
        table.has_sure_point = table.has_sure('.');
        table.has_sure_comma = table.has_sure(',');
        table.check_ends()?;
        Ok(table)
    }

    fn fields(&self, column: usize) -> impl Iterator<Item = (usize, &str)> + Clone {
        let Fields { text, ends } = &self.columns[column];
        let starts = [0].into_iter().chain(ends.iter().copied());
        let fields = starts.zip(ends).map(|(start, &end)| &text[start as usize..end as usize]);
        self.lines.iter().copied().zip(fields)
    }

    fn is_listed_as_text(&self, column: usize) -> bool {
        self.dialect.text.contains(&self.heading.names[column])
    }

    /// A first or last row that is no data would spoil every column, even where only an unused one shows it.
    fn check_ends(&self) -> Result<()> {
        if !self.text.has_header && self.dialect.header.is_none() {
            for column in (0..self.columns.len()).filter(|&column| !self.is_listed_as_text(column)) {
                let mut fields = self.fields(column);
                if let Some((line, first)) = fields.next()
                    && is_word(first)
                    && self.lines.len() > 1
                    && fields.all(|(_, field)| number::is_number(field))
                {
                    bail!(
                        "line {line} has {} above numbers, so it could be names or data; mend it, or set `header` to true or false",
                        quoted(first)
                    );
                }
            }
        }
        if let Some((line, last)) = self.fields(0).last()
            && FOOTERS.contains(&last.trim_end_matches(':').to_lowercase().as_str())
            && !self.is_listed_as_text(0)
        {
            // Among other words, `total` and `Mean` are likely names that a program gave.
            let is_spreadsheets = last.contains("Total") || last.contains("TOTAL");
            let is_odd = is_spreadsheets || self.fields(0).any(|(_, field)| number::is_number(field));
            ensure!(
                !is_odd,
                "line {line} starts with {}, so it could sum up the others; start it with #, or list its first column in `text`",
                quoted(last)
            );
        }
        Ok(())
    }

    fn mark(&self, column: usize, mark: char) -> Option<Mark<'_>> {
        if self.is_listed_as_text(column) || !self.columns[column].text.contains(mark) {
            return None;
        }
        let mut marked = self
            .fields(column)
            .filter(|(_, field)| field.contains(mark) && number::parse(field, mark == ',').is_some());
        let (line, field) = marked.clone().next()?;
        Some(Mark { line, field, is_sure: marked.any(|(_, field)| !number::could_be_thousands(field, mark)) })
    }

    fn has_sure(&self, mark: char) -> bool {
        (0..self.columns.len()).any(|column| self.mark(column, mark).is_some_and(|found| found.is_sure))
    }

    /// A column that cannot tell by itself goes by the others. Beside semicolons, a point is as doubtful as a comma.
    fn has_decimal_commas(&self, column: usize) -> Result<bool> {
        if let Some(typed) = self.dialect.decimal_comma {
            return Ok(typed);
        }
        let doubts_points = match self.text.delimiter.byte {
            b',' => false,
            b';' => self.has_sure_comma || !self.has_sure_point,
            _ => self.has_sure_comma,
        };
        let doubts_commas = self.has_sure_point || !self.has_sure_comma;
        match (self.mark(column, ','), self.mark(column, '.')) {
            (Some(comma), Some(point)) => bail!(
                "line {} has {} and line {} has {}; write all numbers with one decimal mark and no thousands separator",
                comma.line,
                comma.field,
                point.line,
                point.field
            ),
            (Some(comma), None) if doubts_commas && !comma.is_sure => bail!(doubt(comma, "comma")),
            (None, Some(point)) if doubts_points && !point.is_sure => bail!(doubt(point, "point")),
            (comma, _) => Ok(comma.is_some()),
        }
    }

    /// A column with any number in it must hold nothing else, so that a slip of the pen cannot make it text.
    pub fn values(&self, column: usize) -> Result<Values> {
        let fields = self.fields(column);
        self.text.check_encoding(self.text.first_line, &self.heading.names[column])?;
        fields.clone().try_for_each(|(line, field)| self.text.check_encoding(line, field))?;
        let is_text = || {
            !fields.clone().any(|(_, field)| number::looks_numeric(field))
                && fields.clone().any(|(_, field)| is_word(field))
        };
        if self.is_listed_as_text(column) || is_text() {
            return Ok(fields.map(|(_, field)| (!field.is_empty()).then_some(field).into()).collect());
        }
        let decimal_comma = self.has_decimal_commas(column)?;
        let mut numbers = Vec::with_capacity(self.lines.len());
        for (line, field) in fields {
            match number::parse(field, decimal_comma) {
                Some(number) => numbers.push(number),
                None if number::is_missing(field) => numbers.push(f64::NAN),
                None => bail!(
                    "line {line}: {} in {} is not a number with a decimal {}; mend it, leave out lines at the top with `skip`, or list the column in `text` or `leave_out`",
                    quoted(field),
                    self.heading.describe(column),
                    if decimal_comma { "comma" } else { "point" }
                ),
            }
        }
        Ok(numbers.into())
    }
}

fn is_word(field: &str) -> bool {
    !number::is_missing(field) && !number::is_number(field)
}

fn doubt(Mark { line, field, .. }: Mark, mark: &str) -> String {
    format!(
        "line {line}: the {mark} in {field} could mark decimals or thousands; set decimal = \"{mark}\", or save the file without thousands separators"
    )
}
