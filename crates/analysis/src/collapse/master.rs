//! One spline through the scaled points of all sizes.

use hebbflow_errors::mean_of;

use super::curves::{Curves, Exponents, Point};
use super::spline::{Basis, Smoother, spread};
use crate::least_squares::{Linearised, Problem};
use crate::linear::{cost_of_multiple, dot, length};

pub const DEGREE: usize = 3;
const MOST_COEFFICIENTS: usize = 256;
/// The customary γ of cross-validation. With 1, it now and then takes a spline that follows the noise.
const COEFFICIENT_PRICE: f64 = 1.4;
/// How far a descent may take points beyond the spline's ends, as a share of its length.
const MOST_OVERHANG: f64 = 0.3;

/// The points that overlap at some exponents. They are chosen anew only between descents, since a descent could
/// otherwise gain by pushing the worst of them out.
///
/// Sizes are in units of a middle one, whose points stay in place on the master curve whatever the exponents.
pub struct Overlap {
    /// Where it was chosen. Those that are not free keep these values.
    pub exponents: Exponents,
    pub free: Vec<usize>,
    /// Each with the number of its curve.
    pub points: Vec<(usize, Point)>,
    log_sizes: Vec<f64>,
    /// As far apart as the points of the finest curve there. A spline with more freedom could follow each size
    /// by itself.
    sites: Vec<f64>,
    /// For each gap between sites, how much it needs knots.
    needs: Vec<f64>,
}

/// Σ ((y − size^−b f(x̃))/error)², with the best spline f for each set of exponents.
pub struct Master<'a> {
    pub overlap: &'a Overlap,
    pub basis: Basis,
}

/// A number of coefficients, and how badly a spline with so many predicts the points.
struct Scored {
    count: usize,
    score: f64,
}

/// The best spline for some exponents.
struct Fitted {
    places: Vec<f64>,
    /// size^−b / error.
    factors: Vec<f64>,
    smoother: Smoother,
    coefficients: Vec<f64>,
    residuals: Vec<f64>,
}

impl Overlap {
    /// `None` if too few points overlap.
    pub fn new(curves: &Curves, exponents: Exponents, free: &[usize]) -> Option<Overlap> {
        let points = curves.overlapping(exponents);
        let middle =
            points.iter().map(|(curve, _)| curves.all[*curve].log_size).sum::<f64>() / points.len() as f64;
        let log_sizes = curves.all.iter().map(|curve| curve.log_size - middle).collect();
        let mut overlap = Overlap {
            exponents,
            free: free.to_vec(),
            points,
            log_sizes,
            sites: Vec::new(),
            needs: Vec::new(),
        };
        overlap.sites = overlap.find_sites();
        overlap.needs = vec![1.0; overlap.sites.len().saturating_sub(1)];
        let is_usable = overlap.most_coefficients() >= 3 && overlap.sites.is_sorted_by(|a, b| a < b);
        is_usable.then_some(overlap)
    }

    /// The logarithm of the ratio of the largest size to the smallest.
    pub fn span(&self) -> f64 {
        self.log_sizes[self.log_sizes.len() - 1] - self.log_sizes[0]
    }

    /// size^exponent, for each curve.
    fn powers(&self, exponent: f64) -> Vec<f64> {
        self.log_sizes.iter().map(|log_size| libm::exp(exponent * log_size)).collect()
    }

    /// x̃ = (x − critical) size^a + critical, counted from the first critical x.
    fn places(&self, [critical, a, _]: Exponents) -> Vec<f64> {
        let stretches = self.powers(a);
        let shift = critical - self.exponents[0];
        self.points.iter().map(|(curve, point)| (point.x - critical) * stretches[*curve] + shift).collect()
    }

    /// Cuts the places into runs in which no curve comes twice, and takes each run's middle, and both ends.
    fn find_sites(&self) -> Vec<f64> {
        let mut places = Vec::from_iter(
            self.places(self.exponents).into_iter().zip(self.points.iter().map(|pair| pair.0)),
        );
        places.sort_by(|a, b| a.0.total_cmp(&b.0));
        places.dedup();
        let mut last_seen = vec![None; self.log_sizes.len()];
        let mut start = 0;
        let mut sites = Vec::new();
        for (index, &(_, curve)) in places.iter().enumerate() {
            if last_seen[curve].replace(index).is_some_and(|before| before >= start) {
                let middle = (places[start].0 + places[index - 1].0) / 2.0;
                sites.push(if start == 0 { places[0].0 } else { middle });
                start = index;
            }
        }
        sites.extend(places.last().map(|last| last.0));
        sites
    }

    /// Two degrees of freedom are always left.
    fn most_coefficients(&self) -> usize {
        self.sites.len().min(self.points.len().saturating_sub(self.free.len() + 2)).min(MOST_COEFFICIENTS)
    }

