//! Kills, damage, full disks and rivals. After each, results equal those of a clean run byte for byte.
#![cfg(unix)]

use std::fs;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::project::Project;
use crate::workloads::{SCAN, SEARCH, fractions, wait_until};

/// `HEBBFLOW_TEST_KILLS` sets how many.
#[test]
fn a_run_killed_at_any_moment_needs_no_repair() {
    let wanted = std::env::var("HEBBFLOW_TEST_KILLS").map_or(8, |count| count.parse().unwrap());
    let (project, began) = (Project::new(SEARCH), Instant::now());
    assert!(project.start(&["--cache", "clean-cache", "--out", "clean"]).wait().unwrap().success());
    let (length, mut kills) = (began.elapsed(), 0);
    for (attempt, fraction) in fractions().enumerate() {
        let mut child = project.start(&[]);
        std::thread::sleep(length.mul_f64(fraction));
        child.kill().unwrap();
        kills += usize::from(child.wait().unwrap().code().is_none());
        // Every other kill strikes a run that is picking up after one.
        if attempt % 2 == 1 {
            assert_eq!(project.run(&[]).ok().stderr, "");
            project.assert_same_files("results/p", "clean");
            assert_eq!(project.upkeep(&["stats"])["damaged"], serde_json::json!([]));
            if kills >= wanted {
                return;
            }
            [".hebbflow", "results"]
                .iter()
                .for_each(|folder| fs::remove_dir_all(project.path(folder)).unwrap());
        }
    }
}

/// The chains that a stopped long run left must be found, and be right.
fn assert_keeps_its_work(project: &Project) {
    let plan = project.call(&["plan", "p.toml", "--profile", "long", "--json"]).exits(0, &["did not finish"]);
    let scan = &plan.json()["stages"]["scan"];
    assert!(scan["cached"] != 0 && scan["computed"] != 0, "{scan}");
    project.edit("sweeps = 20", "sweeps = 10000");
    assert_ne!(project.run(&[]).ok().json()["stages"]["scan"]["cached"], 0);
    project.assert_equals_cold_run();
}

#[test]
fn a_long_run_publishes_as_it_goes_and_gc_spares_that_even_after_a_kill() {
    let project = Project::new(SCAN);
    let mut child = project.start(&["--profile", "long"]);
    wait_until(|| !project.packs().is_empty());
    let during = project.upkeep(&["gc", "--yes", "--only", "p.toml"]);
    child.kill().unwrap();
    child.wait().unwrap();
    for collection in [during, project.upkeep(&["gc", "--yes"])] {
        assert!(collection["unused_cells"] == 0 && collection["kept_cells"] != 0, "{collection}");
    }
    assert_keeps_its_work(&project);
}

#[test]
fn ctrl_c_saves_the_cells_that_are_finished() {
    let project = Project::new(SCAN);
    let child = project.start(&["--profile", "long"]);
    wait_until(|| !project.cached("roots", "journal").is_empty());
    // Before the first timed publication.
    std::thread::sleep(Duration::from_millis(1500));
    assert!(
        Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success()
    );
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130));
    assert!(String::from_utf8_lossy(&output.stderr).contains("finished cells are saved"));
    assert_keeps_its_work(&project);
}

#[test]
fn a_run_under_nohup_outlives_its_terminal() {
    let project = Project::new(
        "[stages.wait]\nkind = 'command'\nrun = ['sh', '-c', 'kill -HUP $PPID; sleep 0.3; echo x; echo 1']",
    );
    let mut command = Command::new("nohup");
    command
        .args([env!("CARGO_BIN_EXE_hebbflow"), "run", "p.toml", "--cache", "cache"])
        .current_dir(project.path(""));
    crate::project::Finished::from(&mut command).ok();
}

