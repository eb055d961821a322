//! Replica exchange: neighbouring rungs of a ladder of temperatures trade states.

use std::f64::consts::LN_2;
use std::hint::select_unpredictable;
use std::ops::Range;

use hebbflow_kernels::Isa;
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
    /// Of the rungs, the coldest first.
    temperatures: Vec<f64>,
    has_boltzmann_weights: bool,
    /// Those that are offered a swap after even sweeps, and after odd ones: by rung, and then by ladder.
    links: [Vec<Link>; 2],
    /// How many even and odd sweeps were measured.
    measured: [u64; 2],
    #[serde(skip)]
    lots: Lots,
    /// The chains of the latest swaps. One that was refused is of a chain with itself.
    #[serde(skip)]
    pairs: Vec<[usize; 2]>,
    /// Each chain's H at those swaps, by its index.
    #[serde(skip)]
    energies: Vec<f64>,
}

/// Two neighbouring rungs of one ladder.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Link {
    /// Among the chains, the colder first.
    places: [usize; 2],
    /// β − β'.
    gap: f64,
    /// After measured sweeps.
    accepted: u64,
}

/// The random numbers of the offers that are about to be made, by sweep, then by rung, then by ladder.
#[derive(Clone, Default)]
struct Lots {
    uniforms: Vec<f64>,
    /// The [`rough_log`] of each.
    logs: Vec<f64>,
    used: usize,
}

impl Ladders {
    /// `count` ladders, each with a chain on every rung.
    pub fn new(dynamics: &dyn Dynamics, rungs: &[Experiment], count: usize) -> Ladders {
        let Experiment { origin, replicas, target, trial, .. } = rungs[0];
        let addresses =
            (0..count as u64).map(|replica| origin.address("swaps", &[target as u64, trial, replica]));
        let mut streams = Vec::with_capacity(count);
        streams.extend(Stream::at_each(addresses));
        let temperatures = Vec::from_iter(rungs.iter().map(|rung| rung.temperature));
        Ladders {
            replicas,
            streams,
            trips: vec![Trip::NotBegun; rungs.len() * count],
            round_trips: 0,
            links: links(&temperatures, count),
            temperatures,
            has_boltzmann_weights: dynamics.has_boltzmann_weights(),
            measured: [0; 2],
            lots: Lots::default(),
            pairs: Vec::new(),
            energies: Vec::new(),
        }
    }

    /// Keeps the first `count` ladders, whose chains `is_kept` marks. No sweep may have been measured yet.
    pub fn keep(&mut self, count: usize, is_kept: &[bool]) {
        self.streams.truncate(count);
        self.links = links(&self.temperatures, count);
        self.trips =
            self.trips.iter().zip(is_kept).filter(|(_, kept)| **kept).map(|(trip, _)| *trip).collect();
    }

    /// Whether [`Self::trade`] can stand for [`Self::swap`].
    pub fn needs_only_energies(&self) -> bool {
        self.has_boltzmann_weights
    }

    /// Draws for the offers after these sweeps. All must have been made before the ladders are saved.
    pub fn draw_lots(&mut self, sweeps: Range<u64>) {
        let count = self.streams.len();
        let offers = sweeps.map(|sweep| self.links[sweep as usize % 2].len()).sum::<usize>() / count;
        let Lots { uniforms, logs, used } = &mut self.lots;
        *used = 0;
        uniforms.resize(offers * count, 0.0);
        logs.resize(offers * count, 0.0);
        for (ladder, stream) in self.streams.iter_mut().enumerate() {
            stream.for_each_uniform(offers, |offer, uniform| uniforms[offer * count + ladder] = uniform);
        }
        Isa::active().run(
            #[inline(always)]
            || logs.iter_mut().zip(&*uniforms).for_each(|(log, &uniform)| *log = rough_log(uniform)),
        );
    }

    /// Makes the offers after a sweep, and tells the ensemble what came of them. `chains` holds those of one rung after
    /// another, and `energies` their H.
    pub fn swap(
        &mut self,
        ensemble: &mut dyn Ensemble,
        chains: &mut [usize],
        energies: &mut [f64],
        sweep: u64,
        is_measured: bool,
    ) {
        let mut by_index = std::mem::take(&mut self.energies);
        by_index.resize(chains.len(), 0.0);
        chains.iter().zip(&*energies).for_each(|(&chain, &energy)| by_index[chain] = energy);
        let mut pairs = std::mem::take(&mut self.pairs);
        pairs.clear();
        self.draw_lots(sweep..sweep + 1);
        let has_boltzmann_weights = self.has_boltzmann_weights;
        let gain = |gap, [a, b]: [usize; 2]| match has_boltzmann_weights {
            true => gain_in_energy(gap, &by_index, [a, b]),
            false => gain_in_weight(ensemble, (a, by_index[a]), (b, by_index[b])),
        };
        self.offer(chains, (sweep, is_measured), gain, |pair| pairs.push(pair));
        ensemble.swap_conditions(&pairs);
        chains.iter().zip(energies).for_each(|(&chain, energy)| *energy = by_index[chain]);
        self.energies = by_index;
        self.pairs = pairs;
    }

