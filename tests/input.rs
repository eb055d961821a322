//! Pipelines as people save them, and those that must be refused before any work.

use crate::project::Project;
use crate::workloads::SCAN;

#[test]
fn line_ends_marks_spellings_and_folders_change_nothing() {
    let project = Project::ran(SCAN);
    let windows = format!("\u{feff}{}", SCAN.replace('\n', "\r\n").replace("N = 100", "N = 1e2"));
    let wide = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [windows.into_bytes(), wide] {
        project.write("mes données/été 1/p.toml", bytes);
        let call = ["run", "mes données/été 1/p.toml", "--cache", "un cache à moi", "--out", "où ça"];
        project.call(&call).ok();
        assert!(project.results("results/p") == project.results("où ça"));
    }
}

#[cfg(unix)]
#[test]
fn wrong_and_absurd_pipelines_are_refused_with_the_cause_within_4_gib() {
    let deep = |open: &str, close: &str| format!("{}1{}", open.repeat(50_000), close.repeat(50_000));
    let wide = "K = 5\nr = { from = 0.1, to = 1, points = 2000 }\nM = { from = 1, to = 2000, step = 1 }";
    let chain: String = (1..200)
        .map(|link| {
            format!(
                "s{link} = {{ kind = 'fit', input = 's{}', model = 'linear', x = 'T', y = 'T' }}\n",
                link - 1
            )
        })
        .collect();
    let chain = format!("[stages]\ns0 = {{ kind = 'snr', input = 'weights' }}\n{chain}[profiles.long]");
    let many: String = (0..900)
        .map(|copy| format!("[stages.s{copy}]\nkind = 'mc'\ninput = 'weights'\nT = 1\ntrials = 1e5\n"))
        .collect();
    for (old, new, cause) in [
        ("K = 5", "K = 5\nr = 1.5", "from 1e-9 to 1"),
        ("N = 100", "N\u{a0}= 100", "U+00A0"),
        ("\"storage\"", "“storage”", "U+201C"),
        ("samples = 4\n", "samples = 3e6\n", "tables need at least"),
        ("sweeps = 20", "sweeps = 1e5\nevery = 1\ntrials = 100", "tables need at least"),
        ("N = 100\nK = 5", "N = 1e4\nK = 100\nM = 1e6\nstore = true", "a cell needs about"),
        ("N = 100", "N = -3", "a whole number from 1"),
        ("N = 100", "N = 100.5", "round(…)"),
        ("N = 100", "N = 1e30", "a whole number from 1"),
        ("[0.3, 0.6]", "nan", "no finite value"),
        ("[0.3, 0.6]", "'0/0'", "no finite value"),
        ("[0.3, 0.6]", "[]", "this sweep is empty"),
        ("[0.3, 0.6]", "{ from = 0, to = 1, step = 0 }", "a range may have"),
        ("[0.3, 0.6]", "{ from = 0, to = 1, points = 1e12 }", "a whole number from 1"),
        ("K = 5", "K = 5\nwhere = 'K > N'", "left with no cells"),
        ("input = \"data\"", "input = \"scan\"", "a cycle runs through"),
        ("N = 100\nK = 5", "N = 'K'\nK = 'N'", "defined by each other"),
        ("K = 5", "K = 5\nalpha = 0.2", "give the same thing"),
        ("[stages.scan]", "[stages.'../scan']", "a name may have"),
        ("[profiles.long]", "[profiles.'../../long']", "a name may have"),
        ("K = 5", wide, "points; make them shorter"),
        ("samples = 4\n", "samples = 1e7\n", "more than 10000000 cells"),
        ("[profiles.long]", &format!("{many}[profiles.long]"), "more than 3000000 points"),
        ("N = 100\nK = 5", "N = 1e6\nK = 1e6", "a cell needs about"),
        ("sweeps = 20", "sweeps = 1e10\nevery = 1", "rows"),
        (
            "\"storage\"",
            "'unsupervised'\n[stages.big]\nkind = 'dataset'\nN = 9\nK = 1e3\nM = 1e9\n[stages.sum]\nkind = 'coupling'\ninput = 'big'\nrule = 'supervised'",
            "could overflow",
        ),
        ("[0.3, 0.6]", &deep("[", "]"), "nested"),
        ("[0.3, 0.6]", &deep("{ a = ", "}"), "nested"),
        ("[0.3, 0.6]", &format!("1\n{}a = 1", "a.".repeat(50_000)), "nested"),
        ("[0.3, 0.6]", &format!("'{}'", deep("(", ")")), "nested 64 deep"),
        ("[0.3, 0.6]", &format!("'{}'", deep("1+", "")), "500 terms"),
        ("[0.3, 0.6]", &format!("[{}]", "0.5, ".repeat(300_000)), "may have 1 MiB"),
        ("[profiles.long]", &chain, "a chain may have 100 stages"),
    ] {
        let project = Project::new(SCAN);
        project.edit(old, new);
        let refusal = project.in_shell(&["sh"], "ulimit -v 4194304; exec \"$@\"", &["run", "p.toml"]);
        assert!(refusal.exits(2, &[cause]).stderr.len() < 50_000, "{cause}: too much is said");
        assert!(!project.path(".hebbflow").exists(), "{cause}: work began");
    }
}

#[test]
fn little_memory_changes_no_result_and_too_little_is_refused_at_once() {
    let project = Project::new(SCAN);
    project.run(&["--memory", "100kB"]).exits(2, &["a cell needs about", "raise --memory", "N = 100"]);
    assert!(!project.path(".hebbflow").exists());
    let needed = project.plan().json()["stages"]["scan"]["bytes"].to_string();
    project.run(&["--memory", &needed, "--jobs", "4"]).ok();
    project.assert_equals_cold_run();
}

#[test]
fn joins_and_searches_that_cannot_fit_in_memory_are_refused_rather_than_aborted() {
    let join = "[stages]\nglass = { kind = 'spin-glass' }\nother = { kind = 'spin-glass', J0 = { from = 0, to = 0.5, points = 3000 } }\n\
                a = { kind = 'rs', input = 'glass', T = { from = 2, to = 3, points = 3000 } }\nb = { kind = 'rs', input = 'other', T = 2 }\n\
                both = { kind = 'derive', input = ['a', 'b'], columns = { gap = 'a.energy - b.energy' } }";
    let search = "params = { a = { from = 0.1, to = 0.9, points = 20_000 }, x = { search = [0, 1] } }\n[stages]\nglass = { kind = 'spin-glass' }\n\
                  rs = { kind = 'rs', input = 'glass', T = 2 }\nlevel = { kind = 'derive', input = 'rs', columns = { b = 'a' } }\n\
                  curve = { kind = 'derive', input = 'level', columns = { y = 'x^3 - b' } }\n\
                  root = { kind = 'threshold', input = 'curve', along = 'x', y = 'y', level = 0 }";
    for pipeline in [join, search] {
        let refusal = Project::new(pipeline).in_shell(
            &["sh"],
            "ulimit -v 700000; exec \"$@\"",
            &["run", "p.toml", "--jobs", "1"],
        );
        refusal.exits(2, &["of memory", "raise --memory"]);
    }
}
