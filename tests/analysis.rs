//! Thresholds, fits, derived columns, and above all their errors.

use crate::project::{Project, mean_and_error, repository};

/// y = 3 x² (1 + x/2), z = (x − 1)(x − 3), and curves of three sizes that cross at x = 2, all without noise.
const CURVES: &str = r#"
[stages.data]
kind = "dataset"
N = [100, 200, 400]
K = 1
M = 2
rho = { from = 0.5, to = 4, step = 0.25 }

[stages.curves]
kind = "derive"
input = "data"
columns = { x = "rho", y = "3 * x^2 * (1 + x/2)", z = "(x - 1.1) * (x - 3.1)", u = "tanh((x - 2.1) * N^0.5 / 20) / N^0.25", hole = "1 / (x - 1)" }
over = "sample"
"#;

fn on_curves(kind: &str, settings: &str) -> Vec<crate::project::Row> {
    Project::ran(&format!("{CURVES}\n[stages.it]\nkind = '{kind}'\ninput = 'curves'\n{settings}")).table("it")
}

#[test]
fn the_quoted_error_of_an_exponent_covers_the_mean_two_times_in_three() {
    let project =
        Project::new(&std::fs::read_to_string(repository().join("pipelines/thresholds.toml")).unwrap());
    let small = [
        "data.N=64",
        "data.K=4",
        "data.samples=24",
        "data.r={ from = 0.15, to = 0.4, points = 4, scale = 'log' }",
    ];
    let sets = small
        .into_iter()
        .chain(["data.seed={ from = 1, to = 100, step = 1 }"])
        .flat_map(|set| ["--set", set]);
    let shown = project
        .call(&["show", "p.toml", "scaling", "--format", "csv"].into_iter().chain(sets).collect::<Vec<_>>())
        .ok();
    let fits = crate::project::rows(shown.stdout.as_bytes());
    for rule in ["supervised", "unsupervised"] {
        let fits: Vec<_> = fits.iter().filter(|fit| fit.text("rule") == rule).collect();
        let (mean, _) = mean_and_error(&fits.iter().map(|fit| fit.number("exponent")).collect::<Vec<_>>());
        let covered =
            fits.iter().filter(|fit| (fit.number("exponent") - mean).abs() < fit.error("exponent")).count();
        println!("{rule}: {covered} of {}", fits.len());
        assert!(fits.len() == 100 && (55..=85).contains(&covered), "{rule}: {covered}");
    }
}

#[test]
fn a_search_holds_only_its_own_probes_and_shares_them() {
    let search = "[stages.data]\nkind = 'dataset'\nN = 100\nK = 6\nr = 0.3\nM = { search = [1, 1000], scale = 'log' }\nsamples = 16\n\
                  [stages.net]\nkind = 'coupling'\ninput = 'data'\nrule = 'supervised'\n[stages.step]\nkind = 'one-step'\ninput = 'net'\n\
                  [stages.needed]\nkind = 'threshold'\ninput = 'step'\nalong = 'M'\ny = 'm_sigma'\nlevel = 0.9\n";
    let project = Project::ran(search);
    let (threshold, probes) = (project.table("needed").remove(0), project.table("step").len());
    project.edit("[1, 1000]", "[2, 5000]");
    assert_eq!(project.run(&[]).ok().computed(), "needed 1");
    assert_eq!((&project.table("needed")[0], project.table("step").len()), (&threshold, probes - 1));

    project.edit("level = 0.9", "level = [0.5, 0.9, 1.5]");
    project.run(&[]).ok();
    let thresholds = project.table("needed");
    assert_eq!(thresholds[1], threshold);
    assert!(thresholds[2].text("M").is_empty() && thresholds[2].text("status").contains("stays below"));
    project.edit("level = [0.5, 0.9, 1.5]", "level = 0.5");
    assert_eq!(project.run(&[]).ok().computed(), "");
    project.assert_equals_cold_run();
}

