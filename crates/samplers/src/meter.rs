//! Reads the observables of one state of several experiments' chains.

use std::collections::BTreeMap;

use hebbflow_model::{Chain, Direction, Ensemble, Layer, Units};

use crate::gauges::Gauge;
use crate::observables::{ExampleSum, Reference};
use crate::probes::Probes;
use crate::readings::Source;
use crate::{Experiment, Grain, Observable, Quantity, Schedule, Subject, Targets};

/// The chains of some experiments that differ in nothing that is measured, after some number of sweeps.
pub struct Moment<'a> {
    pub ensemble: &'a dyn Ensemble,
    /// Their places in the ensemble: for each experiment the replicas, and then any witnesses.
    pub chains: &'a [usize],
    /// How many an experiment has.
    pub chains_each: usize,
    /// H of each, if the model has an energy.
    pub energies: &'a [f64],
    /// For an experiment's place among these, its chains as they were at the schedule's `since`, once that has come.
    pub earlier: &'a dyn Fn(usize) -> &'a [Chain],
}

/// Memory that reading needs, and that holds nothing between calls.
#[derive(Default)]
pub struct Room {
    /// With every pattern: by layer, then by chain.
    overlaps: Vec<f64>,
    counts: Vec<u64>,
    /// Of each chain with the examples of the layer and the pattern that are being read.
    example_products: Vec<f64>,
    /// For each pattern.
    totals: Vec<f64>,
}

/// What states are compared with, shared by all experiments on a sample.
pub struct Meter {
    /// In the order of the patterns, and then by layer.
    references: Vec<(usize, Vec<Reference>)>,
    /// By layer.
    probes: Vec<Probes>,
    /// By the target, and by whether there are pairs of replicas.
    sources: BTreeMap<(usize, bool), Vec<Source>>,
    /// By layer, the overlap with the winner.
    winning: Vec<Source>,
    /// L, if the model has an energy.
    pub volume: Option<f64>,
    all_patterns: bool,
    /// Of the histogram's observable, by target.
    grains: BTreeMap<usize, Grain>,
}

impl Meter {
    pub fn new(subject: Subject, schedule: &Schedule, experiments: &[Experiment]) -> Meter {
        let subject = subject.with_targets(schedule.compared);
        let count = subject.patterns.map_or(0, |patterns| patterns.count());
        let mut compared = Vec::from_iter(experiments.iter().map(|experiment| experiment.target));
        compared.extend((0..count).filter(|_| schedule.all_patterns));
        compared.sort_unstable();
        compared.dedup();
        let mut meter = Meter {
            references: compared
                .into_iter()
                .map(|pattern| (pattern, Reference::of_pattern(subject, pattern)))
                .collect(),
            probes: Vec::new(),
            sources: BTreeMap::new(),
            winning: Vec::new(),
            volume: subject.has_energy().then(|| subject.description.volume()),
            all_patterns: schedule.all_patterns,
            grains: BTreeMap::new(),
        };
        if let Some(patterns) = subject.patterns.filter(|_| count > 0) {
            for &layer in subject.description.each_layer() {
                meter.probes.push(Probes::new(patterns, layer, subject.description.units));
                meter
                    .winning
                    .push(Source { observable: Observable::Of(layer, Quantity::MMax), pattern: None });
            }
        }
        for experiment in experiments {
            if !meter.sources.contains_key(&key(experiment)) {
                meter.sources.insert(key(experiment), meter.list_sources(subject, schedule, experiment));
            }
        }
        if let Some(histogram) = schedule.histogram {
            let histogram = histogram.with_energy_step(subject, &schedule.order);
            for (pattern, references) in &meter.references {
                meter.grains.insert(*pattern, histogram.grain(subject.description, references));
            }
        }
        meter
    }

    fn list_sources(&self, subject: Subject, schedule: &Schedule, experiment: &Experiment) -> Vec<Source> {
        let layers = subject.description.each_layer();
        let of_layers = |quantity| layers.iter().map(move |&layer| Observable::Of(layer, quantity));
        let of_state = (self.volume.map(|_| Observable::Energy).into_iter())
            .chain((subject.description.units == Units::Real).then_some(Observable::SelfOverlap))
            .chain(of_layers(Quantity::Q).filter(|_| experiment.replicas > 1))
            .chain(of_layers(Quantity::C).filter(|_| schedule.since.is_some()));
        let mut sources = Vec::from_iter(of_state.map(|observable| Source { observable, pattern: None }));
        // Features have none.
        let has_hidden_units = self.all_patterns && schedule.compared == Targets::Archetypes;
        for (pattern, references) in &self.references {
            if !self.all_patterns && *pattern != experiment.target {
                continue;
            }
            let pattern = Some(*pattern);
            for (&layer, reference) in layers.iter().zip(references) {
                let has_n =
                    reference.examples.as_ref().is_some_and(|examples| examples.overlap_scale.is_some());
                for (quantity, exists) in
                    [(Quantity::M, true), (Quantity::N, has_n), (Quantity::Hidden, has_hidden_units)]
                {
                    sources.extend(
                        exists.then_some(Source { observable: Observable::Of(layer, quantity), pattern }),
                    );
                }
            }
            sources.extend((layers.len() == 2).then_some(Source { observable: Observable::Loss, pattern }));
        }
        sources
    }

