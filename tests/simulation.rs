//! What `mc` and `exact` say of their own values: which are exact, and whether they are in equilibrium.

use crate::project::{Project, Row};

const HOPFIELD: &str = "data = { kind = 'dataset', layers = 1, N = 200, K = 6 }\n\
                        model = { kind = 'coupling', input = 'data', rule = 'storage' }";

fn glass(settings: &str) -> String {
    format!("model = {{ kind = 'spin-glass', {settings} }}")
}

fn project(model: &str, settings: &str) -> Project {
    Project::new(&format!("[stages]\n{model}\nrun = {{ kind = 'mc', input = 'model', {settings} }}\n"))
}

fn table(model: &str, settings: &str) -> Vec<Row> {
    let project = project(model, settings);
    project.run(&[]).ok();
    project.table("run")
}

fn summary(project: &Project) -> String {
    let finished = project.call(&["run", "p.toml"]).ok();
    finished.stdout + &finished.stderr
}

#[test]
fn a_frozen_chain_is_exact_only_if_nothing_was_random() {
    let error = |settings: &str| table(HOPFIELD, settings)[0].text("m_sigma_err").to_owned();
    assert_eq!(error("T = 0"), "0");
    assert_eq!(error("T = 0, every = 10"), "0");
    for random in ["cue = 0.8", "cue = 0.8, replicas = 4", "start = 'random'", "update = 'shuffled'"] {
        assert_eq!(error(&format!("T = 0, {random}")), "", "{random}");
    }
    assert_eq!(error("T = 0.01, cue = 0.8"), "");
    assert!(table(&glass("N = 64"), "T = 0, replicas = 4")[0].error("energy") > 0.0);
}

#[test]
fn the_overlap_of_two_stuck_replicas_has_an_unknown_error() {
    let row = table(&glass("N = 512"), "T = 0.05, burn_in = 200, replicas = 2").remove(0);
    assert!(row.error("energy") > 0.0 && row.text("q2_sigma_err").is_empty(), "{row:?}");
}

#[test]
fn single_steps_need_no_room_for_couplings_and_give_the_same_with_them() {
    let project = Project::new(
        "[stages]\n\
         data = { kind = 'dataset', N = 2000, K = 20, M = 60, r = 0.2, samples = 2 }\n\
         model = { kind = 'coupling', input = 'data', rule = 'unsupervised' }\n\
         step = { kind = 'one-step', input = 'model', target = [0, 7] }\n",
    );
    let overlaps = || Vec::from_iter(project.samples("step").iter().map(|row| row.number("m_tau")));
    project.run(&["--memory", "20MB"]).ok();
    let unbuilt = overlaps();
    assert!(unbuilt.len() == 4 && unbuilt.iter().all(|m| 0.2 < *m && *m < 0.99), "{unbuilt:?}");

    std::fs::remove_dir_all(project.path(".hebbflow")).unwrap();
    project.edit("step =", "run = { kind = 'mc', input = 'model', T = 0 }\nstep =");
    project.run(&["--memory", "20MB"]).exits(2, &["memory"]);
    project.run(&[]).ok();
    assert_eq!(overlaps(), unbuilt);
}

#[test]
fn a_winner_is_kept_only_where_samples_agree() {
    let samples = HOPFIELD.replace("K = 6", "K = 6, samples = 12");
    assert_eq!(table(&samples, "T = 0, target = 3")[0].text("winner_sigma"), "3");
    assert_eq!(table(&samples, "T = 0, start = 'random'")[0].text("winner_sigma"), "");
}

#[test]
fn the_targets_row_among_all_patterns_is_what_the_target_alone_gives() {
    for settings in ["T = 0.7, target = 2, replicas = 3", "T = 0.7, target = 2, replicas = 3, every = 25"] {
        let alone = table(HOPFIELD, settings);
        let mut all = table(HOPFIELD, &format!("{settings}, patterns = 'all'"));
        all.retain(|row| row.text("pattern") == "2");
        assert_eq!(all.len(), alone.len());
        for (among, alone) in all.iter().zip(&alone) {
            for column in ["m_sigma", "m_sigma_err", "q2_sigma", "q2_sigma_err", "energy", "winner_sigma"] {
                assert_eq!(among.text(column), alone.text(column), "{column} with {settings}");
            }
        }
    }
}

