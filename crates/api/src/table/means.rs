//! Means over samples.

use std::ops::Range;
use std::sync::Arc;

use hebbflow_errors::{
    Averaging, Certainty, ENOUGH_MEMBERS, Measurement, Uncertainty, are_copies, mean_of, standard_error,
};

use super::{COUNT, Column, ColumnBuilder, Disorder, Error, Errors, Noise, Role, SAMPLE, Table, Values};
use crate::{Name, Result, Value, intern};

/// In a table of means, the column that marks the rows whose errors say nothing of other samples.
const SCOPE: Name = "errors_of";
const ONE_SAMPLE: &str = "one sample";

impl Table {
    /// A column's mean at each point, with its fluctuation.
    pub fn measurements(&self, column: &Column) -> Vec<Measurement> {
        if !self.is_sampled() || column.role.is_parameter() {
            return self.points().map(|rows| column.measurement(rows.start)).collect();
        }
        let samples = Vec::from_iter(self.get(SAMPLE).and_then(Column::members));
        let averaging = Averaging {
            values: &column.values.numbers(),
            row: &|row| column.measurement(row),
            may_be_shared: column.errors.may_be_shared(),
            axes: &samples,
            paced_by: &[],
        };
        let mean = |rows: Range<usize>| match column.role {
            Role::Index if !column.values.agree(rows.clone()) => Measurement::exact(f64::NAN),
            _ if are_copies(rows.clone(), averaging.values, |row| column.measurement(row).spread()) => {
                column.measurement(rows.start)
            }
            _ => averaging.mean(&Vec::from_iter(rows)),
        };
        self.points().map(mean).collect()
    }

    /// Where a point's samples are copies, gives them all the first one's noise. Whatever is worked out from them then
    /// keeps that error, which its scatter would not show.
    pub(super) fn share_noise_of_copies(&self, column: &mut Column) {
        if !self.is_sampled() || matches!(column.errors, Errors::All(Error { noise: Noise::Unnamed, .. })) {
            return;
        }
        let numbers = column.values.numbers();
        let mut shared = Vec::new();
        for rows in self.points() {
            if are_copies(rows.clone(), &numbers, |row| column.errors.uncertainty(row).size) {
                let first = Measurement { may_be_shared: true, ..column.measurement(rows.start) };
                shared.resize(rows.start, None);
                shared.resize(rows.end, Some(Error::from(&first)));
            }
        }
        if !shared.is_empty() {
            shared.resize(self.rows, None);
            *column = column.map_errors(|row, own| shared[row].as_ref().unwrap_or(own).clone());
        }
    }

    /// [`Self::measurements`] of a column by its name, as results depend on it. Text is an error.
    pub fn numbers(&self, name: &str) -> Result<Vec<Measurement>> {
        Ok(self.measurements(&self.as_used(name)?))
    }

    /// A row for each point: the means over its samples, and their `count`. Errors are only sizes.
    pub fn means(self: &Arc<Table>) -> Arc<Table> {
        self.means_to_combine(&[])
    }

    /// [`Self::means`], in which these columns keep their fluctuations.
    pub fn means_to_combine(self: &Arc<Table>, names: &[Name]) -> Arc<Table> {
        if !self.is_sampled() && self.disorder != Disorder::OneSample {
            return Arc::clone(self);
        }
        let firsts = self.first_rows();
        let averaged =
            self.columns.iter().filter(|column| column.name != SAMPLE).map(|column| match column.role {
                _ if firsts.len() == self.rows => column.clone(),
                role if role.is_parameter() => column.select(&firsts),
                Role::Status => Column { values: self.causes_of_null_means(), ..column.clone() },
                _ => self.averaged(column, names.contains(&column.name)),
            });
        let mut columns: Vec<_> = averaged.collect();
        let place = columns.iter().position(|column| column.role == Role::Status).unwrap_or(columns.len());
        columns.splice(place..place, self.counts());
        Arc::new(Table::new(self.axes.clone(), columns, firsts.len()))
    }

