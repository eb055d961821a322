//! `command`, with shell scripts as the user's programs.
#![cfg(unix)]

use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::project::Project;

fn project(stages: &str, options: &str, script: &str) -> Project {
    let project = Project::new(&format!(
        "{stages}\n[stages.mine]\nkind = 'command'\nrun = ['sh', 'mine.sh']\n{options}"
    ));
    project.write("mine.sh", script);
    project
}

fn request(project: &Project) -> serde_json::Value {
    serde_json::from_slice(&fs::read(project.path("request")).unwrap()).unwrap()
}

const NETWORK: &str = "seed = 7
    stages.data = { kind = 'dataset', N = 8, K = [1, 2], samples = 2 }
    stages.weights = { kind = 'coupling', input = 'data', rule = 'storage' }";

#[test]
fn only_what_the_program_depends_on_reruns_it() {
    let options = "input = 'weights'\nfiles = ['library']\nversion = ['cat', 'version']\nparams = { k = [1, 2], name = 'a b' }";
    let project = project(NETWORK, options, "cat > request; echo y,y_err; echo 1,0.5");
    project.write("library", "1");
    project.write("version", "1");
    assert_eq!(project.run(&["--jobs", "1"]).ok().computed(), "data 4, weights 4, mine 8");
    let told = request(&project);
    assert!(told["seed"] == 7 && told["params"]["N"] == 8 && told["params"]["name"] == "a b", "{told}");
    assert!(told["inputs"]["couplings"].as_str().unwrap().ends_with(".npy"));
    assert_eq!(project.samples("mine")[0].error("y"), 0.5);

    assert_eq!(project.run(&["--set", "mine.timeout=5"]).ok().computed(), "");
    assert_eq!(project.run(&["--set", "mine.params.k=[2, 3]"]).ok().computed(), "mine 4");
    for (file, text) in [("library", "2"), ("version", "2"), ("mine.sh", "echo y; echo 2")] {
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
    let project = project(stages, "input = 't'\nover = 'x'\ncolumns = 'y'", script);
    project.write("t.csv", "L,x,y,note\n1,1,10,a\n1,2,20,a\n2,1,30,a\n2,2,40,a\n");
    assert_eq!(project.run(&[]).ok().computed(), "t 1, mine 2");
    project.write("t.csv", "L,x,y,note\n1,1,10,b\n1,2,20,b\n2,1,30,b\n2,2,41,b\n");
    assert_eq!(project.run(&[]).ok().computed(), "t 1, mine 1");
    assert_eq!(project.run(&["--set", "seed=1", "--set", "mine.where=L == 2"]).ok().computed(), "mine 1");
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
        ("echo y; echo 1; echo done", &["line 3: \"done\""]),
        ("echo y; echo 1; echo 2", &["2 rows", "`axes`"]),
        ("echo sample; echo 1", &["rename"]),
        ("printf '\\377\\001'", &["not UTF-8"]),
        ("yes", &["more than 64 MiB"]),
        ("echo y; echo 1; echo '#' >> mine.sh\n", &["mine.sh changed during the run"]),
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

/// Its child holds a pipe open, so reading that to its end waits for the child to die.
const HANGS: &str = "echo waiting >&2; sleep 60 > pipe & wait";

fn assert_child_dies(project: &Project, stop: impl FnOnce(u32), status: i32, said: &str) {
    assert!(Command::new("mkfifo").arg(project.path("pipe")).status().unwrap().success());
    let run =
        project.command(&["run", "p.toml"]).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut pipe, began) = (fs::File::open(project.path("pipe")).unwrap(), Instant::now());
    stop(run.id());
    std::io::copy(&mut pipe, &mut std::io::sink()).unwrap();
    assert!(began.elapsed() < Duration::from_secs(30));
    let output = run.wait_with_output().unwrap();
    assert!(
        output.status.code() == Some(status) && String::from_utf8_lossy(&output.stderr).contains(said),
        "{output:?}"
    );
}

#[test]
fn a_time_limit_ends_the_whole_process_group() {
    assert_child_dies(&project("", "timeout = 2", HANGS), drop, 1, "stopped after 2 s");
}

#[test]
fn an_interrupt_ends_it_too() {
    let interrupt =
        |id| assert!(Command::new("sh").args(["-c", &format!("kill -INT {id}")]).status().unwrap().success());
    assert_child_dies(&project("", "", HANGS), interrupt, 130, "interrupted");
}
