//! What a pack's plain columns cannot say of a cell: where its errors come from, and its whole columns.

use hebbflow_api::errors::{Fluctuation, Replicates, Uncertainty};
use hebbflow_api::{Column, Error, Errors, Measurement, Noise, Output, Values};

/// What the columns `error` and `replicates` say. Only format 1 has replicates there.
pub fn plain_error(value: f64, error: Option<f64>, replicates: &[f64]) -> Error {
    let uncertainty = if error == Some(0.0) { Uncertainty::EXACT } else { Uncertainty::estimated(error) };
    let Ok(replicates) = Replicates::try_from(replicates) else { return uncertainty.into() };
    let deviations = Fluctuation::of_deviations(replicates.map(|replicate| replicate - value));
    Error { uncertainty, ..Error::from(&Measurement::estimated(value, deviations)) }
}

/// Appends nothing if the plain columns say all; else each entry's error, and then each column.
pub fn encode(output: &Output, bytes: &mut Vec<u8>) {
    let is_plain = |error: &Error| *error == plain_error(0.0, error.uncertainty.error(), &[]);
    if output.columns.is_empty() && output.entries.iter().all(|entry| is_plain(&entry.error)) {
        return;
    }
    let mut last = &Error::default();
    for entry in &output.entries {
        entry.error.encode(last, bytes);
        last = &entry.error;
    }
    output.columns.iter().for_each(|column| column.encode(bytes));
}

/// Completes an output that has its entries. `None` if the bytes do not fit them.
pub fn decode(mut output: Output, mut bytes: &[u8]) -> Option<Output> {
    if bytes.is_empty() {
        return Some(output);
    }
    let mut last = Error::default();
    for entry in &mut output.entries {
        last = Error::decode(&last, &mut bytes)?;
        entry.error = last.clone();
    }
    while !bytes.is_empty() {
        output.columns.push(Column::decode(&mut bytes)?);
    }
    output.columns.iter().all(|column| column.len() == output.rows()).then_some(output)
}

/// Roughly the length of what [`encode`] gives.
pub fn size(output: &Output) -> usize {
    let of_error = |error: &Error| match &error.noise {
        Noise::Linked(packed) => 24 + packed.shape.len(),
        _ => 16,
    };
    let of_column = |column: &Column| {
        let values = if matches!(column.values, Values::Constant { .. }) { 0 } else { 8 * column.len() };
        match &column.errors {
            Errors::All(_) => values,
            Errors::Each(errors) => values + errors.iter().map(of_error).sum::<usize>(),
        }
    };
    let entries = output.entries.iter().map(|entry| of_error(&entry.error));
    entries.chain(output.columns.iter().map(of_column)).sum()
}
