//! One quadrature rule for every temperature and signal. It rests on
//!
//! ```text
//! E tanh β(y + sz) = ∫₀^∞ dk T exp(−s²k²/2) sin(ky) / sinh(πTk/2)
//! ```
//!
//! The midpoint rule with step 2π/L is exact while |y| + sz stays below L, so the number of nodes depends
//! on the ratio of the field's range to its smoothness, and not on how sharp tanh is.

use std::f64::consts::{FRAC_PI_2, PI};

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
    pub count: usize,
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

    /// Each k with its weight, step · T exp(−s²k²/2)/sinh(πTk/2). Both factors follow by recurrence.
    pub fn nodes(&self, noise: f64, temperature: f64) -> impl Iterator<Item = (f64, f64)> {
        let step = self.step;
        let first_angle = FRAC_PI_2 * temperature * step / 2.0;
        let sinh_ratio = if first_angle < 1e-8 { 1.0 } else { libm::sinh(first_angle) / first_angle };
        // Every sinh is kept divided by T, which gives T = 0 its limit.
        let mut sinh = FRAC_PI_2 * step / 2.0 * sinh_ratio;
        let sinh_squared = (temperature * sinh) * (temperature * sinh);
        let mut cosh = libm::sqrt(1.0 + sinh_squared);
        let (sinh_step, cosh_step) = (2.0 * sinh * cosh, 1.0 + 2.0 * sinh_squared);
        let cosh_gain = temperature * (temperature * sinh_step);

        let exponent = (noise * step) * (noise * step);
        let decay_step = libm::exp(-exponent);
        let (mut gaussian, mut decay) = (step * libm::exp(-exponent / 8.0), decay_step);
        let mut k = step / 2.0;
        (0..self.count).map(move |_| {
            let node = (k, gaussian / sinh);
            (sinh, cosh) = (sinh * cosh_step + cosh * sinh_step, cosh * cosh_step + sinh * cosh_gain);
            gaussian *= decay;
            decay *= decay_step;
            k += step;
            node
        })
    }

    /// T E ln 2cosh βh = L/2 − Σ weight · E cos(ky)/k, given that sum.
    pub fn log_cosh(&self, cosine_sum: f64) -> f64 {
        self.period / 2.0 - cosine_sum
    }
}
