//! A results folder never loses what cannot be made again, and never holds what is outdated.

use std::fs;

use crate::project::{Finished, Project, repository};
use crate::workloads::SCAN;

fn manifest(project: &Project, folder: &str) -> serde_json::Value {
    serde_json::from_slice(&project.files(folder)["manifest.json"]).unwrap()
}

/// The contents of the copies that were kept.
fn copies(project: &Project, folder: &str) -> Vec<Vec<u8>> {
    let copies = format!("{folder}/earlier.copies");
    if project.path(&copies).exists() { project.files(&copies).into_values().collect() } else { Vec::new() }
}

#[test]
fn the_manifest_says_what_was_run_and_names_no_place_on_the_machine() {
    let project = Project::new(
        "[stages]\nt = { kind = 'table-file', path = 'data/t.csv', axes = 'x' }\nglass = { kind = 'spin-glass' }\n\
         rs = { kind = 'rs', input = 'glass', T = { search = [0.1, 2] } }\n\
         root = { kind = 'threshold', input = 'rs', along = 'T', y = 'q_sigma', level = 0.5 }\n\
         [profiles.low]\nroot.level = 0.2",
    );
    project.write("data/t.csv", "x,y\n1,2\n");
    let whole = format!("t.path={}", project.path("data/t.csv").display());
    project.run(&["--profile", "low", "--set", &whole]).ok();
    let manifest = manifest(&project, "results/p-low");
    assert_eq!(manifest["owner"], "p.toml");
    assert_eq!(manifest["pipeline"]["stages"]["root"]["level"], 0.2);
    assert_eq!(manifest["tables"]["rs"]["searched"], serde_json::json!(["T"]));
    assert_eq!(manifest["inputs"]["data/t.csv"], hebbflow_store::Key::of_bytes(b"x,y\n1,2\n").to_string());
    assert!(!manifest.to_string().contains(project.path("").to_str().unwrap().trim_end_matches('/')));
    let mut files = project.files("results/p-low");
    files.remove("manifest.json");
    let hashes = files.iter().map(|(name, bytes)| (name, hebbflow_store::Key::of_bytes(bytes).to_string()));
    assert_eq!(manifest["files"], serde_json::Value::from_iter(hashes));
}

#[test]
fn two_files_of_one_name_never_share_a_folder() {
    let project = Project::new("");
    project.write("a/study.toml", SCAN);
    project.write("b/study.toml", SCAN.replace("stages.scan", "stages.other").replace("scan.", "other."));
    project.call(&["run", "a/study.toml"]).ok();
    let before = project.files("results/study");
    project.call(&["run", "b/study.toml"]).exits(2, &["a/study.toml", "--out"]);
    let from_inside = |folder: &str| {
        Finished::from(
            project
                .command(&["run", "study.toml", "--out", "../results/study"])
                .current_dir(project.path(folder)),
        )
    };
    from_inside("b").exits(2, &["a/study.toml"]);
    from_inside("a").ok();
    assert!(project.files("results/study") == before);

    // A file that has moved takes its folder along, and one that is gone leaves its tables as copies.
    fs::rename(project.path("a"), project.path("c")).unwrap();
    project.call(&["run", "c/study.toml"]).ok();
    assert!(copies(&project, "results/study").is_empty());
    fs::remove_dir_all(project.path("c")).unwrap();
    project.call(&["run", "b/study.toml"]).ok();
    assert!(copies(&project, "results/study").contains(&before["scan.csv"]));
}

#[test]
fn a_file_that_was_edited_is_kept_whether_it_is_overwritten_or_removed() {
    let project = Project::ran(SCAN);
    project.run(&["--set", "seed=7"]).ok();
    assert!(copies(&project, "results/p").is_empty());
    project.write("results/p/scan.csv", "first edit");
    project.run(&[]).exits(0, &["scan.csv was edited", "earlier.copies"]);
    project.write("results/p/scan.csv", "second edit");
    project.edit("scan", "renamed");
    project.run(&[]).exits(0, &["scan.csv was edited"]);
    let mut copies = copies(&project, "results/p");
    copies.sort();
    assert_eq!(copies, [&b"first edit"[..], b"second edit"]);
    assert!(!project.path("results/p/scan.csv").exists());
}

