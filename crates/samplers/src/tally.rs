//! Turns the states of one experiment into its results.

use std::collections::BTreeMap;

use hebbflow_physics::{Spins, System};

use crate::ensemble::Ensemble;
use crate::observables::{self, Readings, Reference};
use crate::{Estimate, Experiment, Observable, Schedule, Series};

/// Observables at one sweep or averaged, for one pattern or the target.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Measured {
    pub sweep: Option<u64>,
    pub pattern: Option<usize>,
    pub values: Vec<(Observable, Estimate)>,
}

/// How far an experiment's chains can be trusted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Diagnostics {
    /// Of the energy, in sweeps.
    pub autocorrelation: Option<f64>,
    /// Of the energy.
    pub drift: Option<f64>,
    /// At T = 0, the shares of the replicas that ended at a fixed point and in a cycle of two.
    pub endings: Option<[f64; 2]>,
    /// In tempering, the share of this rung's swaps that were accepted, and the round trips of a ladder.
    pub tempering: Option<[f64; 2]>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    pub rows: Vec<Measured>,
    pub diagnostics: Diagnostics,
}

impl Outcome {
    /// From the first row.
    pub fn get(&self, wanted: Observable) -> Option<Estimate> {
        self.rows
            .first()?
            .values
            .iter()
            .find(|(observable, _)| *observable == wanted)
            .map(|(_, estimate)| *estimate)
    }
}

/// What states are compared with, shared by all experiments on a system.
pub struct Yardsticks {
    references: BTreeMap<usize, Vec<Reference>>,
    /// By layer, then by pattern.
    archetypes: Vec<Vec<Spins>>,
    schedule: Schedule,
}

impl Yardsticks {
    pub fn new(system: &System, schedule: &Schedule, experiments: &[Experiment]) -> Yardsticks {
        let count = system.dataset().map_or(0, |data| data.shape.patterns);
        let mut references = BTreeMap::new();
        let all = (0..count).filter(|_| schedule.all_patterns);
        for pattern in all.chain(experiments.iter().map(|experiment| experiment.target)) {
            references.entry(pattern).or_insert_with(|| Reference::of_pattern(system, pattern));
        }
        let archetypes = system.dataset().into_iter().flat_map(|data| {
            data.shape
                .layers()
                .iter()
                .map(|&layer| (0..count).map(|pattern| data.archetype(layer, pattern)).collect())
        });
        Yardsticks { references, archetypes: archetypes.collect(), schedule: *schedule }
    }

    /// Reads the state's own observables, then each pattern's, and returns how many the state has.
    fn read(
        &self,
        ensemble: &dyn Ensemble,
        replicas: &[usize],
        energies: &[f64],
        target: usize,
        readings: &mut Readings,
    ) -> usize {
        readings.clear();
        observables::of_state(ensemble, replicas, energies, readings);
        let (shared, all) = (readings.len(), self.schedule.all_patterns);
        for (_, pattern) in self.references.range(if all { 0..=usize::MAX } else { target..=target }) {
            observables::of_pattern(ensemble, replicas, pattern, all, readings);
        }
        shared
    }
}

/// What one experiment has seen so far.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Tally {
    /// One for each reading, the energy first; that one alone if states are reported instead of averages.
    series: Vec<Series>,
    lowest: f64,
    rows: Vec<Measured>,
}

/// An experiment's replicas after some number of sweeps.
pub struct Moment<'a> {
    pub ensemble: &'a dyn Ensemble,
    pub replicas: &'a [usize],
    pub energies: &'a [f64],
    pub target: usize,
    pub sweep: u64,
}

impl Tally {
    pub fn new() -> Tally {
        Tally { series: Vec::new(), lowest: f64::INFINITY, rows: Vec::new() }
    }

    /// Call it for the first state and after every sweep.
    pub fn observe(&mut self, moment: &Moment, yardsticks: &Yardsticks, readings: &mut Readings) {
        let Schedule { burn_in, sweeps, every, .. } = yardsticks.schedule;
        self.lowest = moment.energies.iter().fold(self.lowest, |lowest, &energy| lowest.min(energy));
        let Some(measured) = moment.sweep.checked_sub(burn_in) else { return };
        let read = |readings: &mut _| {
            yardsticks.read(moment.ensemble, moment.replicas, moment.energies, moment.target, readings)
        };
        match every {
            Some(every) => {
                if measured.is_multiple_of(every) {
                    let shared = read(readings);
                    let values = readings
                        .iter()
                        .map(|&(observable, mean)| (observable, Estimate { mean, error: None }));
                    self.add_rows(
                        moment,
                        yardsticks,
                        Some(moment.sweep),
                        &values.collect::<Vec<_>>(),
                        shared,
                    );
                }
                if measured > 0 {
                    self.push(
                        sweeps,
                        [moment.energies.iter().sum::<f64>() / moment.energies.len() as f64].into_iter(),
                    );
                }
            }
            None if measured > 0 => {
                let shared = read(readings);
                self.push(sweeps, readings.iter().map(|&(_, value)| value));
                if measured == sweeps {
                    let values = readings
                        .iter()
                        .zip(&self.series)
                        .map(|(reading, series)| (reading.0, series.estimate()));
                    self.add_rows(moment, yardsticks, None, &values.collect::<Vec<_>>(), shared);
                }
            }
            None => {}
        }
    }

    fn push(&mut self, length: u64, values: impl ExactSizeIterator<Item = f64>) {
        self.series.resize_with(values.len(), || Series::new(length));
        self.series.iter_mut().zip(values).for_each(|(series, value)| series.push(value));
    }

    fn add_rows(
        &mut self,
        moment: &Moment,
        yardsticks: &Yardsticks,
        sweep: Option<u64>,
        values: &[(Observable, Estimate)],
        shared: usize,
    ) {
        let (of_state, of_patterns) = values.split_at(shared);
        let winners = observables::winners(moment.ensemble, moment.replicas, &yardsticks.archetypes);
        let single = winners.chain([(Observable::GroundEnergy, self.lowest)]);
        let single: Vec<_> =
            single.map(|(observable, mean)| (observable, Estimate { mean, error: None })).collect();
        let all = yardsticks.schedule.all_patterns;
        let patterns = if all { yardsticks.references.len() } else { 1 };
        for (pattern, own) in of_patterns.chunks(of_patterns.len() / patterns).enumerate() {
            self.rows.push(Measured {
                sweep,
                pattern: all.then_some(pattern),
                values: [own, of_state, &single].concat(),
            });
        }
    }

    pub fn finish(self) -> Outcome {
        let energy = self.series.first();
        let (autocorrelation, drift) =
            (energy.and_then(Series::autocorrelation_time), energy.and_then(Series::drift));
        Outcome { rows: self.rows, diagnostics: Diagnostics { autocorrelation, drift, ..Default::default() } }
    }
}
