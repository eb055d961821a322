//! The response to a binomial signal, from its characteristic function.
//!
//! E exp(ikax) = c^M, with c = cos θ + ir sin θ and θ = ka/(M√R). Each factor x is a derivative in θ, which brings in
//! d = −i dc/dθ = r cos θ + i sin θ.

use hebbflow_kernels::Isa;
use hebbflow_model::Quality;

use super::complex::{Complex, Phases, Real};
use super::fourier::{Quadrature, Sums};
use super::lanes::{Eight, LANES};
use super::{Field, Response};

/// Each squaring waits for the last, so it is done for so many rounds of nodes before the next one begins.
const ROUNDS: usize = 8;

#[derive(Default)]
#[repr(align(64))]
struct Complexes {
    re: [[f64; LANES]; ROUNDS],
    im: [[f64; LANES]; ROUNDS],
}

impl Complexes {
    #[inline(always)]
    fn round(&self, round: usize) -> Complex<Eight> {
        Complex { re: Eight(self.re[round]), im: Eight(self.im[round]) }
    }

    /// Those of the first rounds, one by one.
    #[inline(always)]
    fn each(&self, rounds: usize) -> impl Iterator<Item = Complex<f64>> {
        let parts = self.re[..rounds].as_flattened().iter().zip(self.im[..rounds].as_flattened());
        parts.map(|(&re, &im)| Complex { re, im })
    }

    /// Replaces each of the first rounds by a function of itself and its counterpart.
    #[inline(always)]
    fn update(
        &mut self,
        others: &Complexes,
        rounds: usize,
        new: impl Fn(Complex<f64>, Complex<f64>) -> Complex<f64>,
    ) {
        let parts = self.re[..rounds].as_flattened_mut().iter_mut().zip(self.im[..rounds].as_flattened_mut());
        for ((re, im), other) in parts.zip(others.each(rounds)) {
            Complex { re: *re, im: *im } = new(Complex { re: *re, im: *im }, other);
        }
    }
}

/// `unit` is what one example adds to x. There must be three examples or more.
pub fn response(quality: Quality, unit: f64, rule: &Quadrature, field: Field, temperature: f64) -> Response {
    let Quality { examples, r } = quality;
    let total = examples as f64 * unit;
    let mut all_waves = Phases::new(field.signal * unit * rule.step);
    let mut nodes = rule.nodes(field.noise, temperature);
    let mut waves = Complexes::default();
    let mut powers = Complexes::default();
    let mut sums = Sums::default();
    for first in (0..rule.rounds()).step_by(ROUNDS) {
        Isa::active().run(
            #[inline(always)]
            || {
                let rounds = ROUNDS.min(rule.rounds() - first);
                for round in 0..rounds {
                    let Complex { re, im } = all_waves.take_lanes();
                    waves.re[round] = re.0;
                    waves.im[round] = im.0;
                }
                write_powers_less_one(&waves, rounds, r, examples - 2, &mut powers);
                for round in 0..rounds {
                    let (k, weights) = nodes.take_lanes();
                    let wave = waves.round(round);
                    let c = c_less_one(wave, r).plus_one();
                    let d = Complex { re: c.re * r, im: wave.im };
                    let common = powers.round(round).plus_one().scaled(weights);
                    let plain = common * (c * c);
                    let with_x = (common * (c * d)).im * total;
                    let with_x2 = ((common * (d * d)).re * (total - unit) + plain.re * unit) * total;
                    sums.add(k, plain, with_x, with_x2);
                }
            },
        );
    }
    sums.response(rule)
}

/// From exp(iθ) − 1.
#[inline(always)]
fn c_less_one<T: Real>(wave: Complex<T>, r: f64) -> Complex<T> {
    Complex { re: wave.re, im: wave.im * T::from(r) }
}

/// cⁿ − 1 in the first rounds, by squaring.
#[inline(always)]
fn write_powers_less_one(waves: &Complexes, rounds: usize, r: f64, n: u64, powers: &mut Complexes) {
    powers.update(waves, rounds, |_, wave| c_less_one(wave, r));
    for bit in (0..n.ilog2()).rev() {
        if n >> bit & 1 == 1 {
            powers.update(waves, rounds, |power, wave| {
                power.compound_with_itself().compound(c_less_one(wave, r))
            });
        } else {
            powers.update(waves, rounds, |power, _| power.compound_with_itself());
        }
    }
}
