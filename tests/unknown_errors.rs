//! Results whose errors cannot be estimated, though a formula would give a small one.

use std::fmt::Write;

use crate::project::Project;

#[test]
fn an_odd_observable_of_a_chain_that_never_turns_over() {
    let project = Project::ran(
        "[stages]\nmagnet = { kind = 'spin-glass', N = 64, bonds = 'uniform', J0 = 1 }\n\
         run = { kind = 'mc', input = 'magnet', T = [0.6, 2], sweeps = 5000 }\n\
         pulled = { kind = 'mc', input = 'magnet', T = 0.9, sweeps = 5000, field = 0.5 }",
    );
    let [cold, hot] = &project.table("run")[..] else { panic!("there are two temperatures") };
    assert!(cold.number("m_sigma").abs() > 0.8 && cold.text("m_sigma_err").is_empty(), "{cold:?}");
    assert!(cold.error("m_abs_sigma") < 0.01);
    hot.assert_near("m_sigma", 0.0, 0.0);
    assert!(project.table("pulled")[0].error("m_sigma") < 0.01);
}

/// Each chain's m is ±m₀ at random, so a mean over n of them is off by m₀/√n, even where they all agree.
#[test]
fn a_few_chains_that_are_stuck_in_the_same_valley() {
    let project = Project::ran(
        "[stages]\nmagnets = { kind = 'spin-glass', N = 64, bonds = 'uniform', J0 = 1, samples = 2, seed = { from = 1, to = 12, step = 1 } }\n\
         magnet = { kind = 'spin-glass', N = 64, bonds = 'uniform', J0 = 1, seed = { from = 1, to = 24, step = 1 } }\n\
         samples = { kind = 'mc', input = 'magnets', T = 0.5, burn_in = 50, sweeps = 200 }\n\
         sizes = { kind = 'derive', input = 'samples', columns = { size = 'abs(m_sigma)', chi = 'N * (m2_sigma - m_sigma^2)' } }\n\
         up = { kind = 'derive', input = 'samples', where = 'm_sigma > 0.5', columns = { m = 'm_sigma' } }\n\
         pooled = { kind = 'derive', input = 'samples', over = ['sample'], columns = { m_sigma = 'mean(m_sigma)' } }\n\
         run = { kind = 'mc', input = 'magnet', T = 0.5, burn_in = 50, sweeps = 200, trials = 3 }\n\
         trials = { kind = 'derive', input = 'run', over = ['trial'], columns = { m_sigma = 'mean(m_sigma)' } }",
    );
    for (stage, chains) in [("samples", 2.0_f64), ("pooled", 2.0), ("trials", 3.0)] {
        let mut agreeing = project.table(stage);
        agreeing.retain(|row| row.number("m_sigma").abs() > 0.9);
        assert!(!agreeing.is_empty(), "{stage}");
        for row in agreeing {
            let expected = row.number("m_sigma").abs() / chains.sqrt();
            assert!((row.error("m_sigma") / expected - 1.0).abs() < 0.01, "{stage}: {row:?}");
        }
    }
    // Neither of these depends on the signs.
    assert!(project.table("sizes").iter().all(|row| row.error("size") < 0.05 && row.error("chi") < 0.1));
    let mut both_up = project.table("up");
    both_up.retain(|row| row.number("count") == 2.0);
    assert!(!both_up.is_empty() && both_up.iter().all(|row| row.error("m") < 0.05), "{both_up:?}");
}

#[test]
fn a_peak_at_the_end_of_a_grid() {
    let project = Project::new(
        "[stages]\ncurves = { kind = 'table-file', path = 'curves.csv', axes = ['x'] }\n\
         peak = { kind = 'derive', input = 'curves', over = ['x'], columns = { end = 'argmax(rising, x)', inner = 'argmax(bump, x)' } }",
    );
    project.write("curves.csv", "x,rising,bump\n0.1,1,1\n0.2,2,3\n0.3,3,2\n");
    project.run(&[]).ok();
    let row = project.table("peak").remove(0);
    assert_eq!((row.number("end"), row.text("end_err")), (0.3, ""));
    assert!((row.error("inner") - 0.1 / 12.0_f64.sqrt()).abs() < 1e-6);
}

#[test]
fn the_level_at_which_every_sample_is_perfect() {
    let project = Project::new(
        "[stages]\ncurve = { kind = 'table-file', path = 'curve.csv', axes = ['M'] }\n\
         needed = { kind = 'threshold', input = 'curve', along = 'M', y = 'm', level = [0.8, 1], pick = 'first' }",
    );
    project.write("curve.csv", "M,m,m_err\n10,0.6,0.01\n20,0.9,0.005\n30,0.99,0.001\n40,1,0\n50,1,0\n");
    project.run(&[]).ok();
    let [passed, reached] = &project.table("needed")[..] else { panic!("there are two levels") };
    assert!(passed.error("M") > 0.0);
    assert!(reached.number("M") > passed.number("M") && reached.text("M_err").is_empty(), "{reached:?}");
}

