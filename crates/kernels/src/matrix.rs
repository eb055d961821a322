use std::ops::Range;
use std::sync::OnceLock;

use crate::multiplier::Pair;
use crate::{Isa, Screen};

/// The integer that holds fields: `i32` where their worst case fits, else `i64`.
pub trait Field: Copy + Default + Ord + Into<i64> + std::fmt::Debug + Send + Sync + 'static {
    const BITS: u32;
    /// Keeps the low bits. Partial sums may wrap, since the final one fits.
    fn wrap(value: i64) -> Self;
    fn to_f32(self) -> f32;

    #[inline(always)]
    fn plus(self, other: i64) -> Self {
        Self::wrap(self.into().wrapping_add(other))
    }
}

macro_rules! field {
    ($($type:ty),*) => {$(
        impl Field for $type {
            const BITS: u32 = <$type>::BITS;

            #[inline(always)]
            fn wrap(value: i64) -> Self {
                value as $type
            }

            #[inline(always)]
            fn to_f32(self) -> f32 {
                self as f32
            }
        }
    )*};
}
field!(i8, i16, i32, i64);

pub(crate) enum Entries {
    Narrow(Vec<i8>),
    Medium(Vec<i16>),
    Wide(Vec<i32>),
}

/// Runs the same code for each width of entry.
macro_rules! with_entries {
    ($entries:expr, $name:ident => $body:expr) => {
        match $entries {
            Entries::Narrow($name) => $body,
            Entries::Medium($name) => $body,
            Entries::Wide($name) => $body,
        }
    };
}
pub(crate) use with_entries;

/// Integers in rows, held in the narrowest type that fits them and padded with zeros.
pub struct Matrix {
    rows: usize,
    columns: usize,
    /// There are `rows` × `stride` entries.
    stride: usize,
    pub(crate) bound: u32,
    pub(crate) entries: Entries,
    screen: OnceLock<Option<Screen>>,
    /// What a [`crate::Multiplier`] has packed.
    pub(crate) panels: OnceLock<Option<Vec<Pair>>>,
}

/// Whole registers, and never a multiple of 512 bytes, whose rows would all compete for the same places in the cache.
fn stride(columns: usize) -> usize {
    let whole = columns.checked_next_multiple_of(32).expect("the matrix is too wide");
    if whole >= 512 && whole.is_multiple_of(256) { whole + 32 } else { whole }
}

kernel! {
    /// It is 0 if there are no values.
    pub fn largest_size(values: &[i32]) -> u32 {
        values.iter().fold(0, |largest, value| largest.max(value.unsigned_abs()))
    }
}

impl Matrix {
    /// A matrix of zeros, for entries of size at most `bound`.
    pub fn zeros(rows: usize, columns: usize, bound: u32) -> Matrix {
        let stride = stride(columns);
        let length = rows.checked_mul(stride).expect("the matrix is too large");
        let entries = match Matrix::entry_bytes(bound) {
            1 => Entries::Narrow(vec![0; length]),
            2 => Entries::Medium(vec![0; length]),
            _ => Entries::Wide(vec![0; length]),
        };
        Matrix {
            rows,
            columns,
            stride,
            bound: bound.max(1),
            entries,
            screen: OnceLock::new(),
            panels: OnceLock::new(),
        }
    }

    /// From entries row after row.
    pub fn from_rows(columns: usize, values: &[i32]) -> Matrix {
        assert!(columns > 0 && values.len().is_multiple_of(columns), "the values make no whole rows");
        let mut matrix = Matrix::zeros(values.len() / columns, columns, largest_size(Isa::active(), values));
        with_entries!(&mut matrix.entries, entries => {
            for (row, values) in entries.chunks_exact_mut(matrix.stride).zip(values.chunks_exact(columns)) {
                row.iter_mut().zip(values).for_each(|(entry, &value)| *entry = value as _);
            }
        });
        matrix
    }

    pub fn entry_bytes(bound: u32) -> usize {
        match bound {
            0..=127 => 1,
            128..=32_767 => 2,
            _ => 4,
        }
    }

    /// Writes part of a row, from the column `first` on. It panics if a value is beyond the bound.
    #[inline(always)]
    pub fn set(&mut self, row: usize, first: usize, values: impl Iterator<Item = i32>) {
        let span = self.span(&(row..row.wrapping_add(1)));
        let columns = self.columns;
        let largest = with_entries!(self.entries_to_change(), entries => Isa::active().run(
            #[inline(always)]
            || {
                let mut largest = 0;
                for (entry, value) in entries[span][first..columns].iter_mut().zip(values) {
                    largest = value.unsigned_abs().max(largest);
                    *entry = value as _;
                }
                largest
            },
        ));
        assert!(largest <= self.bound, "an entry of size {largest} is beyond the matrix's bound");
    }

    #[inline]
    pub fn get(&self, row: usize, column: usize) -> i64 {
        assert!(row < self.rows && column < self.stride);
        with_entries!(&self.entries, entries => entries[row * self.stride + column].into())
    }

    /// Writes part of a row times a factor, from the column `first` on, for as long as both last.
    pub fn read_scaled(&self, row: usize, first: usize, factor: f64, values: &mut [f64]) {
        let span = self.span(&(row..row.wrapping_add(1)));
        with_entries!(&self.entries, entries => {
            for (value, &entry) in values.iter_mut().zip(&entries[span][first..self.columns]) {
                *value = f64::from(entry) * factor;
            }
        });
    }

    /// The entries, row after row.
    pub fn to_rows(&self) -> Vec<i32> {
        let mut values = Vec::with_capacity(self.rows * self.columns);
        with_entries!(&self.entries, entries => for row in entries.chunks_exact(self.stride()) {
            values.extend(row[..self.columns].iter().map(|&entry| i64::from(entry) as i32));
        });
        values
    }

    /// Drops what was packed from them.
    pub(crate) fn entries_to_change(&mut self) -> &mut Entries {
        self.screen.take();
        self.panels.take();
        &mut self.entries
    }

    pub fn bytes(&self) -> usize {
        self.rows * self.stride() * Matrix::entry_bytes(self.bound)
    }

    /// Packed on first use, once for all threads.
    pub fn screen(&self) -> Option<&Screen> {
        self.screen.get_or_init(|| Screen::new(Isa::active(), self)).as_ref()
    }

    #[inline]
    pub fn rows(&self) -> usize {
        self.rows
    }

    #[inline]
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// No entry is larger in size.
    pub fn bound(&self) -> u32 {
        self.bound
    }

    /// The length of a row with its padding. Vectors that meet rows are at least this long.
    #[inline]
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// Where some rows are among the entries. It panics if the matrix lacks them.
    #[inline]
    pub(crate) fn span(&self, rows: &Range<usize>) -> Range<usize> {
        assert!(rows.start <= rows.end && rows.end <= self.rows, "the matrix has no such rows");
        rows.start * self.stride..rows.end * self.stride
    }
}
