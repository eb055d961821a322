//! `hebbflow show`: its width, its choice of rows and columns, and LaTeX.

use crate::project::{Finished, Project, rows};

const SCAN: &str = "
[params]
warm = 1

[stages.glass]
kind = 'spin-glass'
N = 16
samples = 8

[stages.scan]
kind = 'mc'
input = 'glass'
T = [0.5, 1, 2]
burn_in = 50
replicas = 2
";

fn show(project: &Project, options: &[&str]) -> Finished {
    project.call(&[&["show", "p.toml", "scan", "--quiet"], options].concat())
}

fn from_file(settings: &str, csv: &str) -> Project {
    let project = Project::new(&format!("[stages.scan]\nkind = 'table-file'\npath = 't.csv'\n{settings}"));
    project.write("t.csv", csv);
    project
}

#[track_caller]
fn assert_fits(text: &str) {
    assert!(text.lines().all(|line| line.chars().count() <= 80), "{text}");
}

#[test]
fn it_fits_80_columns_and_names_every_column() {
    let project = Project::ran(SCAN);
    for options in [&[][..], &["--samples"], &["--where", "T == 1"]] {
        let text = show(&project, options).ok().stdout;
        assert_fits(&text);
        let words: Vec<_> =
            text.split(|letter: char| letter.is_whitespace() || ",.".contains(letter)).collect();
        let row =
            rows(show(&project, &[options, &["--format", "csv"]].concat()).ok().stdout.as_bytes()).remove(0);
        for (name, _) in row.0.iter().filter(|(name, value)| !name.ends_with("_err") && !value.is_empty()) {
            assert!(words.contains(&name.as_str()), "no `{name}` in:\n{text}");
        }
        assert!(text.lines().any(|line| line.starts_with("T  ")) && text.contains("N = 16"), "{text}");
    }
    show(&project, &[]).exits(0, &["No room for ", "--columns", "--wide"]);
    let wide = show(&project, &["--wide"]).ok().stdout;
    assert!(!wide.contains("No room") && wide.lines().any(|line| line.chars().count() > 80));
}

#[test]
fn long_text_crowds_out_neither_the_results_nor_the_causes_of_nulls() {
    let long = "w".repeat(90);
    let name = "a_column_with_a_name_that_is_long_enough_to_make_its_status_too_wide";
    let project = from_file(
        "text = ['note']\naxes = ['x']",
        &format!("x,note,y,{name}\n1,{long},0.25,\n2,short,0.5,1\n"),
    );
    let text = show(&project, &[])
        .exits(0, &["x  y", "0.25", "No room for note", "Status of 1 row(s)", "missing"])
        .stdout;
    assert_fits(&text);
    show(&project, &["--columns", "note"]).exits(0, &[&long]);
}

#[test]
fn rows_and_columns_are_chosen_in_every_format() {
    let project = Project::ran(SCAN);
    let chosen = ["--columns", "energy, T", "--where", "T >= warm"];
    let csv = show(&project, &[&chosen[..], &["--format", "csv"]].concat()).ok().stdout;
    let lines = project.table("scan").into_iter().skip(1);
    let lines =
        lines.map(|row| format!("{},{},{}\n", row.text("energy"), row.text("energy_err"), row.text("T")));
    assert_eq!(csv, format!("energy,energy_err,T\n{}", String::from_iter(lines)));
    let text = show(&project, &chosen).ok().stdout;
    assert!(
        text.starts_with("energy  ") && text.lines().count() == 3 && text.matches('±').count() == 2,
        "{text}"
    );

    let samples =
        show(&project, &["--samples", "--where", "sample == 3", "--columns", "energy", "--json"]).ok().json();
    assert_eq!(samples["rows"].as_array().unwrap().len(), 3);
    assert_eq!(samples["rows"][0]["energy"], project.samples("scan")[3].number("energy"));
    let errors = show(&project, &["--columns", "energy_err,energy", "--format", "csv"]).ok().stdout;
    assert!(errors.starts_with("energy_err,energy\n"), "{errors}");
}

#[test]
fn parameters_that_differ_are_never_shown_alike() {
    let project = from_file("axes = ['T']", "T,y\n2.269185,1\n2.2691853,2\n");
    show(&project, &[]).exits(0, &["2.269185 ", "2.2691853 "]);
}

#[test]
fn a_wrong_choice_is_explained() {
    let project = from_file("axes = ['x']", "x,energy\n1,\n2,0.5\n");
    show(&project, &["--columns", "x,enrgy"]).exits(2, &["did you mean `energy`"]);
    show(&project, &["--columns", "x,x"]).exits(2, &["twice"]);
    show(&project, &["--where", "enrgy > 0"]).exits(2, &["did you mean `energy`"]);
    show(&project, &["--where", "x >"]).exits(2, &["--where"]);
    show(&project, &["--where", "x > 2"]).exits(0, &["keeps none of the 2 rows"]);
    show(&project, &["--where", "energy > 0"]).exits(0, &["reads a null in 1 row"]);
}

#[test]
fn latex_has_symbols_errors_in_parentheses_and_text_that_stays_text() {
    let project = from_file(
        "text = ['my_label']\naxes = ['rho_bar']",
        "rho_bar,my_label,m_abs_sigma,m_abs_sigma_err\n\
         1.0000001,[1] a_b 50% & #,0.12345,0.0096\n\
         1.0000002,\\x <{$}> ~^,6.0221e23,4e21\n\
         2,* ρ̄ ≤ é -- r⁻,,\n",
    );
    show(&project, &["--columns", "my_label,rho_bar,m_abs_sigma", "--output", "t.tex"]).ok();
    let expected = r"\begin{tabular}{lrr}
\hline
my label & $\bar{\rho}$ & $|m_{\sigma}|$ \\
\hline
{[}1] a\_b 50\% \& \# & $1.0000001$ & $0.123(10)$ \\
\textbackslash{}x \textless{}\{\$\}\textgreater{} \textasciitilde{}\textasciicircum{} & $1.0000002$ & $6.02(4)\times10^{23}$ \\
{*} \ensuremath{\bar{\rho}} \ensuremath{\leq} é -{}- r\ensuremath{{}^{-}} & $2.0000000$ & -- \\
\hline
\end{tabular}
";
    assert_eq!(std::fs::read_to_string(project.path("t.tex")).unwrap(), expected);
}

#[test]
fn latex_has_a_command_for_every_sign_that_labels_know() {
    let signs = String::from_iter(hebbflow_plot::symbols().map(|(_, sign)| sign));
    let project = from_file("text = ['note']\naxes = ['x']", &format!("x,note\n1,{signs}\n2,ε ≲ φ ⊗ ϕ\n"));
    let text = show(&project, &["--format", "latex"]).ok().stdout;
    assert!(text.is_ascii(), "{text}");
    let expected = [r"\varepsilon", r"\stackrel{<}{\sim}", r"\varphi", r"\otimes", r"\phi"];
    assert!(text.contains(&expected.map(|math| format!("\\ensuremath{{{math}}}")).join(" ")), "{text}");
}

#[test]
fn latex_keeps_the_constants_in_a_comment() {
    let text = show(&Project::new(SCAN), &["--format", "latex"]).ok().stdout;
    let (comment, tabular) = text.split_once('\n').unwrap();
    assert!(comment.starts_with("% ") && comment.contains("N = 16"), "{text}");
    assert!(tabular.starts_with("\\begin{tabular}") && tabular.contains("$T$ & $\\beta$ & "), "{text}");
}
