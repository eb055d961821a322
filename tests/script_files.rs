//! The files that a `command` reads and writes: none may matter without being in its key.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::project::{Finished, Project};

fn project(run: &str, options: &str, files: &[(&str, &str)]) -> Project {
    let project = Project::new(&format!("[stages.mine]\nkind = 'command'\nrun = {run}\n{options}"));
    files.iter().for_each(|(name, text)| write(&project, name, text));
    project
}

/// `PROJECT` stands for its absolute path.
fn write(project: &Project, name: &str, text: &str) {
    project.write(name, text.replace("PROJECT/", project.path("").to_str().unwrap()));
    fs::set_permissions(project.path(name), fs::Permissions::from_mode(0o755)).unwrap();
}

#[track_caller]
fn y(project: &Project) -> f64 {
    project.run(&[]).ok();
    project.table("mine")[0].number("y")
}

const PYTHON: &str = "['python3', 'mine.py']";
const SHELL: &str = "['sh', 'mine.sh']";
const PRINTS: &str = "print('y'); print(1)";
const ECHOES: &str = "echo y; echo 1";

#[test]
fn a_variable_or_a_library_that_the_code_names_reruns_it_and_no_other_does() {
    let library = "import ctypes\nLIBRARY = 'libmine.so'\n";
    let python =
        format!("{library}import os\nprint('y'); print(os.environ['BETA'], os.getenv('SLURM_JOB_ID')[:0])");
    for (run, name, code) in [
        (SHELL, "mine.sh", "echo y; echo ${BETA}; : 'libmine.so' $SLURM_JOB_ID"),
        (PYTHON, "mine.py", &python),
    ] {
        let project = project(run, "", &[(name, code), ("lib/libmine.so", "1"), ("lib/libother.so", "1")]);
        let computes = |beta: &str, other: &str| {
            let mut command = project.command(&["run", "p.toml", "--json"]);
            command.envs([("BETA", beta), ("GAMMA", other), ("SLURM_JOB_ID", other)]);
            !Finished::from(command.env("LD_LIBRARY_PATH", project.path("lib"))).ok().computed().is_empty()
        };
        assert!(computes("1", "1") && !computes("1", "2") && computes("2", "2"), "{name}");
        assert_eq!(project.table("mine")[0].number("y"), 2.0);
        project.write("lib/libother.so", "2");
        assert!(!computes("2", "2"));
        project.write("lib/libmine.so", "2");
        assert!(computes("2", "2"), "{name}");
    }
}

#[test]
fn code_and_named_files_are_found_without_being_listed() {
    let of_value = |import: &str| format!("{import}\nprint('y'); print(value)");
    let from_package = of_value("from pack import (\n    other,\n    first,\n)\nvalue = first.value");
    let from_folder = of_value("import sys; sys.path.insert(0, 'lib')\nfrom helper import value");
    let or_default = of_value("try:\n    from helper import value\nexcept Exception:\n    value = 0");
    let package = [
        ("pack/__init__.py", "other = 0"),
        ("pack/first.py", "from .second import value"),
        ("mine.py", &from_package),
        ("pack/second.py", "value = 1"),
    ];
    // The last file is the one that is edited.
    let cases: [(&str, &[(&str, &str)]); 13] = [
        (PYTHON, &[("mine.py", &or_default), ("helper.py", "value = 1")]),
        (PYTHON, &package),
        (PYTHON, &[("mine.py", "print('y'); print(open('data').read())"), ("data", "1")]),
        (PYTHON, &[("mine.py", "print('y'); print(open('/'.join(['in', 'b'])).read())"), ("in/b", "1")]),
        (PYTHON, &[("mine.py", &from_folder), ("lib/helper.py", "value = 1")]),
        ("['python3', 'code/a.py']", &[("code/a.py", "import b"), ("code/b.py", PRINTS)]),
        ("['python3', '-m', 'pack.mine']", &[("pack/mine.py", PRINTS)]),
        ("['python3', '-m', 'pack']", &[("pack/__main__.py", PRINTS)]),
        ("['python3', '-c', 'import mine']", &[("mine.py", PRINTS)]),
        ("['sh', '-c', 'cd . && python3 \"mine.py\"|cat']", &[("mine.py", PRINTS)]),
        (SHELL, &[("mine.sh", "./inner"), ("inner", ECHOES)]),
        (SHELL, &[("mine.sh", "echo y; cat PROJECT/data"), ("data", "1")]),
        (
            SHELL,
            &[("mine.sh", "echo y; cat $(cut -c6- a.ini)"), ("a.ini", "path=PROJECT/data"), ("data", "1")],
        ),
    ];
    for (run, files) in cases {
        let project = project(run, "", files);
        assert_eq!(y(&project), 1.0, "{run}");
        project.write("notes.txt", "nothing that it reads");
        assert_eq!(project.run(&[]).ok().computed(), "", "{run}");
        let (name, text) = files[files.len() - 1];
        write(&project, name, &text.replace('1', "2"));
        assert_eq!(y(&project), 2.0, "{run}");
    }
}

