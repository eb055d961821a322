//! `[numbers]`: how values are rounded, and that `numbers.tex` never holds a wrong or an old one.

use std::fs;

use hebbflow::Printed;

use crate::project::{Project, mean_and_error, repository};

const GLASS: &str = "
[stages.glass]
kind = 'spin-glass'
N = 8
samples = 32

[stages.sums]
kind = 'exact'
input = 'glass'
T = [0.5, 2]

[numbers]
cold = { input = 'sums', where = 'T == 0.5', value = 'energy' }
";

const MEASURED: &str =
    "label,x,y,y_err\nfirst & 50%,1,-3.9712,0.0617\nb,2,1.2345e-9,3.1e-11\nc,3,0.9446,\nd,4,,\n";

fn measured(numbers: &str) -> Project {
    let stage = "[stages.t]\nkind = 'table-file'\npath = 't.csv'\ntext = ['label']\naxes = ['x']";
    let project = Project::new(&format!("{stage}\n[numbers]\n{numbers}\n"));
    project.write("t.csv", MEASURED);
    project
}

/// What `numbers.tex` defines a command as.
fn definition(project: &Project, folder: &str, name: &str) -> Option<String> {
    let text = fs::read_to_string(project.path(&format!("results/{folder}/numbers.tex"))).unwrap();
    let line = text.lines().find_map(|line| line.strip_prefix(&format!("\\newcommand{{\\{name}}}{{")))?;
    Some(line.split_once("} % ").unwrap().0.to_owned())
}

fn has_no_value(project: &Project, name: &str) -> bool {
    let body = definition(project, "p", name).unwrap();
    body.starts_with("\\textbf{??}\\PackageError") && !body.contains(|letter: char| letter.is_ascii_digit())
}

#[test]
fn values_are_rounded_by_their_errors() {
    for (value, error, digits, text) in [
        (-3.9712, 0.0617, None, "-3.97(6)"),
        (-3.9712, 0.0617, Some(2), "-3.971(62)"),
        (0.94460, 0.00138, None, "0.9446(14)"),
        (1.2345, 0.0354, None, "1.235(35)"),
        (1.2345, 0.0356, None, "1.23(4)"),
        (1.2345, 0.0096, None, "1.235(10)"),
        (1.2345, 0.0096, Some(1), "1.23(1)"),
        (1.2345, 0.00996, Some(2), "1.235(10)"),
        (1.2345, 0.01, None, "1.235(10)"),
        (9.9996, 0.006, None, "10.000(6)"),
        (2.675, 0.05, None, "2.68(5)"),
        (272.94, 1.7, None, "272.9(17)"),
        (10603.0, 241.0, None, "10600(240)"),
        (-0.003, 0.05, None, "0.00(5)"),
        (0.006, 0.05, None, "0.01(5)"),
        (3.0, 50.0, None, "0(50)"),
        (0.0, 1.2e-7, None, "0.0(12)e-7"),
        (1e-300, 0.5, None, "0.0(5)"),
        (999_999.0, 400.0, None, "1.0000(4)e6"),
        (6.0221e23, 4e21, None, "6.02(4)e23"),
        (-1.2345e-9, 3.1e-11, None, "-1.235(31)e-9"),
        (1.7e308, 4e307, None, "1.7(4)e308"),
        (0.1, 1e-17, None, "0.1"),
        (0.0, 0.0, None, "0"),
        (200.0, 0.0, None, "200"),
        (123_456_789.0, 0.0, None, "123456789"),
        (1e12, 0.0, None, "1e12"),
        (0.68275, 0.0, None, "0.68275"),
        (0.1 + 0.2, 0.0, None, "0.3"),
        (0.137_905_6, 0.0, None, "0.1379"),
        (0.999_999_8, 0.0, None, "1.000"),
        (123_456.78, 0.0, None, "123457"),
        (5e-324, 0.0, None, "5e-324"),
        (0.1998, 0.0, Some(3), "0.200"),
        (1234.0, 0.0, Some(2), "1200"),
    ] {
        assert_eq!(Printed::new(&value.into(), Some(error), digits).to_string(), text, "{value} ± {error}");
    }
    assert_eq!(Printed::new(&0.944_612_3.into(), None, None).to_string(), "0.945(?)");
}

#[test]
fn what_is_printed_reads_back_as_the_value_and_its_error() {
    for step in 1..20_000 {
        let share = |irrational: f64| (f64::from(step) * irrational).fract();
        let value = (2.0 * share(2f64.sqrt()) - 1.0) * 10f64.powf(40.0 * share(3f64.sqrt()) - 20.0);
        let error = value.abs() * 10f64.powf(3.0 - 13.0 * share(5f64.sqrt()));
        let text = Printed::new(&value.into(), Some(error), None).to_string();
        let (mantissa, rest) = text.split_once('(').unwrap();
        let (in_parentheses, power) = rest.split_once(')').unwrap();
        let decimals = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let read: f64 = format!("{mantissa}{power}").parse().unwrap();
        let read_error =
            format!("{in_parentheses}{power}").parse::<f64>().unwrap() / 10f64.powi(decimals as i32);
        // The last digit counts a quarter of the error at most.
        assert!((read - value).abs() <= 0.1251 * read_error, "{value} ± {error} is not {text}");
        assert!((read_error - error).abs() <= 0.1251 * read_error, "{value} ± {error} is not {text}");
    }
}

