//! Fields, ramps, chosen times, two-time overlaps and histograms, as a pipeline asks for them.

use crate::project::{Project, Row};

const HOPFIELD: &str = "data = { kind = 'dataset', layers = 1, N = 400, K = 3, samples = 32 }
    model = { kind = 'coupling', input = 'data', rule = 'storage' }";
const FREE_SPINS: &str = "model = { kind = 'spin-glass', N = 400, bonds = 'uniform', J0 = 0, samples = 32 }";

fn pipeline(model: &str, settings: &str) -> String {
    format!("[stages]\n{model}\nrun = {{ kind = 'mc', input = 'model', {settings} }}\n")
}

fn table(model: &str, settings: &str) -> Vec<Row> {
    Project::ran(&pipeline(model, settings)).table("run")
}

#[test]
fn free_spins_follow_both_ramps_at_the_chosen_times() {
    let rows = table(FREE_SPINS, "ramp = { T = '2 - t/50', field = 'sin(t/10)' }, times = [1, 15, 47, 80]");
    assert_eq!(Vec::from_iter(rows.iter().map(|row| row.text("sweep"))), ["1", "15", "47", "80"]);
    for row in rows {
        let sweep = row.number("sweep");
        assert!((row.number("ramp_T") - (2.0 - sweep / 50.0)).abs() < 1e-12);
        row.assert_near("m_sigma", ((sweep / 10.0).sin() / row.number("ramp_T")).tanh(), 0.0);
    }
}

/// A free spin remembers its state only until it is drawn, and N draws miss it with the chance (1 − 1/N)^N.
#[test]
fn random_updates_forget_at_the_rate_of_one_a_sweep() {
    for row in table(FREE_SPINS, "T = 1, update = 'random', since = 5, times = [5, 6, 7, 9]") {
        row.assert_near("c_sigma", (1.0 - 1.0 / 400.0_f64).powf(400.0 * (row.number("sweep") - 5.0)), 0.0);
    }
}

#[test]
fn a_mixture_of_three_overlaps_each_by_a_half() {
    let rows = table(HOPFIELD, "T = 0, mixture = [0, 1, 2], patterns = 'all', times = [0]");
    assert_eq!(rows.len(), 3);
    rows.iter().for_each(|row| row.assert_near("m_sigma", 0.5, 0.0));
}

#[test]
fn a_histogram_that_is_wider_than_any_number_is_null() {
    let project = Project::new(
        "[stages]\nt = { kind = 'table-file', path = 't.csv', axes = 'sample' }\n\
         h = { kind = 'histogram', input = 't', of = 'y', bins = 4 }",
    );
    project.write("t.csv", "sample,y\n0,-1e308\n1,1e308\n");
    project.run(&[]).ok();
    assert!(project.table("h")[0].text("status").contains("set `range`"));
}

#[test]
fn a_histogram_keeps_the_whole_ground_state_at_the_end_of_its_range() {
    let lattice = "model = { kind = 'spin-glass', graph = 'square', side = 4, bonds = 'uniform' }";
    let rows = table(
        lattice,
        "T = 1, burn_in = 1000, sweeps = 2000, histogram = { of = 'energy', range = [-2, 0], bins = 8 }",
    );
    let total: f64 = rows.iter().map(|row| 0.25 * row.number("density")).sum();
    assert!((total - 1.0).abs() < 1e-9 && rows[0].number("density") > 3.9, "{rows:?}");
}

#[test]
fn a_file_s_histogram_finds_a_rounded_lattice_and_a_narrow_spread() {
    let histogram = |values: Vec<String>| {
        let project = Project::new(
            "[stages]\nt = { kind = 'table-file', path = 't.csv', axes = 'sample' }\n\
             h = { kind = 'histogram', input = 't', of = 'y', bins = 7 }",
        );
        let lines: String = values.iter().enumerate().map(|(sample, y)| format!("{sample},{y}\n")).collect();
        project.write("t.csv", format!("sample,y\n{lines}"));
        project.run(&[]).ok();
        Vec::from_iter(project.table("h").iter().map(|row| row.number("density")))
    };
    let flat = histogram((0..15).map(|step| format!("{:.4}", f64::from(step) / 15.0)).collect());
    assert!(flat.iter().all(|density| (density - 1.0).abs() < 0.01), "{flat:?}");
    let far = histogram((0..=700).map(|step| (1e9 + f64::from(step) / 700.0).to_string()).collect());
    assert!(far.iter().all(|density| (density - 1.0).abs() < 0.02), "{far:?}");
}

