//! What a figure does unasked.

use std::fmt::Write;

use crate::figures::{BLUE, STAGES, VERMILION, assert_says, curves, drawn, read, texts};
use crate::project::Project;

const JUMP: &str = "stroke-width=\"0.8\" stroke-dasharray=\"1.1 1.7\"";

fn replica_theory(alpha: f64) -> String {
    format!(
        "[stages.data]\nkind = 'dataset'\nlayers = 1\nalpha = {alpha}\n\
         [stages.weights]\nkind = 'coupling'\ninput = 'data'\nrule = 'storage'\n\
         [stages.theory]\nkind = 'rs'\ninput = 'weights'\nT = {{ from = 0.1, to = 1.5, step = 0.05 }}\n"
    )
}

/// The centres of the first set of markers of this colour.
fn markers(svg: &str, color: &str) -> Vec<[f64; 2]> {
    let line = svg
        .lines()
        .find(|line| line.contains(&format!("\" stroke=\"{color}\" stroke-width=\"0.7\">")))
        .unwrap();
    let center = |rest: &str| [0, 2].map(|place| rest.split('"').nth(place).unwrap().parse().unwrap());
    line.split(" x=\"").skip(1).map(center).collect()
}

#[test]
fn a_first_order_transition_is_an_upright_step_and_a_continuous_one_is_joined() {
    let figure = "input = 'theory'\nx = 'T'\ny = 'm_sigma'";
    let svg = drawn(&replica_theory(0.05), figure);
    let step = svg.lines().find(|line| line.contains(JUMP)).unwrap().replace(JUMP, "stroke-width=\"1.1\"");
    let [start, top, foot, end] = curves(&step, BLUE)[0][..] else { panic!("{step}") };
    assert!(top[0] == foot[0] && start[0] < top[0] && foot[0] < end[0] && foot[1] - top[1] > 100.0);
    let line = svg.lines().find(|line| line.contains("stroke-width=\"1.1\"")).unwrap();
    assert_eq!(line.matches('M').count(), 2, "the line is in two pieces");

    assert!(!drawn(&replica_theory(0.0), figure).contains(JUMP));
    // In equilibrium the overlap jumps, and the free energy only has a kink.
    let equilibrium = format!("{}branch = 'equilibrium'", replica_theory(0.02));
    let jumps = |y| drawn(&equilibrium, &figure.replace("m_sigma", y)).matches(JUMP).count();
    assert_eq!([jumps("m_sigma"), jumps("free_energy")], [1, 0]);
}

#[test]
fn without_phases_only_a_plain_jump_counts_and_a_typed_line_overrules_it() {
    let columns =
        "columns = { step = 'if(T < 0.72, 1 - T/4, 0)', root = 'sqrt(max(1 - T, 0))', steep = 'T^(-8)' }";
    let project = Project::new(&format!(
        "[stages.d]\nkind = 'table-file'\npath = 't.csv'\naxes = ['T']\n\
        [stages.e]\nkind = 'derive'\ninput = 'd'\n{columns}\n[figures.f]\ninput = 'e'\nx = 'T'\ny = 'step'"
    ));
    let rows: Vec<_> = (1..30).map(|step| format!("{},1\n", f64::from(step) / 20.0)).collect();
    project.write("t.csv", format!("T,one\n{}", rows.concat()));
    for (set, jumps) in [("y=step", 1), ("y=root", 0), ("y=steep", 0), ("style=line", 0)] {
        project.run(&["--set", &format!("figures.f.{set}")]).ok();
        assert_eq!(read(&project, "f.svg").matches(JUMP).count(), jumps, "{set}");
    }
}

#[test]
fn a_column_without_noise_is_a_line_even_beside_samples() {
    let derived =
        "[stages.d]\nkind = 'derive'\ninput = 'recall'\ncolumns = { law = 'M^r', noisy = '2 * m_sigma' }";
    let lines = |y| {
        curves(&drawn(&format!("{STAGES}{derived}"), &format!("input = 'd'\nx = 'M'\ny = '{y}'")), BLUE).len()
    };
    assert_eq!([lines("law"), lines("noisy")], [1, 0]);
}

#[test]
fn a_fit_has_the_colour_of_the_points_that_it_was_fitted_to() {
    let series = "series = [{ input = 'recall', y = 'm_tau' }, { input = 'recall' }, { input = 'trend' }]";
    let svg = drawn(STAGES, &format!("x = 'M'\ny = 'm_sigma'\nwhere = 'r < 0.5'\n{series}"));
    assert_eq!([curves(&svg, BLUE).len(), curves(&svg, VERMILION).len()], [0, 1]);
}