#[test]
fn each_number_is_a_command_and_is_in_the_summary_the_report_and_the_manifest() {
    let project = measured(
        "exponent = { input = 't', where = 'x == 1', value = 'y' }
         bare = { input = 't', where = 'x == 1', value = 'y', error = false }
         rough = { input = 't', where = 'x == 1', value = 'y', error = false, digits = 2 }
         Rough = { input = 't', where = 'x == 2 and y > 0', value = '2 * y', digits = 1 }
         word = { input = 't', where = 'x == 1', value = 'label' }
         unsure = { input = 't', where = 'x == 3', value = 'y' }",
    );
    let summary = project.run(&[]).exits(0, &["`unsure` has an unknown error"]).json();
    for (name, body) in [
        ("exponent", r"\ensuremath{-3.97(6)}"),
        ("bare", r"\ensuremath{-3.97}"),
        ("rough", r"\ensuremath{-4.0}"),
        ("Rough", r"\ensuremath{2.47(6)\times10^{-9}}"),
        ("word", r"first \& 50\%"),
        ("unsure", r"\ensuremath{0.9446(?)}"),
    ] {
        assert_eq!(definition(&project, "p", name).unwrap(), body);
    }
    let expected = serde_json::json!({ "value": -3.9712, "error": 0.0617, "text": "-3.97(6)" });
    assert_eq!(summary["numbers"]["exponent"], expected);
    let files = project.files("results/p");
    assert!(String::from_utf8_lossy(&files["report.html"]).contains("<td>-3.97(6)</td>"));
    let manifest: serde_json::Value = serde_json::from_slice(&files["manifest.json"]).unwrap();
    assert!(manifest["files"]["numbers.tex"].is_string());
}

#[test]
fn an_expression_has_the_error_of_its_samples() {
    let project = Project::new(&format!(
        "{GLASS}gap = {{ input = 'sums', where = 'T == 0.5', value = 'energy - free_energy' }}"
    ));
    let run = hebbflow::Project::open(project.path("p.toml")).cache(project.path("cache")).run().unwrap();
    let samples = run.samples("sums").unwrap();
    let [energies, free_energies] = ["energy", "free_energy"].map(|name| samples.numbers(name).unwrap());
    let gaps: Vec<_> = (0..32).map(|sample| energies[sample] - free_energies[sample]).collect();
    let (mean, error) = mean_and_error(&gaps);
    let if_independent = mean_and_error(&energies[..32]).1.hypot(mean_and_error(&free_energies[..32]).1);
    assert!(error < 0.5 * if_independent);

    let gap = run.numbers().iter().find(|quote| quote.name == "gap").unwrap();
    assert!((gap.value.number().unwrap() - mean).abs() < 1e-12);
    assert!((gap.error.unwrap() / error - 1.0).abs() < 0.01, "{:?}, not {error}", gap.error);
}

#[test]
fn a_number_without_one_row_or_a_value_is_a_mistake_and_loses_its_old_value() {
    let project = measured(
        "found = { input = 't', where = 'x == 1', value = 'y' }\nother = { input = 't', where = 'x == 2', value = 'x' }",
    );
    for (condition, said) in [
        ("x == 9", "leaves no row of `t`"),
        ("x < 3", "2 are left; narrow them down in `where`, as with \"x == 1\""),
        ("x == 4", "is null at x = 4"),
        ("y < 0", "reads a null at x = 4"),
    ] {
        project.run(&[]).ok();
        assert!(!has_no_value(&project, "found"));
        project.edit("x == 1", condition);
        project.call(&["run", "p.toml"]).exits(2, &[said, "p.toml:7:"]);
        assert!(has_no_value(&project, "found") && !has_no_value(&project, "other"), "{condition}");
        let run = hebbflow::Project::open(project.path("p.toml")).cache(project.path("cache")).run().unwrap();
        assert!(!run.succeeded() && run.mistakes().count() == 1 && run.numbers().len() == 1);
        project.edit(condition, "x == 1");
    }
}

#[test]
fn no_old_number_outlives_its_table_or_its_entry() {
    let project = Project::ran(GLASS);
    let first = definition(&project, "p", "cold");
    project.run(&["glass"]).ok();
    assert_eq!(definition(&project, "p", "cold"), first, "its table is still in the cache");

    project.edit("N = 8", "N = 6");
    project.run(&["glass"]).ok();
    assert!(has_no_value(&project, "cold"));
    project.run(&[]).ok();
    assert!(!has_no_value(&project, "cold") && definition(&project, "p", "cold") != first);

    project.edit("cold =", "chilly =");
    project.run(&[]).ok();
    assert_eq!(definition(&project, "p", "cold"), None);
    project.edit("chilly =", "# ");
    project.run(&[]).ok();
    assert!(!project.path("results/p/numbers.tex").exists());
}

