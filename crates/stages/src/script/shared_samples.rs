//! The errors that a script works out from a table of samples, which the stage's other points have too.
//!
//! Nothing says how such values move together. So each keeps two guesses, that the values are independent and that
//! they all move as one, and whatever combines them takes the larger error.

use hebbflow_api::errors::{Draw, Fluctuation, Members, Source};
use hebbflow_api::{Column, Disorder, Entry, Error, Measurement, Name, Output, Table};

pub fn link_errors(output: &mut Output, input: &Table) {
    let members = input.members();
    if !rests_on_members(input, &members) {
        return;
    }
    // Another seed has other samples.
    let seeds = members.iter().filter(|axis| axis.source == Source::Seed);
    let samples = seeds.fold(Draw::named("samples of a script"), |draw, axis| draw.with(axis.labels[0]));
    let point = Draw::named("point of a script");
    let point = input.columns.iter().fold(point, |draw, column| draw.with_number(column.values.number(0)));
    let link = |name: Name, row: usize, value: f64, error: &Error| {
        if !error.needs_draw() {
            return error.clone();
        }
        let size = error.uncertainty.size;
        let own = point.with_bytes(name.as_bytes()).with(row as u64).with_number(value).with_number(size);
        let floor = Some(Box::new(Fluctuation::single(samples, size)));
        Error::from(&Measurement { floor, ..Measurement::estimated(value, Fluctuation::single(own, size)) })
    };
    for column in &mut output.columns {
        if column.errors.any(Error::needs_draw) {
            *column =
                column.map_errors(|row, error| link(column.name, row, column.values.number(row), error));
        }
    }
    let entries = output.entries.iter().map(|entry| {
        let value = entry.value.number().unwrap_or(f64::NAN);
        Entry { error: link(entry.name, entry.row as usize, value, &entry.error), ..entry.into_owned() }
    });
    output.entries = entries.collect();
}

/// Whether a table has several random members, or values that were worked out from such.
fn rests_on_members(table: &Table, members: &[Members]) -> bool {
    if members.iter().any(|axis| axis.labels.iter().any(|&label| label != axis.labels[0])) {
        return true;
    }
    let is_averaged = |column: &Column| {
        let Measurement { fluctuation, floor, .. } = column.measurement(0);
        fluctuation.members().is_some() || floor.is_some()
    };
    let is_one_sample = table.is_sampled() || table.disorder == Disorder::OneSample;
    table.rows() > 0 && !is_one_sample && table.columns.iter().any(is_averaged)
}
