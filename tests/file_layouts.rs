//! What a text table's lines and columns are taken for.

use crate::own_tables::{project, shown};

const NAMED: &str = "columns = ['x', 'y']";
const FIT: &str = "[stages.line]\nkind = 'fit'\ninput = 't'\nx = 'x'\ny = 'y'\nmodel = 'linear'";

#[test]
fn comments_quotes_blanks_and_exponents_keep_every_row() {
    for (file, options) in [
        (&b"1,0.5 # a, \"b\n2,-1.5,# c\n"[..], NAMED),
        (b"# caf\xe9\nx y # in K\n1\t0.5 # it's \"long\n2 -1.5\n", ""),
        (b"1\t\t0.5\n2\t\t-1.5\n", NAMED),
        (b"# x y\n# ----\n1 5d-1\n2 -0.15D+01\n", ""),
        (b"x,y\n1,5*^-1,\n2,-1.5f0,\n", ""),
        (b"a,b\n1,0.5\n2,-1.5\n", NAMED),
        (b"8,16\n1,0.5\n2,-1.5\n", "columns = ['x', 'y']\nheader = true"),
        (b"\"a\" \"b\"\n\"1\" 1 0.5\n\"2\" 2 -1.5\n", "columns = ['x', 'y']\nleave_out = [0]"),
        (b"x,note,y\n1,run #3,0.5\n2,\"a \\\"b\\\" \"\"c\"\"\",-1.5\n", "leave_out = 'note'"),
    ] {
        let found = shown(&project(&format!("axes = 'x'\n{options}"), file));
        assert_eq!(found, "x,y,y_err,status\n1,0.5,0,\n2,-1.5,0,\n", "{}", String::from_utf8_lossy(file));
    }
}

#[test]
fn a_row_is_never_dropped_nor_a_number_taken_for_text() {
    for spelling in [
        "1/2",
        "1//2",
        "1.5(3)",
        "1.5±0.1",
        "2.5 K",
        "1+2im",
        "np.float64(1.5)",
        "0x1p-3",
        "******",
        "1.#INF",
    ] {
        let quoted = format!("line 2: {spelling:?}");
        project("", format!("x,y\n1,{spelling}\n2,{spelling}\n")).run(&[]).exits(2, &[&quoted]);
        project(NAMED, format!("{spelling},{spelling}\n1,2\n")).run(&[]).exits(2, &["line 1"]);
    }
    for (file, options, said) in [
        ("pi/2 pi/4\n1 2\n", NAMED, "line 1 could be names or data; set `header`"),
        ("1 2 3 4\n5 6 7 9\n", "columns = ['a', 'b', 'c', 'd']", "line 1 counts its columns"),
        ("0,1\n5,6\n", "", "`header = true`"),
        ("# x y\n5 7\n6 8\n", "header = true", "would take a row for names"),
        ("x,y,note\n1,2,\"a\n2,3,b\n", "", "line 2 opens a quote"),
        ("x y\n1 2.0 0.1\n2 4.0 0.1\n", "", "line 1 has 2 field(s)"),
        ("run,x,y\n1,1,2\n2,2,4\nMean,1.5,3\n", FIT, "line 4 starts with \"Mean\""),
    ] {
        project(options, file).run(&[]).exits(2, &[said]);
    }
    project("", b"x,\xb5\n1,2\n").run(&[]).exits(2, &["line 1 is not UTF-8"]);
    assert_eq!(shown(&project(NAMED, "NA NA\n1 2\n")).lines().count(), 3);
    assert!(shown(&project("", "size,day\n64x64,2024-01-02\n8-16,1/2/2024\n")).contains("1,8-16,1/2/2024"));
}

#[test]
fn a_faulty_column_stops_a_run_only_if_it_is_used() {
    for (names, values, used, said) in [
        ("z", ["1", "2o", "3"], "z", "line 3: \"2o\""),
        ("z", ["\"1,234\""; 3], "z", "could mark decimals or thousands"),
        ("z,z", ["1,2"; 3], "z", "two columns are called `z`"),
        ("z,z_err", ["1,-1"; 3], "z", "cannot be -1"),
        ("z,z_err", ["1,0.1", "1,?", "1,0.1"], "z", "line 3: \"?\""),
        ("z,dz", ["1,0.1"; 3], "z", "`dz` could hold the errors of `z`"),
    ] {
        let [a, b, c] = values;
        let project = project(FIT, format!("x,y,{names}\n1,2,{a}\n2,4,{b}\n3,6,{c}\n"));
        project.run(&[]).ok();
        assert!((project.table("line")[0].number("slope") - 2.0).abs() < 1e-12);
        project.run(&["--set", &format!("line.y={used}")]).exits(2, &["t.csv: ", said]);
    }
}

#[test]
fn errors_under_another_name_are_used_or_asked_about() {
    let file = |name: &str| format!("x,y,{name}\n1,2,0.1\n2,4,0.1\n3,6,0.1\n");
    let slope_error = |name: &str, options: &str| {
        let project = project(&format!("{options}\n{FIT}"), file(name));
        project.run(&[]).ok();
        project.table("line")[0].error("slope")
    };
    let expected = 0.1 / 2_f64.sqrt();
    for name in ["Y Err", "y_error", "yerr", "err_y", "Error(y)", "y.stderr", "y_sem"] {
        assert!((slope_error(name, "") - expected).abs() < 1e-9, "{name}");
    }
    for name in ["dy", "Δy", "sigma_y", "y_std", "err", "error", "sigma", "±", "y_err_low", "mag_err"] {
        project(FIT, file(name)).run(&[]).exits(2, &[&format!("errors = {{ \"y\" = \"{name}\" }}")]);
        assert!((slope_error(name, &format!("errors.y = '{name}'")) - expected).abs() < 1e-9, "{name}");
    }
    assert!(slope_error("dy", "exact = 'y'") < 1e-9);
    assert!(slope_error("test_error", "") < 1e-9);
}
