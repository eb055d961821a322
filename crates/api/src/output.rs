use std::sync::Arc;

use crate::{Measurement, Name, STATUS, Value, spread};

/// One value that a cell gives.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub row: u32,
    pub name: Name,
    pub value: Value,
    /// 0 if the value is exact; `None` if it is random and nobody knows by how much.
    pub error: Option<f64>,
    /// What the value is in each resample.
    pub replicates: Option<Arc<Vec<f64>>>,
}

/// Part of a stored model.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub name: Name,
    pub shape: Vec<usize>,
    pub values: Vec<i32>,
}

/// What a cell gives: one row, or several if its kind adds or spans an axis. A column that a row leaves out
/// is null there.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Output {
    /// Row after row.
    pub entries: Vec<Entry>,
    pub arrays: Vec<Array>,
}

impl Output {
    /// A row of nulls, for a value that does not exist. Unlike a failure, it is cached.
    pub fn null(cause: &str) -> Output {
        let mut output = Output::default();
        output.status(cause);
        output
    }

    fn row(&self) -> u32 {
        self.entries.last().map_or(0, |entry| entry.row)
    }

    /// The entries of each row.
    pub fn rows(&self) -> impl Iterator<Item = &[Entry]> {
        self.entries.chunk_by(|a, b| a.row == b.row)
    }

    /// One cell's rows, from outputs of one row each.
    pub fn from_rows(rows: impl IntoIterator<Item = Output>) -> Output {
        let numbered = rows.into_iter().zip(0..).flat_map(|(mut output, row)| {
            if output.entries.is_empty() {
                output.status("");
            }
            output.entries.into_iter().map(move |entry| Entry { row, ..entry })
        });
        Output { entries: numbered.collect(), arrays: Vec::new() }
    }

    /// Says why values of this row are null.
    pub fn status(&mut self, cause: &str) {
        if self.entries.iter().all(|entry| entry.name != STATUS) {
            self.entries.push(Entry {
                row: self.row(),
                name: STATUS,
                value: cause.into(),
                error: None,
                replicates: None,
            });
        }
    }

    /// Outputs are numbers or text, so a flag becomes 0 or 1.
    pub fn exact(&mut self, name: Name, value: impl Into<Value>) {
        let value = match value.into() {
            Value::Flag(flag) => f64::from(flag).into(),
            nested @ (Value::List(_) | Value::Record(_)) => nested.to_string().as_str().into(),
            plain => plain,
        };
        self.add(name, value, Some(0.0), None);
    }

    pub fn measured(&mut self, name: Name, value: f64, error: Option<f64>) {
        self.add(name, value.into(), error, None);
    }

    /// A value whose error is the spread of its replicates, which are kept for the next stage.
    pub fn resampled(&mut self, name: Name, value: f64, replicates: Vec<f64>) {
        let error = Some(spread(&replicates)).filter(|error| error.is_finite());
        self.add(name, value.into(), error, error.map(|_| Arc::new(replicates)));
    }

    /// A value worked out from `inputs`: exact if they all are, and resampled if they all were.
    pub fn propagated<'a>(
        &mut self,
        name: Name,
        value: f64,
        inputs: impl IntoIterator<Item = &'a Measurement>,
        in_replicate: impl FnMut(usize) -> f64,
    ) {
        match inputs.into_iter().map(|input| input.error).sum::<Option<f64>>() {
            Some(error) if error > 0.0 => {
                self.resampled(name, value, (0..crate::REPLICATES).map(in_replicate).collect())
            }
            error => self.measured(name, value, error),
        }
    }

    fn add(&mut self, name: Name, value: Value, error: Option<f64>, replicates: Option<Arc<Vec<f64>>>) {
        if value.is_null() {
            self.status(&format!("{name} has no finite value"));
        } else {
            let error = error.filter(|error| error.is_finite() && value.number().is_some());
            self.entries.push(Entry { row: self.row(), name, value, error, replicates });
        }
    }
}
