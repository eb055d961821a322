//! `dataset-file`, and `export`, which shows what it read.

use std::collections::BTreeMap;
use std::fs;

use npyz::Order;

use crate::arrays::{from_npy, gzip, idx, npy};
use crate::project::{Project, rows};

const ROWS: usize = 12;
const SIZE: usize = 6;

/// Each row spells its own number in binary, after a set bit. Classes alternate.
fn bit(row: usize, site: usize) -> u8 {
    ((2 * row + 1) >> site & 1) as u8
}

fn pixels(low: u8, high: u8) -> Vec<u8> {
    (0..ROWS * SIZE).map(|at| [low, high][usize::from(bit(at / SIZE, at % SIZE))]).collect()
}

fn labels() -> Vec<u8> {
    (0..ROWS as u8).map(|row| 3 + 4 * (row % 2)).collect()
}

fn csv(line: impl Fn(usize, Vec<String>) -> String) -> String {
    (0..ROWS)
        .map(|row| line(row, (0..SIZE).map(|site| bit(row, site).to_string()).collect()) + "\n")
        .collect()
}

fn project(data: &str) -> Project {
    let project = Project::new(&format!(
        "stages.weights = {{ kind = 'coupling', input = 'data', rule = 'supervised' }}
         stages.recall = {{ kind = 'mc', input = 'weights', T = 0 }}
         [stages.data]\nkind = 'dataset-file'\n{data}"
    ));
    project.write("x", idx(&[ROWS as u32, 2, 3], &pixels(0, 1)));
    project.write("y", idx(&[ROWS as u32], &labels()));
    project
}

pub fn export(project: &Project, stage: &str, options: &[&str]) -> BTreeMap<String, Vec<u8>> {
    let _ = fs::remove_dir_all(project.path("out"));
    project.call(&[&["export", "p.toml", stage, "--out", "out"], options].concat()).ok();
    project.files("out")
}

/// The number that each state spells.
fn numbers(file: &[u8]) -> Vec<usize> {
    let number = |state: &[i8]| (1..SIZE).map(|site| usize::from(state[site] > 0) << (site - 1)).sum();
    from_npy::<i8>(file).1.chunks(SIZE).map(number).collect()
}

#[test]
fn every_format_gives_the_same_examples() {
    let (shape, labelled) = ([ROWS as u64, 2, 3], "labels = 'y'");
    let fortran = (0..ROWS * SIZE).map(|at| f32::from(bit(at % ROWS, at / ROWS % 2 * 3 + at / ROWS / 2)));
    let named = csv(|row, bits| format!("{row};{};{}\r", bits.join(";"), ["cat", "dog"][row % 2]));
    for (file, options) in [
        (idx(&[ROWS as u32, 2, 3], &pixels(0, 1)), labelled),
        (gzip(&idx(&[ROWS as u32, 6], &pixels(25, 26))), "labels = 'y'\nbinarize = 25"),
        (npy(&shape, Order::C, pixels(0, 2).iter().map(|&x| i64::from(x) - 1).collect()), labelled),
        (gzip(&npy(&shape, Order::C, pixels(0, 1).iter().map(|&x| x > 0).collect())), labelled),
        (npy(&shape, Order::Fortran, fortran.collect()), labelled),
        (csv(|_, bits| bits.join(" ")).into(), labelled),
        (format!("sep=;\n{}", csv(|_, bits| bits.join(";") + ";")).into(), labelled),
        (format!("0,1,2,3,4,5\n{}", csv(|_, bits| bits.join(","))).into(), labelled),
        (csv(|row, bits| format!("{},{}", bits.join(","), labels()[row])).into(), "label_column = -1"),
        (format!("My images\n\n;a;b;c;d;e;f;T\n{named}").into(), "label_column = 'T'"),
    ] {
        let project = project(&format!("path = 'x'\nshuffle = false\n{options}"));
        project.write("x", &file);
        let found = numbers(&export(&project, "data", &[])["examples-0.npy"]);
        assert_eq!(found, [0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11], "{}", String::from_utf8_lossy(&file));
    }
}

#[test]
fn held_out_rows_never_train_and_a_larger_m_extends_a_smaller() {
    let project = project("path = 'x'\nlabels = 'y'\nclasses = [7, 3]\nholdout = 2\nM = [2, 4]\nsamples = 6");
    let files = export(&project, "data", &[]);
    let mut draws = Vec::new();
    for sample in 0..6 {
        let [few, all] = [sample, sample + 6].map(|cell| numbers(&files[&format!("examples-{cell}.npy")]));
        assert_eq!(numbers(&files[&format!("held_out-{sample}.npy")]), [9, 11, 8, 10]);
        assert_eq!(few, [all[0], all[1], all[4], all[5]]);
        let mut sorted = all.clone();
        sorted.chunks_mut(4).for_each(<[_]>::sort);
        assert_eq!(sorted, [1, 3, 5, 7, 0, 2, 4, 6]);
        draws.push(all);
    }
    assert!(draws.iter().any(|draw| *draw != draws[0]));

    project.edit("T = 0", "T = 0, start = 'new-example', trials = 2");
    let states = export(&project, "recall", &["--where", "M == 2 and sample == 0"]);
    assert_eq!([0, 1].map(|trial| numbers(&states[&format!("first_sigma-{trial}.npy")])), [[9], [11]]);
    project.run(&["--set", "recall.trials=3"]).exits(2, &["raise the dataset's `holdout`"]);
}

