//! The theory kinds against an independent solver, and simulation against both.

use crate::project::{Project, Row, mean_and_error, reference};

/// A dataset and its coupling, from whichever of a row's columns they take.
fn network(index: usize, row: &Row, left_out: &str, extra: &str) -> String {
    let is_given = |name: &&str| *name != left_out && row.0.get(*name).is_some_and(|value| !value.is_empty());
    let settings: String = ["layers", "gamma", "M", "r", "r_bar", "alpha"]
        .into_iter()
        .filter(is_given)
        .map(|name| format!("{name} = {}\n", row.text(name)))
        .collect();
    let rule = row.text("rule");
    format!(
        "[stages.data{index}]\nkind = 'dataset'\n{settings}{extra}\n[stages.net{index}]\nkind = 'coupling'\ninput = 'data{index}'\nrule = '{rule}'\n"
    )
}

fn stage(index: usize, kind: &str, row: &Row, keys: &[&str]) -> String {
    let setting = |key: &&str| {
        if *key == "T" {
            format!("T = {}\n", row.text(key))
        } else {
            format!("{key} = '{}'\n", row.text(key))
        }
    };
    format!(
        "[stages.s{index}]\nkind = '{kind}'\ninput = 'net{index}'\n{}",
        keys.iter().map(setting).collect::<String>()
    )
}

/// Runs one stage for each row, and returns its table's row.
fn run_all(rows: &[Row], stages: impl Fn(usize, &Row) -> String) -> Vec<Row> {
    let project =
        Project::ran(&rows.iter().enumerate().map(|(index, row)| stages(index, row)).collect::<String>());
    (0..rows.len()).map(|index| project.table(&format!("s{index}")).remove(0)).collect()
}

fn assert_columns(found: &[Row], expected: &[Row], columns: &[&str], tolerance: f64) {
    for (found, expected) in found.iter().zip(expected) {
        for column in columns.iter().filter(|column| !expected.text(column).is_empty()) {
            found.assert_near(column, expected.number(column), tolerance);
        }
    }
}

#[test]
fn snr_gives_the_reference_values() {
    let rows = reference("snr.csv");
    let found = run_all(&rows, |index, row| network(index, row, "", "") + &stage(index, "snr", row, &[]));
    assert_columns(&found, &rows, &["m_sigma", "m_tau"], 1e-9);
}

#[test]
fn rs_gives_the_reference_values() {
    let rows = reference("rs.csv");
    let found = run_all(&rows, |index, row| {
        network(index, row, "", "") + &stage(index, "rs", row, &["T", "signal", "noise"])
    });
    assert_columns(&found, &rows, &["m_sigma", "m_tau", "q_sigma", "q_tau", "free_energy"], 1e-7);
    assert_columns(&found, &rows, &["energy"], 2e-6);

    let rows = reference("sk.csv");
    let glass = |index, row: &Row| {
        format!("[stages.net{index}]\nkind = 'spin-glass'\nJ0 = {}\nh = {}\n", row.text("J0"), row.text("h"))
    };
    let found = run_all(&rows, |index, row| glass(index, row) + &stage(index, "rs", row, &["T"]));
    assert_columns(&found, &rows, &["m_sigma", "q_sigma", "free_energy", "energy", "replicon"], 1e-7);
}

#[test]
fn phase_line_gives_the_reference_values() {
    let rows = reference("phase-lines.csv");
    let keys = |row: &Row| {
        &["line", "solve", "signal", "noise", "T"][..if row.text("solve") == "T" { 4 } else { 5 }]
    };
    let found = run_all(&rows, |index, row| {
        network(index, row, row.text("solve"), "") + &stage(index, "phase-line", row, keys(row))
    });
    for (found, row) in found.iter().zip(&rows) {
        // With independent noise m vanishes continuously, at exactly 2/(π Σ n w²). The table stops short of that, at m ≈ 0.02.
        let (examples, r) = (row.number("M"), row.number("r"));
        let rho = (1.0 - r * r) / (examples * r * r);
        let closed_form = 2.0 / std::f64::consts::PI / (1.0 + (examples - 1.0) * (rho / (1.0 + rho)).powi(2));
        found.assert_near(
            row.text("solve"),
            if row.text("noise") == "independent" { closed_form } else { row.number(row.text("solve")) },
            1e-7,
        );
    }
}

