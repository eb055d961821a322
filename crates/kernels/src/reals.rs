//! Sums of floats, each in an order that no instruction set changes.

use std::ops::Range;

use crate::matrix::{Entries, with_entries};
use crate::prefetch::fetch;
use crate::register::Register;
use crate::{Isa, Matrix};

/// The sums that [`add_weighted`] makes come in whole tiles of so many.
pub const REAL_TILE: usize = 16;
/// Rows are far apart, and are fetched this many before their turn.
const AHEAD: usize = 16;

kernel! {
    /// Σ aᵢbᵢ over the shorter of the two, in 16 running sums that are then added half to half.
    pub fn dot[T: Copy + Into<f64>](a: &[T], b: &[f64]) -> f64 {
        let length = a.len().min(b.len());
        let (a_sixteens, a_rest) = a[..length].as_chunks::<16>();
        let (b_sixteens, b_rest) = b[..length].as_chunks::<16>();
        let mut sums = [0.0; 16];
        for (a, b) in a_sixteens.iter().zip(b_sixteens) {
            for lane in 0..16 {
                sums[lane] += a[lane].into() * b[lane];
            }
        }
        let mut sums = std::hint::black_box(sums);
        for half in [8, 4, 2, 1] {
            for lane in 0..half {
                sums[lane] += sums[half + lane];
            }
        }
        a_rest.iter().zip(b_rest).fold(sums[0], |sum, (&a, b)| sum + a.into() * b)
    }
}

kernel! {
    /// Adds `weights[j]` × `values[j·stride + k]` to each `sums[k]`, for one j after another. So rows may overlap.
    pub fn add_weighted(weights: &[f64], values: &[f64], stride: usize, sums: &mut [f64]) {
        assert!(sums.len().is_multiple_of(REAL_TILE));
        let (wide, rest) = sums.as_chunks_mut::<{ 2 * REAL_TILE }>();
        for (tile, sums) in wide.iter_mut().enumerate() {
            add_tile(weights, &values[(2 * REAL_TILE * tile).min(values.len())..], stride, sums);
        }
        if let Some(sums) = rest.first_chunk_mut::<REAL_TILE>() {
            add_tile(weights, &values[(2 * REAL_TILE * wide.len()).min(values.len())..], stride, sums);
        }
    }
}

#[inline(always)]
fn add_tile<const WIDTH: usize>(weights: &[f64], values: &[f64], stride: usize, sums: &mut [f64; WIDTH]) {
    let mut tile = *sums;
    for (row, weight) in weights.iter().enumerate() {
        let values = &values[row * stride..][..WIDTH];
        for column in 0..WIDTH {
            tile[column] += weight * values[column];
        }
    }
    *sums = tile;
}

impl Matrix {
    /// The [`dot`] of a row and some numbers.
    pub fn row_dot(&self, isa: Isa, row: usize, values: &[f64]) -> f64 {
        let span = self.span(&(row..row.wrapping_add(1)));
        with_entries!(&self.entries, entries => dot(isa, &entries[span], values))
    }

    /// Sets `sums[c][k]` to Σ `weights[c][j]` × (entry j, `first + k`), for one j of `rows` after another.
    pub fn weighted_rows(
        &self,
        isa: Isa,
        rows: Range<usize>,
        first: usize,
        weights: &[&[f32]],
        sums: &mut [[f32; 32]],
    ) {
        assert!(first.saturating_add(32) <= self.stride() && weights.len() == sums.len());
        let span = self.span(&rows);
        with_entries!(&self.entries, entries => {
            let columns = Columns { entries: &entries[span], stride: self.stride(), rows, first };
            weigh_columns(isa, &columns, weights, sums)
        })
    }
}

/// 32 columns of some rows.
struct Columns<'a, T> {
    /// Of those rows, in full.
    entries: &'a [T],
    stride: usize,
    rows: Range<usize>,
    first: usize,
}

kernel! {
    /// Takes as many vectors at a time as have room for their sums in the registers.
    fn weigh_columns[T: Copy + Into<i32>](columns: &Columns<T>, weights: &[&[f32]], sums: &mut [[f32; 32]]), with R {
        let mut done = 0;
        while done < sums.len() {
            let weights = &weights[done..];
            let sums = &mut sums[done..];
            // SAFETY: `R` is this function's instruction set.
            done += unsafe {
                match sums.len() {
                    8.. if R::BYTES == 64 => weigh_together::<R, T, 8>(columns, weights, sums),
                    4.. if R::BYTES == 64 => weigh_together::<R, T, 4>(columns, weights, sums),
                    2.. if R::BYTES >= 32 => weigh_together::<R, T, 2>(columns, weights, sums),
                    _ => weigh_together::<R, T, 1>(columns, weights, sums),
                }
            };
        }
    }
}

/// # Safety
/// The processor must have `R`'s instruction set.
#[inline(always)]
unsafe fn weigh_together<R: Register, T: Copy + Into<i32>, const COUNT: usize>(
    columns: &Columns<T>,
    weights: &[&[f32]],
    sums: &mut [[f32; 32]],
) -> usize {
    let mut own = [&[][..]; COUNT];
    for vector in 0..COUNT {
        own[vector] = &weights[vector][columns.rows.start..][..columns.rows.len()];
    }
    let parts = 128 / R::BYTES;
    assert!(columns.first.saturating_add(32) <= columns.stride);
    assert!(columns.rows.len().checked_mul(columns.stride) == Some(columns.entries.len()));
    // SAFETY: the caller has `R`. The assertions keep each row's columns within the entries. So many parts are the 128
    // bytes of `whole` and of each of the sums, and each vector was cut to a weight for every row.
    unsafe {
        let mut tiles = [[R::splat(0); 8]; COUNT];
        for row in 0..columns.rows.len() {
            let entries =
                &*columns.entries.as_ptr().add(row * columns.stride + columns.first).cast::<[T; 32]>();
            fetch(entries.as_ptr().wrapping_add(AHEAD * columns.stride), 32);
            let mut whole = [0_i32; 32];
            for column in 0..32 {
                whole[column] = entries[column].into();
            }
            #[expect(clippy::needless_range_loop, reason = "the part is the inner index of every tile")]
            for part in 0..parts {
                let floats = R::load(whole.as_ptr().byte_add(part * R::BYTES)).ints_to_floats();
                for vector in 0..COUNT {
                    let weight = R::splat_int(own[vector].get_unchecked(row).to_bits() as i32);
                    tiles[vector][part] = tiles[vector][part].add_floats(weight.mul_floats(floats));
                }
            }
        }
        for vector in 0..COUNT {
            for (part, tile) in tiles[vector].iter().enumerate().take(parts) {
                tile.store(sums[vector].as_mut_ptr().byte_add(part * R::BYTES));
            }
        }
    }
    COUNT
}
