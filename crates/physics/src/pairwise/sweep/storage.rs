//! Factors or the dense matrix that they make: both give the same whole fields, so a sweep takes whichever costs less.
//!
//! Factors cost N·K products in every sweep. A dense matrix costs a row for each spin that flips, once it is built.

use std::sync::{Arc, PoisonError};

use hebbflow_kernels::{Isa, Matrix, largest_size};
use hebbflow_model::{SweepOrder, Update};

use crate::pairwise::{Block, Blocks, FactorLink, RowProducts, Storage};

/// A larger matrix is made only in place of larger factors.
const MOST_BYTES: f64 = (32 << 20) as f64;
/// No entry of it may be larger in size.
const LARGEST_ENTRY: u128 = (1 << 28) - 1;
/// A sum of up to so many random signs fits in a byte, unless it is beyond six standard deviations.
const MOST_SIGNS_IN_A_BYTE: u32 = 127 * 127 / 36;
/// Dense rows are made so many at a time.
const BAND: usize = 64;

// Costs are counted in products of 16 bits, of which a processor makes 64 in a cycle.
/// Of a byte that comes from the second cache, or from the third.
const COST_OF_FETCHING: [f64; 2] = [1.4, 2.5];
/// Of adding to a field in memory.
const COST_OF_STORING: f64 = 6.0;
/// Of a visit in a scattered sweep, beside its row: with a dense matrix, side by side, and alone with factors.
const COST_OF_A_VISIT: [f64; 3] = [400.0, 700.0, 2000.0];
/// Of a wrong guess of a branch, which a flip causes there unless chains go side by side.
const COST_OF_A_SURPRISE: f64 = 2500.0;
/// Of a product of two signs, which are counted as bits.
const COST_OF_SIGNS: f64 = 0.2;
/// Of writing an entry of a new matrix.
const COST_OF_WRITING: f64 = 200.0;

/// What the chains that still move are doing.
pub struct Activity {
    pub chains: f64,
    /// On the factors, in a scattered sweep.
    pub go_side_by_side: bool,
    /// In a sweep of one chain.
    pub flips: f64,
    pub sweeps_to_come: f64,
}

/// The shape of some factors, and of the matrix that they make.
pub struct Shape {
    spins: f64,
    factors: f64,
    factor_bytes: f64,
    dense_entries: f64,
    /// Of one factor's part in a dense entry.
    cost_of_a_term: f64,
    /// No dense entry is larger in size.
    bound: u32,
}

/// Of the matrix that factors of so many bytes make, unless it is too large to be made.
pub fn bytes_of_multiplied_out(entries: f64, bound: u128, of_factors: f64) -> Option<f64> {
    let bytes = entries * Matrix::entry_bytes(bound as u32) as f64;
    (bound <= LARGEST_ENTRY && bytes <= MOST_BYTES.max(of_factors)).then_some(bytes)
}

impl Shape {
    /// `None` unless they are factors whose matrix would fit.
    pub fn of(blocks: &Blocks) -> Option<Shape> {
        let bound = blocks.list.iter().map(|block| blocks.entry_bound(block)).max()?;
        let entries = |block: &Block| blocks.size(block.from) as f64 * blocks.size(block.to) as f64;
        let are_signs = blocks.rows.iter().all(|rows| rows.bound() == 1)
            && blocks.list.iter().all(|block| block.links.is_none());
        let shape = Shape {
            spins: blocks.rows.iter().map(|rows| rows.rows() as f64).sum(),
            factors: blocks.rows[0].columns() as f64,
            factor_bytes: Matrix::entry_bytes(blocks.rows[0].bound()) as f64,
            dense_entries: blocks.list.iter().map(entries).sum(),
            cost_of_a_term: if are_signs { COST_OF_SIGNS } else { 1.0 },
            bound: u32::try_from(bound).ok()?,
        };
        bytes_of_multiplied_out(
            shape.dense_entries,
            bound,
            shape.spins * shape.factors * shape.factor_bytes,
        )?;
        (blocks.storage == Storage::Factored).then_some(shape)
    }

    fn entry_bytes(&self) -> f64 {
        Matrix::entry_bytes(self.bound) as f64
    }

    /// Of the other storage, for the sweeps to come, with all that the change costs.
    pub fn is_worth_changing(&self, present: Storage, order: &SweepOrder, activity: &Activity) -> bool {
        let [factored, dense] = self.costs_of_a_sweep(order.update, activity);
        let sweeps = activity.chains * activity.sweeps_to_come;
        let gain = if present == Storage::Dense { dense - factored } else { factored - dense };
        // The chains' sums start again, as if every spin had flipped.
        let mut change = activity.chains * self.dense_entries * self.entry_bytes() * COST_OF_FETCHING[0];
        if present == Storage::Factored {
            change += self.dense_entries * (self.factors * self.cost_of_a_term + COST_OF_WRITING);
        }
        // The costs are rough, so a small gain is not trusted.
        sweeps * (gain - 0.2 * factored.min(dense)) > change
    }

