//! The heat bath of a dense memory.

use std::cell::OnceCell;

use hebbflow_model::{Chain, Conditions, Ensemble, Site, SweepOrder};
use hebbflow_samplers::share::{Taken, in_groups};
use hebbflow_samplers::{SingleSpins, sweep_single_spins};

use super::Memory;
use super::fields::Fields;

/// What a spin costs whatever the patterns, in products of bytes.
const COST_OF_A_SPIN: usize = 1000;

pub struct Walkers<'a> {
    order: SweepOrder,
    walkers: Vec<Walker<'a>>,
    /// Of one chain's sweep.
    cost: usize,
    _thread: Taken,
}

struct Walker<'a> {
    chain: Chain,
    fields: Fields<'a>,
    /// H, if it has been asked for since the last flip.
    energy: OnceCell<f64>,
    /// At T = 0, a sweep that changes nothing is the last that needs computing.
    is_settled: bool,
}

impl<'a> Walkers<'a> {
    pub fn new(memory: &'a Memory, order: &SweepOrder, chains: Vec<Chain>) -> Walkers<'a> {
        let walker = |chain: Chain| Walker {
            fields: Fields::new(memory, &chain.spins[0]),
            chain,
            energy: OnceCell::new(),
            is_settled: false,
        };
        Walkers {
            order: order.clone(),
            walkers: chains.into_iter().map(walker).collect(),
            cost: memory.depths.spins() * (COST_OF_A_SPIN + memory.archetypes.len()),
            _thread: Taken::new(),
        }
    }
}

impl SingleSpins for Walker<'_> {
    type Finding = ();

    fn chain_mut(&mut self) -> &mut Chain {
        &mut self.chain
    }

    #[inline]
    fn turns_over(&mut self, site: Site, noise: f32) -> Option<()> {
        let spins = &self.chain.spins[0];
        let threshold = self.chain.temperature() * f64::from(noise) - 2.0 * self.chain.external_field(site);
        let allowance = threshold * f64::from(spins.sign(site.index));
        self.fields.flip_costs_less(site.index, spins.is_up(site.index), allowance).then_some(())
    }

    #[inline]
    fn turn_over(&mut self, site: Site, _: Option<()>) {
        let spins = &mut self.chain.spins[0];
        spins.flip(site.index);
        self.fields.flip(site.index, spins.is_up(site.index));
        self.energy.take();
    }
}

impl Ensemble for Walkers<'_> {
    fn sweep(&mut self) {
        let moving: Vec<_> = self.walkers.iter_mut().filter(|walker| !walker.is_settled).collect();
        let order = &self.order;
        in_groups(moving, self.cost, |walkers| {
            let mut sites = Vec::new();
            for walker in walkers {
                walker.is_settled = sweep_single_spins(&mut **walker, order, &mut sites);
            }
        });
    }

    fn chain(&self, index: usize) -> &Chain {
        &self.walkers[index].chain
    }

    fn is_settled(&self, index: usize) -> bool {
        self.walkers[index].is_settled
    }

    fn set_conditions(&mut self, index: usize, conditions: Conditions) {
        let walker = &mut self.walkers[index];
        walker.is_settled &= !walker.chain.change_conditions(conditions);
    }

    fn energy(&self, index: usize) -> f64 {
        let walker = &self.walkers[index];
        *walker.energy.get_or_init(|| walker.fields.energy())
    }
}
