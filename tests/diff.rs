//! What `diff` lets pass between two results folders, and what it does not.

use crate::project::{Finished, Project, rows};

const HEADING: &str = "N,T,m,m_err,energy,energy_err,phase,chi2_dof,chi2_dof_err,count,status\n";
const OLD: &str = "100,0.5,0.9,0.03,-1,0,glass,1.1,0,8,\n100,0.7,0.5,0.03,-0.5,0,glass,0.9,0,8,\n";

fn diff(old: &str, new: &str, options: &[&str]) -> Finished {
    let project = Project::new("");
    project.write("old/scan.csv", old);
    project.write("new/scan.csv", new);
    project.call(&[&["diff", "old", "new"], options].concat())
}

fn after(from: &str, to: &str, options: &[&str]) -> Finished {
    let old = format!("{HEADING}{OLD}");
    assert!(old.contains(from));
    diff(&old, &old.replace(from, to), options)
}

#[test]
fn a_move_is_measured_in_the_combined_error() {
    let moved = |options: &[&str]| after("0.9,0.03", "0.7,0.04", options);
    moved(&[]).exits(0, &["m: 0.900 ± 0.030 → 0.700 ± 0.040 (4 σ) at T = 0.5"]);
    let json = moved(&["--sigmas", "3", "--json"]).exits(1, &[]).json();
    assert_eq!((&json["passed"], &json["compared"]), (&false.into(), &6.into()));
    assert!((json["changes"][0]["sigmas"].as_f64().unwrap() - 4.0).abs() < 1e-9);
}

#[test]
fn exact_values_and_text_must_stay_but_diagnostics_may_move() {
    after(",-1,", ",-1.0000000000001,", &[]).exits(0, &["nothing changed"]);
    after("1.1,0,8", "3.5,0,16", &[]).exits(0, &["nothing changed"]);
    after("0.9,0.03", "0.9,0.3", &[]).exits(0, &["m_err: 0.03 → 0.3"]);
    after("0.9,0.03", "0.9,", &["--sigmas", "0"]).exits(1, &["m_err: 0.03 → unknown"]);
    after(",-1,", ",-1.000001,", &[]).exits(1, &["energy: -1 → -1.000001"]);
    after("0,glass,1.1", "0,retrieval,1.1", &[]).exits(1, &["phase: glass → retrieval"]);
    after("0.9,0.03", "0.91,", &[]).exits(1, &["m: 0.9 → 0.91"]);
    diff("T,n,n_err\n1,1700000000001,0\n", "T,n,n_err\n1,1700000000002,0\n", &[]).exits(1, &[]);
    after("0.9,0.03", ",", &[]).exits(1, &["m: 0.9 → null"]);
}

#[test]
fn a_tiny_value_is_judged_by_its_error_and_only_an_exact_one_may_be_a_rounded_zero() {
    let tiny = |old: &str, new: &str, options: &[&str]| {
        diff(&format!("T,p,p_err\n1,{old}\n"), &format!("T,p,p_err\n1,{new}\n"), options)
    };
    tiny("1e-15,1e-17", "5e-13,1e-17", &[]).exits(1, &["35300 σ"]);
    tiny("1e-15,1e-16", "1.1e-15,1e-16", &[]).exits(0, &["0.707 σ"]);
    tiny("1e-15,0", "-3e-16,0", &[]).exits(0, &["nothing changed"]);
    tiny("1e-15,0", "-3e-16,0", &["--sigmas", "0"]).exits(1, &[]);
}

#[test]
fn quoted_numbers_are_compared() {
    let project = Project::new(
        "stages.t = { kind = 'table-file', path = 't.csv' }\nnumbers.slope = { input = 't', where = 'x == 1', value = 'y' }",
    );
    project.write("t.csv", "x,y,y_err\n1,3,0.1\n2,7,0.1\n");
    project.run(&[]).ok();
    project.call(&["diff", "results/p", "results/p", "--sigmas", "0"]).exits(0, &["5 values compared"]);
    project.run(&["--set", "numbers.slope.where='x == 2'", "--out", "new"]).ok();
    project.call(&["diff", "results/p", "new"]).exits(1, &["[numbers]", "slope: 3.00 ± 0.10 → 7.00 ± 0.10"]);
}

