//! `python`, with functions that need only the standard library. Those with NumPy are in `python/test_kind.py`.
#![cfg(unix)]

use std::collections::BTreeSet;
use std::fs;

use crate::project::Project;

fn project(options: &str, code: &str) -> Project {
    let project = Project::new(&format!("[stages.mine]\nkind = 'python'\ncall = 'mine.py:f'\n{options}"));
    project.write("mine.py", code);
    project
}

fn column(project: &Project, name: &str) -> Vec<String> {
    project.samples("mine").iter().map(|row| row.text(name).to_owned()).collect()
}

#[test]
fn a_worker_imports_once_and_serves_many_cells() {
    let code = "import os\ndef f(k): return {'y': k * k, 'k': k, 'process': os.getpid()}";
    let project = project("params.k = { from = 1, to = 200, step = 1 }", code);
    assert_eq!(project.run(&["--jobs", "2"]).ok().computed(), "mine 200");
    assert_eq!(project.table("mine")[199].number("y"), 40_000.0);
    assert!(BTreeSet::from_iter(column(&project, "process")).len() <= 2);
}

#[test]
fn text_that_looks_like_arithmetic_arrives_as_it_was_typed() {
    let project = project(
        r#"params.it = ["2024-11-15", 2024-12-14, "10-20", "15/11/2024", "'1/2'", "'x/y'", "call", "timeout", "files", "pi", "1/4", "10 - 20", "-2^2"]"#,
        "def f(it): return {'got': f'{type(it).__name__} {it}'}",
    );
    project.run(&[]).ok();
    let got = BTreeSet::from_iter(project.table("mine").iter().map(|row| row.text("got").to_owned()));
    let texts = ["2024-11-15", "2024-12-14", "10-20", "15/11/2024", "1/2", "x/y", "call", "timeout", "files"]
        .map(|text| format!("str {text}"));
    let numbers = ["float 3.14159265359", "float 0.25", "int -10", "int -4"].map(String::from);
    assert_eq!(got, BTreeSet::from_iter(texts.into_iter().chain(numbers)));
}

#[test]
fn an_override_may_spell_numbers_and_flags_as_python_does() {
    let project = project("params.it = 1", "def f(it): return {'got': f'{type(it).__name__} {it}'}");
    for (typed, got) in
        [(".5", "float 0.5"), ("5.", "float 5.0"), ("False", "bool False"), ("007", "str 007")]
    {
        project.run(&["--set", &format!("mine.params.it={typed}"), "--out", "out"]).ok();
        assert_eq!(
            crate::project::rows(&fs::read(project.path("out/mine.csv")).unwrap())[0].text("got"),
            got
        );
    }
    project.run(&["--set", "mine.params.it=9007199254740993"]).exits(2, &["put them in quotes"]);
}

#[test]
fn a_mean_that_one_sample_spoils_says_so() {
    for odd in ["{'y': 'diverged', 'z': 1}", "{'z': 1}"] {
        let code = format!("def f(k, sample): return {odd} if k == sample == 1 else {{'y': 1.5, 'z': 1}}");
        let project = project("params.k = [1, 2]\nsamples = 3", &code);
        project.run(&[]).ok();
        let causes = Vec::from_iter(project.table("mine").iter().map(|row| row.text("status").to_owned()));
        assert_eq!(causes, ["y is no number in 1 of the 3 samples", ""]);
    }
}

#[test]
fn a_comment_counts_in_a_file_of_python_that_is_read_as_data() {
    let project = project("", "def f(): return {'y': len(open('notes.py').read())}");
    for text in ["#a", "#abc"] {
        project.write("notes.py", text);
        project.run(&[]).ok();
        assert_eq!(project.table("mine")[0].number("y"), text.len() as f64);
    }
}

