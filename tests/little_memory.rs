//! Models that have a way to fit in `--memory` are not refused, and give the same results.

use crate::project::Project;

/// `memory` is less than the usual way needs.
fn assert_fits(pipeline: &str, stage: &str, memory: f64) {
    let project = Project::new(pipeline);
    let usual = project.plan().json()["stages"][stage]["bytes"].as_f64().unwrap();
    assert!(usual > memory, "{usual}");
    project.run(&["--memory", &memory.to_string()]).ok();
    project.assert_equals_cold_run();
}

#[test]
fn steps_do_without_couplings_that_would_be_quicker_but_too_large() {
    let pipeline = "[stages]\n\
        data = { kind = 'dataset', layers = 1, N = 3000, K = 400 }\n\
        model = { kind = 'coupling', input = 'data', rule = 'storage' }\n\
        step = { kind = 'one-step', input = 'model', target = { from = 0, to = 39, points = 40 } }\n";
    assert_fits(pipeline, "step", 5e6);
}

#[test]
fn unsupervised_couplings_stay_factors_where_their_matrix_is_too_large() {
    for (sizes, settings) in [
        ("N = 2000", "links = [{ from = 0, to = 1, weight = 0.5 }]"),
        ("layers = 3, N = 1200", "g = { sigma_tau = 1, tau_phi = 0.7, phi_phi = 0.3 }"),
    ] {
        let pipeline = format!(
            "[stages]\n\
             data = {{ kind = 'dataset', {sizes}, K = 12, M = 70, r = 0.4 }}\n\
             model = {{ kind = 'coupling', input = 'data', rule = 'unsupervised', {settings} }}\n\
             recall = {{ kind = 'mc', input = 'model', T = [0, 0.4], burn_in = 2, sweeps = 8 }}\n"
        );
        assert_fits(&pipeline, "recall", 7e7);
    }
}

/// The overlaps of all pairs of its patterns would take 3.2 GB.
#[test]
fn a_linked_machine_needs_little_more_than_its_links() {
    for second in [4, 19_996] {
        let project = Project::new(&format!(
            "[stages]\n\
             data = {{ kind = 'dataset', layers = 1, N = 64, K = 20_000 }}\n\
             machine = {{ kind = 'boltzmann', input = 'data', K2 = {second}, epsilon = 0.02 }}\n\
             run = {{ kind = 'mc', input = 'machine', T = 1, burn_in = 2, sweeps = 8 }}\n"
        ));
        let arguments = ["run", "p.toml", "--jobs", "1", "--memory", "100MB"];
        project.in_shell(&["sh"], "ulimit -v 1500000; exec \"$@\"", &arguments).ok();
        assert!(project.table("run")[0].number("energy").is_finite());
    }
}
