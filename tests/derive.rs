//! Derived columns, and above all their errors.

use crate::project::{Project, Row, mean_and_error};
use crate::workloads::CURVES;

fn on_curves(settings: &str) -> Vec<Row> {
    Project::ran(&format!("{CURVES}\n[stages.it]\nkind = 'derive'\ninput = 'curves'\n{settings}")).table("it")
}

#[test]
fn derivatives_and_reductions() {
    let slopes = on_curves("columns = { slope = 'd(z, rho)' }\nwhere = 'N == 100'");
    // Rows are sorted by r, or by ρ, and a parabola's slope is exact but at the ends.
    slopes[1..slopes.len() - 1]
        .iter()
        .for_each(|row| row.assert_near("slope", 2.0 * row.number("rho") - 4.2, 1e-9));
    let reduced = on_curves(
        "over = 'rho'\ncolumns = { peak = 'argmax(d(u, rho), rho)', low = 'min(z)', total = 'sum(x)', spread = 'std(x)', size = 'N + mean(x)' }",
    );
    assert_eq!(reduced.len(), 3);
    for (name, expected) in
        [("peak", 2.0), ("low", -0.99), ("total", 33.75), ("spread", 1.25_f64.sqrt()), ("size", 402.25)]
    {
        reduced[2].assert_near(name, expected, 1e-9);
    }
}

#[test]
fn a_derivative_is_null_across_a_change_of_phase() {
    let project = Project::ran(
        "[stages.glass]\nkind = 'spin-glass'\n[stages.rs]\nkind = 'rs'\ninput = 'glass'\nT = { from = 0.65, to = 1.35, step = 0.1 }\n\
         [stages.heat]\nkind = 'derive'\ninput = 'rs'\ncolumns = { c = 'd(energy, T)' }",
    );
    let nulls: Vec<_> = project
        .table("heat")
        .into_iter()
        .filter(|row| row.text("c").is_empty())
        .map(|row| row.number("T"))
        .collect();
    assert_eq!(nulls, [0.95, 1.05]);
}

#[test]
fn a_derivative_passes_the_first_order_line_unless_the_state_jumps_there() {
    let project = Project::ran(
        "[stages.data]\nkind = 'dataset'\nlayers = 1\nalpha = [0.03, 0.04, 0.06, 0.07]\n\
         [stages.net]\nkind = 'coupling'\ninput = 'data'\nrule = 'storage'\n\
         [stages.rs]\nkind = 'rs'\ninput = 'net'\nT = 0\nbranch = ['retrieval', 'equilibrium']\n\
         [stages.slope]\nkind = 'derive'\ninput = 'rs'\ncolumns = { c = 'd(m_sigma, alpha)' }",
    );
    let rows = project.table("slope");
    let nulls = rows.iter().filter(|row| row.text("c").is_empty()).map(|row| row.text("branch"));
    assert_eq!(Vec::from_iter(nulls), ["equilibrium"; 2]);
}

#[test]
fn errors_follow_the_samples_that_cells_share() {
    let project = Project::ran(
        r#"
        [stages.glass]
        kind = "spin-glass"
        N = 8
        samples = 200
        [stages.warm]
        kind = "exact"
        input = "glass"
        T = [0.5, 0.6]
        [stages.cold]
        kind = "exact"
        input = "glass"
        T = 0
        [stages.each]
        kind = "derive"
        input = ["warm", "cold"]
        columns = { gap = "warm.energy - cold.energy", deep = "cold.energy < -0.6" }
        [stages.pooled]
        kind = "derive"
        input = ["warm", "cold"]
        over = ["sample"]
        columns = { gap = "mean(warm.energy) - mean(cold.energy)" }
        [stages.some]
        kind = "derive"
        input = "cold"
        where = "energy < -0.6"
        columns = { energy = "energy" }
        [stages.line]
        kind = "fit"
        input = "warm"
        model = "linear"
        x = "T"
        y = "energy"
        [stages.slopes]
        kind = "derive"
        input = "warm"
        columns = { slope = "d(energy, T)" }
        "#,
    );
    let [each, pooled, some, line, slopes, warm] =
        ["each", "pooled", "some", "line", "slopes", "warm"].map(|stage| project.table(stage).remove(0));
    let assert_same = |a: &Row, name: &str, b: &Row, other: &str| {
        assert!(
            (a.number(name) - b.number(other)).abs() < 1e-12
                && (a.error(name) / b.error(other) - 1.0).abs() < 1e-3,
            "{a:?} {b:?}"
        );
    };
    assert_same(&pooled, "gap", &each, "gap");
    assert_same(&line, "slope", &slopes, "slope");
    assert!(each.error("gap") < warm.error("energy") / 2.0, "the two stages' errors largely cancel");
    assert_eq!(some.number("count"), (each.number("deep") * 200.0).round());
}

