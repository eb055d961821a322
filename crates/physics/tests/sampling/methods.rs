//! A sweep chooses its method by cost, and no choice may change a bit.

use std::sync::Arc;

use hebbflow_model::{
    Chain, Conditions, Direction, Dynamics, Ensemble, Layer, Origin, Rule, Spins, SweepOrder, Update, Walk,
};
use hebbflow_physics::System;
use hebbflow_physics::bonds::BondLaw;
use hebbflow_physics::hebbian::{Dilution, Learning, Link};
use hebbflow_physics::pairwise::{Form, Storage};
use hebbflow_samplers::{
    Experiment, FieldAlong, Observable, Schedule, Start, Subject, TrackErrors, simulate,
};

use crate::systems::*;

/// The first is at T = 0.
fn chains(sizes: &[usize], count: u64) -> Vec<Chain> {
    let chain = |number: u64| {
        let mut stream = ORIGIN.stream("methods", &[number]);
        let spins = sizes.iter().map(|&size| Spins::random(size, &mut stream)).collect();
        Chain::new(0.07 * number as f64, spins, stream)
    };
    (0..count).map(chain).collect()
}

/// Chains that are swept together, in a run that is to be long, against each alone in one that might end at any time.
/// The first may go abreast or side by side, or multiply their factors out, and the others cannot.
fn assert_company_changes_nothing(system: &System, update: Update, count: u64) {
    let sizes = &system.couplings.sizes;
    let order = SweepOrder::new(update, sizes.len(), Layer::Tau, None);
    let chains = chains(sizes, count);
    let mut together = system.ensemble(&order, chains.clone()).unwrap();
    together.expect_sweeps(1 << 30);
    let mut alone: Vec<_> =
        chains.into_iter().map(|chain| system.ensemble(&order, vec![chain]).unwrap()).collect();
    for sweep in 0..40 {
        together.sweep();
        for (index, alone) in alone.iter_mut().enumerate() {
            alone.sweep();
            assert_eq!(together.chain(index).spins, alone.chain(0).spins, "{update:?}, sweep {sweep}");
            assert_eq!(together.energy(index).to_bits(), alone.energy(0).to_bits());
            assert_eq!(together.is_settled(index), alone.is_settled(0));
            // With so many flips, factors cost less again.
            if sweep == 20 {
                let hot = Conditions { temperature: 50.0, field: 0.0 };
                together.set_conditions(index, hot);
                alone.set_conditions(0, hot);
            }
        }
    }
}

#[test]
fn chains_abreast_reach_the_states_of_chains_alone() {
    for system in [
        glass(100, BondLaw::Gaussian, 0.0, 0.0),
        glass(129, BondLaw::Gaussian, 0.8, 0.1),
        glass(64, BondLaw::Bimodal, 0.0, 0.0),
        hebbian(&[90], 12, 1, Rule::Storage),
        hebbian(&[70], 5, 9, Rule::Supervised),
    ] {
        assert_company_changes_nothing(&system.dynamics, Update::Sequential, 30);
    }
}

/// A team holds its chains' generators, and must give them back whenever a chain cools to 0 or is saved.
#[test]
fn chains_abreast_follow_any_change_of_conditions() {
    let system = glass(70, BondLaw::Bimodal, 0.0, 0.0).dynamics;
    let order = SweepOrder::new(Update::Sequential, 1, Layer::Sigma, None);
    let mut chains = chains(&[70], 15);
    for chain in &mut chains {
        chain.field_directions = Arc::new(vec![Direction::Signs(chain.spins[0].opposite())]);
    }
    let mut together = system.ensemble(&order, chains.clone()).unwrap();
    let mut alone =
        Vec::from_iter(chains.into_iter().map(|chain| system.ensemble(&order, vec![chain]).unwrap()));
    let mut stream = ORIGIN.stream("conditions", &[]);
    for sweep in 0..200 {
        together.sweep();
        for (index, alone) in alone.iter_mut().enumerate() {
            alone.sweep();
            let [own, expected] = [together.snapshot(index), alone.snapshot(0)];
            assert_eq!(
                (own.spins, own.stream.lanes),
                (expected.spins, expected.stream.lanes),
                "sweep {sweep}"
            );
            assert_eq!(together.is_settled(index), alone.is_settled(0));
            if stream.below(5) == 0 {
                // Now and then all are cold.
                let temperature = if sweep % 100 > 60 { 0.0 } else { [0.0, 0.4, 1.5][stream.below(3)] };
                let conditions = Conditions { temperature, field: [0.0, 0.0, 0.3][stream.below(3)] };
                together.set_conditions(index, conditions);
                alone.set_conditions(0, conditions);
            }
        }
    }
}

