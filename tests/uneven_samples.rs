//! Points with different samples, seeds or trials, which `derive` combines one of those at a time.

use crate::project::{Project, mean_and_error};

const GLASSES: &str = "[stages]
glass = { kind = 'spin-glass', cases = [{ N = 6, samples = 40 }, { N = 8, samples = 10 }] }
exact = { kind = 'exact', input = 'glass', T = [1, 2] }
copy = { kind = 'derive', input = 'exact', columns = { q2_sigma = 'q2_sigma' } }
";

fn derived(settings: &str) -> Project {
    Project::ran(&format!("{GLASSES}it = {{ kind = 'derive', {settings} }}"))
}

/// y = x², with four members at x = 1 and 2, and two at x = 3.
fn of_file(member: &str, keys: &str, settings: &str) -> Project {
    let project = Project::new(&format!(
        "[stages]\nt = {{ kind = 'table-file', path = 't.csv', axes = ['x', '{member}']{keys} }}\n\
         means = {{ kind = 'derive', input = 't', over = '{member}', columns = {{ y = 'mean(y)' }} }}\n\
         it = {{ kind = 'derive', {settings} }}"
    ));
    let rows =
        [(1, 4), (2, 4), (3, 2)].into_iter().flat_map(|(x, count)| (0..count).map(move |label| (x, label)));
    let lines: String = rows.map(|(x, label)| format!("{x},{label},{}\n", x * x)).collect();
    project.write("t.csv", format!("x,{member},y\n{lines}"));
    project
}

#[test]
fn a_reduction_takes_the_samples_that_all_its_points_have() {
    let columns = "over = 'N', columns = { largest = 'max(N)', terms = 'sum(1)', total = 'sum(q2_sigma)' }";
    for input in ["'exact'", "'copy'", "['exact', 'copy'], where = 'T == 1'"] {
        let columns = if input.contains('[') { columns.replace("q2", "copy.q2") } else { columns.to_owned() };
        let project = derived(&format!("input = {input}, {columns}"));
        let mut totals = [0.0; 10];
        for row in project.samples("exact").iter().filter(|row| row.number("T") == 1.0) {
            if let Some(total) = totals.get_mut(row.number("sample") as usize) {
                *total += row.number("q2_sigma");
            }
        }
        let (mean, error) = mean_and_error(&totals);
        let row = project.table("it").remove(0);
        assert_eq!(["largest", "terms", "count"].map(|name| row.number(name)), [8.0, 2.0, 10.0], "{input}");
        assert!((row.number("total") - mean).abs() < 1e-12 && (row.error("total") - error).abs() < 1e-12);
        project.run(&[]).exits(0, &["only those that they have in common"]);
        project.assert_equals_cold_run();
    }
}

#[test]
fn points_that_are_not_combined_keep_all_their_samples() {
    let counts = |settings: &str| {
        let rows = derived(&format!("input = 'exact', {settings}")).table("it");
        Vec::from_iter(rows.iter().map(|row| row.number("count")))
    };
    assert_eq!(counts("over = 'T', columns = { y = 'sum(q2_sigma)' }"), [40.0, 10.0]);
    assert_eq!(counts("over = 'N', where = 'N == 6', columns = { y = 'sum(q2_sigma)' }"), [40.0, 40.0]);
}

#[test]
fn a_sample_that_a_filter_has_thinned_is_reduced_over_what_is_left() {
    let kept = "kept = { kind = 'derive', input = 'exact', where = 'T == 1 or sample < 5', columns = { y = 'energy' } }";
    let project = Project::ran(&format!(
        "{GLASSES}{kept}\nit = {{ kind = 'derive', input = 'kept', over = 'T', columns = {{ terms = 'sum(1)' }} }}"
    ));
    let terms = Vec::from_iter(project.table("it").iter().map(|row| row.number("terms")));
    assert_eq!(terms, [45.0 / 40.0, 15.0 / 10.0]);
}