#[test]
fn archetypes_are_majorities_and_the_supervised_rule_uses_the_measured_r() {
    let project = project("path = 'x'\nlabels = 'y'\nM = 2\nshuffle = false");
    project.run(&[]).ok();
    // Rows 0 and 2, and rows 1 and 3, disagree on one spin of six.
    assert_eq!(project.table("data")[0].number("R"), 5.0 / 6.0);
    let files = export(&project, "weights", &[]);
    assert_eq!(numbers(&files["archetypes-0.npy"]), [2, 3]);
    let means = [[1.0, -1.0, 0.0, -1.0, -1.0, -1.0], [1.0, 1.0, 0.0, -1.0, -1.0, -1.0]];
    for (at, found) in from_npy::<f64>(&files["couplings-0.npy"]).1.into_iter().enumerate() {
        let (i, k) = (at / SIZE, at % SIZE);
        let expected = f64::from(i != k) * means.iter().map(|mean| mean[i] * mean[k]).sum::<f64>() / 5.0;
        assert!((found - expected).abs() < 1e-12, "J[{i}, {k}] = {found}");
    }
}

#[test]
fn two_files_are_associated_row_by_row() {
    let project = project("path = 'left'\npath_bar = 'right'");
    project.write("left", "1,1,1,1\n1,1,0,0\n");
    project.write("right", "1 -1\n1 1\n");
    project
        .edit("T = 0", "T = 0, target = [0, 1], cue_bar = -1, clamp = 'sigma', every = 100, states = true");
    project.run(&[]).ok();
    let table = project.table("recall");
    assert_eq!(
        [0, 2].map(|row| [table[row].text("first_tau"), table[row].text("last_tau")]),
        [["du", "ud"], ["dd", "uu"]]
    );
    project.write("right", "1 -1\n1 1\n1 1\n");
    project.run(&[]).exits(2, &["3 rows, but", "has 2 rows"]);
}

#[test]
fn files_enter_the_key_by_content() {
    let project = project("path = '{folder}/x'\nlabels = 'y'\n[params]\nfolder = '.'");
    project.run(&[]).ok();
    let mut before = project.results("results/p");
    project.write("elsewhere/x", fs::read(project.path("x")).unwrap());
    assert_eq!(project.run(&["--set", "folder=elsewhere"]).ok().computed(), "");
    let mut after = project.results("results/p");
    assert!(after.remove("report.html") != before.remove("report.html"), "it names the override");
    assert_eq!(after, before);

    let mut changed = pixels(0, 1);
    changed[40] ^= 1;
    project.write("x", idx(&[ROWS as u32, 2, 3], &changed));
    project.plan().exits(0, &["path changed from content"]);
    assert!(project.run(&[]).ok().computed().contains("recall 1"));
    project.assert_equals_cold_run();
}

#[test]
fn bad_files_are_named_and_nothing_is_cached() {
    let (images, plain) = (idx(&[ROWS as u32, 6], &pixels(0, 1)), csv(|_, bits| bits.join(",")));
    let (packed, array) = (gzip(&images), npy(&[ROWS as u64, 6], Order::C, pixels(0, 1)));
    for (name, file, said) in [
        ("x", images[..50].to_vec(), "cut short: the shape [12, 6] needs 72 bytes, and 38"),
        ("x", images[..6].to_vec(), "cut short within its IDX header"),
        ("x", packed[..packed.len() - 5].to_vec(), "gzip file is cut short"),
        ("x", array[..array.len() - 1].to_vec(), "cut short"),
        ("x", array[..40].to_vec(), ".npy header is cut short"),
        ("x", idx(&[u32::MAX; 3], &[]), "there may be"),
        ("x", npy(&[1, 2], Order::C, vec![1.0, f64::NAN]), "row 0 holds NaN"),
        ("x", Vec::new(), "x: it is empty"),
        (
            "x",
            idx(&[ROWS as u32, 6], &pixels(0, 255)),
            "row 0 holds 255, and spins are 0 and 1, or -1 and 1; for grey values set `binarize`",
        ),
        ("x", plain.replacen("1,1", "-1,1", 1).into(), "by line 2 it holds both -1 and 0"),
        ("x", plain.replacen("1,1,0,", "1,1,", 1).into(), "line 2 has 5 field(s) where the others have 6"),
        ("x", plain.replacen("1,0,", "1,", 1).into(), "line 1 has 5 field(s)"),
        ("x", plain.replacen("1,1,0", "1,l,0", 1).into(), "line 2, column 1: \"l\" is not a number"),
        ("y", idx(&[11], &labels()[1..]), "11 labels, but"),
        ("y", "3\n7\n#VALUE!\n".into(), "line 3 has the label \"#VALUE!\""),
        ("y", images.clone(), "a file of labels has one in each row"),
    ] {
        let project = project("path = 'x'\nlabels = 'y'");
        project.write(name, file);
        project.run(&[]).exits(2, &[said, "p.toml"]);
        assert!(!project.path(".hebbflow").exists());
    }
}

