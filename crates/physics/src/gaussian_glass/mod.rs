//! The Gaussian spin glass: real spins with a standard normal prior, and the weight
//! exp(−βH − β²(Σz²)²/4N + κΣz²/2).

mod sphere;
mod steps;
mod sweep;

use std::sync::Arc;

use hebbflow_kernels::{Isa, dot};
use hebbflow_model::{
    Chain, Conditions, Direction, Dynamics, Effort, Ensemble, Layer, Measured, SweepOrder, Walk,
};
use hebbflow_samplers::share::{Taken, in_groups};

use self::sweep::{Glass, Walker};
use crate::System;

pub struct GaussianGlass {
    /// One layer, with one dense block.
    pub system: Arc<System>,
    pub kappa: f64,
}

impl GaussianGlass {
    /// Beyond κ = 1 it allows for a warm chain, which turns each spin against all the others.
    pub fn effort(size: usize, kappa: f64) -> Effort {
        let size = size as f64;
        let turning = if kappa > 1.0 { size * (size * 4e-10 + 3e-7) } else { 0.0 };
        Effort {
            sweep_seconds: turning + 3e-7 + size * (size * 1.4e-11 + 6e-9),
            scattered_sweep_seconds: turning + 2e-7 + size * (size * 1e-10 + 3e-8),
            start_seconds: 0.0,
            chain_bytes: 32.0 * size,
        }
    }
}

impl Dynamics for GaussianGlass {
    fn ensemble<'a>(
        &'a self,
        order: &SweepOrder,
        chains: Vec<Chain>,
    ) -> Result<Box<dyn Ensemble + 'a>, String> {
        let blocks = self.system.couplings.blocks().ok_or("Gaussian spins need a dense matrix")?;
        let glass =
            Glass { isa: Isa::active(), bonds: &blocks.rows[0], scale: blocks.scale, kappa: self.kappa };
        let walkers = chains.into_iter().map(|chain| glass.walker(chain)).collect();
        Ok(Box::new(Walkers { glass, order: order.clone(), walkers, _thread: Taken::new() }))
    }

    fn walk(&self, _: f64, _: Option<Layer>) -> Result<Box<dyn Walk + '_>, String> {
        Err("Gaussian spins cannot be enumerated".to_owned())
    }

    fn has_flip_symmetry(&self) -> bool {
        true
    }

    fn divergence_at_zero_beta(&self, _: Measured) -> Option<&'static str> {
        (self.kappa >= 1.0)
            .then_some("with kappa of 1 or more, Gaussian spins grow without bound at beta = 0")
    }
}

/// A product of floats takes as long as this many of bytes.
const COST_OF_A_BOND: usize = 6;

struct Walkers<'a> {
    glass: Glass<'a>,
    order: SweepOrder,
    walkers: Vec<Walker>,
    _thread: Taken,
}

impl Walkers<'_> {
    /// Σ a_i b_i / N.
    fn mean_product<T: Copy + Into<f64>>(&self, a: &[T], b: &[f64]) -> f64 {
        dot(self.glass.isa, a, b) / self.glass.size() as f64
    }
}

fn sweep_team(glass: &Glass, order: &SweepOrder, walkers: &mut [&mut Walker]) {
    let mut in_turn = Vec::with_capacity(walkers.len());
    for walker in walkers {
        let has_shell = sphere::has_shell(glass, &walker.chain);
        if has_shell {
            sphere::move_to_shell(glass, walker);
        }
        if sphere::is_stiff(glass, &walker.chain) {
            sphere::sweep(glass, walker, order);
        } else if order.update.is_scattered() {
            glass.sweep_scattered(walker, order);
        } else {
            in_turn.push(&mut **walker);
            continue;
        }
        // Moves that scale the spins also multiply what rounding has left in a running energy.
        if has_shell {
            walker.energy = glass.energy(&walker.chain.reals);
        }
    }
    if !in_turn.is_empty() {
        glass.sweep_in_turn(&mut in_turn);
    }
}

impl Ensemble for Walkers<'_> {
    fn sweep(&mut self) {
        let glass = &self.glass;
        let order = &self.order;
        if order.layers.is_empty() {
            return;
        }
        let cost = COST_OF_A_BOND * glass.size() * glass.size();
        in_groups(self.walkers.iter_mut().collect(), cost, |walkers| sweep_team(glass, order, walkers));
    }

    fn chain(&self, index: usize) -> &Chain {
        &self.walkers[index].chain
    }

    fn set_conditions(&mut self, index: usize, conditions: Conditions) {
        self.walkers[index].chain.conditions = conditions;
    }

    fn energy(&self, index: usize) -> f64 {
        self.walkers[index].energy
    }

    fn snapshot(&self, index: usize) -> Chain {
        let walker = &self.walkers[index];
        Chain { kept: walker.energy.to_le_bytes().to_vec(), ..walker.chain.clone() }
    }

    fn log_weight(&self, index: usize, energy: f64, temperature: f64) -> f64 {
        let spins = &self.chain(index).reals;
        let squares = dot(self.glass.isa, spins, spins) / temperature;
        -energy / temperature - squares * squares / (4.0 * spins.len() as f64)
    }

    fn overlap_with(&self, index: usize, _: Layer, direction: &Direction) -> f64 {
        self.mean_product(&direction.steps(), &self.chain(index).reals) * direction.unit()
    }

    fn overlap_between(&self, a: &Chain, b: &Chain, _: Layer) -> f64 {
        self.mean_product(&a.reals, &b.reals)
    }
}
