//! Small samples of models, and the checks that any model must pass.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;

use hebbflow_model::{
    Ability, Chain, Description, Dynamics, ExampleSet, Layer, Origin, PatternSet, Patterns, Rule, Spins,
    SweepOrder, Units, Update,
};
use hebbflow_physics::boltzmann::{HiddenLayers, Machine};
use hebbflow_physics::bonds::BondLaw;
use hebbflow_physics::gaussian_glass::GaussianGlass;
use hebbflow_physics::hebbian::{Dilution, Learning, Link, Links, learn};
use hebbflow_physics::patterns::{Binary, Drawing, Shape};
use hebbflow_physics::sherrington_kirkpatrick::random_bonds;
use hebbflow_physics::{Couplings, Dataset, System};
use hebbflow_samplers::{
    Exact, Experiment, Journal, NoJournal, Observable, Outcome, Schedule, Start, Subject, enumerate, simulate,
};

pub const ORIGIN: Origin = Origin { seed: 1, sample: 0 };
pub const DRAWING: Drawing = Drawing { origin: ORIGIN, is_shared: false };
/// Each layer's r.
pub const QUALITIES: [f64; 6] = [0.7, 0.5, 0.9, 0.6, 0.8, 0.4];

/// One sample of any model.
pub struct Sample<D = System> {
    pub description: Description,
    pub dynamics: D,
    pub data: Option<Arc<Dataset>>,
}

impl<D: Dynamics> Sample<D> {
    /// Layers of spins ±1 with an energy, and without patterns.
    pub fn of_spins(sizes: &[usize], dynamics: D) -> Sample<D> {
        Sample { description: Description::of_spins(sizes.to_vec()), dynamics, data: None }
    }

    pub fn subject(&self) -> Subject<'_> {
        let patterns = self.data.as_ref().map(|data| &*data.source as &dyn Patterns);
        Subject { description: &self.description, dynamics: &self.dynamics, patterns }
    }
}

impl Sample {
    pub fn of_couplings(couplings: Couplings) -> Sample {
        Sample::of_spins(&couplings.sizes.clone(), System { couplings, data: None })
    }

    pub fn learnt(data: Dataset, learning: &Learning) -> Sample {
        Sample::diluted(data, learning, None)
    }

    pub fn diluted(data: Dataset, learning: &Learning, dilution: Option<Dilution>) -> Sample {
        learning.check_sums().unwrap();
        let mut description = Description::of_spins(learning.sizes.clone());
        description.patterns = Some(learning.patterns.clone());
        description.independent_layers = learning.independent_layers();
        if !learning.is_symmetric() || dilution.is_some_and(|dilution| !dilution.is_symmetric) {
            description = description.without(Ability::Energy, "the couplings are not symmetric");
        }
        let couplings = match dilution {
            Some(dilution) => dilution.learn(&data, learning, ORIGIN).unwrap(),
            None => learn(&data, learning).unwrap(),
        };
        let data = Some(Arc::new(data));
        Sample { description, dynamics: System { couplings, data: data.clone() }, data }
    }

    pub fn couplings(&self) -> &Couplings {
        &self.dynamics.couplings
    }
}

/// Archetypes of ±1 with examples, and Hebb's rule on them.
pub fn lesson(sizes: &[usize], patterns: usize, examples: usize, rule: Rule) -> (Dataset, Learning) {
    let shape = Shape { sizes: sizes.to_vec(), patterns, examples };
    let data = Dataset::new(Binary::drawn(shape, QUALITIES[..sizes.len()].to_vec(), DRAWING));
    let examples = Some(ExampleSet { count: examples, held_out: None, are_learnt: rule != Rule::Storage });
    (data, Learning::plain(sizes.to_vec(), PatternSet { examples, ..PatternSet::of_signs(patterns) }, rule))
}

pub fn linked(sizes: &[usize], patterns: usize, examples: usize, rule: Rule, links: &[Link]) -> Sample {
    let (data, learning) = lesson(sizes, patterns, examples, rule);
    Sample::learnt(data, &Learning { links: Links::new(patterns, links), ..learning })
}

pub fn hebbian(sizes: &[usize], patterns: usize, examples: usize, rule: Rule) -> Sample {
    linked(sizes, patterns, examples, rule, &[])
}

pub fn glass(size: usize, bonds: BondLaw, j0: f64, field: f64) -> Sample {
    let mut blocks = random_bonds(size, bonds, ORIGIN);
    blocks.mean = j0 / size as f64;
    Sample::of_couplings(Couplings { field, ..Couplings::of_blocks(blocks) })
}

pub fn gaussian_glass(size: usize, bonds: BondLaw, kappa: f64) -> Sample<GaussianGlass> {
    let Sample { mut description, dynamics, data } = glass(size, bonds, 0.0, 0.0);
    description.units = Units::Real;
    Sample { description, dynamics: GaussianGlass { system: Arc::new(dynamics), kappa }, data }
}

pub fn machine(
    size: usize,
    hidden: [usize; 2],
    epsilon: f64,
    priors: [f64; 2],
    step: f64,
) -> Sample<Machine> {
    let Sample { description, dynamics, data } = hebbian(&[size], hidden[0] + hidden[1], 1, Rule::Storage);
    let hidden = HiddenLayers::new(hidden, epsilon, priors, [step, step / 2.0], ORIGIN);
    Sample { description, dynamics: Machine { system: Arc::new(dynamics), hidden }, data }
}

