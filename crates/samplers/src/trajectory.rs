//! The states that are reported, with errors from the replicas' scatter.

use hebbflow_errors::Measurement;

use crate::chance::Chance;
use crate::readings::{Powers, Readings, Source};
use crate::scatter::Counts;
use crate::{Track, TrackErrors, TrackValues, scatter};

/// Sweeps move together in later stages if rows × replicas is no more than this. Beyond, each keeps only its error.
const MOST_LINKED: usize = 1 << 17;

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Trajectory {
    /// How many states there will be.
    length: usize,
    is_linked: bool,
    /// For each observable.
    traces: Vec<Trace>,
}

#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Trace {
    /// Of the members, in each state.
    means: Vec<f64>,
    /// Each state's sizes of its fluctuation if they are linked, or else its error.
    sizes: Vec<f64>,
}

/// The errors of one observable's successive values.
#[derive(Clone, Debug, PartialEq)]
pub struct Scatters {
    sizes: Vec<f64>,
    /// How many sizes each value has, if they are linked.
    width: Option<usize>,
    /// Tells its values from other observables', if they are not linked.
    slot: usize,
    chance: Chance,
}

impl Scatters {
    pub fn is_linked(&self) -> bool {
        self.width.is_some()
    }

    pub(crate) fn measurement(&self, index: usize, value: f64) -> Measurement {
        let widening = self.chance.widening();
        let fluctuation = match self.width {
            Some(width) => self.chance.of_replicas(&self.sizes[index * width..][..width], widening),
            None => self
                .chance
                .of_its_own((self.slot * self.sizes.len() + index) as u64, widening * self.sizes[index]),
        };
        Measurement::estimated(value, fluctuation)
    }
}

impl Trajectory {
    pub fn new(length: usize) -> Trajectory {
        Trajectory { length, is_linked: false, traces: Vec::new() }
    }

    /// Adds the replicas' part of one state. `members` is only room to work in.
    pub fn add(&mut self, readings: &Readings, members: &mut Vec<f64>) {
        let Readings { sources, replicas, .. } = *readings;
        if self.traces.is_empty() {
            let count = sources.iter().flat_map(|source| source.observables()).count();
            self.traces
                .resize_with(count, || Trace { means: Vec::with_capacity(self.length), sizes: Vec::new() });
            let patterns = sources.chunk_by(|a, b| a.pattern == b.pattern).count().saturating_sub(1);
            self.is_linked = self.length * patterns.max(1) * replicas <= MOST_LINKED;
        }
        let mut traces = self.traces.iter_mut();
        for (source, columns) in readings.columns() {
            let values = &readings.log[columns][..source.observable.members(replicas)];
            for ((power, observable), Trace { means, sizes }) in
                source.observables().enumerate().zip(&mut traces)
            {
                if let [only] = values {
                    means.push(Powers::ALL.of(*only)[power]);
                    continue;
                }
                members.clear();
                members.extend(values.iter().map(|&value| Powers::ALL.of(value)[power]));
                means.push(members.iter().sum::<f64>() / members.len() as f64);
                let first = sizes.len();
                scatter::add_sizes(observable, Counts { chains: replicas, replicas }, members, sizes);
                if members[0].is_nan() {
                    sizes[first..].fill(0.0);
                }
                if !self.is_linked {
                    let error = libm::sqrt(sizes.drain(first..).map(|size| size * size).sum());
                    sizes.push(error);
                }
            }
        }
    }

    /// All that it holds, if it has had any state.
    pub fn take(&mut self) -> Option<Trajectory> {
        (!self.traces.is_empty()).then(|| Trajectory { traces: std::mem::take(&mut self.traces), ..*self })
    }

    /// The tracks have no drift yet.
    pub fn finish(self, sources: &[Source], chance: &Chance, tracks: &mut Vec<Track>) {
        let all = sources.iter().flat_map(|source| source.observables().map(|each| (each, source.pattern)));
        for (slot, ((observable, pattern), Trace { means, sizes })) in all.zip(self.traces).enumerate() {
            // Replicas that ever differ may agree at some sweeps, as at a start that they share. There 0 is an estimate.
            let errors = if sizes.iter().all(|&size| size == 0.0) {
                chance.without_estimate()
            } else {
                let width = self.is_linked.then(|| sizes.len() / means.len());
                TrackErrors::OfSweeps(Box::new(Scatters { sizes, width, slot, chance: *chance }))
            };
            tracks.push(Track { observable, pattern, values: TrackValues::Many(means), errors, drift: None });
        }
    }
}
