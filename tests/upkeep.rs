//! `cache stats`, `verify` and `gc`, and merging caches.

use std::fs::File;
use std::time::{Duration, SystemTime};

use hebbflow_api::Checkpoint;
use hebbflow_store::{Cache, Key};
use serde_json::json;

use crate::project::Project;
use crate::workloads::{SCAN, SEARCH};

#[test]
fn verify_finds_a_file_that_an_override_named_from_another_folder() {
    let project = Project::new("stages.t = { kind = 'table-file', path = 'none.csv' }");
    project.write("below/t.csv", "x,y\n1,2\n");
    let mut run = project.command(&["run", "../p.toml", "--set", "t.path=t.csv"]);
    assert!(run.current_dir(project.path("below")).output().unwrap().status.success());
    assert_eq!(project.upkeep(&["verify"])["pipelines"][0]["stages"]["t"]["recomputed"], 1);
}

#[test]
fn stats_and_verify_count_every_cell_and_change_nothing() {
    let project = Project::ran(SCAN);
    project.write(".hebbflow/checkpoints/chain", "12345");
    let stats = project.upkeep(&["stats"]);
    assert_eq!(stats["kinds"], json!({ "coupling": 4, "dataset": 4, "mc": 8 }));
    assert_eq!(stats["checkpoints"], json!({ "files": 1, "bytes": 5 }));
    let audit = project.upkeep(&["verify", "--fraction", "0.75"]);
    assert_eq!(
        audit["pipelines"][0]["stages"]["scan"],
        json!({ "cached": 8, "recomputed": 6, "different": 0 })
    );
    assert_eq!(project.upkeep(&["stats"]), stats);
    project.call(&["cache", "verify", "--cache", "misspelt"]).exits(2, &["no cache at misspelt"]);
}

#[test]
fn gc_says_what_it_would_delete_and_then_deletes_only_that() {
    let project = Project::ran(SCAN);
    project.edit("[0.3, 0.6]", "[0.3, 0.7]");
    project.run(&[]).ok();
    let before = project.files(".hebbflow/packs");
    project.call(&["cache", "gc"]).exits(0, &["would delete", "4 unused cells", "--yes"]);
    assert!(project.files(".hebbflow/packs") == before);
    assert_eq!(project.upkeep(&["gc", "--yes"])["unused_cells"], 4);
    assert_eq!((project.packs().len(), &project.upkeep(&["stats"])["cells"]), (1, &json!(16)));
    assert_eq!(project.upkeep(&["gc", "--yes"])["rewritten_packs"], 0);
    assert_eq!(project.run(&[]).ok().computed(), "");
    project.assert_equals_cold_run();
}

#[test]
fn gc_spares_other_pipelines_profiles_overrides_and_the_rest_of_a_partial_run() {
    let project = Project::ran(SEARCH);
    project.write("q.toml", SCAN);
    let variants =
        [&["p.toml"][..], &["q.toml"], &["p.toml", "--profile", "other"], &["p.toml", "--set", "seed=5"]];
    let run_all =
        || variants.map(|variant| project.call(&[&["run", "--json"], variant].concat()).ok().computed());
    run_all();
    project.edit("r = [0.2,", "r = [0.25,");
    project.run(&["predicted"]).ok();
    project.edit("r = [0.25,", "r = [0.2,");
    let models = project.upkeep(&["stats"])["stored_models"].clone();
    assert_eq!(project.upkeep(&["gc", "--yes"])["unused_cells"], 0);
    assert_eq!(project.upkeep(&["stats"])["stored_models"], models);
    assert_eq!(run_all(), ["", "", "", ""]);

    project.call(&["cache", "gc", "--only", "p.toml"]).exits(0, &["would forget", "q.toml"]);
    let collection = project.upkeep(&["gc", "--yes", "--only", "p.toml", "q.toml"]);
    let forgotten = collection["forgotten"].as_array().unwrap();
    assert!(forgotten.len() == 1 && forgotten[0].as_str().unwrap().ends_with("p.toml --set seed=5"));
    assert_eq!(run_all().map(|computed| computed.is_empty()), [true, true, true, false]);

    assert_eq!(project.upkeep(&["gc", "--yes", "--only", "q.toml"])["kept_cells"], 16);
    let stats = project.upkeep(&["stats"]);
    assert_eq!((stats["pipelines"].as_array().unwrap().len(), &stats["stored_models"]), (1, &json!(0)));
}

