//! Thresholds on grids, searched thresholds, and crossings of two curves.

use std::f64::consts::TAU;
use std::fmt::Write;

use hebbflow_api::errors::Draw;

use super::coverage::{Estimate, assert_calibrated, estimates};
use crate::made_up::even;
use crate::project::{Project, Row, rows};

const SEEDS: u64 = 200;
const FINE_GRID: &str = "a fine grid with many samples";

/// Only this stage is written out, since the tables above it are long.
fn show(project: &Project, stage: &str) -> Vec<Row> {
    rows(project.call(&["show", "p.toml", stage, "--format", "csv", "--quiet"]).ok().stdout.as_bytes())
}

/// A simulated curve. `stages` ends in the stage `curve`, and has gaps for `{axis}` and `{samples}`.
struct Simulation {
    stages: &'static str,
    along: &'static str,
    y: &'static str,
    level: f64,
    samples: usize,
}

/// The overlap after one update, which saturates with the number of examples.
const LEARNING: Simulation = Simulation {
    stages: "data = { kind = 'dataset', N = 64, K = 4, r = 0.2, M = {axis}, {samples} }\n\
             net = { kind = 'coupling', input = 'data', rule = 'supervised' }\n\
             curve = { kind = 'one-step', input = 'net' }",
    along: "M",
    y: "m_sigma",
    level: 0.6827,
    samples: 24,
};

/// A memory that melts as it is heated. With two patterns a rare sample drifts to the other one, and the mean of
/// sixteen has too small an error before any threshold is sought.
const MELTING: Simulation = Simulation {
    stages: "data = { kind = 'dataset', layers = 1, N = 128, K = 1, {samples} }\n\
             net = { kind = 'coupling', input = 'data', rule = 'storage' }\n\
             curve = { kind = 'mc', input = 'net', T = {axis}, burn_in = 10, sweeps = 10 }",
    along: "T",
    y: "m_abs_sigma",
    level: 0.8,
    samples: 16,
};

/// A memory that is overloaded. Its load is rounded to a whole number of patterns.
const LOADING: Simulation = Simulation {
    stages: "data = { kind = 'dataset', layers = 1, N = 64, alpha = {axis}, {samples} }\n\
             net = { kind = 'coupling', input = 'data', rule = 'storage' }\n\
             curve = { kind = 'one-step', input = 'net' }",
    along: "alpha",
    y: "m_sigma",
    level: 0.9,
    samples: 24,
};

impl Simulation {
    fn pipeline(&self, axis: &str, samples: &str) -> String {
        format!("[stages]\n{}\n", self.stages.replace("{axis}", axis).replace("{samples}", samples))
    }

    /// Where the line between two neighbours of a fine grid meets the level. Its error is a twentieth of one seed's.
    fn truth(&self, grid: &str) -> f64 {
        let project = Project::new(&self.pipeline(grid, &format!("samples = {}", 400 * self.samples)));
        let curve = show(&project, "curve");
        let points =
            Vec::from_iter(curve.iter().map(|row| (row.number(self.along), row.number(self.y) - self.level)));
        let pair = points.windows(2).find(|pair| pair[0].1 * pair[1].1 <= 0.0).unwrap();
        pair[0].0 + (pair[1].0 - pair[0].0) * pair[0].1 / (pair[0].1 - pair[1].1)
    }

    /// Each case is a name and an axis. They share one cache.
    fn assert_calibrated(&self, fine_grid: &str, cases: &[(&str, &str)]) {
        let Simulation { along, y, level, samples, .. } = self;
        let truth = self.truth(fine_grid);
        let samples = format!("samples = {samples}, seed = {{ from = 1, to = {SEEDS}, step = 1 }}");
        let threshold = format!(
            "found = {{ kind = 'threshold', input = 'curve', along = '{along}', y = '{y}', level = {level} }}"
        );
        let project = Project::new("");
        for (what, axis) in cases {
            project.write("p.toml", self.pipeline(axis, &samples) + &threshold);
            assert_calibrated(what, FINE_GRID, &estimates(&show(&project, "found"), along, truth));
        }
    }
}

const FINE_COUNTS: &str = "[27, 28, 29, 30, 31]";
const FINE_TEMPERATURES: &str = "{ from = 0.68, to = 0.74, step = 0.015 }";

#[test]
fn examples_needed() {
    LEARNING.assert_calibrated(
        FINE_COUNTS,
        &[
            ("search for M in [1, 10⁵], log", "{ search = [1, 100_000], scale = 'log' }"),
            ("search for M in [1, 10⁵], linear", "{ search = [1, 100_000] }"),
            ("threshold in M, grid of octaves", "[8, 16, 32, 64, 128]"),
        ],
    );
}

