use std::sync::Arc;

use hebbflow_errors::{Certainty, Draw, Measurement, Members, Source, Uncertainty};

use super::errors::{Error, Errors, ErrorsBuilder, Noise};
use super::values::{Values, ValuesBuilder};
use crate::{Name, Result, Value, bail};

/// What a column is for. Nothing else gives it a meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Parameter,
    /// A parameter that is always a whole number.
    Count,
    /// `NAME_actual`: what the parameter `NAME` came to after rounding, and so what results depend on.
    Actual,
    /// An axis whose rows differ by chance.
    Member(Source),
    Output,
    /// An output that names something, such as a pattern, and so has no mean.
    Index,
    /// An output that says how others were found, so that its moving is no change of result.
    Diagnostic,
    /// A fitted law, as an expression in x.
    Law,
    /// Which smooth piece of a solution a row is on. It is never shown.
    Regime,
    /// Why values are null; empty where none is.
    Status,
    /// Text that says how a row's errors are to be read.
    Note,
}

impl Role {
    /// Whether it is set before anything is computed.
    pub fn is_parameter(self) -> bool {
        matches!(self, Role::Parameter | Role::Count | Role::Actual | Role::Member(_))
    }
}

#[derive(Clone, Debug)]
pub struct Column {
    pub name: Name,
    pub role: Role,
    pub values: Values,
    pub errors: Errors,
}

impl Column {
    pub fn exact(name: Name, role: Role, values: Values) -> Column {
        Column { name, role, values, errors: Errors::EXACT }
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// A row's value in an expression, where a status without a cause is empty text.
    pub fn read(&self, row: usize) -> Value {
        if self.role == Role::Status && self.values.is_null(row) { "".into() } else { self.values.get(row) }
    }

    /// With what [`Self::read`] gives in each row.
    pub fn as_read(&self) -> Column {
        let values = match &self.values {
            _ if self.role != Role::Status || self.is_empty() => self.values.clone(),
            Values::Constant { rows, .. } => Values::Constant { value: self.read(0), rows: *rows },
            _ => (0..self.len()).map(|row| self.read(row)).collect(),
        };
        Column { values, ..self.clone() }
    }

    /// 0 if the value is exact; `None` if it is unknown, or the value is no number.
    #[inline]
    pub fn error(&self, row: usize) -> Option<f64> {
        self.errors.uncertainty(row).error().filter(|_| !self.values.number(row).is_nan())
    }

    /// What `NAME_err` holds.
    pub fn error_values(&self) -> Values {
        let is_whole = || !self.values.has_nulls() && self.values.first_text().is_none();
        match (&self.errors, &self.values) {
            (Errors::Brief(errors), values) if let Some(sizes) = errors.sizes_of(values) => sizes,
            (Errors::Each(errors), Values::Numbers(numbers)) => {
                let sizes = errors.iter().zip(numbers.iter()).map(|(error, number)| {
                    error.uncertainty.error().filter(|_| !number.is_nan()).unwrap_or(f64::NAN)
                });
                Vec::from_iter(sizes).into()
            }
            (Errors::All(error), _) if error.uncertainty == Uncertainty::UNKNOWN || is_whole() => {
                Values::Constant { value: error.uncertainty.error().into(), rows: self.len() }
            }
            _ => Vec::from_iter((0..self.len()).map(|row| self.error(row).unwrap_or(f64::NAN))).into(),
        }
    }

    pub fn measurement(&self, row: usize) -> Measurement {
        match self.values.number(row) {
            value if value.is_nan() => Measurement::exact(value),
            value => self.errors.get(row).measurement(value),
        }
    }

    /// Whether it has an error beside it when it is written.
    pub fn has_errors(&self) -> bool {
        let is_result = matches!(self.role, Role::Output | Role::Index | Role::Diagnostic);
        let is_measured_axis = self.role.is_parameter() && self.errors != Errors::EXACT;
        (is_result || is_measured_axis) && self.values.first_text().is_none()
    }

    /// Whether any of its numbers is random.
    pub fn is_random(&self) -> bool {
        let is_random =
            |row: usize| self.errors.uncertainty(row).is_random() && !self.values.number(row).is_nan();
        self.errors != Errors::EXACT && (0..self.len()).any(is_random)
    }

    pub fn require_numbers(&self) -> Result<&Column> {
        match self.values.first_text() {
            Some(text) => bail!("`{}` holds text, such as \"{text}\", where numbers are needed", self.name),
            None => Ok(self),
        }
    }

    pub fn select(&self, rows: &[usize]) -> Column {
        let is_all = rows.len() == self.len() && rows.iter().copied().eq(0..rows.len());
        if is_all {
            self.clone()
        } else {
            Column { values: self.values.select(rows), errors: self.errors.select(rows), ..*self }
        }
    }

    /// With each row's error changed.
    pub fn map_errors(&self, change: impl Fn(usize, &Error) -> Error) -> Column {
        let errors = (0..self.len()).map(|row| change(row, &self.errors.get(row)));
        Column { errors: Errors::Each(Arc::new(errors.collect())), ..self.clone() }
    }

    /// Gives a draw of its own to each value that has only an error. The draws follow from `origin` and the
    /// column's contents, so that equal results have equal draws.
    pub fn with_draws(&self, origin: impl FnOnce() -> Draw, noise: fn(Draw) -> Noise) -> Column {
        if !self.errors.any(Error::needs_draw) {
            return self.clone();
        }
        // Only what the cache keeps may count: not a null row's error, nor how the values are held.
        let mix = |draw: Draw, row: usize| match self.values.number(row) {
            number if number.is_nan() => draw.with(0),
            number => {
                draw.with(number.to_bits() ^ self.errors.uncertainty(row).size.to_bits().rotate_left(32))
            }
        };
        let first = (0..self.len()).fold(origin().with_bytes(self.name.as_bytes()), mix);
        self.map_errors(|row, error| match error.needs_draw() {
            true => Error { noise: noise(first.nth(row as u64)), ..*error },
            false => error.clone(),
        })
    }

    /// For values that will stand in several rows, whose scatter then says nothing of their errors.
    pub fn shared(&self) -> Column {
        if !self.errors.any(|error| error.noise != Noise::Unnamed) {
            return self.clone();
        }
        self.map_errors(|row, error| match error.may_be_shared() {
            true => error.clone(),
            false => Error::from(&Measurement { may_be_shared: true, ..self.measurement(row) }),
        })
    }

    /// For values that are chosen by what they came out as. What was known of an unknown error, such as that its sign
    /// is chance, then no longer holds.
    pub fn chosen_by_value(&self) -> Column {
        let is_partly_known = |error: &Error| {
            error.uncertainty == Uncertainty::UNKNOWN
                && matches!(error.noise, Noise::Linked(_))
                && !error.may_be_shared()
        };
        if !self.errors.any_linked(is_partly_known) {
            return self.clone();
        }
        self.map_errors(
            |_, error| if is_partly_known(error) { Uncertainty::UNKNOWN.into() } else { error.clone() },
        )
    }

    /// Its rows as members, if it is a random axis.
    pub fn members(&self) -> Option<Members> {
        let Role::Member(source) = self.role else { return None };
        let label = |row: usize| match (self.values.text(row), self.values.number(row)) {
            _ if source == Source::Time => self.values.key(row),
            (Some(text), _) => Draw::named(text).0,
            (None, number) if number == (number as u64) as f64 => number as u64,
            (None, number) => Draw::default().with_number(number).0,
        };
        Some(Members { source, labels: (0..self.len()).map(label).collect() })
    }

    /// The least certain of its rows.
    pub fn certainty(&self) -> Certainty {
        match &self.errors {
            Errors::All(error) => error.uncertainty.certainty,
            errors => {
                let rows = (0..self.len()).filter(|&row| !self.values.is_null(row));
                rows.map(|row| errors.uncertainty(row).certainty).max().unwrap_or_default()
            }
        }
    }
}

/// However they are held. The error of a row without a number means nothing, and the cache does not keep it.
impl PartialEq for Column {
    fn eq(&self, other: &Column) -> bool {
        let mut numbered = (0..self.len()).filter(|&row| !self.values.number(row).is_nan());
        (self.name, self.role, &self.values) == (other.name, other.role, &other.values)
            && numbered.all(|row| self.errors.get(row) == other.errors.get(row))
    }
}

pub struct ColumnBuilder {
    pub name: Name,
    pub role: Role,
    pub(super) values: ValuesBuilder,
    pub(super) errors: ErrorsBuilder,
}

impl ColumnBuilder {
    pub fn new(name: Name, role: Role) -> ColumnBuilder {
        ColumnBuilder { name, role, values: ValuesBuilder::default(), errors: ErrorsBuilder::default() }
    }

