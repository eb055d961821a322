//! The errors of a column that cells gave a number at a time. Most have a draw of their own that nobody will ask for,
//! so that is named only when it is read.

use std::borrow::Cow;
use std::sync::Arc;

use hebbflow_errors::{Certainty, Draw, Uncertainty};

use super::errors::{Error, Errors, Noise};
use super::values::Values;

/// What the draws of cells' own values are named after.
#[derive(Clone, Debug)]
pub struct Origins {
    /// That of each row's cell. Only those of brief rows are read.
    pub of_rows: Arc<Vec<Draw>>,
    pub noise: fn(Draw) -> Noise,
}

/// The draw of the value that has this name, in this row of its cell.
#[inline]
pub fn own_draw(origin: Draw, name: Draw, row: u32, value: f64, error: f64) -> Draw {
    origin.with(name.nth(row.into()).0).with_number(value).with_number(error)
}

/// By a row's code. Higher codes are places in the list.
const CERTAINTIES: [Certainty; 4] =
    [Certainty::Exact, Certainty::Approximate, Certainty::Estimated, Certainty::Unknown];

#[derive(Debug, Default)]
pub(super) struct BriefRows {
    /// NaN where it is unknown.
    sizes: Vec<f64>,
    codes: Vec<u32>,
    /// The errors that were given in full.
    listed: Vec<Error>,
}

impl BriefRows {
    pub fn with_room(rows: usize) -> BriefRows {
        BriefRows { sizes: Vec::with_capacity(rows), codes: Vec::with_capacity(rows), listed: Vec::new() }
    }

    #[inline]
    pub fn extend_briefly(&mut self, more: impl Iterator<Item = Uncertainty> + Clone) {
        self.sizes.extend(more.clone().map(size_or_nan));
        self.codes.extend(more.map(|uncertainty| uncertainty.certainty as u32));
    }

    pub fn repeat(&mut self, error: &Error, count: usize) {
        let rows = self.codes.len() + count;
        self.sizes.resize(rows, size_or_nan(Uncertainty::estimated(error.uncertainty.error())));
        self.codes.resize(rows, (CERTAINTIES.len() + self.listed.len()) as u32);
        self.listed.push(error.clone());
    }

    pub fn extend(&mut self, more: &Errors, rows: usize) {
        match more {
            Errors::All(error) => self.repeat(error, rows),
            _ => (0..rows).for_each(|row| self.repeat(&more.get(row), 1)),
        }
    }

    /// Adds null rows until it has so many.
    #[inline]
    pub fn fill_to(&mut self, rows: usize) {
        self.sizes.resize(rows, f64::NAN);
        self.codes.resize(rows, Certainty::Exact as u32);
    }

    /// For the column of this name and these values.
    pub fn finish(self, name: &str, values: Values, origins: Origins) -> BriefErrors {
        let BriefRows { sizes, codes, listed } = self;
        BriefErrors { sizes: Arc::new(sizes), codes, listed, name: Draw::named(name), values, origins }
    }
}

#[inline]
fn size_or_nan(uncertainty: Uncertainty) -> f64 {
    uncertainty.error().unwrap_or(f64::NAN)
}

/// A third of the size of a list of [`Error`]s.
#[derive(Debug)]
pub struct BriefErrors {
    sizes: Arc<Vec<f64>>,
    codes: Vec<u32>,
    pub(super) listed: Vec<Error>,
    name: Draw,
    values: Values,
    origins: Origins,
}

impl BriefErrors {
    pub(super) fn rows(&self) -> usize {
        self.codes.len()
    }

    /// What `NAME_err` holds, if the column still has the values that it was built with, and none is null.
    pub(super) fn sizes_of(&self, values: &Values) -> Option<Values> {
        let (Values::Numbers(own), Values::Numbers(others)) = (&self.values, values) else { return None };
        (Arc::ptr_eq(own, others) && !values.has_nulls()).then(|| Values::Numbers(Arc::clone(&self.sizes)))
    }

    /// `None` if the row is brief.
    #[inline]
    fn listed(&self, row: usize) -> Option<&Error> {
        Some(&self.listed[(self.codes[row] as usize).checked_sub(CERTAINTIES.len())?])
    }

    #[inline]
    pub(super) fn uncertainty(&self, row: usize) -> Uncertainty {
        match self.listed(row) {
            Some(error) => error.uncertainty,
            None => Uncertainty {
                certainty: CERTAINTIES[self.codes[row] as usize],
                size: self.sizes[row].max(0.0),
            },
        }
    }

    #[inline]
    pub(super) fn get(&self, row: usize) -> Cow<'_, Error> {
        if let Some(error) = self.listed(row) {
            return Cow::Borrowed(error);
        }
        let mut error = Error::from(self.uncertainty(row));
        if error.needs_draw() {
            let Origins { of_rows, noise } = &self.origins;
            error.noise =
                noise(own_draw(of_rows[row], self.name, 0, self.values.number(row), error.uncertainty.size));
        }
        Cow::Owned(error)
    }
}

impl PartialEq for BriefErrors {
    fn eq(&self, other: &BriefErrors) -> bool {
        self.rows() == other.rows() && (0..self.rows()).all(|row| self.get(row) == other.get(row))
    }
}
