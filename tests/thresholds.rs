//! The kind `threshold`, on sweeps and as a search. Its errors are calibrated in `calibration`.

use crate::project::{Project, Row};
use crate::workloads::CURVES;

fn on_curves(settings: &str) -> Vec<Row> {
    Project::ran(&format!(
        "{CURVES}\n[stages.it]\nkind = 'threshold'\ninput = 'curves'\nalong = 'rho'\n{settings}"
    ))
    .table("it")
}

fn on_file(csv: &str, settings: &str) -> Row {
    let project = Project::new(&format!(
        "[stages.rows]\nkind = 'table-file'\npath = 'rows.csv'\naxes = ['x']\n\
         [stages.it]\nkind = 'threshold'\ninput = 'rows'\nalong = 'x'\ny = 'y'\n{settings}"
    ));
    project.write("rows.csv", csv);
    project.run(&[]).ok();
    project.table("it").remove(0)
}

#[test]
fn a_threshold_on_a_grid_interpolates_and_never_guesses() {
    let threshold = |settings: &str| on_curves(settings).remove(0);
    for (settings, root) in [
        ("y = 'x'\nlevel = 1.3", 1.3),
        ("y = 'z'\nlevel = 0\npick = 'last'", 3.1),
        ("y = 'z'\nlevel = 0\nwithin = [0, 2]", 1.1),
    ] {
        let row = threshold(settings);
        assert!((row.number("rho") - root).abs() < 1e-9 && row.error("rho") < 0.005, "{row:?}");
    }
    for (settings, cause) in [
        ("y = 'z'\nlevel = 0", "2 roots"),
        ("y = 'x'\nlevel = 9", "no crossing"),
        ("y = 'x'\nlevel = 1\nwithin = [7, 8]", "no point"),
        ("y = 'hole'\nlevel = 0.5", "null at rho = 1"),
    ] {
        let row = threshold(settings);
        assert!(row.text("rho").is_empty() && row.text("status").contains(cause), "{row:?}");
    }
}

#[test]
fn a_step_between_two_points_has_an_error_as_wide_as_the_gap() {
    let row = on_file("x,y,y_err\n1,1,0.001\n2,1,0.001\n3,0,0.001\n4,0,0.001\n", "level = 0.5");
    // A place that is uniform in a gap of 1 has a standard deviation of 1/√12.
    assert!((row.number("x") - 2.5).abs() < 1e-9 && (row.error("x") - 12_f64.sqrt().recip()).abs() < 1e-3);
}

#[test]
fn a_crossing_that_chance_explains_says_so() {
    let ending_at =
        |last: f64| on_file(&format!("x,y,y_err\n1,3,0.1\n2,2,0.1\n3,1,0.1\n4,{last},0.1\n"), "level = 0");
    let doubtful = ending_at(-0.12);
    assert!(
        doubtful.number("x") > 3.0 && doubtful.text("status").contains("more than 1.2 errors"),
        "{doubtful:?}"
    );
    assert_eq!(ending_at(-0.5).text("status"), "");
}

#[test]
fn a_log_scale_interpolates_in_the_logarithm() {
    let row = on_file("x,y\n1,0\n10,1\n100,2\n1000,3\n", "level = 1.5\nscale = 'log'");
    assert!((row.number("x") - 1000_f64.sqrt()).abs() < 1e-9);
}

#[test]
fn curves_of_successive_sizes_cross() {
    let crossings = on_curves("y = 'u'\ncrossing = 'N'\nwithin = [1.5, 2.5]");
    let sizes = crossings.iter().map(|row| [row.number("N_previous"), row.number("N")]);
    assert_eq!(Vec::from_iter(sizes), [[100.0, 200.0], [200.0, 400.0]]);
    for row in crossings {
        row.assert_near("rho", 2.1, 0.0);
        assert!(row.error("rho") < 0.025, "{row:?}");
    }
}

#[test]
fn sizes_whose_loads_round_differently_are_compared_at_the_same_load() {
    let project = Project::ran(
        "[stages.data]\nkind = 'dataset'\nlayers = 1\nN = [70, 110]\nalpha = { from = 0.05, to = 0.3, step = 0.05 }\n\
         [stages.lines]\nkind = 'derive'\ninput = 'data'\ncolumns = { y = 'K - 0.17 * N' }\n\
         [stages.it]\nkind = 'threshold'\ninput = 'lines'\nalong = 'alpha'\ny = 'y'\ncrossing = 'N'",
    );
    assert!((project.table("it")[0].number("alpha") - 0.17).abs() < 1e-9);
}

