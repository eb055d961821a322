//! One quadrature rule for every temperature and signal. It rests on
//!
//! ```text
//! E tanh β(y + sz) = ∫₀^∞ dk T exp(−s²k²/2) sin(ky) / sinh(πTk/2)
//! ```
//!
//! The midpoint rule with step 2π/L is exact while |y| + sz stays below L, so the number of nodes depends
//! on the ratio of the field's range to its smoothness, and not on how sharp tanh is.

use std::f64::consts::{FRAC_PI_2, PI};

use super::Response;
use super::complex::{Complex, Real};
use super::lanes::{Eight, LANES};

/// Terms below exp(−this) are left out.
pub const DECAY: f64 = 38.0;
/// A longer rule is never the cheaper way, short of an overflow; it gives NaN.
const MOST_NODES: f64 = 1e4;

/// The |y| beyond which E tanh β(y + sz) is ±1 in double precision.
pub fn saturation(noise: f64, temperature: f64) -> f64 {
    if noise < 4.0 * temperature {
        18.0 * temperature + noise * (noise / temperature)
    } else {
        8.5 * noise + temperature
    }
}

/// The k at which s²k²/2 + πTk/2 reaches `DECAY`.
pub fn cutoff(variance: f64, temperature: f64) -> f64 {
    let rate = FRAC_PI_2 * temperature;
    2.0 * DECAY / (rate + libm::sqrt(rate * rate + 2.0 * DECAY * variance))
}

pub struct Quadrature {
    period: f64,
    /// Node j lies at (j + ½) step.
    pub step: f64,
    count: usize,
}

impl Quadrature {
    pub fn new(period: f64, cutoff: f64) -> Quadrature {
        let step = 2.0 * PI / period;
        let count = libm::ceil(cutoff / step);
        if count <= MOST_NODES {
            Quadrature { period, step, count: count as usize }
        } else {
            Quadrature { period, step: f64::NAN, count: MOST_NODES as usize }
        }
    }

    pub fn is_shorter_than(&self, nodes: f64) -> bool {
        (self.count as f64) < nodes.min(MOST_NODES)
    }

    /// How often [`Nodes::take_lanes`] is due. The nodes that fill up the last lanes are further terms of the same sum.
    pub fn rounds(&self) -> usize {
        self.count.div_ceil(LANES)
    }

    pub fn nodes(&self, noise: f64, temperature: f64) -> Nodes {
        let step = self.step;
        let mut angles = [Hyperbolic::of_first_node(FRAC_PI_2 * step / 2.0, temperature); LANES];
        let mut stride = angles[0].plus(angles[0], temperature);
        for level in 0..LANES.ilog2() {
            for lane in 0..1 << level {
                angles[lane + (1 << level)] = angles[lane].plus(stride, temperature);
            }
            stride = stride.plus(stride, temperature);
        }

        // Node j has exp(−e(j + ½)²/2), with e = (s · step)², and the next node has that times exp(−e)^(j + 1).
        let exponent = (noise * step) * (noise * step);
        let per_node = libm::exp(-exponent);
        let first = step * libm::exp(-exponent / 8.0);
        let mut gaussians = [0.0; LANES];
        let mut over_round = 1.0;
        let mut power = 1.0;
        for gaussian in &mut gaussians {
            *gaussian = first * over_round;
            power *= per_node;
            over_round *= power;
        }
        let mut decays = [0.0; LANES];
        let mut decay_stride = 1.0;
        for decay in &mut decays {
            *decay = over_round * decay_stride;
            decay_stride *= power;
        }
        Nodes {
            step,
            temperature,
            places: Eight(std::array::from_fn(|lane| lane as f64 + 0.5)),
            angles: Hyperbolic {
                sinh: Eight(angles.map(|it| it.sinh)),
                cosh: Eight(angles.map(|it| it.cosh)),
            },
            stride: Hyperbolic { sinh: stride.sinh.into(), cosh: stride.cosh.into() },
            gaussians: Eight(gaussians),
            decays: Eight(decays),
            decay_stride,
        }
    }
}

