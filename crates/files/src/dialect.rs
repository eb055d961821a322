//! What the user says about a file, and how messages point into it.

use std::fmt;

use hebbflow_api::Value;

/// In the order that they are tried. Spaces and tabs in any number count as one `space`.
pub const DELIMITERS: [&str; 5] = ["tab", "semicolon", "comma", "bar", "space"];

/// Whatever is unset is told from the file's content.
#[derive(Clone, Debug, Default)]
pub struct Dialect {
    /// One of [`DELIMITERS`].
    pub delimiter: Option<String>,
    pub decimal_comma: Option<bool>,
    /// Lines at the top.
    pub skip: usize,
    /// Whether the first line holds names.
    pub header: Option<bool>,
    /// The names of the columns, in place of any header.
    pub columns: Vec<String>,
    /// The columns that are text, whatever they look like.
    pub text: Vec<String>,
    /// Names or indices. An empty list says that every column is wanted.
    pub leave_out: Option<Vec<Value>>,
    /// The one to read of an `.npz` file.
    pub array: Option<String>,
}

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
