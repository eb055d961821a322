//! The triangular factor of I + tG, where G has the products of some rows with one another.

use hebbflow_kernels::{Isa, Strip, strip_products};

use super::gram::Gram;
use super::{Panel, WIDTH, square_product};

/// A pivot that has lost more of its size has too few digits left for couplings that are right to a step.
const LEAST_SHARE: f64 = 1e-6;

/// The upper triangular U with UᵀU = I + tG. Each panel ends with the square that holds its part of the diagonal.
pub struct Cholesky(Vec<Panel>);

impl Cholesky {
    /// A time for which [`Self::new`] is sure to succeed, since no pivot is below 1.
    pub fn safe_time(gram: &Gram) -> f64 {
        0.5 / (LEAST_SHARE * gram.largest())
    }

    /// `None` if some rows are so nearly combinations of others, and t so large, that rounding would show.
    pub fn new(gram: Gram, time: f64) -> Option<Cholesky> {
        let mut factor = Cholesky(Vec::new());
        for mut panel in gram.0 {
            panel.iter_mut().flat_map(|strip| &mut strip.0).for_each(|entry| *entry *= time);
            let (above, square) = panel.split_at_mut(factor.0.len() * WIDTH);
            square.iter_mut().enumerate().for_each(|(place, strip)| strip.0[place] += 1.0);
            factor.solve(above);
            factorise(square, &square_product(above, above))?;
            factor.0.push(panel);
        }
        Some(factor)
    }

    /// Multiplies a panel that has as many rows as U by the inverse of Uᵀ.
    pub fn solve(&self, panel: &mut [Strip]) {
        for first in (0..panel.len()).step_by(Strip::TILE) {
            let factor = &self.0[first / WIDTH];
            let (solved, rest) = panel.split_at_mut(first);
            let sums = strip_products(Isa::active(), factor, first % WIDTH, solved);
            Isa::active().run(
                #[inline(always)]
                || substitute(&factor[first..], first % WIDTH, &sums, rest),
            );
        }
    }
}

/// Solves the first of some rows, one for each of the `sums` that the rows above them account for. `factor` has U's
/// rows from theirs on, and its diagonal begins in `first_column`.
#[inline(always)]
fn substitute(factor: &[Strip], first_column: usize, sums: &[Strip], rows: &mut [Strip]) {
    for (place, sums) in sums.iter().enumerate() {
        let column = first_column + place;
        let mut row = rows[place];
        subtract(&mut row, 1.0, sums);
        for (earlier, entries) in rows[..place].iter().zip(factor) {
            subtract(&mut row, entries.0[column], earlier);
        }
        let inverse = 1.0 / factor[place].0[column];
        for (solved, entry) in rows[place].0.iter_mut().zip(&row.0) {
            *solved = entry * inverse;
        }
    }
}

#[inline(always)]
fn subtract(row: &mut Strip, factor: f64, other: &Strip) {
    for (entry, other) in row.0.iter_mut().zip(&other.0) {
        *entry -= factor * other;
    }
}

/// Turns a square of the diagonal into U's. `explained` is what the rows of U above it account for.
fn factorise(square: &mut [Strip], explained: &[Strip]) -> Option<()> {
    for place in 0..WIDTH {
        let mut row = square[place];
        let whole = row.0[place];
        subtract(&mut row, 1.0, &explained[place]);
        for earlier in &square[..place] {
            subtract(&mut row, earlier.0[place], earlier);
        }
        let pivot = Some(row.0[place]).filter(|&pivot| pivot > LEAST_SHARE * whole)?;
        let inverse = 1.0 / libm::sqrt(pivot);
        square[place] =
            Strip(std::array::from_fn(|column| if column < place { 0.0 } else { row.0[column] * inverse }));
    }
    Some(())
}
