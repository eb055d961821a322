//! Signal to noise: one update of every spin at once, from an archetype, at T = 0.
//!
//! The field is that of the replica theory with χ = 0 and q = 1, and with each u at the archetype's 1/√(1+ρ).

use std::f64::consts::SQRT_2;

use hebbflow_model::{Layer, Network};
use hebbflow_numerics::{Course, Curve, Equations, Event, Failure, Matrix};

use crate::field::Field;
use crate::hebbian::validate;
use crate::system::Signal;
use crate::unsolved::{Unsolved, require, unsolved};

/// Each layer's overlap with the archetype afterwards: E erf(ax/√2s), where a Gaussian x can be averaged by hand.
pub fn overlaps(network: &Network, signal: Signal) -> Result<Vec<f64>, Unsolved> {
    let root_load = libm::sqrt(validate(network, signal)?);
    let mut last = None;
    let overlap = |&layer: &Layer| {
        let a = layer.index();
        let sizes = &network.sizes;
        let noise = libm::sqrt(variance(network, a) / sizes[a]);
        if noise == 0.0 {
            // A layer that is cut off has no field, and keeps its spins.
            return 1.0;
        }
        let from = |&other: &Layer| {
            let b = other.index();
            network.strengths[a][b] * libm::sqrt(sizes[b] / sizes[a])
                / libm::sqrt(1.0 + network.learnt_rho(other))
        };
        let field = Field { signal: network.layers().iter().map(from).sum(), noise: root_load * noise };
        // Layers are often alike.
        let setting = (field, network.rho[a]);
        let known = last.filter(|&(last_setting, _)| last_setting == setting);
        last.insert(known.unwrap_or_else(|| (setting, overlap_in(field, network, layer, signal)))).1
    };
    Ok(network.layers().iter().map(overlap).collect())
}

/// V_a = Σ_b g_ab² (1 + n w_a w_b), with n residual modes and w = ρ/(1+ρ).
fn variance(network: &Network, a: usize) -> f64 {
    let residuals = network.residual_modes();
    let root_weight = |b: usize| libm::sqrt(network.rho[b] / (1.0 + network.rho[b]));
    let from = |(b, &g): (usize, &f64)| {
        let residual = if residuals > 0.0 { g * (root_weight(a) * root_weight(b)) } else { 0.0 };
        g * g + residuals * residual * residual
    };
    network.strengths[a].iter().enumerate().map(from).sum()
}

fn overlap_in(field: Field, network: &Network, layer: Layer, signal: Signal) -> f64 {
    if field.signal == 0.0 {
        return 0.0;
    }
    let ratio = field.noise / field.signal;
    match (signal == Signal::Binomial).then(|| network.learnt_quality(layer)).flatten() {
        Some(quality) => {
            let votes = quality.signal().into_iter().filter(|&(x, _)| x != 0.0);
            votes.map(|(x, chance)| chance * libm::erf(x / (SQRT_2 * ratio))).sum()
        }
        None => {
            let rho = network.learnt_rho(layer);
            libm::erf(field.signal.signum() / libm::sqrt(2.0 * (rho + (1.0 + rho) * ratio * ratio)))
        }
    }
}

/// Each layer's ρ, such that a Gaussian signal puts every layer exactly on its level. The network's own ρ is not read.
///
/// Without load it is 1/(2 erfinv(level)²), and that solution is followed to the network's load.
pub fn critical_rho(network: &Network, levels: &[f64]) -> Result<Vec<f64>, Unsolved> {
    const NONE: &str =
        "no qualities put every layer on its level: one falls short even with perfect examples";
    let alpha = validate(network, Signal::Gaussian)?;
    require(levels.len() == network.layers().len(), "each layer needs a level")?;
    let residuals = network.residual_modes();
    let allowed: Vec<f64> =
        levels.iter().map(|&level| 0.5 / square(hebbflow_numerics::special::erfinv(level))).collect();
    let start = [&allowed[..], &[0.0]].concat();
    let mut equations = Levels { network, residuals, allowed };
    let course = Course {
        towards: alpha,
        scales: vec![1e-2 / (1.0 + residuals); start.len()],
        longest_step: 0.5,
        ends_at: &[Event::Fold, Event::Merger],
    };
    let mut curve = Curve::new(&mut equations, &start, course)?;
    match curve.at(&mut equations, alpha) {
        Ok(Some(point)) if point.iter().all(|&value| value >= 0.0) => Ok(point[..levels.len()].to_vec()),
        Err(cause) if curve.end(&mut equations).1.point.iter().all(|&value| value >= 0.0) => {
            Err(cause.into())
        }
        _ => unsolved(NONE),
    }
}

/// ρ_a + α (1+ρ_a) V_a/A_a² = `allowed`, for each layer's ρ, with α as the parameter. Here w = ρ/(1+ρ), and
///
/// ```text
/// A_a = Σ_b g_ab √(N_b/N(1+ρ_b))          V_a = Σ_b g_ab² (1 + `residuals` w_a w_b)
/// ```
struct Levels<'a> {
    network: &'a Network,
    residuals: f64,
    allowed: Vec<f64>,
}

impl Equations for Levels<'_> {
    fn linearise(
        &mut self,
        point: &[f64],
        residuals: &mut [f64],
        jacobian: &mut Matrix,
    ) -> Result<(), Failure> {
        let count = self.allowed.len();
        let alpha = point[count];
        let rho = &point[..count];
        let weight = |b: usize| rho[b] / (1.0 + rho[b]);
        for (a, strengths) in self.network.strengths.iter().enumerate() {
            let drive = |b: usize| strengths[b] * libm::sqrt(self.network.sizes[b] / (1.0 + rho[b]));
            let signal: f64 = (0..count).map(drive).sum();
            if signal <= 0.0 {
                return Err(Failure::Undefined(
                    "a layer's field does not point along its archetype, so it has no level".into(),
                ));
            }
            let residual_noise: f64 =
                (0..count).map(|b| self.residuals * square(strengths[b]) * weight(b)).sum();
            let variance = strengths.iter().map(|&g| g * g).sum::<f64>() + weight(a) * residual_noise;
            let factor = (1.0 + rho[a]) / square(signal);
            for b in 0..count {
                let own = f64::from(a == b);
                let variance_slope = (self.residuals * square(strengths[b]) * weight(a)
                    + own * residual_noise)
                    / square(1.0 + rho[b]);
                let factor_log_slope = (own + drive(b) / signal) / (1.0 + rho[b]);
                jacobian[(a, b)] = own + alpha * factor * (variance_slope + variance * factor_log_slope);
            }
            jacobian[(a, count)] = factor * variance;
            let excess = rho[a] + alpha * factor * variance - self.allowed[a];
            residuals[a] = if excess.abs() < 1e-15 * self.allowed[a] { 0.0 } else { excess };
        }
        Ok(())
    }
}

fn square(x: f64) -> f64 {
    x * x
}
