//! The heat bath for spins ±1: P(σ_i = +1) = (1 + tanh βh_i)/2. At T = 0 a zero field keeps the spin.

mod in_turn;
mod layers;
mod network;
mod screened;
mod share;

use hebbflow_kernels::{Field, signed_sum, sum_of_products};
use hebbflow_model::Layer;
use hebbflow_physics::Couplings;

use self::network::{Network, Walker};
use self::share::{Taken, in_groups};
use crate::ensemble::{Chain, Ensemble};
use crate::{Schedule, Update};

/// Drawing a spin takes as long as this many products.
const COST_OF_DRAWING: usize = 100;

pub fn ensemble<'a>(
    couplings: &'a Couplings,
    schedule: &Schedule,
    chains: Vec<Chain>,
) -> Box<dyn Ensemble + 'a> {
    // One flip changes a field by up to twice a coupling.
    if couplings.field_bound() < 1 << 30 {
        Box::new(Ising::<i32>::new(couplings, schedule, chains))
    } else {
        Box::new(Ising::<i64>::new(couplings, schedule, chains))
    }
}

struct Ising<'a, F> {
    network: Network<'a, F>,
    schedule: Schedule,
    walkers: Vec<Walker<F>>,
    _thread: Taken,
}

impl<'a, F: Field> Ising<'a, F> {
    fn new(couplings: &'a Couplings, schedule: &Schedule, chains: Vec<Chain>) -> Self {
        let network = Network::new(couplings);
        let mut walkers: Vec<_> = chains.into_iter().map(|chain| network.walker(chain)).collect();
        network.find_messages(&mut walkers.iter_mut().collect::<Vec<_>>());
        Ising { network, schedule: *schedule, walkers, _thread: Taken::new() }
    }
}

impl<F: Field> Ensemble for Ising<'_, F> {
    fn sweep(&mut self) {
        let Schedule { update, first, clamp, .. } = self.schedule;
        let network = &self.network;
        let walkers: Vec<_> = self.walkers.iter_mut().filter(|walker| !walker.settled).collect();
        if walkers.is_empty() {
            return;
        }
        let mut free = network.couplings.layers().to_vec();
        free.retain(|&layer| Some(layer) != clamp);
        free.sort_by_key(|&layer| layer != first);
        let terms =
            network.couplings.rows.iter().map(|rows| rows.rows() * (rows.columns() + COST_OF_DRAWING)).sum();
        in_groups(walkers, terms, |walkers| {
            match update {
                Update::Parallel => network.update_at_once(walkers, &free),
                Update::Shuffled => {
                    walkers.iter_mut().for_each(|walker| network.update_shuffled(walker, &free))
                }
                _ if network.couplings.rows.len() == 1 => network.update_in_order(walkers),
                _ => free.iter().for_each(|&layer| network.update_at_once(walkers, &[layer])),
            }
            for walker in walkers {
                walker.settled = !std::mem::take(&mut walker.moved) && walker.chain.temperature == 0.0;
            }
        });
    }

    fn chain(&self, index: usize) -> &Chain {
        &self.walkers[index].chain
    }

    fn set_temperature(&mut self, index: usize, temperature: f64) {
        self.walkers[index].chain.temperature = temperature;
    }

    /// σ·Wτ is σ·h for dense couplings, and Σ_p w_p (x_p·σ)(x̄_p·τ) for factored ones.
    fn energy(&self, index: usize) -> f64 {
        let (network, Walker { chain, messages, .. }) = (&self.network, &self.walkers[index]);
        let (couplings, spins) = (network.couplings, &chain.spins[0]);
        let source = network.weighted(messages, Layer::Sigma);
        let both_ways = if network.factored {
            sum_of_products(network.isa, &messages[0], &source) - network.trace
        } else {
            signed_sum(network.isa, &source, spins.words())
        };
        if couplings.rows.len() == 2 {
            return -couplings.scale * both_ways as f64;
        }
        let total = f64::from(spins.total());
        let pairs =
            couplings.scale * both_ways as f64 + couplings.mean * (total * total - spins.size() as f64);
        -pairs / 2.0 - couplings.field * total
    }
}
