//! The exponents at which the curves collapse best.

use super::curves::{Curve, Curves, Exponents};
use super::master::{DEGREE, Overlap};
use super::quality::quality;
use crate::least_squares::{Effort, Ending, descend};
use crate::linear::Factors;

const MOST_ROUNDS: usize = 12;
/// Starts are looked at with so many points of each size, and so many coefficients.
const ROUGH_POINTS: usize = 48;
const ROUGH_COEFFICIENTS: usize = 12;
const CRITICAL_STARTS: usize = 24;
/// For each value of a.
const DESCENTS: usize = 2;

pub const EFFORT: Effort = Effort { steps: 40, ..Effort::ROUGH };

/// Exponents that are best for the points that overlap there.
pub struct Settled {
    /// Chosen just before the last descent.
    pub overlap: Overlap,
    pub coefficients: usize,
    pub exponents: Exponents,
    /// χ² per degree of freedom.
    pub misfit: f64,
    freedom: f64,
    /// The misfit of a master curve that is flat.
    pub signal: f64,
}

pub struct Search<'a> {
    pub curves: &'a Curves,
    pub guess: Exponents,
    /// The places of the exponents that are not held.
    pub free: &'a [usize],
    pub has_errors: bool,
}

impl Search<'_> {
    /// Curves can also agree where they hardly overlap, or only where they are flat. So of the minima that explain
    /// much, those with the least misfit are taken, and of those the one that explains most.
    pub fn best(&self) -> Option<Settled> {
        let first = self.settle(self.guess);
        if first.as_ref().is_some_and(|first| self.is_beyond_doubt(first)) {
            return first;
        }
        let others = self.starts().into_iter().filter_map(|start| self.settle(start));
        let mut minima: Vec<Settled> = first.into_iter().chain(others).collect();
        let evidence = |minimum: &Settled| self.evidence(minimum.freedom, minimum.misfit, minimum.signal);
        let most = minima.iter().map(evidence).reduce(f64::max)?;
        minima.retain(|minimum| evidence(minimum) >= most.min(0.4 * most));
        let least = minima.iter().map(|minimum| self.credible(minimum.misfit)).reduce(f64::min)?;
        minima.retain(|minimum| minimum.misfit <= 2.0 * least);
        let closest = minima.iter().map(|minimum| self.distance(minimum)).reduce(f64::min)?;
        minima.retain(|minimum| self.distance(minimum) <= 4.0 * closest);
        // Of equals, the first is kept, which is the guess's.
        minima
            .into_iter()
            .reduce(|best, next| if evidence(&next) > 1.2 * evidence(&best) { next } else { best })
    }

    /// How far the sizes are from each other. With a large a, each has a stretch of the spline almost to itself, so
    /// the misfit does not show that.
    fn distance(&self, minimum: &Settled) -> f64 {
        let quality = quality(self.curves, minimum.exponents);
        if quality.is_nan() { f64::INFINITY } else { self.credible(quality) }
    }

    /// A misfit below the errors is luck.
    fn credible(&self, misfit: f64) -> f64 {
        misfit.max(if self.has_errors { 1.0 } else { 1e-24 })
    }

    /// The logarithm of how much likelier the points are on the master curve than on a flat one.
    fn evidence(&self, freedom: f64, misfit: f64, signal: f64) -> f64 {
        freedom / 2.0 * libm::log(signal / self.credible(misfit))
    }

    /// Whether most points overlap, and agree within errors that are small beside the curve.
    fn is_beyond_doubt(&self, minimum: &Settled) -> bool {
        let points: usize = self.curves.all.iter().map(|curve| curve.points.len()).sum();
        let has_most = 2 * minimum.overlap.points.len() > points && minimum.freedom >= 10.0;
        self.has_errors
            && has_most
            && minimum.misfit < 1.5
            && minimum.signal > 100.0
            && self.distance(minimum) < 2.5
    }

    /// Descends, and chooses the points and the spline anew, until that changes little.
    pub fn settle(&self, start: Exponents) -> Option<Settled> {
        let mut exponents = start;
        for round in 1..=MOST_ROUNDS {
            let mut overlap = Overlap::new(self.curves, exponents, self.free)?;
            let coefficients = overlap.choose_knots()?;
            let master = overlap.master(coefficients, DEGREE);
            let before = master.cost()?;
            let descent = descend(&master, &overlap.free_values(), EFFORT)?;
            exponents = overlap.complete(&descent.place.parameters);

            let freedom = master.freedom();
            let misfit = descent.place.cost / freedom;
            let gain = before - descent.place.cost;
            // A point at the edge may go in and out for ever.
            let is_small =
                if round < MOST_ROUNDS / 2 { gain <= 0.1 * misfit } else { gain <= descent.place.cost };
            if descent.ending == Ending::Minimum && (is_small || gain <= descent.place.rounding) {
                let signal = overlap.flat_cost() / (overlap.points.len() - 1) as f64;
                // Flat curves agree at any exponents. A misfit that stands in for errors can be small by luck.
                let by_chance = 6.0 * libm::sqrt(2.0 / freedom);
                let least = if self.has_errors { 1.0 + by_chance } else { libm::exp(by_chance) };
                let has_shape = signal > least * self.credible(misfit);
                return has_shape.then_some(Settled {
                    overlap,
                    coefficients,
                    exponents,
                    misfit,
                    freedom,
                    signal,
                });
            }
        }
        None
    }

    /// For each of several a, the most promising critical x and b. One ranking of all would favour a small a,
    /// at which more points overlap.
    fn starts(&self) -> Vec<Exponents> {
        let curves = self.curves.thinned(ROUGH_POINTS);
        let mut pairs = Vec::new();
        for critical in self.choices(0, || critical_values(&curves)) {
            let lifts = self.choices(2, || Vec::from_iter(exponent_at(self.curves, critical)));
            pairs.extend(lifts.into_iter().map(|b| (critical, b)));
        }
        let others = || vec![0.5 * self.guess[1], 2.0 * self.guess[1], 0.25, 0.5, 1.0, 2.0];
        let mut starts = Vec::new();
        for a in self.choices(1, others) {
            let all = pairs.iter().map(|&(critical, b)| [critical, a, b]);
            let mut ranked: Vec<_> =
                all.filter_map(|start| Some((self.promise(&curves, start)?, start))).collect();
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
            starts.extend(ranked.iter().take(DESCENTS).map(|(_, start)| start));
        }
        starts
    }

    /// An exponent's guess and, unless it is held, some other values.
    fn choices(&self, exponent: usize, others: impl Fn() -> Vec<f64>) -> Vec<f64> {
        let mut values = if self.free.contains(&exponent) { others() } else { Vec::new() };
        values.push(self.guess[exponent]);
        values.sort_by(f64::total_cmp);
        values.dedup();
        values
    }

    fn promise(&self, curves: &Curves, start: Exponents) -> Option<f64> {
        let overlap = Overlap::new(curves, start, self.free)?;
        let master = overlap.master(ROUGH_COEFFICIENTS, DEGREE);
        let signal = overlap.flat_cost() / (overlap.points.len() - 1) as f64;
        let evidence = self.evidence(master.freedom(), master.cost()? / master.freedom(), signal);
        evidence.is_finite().then_some(evidence)
    }
}

