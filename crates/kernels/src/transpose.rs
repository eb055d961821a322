//! Turns a row for each chain into a lane for each chain.

use crate::register::{Portable, Register};

kernel! {
    /// Entry k of row i becomes entry i of column k.
    pub fn transpose_rows[const ROWS: usize](rows: &[&[i32; 64]; ROWS], columns: &mut [[i32; ROWS]; 64]), with R {
        if ROWS.is_multiple_of(R::BYTES / 4) {
            // SAFETY: `R` is this function's instruction set, and the rows are whole squares of it.
            unsafe { in_squares::<R, ROWS>(rows, columns) }
        } else if ROWS.is_multiple_of(Portable::BYTES / 4) {
            // SAFETY: every processor has `Portable`, and the rows are whole squares of it.
            unsafe { in_squares::<Portable, ROWS>(rows, columns) }
        } else {
            for (place, row) in rows.iter().enumerate() {
                for (column, &entry) in columns.iter_mut().zip(*row) {
                    column[place] = entry;
                }
            }
        }
    }
}

/// Interleaving a square's two halves moves the highest bit of each entry's row to the low end of its column, and the
/// other way round. So the two have changed places once that is done for each of their bits.
///
/// # Safety
/// The processor must have `R`'s instruction set, and `ROWS` must be a multiple of its 32-bit lanes.
#[inline(always)]
unsafe fn in_squares<R: Register, const ROWS: usize>(
    rows: &[&[i32; 64]; ROWS],
    columns: &mut [[i32; ROWS]; 64],
) {
    let side = R::BYTES / 4;
    for first_row in (0..ROWS / side).map(|square| square * side) {
        for first_column in (0..64 / side).map(|square| square * side) {
            // SAFETY: the caller has `R`, and the square lies within both arrays.
            unsafe {
                let mut square = [R::splat(0); 16];
                for row in 0..side {
                    square[row] = R::load(rows[first_row + row].as_ptr().add(first_column));
                }
                for _ in 0..side.ilog2() {
                    let before = square;
                    for row in 0..side / 2 {
                        [square[2 * row], square[2 * row + 1]] =
                            before[row].interleave_ints(before[side / 2 + row]);
                    }
                }
                for column in 0..side {
                    square[column].store(columns[first_column + column].as_mut_ptr().add(first_row));
                }
            }
        }
    }
}
