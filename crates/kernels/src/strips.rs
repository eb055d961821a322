//! The product of real matrices. Every entry is summed in the order of the rows, whatever the registers' width.

use crate::register::Register;

/// One row of a narrow panel of columns.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(64))]
pub struct Strip(pub [f64; Strip::WIDTH]);

impl Strip {
    pub const WIDTH: usize = 24;
    /// The columns of the left panel that one product takes.
    pub const TILE: usize = 8;
}

kernel! {
    /// Entry j of result i is Σ_k `left[k][first + i]` × `right[k][j]`, over the rows that both panels have.
    pub fn strip_products(left: &[Strip], first: usize, right: &[Strip]) -> [Strip; Strip::TILE], with R {
        assert!(first <= Strip::WIDTH - Strip::TILE, "a strip has no such columns");
        let mut sums = [Strip::default(); Strip::TILE];
        // SAFETY: `R` is this function's instruction set.
        unsafe {
            // As many sums as the registers hold.
            if R::BYTES == 64 {
                add_tiles::<R, 8, 3>(left, first, right, &mut sums);
            } else {
                add_tiles::<R, 4, 2>(left, first, right, &mut sums);
            }
        }
        sums
    }
}

/// Works on `ROWS` results by `PARTS` registers at a time.
///
/// # Safety
/// The processor must have `R`'s instruction set.
#[inline(always)]
unsafe fn add_tiles<R: Register, const ROWS: usize, const PARTS: usize>(
    left: &[Strip],
    first: usize,
    right: &[Strip],
    sums: &mut [Strip; Strip::TILE],
) {
    let lanes = R::BYTES / size_of::<f64>();
    for (tile, sums) in sums.as_chunks_mut::<ROWS>().0.iter_mut().enumerate() {
        for start in (0..Strip::WIDTH).step_by(PARTS * lanes) {
            // SAFETY: the caller has `R`, and each load and store has a slice of `lanes` numbers.
            unsafe {
                let mut totals = [[R::splat_real(0.0); PARTS]; ROWS];
                for (left, right) in left.iter().zip(right) {
                    let mut values = [R::splat_real(0.0); PARTS];
                    for (part, value) in values.iter_mut().enumerate() {
                        *value = R::load(right.0[start + part * lanes..][..lanes].as_ptr());
                    }
                    for (totals, &factor) in totals.iter_mut().zip(&left.0[first + tile * ROWS..][..ROWS]) {
                        let factor = R::splat_real(factor);
                        for (total, value) in totals.iter_mut().zip(values) {
                            *total = total.add_real_products(factor, value);
                        }
                    }
                }
                for (sum, totals) in sums.iter_mut().zip(totals) {
                    for (part, total) in totals.into_iter().enumerate() {
                        total.store(sum.0[start + part * lanes..][..lanes].as_mut_ptr());
                    }
                }
            }
        }
    }
}
