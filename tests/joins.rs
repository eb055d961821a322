//! Which rows a join pairs, and what it says of the others.

use crate::project::Project;

const PAIR: &str = r#"
[stages]
a = { kind = "table-file", path = "a.csv", axes = ["T"] }
b = { kind = "table-file", path = "b.csv", axes = ["T"] }
both = { kind = "derive", input = ["a", "b"], columns = { sum = "x + y" } }
"#;

/// The values of T that are joined, and the notices.
fn joined(a: &[&str], b: &[&str]) -> (Vec<String>, Vec<String>) {
    let project = Project::new(PAIR);
    for (name, column, values) in [("a.csv", "x", a), ("b.csv", "y", b)] {
        project.write(name, format!("T,{column}\n{},1\n", values.join(",1\n")));
    }
    let summary = project.run(&[]).ok().json();
    let notices =
        summary["notices"].as_array().unwrap().iter().map(|it| it["notice"].as_str().unwrap().to_owned());
    (project.table("both").iter().map(|row| row.text("T").to_owned()).collect(), notices.collect())
}

#[test]
fn axes_match_across_storage_rounding_and_keep_the_value_that_was_meant() {
    let typed = ["0.0123456789", "0.333333333333", "0.6", "2.26918531421", "7"];
    let single =
        ["0.012345679104328156", "0.3333333432674408", "0.6000000238418579", "2.2691853046417236", "7"];
    let general = ["0.0123457", "0.333333", "0.6", "2.26919", "7"];
    let fixed = ["0.012346", "0.333333", "0.600000", "2.269185", "7.000000"];
    for stored in [single, general, fixed] {
        assert_eq!(joined(&typed, &stored), (typed.map(String::from).to_vec(), vec![]), "{stored:?}");
        assert_eq!(joined(&stored, &typed), (typed.map(String::from).to_vec(), vec![]), "{stored:?}");
    }
}

#[test]
fn values_that_are_only_close_do_not_match() {
    for (a, b) in [
        (&["1", "2.269181"][..], &["1", "2.269183"][..]),
        (&["1", "16777217"], &["1", "16777216"]),
        // Either could be what was rounded.
        (&["1", "0.3333331", "0.3333334"], &["1", "0.333333"]),
    ] {
        let (rows, notices) = joined(a, b);
        assert_eq!((rows, notices.len()), (vec!["1".to_owned()], 2), "{a:?}");
    }
}

#[test]
fn a_dropped_row_is_named_in_the_summary_and_the_report_even_when_all_is_cached() {
    let project = Project::new(PAIR);
    project.write("a.csv", "T,x\n1,1\n2,1\n3,1\n");
    project.write("b.csv", "T,y\n1,1\n3,1\n");
    let said = ["leaves out 1 of the 3 rows of `a`", "T = 2"];
    for call in [&["run", "p.toml"][..], &["run", "p.toml"], &["show", "p.toml", "both"]] {
        project.call(call).exits(0, &said);
    }
    assert!(std::fs::read_to_string(project.path("results/p/report.html")).unwrap().contains(said[0]));
}

#[test]
fn a_value_that_is_spread_over_samples_keeps_its_error() {
    let project = Project::new(
        r#"
        [stages]
        offset = { kind = "table-file", path = "t.csv", axes = ["T"] }
        glass = { kind = "spin-glass", N = 4, samples = 50 }
        truth = { kind = "exact", input = "glass", T = [1, 2] }
        sum = { kind = "derive", input = ["truth", "offset"], columns = { s = "energy + c", c2 = "2 * c" } }
        "#,
    );
    project.write("t.csv", "T,c,c_err\n1,5,0.03\n2,6,0.5\n");
    project.run(&[]).ok();
    for ((sum, truth), own) in project.table("sum").iter().zip(project.table("truth")).zip([0.03, 0.5]) {
        assert!((sum.error("s") / truth.error("energy").hypot(own) - 1.0).abs() < 1e-6, "{sum:?}");
        assert!((sum.error("c2") / own - 2.0).abs() < 1e-6, "{sum:?}");
    }
}

#[test]
fn a_search_cannot_be_joined_to_a_grid_of_its_axis() {
    let project = Project::new(
        r#"
        [stages]
        glass = { kind = "spin-glass" }
        probed = { kind = "rs", input = "glass", T = { search = [0.1, 2] } }
        grid = { kind = "rs", input = "glass", T = [0.5, 1] }
        both = { kind = "derive", input = ["probed", "grid"], columns = { y = "probed.q_sigma + grid.q_sigma" } }
        found = { kind = "threshold", input = "both", along = "T", y = "y", level = 0.5 }
        "#,
    );
    project.run(&[]).exits(2, &["searched in the other input"]);
}

#[test]
fn files_without_axes_are_not_paired_across_their_first_column() {
    let run = |second: &str, reader: &str| {
        let project = Project::new(&format!(
            "stages.a = {{ kind = 'table-file', path = 'a.csv' }}\nstages.b = {{ kind = 'table-file', path = 'b.csv' }}\n{reader}"
        ));
        project.write("a.csv", "T,m\n1,5\n2,6\n");
        project.write("b.csv", format!("T,m\n{second}"));
        project.run(&[])
    };
    let gap = |of: &str| {
        format!(
            "stages.c = {{ kind = 'derive', input = ['a', 'b'], columns = {{ gap = 'a.{of} - b.{of}' }} }}"
        )
    };
    for reader in [gap("m"), "checks.c = { input = 'a', against = 'b', value = 'm' }".to_owned()] {
        run("1.0000001,5\n2,6", &reader).ok();
        run("2,5\n1,6", &reader).exits(2, &["T = 1 beside T = 2", "their `axes`"]);
    }
    run("2,5\n1,6", &gap("T")).ok();
    run("2,5\n1,6", &gap("m").replace("b.m", "b.m / b.T")).exits(2, &["T = 1 beside T = 2"]);
}
