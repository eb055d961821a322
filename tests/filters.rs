//! What `where` leaves of a table.

use crate::project::Project;

/// At x = 1 all four samples have y > 0, at x = 2 one has, and at x = 3 none.
const SAMPLES: &str = "x,sample,y,y_err\n\
                       1,0,1,0.1\n1,1,2,0.1\n1,2,3,0.1\n1,3,6,0.1\n\
                       2,0,-1,0.1\n2,1,5,0.1\n2,2,-3,0.1\n2,3,-4,0.1\n\
                       3,0,-1,0.1\n3,1,-2,0.1\n3,2,-3,0.1\n3,3,-4,0.1\n";

fn on_samples(stages: &str) -> Project {
    let project = Project::new(&format!(
        "[stages]\nt = {{ kind = 'table-file', path = 't.csv', axes = ['x', 'sample'] }}\n{stages}"
    ));
    project.write("t.csv", SAMPLES);
    project.run(&[]).ok();
    project
}

#[test]
fn an_emptied_point_is_a_null_row_and_a_lone_sample_has_no_error() {
    let project = on_samples(
        "each = { kind = 'derive', input = 't', where = 'y > 0', columns = { z = 'y', one = '1' } }\n\
         pooled = { kind = 'derive', input = 't', where = 'y > 0', over = 'sample', columns = { z = 'mean(y)' } }\n\
         counted = { kind = 'derive', input = 'each', over = 'sample', columns = { n = 'sum(1)' } }\n\
         line = { kind = 'fit', input = 'each', model = 'linear', x = 'x', y = 'z' }",
    );
    for stage in ["each", "pooled"] {
        let rows = project.table(stage);
        assert_eq!(Vec::from_iter(rows.iter().map(|row| row.text("z"))), ["3", "5", ""]);
        assert!(rows[0].error("z") > 1.0 && rows[1].text("z_err").is_empty(), "{rows:?}");
        assert!(rows[2].text("status").contains("`where` leaves no row"));
    }
    let each = project.table("each");
    assert_eq!(
        Vec::from_iter(each.iter().map(|row| [row.text("count"), row.text("one")])),
        [["4", "1"], ["1", "1"], ["0", ""]]
    );
    assert_eq!(Vec::from_iter(project.table("counted").iter().map(|row| row.text("n"))), ["4", "1", ""]);
    assert!(project.table("line")[0].text("slope").is_empty());
    project.assert_equals_cold_run();
}

#[test]
fn an_emptied_point_stays_a_null_row_through_a_join() {
    let project = on_samples(
        "each = { kind = 'derive', input = 't', where = 'y > 0', columns = { z = 'y' } }\n\
         first = { kind = 'derive', input = ['each', 't'], columns = { w = 'z + y', v = 'y' } }\n\
         second = { kind = 'derive', input = ['t', 'each'], columns = { w = 'z + y', v = 'y' } }",
    );
    for stage in ["first", "second"] {
        let rows = project.table(stage);
        let told = rows.iter().map(|row| ["w", "v", "count"].map(|column| row.text(column)));
        assert_eq!(Vec::from_iter(told), [["6", "3", "4"], ["10", "5", "1"], ["", "", "0"]]);
        assert!(rows[1].text("v_err").is_empty());
    }
}

#[test]
fn a_condition_on_parameters_leaves_no_null_row() {
    let project = on_samples(
        "some = { kind = 'derive', input = 't', where = 'x != 2 and y > 0', columns = { z = 'y' } }",
    );
    assert_eq!(
        Vec::from_iter(project.table("some").iter().map(|row| [row.text("x"), row.text("z")])),
        [["1", "3"], ["3", ""]]
    );
}

#[test]
fn an_emptied_group_is_null_and_runs_no_program() {
    let project = on_samples(
        "script = { kind = 'command', input = 't', where = 'y > 0', run = ['sh', '-c', 'echo run >> log; echo v; echo 1'], outputs = 'log' }",
    );
    assert_eq!(Vec::from_iter(project.table("script").iter().map(|row| row.text("v"))), ["1", "", ""]);
    assert_eq!(std::fs::read_dir(project.path("results/p/script")).unwrap().count(), 1);
}

#[test]
fn a_status_without_a_cause_is_empty_text() {
    let project = on_samples(
        "root = { kind = 'derive', input = 't', over = 'sample', columns = { z = 'sqrt(mean(y))' } }\n\
         sound = { kind = 'derive', input = 'root', where = \"status == ''\", columns = { z = 'z' } }",
    );
    assert_eq!(project.table("sound").len(), 1);
}

#[test]
fn a_value_or_a_case_that_is_listed_twice_is_refused() {
    let project = Project::new(
        "params.a = 1\n[stages]\nglass = { kind = 'spin-glass' }\nrs = { kind = 'rs', input = 'glass', T = 'a' }",
    );
    for (setting, said) in [
        ("rs.T=[0.5, 1, 0.50]", "lists 0.5 twice"),
        ("rs.T=[0.5, '1/2']", "lists 0.5 twice"),
        ("rs.T={ from = 1, to = 1, points = 3 }", "lists 1 more than once"),
        ("rs.branch=['retrieval', 'Retrieval']", "lists retrieval twice"),
        ("a=[1, 2, 1]", "lists 1 twice"),
        ("glass.cases=[{ J0 = 1, h = 0 }, { h = 0, J0 = 1.0 }]", "earlier case is the same"),
    ] {
        project.run(&["--set", setting]).exits(2, &[said]);
    }
}

