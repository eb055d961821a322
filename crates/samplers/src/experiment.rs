use hebbflow_errors::{Draw, ENOUGH_MEMBERS};
use hebbflow_model::Layer;
use hebbflow_physics::{Origin, Spins, System};

/// A measurement of more than so many burn-ins, each long enough for a chain to forget its past, shows its own error.
const LONG: u64 = 16;

/// The order in which spins are updated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    /// One layer after the other, or one spin after the other.
    Sequential,
    /// Single spins, in a new random order every sweep.
    Shuffled,
    /// Every spin at once.
    Parallel,
    /// Sequential, with swaps between neighbouring experiments, which form a ladder of rising temperature.
    Tempering,
}

/// What chains must share to be swept together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Schedule {
    pub update: Update,
    pub first: Layer,
    pub clamp: Option<Layer>,
    pub burn_in: u64,
    pub sweeps: u64,
    /// Reports the state every so many sweeps instead of averages.
    pub every: Option<u64>,
    /// Measures every pattern, not only the target.
    pub all_patterns: bool,
    /// Finds the [`crate::Memory`] that tell whether the burn-in was long enough.
    pub tests_burn_in: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    Archetype,
    /// The training example with the trial's number, modulo M.
    Example,
    NewExample,
    Random,
}

/// The replicas of one temperature and one start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Experiment {
    pub origin: Origin,
    pub temperature: f64,
    pub replicas: usize,
    pub target: usize,
    pub start: Start,
    /// For each layer, the overlap of the first state with `start`.
    pub cue: [f64; 2],
    pub trial: u64,
}

impl Experiment {
    /// Names its random streams. Its like on another model, as at the next field, has the same ones, and may move with it.
    pub(crate) fn draw(&self) -> Draw {
        let address = [self.origin.seed, self.origin.sample, self.target as u64, self.trial];
        address.into_iter().fold(Draw::named("chain").with_number(self.temperature), Draw::with)
    }

    /// The replicas and then the witnesses: further chains from random starts, which enter no mean.
    ///
    /// The test of a burn-in needs two chains that start independently. The first sample may be the only one, with
    /// no others to make up for what two chains miss by luck, so it gets more.
    pub(crate) fn chains(&self, schedule: &Schedule) -> usize {
        if !schedule.tests_burn_in {
            return self.replicas;
        }
        let wanted = if self.origin.sample == 0 { ENOUGH_MEMBERS } else { 2 };
        let independent = if self.start == Start::Random { self.replicas } else { 1 };
        self.replicas + wanted.saturating_sub(independent)
    }

    /// Those that go on after the burn-in. In the first sample, witnesses that are like the replicas stay: their
    /// scatter shows the slow changes that a short measurement of few chains would miss in its error.
    pub(crate) fn measured_chains(&self, schedule: &Schedule) -> usize {
        let is_short = schedule.every.is_none() && schedule.sweeps <= LONG * schedule.burn_in;
        let keeps_witnesses = self.origin.sample == 0 && self.start == Start::Random && is_short;
        if keeps_witnesses { self.chains(schedule) } else { self.replicas }
    }

    /// Replicas share their first state, unless it is random. Witnesses follow them, and start at random.
    pub fn first_state(&self, system: &System, layer: Layer, replica: usize) -> Spins {
        let (target, trial) = (self.target, self.trial);
        let state = match (system.dataset().filter(|_| replica < self.replicas), self.start) {
            (Some(data), Start::Archetype) => data.archetype(layer, target),
            (Some(data), Start::Example) => data.example(layer, target, trial as usize % data.shape.examples),
            (Some(data), Start::NewExample) => data.new_example(layer, target, self.origin, trial),
            _ => {
                let mut stream = self.origin.stream("start", &[layer as u64, trial, replica as u64]);
                return Spins::random(system.couplings.size(layer), &mut stream);
            }
        };
        match self.cue[layer.index()] {
            1.0 => state,
            cue => {
                state.corrupted(cue, &mut self.origin.stream("cue", &[layer as u64, target as u64, trial]))
            }
        }
    }
}
