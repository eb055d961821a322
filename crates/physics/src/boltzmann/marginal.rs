//! The machine with its hidden units integrated out.

use std::sync::Arc;

use hebbflow_kernels::{Isa, Matrix, REAL_TILE, dot};

use super::HiddenLayers;
use super::bridge::{Bridge, weighted_starts};
use super::whitening::Whitening;
use crate::pairwise::RowProducts;

/// Rows of overlaps that are worked out together.
const BAND: usize = 32;

/// What every temperature needs of G = ΞΞᵀ.
pub struct Gram {
    size: usize,
    trace: f64,
    bridge: Option<Arc<Bridge>>,
    /// The overlaps among the rows of [`linked_patterns`], each in whole tiles; empty unless the layers are linked.
    overlaps: Vec<f64>,
}

/// The smaller layer's patterns, and below them ζᵀ × those of the larger.
fn linked_patterns(isa: Isa, bridge: &Bridge, patterns: &Matrix) -> Matrix {
    let by_pattern = patterns.transposed();
    let count = bridge.smaller.len();
    let mut rows = Matrix::zeros(2 * count, patterns.rows(), bridge.larger.len() as u32 * patterns.bound());
    for (place, unit) in bridge.smaller.clone().enumerate() {
        rows.set(place, 0, by_pattern.row_as_vector::<i32>(isa, unit).into_iter());
        let links = bridge.links_of(place);
        let first = bridge.larger.start as u32;
        let (plus, minus): (Vec<_>, Vec<_>) =
            (first..bridge.larger.end as u32).partition(|other| links[(other - first) as usize] > 0.0);
        let mut sums = vec![0_i32; by_pattern.stride()];
        by_pattern.add_rows(isa, &plus, &minus, 0, &mut sums);
        rows.set(count + place, 0, sums.into_iter());
    }
    rows
}

fn overlaps_among(rows: &Matrix) -> Vec<f64> {
    let count = rows.rows();
    let width = count.next_multiple_of(REAL_TILE);
    let products = RowProducts::new(rows, rows, None);
    let mut overlaps = vec![0.0; count * width];
    for first in (0..count).step_by(BAND) {
        products.visit_rows(first..count.min(first + BAND), count, |row, products| {
            overlaps[row * width..]
                .iter_mut()
                .zip(products)
                .for_each(|(entry, &product)| *entry = product as f64);
        });
    }
    overlaps
}

impl Gram {
    /// `patterns` is Ξᵀ.
    pub fn new(machine: &HiddenLayers, patterns: &Matrix) -> Gram {
        let isa = Isa::active();
        let square = |site| {
            isa.run(
                #[inline(always)]
                || patterns.row_square::<i32>(site),
            )
        };
        let bridge = machine.bridge();
        let overlaps = match &bridge {
            Some(bridge) => overlaps_among(&linked_patterns(isa, bridge, patterns)),
            None => Vec::new(),
        };
        Gram {
            size: patterns.rows(),
            trace: (0..patterns.rows()).map(square).map(f64::from).sum(),
            bridge,
            overlaps,
        }
    }

    /// tr WGWᵀ. A row r of V weighs the [`linked_patterns`] by (r, εc r), so it adds rᵀMr, where M is the sum of the
    /// four quarters of their overlaps, times 1, εc, εc and (εc)².
    fn whitened_trace(&self, isa: Isa, whitening: &Whitening) -> f64 {
        let count = self.bridge.as_ref().map_or(0, |bridge| bridge.smaller.len());
        let overlaps =
            |row: usize| &self.overlaps[row * (2 * count).next_multiple_of(REAL_TILE)..][..2 * count];
        let width = count.next_multiple_of(REAL_TILE);
        let strength = whitening.strength;
        let mut quarters = vec![0.0; count * width];
        for unit in 0..count {
            let (upper, lower) = (overlaps(unit), overlaps(count + unit));
            for (other, sum) in quarters[unit * width..][..count].iter_mut().enumerate() {
                let linked = upper[count + other] + lower[other] + strength * lower[count + other];
                *sum = upper[other] + strength * linked;
            }
        }
        let mut trace = self.trace;
        for (unit, row) in whitening.rows().enumerate() {
            trace += dot(isa, row, &weighted_starts(row, &quarters, count, row.len())) - overlaps(unit)[unit];
        }
        trace
    }
}

/// c = √(β/N).
pub fn coupling(temperature: f64, size: usize) -> f64 {
    libm::sqrt(1.0 / (temperature * size as f64))
}

/// The machine at one temperature with y integrated out: exp(vᵀA⁻¹v/2), where v = cΞσ + y₀.
pub struct Marginal {
    isa: Isa,
    temperature: f64,
    pub c: f64,
    prior: Vec<f64>,
    whitening: Whitening,
    /// The part of vᵀA⁻¹v that no spin changes: the prior's own, and the diagonal of the couplings.
    constant: f64,
}

impl Marginal {
    /// Fails unless A is positive definite.
    pub fn new(machine: &HiddenLayers, gram: &Gram, temperature: f64) -> Result<Marginal, String> {
        let isa = Isa::active();
        let c = coupling(temperature, gram.size);
        let whitening = Whitening::new(gram.bridge.clone(), machine.epsilon * c)?;
        let prior: Vec<f64> = machine.prior().collect();
        let whitened = whitening.times(prior.clone());
        let constant = c * c * gram.whitened_trace(isa, &whitening) + dot(isa, &whitened, &whitened);
        Ok(Marginal { isa, temperature, c, prior, whitening, constant })
    }

    /// v, from the overlaps Ξσ.
    pub fn drive(&self, overlaps: &[i32]) -> Vec<f64> {
        overlaps
            .iter()
            .zip(&self.prior)
            .map(|(&overlap, prior)| self.c * f64::from(overlap) + prior)
            .collect()
    }

    /// A⁻¹v, the mean of y given σ.
    pub fn hidden_mean(&self, overlaps: &[i32]) -> Vec<f64> {
        self.whitening.transpose_times(self.whitening.times(self.drive(overlaps)))
    }

    /// H = −T (vᵀA⁻¹v − its constant part)/2.
    pub fn energy(&self, overlaps: &[i32]) -> f64 {
        let whitened = self.whitening.times(self.drive(overlaps));
        -self.temperature * (dot(self.isa, &whitened, &whitened) - self.constant) / 2.0
    }

    /// The same H as couplings J = Tc² ΞᵀA⁻¹Ξ off the diagonal, row after row, and fields Tc ΞᵀA⁻¹y₀.
    pub fn couplings_and_fields(&self, patterns: &Matrix) -> (Vec<f64>, Vec<f64>) {
        let mut rows = Vec::new();
        for site in 0..patterns.rows() {
            let row = (0..self.prior.len()).map(|unit| self.c * patterns.get(site, unit) as f64);
            rows.push(self.whitening.times(row.collect()));
        }
        let mut couplings = Vec::new();
        for (site, row) in rows.iter().enumerate() {
            couplings.extend(rows.iter().map(|other| self.temperature * dot(self.isa, row, other)));
            couplings[site * rows.len() + site] = 0.0;
        }
        let prior = self.whitening.times(self.prior.clone());
        (couplings, rows.iter().map(|row| self.temperature * dot(self.isa, row, &prior)).collect())
    }
}
