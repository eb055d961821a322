//! Fits: their minima, their failures, and their errors where a formula gives those.

use crate::made_up::{Noise, csv, even};
use crate::project::{Project, Row};

/// `settings` are a fit's, as entries of an inline table.
fn project(table: &str, settings: &str) -> Project {
    let project = Project::new(&format!(
        "stages.t = {{ kind = 'table-file', path = 't.csv' }}\n\
         stages.it = {{ kind = 'fit', input = 't', y = 'y', {settings} }}"
    ));
    project.write("t.csv", table);
    project
}

fn fit(table: &str, settings: &str) -> Row {
    let project = project(table, settings);
    project.run(&[]).ok();
    project.table("it").remove(0)
}

fn points(x: &[f64], law: impl Fn(f64) -> f64) -> String {
    csv("x,y", x.iter().map(|&x| [x, law(x)]))
}

#[test]
fn a_law_whose_terms_cancel_keeps_the_digits_that_it_needs() {
    let row = fit(&points(&even(1e9, 1e9 + 5.0, 6), |x| 0.04 - (x - 1e9) / 3.0), "x = 'x', model = 'linear'");
    let numbers = Vec::from_iter(row.text("curve").split(' ').flat_map(str::parse::<f64>));
    assert!((numbers[0] + numbers[1] * 1e9 - 0.04).abs() < 1e-5, "{numbers:?}");
}

fn noisy_points(x: &[f64], error: f64, law: impl Fn(f64) -> f64) -> String {
    let mut noise = Noise::new(1);
    csv("x,y,y_err", x.iter().map(|&x| [x, law(x) + error * noise.normal(), error]))
}

#[track_caller]
fn assert_close(value: f64, expected: f64, share: f64) {
    assert!((value - expected).abs() <= share * expected.abs(), "{value}, not {expected}");
}

/// To seven digits, in a table without noise.
#[track_caller]
fn assert_finds(table: &str, model: &str, guess: &str, expected: &[(&str, f64)]) {
    let row = fit(table, &format!("x = 'x', model = '{model}', guess = {{ {guess} }}"));
    for (name, value) in expected {
        assert_close(row.number(name), *value, 1e-7);
    }
}

#[test]
fn the_built_in_laws_are_recovered() {
    let table = points(&even(0.5, 4.0, 15), |x| 3.0 * x * x * (1.0 + x / 2.0));
    let corrected = fit(&table, "x = 'x', model = 'power-law', correction = 1");
    assert_eq!(corrected.text("curve"), "3 * x ^ 2 * (1 + 0.5 * x ^ 1)");
    assert!(corrected.error("exponent") < 1e-12);

    // The residuals are 4, −8 and 4, so s² = 96 and the slope's error is √48.
    let line = fit("x,y\n1,4.5\n2,24\n3,67.5\n", "x = 'x', model = 'linear'");
    assert_close(line.number("slope"), 31.5, 1e-12);
    assert_close(line.error("slope"), 48_f64.sqrt(), 1e-12);
    assert_close(line.number("chi2_dof"), 96.0, 1e-12);
}

#[test]
fn two_decays_are_found_from_far_off_and_keep_the_order_of_their_guesses() {
    let table = points(&even(0.0, 400.0, 41), |x| 0.4 + 2.0 * (-0.011 * x).exp() - 1.3 * (-0.03 * x).exp());
    let model = "c + A * exp(-k * x) + B * exp(-l * x)";
    assert_finds(&table, model, "c = 70, A = 90, B = -60, k = 1, l = 3", &[("k", 0.011), ("B", -1.3)]);
    assert_finds(&table, model, "c = 70, A = -60, B = 90, k = 3, l = 1", &[("l", 0.011), ("A", -1.3)]);
}

#[test]
fn a_peak_is_found_that_the_guess_does_not_touch() {
    let table = points(&even(400.0, 500.0, 61), |x| 1.0 + 3.0 * (-((x - 471.0) / 4.0).powi(2)).exp());
    let expected = [("m", 471.0), ("s", 4.0), ("A", 3.0)];
    assert_finds(&table, "c + A * exp(-((x - m) / s)^2)", "c = 0, A = 1, m = 1, s = 1", &expected);
}

