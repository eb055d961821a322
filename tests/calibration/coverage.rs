//! How often errors cover the truth.

use crate::project::Row;

/// One seed's result, beside the true value.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub value: f64,
    pub error: f64,
    pub truth: f64,
}

impl Estimate {
    pub fn of(row: &Row, column: &str, truth: f64) -> Estimate {
        let number = |column: &str| row.text(column).parse().unwrap_or(f64::NAN);
        Estimate { value: number(column), error: number(&format!("{column}_err")), truth }
    }
}

pub fn estimates(rows: &[Row], column: &str, truth: f64) -> Vec<Estimate> {
    rows.iter().map(|row| Estimate::of(row, column, truth)).collect()
}

/// The share of estimates that are within so many errors of the truth. A null value or error covers nothing.
fn covered(estimates: &[Estimate], errors: f64) -> f64 {
    let covers = |estimate: &&Estimate| (estimate.value - estimate.truth).abs() <= errors * estimate.error;
    estimates.iter().filter(covers).count() as f64 / estimates.len() as f64
}

/// One error must cover the truth for 55–80% of the seeds, and two for 88% or more. Prints a row of the table in
/// docs/errors.md.
#[track_caller]
pub fn assert_calibrated(what: &str, truth_from: &str, estimates: &[Estimate]) {
    let one = 100.0 * covered(estimates, 1.0);
    let two = 100.0 * covered(estimates, 2.0);
    println!("| {what} | {truth_from} | {} | {one:.0}% | {two:.0}% |", estimates.len());
    assert!(estimates.len() >= 100, "{what}: too few seeds");
    assert!((55.0..=80.0).contains(&one), "{what}: one error covers {one:.1}%");
    assert!(two >= 88.0, "{what}: two errors cover {two:.1}%");
}