#[test]
fn searches_that_could_not_be_driven_are_refused() {
    let theory = "glass = { kind = 'spin-glass' }\n\
                  found = { kind = 'threshold', input = 'it', along = 'T', y = 'q_sigma', level = 0.5 }";
    let cases = "it = { kind = 'rs', input = 'glass', cases = [{ label = 'a', T = { search = [0.1, 1] } }, { label = 'b', T = { search = [0.2, 3] } }] }";
    Project::new(&format!("[stages]\n{theory}\n{cases}")).run(&[]).exits(2, &["with the same bounds"]);
    let hidden = "rs = { kind = 'rs', input = 'glass', T = 0.5 }\nit = { kind = 'derive', input = 'rs', columns = { q_sigma = 'q_sigma * T' } }";
    Project::new(&format!("params.T = {{ search = [0.1, 1] }}\n[stages]\n{theory}\n{hidden}"))
        .run(&[])
        .exits(2, &["hides the search"]);
}

#[test]
fn a_search_goes_on_past_probes_that_where_leaves_out() {
    let project = Project::ran(
        "[stages]\nglass = { kind = 'spin-glass' }\nrs = { kind = 'rs', input = 'glass', T = { search = [0.05, 4] } }\n\
         plain = { kind = 'threshold', input = 'rs', along = 'T', y = 'q_sigma', level = 0.3 }\n\
         by_axis = { kind = 'threshold', input = 'rs', along = 'T', y = 'q_sigma', level = 0.3, where = 'T > 0.3' }\n\
         by_value = { kind = 'threshold', input = 'rs', along = 'T', y = 'q_sigma', level = 0.3, where = 'q_sigma > 0.2' }",
    );
    for stage in ["by_axis", "by_value"] {
        project.table(stage)[0].assert_near("T", project.table("plain")[0].number("T"), 1e-10);
    }
}

#[test]
fn what_is_left_of_many_seeds_or_of_a_file_s_samples_is_not_exact() {
    let project = Project::new(
        "[stages]\nglass = { kind = 'spin-glass', N = 6, seed = [1, 2, 3] }\nx = { kind = 'exact', input = 'glass', T = 1 }\n\
         one = { kind = 'derive', input = 'x', over = 'seed', where = 'seed == 2', columns = { e = 'mean(energy)' } }\n\
         all = { kind = 'derive', input = 'x', over = 'seed', columns = { e = 'mean(energy)' } }\n\
         t = { kind = 'table-file', path = 't.csv', axes = ['x', 'sample'] }\n\
         kept = { kind = 'derive', input = 't', over = 'sample', where = 'y > 1', columns = { n = 'sum(1)' } }",
    );
    project.write("t.csv", "x,sample,y\n1,0,1\n1,1,2\n1,2,3\n2,1,5\n");
    project.run(&[]).ok();
    assert_eq!(project.table("one")[0].text("e_err"), "");
    assert!(!project.table("all")[0].0.contains_key("errors_of"));
    assert_eq!(project.table("t")[1].text("y_err"), "");
    assert_eq!(["n", "n_err"].map(|column| project.table("kept")[0].text(column).to_owned()), ["2", ""]);
}

#[test]
fn a_search_whose_first_probe_its_own_stage_leaves_out_is_refused() {
    let project = Project::new(
        "[stages]\nglass = { kind = 'spin-glass', J0 = [2, 3] }\nrs = { kind = 'rs', input = 'glass', T = { search = [0.1, 3] }, where = 'J0 == 2 and T > 1' }\n\
         root = { kind = 'threshold', input = 'rs', along = 'T', y = 'm_sigma', level = 0.6 }",
    );
    project.run(&[]).exits(2, &["where the search begins"]);
    project.run(&["--set", "rs.where=J0 == 2 and T < 2.5"]).ok();
    project.table("root")[0].assert_near("T", 1.5101, 1e-4);
}

#[test]
fn a_null_that_makes_no_case_or_no_bound_is_named() {
    let project = Project::new(
        "[stages]\nfound = { kind = 'table-file', path = 'found.csv', axes = ['x'] }\n\
         glass = { kind = 'spin-glass', N = 4, cases = { from = 'found', columns = ['h'] } }\n\
         run = { kind = 'exact', input = 'glass', T = 1 }\n\
         [checks]\nbounded = { input = 'found', value = 'y', above = 'h' }",
    );
    project.write("found.csv", "x,y,h\n1,5,0.1\n2,6,\n3,7,0.3\n");
    project.run(&[]).exits(1, &["1 of the 3 rows of `found` are null", "`above` is null"]);
}