/// Of an angle Tx. The sinh is kept divided by T, which gives T = 0 its limit.
#[derive(Clone, Copy)]
struct Hyperbolic<T> {
    sinh: T,
    cosh: T,
}

impl Hyperbolic<f64> {
    /// A period is at least 18T, so the first node's angle is below 0.28, where this series has every digit.
    fn of_first_node(x: f64, temperature: f64) -> Self {
        const RATIOS: [f64; 6] = [1.0 / 156.0, 1.0 / 110.0, 1.0 / 72.0, 1.0 / 42.0, 1.0 / 20.0, 1.0 / 6.0];
        let square = (temperature * x) * (temperature * x);
        let sinh = x * RATIOS.iter().fold(1.0, |rest, ratio| 1.0 + square * ratio * rest);
        Hyperbolic { sinh, cosh: libm::sqrt(1.0 + (temperature * sinh) * (temperature * sinh)) }
    }
}

impl<T: Real> Hyperbolic<T> {
    /// Of the sum of the angles.
    #[inline(always)]
    fn plus(self, other: Self, temperature: T) -> Self {
        Hyperbolic {
            sinh: self.sinh * other.cosh + self.cosh * other.sinh,
            cosh: self.cosh * other.cosh + (temperature * self.sinh) * (temperature * other.sinh),
        }
    }
}

/// The nodes that are yet to come. Both factors of their weights follow by recurrence.
pub struct Nodes {
    step: f64,
    temperature: f64,
    /// j + ½.
    places: Eight,
    angles: Hyperbolic<Eight>,
    stride: Hyperbolic<Eight>,
    gaussians: Eight,
    /// The factors that lead to the next round of `gaussians`, and the one that leads to the next of these.
    decays: Eight,
    decay_stride: f64,
}

impl Nodes {
    /// Each k, and its weight step · T exp(−s²k²/2)/sinh(πTk/2).
    #[inline(always)]
    pub fn take_lanes(&mut self) -> (Eight, Eight) {
        let nodes = (self.places * self.step, self.gaussians / self.angles.sinh);
        self.places = self.places + LANES as f64;
        self.angles = self.angles.plus(self.stride, self.temperature.into());
        self.gaussians = self.gaussians * self.decays;
        self.decays = self.decays * self.decay_stride;
        nodes
    }
}

/// The sums over the nodes that make a [`Response`].
#[derive(Default)]
pub struct Sums {
    cosines: Eight,
    m: Eight,
    u: Eight,
    chi: Eight,
    u_by_signal: Eight,
    chi_by_signal: Eight,
    third_derivative: Eight,
}

impl Sums {
    /// With w the weight, `plain` is w E exp(iky), `with_x` is w E x sin ky, and `with_x2` is w E x² cos ky.
    #[inline(always)]
    pub fn add(&mut self, k: Eight, plain: Complex<Eight>, with_x: Eight, with_x2: Eight) {
        self.cosines = self.cosines + plain.re / k;
        self.m = self.m + plain.im;
        self.u = self.u + with_x;
        self.chi = self.chi + plain.re * k;
        self.u_by_signal = self.u_by_signal + with_x2 * k;
        self.chi_by_signal = self.chi_by_signal - with_x * (k * k);
        self.third_derivative = self.third_derivative - plain.re * k * (k * k);
    }

    /// Without q. For a period L, T E ln 2cosh βh = L/2 − Σ w E cos(ky)/k.
    pub fn response(&self, rule: &Quadrature) -> Response {
        Response {
            m: self.m.sum(),
            u: self.u.sum(),
            q: 0.0,
            chi: self.chi.sum(),
            log_cosh: rule.period / 2.0 - self.cosines.sum(),
            u_by_signal: self.u_by_signal.sum(),
            chi_by_signal: self.chi_by_signal.sum(),
            third_derivative: self.third_derivative.sum(),
        }
    }
}
