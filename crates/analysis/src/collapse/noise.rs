//! What noise does to a collapse beyond first order, measured in replicates of that noise.

use hebbflow_errors::{Draw, Fluctuation, Measurement};

use super::curves::Curves;
use super::master::{Master, Overlap};
use super::search::Search;
use crate::least_squares::Place;
use crate::linear::{add_multiple, dot, length};

const REPLICATES: usize = 32;
/// A replicate that runs away counts as this many errors off.
const FARTHEST: f64 = 3.0;

/// For each replicate, how far every point's y moves, in the curves' unit.
pub struct Noise(Vec<Vec<f64>>);

impl Noise {
    /// `scatter` stands in for errors that the points lack.
    pub fn new(points: &[Measurement], unit: f64, scatter: Option<f64>) -> Noise {
        let mut replicates = vec![Vec::new(); REPLICATES];
        for (index, y) in points.iter().enumerate() {
            let deviations = match scatter {
                Some(scatter) => Fluctuation::single(Draw::default().nth(index as u64), scatter).deviations(),
                None => y.whole_fluctuation().deviations(),
            };
            replicates.iter_mut().zip(deviations).for_each(|(all, deviation)| all.push(deviation / unit));
        }
        Noise(replicates)
    }
}

/// A replicate at the points that overlap, in their errors.
fn weighted(overlap: &Overlap, replicate: &[f64]) -> Vec<f64> {
    overlap.points.iter().map(|(_, point)| replicate[point.place] / point.error).collect()
}

/// The best collapse, to first order in the points.
pub struct Linear<'a> {
    pub master: &'a Master<'a>,
    pub minimum: &'a Place,
    /// How each free exponent moves with each point, in that point's errors.
    pub inverse: &'a [Vec<f64>],
}

impl Linear<'_> {
    /// Noise makes the master curve wiggle, and its wiggles seem to pin the exponents down. That share A of JᵀJ is
    /// false, so the exponents move 1/(1 − A) times as far as first order says.
    pub fn with_false_share(&self, first_order: Vec<Measurement>, noise: &Noise) -> Option<Vec<Measurement>> {
        let false_share = self.false_share(noise)?;
        let mut found = first_order.clone();
        // δθ/(1 − A) = δθ + A (δθ + A (δθ + …)), cut off so that it stays finite.
        for _ in 0..2 {
            let widened = |(own, shares): (&Measurement, &Vec<f64>)| {
                Measurement::propagated(own.value, shares.iter().copied().zip(&found).chain([(1.0, own)]))
            };
            found = first_order.iter().zip(&false_share).map(widened).collect();
        }
        Some(found)
    }

    /// A = (JᵀJ)⁻¹ ⟨δJᵀδJ⟩, where δJ are the slopes of a master curve through the noise alone.
    fn false_share(&self, noise: &Noise) -> Option<Vec<Vec<f64>>> {
        let Linear { master, minimum, inverse } = self;
        let mut shares = vec![vec![0.0; inverse.len()]; inverse.len()];
        for replicate in &noise.0 {
            let slopes =
                master.linearise_for(&minimum.parameters, &weighted(master.overlap, replicate))?.slopes;
            for (between, column) in inverse.iter().zip(&slopes) {
                let products: Vec<f64> = slopes.iter().map(|other| dot(column, other)).collect();
                for (row, own) in shares.iter_mut().zip(*inverse) {
                    add_multiple(row, dot(own, between) / REPLICATES as f64, &products);
                }
            }
        }
        Some(shares)
    }

    /// How many times as far as first order says each free exponent moves, and at least 1, when the master curve
    /// with a replicate's noise is collapsed anew. That adds the choice of the points and of the knots. Both
    /// distances come from the same noise, so few replicates give their ratio.
    pub fn shortfalls(&self, curves: &Curves, noise: &Noise, has_errors: bool) -> Vec<f64> {
        let overlap = self.master.overlap;
        let best = overlap.complete(&self.minimum.parameters);
        let mut foreseen = vec![Vec::new(); self.inverse.len()];
        let mut moved = foreseen.clone();
        for replicate in &noise.0 {
            let mut shifts = replicate.clone();
            for ((_, point), residual) in overlap.points.iter().zip(&self.minimum.residuals) {
                shifts[point.place] -= residual * point.error;
            }
            let search =
                Search { curves: &curves.shifted(&shifts), guess: best, free: &overlap.free, has_errors };
            let Some(found) = search.settle(best) else { continue };
            let weighted = weighted(overlap, replicate);
            for (row, &index) in overlap.free.iter().enumerate() {
                foreseen[row].push(dot(&self.inverse[row], &weighted));
                moved[row].push(found.exponents[index] - best[index]);
            }
        }
        moved.iter().zip(&foreseen).map(|(moved, foreseen)| ratio(moved, foreseen)).collect()
    }
}

/// Of the mean distances, and at least 1.
fn ratio(moved: &[f64], foreseen: &[f64]) -> f64 {
    let farthest = FARTHEST * length(foreseen) / libm::sqrt(foreseen.len() as f64);
    let total =
        |distances: &[f64]| distances.iter().map(|distance| distance.abs().min(farthest)).sum::<f64>();
    (total(moved) / total(foreseen)).max(1.0)
}