#[test]
fn a_search_passes_through_derive_and_nests_in_another() {
    // m = erf(1/√(2(ρ + α(1+ρ)²))) reaches erf(1/√2) at ρ + α(1+ρ)² = 1, so ρ = 0.5 at α = 2/9.
    let project = Project::ran(
        "[stages.data]\nkind = 'dataset'\nalpha = { search = [0.01, 0.9] }\nrho = { search = [0.001, 10], scale = 'log' }\n\
         [stages.net]\nkind = 'coupling'\ninput = 'data'\nrule = 'supervised'\n[stages.snr]\nkind = 'snr'\ninput = 'net'\n\
         [stages.excess]\nkind = 'derive'\ninput = 'snr'\ncolumns = { y = 'm_sigma - erf(sqrt(1/2))' }\n\
         [stages.inner]\nkind = 'threshold'\ninput = 'excess'\nalong = 'rho'\ny = 'y'\nlevel = 0\n\
         [stages.outer]\nkind = 'threshold'\ninput = 'inner'\nalong = 'alpha'\ny = 'rho'\nlevel = 0.5",
    );
    project.table("outer")[0].assert_near("alpha", 2.0 / 9.0, 1e-10);
}

#[test]
fn a_threshold_on_a_grid_interpolates_and_never_guesses() {
    let threshold = |settings: &str| on_curves("threshold", &format!("along = 'rho'\n{settings}")).remove(0);
    threshold("y = 'x'\nlevel = 1.3").assert_near("rho", 1.3, 1e-12);
    threshold("y = 'z'\nlevel = 0\npick = 'last'").assert_near("rho", 3.1, 0.01);
    threshold("y = 'z'\nlevel = 0\nwithin = [0, 2]").assert_near("rho", 1.1, 0.01);
    for (settings, cause) in [
        ("y = 'z'\nlevel = 0", "2 roots"),
        ("y = 'x'\nlevel = 9", "no crossing"),
        ("y = 'hole'\nlevel = 0.5", "null at rho = 1"),
    ] {
        let row = threshold(settings);
        assert!(row.text("rho").is_empty() && row.text("status").contains(cause), "{row:?}");
    }
}

#[test]
fn curves_of_successive_sizes_cross_and_collapse() {
    let crossings = on_curves("threshold", "along = 'rho'\ny = 'u'\ncrossing = 'N'\nwithin = [1.5, 2.5]");
    assert_eq!(
        crossings.iter().map(|row| [row.number("N_previous"), row.number("N")]).collect::<Vec<_>>(),
        [[100.0, 200.0], [200.0, 400.0]]
    );
    crossings.iter().for_each(|row| row.assert_near("rho", 2.1, 0.002));

    let collapse =
        on_curves("collapse", "x = 'rho'\ny = 'u'\nsize = 'N'\nguess = { critical = 2, a = 0.4, b = 0.2 }")
            .remove(0);
    for (name, expected) in [("critical", 2.1), ("a", 0.5), ("b", 0.25)] {
        assert!((collapse.number(name) - expected).abs() < 0.005, "{collapse:?}");
    }
}

#[test]
fn fits_recover_their_laws() {
    let fit = |settings: &str| on_curves("fit", &format!("x = 'x'\n{settings}")).remove(0);
    let corrected = fit("model = 'power-law'\ny = 'y'\ncorrection = 1");
    let formula = fit("model = 'a * x^b * (1 + c * x)'\ny = 'y'\nguess = { a = 2, b = 1.8, c = 0.8 }");
    for (law, name, expected) in
        [("exponent", "b", 2.0), ("amplitude", "a", 3.0), ("correction_amplitude", "c", 0.5)]
    {
        corrected.assert_near(law, expected, 1e-9);
        formula.assert_near(name, expected, 1e-9);
    }
    assert_eq!(corrected.text("curve"), "3 * x ^ 2 * (1 + 0.5 * x ^ 1)");

    // Through (1, 4.5), (2, 24), (3, 67.5): slope 31.5, residuals 4, −8, 4, so s² = 96 and the slope's error is √48.
    let line = fit("model = 'linear'\ny = 'y'\nwhere = 'x == round(x) and x < 4'");
    assert!((line.number("slope") - 31.5).abs() < 1e-9 && (line.error("slope") - 48_f64.sqrt()).abs() < 1e-9);
    assert!(fit("model = 'linear'\ny = 'hole'").text("status").contains("hole is null at x = 1"));
    assert!(fit("model = 'linear'\ny = 'hole'\nwhere = 'not is_null(hole)'").number("slope") < 1.0);
}

