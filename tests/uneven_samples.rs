//! Points with different numbers of samples, which `derive` combines one sample at a time.

use crate::project::{Project, Row, mean_and_error};

const GLASSES: &str = "[stages]
glass = { kind = 'spin-glass', cases = [{ N = 6, samples = 40 }, { N = 8, samples = 10 }] }
exact = { kind = 'exact', input = 'glass', T = [1, 2] }
copy = { kind = 'derive', input = 'exact', columns = { q2_sigma = 'q2_sigma' } }
";

fn derived(settings: &str) -> Project {
    Project::ran(&format!("{GLASSES}it = {{ kind = 'derive', {settings} }}"))
}

fn of_file(rows: impl Iterator<Item = [usize; 3]>, settings: &str) -> Vec<Row> {
    let project = Project::new(&format!(
        "[stages]\nt = {{ kind = 'table-file', path = 't.csv', axes = ['x', 'sample'] }}\n\
         it = {{ kind = 'derive', input = 't', {settings} }}"
    ));
    let lines: String = rows.map(|[x, sample, y]| format!("{x},{sample},{y}\n")).collect();
    project.write("t.csv", format!("x,sample,y\n{lines}"));
    project.run(&[]).ok();
    project.table("it")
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
fn a_file_with_fewer_repeats_at_one_point_has_the_right_sums_and_slopes() {
    let squares =
        || (1..=4).flat_map(|x| (0..if x == 2 { 2 } else { 10 }).map(move |sample| [x, sample, x * x]));
    assert_eq!(of_file(squares(), "over = 'x', columns = { total = 'sum(y)' }")[0].number("total"), 30.0);
    let slopes = of_file(squares(), "columns = { slope = 'd(y, x)' }");
    for (row, slope) in slopes.iter().zip([3.0, 4.0, 6.0, 7.0]) {
        assert!((row.number("slope") - slope).abs() < 1e-12);
    }
}

#[test]
fn samples_of_a_file_may_have_rows_of_their_own() {
    let lengths = [3, 7, 5].into_iter().enumerate();
    let series = lengths.flat_map(|(sample, length)| (1..=length).map(move |x| [x, sample, 1]));
    assert_eq!(of_file(series, "over = 'x', columns = { last = 'max(x)' }")[0].number("last"), 5.0);
}
