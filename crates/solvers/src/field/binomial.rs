//! The signal of M examples. Its values are summed one by one while few of them leave the spin in doubt, and
//! through their characteristic function otherwise, so that the cost hardly grows with M.

use std::f64::consts::{FRAC_PI_2, PI};
use std::ops::Range;

use hebbflow_model::Quality;

use super::complex::Complex;
use super::fourier::{DECAY, Quadrature, cutoff, saturation};
use super::{Field, Response, gaussian_response, moments_with_noise};

/// How many nodes of the characteristic function cost as much as one value of the signal, at T > 0.
const NODES_PER_VALUE: f64 = 10.0;

pub struct Binomial {
    quality: Quality,
    /// What one example adds to x: 1/(M√R).
    unit: f64,
    /// Each x, rising, with its probability.
    values: Vec<(f64, f64)>,
    /// Σ P and Σ P x over the values before each index.
    running_sums: Vec<[f64; 2]>,
    /// E x⁴ and E x⁶.
    moments: [f64; 2],
}

impl Binomial {
    pub fn new(quality: Quality) -> Binomial {
        let values = quality.signal();
        let mut running_sums = Vec::with_capacity(values.len() + 1);
        let (mut sums, mut moments) = ([0.0; 2], [0.0; 2]);
        running_sums.push(sums);
        for &(x, chance) in &values {
            sums = [sums[0] + chance, sums[1] + chance * x];
            running_sums.push(sums);
            let fourth = chance * (x * x) * (x * x);
            moments = [moments[0] + fourth, moments[1] + fourth * x * x];
        }
        let unit = 1.0 / (quality.examples as f64 * libm::sqrt(quality.mean_square()));
        Binomial { quality, unit, values, running_sums, moments }
    }

    pub fn response(&self, field: Field, temperature: f64) -> Response {
        let reach = saturation(field.noise, temperature);
        let before = |limit: f64| self.values.partition_point(|&(x, _)| field.signal * x < limit);
        let doubtful = before(-reach)..before(reach);
        // The likelier sign is +, so the last value is the largest in size.
        let largest = self.values.last().map_or(0.0, |&(x, _)| field.signal * x);
        let rule = Quadrature::new(largest + reach, self.cutoff(field, temperature));
        let nodes_per_value = if temperature == 0.0 { 1.0 } else { NODES_PER_VALUE };
        let sums = if self.quality.examples > 2 && rule.count < nodes_per_value * doubtful.len() as f64 {
            self.by_transform(&rule, field, temperature)
        } else {
            self.by_value(doubtful, field, temperature)
        };
        let a2 = field.signal * field.signal;
        let moments = [a2, a2 * a2 * self.moments[0], a2 * a2 * a2 * self.moments[1]];
        sums.with_overlap(moments_with_noise(moments, field.noise), temperature)
    }

    fn by_value(&self, doubtful: Range<usize>, field: Field, temperature: f64) -> Response {
        let [down, not_up, all] =
            [doubtful.start, doubtful.end, self.values.len()].map(|i| self.running_sums[i]);
        let [m, u] = [0, 1].map(|power| all[power] - not_up[power] - down[power]);
        let mut sums = Response { m, u, log_cosh: field.signal * u, ..Response::default() };
        for &(x, chance) in self.values.get(doubtful).unwrap_or_default() {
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

    /// E exp(ikax) = c^M, with c = cos θ + ir sin θ and θ = ka/(M√R). Each factor x is a derivative in θ,
    /// which brings in d = −i dc/dθ = r cos θ + i sin θ.
    fn by_transform(&self, rule: &Quadrature, field: Field, temperature: f64) -> Response {
        let Quality { examples, r } = self.quality;
        let total = examples as f64 * self.unit;
        let half = Complex::unit(field.signal * self.unit * rule.step / 4.0);
        // exp(iθ) − 1, which keeps the digits that the power M would otherwise magnify.
        let mut wave = Complex { re: -2.0 * half.im * half.im, im: 2.0 * half.re * half.im };
        let turn = wave.compound(wave);
        let mut sums = Response::default();
        for (k, weight) in rule.nodes(field.noise, temperature) {
            let c_less_one = Complex { re: wave.re, im: r * wave.im };
            let (c, d) = (c_less_one.plus_one(), Complex { re: r * (1.0 + wave.re), im: wave.im });
            let common = c_less_one.compounded(examples - 2).plus_one() * weight;
            let plain = common * (c * c);
            let with_x = common * (c * d) * total;
            let with_x2 = (common * (d * d) * (total - self.unit) + plain * self.unit) * total;
            sums.log_cosh += plain.re / k;
            sums.m += plain.im;
            sums.u += with_x.im;
            sums.chi += plain.re * k;
            sums.u_by_signal += with_x2.re * k;
            sums.chi_by_signal -= with_x.im * (k * k);
            sums.third_derivative -= plain.re * k * (k * k);
            wave = wave.compound(turn);
        }
        Response { log_cosh: rule.log_cosh(sums.log_cosh), ..sums }
    }

    /// |c|ⁿ ≤ exp(−n(1−r²) sin²θ/2) shortens the integral, unless the field is sharp enough to reach θ = π,
    /// where |c| is 1 again.
    fn cutoff(&self, field: Field, temperature: f64) -> f64 {
        let Quality { examples, r } = self.quality;
        let variance = field.noise * field.noise;
        let without_signal = cutoff(variance, temperature);
        let angle_per_k = field.signal * self.unit;
        let last_angle = without_signal * angle_per_k;
        let decay_rate = examples.saturating_sub(2) as f64 * (1.0 - r * r);
        let negligible_from = libm::asin(libm::sqrt(2.0 * DECAY / decay_rate).min(1.0));
        if last_angle == 0.0 || last_angle > (PI - negligible_from).max(FRAC_PI_2) {
            return without_signal;
        }
        let angle = last_angle.min(negligible_from);
        let least_slope = angle_per_k * libm::sin(angle) / angle;
        cutoff(variance + decay_rate * least_slope * least_slope, temperature)
    }
}
