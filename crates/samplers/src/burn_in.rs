//! Bhatt and Young's test of a burn-in: two estimates of q² that approach equilibrium from opposite sides.
//!
//! A chain that has not yet forgotten where it was overlaps its own past too much, and one that has not yet found
//! the likely states overlaps another chain too little. Waiting until nothing drifts would pass a stuck chain.

use hebbflow_errors::rows::means_of;
use hebbflow_errors::{ENOUGH_MEMBERS, mean_of, standard_error};
use hebbflow_model::{Chain, Ensemble, Layer};

use crate::Experiment;

/// q² cannot see a chain that is stuck upside down, which matters where a field prefers one sign. q can.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Memory {
    pub squared: Overlaps,
    pub signed: Overlaps,
}

/// The mean q or q² between a state in the second quarter of the burn-in and one in the last, over all layers.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Overlaps {
    /// With both states from one chain.
    pub within: f64,
    /// From two chains that started independently.
    pub across: f64,
    /// Of their difference, if the states that were compared are as good as independent.
    pub error: f64,
}

/// Copies of chains that started independently, by time and then by chain.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Snapshots(Vec<Vec<Chain>>);

/// How many snapshots a quarter has. Comparing them all then costs a fixed share of the burn-in, and a longer
/// burn-in gets a sharper test. Beyond 2¹⁷ spins memory allows fewer, and an overlap is less noisy.
fn snapshots_in_quarter(burn_in: u64, spins: usize) -> u64 {
    let most = ((1 << 23) / spins.max(1) as u64).clamp(8, 64);
    (2 * burn_in / 3).isqrt().min(most).min(burn_in / 4)
}

/// The sweeps after which snapshots are taken, in order: as many in the second quarter as in the last.
pub fn snapshot_sweeps(burn_in: u64, spins: usize) -> Vec<u64> {
    let count = snapshots_in_quarter(burn_in, spins);
    let ending_at = |end: u64| (0..count).rev().map(move |left| end - left * (burn_in / 4) / count);
    ending_at(burn_in / 2).chain(ending_at(burn_in)).collect()
}

impl Snapshots {
    /// Call it at each of the [`snapshot_sweeps`], with an experiment's replicas and witnesses.
    pub fn take(&mut self, ensemble: &dyn Ensemble, experiment: &Experiment, chains: &[usize]) {
        let (replicas, witnesses) = chains.split_at(experiment.replicas);
        // Replicas that share their start count as one.
        let replicas = if experiment.replicas_start_apart() { replicas } else { &replicas[..1] };
        let independent = replicas.iter().chain(witnesses).take(ENOUGH_MEMBERS);
        self.0.push(independent.map(|&chain| ensemble.chain(chain).clone()).collect());
    }

    /// `None` if the burn-in was too short to have two snapshots in each quarter.
    pub fn compare(self, ensemble: &dyn Ensemble) -> Option<Memory> {
        let (all_early, all_late) = self.0.split_at(self.0.len() / 2);
        let pairs = all_early.get(1)?.len() - 1;
        let count = all_early.len();
        let weight = 1.0 / (2 * pairs * count) as f64;
        // Each is of q², and of q.
        let mut within = [0.0; 2];
        let mut by_early = [vec![0.0; count], vec![0.0; count]];
        let mut by_late = by_early.clone();
        for (first, early) in all_early.iter().enumerate() {
            for (second, late) in all_late.iter().enumerate() {
                for (a, b) in (0..pairs).zip(1..) {
                    let aa = overlaps(ensemble, &early[a], &late[a]);
                    let bb = overlaps(ensemble, &early[b], &late[b]);
                    let ab = overlaps(ensemble, &early[a], &late[b]);
                    let ba = overlaps(ensemble, &early[b], &late[a]);
                    for power in 0..2 {
                        let own = aa[power] + bb[power];
                        let gap = own - ab[power] - ba[power];
                        within[power] += weight * own / count as f64;
                        by_early[power][first] += weight * gap;
                        by_late[power][second] += weight * gap;
                    }
                }
            }
        }
        let [squared, signed] = [0, 1].map(|power| {
            let gap = mean_of(by_early[power].iter().copied());
            let error = standard_error(&by_early[power], gap).max(standard_error(&by_late[power], gap));
            Overlaps { within: within[power], across: within[power] - gap, error }
        });
        Some(Memory { squared, signed })
    }
}

/// The means of q² and of q over the layers.
#[inline(always)]
fn overlaps(ensemble: &dyn Ensemble, a: &Chain, b: &Chain) -> [f64; 2] {
    let of_layers = Layer::first(a.spins.len()).iter().map(|&layer| ensemble.overlap_between(a, b, layer));
    means_of(of_layers.map(|q| [q * q, q]))
}
