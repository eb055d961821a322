//! One column's errors.

use std::borrow::Cow;
use std::sync::Arc;

use hebbflow_errors::{Certainty, Draw, Fluctuation, Measurement, Packed, Uncertainty};

use super::brief::BriefErrors;

/// Where a value's error comes from.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Noise {
    /// Nothing fluctuates, or the engine has yet to name the value's own draw.
    #[default]
    Unnamed,
    /// From one draw, which no other value of its stage has.
    Own(Draw),
    /// Like `Own`, but the other values of its row move with it, and nobody has kept how.
    Correlated(Draw),
    Linked(Arc<Packed>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Error {
    pub uncertainty: Uncertainty,
    pub noise: Noise,
}

impl From<Uncertainty> for Error {
    #[inline]
    fn from(uncertainty: Uncertainty) -> Error {
        Error { uncertainty, noise: Noise::Unnamed }
    }
}

impl From<&Measurement> for Error {
    fn from(measurement: &Measurement) -> Error {
        let packed = Packed::of(measurement).map(Arc::new);
        let uncertainty = match (&packed, measurement.certainty) {
            (Some(packed), certainty @ (Certainty::Approximate | Certainty::Estimated)) => {
                Uncertainty { certainty, size: packed.scale.abs() }
            }
            _ => measurement.uncertainty(),
        };
        Error { uncertainty, noise: packed.map_or(Noise::Unnamed, Noise::Linked) }
    }
}

impl Error {
    pub fn measurement(&self, value: f64) -> Measurement {
        let Uncertainty { certainty, size } = self.uncertainty;
        let fluctuation = match &self.noise {
            Noise::Linked(packed) => return packed.unpack(value, certainty),
            Noise::Own(draw) | Noise::Correlated(draw) => Fluctuation::single(*draw, size),
            Noise::Unnamed => Fluctuation::default(),
        };
        Measurement { value, certainty, fluctuation, ..Default::default() }
    }

    #[inline]
    pub fn may_be_shared(&self) -> bool {
        matches!(&self.noise, Noise::Linked(packed) if packed.may_be_shared())
    }

    /// Whether it has a size, but no source yet.
    #[inline]
    pub fn needs_draw(&self) -> bool {
        matches!(self.noise, Noise::Unnamed) && self.uncertainty.size > 0.0
    }
}

/// Clones share their contents. What a null row has means nothing.
#[derive(Clone, Debug, PartialEq)]
pub enum Errors {
    All(Error),
    Each(Arc<Vec<Error>>),
    Brief(Arc<BriefErrors>),
}

impl Errors {
    pub const EXACT: Errors = Errors::All(Error { uncertainty: Uncertainty::EXACT, noise: Noise::Unnamed });
    pub const UNKNOWN: Errors =
        Errors::All(Error { uncertainty: Uncertainty::UNKNOWN, noise: Noise::Unnamed });

    #[inline]
    pub fn get(&self, row: usize) -> Cow<'_, Error> {
        match self {
            Errors::All(error) => Cow::Borrowed(error),
            Errors::Each(errors) => Cow::Borrowed(&errors[row]),
            Errors::Brief(errors) => errors.get(row),
        }
    }

    #[inline]
    pub fn uncertainty(&self, row: usize) -> Uncertainty {
        match self {
            Errors::All(error) => error.uncertainty,
            Errors::Each(errors) => errors[row].uncertainty,
            Errors::Brief(errors) => errors.uncertainty(row),
        }
    }

    pub fn any(&self, holds: impl Fn(&Error) -> bool) -> bool {
        match self {
            Errors::All(error) => holds(error),
            Errors::Each(errors) => errors.iter().any(holds),
            Errors::Brief(errors) => (0..errors.rows()).any(|row| holds(&errors.get(row))),
        }
    }

    /// [`Self::any`], for what can hold only of [`Noise::Linked`]. It spares naming the draws of brief rows.
    pub(super) fn any_linked(&self, holds: impl Fn(&Error) -> bool) -> bool {
        match self {
            Errors::Brief(errors) => errors.listed.iter().any(holds),
            _ => self.any(holds),
        }
    }

    /// Whether that holds for any row.
    pub fn may_be_shared(&self) -> bool {
        self.any_linked(Error::may_be_shared)
    }

    pub fn select(&self, rows: &[usize]) -> Errors {
        match self {
            Errors::All(_) => self.clone(),
            _ => Errors::Each(Arc::new(rows.iter().map(|&row| self.get(row).into_owned()).collect())),
        }
    }
}

/// Keeps one error for all rows for as long as they agree.
#[derive(Default)]
pub struct ErrorsBuilder {
    rows: usize,
    /// `None` while every row is null.
    common: Option<Error>,
    each: Vec<Error>,
    /// For `each`, once that is needed.
    room: usize,
}

impl ErrorsBuilder {
    #[inline]
    pub fn repeat(&mut self, error: &Error, count: usize) {
        if !self.each.is_empty() || self.common.as_ref() != Some(error) {
            self.add_uncommon(error, count);
        }
        self.rows += count;
    }

    fn add_uncommon(&mut self, error: &Error, count: usize) {
        if count == 1 && self.rows > 0 && self.each.len() == self.rows {
            self.make_room(1);
            self.each.push(error.clone());
        } else if !self.each.is_empty() || self.common.get_or_insert_with(|| error.clone()) != error {
            self.make_room(count);
            self.write_out();
            self.each.resize(self.rows + count, error.clone());
        }
    }

    /// Takes the errors while they agree with all before. Returns how many it took.
    #[inline]
    pub(super) fn extend_alike(&mut self, more: impl Iterator<Item = Uncertainty>) -> usize {
        let mut taken = 0;
        for uncertainty in more.take_while(|uncertainty| self.each.is_empty() && uncertainty.size == 0.0) {
            let error = Error::from(uncertainty);
            if *self.common.get_or_insert_with(|| error.clone()) != error {
                break;
            }
            taken += 1;
        }
        self.rows += taken;
        taken
    }

    /// For rows that are null.
    #[inline]
    pub fn skip(&mut self, count: usize) {
        self.rows += count;
    }

    /// Makes room for so many rows in all, if their errors come to differ.
    pub fn reserve(&mut self, rows: usize) {
        self.room = rows;
    }

    /// For so many more. A few errors in full are often followed by brief ones, which need none of it.
    fn make_room(&mut self, more: usize) {
        const FEW: usize = 64;
        if self.rows + more > FEW {
            self.each.reserve(self.room.saturating_sub(self.each.len()));
        }
    }

    fn write_out(&mut self) {
        let filler = self.common.as_ref().filter(|_| self.each.is_empty()).cloned();
        self.each.resize(self.rows, filler.unwrap_or_default());
    }

    pub fn extend(&mut self, more: &Errors, rows: usize) {
        match more {
            Errors::All(error) => self.repeat(error, rows),
            Errors::Each(errors) => {
                self.make_room(rows);
                self.write_out();
                self.each.extend_from_slice(errors);
                self.rows += rows;
            }
            Errors::Brief(errors) => (0..rows).for_each(|row| self.repeat(&errors.get(row), 1)),
        }
    }

    pub fn finish(mut self) -> Errors {
        if self.each.is_empty() {
            return self.common.map_or(Errors::EXACT, Errors::All);
        }
        self.write_out();
        Errors::Each(Arc::new(self.each))
    }
}
