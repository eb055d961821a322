use std::sync::Arc;

use hebbflow_errors::{Draw, ENOUGH_MEMBERS};
use hebbflow_model::{Address, Chain, Conditions, Direction, Layer, Origin, Spins, Stream};

use crate::{FieldAlong, Schedule, Start, Subject};

/// A measurement of more than so many burn-ins, each long enough for a chain to forget its past, shows its own error.
const LONG: u64 = 16;

/// The replicas of one temperature and one start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Experiment {
    pub origin: Origin,
    /// Under a ramp, that of the first state. So is `field`.
    pub temperature: f64,
    /// The strength of the external field.
    pub field: f64,
    pub field_along: FieldAlong,
    pub replicas: usize,
    pub target: usize,
    pub start: Start,
    /// For each layer, the overlap of the first state with `start`.
    pub cue: [f64; 6],
    pub trial: u64,
}

impl Experiment {
    /// One replica, in the first trial, with the first pattern as its target, and no external field.
    pub fn new(origin: Origin, temperature: f64, start: Start) -> Experiment {
        Experiment {
            origin,
            temperature,
            field: 0.0,
            field_along: FieldAlong::Uniform,
            replicas: 1,
            target: 0,
            start,
            cue: [1.0; Layer::ALL.len()],
            trial: 0,
        }
    }

    /// Whether its averages say how they move together. Among many samples, their scatter decides every error, and so
    /// only the first few need to.
    pub fn keeps_fluctuations(&self) -> bool {
        self.origin.sample < ENOUGH_MEMBERS as u64
    }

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
        let independent = if self.replicas_start_apart() { self.replicas } else { 1 };
        self.replicas + wanted.saturating_sub(independent)
    }

    /// Those that go on after the burn-in. In the first sample, witnesses that are like the replicas stay: their
    /// scatter shows the slow changes that a short measurement of few chains would miss in its error.
    pub(crate) fn measured_chains(&self, schedule: &Schedule) -> usize {
        let is_short = !schedule.is_series() && schedule.sweeps <= LONG * schedule.burn_in;
        let keeps_witnesses = self.origin.sample == 0 && self.replicas_start_apart() && is_short;
        if keeps_witnesses { self.chains(schedule) } else { self.replicas }
    }

    /// Replicas must feel the same field, so one that lies along the start makes them share even a random one.
    pub(crate) fn replicas_start_apart(&self) -> bool {
        self.start == Start::Random && self.field_along != FieldAlong::Start
    }

    pub fn last_temperature(&self, schedule: &Schedule) -> f64 {
        schedule.ramps.temperature.as_ref().map_or(self.temperature, |ramp| ramp.at(schedule.last_sweep()))
    }

    #[inline]
    fn address_of_chain(&self, replica: usize) -> Address {
        self.origin
            .address("chain", &[self.temperature.to_bits(), self.target as u64, self.trial, replica as u64])
    }

    fn field_directions(&self, subject: Subject) -> Vec<Direction> {
        match self.field_along {
            FieldAlong::Start => self.first_states(subject, 0).into_iter().map(Direction::Signs).collect(),
            along => along.directions(subject, self.target).expect("a field lies along patterns that exist"),
        }
    }

    /// Whether another trial would begin elsewhere.
    pub(crate) fn has_random_start(&self, subject: Subject) -> bool {
        let is_drawn = match self.start {
            Start::Archetype => subject.description.patterns.as_ref().is_some_and(|set| set.has_zeros),
            Start::Mixture(_) | Start::Feature => {
                let layers = subject.description.each_layer().iter();
                let mut patterns = layers.map(|&layer| self.first_pattern(subject, layer));
                patterns.any(|pattern| pattern.is_none_or(|pattern| pattern.steps().contains(&0)))
            }
            Start::Example | Start::NewExample | Start::Random => true,
        };
        is_drawn || self.cue.iter().any(|cue| cue.abs() < 1.0)
    }

    /// Whether each of its chains has the same first state as the other's.
    fn starts_like(&self, other: &Experiment) -> bool {
        *other == Experiment { temperature: other.temperature, field: other.field, ..*self }
    }

    /// By layer.
    fn first_states(&self, subject: Subject, replica: usize) -> Vec<Spins> {
        let layers = subject.description.each_layer().iter();
        layers.map(|&layer| self.first_state(subject, layer, replica)).collect()
    }

    /// Replicas share their first state, unless it is random. Witnesses follow them, and start at random.
    pub fn first_state(&self, subject: Subject, layer: Layer, replica: usize) -> Spins {
        let (beginning, address) = self.beginning(subject, layer, replica);
        beginning.into_state(&mut Stream::at_each(address))
    }

    /// With the address of the stream that it needs, if it needs one.
    #[inline]
    fn beginning(&self, subject: Subject, layer: Layer, replica: usize) -> (Beginning, Option<Address>) {
        let replica = if replica < self.replicas && !self.replicas_start_apart() { 0 } else { replica };
        let Some(pattern) = self.first_pattern(subject, layer).filter(|_| replica < self.replicas) else {
            let address = self.origin.address("start", &[layer as u64, self.trial, replica as u64]);
            return (Beginning::Random { size: subject.description.size(layer) }, Some(address));
        };
        let address = [layer as u64, self.target as u64, self.trial];
        let state = pattern.into_state(|| self.origin.stream("blanks", &address));
        match self.cue[layer.index()] {
            1.0 => (Beginning::Given(state), None),
            cue => (Beginning::Corrupted { state, cue }, Some(self.origin.address("cue", &address))),
        }
    }

    /// What the first state lies along, unless it is random.
    fn first_pattern(&self, subject: Subject, layer: Layer) -> Option<Direction> {
        let patterns = subject.patterns?;
        match self.start {
            Start::Archetype => Some(patterns.archetype(layer, self.target)),
            Start::Example => {
                let examples = patterns.examples()?;
                Some(examples.example(layer, self.target, self.trial as usize % examples.per_pattern()))
            }
            Start::NewExample => {
                Some(patterns.examples()?.new_example(layer, self.target, self.origin, self.trial))
            }
            Start::Mixture(mixture) => Some(mixture.majority(patterns, layer)),
            Start::Feature => Some(patterns.features()?.archetype(layer, self.target)),
            Start::Random => None,
        }
    }
}

