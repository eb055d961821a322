//! The links between the hidden layers, seen from the smaller one.

use std::ops::Range;
use std::sync::Arc;

use hebbflow_kernels::{Isa, REAL_TILE, add_weighted};

use super::HiddenLayers;

/// Here ζ has a row for each unit of the larger layer. No matrix is larger than ζ.
pub struct Bridge {
    pub larger: Range<usize>,
    pub smaller: Range<usize>,
    /// ζ and ζᵀ, row after row, each in whole tiles.
    to_smaller: Vec<f64>,
    to_larger: Vec<f64>,
    /// The rows of ζᵀζ, each as far as the diagonal.
    pub squares: Vec<Vec<f64>>,
}

impl Bridge {
    /// `None` unless the layers are linked.
    pub fn new(machine: &HiddenLayers) -> Option<Arc<Bridge>> {
        if machine.links.is_empty() || machine.sizes[1] == 0 {
            return None;
        }
        let smaller = usize::from(machine.sizes[1] <= machine.sizes[0]);
        let mut bridge = Bridge {
            larger: machine.units(1 - smaller),
            smaller: machine.units(smaller),
            to_smaller: machine.links_to(smaller),
            to_larger: machine.links_to(1 - smaller),
            squares: Vec::new(),
        };
        let count = bridge.smaller.len();
        let squares =
            |unit: usize| weighted_starts(bridge.links_of(unit), &bridge.to_smaller, count, unit + 1);
        bridge.squares = (0..count).map(squares).collect();
        Some(Arc::new(bridge))
    }

    /// Those of a unit of the smaller layer, by its place there.
    pub fn links_of(&self, unit: usize) -> &[f64] {
        &self.to_larger[unit * self.larger.len().next_multiple_of(REAL_TILE)..][..self.larger.len()]
    }

    /// ζᵀ × the larger layer.
    pub fn felt_by_smaller(&self, larger: &[f64]) -> Vec<f64> {
        weighted_rows(larger, &self.to_smaller, self.smaller.len())
    }

    /// ζ × the smaller layer.
    pub fn felt_by_larger(&self, smaller: &[f64]) -> Vec<f64> {
        weighted_rows(smaller, &self.to_larger, self.larger.len())
    }
}

/// Σ_j `weights[j]` × (row j), where each row has so many entries, and is padded to whole tiles.
pub fn weighted_rows(weights: &[f64], rows: &[f64], length: usize) -> Vec<f64> {
    weighted_starts(weights, rows, length, length)
}

/// The first few entries of [`weighted_rows`].
pub fn weighted_starts(weights: &[f64], rows: &[f64], length: usize, wanted: usize) -> Vec<f64> {
    let mut sums = vec![0.0; wanted.next_multiple_of(REAL_TILE)];
    add_weighted(Isa::active(), weights, rows, length.next_multiple_of(REAL_TILE), &mut sums);
    sums.truncate(wanted);
    sums
}
