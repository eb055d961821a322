//! `samples = { until = … }`.

use crate::project::Project;

/// The energy's scatter is 0.13 at the lower temperature, so the goal takes about 700 samples.
const GLASS: &str = r#"
[stages]
glass = { kind = "spin-glass", N = 6, samples = { to = 4096, until = "low_states.energy_err < 0.005" } }
low-states = { kind = "exact", input = "glass", T = [0.2, 2] }
other = { kind = "exact", input = "glass", T = 1 }
"#;

#[test]
fn samples_are_doubled_for_every_stage_below_and_equal_typed_ones() {
    let project = Project::new(GLASS);
    project.call(&["plan", "p.toml"]).exits(0, &["not yet known"]);
    project.run(&[]).ok();
    let rows = project.table("low-states");
    let count = rows[0].number("count");
    assert!(
        [1024.0, 2048.0].contains(&count) && rows.iter().all(|row| row.error("energy") < 0.005),
        "{rows:?}"
    );
    assert_eq!(project.table("other")[0].number("count"), count);
    assert_eq!(project.run(&[]).ok().computed(), "");
    project.call(&["plan", "p.toml"]).exits(0, &["nothing to compute"]);
    project.assert_equals_cold_run();

    // The samples that only confirmed it must outlive a collection, or the next run would draw them again.
    project.call(&["cache", "gc", "--yes"]).ok();
    assert_eq!(project.run(&[]).ok().computed(), "");
    assert_eq!(project.run(&["--set", &format!("glass.samples={count}")]).ok().computed(), "");
    assert_eq!(project.table("low-states"), rows);
}

#[test]
fn reaching_the_bound_gives_the_results_and_fails() {
    let project = Project::new(GLASS);
    project.run(&["--set", "glass.samples.to=200"]).exits(1, &["with 200 samples", "T = 0.2", "raise `to`"]);
    assert_eq!(project.table("low-states")[0].number("count"), 200.0);
}

#[test]
fn a_goal_may_be_on_a_searched_threshold() {
    let project = Project::ran(
        r#"
        [stages]
        data = { kind = "dataset", N = 64, K = 4, r = 0.4, M = { search = [1, 1000], scale = "log" }, samples = { from = 16, to = 2048, until = "needed.M_err < 0.02 * needed.M" } }
        weights = { kind = "coupling", input = "data", rule = "supervised" }
        step = { kind = "one-step", input = "weights" }
        needed = { kind = "threshold", input = "step", along = "M", y = "m_sigma", level = 0.8 }
        "#,
    );
    let needed = project.table("needed").remove(0);
    assert!(needed.error("M") < 0.02 * needed.number("M"));
    let counts: std::collections::BTreeSet<_> =
        project.table("step").iter().map(|row| row.number("count") as u32).collect();
    assert!(counts.len() == 1 && counts.first() > Some(&16), "{counts:?}");
    assert_eq!(project.run(&[]).ok().computed(), "");
}

#[test]
fn mistakes_are_named_before_anything_is_computed() {
    let project = Project::new(GLASS);
    for (setting, said) in [
        ("until='energy_err < 1'", "say which stage `energy_err`"),
        ("until='low_stats.energy_err < 1'", "low_states"),
        ("until='other.energi_err < 1'", "energy_err"),
        ("until='other.energy < low_states.energy'", "columns of one stage"),
        ("from=5000", "`from` is above `to`"),
        ("from=1", "no scatter"),
    ] {
        project.run(&["--set", &format!("glass.samples.{setting}")]).exits(2, &[said]);
    }
    project.edit("other = {", "apart = { kind = 'spin-glass', N = 4 }\nother = {");
    project
        .run(&["--set", "other.input=apart", "--set", "glass.samples.until='other.energy_err < 1'"])
        .exits(2, &["does not read `glass`"]);
    assert!(!project.path(".hebbflow/packs").exists());
}