#[test]
fn a_line_is_the_same_whichever_parameter_is_solved_for() {
    let line = |name: &str, data: &str, solve: &str| {
        format!(
            "[stages.{name}-data]\nkind = 'dataset'\ngamma = 1.5\n{data}\n[stages.{name}-net]\nkind = 'coupling'\ninput = '{name}-data'\nrule = 'supervised'\n\
             [stages.{name}]\nkind = 'phase-line'\ninput = '{name}-net'\nline = 'retrieval'\nsignal = 'gaussian'\n{solve}\n"
        )
    };
    let temperature =
        Project::ran(&line("a", "alpha = 0.04\nrho = 0.1", "solve = 'T'")).table("a")[0].number("T");
    for (data, unknown, expected) in [
        ("rho = 0.1", "alpha", &[("alpha", 0.04), ("lambda", 0.06)][..]),
        ("rho = 0.1", "lambda", &[("alpha", 0.04), ("lambda", 0.06)]),
        ("alpha = 0.04", "rho", &[("rho", 0.1), ("rho_bar", 0.1)]),
        ("alpha = 0.04\nrho_bar = 0.1", "rho", &[("rho", 0.1)]),
        ("alpha = 0.04\nrho = 0.1", "rho_bar", &[("rho_bar", 0.1)]),
        ("alpha = 0.04\nM = 30", "r", &[("r", 0.5), ("r_bar", 0.5), ("rho", 0.1)]),
    ] {
        let found =
            Project::ran(&line("a", data, &format!("solve = '{unknown}'\nT = {temperature}"))).table("a");
        expected.iter().for_each(|(column, value)| found[0].assert_near(column, *value, 1e-8));
    }
    Project::new(&line("a", "alpha = 0.04\nrho = 0.1", "solve = 'rho'\nT = 0"))
        .run(&[])
        .exits(2, &["leave it unset"]);
}

#[test]
fn re_entrance_gives_two_roots_and_no_root_gives_null() {
    let project = Project::ran(
        "[stages.data]\nkind = 'dataset'\nlayers = 1\nalpha = [0.138, 0.2]\n[stages.net]\nkind = 'coupling'\ninput = 'data'\nrule = 'storage'\n\
         [stages.either]\nkind = 'phase-line'\ninput = 'net'\nline = 'retrieval'\nsolve = 'T'\n\
         [stages.picked]\nkind = 'phase-line'\ninput = 'net'\nline = 'retrieval'\nsolve = 'T'\npick = ['first', 'last']\n\
         [stages.glass]\nkind = 'spin-glass'\nh = 0.5\n[stages.at]\nkind = 'phase-line'\ninput = 'glass'\nline = 'instability'\nsolve = 'T'",
    );
    let (either, picked) = (project.table("either"), project.table("picked"));
    assert!(either.iter().all(|row| row.text("T").is_empty()));
    assert!(either[0].text("status").contains("2 roots") && either[1].text("status").contains("not met"));
    assert!(picked[0].number("T") < 0.023 && 0.023 < picked[1].number("T"));
    project.table("at")[0].assert_near("T", 0.535105, 1e-6);
}

