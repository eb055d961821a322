//! Sweeps, overrides, checks, and what is said of mistakes.

use crate::project::Project;

const NETWORK: &str = "[stages.net]\nkind = 'coupling'\ninput = 'data'\nrule = 'supervised'\n[stages.snr]\nkind = 'snr'\ninput = 'net'\n";

/// Some columns of a dataset's table, as `1 2, 3 4`.
fn swept(top: &str, settings: &str, columns: &[&str], options: &[&str]) -> String {
    let project = Project::new(&format!("{top}\n[stages.data]\nkind = 'dataset'\n{settings}\n"));
    project.run(options).ok();
    let folder = std::fs::read_dir(project.path("results")).unwrap().next().unwrap().unwrap().path();
    let rows = crate::project::rows(&std::fs::read(folder.join("data.csv")).unwrap());
    rows.iter()
        .map(|row| columns.iter().map(|column| row.text(column)).collect::<Vec<_>>().join(" "))
        .collect::<Vec<_>>()
        .join(", ")
}

#[test]
fn lists_ranges_and_expressions() {
    assert_eq!(
        swept("", "N = [20, 10]\nK = 'round(0.1 * N)'\nM = [1, 'K + 1']", &["N", "K", "M"], &[]),
        "10 1 1, 10 1 2, 20 2 1, 20 2 3"
    );
    assert_eq!(
        swept("", "alpha = { from = 0.1, to = 0.4, step = 0.1 }", &["alpha"], &[]),
        "0.1, 0.2, 0.3, 0.4"
    );
    assert_eq!(
        swept("", "alpha = { from = 0.01, to = 0.1, points = 3, scale = 'log' }", &["alpha"], &[]),
        "0.01, 0.0316227766017, 0.1"
    );
    assert_eq!(swept("", "M = { from = 1, to = 4, points = 9, scale = 'log' }", &["M"], &[]), "1, 2, 3, 4");
    assert_eq!(
        swept("", "N = 50\nalpha = [0.05, 0.1]", &["K", "alpha", "alpha_actual"], &[]),
        "3 0.05 0.06, 5 0.1 0.1"
    );
}

#[test]
fn cases_and_where() {
    let cases = "K = 2\ncases = [{ N = 40, N_bar = 10, label = 'narrow' }, { N = 20 }]";
    assert_eq!(swept("", cases, &["N", "N_bar", "gamma", "label"], &[]), "20 20 1 , 40 10 2 narrow");
    assert_eq!(swept("", "N = [2, 4]\nK = [1, 3]\nwhere = 'K < N'", &["N", "K"], &[]), "2 1, 4 1, 4 3");
    assert_eq!(swept("", "N = 10\nalpha = [0.1, 0.5]\nwhere = 'K > 2'", &["K"], &[]), "5");
    assert_eq!(swept("", "M = [1, 2]\nr = '2 / M'\nwhere = 'r <= 1'", &["M"], &[]), "2");
}

#[test]
fn a_stage_gains_only_the_params_that_it_mentions() {
    let params = "[params]\nload = 0.5\nsize = { from = 10, to = 20, points = 2 }\nunused = [1, 2, 3]\nhalf = 'size * load'\nrho = [0, 1]";
    assert_eq!(swept(params, "N = 'size'\nK = 'half'", &["size", "N", "K"], &[]), "10 10 5, 20 20 10");
    assert_eq!(swept(params, "rho = 'rho'", &["rho", "rho_bar"], &[]), "0 0, 1 1");
    Project::new(&format!("{params}\n[stages.data]\nkind = 'dataset'\nrho_bar = 'rho'"))
        .run(&[])
        .exits(2, &["`rho` is an axis", "rename"]);
}

