//! Finite-size scaling.

use crate::made_up::{Noise, csv, even};
use crate::project::{Project, Row};

/// With critical = 2, a = 0.8 and b = 0.25.
fn scaling(size: f64, x: f64) -> f64 {
    size.powf(-0.25) * (1.0 - ((x - 2.0) * size.powf(0.8)).tanh())
}

fn curves(sizes: &[f64], error: f64, law: impl Fn(f64, f64) -> f64) -> String {
    let mut noise = Noise::new(1);
    let grid = sizes.iter().flat_map(|&size| even(1.7, 2.3, 31).into_iter().map(move |x| (size, x)));
    csv("L,x,y,y_err", grid.map(|(size, x)| [size, x, law(size, x) + error * noise.normal(), error]))
}

fn collapse(table: &str, settings: &str) -> Row {
    let project = Project::new(&format!(
        "stages.t = {{ kind = 'table-file', path = 't.csv', axes = ['L', 'x'] }}\n\
         stages.it = {{ kind = 'collapse', input = 't', x = 'x', y = 'y', size = 'L', {settings} }}"
    ));
    project.write("t.csv", table);
    project.run(&[]).ok();
    project.table("it").remove(0)
}

/// Within four errors, which are themselves below `most`.
#[track_caller]
fn assert_found(row: &Row, most: f64) {
    for (name, expected) in [("critical", 2.0), ("a", 0.8), ("b", 0.25)] {
        row.assert_near(name, expected, 0.0);
        assert!(row.error(name) < most, "{row:?}");
    }
}

const SIZES: [f64; 3] = [8.0, 16.0, 32.0];
const FAIR_GUESS: &str = "guess = { critical = 2.02, a = 0.7, b = 0.2 }";

#[test]
fn any_guess_leads_to_the_same_collapse() {
    let table = curves(&SIZES, 0.001, scaling);
    for guess in ["critical = 1.72, a = 1", "critical = 2.29, a = 0.1, b = 1", "critical = 9, a = 3, b = -2"]
    {
        for window in ["", ", window = [-2, 2]"] {
            let row = collapse(&table, &format!("guess = {{ {guess} }}{window}"));
            assert_found(&row, 0.01);
            assert!((0.5..1.7).contains(&row.number("quality")), "{row:?}");
        }
    }
}

#[test]
fn a_guess_outside_few_noisy_points_is_not_drawn_to_their_tails() {
    let mut noise = Noise::new(2);
    let grid = SIZES.iter().flat_map(|&size| even(0.0, 2.0, 15).into_iter().map(move |x| (size, x)));
    let y = |size: f64, x: f64| 1.0 / (1.0 + (0.8 * (x - 1.0) * size.sqrt()).exp());
    let table = csv("L,x,y,y_err", grid.map(|(size, x)| [size, x, y(size, x) + 0.01 * noise.normal(), 0.01]));
    for guess in
        ["critical = 3, a = 1, b = 0.5", "critical = -1, a = 2, b = 3", "critical = 1.9, a = 3, b = 3"]
    {
        let row = collapse(&table, &format!("guess = {{ {guess} }}"));
        row.assert_near("critical", 1.0, 0.0);
        assert!(row.number("quality") < 2.0, "{row:?}");
    }
}

#[test]
fn curves_without_noise_have_the_error_of_the_spline() {
    assert_found(&collapse(&curves(&SIZES, 0.0, scaling), FAIR_GUESS), 1e-4);
}

#[test]
fn the_unit_of_y_does_not_matter() {
    for unit in [1e-170, 1e170] {
        assert_found(
            &collapse(&curves(&SIZES, 0.001 * unit, |size, x| unit * scaling(size, x)), FAIR_GUESS),
            0.01,
        );
    }
}

#[test]
fn corrections_to_scaling_widen_the_errors() {
    let corrected = |size: f64, x: f64| scaling(size, x) + 0.3 * (x - 2.0).powi(2) / size.sqrt();
    let [pure, corrected] = [curves(&SIZES, 1e-5, scaling), curves(&SIZES, 1e-5, corrected)];
    assert!(collapse(&corrected, FAIR_GUESS).error("a") > 5.0 * collapse(&pure, FAIR_GUESS).error("a"));
}

#[test]
fn held_values_stay_and_are_judged() {
    let table = curves(&SIZES, 0.001, scaling);
    let held = |a: f64| {
        collapse(
            &table,
            &format!("guess = {{ critical = 2, a = {a}, b = 0.25 }}, hold = ['critical', 'a', 'b']"),
        )
    };
    assert!(held(0.8).number("quality") < 1.7 && held(0.7).number("quality") > 10.0);
    assert_eq!([held(0.7).number("a"), held(0.7).error("a")], [0.7, 0.0]);
}

#[test]
fn curves_that_do_not_collapse_are_null_with_the_cause() {
    let unrelated = |size: f64, x: f64| (x * size).sin() + (x * 200.0 / size).cos();
    for (table, window, cause) in [
        (curves(&SIZES, 0.001, unrelated), "", "collapse"),
        (curves(&SIZES, 0.0, |_, _| 1.0), "", "no best collapse"),
        (curves(&[16.0], 0.001, scaling), "", "two sizes"),
        (curves(&SIZES, 0.001, scaling), ", window = [1e6, 2e6]", "too few points"),
    ] {
        let row = collapse(&table, &format!("{FAIR_GUESS}{window}"));
        assert!(row.text("a").is_empty() && row.text("status").contains(cause), "{row:?}");
    }
}