#[test]
fn pooled_points_count_alike_and_their_difference_is_no_scatter() {
    let pooled = derived("input = 'exact', over = ['N', 'sample'], columns = { y = 'mean(N + q2_sigma)' }")
        .table("it");
    let by_sample =
        derived("input = 'exact', over = 'N', columns = { y = 'mean(N + q2_sigma)' }").table("it");
    for (pooled, by_sample) in pooled.iter().zip(by_sample) {
        assert!((pooled.number("y") - by_sample.number("y")).abs() < 1e-12);
        assert!((pooled.error("y") / by_sample.error("y") - 1.0).abs() < 1e-6);
    }
}

#[test]
fn trials_and_seeds_are_like_samples() {
    let project = |cases: &str| {
        Project::new(&format!(
            "[stages]\nglass = {{ kind = 'spin-glass', N = 8, samples = 2 }}\n\
             run = {{ kind = 'mc', input = 'glass', burn_in = 1, sweeps = 1, cases = [{cases}] }}\n\
             it = {{ kind = 'derive', input = 'run', over = 'T', columns = {{ total = 'sum(T)' }} }}"
        ))
    };
    for cases in [
        "{ T = 1, trials = 5 }, { T = 2, trials = 3 }",
        "{ T = 1, seed = [1, 2, 3, 4] }, { T = 2, seed = [2, 3, 4, 9] }",
    ] {
        let project = project(cases);
        project.run(&[]).ok();
        assert_eq!(Vec::from_iter(project.table("it").iter().map(|row| row.number("total"))), [3.0; 3]);
    }
    project("{ T = 1, seed = [1, 2] }, { T = 2, seed = [3, 4] }")
        .run(&[])
        .exits(2, &["first average each point"]);
}

#[test]
fn a_file_whose_members_lack_points_is_refused_until_it_is_clear_why() {
    let total = "over = 'x', columns = { total = 'sum(y)' }";
    for (member, settings) in
        [("sample", total), ("trial", total), ("sample", "columns = { slope = 'd(y, x)' }")]
    {
        of_file(member, "", &format!("input = 't', {settings}"))
            .run(&[])
            .exits(2, &["lacks some", "`chain`", "p.toml:"]);
    }
    for (keys, settings, expected) in [
        ("", format!("input = 'means', {total}"), 14.0),
        ("", format!("input = 't', where = 'sample < 2', {total}"), 14.0),
        ("", "input = 't', over = ['x', 'sample'], columns = { total = 'sum(y)' }".to_owned(), 38.0),
        (", chain = 'x'", format!("input = 't', {total}"), 38.0 / 4.0),
    ] {
        let project = of_file("sample", keys, &settings);
        project.run(&[]).ok();
        assert_eq!(project.table("it")[0].number("total"), expected, "{settings}");
    }
}

/// The samples' disorder cancels, whether the means or the difference come first.
#[test]
fn a_few_simulated_samples_are_paired_with_their_enumeration() {
    let project = Project::ran(
        "[stages]\nglass = { kind = 'spin-glass', N = 10, samples = 4 }\n\
         run = { kind = 'mc', input = 'glass', T = 1, sweeps = 4000 }\n\
         truth = { kind = 'exact', input = 'glass', T = 1 }\n\
         each = { kind = 'derive', input = ['run', 'truth'], columns = { gap = 'run.energy - truth.energy' } }\n\
         means = { kind = 'derive', input = ['run', 'truth'], over = ['sample'], columns = { gap = 'mean(run.energy) - mean(truth.energy)' } }\n\
         [checks]\nagrees = { input = 'run', against = 'truth', value = 'energy', sigmas = 4, max_error = 0.01 }",
    );
    let [each, means] = ["each", "means"].map(|stage| project.table(stage)[0].error("gap"));
    assert!((means / each - 1.0).abs() < 1e-4, "{means} for {each}");
}
