//! The heat bath on sparse graphs. Chains are put in teams, each with the method that costs it least.
//!
//! [`abreast`] and [`single_spins`] draw the same thresholds and give the same states, so the size of a batch may
//! choose between them. [`sublattices`] visits the sites in another order, and is chosen by the model and the update alone.

mod abreast;
mod single_spins;
mod sublattices;
mod walker;

use hebbflow_kernels::lattice::TILE;
use hebbflow_kernels::{Isa, Neighbours};
use hebbflow_model::{Chain, Conditions, Ensemble, SweepOrder, Update};
use hebbflow_samplers::share::{Taken, in_groups};

use self::abreast::Abreast;
use self::single_spins::SingleSpins;
use self::sublattices::Sublattices;
use self::walker::Walker;
use super::{Form, SparseGlass};

/// A spin is taken to cost as much as this many products of bytes, in a tile and elsewhere.
const COST_IN_A_TILE: usize = 20;
const COST_ON_LISTS: usize = 150;
/// A team on a lattice shares its room to work in. With this many spins it is worth a thread of its own.
const SPINS_OF_A_TEAM: usize = 1 << 18;
/// Beyond this degree, a lone chain does better to keep its fields than to sum each when it is needed.
const MOST_SUMMED_ALONE: usize = 12;
/// While its spins stay in cache, one whole register of chains is faster than a part of one.
const MOST_CACHED_SITES: usize = 1 << 16;

trait Method: Send {
    /// Finds the walkers' sums, and whatever else it keeps.
    fn begin(&mut self, walkers: &mut [Walker]);

    /// It keeps their spins and their sums up to date.
    fn sweep(&mut self, walkers: &mut [Walker]);
}

struct Team<'a> {
    walkers: Vec<Walker>,
    method: Box<dyn Method + 'a>,
}

struct Teams<'a> {
    glass: &'a SparseGlass,
    teams: Vec<Team<'a>>,
    /// Each chain's team, and its place in that.
    places: Vec<(usize, usize)>,
    /// Of a team's sweep.
    cost: usize,
    visits_every_spin: bool,
    _thread: Taken,
}

pub fn ensemble<'a>(
    glass: &'a SparseGlass,
    order: &SweepOrder,
    chains: Vec<Chain>,
) -> Result<Box<dyn Ensemble + 'a>, String> {
    let lattice = match &glass.form {
        Form::Lattice(lattice) if !order.update.is_scattered() => Some(lattice),
        _ => None,
    };
    let mut teams = Vec::new();
    let mut places = Vec::new();
    let mut chains = chains.into_iter();
    while chains.len() > 0 {
        let (size, mut method): (_, Box<dyn Method>) = match lattice {
            Some(lattice) => (
                SPINS_OF_A_TEAM.div_ceil(glass.size.max(TILE)),
                Box::new(Sublattices::new(lattice, order.update == Update::Parallel)),
            ),
            None => method_on_lists(glass.neighbours(), order, chains.len()),
        };
        let members = chains.by_ref().take(size).map(|chain| Walker::new(glass, chain));
        let mut walkers = members.collect::<Result<Vec<_>, _>>()?;
        method.begin(&mut walkers);
        places.extend((0..walkers.len()).map(|place| (teams.len(), place)));
        teams.push(Team { walkers, method });
    }
    let of_spin = if lattice.is_some() { COST_IN_A_TILE } else { COST_ON_LISTS };
    let cost = glass.size * of_spin * places.len() / teams.len().max(1);
    let visits_every_spin = order.visits_every_spin();
    Ok(Box::new(Teams { glass, teams, places, cost, visits_every_spin, _thread: Taken::new() }))
}

/// The best for the next of so many chains, and how many of them it takes.
fn method_on_lists<'a>(
    graph: &'a Neighbours,
    order: &SweepOrder,
    chains: usize,
) -> (usize, Box<dyn Method + 'a>) {
    if !order.update.is_in_sequence() {
        // A team shares its list of sites, which takes more memory than a chain's fields.
        let size = chains.div_ceil(rayon::current_num_threads()).min(8);
        return (size, Box::new(SingleSpins::new(graph, order)));
    }
    match chains {
        1 if graph.degree() > MOST_SUMMED_ALONE => (1, Box::new(SingleSpins::new(graph, order))),
        1 => (1, Box::new(Abreast::<1>::new(graph))),
        2..=4 if Isa::active().register_bytes() < 64 || graph.sites() > MOST_CACHED_SITES => {
            (4, Box::new(Abreast::<4>::new(graph)))
        }
        _ => (16, Box::new(Abreast::<16>::new(graph))),
    }
}

impl Team<'_> {
    fn sweep(&mut self, visits_every_spin: bool) {
        let is_cold = |walker: &&mut Walker| walker.chain.temperature() == 0.0 && !walker.is_settled;
        if visits_every_spin {
            self.walkers.iter_mut().filter(is_cold).for_each(Walker::remember_spins);
        }
        self.method.sweep(&mut self.walkers);
        if visits_every_spin {
            self.walkers.iter_mut().filter(is_cold).for_each(Walker::settle_if_unmoved);
        }
    }
}

impl Teams<'_> {
    fn walker(&self, index: usize) -> &Walker {
        let (team, place) = self.places[index];
        &self.teams[team].walkers[place]
    }
}

impl Ensemble for Teams<'_> {
    fn sweep(&mut self) {
        let visits_every_spin = self.visits_every_spin;
        in_groups(self.teams.iter_mut().collect(), self.cost, |teams| {
            teams.iter_mut().for_each(|team| team.sweep(visits_every_spin))
        });
    }

    fn chain(&self, index: usize) -> &Chain {
        &self.walker(index).chain
    }

    fn is_settled(&self, index: usize) -> bool {
        self.walker(index).is_settled
    }

    fn set_conditions(&mut self, index: usize, conditions: Conditions) {
        let (team, place) = self.places[index];
        self.teams[team].walkers[place].set_conditions(self.glass, conditions);
    }

    fn energy(&self, index: usize) -> f64 {
        let walker = self.walker(index);
        let of_bonds = -walker.sum as f64 * self.glass.unit;
        if self.glass.h == 0.0 {
            return of_bonds;
        }
        of_bonds - self.glass.h * f64::from(walker.spins().total())
    }
}