/// Quantiles of all x, which are close where the points are.
fn critical_values(curves: &Curves) -> Vec<f64> {
    let mut x: Vec<f64> = curves.all.iter().flat_map(|curve| &curve.points).map(|point| point.x).collect();
    x.sort_by(f64::total_cmp);
    (0..=CRITICAL_STARTS).map(|index| x[index * (x.len() - 1) / CRITICAL_STARTS]).collect()
}

/// The b for which y ∝ size^−b at this x, as it is at the critical one.
fn exponent_at(curves: &Curves, x: f64) -> Option<f64> {
    let heights =
        curves.all.iter().filter_map(|curve| Some((curve.log_size, libm::log(height(curve, x)?.abs()))));
    let (log_sizes, log_heights): (Vec<f64>, Vec<f64>) = heights.unzip();
    let line = Factors::new(vec![vec![1.0; log_sizes.len()], log_sizes])
        .filter(|line| line.dependent().is_none())?;
    Some(-line.solve(log_heights)[1]).filter(|b| b.is_finite())
}

/// On the straight line between the points around x.
fn height(curve: &Curve, x: f64) -> Option<f64> {
    let after = curve.points.partition_point(|point| point.x < x).max(1);
    let [left, right] = [curve.points[after - 1], *curve.points.get(after)?];
    (left.x <= x).then(|| left.y + (right.y - left.y) * (x - left.x) / (right.x - left.x))
}
