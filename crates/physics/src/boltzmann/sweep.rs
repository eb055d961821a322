//! The hybrid Boltzmann machine's dynamics, in N·K weights.

use std::ops::Range;
use std::rc::Rc;

use hebbflow_kernels::{Isa, Matrix, Multiplier, REAL_TILE, add_weighted, heat_bath, normal_noise};
use hebbflow_model::{Chain, Conditions, Ensemble, Flips};

use super::HiddenLayers;
use super::marginal::{Gram, Marginal};

/// Hidden units reach the visible ones as integers, the largest of this size.
const RESOLUTION: f64 = (1 << 29) as f64;

/// A chain's `reals` are its hidden units.
pub struct Walkers<'a> {
    isa: Isa,
    layers: [HiddenLayer; 2],
    epsilon: f64,
    /// Ξᵀ.
    patterns: &'a Matrix,
    multiplier: Multiplier<'a>,
    walkers: Vec<Walker>,
    flips: Flips,
}

struct HiddenLayer {
    units: Range<usize>,
    /// The other layer's.
    others: Range<usize>,
    /// Its [`HiddenLayers::links_to`].
    links: Vec<f64>,
    /// e^(−dt/D) and √(1 − e^(−2dt/D)).
    kept: f64,
    spread: f64,
}

impl HiddenLayer {
    fn new(machine: &HiddenLayers, layer: usize) -> HiddenLayer {
        HiddenLayer {
            units: machine.units(layer),
            others: machine.units(1 - layer),
            links: machine.links_to(layer),
            kept: libm::exp(-machine.steps[layer]),
            spread: libm::sqrt(-libm::expm1(-2.0 * machine.steps[layer])),
        }
    }

    /// Given σ and the other layer, a layer is an Ornstein–Uhlenbeck process about its mean μ, whose exact step is
    /// y ← μ + e^(−dt/D) (y − μ) + √(1 − e^(−2dt/D)) × normal. So every dt keeps the equilibrium.
    ///
    /// μ is the drive v plus `strength` × ζ × the other layer.
    fn step(&self, isa: Isa, strength: f64, drives: &[f64], normals: &[f32], hidden: &mut [f64]) {
        let width = self.units.len().next_multiple_of(REAL_TILE);
        let mut felt = vec![0.0; width];
        if !self.links.is_empty() {
            add_weighted(isa, &hidden[self.others.clone()], &self.links, width, &mut felt);
        }
        let inputs = drives[self.units.clone()].iter().zip(&normals[self.units.clone()]).zip(&felt);
        for (unit, ((drive, &normal), felt)) in hidden[self.units.clone()].iter_mut().zip(inputs) {
            let mean = drive + strength * felt;
            *unit = mean + self.kept * (*unit - mean) + self.spread * f64::from(normal);
        }
    }
}

struct Walker {
    chain: Chain,
    marginal: Rc<Marginal>,
    /// Ξσ.
    overlaps: Vec<i32>,
    fields: Vec<i64>,
}

impl<'a> Walkers<'a> {
    /// Hidden units start at their mean given σ, so that even a small time step keeps the cue.
    pub fn new(machine: &HiddenLayers, patterns: &'a Matrix, chains: Vec<Chain>) -> Result<Self, String> {
        let isa = Isa::active();
        let gram = Gram::new(machine, patterns);
        let mut walkers = Vec::<Walker>::new();
        for mut chain in chains {
            let marginal = match walkers.last().filter(|last| last.chain.temperature() == chain.temperature())
            {
                Some(last) => Rc::clone(&last.marginal),
                None => Rc::new(Marginal::new(machine, &gram, chain.temperature())?),
            };
            let Flips { up, down } = chain.spins[0].sides();
            let mut overlaps = vec![0; patterns.stride()];
            patterns.add_rows(isa, &up, &down, 0, &mut overlaps);
            if chain.reals.is_empty() {
                chain.reals = marginal.hidden_mean(&overlaps);
            }
            walkers.push(Walker {
                chain,
                marginal,
                overlaps,
                fields: vec![0; patterns.rows().next_multiple_of(64)],
            });
        }
        Ok(Walkers {
            isa,
            layers: [0, 1].map(|layer| HiddenLayer::new(machine, layer)),
            epsilon: machine.epsilon,
            patterns,
            multiplier: Multiplier::new(isa, patterns),
            walkers,
            flips: Flips::default(),
        })
    }

    /// Returns the new hidden units as whole numbers, and the gain that turns their fields into drives.
    fn step_hidden(&mut self, index: usize) -> (Vec<i64>, f32) {
        let Walker { chain, marginal, overlaps, .. } = &mut self.walkers[index];
        let drives = marginal.drive(overlaps);
        let mut normals = vec![[0.0; 32]; drives.len().div_ceil(32)];
        normal_noise(self.isa, &mut chain.stream.lanes, &mut normals);
        for layer in &self.layers {
            layer.step(
                self.isa,
                self.epsilon * marginal.c,
                &drives,
                normals.as_flattened(),
                &mut chain.reals,
            );
        }
        // The bits of sizes are in their order, and integers are compared without waiting for one another.
        let largest = chain.reals.iter().map(|y| y.abs().to_bits()).fold(1.0_f64.to_bits(), u64::max);
        let unit = f64::from_bits(largest) / RESOLUTION;
        let inverse = 1.0 / unit;
        let mut rounded = vec![0; self.patterns.stride()];
        rounded.iter_mut().zip(&chain.reals).for_each(|(whole, y)| *whole = (y * inverse) as i64);
        (rounded, (2.0 * marginal.c * unit).min(1e12) as f32)
    }
}

impl Ensemble for Walkers<'_> {
    /// The hidden units step; then P(σ_i = +1) = (1 + tanh c(Ξᵀy)_i)/2.
    fn sweep(&mut self) {
        let (hidden, gains): (Vec<_>, Vec<_>) =
            (0..self.walkers.len()).map(|index| self.step_hidden(index)).unzip();
        let mut fields: Vec<_> = self.walkers.iter_mut().map(|walker| &mut walker.fields[..]).collect();
        self.multiplier.products(0, &hidden, &mut fields);
        for (Walker { chain, overlaps, fields, .. }, gain) in self.walkers.iter_mut().zip(gains) {
            let before = chain.spins[0].clone();
            chain.spins[0].edit(|words| heat_bath(self.isa, &mut chain.stream.lanes, gain, fields, words));
            self.flips.between(before.words(), chain.spins[0].words(), 0);
            self.patterns.add_rows(self.isa, &self.flips.up, &self.flips.down, 1, overlaps);
        }
    }

    fn chain(&self, index: usize) -> &Chain {
        &self.walkers[index].chain
    }

    fn set_conditions(&mut self, _: usize, _: Conditions) {
        unreachable!(
            "the marginal's couplings depend on T, so the machine lacks tempering, ramps and fields"
        );
    }

    fn energy(&self, index: usize) -> f64 {
        self.walkers[index].marginal.energy(&self.walkers[index].overlaps)
    }

    /// y/(cN), which is the overlap m on average if the layers are unlinked and the prior is centred.
    fn hidden(&self, index: usize, pattern: usize) -> Option<f64> {
        let walker = &self.walkers[index];
        Some(walker.chain.reals[pattern] / (walker.marginal.c * self.patterns.rows() as f64))
    }
}
