//! A cell's rows as the points of a fit or a collapse.

use hebbflow_api::errors::{Members, Source};
use hebbflow_api::{Measurement, Name, Result, Table, Value};

/// The means of some columns at each point.
pub struct FittedPoints {
    names: Vec<Name>,
    y_name: Name,
    /// A column for each of the variables.
    pub x: Vec<Vec<Measurement>>,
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
            x: variables.iter().map(|name| table.numbers(name)).collect::<Result<_>>()?,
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
        let coordinates = coordinates.map(|(name, x)| format!("{name} = {}", Value::from(x[point].value)));
        Vec::from_iter(coordinates).join(", ")
    }

    /// Why they cannot be fitted, if a value is null.
    pub fn null_cause(&self) -> Option<String> {
        let first_null = |column: &[Measurement]| column.iter().position(|point| point.value.is_nan());
        let what = match self.names.iter().zip(&self.x).find(|(_, x)| first_null(x).is_some()) {
            Some((name, _)) => format!("{name} is null"),
            None => format!("{} is null at {}", self.y_name, self.place(first_null(&self.y)?)),
        };
        Some(format!("{what}; leave such points out with `where`"))
    }

    pub fn missing_error(&self, point: usize) -> String {
        let place = self.place(point);
        format!(
            "the point at {place} has no error, though others do; give it one, or leave it out with `where`"
        )
    }
}
