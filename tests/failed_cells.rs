//! What the stages below make of a cell that failed or is null.

use std::collections::BTreeMap;
use std::fs;

use crate::project::{Project, Row};

/// It fails at T = 3 and L = 2 in the first sample. L says how many rows it gives.
const SCAN: &str = "def f(T, L, sample=0):\n\
                    \x20   assert (T, L, sample) != (3, 2, 0)\n\
                    \x20   return {'t': list(range(L)), 'y': [T * T + t + sample for t in range(L)]}";

fn scanned(rest: &str) -> Project {
    let project = Project::new(&format!(
        "[stages.scan]\nkind = 'python'\ncall = 'mine.py:f'\nparams = {{ T = [1, 2, 3, 4], L = [2, 3] }}\naxes = ['t']\n{rest}"
    ));
    project.write("mine.py", SCAN);
    project.run(&[]).exits(1, &["AssertionError"]);
    project
}

fn column(project: &Project, stage: &str, name: &str) -> Vec<String> {
    project.table(stage).iter().map(|row| row.text(name).to_owned()).collect()
}

#[test]
fn a_failed_cell_spoils_the_means_at_every_place_that_it_would_have_had() {
    let project = scanned(
        "[stages.mean]\nkind = 'derive'\ninput = 'scan'\nwhere = 't < 2'\nover = 'T'\ncolumns.y = 'mean(y)'\n\
         [stages.rest]\nkind = 'derive'\ninput = 'scan'\nwhere = 't == 1 and not is_null(y)'\nover = 'T'\ncolumns.y = 'mean(y)'",
    );
    assert_eq!(column(&project, "mean", "L"), ["2", "2", "2", "3", "3"]);
    assert_eq!(column(&project, "mean", "y"), ["", "", "", "7.5", "8.5"]);
    assert_eq!(column(&project, "rest", "y"), ["8", "8.5"]);
}

#[test]
fn a_filter_on_results_does_not_take_a_failure_for_a_refusal() {
    let project = scanned(
        "samples = 3\n\
         [stages.twice]\nkind = 'derive'\ninput = 'scan'\nwhere = 't == 0'\ncolumns.z = '2 * y'\n\
         [stages.kept]\nkind = 'derive'\ninput = 'twice'\nwhere = 'T == 3 and z > 0'\ncolumns.z = 'z'\n\
         [stages.last]\nkind = 'derive'\ninput = 'twice'\nwhere = 'z < 15'\nover = 'T'\ncolumns.last = 'max(T)'",
    );
    assert_eq!(column(&project, "kept", "t"), ["", "0", "0"]);
    assert_eq!(column(&project, "kept", "z"), ["", "", "20"]);
    let each = ["show", "p.toml", "kept", "--samples", "--format", "csv"];
    project.call(&each).exits(1, &["0,,,failed: it reads a cell that failed", "3,2,0,1,20,,"]);
    assert_eq!(column(&project, "last", "last"), ["", "", "2"]);
}

#[test]
fn cases_say_that_a_row_failed_and_their_script_may_give_any_column() {
    let project = scanned(
        "[stages.below]\nkind = 'python'\ncall = 'mine.py:f'\naxes = ['t']\nparams.L = 1\n\
         cases = { from = 'scan', where = 'L == 2 and t == 0 and y > 2', columns = ['T'] }\n\
         [stages.mean]\nkind = 'derive'\ninput = 'below'\nover = 'T'\ncolumns.y = 'mean(y)'",
    );
    assert_eq!(column(&project, "below", "T"), ["2", "4"]);
    assert_eq!(column(&project, "mean", "y"), [""]);
    project.run(&[]).exits(1, &["1 of the 3 rows of `scan` are null, and make no case"]);
}

#[test]
fn a_null_cell_borrows_no_place_that_one_neighbour_has_alone_and_a_failed_one_none() {
    let project = Project::new(
        "[stages.scan]\nkind = 'python'\ncall = 'mine.py:f'\nparams.a = [1, 2, 3, 4, 5]\naxes = ['t']",
    );
    project.write(
        "mine.py",
        "def f(a):\n    t = {1: [1, 2, 3], 2: [10, 20], 4: [10, 20], 5: 0}[a]\n    return {'t': t, 'y': t} if t else {'status': 'none\\nat all'}",
    );
    project.run(&[]).exits(1, &["KeyError"]);
    assert_eq!(column(&project, "scan", "t"), ["1", "2", "3", "10", "20", "", "10", "20", "10", "20"]);
    // Only a cause that is repeated is cut to its first line.
    let causes = column(&project, "scan", "status");
    assert!(causes[5].contains("Traceback"), "{causes:?}");
    assert_eq!(causes[8..], ["none", "none"]);
}

