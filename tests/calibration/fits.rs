//! Fits and collapses, of tables that are made from a known law and of simulations.

use super::coverage::{assert_calibrated, estimates};
use crate::made_up::{Noise, csv, even};
use crate::project::{Project, Row, repository, rows};

const RUNS: u32 = 400;
const LAW: &str = "the law of the data";
const LINE: &str = "kind = 'fit', x = 'x', model = 'linear'";
const POWER_LAW: &str = "kind = 'fit', x = 'x', model = 'power-law'";
const DECAY: &str =
    "kind = 'fit', x = 'x', model = 'c + A * exp(-x / tau)', guess = { c = 0, A = 3, tau = 1 }";
const COLLAPSE: &str = "kind = 'collapse', x = 'x', size = 'L', guess = { critical = 0.9, a = 0.5, b = 0 }";

/// Analyses a file that holds many runs of an experiment. `file` are the settings of its stage.
fn analysed<const WIDTH: usize>(
    header: &str,
    file: &str,
    analysis: &str,
    mut run: impl FnMut(&mut Noise) -> Vec<[f64; WIDTH]>,
) -> Vec<Row> {
    let mut noise = Noise::new(1);
    let mut table = format!("run,{header}\n");
    for index in 0..RUNS {
        table.extend(csv("", run(&mut noise)).lines().skip(1).map(|line| format!("{index},{line}\n")));
    }
    let project = Project::new(&format!(
        "stages.t = {{ kind = 'table-file', path = 't.csv', {file} }}\n\
         stages.it = {{ input = 't', y = 'y', {analysis} }}"
    ));
    project.write("t.csv", table);
    project.run(&[]).ok();
    project.table("it")
}

#[track_caller]
fn assert_all(what: &str, rows: &[Row], truths: &[(&str, f64)]) {
    for (name, truth) in truths {
        assert_calibrated(&format!("{what}: `{name}`"), LAW, &estimates(rows, name, *truth));
    }
}

fn decay(x: f64) -> f64 {
    0.2 + (-x / 4.0).exp()
}

fn twelve() -> impl Iterator<Item = f64> {
    (1..=12).map(f64::from)
}

/// Of twelve points, each with the error that `error` gives for its true y.
fn with_errors(analysis: &str, law: impl Fn(f64) -> f64, error: impl Fn(f64) -> f64) -> Vec<Row> {
    analysed("x,y,y_err", "axes = ['run', 'x']", analysis, |noise| {
        twelve().map(|x| [x, law(x) + error(law(x)) * noise.normal(), error(law(x))]).collect()
    })
}

#[test]
fn fits_to_the_errors_of_a_file() {
    let line = with_errors(LINE, |x| 1.0 + 2.0 * x, |y| 0.1 * y);
    assert_all("a line, on a file's errors", &line, &[("slope", 2.0), ("intercept", 1.0)]);
    let power = with_errors(POWER_LAW, |x| 3.0 / (x * x), |y| 0.1 * y);
    assert_all("a power law, on a file's errors", &power, &[("exponent", -2.0), ("amplitude", 3.0)]);
    let corrected = with_errors(&format!("{POWER_LAW}, correction = -1"), |x| x * x + 0.5 * x, |y| 0.01 * y);
    assert_all("a power law with a correction", &corrected, &[("exponent", 2.0)]);
    let decay = with_errors(DECAY, decay, |_| 0.05);
    assert_all("a decay, on a file's errors", &decay, &[("tau", 4.0), ("c", 0.2)]);
}

/// The error of τ is 60% of τ, so χ² is far from a parabola.
#[test]
fn a_decay_that_was_seen_for_one_lifetime() {
    let rows = with_errors(DECAY, |x| decay(0.4 * x), |_| 0.06);
    assert_all("a decay over one lifetime", &rows, &[("tau", 10.0)]);
}

#[test]
fn a_fit_of_a_cusp() {
    let cusp = "kind = 'fit', x = 'x', model = 'A * max(Tc - x, 0)^b', guess = { A = 1, Tc = 2, b = 1 }";
    let rows = analysed("x,y,y_err", "axes = ['run', 'x']", cusp, |noise| {
        let row = |x: f64| [x, 1.2 * (2.27 - x).max(0.0).sqrt() + 0.05 * noise.normal(), 0.05];
        even(1.5, 3.0, 40).into_iter().map(row).collect()
    });
    assert_all("a cusp next to a point", &rows, &[("Tc", 2.27), ("b", 0.5)]);
}

