//! The noise of the archetypes other than the target.
//!
//! The mean mode's Δ₁ vanishes with the load in the spin glass, while λ/Δ₁² stays finite. So every sum here
//! is multiplied by Δ₁², and that ratio, the *strength*, multiplies it back.

use hebbflow_model::{Mode, Network};

use crate::system::Noise;

pub struct Modes {
    modes: [Mode; 2],
    two_layers: bool,
    /// Independent couplings are the modes without their response to the spins.
    respond: bool,
    gamma: f64,
}

/// Sums over the modes at given χ and χ̄.
pub struct Sums {
    /// Δ₁.
    pub gap: f64,
    /// Δ₁² Σ n w²/Δ_w.
    pub first_order: f64,
    /// Δ₁² P, with P = Σ n w²/Δ_w².
    pub direct: f64,
    /// Δ₁² Q, with Q = Σ n w⁴/Δ_w²: noise that a layer gets back from the other. One layer has none.
    pub reflected: f64,
    chi: [f64; 2],
    gamma: f64,
}

impl Modes {
    pub fn new(network: &Network, noise: Noise) -> Modes {
        let (two_layers, respond) = (network.layers == 2, noise == Noise::Modes);
        Modes { modes: network.modes(), two_layers, respond, gamma: network.gamma }
    }

    /// 1 − Δ_w: w²χχ̄, or wχ for one layer.
    fn feedback(&self, weight: f64, chi: [f64; 2]) -> f64 {
        if self.two_layers { weight * weight * chi[0] * chi[1] } else { weight * chi[0] }
    }

    /// Where Δ₁ < 0 there is no solution, but searches pass through: the sums keep their values at Δ₁ = 0.
    pub fn sums(&self, chi: [f64; 2]) -> Sums {
        let gap_of = |weight| if self.respond { 1.0 - self.feedback(weight, chi) } else { 1.0 };
        let gap = gap_of(1.0);
        let Mode { weight, multiplicity } = self.modes[1];
        let ratio = if gap > 0.0 { gap / gap_of(weight) } else { 0.0 };
        let residuals = multiplicity * weight * weight * ratio;
        let reflects = self.two_layers && self.respond;
        Sums {
            gap,
            first_order: gap.max(0.0) * (1.0 + residuals),
            direct: 1.0 + residuals * ratio,
            reflected: if reflects { 1.0 + residuals * ratio * weight * weight } else { 0.0 },
            chi,
            gamma: self.gamma,
        }
    }

    /// Σ n ln Δ_w, or Σ n (ln Δ_w + wχ) for one layer. Independent couplings keep only the order w².
    pub fn log_determinant(&self, chi: [f64; 2]) -> f64 {
        let term = |mode: &Mode| {
            let feedback = self.feedback(mode.weight, chi);
            let log_gap = || libm::log1p(-feedback.min(1.0 - f64::EPSILON));
            mode.multiplicity
                * match (self.respond, self.two_layers) {
                    (true, true) => log_gap(),
                    (true, false) => log_gap() + feedback,
                    (false, true) => -feedback,
                    (false, false) => -feedback * feedback / 2.0,
                }
        };
        self.modes.iter().map(term).sum()
    }
}

impl Sums {
    /// Δ₁² p and Δ₁² p̄, with p = P q̄ + Q q χ̄².
    pub fn noise(&self, q: [f64; 2]) -> [f64; 2] {
        let of_layer = |own: usize, other: usize| {
            self.direct * q[other] + self.reflected * q[own] * self.chi[other] * self.chi[other]
        };
        [of_layer(0, 1), of_layer(1, 0)]
    }

    /// The largest eigenvalue of Δ₁² [[AQχ̄², AP], [ĀP, ĀQχ²]], with A = S/γ and Ā = γS̄.
    /// For S = λβ² E sech⁴βh/Δ₁² it is Λ.
    pub fn instability(&self, [s, s_bar]: [f64; 2]) -> f64 {
        let (a, a_bar) = (s / self.gamma, s_bar * self.gamma);
        let upper = a * self.reflected * self.chi[1] * self.chi[1];
        let lower = a_bar * self.reflected * self.chi[0] * self.chi[0];
        (upper + lower) / 2.0 + libm::hypot((upper - lower) / 2.0, self.direct * libm::sqrt(a * a_bar))
    }
}