#[test]
fn a_failed_cell_may_have_had_a_place_that_the_others_agree_in_lacking() {
    let project = Project::new(
        "[stages]\n\
         scan = { kind = 'python', call = 'mine.py:f', params.N = [2, 5], axes = ['t'] }\n\
         last = { kind = 'derive', input = 'scan', where = 't == N', over = ['t', 'N'], columns.y = 'mean(y)' }",
    );
    project.write("mine.py", "def f(N):\n    assert N < 5\n    return {'t': [1, 2], 'y': [3, 4]}");
    project.run(&[]).exits(1, &["AssertionError"]);
    assert_eq!(column(&project, "last", "y"), [""]);
}

#[test]
fn a_system_that_does_not_exist_spoils_the_mean_at_each_sweep() {
    let project = Project::ran(
        "[stages]\n\
         data = { kind = 'dataset', layers = 1, N = 20, K = 6, samples = 2 }\n\
         machine = { kind = 'boltzmann', input = 'data', K2 = 3, epsilon = 1 }\n\
         chain = { kind = 'mc', input = 'machine', T = [1e-4, 90, 100], burn_in = 0, sweeps = 4, every = 2 }\n\
         mean = { kind = 'derive', input = 'chain', over = 'T', columns = { e = 'mean(energy)' } }",
    );
    assert_eq!(column(&project, "chain", "energy").iter().filter(|value| value.is_empty()).count(), 3);
    assert_eq!(column(&project, "mean", "sweep"), ["0", "2", "4"]);
    assert_eq!(column(&project, "mean", "e"), ["", "", ""]);
}

/// No two sizes have the same times, nor do two samples. The cells that `FAILS` names fail.
const RAGGED: &str = "def f(N, sample=0):\n\
                      \x20   assert 'FAILS' not in (f'{N}', f'{N} {sample}')\n\
                      \x20   t = [*range(N // 4), 20 + sample]\n\
                      \x20   return {'t': t, 'y': [N * N + t * t + sample for t in t]}\n\
                      def at(N, t=7):\n\
                      \x20   return {'y': N * t}\n\
                      def grid(N):\n\
                      \x20   return {'t': list(range(9)), 'z': [N] * 9}";

/// Each with its axes and its settings. All give `y`.
const BELOW_RAGGED: [(&str, &[&str], &str); 10] = [
    (
        "scan",
        &["N", "t"],
        "kind = 'python', call = 'mine.py:f', params.N = [8, 12, 16, 32], axes = ['t']SAMPLES",
    ),
    ("across", &["t"], "kind = 'derive', input = 'scan', over = 'N', columns.y = 'mean(y)'"),
    ("along", &["N"], "kind = 'derive', input = 'scan', where = 't >= 1', over = 't', columns.y = 'mean(y)'"),
    (
        "late",
        &[],
        "kind = 'derive', input = 'scan', where = 't >= 3', over = ['t', 'N'], columns.y = 'mean(y)'",
    ),
    ("slope", &["N", "t"], "kind = 'derive', input = 'scan', where = 't < 4', columns.y = 'd(y, N)'"),
    ("each", &["N", "t"], "kind = 'derive', input = 'scan', where = 't > 2 and t < 20', columns.y = '2 * y'"),
    (
        "joined",
        &[],
        "kind = 'derive', input = ['each', 'grid'], over = ['t', 'N'], columns.y = 'mean(y + z)'",
    ),
    (
        "at",
        &["N", "t"],
        "kind = 'python', call = 'mine.py:at', cases = { from = 'each', columns = ['N', 't'] }",
    ),
    ("of_cases", &[], "kind = 'derive', input = 'at', over = 'N', columns.y = 'mean(y)'"),
    ("all", &[], "kind = 'derive', input = 'along', over = 'N', columns.y = 'mean(y)'"),
];

#[test]
fn whatever_is_left_after_a_failure_is_as_it_would_have_been() {
    let stages = BELOW_RAGGED.map(|(name, _, settings)| format!("{name} = {{ {settings} }}\n")).concat();
    let grid = "grid = { kind = 'python', call = 'mine.py:grid', params.N = [8, 12, 16, 32], axes = ['t'] }";
    for (samples, failures) in
        [("", &["8", "16", "32"][..]), (", samples = 3", &["32", "32 0", "8 2", "16 1"])]
    {
        let project = Project::new(&format!("[stages]\n{}{grid}", stages.replace("SAMPLES", samples)));
        let values_with = |failure: &str| {
            project.write("mine.py", RAGGED.replace("FAILS", failure));
            project.run(&[]).exits(i32::from(!failure.is_empty()), &[]);
            let of_stage = |(stage, axes, _): &(&'static str, &[&str], &str)| {
                let entry = |row: &Row| {
                    let place = Vec::from_iter(axes.iter().map(|axis| row.text(axis).to_owned()));
                    ((*stage, place), row.text("y").to_owned())
                };
                Vec::from_iter(project.table(stage).iter().map(entry).filter(|(_, y)| !y.is_empty()))
            };
            BTreeMap::from_iter(BELOW_RAGGED.iter().flat_map(of_stage))
        };
        let whole = values_with("");
        for failure in failures {
            let left = values_with(failure);
            for (place, value) in &left {
                assert_eq!(whole.get(place), Some(value), "{place:?} without {failure}");
            }
            assert_eq!(left.keys().filter(|(stage, _)| *stage == "along").count(), 3, "without {failure}");
        }
    }
}

