//! Replica exchange: neighbouring rungs of a ladder of temperatures trade states.

use std::hint::select_unpredictable;
use std::ops::Range;

use hebbflow_kernels::{Isa, Offer, Offers, Record, exponential_noise, gain_in_energy, keep_loop_scalar};
use hebbflow_model::{Dynamics, Ensemble, Stream};

use crate::Experiment;

/// How far a chain is on its way from the coldest rung to the hottest and back.
#[derive(Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
enum Trip {
    NotBegun,
    Rising,
    Falling,
}

/// Each replica has a ladder of its own, so replicas stay independent.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Ladders {
    /// How many ladders are the replicas', and are counted. The rest are witnesses'.
    replicas: usize,
    lots: Vec<Lots>,
    trips: Vec<Trip>,
    round_trips: u64,
    /// Of the rungs, the coldest first.
    temperatures: Vec<f64>,
    has_boltzmann_weights: bool,
    /// For each place among the chains, the swaps that it accepted after measured sweeps.
    accepted: Vec<u64>,
    /// How many even and odd sweeps were measured.
    measured: [u64; 2],
    #[serde(skip)]
    room: Room,
}

/// One ladder's −ln u of uniform u, which are drawn ahead.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Lots {
    stream: Stream,
    drawn: Vec<f32>,
    used: usize,
}

impl Lots {
    /// The generators move on by so many, so only such batches do not depend on how many are taken at a time.
    const BATCH: usize = 64;

    fn new(stream: Stream) -> Lots {
        Lots { stream, drawn: Vec::with_capacity(2 * Lots::BATCH), used: 0 }
    }

    #[inline]
    fn take(&mut self, count: usize) -> &[f32] {
        let left = self.drawn.len() - self.used;
        if left < count {
            self.drawn.drain(..std::mem::take(&mut self.used));
            self.drawn.resize(left + (count - left).next_multiple_of(Lots::BATCH), 0.0);
            exponential_noise(Isa::active(), &mut self.stream.lanes, self.drawn[left..].as_chunks_mut().0);
        }
        self.used += count;
        &self.drawn[self.used - count..self.used]
    }
}

/// What is worked out again after a checkpoint.
#[derive(Clone, Default)]
struct Room {
    /// After even sweeps, and after odd ones: by rung, and then by ladder.
    offers: Option<[Vec<Offer>; 2]>,
    /// For the offers that are about to be made.
    logs: Vec<f64>,
    /// The chains at each place, before those.
    before: Vec<usize>,
    /// The chains of a single sweep's swaps. One that was refused is of a chain with itself.
    pairs: Vec<[usize; 2]>,
    /// Each chain's H at those swaps, by its index.
    energies: Vec<f64>,
}

impl Ladders {
    /// `count` ladders, each with a chain on every rung.
    pub fn new(dynamics: &dyn Dynamics, rungs: &[Experiment], count: usize) -> Ladders {
        let Experiment { origin, replicas, target, trial, .. } = rungs[0];
        let addresses =
            (0..count as u64).map(|replica| origin.address("swaps", &[target as u64, trial, replica]));
        let mut lots = Vec::with_capacity(count);
        lots.extend(Stream::at_each(addresses).map(Lots::new));
        let temperatures = Vec::from_iter(rungs.iter().map(|rung| rung.temperature));
        Ladders {
            replicas,
            lots,
            trips: vec![Trip::NotBegun; rungs.len() * count],
            round_trips: 0,
            accepted: vec![0; rungs.len() * count],
            temperatures,
            has_boltzmann_weights: dynamics.has_boltzmann_weights(),
            measured: [0; 2],
            room: Room::default(),
        }
    }

    /// Keeps the first `count` ladders, whose chains `is_kept` marks. No sweep may have been measured yet.
    pub fn keep(&mut self, count: usize, is_kept: &[bool]) {
        self.lots.truncate(count);
        self.accepted.truncate(self.temperatures.len() * count);
        self.room.offers = None;
        self.trips =
            self.trips.iter().zip(is_kept).filter(|(_, kept)| **kept).map(|(trip, _)| *trip).collect();
    }

    /// Whether the [`Self::offers`] can be decided by [`gain_in_energy`].
    pub fn needs_only_energies(&self) -> bool {
        self.has_boltzmann_weights
    }