#[test]
fn comments_and_layout_rerun_nothing_and_code_does() {
    let project =
        project("params.k = [1, 2]", "from helper import g\ndef f(k):\n    return {'y': g(k, 'a # b')}");
    project.write("helper.py", "def g(k, text): return k + len(text)");
    project.write("notes.txt", "1");
    assert_eq!(project.run(&[]).ok().computed(), "mine 2");

    let tidied = "\u{feff}\"\"\"A study.\"\"\"\r\nfrom helper import g  # see \"notes.txt\"\r\n\r\ndef f(\r\n\tk,\r\n):\r\n\t'Doc.'\r\n\treturn {\"y\": (g(k, \"a # b\"))}\r\n";
    project.write("mine.py", tidied);
    project.write("helper.py", "# import json\ndef g(k, text):\n  return k+len(text)\n");
    assert_eq!(project.run(&[]).ok().computed(), "");

    project.write("mine.py", tidied.replace("a # b", "a # bc"));
    assert_eq!(project.run(&[]).ok().computed(), "mine 2");
    project.write("helper.py", "def g(k, text): return k - len(text)");
    assert_eq!(project.run(&[]).ok().computed(), "mine 2");
    assert_eq!(column(&project, "y"), ["-5", "-4"]);
    let manifest = fs::read_to_string(project.path("results/p/manifest.json")).unwrap();
    assert!(manifest.contains("\"helper.py\"") && manifest.contains("\"mine.py\""), "{manifest}");
}

#[test]
fn a_package_counts_by_its_version_and_loose_code_by_its_text() {
    let project = project("", "import packed, loose\ndef f(): return {'y': packed.a + loose.b}");
    let site = tempfile::tempdir().unwrap();
    let install = |record: &str| fs::create_dir(site.path().join(record)).unwrap();
    let computed = || {
        let mut run = project.command(&["run", "p.toml", "--json"]);
        crate::project::Finished::from(run.env("PYTHONPATH", site.path())).ok().computed()
    };
    fs::write(site.path().join("packed.py"), "a = 1").unwrap();
    fs::write(site.path().join("loose.py"), "b = 10").unwrap();
    install("packed-1.0.dist-info");
    assert_eq!(computed(), "mine 1");

    install("unrelated-1.0.dist-info");
    assert_eq!(computed(), "");
    fs::remove_dir(site.path().join("packed-1.0.dist-info")).unwrap();
    install("packed-1.1.dist-info");
    assert_eq!(computed(), "mine 1");
    fs::write(site.path().join("loose.py"), "b = 200").unwrap();
    assert_eq!(computed(), "mine 1");
    assert_eq!(project.table("mine")[0].number("y"), 201.0);
}

#[test]
fn a_file_that_is_not_hashed_cannot_be_read_even_in_a_later_cell() {
    let code = "def f(k): return {'y': float(open('se' + 'cret').read()) if k == 3 else k}";
    let project = project("params.k = [1, 2, 3, 4]", code);
    project.write("secret", "7");
    project.run(&["--jobs", "1"]).exits(1, &["at k = 3", "it read secret"]);
    assert_eq!(project.run(&["--set", "mine.files=['secret']"]).ok().computed(), "mine 4");
    assert_eq!(project.table("mine")[2].number("y"), 7.0);
}

#[test]
fn a_failure_names_the_line_and_the_cell_and_the_other_cells_go_on() {
    let code = "import os, signal, sys, time
def f(k):
    if k == 2: return {'y': 1 / (k - 2)}
    if k == 3: os.kill(os.getpid(), signal.SIGSEGV)
    if k == 4: time.sleep(1000)
    if k == 5: sys.exit(3)
    if k == 6: os._exit(0)
    return {'y': k}";
    let project = project("params.k = { from = 1, to = 7, step = 1 }\ntimeout = 3", code);
    let said = [
        "at k = 2 failed: `mine.py:f`: mine.py, line 3: ZeroDivisionError",
        "at k = 3 failed: `mine.py:f`: Python ended with signal: 11",
        "File \"mine.py\", line 4 in f",
        "at k = 4 failed: `mine.py:f`: it was stopped after 3 s",
        "File \"mine.py\", line 5 in f",
        "mine.py, line 6: SystemExit: 3",
        "at k = 6 failed: `mine.py:f`: Python ended with exit status: 0",
    ];
    let finished = project.run(&["--jobs", "1"]).exits(1, &said);
    assert!(!finished.stderr.contains("hebbflow_"), "{}", finished.stderr);
    let values: Vec<_> = project.table("mine").iter().map(|row| row.text("y").to_owned()).collect();
    assert_eq!(values, ["1", "", "", "", "", "", "7"]);
}

