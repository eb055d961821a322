//! What can be measured at a solution.

use hebbflow_model::Rule;

use super::Hebbian;
use super::curve::Point;
use crate::field::{Response, gaussian_response};
use crate::solution::{Phase, Solution};

pub struct State {
    responses: [Response; 2],
    energy: f64,
    pub free_energy: f64,
    /// TΛ, which is finite at T = 0.
    pub instability: f64,
    noiseless: bool,
}

impl State {
    /// With two layers, and C = qχ̄ + q̄χ:
    ///
    /// ```text
    /// f = uū − γT E ln 2cosh βh − (T/γ) E ln 2cosh βh̄ + (λ/2)(pχ + p̄χ̄) + (λ/2) Σ n [T ln Δ − w²C/Δ]
    /// e = −uū − λ Σ n w² [Tχχ̄/Δ + C/Δ²]
    /// ```
    ///
    /// With one:
    ///
    /// ```text
    /// f = u²/2 − T E ln 2cosh βh + (α/2) pχ + (α/2) Σ n [T(ln Δ + wχ) − w²qχ/Δ]
    /// e = −u²/2 − (α/2) χ Σ n w² [1/Δ + q/Δ²]
    /// ```
    pub fn new(model: &Hebbian, point: &Point) -> State {
        let (t, gamma, load) = (model.temperature, model.network.gamma, model.network.lambda());
        let responses = [0, 1].map(|layer| match point.fields[layer] {
            field if field.signal == 0.0 => gaussian_response(0.0, field.noise, t),
            field => model.signal(layer).response(field, t),
        });
        let [sigma, tau] = responses;
        let chi = [sigma.chi, tau.chi];
        let sums = model.modes.sums(chi);
        // The quotient is exact at no load, and the curve's own value where Δ₁ has lost its digits.
        let strength = if sums.gap > 1e-3 { load / (sums.gap * sums.gap) } else { point.strength };
        let [p, p_bar] = sums.noise([sigma.q, tau.q]);
        let signal = sigma.u * tau.u;
        let cross = sigma.q * tau.chi + tau.q * sigma.chi;
        let determinant = load * t * model.modes.log_determinant(chi) / 2.0;
        let reaction = strength * (p * sigma.chi + p_bar * tau.chi - sums.first_order * cross) / 2.0;
        let without_determinant = signal - gamma * sigma.log_cosh - tau.log_cosh / gamma + reaction;
        let (free_energy, energy) = if model.network.layers == 2 {
            let noise = sums.first_order * t * sigma.chi * tau.chi + sums.direct * cross;
            (without_determinant + determinant, -signal - strength * noise)
        } else {
            let noise = sigma.chi * (sums.first_order + sums.direct * sigma.q);
            (without_determinant / 2.0 + determinant, -(signal + strength * noise) / 2.0)
        };
        let instability = sums.instability(responses.map(|layer| strength * layer.sech4(t)));
        State { responses, energy, free_energy, instability, noiseless: strength == 0.0 }
    }

    /// n = u/√(1+ρ̄). Under the storage rule the examples are only a yardstick, and n = m/√((1+ρ)(1+ρ̄)).
    pub fn solution(&self, model: &Hebbian, phase: Phase) -> Solution {
        let (rho, t) = (model.network.rho, model.temperature);
        let n = |layer: usize| {
            let unlearnt = if model.network.rule == Rule::Storage { rho[layer] } else { 0.0 };
            self.responses[layer].u / libm::sqrt((1.0 + unlearnt) * (1.0 + rho[1 - layer]))
        };
        Solution {
            m: self.responses.map(|layer| layer.m),
            n: Some([n(0), n(1)]),
            q: self.responses.map(|layer| layer.q),
            u: self.responses.map(|layer| layer.u),
            chi: self.responses.map(|layer| layer.chi),
            self_overlap: None,
            energy: self.energy,
            free_energy: self.free_energy,
            replicon: if self.noiseless { Some(1.0) } else { (t > 0.0).then(|| 1.0 - self.instability / t) },
            phase,
        }
    }
}
