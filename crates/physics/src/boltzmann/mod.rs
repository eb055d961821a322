//! The hybrid Boltzmann machine: binary σ, and Gaussian hidden units y = (z, τ) in two layers, with the weight
//! exp(−yᵀAy/2 + yᵀ(cΞσ + y₀)), where c = √(β/N) and A = [[I, −εcζ], [−εcζᵀ, I]].

mod bridge;
mod marginal;
mod sweep;
mod whitening;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use hebbflow_kernels::{Matrix, REAL_TILE};
use hebbflow_model::{
    Chain, Dynamics, Effort, Ensemble, Layer, Measured, Origin, Site, Spins, SweepOrder, Walk,
};
use hebbflow_samplers::PairwiseWalk;

use self::bridge::Bridge;
use self::marginal::{Gram, Marginal, coupling};
use self::sweep::Walkers;
use self::whitening::Whitening;
use crate::System;

pub struct Machine {
    /// Hopfield's network on the same patterns, whose factors are Ξ.
    pub system: Arc<System>,
    pub hidden: HiddenLayers,
}

pub struct HiddenLayers {
    /// The hidden units in each layer.
    pub sizes: [usize; 2],
    pub epsilon: f64,
    /// Each layer's prior mean.
    pub priors: [f64; 2],
    /// Each layer's dt/D.
    pub steps: [f64; 2],
    /// ζ = ±1, with a row for each unit of the first layer; empty if ε = 0.
    pub links: Vec<Vec<f64>>,
    /// Made once, for all temperatures.
    bridge: OnceLock<Option<Arc<Bridge>>>,
}

impl HiddenLayers {
    pub fn new(
        sizes: [usize; 2],
        epsilon: f64,
        priors: [f64; 2],
        steps: [f64; 2],
        origin: Origin,
    ) -> HiddenLayers {
        let row = |unit: usize| {
            Spins::random(sizes[1], &mut origin.stream("links", &[unit as u64]))
                .signs()
                .into_iter()
                .map(f64::from)
                .collect()
        };
        HiddenLayers {
            sizes,
            epsilon,
            priors,
            steps,
            links: (0..if epsilon == 0.0 { 0 } else { sizes[0] }).map(row).collect(),
            bridge: OnceLock::new(),
        }
    }

    /// That of Hopfield's network on the same patterns, and what two hidden layers of these sizes add. Linked ones are
    /// multiplied by ζ in every sweep, and factored for every temperature.
    pub fn effort(network: Effort, [first, second]: [f64; 2], are_linked: bool) -> Effort {
        let (links, smaller) = if are_linked { (first * second, first.min(second)) } else { (0.0, 0.0) };
        let of_hidden = 2.5e-7 + 3e-9 * (first + second) + 3e-10 * links;
        Effort {
            sweep_seconds: network.sweep_seconds + of_hidden,
            start_seconds: 2e-10 * smaller * smaller * smaller,
            ..network
        }
    }

    fn bridge(&self) -> Option<Arc<Bridge>> {
        self.bridge.get_or_init(|| Bridge::new(self)).clone()
    }

    fn units(&self, layer: usize) -> Range<usize> {
        let first = layer * self.sizes[0];
        first..first + self.sizes[layer]
    }

    /// ζ, with a row of whole tiles for each of the other layer's units; empty if ε = 0.
    fn links_to(&self, layer: usize) -> Vec<f64> {
        let width = self.sizes[layer].next_multiple_of(REAL_TILE);
        let mut links = vec![0.0; if self.links.is_empty() { 0 } else { self.sizes[1 - layer] * width }];
        for (of_first, row) in self.links.iter().enumerate() {
            for (of_second, &link) in row.iter().enumerate() {
                let ends = [of_first, of_second];
                links[ends[1 - layer] * width + ends[layer]] = link;
            }
        }
        links
    }

    /// y₀.
    pub fn prior(&self) -> impl Iterator<Item = f64> {
        (0..2).flat_map(|layer| std::iter::repeat_n(self.priors[layer], self.sizes[layer]))
    }
}

impl Machine {
    /// Ξᵀ.
    fn patterns(&self) -> Result<&Matrix, String> {
        Ok(&self.system.couplings.blocks().ok_or("a Boltzmann machine needs factored couplings")?.rows[0])
    }
}

impl Dynamics for Machine {
    fn ensemble<'a>(&'a self, _: &SweepOrder, chains: Vec<Chain>) -> Result<Box<dyn Ensemble + 'a>, String> {
        Ok(Box::new(Walkers::new(&self.hidden, self.patterns()?, chains)?))
    }

    fn walk(&self, temperature: f64, _: Option<Layer>) -> Result<Box<dyn Walk + '_>, String> {
        let patterns = self.patterns()?;
        let size = patterns.rows();
        let marginal = Marginal::new(&self.hidden, &Gram::new(&self.hidden, patterns), temperature)?;
        let (couplings, fields) = marginal.couplings_and_fields(patterns);
        let between = |a: Site, b: Site| couplings[a.index * size + b.index];
        Ok(Box::new(PairwiseWalk::new(&[size], None, between, |site| fields[site.index])))
    }

    fn has_flip_symmetry(&self) -> bool {
        self.hidden.prior().all(|mean| mean == 0.0)
    }

    fn exists_at(&self, temperature: f64) -> Result<(), String> {
        let strength = self.hidden.epsilon * coupling(temperature, self.patterns()?.rows());
        Whitening::new(self.hidden.bridge(), strength)?;
        Ok(())
    }

    fn divergence_at_zero_beta(&self, measured: Measured) -> Option<&'static str> {
        match measured {
            Measured::HiddenUnits => {
                Some("a hidden unit's activity is in units of √beta, and so infinite at beta = 0")
            }
            Measured::Energy if !self.has_flip_symmetry() => Some(
                "the hidden units' prior is a field that grows as √T, so the energy is infinite at beta = 0",
            ),
            Measured::Energy | Measured::Spins => None,
        }
    }
}
