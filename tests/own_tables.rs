//! `table-file`.

use crate::arrays::gzip;
use crate::project::Project;

const CLEAN: &str = "x,y,y_err\n1,0.5,0.25\n2,-1.5,0.25\n3,12,0.5\n";

pub fn project(options: &str, file: impl AsRef<[u8]>) -> Project {
    let project = Project::new(&format!("[stages.t]\nkind = 'table-file'\npath = 't.csv'\n{options}"));
    project.write("t.csv", file);
    project
}

pub fn shown(project: &Project) -> String {
    project.call(&["show", "p.toml", "t", "--format", "csv"]).ok().stdout
}

#[test]
fn untidy_files_read_like_a_clean_one() {
    let expected = "x,y,y_err,status\n1,0.5,0.25,\n2,-1.5,0.25,\n3,12,0.5,\n";
    let body = CLEAN.split_once('\n').unwrap().1;
    let utf16 = "\u{feff}".encode_utf16().chain(CLEAN.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let texts = [
        CLEAN.to_owned(),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace(',', "\t").replace('\n', "\r\n"),
        CLEAN.replace(',', "   ").replace('.', ","),
        CLEAN.replace(',', " \t").replace('\n', "\r"),
        CLEAN.replace(',', ", ").replace('-', "−"),
        CLEAN.replace('\n', ",\n\n,,,\n# a \"note, here\n"),
        format!("\u{feff}Overlaps at N = 100,,\n\n{CLEAN}"),
        format!("Run 7\n{CLEAN}"),
        format!("# made by numpy\n# x y y_err\n{}", body.replace(',', " ")),
    ];
    for file in texts.map(String::into_bytes).into_iter().chain([utf16, gzip(CLEAN.as_bytes())]) {
        assert_eq!(shown(&project("axes = 'x'", &file)), expected, "{}", String::from_utf8_lossy(&file));
    }
    let options = "axes = 'x'\nskip = 2\ncolumns = ['x', 'y', 'y_err']";
    assert_eq!(shown(&project(options, format!("1,2,3\n\"\n{body}"))), expected);
}

#[test]
fn doubtful_files_name_the_line_and_the_mend() {
    let endless = gzip(&vec![b'1'; 1 << 20]).repeat(4000);
    for (file, said) in [
        (&b"x;y\n1;1,234\n2;2,500\n"[..], "line 2: the comma in 1,234 could mark decimals or thousands"),
        (b"x;y\n1;1.234\n2;2.500\n", "line 2: the point in 1.234 could"),
        (b"x;y\n1;0,5\n2;0.7\n", "line 2 has 0,5 and line 3 has 0.7"),
        (b"x,y\n1,\"1,234.5\"\n", "line 2: \"1,234.5\" in the column `y` is not a number"),
        (b"x,y\n# note\n\n1,2\n2,3o\n", "line 5: \"3o\" in the column `y`"),
        (b"x,y\n1,2\n2,0,5\n3,4\n", "line 3 has 3 field(s) where the others have 2"),
        (b"x,y\n1,2\n2,3\n3", "line 4 has 1 field(s)"),
        (b"1,2\n2,3\n", "name the 2 column(s) with `columns`"),
        (b"x,y,y\n1,2,3\n", "two columns are called `y`"),
        (b"x,y\n1,2\n1,3\n", "line 2 and line 3 agree on the axes [x]"),
        (b"x,y\n1,2\n#N/A,3\n", "line 3 has no `x`"),
        (b"x,y,y_err\n1,2,-1\n", "line 2: `y_err` is the error of `y`"),
        (b"X,y\n1,2\n", "did you mean `X`"),
        (b"x,y\n", "a header but no rows"),
        (b"x,y\n1,caf\xe9\n", "line 2 is not UTF-8"),
        (b"PAR1 and no more", "Parquet file is cut short"),
        (&endless, "more than 256 MiB once unpacked"),
    ] {
        let project = project("axes = 'x'", file);
        project.run(&[]).exits(2, &["t.csv: ", said]);
        assert!(!project.path(".hebbflow").exists());
    }
    let told = project("decimal = 'comma'\ntext = 'id'", "id;y\n007;1,234\nx;NA\n");
    assert_eq!(shown(&told), "row,id,y,y_err,status\n0,007,1.234,0,\n1,x,,,y is missing\n");
}

#[test]
fn a_fit_without_errors_is_ordinary_least_squares() {
    let fit = "[stages.line]\nkind = 'fit'\ninput = 't'\nx = 'x'\ny = 'y'\nmodel = 'a + b*x'\nguess = { a = 0, b = 1 }";
    let project = project(fit, "x y\n0 0\n0 2\n1 3\n1 5\n");
    project.run(&[]).ok();
    // The means are 1 and 4, and s² = 4/2.
    let line = &project.table("line")[0];
    for (column, expected) in [("a", 1.0), ("b", 3.0), ("a_err", 1.0), ("b_err", 2_f64.sqrt())] {
        assert!((line.number(column) - expected).abs() < 1e-8, "{line:?}");
    }
    project.write("t.csv", "x;y\n0;0\n0;2,0\n1;3\n1;5\n");
    assert_eq!(project.run(&[]).ok().computed(), "t 1");
}

#[test]
fn files_named_by_a_sweep_collapse_onto_one_curve() {
    let project = Project::new(
        "params.L = [16, 32, 64]
         stages.t = { kind = 'table-file', path = 'L{L}.dat', columns = ['p', 'y'], axes = 'p' }
         stages.scaling = { kind = 'collapse', input = 't', x = 'p', y = 'y', size = 'L', guess = { critical = 0.55, a = 1, b = 0 }, window = [-1, 1] }",
    );
    for size in [16.0_f64, 32.0, 64.0] {
        let y = |p: f64| size.powf(-0.1) * (1.0 + ((p - 0.6) * size.powf(0.75)).tanh());
        let lines = (40..80).map(|step| f64::from(step) / 100.0).map(|p| format!("{p} {}\n", y(p)));
        project.write(&format!("L{size}.dat"), lines.collect::<String>());
    }
    project.run(&[]).ok();
    let found = &project.table("scaling")[0];
    for (column, expected) in [("critical", 0.6), ("a", 0.75), ("b", 0.1)] {
        assert!((found.number(column) - expected).abs() < 2e-4, "{found:?}");
    }
}

#[test]
fn our_own_results_read_back_with_their_samples_and_errors() {
    let project = Project::ran(
        "stages.glass = { kind = 'spin-glass', N = 16, samples = 5 }
         stages.hot = { kind = 'mc', input = 'glass', T = [1, 2] }",
    );
    let original = project.table("hot");
    for (file, axes) in [("hot.parquet", "['T', 'sample']"), ("hot.csv", "'T'")] {
        let bytes = std::fs::read(project.path("results/p").join(file)).unwrap();
        let reader = self::project(&format!("axes = {axes}"), bytes);
        reader.run(&[]).ok();
        for column in ["T", "energy", "energy_err", "count"] {
            assert_eq!(reader.table("t")[1].text(column), original[1].text(column), "{column} of {file}");
        }
    }
}

#[test]
fn an_axis_keeps_its_errors() {
    for heading in ["x,x_err,y,y_err", "x,X Error,y,y_err"] {
        let project = Project::new(
            "[stages]\nplaced = { kind = 'table-file', path = 't.csv', axes = ['x'] }\nloose = { kind = 'table-file', path = 't.csv' }\n\
             line = { kind = 'fit', input = 'placed', x = 'x', y = 'y', model = 'linear' }\n\
             same = { kind = 'fit', input = 'loose', x = 'x', y = 'y', model = 'linear' }\n\
             root = { kind = 'threshold', input = 'placed', along = 'x', y = 'y', level = 1.5 }\n\
             read = { kind = 'derive', input = 'placed', columns = { width = 'x_err', twice = '2 * x' } }",
        );
        project.write(
            "t.csv",
            format!("{heading}\n3,0.2,3.1,0.01\n0,0.2,0.1,0.01\n1,0.2,0.9,0.01\n2,0.2,2.2,0.01\n"),
        );
        project.run(&[]).ok();
        let [line, same] = ["line", "same"].map(|stage| project.table(stage).remove(0));
        // The error of x over the root of Σ(x − x̄)².
        assert!((line.error("slope") / (0.2 / 5f64.sqrt()) - 1.0).abs() < 0.1, "{line:?}");
        assert!((line.error("slope") - same.error("slope")).abs() < 1e-9);
        assert!(project.table("root")[0].error("x") > 0.1);
        assert_eq!(project.table("placed")[0].error("x"), 0.2);
        let read = project.table("read").remove(0);
        assert_eq!([read.number("width"), read.error("twice")], [0.2, 0.4]);
    }
}

#[test]
fn an_axis_has_the_values_that_were_meant() {
    let rows = "0.1,0,1\n0.10000000149011612,1,3\n0,0,5\n5.551115123125783e-17,1,7\n";
    let project = project("axes = ['T', 'sample']", format!("T,sample,y\n{rows}"));
    project.run(&[]).ok();
    let means = Vec::from_iter(project.table("t").iter().map(|row| (row.number("T"), row.number("y"))));
    assert_eq!(means, [(0.0, 6.0), (0.1, 2.0)]);
    let others = self::project("axes = ['h']", "h,y\n-3.552713678800501e-14,1\n0.063720703125,2\n");
    assert!(shown(&others).contains("\n0,1,") && shown(&others).contains("\n0.063720703125,2,"));
    for typed in ["1e-15", "3.552713678800501e-15,2\n1e-13"] {
        let project = self::project("axes = ['h']", format!("h,y\n{typed},3\n0,4\n1,5\n"));
        project.run(&[]).ok();
        assert!(project.table("t")[1].number("h") < 1e-14 && project.table("t")[1].number("h") > 0.0);
    }
}

#[test]
fn seeds_that_a_float_would_round_keep_every_digit() {
    let project = project("axes = ['seed']", "seed,y\n1700000000000000001,1\n1700000000000000002,2\n");
    assert!(shown(&project).contains("1700000000000000001,1,"));
}

#[test]
fn a_file_for_each_seed_or_trial_gives_their_scatter() {
    for axis in ["seed", "trial"] {
        let project = Project::new(&format!(
            "params.{axis} = {{ from = 1, to = 9, step = 1 }}\n\
             stages.t = {{ kind = 'table-file', path = 'run-{{{axis}}}.csv', axes = ['T'] }}\n\
             stages.it = {{ kind = 'derive', input = 't', over = '{axis}', columns = {{ m = 'mean(y)' }} }}"
        ));
        (1..=9)
            .for_each(|run| project.write(&format!("run-{run}.csv"), format!("T,y,y_err\n1,{run},0.01\n")));
        project.run(&[]).ok();
        assert!((project.table("it")[0].error("m") - (7.5_f64 / 9.0).sqrt()).abs() < 1e-9, "{axis}");
    }
}
