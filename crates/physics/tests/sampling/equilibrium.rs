//! Every sampler that has an equilibrium, against enumeration.

use hebbflow_model::{Layer, Rule, Update};
use hebbflow_physics::bonds::BondLaw;
use hebbflow_physics::hebbian::Link;
use hebbflow_samplers::{Experiment, FieldAlong, Observable, Outcome, Quantity, Start};

use crate::systems::*;

#[test]
fn two_layers() {
    let link = [Link { from: 0, to: 1, weight: 0.5 }];
    for system in [
        hebbian(&[7, 5], 2, 1, Rule::Storage),
        hebbian(&[6, 8], 3, 5, Rule::Supervised),
        hebbian(&[6, 6], 2, 40_000, Rule::Supervised),
        linked(&[8, 5], 2, 9, Rule::Unsupervised, &link),
        linked(&[5, 70], 3, 2, Rule::Supervised, &link),
    ] {
        for update in [Update::Sequential, Update::Shuffled, Update::Parallel] {
            assert_in_equilibrium(system.subject(), update, &[1.3], 100_000);
        }
    }
}

#[test]
fn one_layer() {
    for system in [
        hebbian(&[12], 3, 1, Rule::Storage),
        hebbian(&[12], 2, 7, Rule::Supervised),
        hebbian(&[12], 2, 30_000, Rule::Supervised),
        hebbian(&[12], 3, 7, Rule::Unsupervised),
        glass(12, BondLaw::Gaussian, 0.6, 0.2),
        glass(11, BondLaw::Bimodal, 0.0, 0.0),
    ] {
        for update in [Update::Sequential, Update::Shuffled] {
            assert_in_equilibrium(system.subject(), update, &[0.8, 1.5], 40_000);
        }
    }
}

#[test]
fn tempering_reaches_the_cold_rungs() {
    for system in [glass(14, BondLaw::Gaussian, 0.0, 0.1), hebbian(&[8, 7], 3, 3, Rule::Supervised)] {
        for outcome in
            assert_in_equilibrium(system.subject(), Update::Tempering, &[0.2, 0.35, 0.6, 1.0, 1.6], 40_000)
        {
            let [swap_rate, round_trips] = outcome.diagnostics.tempering.unwrap();
            assert!((0.1..0.95).contains(&swap_rate) && round_trips > 100.0, "{:?}", outcome.diagnostics);
        }
    }
}

#[test]
fn the_hybrid_machine_at_any_time_step() {
    for (step, sweeps) in [(0.1, 400_000), (1.0, 60_000), (100.0, 60_000)] {
        assert_in_equilibrium(
            machine(10, [2, 2], 0.0, [0.0; 2], step).subject(),
            Update::Sequential,
            &[0.9],
            sweeps,
        );
        assert_in_equilibrium(
            machine(10, [2, 3], 0.4, [0.5, -0.3], step).subject(),
            Update::Sequential,
            &[1.1],
            sweeps,
        );
    }
}

#[test]
fn gaussian_spins_meet_quadrature() {
    let temperatures = [0.4, 0.7, 1.2];
    for (kappa, update) in [(0.0, Update::Sequential), (1.5, Update::Shuffled), (0.3, Update::Tempering)] {
        let system = gaussian_glass(2, BondLaw::Bimodal, kappa);
        for (outcome, temperature) in
            averages(system.subject(), update, &temperatures, 400_000).into_iter().zip(temperatures)
        {
            let (mut sums, grid) = ([0.0; 3], || (-200..=200).map(|step| f64::from(step) / 25.0));
            for (x, y) in grid().flat_map(|x| grid().map(move |y| (x, y))) {
                let (energy, squares) = (-system.dynamics.system.couplings.get(0, 1) * x * y, x * x + y * y);
                let weight = (-energy / temperature - (squares / temperature).powi(2) / 8.0
                    + (kappa - 1.0) * squares / 2.0)
                    .exp();
                sums = [sums[0] + weight, sums[1] + weight * energy / 2.0, sums[2] + weight * squares / 2.0];
            }
            for (observable, sum) in [
                (Observable::Energy, sums[1]),
                (Observable::SelfOverlap, sums[2]),
                (Observable::Of(Layer::Sigma, Quantity::Q), 0.0),
            ] {
                assert_mean(&outcome, observable, sum / sums[0], 0.01);
            }
        }
    }
}