#[test]
fn profiles_and_set_override_any_spelling() {
    let (top, data) = (
        "[params]\nm = 2\n[profiles.quick]\ndata.alpha = 0.5\nparams.m = 3",
        "N = 10\nK = 1\nM = 'm'\nr = { from = 0.5, to = 1, points = 3 }",
    );
    assert_eq!(swept(top, data, &["K", "M"], &["--profile", "quick", "--set", "data.r=1"]), "5 3");
    assert_eq!(
        swept(top, data, &["M", "r"], &["--profile", "quick", "--set", "m=4", "--set", "data.r.points=2"]),
        "4 0.5, 4 1"
    );
    let project = Project::new(&format!("{top}\n[stages.data]\nkind = 'dataset'\n{data}"));
    project.run(&["--profile", "quik"]).exits(2, &["did you mean `quick`"]);
    project.run(&["--set", "dta.N=5"]).exits(2, &["did you mean `data`"]);
    project.run(&["--profile", "quick"]).ok();
    assert!(project.path("results/p-quick/data.csv").exists());
}

#[test]
fn an_override_that_is_nearly_right_gets_its_mend() {
    let project = Project::new(&format!(
        "[params]\nnoise = 0.1\n[stages.other]\nkind = 'dataset'\n[stages.data]\nkind = 'dataset'\nN = 10\nK = 1\nrho = 'noise'\n\
         {NETWORK}[stages.own]\nkind = 'command'\nrun = ['true']\nparams = {{ N = 1 }}"
    ));
    for (set, said) in [
        ("N=500", "write `data.N` or `own.params.N` or `other.N`"),
        ("rule=storage", "write `net.rule`"),
        ("nosie=0.2", "did you mean `noise`"),
        ("noise=0.1,0.2", "--set 'noise=[0.1, 0.2]'"),
        ("own.params.N=1, 2", "--set 'own.params.N=[1, 2]'"),
        ("net.rule=storage,supervised", "[\"storage\", \"supervised\"]"),
    ] {
        project.call(&["plan", "p.toml", "--set", set]).exits(2, &[said]);
    }
    for set in ["noise=[0.1,0.2]", "title=Fast, and right", "own.params.N='1,2'", "data.K=max(1,2)"] {
        project.call(&["plan", "p.toml", "--set", set]).ok();
    }
}

#[test]
fn a_dotted_key_changes_one_entry_and_braces_replace_all() {
    let project = Project::new(
        "[stages.data]\nkind = 'dataset'\n[stages.it]\nkind = 'derive'\ninput = 'data'\ncolumns = { a = 'M', b = '2' }",
    );
    for (set, expected) in
        [("it.columns.b='3'", [Some("1"), Some("3")]), ("it.columns={ b = '4' }", [None, Some("4")])]
    {
        project.run(&["--set", set]).ok();
        let row = project.table("it").remove(0);
        assert_eq!(["a", "b"].map(|column| row.0.get(column).map(String::as_str)), expected);
    }
}

#[test]
fn an_included_file_shares_its_stages_and_their_cells() {
    let project =
        Project::ran(&format!("[stages.data]\nkind = 'dataset'\nalpha = 0.1\nrho = [0.1, 0.2]\n{NETWORK}"));
    project.write("more/next.toml", "include = '../p.toml'\n[stages.data]\nrho = [0.1, 0.3]\n[stages.rs]\nkind = 'rs'\ninput = 'net'\nT = 0");
    assert_eq!(
        project.call(&["run", "more/next.toml", "--json"]).ok().computed(),
        "data 1, net 1, snr 1, rs 2"
    );
    project.edit("[stages.data]", "include = 'more/next.toml'\n[stages.data]");
    project.run(&[]).exits(2, &["includes the one that includes it"]);
}

#[test]
fn an_included_profile_may_change_checks_that_stay_behind() {
    let check = "[checks.small]\ninput = 'data'\nvalue = 'M'\nbelow = 2";
    let profile = "[profiles.large]\ndata.M = 5\nchecks.small.below = 9";
    let project = Project::ran(&format!("[stages.data]\nkind = 'dataset'\n{check}\n{profile}"));
    for (own, judged) in [("", 0), (check, 1)] {
        project.write("next.toml", format!("include = 'p.toml'\n{own}"));
        let summary = project.call(&["run", "next.toml", "--profile", "large", "--json"]).ok().json();
        assert_eq!(summary["checks"].as_object().unwrap().len(), judged);
    }
}

