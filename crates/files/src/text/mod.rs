//! Text in rows and columns.

mod columns;
mod header;
mod layout;
mod split;

use std::borrow::Cow;

use anyhow::{Result, bail, ensure};

pub use self::columns::TextColumns;
use self::layout::{Delimiter, Layout};
use self::split::{Line, Splitter};
use crate::dialect::Dialect;
use crate::source::Purpose;

pub struct Text<'a> {
    /// With Unix line ends.
    text: Cow<'a, str>,
    /// Some bytes were not UTF-8, which matters only in a field that is read.
    is_malformed: bool,
    pub delimiter: Delimiter,
    /// Of a line, with the empty fields that a delimiter at its end makes.
    fields: usize,
    /// Without them.
    pub width: usize,
    /// Empty if the file gives none.
    pub names: Vec<String>,
    pub has_header: bool,
    /// The number of the header's line, or else of the first row's.
    first_line: usize,
    /// The number of its line.
    pub first_row: usize,
}

impl<'a> Text<'a> {
    pub fn open(bytes: &'a [u8], dialect: &Dialect, purpose: Purpose) -> Result<Text<'a>> {
        let (mut text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n").into();
        }
        if let Some(at) = text.find('\0') {
            bail!(not_utf8(text[..at].matches('\n').count() + 1));
        }
        let layout = Layout::best(&text, dialect)?;
        let Layout { delimiter, width: fields, .. } = layout;
        let first = &layout.lines[0];
        purpose.check_size(0, fields)?;
        check_width(first, fields, delimiter)?;
        let has_header = header::starts_with_header(&layout, dialect, purpose)?;
        let Some(first_row) = layout.lines.get(usize::from(has_header)).map(|line| line.number) else {
            ensure!(!is_malformed, not_utf8(first.number));
            bail!("it has a header but no rows")
        };
        let mut names = match has_header {
            true => first.fields.iter().map(|name| name.to_string()).collect(),
            false => header::names_in_comment(&layout).unwrap_or_default(),
        };
        let filled = layout.lines.iter().filter_map(|line| line.fields.iter().rposition(|it| !it.is_empty()));
        let named = if has_header { 0 } else { names.len() }.max(dialect.columns.len());
        let width = filled.map(|last| last + 1).fold(named, usize::max).min(fields);
        names.truncate(width);
        let first_line = first.number;
        Ok(Text { text, is_malformed, delimiter, fields, width, names, has_header, first_line, first_row })
    }

    /// Hands over each row, with the number of its line.
    pub fn rows(&self, mut visit: impl FnMut(usize, &[Cow<str>]) -> Result<()>) -> Result<()> {
        let mut splitter = Splitter::new(&self.text, self.delimiter.byte, self.first_row);
        let mut line = Line::default();
        while splitter.read(&mut line)? {
            check_width(&line, self.fields, self.delimiter)?;
            let (fields, beyond) = line.fields.split_at(self.width);
            ensure!(
                beyond.iter().all(|field| field.is_empty()),
                "line {} has a value after the last column; remove it, or give that column a name",
                line.number
            );
            visit(line.number, fields)?;
        }
        Ok(())
    }

    pub fn check_encoding(&self, line: usize, field: &str) -> Result<()> {
        ensure!(!self.is_malformed || !field.contains(char::REPLACEMENT_CHARACTER), not_utf8(line));
        Ok(())
    }
}

fn not_utf8(line: usize) -> String {
    format!("line {line} is not UTF-8 text; save the file with that encoding")
}

fn check_width(line: &Line, width: usize, delimiter: Delimiter) -> Result<()> {
    ensure!(
        line.fields.len() == width,
        "line {} has {} field(s) where the others have {width}, split at each {}; mend it, start it with #, or set `skip` or `delimiter`",
        line.number,
        line.fields.len(),
        delimiter.name
    );
    Ok(())
}
