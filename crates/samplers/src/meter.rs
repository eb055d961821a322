//! Reads the observables of one state of an experiment's replicas.

use std::collections::BTreeMap;
use std::ops::Range;

use hebbflow_kernels::{Isa, signed_sum};
use hebbflow_model::Layer;
use hebbflow_physics::{Spins, System};

use crate::ensemble::Moment;
use crate::observables::Reference;
use crate::{Experiment, Observable, Quantity, Schedule};

/// One observable's place among the values of [`Readings`].
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Slot {
    pub observable: Observable,
    /// The pattern that it depends on, if any.
    pub pattern: Option<usize>,
    /// A value for each chain, or for each pair (a, b) with b < a, in the order of a and then of b. So the
    /// replicas' come before the witnesses'.
    pub members: Range<usize>,
}

impl Slot {
    /// Over the replicas.
    #[inline]
    pub fn mean(&self, values: &[f64], replicas: usize) -> f64 {
        let count = self.observable.members(replicas);
        values[self.members.start..][..count].iter().sum::<f64>() / count as f64
    }
}

/// What one state gave. Every state of an experiment fills the same slots, the energy's first.
#[derive(Default)]
pub struct Readings {
    pub slots: Vec<Slot>,
    pub values: Vec<f64>,
    /// Of the slots that are being added.
    pattern: Option<usize>,
}

impl Readings {
    /// Makes a slot of the values from `first` on.
    #[inline]
    fn close(&mut self, observable: Observable, first: usize) -> Range<usize> {
        let members = first..self.values.len();
        self.slots.push(Slot { observable, pattern: self.pattern, members: members.clone() });
        members
    }

    #[inline]
    fn add(&mut self, observable: Observable, values: impl Iterator<Item = f64>) -> Range<usize> {
        let first = self.values.len();
        self.values.extend(values);
        self.close(observable, first)
    }

    /// Adds a function of the values that are in another slot.
    #[inline]
    fn derive(&mut self, observable: Observable, from: &Range<usize>, function: impl Fn(f64) -> f64) {
        let first = self.values.len();
        for member in from.clone() {
            self.values.push(function(self.values[member]));
        }
        self.close(observable, first);
    }
}

/// What states are compared with, shared by all experiments on a system.
pub struct Meter {
    /// By pattern, then by layer.
    references: BTreeMap<usize, Vec<Reference>>,
    /// By layer, then by pattern.
    archetypes: Vec<Vec<Spins>>,
    layers: Vec<Layer>,
    all_patterns: bool,
}

impl Meter {
    pub fn new(system: &System, schedule: &Schedule, experiments: &[Experiment]) -> Meter {
        let count = system.dataset().map_or(0, |data| data.shape.patterns);
        let mut references = BTreeMap::new();
        let all = (0..count).filter(|_| schedule.all_patterns);
        for pattern in all.chain(experiments.iter().map(|experiment| experiment.target)) {
            references.entry(pattern).or_insert_with(|| Reference::of_pattern(system, pattern));
        }
        let layers = system.couplings.layers().to_vec();
        let archetypes = system.dataset().into_iter().flat_map(|data| {
            layers.iter().map(|&layer| (0..count).map(|pattern| data.archetype(layer, pattern)).collect())
        });
        Meter { references, archetypes: archetypes.collect(), layers, all_patterns: schedule.all_patterns }
    }

    pub fn read(&self, moment: &Moment, readings: &mut Readings) {
        readings.slots.clear();
        readings.values.clear();
        readings.pattern = None;
        self.read_state(moment, readings);
        let target = moment.experiment.target;
        let patterns = if self.all_patterns { 0..=usize::MAX } else { target..=target };
        for (&pattern, references) in self.references.range(patterns) {
            readings.pattern = Some(pattern);
            self.read_pattern(moment, pattern, references, readings);
        }
    }

