//! What an experiment gives.

use std::ops::Deref;

use hebbflow_errors::{Certainty, Draw, Fluctuation, Measurement, Uncertainty};
use hebbflow_model::Spins;

use crate::trajectory::Scatters;
use crate::{Drift, Memory, Observable};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    pub tracks: Vec<Track>,
    /// For each bin, if the schedule has a histogram.
    pub densities: Option<Vec<Measurement>>,
    pub diagnostics: Diagnostics,
    /// At T = 0, the shares of the replicas that ended at a fixed point and in a cycle of two.
    pub endings: Option<[Measurement; 2]>,
    /// By replica, then by layer, if the schedule keeps them.
    pub last_states: Vec<Vec<Spins>>,
}

/// How far an experiment's chains can be trusted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Diagnostics {
    /// Of the energy, in sweeps.
    pub autocorrelation: Option<f64>,
    /// If the schedule tests the burn-in.
    pub overlaps: Option<Memory>,
    /// In tempering, the share of this rung's swaps that were accepted, and the round trips of a ladder.
    pub tempering: Option<[f64; 2]>,
}

/// One observable, averaged over the replicas.
#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    pub observable: Observable,
    /// The pattern that it depends on, if any.
    pub pattern: Option<usize>,
    /// Its value at each sweep that is reported, or else its one average. NaN where it has none yet.
    pub values: TrackValues,
    pub errors: TrackErrors,
    /// `None` if it is no mean, or too few sweeps were measured.
    pub drift: Option<Drift>,
}

/// It reads as a slice.
#[derive(Clone, Debug, PartialEq)]
pub enum TrackValues {
    One(f64),
    Many(Vec<f64>),
}

impl Deref for TrackValues {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        match self {
            TrackValues::One(value) => std::slice::from_ref(value),
            TrackValues::Many(values) => values,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum TrackErrors {
    Exact,
    Unknown,
    OfAverage(Box<Measurement>),
    /// Of an average that has no fluctuation, or in an experiment that does not keep those.
    Alone(Uncertainty),
    OfSweeps(Box<Scatters>),
}

impl Track {
    /// One of its values, with a fluctuation that the experiment's other values share if it keeps those.
    pub fn measurement(&self, index: usize) -> Measurement {
        let value = self.values[index];
        match &self.errors {
            TrackErrors::Exact => Measurement::exact(value),
            TrackErrors::Unknown => Measurement::unknown(value),
            TrackErrors::OfAverage(average) => Measurement::clone(average),
            TrackErrors::Alone(Uncertainty { certainty: Certainty::Estimated, size }) => {
                let draw = Draw::named("average").with_number(value).with_number(*size);
                Measurement::estimated(value, Fluctuation::single(draw, *size))
            }
            TrackErrors::Alone(own) => Measurement { certainty: own.certainty, ..Measurement::exact(value) },
            TrackErrors::OfSweeps(scatters) => scatters.measurement(index, value),
        }
    }

    /// That of [`Self::measurement`].
    #[inline]
    pub fn uncertainty(&self, index: usize) -> Uncertainty {
        match &self.errors {
            TrackErrors::Exact => Uncertainty::EXACT,
            TrackErrors::Unknown => Uncertainty::UNKNOWN,
            TrackErrors::OfAverage(average) => average.uncertainty(),
            TrackErrors::Alone(own) => *own,
            TrackErrors::OfSweeps(_) => self.measurement(index).uncertainty(),
        }
    }
}

impl Outcome {
    /// The first of this observable.
    pub fn track(&self, observable: Observable) -> Option<&Track> {
        self.tracks.iter().find(|track| track.observable == observable)
    }
}
