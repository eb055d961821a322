//! Means over samples, seeds and trials, and what `derive` makes of them.

use super::coverage::{assert_calibrated, estimates};
use crate::made_up::{Noise, csv};
use crate::project::{Project, Row};

const SEEDS: &str = "{ from = 1, to = 1000, step = 1 }";
const MANY: &str = "40,000 other samples";

/// A small glass, enumerated, and one `derive` of it.
fn glass(draws: &str, temperatures: &str, derive: &str) -> Vec<Row> {
    let pipeline = format!(
        "[stages]\nglass = {{ kind = 'spin-glass', N = 5, {draws} }}\n\
         x = {{ kind = 'exact', input = 'glass', T = {temperatures} }}\n\
         it = {{ kind = 'derive', input = 'x', {derive} }}"
    );
    Project::ran(&pipeline).table("it")
}

fn with_samples(samples: usize, derive: &str) -> Vec<Row> {
    glass(&format!("samples = {samples}, seed = {SEEDS}"), "0.7", derive)
}

fn truth(derive: &str) -> Row {
    glass("samples = 40_000", "0.7", derive).remove(0)
}

#[test]
fn means_over_samples() {
    let derive = "columns = { e = 'energy' }";
    let truth = truth(derive).number("e");
    for samples in [4, 8, 32] {
        let rows = with_samples(samples, derive);
        assert_calibrated(&format!("a mean over {samples} samples"), MANY, &estimates(&rows, "e", truth));
    }
}

#[test]
fn a_mean_over_a_filter() {
    let derive = "where = 'energy < -0.35', columns = { e = 'energy' }";
    let rows = with_samples(48, derive);
    assert_calibrated(
        "a mean over the samples that a filter keeps, of 48",
        MANY,
        &estimates(&rows, "e", truth(derive).number("e")),
    );
}

#[test]
fn functions_of_means() {
    let derive = "over = 'sample', columns = { u = 'mean(m4_sigma) / mean(m2_sigma)^2', s = 'std(energy)' }";
    let truth = truth(derive);
    let rows = with_samples(48, derive);
    assert_calibrated(
        "a Binder ratio of means over 48 samples",
        MANY,
        &estimates(&rows, "u", truth.number("u")),
    );
    assert_calibrated("`std` over 48 samples", MANY, &estimates(&rows, "s", truth.number("s")));
    assert_calibrated(
        "`std` over 6 samples",
        MANY,
        &estimates(&with_samples(6, derive), "s", truth.number("s")),
    );
}

#[test]
fn a_mean_over_seeds() {
    let project = Project::ran(
        "[params]\nrun = { from = 0, to = 299, step = 1 }\nrepeat = { from = 1, to = 16, step = 1 }\n[stages]\n\
         glass = { kind = 'spin-glass', N = 5, seed = '100 * run + repeat' }\nx = { kind = 'exact', input = 'glass', T = 0.7 }\n\
         it = { kind = 'derive', input = 'x', over = 'repeat', columns = { m2 = 'mean(m2_sigma)' } }",
    );
    assert_calibrated(
        "a mean over 16 seeds",
        "⟨m²⟩ = 1/N, by symmetry",
        &estimates(&project.table("it"), "m2", 0.2),
    );
}

#[test]
fn a_mean_over_trials() {
    let basin = |trials: &str| {
        let pipeline = format!(
            "[stages]\ndata = {{ kind = 'dataset', layers = 1, N = 64, K = 6 }}\nnet = {{ kind = 'coupling', input = 'data', rule = 'storage' }}\n\
             run = {{ kind = 'mc', input = 'net', T = 0, cue = 0.25, {trials} }}\n\
             it = {{ kind = 'derive', input = 'run', over = 'trial', columns = {{ m = 'mean(m_sigma)' }} }}"
        );
        Project::ran(&pipeline).table("it")
    };
    let truth = basin("trials = 20_000")[0].number("m");
    let rows = basin(&format!("trials = 24, seed = {SEEDS}"));
    assert_calibrated(
        "a mean over 24 trials of one sample",
        "20,000 other trials",
        &estimates(&rows, "m", truth),
    );
}

#[test]
fn a_derivative() {
    let truth = truth("columns = { c = 'N * (energy2 - energy^2) / T^2' }").number("c");
    let rows = glass(
        &format!("samples = 32, seed = {SEEDS}"),
        "[0.55, 0.7, 0.85, 1]",
        "columns = { c = 'd(energy, T)' }",
    );
    let rows: Vec<_> = rows.into_iter().filter(|row| row.number("T") == 0.7).collect();
    assert_calibrated(
        "`d(energy, T)` on a grid, 32 samples",
        "the energy's variance",
        &estimates(&rows, "c", truth),
    );
}

