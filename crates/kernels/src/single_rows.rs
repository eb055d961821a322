//! One row at a time. The functions without an [`Isa`] are plain loops, which take that of the [`Isa::run`] around them.

use crate::isa::keep_loop_scalar;
use crate::matrix::{Entries, with_entries};
use crate::{Field, Isa, Matrix};

impl Matrix {
    /// A row times a vector that is as long as its stride.
    #[inline(always)]
    pub fn row_times<F: Field>(&self, row: usize, vector: &[F]) -> F {
        let span = self.span(&(row..row.wrapping_add(1)));
        let vector = &vector[..self.stride()];
        let mut sum = F::default();
        with_entries!(&self.entries, entries => for (&entry, &value) in entries[span].iter().zip(vector) {
            sum = sum.plus(i64::from(entry).wrapping_mul(value.into()));
        });
        sum
    }

    /// A row times itself.
    #[inline(always)]
    pub fn row_square<F: Field>(&self, row: usize) -> F {
        let span = self.span(&(row..row.wrapping_add(1)));
        let mut sum = F::default();
        with_entries!(&self.entries, entries => for &entry in &entries[span] {
            sum = sum.plus(i64::from(entry) * i64::from(entry));
        });
        sum
    }

    /// Adds `factor` times a row to sums that are as long as its stride.
    #[inline(always)]
    pub fn add_row_times<F: Field>(&self, row: usize, factor: i32, sums: &mut [F]) {
        let span = self.span(&(row..row.wrapping_add(1)));
        let lines = sums[..self.columns().next_multiple_of(32)].as_chunks_mut::<32>().0;
        with_entries!(&self.entries, entries => for (sums, &entries) in lines.iter_mut().zip(entries[span].as_chunks::<32>().0) {
            for column in 0..32 {
                sums[column] = sums[column].plus(i64::from(entries[column]) * i64::from(factor));
            }
            keep_loop_scalar();
        });
    }

    /// A row's entries from the column `first` on.
    #[inline(always)]
    pub fn row_part<const COUNT: usize>(&self, row: usize, first: usize) -> [f64; COUNT] {
        let span = self.span(&(row..row.wrapping_add(1)));
        let mut part = [0.0; COUNT];
        with_entries!(&self.entries, entries => for (value, &entry) in part.iter_mut().zip(&entries[span][first..][..COUNT]) {
            *value = entry.into();
        });
        part
    }

    /// A row with its padding.
    pub fn row_as_vector<F: Field>(&self, isa: Isa, row: usize) -> Vec<F> {
        let span = self.span(&(row..row.wrapping_add(1)));
        let mut vector = vec![F::default(); self.stride()];
        with_entries!(&self.entries, entries => widen(isa, &entries[span], &mut vector));
        vector
    }

    /// [`Matrix::set`] in vector code.
    pub fn set_slice(&mut self, isa: Isa, row: usize, first: usize, values: &[i32]) {
        isa.run(
            #[inline(always)]
            || self.set(row, first, values.iter().copied()),
        );
    }
}

kernel! {
    fn widen[T: Field, F: Field](entries: &[T], vector: &mut [F]) {
        for (value, &entry) in vector.iter_mut().zip(entries) {
            *value = F::wrap(entry.into());
        }
    }
}
