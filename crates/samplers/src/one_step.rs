use hebbflow_model::Layer;
use hebbflow_physics::{Couplings, Dataset, Origin};

use crate::ensemble::Chain;
use crate::{Schedule, Update, ising};

/// Each layer's overlap with an archetype after one update of every spin at once, from it, at T = 0.
pub fn one_step(couplings: &Couplings, data: &Dataset, target: usize) -> Vec<f64> {
    let archetypes: Vec<_> = couplings.layers().iter().map(|&layer| data.archetype(layer, target)).collect();
    let unused = Origin { seed: 0, sample: 0 }.stream("chain", &[]);
    let chain = Chain { temperature: 0.0, spins: archetypes.clone(), reals: Vec::new(), stream: unused };
    let schedule = Schedule {
        update: Update::Parallel,
        first: Layer::Tau,
        clamp: None,
        burn_in: 0,
        sweeps: 1,
        every: None,
        all_patterns: false,
        tests_burn_in: false,
    };
    let mut ensemble = ising::ensemble(couplings, &schedule, vec![chain]);
    ensemble.sweep();
    ensemble
        .chain(0)
        .spins
        .iter()
        .zip(&archetypes)
        .map(|(spins, archetype)| spins.overlap(archetype))
        .collect()
}
