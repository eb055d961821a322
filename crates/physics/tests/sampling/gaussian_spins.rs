//! The several ways in which Gaussian spins are swept.

use std::sync::Arc;

use hebbflow_model::{Conditions, Direction, Dynamics, Layer, SweepOrder, Update};
use hebbflow_physics::bonds::BondLaw;
use hebbflow_samplers::{Observable, Start};

use crate::systems::*;

/// Spins that had to grow by steps of their own would end up few and huge in some chains.
#[test]
fn gaussian_spins_reach_their_shell_together() {
    let system = gaussian_glass(256, BondLaw::Gaussian, 2.0);
    let order = SweepOrder::new(Update::Sequential, 1, Layer::Sigma, None);
    let mut chains = numbered_chains(&[256], 64);
    chains.iter_mut().for_each(|chain| chain.conditions.temperature = 1.9);
    let mut ensemble = system.dynamics.ensemble(&order, chains).unwrap();
    (0..30).for_each(|_| ensemble.sweep());
    for index in 0..64 {
        let squares = Vec::from_iter(ensemble.chain(index).reals.iter().map(|spin| spin * spin));
        // This share would be six standard deviations.
        let most = squares.iter().sum::<f64>() * 36.0 / 256.0;
        assert!(squares.iter().all(|&square| square < most), "chain {index}");
    }
}

#[test]
fn gaussian_chains_in_lanes_reach_the_states_of_chains_alone() {
    let system = gaussian_glass(75, BondLaw::Gaussian, 1.5);
    let order = SweepOrder::new(Update::Sequential, 1, Layer::Sigma, None);
    let mut chains = numbered_chains(&[75], 23);
    for (number, chain) in chains.iter_mut().enumerate() {
        // The last four are beyond the reach of single steps.
        chain.conditions =
            Conditions { temperature: 0.3 + 0.1 * number as f64, field: 0.2 * (number % 2) as f64 };
        chain.field_directions = Arc::new(vec![Direction::uniform(75)]);
    }
    let mut together = system.dynamics.ensemble(&order, chains.clone()).unwrap();
    (0..5).for_each(|_| together.sweep());
    for (index, chain) in chains.into_iter().enumerate() {
        let mut alone = system.dynamics.ensemble(&order, vec![chain]).unwrap();
        (0..5).for_each(|_| alone.sweep());
        assert_eq!(together.chain(index).reals, alone.chain(0).reals);
        assert_eq!(together.energy(index), alone.energy(0));
    }
}

#[test]
fn gaussian_spins_keep_their_energy_true_at_any_size_of_spin() {
    let order = SweepOrder::new(Update::Sequential, 1, Layer::Sigma, None);
    // At κ = 1, the proposals grow as √T, here past the range of single precision.
    for (kappa, temperature) in [(0.0, 0.6), (1.0, 1e90), (1.5, 1e6)] {
        let system = gaussian_glass(75, BondLaw::Gaussian, kappa);
        let couplings = &system.dynamics.system.couplings;
        let mut chains = numbered_chains(&[75], 1);
        chains[0].conditions.temperature = temperature;
        let mut ensemble = system.dynamics.ensemble(&order, chains).unwrap();
        for _ in 0..10 {
            ensemble.sweep();
            let spins = &ensemble.chain(0).reals;
            let pairs = (0..75).flat_map(|i| (0..i).map(move |k| (i, k)));
            let energy: f64 = pairs.map(|(i, k)| -couplings.get(i, k) * spins[i] * spins[k]).sum();
            let squares: f64 = spins.iter().map(|spin| spin * spin).sum();
            assert!(
                (ensemble.energy(0) - energy).abs() < 1e-6 * squares,
                "{} for {energy}",
                ensemble.energy(0)
            );
            assert!(squares > temperature);
        }
    }
}

/// Scattered sweeps sum each field in double precision, and share no code with the blocks of a sweep in turn.
#[test]
fn gaussian_spins_in_blocks_have_the_equilibrium_of_single_ones() {
    let system = gaussian_glass(75, BondLaw::Gaussian, 0.2);
    let experiments = [1.0, 1.6].map(|temperature| experiment(temperature, 8, Start::Random));
    let [in_turn, shuffled] = [Update::Sequential, Update::Shuffled].map(|update| {
        outcomes(system.subject(), &schedule(system.subject(), update, 1000, 6000), &experiments)
    });
    for (a, b) in in_turn.iter().zip(&shuffled) {
        for observable in [Observable::Energy, Observable::Energy2, Observable::SelfOverlap] {
            let [a, b] = [a, b].map(|outcome| outcome.track(observable).unwrap().measurement(0));
            let error = a.error().unwrap().hypot(b.error().unwrap());
            assert!(
                (a.value - b.value).abs() < 4.0 * error && error < 0.005,
                "{observable:?}: {a:?} and {b:?}"
            );
        }
    }
}
