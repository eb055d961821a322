//! Gaussian spins that κ ≥ 1 holds to a thin shell around a large sphere.
//!
//! Its radius has moves of its own. If the shell is very thin, no spin can move far by itself without leaving it, and
//! each is turned against all the others at a fixed Σ z². Both moves are drawn by slice sampling, which needs no step size.

use std::f64::consts::PI;

use hebbflow_kernels::dot;
use hebbflow_model::{Chain, Layer, Stream, SweepOrder};

use super::sweep::{Glass, Walker};

/// A move of the radius may change its logarithm by so much.
const RADIAL_WINDOW: f64 = 64.0;
/// In a sweep. Each about halves the distance to the shell.
const RADIAL_MOVES: usize = 4;
/// A window that has shrunk so often holds nothing but the present point.
const MOST_SHRINKINGS: usize = 200;

/// Whether the quartic term alone confines the spins.
pub fn has_shell(glass: &Glass, chain: &Chain) -> bool {
    glass.kappa >= 1.0 && chain.temperature().is_finite()
}

/// Whether steps of single spins would be slow. A typical spin changes its own precision by (κ − 1)T/N of that, and
/// the share of its steps that fail grows with ((κ − 1)T)³/N².
pub fn is_stiff(glass: &Glass, chain: &Chain) -> bool {
    let limit = ((glass.size() as f64).sqrt() / 8.0).max(1.0);
    has_shell(glass, chain) && (glass.kappa - 1.0) * chain.temperature() > limit
}

/// Comes before each sweep. Steps of single spins from far inside the shell would leave a few spins with most of Σ z²,
/// and those would hardly move again.
pub fn move_to_shell(glass: &Glass, Walker { chain, energy }: &mut Walker) {
    let externals = external_fields(chain);
    for _ in 0..RADIAL_MOVES {
        move_radius(glass, chain, energy, &externals);
    }
}

pub fn sweep(glass: &Glass, Walker { chain, energy }: &mut Walker, order: &SweepOrder) {
    let externals = external_fields(chain);
    let mut sites = Vec::new();
    order.list_sites(&chain.spins, &mut chain.stream, &mut sites);
    for site in sites {
        turn(glass, chain, energy, &externals, site.index);
    }
}

fn external_fields(chain: &Chain) -> Vec<f64> {
    Layer::Sigma.sites(chain.reals.len()).map(|site| chain.external_field(site)).collect()
}

/// Multiplies all spins by λ. With S = Σ z² and the external field's F = Σ bz, ln λ has the weight
/// λᴺ exp(λ²((κ − 1)S/2 − βH) − (βλ²S)²/4N + βλF).
fn move_radius(glass: &Glass, chain: &mut Chain, energy: &mut f64, externals: &[f64]) {
    let beta = 1.0 / chain.temperature();
    let size = glass.size() as f64;
    let squares = dot(glass.isa, &chain.reals, &chain.reals);
    let quadratic = (glass.kappa - 1.0) * squares / 2.0 - beta * *energy;
    let linear = beta * dot(glass.isa, externals, &chain.reals);
    let growth = slice(&mut chain.stream, RADIAL_WINDOW, |growth| {
        let factor = libm::exp(growth);
        let confining = beta * squares * factor * factor;
        size * growth + factor * (linear + factor * quadratic) - confining * confining / (4.0 * size)
    });
    let factor = libm::exp(growth);
    chain.reals.iter_mut().for_each(|spin| *spin *= factor);
    *energy *= factor * factor;
}

/// Sets one spin to z = r sin θ, and multiplies the others by a λ ∝ cos θ, where r² = Σ z². With the spin's fields h
/// and b, and with H and F of the others alone, θ has the weight cosᴺ⁻²θ exp β((λh + b)z − λ²H + λF).
fn turn(glass: &Glass, chain: &mut Chain, energy: &mut f64, externals: &[f64], index: usize) {
    let beta = 1.0 / chain.temperature();
    let old = std::mem::take(&mut chain.reals[index]);
    let length = dot(glass.isa, &chain.reals, &chain.reals).sqrt();
    if length == 0.0 {
        // The sphere of a single spin is two points.
        let stays = chain.stream.uniform() * (1.0 + libm::exp(-2.0 * beta * externals[index] * old)) < 1.0;
        chain.reals[index] = if stays { old } else { -old };
        return;
    }
    let radius = libm::hypot(old, length);
    let angle = libm::atan2(old, length);
    let field = glass.field(index, &chain.reals);
    let of_others = *energy + field * old;
    let linear = dot(glass.isa, externals, &chain.reals);
    let step = slice(&mut chain.stream, PI, |step| {
        let [spin, factor] = on_circle(radius, length, angle + step);
        let gain = (factor * field + externals[index]) * spin + factor * (linear - factor * of_others);
        if factor > 0.0 {
            beta * gain + (glass.size() - 2) as f64 * libm::log(factor)
        } else {
            f64::NEG_INFINITY
        }
    });
    let [spin, factor] = on_circle(radius, length, angle + step);
    chain.reals.iter_mut().for_each(|other| *other *= factor);
    chain.reals[index] = spin;
    *energy = factor * (factor * of_others - field * spin);
}

/// z and λ, where the other spins now have this length.
fn on_circle(radius: f64, length: f64, angle: f64) -> [f64; 2] {
    let (sine, cosine) = libm::sincos(angle);
    [radius * sine, radius * cosine / length]
}

/// A step from 0 that keeps a weight's distribution. It is drawn uniformly from the points that are at least as heavy as
/// a random level below the present one, in a window around 0 that shrinks to each point that is lighter.
fn slice(stream: &mut Stream, window: f64, log_weight: impl Fn(f64) -> f64) -> f64 {
    let level = log_weight(0.0) + libm::log(stream.uniform());
    let mut low = -window * stream.uniform();
    let mut high = low + window;
    for _ in 0..MOST_SHRINKINGS {
        let step = low + (high - low) * stream.uniform();
        if log_weight(step) >= level {
            return step;
        }
        *(if step < 0.0 { &mut low } else { &mut high }) = step;
    }
    0.0
}
