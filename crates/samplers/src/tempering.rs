//! Replica exchange: neighbouring rungs of a ladder of temperatures trade states.

use std::f64::consts::LN_2;
use std::hint::select_unpredictable;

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
    streams: Vec<Stream>,
    trips: Vec<Trip>,
    round_trips: u64,
    /// For each rung, its swaps with the next that were accepted and tried.
    swaps: Vec<[u64; 2]>,
    /// For each rung but the last, β − β' with the next; `None` unless the model has Boltzmann's weights.
    gaps: Option<Vec<f64>>,
    /// The chains of the latest swaps. One that was refused is of a chain with itself.
    #[serde(skip)]
    pairs: Vec<[usize; 2]>,
}

impl Ladders {
    /// `count` ladders, each with a chain on every rung.
    pub fn new(dynamics: &dyn Dynamics, rungs: &[Experiment], count: usize) -> Ladders {
        let Experiment { origin, replicas, target, trial, .. } = rungs[0];
        let addresses =
            (0..count as u64).map(|replica| origin.address("swaps", &[target as u64, trial, replica]));
        let mut streams = Vec::with_capacity(count);
        streams.extend(Stream::at_each(addresses));
        Ladders {
            replicas,
            streams,
            trips: vec![Trip::NotBegun; rungs.len() * count],
            round_trips: 0,
            swaps: vec![[0; 2]; rungs.len()],
            gaps: dynamics.has_boltzmann_weights().then(|| {
                rungs
                    .array_windows()
                    .map(|[cold, hot]| 1.0 / cold.temperature - 1.0 / hot.temperature)
                    .collect()
            }),
            pairs: Vec::new(),
        }
    }

    /// Keeps the first `count` ladders, whose chains `is_kept` marks.
    pub fn keep(&mut self, count: usize, is_kept: &[bool]) {
        self.streams.truncate(count);
        self.trips =
            self.trips.iter().zip(is_kept).filter(|(_, kept)| **kept).map(|(trip, _)| *trip).collect();
    }

    /// Offers a swap to the even pairs of rungs after even sweeps, and the odd after odd. It is accepted with
    /// probability min(1, exp((β − β')(H − H'))), or the like ratio of weights. `chains` holds those of one rung after
    /// another, and `energies` their H.
    pub fn swap(
        &mut self,
        ensemble: &mut dyn Ensemble,
        chains: &mut [usize],
        energies: &mut [f64],
        sweep: u64,
        is_measured: bool,
    ) {
        let count = self.streams.len();
        let last_rung = self.swaps.len() - 1;
        let first_rung = sweep as usize % 2;
        let counted = if is_measured { self.replicas } else { 0 };
        let offers = (last_rung + 1 - first_rung) / 2;
        self.pairs.resize(offers * count, [0; 2]);
        let mut pairs = self.pairs.iter_mut();
        for rung in (0..offers).map(|offer| first_rung + 2 * offer) {
            let (cold_chains, hot_chains) = chains[rung * count..][..2 * count].split_at_mut(count);
            let (cold_energies, hot_energies) = energies[rung * count..][..2 * count].split_at_mut(count);
            let gap = self.gaps.as_ref().map(|gaps| gaps[rung]);
            let mut accepted = 0;
            for ((replica, stream), pair) in self.streams.iter_mut().enumerate().zip(&mut pairs) {
                let [a, b] = [cold_chains[replica], hot_chains[replica]];
                let [of_a, of_b] = [cold_energies[replica], hot_energies[replica]];
                let gain = match gap {
                    Some(gap) => gap * (of_a - of_b),
                    None => gain_in_weight(ensemble, (a, of_a), (b, of_b)),
                };
                // No branch could be foreseen, and one that fails here has waited for the whole sweep.
                let is_accepted = has_log_below(stream.uniform(), gain);
                let colder = select_unpredictable(is_accepted, b, a);
                let energy = select_unpredictable(is_accepted, of_b.to_bits(), of_a.to_bits());
                cold_chains[replica] = colder;
                hot_chains[replica] = a ^ b ^ colder;
                cold_energies[replica] = f64::from_bits(energy);
                hot_energies[replica] = f64::from_bits(of_a.to_bits() ^ of_b.to_bits() ^ energy);
                *pair = [a, colder];
                accepted += u64::from(is_accepted & (replica < counted));
            }
            self.swaps[rung][0] += accepted;
            self.swaps[rung][1] += counted as u64;
        }
        ensemble.swap_conditions(&self.pairs);
        for (replica, (&coldest, &hottest)) in chains.iter().zip(&chains[last_rung * count..]).enumerate() {
            self.round_trips += u64::from((replica < counted) & (self.trips[coldest] == Trip::Falling));
            self.trips[coldest] = Trip::Rising;
            let trip = &mut self.trips[hottest];
            *trip = select_unpredictable(*trip == Trip::NotBegun, Trip::NotBegun, Trip::Falling);
        }
    }

    /// The share of a rung's swaps that were accepted, and the round trips of one ladder.
    pub fn report(&self, rung: usize) -> [f64; 2] {
        let both_sides = &self.swaps[rung.saturating_sub(1)..=rung];
        let [accepted, tried] = [0, 1].map(|kind| both_sides.iter().map(|swaps| swaps[kind]).sum::<u64>());
        [accepted as f64 / tried.max(1) as f64, self.round_trips as f64 / self.replicas as f64]
    }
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

/// Whether ln u < `bound`, for a normal u > 0. The bits of u = 2ᵏ(1+f) are 2⁵²(k + f) plus a constant, and
/// ln(1+f) − f ln 2 is within 0.0055 of 0.24 f(1−f), so the logarithm itself is seldom needed.
#[inline]
fn has_log_below(u: f64, bound: f64) -> bool {
    let bits = u.to_bits() as i64;
    let least = (bits - 1.0_f64.to_bits() as i64) as f64 * (LN_2 / (1_u64 << 52) as f64);
    let f = (bits & ((1 << 52) - 1)) as f64 / (1_u64 << 52) as f64;
    let excess = bound - (least + 0.24 * f * (1.0 - f));
    if excess.abs() > 0.006 { excess > 0.0 } else { libm::log(u) < bound }
}