fn from_file(table: String, settings: &str, derive: &str) -> Vec<Row> {
    let project = Project::new(&format!(
        "[stages]\nt = {{ kind = 'table-file', path = 't.csv', {settings} }}\nit = {{ kind = 'derive', input = 't', {derive} }}"
    ));
    project.write("t.csv", table);
    project.run(&[]).ok();
    project.table("it")
}

#[test]
fn a_file_s_errors() {
    let mut noise = Noise::new(1);
    let row = |_| [2.0 + 0.1 * noise.normal(), 0.1, 3.0 + 0.3 * noise.normal(), 0.3];
    let rows =
        from_file(csv("a,a_err,b,b_err", (0..1000).map(row)), "skip = 0", "columns = { y = 'a^2 / b + a' }");
    assert_calibrated(
        "an expression of a file's values and errors",
        "a formula",
        &estimates(&rows, "y", 4.0 / 3.0 + 2.0),
    );
}

#[test]
fn a_file_s_trials_that_all_samples_share() {
    for axis in ["seed", "trial"] {
        let mut noise = Noise::new(3);
        let mut rows = Vec::new();
        for (run, member) in
            (0..400).flat_map(|run| (0..10).map(move |member| (f64::from(run), f64::from(member))))
        {
            let shared = noise.normal();
            rows.extend(
                [0.0, 1.0, 2.0, 3.0].map(|sample| [run, member, sample, shared + 0.3 * noise.normal()]),
            );
        }
        let table = csv(&format!("run,{axis},sample,y"), rows);
        let derive = format!("over = '{axis}', columns = {{ m = 'mean(y)' }}");
        let rows = from_file(table, &format!("axes = ['run', '{axis}', 'sample']"), &derive);
        assert_calibrated(
            &format!("a file's 10 {axis}s, which its 4 samples share"),
            "a formula",
            &estimates(&rows, "m", 0.0),
        );
    }
}

#[test]
fn a_pool_of_a_file_s_points_that_have_different_samples() {
    for (design, samples) in [("10 and 40", [0..10, 0..40]), ("4 and 6 other", [0..4, 4..10])] {
        let mut noise = Noise::new(5);
        let mut rows = Vec::new();
        for run in 0..400 {
            let shared = Vec::from_iter((0..40).map(|_| noise.normal()));
            for (point, sample) in
                [0, 1].into_iter().flat_map(|point| samples[point].clone().map(move |it| (point, it)))
            {
                let y = 100.0 * point as f64 + shared[sample] + 0.5 * noise.normal();
                rows.push([f64::from(run), point as f64, sample as f64, y]);
            }
        }
        let derive = "over = ['T', 'sample'], columns = { m = 'mean(y)' }";
        let rows = from_file(csv("run,T,sample,y", rows), "axes = ['run', 'T', 'sample']", derive);
        let [cold, hot] = samples.map(|samples| samples.len() as f64);
        let what = format!("a pool of a file's two points, with {design} samples");
        assert_calibrated(&what, "a formula", &estimates(&rows, "m", 100.0 * hot / (cold + hot)));
    }
}

#[test]
fn a_pool_of_samples_that_end_at_random_and_are_numbered_by_their_length() {
    let mut noise = Noise::new(7);
    let mut rows = Vec::new();
    for run in 0..400 {
        let mut lengths = Vec::from_iter((0..20).map(|_| 1 + (10.0 * noise.uniform()) as u32));
        lengths.sort_unstable();
        for (sample, length) in (0..).zip(lengths) {
            rows.extend(
                (0..length)
                    .map(|x| [run.into(), x.into(), sample.into(), f64::from(x) + 0.1 * noise.normal()]),
            );
        }
    }
    let derive = "over = ['x', 'sample'], columns = { m = 'mean(y)' }";
    let rows = from_file(csv("run,x,sample,y", rows), "axes = ['run', 'x', 'sample']", derive);
    // Σ x (10 − x)/Σ (10 − x) for x from 0 to 9.
    assert_calibrated("a pool of 20 samples of random lengths", "a formula", &estimates(&rows, "m", 3.0));
}