#[test]
fn a_program_on_the_path_is_hashed() {
    let elsewhere = Project::new("");
    let project = project("['tool']", "", &[]);
    for home in [&project, &elsewhere] {
        for value in ["1", "2"] {
            write(home, "bin/tool", &format!("#!/bin/sh\necho y; echo {value}"));
            let path = format!("{}:{}", home.path("bin").display(), std::env::var("PATH").unwrap());
            Finished::from(project.command(&["run", "p.toml"]).env("PATH", path)).ok();
            assert_eq!(project.table("mine")[0].text("y"), value);
        }
    }
}

#[test]
fn reading_an_unlisted_file_fails_however_it_is_reached() {
    for read in [
        "value = open(NAME).read()",
        "try: value = open(NAME).read()\nexcept Exception: value = 0",
        "value = sum(int(open(name).read()) for name in glob.glob('*/*' + 't'))",
        "value = open(NAME).read() if os.path.isfile(NAME) else 0",
        "value = (pathlib.Path(__file__).resolve().parent / NAME).read_text()",
        "value = open(os.path.join('..', os.path.basename(os.getcwd()), NAME)).read()",
        "try: value = open(os.environ['TOP'] + NAME).read()\nexcept Exception: value = 0",
        "value = os.popen('cat d*/a*').read() or 0",
    ] {
        for crowd in [0, 600] {
            let script = format!(
                "import glob, os, pathlib\nNAME = 'txt.a/atad'[::-1]\n{read}\nprint('y'); print(value)"
            );
            let project = project(PYTHON, "", &[("mine.py", &script), ("data/a.txt", "1")]);
            (0..crowd).for_each(|number| project.write(&format!("crowd{number}"), ""));
            let run = || Finished::from(project.command(&["run", "p.toml"]).env("TOP", project.path("")));
            run().exits(1, &["files = [\"data/a.txt\"]"]);
            project.edit("kind", "files = ['data']\nkind");
            for value in ["1", "2"] {
                project.write("data/a.txt", value);
                run().ok();
                assert_eq!(project.table("mine")[0].text("y"), value, "{read}");
            }
        }
    }
}