#[test]
fn a_long_chain_goes_on_from_its_checkpoint() {
    let project = Project::new(
        "[stages.glass]\nkind = 'spin-glass'\nN = 200\n[stages.scan]\nkind = 'mc'\ninput = 'glass'\nT = [1, 2]\nburn_in = 100\nsweeps = 3_000_000",
    );
    let child = project.start(&[]);
    wait_until(|| !project.cached("roots", "journal").is_empty());
    std::thread::sleep(Duration::from_millis(1500));
    assert!(
        Command::new("sh").args(["-c", &format!("kill -TERM {}", child.id())]).status().unwrap().success()
    );
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(130));

    // One chain resumes, and the other finds its checkpoint damaged and starts again.
    let saved = project.files(".hebbflow/checkpoints");
    assert_eq!(saved.len(), 2);
    let (name, mut bytes) = saved.into_iter().next().unwrap();
    bytes[100] ^= 1;
    project.write(&format!(".hebbflow/checkpoints/{name}"), bytes);
    assert_eq!(project.run(&[]).ok().json()["stages"]["scan"]["computed"], 2);
    assert!(project.files(".hebbflow/checkpoints").is_empty());
    project.run(&["--cache", "cold-cache", "--out", "cold"]).ok();
    project.assert_same_files("results/p", "cold");
}

#[test]
fn chains_that_have_ended_are_saved_while_the_rest_of_their_batch_runs() {
    let project = Project::new(
        "[stages.glass]\nkind = 'spin-glass'\nN = 200\n\
         [stages.scan]\nkind = 'mc'\ninput = 'glass'\nT = 2\nburn_in = [100, 101]\nsweeps = 2_000_000",
    );
    let mut child = project.start(&[]);
    let is_whole = |file: fs::DirEntry| file.file_name().as_encoded_bytes().iter().all(u8::is_ascii_hexdigit);
    wait_until(|| {
        fs::read_dir(project.path(".hebbflow/checkpoints")).is_ok_and(|files| files.flatten().any(is_whole))
    });
    child.kill().unwrap();
    child.wait().unwrap();

    assert_eq!(project.run(&[]).ok().json()["stages"]["scan"]["computed"], 2);
    project.run(&["--cache", "cold-cache", "--out", "cold"]).ok();
    project.assert_same_files("results/p", "cold");
}

#[test]
fn a_damaged_pack_is_a_miss_and_is_reported_once() {
    let project = Project::ran(SCAN);
    let (clean, path) = (project.files("results/p"), project.packs().remove(0));
    let sound = fs::read(&path).unwrap();
    let places = || fractions().map(|fraction| (fraction * sound.len() as f64) as usize);
    let flipped = (0..24).chain(places().take(16)).chain(sound.len() - 8..sound.len()).map(|place| {
        let mut bytes = sound.clone();
        bytes[place] ^= 1 << (place % 8);
        bytes
    });
    for bytes in flipped.chain([0, 10, 30, sound.len() - 1].map(|length| sound[..length].to_vec())) {
        fs::remove_dir_all(project.path(".hebbflow/packs")).unwrap();
        project.write(path.to_str().unwrap(), bytes);
        project.call(&["cache", "verify", "--fraction", "0"]).exits(1, &["is damaged"]);
        // Other cells make another pack, so that the damaged one stays.
        let first = project.run(&["--set", "scan.T=0.3"]).exits(0, &["is damaged"]);
        assert_eq!(first.computed(), "data 4, weights 4, scan 4");
        assert_eq!(project.run(&[]).ok().stderr, "");
        assert!(project.files("results/p") == clean);
    }
    assert_eq!(project.upkeep(&["gc", "--yes"])["damaged_packs"]["files"], 1);
    assert_eq!(project.upkeep(&["verify"])["sound"], true);
}

#[test]
fn lost_packs_damaged_models_and_damaged_records_cost_only_time() {
    let project = Project::ran(SEARCH);
    fs::remove_file(project.packs().remove(0)).unwrap();
    project.call(&["plan", "p.toml"]).exits(0, &["cells were lost"]);
    for (folder, extension) in
        [("models", "parquet"), ("pipelines", "json"), ("builds", "json"), ("roots", "keys")]
    {
        let path = project.cached(folder, extension).remove(0);
        fs::write(&path, &fs::read(&path).unwrap()[..40]).unwrap();
    }
    project.call(&["cache", "gc", "--yes"]).exits(2, &["is damaged", "run that again"]);
    project.run(&[]).exits(0, &["is damaged"]);
    project.assert_equals_cold_run();
    assert_eq!(project.upkeep(&["gc", "--yes"])["unused_cells"], 0);
}

