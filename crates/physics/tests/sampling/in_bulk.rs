//! Measuring many sweeps or experiments at once gives what measuring each by itself would.

use hebbflow_model::{Chain, Conditions, Dynamics, Ensemble, Layer, Origin, Rule, SweepOrder, Update, Walk};
use hebbflow_physics::bonds::BondLaw;
use hebbflow_samplers::{Experiment, FieldAlong, Schedule, Start, Subject, TrackErrors, simulate};

use crate::systems::*;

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
        let fixed = numbered_chains(&[given[0].spins[0].size()], given.len() as u64);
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
        let have_fluctuations = [&first, &later]
            .map(|tracks| tracks.iter().any(|track| matches!(track.errors, TrackErrors::OfAverage(_))));
        assert_eq!(have_fluctuations, [true, false]);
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