#[test]
fn a_pool_in_which_one_chain_is_far_longer_than_the_others() {
    let mut noise = Noise::new(6);
    let mut rows = Vec::new();
    for (run, sample) in (0..400).flat_map(|run| (0..8).map(move |sample| (run, sample))) {
        let offset = noise.normal();
        let steps = 0..if sample == 0 { 60 } else { 10 };
        rows.extend(steps.map(|step| [run.into(), sample.into(), step.into(), offset + noise.normal()]));
    }
    let derive = "over = ['t', 'sample'], columns = { m = 'mean(y)' }";
    let rows = from_file(csv("run,sample,t,y", rows), "axes = ['run', 'sample'], chain = 't'", derive);
    assert_calibrated(
        "a pool of 8 chains, one of them six times as long",
        "a formula",
        &estimates(&rows, "m", 0.0),
    );
}

#[test]
fn a_mean_over_seeds_that_share_their_thermal_noise() {
    let project = Project::ran(
        "params.run = { from = 1, to = 200, step = 1 }\n[stages]\n\
         glass = { kind = 'spin-glass', N = 16, seed = { from = 1, to = 12, step = 1 } }\n\
         chain = { kind = 'mc', input = 'glass', T = 6, burn_in = 10, sweeps = 200, seed = 'run' }\n\
         it = { kind = 'derive', input = 'chain', over = 'seed', columns = { m = 'mean(m_sigma)' } }",
    );
    let estimates = estimates(&project.table("it"), "m", 0.0);
    assert_calibrated("a mean over 12 glasses whose chains share a seed", "⟨m⟩ = 0, by symmetry", &estimates);
}

#[test]
fn the_place_of_a_peak() {
    let mut noise = Noise::new(4);
    let mut rows = Vec::new();
    for run in 0..400 {
        let shift = 0.25 * noise.uniform();
        let places = (-4..=4).map(|step| 0.25 * f64::from(step) + shift);
        rows.extend(places.map(|x| [f64::from(run), x, 0.02 * noise.normal() - x * x, 0.02]));
    }
    let rows = from_file(
        csv("run,x,y,y_err", rows),
        "axes = ['run', 'x']",
        "over = 'x', columns = { at = 'argmax(y, x)' }",
    );
    assert_calibrated("`argmax` on a grid", "a formula", &estimates(&rows, "at", 0.0));
}

#[test]
fn a_file_s_chain() {
    let mut noise = Noise::new(2);
    let memory = 0.9_f64;
    let mut state = 0.0;
    let row = |step: u32| {
        state = memory * state + (1.0 - memory * memory).sqrt() * noise.normal();
        [f64::from(step / 1000), f64::from(step % 1000), state]
    };
    let derive = "over = 't', columns = { m = 'mean(y)', v = 'mean(y^2) - mean(y)^2' }";
    let rows = from_file(csv("run,t,y", (0..400_000).map(row)), "axes = 'run', chain = 't'", derive);
    assert_calibrated(
        "the mean of a file's chain, 1,000 steps with τ = 10",
        "a formula",
        &estimates(&rows, "m", 0.0),
    );
    assert_calibrated("its variance", "a formula", &estimates(&rows, "v", 1.0));
}

/// Two spins have the ground state −|z|/(2√2) for a standard normal z, and |z| > 2.326 in 2% of the samples.
#[test]
#[ignore = "slow"]
fn samples_that_are_doubled_while_a_few_escape() {
    let project = Project::new(
        "[stages]\nglass = { kind = 'spin-glass', N = 2, samples = { to = 4096, until = 'recall.m_err < 0.005' } }\n\
         x = { kind = 'exact', input = 'glass', T = 0 }\n\
         recall = { kind = 'derive', input = 'x', columns = { m = 'if(energy < -2.326348 / sqrt(8), 0.3, 1 + energy / 100)' } }",
    );
    let retained = (2.0 / std::f64::consts::PI).sqrt() * (1.0 - (-2.326348_f64.powi(2) / 2.0).exp());
    let truth = 0.02 * 0.3 + 0.98 - retained / 8_f64.sqrt() / 100.0;
    for from in [16, 128] {
        let run = |seed: u32| {
            let sets = [format!("seed={seed}"), format!("glass.samples.from={from}")];
            project.run(&["--set", &sets[0], "--set", &sets[1]]).ok();
            project.table("recall").remove(0)
        };
        let rows: Vec<_> = (1..=150).map(run).collect();
        assert_calibrated(
            &format!("`until` from {from} samples, of which 2% escape"),
            "a formula",
            &estimates(&rows, "m", truth),
        );
    }
}
