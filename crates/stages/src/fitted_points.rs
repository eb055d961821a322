//! A cell's rows as the points of a fit or a collapse.

use hebbflow_analysis::Variable;
use hebbflow_api::errors::{Certainty, Members, Source};
use hebbflow_api::{Errors, Measurement, Name, Output, Result, Table, Value};

/// The means of some columns at each point.
pub struct FittedPoints {
    names: Vec<Name>,
    y_name: Name,
    pub x: Vec<Variable>,
    pub y: Vec<Measurement>,
    /// The random axes that the points lie along. Samples are not among them, being averaged.
    pub members: Vec<Members>,
}

impl FittedPoints {
    pub fn read(table: &Table, variables: &[Name], y: Name) -> Result<FittedPoints> {
        let at_points = |axis: Members| Members {
            labels: table.points().map(|rows| axis.labels[rows.start]).collect(),
            ..axis
        };
        Ok(FittedPoints {
            names: variables.to_vec(),
            y_name: y,
            x: variables.iter().map(|name| variable(table, name)).collect::<Result<_>>()?,
            y: table.numbers(y)?,
            members: table
                .members()
                .into_iter()
                .filter(|axis| axis.source != Source::Sample)
                .map(at_points)
                .collect(),
        })
    }

    /// As in `T = 0.5, N = 64`.
    pub fn place(&self, point: usize) -> String {
        let coordinates = self.names.iter().zip(&self.x);
        let coordinates = coordinates.map(|(name, x)| format!("{name} = {}", Value::from(x.values[point])));
        Vec::from_iter(coordinates).join(", ")
    }

    /// Why they cannot be fitted, if a value is null.
    pub fn null_cause(&self) -> Option<String> {
        let has_null = |x: &Variable| x.values.iter().any(|value| value.is_nan());
        let what = match self.x.iter().position(has_null) {
            Some(variable) => format!("{} is null", self.names[variable]),
            None => format!(
                "{} is null at {}",
                self.y_name,
                self.place(self.y.iter().position(|y| y.value.is_nan())?)
            ),
        };
        Some(format!("{what}; leave such points out with `where`"))
    }

    /// Residuals cannot show the noise that points share, as those of one sample do. So a result has an unknown error if
    /// its points have, unless they are repeats along a random axis.
    pub fn add_result(&self, output: &mut Output, name: Name, result: &Measurement) {
        if self.members.is_empty() && self.y.iter().any(|y| y.certainty == Certainty::Unknown) {
            output.measured(name, result.value, None);
            output.status("the points' errors are unknown, and so are these; use more samples");
        } else {
            output.fluctuating(name, result);
        }
    }

    pub fn missing_error(&self, point: usize) -> String {
        let place = self.place(point);
        format!(
            "the point at {place} has no error, though others do; give it one, or leave it out with `where`"
        )
    }
}

fn variable(table: &Table, name: Name) -> Result<Variable> {
    let column = table.as_used(name)?;
    if column.errors == Errors::EXACT && !table.is_sampled() {
        return Ok(Variable { values: column.values.numbers().into_owned(), inexact: Vec::new() });
    }
    Ok(Variable::of(table.measurements(&column)))
}
