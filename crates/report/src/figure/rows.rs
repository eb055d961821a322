//! The rows of a table that one series draws, and how its axes divide them.

use hebbflow_api::{Classes, Expression, Name, Record, Role, Table, Value, Values, compare_rows, unknown};
use hebbflow_pipeline::{Chart, Located, Pipeline, Problem, Series};

use crate::Means;

pub struct Rows<'a> {
    pub series: &'a Series,
    pub stage: Name,
    pub table: &'a Table,
    pub means: &'a Means,
    pub kept: Vec<usize>,
}

impl<'a> Rows<'a> {
    pub fn new(
        pipeline: &Pipeline,
        chart: &Chart,
        series: &'a Series,
        means: &'a Means,
    ) -> Result<Self, Problem> {
        let table = &*means.table;
        let constants = &pipeline.globals.constants;
        let stage = pipeline.stages[series.input.value].name;
        let mut rows = Rows { series, stage, table, means, kept: (0..table.rows()).collect() };
        let applies = |filter: &&Located<Expression>| {
            filter.value.names().iter().all(|name| rows.has(name) || constants.get(name).is_some())
        };
        let mut read_a_null = false;
        let filters = Vec::from_iter(chart.filters.iter().filter(applies).chain(&series.filter));
        for filter in &filters {
            for row in std::mem::take(&mut rows.kept) {
                let lookup = |name: &str| table.value(name, row).or_else(|| constants.get(name).cloned());
                let holds = filter.value.holds(&lookup).map_err(|message| filter.span.problem(message))?;
                read_a_null |= holds.is_none();
                rows.kept.extend((holds == Some(true)).then_some(row));
            }
        }
        if rows.kept.is_empty() && table.rows() > 0 && !read_a_null {
            let span = series.filter.as_ref().map_or(&series.input.span, |filter| &filter.span);
            let all =
                Vec::from_iter(filters.iter().map(|filter| format!("`{}`", filter.value))).join(" and ");
            return Err(span.problem(format!(
                "`where` leaves no row of `{stage}` to draw, since none has {all}; loosen it"
            )));
        }
        Ok(rows)
    }

    /// A parameter that is null throughout does not apply, so the table is taken not to have it.
    pub fn has(&self, name: &str) -> bool {
        self.is_output(name) || self.kept.iter().any(|&row| !self.value(name, row).is_null())
    }

    pub fn is_output(&self, name: &str) -> bool {
        self.table.get(name).is_some_and(|column| !column.role.is_parameter())
    }

    pub fn value(&self, name: &str, row: usize) -> Value {
        self.table.value(name, row).unwrap_or_default()
    }

    /// NaN for null.
    pub fn number(&self, name: &str, row: usize) -> f64 {
        self.value(name, row).number().unwrap_or(f64::NAN)
    }

    /// K/N for a typed α, as in thresholds and fits.
    pub fn as_used(&self, name: &str, row: usize) -> f64 {
        let actual = self.table.actual_column(name).and_then(|actual| actual.values.get(row).number());
        actual.unwrap_or_else(|| self.number(name, row))
    }

    /// `None` where it is unknown.
    pub fn error(&self, name: &str, row: usize) -> Option<f64> {
        self.table.get(name)?.error(row)
    }

    /// A fitted law, or a collapse's two.
    pub fn laws(&self) -> impl Iterator<Item = &'a Values> + use<'a> {
        self.table.with_role(Role::Law).map(|column| &column.values)
    }

    /// Whether a row is an analysis of these columns.
    pub fn fits(&self, row: usize, x: Name, y: Name) -> bool {
        self.value("x", row).text() == Some(x) && self.value("y", row).text() == Some(y)
    }

    /// The values that a row has in these columns.
    pub fn record(&self, names: &[Name], row: usize) -> Record {
        names
            .iter()
            .map(|&name| (name, self.value(name, row)))
            .filter(|(_, value)| !value.is_null())
            .collect()
    }

    pub fn require(&self, name: &Located<Name>) -> Result<(), Problem> {
        if self.table.rows() == 0 || self.table.value(name.value, 0).is_some() {
            return Ok(());
        }
        Err(name.span.problem(unknown(
            &format!("column of `{}`", self.stage),
            name.value,
            self.table.names(),
        )))
    }

    pub fn is_text(&self, name: &str) -> bool {
        self.kept.iter().any(|&row| self.value(name, row).text().is_some())
    }

    pub fn require_numbers(&self, name: &Located<Name>) -> Result<(), Problem> {
        if self.is_text(name.value) {
            let message = format!(
                "`{}` is text, so it has no place on an axis; use it as `color` or `panel`",
                name.value
            );
            return Err(name.span.problem(message));
        }
        self.require(name)
    }

    fn columns(&self, names: &[Name]) -> Vec<&'a Values> {
        names.iter().filter_map(|name| self.table.get(name)).map(|column| &column.values).collect()
    }

    /// The rows that agree in these columns, in the order of their values.
    pub fn groups(&self, names: &[Name]) -> Vec<Vec<usize>> {
        let columns = self.columns(names);
        let mut rows = self.kept.clone();
        rows.sort_by(|&a, &b| compare_rows(&columns, a, b));
        rows.chunk_by(|&a, &b| compare_rows(&columns, a, b).is_eq()).map(<[usize]>::to_vec).collect()
    }

    /// How many different values, or combinations of values, these columns have.
    pub fn count(&self, names: &[Name]) -> usize {
        Classes::new(self.columns(names), &self.kept).count
    }

    /// Whether `more` tells apart rows that agree in `known`.
    pub fn refines(&self, known: &[Name], more: &[Name]) -> bool {
        self.count(&[known, more].concat()) > self.count(known)
    }

    /// The axis that a column is part of, or else those that it changes along.
    pub fn axes_of(&self, name: Name) -> Vec<usize> {
        let axes = &self.table.axes;
        let changes = |&axis: &usize| {
            self.refines(&[axes[..axis].concat(), axes[axis + 1..].concat()].concat(), &[name])
        };
        match axes.iter().position(|axis| axis.contains(&name)) {
            Some(axis) => vec![axis],
            None => (0..axes.len()).filter(changes).collect(),
        }
    }

    /// Whether an axis has anything left to tell apart among rows that agree in `known`.
    pub fn is_free(&self, axis: usize, known: &[Name]) -> bool {
        self.refines(known, &self.table.axes[axis])
    }

    /// The fewest columns that tell apart what the axes other than `along` do, beyond `known`. Cases go by their
    /// label where they have one.
    pub fn remaining(&self, known: &[Name], along: Option<usize>) -> Vec<Name> {
        let mut all = known.to_vec();
        for (_, axis) in self.table.axes.iter().enumerate().filter(|(axis, _)| Some(*axis) != along) {
            let mut names = axis.clone();
            names.sort_by_key(|name| !name.starts_with("label"));
            for name in names {
                if self.refines(&all, &[name]) {
                    all.push(name);
                }
            }
        }
        all.split_off(known.len())
    }
}
