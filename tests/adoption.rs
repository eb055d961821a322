//! Caches that another build filled: by other code, with other values, or with failures.

use hebbflow_api::{Cell, Output, Result, bail};

use crate::other_build::Build;
use crate::project::Project;
use crate::workloads::{SCAN, SEARCH};

fn flip_the_last_bit(_: &Cell, output: &mut Output) -> Result<()> {
    let mut entries = Vec::from_iter(output.entries.iter().map(|entry| entry.into_owned()));
    entries[0].value = f64::from_bits(entries[0].value.number().unwrap().to_bits() ^ 1).into();
    output.entries = entries.into_iter().collect();
    Ok(())
}

#[test]
fn an_upgrade_that_changes_no_value_is_adopted_whole_through_searches() {
    let project = Project::new(SEARCH);
    Build::same().with_other("api").run(&project);
    project.call(&["plan", "p.toml"]).exits(0, &["api code changed"]);
    let cells = project.upkeep(&["stats"])["cells"].clone();
    let adoption = project.upkeep(&["adopt"]);
    assert_eq!(adoption["carried"], cells);
    let recall = &adoption["pipelines"][0]["stages"]["recall"];
    assert!(recall["recomputed"].as_u64() < recall["stale"].as_u64().map(|stale| stale / 2), "{recall}");
    assert_eq!(project.upkeep(&["gc", "--yes"])["kept_cells"], cells, "the old keys are of no more use");
    assert_eq!(project.run(&[]).ok().computed(), "");
    project.assert_equals_cold_run();
}

#[test]
fn a_stage_that_differs_only_in_a_late_probe_carries_nothing_over() {
    let project = Project::new(SEARCH);
    let late = |cell: &Cell, output: &mut Output| match cell.params.count("M")? {
        ..4 => Ok(()),
        _ => flip_the_last_bit(cell, output),
    };
    Build::same().with_other("api").altering("one-step", late).run(&project);
    let adoption = project.call(&["cache", "adopt", "p.toml", "--json"]);
    let adoption =
        adoption.exits(1, &["`recall` comes out otherwise", "nothing of it is carried over"]).json();
    let stages = &adoption["pipelines"][0]["stages"];
    assert_eq!([&stages["recall"]["carried"], &stages["predicted"]["carried"]], [0, 3]);
    let rerun = project.run(&[]).ok().json();
    assert_eq!([&rerun["stages"]["recall"]["cached"], &rerun["stages"]["theory"]["computed"]], [0, 0]);
    project.assert_equals_cold_run();
}

#[test]
fn an_edited_solver_reruns_no_simulation() {
    let project = Project::new(SEARCH);
    Build::same().with_other("solvers").run(&project);
    project.call(&["plan", "p.toml"]).exits(0, &["solver code changed"]);
    let computed = project.run(&[]).ok().computed();
    assert!(computed.starts_with("theory") && !computed.contains(','), "{computed}");
}

#[test]
fn verify_finds_a_wrong_value_under_a_right_checksum() {
    let project = Project::new(SCAN);
    Build::same().altering("mc", flip_the_last_bit).run(&project);
    project
        .call(&["cache", "verify"])
        .exits(1, &["`scan` comes out otherwise in 4 of 4", "T = 0.", "0 damaged"]);
}

#[test]
fn a_failing_cell_spares_its_neighbours_and_is_tried_again() {
    let project = Project::new(SCAN);
    let fail = |cell: &Cell, _: &mut Output| match (cell.sample, cell.params.number("T")?) {
        (1, 0.3) => bail!("out of luck"),
        (2, 0.6) => std::panic::resume_unwind(Box::new("a slip")),
        _ => Ok(()),
    };
    let scan = Build::same().altering("mc", fail).run(&project).stages.remove(2).counts.unwrap();
    let failures: Vec<_> =
        scan.failures.iter().map(|failure| format!("{}: {}", failure.at, failure.cause)).collect();
    assert_eq!(
        failures,
        [
            "T = 0.3, sample = 1: failed: out of luck",
            "T = 0.6, sample = 2: failed: the kind has a bug: a slip"
        ]
    );
    project.call(&["plan", "p.toml"]).exits(0, &["2 failed last time"]);
    assert_eq!(project.run(&[]).ok().computed(), "scan 2");
    project.assert_equals_cold_run();
}