#[test]
fn melting_temperature() {
    MELTING.assert_calibrated(
        FINE_TEMPERATURES,
        &[
            ("search for T in [0, 10], linear", "{ search = [0, 10] }"),
            ("threshold in T, grid of step 0.125", "{ from = 0.375, to = 1, step = 0.125 }"),
        ],
    );
}

#[test]
#[ignore = "slow"]
fn other_bounds_scales_and_grids() {
    LEARNING.assert_calibrated(
        FINE_COUNTS,
        &[
            ("search for M in [5, 200], linear", "{ search = [5, 200] }"),
            ("threshold in M, grid of step 1", "{ from = 15, to = 55, step = 1 }"),
        ],
    );
    MELTING.assert_calibrated(
        FINE_TEMPERATURES,
        &[
            ("search for T in [0, 10⁵], linear", "{ search = [0, 100_000] }"),
            ("search for T in [0.5, 0.9], linear", "{ search = [0.5, 0.9] }"),
            ("search for T in [0.01, 10⁵], log", "{ search = [0.01, 100_000], scale = 'log' }"),
            ("threshold in T, grid of step 0.005", "{ from = 0.6, to = 0.8, step = 0.005 }"),
        ],
    );
    LOADING.assert_calibrated(
        "{ from = 0.34375, to = 0.421875, step = 0.015625 }",
        &[
            ("search for a rounded α in [0.05, 2]", "{ search = [0.05, 2] }"),
            ("threshold in a rounded α, grid of step 0.07", "{ from = 0.1, to = 0.8, step = 0.07 }"),
        ],
    );
}

fn normal(draw: Draw) -> f64 {
    let uniform = |part: u64| ((draw.with(part).0 >> 11) as f64 + 0.5) / (1_u64 << 53) as f64;
    (-2.0 * uniform(1).ln()).sqrt() * (TAU * uniform(2)).cos()
}

/// Two sizes whose curves, tanh((T − 1.03) N), cross at 1.03 and merge far from there. Each sample is off by an
/// amount of its own at all T, and by another at each.
fn crossings(step: f64) -> Vec<Estimate> {
    let mut csv = "run,N,T,sample,y\n".to_owned();
    for run in 0..SEEDS {
        for size in [2, 4] {
            for sample in 0..10 {
                let draw = Draw::named("crossing").with(run).with(size).with(sample);
                for temperature in (0..=(2.0 / step) as u64).map(|index| index as f64 * step) {
                    let noise = 0.03 * normal(draw) + 0.03 * normal(draw.with_number(temperature));
                    let y = ((temperature - 1.03) * size as f64).tanh() + noise;
                    writeln!(csv, "{run},{size},{temperature},{sample},{y}").unwrap();
                }
            }
        }
    }
    let project = Project::new(
        "[stages]\nrows = { kind = 'table-file', path = 'rows.csv', axes = ['run', 'N', 'T', 'sample'] }\n\
         found = { kind = 'threshold', input = 'rows', along = 'T', y = 'y', crossing = 'N' }",
    );
    project.write("rows.csv", csv);
    estimates(&show(&project, "found"), "T", 1.03)
}

#[test]
fn crossing_of_two_sizes() {
    assert_calibrated("crossing of two sizes, grid of step 0.125", "a formula", &crossings(0.125));
    assert_calibrated("crossing of two sizes, grid of step 0.03", "a formula", &crossings(0.03));
}

/// A step on a few points from −3 to 3, whose samples scatter by 0.1.
fn on_coarse_grid(step: fn(f64) -> f64, points: usize, samples: u32, root: f64) -> Vec<Estimate> {
    let error = 0.1 / f64::from(samples).sqrt();
    let mut csv = "run,x,y,y_err\n".to_owned();
    for run in 0..2 * SEEDS {
        for x in even(-3.0, 3.0, points) {
            let y = step(x) + error * normal(Draw::named("coarse").with(run).with_number(x));
            writeln!(csv, "{run},{x},{y},{error}").unwrap();
        }
    }
    let project = Project::new(&format!(
        "[stages]\nrows = {{ kind = 'table-file', path = 'rows.csv', axes = ['run', 'x'] }}\n\
         found = {{ kind = 'threshold', input = 'rows', along = 'x', y = 'y', level = {} }}",
        step(root)
    ));
    project.write("rows.csv", csv);
    estimates(&show(&project, "found"), "x", root)
}

#[test]
fn round_steps_on_coarse_grids() {
    let logistic = |x: f64| 1.0 / (1.0 + (0.4 - 2.0 * x).exp());
    let lopsided = |x: f64| 1.0 - (1.0 + (3.0 * x).exp()).powf(-0.4);
    for (name, step) in [("logistic", logistic as fn(f64) -> f64), ("lopsided", lopsided)] {
        for (points, samples) in [(7, 16), (9, 256)] {
            let what = format!("threshold of a {name} step, {points} points of {samples} samples");
            assert_calibrated(&what, "a formula", &on_coarse_grid(step, points, samples, 0.4));
        }
    }
}