#[test]
fn runs_at_once_leave_a_manifest_of_just_the_files_that_are_there() {
    let project = Project::ran(SCAN);
    project.write("p.toml", format!("{SCAN}\n[figures.f]\ninput = 'scan'\nx = 'T'\ny = 'm_sigma'"));
    for _ in 0..4 {
        let runs = [&["--png"][..], &["data"], &["--set", "seed=3"], &["--png", "--set", "seed=4"]]
            .map(|options| project.start(options));
        runs.into_iter().for_each(|run| assert!(run.wait_with_output().unwrap().status.success()));
        let mut files = project.files("results/p");
        files.remove("manifest.json");
        let hashes =
            files.iter().map(|(name, bytes)| (name, hebbflow_store::Key::of_bytes(bytes).to_string()));
        assert_eq!(manifest(&project, "results/p")["files"], serde_json::Value::from_iter(hashes));
    }
}

#[test]
fn a_clone_with_only_the_tables_runs() {
    let project = Project::ran(SCAN);
    let whole = project.files("results/p");
    whole
        .keys()
        .filter(|name| !name.ends_with(".csv"))
        .for_each(|name| fs::remove_file(project.path("results/p").join(name)).unwrap());
    project.write("results/p/renamed.csv", &whole["scan.csv"]);
    project.run(&[]).ok();
    assert!(project.files("results/p") == whole);
    assert_eq!(copies(&project, "results/p"), [whole["scan.csv"].clone()]);

    project.write("results/p/scan.csv", String::from_utf8_lossy(&whole["scan.csv"]).replace('\n', "\r\n"));
    project.run(&[]).ok();
    assert_eq!(copies(&project, "results/p").len(), 1, "git's line ends are no edit");

    project.write("mine/scan.csv", "a,b\n1,2\n");
    project.run(&["--out", "mine"]).exits(2, &["scan.csv", "did not write it"]);
    project.write("theirs/manifest.json", "{\"name\": \"a web page\"}");
    project.run(&["--out", "theirs"]).exits(2, &["manifest.json", "did not write it"]);
}

/// The release that kept the list wrote the fixture, from the pipeline beside it.
#[test]
fn a_folder_with_the_hidden_list_is_compared_and_migrated_and_loses_nothing() {
    let fixture = repository().join("tests/fixtures/results-with-list");
    let project = Project::new(&fs::read_to_string(fixture.join("p.toml")).unwrap());
    for entry in fs::read_dir(fixture.join("p")).unwrap().map(Result::unwrap) {
        project.write(&format!("results/p/{}", entry.file_name().display()), fs::read(entry.path()).unwrap());
    }
    let mut before = project.files("results/p");
    project.run(&["--out", "fresh"]).ok();
    project.call(&["diff", "results/p", "fresh"]).ok();

    project.write("results/p/others.csv", "of another pipeline");
    let list = [&before.remove(".hebbflow-files").unwrap()[..], b"others.csv\tq\n"].concat();
    project.write("results/p/.hebbflow-files", list);
    project.edit("[stages.spare]", "[stages.renamed]");
    project.run(&[]).exits(0, &["may have been edited"]);
    let now = project.files("results/p");
    let copies = copies(&project, "results/p");
    assert!(before.iter().all(|(name, bytes)| now.get(name) == Some(bytes) || copies.contains(bytes)));
    assert!(
        !now.contains_key("spare.csv") && now.contains_key("renamed.csv") && now.contains_key("others.csv")
    );
    assert_eq!(now[".hebbflow-files"], b"others.csv\tq\n");
    assert!(project.run(&[]).ok().stderr.is_empty());
}

#[test]
fn a_manifest_cannot_make_a_run_touch_files_outside_its_folder() {
    let project = Project::ran(SCAN);
    project.write("precious", "mine");
    let mut listed = manifest(&project, "results/p");
    listed["files"]["../../precious"] = hebbflow_store::Key::of_bytes(b"mine").to_string().into();
    project.write("results/p/manifest.json", listed.to_string());
    project.run(&[]).ok();
    assert_eq!(fs::read(project.path("precious")).unwrap(), b"mine");
}