#[test]
fn a_search_over_a_rounded_load_stops_at_adjacent_counts() {
    let project = Project::ran(
        "[stages.data]\nkind = 'dataset'\nlayers = 1\nN = 100\nalpha = { search = [0.02, 0.5] }\n\
         [stages.squares]\nkind = 'derive'\ninput = 'data'\ncolumns = { y = 'K^2' }\n\
         [stages.it]\nkind = 'threshold'\ninput = 'squares'\nalong = 'alpha'\ny = 'y'\nlevel = 200",
    );
    let row = project.table("it").remove(0);
    assert!((row.number("alpha") - 0.02_f64.sqrt()).abs() < 1e-12 && row.error("alpha") == 0.0, "{row:?}");
    assert!(project.table("squares").len() < 40);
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

#[test]
fn a_pole_is_no_root_and_a_point_at_infinite_temperature_no_obstacle() {
    let project = Project::ran(
        "params = { x = { search = [0, 3] } }\n[stages]\nglass = { kind = 'spin-glass', J0 = 2 }\n\
         one = { kind = 'rs', input = 'glass', T = 0.5 }\n\
         curves = { kind = 'derive', input = 'one', columns = { tangent = 'tan(x)', pole = '1 / (x - sqrt(2))' } }\n\
         beyond = { kind = 'threshold', input = 'curves', along = 'x', y = 'tangent', level = -1 }\n\
         none = { kind = 'threshold', input = 'curves', along = 'x', y = 'pole', level = 0 }\n\
         scan = { kind = 'rs', input = 'glass', beta = [0, 0.55, 0.6, 0.65, 0.7, 0.8, 1] }\n\
         by_T = { kind = 'threshold', input = 'scan', along = 'T', y = 'm_sigma', level = 0.6 }",
    );
    project.table("beyond")[0].assert_near("x", 0.75 * std::f64::consts::PI, 1e-9);
    assert!(project.table("none")[0].text("status").contains("only through a pole, at x = 1.41421"));
    project.table("by_T")[0].assert_near("T", 1.5101, 1e-4);
}

#[test]
fn one_chain_that_escapes_by_chance_makes_no_sharp_threshold() {
    let project = Project::ran(
        "[stages]\ndata = { kind = 'dataset', layers = 1, N = 60, K = 3 }\nnet = { kind = 'coupling', input = 'data', rule = 'storage' }\n\
         run = { kind = 'mc', input = 'net', T = { search = [0.3, 1] }, seed = { from = 1, to = 600, step = 1 } }\n\
         lost = { kind = 'threshold', input = 'run', along = 'T', y = 'm_sigma', level = [0.5, 0.9] }",
    );
    // The thresholds scatter by 0.03.
    let is_sharp = |row: &&Row| !row.text("T_err").is_empty() && row.error("T") < 0.004;
    let sharp = project.table("lost").iter().filter(is_sharp).count();
    assert!(sharp <= 3, "{sharp} of 1200");
}

#[test]
fn a_jump_that_many_samples_share_keeps_its_error() {
    let project = Project::ran(
        "params = { x = { search = [0.1, 2] } }\n[stages]\nglass = { kind = 'spin-glass', N = 8, samples = 16 }\n\
         sums = { kind = 'exact', input = 'glass', T = 1 }\n\
         step = { kind = 'derive', input = 'sums', columns = { y = '(x > 0.7) + energy / 10' } }\n\
         it = { kind = 'threshold', input = 'step', along = 'x', y = 'y', level = 0.5 }",
    );
    let row = project.table("it").remove(0);
    assert!((row.number("x") - 0.7).abs() < 2.0 * row.error("x") && row.error("x") < 1e-3, "{row:?}");
    project.run(&["--set", "glass.samples=2"]).ok();
    assert_eq!(project.table("it")[0].text("x_err"), "");
}

#[test]
fn a_crossing_does_not_read_the_probes_of_another_search() {
    Project::assert_refused(
        "[stages]\nglass = { kind = 'spin-glass', N = [6, 8] }\nit = { kind = 'exact', input = 'glass', T = { search = [0.5, 3] } }\n\
         half = { kind = 'threshold', input = 'it', along = 'T', y = 'q2_sigma', level = 0.3 }\n\
         cross = { kind = 'threshold', input = 'it', along = 'T', y = 'q2_sigma', crossing = 'N' }",
        "needs a range",
    );
}