    /// Of one chain, with factors and with a dense matrix.
    fn costs_of_a_sweep(&self, update: Update, activity: &Activity) -> [f64; 2] {
        let row = self.dense_entries / self.spins;
        let products = self.spins * self.factors;
        let factor_rows = activity.flips * self.factors * self.factor_bytes * COST_OF_FETCHING[0];
        if update.is_scattered() {
            let [of_dense, of_side_by_side, of_lone] = COST_OF_A_VISIT.map(|cost| cost * self.spins);
            let surprises = activity.flips * COST_OF_A_SURPRISE;
            let dense_rows =
                activity.flips * row * (COST_OF_STORING / 2.0 + self.entry_bytes() * COST_OF_FETCHING[0]);
            let factored = if activity.go_side_by_side {
                of_side_by_side + 4.0 * (products + factor_rows)
            } else {
                of_lone + surprises + 7.0 * (products + factor_rows)
            };
            return [factored, of_dense + surprises + dense_rows];
        }
        // Chains share the trips of a factor, and of a row if they flip the same spin.
        let product = (2.0 * COST_OF_FETCHING[0] / activity.chains).max(1.0);
        let is_shared = activity.chains * activity.flips > 2.0 * self.spins;
        let fetching = activity.flips * row * self.entry_bytes() * COST_OF_FETCHING[usize::from(!is_shared)];
        let storing = activity.flips.min(self.spins / 64.0) * row * COST_OF_STORING;
        [product * products + factor_rows, fetching + storing]
    }
}

/// The same couplings as dense blocks, with the same scale and weights. All who need them at one time share them.
pub fn multiplied_out(isa: Isa, factors: &Blocks, shape: &Shape) -> Arc<Blocks> {
    let mut in_use = factors.multiplied_out.lock().unwrap_or_else(PoisonError::into_inner);
    let dense = in_use.upgrade().unwrap_or_else(|| Arc::new(multiply_out(isa, factors, shape)));
    *in_use = Arc::downgrade(&dense);
    dense
}

/// Bytes are tried first where they are likely to do, although the worst case would not fit.
fn multiply_out(isa: Isa, factors: &Blocks, shape: &Shape) -> Blocks {
    let may_be_bytes = (128..=MOST_SIGNS_IN_A_BYTE).contains(&shape.bound);
    let in_bytes = if may_be_bytes { multiply_within(isa, factors, 127) } else { None };
    in_bytes
        .or_else(|| multiply_within(isa, factors, shape.bound))
        .expect("no entry is beyond the shape's bound")
}

/// `None` if an entry is larger in size.
fn multiply_within(isa: Isa, factors: &Blocks, bound: u32) -> Option<Blocks> {
    let mut list = factors.list.clone();
    let mut widths = vec![0_usize; factors.rows.len()];
    for block in &mut list {
        block.links = None;
        block.first_column = widths[block.from.index()].next_multiple_of(64);
        widths[block.from.index()] = block.first_column + factors.size(block.to);
    }
    let layers = factors.rows.iter().zip(widths);
    let mut rows: Vec<_> =
        layers.map(|(own, width)| Matrix::zeros(own.rows(), width.max(1), bound)).collect();
    for (block, dense) in factors.list.iter().zip(&list) {
        fill_block(isa, factors, block, dense.first_column, &mut rows[block.from.index()])?;
    }
    Some(Blocks::with_weights(rows, Storage::Dense, list, factors.scale, factors.mean))
}

/// Stops with `None` at an entry beyond the matrix's bound.
fn fill_block(
    isa: Isa,
    factors: &Blocks,
    block: &Block,
    first_column: usize,
    dense: &mut Matrix,
) -> Option<()> {
    let sources = &factors.rows[block.from.index()];
    // A dense row is a source's, so G is read the other way round.
    let reversed = |link: &FactorLink| FactorLink { from: link.to, to: link.from, ..*link };
    let links = block.links.as_ref().map(|links| Vec::from_iter(links.iter().map(reversed)));
    let products = RowProducts::new(sources, &factors.rows[block.to.index()], links.as_deref());
    let mut row = vec![0; factors.size(block.to)];
    let mut fits = true;
    for first in (0..sources.rows()).step_by(BAND) {
        products.visit_rows(first..sources.rows().min(first + BAND), row.len(), |site, entries| {
            row.iter_mut().zip(entries).for_each(|(short, &entry)| *short = entry as i32);
            if block.from == block.to {
                row[site] = 0;
            }
            fits &= largest_size(isa, &row) <= dense.bound();
            if fits {
                dense.set_slice(isa, site, first_column, &row);
            }
        });
        fits.then_some(())?;
    }
    Some(())
}