#[test]
fn a_fit_without_errors() {
    let rows = analysed("x,y", "axes = ['run', 'x']", DECAY, |noise| {
        even(0.0, 15.0, 30).into_iter().map(|x| [x, decay(x) + 0.02 * noise.normal()]).collect()
    });
    assert_all("a decay, without errors", &rows, &[("tau", 4.0)]);
}

/// Of twelve points, whose samples have this share of their variance in common.
fn with_samples(analysis: &str, samples: u32, shared: f64, law: impl Fn(f64) -> f64) -> Vec<Row> {
    analysed("x,sample,y", "axes = ['run', 'x', 'sample']", analysis, |noise| {
        let mut rows = Vec::new();
        for sample in 0..samples {
            let common = shared.sqrt() * noise.normal();
            for x in twelve() {
                let deviation = common + (1.0 - shared).sqrt() * noise.normal();
                rows.push([x, sample.into(), law(x) * (1.0 + 0.1 * deviation)]);
            }
        }
        rows
    })
}

#[test]
fn fits_to_samples() {
    let line = with_samples(LINE, 8, 0.0, |x| 1.0 + 2.0 * x);
    assert_all("a line, on 8 samples of each point", &line, &[("slope", 2.0)]);
    let power = with_samples(POWER_LAW, 32, 0.9, |x| 3.0 / (x * x));
    assert_all("a power law, on 32 shared samples", &power, &[("exponent", -2.0), ("amplitude", 3.0)]);
    let decay = with_samples(DECAY, 16, 0.9, decay);
    assert_all("a decay, on 16 shared samples", &decay, &[("tau", 4.0), ("A", 1.0)]);
}

/// The errors of shares go with their values, so weights that follow them closely pull the tails in.
#[test]
fn a_fit_to_shares_of_successes() {
    let step = "kind = 'fit', x = 'x', model = '1 / (1 + exp((m - x) / w))', guess = { m = 5, w = 2 }";
    let rows = analysed("x,sample,y", "axes = ['run', 'x', 'sample']", step, |noise| {
        let grid = twelve().flat_map(|x| (0..64).map(move |sample| (x, f64::from(sample))));
        let chance = |x: f64| 1.0 / (1.0 + ((6.5 - x) / 1.4).exp());
        grid.map(|(x, sample)| [x, sample, f64::from(noise.uniform() < chance(x))]).collect()
    });
    assert_all("a step, on 64 samples that are 0 or 1", &rows, &[("m", 6.5), ("w", 1.4)]);
}

#[test]
fn fits_with_errors_in_x() {
    let file = "axes = ['run', 'point']";
    let both = |analysis: &str, law: fn(f64) -> f64, x_error: f64, y_error: f64| {
        analysed("point,x,x_err,y,y_err", file, &format!("{analysis}, over = 'point'"), |noise| {
            let row = |x: f64| {
                [x, x + x_error * noise.normal(), x_error, law(x) + y_error * noise.normal(), y_error]
            };
            twelve().map(row).collect()
        })
    };
    assert_all("a line, with errors in x and y", &both(LINE, |x| 1.0 + 2.0 * x, 1.0, 1.0), &[("slope", 2.0)]);
    assert_all("a decay, with errors in x and y", &both(DECAY, decay, 0.2, 0.01), &[("tau", 4.0)]);
    assert_all("a line, with errors in x alone", &both(LINE, |x| 1.0 + 2.0 * x, 0.5, 0.0), &[("slope", 2.0)]);
}

/// Of a law plus noise that forgets its past in `time` steps, plus `fast` times as much that has no memory.
fn along_chain(analysis: &str, steps: u32, time: f64, fast: f64, law: impl Fn(f64) -> f64) -> Vec<Row> {
    let kept = (-1.0 / time).exp();
    analysed("x,y", "axes = ['run', 'x'], chain = 'x'", analysis, |noise| {
        let mut deviation = noise.normal();
        let row = |step: u32| {
            deviation = kept * deviation + (1.0 - kept * kept).sqrt() * noise.normal();
            [step.into(), law(step.into()) + 0.03 * (deviation + fast * noise.normal())]
        };
        (0..steps).map(row).collect()
    })
}