#[test]
fn the_critical_point_of_curves_that_agree_without_scaling() {
    let project = Project::new(
        "[stages]\ncurves = { kind = 'table-file', path = 'curves.csv', axes = ['L', 'x'] }\n\
         it = { kind = 'collapse', input = 'curves', x = 'x', y = 'y', size = 'L', guess = { critical = 2, a = 0.5 }, hold = ['b'] }",
    );
    let mut curves = "L,x,y,y_err\n".to_owned();
    for size in [8.0_f64, 16.0, 32.0] {
        for x in (0..11).map(|step| 1.0 + 0.05 * f64::from(step)) {
            writeln!(curves, "{size},{x},{},0.02", ((x - 2.0) * size.powf(0.02)).exp()).unwrap();
        }
    }
    project.write("curves.csv", curves);
    project.run(&[]).ok();
    let row = project.table("it").remove(0);
    assert!(row.text("critical_err").is_empty() && row.text("status").contains("`a` may be 0"), "{row:?}");
}

/// y = x + (a number for each sample), so that the mean over x is no surer than one point.
#[test]
fn a_mean_of_what_a_script_found_in_the_same_samples_has_their_error() {
    let project = Project::new(
        "[stages]\ndata = { kind = 'table-file', path = 'data.csv', axes = ['seed', 'x', 'sample'] }\n\
         own = { kind = 'command', input = 'data', run = ['sh', 'mean.sh'], params = { mean = 'x + 4 + seed / 100' } }\n\
         theirs = { kind = 'derive', input = 'own', over = ['x'], columns = { all = 'mean(z)' } }\n\
         ours = { kind = 'derive', input = 'data', over = ['x', 'sample'], columns = { all = 'mean(y)' } }\n\
         line = { kind = 'fit', input = 'own', x = 'x', y = 'z', model = 'linear' }\n\
         both = { kind = 'derive', input = 'theirs', over = ['seed'], columns = { all = 'mean(all)' } }",
    );
    let mut data = "seed,x,sample,y\n".to_owned();
    for (seed, x, sample) in (0..2 * 4 * 9).map(|row| (row / 36, row / 9 % 4, row % 9)) {
        writeln!(data, "{seed},{x},{sample},{}", f64::from(x + sample) + f64::from(seed) / 100.0).unwrap();
    }
    project.write("data.csv", data);
    // `sh` cannot read the table, so it is told the mean, and knows the error.
    project.write("mean.sh", r#"echo z,z_err; sed 's/.*"mean": *\([0-9.]*\).*/\1,0.9128709291752769/'"#);
    project.run(&[]).ok();
    let error = |stage: &str, column: &str| project.table(stage)[0].error(column);
    let of_point = error("ours", "all");
    assert!((error("theirs", "all") / of_point - 1.0).abs() < 1e-5);
    assert!((error("line", "slope") / (of_point / 5.0_f64.sqrt()) - 1.0).abs() < 1e-5);
    assert!((error("both", "all") / (of_point / 2.0_f64.sqrt()) - 1.0).abs() < 1e-5);
}

#[test]
fn a_peak_that_every_sample_has_at_the_end_of_a_grid() {
    let project = Project::ran(
        "[stages]\nglass = { kind = 'spin-glass', N = 6, samples = 16 }\nrun = { kind = 'exact', input = 'glass', T = [1, 1.5, 2.25] }\n\
         peak = { kind = 'derive', input = 'run', over = ['T'], columns = { end = 'argmax(energy, T)' } }",
    );
    let row = project.table("peak").remove(0);
    assert_eq!((row.number("end"), row.text("end_err")), (2.25, ""));
}

#[test]
fn copies_of_one_value_have_its_error() {
    let project = Project::ran(
        "[stages]\nseeds = { kind = 'command', run = ['printf', 'y,y_err\\n0.3,0.09\\n'], seed = { from = 1, to = 8, step = 1 } }\n\
         all = { kind = 'derive', input = 'seeds', over = ['seed'], columns = { y = 'mean(y)' } }\n\
         samples = { kind = 'command', run = ['printf', 'y,y_err\\n0.3,0.09\\n'], samples = 3 }",
    );
    for stage in ["all", "samples"] {
        assert!((project.table(stage)[0].error("y") - 0.09).abs() < 1e-9, "{stage}");
    }
}

#[test]
fn what_is_worked_out_from_copies_keeps_their_error() {
    for samples in [3, 12] {
        let project = Project::ran(&format!(
            "[stages]\ncopies = {{ kind = 'command', run = ['printf', 'y,y_err\\n0.3,0.09\\n'], samples = {samples} }}\n\
             own = {{ kind = 'derive', input = 'copies', columns = {{ twice = '2 * y', shifted = 'y + sample / 1e6' }} }}\n\
             pooled = {{ kind = 'derive', input = 'copies', over = ['sample'], columns = {{ twice = 'mean(2 * y)' }} }}"
        ));
        for (stage, column, error) in
            [("own", "twice", 0.18), ("own", "shifted", 0.09), ("pooled", "twice", 0.18)]
        {
            let found = project.table(stage)[0].error(column);
            assert!(
                (found / error - 1.0).abs() < 1e-4,
                "{column} of {samples} samples in `{stage}`: {found}"
            );
        }
    }
}

#[test]
fn copies_keep_their_error_in_a_pool_with_another_axis() {
    let project = Project::new(
        "[stages]\nsamples = { kind = 'table-file', path = 'copies.csv', axes = ['x', 'sample'] }\n\
         pool = { kind = 'derive', input = 'samples', over = ['x', 'sample'], columns = { all = 'mean(y)' } }\n\
         seeds = { kind = 'command', run = ['printf', 'x,y,y_err\\n0,0,0.1\\n1,1,0.1\\n2,2,0.1\\n'], axes = ['x'], seed = [1, 2, 3] }\n\
         of_seeds = { kind = 'derive', input = 'seeds', over = ['x', 'seed'], columns = { all = 'mean(y)' } }\n\
         peak = { kind = 'derive', input = 'samples', over = ['x'], columns = { top = 'max(y)' } }",
    );
    for copies in [2, 7, 10] {
        let rows = (0..3 * copies).map(|row| format!("{0},{1},{0},0.1\n", row / copies, row % copies));
        project.write("copies.csv", "x,sample,y,y_err\n".to_owned() + &String::from_iter(rows));
        project.run(&[]).ok();
        for stage in ["pool", "of_seeds"] {
            assert!(
                (project.table(stage)[0].error("all") - 0.1 / 3.0_f64.sqrt()).abs() < 1e-6,
                "{stage}: {copies}"
            );
        }
        assert!((project.table("peak")[0].error("top") - 0.1).abs() < 1e-6, "{copies}");
    }
}

#[test]
fn a_histogram_over_seeds_whose_chains_have_the_same_noise() {
    let project = Project::ran(
        "[stages]\nglass = { kind = 'spin-glass', N = 20, seed = { from = 1, to = 16, step = 1 } }\n\
         same = { kind = 'mc', input = 'glass', T = 4, sweeps = 60, burn_in = 20, seed = 5 }\n\
         own = { kind = 'mc', input = 'glass', T = 4, sweeps = 60, burn_in = 20 }\n\
         of_same = { kind = 'histogram', input = 'same', of = 'm_sigma', over = ['seed'], bins = 2, range = [-1, 1] }\n\
         of_own = { kind = 'histogram', input = 'own', of = 'm_sigma', over = ['seed'], bins = 2, range = [-1, 1] }",
    );
    assert_eq!(project.table("of_same")[0].text("density_err"), "");
    project.table("of_own")[0].assert_near("density", 0.5, 0.0);
}

#[test]
fn equal_deviations_are_no_copies() {
    let project = Project::new(
        "[stages]\nrows = { kind = 'table-file', path = 'rows.csv', axes = ['sample'] }\n\
         it = { kind = 'derive', input = 'rows', over = ['sample'], columns = { width = 'std(y)' } }",
    );
    let rows = String::from_iter((0..16).map(|sample| format!("{sample},{},1\n", sample % 2)));
    project.write("rows.csv", format!("sample,y,y_err\n{rows}"));
    project.run(&[]).ok();
    let row = project.table("it").remove(0);
    assert!(row.error("width") < 0.25 * row.number("width"), "{row:?}");
}

#[test]
fn one_chain_beside_a_layer_that_is_clamped_at_random() {
    let project = Project::ran(
        "[stages]\ndata = { kind = 'dataset', N = 64, K = 4 }\nnet = { kind = 'coupling', input = 'data', rule = 'storage' }\n\
         run = { kind = 'mc', input = 'net', T = 1.3, clamp = 'tau', start = 'random', replicas = [1, 16] }",
    );
    let [one, many] = &project.table("run")[..] else { panic!("there are two counts") };
    assert_eq!(one.text("energy_err"), "");
    many.assert_near("m_sigma", 0.0, 0.0);
}

#[test]
fn the_steps_of_a_script_s_chain_do_not_move_as_one() {
    let project = Project::new(
        "[stages]\ndata = { kind = 'table-file', path = 'data.csv', axes = ['sample'] }\n\
         own = { kind = 'command', input = 'data', run = ['cat', 'steps.csv'], chain = 't' }\n\
         it = { kind = 'derive', input = 'own', over = ['t'], columns = { z = 'mean(z)' } }",
    );
    project.write("data.csv", "sample,y\n0,1\n1,2\n2,4\n");
    let steps = String::from_iter((0..400).map(|step| format!("{step},{},1\n", step % 2)));
    project.write("steps.csv", format!("t,z,z_err\n{steps}"));
    project.run(&[]).ok();
    assert!((project.table("it")[0].error("z") - 1.0 / 20.0).abs() < 1e-6);
}