#[test]
fn all_of_a_files_errors_come_at_once_with_their_lines_and_the_nearest_name() {
    let project = Project::new(
        r#"titel = "x"
[stages.data]
kind = "dataset"
N = 100
K = "round(0.1 * n)"
sampels = 4
r = 1.5
[stages.weights]
kind = "coupling"
input = "data"
rule = "supervized"
[stages.scan]
kind = "mc"
input = "weights"
T = { from = 0.1, to = 1, point = 3 }
[stages.needed]
kind = "threshold"
input = "scan"
along = "T"
y = "m_sgima"
level = 0.5
[stages.other]
kind = "fitt"
[checks.it]
input = "neded"
value = "T"
expect = 1
sigmas = 2
"#,
    );
    let means = ["title", "N", "samples", "supervised", "points", "m_sigma", "fit", "needed"]
        .map(|name| format!("did you mean `{name}`"));
    let said = ["p.toml:6:1", "6 | sampels = 4", "p.toml:7:5", "to 1, not 1.5", "`sigmas` needs `max_error`"];
    project.run(&[]).exits(2, &means.iter().map(String::as_str).chain(said).collect::<Vec<_>>());
    assert!(!project.path("results").exists() && !project.path(".hebbflow").exists());
}

#[test]
fn settings_that_make_no_sense_are_refused() {
    let scan = format!(
        "[stages.data]\nkind = 'dataset'\nN = 10\nK = 2\nM = 3\n{NETWORK}[stages.scan]\nkind = 'mc'\ninput = 'net'\nT = 1\n"
    );
    for (old, new, said) in [
        ("T = 1", "T = 1\ncue_bar = 0.5", "`cue_bar` has no effect"),
        ("T = 1", "T = 1\nbeta = 1", "give the same thing"),
        ("T = 1", "", "`T` is missing"),
        ("T = 1", "T = 1\ntarget = 2", "from 0 to 1"),
        ("T = 1", "T = { from = 0, to = 1, step = 0.3 }", "a range includes both"),
        ("T = 1", "T = { search = [0.1, 1] }", "add a `threshold`"),
        ("T = 1", "T = 'sweeps'\nsweeps = 'T'", "defined by each other"),
        ("K = 2", "K = 'N / 4'", "round("),
        ("M = 3", "rho = 0.1", "big-data limit"),
        ("N = 10\nK = 2", "alpha = 0.1", "infinite network"),
        ("M = 3", "layers = 1\nr_bar = 0.5", "`r_bar` has no effect"),
        ("kind = 'mc'\ninput = 'net'", "kind = 'mc'\ninput = 'data'", "has no couplings"),
        ("rule = 'supervised'", "rule = 'supervised'\nlinks = [{ from = 0, to = 1 }]", "leaves out"),
    ] {
        Project::new(&scan.replace(old, new)).run(&[]).exits(2, &[said, "p.toml:"]);
    }
    Project::ran(&scan.replace("T = 1", "T = 1\ncue_bar = 0.5\nfirst = ['sigma', 'tau']"));
}

#[test]
fn nothing_that_an_expression_might_mean_is_called_pi() {
    Project::assert_refused("[params]\npi = 0.2\n[stages.g]\nkind = 'spin-glass'", "is a constant");
    Project::assert_refused(
        "[stages.s]\nkind = 'command'\nrun = ['true']\nparams.pi = 0.2",
        "a meaning of its own",
    );
    let project = Project::new("[stages.t]\nkind = 'table-file'\npath = 't.csv'\n");
    project.write("t.csv", "x,pi\n1,0.1\n");
    project.run(&[]).ok();
    project.edit("'t.csv'", "'t.csv'\n[checks.large]\ninput = 't'\nvalue = 'pi'\nabove = 0.9");
    project.run(&[]).exits(2, &["t.csv", "`pi` is a constant"]);
}

#[test]
fn a_seed_in_params_must_be_read() {
    let text = "[params]\nseed = 42\n[stages.g]\nkind = 'spin-glass'\nN = 4\n";
    Project::assert_refused(text, "above the first section");
    Project::ran(&format!("{text}seed = 'seed'"));
}