/// Of so few signs that bytes are tried for their matrix. The last two spins have the same row, so those fail.
fn beyond_bytes() -> Sample<System> {
    let mut system = hebbian(&[300], 400, 1, Rule::Storage);
    let Form::Blocks(blocks) = &mut system.dynamics.couplings.form else {
        panic!("these are meant to be factors")
    };
    assert_eq!(blocks.storage, Storage::Factored);
    (298..300).for_each(|row| blocks.rows[0].set(row, 0, std::iter::repeat(1)));
    system
}

#[test]
fn factors_that_are_multiplied_out_give_the_same_chains() {
    let (data, learning) = lesson(&[70, 130, 50], 200, 1, Rule::Storage);
    let strengths =
        vec![(Layer::Sigma, Layer::Tau, 1.0), (Layer::Tau, Layer::Phi, -0.4), (Layer::Phi, Layer::Phi, 0.3)];
    for system in [
        hebbian(&[600], 900, 1, Rule::Storage),
        hebbian(&[600], 60, 1, Rule::Storage),
        hebbian(&[300], 400, 1, Rule::Storage),
        beyond_bytes(),
        hebbian(&[150], 300, 200, Rule::Supervised),
        linked(&[150, 90], 300, 3, Rule::Supervised, &[Link { from: 0, to: 1, weight: 0.5 }]),
        Sample::learnt(data, &Learning { strengths, ..learning }),
    ] {
        for update in [Update::Sequential, Update::Shuffled, Update::Parallel] {
            assert_company_changes_nothing(&system.dynamics, update, 5);
        }
    }
}

#[test]
fn chains_side_by_side_reach_the_states_of_chains_alone() {
    let mut in_fields = hebbian(&[400, 330], 33, 3, Rule::Supervised);
    let couplings = &mut in_fields.dynamics.couplings;
    let mut stream = ORIGIN.stream("local fields", &[]);
    couplings.field = 0.1;
    couplings.local_fields = [400, 330].map(|size| (0..size).map(|_| 0.3 * stream.normal()).collect()).into();
    for system in [hebbian(&[500], 70, 1, Rule::Storage), in_fields] {
        for update in [Update::Shuffled, Update::Random] {
            assert_company_changes_nothing(&system.dynamics, update, 11);
        }
    }
}

/// Spins that had to grow by steps of their own would end up few and huge in some chains.
#[test]
fn gaussian_spins_reach_their_shell_together() {
    let system = gaussian_glass(256, BondLaw::Gaussian, 2.0);
    let order = SweepOrder::new(Update::Sequential, 1, Layer::Sigma, None);
    let mut chains = chains(&[256], 64);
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
    let mut chains = chains(&[75], 23);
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

/// With a hundred edges to a spin, a chain that has no company takes the plain heat bath.
#[test]
fn teams_on_edges_reach_the_states_of_chains_alone() {
    let diluted = |is_symmetric| {
        let (data, learning) = lesson(&[2021], 5, 1, Rule::Storage);
        Sample::diluted(data, &learning, Some(Dilution { cut: 0.95, is_symmetric })).dynamics
    };
    let mut in_fields = diluted(true);
    let Form::Sparse(sparse) = &in_fields.couplings.form else { panic!("these are meant to be edges") };
    // Whole steps, which tie with some fields at T = 0.
    let unit = sparse.unit;
    in_fields.couplings.field = 3.0 * unit;
    in_fields.couplings.local_fields = vec![(0..2021).map(|site| f64::from(site % 5 - 2) * unit).collect()];
    assert_company_changes_nothing(&in_fields, Update::Sequential, 19);

    let one_way = diluted(false);
    let order = SweepOrder::new(Update::Sequential, 1, Layer::Sigma, None);
    let mut chains = chains(&[2021], 5);
    chains[4].conditions.temperature = f64::INFINITY;
    for chain in &mut chains {
        chain.field_directions = Arc::new(vec![Direction::Signs(chain.spins[0].opposite())]);
        chain.conditions.field = 0.05;
    }
    let mut together = one_way.ensemble(&order, chains.clone()).unwrap();
    (0..10).for_each(|_| together.sweep());
    for (index, chain) in chains.into_iter().enumerate() {
        let mut alone = one_way.ensemble(&order, vec![chain]).unwrap();
        (0..10).for_each(|_| alone.sweep());
        assert_eq!(together.chain(index).spins, alone.chain(0).spins);
    }
}

/// A model whose chains never say that they have settled, and that makes one sweep at a time.
struct Restless<T>(T);

impl Dynamics for Restless<&dyn Dynamics> {
    fn ensemble<'a>(
        &'a self,
        order: &SweepOrder,
        chains: Vec<Chain>,
    ) -> Result<Box<dyn Ensemble + 'a>, String> {
        Ok(Box::new(Restless(self.0.ensemble(order, chains)?)))
    }

    fn walk(&self, temperature: f64, summed: Option<Layer>) -> Result<Box<dyn Walk + '_>, String> {
        self.0.walk(temperature, summed)
    }

    fn has_flip_symmetry(&self) -> bool {
        self.0.has_flip_symmetry()
    }
}

