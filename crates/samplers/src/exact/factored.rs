//! Boltzmann weights of a pairwise model, at two products a state.
//!
//! The spins outside a block act on those within it as fields. So if a block's states are laid out in a square, with
//! some spins along the rows and the others down the columns, two blocks' energies differ by a term for each row and one
//! for each column. Only those terms need an exponential.

use hebbflow_kernels::{Isa, boltzmann_weights};

use super::cursor::MOST_BLOCK_SPINS;

const COLUMNS: usize = 1 << (MOST_BLOCK_SPINS / 2);
const ROWS: usize = (1 << MOST_BLOCK_SPINS) / COLUMNS;
/// With larger exponents, a factor could be lost in the rounding or leave the range.
const LARGEST_EXPONENT: f64 = 300.0;

/// One block, from which the others' weights follow.
pub struct FactoredWeights {
    beta: f64,
    /// The ground state's H.
    lowest: f64,
    /// exp(−βE), where E is counted from the block's highest energy, so that all other factors are at most 1.
    weights: Vec<f64>,
    /// That E in the first row and in the first column.
    first_row: [f64; COLUMNS],
    first_column: [f64; ROWS],
}

impl FactoredWeights {
    /// `None` if the block is not of the full size, or the temperature too low.
    pub fn new(energies: &[f64], lowest: f64, beta: f64) -> Option<FactoredWeights> {
        let highest = energies.iter().copied().fold(lowest, f64::max);
        if energies.len() != ROWS * COLUMNS || beta * (highest - lowest + lowest.abs()) > LARGEST_EXPONENT {
            return None;
        }
        let mut weights = vec![0.0; energies.len()];
        boltzmann_weights(Isa::active(), energies, lowest, beta, &mut weights);
        let lift = libm::exp(beta * (highest - lowest));
        weights.iter_mut().for_each(|weight| *weight *= lift);
        Some(FactoredWeights {
            beta,
            lowest,
            weights,
            first_row: std::array::from_fn(|column| energies[column] - highest),
            first_column: std::array::from_fn(|row| energies[row * COLUMNS] - highest),
        })
    }

    /// exp(−β(E − the lowest)) for the energies of any block.
    pub fn weigh(&self, energies: &[f64], weights: &mut [f64]) {
        let isa = Isa::active();
        let mut terms = [0.0; COLUMNS + ROWS];
        let (of_columns, of_rows) = terms.split_at_mut(COLUMNS);
        let mut least = f64::INFINITY;
        for ((term, energy), known) in of_columns.iter_mut().zip(energies).zip(&self.first_row) {
            *term = energy - known;
            least = if *term < least { *term } else { least };
        }
        // The first state is in both the first row and the first column.
        let offset = least - of_columns[0] - self.lowest;
        of_columns.iter_mut().for_each(|term| *term -= least);
        for ((term, row), known) in of_rows.iter_mut().zip(energies.chunks(COLUMNS)).zip(&self.first_column) {
            *term = row[0] - known + offset;
        }
        let mut factors = [0.0; COLUMNS + ROWS];
        boltzmann_weights(isa, &terms, 0.0, self.beta, &mut factors);
        isa.run(
            #[inline(always)]
            || multiply(&self.weights, factors, weights),
        );
    }
}

#[inline(always)]
fn multiply(known: &[f64], factors: [f64; COLUMNS + ROWS], weights: &mut [f64]) {
    let rows = weights.as_chunks_mut::<COLUMNS>().0.iter_mut().zip(known.as_chunks::<COLUMNS>().0);
    for ((weights, known), of_row) in rows.zip(&factors[COLUMNS..]) {
        for column in 0..COLUMNS {
            weights[column] = known[column] * factors[column] * of_row;
        }
        hebbflow_kernels::keep_loop_scalar();
    }
}