#[test]
fn a_fit_never_drops_its_weights_for_one_missing_error() {
    let project = Project::new(
        "[stages.data]\nkind = 'table-file'\npath = 'd.csv'\n[stages.line]\nkind = 'fit'\ninput = 'data'\nmodel = 'linear'\nx = 't'\ny = 'y'",
    );
    project.write("d.csv", "t,y,y_err\n0,0,0.1\n1,1,\n2,2,0.1\n3,50,1000\n");
    project.run(&[]).ok();
    assert!(project.table("line")[0].text("status").contains("x = 1 has no error"));
    project.run(&["--set", "line.where=t != 1"]).ok();
    assert!((project.table("line")[0].number("slope") - 1.0).abs() < 1e-3);
}

#[test]
fn a_search_whose_probes_differ_only_by_noise_is_null() {
    let project = Project::ran(
        "[stages.glass]\nkind = 'spin-glass'\nN = 20\nsamples = 8\nseed = { from = 1, to = 20, step = 1 }\n\
         [stages.scan]\nkind = 'mc'\ninput = 'glass'\nT = { search = [5, 5.001] }\n\
         [stages.zero]\nkind = 'threshold'\ninput = 'scan'\nalong = 'T'\ny = 'm_sigma'\nlevel = 0",
    );
    let (nulls, found): (Vec<_>, Vec<_>) =
        project.table("zero").into_iter().partition(|row| row.text("T").is_empty());
    assert!(nulls.iter().filter(|row| row.text("status").contains("too noisy")).count() >= 10);
    assert!(found.iter().all(|row| row.error("T") < 0.001));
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

#[test]
fn derivatives_and_reductions() {
    let slopes = on_curves("derive", "columns = { slope = 'd(z, rho)' }\nwhere = 'N == 100'");
    // Rows are sorted by r, or by ρ, and a parabola's slope is exact but at the ends.
    slopes[1..slopes.len() - 1]
        .iter()
        .for_each(|row| row.assert_near("slope", 2.0 * row.number("rho") - 4.2, 1e-9));
    let reduced = on_curves(
        "derive",
        "over = 'rho'\ncolumns = { peak = 'argmax(d(u, rho), rho)', low = 'min(z)', total = 'sum(x)', spread = 'std(x)', size = 'N + mean(x)' }",
    );
    assert_eq!(reduced.len(), 3);
    for (name, expected) in
        [("peak", 2.0), ("low", -0.99), ("total", 33.75), ("spread", 1.25_f64.sqrt()), ("size", 402.25)]
    {
        reduced[2].assert_near(name, expected, 1e-9);
    }
}

#[test]
fn a_derivative_is_null_across_a_change_of_phase() {
    let project = Project::ran(
        "[stages.glass]\nkind = 'spin-glass'\n[stages.rs]\nkind = 'rs'\ninput = 'glass'\nT = { from = 0.65, to = 1.35, step = 0.1 }\n\
         [stages.heat]\nkind = 'derive'\ninput = 'rs'\ncolumns = { c = 'd(energy, T)' }",
    );
    let nulls: Vec<_> = project
        .table("heat")
        .into_iter()
        .filter(|row| row.text("c").is_empty())
        .map(|row| row.number("T"))
        .collect();
    assert_eq!(nulls, [0.95, 1.05]);
}

#[test]
fn a_derivative_passes_the_first_order_line_unless_the_state_jumps_there() {
    let project = Project::ran(
        "[stages.data]\nkind = 'dataset'\nlayers = 1\nalpha = [0.03, 0.04, 0.06, 0.07]\n\
         [stages.net]\nkind = 'coupling'\ninput = 'data'\nrule = 'storage'\n\
         [stages.rs]\nkind = 'rs'\ninput = 'net'\nT = 0\nbranch = ['retrieval', 'equilibrium']\n\
         [stages.slope]\nkind = 'derive'\ninput = 'rs'\ncolumns = { c = 'd(m_sigma, alpha)' }",
    );
    let rows = project.table("slope");
    let nulls = rows.iter().filter(|row| row.text("c").is_empty()).map(|row| row.text("branch"));
    assert_eq!(Vec::from_iter(nulls), ["equilibrium"; 2]);
}

#[test]
fn errors_follow_the_samples_that_cells_share() {
    let project = Project::ran(
        r#"
        [stages.glass]
        kind = "spin-glass"
        N = 8
        samples = 200
        [stages.warm]
        kind = "exact"
        input = "glass"
        T = [0.5, 0.6]
        [stages.cold]
        kind = "exact"
        input = "glass"
        T = 0
        [stages.each]
        kind = "derive"
        input = ["warm", "cold"]
        columns = { gap = "warm.energy - cold.energy", deep = "cold.energy < -0.6" }
        [stages.pooled]
        kind = "derive"
        input = ["warm", "cold"]
        over = ["sample"]
        columns = { gap = "mean(warm.energy) - mean(cold.energy)" }
        [stages.some]
        kind = "derive"
        input = "cold"
        where = "energy < -0.6"
        columns = { energy = "energy" }
        [stages.line]
        kind = "fit"
        input = "warm"
        model = "linear"
        x = "T"
        y = "energy"
        [stages.slopes]
        kind = "derive"
        input = "warm"
        columns = { slope = "d(energy, T)" }
        "#,
    );
    let [each, pooled, some, line, slopes, warm] =
        ["each", "pooled", "some", "line", "slopes", "warm"].map(|stage| project.table(stage).remove(0));
    // Errors from 256 replicates are good to 4.4%.
    let assert_same = |a: &crate::project::Row, name: &str, b: &crate::project::Row, other: &str| {
        assert!(
            (a.number(name) - b.number(other)).abs() < 1e-12
                && (a.error(name) / b.error(other) - 1.0).abs() < 0.15,
            "{a:?} {b:?}"
        );
    };
    assert_same(&pooled, "gap", &each, "gap");
    assert_same(&line, "slope", &slopes, "slope");
    assert!(each.error("gap") < warm.error("energy") / 2.0, "the two stages' errors largely cancel");
    assert_eq!(some.number("count"), (each.number("deep") * 200.0).round());
}

#[test]
fn one_sample_has_the_error_of_its_chain() {
    let project = Project::ran(
        "[stages.glass]\nkind = 'spin-glass'\nN = 10\n[stages.scan]\nkind = 'mc'\ninput = 'glass'\nT = 1\nsweeps = 2000\n\
         [stages.exact]\nkind = 'exact'\ninput = 'glass'\nT = 1\n[stages.twice]\nkind = 'derive'\ninput = 'scan'\ncolumns = { e = '2 * energy' }",
    );
    let [scan, exact, twice] = ["scan", "exact", "twice"].map(|stage| project.table(stage).remove(0));
    assert!(
        (0.001..0.02).contains(&scan.error("energy"))
            && (twice.error("e") / scan.error("energy") - 2.0).abs() < 1e-9
    );
    scan.assert_near("energy", exact.number("energy"), 0.0);
}

#[test]
fn probes_that_are_built_from_earlier_ones_equal_those_built_from_nothing() {
    let project = Project::ran(
        "[stages.data]\nkind = 'dataset'\nN = 200\nK = 12\nr = [0.06, 0.07]\nM = { search = [500, 50_000], scale = 'log' }\nsamples = 6\n\
         [stages.net]\nkind = 'coupling'\ninput = 'data'\nrule = 'unsupervised'\n\
         cases = [{ label = 'plain' }, { label = 'linked', links = [{ from = 1, to = 2, weight = 0.5 }] }]\n\
         [stages.step]\nkind = 'one-step'\ninput = 'net'\n\
         [stages.needed]\nkind = 'threshold'\ninput = 'step'\nalong = 'M'\ny = 'm_sigma'\nlevel = 0.7\n",
    );
    assert!(project.table("needed").iter().all(|row| row.number("M") > 2000.0));
    project.call(&["cache", "verify", "--fraction", "1"]).ok();
}
