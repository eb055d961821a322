//! Signal to noise: one update of every spin at once, from an archetype, at T = 0.

use std::f64::consts::SQRT_2;

use hebbflow_model::{Layer, Network, Rule};

/// S = (1+ρ)(1+ρ̄) Σ n w², which is (1+ρ)(1+ρ̄) supervised and 1 + ρ + ρ̄ + Mρρ̄ unsupervised.
fn crosstalk(network: &Network) -> f64 {
    let modes: f64 = network.modes().iter().map(|mode| mode.multiplicity * mode.weight * mode.weight).sum();
    Layer::BOTH.iter().fold(modes, |product, &layer| product * (1.0 + network.learnt_rho(layer)))
}

/// m_σ = erf(1/√(2(ρ + ᾱS))), which takes the signal to be Gaussian.
pub fn gaussian_overlap(network: &Network, layer: Layer) -> f64 {
    let variance = network.learnt_rho(layer) + network.load(layer.other()) * crosstalk(network);
    libm::erf(1.0 / libm::sqrt(2.0 * variance))
}

/// m_σ = E erf(x/√(2ᾱS/(1+ρ))) over the binomial signal x, or `None` in the big-data limit.
pub fn binomial_overlap(network: &Network, layer: Layer) -> Option<f64> {
    let noise = libm::sqrt(
        2.0 * network.load(layer.other()) * crosstalk(network) / (1.0 + network.learnt_rho(layer)),
    );
    let signal = network.learnt_quality(layer)?.signal().into_iter().filter(|&(x, _)| x != 0.0);
    Some(signal.map(|(x, chance)| chance * libm::erf(x / noise)).sum())
}

/// The qualities r and r̄ that put both layers exactly on their levels, with `examples` of each archetype.
///
/// With x = 1/(2 erfinv(level)²), a = γ²x̄ − x, c = 1/α + γ² + 1, b = a + γ² − x/α, and k = 1 (supervised) or
/// M (unsupervised), ρ is the larger root of kρ² + (c + ka)ρ + b = 0, ρ̄ = (ρ + a)/γ² and r = 1/√(1 + Mρ).
pub fn critical_qualities(network: &Network, examples: u64, levels: [f64; 2]) -> Option<[f64; 2]> {
    let [x, x_bar] = levels.map(|level| 1.0 / square(SQRT_2 * inverse_erf(level)));
    let (alpha, gamma2, examples) = (network.alpha, square(network.gamma), examples as f64);
    let k = if network.rule == Rule::Unsupervised { examples } else { 1.0 };
    let rho = if alpha == 0.0 {
        [x, x_bar]
    } else {
        let (a, c) = (gamma2 * x_bar - x, 1.0 / alpha + gamma2 + 1.0);
        let b = a + gamma2 - x / alpha;
        // ρ + a solves the same equation with other coefficients; adding a instead would cancel digits.
        [larger_root(k, c + k * a, b), larger_root(k, c - k * a, b - c * a) / gamma2]
    };
    rho.iter().all(|&rho| rho >= 0.0).then(|| rho.map(|rho| 1.0 / libm::sqrt(1.0 + examples * rho)))
}

fn square(x: f64) -> f64 {
    x * x
}

/// Of ax² + bx + c with a > 0; NaN if there is none.
fn larger_root(a: f64, b: f64, c: f64) -> f64 {
    let root = libm::sqrt(b * b - 4.0 * a * c);
    if b > 0.0 { -2.0 * c / (b + root) } else { (root - b) / (2.0 * a) }
}

/// For 0 < y < 1, by bisection.
fn inverse_erf(y: f64) -> f64 {
    let (mut low, mut high) = (0.0, 6.0);
    for _ in 0..100 {
        let middle = (low + high) / 2.0;
        if libm::erf(middle) < y { low = middle } else { high = middle }
    }
    high
}