/// Every state is then as likely as any other.
#[test]
fn beta_may_be_zero() {
    for update in ["sequential", "parallel", "tempering"] {
        let rows =
            table(&glass("N = 16, h = 5"), &format!("beta = [0, 0.1], sweeps = 4000, update = '{update}'"));
        let row = rows.iter().find(|row| row.number("beta") == 0.0).unwrap();
        assert_eq!(row.text("T"), "");
        row.assert_near("m_sigma", 0.0, 0.0);
        row.assert_near("m2_sigma", 1.0 / 16.0, 0.0);
    }
    let gaussian = table(&glass("N = 16, spins = 'gaussian', kappa = [0.5, 1]"), "beta = 0, sweeps = 1000");
    gaussian[0].assert_near("self_overlap", 2.0, 0.0);
    assert!(gaussian[1].text("energy").is_empty() && gaussian[1].text("status").contains("without bound"));
    assert!(gaussian[1].text("autocorrelation").is_empty());
}

/// So hot a machine's visible units, and its energy, are pure noise. Only its hidden units wander, if slowly stepped.
#[test]
fn drift_is_seen_where_the_energy_has_none() {
    let drifting = |step: f64| {
        let machine = format!(
            "data = {{ kind = 'dataset', layers = 1, N = 100, K = 1000 }}\n\
             model = {{ kind = 'boltzmann', input = 'data', dt = {step} }}"
        );
        let rows = table(&machine, "T = 1e6, sweeps = 400, patterns = 'all'");
        rows.iter().filter(|row| row.number("drift") > 3.5).count()
    };
    // Over many seeds, 9 in 100 units that wander pass that bound, so 90 ± 9 are expected.
    assert!(drifting(1e-5) >= 60 && drifting(10.0) <= 2, "{} and {}", drifting(1e-5), drifting(10.0));
}

#[test]
fn the_summary_and_the_report_name_the_points_that_drift() {
    let project = project(&glass("N = 256, samples = 64"), "T = [0.4, 2], burn_in = 20, replicas = 2");
    let said = summary(&project);
    assert!(said.contains("at T = 0.4, `energy` still falls") && !said.contains("at T = 2"), "{said}");
    assert!(std::fs::read_to_string(project.path("results/p/report.html")).unwrap().contains("still falls"));
}

#[test]
fn points_in_equilibrium_are_seldom_named() {
    for samples in [1, 3, 8] {
        let model = glass(&format!("N = 16, samples = {samples}, seed = {{ from = 1, to = 200, step = 1 }}"));
        let said = summary(&project(&model, "T = 1, burn_in = 100, replicas = 2"));
        assert!(said.matches("still").count() <= 4, "{said}");
    }
}

#[test]
fn the_burn_in_is_automatic_for_warm_glasses_and_gives_what_typing_it_would() {
    let model = glass("N = 48, samples = 64");
    let rows = table(&model, "T = [0, 0.4]");
    assert_eq!((rows[0].text("burn_in"), rows[0].text("max_burn_in")), ("100", ""));
    let chosen = rows[1].number("burn_in");
    assert!(chosen > 100.0);
    assert_eq!(
        table(&model, &format!("T = 0.4, burn_in = {chosen}"))[0].text("energy"),
        rows[1].text("energy")
    );
    assert_eq!(table(&model, "T = 0.4, every = 50")[0].text("burn_in"), "100");
    assert!(table(&glass("N = 8"), "T = 3, sweeps = 100_000")[0].number("burn_in") >= 800.0);
}

#[test]
fn auto_may_stand_in_a_sweep_or_in_params() {
    let model = glass("N = 48, samples = 16");
    let automatic = table(&model, "T = 0.4").remove(0);
    let swept = table(&model, "T = 0.4, burn_in = [3, 'auto']");
    let energy =
        |burn_in: &str| swept.iter().find(|row| row.text("burn_in") == burn_in).unwrap().text("energy");
    assert!(energy("auto") == automatic.text("energy") && energy("3") != energy("auto"));
    let project = project(&model, "T = 0.4, burn_in = 'wait'");
    project.edit("[stages]", "[params]\nwait = 'auto'\n[stages]");
    project.run(&[]).ok();
    assert_eq!(project.table("run")[0].text("energy"), automatic.text("energy"));
}

/// In the large network m ← tanh(m/T), which for small m is a decay by 1/T in each step.
#[test]
fn a_series_of_replicas_that_share_a_cue_can_be_fitted() {
    let project = Project::ran(
        "[stages]\ndata = { kind = 'dataset', layers = 1, N = 100_000, K = 1 }\n\
         model = { kind = 'coupling', input = 'data', rule = 'storage' }\n\
         run = { kind = 'mc', input = 'model', T = 1.5, update = 'parallel', cue = 0.05, replicas = 16, burn_in = 0, sweeps = 8, every = 1 }\n\
         it = { kind = 'fit', input = 'run', x = 'sweep', y = 'm_sigma', model = 'a * k^sweep', guess = { a = 0.1, k = 0.5 } }",
    );
    project.table("it")[0].assert_near("k", 1.0 / 1.5, 0.0);
}

