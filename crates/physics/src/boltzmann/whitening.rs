//! The inverse of the hidden layers' matrix, as A⁻¹ = WᵀW.

use std::sync::Arc;

use hebbflow_kernels::{Isa, REAL_TILE, dot};

use super::bridge::{Bridge, weighted_rows, weighted_starts};

/// W is the inverse of Cholesky's L in A = LLᵀ, with the smaller layer last. It leaves the larger layer's part u of a
/// vector as it is, and takes the other part v to V(v + εcζᵀu), where VᵀV is the inverse of S = I − (εc)²ζᵀζ.
pub struct Whitening {
    /// Without one, W is the identity.
    bridge: Option<Arc<Bridge>>,
    /// εc.
    pub strength: f64,
    /// V, row after row, each in whole tiles.
    rows: Vec<f64>,
    /// The same, column after column.
    columns: Vec<f64>,
}

impl Whitening {
    /// Fails unless A is positive definite.
    ///
    /// With s a unit's column of S above its diagonal entry d, and V so far, its row of V is (e − VᵀVs)/√(d − ‖Vs‖²).
    pub fn new(bridge: Option<Arc<Bridge>>, strength: f64) -> Result<Whitening, String> {
        let squares = bridge.as_ref().map_or(&[][..], |bridge| &bridge.squares);
        let count = squares.len();
        let width = count.next_multiple_of(REAL_TILE);
        let mut rows = vec![0.0; count * width];
        let mut columns = rows.clone();
        for (unit, squares) in squares.iter().enumerate() {
            let column: Vec<_> = squares.iter().map(|square| -strength * strength * square).collect();
            let whitened = weighted_starts(&column[..unit], &columns, count, unit);
            let pivot = 1.0 + column[unit] - dot(Isa::active(), &whitened, &whitened);
            if pivot.is_nan() || pivot <= 0.0 {
                return Err("no such machine: at this epsilon and T the hidden layers' matrix A is not positive definite".to_owned());
            }
            let mut row = weighted_starts(&whitened, &rows, count, unit + 1);
            row[unit] = -1.0;
            let factor = -1.0 / libm::sqrt(pivot);
            for (other, entry) in row.iter().enumerate() {
                rows[unit * width + other] = entry * factor;
                columns[other * width + unit] = entry * factor;
            }
        }
        Ok(Whitening { bridge, strength, rows, columns })
    }

    /// Those of V, each as far as the diagonal, after which it is 0.
    pub fn rows(&self) -> impl Iterator<Item = &[f64]> {
        let count = self.bridge.as_ref().map_or(0, |bridge| bridge.smaller.len());
        (0..count).map(move |unit| &self.rows[unit * count.next_multiple_of(REAL_TILE)..][..=unit])
    }

    pub fn times(&self, mut vector: Vec<f64>) -> Vec<f64> {
        let Some(bridge) = &self.bridge else { return vector };
        let felt = bridge.felt_by_smaller(&vector[bridge.larger.clone()]);
        let own = &mut vector[bridge.smaller.clone()];
        self.add_felt(&felt, own);
        let whitened = weighted_rows(own, &self.columns, own.len());
        own.copy_from_slice(&whitened);
        vector
    }

    pub fn transpose_times(&self, mut vector: Vec<f64>) -> Vec<f64> {
        let Some(bridge) = &self.bridge else { return vector };
        let own = weighted_rows(&vector[bridge.smaller.clone()], &self.rows, bridge.smaller.len());
        self.add_felt(&bridge.felt_by_larger(&own), &mut vector[bridge.larger.clone()]);
        vector[bridge.smaller.clone()].copy_from_slice(&own);
        vector
    }

    fn add_felt(&self, felt: &[f64], units: &mut [f64]) {
        units.iter_mut().zip(felt).for_each(|(unit, felt)| *unit += self.strength * felt);
    }
}
