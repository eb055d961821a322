//! The signal of M examples. Its values are summed one by one while few of them leave the spin in doubt, and
//! through their characteristic function otherwise, so that the cost hardly grows with M.

use std::cell::OnceCell;
use std::f64::consts::{FRAC_PI_2, PI};

use hebbflow_model::Quality;

use super::fourier::{DECAY, Quadrature, cutoff, saturation};
use super::{Field, Response, gaussian_response, moments_with_noise, transform};

/// How many nodes of the characteristic function cost as much as one value of the signal, at T > 0.
const NODES_PER_VALUE: f64 = 10.0;

pub struct Binomial {
    quality: Quality,
    /// What one example adds to x: 1/(M√R).
    unit: f64,
    /// The chance that x lies outside these is below exp(−`DECAY`), and so is that of |x| above the second.
    bounds: [f64; 2],
    /// E x⁴ and E x⁶.
    moments: [f64; 2],
    /// n(1−r²), with n = M − 2.
    decay_rate: f64,
    /// The θ from which |c|ⁿ is below exp(−`DECAY`), or else π/2.
    negligible_from: f64,
    /// Built on first use: at large M it costs more than everything else, and is seldom needed.
    table: OnceCell<Table>,
}

struct Table {
    /// Each x, rising, with its probability.
    values: Vec<(f64, f64)>,
    /// Σ P and Σ P x over the values before each index.
    running_sums: Vec<[f64; 2]>,
}

impl Table {
    fn new(quality: Quality) -> Table {
        let values = quality.signal();
        let mut running_sums = vec![[0.0; 2]];
        running_sums.extend(values.iter().scan([0.0; 2], |sums, &(x, chance)| {
            *sums = [sums[0] + chance, sums[1] + chance * x];
            Some(*sums)
        }));
        Table { values, running_sums }
    }
}

impl Binomial {
    pub fn new(quality: Quality) -> Binomial {
        let (examples, r) = (quality.examples as f64, quality.r);
        let unit = 1.0 / (examples * libm::sqrt(quality.mean_square()));
        // The sum's upper tail is lighter than a Gaussian's; its lower tail obeys Bernstein's inequality.
        let spread = libm::sqrt(2.0 * DECAY * examples * (1.0 - r * r));
        let sums = [examples * r - spread - 4.0 / 3.0 * DECAY, examples * r + spread];
        let bounds = sums.map(|sum| unit * sum.clamp(-examples, examples));
        let decay_rate = (examples - 2.0).max(0.0) * (1.0 - r * r);
        Binomial {
            quality,
            unit,
            bounds,
            moments: moments(examples, r, unit),
            decay_rate,
            negligible_from: libm::asin(libm::sqrt(2.0 * DECAY / decay_rate).min(1.0)),
            table: OnceCell::new(),
        }
    }

    pub fn response(&self, field: Field, temperature: f64) -> Response {
        let reach = saturation(field.noise, temperature);
        let [least, largest] = self.bounds.map(|x| field.signal * x);
        let doubtful_values = (largest.min(reach) - least.max(-reach)) / (2.0 * field.signal * self.unit);
        let rule = Quadrature::new(largest + reach, self.cutoff(field, temperature));
        let nodes_per_value = if temperature == 0.0 { 1.0 } else { NODES_PER_VALUE };
        let sums = if least > reach {
            let mean = self.quality.examples as f64 * self.unit * self.quality.r;
            Response { m: 1.0, u: mean, log_cosh: field.signal * mean, ..Response::default() }
        } else if self.quality.examples > 2 && rule.is_shorter_than(nodes_per_value * doubtful_values) {
            transform::response(self.quality, self.unit, &rule, field, temperature)
        } else {
            self.by_value(reach, field, temperature)
        };
        let a2 = field.signal * field.signal;
        let moments = [a2, a2 * a2 * self.moments[0], a2 * a2 * a2 * self.moments[1]];
        sums.with_overlap(moments_with_noise(moments, field.noise), temperature)
    }

    fn by_value(&self, reach: f64, field: Field, temperature: f64) -> Response {
        let Table { values, running_sums } = self.table.get_or_init(|| Table::new(self.quality));
        let before = |limit: f64| values.partition_point(|&(x, _)| field.signal * x < limit);
        let doubtful = before(-reach)..before(reach);
        let [down, not_up, all] = [doubtful.start, doubtful.end, values.len()].map(|i| running_sums[i]);
        let [m, u] = [0, 1].map(|power| all[power] - not_up[power] - down[power]);
        let mut sums = Response { m, u, log_cosh: field.signal * u, ..Response::default() };
        for &(x, chance) in values.get(doubtful).unwrap_or_default() {
            let one = gaussian_response(field.signal * x, field.noise, temperature);
            sums.log_cosh += chance * one.log_cosh;
            sums.m += chance * one.m;
            sums.u += chance * x * one.m;
            sums.chi += chance * one.chi;
            sums.u_by_signal += chance * x * x * one.chi;
            sums.chi_by_signal += chance * x * one.chi_by_signal;
            sums.third_derivative += chance * one.third_derivative;
        }
        sums
    }

    /// |c|ⁿ ≤ exp(−n(1−r²) sin²θ/2) shortens the integral, unless the field is sharp enough to reach θ = π,
    /// where |c| is 1 again.
    fn cutoff(&self, field: Field, temperature: f64) -> f64 {
        let Binomial { decay_rate, negligible_from, .. } = *self;
        let variance = field.noise * field.noise;
        let without_signal = cutoff(variance, temperature);
        let angle_per_k = field.signal * self.unit;
        let last_angle = without_signal * angle_per_k;
        if last_angle == 0.0 || last_angle > (PI - negligible_from).max(FRAC_PI_2) {
            return without_signal;
        }
        let angle = last_angle.min(negligible_from);
        // The factor is just below sin θ/θ.
        let least_slope = angle_per_k * (1.0 - angle * angle / 6.0);
        cutoff(variance + decay_rate * least_slope * least_slope, temperature)
    }
}

/// E x⁴ and E x⁶. Since η² = 1, a product of examples averages to r^j, with j the number that occur an odd
/// number of times; the coefficients count the products with 1, 2, … distinct examples.
fn moments(examples: f64, r: f64, unit: f64) -> [f64; 2] {
    let r2 = r * r;
    let fourth = [1.0, 3.0 + 4.0 * r2, 6.0 * r2, r2 * r2, 0.0, 0.0];
    let sixth =
        [1.0, 15.0 + 16.0 * r2, 15.0 + 75.0 * r2, r2 * (45.0 + 20.0 * r2), 15.0 * r2 * r2, r2 * r2 * r2];
    let sum = |terms: [f64; 6]| (0..6).rev().fold(0.0, |sum, i| (sum + terms[i]) * (examples - i as f64));
    let unit2 = unit * unit;
    [sum(fourth) * unit2 * unit2, sum(sixth) * unit2 * unit2 * unit2]
}