impl Ensemble for Restless<Box<dyn Ensemble + '_>> {
    fn sweep(&mut self) {
        self.0.sweep();
    }

    fn chain(&self, index: usize) -> &Chain {
        self.0.chain(index)
    }

    fn set_conditions(&mut self, index: usize, conditions: Conditions) {
        self.0.set_conditions(index, conditions);
    }

    fn energy(&self, index: usize) -> f64 {
        self.0.energy(index)
    }
}

#[test]
fn settled_chains_give_what_measuring_every_sweep_would() {
    let system = hebbian(&[100], 14, 3, Rule::Supervised);
    let subject = system.subject();
    let dynamics = Restless(subject.dynamics);
    let restless = Subject { dynamics: &dynamics, ..subject };
    let experiments = Vec::from_iter((0..12).map(|trial| Experiment {
        trial,
        field: 0.1 * (trial % 2) as f64,
        field_along: FieldAlong::Uniform,
        ..experiment(0.0, 1 + trial as usize % 3, Start::Random)
    }));
    let plain = |update, burn_in, sweeps| schedule(subject, update, burn_in, sweeps);
    for schedule in [
        plain(Update::Sequential, 100, 100),
        plain(Update::Sequential, 2, 9001),
        plain(Update::Shuffled, 0, 300),
        Schedule { every: Some(7), since: Some(30), ..plain(Update::Sequential, 1, 200) },
        Schedule { all_patterns: true, ..plain(Update::Sequential, 5, 100) },
    ] {
        // NaN, which a series has before `since`, is equal to itself only as text.
        let expected = format!("{:?}", outcomes(restless, &schedule, &experiments));
        for stop in [4, 7, 10] {
            let journal = Memory { sweeps_left: stop.into(), ..Default::default() };
            for _ in ["from the start", "from the checkpoint"] {
                let found = simulate(subject, &schedule, &experiments, &journal);
                assert_eq!(format!("{:?}", Vec::from_iter(found.into_iter().map(Result::unwrap))), expected);
            }
            assert!(
                !journal.saved.borrow().is_empty() && stop - journal.sweeps_left.get() < 90,
                "settled chains must be skipped"
            );
        }
    }
}

#[test]
fn stretches_give_what_single_sweeps_would() {
    for system in [
        glass(16, BondLaw::Gaussian, 0.0, 0.0),
        glass(65, BondLaw::Bimodal, 0.0, 0.0),
        hebbian(&[40], 4, 1, Rule::Storage),
    ] {
        let subject = system.subject();
        let dynamics = Restless(subject.dynamics);
        let restless = Subject { dynamics: &dynamics, ..subject };
        // So many go abreast with any instruction set.
        let ladder =
            [0.5, 0.6, 0.7, 0.8, 1.0, 1.3, 2.0].map(|temperature| experiment(temperature, 9, Start::Random));
        let mut unlike = ladder;
        unlike[2].replicas = 1;
        unlike[3].replicas = 17;
        for (update, experiments) in [(Update::Tempering, ladder), (Update::Sequential, unlike)] {
            let plain = schedule(subject, update, 71, 150);
            for schedule in [
                Schedule { every: Some(9), since: Some(30), ..plain.clone() },
                Schedule { tests_burn_in: true, burn_in: 1500, ..plain.clone() },
                plain,
            ] {
                let expected = format!("{:?}", outcomes(restless, &schedule, &experiments));
                // For the last schedule, that is among the measured sweeps.
                let journal = Memory { sweeps_left: 4.into(), ..Default::default() };
                for _ in ["from the start", "from the checkpoint"] {
                    let found = simulate(subject, &schedule, &experiments, &journal);
                    assert_eq!(
                        format!("{:?}", Vec::from_iter(found.into_iter().map(Result::unwrap))),
                        expected
                    );
                }
                assert!(!journal.saved.borrow().is_empty());
                let singly = 2 * schedule.last_sweep() as i64;
                assert!(-journal.sweeps_left.get() < singly / 4, "no stretches of {schedule:?}");
            }
        }
    }
}