#[test]
fn critical_qualities_put_both_layers_on_their_levels() {
    let project = Project::ran(
        "[stages.data]\nkind = 'dataset'\nalpha = 0.06\ngamma = [0.7, 1, 1.4]\nM = [3, 1e6]\n\
         [stages.net]\nkind = 'coupling'\ninput = 'data'\nrule = ['supervised', 'unsupervised']\n\
         [stages.critical]\nkind = 'snr-threshold'\ninput = 'net'\nlevel = [0.7, 0.9999999999]\nlevel_bar = 0.8\n\
         [stages.again]\nkind = 'dataset'\nalpha = 0.06\ncases = { from = 'critical', columns = ['gamma', 'M', 'r', 'r_bar', 'rule'] }\n\
         [stages.learnt]\nkind = 'coupling'\ninput = 'again'\n[stages.levels]\nkind = 'snr'\ninput = 'learnt'",
    );
    let (unreachable, found): (Vec<_>, Vec<_>) =
        project.table("critical").into_iter().partition(|row| row.number("level") > 0.9);
    assert!(unreachable.iter().all(|row| row.text("r").is_empty() && !row.text("status").is_empty()));
    let levels = project.table("levels");
    assert_eq!((found.len(), levels.len()), (12, 12));
    for row in levels {
        row.assert_near("m_sigma", 0.7, 1e-9);
        row.assert_near("m_tau", 0.8, 1e-9);
    }
}

#[test]
fn one_step_meets_the_binomial_signal_where_the_gaussian_fails() {
    let project = Project::ran(
        "[stages.data]\nkind = 'dataset'\nN = 2000\nK = 120\nM = [1, 4]\nr = 0.6\nsamples = 40\ncases = [{ layers = 1 }, { N_bar = 1000, r_bar = 0.8 }]\n\
         [stages.net]\nkind = 'coupling'\ninput = 'data'\nrule = ['storage', 'supervised', 'unsupervised']\n\
         [stages.step]\nkind = 'one-step'\ninput = 'net'\n[stages.theory]\nkind = 'snr'\ninput = 'net'\nsignal = ['binomial', 'gaussian']",
    );
    let mut gaussian_misses = 0;
    for (simulated, theory) in project.table("step").iter().zip(project.table("theory").chunks(2)) {
        // Theory counts K disturbing patterns for K − 1.
        simulated.assert_near("m_sigma", theory[0].number("m_sigma"), 0.002);
        gaussian_misses +=
            usize::from((simulated.number("m_sigma") - theory[1].number("m_sigma")).abs() > 0.05);
    }
    assert!(gaussian_misses >= 4);
}

#[test]
fn monte_carlo_gives_the_reference_values_in_the_samples_that_stay_in_retrieval() {
    let is_simulated = |row: &Row| {
        row.text("signal") == "binomial"
            && row.text("noise") == "modes"
            && row.number("alpha") < [0.12, 0.18][row.number("layers") as usize - 1]
    };
    for row in reference("rs.csv").iter().filter(|row| is_simulated(row)) {
        let size = if row.text("gamma").parse().is_ok_and(|gamma: f64| gamma > 1.0) { 3600 } else { 2000 };
        let scan = stage(0, "mc", row, &["T"]) + "replicas = 2\nburn_in = 30\nsweeps = 30";
        let samples =
            Project::ran(&(network(0, row, "", &format!("N = {size}\nsamples = 16")) + &scan)).samples("s0");
        let stayed: Vec<_> =
            samples.iter().filter(|sample| sample.number("m_sigma") > 0.8 * row.number("m_sigma")).collect();
        assert!(stayed.len() >= 12, "{row:?}");
        for column in ["m_sigma", "m_tau", "q_sigma", "q_tau", "energy"]
            .into_iter()
            .filter(|column| !row.text(column).is_empty())
        {
            let (mean, error) =
                mean_and_error(&stayed.iter().map(|sample| sample.number(column)).collect::<Vec<_>>());
            // Finite-size effects are of order 1/N, with the factor of a susceptibility.
            assert!(
                (mean - row.number(column)).abs() < 4.0 * error + 0.003 && error < 0.01,
                "{column} = {mean} ± {error} in {row:?}"
            );
        }
    }
}

