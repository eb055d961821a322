//! `command`, with shell scripts as the user's programs.
#![cfg(unix)]

use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::project::{Finished, Project};

fn project(stages: &str, options: &str, script: &str) -> Project {
    let project = Project::new(&format!(
        "{stages}\n[stages.mine]\nkind = 'command'\nrun = ['sh', 'mine.sh']\n{options}"
    ));
    project.write("mine.sh", script);
    project
}

const NETWORK: &str = "seed = 7
    stages.data = { kind = 'dataset', N = 8, K = [1, 2], samples = 2 }
    stages.weights = { kind = 'coupling', input = 'data', rule = 'storage' }";

#[test]
fn only_what_the_program_depends_on_reruns_it() {
    let options = "input = 'weights'\nfiles = ['library']\noutputs = 'request'\nversion = ['cat', 'version']\nparams = { k = [1, 2], name = 'a b' }";
    let project = project(NETWORK, options, "cat > request; echo y,y_err; echo 1,0.5");
    project.write("library", "1");
    project.write("version", "1");
    assert_eq!(project.run(&["--jobs", "1"]).ok().computed(), "data 4, weights 4, mine 8");
    let request = fs::read(project.path("results/p/mine/K=2,k=1,sample=1/request")).unwrap();
    let told: serde_json::Value = serde_json::from_slice(&request).unwrap();
    assert!(told["seed"] == 7 && told["params"]["N"] == 8 && told["params"]["name"] == "a b", "{told}");
    assert!(told["inputs"]["couplings"].as_str().unwrap().ends_with(".npy"));
    assert_eq!(project.samples("mine")[0].error("y"), 0.5);

    assert_eq!(project.run(&["--set", "mine.timeout=5"]).ok().computed(), "");
    assert_eq!(project.run(&["--set", "mine.params.k=[2, 3]"]).ok().computed(), "mine 4");
    for (file, text) in [("library", "2"), ("version", "2"), ("mine.sh", "cat > request; echo y; echo 2")] {
        project.write(file, text);
        assert_eq!(project.run(&[]).ok().computed(), "mine 8", "{file}");
    }
    for file in ["p.toml", "mine.sh", "library", "version"] {
        project.write(&format!("moved/{file}"), fs::read(project.path(file)).unwrap());
    }
    assert_eq!(project.call(&["run", "moved/p.toml", "--json", "--out", "moved/out"]).ok().computed(), "");
}

#[test]
fn a_program_may_read_nothing_and_print_an_axis() {
    let script = "sample=$(sed 's/.*\"sample\":\\([0-9]*\\).*/\\1/'); echo t,y; echo 1,$sample; echo 2,5";
    let project = project("", "samples = 3\naxes = 't'", script);
    project.run(&[]).ok();
    let table = project.table("mine");
    assert_eq!(
        table.iter().map(|row| [row.number("t"), row.number("y")]).collect::<Vec<_>>(),
        [[1.0, 1.0], [2.0, 5.0]]
    );
}

#[test]
fn a_program_reads_a_table_in_groups() {
    let stages = "stages.t = { kind = 'table-file', path = 't.csv', axes = ['L', 'x'] }";
    let script = "cp $(sed 's/.*\"table\":\"\\([^\"]*\\)\".*/\\1/') seen.parquet; echo z; echo 1";
    let project = project(stages, "input = 't'\nover = 'x'\ncolumns = 'y'\noutputs = 'seen.parquet'", script);
    project.write("t.csv", "L,x,y,note\n1,1,10,a\n1,2,20,a\n2,1,30,a\n2,2,40,a\n");
    assert_eq!(project.run(&[]).ok().computed(), "t 1, mine 2");
    project.write("t.csv", "L,x,y,note\n1,1,10,b\n1,2,20,b\n2,1,30,b\n2,2,41,b\n");
    assert_eq!(project.run(&[]).ok().computed(), "t 1, mine 1");
    assert_eq!(project.run(&["--set", "seed=1", "--set", "mine.where=L == 2"]).ok().computed(), "mine 1");
    fs::copy(project.path("results/p/mine/L=2/seen.parquet"), project.path("seen.parquet")).unwrap();
    project.write("p.toml", "stages.seen = { kind = 'table-file', path = 'seen.parquet', axes = 'x' }");
    project.run(&[]).ok();
    assert_eq!(project.table("seen").iter().map(|row| row.number("y")).collect::<Vec<_>>(), [30.0, 41.0]);
}

#[test]
fn failures_are_explained_and_never_cached() {
    for (script, said) in [
        ("echo y; echo 1; echo 'no such module' >&2; exit 3", &["exit status: 3", "no such module"][..]),
        ("kill -KILL $$", &["SIGKILL"]),
        ("", &["not the CSV that is due", "it is empty"]),
        ("echo 'Hello, world'", &["no rows"]),
        ("echo loading; echo done", &["no column of numbers"]),
        ("echo 0.5", &["where a header is due"]),
        ("echo y; echo 1; echo done", &["line 3 starts with \"done\""]),
        ("echo y; echo 1; echo 2", &["2 rows", "`axes`"]),
        ("echo sample; echo 1", &["rename"]),
        ("printf '\\377\\001'", &["not UTF-8"]),
        ("yes", &["more than 64 MiB"]),
        ("echo y; echo 1; echo '#' >> mine.sh\n", &["it wrote mine.sh"]),
    ] {
        let project = project("", "", script);
        project.run(&[]).exits(1, said);
        project.write("mine.sh", script);
        assert_eq!(project.plan().computed(), "mine 1", "{script}");
    }
    let project = project("", "", "");
    project.run(&["--set", "mine.run=['no-such-program']"]).exits(1, &["cannot start `no-such-program`"]);
    project.run(&["--set", "mine.run=sh mine.sh"]).exits(2, &["no shell splits this"]);
    project.run(&["--set", "mine.params.run=1"]).exits(2, &["a meaning of its own"]);
}

