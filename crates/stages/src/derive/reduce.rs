//! Means, sums, deviations and extremes over the rows of each part.

use std::borrow::Cow;
use std::cell::RefCell;

use hebbflow_api::errors::{
    Averaging, Certainty, Draw, ENOUGH_MEMBERS, Fluctuation, Members, REPLICATES, Source, are_copies,
    mean_of, student,
};
use hebbflow_api::{
    Column, ColumnBuilder, Expression, Lists, Measurement, Name, Role, SAMPLE, THINNED, Table, Values,
};

use super::formula::{Extreme, Reduction};
use super::strata::Strata;

/// Fewer members say little of their own fourth moment, on which the error of `std` depends.
const ENOUGH_FOR_KURTOSIS: usize = 32;
/// A row that is so many errors from the extreme never takes its place.
const OUT_OF_REACH: f64 = 5.0;

pub struct Reducer<'a> {
    table: &'a Table,
    column: &'a Column,
    values: Cow<'a, [f64]>,
    members: Vec<Members>,
    may_be_shared: bool,
    /// The outputs in the whole formula, whose means along a chain must move together.
    inputs: Vec<Cow<'a, [f64]>>,
    /// The axes in `over` that are not random, unless a filter has thinned the members.
    pooled: Vec<&'a Values>,
    /// Room for [`Strata::level`].
    levelled: RefCell<Vec<f64>>,
}

