//! The keys that fit a figure to a journal, read back from what a run writes.

use std::fs;

use crate::figures::{BLUE, STAGES, assert_says, curves, drawn, marker_heights, read, texts};
use crate::project::Project;

const RECALL: &str = "x = 'M'\ny = 'm_sigma'\nseries = [{ input = 'recall' }, { input = 'theory' }]\n";

fn project(figure: &str) -> Project {
    Project::new(&format!("{STAGES}[figures.f]\n{figure}"))
}

#[test]
fn a_run_warns_of_what_a_figure_cannot_show() {
    let warnings = |rows: &str, keys: &str| {
        let project = Project::new(&format!(
            "stages.t = {{ kind = 'table-file', path = 't.csv' }}\nfigures.f = {{ input = 't', x = 'x', y = 'y', {keys} }}"
        ));
        project.write("t.csv", format!("x,y,y_err\n{rows}"));
        project.run(&[]).ok().stderr
    };
    assert!(warnings("1,1,0.1\n2,0,0.1\n3,-1,0.1", "scale = 'log-y'").contains("2 point(s) with y ≤ 0"));
    assert!(warnings("1,-1,0\n2,-2,0", "scale = 'log-y'").contains("2 point(s) with y ≤ 0"));
    assert!(warnings("1,1,0.1\n2,2,", "scale = 'linear'").contains("1 point(s) have an unknown error"));
    for (rows, keys) in [("1,1,0\n2,0,0", "scale = 'log-y'"), ("1,1,\n2,-2,", "scale = 'log-x'")] {
        assert!(!warnings(rows, keys).contains("point(s)"), "{rows}");
    }
}

/// The numbers between `start` and `end`, which are points, in hundredths of a millimetre.
fn lengths(text: &str, start: &str, end: &str) -> Vec<i32> {
    let numbers = text.split(start).nth(1).unwrap().split(end).next().unwrap().split(' ');
    numbers.map(|number| (number.parse::<f64>().unwrap() * 2540.0 / 72.0).round() as i32).collect()
}

#[test]
fn the_pdf_and_the_svg_have_the_size_that_was_asked_for() {
    for (size, wanted) in [("'column'", &[8600][..]), ("'page'", &[17800]), ("[70, 90.5]", &[7000, 9050])] {
        let project = project(&format!("{RECALL}size = {size}\nlegend = 'below'"));
        project.run(&[]).ok();
        let svg = read(&project, "f.svg");
        let pdf = fs::read(project.path("results/p/f.pdf")).unwrap();
        let of_svg = [lengths(&svg, " width=\"", "pt"), lengths(&svg, " height=\"", "pt")].concat();
        assert!(of_svg.starts_with(wanted), "{size}: {of_svg:?}");
        assert_eq!(lengths(&String::from_utf8_lossy(&pdf), "/MediaBox [0 0 ", "]"), of_svg);
    }
}

#[test]
fn the_font_its_size_and_the_legend_follow_their_keys() {
    let svg = drawn(STAGES, &format!("{RECALL}font = 'serif'\nfont_size = 10.24\nlegend = 'none'"));
    assert!(svg.contains("#hf-t4d") && !svg.contains("#hf-u") && !svg.contains("#hf-i"));
    assert_eq!(svg.matches(" scale(0.005000)\">").count(), texts(&svg).len());
    assert!(!texts(&svg).contains(&"theory"));
}

#[test]
fn an_empty_label_hides_a_series_and_leaves_its_colours_explained() {
    let series =
        "series = [{ input = 'recall', label = '' }, { input = 'trend', label = '' }, { input = 'theory' }]";
    let svg = drawn(STAGES, &format!("x = 'M'\ny = 'm_sigma'\n{series}"));
    let words: Vec<_> = texts(&svg).into_iter().filter(|text| text.parse::<f64>().is_err()).collect();
    assert_eq!(words, ["M", "m_σ", "r = 0.3", "r = 0.6", "theory"]);
}

#[test]
fn marks_are_drawn_at_their_values_and_widen_the_axes() {
    let marks = r"marks = [{ x = '2^6', label = '$M_\times$' }, { y = 2, label = 'twice' }]";
    let svg = drawn(STAGES, &format!("{RECALL}{marks}"));
    assert_says(&svg, &["M_×", "twice", "60", "2.0"]);
    assert_eq!(svg.matches("stroke=\"#5a5a5a\"").count(), 2);
}

#[test]
fn steps_hold_each_value_halfway_to_the_next_and_a_band_shades_the_errors() {
    let series = "input = 'recall'\nx = 'M'\ny = 'm_sigma'\nwhere = 'r < 0.5'\nylim = [0, 1.5]\n";
    let heights = marker_heights(&drawn(STAGES, series), BLUE);
    let steps = &curves(&drawn(STAGES, &format!("{series}style = 'steps'\nscale = 'log-x'")), BLUE)[0];
    assert_eq!(steps.len(), 6);
    for (step, height) in steps.chunks(2).zip(heights) {
        assert!((step[0][1] - height).abs() < 1.0 && step[0][1] == step[1][1]);
        assert!((step[1][0] - step[0][0] - (steps[1][0] - steps[0][0])).abs() < 0.03, "M grows fourfold");
    }
    let band = drawn(STAGES, &format!("{series}style = 'band'"));
    assert!(band.contains(&format!("fill=\"{BLUE}\" fill-opacity")) && curves(&band, BLUE).len() == 1);
}

#[test]
fn bad_keys_and_labels_are_reported_together_before_anything_is_computed() {
    let figure = r#"input = "recall"
x = "M"
y = "m_sigma"
scale = "log-x"
size = [86, 0]
font = "times"
font_size = 400
legend = "right"
xlabel = '$\alhpa$'
ylabel = "$\tau$"
title = "漢"
marks = [{ label = "nowhere" }, { x = "N" }, { x = -1 }, { y = 1, label = '$x_{$' }]
"#;
    let project = project(figure);
    let said = [
        "25 to 500 millimetres",
        "choose from sans, serif",
        "4 to 24 points",
        "choose from below, inside, none",
        "did you mean `\\alpha`",
        "p.toml:41:10",
        "the backslash of `\\tau`",
        "U+6F22",
        "a mark needs `x`, `y` or both",
        "a formula of numbers",
        "`marks` must be above 0",
        "has no partner",
    ];
    project.run(&[]).exits(2, &said);
    assert!(!project.path(".hebbflow").exists());
    self::project(&format!("{RECALL}xlabel = \"$\\alpha$\"")).run(&[]).exits(2, &["in single quotes"]);
}

#[test]
fn a_size_that_is_too_small_is_an_error_and_the_tables_are_kept() {
    let project = project(&format!("{RECALL}panel = 'r'\nsize = [40, 30]"));
    project.run(&[]).exits(2, &["this size has no room for", "size = [40, 30]"]);
    assert!(project.path("results/p/recall.csv").exists() && !project.path("results/p/f.pdf").exists());
}

#[test]
fn text_from_the_data_is_never_markup_and_never_an_error() {
    let cases = r"cases = [{ r = 0.3, label = '漢' }, { r = 0.6, label = '$\foo$' }]";
    assert_says(&drawn(&STAGES.replace("r = [0.3, 0.6]", cases), RECALL), &["[U+6F22]", r"$\foo$"]);
}