#[test]
fn a_check_s_bound_is_not_taken_from_the_result_that_it_bounds() {
    for bound in ["expect = 'y'\ntolerance = 0.1", "above = 'y - 1'"] {
        let project = Project::new(&format!(
            "[params]\ny = 17\n[stages.t]\nkind = 'table-file'\npath = 't.csv'\n[checks.c]\ninput = 't'\nvalue = 'y'\n{bound}"
        ));
        project.write("t.csv", "y\n2\n");
        project.run(&[]).exits(2, &["rename the one in [params]"]);
    }
}

#[test]
fn checks_pass_and_fail_as_they_should() {
    let cases = [
        ("expect = 'erf(1 / sqrt(2 * (rho + 0.1 * (1 + rho)^2)))'", true),
        ("where = 'rho == 0.1'\nexpect = 0.97\ntolerance = 0.01", true),
        ("expect = 0.97\ntolerance = 0.01", false),
        ("above = 0.5\nbelow = 1", true),
        ("above = 0.95", false),
        ("where = 'rho > 1'\nabove = 0", false),
        ("against = 'same'", true),
        ("against = 'fewer'\ntolerance = 1", false),
        ("against = 'fewer'\nwhere = 'rho < 0.3'", true),
        ("against = 'nulls'\ntolerance = 1e9", false),
    ];
    let checks: String = cases
        .iter()
        .enumerate()
        .map(|(index, (body, _))| format!("[checks.c{index}]\ninput = 'snr'\nvalue = 'm_sigma'\n{body}\n"))
        .collect();
    let copy = |name: &str, rest: &str| format!("[stages.{name}]\nkind = 'derive'\ninput = 'snr'\n{rest}\n");
    let project = Project::new(
        &[
            "[stages.data]\nkind = 'dataset'\nalpha = 0.1\nrho = [0.1, 0.2, 0.5]\n",
            NETWORK,
            &copy("same", "columns.m_sigma = 'm_tau'"),
            &copy("fewer", "columns.m_sigma = 'm_tau'\nwhere = 'rho < 0.3'"),
            &copy("nulls", "columns.m_sigma = '1 / (rho - 0.2)'"),
            &checks,
        ]
        .concat(),
    );
    let verdicts = project.run(&[]).exits(1, &[]).json();
    for (index, (body, passes)) in cases.iter().enumerate() {
        assert_eq!(verdicts["checks"][format!("c{index}")]["passed"], *passes, "{body}");
    }
}

#[test]
fn noise_cannot_pass_a_check_and_text_can_be_checked() {
    let project = Project::new(
        "[stages.glass]\nkind = 'spin-glass'\nN = 8\nsamples = 4\n[stages.exact]\nkind = 'exact'\ninput = 'glass'\nT = 0.5\n\
         [stages.rs]\nkind = 'rs'\ninput = 'glass'\nT = 0.5\n[checks.phase]\ninput = 'rs'\nvalue = 'phase'\nexpect = 'spin glass'\n\
         [checks.energy]\ninput = 'exact'\nagainst = 'rs'\nvalue = 'energy'\nsigmas = 100\nmax_error = 1",
    );
    project.run(&[]).ok();
    project.run(&["--set", "checks.energy.max_error=0.001"]).exits(1, &["above max_error"]);
    project.run(&["--set", "checks.phase.expect=paramagnet"]).exits(1, &["paramagnet"]);
}

#[test]
fn show_gives_one_table_in_every_format() {
    let project = Project::ran(&format!(
        "[stages.data]\nkind = 'dataset'\nalpha = 0.1\ncases = [{{ rho = 0.1, label = '=cmd()' }}]\n{NETWORK}"
    ));
    let show = |options: &[&str]| project.call(&[&["show", "p.toml", "snr"], options].concat()).ok();
    assert_eq!(show(&["--format", "csv"]).stdout.as_bytes(), project.files("results/p")["snr.csv"]);
    assert_eq!(show(&["--json"]).json()["rows"][0]["m_sigma"], project.table("snr")[0].number("m_sigma"));
    show(&["--output", "snr.parquet"]);
    assert_eq!(
        std::fs::read(project.path("snr.parquet")).unwrap(),
        project.files("results/p")["snr.parquet"]
    );
    show(&[]).exits(0, &["m_sigma", "0.966"]);
    assert_eq!(project.table("snr")[0].text("label"), "'=cmd()", "a spreadsheet must not run it");
}
