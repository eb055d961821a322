//! The one way into a file, whatever its format and whatever it is read for.

use anyhow::{Result, bail, ensure};
use hebbflow_api::Values;

use crate::dialect::Dialect;
use crate::text::Text;
use crate::{idx, npy, npz, parquet_table};

const MOST_ROWS: usize = 5_000_000;
pub const MOST_ENTRIES: usize = 1_000_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Table,
    /// Rows of numbers. `may_count` is false where a row of data cannot be 0, 1, 2, 3….
    Rows {
        may_count: bool,
    },
    Labels,
}

impl Purpose {
    /// Of a file once it is unpacked.
    pub fn most_mebibytes(self) -> usize {
        if self == Purpose::Table { 256 } else { 512 }
    }

    pub fn check_size(self, rows: usize, columns: usize) -> Result<()> {
        const MOST_COLUMNS: usize = 1000;
        const MOST_VALUES: usize = 25_000_000;
        match self {
            Purpose::Table => ensure!(
                columns <= MOST_COLUMNS && rows.saturating_mul(columns) <= MOST_VALUES,
                "a table may have {MOST_COLUMNS} columns and {MOST_VALUES} values; keep only those that are needed"
            ),
            Purpose::Rows { .. } | Purpose::Labels => ensure!(
                rows <= MOST_ROWS && columns <= MOST_ENTRIES,
                "there may be {MOST_ROWS} rows of {MOST_ENTRIES} entries; keep only those that are needed"
            ),
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Npz,
    Parquet,
    Npy,
    Idx,
    Text,
}

impl Format {
    pub fn of(bytes: &[u8]) -> Format {
        match bytes {
            _ if npz::is_archive(bytes) => Format::Npz,
            [b'P', b'A', b'R', b'1', ..] => Format::Parquet,
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Format::Npy,
            [0, 0, ..] => Format::Idx,
            _ => Format::Text,
        }
    }
}

pub enum Source<'a> {
    Text(Text<'a>),
    Grid(Grid<'a>),
    Columns(Columns),
}

/// Appends the numbers of one row.
pub type ReadRow<'a> = Box<dyn Fn(usize, &mut Vec<f64>) + 'a>;

/// An array of numbers. Its dimensions after the first are flattened, the last fastest.
pub struct Grid<'a> {
    pub shape: Shape,
    /// Whether its type holds only whole numbers, and so neither NaN nor infinity.
    pub is_whole: bool,
    pub is_single_precision: bool,
    pub read_row: ReadRow<'a>,
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub rows: usize,
    pub width: usize,
    pub dimensions: usize,
}

/// A file that keeps each column apart, so that one that is not wanted need not be read.
pub struct Columns {
    pub rows: usize,
    pub list: Vec<StoredColumn>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ReadAs {
    Stored,
    /// Where the format can, so that a long whole number keeps every digit.
    Text,
}

pub struct StoredColumn {
    pub name: String,
    /// pandas labels rows with it.
    pub is_index: bool,
    pub is_single_precision: bool,
    pub read: Box<dyn Fn(ReadAs) -> Result<Values>>,
}

impl<'a> Source<'a> {
    /// The bytes are no longer gzipped.
    pub fn open(bytes: &'a [u8], dialect: &Dialect, purpose: Purpose) -> Result<Source<'a>> {
        let format = Format::of(bytes);
        ensure!(format == Format::Npz || dialect.array.is_none(), "it is no .npz file; remove `array`");
        let source = match format {
            Format::Npz => npz::open(bytes, dialect, purpose)?,
            Format::Parquet => Source::Columns(parquet_table::open(bytes, purpose)?),
            Format::Npy => npy::open(bytes.into(), purpose)?,
            Format::Idx => Source::Grid(idx::open(bytes, purpose)?),
            Format::Text => return Text::open(bytes, dialect, purpose).map(Source::Text),
        };
        let Dialect { delimiter: None, decimal_comma: None, skip: 0, .. } = dialect else {
            bail!("it is not text, and has no lines; remove `delimiter`, `decimal` and `skip`")
        };
        let has_names = !source.names().is_empty();
        ensure!(dialect.header.is_none_or(|said| said == has_names), "it is not text; remove `header`");
        Ok(source)
    }

    pub fn width(&self) -> usize {
        match self {
            Source::Text(text) => text.width,
            Source::Grid(grid) => grid.shape.width,
            Source::Columns(columns) => columns.list.len(),
        }
    }

    /// Empty if the file gives none.
    pub fn names(&self) -> Vec<String> {
        match self {
            Source::Text(text) => text.names.clone(),
            Source::Columns(Columns { list, .. }) if list.iter().any(|column| !column.name.is_empty()) => {
                list.iter().map(|column| column.name.clone()).collect()
            }
            Source::Grid(_) | Source::Columns(_) => Vec::new(),
        }
    }
}

impl Shape {
    /// Once a binary array's header is known to agree with the bytes that follow it.
    pub fn checked(shape: &[u64], entry_bytes: usize, found: usize, purpose: Purpose) -> Result<Shape> {
        let Some((&rows, rest)) = shape.split_first() else { bail!("it holds one number, not an array") };
        let width = rest.iter().fold(1, |width: u64, &length| width.saturating_mul(length));
        ensure!(rows > 0 && width > 0, "its shape is {shape:?}, so it is empty");
        let checked = Shape { rows: rows.try_into()?, width: width.try_into()?, dimensions: shape.len() };
        if let Err(limit) = purpose.check_size(checked.rows, checked.width) {
            bail!("its shape is {shape:?}, and {limit}");
        }
        let promised = (rows * width).saturating_mul(entry_bytes as u64);
        let cause = if (found as u64) < promised { "it is cut short" } else { "something is appended to it" };
        ensure!(
            promised == found as u64,
            "{cause}: the shape {shape:?} needs {promised} bytes, and {found} follow the header; fetch or save it again"
        );
        Ok(checked)
    }
}

impl Grid<'_> {
    pub fn columns(&self) -> Vec<Values> {
        let mut columns = vec![Vec::new(); self.shape.width];
        let mut numbers = Vec::new();
        for row in 0..self.shape.rows {
            (self.read_row)(row, &mut numbers);
            columns.iter_mut().zip(numbers.drain(..)).for_each(|(column, number)| column.push(number));
        }
        columns.into_iter().map(Values::from).collect()
    }
}
