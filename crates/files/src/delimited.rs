//! Text in rows and columns: which delimiter it has, and which lines are no part of the table.

use anyhow::{Result, bail, ensure};
use csv::StringRecord;

use crate::number;

/// In the order that they are tried. Spaces and tabs in any number count as one `space`.
pub const DELIMITERS: [&str; 5] = ["tab", "semicolon", "comma", "bar", "space"];
const BYTES: [u8; 5] = *b"\t;,| ";

/// The layout is told from this many rows.
const SAMPLE: usize = 200;

/// What the user says about a file. Whatever is unset is told from its content.
#[derive(Clone, Debug, Default)]
pub struct Dialect {
    /// One of [`DELIMITERS`].
    pub delimiter: Option<String>,
    pub decimal_comma: Option<bool>,
    /// Lines at the top.
    pub skip: usize,
    /// The names of the columns, in place of any header.
    pub columns: Vec<String>,
    /// The columns that are text, whatever they look like.
    pub text: Vec<String>,
}

pub struct Line {
    /// From 1.
    pub number: usize,
    pub fields: StringRecord,
}

impl Line {
    pub fn is_header(&self) -> bool {
        !self.fields.iter().any(number::is_number)
    }

    pub fn names(&self) -> Vec<String> {
        self.fields.iter().map(str::to_owned).collect()
    }

    fn filled(&self) -> usize {
        self.fields.iter().filter(|field| !field.is_empty()).count()
    }
}

pub struct Delimited {
    /// With Unix line ends, and with comments and skipped lines left blank.
    text: String,
    pub delimiter: u8,
    pub width: usize,
    /// The number of the first line after any title.
    pub first: usize,
    /// The last comment above the table, which is where NumPy puts a header.
    pub comment: String,
}

impl Delimited {
    pub fn open(bytes: &[u8], dialect: &Dialect) -> Result<Delimited> {
        let (text, comment) = without_comments(&decode(bytes)?, dialect.skip);
        let wanted = |(name, _): &(&str, u8)| dialect.delimiter.as_ref().is_none_or(|typed| typed == name);
        let candidates = DELIMITERS.into_iter().zip(BYTES).filter(wanted).map(|(_, byte)| byte);
        let mut layouts = Vec::new();
        for delimiter in candidates {
            let lines: Vec<_> = split(&text, delimiter).take(SAMPLE).collect::<Result<_>>()?;
            ensure!(!lines.is_empty(), "it has no rows, but for comments and skipped lines");
            let (width, title) = layout(&lines);
            let is_even = lines[title..].iter().all(|line| line.fields.len() == width);
            // An uneven layout is still the best one to report a ragged row by. Spaces come last, since they
            // also split a file of commas with a blank after each, into fields that are no numbers.
            let last = &lines[lines.len() - 1].fields;
            let is_plausible = delimiter != b' ' || last.iter().any(number::is_number);
            let rank = (width > 1 && is_plausible, is_even && is_plausible);
            layouts.push((std::cmp::Reverse(rank), layouts.len(), delimiter, width, lines[title].number));
        }
        let Some((.., delimiter, width, first)) = layouts.into_iter().min() else {
            bail!("no such delimiter")
        };
        Ok(Delimited { text, delimiter, width, first, comment })
    }

    /// The header, if there is one, and the rows. All have the same number of fields.
    pub fn lines(&self) -> impl Iterator<Item = Result<Line>> {
        let is_title = |line: &Result<Line>| line.as_ref().is_ok_and(|line| line.number < self.first);
        split(&self.text, self.delimiter).skip_while(is_title).map(|line| {
            let line = line?;
            let name = DELIMITERS[BYTES.iter().position(|&byte| byte == self.delimiter).unwrap_or(0)];
            ensure!(
                line.fields.len() == self.width,
                "line {} has {} field(s) where the others have {}, split at each {name}; mend or remove it, or start it with #",
                line.number,
                line.fields.len(),
                self.width
            );
            Ok(line)
        })
    }
}

fn decode(bytes: &[u8]) -> Result<String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    if let Some(at) = text.find('\0').or(text.find(char::REPLACEMENT_CHARACTER).filter(|_| malformed)) {
        let line = text[..at].matches('\n').count() + 1;
        bail!("line {line} is not UTF-8 text; save the file with that encoding");
    }
    Ok(text)
}

/// Also returns the last comment before any row.
fn without_comments(text: &str, skip: usize) -> (String, String) {
    let (mut kept, mut last, mut has_rows) = (String::with_capacity(text.len()), "", false);
    for (index, line) in text.lines().enumerate() {
        let is_spreadsheet_error = |rest: &str| {
            ["N/A", "DIV/0!", "VALUE!", "NUM!", "REF!", "NAME?"].iter().any(|mark| rest.starts_with(mark))
        };
        match line.trim_start().strip_prefix('#').filter(|rest| !is_spreadsheet_error(rest)) {
            // Excel names its delimiter on such a line.
            _ if index < skip || (index == 0 && line.len() == 5 && line.starts_with("sep=")) => {}
            Some(comment) => last = if has_rows { last } else { comment },
            None => {
                has_rows |= !line.trim().is_empty();
                kept.push_str(line);
            }
        }
        kept.push('\n');
    }
    (kept, last.to_owned())
}

/// The lines that are not blank, with their fields trimmed.
fn split(text: &str, delimiter: u8) -> impl Iterator<Item = Result<Line>> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true);
    builder.from_reader(text.as_bytes()).into_records().filter_map(move |record| {
        let record = match record {
            Ok(record) => record,
            Err(error) => return Some(Err(error.into())),
        };
        // A record's position is that of the blank lines before it.
        let (line, byte) = record.position().map_or((1, 0), |at| (at.line() as usize, at.byte() as usize));
        let number = line + text.as_bytes()[byte..].iter().take_while(|&&byte| byte == b'\n').count();
        let mut fields = StringRecord::with_capacity(record.as_slice().len(), record.len());
        match delimiter {
            b' ' => fields
                .extend(record.iter().flat_map(|field| field.split('\t')).filter(|field| !field.is_empty())),
            _ => fields.extend(record.iter().map(unquoted)),
        }
        (!fields.as_slice().is_empty()).then_some(Ok(Line { number, fields }))
    })
}

/// A quote that follows a blank reaches us as part of its field.
fn unquoted(field: &str) -> &str {
    let trimmed = field.trim();
    let inner = trimmed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.filter(|_| field.starts_with(' ')).unwrap_or(trimmed)
}

/// The commonest number of fields, and how many lines of title come first. Only a header can follow a title, so
/// a short first row of data is never taken for one.
fn layout(lines: &[Line]) -> (usize, usize) {
    let count = |width: usize| lines.iter().filter(|line| line.fields.len() == width).count();
    let width =
        lines.iter().map(|line| line.fields.len()).max_by_key(|&width| (count(width), width)).unwrap_or(1);
    let fullest = lines.iter().filter(|line| line.fields.len() == width).map(Line::filled).max().unwrap_or(0);
    // A header may leave the first column without a name.
    let is_full = |line: &Line| {
        line.fields.len() == width && line.filled() + usize::from(line.fields[0].is_empty()) >= fullest
    };
    let title = lines.iter().position(is_full).unwrap_or(0);
    let is_words = |line: &Line| {
        line.fields.iter().find(|field| !field.is_empty()).is_some_and(|first| !number::is_number(first))
    };
    (width, if lines[title].is_header() && lines[..title].iter().all(is_words) { title } else { 0 })
}
