//! `--executor slurm` against stand-ins for Slurm's commands: rounds, settings and attempts.

use crate::mock_slurm::{calls, run};
use crate::project::Project;
use crate::workloads::{AWKWARD, SCAN, SEARCH};

#[test]
fn a_search_goes_round_after_round_within_the_array_size_and_paths_stay_text() {
    let project = Project::new(SEARCH);
    project.edit("[1, 1000]", "[16, 100]");
    let options = ["--cache", AWKWARD, "--job-seconds", "1e-9"];
    let remote = run(&project, "", &options).ok();
    assert_eq!(remote.stdout, project.run(&["--out", "local"]).ok().stdout);
    project.assert_same_files("results/p", "local");
    let submitted = calls(&project);
    assert!(
        submitted.len() > 2 && submitted.iter().all(|call| call.contains("--array=0-2 ")),
        "{submitted:?}"
    );
    assert!(submitted[0].contains("%%j"));

    assert_eq!(run(&project, "", &options).ok().computed(), "");
    assert_eq!(calls(&project), submitted);
}

#[test]
fn settings_come_from_the_file_and_flags_and_enter_no_key() {
    let project = Project::new(SCAN);
    project.write(
        "slurm.toml",
        "partition = 'long'\naccount = 'a b'\ntime = '1-0'\njob-memory = '2GiB'\nsbatch = ['--qos=x']",
    );
    run(&project, "", &["--partition", "short", "--cores", "2", "--sbatch", "--nice"]).ok();
    let expected = "--cpus-per-task=2 --partition=short --account=a b --time=1-0 --mem=2048M --signal=B:TERM@30 --qos=x --nice";
    assert!(matches!(&calls(&project)[..], [call] if call.contains(expected)), "{:?}", calls(&project));
    assert_eq!(project.run(&[]).ok().computed(), "");

    run(&project, "", &["--set", "scan.T=1", "--time", "2:00"]).ok();
    assert!(!calls(&project)[1].contains("--signal"));
}

#[test]
fn sizes_and_times_mean_what_they_mean_to_sbatch() {
    for (settings, expected) in [
        ("job-memory = 4000\ntime = 30\naccount = 7", "--account=7 --time=30 --mem=4000M --signal"),
        ("job-memory = '4000'\ntime = '4:01'", "--mem=4000M --signal"),
        ("job-memory = '8G'", "--mem=8192M"),
        ("job-memory = '8gb'", "--mem=8192M"),
        ("job-memory = '1.5 GiB'", "--mem=1536M"),
        ("job-memory = 0\nsbatch = ['--wait-all-nodes=1']", "--mem=0M"),
    ] {
        let project = Project::new(SCAN);
        project.write("slurm.toml", settings);
        run(&project, "", &[]).ok();
        assert!(calls(&project)[0].contains(expected), "{:?}", calls(&project));
    }
}

/// In MiB, for one job of large cells.
fn memory_asked(samples: u32, options: &[&str]) -> Option<f64> {
    let project = Project::new(&format!(
        "[stages]\nglass = {{ kind = 'spin-glass', N = 30000, samples = {samples} }}\n\
         chain = {{ kind = 'mc', input = 'glass', T = 1, burn_in = 1, sweeps = 1 }}"
    ));
    run(&project, "echo Invalid >&2; exit 1", &[&["--max-jobs=1"], options].concat()).exits(2, &["Invalid"]);
    Some(calls(&project)[0].split_once("--mem=")?.1.split_once('M')?.0.parse().unwrap())
}

#[test]
fn memory_is_asked_for_the_cells_that_can_run_at_once() {
    let one = memory_asked(1, &[]).unwrap();
    assert_eq!(memory_asked(1, &["--cores=16"]), Some(one));
    assert_eq!(memory_asked(8, &["--sbatch=--mem-bind=local"]), Some(one));
    let two = memory_asked(2, &["--cores=16"]).unwrap();
    assert!(1.5 * one < two && two < 2.0 * one, "{one} {two}");
    assert_eq!(memory_asked(8, &["--cores=2"]), Some(two));
    assert_eq!(memory_asked(1, &["--sbatch=--mem-per-c=9G"]), None);
}