#[test]
fn a_frequency_is_found_among_its_many_false_minima() {
    let table = noisy_points(&even(0.0, 10.0, 1500), 0.3, |x| (23.0 * x + 0.5).sin());
    let row = fit(&table, "x = 'x', model = 'A * sin(w * x + p)', guess = { A = 1, w = 2, p = 0 }");
    row.assert_near("w", 23.0, 0.0);
    assert!(row.error("w") < 0.01, "{row:?}");
}

#[test]
fn parameters_may_be_tiny_or_huge() {
    let table = points(&even(0.0, 1e90, 30), |x| 1e-150 * (-(x / 3e89).powf(0.6)).exp());
    let expected = [("A", 1e-150), ("tau", 3e89), ("b", 0.6)];
    assert_finds(&table, "A * exp(-(x / tau)^b)", "A = 1, tau = 1, b = 1", &expected);

    let far_out = points(&even(1e9, 1e9 + 8.0, 9), |x| 3.0 * (x - 1e9));
    assert_close(fit(&far_out, "x = 'x', model = 'linear'").number("slope"), 3.0, 1e-6);
}

#[test]
fn the_law_need_have_no_value_at_the_guess_and_no_slope_at_every_point() {
    let magnetisation = |x: f64| 1.2 * (2.3 - x).max(0.0).powf(0.33);
    let expected = [("Tc", 2.3), ("b", 0.33)];
    let guess = "A = 1, Tc = 1.8, b = 0.5";
    assert_finds(&points(&even(1.5, 2.25, 16), magnetisation), "A * (Tc - x)^b", guess, &expected);
    assert_finds(&points(&even(1.5, 3.0, 13), magnetisation), "A * max(Tc - x, 0)^b", guess, &expected);
}

/// The least χ² of A (Tc − x)^b on a grid of Tc and b, for points with one error.
fn least_on_grid(rows: &[[f64; 4]]) -> f64 {
    let chi2 = |critical: f64, power: f64| {
        let law = Vec::from_iter(rows.iter().map(|row| (critical - row[1]).max(0.0).powf(power)));
        let overlap: f64 = law.iter().zip(rows).map(|(law, row)| law * row[2]).sum();
        let amplitude = overlap / law.iter().map(|law| law * law).sum::<f64>();
        law.iter().zip(rows).map(|(law, row)| ((row[2] - amplitude * law) / row[3]).powi(2)).sum::<f64>()
    };
    let least = |critical: f64| even(0.28, 0.38, 21).into_iter().map(move |power| chi2(critical, power));
    even(2.25, 2.29, 201).into_iter().flat_map(least).fold(f64::INFINITY, f64::min)
}

#[test]
fn zeros_beyond_a_cusp_are_no_degrees_of_freedom() {
    let cusp = |from: f64, to: f64, count: usize| {
        let table = points(&even(from, to, count), |x| ((1.0 - x).max(0.0) * (2.0 + x)).sqrt());
        fit(&table, "x = 'x', model = 'A * max(c - x, 0)^b', guess = { A = 1, c = 1.2, b = 0.5 }")
    };
    assert_eq!(cusp(0.75, 1.55, 9).text("c_err"), "");
    let [alone, with_zeros] = [cusp(0.45, 0.95, 6), cusp(0.45, 2.95, 26)];
    assert!((with_zeros.error("c") / alone.error("c") - 1.0).abs() < 1e-3, "{alone:?} {with_zeros:?}");
}

#[test]
fn a_fit_of_values_with_unknown_errors_has_unknown_errors() {
    let line = |table: &str| fit(table, "x = 'x', model = 'linear'");
    for table in ["x,y,y_err\n1,1,\n2,2.2,\n3,2.9,\n", "x,y,y_err\n1,1,0\n2,2.2,\n3,2.9,\n"] {
        let row = line(table);
        assert!((row.number("slope") - 0.95).abs() < 1e-9 && row.text("slope_err").is_empty(), "{row:?}");
        assert!(row.text("status").contains("errors are unknown"), "{row:?}");
    }
    let without_errors = line("x,y\n1,1\n2,2.2\n3,2.9\n");
    assert!(without_errors.error("slope") > 0.0 && without_errors.text("status").is_empty());
}