    /// Draws the offers after these sweeps. They must be made, and then noted, before the ladders are saved. `chains`
    /// holds those of one rung after another.
    pub fn offers(&mut self, sweeps: Range<u64>, chains: &[usize]) -> Offers<'_> {
        let count = self.lots.len();
        let Room { offers, logs, before, .. } = &mut self.room;
        chains.clone_into(before);
        let offers = offers.get_or_insert_with(|| list_offers(&self.temperatures, count));
        let in_turn = [0, 1].map(|later| &offers[(sweeps.start as usize + later) % 2][..]);
        let sweeps = (sweeps.end - sweeps.start) as usize;
        logs.resize(sweeps.div_ceil(2) * in_turn[0].len() + sweeps / 2 * in_turn[1].len(), 0.0);
        for (ladder, lots) in self.lots.iter_mut().enumerate() {
            let own = lots.take(logs.len() / count);
            for (of_ladders, &lot) in logs.chunks_exact_mut(count).zip(own) {
                of_ladders[ladder] = -f64::from(lot);
            }
        }
        Offers { in_turn, logs }
    }

    /// Makes the offers after a sweep, and tells the ensemble what came of them. `energies` are the chains' H.
    pub fn swap(
        &mut self,
        ensemble: &mut dyn Ensemble,
        chains: &mut [usize],
        energies: &mut [f64],
        sweep: u64,
        is_measured: bool,
    ) {
        let mut by_index = std::mem::take(&mut self.room.energies);
        by_index.resize(chains.len(), 0.0);
        chains.iter().zip(&*energies).for_each(|(&chain, &energy)| by_index[chain] = energy);
        let has_boltzmann_weights = self.has_boltzmann_weights;
        let gain = |gap, [a, b]: [usize; 2]| match has_boltzmann_weights {
            true => gain_in_energy(gap, [by_index[a], by_index[b]]),
            false => gain_in_weight(ensemble, (a, by_index[a]), (b, by_index[b])),
        };
        self.offers(sweep..sweep + 1, chains).make_next(chains, gain);
        let Room { offers, before, pairs, .. } = &mut self.room;
        let made = offers.iter().flat_map(|offers| &offers[sweep as usize % 2]);
        pairs.clear();
        pairs.extend(made.map(|&Offer { places: [cold, _], .. }| [before[cold], chains[cold]]));
        ensemble.swap_conditions(pairs);
        self.note(sweep, [&*chains], is_measured);
        chains.iter().zip(energies).for_each(|(&chain, energy)| *energy = by_index[chain]);
        self.room.energies = by_index;
    }

    /// Takes in what came of the offers of a stretch, which began with this sweep.
    pub fn note_stretch(&mut self, first: u64, record: &Record, is_measured: bool) {
        Isa::active().run(
            #[inline(always)]
            || self.note(first, (0..record.sweeps()).map(|sweep| record.chains(sweep)), is_measured),
        );
    }

    /// Counts the swaps and the round trips, from the chains at each place after each sweep's offers.
    #[inline(always)]
    fn note<'c>(&mut self, first: u64, sweeps: impl IntoIterator<Item = &'c [usize]>, is_measured: bool) {
        let count = self.lots.len();
        let counted = if is_measured { self.replicas } else { 0 };
        let trips = &mut self.trips[..];
        let mut before = &self.room.before[..];
        let mut finished = 0;
        for (chains, sweep) in sweeps.into_iter().zip(first..) {
            if is_measured {
                self.measured[sweep as usize % 2] += 1;
                count_changes(before, chains, &mut self.accepted);
            }
            before = chains;
            // Each end is offered a swap only after every other sweep.
            if sweep == first || sweep % 2 == 0 {
                for (replica, &coldest) in chains[..count].iter().enumerate() {
                    finished += u64::from((replica < counted) & (trips[coldest] == Trip::Falling));
                    trips[coldest] = Trip::Rising;
                }
            }
            if sweep == first || sweep % 2 == self.temperatures.len() as u64 % 2 {
                for &hottest in &chains[chains.len() - count..] {
                    let trip = &mut trips[hottest];
                    *trip = select_unpredictable(*trip == Trip::NotBegun, Trip::NotBegun, Trip::Falling);
                }
            }
        }
        self.round_trips += finished;
    }

    /// The share of a rung's swaps that were accepted, and the round trips of one ladder. A lone rung has neither.
    pub fn report(&self, rung: usize) -> Option<[f64; 2]> {
        let accepted: u64 = self.accepted[rung * self.lots.len()..][..self.replicas].iter().sum();
        let lower_rungs = rung.saturating_sub(1)..(rung + 1).min(self.temperatures.len() - 1);
        let tried: u64 = lower_rungs.map(|lower| self.measured[lower % 2] * self.replicas as u64).sum();
        let rate = accepted as f64 / tried.max(1) as f64;
        (self.temperatures.len() > 1).then_some([rate, self.round_trips as f64 / self.replicas as f64])
    }
}

/// Adds 1 for each place that has another chain. A compiler's own loop would use no vectors for fewer than 32.
#[inline(always)]
fn count_changes(before: &[usize], after: &[usize], counts: &mut [u64]) {
    let (eights, rest) = counts.as_chunks_mut::<8>();
    let (before, after) = (before.as_chunks::<8>(), after.as_chunks::<8>());
    for ((counts, before), after) in eights.iter_mut().zip(before.0).zip(after.0) {
        *counts = std::array::from_fn(|place| counts[place] + u64::from(before[place] != after[place]));
        keep_loop_scalar();
    }
    for ((count, before), after) in rest.iter_mut().zip(before.1).zip(after.1) {
        *count += u64::from(before != after);
        keep_loop_scalar();
    }
}

/// Of so many ladders, as [`Room::offers`] holds them.
fn list_offers(temperatures: &[f64], count: usize) -> [Vec<Offer>; 2] {
    [0, 1].map(|first| {
        let mut offers = Vec::with_capacity(temperatures.len() / 2 * count);
        for (rung, [cold, hot]) in temperatures.array_windows().enumerate().skip(first).step_by(2) {
            let gap = 1.0 / cold - 1.0 / hot;
            let places = rung * count..(rung + 1) * count;
            offers.extend(places.map(|place| Offer { places: [place, place + count], gap }));
        }
        offers
    })
}

/// By how much the ln of two chains' weight would rise if they traded their temperatures. Each comes with its H.
#[inline(never)]
fn gain_in_weight(ensemble: &dyn Ensemble, (a, of_a): (usize, f64), (b, of_b): (usize, f64)) -> f64 {
    let at_a = ensemble.chain(a).temperature();
    let at_b = ensemble.chain(b).temperature();
    ensemble.log_weight(a, of_a, at_b) + ensemble.log_weight(b, of_b, at_a)
        - ensemble.log_weight(a, of_a, at_a)
        - ensemble.log_weight(b, of_b, at_b)
}