impl<'a> Reducer<'a> {
    /// `column` holds the values of `argument`, which is part of `formula`.
    pub fn new(
        table: &'a Table,
        column: &'a Column,
        argument: &Expression,
        formula: &Expression,
        over: &[Name],
    ) -> Result<Reducer<'a>, String> {
        if let Some(text) = column.values.first_text() {
            return Err(format!("`{}` needs numbers, not text such as \"{text}\"", column.name));
        }
        let mut values = column.values.numbers();
        // A point that a filter has emptied keeps a row of no sample, which must not be counted.
        if let Some(samples) = table.get(SAMPLE).filter(|samples| samples.values.has_nulls()) {
            (0..table.rows())
                .filter(|&row| samples.values.is_null(row))
                .for_each(|row| values.to_mut()[row] = f64::NAN);
        }
        let is_output = |column: &&Column| !column.role.is_parameter();
        let is_random =
            argument.names().iter().filter_map(|name| table.get(name)).any(|column| is_output(&column));
        let members = if is_random { table.members() } else { Vec::new() };
        let has_chain = members.iter().any(|axis| axis.source == Source::Time);
        let inputs = formula.names().into_iter().filter(|_| has_chain).filter_map(|name| table.get(name));
        let inputs = inputs.filter(is_output).filter(|input| input.values.first_text().is_none());
        let (random, fixed): (Vec<_>, Vec<_>) =
            over.iter().filter_map(|name| table.get(name)).partition(|axis| axis.members().is_some());
        let pools_members = !random.is_empty() && !is_thinned(table);
        Ok(Reducer {
            pooled: fixed.into_iter().filter(|_| pools_members).map(|axis| &axis.values).collect(),
            levelled: RefCell::default(),
            may_be_shared: column.errors.may_be_shared(),
            inputs: inputs.map(|input| input.values.numbers()).collect(),
            table,
            column,
            values,
            members,
        })
    }

    /// `heads` has a row for each part.
    pub fn reduce(&self, reduction: Reduction, parts: &Lists, heads: &Table) -> Result<Column, String> {
        let Column { name, role, .. } = *self.column;
        if role == Role::Index && matches!(reduction, Reduction::Mean | Reduction::Sum | Reduction::Std) {
            return Err(format!(
                "`{name}` has no meaning, since that column is an index; count its values, as in mean(winner_sigma == target)"
            ));
        }
        let mut reduced = ColumnBuilder::new(name, Role::Output);
        let mut squares = vec![0.0; if reduction == Reduction::Std { self.values.len() } else { 0 }];
        for (rows, samples) in parts.iter().zip(heads.sample_counts()) {
            reduced.push_measurement(&match reduction {
                _ if rows.iter().any(|&row| self.values[row].is_nan()) => Measurement::exact(f64::NAN),
                Reduction::Mean => self.mean(rows),
                Reduction::Sum => self.sum(rows),
                Reduction::Std => self.deviation(rows, &mut squares),
                Reduction::Extreme(extreme) => self.extreme(rows, extreme, self.column, samples),
                Reduction::Place(extreme, axis) => {
                    let axis = self.axis(axis)?;
                    self.with_grid_error(self.extreme(rows, extreme, axis, samples), rows, axis)
                }
            });
        }
        Ok(reduced.finish())
    }

    fn axis(&self, name: Name) -> Result<&Column, String> {
        self.table.column(name).and_then(Column::require_numbers).map_err(|error| error.to_string())
    }

    fn average(&self, values: &[f64], row: &dyn Fn(usize) -> Measurement, rows: &[usize]) -> Measurement {
        let paced_by: Vec<_> = self.inputs.iter().map(|input| &**input).collect();
        let Self { may_be_shared, members, .. } = self;
        let averaging =
            Averaging { values, row, may_be_shared: *may_be_shared, axes: members, paced_by: &paced_by };
        let Some(strata) = Strata::by_design(rows, &self.pooled, members) else {
            return averaging.mean(rows);
        };
        let value = mean_of(rows.iter().map(|&row| values[row]));
        let mut levelled = self.levelled.borrow_mut();
        levelled.resize(values.len(), 0.0);
        rows.iter().for_each(|&row| levelled[row] = values[row]);
        strata.level(&mut levelled, value);
        Measurement { value, ..Averaging { values: &levelled, ..averaging }.mean(rows) }
    }

    fn mean(&self, rows: &[usize]) -> Measurement {
        match self.original(rows) {
            Some(rows) => self.mean(&rows),
            None => self.average(&self.values, &|row| self.column.measurement(row), rows),
        }
    }

    /// The rows of the first member, if the other members of the outermost axis are copies of it.
    fn original(&self, rows: &[usize]) -> Option<Vec<usize>> {
        let (labels, other) =
            self.members.iter().map(|axis| &axis.labels).find_map(|labels| {
                Some((labels, *rows.iter().find(|&&row| labels[row] != labels[rows[0]])?))
            })?;
        // As a rule, the first two differ at once.
        if self.values[rows[0]] != self.values[other] || self.column.errors.uncertainty(other).size == 0.0 {
            return None;
        }
        let mut sorted = rows.to_vec();
        sorted.sort_by_key(|&row| labels[row]);
        let members = Vec::from_iter(sorted.chunk_by(|&a, &b| labels[a] == labels[b]));
        let means =
            Vec::from_iter(members.iter().map(|rows| mean_of(rows.iter().map(|&row| self.values[row]))));
        let error = |member: usize| self.mean(members[member]).spread();
        are_copies(0..members.len(), &means, error).then(|| members[0].to_vec())
    }

    /// How many random members a filter keeps is itself random, and the rows that it left out are not here.
    fn sum(&self, rows: &[usize]) -> Measurement {
        let sum = rows.iter().map(|&row| self.values[row]).sum();
        let has_members = self.table.columns.iter().any(|column| matches!(column.role, Role::Member(_)));
        match is_thinned(self.table) && has_members {
            true => Measurement::unknown(sum),
            false => Measurement::propagated(sum, [(rows.len() as f64, &self.mean(rows))]),
        }
    }

    /// The extreme lies anywhere in the stretch that its point stands for. Whole numbers side by side leave no gap.
    /// One at an end of the grid may lie anywhere beyond it.
    fn with_grid_error(&self, place: Measurement, rows: &[usize], axis: &Column) -> Measurement {
        let offsets = || rows.iter().map(|&row| axis.values.number(row) - place.value);
        let above = offsets().filter(|&offset| offset > 0.0).reduce(f64::min);
        let below = offsets().filter(|&offset| offset < 0.0).reduce(f64::max);
        let width = mean_of(Vec::from_iter(above.into_iter().chain(below).map(f64::abs)).into_iter());
        if width.is_nan()
            || (width == 1.0 && axis.role == Role::Count)
            || matches!(axis.role, Role::Member(_))
        {
            return place;
        }
        let draw = Draw::named(self.column.name).with_number(place.value);
        let place = place.with_method_error(draw, width / f64::sqrt(12.0));
        let is_at_an_end = above.is_none() || below.is_none();
        if is_at_an_end { Measurement { certainty: Certainty::Unknown, ..place } } else { place }
    }

    /// Of the outermost axis on which the rows have several.
    fn member_count(&self, rows: &[usize]) -> usize {
        let mut counts = self.members.iter().map(|axis| axis.distinct_labels(rows).len());
        counts.find(|&count| count > 1).unwrap_or(1)
    }

    /// s = √(Σ (x − x̄)²/(n − 1)), with the error of that mean of squares. Few members give at least the error
    /// that a Gaussian has, t s/√(2(n − 2)), in which n − 2 allows for s being too small more often than too large.
    fn deviation(&self, rows: &[usize], squares: &mut [f64]) -> Measurement {
        let freedom = rows.len() as f64 - 1.0;
        let mean = mean_of(rows.iter().map(|&row| self.values[row]));
        let slope = |row: usize| (self.values[row] - mean) * rows.len() as f64 / freedom;
        rows.iter().for_each(|&row| squares[row] = slope(row) * (self.values[row] - mean));
        let square = |row: usize| {
            Measurement::propagated(squares[row], [(2.0 * slope(row), &self.column.measurement(row))])
        };
        let variance = self.average(squares, &square, rows);

        let value = f64::sqrt(variance.value);
        let mut deviation =
            Measurement::propagated(value, [(if value > 0.0 { 0.5 / value } else { 0.0 }, &variance)]);
        if let members @ 2..ENOUGH_FOR_KURTOSIS = self.member_count(rows) {
            let gaussian = student(members - 1) * value / f64::sqrt(2.0 * (freedom - 1.0).max(0.25));
            if deviation.spread() < gaussian {
                deviation.floor =
                    Some(Box::new(Fluctuation::single(Draw::named("std").with_number(value), gaussian)));
            }
        }
        deviation
    }

    /// What `told` holds in the row of the extreme. `samples` is how many this part is one of.
    fn extreme(&self, rows: &[usize], extreme: Extreme, told: &Column, samples: usize) -> Measurement {
        let sign = if extreme == Extreme::Max { -1.0 } else { 1.0 };
        let rank = |row: usize| sign * self.values[row];
        let best =
            rows.iter().copied().fold(rows[0], |best, row| if rank(row) < rank(best) { row } else { best });
        let value = told.values.number(best);
        let uncertainty = |row: usize| self.column.errors.uncertainty(row);
        let certainty = rows.iter().map(|&row| uncertainty(row).certainty).max().unwrap_or_default();
        // The extreme of random members converges to nothing. Among many samples, their scatter has the error.
        let is_left_to_scatter =
            samples >= ENOUGH_MEMBERS && certainty != Certainty::Exact && !self.may_be_shared;
        if self.member_count(rows) > 1 || certainty == Certainty::Unknown || is_left_to_scatter {
            return Measurement::unknown(value);
        }
        let reach = |row: usize| OUT_OF_REACH * (uncertainty(row).size + uncertainty(best).size);
        let rivals: Vec<_> =
            rows.iter().copied().filter(|&row| rank(row) - rank(best) < reach(row)).collect();
        if rivals.iter().all(|&row| row == best) {
            let own = told.measurement(best);
            return Measurement { certainty: own.certainty.max(certainty), ..own };
        }
        let mut ranks = [f64::INFINITY; REPLICATES];
        let mut results = [value; REPLICATES];
        for row in rivals {
            let own = self.column.measurement(row).replicates();
            let there = told.measurement(row).replicates();
            for replicate in 0..REPLICATES {
                if sign * own[replicate] < ranks[replicate] {
                    ranks[replicate] = sign * own[replicate];
                    results[replicate] = there[replicate];
                }
            }
        }
        Measurement::resampled(value, &results)
    }
}

fn is_thinned(table: &Table) -> bool {
    table.columns.iter().any(|column| column.name.ends_with(THINNED))
}