    /// Makes the offers after a sweep of a stretch, whose lots have been drawn. `energies` are by the chains' indices.
    #[inline]
    pub fn trade(&mut self, chains: &mut [usize], energies: &[f64], sweep: u64, is_measured: bool) {
        self.offer(chains, (sweep, is_measured), |gap, pair| gain_in_energy(gap, energies, pair), |_| {});
    }

    /// A swap is accepted with probability min(1, exp(`gain`)). `note` is told of each pair as [`Self::pairs`] holds it.
    #[inline(always)]
    fn offer(
        &mut self,
        chains: &mut [usize],
        (sweep, is_measured): (u64, bool),
        gain: impl Fn(f64, [usize; 2]) -> f64,
        mut note: impl FnMut([usize; 2]),
    ) {
        let links = &mut self.links[sweep as usize % 2][..];
        self.measured[sweep as usize % 2] += u64::from(is_measured);
        let lots = self.lots.used..self.lots.used + links.len();
        self.lots.used = lots.end;
        for ((link, &log), lot) in links.iter_mut().zip(&self.lots.logs[lots.clone()]).zip(lots) {
            let [cold, hot] = link.places;
            let [a, b] = [chains[cold], chains[hot]];
            let gain = gain(link.gap, [a, b]);
            let log = if (gain - log).abs() > ROUGHNESS { log } else { self.lots.exact_log(lot) };
            // No branch could be foreseen, and one that fails here has waited for the whole sweep.
            let colder = select_unpredictable(log < gain, b, a);
            chains[cold] = colder;
            chains[hot] = a ^ b ^ colder;
            note([a, colder]);
            link.accepted += u64::from((log < gain) & is_measured);
        }
        let count = self.streams.len();
        let counted = if is_measured { self.replicas } else { 0 };
        let trips = &mut self.trips[..];
        let mut finished = 0;
        for (replica, (&coldest, &hottest)) in chains.iter().zip(&chains[chains.len() - count..]).enumerate()
        {
            finished += u64::from((replica < counted) & (trips[coldest] == Trip::Falling));
            trips[coldest] = Trip::Rising;
            let trip = &mut trips[hottest];
            *trip = select_unpredictable(*trip == Trip::NotBegun, Trip::NotBegun, Trip::Falling);
        }
        self.round_trips += finished;
    }

    /// The share of a rung's swaps that were accepted, and the round trips of one ladder. A lone rung has neither.
    pub fn report(&self, rung: usize) -> Option<[f64; 2]> {
        let mut accepted = 0;
        let mut tried = 0;
        for lower in rung.saturating_sub(1)..(rung + 1).min(self.temperatures.len() - 1) {
            let links = &self.links[lower % 2][lower / 2 * self.streams.len()..][..self.replicas];
            accepted += links.iter().map(|link| link.accepted).sum::<u64>();
            tried += self.measured[lower % 2] * self.replicas as u64;
        }
        let rate = accepted as f64 / tried.max(1) as f64;
        (self.temperatures.len() > 1).then_some([rate, self.round_trips as f64 / self.replicas as f64])
    }
}

impl Lots {
    #[cold]
    #[inline(never)]
    fn exact_log(&self, lot: usize) -> f64 {
        libm::log(self.uniforms[lot])
    }
}

/// Of so many ladders, as [`Ladders::links`] holds them.
fn links(temperatures: &[f64], count: usize) -> [Vec<Link>; 2] {
    [0, 1].map(|first| {
        let mut links = Vec::with_capacity(temperatures.len() / 2 * count);
        for (rung, [cold, hot]) in temperatures.array_windows().enumerate().skip(first).step_by(2) {
            let gap = 1.0 / cold - 1.0 / hot;
            let places = rung * count..(rung + 1) * count;
            links.extend(places.map(|place| Link { places: [place, place + count], gap, accepted: 0 }));
        }
        links
    })
}

/// [`gain_in_weight`] for Boltzmann's weights: (β − β')(H − H').
#[inline(always)]
fn gain_in_energy(gap: f64, energies: &[f64], [a, b]: [usize; 2]) -> f64 {
    gap * (energies[a] - energies[b])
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

/// [`rough_log`] is off by less, so the logarithm itself is seldom needed.
const ROUGHNESS: f64 = 0.006;

/// About ln u, for a normal u > 0. The bits of u = 2ᵏ(1+f) are 2⁵²(k + f) plus a constant, and ln(1+f) − f ln 2 is
/// within 0.0055 of 0.24 f(1−f).
#[inline(always)]
fn rough_log(u: f64) -> f64 {
    let bits = u.to_bits() as i64;
    let least = (bits - 1.0_f64.to_bits() as i64) as f64 * (LN_2 / (1_u64 << 52) as f64);
    let f = (bits & ((1 << 52) - 1)) as f64 / (1_u64 << 52) as f64;
    least + 0.24 * f * (1.0 - f)
}