#[test]
fn failed_cells_leave_no_number() {
    let project = Project::new(
        "[stages.it]\nkind = 'command'\nrun = ['sh', 'it.sh']\n[numbers]\nfound = { input = 'it', value = 'gap' }",
    );
    project.write("it.sh", "echo gap; echo 7");
    project.run(&[]).ok();
    assert_eq!(definition(&project, "p", "found").unwrap(), r"\ensuremath{7}");
    project.run(&["--set", "numbers.found.value=gpa"]).exits(2, &["did you mean `gap`"]);
    project.run(&[]).ok();
    project.write("it.sh", "exit 1");
    project.run(&[]).exits(1, &[]);
    assert!(has_no_value(&project, "found"));
}

#[test]
fn mistakes_in_numbers_are_refused_before_any_work() {
    for (old, new, said) in [
        ("cold =", "alpha_c =", "call it `alphaC`"),
        ("cold =", "m2 =", "call it `mTwo`"),
        ("cold =", "'é' =", "only the letters a to z"),
        ("cold =", "alpha =", "LaTeX has a command `\\alpha` already"),
        ("cold =", "restriction =", "LaTeX has a command `\\restriction` already"),
        ("cold =", "exp =", "call it `myExp`"),
        ("cold =", "endpoint =", "begin with `\\end`"),
        ("cold =", "cold = 3 #", "a number is a table"),
        ("'energy'", "'enrgy'", "did you mean `energy`"),
        ("'energy'", "'energy', digits = 0", "from 1 to 15"),
        (", value = 'energy'", "", "`value` is missing"),
        ("'T == 0.5'", "'t == 0.5'", "did you mean `T`"),
    ] {
        Project::assert_refused(&GLASS.replace(old, new), said);
    }
}

#[test]
fn profiles_and_overrides_reach_numbers_and_includes_leave_them_out() {
    let project = Project::ran(&format!("{GLASS}[profiles.warm]\nnumbers.cold.where = 'T == 2'"));
    project.run(&["--profile", "warm", "--set", "numbers.cold.value=T"]).ok();
    assert_eq!(definition(&project, "p-warm", "cold").unwrap(), r"\ensuremath{2}");
    let text = fs::read_to_string(project.path("results/p-warm/numbers.tex")).unwrap();
    assert!(text.contains("% --profile warm\n% --set numbers.cold.value=T\n"), "{text}");

    project.write("next.toml", "include = 'p.toml'");
    project.call(&["run", "next.toml"]).ok();
    assert!(!project.path("results/next/numbers.tex").exists());
}

#[test]
fn a_stage_may_be_called_numbers() {
    let project = Project::new(&GLASS.replace("sums", "numbers"));
    let summary = project.run(&["--set", "numbers.T=3", "--set", "numbers.cold.where=T == 3"]).ok().json();
    assert_eq!(summary["numbers"]["cold"]["value"], project.table("numbers")[0].number("energy"));
}

#[test]
fn a_file_of_the_users_is_not_overwritten() {
    let project = Project::new(GLASS);
    project.write("results/p/numbers.tex", "mine");
    project.run(&[]).exits(2, &["numbers.tex is there already"]);
    assert_eq!(project.files("results/p")["numbers.tex"], b"mine");
}

#[test]
fn a_column_that_a_number_reads_counts_as_used() {
    let project = measured("found = { input = 't', where = 'x == 1', value = 'y' }");
    project.write("t.csv", "label,x,y,z\na,1,2,3\nb,2,3,4\nc,3,4,5O\n");
    project.run(&[]).exits(0, &["`z` is not used"]);
    project.edit("value = 'y'", "value = 'z'");
    project.run(&[]).exits(2, &["in the column `z` is not a number"]);
}

/// Its `toml` blocks are added to the template. What its `latex` blocks say that hebbflow writes must be written.
#[test]
fn the_guide_does_what_it_says() {
    let guide = fs::read_to_string(repository().join("docs/writing-a-paper.md")).unwrap();
    let blocks = |language: &str| -> Vec<&str> {
        guide
            .split("```")
            .skip(1)
            .step_by(2)
            .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
            .collect()
    };
    let project = Project::new("");
    project.call(&["new", "thresholds"]).ok();
    let template = fs::read_to_string(project.path("thresholds.toml")).unwrap();
    project.write("thresholds.toml", template + &blocks("toml").concat());
    project.call(&["run", "thresholds.toml"]).ok();
    project.call(&Vec::from_iter(blocks("sh")[0].split_whitespace().skip(1))).ok();
    for (block, file) in [(0, "results/thresholds/numbers.tex"), (2, "fits.tex")] {
        let written = fs::read_to_string(project.path(file)).unwrap();
        assert!(
            blocks("latex")[block].lines().all(|line| written.contains(line)),
            "{file} is now:\n{written}"
        );
    }
}