#[test]
fn foreign_files_are_neither_read_nor_removed() {
    let project = Project::ran(SCAN);
    let folder_like_a_pack = format!("packs/{}.parquet/inside", "0".repeat(64));
    let names = [
        "notes",
        "packs/mine.parquet",
        "packs/.DS_Store",
        "models/a.warned",
        "roots/a.keys",
        "builds/a.json",
    ];
    let paths =
        || names.iter().copied().chain([&*folder_like_a_pack]).map(|name| format!(".hebbflow/{name}"));
    paths().for_each(|path| project.write(&path, "mine"));
    let rerun = project.run(&[]).ok();
    assert_eq!((&*rerun.computed(), &*rerun.stderr), ("", ""));
    project.upkeep(&["gc", "--yes", "--only", "p.toml"]);
    project.upkeep(&["verify"]);
    assert!(paths().all(|path| project.path(&path).exists()));
}

#[test]
fn a_full_disk_is_named_and_spoils_nothing() {
    let can_mount = Command::new("unshare").args(["-rm", "mount", "-t", "tmpfs", "none", "/mnt"]).output();
    let mut disks =
        vec![(&["sh"][..], "trap '' XFSZ; ulimit -f 24; \"$@\" --cache .hebbflow", "File too large")];
    let small = "mkdir disk && mount -t tmpfs -o size=32k none disk && \"$@\" --cache disk; status=$?; cp -r disk .hebbflow; exit $status";
    disks.extend(can_mount.is_ok_and(|output| output.status.success()).then_some((
        &["unshare", "-rm", "sh"][..],
        small,
        "No space left",
    )));
    for (shell, script, cause) in disks {
        let project = Project::new(SEARCH);
        project.in_shell(shell, script, &["run", "p.toml"]).exits(2, &["cannot write", cause]);
        assert_eq!(project.run(&[]).ok().stderr, "");
        project.assert_equals_cold_run();
    }
}

#[test]
fn folders_that_cannot_be_written_are_found_before_any_work() {
    let project = Project::new(SCAN);
    project.write("file", "");
    // The second is there, and closed even to root.
    for out in ["file/results", "/proc"] {
        project.run(&["--out", out]).exits(2, &["cannot write to the results folder"]);
        assert!(!project.path(".hebbflow").exists());
    }
    project.write(".hebbflow/roots", "");
    project.run(&[]).exits(2, &["cannot write to the cache"]);
    assert!(project.packs().is_empty());
}

#[test]
fn a_cache_that_cannot_keep_records_still_serves_its_cells() {
    let project = Project::ran(SCAN);
    for folder in [".hebbflow/roots", ".hebbflow/pipelines"] {
        fs::remove_dir_all(project.path(folder)).unwrap();
        project.write(folder, "");
    }
    assert_eq!(project.run(&[]).ok().computed(), "");
}

#[test]
fn what_a_killed_run_left_among_the_results_is_cleared() {
    let project = Project::ran(SCAN);
    project.write("results/p/.hebbflow-partial-abc123", "half a table");
    project.run(&[]).ok();
    project.assert_equals_cold_run();
}

#[test]
fn runs_and_collections_at_once_lose_nothing() {
    let project = Project::ran(SEARCH);
    project.edit("samples = 6", "samples = 12");
    let mut runs = [project.start(&[]), project.start(&[]), project.start(&["--profile", "other"])];
    while runs.iter_mut().any(|run| run.try_wait().unwrap().is_none()) {
        project.upkeep(&["gc", "--yes"]);
    }
    for run in runs {
        let output = run.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(0), ""));
    }
    project.assert_equals_cold_run();
    assert_eq!(project.run(&["--profile", "other"]).ok().computed(), "");
}
