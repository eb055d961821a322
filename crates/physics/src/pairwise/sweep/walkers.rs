//! Chains that follow their flips, on any blocks.

use hebbflow_kernels::Field;
use hebbflow_model::{Chain, Conditions, Ensemble, SweepOrder, Update};
use hebbflow_samplers::share::{Taken, in_groups, is_worth_sharing};

use super::network::{Network, Walker};
use super::side_by_side;
use super::storage::{Activity, Shape, multiplied_out};
use super::workspace::{Pool, Workspace};
use crate::pairwise::{Blocks, Couplings, Storage};

/// Drawing a spin takes as long as this many products.
const COST_OF_DRAWING: usize = 100;
/// So many chains share each trip of the couplings through the cache. More would push one another out of it.
const TEAM: usize = 32;
/// A chain at T = 0 is expected to settle within so many more sweeps.
const SWEEPS_OF_A_QUENCH: u64 = 8;

pub struct Walkers<'a, F> {
    couplings: &'a Couplings,
    given: &'a Blocks,
    network: Network<'a, F>,
    order: SweepOrder,
    walkers: Vec<Walker<F>>,
    workspaces: Pool<Workspace<F>>,
    sweeps_made: u64,
    sweeps_to_come: u64,
    _thread: Taken,
}

impl<'a, F: Field> Walkers<'a, F> {
    pub fn new(couplings: &'a Couplings, given: &'a Blocks, order: &SweepOrder, chains: Vec<Chain>) -> Self {
        let network = Network::new(couplings, given, None);
        let mut walkers: Vec<_> = chains.into_iter().map(Walker::new).collect();
        walkers.chunks_mut(TEAM).for_each(|team| network.start(team));
        Walkers {
            couplings,
            given,
            network,
            order: order.clone(),
            walkers,
            workspaces: Pool::default(),
            sweeps_made: 0,
            sweeps_to_come: 0,
            _thread: Taken::new(),
        }
    }

    /// Changes between factors and their matrix, if the flips of the latest sweep say that it pays.
    fn review_storage(&mut self) {
        let Some(shape) = Shape::of(self.given) else { return };
        let moving: Vec<_> = self.walkers.iter().filter(|walker| !walker.is_settled).collect();
        let is_quench = moving.iter().all(|walker| walker.chain.temperature() == 0.0);
        let activity = Activity {
            chains: moving.len() as f64,
            go_side_by_side: side_by_side::suits(self.given, moving.len()),
            flips: moving.iter().map(|walker| walker.flips as f64).sum::<f64>() / moving.len() as f64,
            sweeps_to_come: self.sweeps_to_come.min(if is_quench { SWEEPS_OF_A_QUENCH } else { u64::MAX })
                as f64,
        };
        let present = self.network.blocks().storage;
        if moving.is_empty() || !shape.is_worth_changing(present, &self.order, &activity) {
            return;
        }
        let dense =
            (present == Storage::Factored).then(|| multiplied_out(self.network.isa, self.given, &shape));
        self.network = Network::new(self.couplings, self.given, dense);
        self.walkers.chunks_mut(TEAM).for_each(|team| self.network.start(team));
    }
}

impl<F: Field> Network<'_, F> {
    fn sweep(&self, order: &SweepOrder, walkers: &mut [&mut Walker<F>], space: &mut Workspace<F>) {
        walkers.iter_mut().for_each(|walker| walker.begin_sweep());
        let mut bookmarks = Vec::new();
        if order.update == Update::Shuffled {
            bookmarks.extend(walkers.iter().map(|walker| order.bookmark(&walker.chain)));
        }
        match order.update {
            Update::Parallel => self.update_at_once(walkers, &order.layers, space),
            Update::Shuffled | Update::Random if side_by_side::suits(self.blocks(), walkers.len()) => {
                self.update_side_by_side(walkers, order)
            }
            Update::Shuffled | Update::Random => self.update_scattered(walkers, order),
            Update::Sequential | Update::Tempering => {
                for &layer in &order.layers {
                    match &self.intake(layer).within {
                        Some(within) => {
                            let rest = self.update_lone_walkers(walkers, layer, space);
                            if rest > 0 {
                                self.update_in_turn(
                                    &mut walkers[..rest],
                                    layer,
                                    self.later(layer, within),
                                    space,
                                );
                            }
                        }
                        None => self.update_at_once(walkers, &[layer], space),
                    }
                }
            }
        }
        for walker in walkers.iter_mut() {
            walker.is_settled =
                walker.flips == 0 && walker.chain.temperature() == 0.0 && order.visits_every_spin();
        }
        for (walker, bookmark) in walkers.iter_mut().zip(bookmarks) {
            if let Some(stream) = bookmark.filter(|_| walker.is_settled) {
                walker.chain.stream = stream;
            }
        }
    }
}

impl<F: Field> Ensemble for Walkers<'_, F> {
    fn sweep(&mut self) {
        // Before the first sweep, a matrix is made only if it would pay even with every spin flipping.
        if self.sweeps_made == 0 || (self.sweeps_made >= 4 && self.sweeps_made.is_power_of_two()) {
            self.review_storage();
        }
        self.sweeps_made += 1;
        self.sweeps_to_come = self.sweeps_to_come.saturating_sub(1);

        let network = &self.network;
        let order = &self.order;
        let mut moving = Vec::with_capacity(self.walkers.len());
        moving.extend(self.walkers.iter_mut().filter(|walker| !walker.is_settled));
        if moving.is_empty() {
            return;
        }
        let terms = network.blocks().rows.iter().map(|rows| rows.rows() * (rows.columns() + COST_OF_DRAWING));
        let terms = terms.sum();
        let sweep_group = |walkers: &mut [&mut Walker<F>], space: &mut Workspace<F>| {
            let size = walkers.len().div_ceil(walkers.len().div_ceil(TEAM));
            walkers.chunks_mut(size).for_each(|team| network.sweep(order, team, space));
        };
        if is_worth_sharing(moving.len() * terms) {
            in_groups(moving, terms, |walkers| self.workspaces.lend(|space| sweep_group(walkers, space)));
        } else {
            sweep_group(&mut moving, self.workspaces.without_locking());
        }
    }

    fn expect_sweeps(&mut self, count: u64) {
        self.sweeps_to_come = count;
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
        self.network.energy(&self.walkers[index])
    }
}
