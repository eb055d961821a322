//! Small pipelines on which analyses and the reading of files easily go wrong. Each holds its right answer as a check.

use std::fs;

use crate::project::{Project, repository};

fn project(case: &str) -> Project {
    let project = Project::new("");
    for entry in fs::read_dir(repository().join("tests/cases").join(case.replace('_', "-"))).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_str().unwrap().replace("pipeline", "p");
        project.write(&name, fs::read(&path).unwrap());
    }
    project
}

fn passing(case: &str) -> Project {
    let project = project(case);
    let summary = project.run(&[]).ok().json();
    assert!(!summary["checks"].as_object().unwrap().is_empty());
    project
}

macro_rules! cases {
    ($($case:ident),* $(,)?) => {$(
        #[test]
        fn $case() {
            passing(stringify!($case));
        }
    )*};
}

cases!(
    beta_zero,
    collapse_false_minimum,
    column_called_phase,
    comments,
    error_column_spelling,
    fit_derivative_step,
    fit_error_runaway,
    fit_returns_guess,
    hash_inside_quotes,
    index_becomes_spin,
    join_drops_rounded_axis,
    mean_over_seeds,
    mean_over_trials,
    not_in_equilibrium,
    number_spellings,
    numbered_header_as_data,
    one_chain_covariance,
    parquet_codec,
    parquet_range_index,
    parquet_unused_column,
    path_number_format,
    pattern_shape,
    pattern_types,
    r_row_names,
    replica_scatter,
    search_bends,
    search_in_derive,
    search_linear_scale,
    search_misses_peak,
    slope_in_rounded_load,
    tabs_and_spaces,
    text_sample_labels,
    x_errors_ignored,
);

#[test]
fn exact_gains_noise_error() {
    let project = passing("exact_gains_noise_error");
    let rows = project.table("both");
    assert!(rows.iter().all(|row| row.error("gap") == 0.0));

    let centred = |column: &str| {
        let mean = rows.iter().map(|row| row.number(column)).sum::<f64>() / rows.len() as f64;
        Vec::from_iter(rows.iter().map(|row| row.number(column) - mean))
    };
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let [x, y] = ["T", "gap"].map(centred);
    let slope = dot(&x, &y) / dot(&x, &x);
    let variance = (dot(&y, &y) - slope * dot(&x, &y)) / (rows.len() - 2) as f64;
    let fit = project.table("f").remove(0);
    assert!((fit.number("slope") - slope).abs() < 1e-12);
    assert!((fit.error("slope") - (variance / dot(&x, &x)).sqrt()).abs() < 1e-12);
}

#[test]
fn first_row_lost() {
    project("first_row_lost").run(&[]).exits(2, &["t.dat: line 1", "1/2"]);
}

#[test]
fn stray_label() {
    project("stray_label").run(&[]).exits(2, &["p.csv: ", "`SHIRT` (first at line 4)"]);
}
