//! Long sweeps of quick kinds are held and stored in blocks. They must give what single cells give.

use std::collections::BTreeSet;

use crate::other_build::Build;
use crate::project::{Project, Row};

/// The dataset's settings, and then the stages below it.
fn pipeline(data: &str, below: &str) -> String {
    format!("[stages.data]\nkind = 'dataset'\n{data}\n{below}")
}

const SNR: &str = r#"
[stages.weights]
kind = "coupling"
input = "data"
rule = "supervised"

[stages.out]
kind = "snr"
input = "weights"
"#;

const SWEEP: &str = "alpha = 0.06\nM = 100\nr = { from = 0.05, to = 0.95, step = 1e-4 }";

fn stored_cells(project: &Project) -> u64 {
    project.upkeep(&["stats"])["cells"].as_u64().unwrap()
}

/// Cases keep a stage out of blocks, even if only one is left.
#[track_caller]
fn assert_blocks_equal_single_cells(data: &str, below: &str) {
    let in_blocks = Project::new(&pipeline(data, below));
    let one_case = "cases = [{ shared = false }, { shared = true }]\nwhere = 'not shared'";
    let apart = Project::new(&pipeline(&format!("{data}\n{one_case}"), below));
    let counts = [&in_blocks, &apart].map(|project| project.run(&[]).ok().computed());
    assert_eq!(counts[0], counts[1]);
    assert!(stored_cells(&in_blocks) < stored_cells(&apart));
    for stage in ["data", "out"] {
        let without_case = |mut row: Row| row.0.remove("shared").map(|_| row).unwrap();
        assert!(
            in_blocks.table(stage).into_iter().eq(apart.table(stage).into_iter().map(without_case)),
            "{stage}"
        );
    }
    let cold = in_blocks.results("results/p");
    assert_eq!(in_blocks.run(&[]).ok().computed(), "");
    assert!(in_blocks.results("results/p") == cold);
}

#[test]
fn blocks_give_the_rows_of_single_cells_along_any_number() {
    for data in [
        "alpha = 0.06\nM = 100\nr = { from = 0.05, to = 1, points = 2500 }",
        "lambda = { from = 0, to = 0.2, points = 50 }\nrho = { from = 0, to = 2, points = 50 }\ngamma = 2",
        "alpha = 0.1\nM = { from = 1, to = 700, step = 1 }\nr = 0.3\nr_bar = [0.2, 0.3]\ngamma = [1, 2]",
        "alpha = { from = 0.01, to = 0.2, points = 900 }\nlayers = [1, 2, 3]\nM = 5\nrho = 'alpha * 3'",
        "alpha = 0.05\nM = 20\nrho = { from = 0, to = 2, points = 70 }\nr_bar = { from = 0.1, to = 1, points = 30 }",
        "alpha = 0.05\nrho = 0.3\nM = { from = 1, to = 2100, step = 1 }",
        "N = 50\nalpha = { from = 0.05, to = 0.5, points = 2100 }\nrho = 0.5",
    ] {
        assert_blocks_equal_single_cells(data, SNR);
    }
}

#[test]
fn the_stages_below_a_block_may_sweep_filter_and_read_its_numbers() {
    let data = "alpha = 0.06\nM = 9\nr = { from = 0.05, to = 1, points = 2100 }";
    for (old, new) in [
        ("rule = \"supervised\"", "rule = ['storage', 'unsupervised']\ng = { sigma_tau = [0, 1] }"),
        ("rule = \"supervised\"", "rule = 'supervised'\ng = { sigma_sigma = 'rho' }"),
        ("kind = \"snr\"", "kind = 'snr'\nsignal = ['gaussian', 'binomial']"),
        ("kind = \"snr\"", "kind = 'snr'\nwhere = 'r > 0.5'"),
        ("kind = \"snr\"", "kind = 'rs'\nT = 0.1\nwhere = 'r > 0.99'"),
    ] {
        assert_blocks_equal_single_cells(data, &SNR.replace(old, new));
    }
}