#[test]
fn a_cusp_has_its_lowest_minimum_found() {
    let mut noise = Noise::new(1);
    let mut rows = Vec::new();
    for run in 0..40 {
        let critical = 2.26 + 0.02 * noise.uniform();
        let row =
            |x: f64| [run.into(), x, 1.2 * (critical - x).max(0.0).powf(0.33) + 0.03 * noise.normal(), 0.03];
        rows.extend(even(1.5, 3.0, 100).into_iter().map(row));
    }
    let table = csv("run,x,y,y_err", rows.iter().copied());
    for model in ["A * max(c - x, 0)^b", "A * if(c * x < 1, abs(1 - c * x)^b, 0)"] {
        let project =
            project(&table, &format!("x = 'x', model = '{model}', guess = {{ A = 1, c = 1, b = 1 }}"));
        project.edit("path = 't.csv'", "path = 't.csv', axes = ['run', 'x']");
        project.run(&[]).ok();
        let fits = project.table("it");
        let found =
            Vec::from_iter(fits.iter().zip(rows.chunks(100)).filter(|(fit, _)| !fit.text("c").is_empty()));
        assert!(found.len() >= 36, "{model}: {}", found.len());
        for (fit, rows) in found {
            assert!(97.0 * fit.number("chi2_dof") < least_on_grid(rows) + 0.1, "{fit:?}");
        }
    }
}

#[test]
fn a_minimum_may_lie_at_a_corner() {
    // The point at 2 is below the others' corner, so the cost has its least where the law's corner is on it.
    let table = "x,y\n0,2\n1,1.1\n2,-0.5\n3,0.9\n4,2\n";
    let row = fit(table, "x = 'x', model = 'abs(x - c)', guess = { c = 1.3 }");
    assert_close(row.number("c"), 2.0, 1e-6);
}

#[test]
fn a_fit_without_a_minimum_is_null_with_its_cause() {
    let line = points(&even(1.0, 9.0, 9), |x| 5.0 - x);
    let formula = |model: &str| format!("model = '{model}', guess = {{ a = 1, b = 1, c = 1 }}");
    for (table, settings, cause) in [
        (&line[..], formula("a + b * exp(-x / c)"), "does not converge"),
        (&line, formula("a * b * x + c"), "do not determine"),
        (&line, formula("a + b * x + c * log(-x)"), "no value at x = 1"),
        (&line, "model = 'power-law'".to_owned(), "positive x and y, unlike at x = 5"),
        ("x,y\n1,1\n2,3\n", formula("a + b * x^c"), "3 parameters cannot be fitted to 2"),
        ("x,y\n1,1\n1,3\n1,4\n", "model = 'linear', over = 'row'".to_owned(), "do not determine"),
        ("x,y\n0,1\n1,\n2,3\n", "model = 'linear'".to_owned(), "y is null at x = 1"),
    ] {
        let row = fit(table, &format!("x = 'x', {settings}"));
        assert!(row.text("curve").is_empty() && row.text("status").contains(cause), "{row:?}");
    }
}

#[test]
fn a_fit_never_drops_its_weights_for_one_missing_error() {
    let table = "t,y,y_err\n0,0,0.1\n1,1,\n2,2,0.1\n3,50,1000\n";
    assert!(fit(table, "x = 't', model = 'linear'").text("status").contains("t = 1 has no error"));
    assert_close(fit(table, "x = 't', model = 'linear', where = 't != 1'").number("slope"), 1.0, 1e-3);
}

#[test]
fn an_error_that_is_only_rounding_is_no_weight() {
    let table =
        |error: f64| csv("x,y,y_err", [[0.0, 1.0, error], [1.0, 3.0, 0.1], [2.0, 4.0, 0.1], [3.0, 8.0, 0.1]]);
    let [rounding, even] = [1e-16, 0.1].map(|error| fit(&table(error), "x = 'x', model = 'linear'"));
    assert_close(rounding.number("slope"), even.number("slope"), 1e-12);
}

