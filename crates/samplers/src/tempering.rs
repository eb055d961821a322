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
    /// For each rung, its swaps with the next that were accepted and tried.
    swaps: Vec<[u64; 2]>,
    /// For each rung but the last, β − β' with the next; `None` unless the model has Boltzmann's weights.
    gaps: Option<Vec<f64>>,
    #[serde(skip)]
    lots: Lots,
    /// The chains of the latest swaps. One that was refused is of a chain with itself.
    #[serde(skip)]
    pairs: Vec<[usize; 2]>,
    /// Each chain's H at those swaps, by its index.
    #[serde(skip)]
    energies: Vec<f64>,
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
            lots: Lots::default(),
            pairs: Vec::new(),
            energies: Vec::new(),
        }
    }

    /// Keeps the first `count` ladders, whose chains `is_kept` marks.
    pub fn keep(&mut self, count: usize, is_kept: &[bool]) {
        self.streams.truncate(count);
        self.trips =
            self.trips.iter().zip(is_kept).filter(|(_, kept)| **kept).map(|(trip, _)| *trip).collect();
    }

    /// Whether [`Self::trade`] can stand for [`Self::swap`].
    pub fn needs_only_energies(&self) -> bool {
        self.gaps.is_some()
    }

    /// The lower rungs of the pairs that are offered a swap: the even ones after even sweeps, and the odd after odd.
    #[inline]
    fn offered_rungs(&self, sweep: u64) -> impl ExactSizeIterator<Item = usize> + use<> {
        let first = sweep as usize % 2;
        (0..(self.swaps.len() - first) / 2).map(move |offer| first + 2 * offer)
    }

    /// Draws for the offers after these sweeps. All must have been made before the ladders are saved.
    pub fn draw_lots(&mut self, sweeps: Range<u64>) {
        let offers: usize = sweeps.map(|sweep| self.offered_rungs(sweep).len()).sum();
        let count = self.streams.len();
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
        let gain = |a, b| gain_in_weight(ensemble, (a, by_index[a]), (b, by_index[b]));
        self.offer(chains, &by_index, (sweep, is_measured), gain, |pair| pairs.push(pair));
        ensemble.swap_conditions(&pairs);
        chains.iter().zip(energies).for_each(|(&chain, energy)| *energy = by_index[chain]);
        self.energies = by_index;
        self.pairs = pairs;
    }

    /// Makes the offers after a sweep of a stretch, whose lots have been drawn. `energies` are by the chains' indices.
    #[inline]
    pub fn trade(&mut self, chains: &mut [usize], energies: &[f64], sweep: u64, is_measured: bool) {
        let gain = |_, _| unreachable!("a stretch is made only where energies decide");
        self.offer(chains, energies, (sweep, is_measured), gain, |_| {});
    }

    /// A swap is accepted with probability min(1, exp((β − β')(H − H'))). For other weights than Boltzmann's,
    /// `other_gain` gives that exponent for two chains. `note` is told of each pair as [`Self::pairs`] holds it.
    #[inline(always)]
    fn offer(
        &mut self,
        chains: &mut [usize],
        energies: &[f64],
        (sweep, is_measured): (u64, bool),
        other_gain: impl Fn(usize, usize) -> f64,
        mut note: impl FnMut([usize; 2]),
    ) {
        let count = self.streams.len();
        let last_rung = self.swaps.len() - 1;
        let counted = if is_measured { self.replicas } else { 0 };
        for rung in self.offered_rungs(sweep) {
            let (cold_chains, hot_chains) = chains[rung * count..][..2 * count].split_at_mut(count);
            let gap = self.gaps.as_ref().map(|gaps| gaps[rung]);
            let Lots { uniforms, logs, used } = &mut self.lots;
            let mut accepted = 0;
            for (replica, &log) in logs[*used..][..count].iter().enumerate() {
                let [a, b] = [cold_chains[replica], hot_chains[replica]];
                let gain = match gap {
                    Some(gap) => gap * (energies[a] - energies[b]),
                    None => other_gain(a, b),
                };
                let is_clear = (gain - log).abs() > ROUGHNESS;
                let is_accepted =
                    if is_clear { log < gain } else { libm::log(uniforms[*used + replica]) < gain };
                // No branch could be foreseen, and one that fails here has waited for the whole sweep.
                let colder = select_unpredictable(is_accepted, b, a);
                cold_chains[replica] = colder;
                hot_chains[replica] = a ^ b ^ colder;
                note([a, colder]);
                accepted += u64::from(is_accepted & (replica < counted));
            }
            *used += count;
            self.swaps[rung][0] += accepted;
            self.swaps[rung][1] += counted as u64;
        }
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