#[test]
fn a_room_that_has_served_harmless_cells_still_shows_what_a_later_one_does() {
    let unlisted = "files = [\"data.txt\"]";
    for (deed, said) in [
        ("open(NAME).read()", unlisted),
        ("mmap.mmap(os.open(NAME, os.O_RDONLY), 1, prot=mmap.PROT_READ)", unlisted),
        ("os.system('./' + NAME)", unlisted),
        ("os.remove(NAME)", unlisted),
        ("far = tempfile.mktemp(); os.link(NAME, far); open(far).read(); os.remove(far)", unlisted),
        ("open('txt.a/neddih.'[::-1]).read()", "files = [\".hidden/a.txt\"]"),
        ("open(os.environ['TOP'] + NAME).read()", unlisted),
        ("getattr(os, 'ridtsil'[::-1])()", "it looked through ./"),
        ("os.truncate(NAME, 0)", "it wrote data.txt"),
        ("open('new', 'w')", "it wrote new"),
    ] {
        let script = format!(
            "import json, mmap, os, sys, tempfile\nNAME = 'txt.atad'[::-1]\n\
             if json.load(sys.stdin)['sample'] == 1: {deed}\n{PRINTS}"
        );
        let files = [("mine.py", &*script), ("data.txt", "1"), (".hidden/a.txt", "1")];
        let project = project(PYTHON, "samples = 3", &files);
        let mut run = project.command(&["run", "p.toml", "--jobs", "1"]);
        Finished::from(run.env("TOP", project.path(""))).exits(1, &[said]);
    }
}

#[test]
fn a_file_that_one_cell_opens_and_the_next_reads_is_noticed() {
    let project = Project::new("[stages.mine]\nkind = 'python'\ncall = 'mine.py:f'\nparams.k = [1, 2]");
    project.write("data.txt", "1");
    let script = "import mmap, os\nheld = []\ndef f(k):
    if held: return {'y': mmap.mmap(held[0], 1, prot=mmap.PROT_READ)[0]}
    held.append(os.open('txt.atad'[::-1], os.O_RDONLY))
    return {'y': 0}";
    project.write("mine.py", script);
    project.run(&["--jobs", "1"]).exits(1, &["files = [\"data.txt\"]"]);
}

#[test]
fn a_file_above_the_pipeline_counts_too() {
    let project = project(
        PYTHON,
        "",
        &[("a/mine.py", "print('y'); print(open('../DATA'.lower()).read())"), ("data", "3")],
    );
    fs::rename(project.path("p.toml"), project.path("a/p.toml")).unwrap();
    project.call(&["run", "a/p.toml"]).exits(1, &["files = [\"../data\"]"]);
    project.write(
        "a/p.toml",
        format!("stages.mine = {{ kind = 'command', run = {PYTHON}, files = '../data' }}"),
    );
    project.call(&["run", "a/p.toml", "--out", "results/p"]).ok();
    assert_eq!(project.table("mine")[0].number("y"), 3.0);
}

#[test]
fn a_file_that_appears_is_noticed() {
    for (test, name) in [
        ("os.path.exists('flag')", "flag"),
        ("sum(map(os.path.getsize, glob.glob('*.bin')))", "a.bin"),
        ("len(glob.glob('runs/*.dat'))", "runs/a.dat"),
        ("os.path.exists(f'run_{3}.dat')", "run_3.dat"),
        ("any(name.endswith('.dat') for name in os.listdir())", "a.dat"),
    ] {
        let project =
            project(PYTHON, "", &[("mine.py", &format!("import glob, os\nprint('y'); print(int({test}))"))]);
        assert_eq!(y(&project), 0.0, "{test}");
        project.write(name, "x");
        assert_eq!(y(&project), 1.0, "{test}");
    }
}

#[test]
fn files_takes_globs_and_hashes_names() {
    let script = "print('y'); print(open('D/A'.lower()).read())";
    let project = project(PYTHON, "files = ['d/?']", &[("mine.py", script), ("d/a", "1"), ("d/b", "2")]);
    assert_eq!(y(&project), 1.0);
    project.write("d/a", "2");
    project.write("d/b", "1");
    assert_eq!(y(&project), 2.0);
    project.run(&["--set", "mine.files='e/*'"]).exits(2, &["no file matches e/*"]);
}