    /// With so many coefficients and this degree, or the most that the points allow.
    pub fn master(&self, coefficients: usize, degree: usize) -> Master<'_> {
        let count = coefficients.min(self.most_coefficients());
        let sites = spread(&self.sites, &self.needs, count);
        Master { overlap: self, basis: Basis::new(&sites, degree.min(count - 1)) }
    }

    /// Spreads the knots evenly, or closer where the master curve is steep if that predicts the points better.
    /// Returns the best number of coefficients.
    pub fn choose_knots(&mut self) -> Option<usize> {
        let even = self.best_count()?;
        let master = self.master(even.count, DEGREE);
        let coefficients = master.fitted(self.exponents, &self.weighted_y())?.coefficients;
        let height = |site: f64| master.basis.at(site).value(&coefficients);
        let rises = Vec::from_iter(self.sites.windows(2).map(|gap| (height(gap[1]) - height(gap[0])).abs()));
        let mean = mean_of(rises.iter().copied());
        if mean.is_normal() {
            self.needs = rises.iter().map(|rise| 1.0 + rise / mean).collect();
            match self.best_count() {
                Some(graded) if graded.score < even.score => return Some(graded.count),
                _ => self.needs.fill(1.0),
            }
        }
        Some(even.count)
    }

    /// By generalised cross-validation: the least χ²/(points − γ × coefficients)².
    fn best_count(&self) -> Option<Scored> {
        let points = self.points.len() as f64;
        let most = self.most_coefficients().min(((points - 1.0) / COEFFICIENT_PRICE) as usize);
        let fewer = std::iter::successors(Some(DEGREE + 1), |count| Some(count + count / 4));
        let scored = fewer.take_while(|&count| count < most).chain([most]).filter_map(|count| {
            let left = points - COEFFICIENT_PRICE * count as f64;
            Some(Scored { count, score: self.master(count, DEGREE).cost()? / (left * left) })
        });
        scored.min_by(|a, b| a.score.total_cmp(&b.score))
    }

    /// χ² if each size's curve is flat. With heights tied by b, a wild b would pass for a shape.
    pub fn flat_cost(&self) -> f64 {
        let of_size = |size: usize| {
            let points = self.points.iter().filter(|(curve, _)| *curve == size).map(|(_, point)| point);
            let (weights, y): (Vec<f64>, Vec<f64>) =
                points.map(|point| (1.0 / point.error, point.y / point.error)).unzip();
            if y.is_empty() { 0.0 } else { cost_of_multiple(&weights, y) }
        };
        (0..self.log_sizes.len()).map(of_size).sum()
    }

    fn weighted_y(&self) -> Vec<f64> {
        self.points.iter().map(|(_, point)| point.y / point.error).collect()
    }

    pub fn free_values(&self) -> Vec<f64> {
        self.free.iter().map(|&index| self.exponents[index]).collect()
    }

    pub fn complete(&self, free_values: &[f64]) -> Exponents {
        let mut exponents = self.exponents;
        self.free.iter().zip(free_values).for_each(|(&index, &value)| exponents[index] = value);
        exponents
    }
}

impl Master<'_> {
    /// `weighted` are the points' y, in their errors.
    fn fitted(&self, exponents: Exponents, weighted: &[f64]) -> Option<Fitted> {
        let overlap = self.overlap;
        let places = overlap.places(exponents);
        let [low, high] = self.basis.ends();
        let overhang = MOST_OVERHANG * (high - low);
        if !places.iter().all(|place| (low - overhang..=high + overhang).contains(place)) {
            return None;
        }
        let lifts = overlap.powers(-exponents[2]);
        let factors: Vec<f64> =
            overlap.points.iter().map(|(curve, point)| lifts[*curve] / point.error).collect();
        let rows = places.iter().zip(&factors).map(|(&place, &factor)| self.basis.at(place).times(factor));
        let smoother = Smoother::new(rows.collect(), self.basis.count());
        let mut residuals = weighted.to_vec();
        let coefficients = smoother.project(&mut residuals);
        Some(Fitted { places, factors, smoother, coefficients, residuals })
    }

    /// At the exponents where the points were chosen.
    pub fn cost(&self) -> Option<f64> {
        let residuals = self.fitted(self.overlap.exponents, &self.overlap.weighted_y())?.residuals;
        Some(dot(&residuals, &residuals)).filter(|cost| cost.is_finite())
    }

    pub fn freedom(&self) -> f64 {
        (self.overlap.points.len() - self.basis.count() - self.overlap.free.len()) as f64
    }

    /// ∂/∂x̃ of what is fitted to each point, in its errors.
    fn steepness(&self, fitted: &Fitted) -> Vec<f64> {
        let places = fitted.places.iter().zip(&fitted.factors);
        places.map(|(&place, factor)| factor * self.basis.slope(place, &fitted.coefficients)).collect()
    }

    /// ∂y/∂x at each point.
    pub fn slopes(&self, exponents: Exponents) -> Option<Vec<f64>> {
        let stretches = self.overlap.powers(exponents[1]);
        let points = self
            .steepness(&self.fitted(exponents, &self.overlap.weighted_y())?)
            .into_iter()
            .zip(&self.overlap.points);
        Some(points.map(|(steepness, (curve, point))| steepness * point.error * stretches[*curve]).collect())
    }

    /// For these y, in the points' errors. The slopes are what the spline's coefficients cannot make up for.
    pub fn linearise_for(&self, free_values: &[f64], weighted: &[f64]) -> Option<Linearised> {
        let overlap = self.overlap;
        let exponents = overlap.complete(free_values);
        let fitted = self.fitted(exponents, weighted)?;
        let stretches = overlap.powers(exponents[1]);
        let steepness = self.steepness(&fitted);
        let mut all = [const { Vec::new() }; 3];
        for (row, &(curve, point)) in overlap.points.iter().enumerate() {
            let log_size = overlap.log_sizes[curve];
            all[0].push(steepness[row] * (1.0 - stretches[curve]));
            all[1].push(steepness[row] * (point.x - exponents[0]) * stretches[curve] * log_size);
            all[2].push((fitted.residuals[row] - weighted[row]) * log_size);
        }
        let mut slopes: Vec<_> = overlap.free.iter().map(|&index| std::mem::take(&mut all[index])).collect();
        slopes.iter_mut().for_each(|column| drop(fitted.smoother.project(column)));
        // The normal equations lose a few digits.
        Some(Linearised { residuals: fitted.residuals, slopes, magnitude: 1e3 * length(weighted) })
    }
}

impl Problem for Master<'_> {
    fn linearise(&self, free_values: &[f64]) -> Option<Linearised> {
        self.linearise_for(free_values, &self.overlap.weighted_y())
    }
}