#[test]
fn impossible_requests_name_their_mend() {
    let project = project("path = 'x'\nlabels = 'y'");
    for (set, said) in [
        ("data.M=7", "M can be 6 at most"),
        ("data.holdout=6", "none is left to train on"),
        ("data.classes=[3, 4]", "choose from 3, 7"),
        ("data.binarize=1", "no entry is above 1"),
        ("data.path=z", "cannot read z"),
        ("data.path='.'", "not a plain file"),
        ("data.path='{home}/x'", "no entry of [params] is called `home`"),
        ("recall.kind=rs", "not for a file's"),
    ] {
        project.run(&["--set", set]).exits(2, &[said]);
    }
}

#[test]
fn exported_states_and_couplings_are_those_that_were_measured() {
    let project = Project::ran(
        "stages.data = { kind = 'dataset', N = 40, N_bar = 30, K = 3, M = 5, r = 0.6, samples = 2 }
         stages.weights = { kind = 'coupling', input = 'data', rule = 'unsupervised' }
         stages.hot = { kind = 'mc', input = 'weights', T = [0.8, 1], update = 'tempering', sweeps = 1 }",
    );
    let (weights, states) = (export(&project, "weights", &[]), export(&project, "hot", &[]));
    let (index, measured) = (rows(&states["index.csv"]), project.samples("hot"));
    assert_eq!(index.len(), 4);
    for (cell, row) in index.iter().zip(measured) {
        let (shape, couplings) = from_npy::<f64>(&weights[&format!("couplings-{}.npy", cell.text("sample"))]);
        let [sigma, tau] = ["last_sigma", "last_tau"].map(|name| from_npy::<i8>(&states[cell.text(name)]).1);
        let term = |(at, coupling): (usize, &f64)| coupling * f64::from(sigma[at / 30] * tau[at % 30]);
        let energy = -couplings.iter().enumerate().map(term).sum::<f64>() / 1200_f64.sqrt();
        assert_eq!(shape, [40, 30]);
        assert!((energy - row.number("energy")).abs() < 1e-12, "{energy} in {row:?}");
    }
    assert!(
        export(&project, "data", &["--format", "parquet"])["examples_bar-1.parquet"].starts_with(b"PAR1")
    );
    project.call(&["export", "p.toml", "hot", "--out", "out"]).exits(2, &["not an empty folder"]);
    project.call(&["export", "p.toml", "hot", "--where", "t > 1"]).exits(2, &["did you mean `T`"]);
}

#[test]
fn dreaming_holds_patterns_far_past_the_hebbian_capacity() {
    let project = Project::ran(
        "stages.data = { kind = 'dataset', layers = 1, N = 200, alpha = 0.7, samples = 4 }
         stages.weights = { kind = 'coupling', input = 'data', rule = 'storage', dreaming = [0, 1000] }
         stages.recall = { kind = 'mc', input = 'weights', T = 0 }",
    );
    let table = project.table("recall");
    assert!(table[0].number("m_sigma") < 0.8 && table[1].number("m_sigma") == 1.0, "{table:?}");
    project.assert_equals_cold_run();
    project.run(&["--set", "data.layers=2"]).exits(2, &["only one-layer networks dream"]);
    project.run(&["--set", "weights.rule=unsupervised"]).exits(2, &["has no dreaming"]);
    project.run(&["--set", "recall.kind=rs"]).exits(2, &["sets `dreaming`"]);
}

#[test]
fn a_boltzmann_machine_s_export_holds_its_whole_law() {
    let project = Project::ran(
        "[stages]\ndata = { kind = 'dataset', layers = 1, N = 6, K = 2 }\n\
         net = { kind = 'boltzmann', input = 'data', K2 = 1, epsilon = 0.8, z0 = 0.5 }\n\
         exact = { kind = 'exact', input = 'net', T = 2 }",
    );
    project.call(&["export", "p.toml", "net", "--out", "out"]).ok();
    let files = project.files("out");
    let (_, patterns) = from_npy::<i8>(&files["archetypes-0.npy"]);
    let [priors, links] =
        ["hidden_priors-0.npy", "hidden_links-0.npy"].map(|name| from_npy::<f64>(&files[name]).1);
    let c = (1.0_f64 / 12.0).sqrt();
    let link = c * links[0];
    let (mut total, mut overlap) = (0.0, 0.0);
    for state in 0..64 {
        let along = |pattern: &[i8]| {
            (0..6).map(|site| f64::from(pattern[site] * (2 * (state >> site & 1) - 1))).sum::<f64>()
        };
        let [u, v] = [0, 1].map(|unit| c * along(&patterns[6 * unit..]) + priors[unit]);
        let weight = ((u * u + v * v + 2.0 * link * u * v) / (2.0 * (1.0 - link * link))).exp();
        total += weight;
        overlap += weight * along(&patterns) / 6.0;
    }
    assert!((project.table("exact")[0].number("m_sigma") - overlap / total).abs() < 1e-9);
}