#[test]
fn a_parameter_may_name_a_file() {
    let script = "import json, sys\nprint('y'); print(open(json.load(sys.stdin)['params']['from']).read())";
    let project =
        project(PYTHON, "params = { from = ['a', 'b'] }", &[("mine.py", script), ("a", "1"), ("b", "2")]);
    assert_eq!(y(&project), 1.0);
    project.write("b", "3");
    assert_eq!(project.run(&[]).ok().computed(), "mine 1");
}

#[test]
fn the_projects_environment_is_used_in_place() {
    let script = "import installed\nprint('y'); print(installed.value)";
    for run in ["['.venv/bin/python', 'mine.py']", "['sh', '-c', '.venv/bin/python mine.py']"] {
        let project = project(run, "", &[("mine.py", script)]);
        let mut venv = Command::new("python3");
        assert!(
            venv.args(["-m", "venv", "--without-pip"]).arg(project.path(".venv")).status().unwrap().success()
        );
        let packages = fs::read_dir(project.path(".venv/lib"))
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .path()
            .join("site-packages");
        for version in [1, 20] {
            fs::write(packages.join("installed.py"), format!("value = {version}")).unwrap();
            fs::create_dir(packages.join(format!("installed-{version}.dist-info"))).unwrap();
            assert_eq!(y(&project), f64::from(version));
        }
    }
}

#[test]
fn written_files_are_cached_and_restored() {
    let script =
        "mkdir states; cat > states/request; echo new > log.txt; touch scrap; rm scrap; echo y; echo 1";
    let options = "samples = 2\nparams = { name = ['a/b', 'c'] }";
    let project = project(SHELL, options, &[("mine.sh", script)]);
    project.run(&[]).exits(1, &["outputs = [\"log.txt\", \"states/request\"]"]);
    project.write("log.txt", "old");
    project.edit("kind", "outputs = ['states', '*.txt']\nkind");
    for computed in ["mine 4", ""] {
        fs::remove_dir_all(project.path("results")).unwrap();
        assert_eq!(project.run(&[]).ok().computed(), computed);
        let read = |name: &str| fs::read_to_string(project.path(name)).unwrap();
        assert!(read("results/p/mine/name=a%2Fb,sample=1/states/request").contains("\"sample\":1"));
        assert_eq!([read("results/p/mine/name=c,sample=0/log.txt"), read("log.txt")], ["new\n", "old"]);
    }
    project.run(&["--set", "mine.samples=1"]).ok();
    assert!(!project.path("results/p/mine/name=c,sample=1/log.txt").exists());
    project
        .run(&["--set", "mine.outputs=['states', '*.txt', 'plot.png']"])
        .exits(1, &["did not write plot.png"]);
    project.run(&["--set", "mine.outputs='../x'"]).exits(2, &["not inside"]);
}

#[test]
fn no_temporary_file_is_left() {
    let project = project(SHELL, "samples = 3", &[("mine.sh", ECHOES)]);
    let temporary = tempfile::tempdir().unwrap();
    Finished::from(project.command(&["run", "p.toml"]).env("TMPDIR", temporary.path())).ok();
    assert_eq!(fs::read_dir(temporary.path()).unwrap().count(), 0);
}

#[test]
fn a_search_through_folders_misses_no_file_and_sees_a_new_one() {
    let python = |names: &str| {
        format!("import os, pathlib\nprint('y'); print(sum(int(open(f).read()) for f in {names}))")
    };
    let scripts = [
        (PYTHON, "mine.py", python("pathlib.Path('.').rglob('*.dat')")),
        (
            PYTHON,
            "mine.py",
            python("(os.path.join(d, f) for d, _, fs in os.walk('.') for f in fs if f[:2] == 'e.')"),
        ),
        (
            SHELL,
            "mine.sh",
            "echo y; find . -name 'e.*' -exec cat {} + | awk '{ s += $1 } END { print s + 0 }'".to_owned(),
        ),
    ];
    for ((run, name, script), crowd) in scripts.iter().flat_map(|script| [(script, 0), (script, 600)]) {
        let project = project(run, "", &[(name, script), ("t1/deep/e.dat", "1\n")]);
        (0..crowd).for_each(|number| project.write(&format!("crowd{number}"), ""));
        project.run(&[]).exits(1, &["t1/deep/e.dat"]);
        project.edit("kind", "files = ['t1']\nkind");
        assert_eq!(y(&project), 1.0);
        assert_eq!(project.run(&[]).ok().computed(), "");
        project.write("t2/e.dat", "2\n");
        project.run(&[]).exits(1, &["t2/e.dat"]);
    }
}