#[test]
fn printing_and_reading_the_keyboard_do_no_harm() {
    let code = "import os, sys
print('hello')
def f(k):
    print('y\\n99', end='')
    os.system('echo from a shell')
    os.write(1, b'\\xff' * 100_000)
    return {'y': k + len(sys.stdin.read())}";
    let project = project("params.k = [1, 2]", code);
    project.run(&[]).exits(0, &["hello", "from a shell"]);
    assert_eq!(column(&project, "y"), ["1", "2"]);
}

#[test]
fn global_generators_follow_from_the_cell_alone() {
    let code =
        "import random\nfixed = random.random()\ndef f(k): return {'y': random.random(), 'fixed': fixed}";
    let project = project("params.k = [1, 2]\nsamples = 20", code);
    project.run(&["--jobs", "3"]).ok();
    project.assert_equals_cold_run();
    assert_eq!(BTreeSet::from_iter(column(&project, "y")).len(), 40);

    // One random value is not exact.
    project.edit("samples = 20", "");
    project.run(&[]).ok();
    assert_eq!(project.table("mine")[0].text("y_err"), "");
    project.call(&["show", "p.toml", "mine"]).exits(0, &[" ± ?"]);
    project.write("mine.py", "import random\nown = random.Random(1)\ndef f(k): return {'y': own.random()}");
    project.run(&[]).exits(1, &["it drew from `own` of mine.py", "take the argument `rng`"]);
}

#[test]
fn samples_that_would_be_copies_are_refused() {
    let kept = [
        "class Sim:\n  def __init__(self): self.own = random.Random(1)\nsim = Sim()\ndef f(): return {'y': sim.own.random()}",
        "def f(own=random.Random(1)): return {'y': own.random()}",
        "def f():\n  import helper\n  return {'y': helper.own.random()}",
    ];
    for code in kept {
        let project = project("", &format!("import random\n{code}"));
        project.write("helper.py", "import random\nown = random.Random(1)");
        project.run(&[]).exits(1, &["depend on the cells that ran before"]);
    }
    let reseeding = "import random\ndef f():\n  random.seed(42)\n  return {'y': random.random()}";
    let own = "import random\ndef f(): return {'y': random.Random(42).random()}";
    project("samples = 4", own).run(&[]).exits(1, &["all its samples are the same"]);
    project("samples = 4", reseeding).run(&[]).exits(1, &["all its samples are the same"]);

    // `seed` is a sample's own, and the same at every point.
    let code = "import random\ndef f(seed, T): return {'y': random.Random(seed).random()}";
    let project = project("samples = 4\nparams.T = [1, 2]", code);
    project.run(&[]).ok();
    assert_eq!(BTreeSet::from_iter(column(&project, "y")).len(), 4);
}