#[test]
fn fits_to_a_time_series() {
    let line = along_chain(LINE, 400, 10.0, 0.0, |step| step / 400.0);
    assert_all("a line through 400 steps of a chain with τ = 10", &line, &[("slope", 1.0 / 400.0)]);
    let decay = along_chain(DECAY, 200, 4.0, 0.0, |step| decay(step / 5.0));
    assert_all("a decay through 200 steps of a chain with τ = 4", &decay, &[("tau", 20.0), ("c", 0.2)]);
    let hidden = along_chain(LINE, 2000, 40.0, 4.0, |step| step / 2000.0);
    assert_all("a line through a chain with τ = 40 under fast noise", &hidden, &[("slope", 1.0 / 2000.0)]);
}

#[test]
fn a_fit_to_a_simulated_chain() {
    for (what, replicas) in [("one chain", 1), ("3 replicas", 3)] {
        let project = Project::ran(&format!(
            "[stages]\nglass = {{ kind = 'spin-glass', N = 16, seed = {{ from = 1, to = 300, step = 1 }} }}\n\
             run = {{ kind = 'mc', input = 'glass', T = 1, burn_in = 100, sweeps = 400, every = 1, replicas = {replicas} }}\n\
             it = {{ kind = 'fit', input = 'run', where = 'sweep > 100', model = 'linear', x = 'sweep', y = 'energy' }}"
        ));
        let slopes = estimates(&project.table("it"), "slope", 0.0);
        assert_calibrated(&format!("the drift of the energy of {what}"), "equilibrium", &slopes);
    }
}

#[test]
fn a_fit_to_simulated_samples() {
    let slopes = |draws: &str| {
        let pipeline = format!(
            "[stages]\nglass = {{ kind = 'spin-glass', N = 5, {draws} }}\n\
             x = {{ kind = 'exact', input = 'glass', T = [0.6, 0.7, 0.8, 0.9] }}\n\
             it = {{ kind = 'fit', input = 'x', model = 'linear', x = 'T', y = 'energy' }}"
        );
        Project::ran(&pipeline).table("it")
    };
    let truth = slopes("samples = 20_000")[0].number("slope");
    let slopes = estimates(&slopes("samples = 24, seed = { from = 1, to = 300, step = 1 }"), "slope", truth);
    assert_calibrated("a line through the energies of 24 glasses", "20,000 other samples", &slopes);
}

const EXPONENTS: [(&str, f64); 3] = [("critical", 1.0), ("a", 0.75), ("b", 0.1)];
const SIZES: [f64; 3] = [16.0, 32.0, 64.0];

fn scaling(size: f64, x: f64) -> f64 {
    size.powf(-0.1) * (1.0 - ((x - 1.0) * size.powf(0.75)).tanh())
}

fn collapses(error: f64, grid: impl Fn(f64) -> Vec<f64>) -> Vec<Row> {
    analysed("L,x,y,y_err", "axes = ['run', 'L', 'x']", COLLAPSE, |noise| {
        let points = SIZES.into_iter().flat_map(|size| grid(size).into_iter().map(move |x| (size, x)));
        points.map(|(size, x)| [size, x, scaling(size, x) + error * noise.normal(), error]).collect()
    })
}

#[test]
fn collapses_of_a_file() {
    assert_all("a collapse of 3 × 21 points", &collapses(0.01, |_| even(0.8, 1.2, 21)), &EXPONENTS);
    let following =
        |size: f64| even(-2.5, 2.5, 9).iter().map(|scaled| 1.0 + scaled / size.powf(0.75)).collect();
    assert_all("a collapse of 3 × 9 points at the same scaled x", &collapses(0.002, following), &EXPONENTS);
}

#[test]
fn a_collapse_of_noisy_points() {
    assert_all(
        "a collapse of 3 × 21 points with errors of 4%",
        &collapses(0.055, |_| even(0.8, 1.2, 21)),
        &EXPONENTS,
    );
}

/// Of the sizes 8, 16 and 32, with critical = 1 and a = 1. `error` is a share of the master curve's height.
fn few_points(settings: &str, count: usize, error: f64, b: f64, master: fn(f64) -> f64) -> Vec<Row> {
    let analysis = format!("kind = 'collapse', x = 'x', size = 'L', {settings}");
    analysed("L,x,y,y_err", "axes = ['run', 'L', 'x']", &analysis, |noise| {
        let mut rows = Vec::new();
        for size in [8.0_f64, 16.0, 32.0] {
            for x in even(0.85, 1.15, count) {
                let y = master((x - 1.0) * size) + error * noise.normal();
                rows.push([size, x, size.powf(-b) * y, size.powf(-b) * error]);
            }
        }
        rows
    })
}