#[test]
fn wrong_settings_are_named() {
    let project = Project::new(SCAN);
    project.run(&["--partition", "long"]).exits(2, &["need --executor slurm"]);
    run(&project, "", &["--sbatch=--array=1-2"]).exits(2, &["--array is hebbflow's"]);
    run(&project, "", &["--sbatch=--job=x"]).exits(2, &["--job-name is hebbflow's", "remove `--job=x`"]);
    for shortened in ["--ar=1", "--ou=x", "--cluster=x", "--cpus-per-t=2", "--test", "--wr=true", "--he"] {
        run(&project, "", &["--sbatch", shortened]).exits(2, &["is hebbflow's"]);
    }
    run(&project, "", &["--job-memory=8X"]).exits(2, &["`8X` is no size"]);
    run(&project, "", &["--sbatch=other.sh"]).exits(2, &["long form"]);
    run(&project, "", &["--job-seconds=nan"]).exits(2, &["above 0"]);
    run(&project, "", &["--job-memory=1KiB"]).exits(2, &["raise job-memory", "a cell needs about"]);
    run(&project, "", &["--slurm-config=absent.toml"]).exits(2, &["cannot read absent.toml"]);
    run(&project, "echo Invalid partition name >&2; exit 1", &[]).exits(2, &["Invalid partition"]);
    assert_eq!(calls(&project).len(), 1);
    project.write("slurm.toml", "time = 02:00:00");
    run(&project, "", &[]).exits(2, &["slurm.toml", "line 1", "in quotes"]);
    project.write("slurm.toml", "partiton = 'long'");
    run(&project, "", &[]).exits(2, &["slurm.toml", "partiton"]);
}

#[test]
fn a_worker_computes_nothing_from_an_edited_pipeline() {
    let project = Project::new(SCAN);
    project.write("edited.toml", SCAN.replace("sweeps = 20", "sweeps = 21"));
    run(&project, "cp edited.toml p.toml", &["--file-lag=1"])
        .exits(2, &["3 times in a row", "0.log", "has changed since"]);
    assert_eq!(calls(&project).len(), 3);
    assert_eq!(project.run(&[]).ok().computed(), "scan 8");
    project.edit("sweeps = 21", "sweeps = 20");
    assert_eq!(project.run(&[]).ok().computed(), "scan 8");
}

#[test]
fn a_worker_refuses_an_order_from_another_build() {
    let other = format!(r#"sed -i.old 's/"mc":"[^"]*"/"mc":"{}"/' "$folder/order.json""#, "0".repeat(64));
    run(&Project::new(SCAN), &other, &["--attempts=1", "--file-lag=0"]).exits(2, &["another fingerprint"]);
}

#[test]
fn only_jobs_that_get_nowhere_use_up_attempts() {
    let saves = |state: &str| {
        format!(
            r#"mkdir -p .hebbflow/checkpoints
            if [ "$call" -le 3 ]; then printf %040d {state} >.hebbflow/checkpoints/$(cut -c3-66 "$folder/0.keys"); exit; fi"#
        )
    };
    let project = Project::new(SCAN);
    run(&project, &saves("${call}00000000000"), &["--attempts", "1"]).ok();
    project.assert_equals_cold_run();

    let project = Project::new(SCAN);
    run(&project, &saves("7"), &["--attempts=1", "--file-lag=1"])
        .exits(2, &["8 cells were not computed", "left no log"]);
    assert_eq!(calls(&project).len(), 2);
}

#[test]
fn a_failed_cell_is_reported_as_in_a_local_run_and_later_rounds_go_on() {
    let project = Project::new(
        "[stages.first]\nkind = 'command'\nrun = ['sh', 'first.sh']\nparams = { x = [1, 777] }\n\
         [stages.second]\nkind = 'command'\ninput = 'first'\nrun = ['printf', 'z\\n1\\n']\nover = ['x']\ncolumns = ['y']\n\
         where = 'not is_null(y)'",
    );
    project.write("first.sh", "grep -q '\"x\": *777' && { echo too large >&2; exit 3; }\necho y; echo 1");
    let remote = run(&project, "", &[]).exits(1, &["too large"]);
    let local = project.run(&["--cache", "local-cache", "--out", "local"]);
    assert_eq!((remote.stdout, remote.stderr), (local.stdout, local.stderr));
    project.assert_same_files("results/p", "local");
    assert_eq!(calls(&project).len(), 2);
}