#[test]
fn a_failure_on_both_sides_of_a_join_spoils_the_rows_along_the_axes_of_either() {
    let project = scanned(
        "[stages.mean]\nkind = 'derive'\ninput = 'scan'\nwhere = 'L == 2 and T > 2'\nover = 'T'\ncolumns.y = 'mean(y)'\n\
         [stages.both]\nkind = 'derive'\ninput = ['mean', 'scan']\ncolumns.y = 'mean.y'",
    );
    let rows = project.table("both");
    assert!(
        rows.iter().any(|row| row.text("T").is_empty() && row.text("status").starts_with("failed")),
        "{rows:?}"
    );
}

#[test]
fn a_failure_in_a_join_stands_for_every_value_of_an_axis_that_it_has_as_a_constant() {
    let project = Project::new(
        "[stages]\n\
         fixed = { kind = 'python', call = 'mine.py:f', params = { T = [1, 3], L = 2 }, axes = ['t'] }\n\
         swept = { kind = 'python', call = 'mine.py:f', params = { T = 1, L = [2, 3] }, axes = ['t'] }\n\
         mean = { kind = 'derive', input = ['fixed', 'swept'], where = 'L == 3', over = ['T', 't'], columns.y = 'mean(fixed.y)' }",
    );
    project.write("mine.py", SCAN);
    project.run(&[]).exits(1, &["AssertionError"]);
    assert_eq!(column(&project, "mean", "L"), ["", "3"]);
    assert_eq!(column(&project, "mean", "y"), ["", ""]);
}

#[test]
fn no_check_passes_on_what_a_failure_has_left() {
    let project = scanned(
        "samples = 2\n\
         [stages.below]\nkind = 'python'\ncall = 'mine.py:f'\naxes = ['t']\nparams.L = 1\n\
         cases = { from = 'scan', where = 'L == 2 and t == 0 and y > 2', columns = ['T'] }\n\
         [checks]\n\
         counted = { input = 'scan', where = 'L == 2', value = 'count', expect = 2 }\n\
         others = { input = 'scan', where = 'L == 3', value = 'count', expect = 2 }\n\
         not-three = { input = 'below', value = 'abs(T - 3)', above = 0.5 }",
    );
    let checks = &project.run(&[]).json()["checks"];
    assert_eq!(
        ["counted", "others", "not-three"].map(|name| checks[name]["passed"] == true),
        [false, true, false]
    );
}

#[test]
fn a_script_is_not_called_on_rows_that_failed() {
    let project = scanned(
        "[stages.below]\nkind = 'command'\ninput = 'scan'\nover = ['T', 't']\nrun = ['printf', 'z\\n1\\n']",
    );
    assert_eq!(project.run(&[]).json()["stages"]["below"]["cached"], 1);
    assert_eq!(column(&project, "below", "z"), ["", "1"]);
}

#[test]
fn a_partial_run_keeps_no_table_that_was_made_before_a_cell_recovered() {
    let elsewhere = tempfile::tempdir().unwrap();
    let blocker = elsewhere.path().join("blocker");
    let project = Project::new(
        "[stages]\n\
         scan = { kind = 'python', call = 'mine.py:f', params.T = [1, 2] }\n\
         twice = { kind = 'derive', input = 'scan', columns.y = '2 * y' }\n\
         mean = { kind = 'derive', input = 'twice', over = 'T', columns.y = 'mean(y)' }",
    );
    let script = format!(
        "import os\ndef f(T):\n    assert T == 1 or not os.path.exists({blocker:?})\n    return {{'y': T}}"
    );
    project.write("mine.py", script);
    fs::write(&blocker, "").unwrap();
    project.run(&[]).exits(1, &["AssertionError"]);
    fs::remove_file(&blocker).unwrap();
    project.run(&["scan"]).exits(0, &["the tables of `twice`, `mean` may be out of date"]);
    assert!(["twice", "mean"].iter().all(|stage| !project.path(&format!("results/p/{stage}.csv")).exists()));
}