    /// For a column that will have at least so many rows. It takes no memory while it is constant.
    pub fn with_room(name: Name, role: Role, rows: usize) -> ColumnBuilder {
        let mut builder = ColumnBuilder::new(name, role);
        builder.values.reserve(rows);
        builder.errors.reserve(rows);
        builder
    }

    #[inline]
    pub fn push(&mut self, value: &Value, error: &Error) {
        self.repeat(value, error, 1);
    }

    #[inline]
    pub fn repeat(&mut self, value: &Value, error: &Error, count: usize) {
        self.values.repeat(value, count);
        match value.number() {
            Some(_) => self.errors.repeat(error, count),
            None => self.errors.skip(count),
        }
    }

    /// Whether this row has been given its value, or been filled.
    #[inline]
    pub fn has_row(&self, row: usize) -> bool {
        row < self.values.len()
    }

    pub fn push_measurement(&mut self, measurement: &Measurement) {
        self.push(&measurement.value.into(), &measurement.into());
    }

    pub fn extend(&mut self, more: &Column) {
        self.values.extend(&more.values);
        self.errors.extend(&more.errors, more.len());
    }

    /// Adds nulls until it has this many rows.
    #[inline]
    pub fn fill_to(&mut self, rows: usize) {
        if let lacking @ 1.. = rows.saturating_sub(self.values.len()) {
            self.values.repeat(&Value::Null, lacking);
            self.errors.skip(lacking);
        }
    }

    pub fn finish(self) -> Column {
        Column {
            name: self.name,
            role: self.role,
            values: self.values.finish(),
            errors: self.errors.finish(),
        }
    }
}
