//! Random edits to random pipelines, against a model that knows cells by their meaning and nothing of keys.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use crate::project::Project;

#[derive(Clone, Debug)]
struct Design {
    seed: u32,
    patterns: u32,
    samples: u32,
    qualities: Vec<f64>,
    rules: Vec<&'static str>,
    temperatures: Vec<f64>,
    sweeps: u32,
    tempers: bool,
    fitted: &'static str,
    level: f64,
    /// Another order and other spellings of the same thing.
    is_respelt: bool,
}

fn design() -> impl Strategy<Value = Design> {
    let data = (0..2u32, 3..5u32, 1..4u32, subsequence(vec![0.4, 0.6, 0.8], 1..=2));
    let rules = subsequence(vec!["supervised", "unsupervised"], 1..=2);
    let scan = (subsequence(vec![0.5, 0.8, 1.0, 1.25], 2..=3), 10..12u32, any::<bool>());
    let rest = (select(vec!["m_sigma", "energy"]), select(vec![0.6, 0.7]), any::<bool>());
    (data, rules, scan, rest).prop_map(
        |(
            (seed, patterns, samples, qualities),
            rules,
            (temperatures, sweeps, tempers),
            (fitted, level, is_respelt),
        )| {
            Design {
                seed,
                patterns,
                samples,
                qualities,
                rules,
                temperatures,
                sweeps,
                tempers,
                fitted,
                level,
                is_respelt,
            }
        },
    )
}

impl Design {
    /// Takes one field from another design.
    fn edit(&mut self, field: u8, other: Design) {
        match field {
            0 => self.seed = other.seed,
            1 => self.patterns = other.patterns,
            2 => self.samples = other.samples,
            3 => self.qualities = other.qualities,
            4 => self.rules = other.rules,
            5 => self.temperatures = other.temperatures,
            6 => self.sweeps = other.sweeps,
            7 => self.tempers = other.tempers,
            8 => self.fitted = other.fitted,
            9 => self.level = other.level,
            _ => self.is_respelt ^= true,
        }
    }

    fn text(&self) -> String {
        let Design { seed, patterns, samples, qualities, rules, temperatures, sweeps, fitted, level, .. } =
            self;
        let (load, heat) = if self.is_respelt {
            let betas: Vec<_> = temperatures.iter().map(|temperature| 1.0 / temperature).collect();
            (format!("alpha = '{patterns} / N'"), format!("beta = {betas:?}"))
        } else {
            (format!("K = {patterns}"), format!("T = {temperatures:?}"))
        };
        let update = if self.tempers { "tempering" } else { "sequential" };
        let mut stages = [
            format!(
                "data = {{ kind = 'dataset', N = 40, {load}, M = 3, r = {qualities:?}, samples = {samples} }}"
            ),
            format!("weights = {{ kind = 'coupling', input = 'data', rule = {rules:?} }}"),
            format!(
                "scan = {{ kind = 'mc', input = 'weights', {heat}, sweeps = {sweeps}, update = '{update}' }}"
            ),
            "theory = { kind = 'snr', input = 'weights' }".to_owned(),
            format!("trend = {{ kind = 'fit', input = 'scan', model = 'linear', x = 'T', y = '{fitted}' }}"),
            format!(
                "limit = {{ kind = 'dataset', alpha = 0.3, r = {qualities:?}, M = {{ search = [1, 999] }} }}"
            ),
            "learnt = { kind = 'coupling', input = 'limit', rule = 'supervised' }".to_owned(),
            "probes = { kind = 'snr', input = 'learnt' }".to_owned(),
            format!(
                "needed = {{ kind = 'threshold', input = 'probes', along = 'M', y = 'm_tau', level = {level} }}"
            ),
        ];
        if self.is_respelt {
            stages.reverse();
        }
        format!("seed = {seed}\n[stages]\n{}", stages.join("\n"))
    }

    /// Each cell's stage, and all that its value may depend on.
    fn cells(&self) -> BTreeSet<(&'static str, String)> {
        let Design { seed, patterns, samples, temperatures, sweeps, fitted, level, .. } = self;
        let (mut cells, ladder) = (BTreeSet::new(), self.tempers.then_some(temperatures));
        for (r, rule) in self.qualities.iter().flat_map(|r| self.rules.iter().map(move |rule| (r, rule))) {
            let (data, chains) = (format!("{seed} {patterns} {r}"), format!("{rule} {sweeps} {ladder:?}"));
            cells.insert(("needed", format!("{r} {level}")));
            cells.insert(("theory", format!("{patterns} {r} {rule}")));
            cells.insert(("trend", format!("{data} {chains} {samples} {temperatures:?} {fitted}")));
            for sample in 0..*samples {
                cells.insert(("data", format!("{data} {sample}")));
                cells.insert(("weights", format!("{data} {sample} {rule}")));
                cells.extend(temperatures.iter().map(|t| ("scan", format!("{data} {sample} {chains} {t}"))));
            }
        }
        cells
    }
}

fn assert_runs_only(project: &Project, new: &[&(&str, String)]) {
    let (plan, run) = (project.plan().json(), project.run(&[]).ok().json());
    let count = |stage: &str| new.iter().filter(|cell| cell.0 == stage).count() as u64;
    for (stage, counts) in run["stages"].as_object().unwrap() {
        let (computed, planned) = (counts["computed"].as_u64().unwrap(), &plan["stages"][stage]);
        match stage.as_str() {
            "limit" | "learnt" | "probes" => assert!(computed == 0 || count("needed") > 0, "{stage}"),
            // Other cells may give equal rows.
            "trend" => assert!(computed <= count(stage), "{stage}"),
            _ => assert_eq!(computed, count(stage), "{stage}"),
        }
        let bound = planned["computed"].as_u64().unwrap();
        assert!(
            if planned["bound"] == "exact" { bound == computed } else { bound >= computed },
            "{stage}: {planned}"
        );
        assert_eq!(planned["reasons"].as_array().unwrap().is_empty(), bound == 0, "{stage}: {planned}");
    }
    project.assert_equals_cold_run();
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 12, max_shrink_iters: 50, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn a_rerun_computes_what_the_model_and_the_plan_say_and_equals_a_cold_run(
        mut design in design(),
        edits in prop::collection::vec((0..11u8, design(), prop::bool::weighted(0.2)), 6),
    ) {
        let (project, mut cached) = (Project::ran(&design.text()), design.cells());
        for (field, other, collects) in edits {
            design.edit(field, other);
            project.write("p.toml", design.text());
            let cells = design.cells();
            assert_runs_only(&project, &Vec::from_iter(cells.difference(&cached)));
            if collects {
                project.upkeep(&["gc", "--yes"]);
                cached.clear();
            }
            cached.extend(cells);
        }
    }
}