#[test]
fn what_comes_of_noisy_rows_or_stands_beside_a_chain_is_not_exact() {
    let code =
        "import random\ndef f(): return {'x': [random.random() for _ in range(50)], 'rate': random.random()}";
    let options = "chain = 't'
        [stages.mean]\nkind = 'derive'\ninput = 'mine'\nover = 't'\ncolumns = { a = 'mean(x)', b = 'mean(rate)' }
        [stages.below]\nkind = 'command'\ninput = 'mine'\nover = 't'\nrun = ['printf', \"y\\n1\"]";
    let project = project(options, code);
    project.run(&[]).ok();
    let mean = &project.table("mean")[0];
    assert!(mean.error("a") > 0.01 && mean.text("b_err").is_empty(), "{mean:?}");
    assert_eq!(project.table("below")[0].text("y_err"), "");

    // A built-in chain that stays on its pattern is another matter.
    let frozen = Project::ran(
        "stages.data = { kind = 'dataset', layers = 1, N = 100, K = 1 }
        stages.weights = { kind = 'coupling', input = 'data', rule = 'storage' }
        stages.run = { kind = 'mc', input = 'weights', T = 0.05, every = 1 }
        stages.mean = { kind = 'derive', input = 'run', over = 'sweep', columns.m = 'mean(m_sigma)' }",
    );
    assert_eq!(frozen.table("mean")[0].error("m"), 0.0);
}

#[test]
fn a_module_from_a_path_that_the_code_builds_must_be_listed() {
    let elsewhere = tempfile::tempdir().unwrap();
    fs::write(elsewhere.path().join("far.py"), "J = 1").unwrap();
    let backwards: String = elsewhere.path().to_str().unwrap().chars().rev().collect();
    let code = format!(
        "import sys\nsys.path.append({backwards:?}[::-1])\nimport far\ndef f(): return {{'y': far.J}}"
    );
    let project = project("", &code);
    project.run(&[]).exits(1, &["far.py, whose changes would not rerun it"]);
    let listed = format!("mine.files=[{:?}]", elsewhere.path().join("far.py"));
    project.run(&["--set", &listed]).ok();
    fs::write(elsewhere.path().join("far.py"), "J = 222").unwrap();
    project.run(&["--set", &listed]).ok();
    assert_eq!(project.table("mine")[0].number("y"), 222.0);
}

#[test]
fn a_script_as_physicists_write_it_works_and_its_main_block_reruns_nothing() {
    let code = "import multiprocessing, sys
from pathlib import Path
sys.path.insert(0, str(Path(__file__).parent.parent))
import common
def square(x): return x * x
def f(µ, size, sample):
    with multiprocessing.get_context('spawn').Pool(1) as pool:
        return {'y': sum(pool.map(square, [µ, size, common.THREE])), 'sample': sample, 'big': float('inf')}
if __name__ == '__main__':
    print(f(1, 2, 0))";
    let project = Project::new(
        "params.size = 2\n[stages.mine]\nkind = 'python'\ncall = 'study/mine.py:f'\nparams = { 'µ' = 1 }\ntimeout = 60",
    );
    project.write("common.py", "THREE = 3");
    project.write("study/mine.py", code);
    project.run(&[]).ok();
    assert_eq!([column(&project, "y"), column(&project, "status")], [["14"], ["big is infinite"]]);
    project.write("study/mine.py", code.replace("f(1, 2, 0)", "f(5, 6, 0)"));
    assert_eq!(project.run(&[]).ok().computed(), "");
    project.edit("size = 2", "size = [2, 3]");
    project.run(&[]).exits(2, &["does not follow"]);
}

#[test]
fn a_search_can_keep_to_whole_numbers() {
    let options = "params.M = { search = [1, 1000], scale = 'log', whole = true }
        [stages.needed]\nkind = 'threshold'\ninput = 'mine'\nalong = 'M'\ny = 'y'\nlevel = 77";
    let project = project(options, "def f(M): return {'y': len(range(M))}");
    project.run(&[]).ok();
    project.table("needed")[0].assert_near("M", 77.0, 0.5);
}

#[test]
fn a_number_is_a_float_where_its_sweep_or_its_annotation_says_so() {
    let code = "def f(N, T, h, g, x: float, n: int):
    return {'types': ' '.join(type(value).__name__ for value in (N, T, h, g, x, n))}";
    let options = "params = { N = [8, 16], T = [0.5, 1], h = 2.0, g = 'g', x = 3, n = 4.0 }
        [params]\ng = { from = 0, to = 1, points = 3 }";
    let project = project(options, code);
    project.run(&[]).ok();
    assert_eq!(column(&project, "types"), ["int float float float float int"; 12]);

    project.write(
        "mine.py",
        "def f(N, L, T): return {'types': ' '.join(type(it).__name__ for it in (N, L, T))}",
    );
    let ranges = "[stages.mine]\nkind = 'python'\ncall = 'mine.py:f'
        params.L = { from = 16, to = 24, step = 1.5, scale = 'log', whole = true }
        params.T = { scale = 'linear', from = 1.0, to = 2.0, points = 2 }
        [stages.mine.params.N]\nfrom = 10\nto = 20\nstep = 10";
    project.write("p.toml", ranges);
    project.run(&[]).ok();
    assert_eq!(column(&project, "types"), ["int int float"; 8]);
}

#[test]
fn a_function_gets_what_the_stages_above_only_show() {
    let options = "input = 'data'\n[stages.data]\nkind = 'dataset'\nlayers = 1\nN = 100\nalpha = [0.1, 0.2]";
    let project = project(options, "def f(K, alpha=0, sweeps=5): return {'y': K + alpha + sweeps}");
    project.run(&[]).ok();
    assert_eq!(column(&project, "y"), ["15.1", "25.2"]);
}

#[test]
fn what_a_function_inherits_keeps_its_type_its_file_and_its_column() {
    let elsewhere = tempfile::tempdir().unwrap();
    let data = elsewhere.path().join("x.txt");
    let options = format!(
        "input = 'data'\n[params]\nT = 1.0\npath = {data:?}
        [stages.data]\nkind = 'dataset'\nN = 10\nK = 2\nM = 3\nr = [0.5, 1]"
    );
    let code = "def f(T, r, N, path):
    return {'types': ' '.join(type(it).__name__ for it in (T, r, N)), 'v': float(open(path).read())}";
    let project = project(&options, code);
    for value in ["1", "2"] {
        fs::write(&data, value).unwrap();
        project.run(&[]).ok();
        assert_eq!(column(&project, "v"), [value; 2]);
    }
    assert_eq!(column(&project, "types"), ["float float int"; 2]);
    project.write("mine.py", "def f(): return {'M': 0.5}");
    project.run(&[]).exits(1, &["has a column `M` already"]);
}

#[test]
fn mistakes_below_a_functions_model_are_found_before_it_runs() {
    let options = "input = 'data'\nmakes = 'coupling'
        [stages.data]\nkind = 'dataset'\nN = 10\nK = 2
        [stages.recall]\nkind = 'mc'\ninput = 'mine'\nT = [0, 1]
        [figures.f]\ninput = 'recall'\nx = 'T'\ny = 'm_sgima'";
    let project = project(options, "def f(archetypes): return archetypes.T @ archetypes");
    project.call(&["plan", "p.toml"]).exits(2, &["did you mean `m_sigma`"]);
    project.edit("m_sgima", "m_sigma");
    project.call(&["plan", "p.toml"]).exits(0, &["set `layers = 1`"]);
}

#[test]
fn mistakes_name_their_mend() {
    let cases = [
        ("def f(temperature): pass", 1, "`params = { temperature = 1 }`"),
        ("def g(): pass", 1, "it has no function `f`; choose from g"),
        ("def f(): return 3", 1, "a dict that names each value"),
        ("def f(): return {'y': [1, 2]}", 1, "list the columns that tell them apart in `axes`"),
        ("def f(): return {'y': [1, 2], 'z': [1]}", 1, "`y` has 2, `z` has 1"),
        ("def f(): return {'y': 1j}", 1, "real and imaginary"),
        ("def f(): return {'a b': 1}", 1, "no name for a column"),
        ("import nowhere\ndef f(): pass", 1, "mine.py, line 1: ModuleNotFoundError"),
        ("\ndef f(:", 2, "mine.py, line 2: "),
    ];
    for (code, status, words) in cases {
        project("", code).call(&["run", "p.toml"]).exits(status, &[words]);
    }
    let stage = |options: &str| format!("[stages.mine]\nkind = 'python'\n{options}");
    Project::assert_refused(&stage("call = 'mine.py'"), "name a file and a function");
    Project::assert_refused(&stage("call = 'mine.py:f'"), "there is no file mine.py");
    Project::assert_refused(&stage("call = 'mine:f'"), "there is no module `mine`");
    Project::assert_refused(
        &stage("call = 'mine.py:f'\ninterpreter = 'python0'"),
        "no Python called `python0`",
    );
    Project::assert_refused(&stage("call = 'mine.py:f'\ninterpreter = 'false'"), "Python 3.9 or later");
    project("params.tmep = 1", "def f(temp=2): return {'y': temp}")
        .run(&[])
        .exits(0, &["has no argument `tmep`"]);
}

#[test]
fn a_module_of_a_package_can_be_called_and_may_write_files() {
    let project = Project::new(
        "[stages.mine]\nkind = 'python'\ncall = 'lab.rules:f'\noutputs = 'log.txt'\nparams.k = [1, 2]",
    );
    project.write("lab/__init__.py", "");
    project.write("lab/units.py", "TEN = 10");
    let code = "from .units import TEN\ndef f(k):\n    with open('log.txt', 'w') as log: log.write(str(k))\n    return {'y': k * TEN}";
    project.write("lab/rules.py", code);
    project.run(&["--jobs", "1"]).ok();
    assert_eq!(fs::read_to_string(project.path("results/p/mine/k=2/log.txt")).unwrap(), "2");
    project.write("lab/units.py", "TEN = 11");
    project.run(&[]).ok();
    assert_eq!(column(&project, "y"), ["11", "22"]);
    project.edit("lab.rules:f", "lab/rules.py:f");
    assert_eq!(project.run(&[]).ok().computed(), "mine 2");
}

/// x′ = a·x + √(1 − a²)·z has unit variance, and its mean over n steps has the variance (1 + a)/((1 − a)·n).
#[test]
fn a_chain_gets_the_error_of_its_autocorrelation() {
    let code = "import random
def f(a):
    x = [random.gauss(0, 1)]
    for _ in range(19_999): x.append(a * x[-1] + (1 - a * a) ** 0.5 * random.gauss(0, 1))
    return {'x': x}";
    let options = "chain = 't'\nparams.a = [0, 0.9]
        [stages.mean]\nkind = 'derive'\ninput = 'mine'\nover = 't'\ncolumns.m = 'mean(x)'";
    let project = project(options, code);
    project.run(&[]).ok();
    for row in project.table("mean") {
        let a = row.number("a");
        let expected = ((1.0 + a) / (1.0 - a) / 20_000.0).sqrt();
        assert!((0.7..1.4).contains(&(row.error("m") / expected)), "{row:?} against {expected}");
    }
}

#[test]
fn a_plan_goes_by_the_time_that_cells_have_taken() {
    let project = project("params.k = [1, 2]", "def f(k): return {'y': k}");
    project.call(&["plan", "p.toml"]).exits(0, &["not yet timed"]);
    project.run(&[]).ok();
    let folder =
        fs::read_dir(project.path(".hebbflow/pipelines")).unwrap().map(|entry| entry.unwrap().path());
    let path = folder.into_iter().find(|path| path.extension().unwrap() == "timings").unwrap();
    let mut timings: serde_json::Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    // As if a cell took 100·k² seconds.
    for timing in timings["mine"].as_array_mut().unwrap() {
        timing["seconds"] = (100.0 * timing["setting"]["numbers"]["k"].as_f64().unwrap().powi(2)).into();
    }
    fs::write(path, timings.to_string()).unwrap();
    project.write("mine.py", "def f(k): return {'y': -k}");
    project.edit("[1, 2]", "[1, 2, 4]");
    let seconds = project.plan().json()["stages"]["mine"]["seconds"].as_f64().unwrap();
    assert!((seconds - 2100.0).abs() < 1.0, "{seconds}");
}