#[test]
fn several_variables_remove_their_axes() {
    let grid = [0.1, 0.2, 0.4].into_iter().flat_map(|cue| [10.0, 20.0, 40.0].map(|size| (cue, size)));
    let table =
        csv("cue,N,y", grid.map(|(cue, size): (f64, f64)| [cue, size, 3.0 * cue * cue / size.sqrt()]));
    let project = project(&table, "x = ['cue', 'N'], model = 'power-law'");
    project.edit("path = 't.csv'", "path = 't.csv', axes = ['cue', 'N']");
    project.run(&[]).ok();
    let [row] = &project.table("it")[..] else { panic!("an axis is left") };
    assert_eq!(row.text("curve"), "3 * cue ^ 2 * N ^ (-0.5)");
    assert_close(row.number("exponent_N"), -0.5, 1e-12);

    project.edit("'power-law'", "'A * cue^2 / (N + s)^b', guess = { A = 1, s = 3, b = 2 }");
    project.run(&[]).ok();
    assert_close(project.table("it")[0].number("b"), 0.5, 1e-9);
    project.edit("cue^2", "x^2");
    project.run(&[]).exits(2, &["`x`"]);
}

#[test]
fn a_line_with_errors_in_both_is_demings() {
    let mut noise = Noise::new(2);
    let rows = Vec::from_iter(
        even(0.0, 9.0, 10).iter().map(|x| [x + noise.normal(), 1.0, 2.0 * (x + noise.normal()), 2.0]),
    );
    let mean = |column: usize| rows.iter().map(|row| row[column]).sum::<f64>() / 10.0;
    let sum =
        |a: usize, b: usize| rows.iter().map(|row| (row[a] - mean(a)) * (row[b] - mean(b))).sum::<f64>();
    // With λ = σ_y²/σ_x² = 4.
    let excess = sum(2, 2) - 4.0 * sum(0, 0);
    let slope = (excess + (excess * excess + 16.0 * sum(0, 2).powi(2)).sqrt()) / (2.0 * sum(0, 2));
    let row = fit(&csv("x,x_err,y,y_err", rows.iter().copied()), "x = 'x', model = 'linear'");
    assert_close(row.number("slope"), slope, 1e-6);
}

#[test]
fn tiny_errors_of_x_do_not_hide_the_scatter_of_y() {
    let row = fit("x,x_err,y\n1,1e-6,4.5\n2,1e-6,24\n3,1e-6,67.5\n", "x = 'x', model = 'linear'");
    assert_close(row.error("slope"), 48_f64.sqrt(), 1e-4);
}

#[test]
fn the_parameters_keep_their_covariance() {
    let table = noisy_points(&even(100.0, 108.0, 9), 0.3, |x| x);
    let project = project(&table, "x = 'x', model = 'linear'");
    project.edit("stages.it", "stages.middle = { kind = 'derive', input = 'it', columns = { h = 'intercept + 104 * slope' } }\nstages.it");
    project.run(&[]).ok();
    // In the middle of its points a line is as good as their mean.
    assert_close(project.table("middle")[0].error("h"), 0.3 / 3.0, 1e-3);
}

#[test]
fn a_formula_that_cannot_be_meant_is_refused() {
    for (settings, said) in [
        ("x = [], model = 'linear'", "`x` is empty"),
        ("x = ['x', 'x'], model = 'linear'", "listed twice"),
        ("x = ['x', 'row'], model = 'power-law', correction = 1", "for one variable"),
        ("x = 'x', model = 'a * z', guess = { a = 1 }", "`z`"),
        ("x = 'x', model = 'a * x', guess = { a = 1, b = 1 }", "`b` is not a free name"),
        ("x = 'x', model = 'count * x', guess = { count = 1 }", "`count` is not a free name"),
        ("x = 'x', model = 'a * x + a_err', guess = { a = 1, a_err = 1 }", "`a_err` is not a free name"),
    ] {
        project("x,y\n1,1\n2,2\n", settings).run(&[]).exits(2, &[said]);
    }
}

#[test]
fn cases_that_are_not_one_curve_are_not_fitted_as_one() {
    let project = Project::new(
        "[stages.data]\nkind = 'dataset'\ncases = [{ M = 1, r = 0.5 }, { M = 3, r = 0.5 }, { M = 1, r = 0.9 }, { M = 3, r = 0.9 }]\n\
         [stages.line]\nkind = 'fit'\ninput = 'data'\nmodel = 'linear'\nx = 'M'\ny = 'entropy'",
    );
    project.run(&[]).exits(2, &["`M` repeats among the cases"]);
    project.run(&["--set", "line.where=r < 0.7"]).ok();
    project.run(&["--set", "line.over=M"]).ok();
}