/// τ goes first, if there is one.
pub fn schedule(subject: Subject, update: Update, burn_in: u64, sweeps: u64) -> Schedule {
    Schedule::new(SweepOrder::new(update, subject.description.layers, Layer::Tau, None), burn_in, sweeps)
}

pub fn experiment(temperature: f64, replicas: usize, start: Start) -> Experiment {
    Experiment { replicas, ..Experiment::new(ORIGIN, temperature, start) }
}

pub fn outcomes(subject: Subject, schedule: &Schedule, experiments: &[Experiment]) -> Vec<Outcome> {
    simulate(subject, schedule, experiments, &NoJournal).into_iter().map(Result::unwrap).collect()
}

pub fn exact(subject: Subject, temperature: f64) -> Exact {
    enumerate(subject, temperature, None, 0, &|| false).unwrap()
}

/// Of two replicas from random starts, after 1,000 sweeps.
pub fn averages(subject: Subject, update: Update, temperatures: &[f64], sweeps: u64) -> Vec<Outcome> {
    let experiments: Vec<_> =
        temperatures.iter().map(|&temperature| experiment(temperature, 2, Start::Random)).collect();
    outcomes(subject, &schedule(subject, update, 1000, sweeps), &experiments)
}

/// Several hundred comparisons are made, so one may stray by 4.5 errors. The run is made longer until the energy's
/// error is small enough that a tenth off in β shows.
pub fn assert_in_equilibrium(
    subject: Subject,
    update: Update,
    temperatures: &[f64],
    sweeps: u64,
) -> Vec<Outcome> {
    let is_precise = |outcome: &Outcome| {
        outcome.track(Observable::Energy).unwrap().measurement(0).error().unwrap() < 0.008
    };
    let mut runs =
        [1, 4, 16, 64].into_iter().map(|factor| averages(subject, update, temperatures, factor * sweeps));
    let outcomes = runs.find(|outcomes| outcomes.iter().all(is_precise)).expect("the error should fall");
    for (outcome, &temperature) in outcomes.iter().zip(temperatures) {
        for (observable, exact) in exact(subject, temperature) {
            // Parallel updates of two layers are two interleaved chains, so only each layer alone is in equilibrium.
            let is_compared = update != Update::Parallel || matches!(observable, Observable::Of(..));
            let Some(track) = outcome.track(observable).filter(|_| is_compared) else { continue };
            let measured = track.measurement(0);
            let error = measured.error().unwrap_or(if measured.value > exact { f64::INFINITY } else { 1e-9 });
            assert!(
                (measured.value - exact).abs() <= 4.5 * error,
                "{update:?}, T = {temperature}: {observable:?} is {measured:?}, not {exact}"
            );
        }
    }
    outcomes
}

/// Saves after one chosen sweep, where a stretch counts as one.
#[derive(Default)]
pub struct Memory {
    pub sweeps_left: Cell<i64>,
    pub saved: RefCell<BTreeMap<usize, Vec<u8>>>,
}

impl Journal for Memory {
    fn load(&self, experiment: usize) -> Option<Vec<u8>> {
        self.saved.borrow().get(&experiment).cloned()
    }

    fn is_due(&self) -> bool {
        self.sweeps_left.replace(self.sweeps_left.get() - 1) == 1
    }

    fn save(&self, experiment: usize, bytes: &[u8]) {
        self.saved.borrow_mut().insert(experiment, bytes.to_vec());
    }
}

pub fn assert_batching_and_resuming_change_no_bit(subject: Subject, update: Update) {
    let experiments = [0.4, 0.7, 1.1].map(|temperature| {
        let mut experiment = experiment(temperature, 2, Start::Archetype);
        experiment.cue[0] = 0.6;
        experiment
    });
    let schedule = Schedule { tests_burn_in: true, ..schedule(subject, update, 10, 30) };
    assert_batching_and_resuming_keep_outcomes(subject, &schedule, &experiments);
}

/// For three experiments, of 40 sweeps in all.
pub fn assert_batching_and_resuming_keep_outcomes(
    subject: Subject,
    schedule: &Schedule,
    experiments: &[Experiment],
) {
    let whole = simulate(subject, schedule, experiments, &NoJournal);
    assert!(whole.iter().all(Result::is_ok));
    let counter = Memory::default();
    simulate(subject, schedule, experiments, &counter);
    let chances = -counter.sweeps_left.get();
    for stop in (1..=chances).filter(|stop| chances < 41 || [1, 5, 10, 11, 12, 25, 41].contains(stop)) {
        let journal = Memory { sweeps_left: stop.into(), ..Default::default() };
        assert_eq!(simulate(subject, schedule, experiments, &journal), whole);
        journal.sweeps_left.set(0);
        assert_eq!(
            simulate(subject, schedule, experiments, &journal),
            whole,
            "{schedule:?} from sweep {stop}"
        );
        assert_eq!(-journal.sweeps_left.get(), chances - stop, "it must not start again");
        journal.saved.borrow_mut().remove(&1);
        assert_eq!(simulate(subject, schedule, experiments, &journal), whole);
    }
    if schedule.order.update != Update::Tempering {
        assert_eq!(simulate(subject, schedule, &experiments[1..2], &NoJournal), whole[1..2]);
    }
}

/// The first is at T = 0.
pub fn numbered_chains(sizes: &[usize], count: u64) -> Vec<Chain> {
    let chain = |number: u64| {
        let mut stream = ORIGIN.stream("methods", &[number]);
        let spins = sizes.iter().map(|&size| Spins::random(size, &mut stream)).collect();
        Chain::new(0.07 * number as f64, spins, stream)
    };
    (0..count).map(chain).collect()
}
