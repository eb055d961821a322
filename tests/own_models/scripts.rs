//! A `command` that makes a model.

use super::{HEBB, assert_same, scripted};

const COLUMNS: [&str; 6] = ["K", "T", "m_sigma", "m_sigma_err", "energy", "n_sigma"];

fn side_by_side(data: &str) -> String {
    let chain = "kind = 'mc', T = [0, 0.5], cue = 0.6, burn_in = 3, sweeps = 30, update = ['sequential', 'shuffled', 'parallel']";
    format!(
        "stages.data = {{ kind = 'dataset', K = [5, 8], samples = 2, {data} }}
        stages.hebb = {{ kind = 'coupling', input = 'data', rule = 'storage' }}
        stages.built-in = {{ input = 'hebb', {chain} }}
        stages.scripted = {{ input = 'mine', {chain} }}"
    )
}

#[test]
fn a_script_of_hebbs_rule_gives_the_bits_of_the_built_in_one() {
    let two_layers = "X, Y = load('archetypes', 70), load('archetypes_bar', 45)
L = (70 * 45) ** 0.5
save('couplings', [[sum(x[i] * y[k] for x, y in zip(X, Y)) / L for k in range(45)] for i in range(70)])";
    for (data, script) in [("layers = 1, N = 75", HEBB), ("N = 70, N_bar = 45", two_layers)] {
        let project = scripted(&side_by_side(data), "input = 'data'\nmakes = 'coupling'", script);
        project.run(&[]).ok();
        assert_same(&project.samples("built-in"), &project.samples("scripted"), &COLUMNS);
    }
}

#[test]
fn a_ring_of_edges_in_a_field_has_the_energy_of_its_transfer_matrix() {
    let script = "N = params['size']
save('edges', [[i, (i + 1) % N, 1] for i in range(N)])
save('fields', [[0.2]] * N)";
    let chain = "stages.chain = { kind = 'mc', input = 'mine', T = '300 / N', burn_in = 200, sweeps = 2000 }";
    let project = scripted(chain, "makes = 'coupling'\nparams = { size = [200, 300] }", script);
    project.run(&[]).ok();
    let log_largest_eigenvalue = |beta: f64| {
        let root = ((0.2 * beta).sinh().powi(2) + (-4.0 * beta).exp()).sqrt();
        beta + ((0.2 * beta).cosh() + root).ln()
    };
    let rows = project.table("chain");
    assert_eq!(rows.len(), 2);
    for row in rows {
        assert_eq!(row.number("N"), row.number("size"));
        let beta = 1.0 / row.number("T");
        let energy = (log_largest_eigenvalue(beta - 1e-5) - log_largest_eigenvalue(beta + 1e-5)) / 2e-5;
        row.assert_near("energy", energy, 0.0);
    }
}

#[test]
fn scripts_follow_one_another_and_a_search_runs_through_them() {
    let patterns =
        "save('archetypes', [[random.choice([-1, 1]) for _ in range(30)] for _ in range(params['P'])])";
    let project = scripted(
        "stages.scripted = { kind = 'command', input = 'mine', run = ['python3', 'hebb.py'], makes = 'coupling' }
        stages.hebb = { kind = 'coupling', input = 'mine', rule = 'storage' }
        stages.step = { kind = 'one-step', input = 'scripted' }
        stages.load = { kind = 'threshold', input = 'step', along = 'P', y = 'm_sigma', level = 0.8 }",
        "makes = 'dataset'\nsamples = 2\nparams = { P = { search = [2, 64], scale = 'log' } }",
        &patterns.replace("params['P']", "round(params['P'])"),
    );
    project.write("hebb.py", format!("{}{HEBB}", super::PRELUDE));
    project.plan();
    project.run(&[]).ok();
    let scripted = project.samples("step");
    assert!((5.0..40.0).contains(&project.table("load")[0].number("P")));
    project.edit("input = 'scripted'", "input = 'hebb'");
    project.run(&[]).ok();
    assert_same(&scripted, &project.samples("step"), &["P", "K", "m_sigma"]);
}

#[test]
fn an_export_says_why_its_cells_failed() {
    let project = scripted("", "makes = 'coupling'", "raise ValueError('no such rule')");
    project.call(&["export", "p.toml", "mine"]).exits(1, &["no such rule"]);
}