    /// For each point, the cause that a sample gives, or else which column only some samples have a number in.
    fn causes_of_null_means(&self) -> Values {
        let has_gaps = |column: &&Column| {
            column.role == Role::Output && (column.values.has_nulls() || column.values.first_text().is_some())
        };
        let with_gaps = Vec::from_iter(self.columns.iter().filter(has_gaps));
        let gap = |rows: Range<usize>| {
            with_gaps.iter().find_map(|Column { name, values, .. }| {
                let lacking = rows.clone().filter(|&row| values.number(row).is_nan()).count();
                let cause = || format!("{name} is no number in {lacking} of the {} samples", rows.len());
                (1..rows.len()).contains(&lacking).then(|| Value::from(&*cause()))
            })
        };
        let cause = |rows: Range<usize>| self.cause(rows.clone()).map(Value::from).or_else(|| gap(rows));
        self.points().map(|rows| cause(rows).unwrap_or_default()).collect()
    }

    /// What the means call the number of samples: `count`, unless a user's own column has that name.
    pub fn count_name(&self) -> Name {
        let mut name = COUNT;
        while self.get(name).is_some() {
            name = intern(&format!("{SAMPLE}_{name}"));
        }
        name
    }

    /// How many samples each point has, and a note on those that have one.
    fn counts(&self) -> Vec<Column> {
        // A point that a filter has emptied keeps a row of no sample.
        let counts = self.get(SAMPLE).map(|samples| {
            let count = |rows: Range<usize>| if samples.values.is_null(rows.start) { 0 } else { rows.len() };
            self.points().map(|rows| Value::from(count(rows))).collect::<Values>()
        });
        let is_of_one = |point: usize| {
            self.disorder != Disorder::OverSeeds
                && counts.as_ref().is_none_or(|counts| counts.number(point) == 1.0)
        };
        let scopes: Values =
            (0..self.point_count()).map(|point| is_of_one(point).then_some(ONE_SAMPLE).into()).collect();
        let scope = Column::exact(SCOPE, Role::Note, scopes);
        let scope = (scope.values.first_text().is_some() && self.get(SCOPE).is_none()).then_some(scope);
        counts
            .map(|counts| Column::exact(self.count_name(), Role::Count, counts))
            .into_iter()
            .chain(scope)
            .collect()
    }

    /// Text and indices have no mean, only a value that all samples may agree on.
    fn averaged(&self, column: &Column, keeps_fluctuations: bool) -> Column {
        let mut means = ColumnBuilder::new(column.name, column.role);
        if column.values.first_text().is_some() {
            for rows in self.points() {
                let common = column.values.agree(rows.clone()).then(|| column.values.get(rows.start));
                means.push(&common.into(), &Uncertainty::UNKNOWN.into());
            }
        } else if keeps_fluctuations {
            self.measurements(column).iter().for_each(|mean| means.push_measurement(mean));
        } else if column.role == Role::Index || column.errors.may_be_shared() {
            for mean in self.measurements(column) {
                means.push(&mean.value.into(), &mean.uncertainty().into());
            }
        } else {
            let numbers = column.values.numbers();
            for rows in self.points() {
                let mean = mean_of(numbers[rows.clone()].iter().copied());
                means.push(&mean.into(), &independent_error(column, &numbers, rows, mean).into());
            }
        }
        means.finish()
    }
}

/// What [`Table::measurements`] gives where samples share no noise, without naming its draws.
fn independent_error(column: &Column, numbers: &[f64], rows: Range<usize>, mean: f64) -> Uncertainty {
    let count = rows.len();
    let uncertainty = |row: usize| column.errors.uncertainty(row);
    if count == 1 || are_copies(rows.clone(), numbers, |row| uncertainty(row).size) {
        return uncertainty(rows.start);
    }
    let mut size = standard_error(&numbers[rows.clone()], mean);
    if count < ENOUGH_MEMBERS {
        // Part of an unknown error may be known.
        let own = rows.map(|row| match uncertainty(row).error() {
            Some(size) => size,
            None => column.measurement(row).spread(),
        });
        size = size.max(own.fold(0.0, libm::hypot) / count as f64);
    }
    Uncertainty { certainty: Certainty::Estimated, size }
}
