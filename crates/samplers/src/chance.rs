//! What is random in an experiment, and so what can be known of its errors.

use hebbflow_errors::{Certainty, Draw, ENOUGH_MEMBERS, Fluctuation, Measurement, widening};

use crate::scatter::Counts;
use crate::{Experiment, Observable, Schedule, Subject, TrackErrors, scatter};

/// In errors.
const FAR_FROM_ZERO: f64 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Chance {
    pub counts: Counts,
    /// Whether the measured sweeps are all at one T > 0 and one field. At T = 0 a chain only settles, and under a ramp
    /// it follows, so there its history says nothing of what another would do. Nor does it beside a layer that is clamped
    /// in a random state of its own.
    pub is_thermal: bool,
    pub keeps_fluctuations: bool,
    /// Whether each chain is as likely to have been its mirror image, so that odd observables have the mean 0.
    is_symmetric: bool,
    /// Whether another trial would begin elsewhere, or be taken elsewhere by the noise during a ramp.
    has_random_start: bool,
    has_random_order: bool,
    draw: Draw,
}

impl Chance {
    pub(crate) fn new(subject: Subject, experiment: &Experiment, schedule: &Schedule, draw: Draw) -> Chance {
        let is_ramped_through_noise = match &schedule.ramps.temperature {
            Some(ramp) => ramp.values(1..=schedule.last_sweep()).any(|temperature| temperature > 0.0),
            None => schedule.ramps.field.is_some() && experiment.temperature > 0.0,
        };
        let is_clamped = schedule.order.layers.len() < subject.description.each_layer().len();
        let is_pinned_by_chance = is_clamped && experiment.replicas_start_apart();
        Chance {
            counts: Counts { chains: experiment.measured_chains(schedule), replicas: experiment.replicas },
            is_thermal: experiment.last_temperature(schedule) > 0.0
                && schedule.is_steady()
                && !is_pinned_by_chance,
            keeps_fluctuations: experiment.keeps_fluctuations(),
            is_symmetric: experiment.replicas_start_apart()
                && experiment.field == 0.0
                && subject.dynamics.has_flip_symmetry(),
            has_random_start: is_ramped_through_noise || experiment.has_random_start(subject),
            has_random_order: schedule.order.update.is_scattered(),
            draw,
        }
    }

    /// For what is read from the replicas alone.
    pub(crate) fn without_witnesses(self) -> Chance {
        Chance { counts: Counts { chains: self.counts.replicas, ..self.counts }, ..self }
    }

    pub(crate) fn is_absent(&self) -> bool {
        !(self.is_thermal || self.has_random_start || self.has_random_order)
    }

    /// Whether an average is far from the 0 that symmetry gives it. Few chains then show only the noise of the valleys
    /// that they are stuck in.
    #[inline]
    pub(crate) fn is_stuck(&self, observable: Observable, mean: f64, error: f64) -> bool {
        let is_zero = self.is_symmetric && self.is_thermal && observable.is_odd() && !observable.looks_back();
        is_zero && self.counts.chains < ENOUGH_MEMBERS && mean.abs() > FAR_FROM_ZERO * error
    }

    /// The error of such an average is unknown, but its sign was chance. So a few samples or trials that happen to be
    /// stuck alike are off by no less than their size.
    pub(crate) fn of_stuck(&self, mean: f64) -> TrackErrors {
        if !self.keeps_fluctuations {
            return TrackErrors::Unknown;
        }
        let fluctuation = self.of_its_own(0, mean.abs());
        TrackErrors::OfAverage(Box::new(Measurement { fluctuation, ..Measurement::unknown(mean) }))
    }

    /// For values that have nothing to estimate an error from.
    pub(crate) fn without_estimate(&self) -> TrackErrors {
        if self.is_absent() { TrackErrors::Exact } else { TrackErrors::Unknown }
    }

    /// Student's t, where chains are few.
    pub(crate) fn widening(&self) -> f64 {
        widening(self.counts.chains)
    }

    pub(crate) fn of_replicas(&self, sizes: &[f64], factor: f64) -> Fluctuation {
        Fluctuation::of_row(self.draw.with(0), sizes.iter().map(|size| factor * size))
    }

    pub(crate) fn of_waves(&self, sizes: &[f64]) -> Fluctuation {
        Fluctuation::of_row(self.draw.with(1), sizes.iter().copied())
    }

    /// For one value whose links to the others are not known.
    pub(crate) fn of_its_own(&self, name: u64, size: f64) -> Fluctuation {
        Fluctuation::single(self.draw.with(2).with(name).with_number(size), size)
    }

    /// What is known of a value instead, if its estimated error cannot stand.
    ///
    /// A value that never moved may be frozen in whatever state chance led to, so its error is unknown. Only after
    /// a fixed start, with thermal noise that could have moved it, is 0 an estimate.
    #[inline]
    pub(crate) fn overruling(&self, has_no_spread: bool) -> Option<Certainty> {
        if self.is_absent() {
            return Some(Certainty::Exact);
        }
        (has_no_spread && (self.has_random_start || !self.is_thermal)).then_some(Certainty::Unknown)
    }

    /// The estimate, unless that is overruled.
    pub(crate) fn judge(&self, estimate: Measurement) -> Measurement {
        match self.overruling(estimate.spread() == 0.0) {
            Some(certainty) => Measurement { certainty, ..Measurement::exact(estimate.value) },
            None => estimate,
        }
    }

    /// Of something that each replica has once, such as how it ended.
    pub(crate) fn mean_of_replicas(&self, values: &[f64]) -> Measurement {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        if values.len() == 1 {
            return self.judge(Measurement::unknown(mean));
        }
        let sizes = Vec::from_iter(scatter::of_independent(values.iter().copied(), values.len()));
        self.judge(Measurement::estimated(mean, self.of_replicas(&sizes, self.widening())))
    }
}
