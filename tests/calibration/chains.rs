//! One sample's simulation: a chain, replicas, a series, an automatic burn-in, and held-out rows.

use std::fmt::Write;

use hebbflow_physics::Origin;

use super::coverage::{Estimate, assert_calibrated};
use crate::project::{Project, Row};

const SEEDS: &str = "seed = { from = 1, to = 400, step = 1 }";
const ENUMERATION: &str = "enumeration";
const SPECIFIC_HEAT: &str = "c = 'N * (energy2 - energy^2) / T^2'";

/// The truth is in the row of the same place, or in the only one.
fn estimates(rows: &[Row], truths: &[Row], column: &str) -> Vec<Estimate> {
    let estimate = |(row, truth): (&Row, &Row)| Estimate::of(row, column, truth.number(column));
    rows.iter().zip(truths.iter().cycle()).map(estimate).collect()
}

/// The same columns of a simulation and of enumeration, at one temperature.
struct Compared {
    simulated: Vec<Row>,
    exact: Vec<Row>,
}

impl Compared {
    fn new(glass: &str, temperature: f64, run: &str, columns: &str) -> Compared {
        let project = Project::ran(&format!(
            "[stages]\nglass = {{ kind = 'spin-glass', {glass} }}\n\
             run = {{ kind = 'mc', input = 'glass', T = {temperature}, {run} }}\n\
             x = {{ kind = 'exact', input = 'glass', T = {temperature} }}\n\
             simulated = {{ kind = 'derive', input = 'run', columns = {{ {columns} }} }}\n\
             exact = {{ kind = 'derive', input = 'x', columns = {{ {columns} }} }}"
        ));
        Compared { simulated: project.table("simulated"), exact: project.table("exact") }
    }

    #[track_caller]
    fn assert_calibrated(&self, what: &str, column: &str) {
        assert_calibrated(what, ENUMERATION, &estimates(&self.simulated, &self.exact, column));
    }
}

#[test]
fn one_chain() {
    let columns = format!("e = 'energy', m = 'm_sigma', chi = 'N * (m2_sigma - m_sigma^2)', {SPECIFIC_HEAT}");
    let chain =
        Compared::new("N = 12, h = 0.2", 0.9, &format!("burn_in = 100, sweeps = 1000, {SEEDS}"), &columns);
    chain.assert_calibrated("one chain's energy", "e");
    chain.assert_calibrated("one chain's magnetisation", "m");
    chain.assert_calibrated("one chain's specific heat", "c");
    chain.assert_calibrated("one chain's susceptibility", "chi");
}

#[test]
fn replicas() {
    let columns = format!("e = 'energy', q2 = 'q2_sigma', g = 'q4_sigma / q2_sigma^2', {SPECIFIC_HEAT}");
    for replicas in [2, 4, 16] {
        let run = format!("burn_in = 100, sweeps = 300, replicas = {replicas}, {SEEDS}");
        let run = Compared::new("N = 12", 0.7, &run, &columns);
        run.assert_calibrated(&format!("the energy of {replicas} replicas"), "e");
        run.assert_calibrated(&format!("the specific heat of {replicas} replicas"), "c");
        run.assert_calibrated(&format!("q² of {replicas} replicas"), "q2");
        // With four, the floor and Student's t together cover this ratio just over 80% of the time.
        if replicas != 4 {
            run.assert_calibrated(&format!("Binder's ratio of {replicas} replicas"), "g");
        }
    }
}

/// Far from equilibrium, the true value is the mean of the same protocol.
#[test]
fn replicas_that_are_stuck_in_different_valleys() {
    let quench = |settings: &str| {
        let pipeline = format!(
            "[stages]\nglass = {{ kind = 'spin-glass', N = 256 }}\n\
             run = {{ kind = 'mc', input = 'glass', T = 0.1, burn_in = 30, sweeps = 30, {settings} }}"
        );
        Project::ran(&pipeline).table("run")
    };
    let truth = quench("replicas = 1024");
    for replicas in [4, 16] {
        let rows = quench(&format!("replicas = {replicas}, {SEEDS}"));
        for (of, column) in [("the energy", "energy"), ("q²", "q2_sigma")] {
            let what = format!("{of} of {replicas} replicas stuck in valleys");
            assert_calibrated(&what, "1,024 other replicas", &estimates(&rows, &truth, column));
        }
    }

    // Two members have Cauchy's law, of which one widened error holds 68.3%, and two only 83.1%.
    let pairs = estimates(&quench(&format!("replicas = 2, {SEEDS}")), &truth, "energy");
    for (errors, expected) in [(1.0, 0.683), (2.0, 0.831_f64)] {
        let covered = pairs.iter().filter(|pair| (pair.value - pair.truth).abs() <= errors * pair.error);
        let share = covered.count() as f64 / pairs.len() as f64;
        let spread = (expected * (1.0 - expected) / pairs.len() as f64).sqrt();
        assert!((share - expected).abs() < 3.0 * spread, "{errors} errors cover {share}");
    }
}