/// The magnetisation of free spins has the variance 1/N, and so has their overlap.
#[test]
fn histograms_over_sweeps_and_over_samples_are_densities_with_the_right_width() {
    let text = pipeline(FREE_SPINS, "T = 1, replicas = 3, burn_in = 1, histogram = { of = 'q_sigma', bins = 40, range = [-0.4, 0.4] }")
        + "once = { kind = 'mc', input = 'model', T = 1, burn_in = 1, sweeps = 1, trials = 100 }
        pooled = { kind = 'histogram', input = 'once', of = 'm_sigma', over = ['trial'], bins = 40, range = [-0.4, 0.4] }";
    let project = Project::ran(&text);
    for stage in ["run", "pooled"] {
        let rows = project.table(stage);
        let total: f64 = rows.iter().map(|row| 0.02 * row.number("density")).sum();
        assert!((total - 1.0).abs() < 1e-9, "{stage}: {total}");
        for row in rows.iter().filter(|row| row.number("bin").abs() < 0.1) {
            let normal = (-200.0 * row.number("bin").powi(2)).exp() * (200.0 / std::f64::consts::PI).sqrt();
            row.assert_near("density", normal, 0.06);
        }
    }
}

#[test]
fn the_energies_of_one_lattice_make_a_histogram_without_teeth_and_with_errors() {
    let lattice = "model = { kind = 'spin-glass', graph = 'square', side = 8, bonds = 'uniform' }";
    let settings =
        "T = 5, burn_in = 100, sweeps = 20000, histogram = { of = 'energy', range = [-2, 1], bins = 77 }";
    let rows = table(lattice, settings);
    assert_eq!((rows[0].number("density"), rows[0].error("density")), (0.0, 0.0));
    assert!(
        rows.iter()
            .filter(|row| (row.number("bin") + 0.43).abs() < 0.15)
            .all(|row| row.number("density") > 1.0)
    );
    assert_eq!(rows.len(), 77);
    for (found, typed) in rows.iter().zip(table(lattice, &settings.replace("77", "77, step = 0.0625"))) {
        assert_eq!(found.text("density"), typed.text("density"));
    }
}

#[test]
fn no_processor_changes_a_bit() {
    let settings = "update = ['sequential', 'random', 'parallel'], ramp = { T = '1 - t/50', field = 't/100' }, since = 3, times = [3, 10, 40]";
    Project::ran(&pipeline(HOPFIELD, settings)).assert_same_on_every_processor();
}

#[test]
fn settings_that_contradict_each_other_or_the_model_are_refused() {
    for (model, settings, words) in [
        (HOPFIELD, "T = 1, times = [5], every = 2", "remove one"),
        (HOPFIELD, "T = 1, times = [5], burn_in = 10", "within the burn-in"),
        (HOPFIELD, "T = 1, times = [5], since = 6", "lower `since`"),
        (HOPFIELD, "T = 1, ramp = { T = '2 - t/500' }", "also has T = 1"),
        (HOPFIELD, "ramp = { T = '1 - t/100' }", "at t = 101"),
        (HOPFIELD, "T = [1, 2], update = 'tempering', ramp = { field = 't' }", "remove `ramp`"),
        (HOPFIELD, "T = [1, 2], update = 'tempering', since = 0", "remove `since`"),
        (HOPFIELD, "T = 1, mixture = [0, 3]", "K = 3"),
        (HOPFIELD, "T = 1, start = 'random', mixture = [0, 1, 2]", "no effect"),
        (HOPFIELD, "T = 1, start = 'feature'", "features"),
        (HOPFIELD, "T = 1, histogram = { of = 'q_sigma' }", "`replicas`"),
        (HOPFIELD, "T = 1, histogram = { of = 'energy' }", "`range`"),
        (FREE_SPINS, "T = 1, start = 'mixture'", "no patterns"),
        (FREE_SPINS, "T = 1, field = 1, field_along = 'archetype'", "patterns"),
    ] {
        Project::assert_refused(&pipeline(model, settings), words);
    }
}

#[test]
fn replicas_that_find_different_patterns_each_have_their_own_largest_overlap() {
    let project = Project::ran(
        "[stages]\ndata = { kind = 'dataset', layers = 1, N = 200, K = 2 }\nnet = { kind = 'coupling', input = 'data', rule = 'storage' }\n\
         run = { kind = 'mc', input = 'net', T = 0.2, start = 'random', replicas = 16 }",
    );
    let row = project.table("run").remove(0);
    assert!(row.number("m_max_sigma") > 0.99 && row.number("m_abs_sigma") < 0.9, "{row:?}");
}

#[test]
fn the_area_under_a_relaxation_has_the_error_of_its_replicas_however_its_sweeps_are_asked_for() {
    let error = |sweeps: &str| {
        let project = Project::ran(&format!(
            "[stages]\ndata = {{ kind = 'dataset', layers = 1, N = 200, K = 2 }}\nnet = {{ kind = 'coupling', input = 'data', rule = 'storage' }}\n\
             run = {{ kind = 'mc', input = 'net', T = 2, replicas = 64, {sweeps} }}\n\
             it = {{ kind = 'derive', input = 'run', over = ['sweep'], columns = {{ area = 'sum(m_sigma)' }} }}"
        ));
        project.table("it")[0].error("area")
    };
    let ratio =
        error("burn_in = 0, sweeps = 30, every = 1") / error("times = { from = 0, to = 30, step = 1 }");
    assert!((ratio - 1.0).abs() < 1e-3, "{ratio}");
}