#[test]
fn collapses_of_few_points() {
    let held = "guess = { critical = 0.97, a = 0.8, b = 0 }, hold = ['b']";
    let binder = few_points(held, 7, 0.04, 0.0, |scaled| 1.0 / (1.0 + (1.2 * scaled - 1.5).exp()));
    assert_all(
        "a collapse of 3 × 7 Binder ratios with errors of 4%",
        &binder,
        &[("critical", 1.0), ("a", 1.0)],
    );
    let windowed = "guess = { critical = 0.97, a = 0.8, b = -1.4 }, window = [-2, 2]";
    let peak = few_points(windowed, 15, 0.03, -1.75, |scaled| 1.0 / (1.0 + (scaled - 0.3).powi(2)));
    let truths = [("critical", 1.0), ("a", 1.0), ("b", -1.75)];
    assert_all("a collapse of 3 peaks in a window, with errors of 3%", &peak, &truths);
}

#[test]
fn a_collapse_of_shared_samples() {
    let rows = analysed("L,x,sample,y", "axes = ['run', 'L', 'x', 'sample']", COLLAPSE, |noise| {
        let mut rows = Vec::new();
        for (size, sample) in SIZES.into_iter().flat_map(|size| (0..16).map(move |sample| (size, sample))) {
            // Each sample has a critical point of its own, and a little noise.
            let shift = 0.1 * noise.normal() / size.powf(0.75);
            for x in even(0.8, 1.2, 15) {
                rows.push([size, x, sample.into(), scaling(size, x + shift) + 0.01 * noise.normal()]);
            }
        }
        rows
    });
    assert_all("a collapse, on 16 shared samples", &rows, &EXPONENTS);
}

/// Such small sizes do not scale well, so the truth is what the same collapse gives for many samples.
#[test]
#[ignore = "slow"]
fn a_collapse_of_simulated_samples() {
    let collapses = |draws: &str| {
        let pipeline = format!(
            "[stages]\nglass = {{ kind = 'spin-glass', N = [4, 6, 9], {draws} }}\n\
             x = {{ kind = 'exact', input = 'glass', T = {{ from = 0.5, to = 1.5, points = 9 }} }}\n\
             it = {{ kind = 'collapse', input = 'x', x = 'T', y = 'q2_sigma', size = 'N', hold = ['critical'], \
             guess = {{ critical = 1, a = 0.33, b = 0.67 }} }}"
        );
        let call = ["show", "p.toml", "it", "--format", "csv", "--quiet"];
        rows(Project::new(&pipeline).call(&call).ok().stdout.as_bytes())
    };
    let truth = collapses("samples = 8000").remove(0);
    let repeated = collapses("samples = 16, seed = { from = 1, to = 200, step = 1 }");
    for name in ["a", "b"] {
        let what = format!("a collapse of the overlaps of 16 glasses: `{name}`");
        assert_calibrated(&what, "8,000 other samples", &estimates(&repeated, name, truth.number(name)));
    }
}

/// From searches through a power law, as in the main job. Theory's exponent is not quite that of so small a network.
#[test]
#[ignore = "slow"]
fn the_exponents_of_the_main_job() {
    let project =
        Project::new(&std::fs::read_to_string(repository().join("pipelines/thresholds.toml")).unwrap());
    let fits = |draws: [&str; 2]| {
        let small = ["data.N=64", "data.K=4", "data.r={ from = 0.15, to = 0.4, points = 4, scale = 'log' }"];
        let sets = small.into_iter().chain(draws).flat_map(|set| ["--set", set]);
        let call: Vec<_> = ["show", "p.toml", "scaling", "--format", "csv"].into_iter().chain(sets).collect();
        rows(project.call(&call).ok().stdout.as_bytes())
    };
    let repeated = fits(["data.samples=24", "data.seed={ from = 1, to = 200, step = 1 }"]);
    for truth in fits(["data.samples=4000", "data.seed=0"]) {
        let rule = truth.text("rule");
        let own: Vec<_> = repeated.iter().filter(|fit| fit.text("rule") == rule).cloned().collect();
        let what = format!("the {rule} exponent of searched thresholds, 24 samples");
        assert_calibrated(
            &what,
            "4,000 other samples",
            &estimates(&own, "exponent", truth.number("exponent")),
        );
    }
}
