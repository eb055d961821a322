use std::borrow::Cow;

use crate::replicates::{self, Replicates};
use crate::{Draw, Fluctuation};

/// What is known of a value's error. A result is as uncertain as the last of its inputs in this order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// No noise is left in it.
    #[default]
    Exact,
    /// It has no noise, but a method such as interpolation has left an error.
    Approximate,
    /// It is random, and its error is an estimate, which may come out as 0.
    Estimated,
    /// It is random, and nobody knows by how much.
    Unknown,
}

/// A value's error, apart from where that comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Uncertainty {
    pub certainty: Certainty,
    /// 0 where the error is unknown.
    pub size: f64,
}

impl Uncertainty {
    pub const EXACT: Uncertainty = Uncertainty { certainty: Certainty::Exact, size: 0.0 };
    pub const UNKNOWN: Uncertainty = Uncertainty { certainty: Certainty::Unknown, size: 0.0 };

    /// Unknown unless there is a finite error.
    #[inline]
    pub fn estimated(error: Option<f64>) -> Uncertainty {
        match error.filter(|error| error.is_finite()) {
            Some(error) => Uncertainty { certainty: Certainty::Estimated, size: error.abs() },
            None => Uncertainty::UNKNOWN,
        }
    }

    #[inline]
    pub fn error(self) -> Option<f64> {
        (self.certainty != Certainty::Unknown).then_some(self.size)
    }

    #[inline]
    pub fn is_random(self) -> bool {
        self.certainty >= Certainty::Estimated
    }
}

/// A value with its fluctuation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Measurement {
    /// NaN where it is null.
    pub value: f64,
    pub certainty: Certainty,
    /// Where the error is unknown, the part of it that is known.
    pub fluctuation: Fluctuation,
    /// The next source's, where the outermost has too few members to be trusted alone.
    pub floor: Option<Box<Fluctuation>>,
    /// Whether other samples or trials may move with it, so that their scatter does not show all of it.
    pub may_be_shared: bool,
}

impl Measurement {
    pub fn exact(value: f64) -> Measurement {
        Measurement { value, ..Default::default() }
    }

    pub fn unknown(value: f64) -> Measurement {
        Measurement { value, certainty: Certainty::Unknown, ..Default::default() }
    }

    pub fn estimated(value: f64, fluctuation: Fluctuation) -> Measurement {
        Measurement { value, certainty: Certainty::Estimated, fluctuation, ..Default::default() }
    }

    /// From what the value comes out as in each replicate of the inputs, NaN where it has no result.
    pub fn resampled(value: f64, results: &Replicates) -> Measurement {
        match replicates::tamed(results) {
            Some(deviations) => Measurement {
                may_be_shared: true,
                ..Measurement::estimated(value, Fluctuation::of_deviations(deviations))
            },
            None => Measurement::unknown(value),
        }
    }

    /// A value that moves by Σ slope × (what an input moves by).
    pub fn propagated<'a>(
        value: f64,
        inputs: impl IntoIterator<Item = (f64, &'a Measurement), IntoIter: Clone>,
    ) -> Measurement {
        let inputs = inputs.into_iter();
        let mut result = Measurement::exact(value);
        let mut has_floor = false;
        for (_, input) in inputs.clone() {
            result.certainty = result.certainty.max(input.certainty);
            result.may_be_shared |= input.may_be_shared;
            has_floor |= input.floor.is_some();
        }
        result.fluctuation =
            Fluctuation::sum(inputs.clone().map(|(slope, input)| (slope, &input.fluctuation)));
        if has_floor {
            let floors =
                inputs.map(|(slope, input)| (slope, input.floor.as_deref().unwrap_or(&input.fluctuation)));
            result.floor = Some(Box::new(Fluctuation::sum(floors)));
        }
        result
    }

    pub fn has_source_of_unknown_size(&self) -> bool {
        self.certainty == Certainty::Unknown && !self.fluctuation.is_empty()
    }

    /// Σ factor × input.
    pub fn linear<'a>(
        inputs: impl IntoIterator<Item = (f64, &'a Measurement), IntoIter: Clone>,
    ) -> Measurement {
        let inputs = inputs.into_iter();
        Measurement::propagated(inputs.clone().map(|(factor, input)| factor * input.value).sum(), inputs)
    }

    pub fn minus(&self, other: &Measurement) -> Measurement {
        Measurement::linear([(1.0, self), (-1.0, other)])
    }

    /// Adds what a method may be off by, as a source of its own.
    pub fn with_method_error(self, draw: Draw, size: f64) -> Measurement {
        if size == 0.0 {
            return self;
        }
        let method = Measurement {
            certainty: Certainty::Approximate,
            fluctuation: Fluctuation::single(draw, size),
            may_be_shared: true,
            ..Default::default()
        };
        Measurement::propagated(self.value, [(1.0, &self), (1.0, &method)])
    }

    /// The size of the fluctuation that is known, or of the floor if that is larger.
    pub fn spread(&self) -> f64 {
        let size = self.fluctuation.size();
        self.floor.as_ref().map_or(size, |floor| size.max(floor.size()))
    }

    pub fn uncertainty(&self) -> Uncertainty {
        match self.certainty {
            Certainty::Exact => Uncertainty::EXACT,
            Certainty::Unknown => Uncertainty::UNKNOWN,
            certainty => match self.spread() {
                size if size.is_finite() => Uncertainty { certainty, size },
                _ => Uncertainty::UNKNOWN,
            },
        }
    }

    pub fn error(&self) -> Option<f64> {
        self.uncertainty().error()
    }

    /// One fluctuation of the whole error's size: the outer one, with as much of the floor as it lacks.
    pub fn whole_fluctuation(&self) -> Cow<'_, Fluctuation> {
        let Some(floor) = &self.floor else { return Cow::Borrowed(&self.fluctuation) };
        let ratio = self.fluctuation.size() / floor.size();
        if ratio < 1.0 {
            Cow::Owned(Fluctuation::sum([(1.0, &self.fluctuation), (libm::sqrt(1.0 - ratio * ratio), floor)]))
        } else {
            Cow::Borrowed(&self.fluctuation)
        }
    }

    /// What it is in each replicate.
    pub fn replicates(&self) -> Replicates {
        self.whole_fluctuation().deviations().map(|deviation| self.value + deviation)
    }
}