#[test]
fn no_key_is_black_where_no_curve_is() {
    let series = "series = [{ input = 'recall' }, { input = 'theory' }, { input = 'trend' }]";
    let svg = drawn(STAGES, &format!("x = 'M'\ny = 'm_sigma'\n{series}"));
    assert_says(&svg, &["recall", "theory", "fit"]);
    assert!(!svg.contains("<g fill=\"#000000\"") && !svg.contains("\"#000000\" stroke-width=\"1.1\""));
}

#[test]
fn colours_are_listed_in_the_order_of_their_values() {
    let series = "series = [{ input = 'theory', where = 'r > 0.5' }, { input = 'recall' }]";
    let svg = drawn(STAGES, &format!("x = 'M'\ny = 'm_sigma'\n{series}"));
    assert!(texts(&svg).windows(2).any(|pair| pair == ["r = 0.3", "r = 0.6"]));
}

#[test]
fn a_formula_that_is_drawn_to_zero_names_only_its_limit() {
    let formula = STAGES.replace("\"power-law\"", "'a * sqrt(x) + limit'\nguess = { a = 1, limit = 0 }");
    let legend = |range: &str| {
        texts(&drawn(
            &formula,
            &format!("x = 'M'\ny = 'm_sigma'\nseries = [{{ input = 'trend', range = {range} }}]"),
        ))
        .concat()
    };
    let [extrapolated, plain] = [legend("[0, 32]"), legend("[2, 32]")];
    assert!(extrapolated.contains("limit = ") && !extrapolated.contains("a = "));
    assert!(plain.contains("limit = ") && plain.contains("a = "));
}

#[test]
fn a_collapse_draws_all_sizes_on_one_curve() {
    let project = Project::new(
        "[stages.data]\nkind = 'table-file'\npath = 't.csv'\naxes = ['L', 'T']\n\
         [stages.scaling]\nkind = 'collapse'\ninput = 'data'\nwhere = 'L > 4'\nx = 'T'\ny = 'm'\nsize = 'L'\n\
         guess = { critical = 2.1, a = 0.9, b = 0.4 }\n\
         [figures.f]\ninput = 'scaling'\nx = 'T'\ny = 'm'",
    );
    // m = L^(−1/2) f((T − 2) L), at the same nine scaled places for each size.
    let mut table = "L,T,m,m_err\n".to_owned();
    for size in [4.0_f64, 8.0, 16.0, 32.0] {
        for place in (-4..=4).map(|step| f64::from(step) / 2.0) {
            let height = (2.0 - place.tanh()) / size.sqrt();
            writeln!(table, "{size},{},{height},0.002", 2.0 + place / size).unwrap();
        }
    }
    project.write("t.csv", table);
    project.run(&[]).ok();
    let svg = read(&project, "f.svg");
    assert_says(&svg, &["(T − T_c) L^a", "m L^b", "L = 8", "L = 32", "−2", "3.0"]);
    assert!(!texts(&svg).contains(&"L = 4"), "the collapse left that size out");
    assert!(texts(&svg).concat().contains("T_c = 2.000") || texts(&svg).concat().contains("T_c = 1.999"));
    let [small, large] = [BLUE, VERMILION].map(|color| markers(&svg, color));
    assert_eq!(small.len(), 9);
    assert!(small.iter().zip(&large).all(|(a, b)| (a[0] - b[0]).hypot(a[1] - b[1]) < 1.0));
    project.run(&["--set", "figures.f.y=['m', 'm']"]).exits(2, &["a collapse is drawn with one `y`"]);
}

fn of_file(csv: &str, rest: &str) -> String {
    let project = Project::new(&format!(
        "[stages.rows]\nkind = 'table-file'\npath = 'rows.csv'\naxes = ['T', 'x']\n{rest}\nx = 'x'\ny = 'y'"
    ));
    project.write("rows.csv", csv);
    project.run(&[]).ok();
    read(&project, "f.svg")
}

#[test]
fn a_finding_whose_error_is_unknown_does_not_pass_for_exact() {
    let fit = "[stages.line]\nkind = 'fit'\ninput = 'rows'\nmodel = 'linear'\nx = 'x'\ny = 'y'";
    let svg =
        of_file("T,x,y,y_err\n1,1,1.234567,\n1,2,3.1,\n", &format!("{fit}\n[figures.f]\ninput = 'line'"));
    assert_says(&svg, &["fit: slope = 1.87(?)"]);
}

#[test]
fn close_values_keep_the_digits_that_were_typed() {
    let csv = "T,x,y\n2.26918,1,1\n2.26919,1,2\n0.333333333333,1,3\n";
    let svg = of_file(csv, "[figures.f]\ninput = 'rows'\ncolor = 'T'");
    assert_says(&svg, &["T = 2.26918", "T = 2.26919", "T = 0.3333"]);
}