#[test]
fn a_failure_is_shown_before_what_follows_from_it() {
    let readers = "
        stages.twice = { kind = 'derive', input = 'mine', columns = { z = '2 * m' } }
        stages.apart = { kind = 'command', run = ['printf', 'y\\n1\\n'] }
        checks.large = { input = 'mine', value = 'm', above = 0 }
        figures.m = { input = 'mine', x = 'k', y = 'm' }";
    let project = project(readers, "params = { k = [1, 2] }", "echo 'ZeroDivisionError' >&2; exit 1");
    let said =
        project.run(&[]).exits(1, &["`mine` at k = 1 and 1 more failed", "`twice` has no table"]).stderr;
    assert!(said.find("ZeroDivisionError").unwrap() < said.find("twice").unwrap(), "{said}");
    assert_eq!(project.table("apart")[0].number("y"), 1.0);
    project.call(&["show", "p.toml", "twice"]).exits(1, &["ZeroDivisionError"]);
}

#[test]
fn a_failure_under_a_search_is_shown() {
    let threshold = "stages.edge = { kind = 'threshold', input = 'mine', along = 'k', y = 'm', level = 0.5 }";
    let search = "params = { k = { search = [0, 1] } }";
    project(threshold, search, "echo 'NameError' >&2; exit 1").run(&[]).exits(1, &["NameError"]);
}

/// How many times the script started, and the run's summary.
fn starts(script: &str) -> (usize, serde_json::Value) {
    let project = project("", "samples = 40", &format!("echo >> \"$STARTS\"; {script}"));
    let mut command = project.command(&["run", "p.toml", "--json", "--jobs", "1"]);
    let finished = Finished::from(command.env("STARTS", project.path("starts"))).exits(1, &["broken"]);
    (fs::read(project.path("starts")).unwrap().len(), finished.json()["stages"]["mine"].clone())
}

#[test]
fn a_stage_stops_after_a_few_identical_failures() {
    let (count, summary) = starts("echo broken >&2; exit 1");
    assert!(count == 5 && summary["failed"] == 40, "{count} {summary}");
    let (count, summary) = starts("grep -q '\"sample\":.,' && echo broken >&2 && exit 1; echo y; echo 1");
    assert!(count == 40 && summary["failed"] == 10 && summary["computed"] == 30, "{count} {summary}");
}

#[test]
fn a_program_that_has_never_run_is_planned_at_the_time_to_start_it() {
    let project = Project::new("[stages.mine]\nkind = 'command'\nrun = ['true']\nsamples = 10000");
    project.call(&["plan", "p.toml"]).exits(0, &["at least 5.0 s (not yet timed)"]);
}

#[test]
fn warnings_are_kept_with_the_cell() {
    let project = project("", "samples = 3", "echo 'overflow in exp' >&2; echo y; echo 1");
    for computed in ["mine 3", ""] {
        assert_eq!(project.run(&[]).exits(0, &["3 times", "overflow in exp"]).computed(), computed);
    }
}

/// Its child holds a pipe open, so reading that to its end waits for the child to die.
const HANGS: &str = "echo waiting >&2; sleep 60 > \"$PIPE\" & wait";

fn assert_child_dies(project: &Project, stop: impl FnOnce(u32), status: Option<i32>, said: &str) {
    assert!(Command::new("mkfifo").arg(project.path("pipe")).status().unwrap().success());
    let mut command = project.command(&["run", "p.toml"]);
    let run = command
        .env("PIPE", project.path("pipe"))
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut pipe, began) = (fs::File::open(project.path("pipe")).unwrap(), Instant::now());
    stop(run.id());
    std::io::copy(&mut pipe, &mut std::io::sink()).unwrap();
    assert!(began.elapsed() < Duration::from_secs(30));
    let output = run.wait_with_output().unwrap();
    assert!(
        output.status.code() == status && String::from_utf8_lossy(&output.stderr).contains(said),
        "{output:?}"
    );
}

#[test]
fn a_time_limit_ends_the_whole_process_group() {
    assert_child_dies(&project("", "timeout = 2", HANGS), drop, Some(1), "stopped after 2 s");
}

fn send(signal: &str, id: u32) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{signal} {id}")]).status().unwrap().success());
}

#[test]
fn an_interrupt_ends_it_too() {
    assert_child_dies(&project("", "", HANGS), |id| send("INT", id), Some(130), "interrupted");
}

#[test]
fn no_script_outlives_a_killed_run() {
    assert_child_dies(&project("", "", HANGS), |id| send("KILL", id), None, "");
}

#[test]
#[cfg(target_os = "linux")]
fn nor_does_one_that_leaves_its_process_group() {
    let script = "setsid sh -c 'sleep 60 > \"$PIPE\"' & wait";
    assert_child_dies(&project("", "", script), |id| send("KILL", id), None, "");
}

#[test]
fn labels_that_look_like_numbers_are_refused_until_they_are_listed_as_text() {
    let project = project("", "axes = 'spin'", "echo spin,y; echo 1/2,0.75; echo 1,2");
    project.run(&[]).exits(1, &["1/2", "`text`"]);
    project.run(&["--set", "mine.text=spin"]).ok();
    assert!(project.table("mine").iter().any(|row| row.text("spin") == "1/2" && row.number("y") == 0.75));
}
