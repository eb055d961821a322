use std::borrow::Cow;
use std::hint::black_box;

use hebbflow_errors::{Measurement, Uncertainty};

use crate::{Column, Entries, Entry, Error, Name, PlainRow, Role, STATUS, Value, same_name};

/// Part of a stored model.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub name: Name,
    pub shape: Vec<usize>,
    pub values: Vec<i32>,
}

/// A file that a cell's program wrote.
#[derive(Clone, Debug, PartialEq)]
pub struct WrittenFile {
    /// Relative, with `/` between its parts.
    pub path: String,
    pub bytes: Vec<u8>,
}

/// What a program leaves beside its values.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attachments {
    pub files: Vec<WrittenFile>,
    /// Its standard error. It may hold times and dates, so it is no part of the result.
    pub messages: String,
    /// How long its work took, if the cell also waited for something else, such as Python's start. It is not stored.
    pub seconds: Option<f64>,
}

/// What a cell gives: one row, or several if its kind adds or spans an axis. A column that a row leaves out
/// is null there. Names that start with `_` stay out of the table, unless they are declared.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Output {
    /// Values that were given one by one, row after row.
    pub entries: Entries,
    /// Whole columns, of one length. If there are any, every entry holds for all their rows.
    pub columns: Vec<Column>,
    pub arrays: Vec<Array>,
    /// Boxed, since few of a million cells have any.
    pub attachments: Option<Box<Attachments>>,
}

/// Goes through cells, and has the processor fetch the outputs of several at a time. Thousands of outputs do not fit
/// in its cache, and waiting for each in turn takes longer than any use of it.
pub fn fetching<T>(cells: &[T], output: impl Fn(&T) -> &Output) -> impl Iterator<Item = &T> {
    const AT_ONCE: usize = 16;
    cells.chunks(AT_ONCE).flat_map(move |cells| {
        black_box(cells.iter().fold(0, |any, cell| any | output(cell).entries.len()));
        cells.iter().for_each(|cell| output(cell).entries.touch());
        cells
    })
}

/// Each output's number of this name, if it has one. Those that share their names share the search.
pub fn numbers_named(outputs: &[&Output], name: &str) -> impl Iterator<Item = Option<f64>> {
    let mut last: Option<(&PlainRow, Option<usize>)> = None;
    outputs.iter().map(move |output| {
        let Some(row) = output.entries.plain() else { return output.get(name)?.value.number() };
        let known = last.filter(|(last, _)| last.shares_names_with(row));
        let place = known.map_or_else(|| row.place_of(name), |(_, place)| place);
        last = Some((row, place));
        Some(row.numbers()[place?].value())
    })
}

/// Outputs are numbers or text, so a flag becomes 0 or 1.
#[inline]
fn plain(value: Value) -> Value {
    match value {
        Value::Flag(flag) => f64::from(flag).into(),
        Value::Null | Value::Number(_) | Value::Text(_) => value,
        nested => nested.to_string().as_str().into(),
    }
}

impl Output {
    /// A row of nulls, for a value that does not exist. Unlike a failure, it is cached.
    pub fn null(cause: &str) -> Output {
        let mut output = Output::default();
        output.status(cause);
        output
    }

    #[inline]
    pub fn rows(&self) -> usize {
        match (self.columns.first(), self.entries.listed().last()) {
            (Some(column), _) => column.len(),
            (None, last) => last.map_or(1, |entry| entry.row as usize + 1),
        }
    }

    /// Whether it has nothing but a status.
    #[inline]
    pub fn is_blank(&self) -> bool {
        self.entries.plain().is_none()
            && self.columns.is_empty()
            && self.entries.listed().iter().all(|entry| entry.name == STATUS && entry.row == 0)
    }

    pub fn files(&self) -> &[WrittenFile] {
        self.attachments.as_ref().map_or(&[], |attachments| &attachments.files)
    }

    /// The first entry of this name.
    #[inline]
    pub fn get(&self, name: &str) -> Option<Cow<'_, Entry>> {
        self.entries.get(name)
    }

    /// The same entry's text, if it is one.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.entries.listed().iter().find(|entry| same_name(entry.name, name))?.value.text()
    }

    /// One cell's rows, from outputs of one row each.
    pub fn from_rows(rows: impl IntoIterator<Item = Output>) -> Output {
        let mut entries = Entries::default();
        for (mut output, row) in rows.into_iter().zip(0..) {
            if output.entries.is_empty() {
                output.status("");
            }
            output.entries.iter().for_each(|entry| entries.add(Entry { row, ..entry.into_owned() }));
        }
        Output { entries, ..Default::default() }
    }

    pub fn from_columns(columns: impl IntoIterator<Item = Column>) -> Output {
        let mut output = Output::default();
        for mut column in columns {
            if column.values.levels().any(|value| plain(value.clone()) != *value) {
                column.values = column.values.iter().map(plain).collect();
            }
            output.columns.push(column);
        }
        // As entries, one row is open to whatever else reads the cache.
        let is_plain = |column: &Column| {
            matches!(column.role, Role::Output | Role::Status) || column.role.is_parameter()
        };
        if output.rows() == 1 && output.columns.iter().all(is_plain) {
            let given =
                std::mem::take(&mut output.columns).into_iter().filter(|column| !column.values.is_null(0));
            given.for_each(|column| {
                output.add(column.name, column.values.get(0), column.errors.get(0).into_owned())
            });
        }
        output
    }

    /// Says why values of this row are null, or in doubt. The first cause stays.
    pub fn status(&mut self, cause: &str) {
        if self.get(STATUS).is_none() {
            self.add(STATUS, cause.into(), Uncertainty::UNKNOWN.into());
        }
    }

    /// A value in which no noise is left.
    #[inline]
    pub fn exact(&mut self, name: Name, value: impl Into<Value>) {
        match value.into() {
            Value::Number(number) => self.add_number(name, number, Uncertainty::EXACT),
            other => self.add(name, plain(other), Uncertainty::EXACT.into()),
        }
    }

    /// A random value, whose error is independent of every other's, or unknown.
    #[inline]
    pub fn measured(&mut self, name: Name, value: f64, error: Option<f64>) {
        self.add_number(name, value, Uncertainty::estimated(error));
    }

    /// A value with its fluctuation, which the next stage can combine with others.
    pub fn fluctuating(&mut self, name: Name, measurement: &Measurement) {
        self.add(name, measurement.value.into(), measurement.into());
    }

    #[cold]
    fn add_null(&mut self, name: Name) {
        self.status(&format!("{name} has no finite value"));
    }

    #[inline(always)]
    fn add_number(&mut self, name: Name, number: f64, uncertainty: Uncertainty) {
        match Value::from(number) {
            Value::Number(number) => self.entries.add_number(name, number, uncertainty),
            _ => self.add_null(name),
        }
    }

    fn add(&mut self, name: Name, value: Value, error: Error) {
        if value.is_null() {
            return self.add_null(name);
        }
        let error = if value.number().is_some() { error } else { Uncertainty::UNKNOWN.into() };
        self.entries.add(Entry { row: self.entries.last_row(), name, value, error });
    }
}
