//! Sums of chosen rows: how overlaps and fields follow the spins that flip.

use crate::matrix::Entries;
use crate::prefetch::fetch;
use crate::{Field, Isa, Matrix};

/// Rows to add, rows to take away, and the sums that they go to.
pub struct Change<'a, F> {
    pub plus: &'a [u32],
    pub minus: &'a [u32],
    pub sums: &'a mut [F],
}

impl Matrix {
    /// Adds 2^`shift` × (the rows `plus` − the rows `minus`) to `sums`.
    pub fn add_rows<F: Field>(&self, isa: Isa, plus: &[u32], minus: &[u32], shift: u32, sums: &mut [F]) {
        self.add_rows_to_all(isa, &mut [Change { plus, minus, sums }], shift);
    }

    /// The same for several sums, a few columns at a time, so that one trip from memory serves all.
    pub fn add_rows_to_all<F: Field>(&self, isa: Isa, changes: &mut [Change<F>], shift: u32) {
        let fitting = |limit: i32| (limit as u32 / self.bound) as usize;
        let plan = |run: usize| Plan {
            stride: self.stride(),
            columns: self.columns().next_multiple_of(32),
            shift,
            run,
        };
        let (short, long) = (fitting(i16::MAX.into()), fitting(i32::MAX));
        match &self.entries {
            Entries::Narrow(entries) => add(isa, entries, plan(short), changes, 0_i16),
            Entries::Medium(entries) if short >= 4 => add(isa, entries, plan(short), changes, 0_i16),
            Entries::Medium(entries) => add(isa, entries, plan(long), changes, 0_i32),
            Entries::Wide(entries) if long >= 4 => add(isa, entries, plan(long), changes, 0_i32),
            Entries::Wide(entries) => add(isa, entries, plan(usize::MAX), changes, 0_i64),
        }
    }
}

/// Rows are summed in a narrow type, `run` at a time so that it cannot overflow.
#[derive(Clone, Copy)]
struct Plan {
    stride: usize,
    columns: usize,
    shift: u32,
    run: usize,
}

kernel! {
    fn add[T: Copy + Into<i64>, Partial: Field, F: Field](entries: &[T], plan: Plan, changes: &mut [Change<F>], zero: Partial) {
        let mut first = 0;
        while first < plan.columns {
            first += match plan.columns - first {
                128.. if Partial::BITS == 16 => add_tile(entries, plan, first, changes, [zero; 128]),
                64.. => add_tile(entries, plan, first, changes, [zero; 64]),
                _ => add_tile(entries, plan, first, changes, [zero; 32]),
            };
        }
    }
}

/// A tile of columns is narrow enough to stay in registers.
#[inline(always)]
fn add_tile<T: Copy + Into<i64>, Partial: Field, F: Field, const WIDTH: usize>(
    entries: &[T],
    plan: Plan,
    first: usize,
    changes: &mut [Change<F>],
    zeros: [Partial; WIDTH],
) -> usize {
    // Rows of bytes are factors, scattered over a whole layer; the others are close together.
    let fetch_ahead = |rows: &[u32], place: usize| {
        if size_of::<T>() == 1 {
            let row = rows[(place + 12).min(rows.len() - 1)] as usize;
            fetch(entries.as_ptr().wrapping_add(row * plan.stride + first), WIDTH);
        }
    };
    for change in changes {
        let (mut plus, mut minus) = (change.plus, change.minus);
        while !plus.is_empty() || !minus.is_empty() {
            let (now_plus, now_minus, mut tile);
            (now_plus, plus) = plus.split_at(plus.len().min(plan.run));
            ((now_minus, minus), tile) = (minus.split_at(minus.len().min(plan.run - now_plus.len())), zeros);
            for (place, &row) in now_plus.iter().enumerate() {
                let row = &entries[row as usize * plan.stride + first..][..WIDTH];
                fetch_ahead(now_plus, place);
                for column in 0..WIDTH {
                    tile[column] = tile[column].plus(row[column].into());
                }
            }
            for (place, &row) in now_minus.iter().enumerate() {
                let row = &entries[row as usize * plan.stride + first..][..WIDTH];
                fetch_ahead(now_minus, place);
                for column in 0..WIDTH {
                    tile[column] = tile[column].plus(-row[column].into());
                }
            }
            for (sum, partial) in change.sums[first..first + WIDTH].iter_mut().zip(tile) {
                *sum = sum.plus(partial.into() << (plan.shift % 16));
            }
        }
    }
    WIDTH
}