#[test]
fn one_sample_has_the_error_of_its_chain() {
    let project = Project::ran(
        "[stages.glass]\nkind = 'spin-glass'\nN = 10\n[stages.scan]\nkind = 'mc'\ninput = 'glass'\nT = 1\nsweeps = 2000\n\
         [stages.exact]\nkind = 'exact'\ninput = 'glass'\nT = 1\n[stages.twice]\nkind = 'derive'\ninput = 'scan'\ncolumns = { e = '2 * energy' }",
    );
    let [scan, exact, twice] = ["scan", "exact", "twice"].map(|stage| project.table(stage).remove(0));
    assert!(
        (0.001..0.02).contains(&scan.error("energy"))
            && (twice.error("e") / scan.error("energy") - 2.0).abs() < 1e-9
    );
    scan.assert_near("energy", exact.number("energy"), 0.0);
}

#[test]
fn a_finite_difference_of_exact_values_has_its_truncation_as_its_error() {
    for row in on_curves("columns = { slope = 'd(exp(x), rho)', line = 'd(2 * x, rho)' }\nwhere = 'N == 100'")
    {
        let miss = (row.number("slope") - row.number("rho").exp()).abs();
        assert!((0.8..1.25).contains(&(miss / row.error("slope"))), "{row:?}");
        assert_eq!(row.error("line"), 0.0);
    }
}

#[test]
fn derivatives_along_two_spellings_of_one_axis_pass_by_infinite_temperature() {
    let project = Project::ran(
        "[stages]\nglass = { kind = 'spin-glass', N = 6 }\nx = { kind = 'exact', input = 'glass', beta = [0, 0.98, 1, 1.02] }\n\
         it = { kind = 'derive', input = 'x', columns = { by_T = 'd(energy, T)', by_beta = 'd(energy, beta)', c = 'N * (energy2 - energy^2)' } }",
    );
    let rows = project.table("it");
    assert!(rows[0].text("by_T").is_empty() && rows[1..].iter().all(|row| row.number("by_T") > 0.0));
    rows[2].assert_near("by_T", rows[2].number("c"), 1e-4);
    rows[2].assert_near("by_beta", -rows[2].number("c"), 1e-4);
}

#[test]
fn a_change_of_phase_is_still_known_after_another_derive() {
    let project = Project::ran(
        "[stages]\nglass = { kind = 'spin-glass' }\nrs = { kind = 'rs', input = 'glass', T = { from = 0.65, to = 1.35, step = 0.1 } }\n\
         twice = { kind = 'derive', input = 'rs', columns = { e = '2 * energy' } }\n\
         heat = { kind = 'derive', input = 'twice', columns = { c = 'd(e, T)' } }",
    );
    let rows = project.table("heat");
    assert_eq!(rows.iter().filter(|row| row.text("c").is_empty()).count(), 2);
    assert!(rows[0].0.keys().all(|name| !name.starts_with('_')));
}

#[test]
fn a_few_samples_that_a_filter_keeps_do_not_take_one_chain_s_columns_as_independent() {
    let project = Project::ran(
        "[stages]\nglass = { kind = 'spin-glass', N = 64, J0 = 2, samples = 16 }\n\
         run = { kind = 'mc', input = 'glass', T = 1.2, burn_in = 100, sweeps = 2000 }\n\
         heat = { kind = 'derive', input = 'run', where = 'sample >= 12', columns = { c = 'N * (energy2 - energy^2) / T^2' } }",
    );
    let (_, error) =
        mean_and_error(&Vec::from_iter(project.samples("heat").iter().map(|row| row.number("c"))));
    // Student's t for three degrees of freedom.
    assert!((project.table("heat")[0].error("c") / error - 1.197).abs() < 1e-3);
}

#[test]
fn a_file_s_columns_may_have_the_names_of_hebbflow_s_own() {
    let project = Project::new(
        "[stages]\nt = { kind = 'table-file', path = 't.csv', axes = ['x', 'sample'] }\n\
         line = { kind = 'fit', input = 't', model = 'linear', x = 'x', y = 'count' }\n\
         [figures.f]\nx = 'x'\ny = 'count'\nseries = [{ input = 't' }, { input = 'line' }]",
    );
    let table = "x,sample,count,quality,drift,curve\n1,a,5,1,1,1\n1,b,7,1,1,1\n2,a,3,1,1,1\n2,b,4,1,1,1\n";
    project.write("t.csv", table);
    project.run(&["--out", "before"]).ok();
    project.write("t.csv", table.replace(",1,1,1", ",2,2,2"));
    project.run(&[]).ok();
    let means = project.table("t").remove(0);
    assert_eq!([means.text("count"), means.text("sample_count")], ["6", "2"]);
    assert_eq!(project.table("line")[0].text("x"), "x");
    let changes = project
        .call(&["diff", "before", "results/p", "--json"])
        .exits(1, &["quality", "drift", "curve"])
        .json();
    assert_eq!(changes["changes"].as_array().unwrap().len(), 6);
}

