//! Replica exchange: neighbouring rungs of a ladder of temperatures trade states.

use std::f64::consts::LN_2;

use hebbflow_model::{Ensemble, Stream};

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
}

impl Ladders {
    /// `count` ladders, each with a chain on every rung.
    pub fn new(rungs: &[Experiment], count: usize) -> Ladders {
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
        for (replica, stream) in self.streams.iter_mut().enumerate() {
            let counted = is_measured && replica < self.replicas;
            let mut rung = sweep as usize % 2;
            while rung < last_rung {
                let cold = rung * count + replica;
                let hot = cold + count;
                let pair = [chains[cold], chains[hot]];
                let gain = ensemble.gain_of_swap(pair, [energies[cold], energies[hot]]);
                let [accepted, tried] = &mut self.swaps[rung];
                *tried += u64::from(counted);
                if has_log_below(stream.uniform(), gain) {
                    *accepted += u64::from(counted);
                    ensemble.swap_conditions(pair);
                    chains.swap(cold, hot);
                    energies.swap(cold, hot);
                }
                rung += 2;
            }
            let coldest = chains[replica];
            let hottest = chains[last_rung * count + replica];
            self.round_trips += u64::from(counted && self.trips[coldest] == Trip::Falling);
            self.trips[coldest] = Trip::Rising;
            if self.trips[hottest] == Trip::Rising {
                self.trips[hottest] = Trip::Falling;
            }
        }
    }

    /// The share of a rung's swaps that were accepted, and the round trips of one ladder.
    pub fn report(&self, rung: usize) -> [f64; 2] {
        let both_sides = &self.swaps[rung.saturating_sub(1)..=rung];
        let [accepted, tried] = [0, 1].map(|kind| both_sides.iter().map(|swaps| swaps[kind]).sum::<u64>());
        [accepted as f64 / tried.max(1) as f64, self.round_trips as f64 / self.replicas as f64]
    }
}

/// Whether ln u < `bound`, for a normal u > 0. The bits of u = 2ᵏ(1+f) are 2⁵²(k + f) plus a constant, and log₂(1+f) − f
/// lies between 0 and 0.0861, so the logarithm itself is seldom needed.
#[inline]
fn has_log_below(u: f64, bound: f64) -> bool {
    let least = (u.to_bits() as i64 - 1.0_f64.to_bits() as i64) as f64 * (LN_2 / (1_u64 << 52) as f64);
    let excess = bound - (least + 0.03);
    if excess.abs() > 0.031 { excess > 0.0 } else { libm::log(u) < bound }
}