    fn read_state(&self, moment: &Moment, readings: &mut Readings) {
        let ensemble = moment.ensemble;
        let chains = moment.chains;
        let energies = readings.add(Observable::Energy, moment.energies.iter().copied());
        readings.derive(Observable::Energy2, &energies, |energy| energy * energy);
        if ensemble.self_overlap(chains[0]).is_some() {
            let overlaps = chains.iter().filter_map(|&chain| ensemble.self_overlap(chain));
            readings.add(Observable::SelfOverlap, overlaps);
        }
        for &layer in self.layers.iter().filter(|_| moment.experiment.replicas > 1) {
            let first = readings.values.len();
            for (index, &a) in chains.iter().enumerate() {
                let own = ensemble.chain(a);
                let others = chains[..index].iter().map(|&b| ensemble.chain(b));
                readings.values.extend(others.map(|other| ensemble.overlap_between(own, other, layer)));
            }
            let overlaps = readings.close(Observable::Of(layer, Quantity::Q), first);
            readings.derive(Observable::Of(layer, Quantity::Q2), &overlaps, |q| q * q);
            readings.derive(Observable::Of(layer, Quantity::Q4), &overlaps, |q| q * q * q * q);
        }
    }

    fn read_pattern(
        &self,
        moment: &Moment,
        pattern: usize,
        references: &[Reference],
        readings: &mut Readings,
    ) {
        let ensemble = moment.ensemble;
        let chains = moment.chains;
        // Where each layer's m is.
        let mut firsts = [0; 2];
        for (layer, reference) in Layer::BOTH.into_iter().zip(references) {
            let overlaps =
                chains.iter().map(|&chain| ensemble.overlap_with(chain, layer, &reference.archetype));
            let overlaps = readings.add(Observable::Of(layer, Quantity::M), overlaps);
            firsts[layer.index()] = overlaps.start;
            readings.derive(Observable::Of(layer, Quantity::MAbs), &overlaps, f64::abs);
            readings.derive(Observable::Of(layer, Quantity::M2), &overlaps, |m| m * m);
            readings.derive(Observable::Of(layer, Quantity::M4), &overlaps, |m| m * m * m * m);
            if reference.sums.is_empty() {
                continue;
            }

            let sums = chains.iter().map(|&chain| {
                let spins = &ensemble.chain(chain).spins[layer.index()];
                signed_sum(Isa::active(), &reference.sums, spins.words()) as f64
            });
            let sums = readings.add(Observable::Of(layer, Quantity::N), sums);
            if self.all_patterns {
                let first = readings.values.len();
                for (index, &chain) in chains.iter().enumerate() {
                    let learnt =
                        reference.hidden_scale.map(|scale| readings.values[sums.start + index] * scale);
                    let overlap = readings.values[overlaps.start + index];
                    readings.values.push(ensemble.hidden(chain, pattern).or(learnt).unwrap_or(overlap));
                }
                readings.close(Observable::Of(layer, Quantity::Hidden), first);
            }
            readings.values[sums].iter_mut().for_each(|sum| *sum *= reference.example_scale);
        }
        if references.len() == 2 {
            let first = readings.values.len();
            for index in 0..chains.len() {
                let [sigma, tau] = firsts.map(|first| readings.values[first + index]);
                readings.values.push(1.0 - sigma * tau);
            }
            readings.close(Observable::Loss, first);
        }
    }

    /// For each layer, the first of the patterns that the replicas overlap most, whatever the sign.
    pub fn winners(&self, moment: &Moment) -> impl Iterator<Item = (Observable, f64)> {
        Layer::BOTH.into_iter().zip(&self.archetypes).map(|(layer, archetypes)| {
            let size = |pattern| {
                let replicas = moment.chains[..moment.experiment.replicas].iter();
                replicas.map(|&replica| moment.ensemble.overlap_with(replica, layer, pattern).abs()).sum()
            };
            let best = archetypes.iter().map(size).enumerate().min_by(|a: &(_, f64), b| b.1.total_cmp(&a.1));
            (Observable::Of(layer, Quantity::Winner), best.map_or(0.0, |(pattern, _)| pattern as f64))
        })
    }
}