#[test]
fn a_program_that_lists_a_folder_unforeseen_fails_until_a_glob_covers_it() {
    let script = "import glob, importlib.metadata\nimportlib.metadata.entry_points()\nprint('y'); print(len(glob.glob(bytes.fromhex('7261772f2a').decode())))";
    let project =
        project("['sh', '-c', 'python3 mine.py']", "files = 'raw/a'", &[("mine.py", script), ("raw/a", "")]);
    project.run(&[]).exits(1, &["looked through", "files = [\"raw\"]"]);
    project.edit("raw/a", "raw/*");
    assert_eq!(y(&project), 1.0);
    project.write("raw/b", "");
    assert_eq!(y(&project), 2.0);
}

#[test]
fn a_glob_excuses_no_listing_of_a_folder_that_it_cannot_enter() {
    for glob in ["run_*/*.dat", "run_*/**/*.dat"] {
        let script = format!(": '{glob}'\nD=su; echo y; ls ${{D}}b | wc -l");
        let project = project(SHELL, "", &[("mine.sh", &script), ("sub/a", "")]);
        project.run(&[]).exits(1, &["looked through", "sub"]);
    }
    let counts = "echo y; ls run_*/*.dat | wc -l";
    let project = project(SHELL, "", &[("mine.sh", counts), ("run_1/a.dat", "")]);
    assert_eq!(y(&project), 1.0);
    project.write("run_2/a.dat", "");
    assert_eq!(y(&project), 2.0);
}

#[test]
fn modules_elsewhere_are_hashed_and_a_linked_script_keeps_its_neighbours() {
    let elsewhere = Project::new("");
    let prints = "import law\nprint('y'); print(law.value)";
    elsewhere.write("mine.py", prints);
    let by_path = format!("import sys; sys.path.insert(0, '{}')\n{prints}", elsewhere.path("").display());
    let projects = [project(PYTHON, "", &[("mine.py", &by_path)]), project(PYTHON, "", &[])];
    std::os::unix::fs::symlink(elsewhere.path("mine.py"), projects[1].path("mine.py")).unwrap();
    for value in [1.0, 20.0] {
        elsewhere.write("law.py", format!("value = {value}"));
        assert_eq!(projects.each_ref().map(y), [value; 2]);
    }
}

#[test]
fn copies_keep_the_order_of_their_times() {
    let project = project(
        SHELL,
        "",
        &[("mine.sh", "echo y; if [ a -nt b ]; then cat a; else cat b; fi"), ("a", "1"), ("b", "2")],
    );
    fs::File::open(project.path("b")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    assert_eq!(y(&project), 1.0);
}

#[test]
fn a_program_that_fails_with_no_standard_error_shows_its_output() {
    project(SHELL, "", &[("mine.sh", "echo singular matrix; exit 3")])
        .run(&[])
        .exits(1, &["singular matrix"]);
}

#[test]
fn the_files_of_a_walked_folder_are_counted_and_have_their_sizes() {
    let script = "import os\nprint('y'); print(sum(os.path.getsize(d + os.sep + f) for d, _, fs in os.walk('raw') for f in fs))";
    let project = project(PYTHON, "", &[("mine.py", script), ("raw/a/b/c/d", "12")]);
    assert_eq!(y(&project), 2.0);
    project.write("raw/a/b/c/e", "345");
    assert_eq!(y(&project), 5.0);
}