#[test]
fn an_edit_computes_only_the_blocks_that_it_touches() {
    let project = Project::new(&pipeline(SWEEP, SNR));
    assert_eq!(project.plan().computed(), "data 9001, weights 9001, out 9001");
    assert_eq!(project.run(&[]).ok().computed(), "data 9001, weights 9001, out 9001");

    project.edit("from = 0.05", "from = 0.0499");
    let plan = project.plan();
    assert!(plan.stdout.contains("r changed from 9001 values"), "{}", plan.stdout);
    let run = project.run(&[]).ok();
    assert_eq!(plan.computed(), run.computed());
    let counts = &run.json()["stages"]["out"];
    let computed = counts["computed"].as_u64().unwrap();
    assert!((1..=4096).contains(&computed) && counts["cached"] == 9002 - computed, "{counts}");

    project.edit("supervised", "unsupervised");
    assert_eq!(project.run(&[]).ok().computed(), "weights 9002, out 9002");
    project.edit("alpha = 0.06", "lambda = 0.06");
    assert_eq!(project.run(&[]).ok().computed(), "");
    project.assert_equals_cold_run();
}

/// The two sweeps share their first point and their length.
#[test]
fn a_block_is_keyed_by_all_its_points() {
    let listed = |changed: f64| {
        let values = (1..=2100).map(|step| if step == 1500 { changed } else { f64::from(step) });
        pipeline(&format!("alpha = 0.06\nrho = {:?}", Vec::from_iter(values)), SNR)
    };
    let project = Project::ran(&listed(1500.0));
    project.write("p.toml", listed(1500.5));
    assert_ne!(project.run(&[]).ok().computed(), "");
    project.assert_equals_cold_run();
}

#[test]
fn a_costly_cell_has_one_key_below_a_block_and_below_a_single_point() {
    let below = SNR.replace("kind = \"snr\"", "kind = 'rs'\nT = 0.1\nwhere = 'r >= 0.9498'");
    let project = Project::ran(&pipeline(SWEEP, &below));
    project.edit("from = 0.05", "from = 0.9");
    assert_eq!(
        project.run(&[]).ok().json()["stages"]["out"],
        serde_json::json!({ "computed": 0, "cached": 3, "failed": 0 })
    );
}

#[test]
fn a_mistake_inside_a_block_is_named_by_its_own_point() {
    let data = "rho = { from = 0, to = 3, step = 1e-3 }\nalpha = '2 - rho'";
    Project::assert_refused(&pipeline(data, SNR), "(at rho = 2.001)");
}

#[test]
fn upkeep_and_shards_take_blocks() {
    let project = Project::new(&pipeline(SWEEP, SNR));
    Build::same().with_other("solvers").run(&project);
    let adoption = project.upkeep(&["adopt", "p.toml"]);
    assert_ne!(adoption["carried"], 0, "{adoption}");
    assert_eq!(project.run(&[]).ok().computed(), "");
    project.upkeep(&["verify", "--fraction", "1"]);
    assert_eq!(project.upkeep(&["gc", "--yes"])["unused_cells"], adoption["carried"]);
    assert_eq!(project.run(&[]).ok().computed(), "");
    project.assert_equals_cold_run();
    let shard = project.run(&["--shard", "1/2", "--cache", "shard"]).ok();
    assert_eq!(shard.computed(), "data 9001, weights 9001, out 9001");
}

#[test]
fn a_pack_gives_a_block_only_the_parameters_that_its_points_share() {
    let project =
        Project::ran(&pipeline("alpha = 0.06\nM = 100\nr = { from = 0.1, to = 0.9, points = 2049 }", ""));
    let labels = BTreeSet::from_iter(project.params_in_pack());
    assert_eq!(labels, BTreeSet::from([r#"{"layers":2,"gamma":1,"alpha":0.06,"M":100}"#.to_owned()]));
}