/// A first state, but for its random numbers.
enum Beginning {
    Given(Spins),
    Corrupted { state: Spins, cue: f64 },
    Random { size: usize },
}

impl Beginning {
    /// It takes the next stream, if it needs one.
    #[inline]
    fn into_state(self, streams: &mut impl Iterator<Item = Stream>) -> Spins {
        const LISTED: &str = "its address was listed";
        match self {
            Beginning::Given(state) => state,
            Beginning::Corrupted { state, cue } => state.corrupted(cue, &mut streams.next().expect(LISTED)),
            Beginning::Random { size } => Spins::random(size, &mut streams.next().expect(LISTED)),
        }
    }
}

/// The replicas and the witnesses of one experiment after another. Their streams are seeded together.
pub(crate) fn start_chains(subject: Subject, schedule: &Schedule, experiments: &[Experiment]) -> Vec<Chain> {
    let layers = subject.description.each_layer();
    let count = experiments.iter().map(|experiment| experiment.chains(schedule)).sum();
    let mut beginnings = Vec::with_capacity(count * layers.len());
    let mut addresses = Vec::with_capacity(count * (layers.len() + 1));
    // Only the first of a kind has to draw its states.
    let kinds = experiments.chunk_by(Experiment::starts_like);
    let with_ranks = Vec::from_iter(kinds.flat_map(|kind| kind.iter().enumerate()));
    for &(rank, experiment) in &with_ranks {
        for replica in 0..experiment.chains(schedule) {
            for &layer in layers.iter().filter(|_| rank == 0) {
                let (beginning, address) = experiment.beginning(subject, layer, replica);
                beginnings.push(beginning);
                addresses.extend(address);
            }
            addresses.push(experiment.address_of_chain(replica));
        }
    }
    let mut beginnings = beginnings.into_iter();
    let mut streams = Stream::at_each(addresses);
    let mut chains = Vec::<Chain>::with_capacity(count);
    let no_directions = Arc::default();
    for (rank, experiment) in with_ranks {
        let has_field = experiment.field != 0.0 || schedule.ramps.field.is_some();
        let directions = has_field.then(|| Arc::new(experiment.field_directions(subject)));
        let own_chains = experiment.chains(schedule);
        for _ in 0..own_chains {
            let spins = if rank == 0 {
                let own = beginnings.by_ref().take(layers.len());
                own.map(|beginning| beginning.into_state(&mut streams)).collect()
            } else {
                chains[chains.len() - own_chains].spins.clone()
            };
            chains.push(Chain {
                conditions: Conditions { temperature: experiment.temperature, field: experiment.field },
                field_directions: Arc::clone(directions.as_ref().unwrap_or(&no_directions)),
                spins,
                reals: Vec::new(),
                kept: Vec::new(),
                stream: streams.next().expect("each chain's address was listed"),
            });
        }
    }
    chains
}
