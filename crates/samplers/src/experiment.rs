use hebbflow_model::Layer;
use hebbflow_physics::{Origin, Spins, System};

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
    /// Replicas share their first state, unless it is random.
    pub fn first_state(&self, system: &System, layer: Layer, replica: usize) -> Spins {
        let (target, trial) = (self.target, self.trial);
        let state = match (system.dataset(), self.start) {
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