#[test]
fn with_a_fresh_cache_a_partial_run_keeps_just_the_tables_that_are_still_right() {
    let project = Project::new(&format!(
        "{SCAN}\n[stages.theory]\nkind = 'rs'\ninput = 'weights'\nT = 0.3\n[stages.t]\nkind = 'table-file'\npath = 't.csv'"
    ));
    project.write("t.csv", "y\n1\n");
    project.run(&[]).ok();
    let tables_after = |cache: &str| {
        project.run(&["theory", "--cache", cache]).ok();
        ["scan", "t"].map(|stage| project.path(&format!("results/p/{stage}.csv")).exists())
    };
    assert_eq!(tables_after("first"), [true, true]);
    project.write("t.csv", "y\n2\n");
    assert_eq!(tables_after("second"), [true, false]);
    project.edit("K = 5", "K = 6");
    assert_eq!(tables_after("third"), [false, false]);
}

#[test]
fn with_a_fresh_cache_a_partial_run_keeps_just_the_figures_and_numbers_that_are_still_right() {
    let pipeline = "[stages]\nglass = { kind = 'spin-glass', N = 6 }\nrun = { kind = 'exact', input = 'glass', T = [1, 2] }\n\
        other = { kind = 'exact', input = 'glass', T = 3 }\n[figures]\nf = { input = 'run', x = 'T', y = 'energy' }\n\
        [numbers]\nwarm = { input = 'run', value = 'energy', where = 'T == 1' }";
    for (old, new, kept) in [
        ("T = 3", "T = 4", [true, true]),
        ("y = 'energy'", "y = 'q2_sigma'", [false, true]),
        ("T == 1", "T == 2", [true, false]),
        ("N = 6", "N = 7", [false, false]),
    ] {
        let project = Project::ran(pipeline);
        let before = project.files("results/p");
        project.edit(old, new);
        fs::remove_dir_all(project.path(".hebbflow")).unwrap();
        for _ in 0..2 {
            project.run(&["other"]).ok();
            let after = project.files("results/p");
            assert_eq!(
                ["f.svg", "numbers.tex"].map(|name| after.get(name) == before.get(name)),
                kept,
                "{new}"
            );
        }
    }
}

#[test]
fn a_partial_run_does_not_take_a_missing_cell_that_two_stages_share_for_cached() {
    let project = Project::ran(
        "[stages]\nglass = { kind = 'spin-glass', N = 6 }\nrun = { kind = 'exact', input = 'glass', T = [1, 2] }\n\
         every = { kind = 'derive', input = 'run', columns.e = '2 * energy' }\n\
         warm = { kind = 'derive', input = 'run', where = 'T > 1', columns.e = '2 * energy' }\n\
         [checks]\nnegative = { input = 'warm', value = 'e', below = 0 }",
    );
    let before = project.table("warm");
    project.run(&["run", "--cache", "fresh"]).ok();
    assert_eq!(project.table("warm"), before);
}

#[test]
fn with_a_fresh_cache_a_partial_run_keeps_the_tables_of_a_search() {
    let project = Project::ran(
        "[stages]\nglass = { kind = 'spin-glass' }\nother = { kind = 'rs', input = 'glass', T = 3 }\n\
         rs = { kind = 'rs', input = 'glass', T = { search = [0.1, 2] } }\n\
         root = { kind = 'threshold', input = 'rs', along = 'T', y = 'q_sigma', level = 0.5 }",
    );
    project.run(&["other", "--cache", "fresh"]).ok();
    assert!(["rs", "root"].iter().all(|stage| project.path(&format!("results/p/{stage}.csv")).exists()));
}

