//! Fields that are Gaussian.

use std::f64::consts::{FRAC_2_PI, SQRT_2};

use hebbflow_kernels::Isa;

use super::complex::Phases;
use super::fourier::{Quadrature, Sums, cutoff, saturation};
use super::{Field, Response, moments_with_noise};

/// The response to h = mean + sz, that is, with x = 1.
pub fn gaussian_response(mean: f64, noise: f64, temperature: f64) -> Response {
    let reach = saturation(noise, temperature);
    let sums = if mean.abs() > reach {
        Response { m: mean.signum(), log_cosh: mean.abs(), ..Response::default() }
    } else if temperature == 0.0 {
        frozen(mean, noise)
    } else {
        thermal(mean, noise, temperature, reach)
    };
    let square = mean * mean;
    let moments = moments_with_noise([square, square * square, square * square * square], noise);
    Response { u: sums.m, u_by_signal: sums.chi, ..sums }.with_overlap(moments, temperature)
}

/// At T = 0, m = erf(a/√2s), χ = √(2/π) exp(−a²/2s²)/s and E|h| = am + s²χ.
fn frozen(mean: f64, noise: f64) -> Response {
    let ratio = mean / noise;
    let m = libm::erf(ratio / SQRT_2);
    let chi = libm::sqrt(FRAC_2_PI) * libm::exp(-ratio * ratio / 2.0) / noise;
    Response {
        m,
        chi,
        log_cosh: mean * m + noise * noise * chi,
        chi_by_signal: -chi * ratio / noise,
        third_derivative: chi * (ratio * ratio - 1.0) / (noise * noise),
        ..Response::default()
    }
}

fn thermal(mean: f64, noise: f64, temperature: f64, reach: f64) -> Response {
    let rule = Quadrature::new(mean.abs() + reach, cutoff(noise * noise, temperature));
    let mut waves = Phases::new(mean * rule.step);
    let mut nodes = rule.nodes(noise, temperature);
    let mut sums = Sums::default();
    Isa::active().run(
        #[inline(always)]
        || {
            for _ in 0..rule.rounds() {
                let (k, weights) = nodes.take_lanes();
                let terms = waves.take_lanes().plus_one().scaled(weights);
                sums.add(k, terms, terms.im, terms.re);
            }
        },
    );
    sums.response(&rule)
}

/// A Gaussian signal leaves the field Gaussian, and E x F(h) = mean · E F + a · variance · E F′.
pub fn signal_response(mean: f64, variance: f64, field: Field, temperature: f64) -> Response {
    let spread = field.signal * variance;
    let width = libm::sqrt(field.noise * field.noise + field.signal * spread);
    let plain = gaussian_response(field.signal * mean, width, temperature);
    let chi_by_signal = mean * plain.chi_by_signal + spread * plain.third_derivative;
    Response {
        u: mean * plain.m + spread * plain.chi,
        u_by_signal: plain.chi + spread * (mean * plain.chi_by_signal + chi_by_signal),
        chi_by_signal,
        ..plain
    }
}