    /// What is read off each of an experiment's states. The energy comes first, if there is one.
    #[inline]
    pub fn sources(&self, experiment: &Experiment) -> &[Source] {
        &self.sources[&key(experiment)]
    }

    /// What [`Self::read_winners`] reads.
    pub fn winning_sources(&self) -> &[Source] {
        &self.winning
    }

    /// Of the observable that the schedule wants a histogram of.
    pub fn grain(&self, target: usize) -> &Grain {
        &self.grains[&target]
    }

    #[inline]
    fn reference(&self, pattern: Option<usize>, layer: Layer) -> &Reference {
        let place = self.references.partition_point(|&(known, _)| Some(known) < pattern);
        &self.references[place].1[layer.index()]
    }

    /// How a source is read off the record of a stretch, if that shows enough.
    pub fn gauge(&self, source: &Source) -> Option<Gauge<'_>> {
        match source.observable {
            Observable::Energy => self.volume.map(|volume| Gauge::Energy { volume }),
            Observable::Of(_, Quantity::Q) => Some(Gauge::Between),
            Observable::Of(layer, Quantity::M) => match &self.reference(source.pattern, layer).probe {
                Direction::Signs(signs) => Some(Gauge::Along(signs.words())),
                Direction::Graded(_) => None,
            },
            Observable::Of(layer, Quantity::N) => {
                let examples = self.reference(source.pattern, layer).examples.as_ref()?;
                let Direction::Signs(signs) = &examples.sum else { return None };
                Some(Gauge::Scaled { signs: signs.words(), scale: examples.overlap_scale? })
            }
            _ => None,
        }
    }

    /// Fills a row of a log, with the first few of the experiments' [`Self::sources`] or all.
    pub fn read(
        &self,
        moment: &Moment,
        sources: &[Source],
        experiments: usize,
        row: &mut [f64],
        room: &mut Room,
    ) {
        let Moment { ensemble, chains, chains_each, .. } = *moment;
        if self.all_patterns && sources.iter().any(|source| source.pattern.is_some()) {
            self.read_all_overlaps(ensemble, chains, room);
        }
        // Where each layer's latest m is.
        let mut firsts = [0; Layer::ALL.len()];
        let mut first = 0;
        for &Source { observable, pattern } in sources {
            let (before, rest) = row.split_at_mut(first);
            let values = &mut rest[..experiments * observable.members(chains_each)];
            match observable {
                Observable::Energy => {
                    let volume = self.volume.expect("only a model with an energy has that source");
                    values
                        .iter_mut()
                        .zip(moment.energies)
                        .for_each(|(value, energy)| *value = energy / volume);
                }
                Observable::Of(layer, Quantity::Q) => {
                    ensemble.overlaps_within(chains, chains_each, layer, values)
                }
                Observable::Of(layer, Quantity::M) => {
                    firsts[layer.index()] = first;
                    self.read_overlaps(moment, layer, pattern, values, room);
                }
                Observable::Loss => {
                    fill(values, |place| 1.0 - before[firsts[0] + place] * before[firsts[1] + place])
                }
                Observable::SelfOverlap => fill(values, |place| {
                    let own = ensemble.chain(chains[place]);
                    ensemble.overlap_between(own, own, Layer::Sigma)
                }),
                Observable::Of(layer, Quantity::C) => read_memory(moment, layer, values),
                Observable::Of(layer, Quantity::N) => {
                    let examples = self.reference(pattern, layer).examples.as_ref();
                    let scale =
                        examples.and_then(|examples| examples.overlap_scale).expect("n has its examples");
                    fill(values, |place| room.example_products[place] * scale);
                }
                Observable::Of(layer, Quantity::Hidden) => self.read_hidden_units(
                    moment,
                    (layer, pattern),
                    &before[firsts[layer.index()]..],
                    values,
                    room,
                ),
                _ => unreachable!("{observable:?} is no source"),
            }
            first += values.len();
        }
    }

    /// Reads m, and leaves each chain's product with the examples' sum in the room, if any observable needs it.
    #[inline]
    fn read_overlaps(
        &self,
        moment: &Moment,
        layer: Layer,
        pattern: Option<usize>,
        values: &mut [f64],
        room: &mut Room,
    ) {
        let Moment { ensemble, chains, .. } = *moment;
        let reference = self.reference(pattern, layer);
        match self.probes.first().filter(|_| self.all_patterns).zip(pattern) {
            Some((probes, pattern)) => fill(values, |place| {
                room.overlaps[(layer.index() * chains.len() + place) * probes.count() + pattern]
            }),
            None => ensemble.overlaps_with(chains, layer, &reference.probe, values),
        }
        let is_needed = |examples: &&ExampleSum| examples.overlap_scale.is_some() || self.all_patterns;
        if let Some(examples) = reference.examples.as_ref().filter(is_needed) {
            let states = chains.iter().map(|&chain| &ensemble.chain(chain).spins[layer.index()]);
            room.example_products.clear();
            room.example_products.extend(states.map(|spins| examples.sum.steps_along(spins)));
        }
    }

    /// A hidden unit that is no variable of its own carries the layer's overlap with the pattern as it was learnt.
    /// `overlaps` begins with that layer's m.
    fn read_hidden_units(
        &self,
        moment: &Moment,
        (layer, pattern): (Layer, Option<usize>),
        overlaps: &[f64],
        values: &mut [f64],
        room: &Room,
    ) {
        let scale =
            self.reference(pattern, layer).examples.as_ref().and_then(|examples| examples.hidden_scale);
        fill(values, |place| {
            let learnt = scale.map_or(overlaps[place], |scale| room.example_products[place] * scale);
            pattern
                .and_then(|pattern| moment.ensemble.hidden(moment.chains[place], pattern))
                .unwrap_or(learnt)
        });
    }

    fn read_all_overlaps(&self, ensemble: &dyn Ensemble, chains: &[usize], room: &mut Room) {
        room.overlaps.clear();
        for probes in &self.probes {
            for &chain in chains {
                probes.add_overlaps(ensemble, chain, &mut room.counts, &mut room.overlaps);
            }
        }
    }

    /// Finds each layer's winner: the first of the patterns that some replicas overlap most, whatever the sign.
    /// `winners` gets its number, and `sizes` the size of each replica's own largest overlap, layer after layer.
    pub fn read_winners(
        &self,
        ensemble: &dyn Ensemble,
        replicas: &[usize],
        winners: &mut [Vec<f64>],
        sizes: &mut Vec<f64>,
        room: &mut Room,
    ) {
        self.read_all_overlaps(ensemble, replicas, room);
        sizes.clear();
        for (layer, (probes, winners)) in self.probes.iter().zip(winners).enumerate() {
            let count = probes.count();
            let own = room.overlaps[layer * replicas.len() * count..].chunks(count).take(replicas.len());
            room.totals.clear();
            room.totals.resize(count, 0.0);
            for overlaps in own.clone() {
                room.totals.iter_mut().zip(overlaps).for_each(|(total, overlap)| *total += overlap.abs());
            }
            // Numbers without a sign are in the order of their bits.
            let largest = room.totals.iter().map(|total| total.to_bits()).max();
            let winner = room.totals.iter().position(|total| Some(total.to_bits()) == largest);
            let winner = winner.expect("there are patterns");
            winners.push(winner as f64);
            let largest_size =
                |overlaps: &[f64]| overlaps.iter().map(|overlap| overlap.abs().to_bits()).max();
            sizes.extend(own.filter_map(largest_size).map(f64::from_bits));
        }
    }
}

fn key(experiment: &Experiment) -> (usize, bool) {
    (experiment.target, experiment.replicas > 1)
}

#[inline]
fn fill(values: &mut [f64], at_place: impl Fn(usize) -> f64) {
    values.iter_mut().enumerate().for_each(|(place, value)| *value = at_place(place));
}

/// c = Σ_i σ_i(t) σ_i(t′) / N, which is NaN before t′.
fn read_memory(moment: &Moment, layer: Layer, values: &mut [f64]) {
    let Moment { ensemble, chains, chains_each, .. } = *moment;
    for (experiment, (chains, values)) in
        chains.chunks(chains_each).zip(values.chunks_mut(chains_each)).enumerate()
    {
        let earlier = (moment.earlier)(experiment);
        fill(values, |place| match earlier.get(place) {
            Some(earlier) => ensemble.overlap_between(ensemble.chain(chains[place]), earlier, layer),
            None => f64::NAN,
        });
    }
}