#[test]
fn glasses_meet_their_theory_where_it_is_stable() {
    let project = Project::ran(
        "[stages.glass]\nkind = 'spin-glass'\nsamples = 16\ncases = [\n\
           { N = 800, T = 0.8, h = 0.5 }, { N = 800, T = 1, J0 = 1.5, h = 0.05, bonds = 'bimodal' }, { N = 800, T = 1.5 },\n\
           { N = 200, T = 1.6, spins = 'gaussian' }, { N = 200, T = 1.6, spins = 'gaussian', kappa = -0.5 }, { N = 200, T = 0.5, spins = 'gaussian' },\n]\n\
         [stages.scan]\nkind = 'mc'\ninput = 'glass'\nT = 'T'\nreplicas = 2\nburn_in = 400\nsweeps = 300\n\
         [stages.theory]\nkind = 'rs'\ninput = 'glass'",
    );
    for (simulated, theory) in project.table("scan").iter().zip(project.table("theory")) {
        assert!(theory.number("replicon") > -1e-9);
        // The Gaussian glass is marginal below its transition, where corrections fall only as N^(−2/3).
        let is_marginal = theory.number("replicon") < 1e-9;
        let slack = if is_marginal { 200_f64.powf(-2.0 / 3.0) } else { 2.0 / simulated.number("N") };
        let columns = match theory.text("spins") {
            "ising" => &["energy", "m_sigma", "q_sigma"][..],
            _ => &["energy", "self_overlap"],
        };
        columns.iter().for_each(|column| simulated.assert_near(column, theory.number(column), slack));
    }
}

#[test]
fn the_mean_ground_energy_of_fifteen_bimodal_spins_is_the_published_one() {
    let project = Project::ran(
        "[stages.glass]\nkind = 'spin-glass'\nN = 15\nbonds = 'bimodal'\nsamples = 8000\n[stages.ground]\nkind = 'exact'\ninput = 'glass'\nT = 0",
    );
    let ground = &project.table("ground")[0];
    assert!(ground.error("ground_energy") < 0.001);
    ground.assert_near("ground_energy", -0.6447, 0.0005);
}

#[test]
fn what_cannot_exist_is_an_error_or_a_null() {
    let machine = "[stages.data]\nkind = 'dataset'\nlayers = 1\nN = 20\nK = 8\n[stages.net]\nkind = 'boltzmann'\ninput = 'data'\nK2 = 4\nepsilon = 1\n\
                   [stages.scan]\nkind = 'mc'\ninput = 'net'\nT = [0.1, 5]\n";
    let rows = Project::ran(machine).table("scan");
    assert!(
        rows[0].text("energy").is_empty()
            && rows[0].text("status").contains("positive definite")
            && rows[1].number("energy") < 0.0
    );
    for (addition, cause) in [
        ("cue = 0.5\nstart = 'random'", "`cue` has no effect"),
        ("update = 'tempering'", "remove `update`"),
        ("[stages.theory]\nkind = 'rs'\ninput = 'net'\nT = 1", "sets `epsilon`"),
        (
            "[stages.big]\nkind = 'spin-glass'\nN = 31\n[stages.all]\nkind = 'exact'\ninput = 'big'\nT = 1",
            "up to 30 spins",
        ),
    ] {
        Project::new(&format!("{machine}{addition}")).run(&[]).exits(2, &[cause]);
    }
}

#[test]
fn at_infinite_temperature_every_theory_is_a_paramagnet_without_a_free_energy() {
    for model in [
        "model = { kind = 'spin-glass', J0 = 2 }",
        "model = { kind = 'spin-glass', spins = 'gaussian' }",
        "data = { kind = 'dataset', alpha = 0.05, M = 5, r = 0.7 }\nmodel = { kind = 'coupling', input = 'data', rule = ['supervised', 'unsupervised'] }",
    ] {
        let project =
            Project::ran(&format!("[stages]\n{model}\nrs = {{ kind = 'rs', input = 'model', beta = 0 }}"));
        for row in project.table("rs") {
            assert_eq!(["T", "free_energy", "phase"].map(|column| row.text(column)), ["", "", "paramagnet"]);
            ["m_sigma", "q_sigma", "energy"]
                .into_iter()
                .for_each(|column| row.assert_near(column, 0.0, 1e-15));
        }
    }
}