fn assert_mean(outcome: &Outcome, observable: Observable, expected: f64, largest_error: f64) {
    let measured = outcome.track(observable).unwrap().measurement(0);
    let error = measured.error().unwrap();
    assert!(
        (measured.value - expected).abs() < 4.0 * error && error < largest_error,
        "{observable:?} is {} ± {error}, for {expected}",
        measured.value
    );
}

/// With κ > 1 and T ≫ 1, the spins lie along the bonds' highest eigenvector. Its eigenvalue λ adds βλ to κ, so
/// q = (κ − 1)T² + λT. Each other direction holds T/2 of the energy, which makes that −λq/2 + T(N − 1)/2N.
#[test]
fn gaussian_spins_with_a_large_kappa_condense_at_high_temperatures() {
    for size in [1, 2, 16] {
        let system = gaussian_glass(size, BondLaw::Gaussian, 2.0);
        let couplings = &system.dynamics.system.couplings;
        // The power method, with a shift that makes every eigenvalue positive.
        let mut vector = Vec::from_iter((1..=size).map(|index| index as f64));
        let mut length = 0.0;
        for _ in 0..5000 {
            let field = |i: usize| (0..size).map(|k| couplings.get(i, k) * vector[k]).sum::<f64>();
            vector = (0..size).map(|i| 4.0 * vector[i] + field(i)).collect();
            length = vector.iter().map(|entry| entry * entry).sum::<f64>().sqrt();
            vector.iter_mut().for_each(|entry| *entry /= length);
        }
        let highest = length - 4.0;
        let temperatures = [1e3, 1e6];
        let experiments = temperatures.map(|temperature| experiment(temperature, 4, Start::Random));
        let schedule = schedule(system.subject(), Update::Sequential, 1000, 2000);
        for (outcome, t) in outcomes(system.subject(), &schedule, &experiments).iter().zip(temperatures) {
            let q = t * t + highest * t;
            let energy = -highest * q / 2.0 + t * (size - 1) as f64 / (2 * size) as f64;
            assert_mean(outcome, Observable::SelfOverlap, q, 0.2 * t);
            if size > 1 {
                assert_mean(outcome, Observable::Energy, energy, 0.2 * t);
            }
        }
    }
}

/// Three spins are the fewest for which the sphere's own measure is not uniform in a turn.
#[test]
fn three_gaussian_spins_on_a_sphere_meet_quadrature_in_a_field() {
    let system = gaussian_glass(3, BondLaw::Gaussian, 2.5);
    let bond = |i, k| system.dynamics.system.couplings.get(i, k);
    let grid = || (-40..=40).map(|step| f64::from(step) / 5.0);
    let mut sums = [0.0; 3];
    for [x, y, z] in grid().flat_map(|x| grid().flat_map(move |y| grid().map(move |z| [x, y, z]))) {
        let energy = -bond(0, 1) * x * y - bond(0, 2) * x * z - bond(1, 2) * y * z - 0.6 * (x + y + z);
        let squares = x * x + y * y + z * z;
        let weight = (-energy - squares * squares / 12.0 + 0.75 * squares).exp();
        sums = [sums[0] + weight, sums[1] + weight * energy / 3.0, sums[2] + weight * squares / 3.0];
    }
    let experiments =
        [Experiment { field: 0.6, field_along: FieldAlong::Uniform, ..experiment(1.0, 4, Start::Random) }];
    let schedule = schedule(system.subject(), Update::Shuffled, 100, 20_000);
    let outcome = &outcomes(system.subject(), &schedule, &experiments)[0];
    assert_mean(outcome, Observable::Energy, sums[1] / sums[0], 0.02);
    assert_mean(outcome, Observable::SelfOverlap, sums[2] / sums[0], 0.02);
}