#[test]
fn gc_forgets_a_profile_that_is_gone_but_not_one_with_a_mistake() {
    let project = Project::new(&format!("{SCAN}\n[profiles.hot]\nscan.T = 2"));
    project.run(&["--profile", "hot"]).ok();
    let only = ["cache", "gc", "--yes", "--only", "p.toml"];
    project.edit("scan.T = 2", "scan.T = -2");
    project.call(&only).exits(2, &["-2"]);
    project.edit("scan.T = -2", "scan.T = 2");
    assert_eq!(project.run(&["--profile", "hot"]).ok().computed(), "");
    project.edit("profiles.hot", "profiles.warm");
    project.call(&only).exits(0, &["forgot", "--profile hot"]);
}

#[test]
fn gc_spares_what_a_remembered_file_needs_as_it_stands_now() {
    let project = Project::ran(SCAN);
    project.edit("[0.3, 0.6]", "[0.3, 0.7]");
    project.run(&[]).ok();
    project.edit("[0.3, 0.7]", "[0.3, 0.6]");
    assert_eq!(project.upkeep(&["gc", "--yes"])["unused_cells"], 0);
    assert_eq!(project.run(&[]).ok().computed(), "");
}

#[test]
fn copied_packs_merge_two_caches() {
    let project = Project::new(SCAN);
    for (cache, temperature) in [("a", "scan.T=0.3"), ("b", "scan.T=0.6")] {
        project.run(&["--cache", cache, "--set", temperature]).ok();
        for (name, bytes) in project.files(&format!("{cache}/packs")) {
            project.write(&format!(".hebbflow/packs/{name}"), bytes);
        }
    }
    assert_eq!(project.upkeep(&["gc"])["unused_cells"], 24, "nothing has run on this cache");
    let collection = project.upkeep(&["gc", "--yes", "p.toml"]);
    assert_eq!([&collection["kept_cells"], &collection["duplicate_cells"]], [16, 8]);
    assert_eq!(project.upkeep(&["gc"])["unused_cells"], 0);
    assert_eq!(project.run(&[]).ok().computed(), "");
    project.assert_equals_cold_run();
}

#[test]
fn a_gc_that_stopped_before_removing_its_old_packs_is_finished_by_the_next() {
    let project = Project::ran(SCAN);
    project.run(&["--set", "scan.T=0.9"]).ok();
    let old = project.files(".hebbflow/packs");
    project.upkeep(&["gc", "--yes"]);
    let merged = project.packs();
    old.iter().for_each(|(name, bytes)| project.write(&format!(".hebbflow/packs/{name}"), bytes));
    assert_eq!(project.upkeep(&["gc", "--yes"])["duplicate_cells"], 20);
    assert_eq!(project.packs(), merged);
}

#[test]
fn gc_removes_only_its_own_partial_files_and_checkpoints_and_only_once_they_are_old() {
    let project = Project::ran(SCAN);
    let cache = Cache::at(&project.path(".hebbflow"));
    let [recent, old] = [1, 2].map(|byte| {
        cache.checkpoints.clock(&Default::default()).for_cell(Key([byte; 32])).save(b"a state");
        format!("checkpoints/{}", Key([byte; 32]))
    });
    let [named_by_hash, table] = ["checkpoints/HASH", "models/HASH.parquet"]
        .map(|name| name.replace("HASH", &Key([3; 32]).to_string()));
    let files = [
        ("packs/.hebbflow-partial-new", 0, true),
        ("packs/.hebbflow-partial-old", 1, false),
        ("packs/foreign", 99, true),
        (&recent, 29, true),
        (&old, 31, false),
        ("checkpoints/epoch-7.pt", 99, true),
        (&named_by_hash, 99, true),
        (&table, 99, true),
    ]
    .map(|(name, days, stays)| (project.path(".hebbflow").join(name), days, stays));
    for (path, days, _) in &files {
        if !path.exists() {
            project.write(path.to_str().unwrap(), "PAR1, and then a user's own bytes, and then PAR1");
        }
        File::open(path)
            .unwrap()
            .set_modified(SystemTime::now() - Duration::from_secs(days * 86_400))
            .unwrap();
    }
    project.upkeep(&["gc", "--yes"]);
    files.iter().for_each(|(path, _, stays)| assert_eq!(path.exists(), *stays, "{path:?}"));
}

#[test]
fn the_plan_names_a_change_upstream_even_where_that_stage_is_up_to_date() {
    let project = Project::ran(SCAN);
    project.edit("K = 5", "K = 6");
    project.edit("samples = 4", "samples = 3");
    project.run(&["weights"]).ok();
    let scan = &project.plan().json()["stages"]["scan"];
    assert_eq!(scan["reasons"], json!(["K changed from 5 to 6"]));
    assert!(scan["seconds"].as_f64() > Some(0.0) && scan["bytes"].as_u64() > Some(0));
}
