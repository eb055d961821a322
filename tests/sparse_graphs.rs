//! `spin-glass` on lattices and random regular graphs.

use crate::arrays::from_npy;
use crate::project::Project;

fn pipeline(glass: &str, stages: &str) -> String {
    format!("[stages]\nglass = {{ kind = 'spin-glass', {glass} }}\n{stages}")
}

/// Above its transition, a large random graph is a tree, on which each bond has ⟨Jσσ⟩ = tanh(1/T).
#[test]
fn a_warm_regular_graph_has_the_energy_of_a_tree() {
    let glass = "graph = 'regular', N = 4000, degree = 3, bonds = ['bimodal', 'uniform'], samples = 16";
    let project =
        Project::ran(&pipeline(glass, "run = { kind = 'mc', input = 'glass', T = 2.5, burn_in = 100 }"));
    for row in project.table("run") {
        row.assert_near("energy", -1.5 * 0.4_f64.tanh(), 0.0);
        assert!(row.error("energy") < 0.002);
    }
}

#[test]
fn exported_edges_give_the_same_model() {
    let exact = "exact = { kind = 'exact', input = 'glass', T = 1.3 }";
    let project = Project::ran(&pipeline("graph = 'square', side = 4", exact));
    let built_in = project.table("exact")[0].number("free_energy");
    project.call(&["export", "p.toml", "glass", "--out", "out"]).ok();
    project.edit(
        "'spin-glass', graph = 'square', side = 4",
        "'coupling-file', path = 'out/edges-0.npy', format = 'edges'",
    );
    project.run(&[]).ok();
    assert!((project.table("exact")[0].number("free_energy") - built_in).abs() < 1e-12);
}

#[test]
fn no_processor_changes_a_bit() {
    let run = "run = { kind = 'mc', input = 'glass', T = [1, 1.5, 2], update = ['tempering', 'random', 'parallel'], replicas = 2, burn_in = 5, sweeps = 20 }";
    for graph in ["graph = 'cubic', side = [5, 10]", "graph = 'regular', N = 300, degree = 5"] {
        let glass = format!("{graph}, bonds = ['bimodal', 'gaussian'], samples = 2");
        Project::ran(&pipeline(&glass, run)).assert_same_on_every_processor();
    }
}

#[test]
fn what_cannot_be_is_refused() {
    for (glass, stages, words) in [
        ("graph = 'cubic'", "", "needs `side`"),
        ("graph = 'regular', N = 10", "", "needs `degree`"),
        ("graph = 'regular', N = 9, degree = 3", "", "even"),
        ("graph = 'regular', N = 4, degree = 4", "", "degree"),
        ("graph = 'square', side = 4, N = 20", "", "`N`"),
        ("graph = 'square', side = 4, J0 = 1", "", "`J0`"),
        ("N = 16, side = 4", "", "`side`"),
        ("graph = 'square', side = 4, spins = 'gaussian'", "", "complete graph"),
        (
            "graph = 'square', side = 4",
            "theory = { kind = 'rs', input = 'glass', T = 1 }",
            "no built-in theory",
        ),
    ] {
        Project::assert_refused(&pipeline(glass, stages), words);
    }
}

#[test]
fn exported_edges_count_within_their_layers() {
    let project = Project::new(
        "[stages]\ndata = { kind = 'dataset', N = 100, K = 1 }\n\
         net = { kind = 'coupling', input = 'data', rule = 'storage', g = { sigma_sigma = 1 }, dilution = 0.99 }",
    );
    project.call(&["export", "p.toml", "net", "--out", "out"]).ok();
    for name in ["edges", "edges_sigma_sigma"] {
        let (_, numbers) = from_npy::<f64>(&project.files("out")[&format!("{name}-0.npy")]);
        let largest = numbers.chunks(3).map(|row| row[0].max(row[1])).fold(0.0, f64::max);
        assert!((80.0..100.0).contains(&largest), "{name}: {largest}");
    }
}