#[test]
fn a_column_that_is_made_from_its_own_name_is_no_cycle() {
    let project = Project::new(
        "[stages]\nt = { kind = 'command', run = ['cat', 't.csv'] }\n\
         it = { kind = 'derive', input = 't', columns = { y = '10 * y', z = 'y + 1' } }",
    );
    project.write("t.csv", "y\n2\n");
    project.run(&[]).ok();
    assert_eq!(["y", "z"].map(|name| project.table("it")[0].number(name)), [20.0, 3.0]);
}

#[test]
fn an_index_has_no_mean() {
    let project = Project::ran(
        "[stages]\ndata = { kind = 'dataset', layers = 1, N = 100, K = 8, samples = 12 }\n\
         net = { kind = 'coupling', input = 'data', rule = 'storage' }\n\
         run = { kind = 'mc', input = 'net', T = 0, start = ['archetype', 'random'] }\n\
         won = { kind = 'derive', input = 'run', columns = { who = 'winner_sigma', right = 'winner_sigma == 0' } }",
    );
    for (stage, column) in [("run", "winner_sigma"), ("won", "who")] {
        assert_eq!(Vec::from_iter(project.table(stage).iter().map(|row| row.text(column))), ["0", ""]);
    }
    assert!(project.table("won")[1].number("right") < 1.0);
    project
        .run(&["--set", "won.over=sample", "--set", "won.columns={ who = 'mean(winner_sigma)' }"])
        .exits(1, &["is an index"]);
}

#[test]
fn the_table_says_when_errors_are_those_of_one_sample() {
    let project = Project::ran(
        "[stages]\nglass = { kind = 'spin-glass', N = 6, seed = [1, 2, 3] }\nx = { kind = 'exact', input = 'glass', T = [1, 2] }\n\
         one = { kind = 'derive', input = 'x', over = ['T', 'sample'], columns = { e = 'mean(energy)' } }\n\
         all = { kind = 'derive', input = 'one', over = 'seed', columns = { e = 'mean(e)' } }",
    );
    for stage in ["x", "one"] {
        assert_eq!(project.table(stage)[0].text("errors_of"), "one sample");
    }
    assert_eq!(project.table("one")[0].error("e"), 0.0);
    let all = project.table("all").remove(0);
    assert!(all.error("e") > 0.0 && !all.0.contains_key("errors_of"));
}

#[test]
fn many_small_groups_in_one_cell_give_what_their_own_cells_give() {
    let project = Project::new(
        "params.k = [1, 2]\n[stages]\nt = { kind = 'table-file', path = 't.csv', axes = ['g', 'x', 'sample'] }\n\
         rows = { kind = 'derive', input = 't', where = 'y > 1', columns = { z = 'k * y^2', slope = 'd(y, x)' } }\n\
         parts = { kind = 'derive', input = 't', where = 'y > 1', over = 'x', columns = { top = 'max(y)', m = 'mean(y)' } }",
    );
    let write = |groups: usize| {
        let row = |index: usize| {
            format!("{},{},{},{},0.5\n", index / 6, index / 2 % 3, index % 2, index / 6 % 7 * (index % 5))
        };
        project
            .write("t.csv", format!("g,x,sample,y,y_err\n{}", String::from_iter((0..6 * groups).map(row))));
    };
    write(40);
    project.run(&[]).ok();
    let apart = ["rows", "parts"].map(|stage| project.table(stage));
    write(2500);
    assert_eq!(project.run(&[]).ok().computed(), "t 1, rows 2, parts 1");
    for (stage, apart) in ["rows", "parts"].into_iter().zip(apart) {
        let merged: Vec<_> = project.table(stage).into_iter().filter(|row| row.number("g") < 40.0).collect();
        assert_eq!(merged.len(), apart.len());
        // The extreme's error is resampled, from draws that follow from the whole file.
        let without_replicates = |mut row: Row| row.0.remove("top_err").map_or(row.clone(), |_| row);
        for (merged, apart) in merged.into_iter().zip(apart) {
            for ((name, a), b) in
                without_replicates(merged).0.iter().zip(without_replicates(apart).0.values())
            {
                let is_close = || (a.parse::<f64>().unwrap() / b.parse::<f64>().unwrap() - 1.0).abs() < 1e-6;
                assert!(a == b || is_close(), "{name}: {a} and {b}");
            }
        }
    }
}