#[test]
fn past_its_bound_the_values_are_null_and_a_larger_bound_goes_on_from_there() {
    let project = project(&glass("N = 256, samples = 16"), "T = 0.4, max_burn_in = 400");
    assert_eq!(project.run(&[]).ok().computed(), "model 16, run 48");
    let row = project.table("run").remove(0);
    assert!(row.text("energy").is_empty() && row.text("status").contains("tempering"), "{row:?}");
    project.edit("400", "500");
    assert_eq!(project.run(&[]).ok().computed(), "run 16");
    assert_eq!(project.table("run")[0].text("burn_in"), "500");
}

/// Gaussian bonds have e = −(1 − ⟨q²⟩)/2T in equilibrium.
#[test]
fn a_ladder_shares_one_burn_in_which_reaches_equilibrium() {
    let project = Project::ran(
        "[stages]\nmodel = { kind = 'spin-glass', N = 48, samples = 100 }\n\
         run = { kind = 'mc', input = 'model', T = { from = 0.3, to = 1.2, points = 7 }, update = 'tempering', replicas = 2 }\n\
         it = { kind = 'derive', input = 'run', columns = { gap = 'energy + (1 - q2_sigma) / (2 * T)' } }",
    );
    let rows = project.table("it");
    for row in &rows {
        assert_eq!(row.text("burn_in"), rows[0].text("burn_in"));
        row.assert_near("gap", 0.0, 0.0);
    }
}

#[test]
fn the_rungs_of_a_ladder_share_their_settings_and_a_lone_one_has_no_swaps() {
    let model = glass("N = 16");
    for setting in ["sweeps = 'round(100 / T)'", "burn_in = 'if(T < 0.5, 200, 100)'"] {
        let project = project(&model, &format!("T = [0.3, 0.4, 0.6, 1], update = 'tempering', {setting}"));
        project.run(&[]).exits(2, &["cannot vary along it"]);
    }
    let row = table(&model, "T = 0.8, update = 'tempering'").remove(0);
    assert!(
        row.text("round_trips").is_empty() && row.text("status").contains("nothing was tempered"),
        "{row:?}"
    );
}

#[test]
fn retrieval_is_no_equilibrium_until_the_archetype_is_forgotten() {
    let rows = table(HOPFIELD, "T = [0.3, 1.5], burn_in = 'auto', max_burn_in = 800");
    assert!(rows[0].text("status").contains("not in equilibrium"), "{:?}", rows[0]);
    rows[1].assert_near("m_sigma", 0.0, 0.0);
    let two_layers = HOPFIELD.replace("layers = 1, ", "");
    project(&two_layers, "T = 1, burn_in = 'auto', clamp = 'tau'").run(&[]).exits(2, &["a clamped layer"]);
}

#[test]
fn a_ferromagnet_that_is_stuck_against_its_field_is_null_unless_it_is_tempered() {
    let project = Project::ran(
        "[stages]\nmagnet = { kind = 'spin-glass', N = 20, J0 = 2, h = 0.05, samples = 32 }\n\
         plain = { kind = 'mc', input = 'magnet', T = 0.4, max_burn_in = 3200 }\n\
         tempered = { kind = 'mc', input = 'magnet', T = [0.4, 0.6, 0.9, 1.3, 2], update = 'tempering' }\n\
         truth = { kind = 'exact', input = 'magnet', T = 0.4 }",
    );
    assert!(project.table("plain")[0].text("status").contains("not in equilibrium"));
    project.table("tempered")[0].assert_near("m_sigma", project.table("truth")[0].number("m_sigma"), 0.0);
}

#[test]
fn an_expression_reads_an_unset_burn_in_and_a_fit_the_cue_as_it_was_rounded() {
    let project = Project::ran(
        "[stages]\ndata = { kind = 'dataset', layers = 1, N = 20, K = 1 }\nnet = { kind = 'coupling', input = 'data', rule = 'storage' }\n\
         long = { kind = 'mc', input = 'net', T = 1, sweeps = '2 * burn_in' }\n\
         cued = { kind = 'mc', input = 'net', T = 0, cue = [0.04, 0.16, 0.24, 0.36], burn_in = 0, sweeps = 1, every = 1 }\n\
         line = { kind = 'fit', input = 'cued', where = 'sweep == 0', model = 'linear', x = 'cue', y = 'm_sigma' }",
    );
    assert_eq!(project.table("long")[0].number("sweeps"), 200.0);
    assert!((project.table("line")[0].number("slope") - 1.0).abs() < 1e-9);
}