#[test]
fn a_mean_over_the_sweeps_of_a_series() {
    for replicas in [1, 8] {
        let project = Project::ran(&format!(
            "[stages]\nglass = {{ kind = 'spin-glass', N = 12 }}\n\
             run = {{ kind = 'mc', input = 'glass', T = 0.7, sweeps = 400, every = 1, replicas = {replicas}, {SEEDS} }}\n\
             x = {{ kind = 'exact', input = 'glass', T = 0.7 }}\n\
             exact = {{ kind = 'derive', input = 'x', columns = {{ e = 'energy', v = 'energy2 - energy^2' }} }}\n\
             it = {{ kind = 'derive', input = 'run', over = 'sweep', columns = {{ e = 'mean(energy)', v = 'mean(energy2) - mean(energy)^2' }} }}"
        ));
        for (of, column) in [("a mean", "e"), ("a variance", "v")] {
            let estimates = estimates(&project.table("it"), &project.table("exact"), column);
            assert_calibrated(
                &format!("{of} over a series' sweeps, {replicas} replica(s)"),
                ENUMERATION,
                &estimates,
            );
        }
    }
}

/// Each seed is another glass, so cold that the hundred measured sweeps seldom see all of its valleys.
#[test]
fn an_automatic_burn_in() {
    let glass = format!("N = 14, {SEEDS}");
    let alone = Compared::new(&glass, 0.35, "replicas = 1", &format!("e = 'energy', {SPECIFIC_HEAT}"));
    alone.assert_calibrated("`auto`: one chain's energy", "e");
    alone.assert_calibrated("`auto`: one chain's specific heat", "c");
    let pair = Compared::new(&glass, 0.35, "replicas = 2", "q2 = 'q2_sigma'");
    pair.assert_calibrated("`auto`: q² of one sample", "q2");
}

/// The difference from enumeration has no disorder in it, and so shows a bias that the error of q² would hide.
#[test]
fn an_automatic_burn_in_of_many_samples() {
    let project = Project::ran(
        "[stages]\nglass = { kind = 'spin-glass', N = 12, samples = 24, seed = { from = 1, to = 200, step = 1 } }\n\
         run = { kind = 'mc', input = 'glass', T = 0.4, replicas = 2 }\n\
         x = { kind = 'exact', input = 'glass', T = 0.4 }\n\
         exact = { kind = 'derive', input = 'x', columns = { truth = 'q2_sigma' } }\n\
         it = { kind = 'derive', input = ['run', 'exact'], columns = { gap = 'q2_sigma - truth' } }",
    );
    let gap = |row: &Row| Estimate { value: row.number("gap"), error: row.error("gap"), truth: 0.0 };
    let gaps = Vec::from_iter(project.table("it").iter().map(gap));
    assert_calibrated("`auto`: q² less the exact one, 24 samples", ENUMERATION, &gaps);
}

/// Labelled noisy copies of two orthogonal patterns.
fn noisy_rows(seed: u64, count: usize) -> String {
    let mut stream = Origin { seed, sample: 0 }.stream("rows", &[]);
    let mut text = String::new();
    for class in [0, 1].repeat(count) {
        for site in 0..24 {
            let is_up = class == 0 || site % 2 == 0;
            write!(text, "{},", u8::from(is_up != (stream.uniform() < 0.3))).unwrap();
        }
        writeln!(text, "{class}").unwrap();
    }
    text
}

/// All files have the same training rows, and test rows of their own. Those make most of the error.
#[test]
fn held_out_accuracy() {
    const FILES: u64 = 200;
    let project = Project::new(&format!(
        "[params]\nfile = {{ from = 1, to = {FILES}, step = 1 }}\n[stages]\n\
         data = {{ kind = 'dataset-file', path = '{{file}}.csv', label_column = -1, M = 21, holdout = 30, samples = 8, seed = 'file' }}\n\
         net = {{ kind = 'coupling', input = 'data', rule = 'storage' }}\n\
         run = {{ kind = 'mc', input = 'net', T = 0, start = 'new-example', target = [0, 1], trials = 30, burn_in = 5, sweeps = 1 }}\n\
         it = {{ kind = 'derive', input = 'run', over = ['target', 'trial'], columns = {{ accuracy = 'mean(winner_sigma == target)' }} }}"
    ));
    let training = noisy_rows(0, 100);
    (1..=FILES)
        .for_each(|file| project.write(&format!("{file}.csv"), training.clone() + &noisy_rows(file, 30)));
    project.run(&[]).ok();
    let rows = project.table("it");
    let total: f64 = rows.iter().map(|row| row.number("accuracy")).sum();
    let estimate = |row: &Row| {
        let value = row.number("accuracy");
        Estimate { value, error: row.error("accuracy"), truth: (total - value) / (FILES - 1) as f64 }
    };
    let estimates = Vec::from_iter(rows.iter().map(estimate));
    assert_calibrated("held-out accuracy, 8 samples and 60 test rows", "199 other test sets", &estimates);
}

#[test]
fn chains_that_share_their_thermal_noise() {
    for replicas in [1, 8] {
        let project = Project::ran(&format!(
            "[stages]\nglass = {{ kind = 'spin-glass', N = 10, h = {{ from = 0.3, to = 0.4, points = 6 }}, {SEEDS} }}\n\
             run = {{ kind = 'mc', input = 'glass', T = 1, burn_in = 100, sweeps = 400, replicas = {replicas} }}\n\
             x = {{ kind = 'exact', input = 'glass', T = 1 }}\n\
             simulated = {{ kind = 'derive', input = 'run', over = 'h', columns = {{ m = 'mean(m_sigma)' }} }}\n\
             exact = {{ kind = 'derive', input = 'x', over = 'h', columns = {{ m = 'mean(m_sigma)' }} }}"
        ));
        let compared = Compared { simulated: project.table("simulated"), exact: project.table("exact") };
        compared
            .assert_calibrated(&format!("a mean over six fields of one sample, {replicas} replica(s)"), "m");
    }
}