#[test]
fn a_join_with_an_edited_file_is_not_taken_as_finished() {
    let project = Project::new(
        "[stages]\nt = { kind = 'table-file', path = 't.csv', axes = 'T' }\nglass = { kind = 'spin-glass' }\n\
         rs = { kind = 'rs', input = 'glass', T = [1, 2] }\n\
         both = { kind = 'derive', input = ['t', 'rs'], columns = { gap = 'e - energy' } }\n\
         below = { kind = 'derive', input = 'both', columns = { twice = '2 * gap' } }\n\
         [checks.near]\ninput = 'below'\nvalue = 'twice'\nbelow = 100",
    );
    project.write("t.csv", "T,e\n1,0\n2,0\n");
    project.run(&[]).ok();
    project.write("t.csv", "T,e\n1,5\n2,5\n");
    assert_eq!(project.plan().json()["stages"]["below"]["bound"], "unknown");
    project.run(&["rs"]).ok();
    assert_eq!(
        Vec::from_iter(project.files("results/p").into_keys().filter(|name| name.ends_with(".csv"))),
        ["rs.csv"]
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_command_whose_output_is_lost_fails() {
    let project = Project::ran(SCAN);
    let calls = [
        "run p.toml",
        "run p.toml --json",
        "plan p.toml",
        "show p.toml scan",
        "graph p.toml",
        "kinds",
        "schema",
        "cache stats",
        "diff results/p results/p",
        "completions bash",
        "--help",
        "--version",
    ];
    for call in calls {
        let mut command = project.command(&Vec::from_iter(call.split(' ')));
        Finished::from(command.stdout(fs::File::create("/dev/full").unwrap())).exits(2, &["standard output"]);
    }
}

#[test]
fn a_table_that_the_pipeline_reads_is_neither_removed_nor_overwritten() {
    let project = Project::new(
        "[stages]\nt = { kind = 'table-file', path = 't.csv', axes = 'x' }\nu = { kind = 'derive', input = 't', columns = { z = '2 * y' } }",
    );
    project.write("t.csv", "x,y\n1,2\n2,\n");
    project.run(&[]).ok();
    let first = project.files("results/p");
    project.edit("'t.csv'", "'results/p/u.csv'");
    project.edit("z = '2 * y'", "w = '2 * z'");
    project.run(&[]).exits(2, &["u.csv, which it would now overwrite"]);
    project.edit("\nu =", "\nv =");
    project.run(&[]).ok();
    assert_eq!(project.files("results/p")["u.csv"], first["u.csv"]);
}

#[test]
fn show_overwrites_no_file_that_the_pipeline_reads() {
    let project =
        Project::new("include = 'base.toml'\n[stages]\nu = { kind = 'table-file', path = 'u.csv' }");
    project.write("base.toml", "[stages]\nt = { kind = 'table-file', path = 't.csv' }");
    project.write("t.csv", "x,y\n1,2\n");
    project.write("u.csv", "x,y\n3,4\n");
    std::os::unix::fs::symlink("t.csv", project.path("link.csv")).unwrap();
    for name in ["t.csv", "u.csv", "./link.csv", "p.toml", "base.toml"] {
        let before = std::fs::read(project.path(name)).unwrap();
        project.call(&["show", "p.toml", "t", "--output", name]).exits(2, &["would overwrite"]);
        assert_eq!(std::fs::read(project.path(name)).unwrap(), before);
    }
}

#[test]
fn a_file_s_table_has_the_same_bytes_from_the_cache() {
    for file in ["x,y\n1,2\n2,3\n", "x,y,y_err,z\n1,2,1,5\n2,2,1,5\n", "x,y,z\n1,,a\n2,,a\n", "x,y\n1,2\n"] {
        let project = Project::new("[stages]\nt = { kind = 'table-file', path = 't.csv', axes = 'x' }");
        project.write("t.csv", file);
        project.run(&[]).ok();
        project.run(&[]).ok();
        project.assert_equals_cold_run();
    }
}

#[test]
#[cfg(unix)]
fn show_writes_through_a_link_and_into_a_pipe() {
    let project = Project::ran(SCAN);
    let script = "mkfifo pipe; ln -s target link; cat pipe > piped & \"$@\" pipe && \"$@\" link && test -p pipe && wait";
    project.in_shell(&["sh"], script, &["show", "p.toml", "scan", "--format", "csv", "--output"]).ok();
    let files = project.files(".");
    assert!([&files["piped"], &files["target"]] == [&project.files("results/p")["scan.csv"]; 2]);
}