/// A model that runs the same chains in every sample.
struct Repeating<'a>(&'a dyn Dynamics);

impl Dynamics for Repeating<'_> {
    fn ensemble<'a>(
        &'a self,
        order: &SweepOrder,
        given: Vec<Chain>,
    ) -> Result<Box<dyn Ensemble + 'a>, String> {
        let fixed = chains(&[given[0].spins[0].size()], given.len() as u64);
        let both = fixed.into_iter().zip(given);
        self.0.ensemble(
            order,
            both.map(|(fixed, given)| Chain { conditions: given.conditions, ..fixed }).collect(),
        )
    }

    fn walk(&self, temperature: f64, summed: Option<Layer>) -> Result<Box<dyn Walk + '_>, String> {
        self.0.walk(temperature, summed)
    }

    fn has_flip_symmetry(&self) -> bool {
        self.0.has_flip_symmetry()
    }
}

#[test]
fn later_samples_get_the_errors_that_their_fluctuations_would_give() {
    let system = glass(40, BondLaw::Gaussian, 0.0, 0.0);
    let dynamics = Repeating(system.subject().dynamics);
    let subject = Subject { dynamics: &dynamics, ..system.subject() };
    let mut plain = Vec::new();
    for temperature in [0.0, 0.02, 0.3, 0.6, 2.0] {
        plain.extend([1, 2, 3, 9].map(|replicas| experiment(temperature, replicas, Start::Random)));
    }
    for sweeps in [3, 50, 1500] {
        let [first, later] = [7, 8].map(|sample| {
            let origin = Origin { seed: 0, sample };
            let experiments = Vec::from_iter(plain.iter().map(|&plain| Experiment { origin, ..plain }));
            let outcomes =
                outcomes(subject, &schedule(subject, Update::Sequential, 20, sweeps), &experiments);
            Vec::from_iter(outcomes.into_iter().flat_map(|outcome| outcome.tracks))
        });
        assert!(matches!(
            (&first[0].errors, &later[0].errors),
            (TrackErrors::OfAverage(_), TrackErrors::Alone(_))
        ));
        for (first, later) in first.iter().zip(&later) {
            let expected = first.measurement(0).uncertainty();
            let found = later.uncertainty(0);
            assert_eq!((&later.values, found.certainty), (&first.values, expected.certainty));
            assert!((found.size - expected.size).abs() <= 1e-12 * expected.size, "{later:?} and {first:?}");
            assert_eq!(later.measurement(0).uncertainty(), found);
        }
    }
}

#[test]
fn experiments_of_any_shapes_give_together_what_they_give_alone() {
    let system = hebbian(&[40], 4, 3, Rule::Supervised);
    let subject = system.subject();
    let experiments = Vec::from_iter((0..40).map(|trial| Experiment {
        trial,
        target: trial as usize / 7 % 4,
        ..experiment(0.3 * (trial % 4) as f64, 1 + trial as usize / 3 % 3, Start::Random)
    }));
    let plain = schedule(subject, Update::Sequential, 2, 150);
    for schedule in [
        Schedule { all_patterns: true, since: Some(1), ..plain.clone() },
        Schedule { every: Some(4), ..plain.clone() },
        Schedule { burn_in: 40, tests_burn_in: true, ..plain },
    ] {
        let alone = experiments.chunks(1).flat_map(|one| outcomes(subject, &schedule, one));
        assert_eq!(outcomes(subject, &schedule, &experiments), Vec::from_iter(alone));
    }
}

/// Witnesses are still there in the burn-in's last state, which is the first of the series.
#[test]
fn witnesses_give_a_series_no_errors() {
    let system = glass(20, BondLaw::Gaussian, 0.0, 0.0);
    let subject = system.subject();
    for replicas in [1, 3] {
        let [tested, untested] = [true, false].map(|tests_burn_in| {
            let schedule =
                Schedule { every: Some(1), tests_burn_in, ..schedule(subject, Update::Sequential, 40, 20) };
            outcomes(subject, &schedule, &[experiment(1.0, replicas, Start::Random)]).remove(0).tracks
        });
        assert_eq!(tested, untested);
    }
}

#[test]
fn gaussian_spins_keep_their_energy_true_at_any_size_of_spin() {
    let order = SweepOrder::new(Update::Sequential, 1, Layer::Sigma, None);
    // At κ = 1, the proposals grow as √T, here past the range of single precision.
    for (kappa, temperature) in [(0.0, 0.6), (1.0, 1e90), (1.5, 1e6)] {
        let system = gaussian_glass(75, BondLaw::Gaussian, kappa);
        let couplings = &system.dynamics.system.couplings;
        let mut chains = chains(&[75], 1);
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
