//! Sums of chosen rows: how overlaps and fields follow the spins that flip.

use crate::matrix::Entries;
use crate::{Field, Isa, Matrix};

impl Matrix {
    /// Adds 2^`shift` × (the rows `plus` − the rows `minus`) to `sums`.
    pub fn add_rows<F: Field>(&self, isa: Isa, plus: &[u32], minus: &[u32], shift: u32, sums: &mut [F]) {
        let sums = &mut sums[..self.stride()];
        let fitting = |limit: i32| (limit as u32 / self.bound) as usize;
        let rows = |run: usize| Rows { plus, minus, shift: shift % 16, run: run.min(64) };
        let (short, long) = (fitting(i16::MAX.into()), fitting(i32::MAX));
        match &self.entries {
            Entries::Narrow(entries) => add::<_, i16, F>(isa, entries, rows(short), sums),
            Entries::Medium(entries) if short >= 4 => add::<_, i16, F>(isa, entries, rows(short), sums),
            Entries::Medium(entries) => add::<_, i32, F>(isa, entries, rows(long), sums),
            Entries::Wide(entries) if long >= 4 => add::<_, i32, F>(isa, entries, rows(long), sums),
            Entries::Wide(entries) => add::<_, i64, F>(isa, entries, rows(usize::MAX), sums),
        }
    }
}

/// Rows of up to this many bytes end before the processor notices that they are being read, so they are fetched ahead.
#[cfg(target_arch = "x86_64")]
const SHORT_ROW: usize = 1024;

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn prefetch<T>(line: &[T]) {
    // SAFETY: every x86-64 processor has SSE, and a prefetch reads nothing.
    unsafe { std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(line.as_ptr().cast()) }
}

/// Rows are summed in a narrow type, `run` at a time so that it cannot overflow.
#[derive(Clone, Copy)]
struct Rows<'a> {
    plus: &'a [u32],
    minus: &'a [u32],
    shift: u32,
    run: usize,
}

fn add<T: Copy + Into<i64>, Partial: Field, F: Field>(isa: Isa, entries: &[T], rows: Rows, sums: &mut [F]) {
    let (mut plus, mut minus) = (rows.plus, rows.minus);
    while !plus.is_empty() || !minus.is_empty() {
        let (now_plus, now_minus);
        (now_plus, plus) = plus.split_at(plus.len().min(rows.run));
        (now_minus, minus) = minus.split_at(minus.len().min(rows.run - now_plus.len()));
        add_run(isa, entries, Rows { plus: now_plus, minus: now_minus, ..rows }, sums, Partial::default());
    }
}

kernel! {
    fn add_run[T: Copy + Into<i64>, Partial: Field, F: Field](entries: &[T], rows: Rows, sums: &mut [F], zero: Partial) {
        #[cfg(target_arch = "x86_64")]
        for &row in rows.plus.iter().chain(rows.minus).filter(|_| size_of::<T>() * sums.len() <= SHORT_ROW) {
            for line in entries[row as usize * sums.len()..][..sums.len()].chunks(64 / size_of::<T>()) {
                prefetch(line);
            }
        }
        let mut first = 0;
        while first < sums.len() {
            first += match sums.len() - first {
                128.. if Partial::BITS == 16 => add_tile(entries, rows, first, sums, [zero; 128]),
                64.. => add_tile(entries, rows, first, sums, [zero; 64]),
                _ => add_tile(entries, rows, first, sums, [zero; 32]),
            };
        }
    }
}

/// A tile of columns is narrow enough to stay in registers.
#[inline(always)]
fn add_tile<T: Copy + Into<i64>, Partial: Field, F: Field, const WIDTH: usize>(
    entries: &[T],
    rows: Rows,
    first: usize,
    sums: &mut [F],
    mut tile: [Partial; WIDTH],
) -> usize {
    let stride = sums.len();
    for &row in rows.plus {
        let row = &entries[row as usize * stride + first..][..WIDTH];
        for column in 0..WIDTH {
            tile[column] = tile[column].plus(row[column].into());
        }
    }
    for &row in rows.minus {
        let row = &entries[row as usize * stride + first..][..WIDTH];
        for column in 0..WIDTH {
            tile[column] = tile[column].plus(-row[column].into());
        }
    }
    for (sum, partial) in sums[first..first + WIDTH].iter_mut().zip(tile) {
        *sum = sum.plus(partial.into() << rows.shift);
    }
    WIDTH
}
