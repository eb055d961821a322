//! Orthogonal distance regression, for points with errors in x.

use super::vertical::Vertical;
use crate::least_squares::{Linearised, Problem};
use crate::linear::{length, multiply};

const MOST_ROUNDS: usize = 40;
/// A foot has settled when its next move is this small, in errors of x.
const SETTLED: f64 = 1e-7;

/// Σ over the points of the least ((y − f(x̂))/σ_y)² + Σ ((x − x̂)/σ_x)² over the feet x̂.
pub struct Distances<'a> {
    /// Its weights are 1/σ_y.
    pub vertical: &'a Vertical<'a>,
    /// The variables that have errors, and a column of those for each.
    pub noisy: &'a [usize],
    pub x_errors: &'a [Vec<f64>],
}

/// The places on the law that are nearest to the points.
pub struct Feet {
    pub x: Vec<Vec<f64>>,
    pub values: Vec<f64>,
    /// ∂f/∂x, for the noisy variables.
    slopes: Vec<Vec<f64>>,
}

impl Distances<'_> {
    fn feet_at(&self, x: Vec<Vec<f64>>, parameters: &[f64]) -> Feet {
        let (values, slopes) = self.vertical.law.by_variables(&x, parameters, self.noisy);
        Feet { x, values, slopes }
    }

    /// How far a foot is from its point along a noisy variable, in errors.
    fn offset(&self, feet: &Feet, index: usize, row: usize) -> f64 {
        let variable = self.noisy[index];
        match self.x_errors[index][row] {
            0.0 => 0.0,
            error => (feet.x[variable][row] - self.vertical.x[variable][row]) / error,
        }
    }

    /// The law's slope along a noisy variable, in errors of y for each error of x.
    fn steepness(&self, feet: &Feet, index: usize, row: usize) -> f64 {
        feet.slopes[index][row] * self.x_errors[index][row] * self.vertical.weights[row]
    }

    fn height(&self, feet: &Feet, row: usize) -> f64 {
        (self.vertical.y[row] - feet.values[row]) * self.vertical.weights[row]
    }

    fn squared_distance(&self, feet: &Feet, row: usize) -> f64 {
        let offsets = (0..self.noisy.len()).map(|index| self.offset(feet, index, row));
        offsets.chain([self.height(feet, row)]).map(|part| part * part).sum()
    }

    /// How far a point is above the tangent at its foot, in errors of y.
    fn above_tangent(&self, feet: &Feet, row: usize) -> f64 {
        let rise = |index: usize| self.steepness(feet, index, row) * self.offset(feet, index, row);
        self.height(feet, row) + (0..self.noisy.len()).map(rise).sum::<f64>()
    }

    /// (σ_y² + Σ (σ_x ∂f/∂x)²)/σ_y².
    fn widening(&self, feet: &Feet, row: usize) -> f64 {
        let slopes = (0..self.noisy.len()).map(|index| self.steepness(feet, index, row));
        1.0 + slopes.map(|slope| slope * slope).sum::<f64>()
    }

    /// What takes a foot to the nearest place on its tangent, along a noisy variable and in errors.
    fn step(&self, feet: &Feet, index: usize, row: usize) -> f64 {
        let pull = self.above_tangent(feet, row) / self.widening(feet, row);
        pull * self.steepness(feet, index, row) - self.offset(feet, index, row)
    }

    /// Where the foot has settled it is the distance to the tangent, which the foot's last digits do not affect.
    fn signed_distance(&self, feet: &Feet, row: usize) -> f64 {
        let above = self.above_tangent(feet, row);
        if (0..self.noisy.len()).all(|index| self.step(feet, index, row).abs() < 100.0 * SETTLED) {
            above / libm::sqrt(self.widening(feet, row))
        } else {
            libm::sqrt(self.squared_distance(feet, row)).copysign(above)
        }
    }

    /// One over each point's whole error across the law.
    pub fn weights(&self, feet: &Feet) -> Vec<f64> {
        let rows = self.vertical.weights.iter().enumerate();
        rows.map(|(row, weight)| weight / libm::sqrt(self.widening(feet, row))).collect()
    }

    /// Each foot moves to the nearest place on its tangent (Britt and Luecke), or a shrinking share of the way
    /// while that takes it farther from its point.
    pub fn feet(&self, parameters: &[f64]) -> Feet {
        let mut feet = self.feet_at(self.vertical.x.clone(), parameters);
        let mut shares = vec![1.0; feet.values.len()];
        for _ in 0..MOST_ROUNDS {
            let mut x = feet.x.clone();
            let mut longest = 0.0_f64;
            for (row, share) in shares.iter().enumerate() {
                for (index, &variable) in self.noisy.iter().enumerate() {
                    let step = share * self.step(&feet, index, row);
                    x[variable][row] += step * self.x_errors[index][row];
                    longest = longest.max(step.abs());
                }
            }
            if longest < SETTLED {
                break;
            }
            let tried = self.feet_at(x, parameters);
            for (row, share) in shares.iter_mut().enumerate() {
                if self.squared_distance(&tried, row) < self.squared_distance(&feet, row) {
                    feet.copy_row(&tried, row);
                } else {
                    *share *= 0.25;
                }
            }
        }
        feet
    }
}

impl Feet {
    fn copy_row(&mut self, other: &Feet, row: usize) {
        self.values[row] = other.values[row];
        let columns = self.x.iter_mut().zip(&other.x).chain(self.slopes.iter_mut().zip(&other.slopes));
        columns.for_each(|(own, other)| own[row] = other[row]);
    }
}

impl Problem for Distances<'_> {
    /// A distance is least at its foot, so the foot's moving adds nothing to its slopes.
    fn linearise(&self, parameters: &[f64]) -> Option<Linearised> {
        let feet = self.feet(parameters);
        let weights = self.weights(&feet);
        let all = Vec::from_iter(0..parameters.len());
        let (mut values, mut slopes) = self.vertical.law.by_parameters(&feet.x, parameters, &all);
        slopes.iter_mut().chain([&mut values]).for_each(|column| multiply(column, &weights));
        let residuals = (0..weights.len()).map(|row| self.signed_distance(&feet, row)).collect();
        Some(Linearised { residuals, slopes, magnitude: length(&values) })
    }
}
