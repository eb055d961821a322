//! Thresholds of synthetic curves, whose roots are known.

mod grids;
mod searches;

use std::f64::consts::TAU;

use hebbflow_errors::{Draw, Fluctuation, Measurement};

const SEEDS: u64 = 300;

/// A curve less its level, and its root by formula.
#[derive(Clone, Copy)]
struct Shape {
    name: &'static str,
    excess: fn(f64) -> f64,
    root: f64,
}

/// The root is 1 − 0.05 ln 2.
const STEP: Shape =
    Shape { name: "step", excess: |x| -0.3 - 0.5 * ((x - 1.0) / 0.05).tanh(), root: 0.965_342_640_972 };
const KNEE: Shape = Shape { name: "knee", excess: |x| (2.8 - 2.0 * x).clamp(0.0, 1.0) - 0.8, root: 1.0 };
const ERF: Shape =
    Shape { name: "erf", excess: |x| libm::erf((x / 2.0).sqrt()) - 0.682_689_492_137, root: 1.0 };
const SHAPES: [Shape; 3] = [STEP, KNEE, ERF];

fn uniform(draw: Draw) -> f64 {
    ((draw.0 >> 11) as f64 + 0.5) / (1_u64 << 53) as f64
}

fn normal(draw: Draw) -> f64 {
    (-2.0 * uniform(draw.with(1)).ln()).sqrt() * (TAU * uniform(draw.with(2))).cos()
}

/// The noise that each point has of its own, and that all points share, as they do when they have the same samples.
#[derive(Clone, Copy, Debug)]
struct Noise {
    own: f64,
    shared: f64,
}

const NOISES: [Noise; 3] =
    [Noise { own: 0.003, shared: 0.0 }, Noise { own: 0.03, shared: 0.0 }, Noise { own: 0.005, shared: 0.02 }];

impl Noise {
    fn measure(self, truth: f64, x: f64, seed: u64) -> Measurement {
        let own = Draw::named("own").with(seed).with_number(x);
        let shared = Draw::named("shared").with(seed);
        let value = truth + self.own * normal(own) + self.shared * normal(shared);
        Measurement::estimated(value, Fluctuation::of_terms(vec![(own, self.own), (shared, self.shared)]))
    }
}

/// The percentages of results, each beside its truth, that are within one error and within two.
fn coverage(results: &[(Option<Measurement>, f64)]) -> [f64; 2] {
    [1.0, 2.0].map(|errors| {
        let covered = results.iter().filter(|(found, truth)| {
            found.as_ref().is_some_and(|found| (found.value - truth).abs() <= errors * found.error().unwrap())
        });
        100.0 * covered.count() as f64 / results.len() as f64
    })
}

#[track_caller]
fn assert_calibrated(what: &str, results: &[(Option<Measurement>, f64)]) {
    let [one, two] = coverage(results);
    println!("{what}: {one:.0}% and {two:.0}%");
    assert!((55.0..=80.0).contains(&one) && two >= 88.0, "{what}: {one}% and {two}%");
}