#[test]
fn what_is_lost_fails_and_what_is_new_does_not() {
    after("100,0.7", "100,0.8", &[]).exits(1, &["lost row at T = 0.7", "new row at T = 0.8"]);
    after("100,0.7", "100,0.6,0,0,0,0,glass,1,0,8,\n100,0.7", &[]).exits(0, &["new row at T = 0.6"]);
    after("energy", "loss", &[]).exits(1, &["lost column energy", "new column loss"]);
    after("100,", "200,", &[]).exits(1, &["parameter N: 100 → 200", "6 values compared"]);

    let project = Project::new("");
    ["few/a.csv", "more/a.csv", "more/b.csv"].iter().for_each(|name| project.write(name, HEADING));
    project.call(&["diff", "few", "more"]).exits(0, &["new stage"]);
    project.call(&["diff", "more", "few"]).exits(1, &["lost stage"]);
}

#[test]
fn wrong_calls_are_errors_and_never_a_pass() {
    diff(HEADING, "a,b\n1\n", &[]).exits(2, &["scan.csv"]);
    diff(HEADING, HEADING, &["--sigmas", "nan"]).exits(2, &["--sigmas"]);
    Project::new("").call(&["diff", ".", "."]).exits(2, &["holds no tables"]);
    Project::new("").call(&["diff", "nowhere", "."]).exits(2, &["nowhere"]);
}

const SEARCH: &str = r#"
[stages.data]
kind = "dataset"
N = 100
K = 6
r = [0.1, 0.15, 0.2, 0.3]
M = { search = [1, 10_000], scale = "log" }
samples = 32

[stages.weights]
kind = "coupling"
input = "data"
rule = "supervised"

[stages.recall]
kind = "one-step"
input = "weights"

[stages.needed]
kind = "threshold"
input = "recall"
along = "M"
y = "m_sigma"
level = 0.68

[stages.scaling]
kind = "fit"
input = "needed"
model = "power-law"
x = "r"
y = "M"
"#;

#[test]
fn another_seed_passes_with_its_other_probes_but_a_lost_search_fails() {
    let project = Project::ran(SEARCH);
    project.write("results/p/notes.csv", "not a stage");
    let later_start = "data.M={ search = [2, 10_000], scale = 'log' }";
    project.run(&["--set", "seed=5", "--set", later_start, "--out", "reseeded"]).ok();
    project.call(&["diff", "results/p", "reseeded", "--json"]).exits(0, &["lost probe", "exponent"]);
    project.call(&["diff", "results/p", "reseeded", "--sigmas", "0.5"]).exits(1, &[]);

    project.run(&["--set", "data.r=[0.1, 0.15, 0.2]", "--out", "fewer"]).ok();
    let json = project.call(&["diff", "results/p", "fewer", "--json"]).exits(1, &[]).json();
    let in_recall: Vec<_> =
        json["changes"].as_array().unwrap().iter().filter(|change| change["stage"] == "recall").collect();
    assert!(!in_recall.is_empty() && in_recall.iter().all(|change| change["change"] == "lost row"));
}

#[test]
fn a_search_along_another_axis_hides_no_probe() {
    let other = "[stages.poor]\nkind = 'dataset'\nN = 60\nK = 3\nM = [8, 30]\nr = { search = [0.01, 1], scale = 'log' }\nsamples = 16\n\
                 [stages.net]\nkind = 'coupling'\ninput = 'poor'\nrule = 'supervised'\n[stages.step]\nkind = 'one-step'\ninput = 'net'\n\
                 [stages.poorest]\nkind = 'threshold'\ninput = 'step'\nalong = 'r'\ny = 'm_sigma'\nlevel = 0.7\n";
    let project = Project::ran(&format!("{SEARCH}\n{other}"));
    project.run(&["--set", "poor.r={ search = [0.05, 1], scale = 'log' }", "--out", "later"]).ok();
    project.call(&["diff", "results/p", "later", "--json"]).exits(0, &["lost probe"]);
}

#[test]
fn another_seed_passes_with_other_automatic_burn_ins_and_quoted_diagnostics() {
    let project = Project::ran(
        "stages.glass = { kind = 'spin-glass', N = 32, samples = 8 }\n\
         stages.run = { kind = 'mc', input = 'glass', T = { from = 0.5, to = 3, points = 16 }, sweeps = 200 }\n\
         stages.copy = { kind = 'derive', input = 'run', columns = { e = 'energy' } }\n\
         numbers.spread = { input = 'run', where = 'T == 3', value = 'energy_err' }",
    );
    project.run(&["--set", "seed=2", "--out", "other"]).ok();
    let burn_ins = |folder: &str| {
        let rows = rows(&project.files(folder)["run.csv"]);
        Vec::from_iter(rows.iter().map(|row| row.number("burn_in")))
    };
    assert_ne!(burn_ins("results/p"), burn_ins("other"));
    project.call(&["diff", "results/p", "other", "--sigmas", "8"]).ok();
}
