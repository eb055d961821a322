use hebbflow_analysis::threshold::{Finder, Lattice, Probe, Progress, Scale};
use hebbflow_errors::{Certainty, Draw, Fluctuation, Measurement};

use crate::{ERF, NOISES, SEEDS, SHAPES, assert_calibrated, normal, uniform};

const MANY_SAMPLES: usize = 64;

fn real(bounds: [f64; 2], scale: Scale) -> Finder {
    Finder { lattice: Lattice::new(bounds, scale, false).unwrap(), is_downward: false }
}

fn whole(bounds: [f64; 2], scale: Scale) -> Finder {
    Finder { lattice: Lattice::new(bounds, scale, true).unwrap(), is_downward: false }
}

struct Finished {
    verdict: Progress,
    /// In order.
    probes: Vec<f64>,
}

impl Finished {
    fn found(self) -> Option<Measurement> {
        if let Progress::Found(root) = self.verdict { Some(root) } else { None }
    }

    #[track_caller]
    fn assert_exact(self, truth: f64) {
        let Progress::Found(root) = &self.verdict else { panic!("{:?}", self.verdict) };
        assert_eq!(root.certainty, Certainty::Exact);
        assert!((root.value - truth).abs() <= 1e-11 * truth.abs() + 1e-18, "{} for {truth}", root.value);
    }
}

/// With a parameter that is rounded before the curve sees it.
fn run_rounded(finder: Finder, round: impl Fn(f64) -> f64, excess: impl Fn(f64) -> Measurement) -> Finished {
    run_probing(finder, |asked| Probe {
        asked,
        used: round(asked),
        excess: excess(round(asked)),
        samples: MANY_SAMPLES,
    })
}

fn run_one_chain(finder: Finder, excess: impl Fn(f64) -> Measurement) -> Finished {
    run_probing(finder, |asked| Probe { asked, used: asked, excess: excess(asked), samples: 1 })
}

fn run_probing(finder: Finder, probe: impl Fn(f64) -> Probe) -> Finished {
    let mut seen = vec![probe(finder.lattice.first())];
    loop {
        match finder.advance(seen.clone()) {
            Progress::Needs(next) => seen.extend(next.into_iter().map(&probe)),
            verdict => return Finished { verdict, probes: seen.iter().map(|probe| probe.asked).collect() },
        }
        assert!(seen.len() <= 1 + finder.most_probes(false));
    }
}

fn run(finder: Finder, excess: impl Fn(f64) -> Measurement) -> Finished {
    run_rounded(finder, |x| x, excess)
}

fn run_exact(finder: Finder, excess: impl Fn(f64) -> f64) -> Finished {
    run(finder, |x| Measurement::exact(excess(x)))
}

fn run_noisy(finder: Finder, excess: impl Fn(f64) -> f64) -> Finished {
    run(finder, |x| NOISES[0].measure(excess(x), x, 0))
}

fn bounds_around_one() -> [Finder; 6] {
    [
        real([0.0, 3.0], Scale::Linear),
        real([0.1, 20.0], Scale::Linear),
        real([0.01, 10.0], Scale::Linear),
        real([0.0, 1e5], Scale::Linear),
        real([0.3, 3.0], Scale::Log),
        real([1e-3, 1e5], Scale::Log),
    ]
}

#[test]
fn errors_are_calibrated_whatever_the_bounds_and_the_scale() {
    let finders = [
        (real([0.0, 10.0], Scale::Linear), 0.7),
        (real([0.4, 1.2], Scale::Linear), 0.7),
        (real([0.0, 1e5], Scale::Linear), 30.0),
        (real([0.01, 1e5], Scale::Log), 0.7),
        (whole([1.0, 1e5], Scale::Linear), 150.0),
        (whole([1.0, 1e5], Scale::Log), 3000.0),
    ];
    for shape in SHAPES {
        for (finder, typical) in finders {
            for noise in NOISES {
                let mut counts = Vec::new();
                let mut results = Vec::new();
                for seed in 0..SEEDS {
                    let unit = typical * (0.8 + 0.4 * uniform(Draw::named("unit").with(seed)));
                    let search = run(finder, |x| noise.measure((shape.excess)(x / unit), x, seed));
                    counts.push(search.probes.len());
                    results.push((search.found(), unit * shape.root));
                }
                counts.sort();
                let median = counts[counts.len() / 2];
                let most = counts[counts.len() - 1];
                let what =
                    format!("{} near {typical}, {noise:?}, {median} probes and at most {most}", shape.name);
                assert_calibrated(&what, &results);
                assert!(median <= 22 && most <= finder.most_probes(true), "{what}");
            }
        }
    }
}

#[test]
fn it_doubles_bisects_and_adds_a_neighbour() {
    let search = run_noisy(whole([1.0, 1e5], Scale::Log), |x| (x / 50.0).ln());
    assert_eq!(search.probes, [1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 45.0, 54.0]);
}

#[test]
fn other_bounds_and_a_wide_linear_scale_give_the_same_answer_from_the_same_probes() {
    for unit in [30.0, 100.0, 700.0] {
        let search = |finder| run_noisy(finder, |x| (ERF.excess)(x / unit));
        let first = search(whole([1.0, 1e5], Scale::Log));
        for finder in [whole([2.0, 5000.0], Scale::Log), whole([1.0, 1e5], Scale::Linear)] {
            let other = search(finder);
            assert!(other.probes.iter().all(|probe| first.probes.contains(probe)));
            assert_eq!(other.verdict, first.verdict);
        }
    }
}

#[test]
fn an_exact_curve_gives_twelve_digits_even_at_a_jump_or_where_it_comes_to_rest() {
    for finder in bounds_around_one() {
        let smooth = run_exact(finder, |x| 2.0 - x * x);
        assert!(smooth.probes.len() < 80);
        smooth.assert_exact(2_f64.sqrt());
        run_exact(finder, |x| if x < 0.7 { 1.0 } else { -0.1 }).assert_exact(0.7);
        run_exact(finder, |x| (1.3 - x).max(0.0).sqrt()).assert_exact(1.3);
        run_exact(finder, |x| (x - 1.3).max(0.0).sqrt()).assert_exact(1.3);
        run_exact(finder, |x| x - 1.0).assert_exact(1.0);
    }
    run_exact(real([-1.0, 3.0], Scale::Linear), f64::sin).assert_exact(0.0);
    run_exact(real([-1e4, 3.0], Scale::Linear), |x| x + 1e-3).assert_exact(-1e-3);
    run_exact(real([0.0, 1.0], Scale::Linear), |x| x * (x - 0.3)).assert_exact(0.3);
    run_exact(real([1e150, 1e300], Scale::Linear), |x| x - 3e200).assert_exact(3e200);
    run_exact(real([1.0, 1.000_000_01], Scale::Linear), |x| x - 1.000_000_003).assert_exact(1.000_000_003);
}

#[test]
fn between_counts_and_between_rounded_loads_it_takes_the_cubic() {
    for finder in [whole([1.0, 1e3], Scale::Log), whole([0.0, 100.0], Scale::Linear)] {
        run_exact(finder, |x| x.powi(3) - 1e4).assert_exact(1e4_f64.cbrt());
    }
    let load = |alpha: f64| (alpha * 300.0).round() / 300.0;
    for finder in [real([0.01, 0.3], Scale::Linear), real([0.01, 1.0], Scale::Log)] {
        run_rounded(finder, load, |x| Measurement::exact(x.powi(3) - 0.002)).assert_exact(0.002_f64.cbrt());
        let jump = run_rounded(finder, load, |x| NOISES[0].measure((0.125 - x).signum(), x, 0));
        assert!(jump.probes.len() < 20);
        assert!((37.0..38.0).contains(&(300.0 * jump.found().unwrap().value)));
    }
}

#[test]
fn one_of_the_many_roots_of_a_jagged_curve_is_not_called_exact() {
    let mut counts = Vec::new();
    for seed in 0..SEEDS {
        let jagged = |x: f64| (x / 3000.0).ln() + 0.5 * (uniform(Draw(seed).with_number(x)) - 0.5);
        let search = run_exact(whole([1.0, 1e5], Scale::Log), jagged);
        counts.push(search.probes.len());
        let root = search.found().unwrap();
        assert!((root.value / 3000.0).ln().abs() < 0.25 && root.error().is_none(), "{root:?}");
    }
    counts.sort();
    assert!(counts[counts.len() / 2] <= 35, "{counts:?}");
}

#[test]
fn a_root_between_counts_is_exact_only_if_it_is_the_first() {
    let mut exact = 0;
    for seed in 0..SEEDS {
        let jagged = |x: f64| (x / 30.0).ln() + 0.1 * (uniform(Draw(seed).with_number(x)) - 0.5);
        let root = run_exact(whole([1.0, 1e5], Scale::Log), jagged).found().unwrap();
        if root.certainty == Certainty::Exact {
            exact += 1;
            assert!((1..root.value as u32).all(|count| jagged(count.into()) < 0.0), "{seed}: {root:?}");
        }
    }
    assert!(exact > 0);
}

/// It escapes with a chance that rises through 1/2 at x = 1, and may do so while it is measured.
fn escaping_chain(x: f64, seed: u64) -> Measurement {
    let draw = Draw::named("escape").with(seed).with_number(x);
    let lateness = uniform(draw) * (1.0 + ((1.0 - x) / 0.03).exp());
    let (value, error) = match lateness {
        1.0.. => (0.45, 0.008),
        0.8.. => (-0.4 + 4.0 * (lateness - 0.8), 0.4),
        _ => (-0.4, 0.3 * uniform(draw.with(0))),
    };
    Measurement::estimated(value + error / 2.0 * normal(draw), Fluctuation::single(draw, error))
}

#[test]
fn one_chain_that_escapes_by_chance_has_no_error_that_is_far_too_small() {
    // The same values pass for a true jump if they are said to be means of many samples.
    let [(found, wrong), (found_trusting, wrong_trusting)] = [1, MANY_SAMPLES].map(|samples| {
        let mut roots = Vec::new();
        for finder in bounds_around_one() {
            for seed in 0..SEEDS {
                let probe =
                    |asked| Probe { asked, used: asked, excess: escaping_chain(asked, seed), samples };
                roots.extend(run_probing(finder, probe).found());
            }
        }
        let wrong = roots
            .iter()
            .filter(|root| root.error().is_some_and(|error| (root.value - 1.0).abs() > 5.0 * error));
        (roots.len(), wrong.count())
    });
    println!("{wrong} of {found} are over five errors off, against {wrong_trusting} of {found_trusting}");
    assert!(200 * wrong <= found && 10 * wrong < wrong_trusting);
    assert!(10 * found >= 9 * found_trusting);
}

#[test]
fn a_jump_has_an_error_only_if_many_samples_agree_on_it() {
    for finder in bounds_around_one() {
        let mut results = Vec::new();
        for seed in 0..SEEDS {
            let place = 0.8 + 0.4 * uniform(Draw::named("place").with(seed));
            let jump = |x: f64| NOISES[0].measure(0.5 * (place - x).signum(), x, seed);
            let alone = run_one_chain(finder, jump).found().unwrap();
            assert!((alone.value - place).abs() < 2e-3 && alone.error().is_none(), "{alone:?}");
            results.push((run(finder, jump).found(), place));
        }
        assert_uniform_in_brackets(&results);
    }
}

/// A place that is uniform in its bracket is within one error in 58% of the runs, and always within two.
#[track_caller]
fn assert_uniform_in_brackets(results: &[(Option<Measurement>, f64)]) {
    let [one, two] = crate::coverage(results);
    let share = 3_f64.sqrt().recip();
    let error = (share * (1.0 - share) / results.len() as f64).sqrt();
    assert!((one / 100.0 - share).abs() < 4.0 * error && two == 100.0, "{one}% and {two}%");
}

#[test]
fn one_chain_keeps_its_error_on_a_slope_and_between_small_counts() {
    for shape in SHAPES {
        for finder in [real([0.0, 10.0], Scale::Linear), real([0.01, 1e5], Scale::Log)] {
            for noise in NOISES {
                let results = (0..SEEDS).map(|seed| {
                    let unit = 0.8 + 0.4 * uniform(Draw::named("unit").with(seed));
                    let search = run_one_chain(finder, |x| noise.measure((shape.excess)(x / unit), x, seed));
                    (search.found(), unit * shape.root)
                });
                assert_calibrated(&format!("one chain, {}, {noise:?}", shape.name), &Vec::from_iter(results));
            }
        }
    }
    let steep = run_one_chain(whole([1.0, 100.0], Scale::Log), |x| NOISES[0].measure((2.5 - x).tanh(), x, 0));
    assert!(steep.found().unwrap().error().is_some());
}

#[test]
fn a_peak_between_landmarks_is_found() {
    let peak = |x: f64| 1.0 / (1.0 + ((x - 0.83) / 0.05).powi(2)) - 0.5;
    for finder in bounds_around_one() {
        run_exact(finder, peak).assert_exact(0.78);
        run_exact(Finder { is_downward: true, ..finder }, peak).assert_exact(0.88);
        let root = run_noisy(finder, peak).found().unwrap();
        assert!((root.value - 0.78).abs() < 4.0 * root.spread() && root.spread() < 1e-3, "{root:?}");
        // A later crossing does not hide it.
        run_exact(finder, |x| if x < 2.5 { peak(x) } else { 1.0 }).assert_exact(0.78);
    }
}

#[test]
fn a_root_next_to_a_bound_is_found_and_one_beyond_it_is_not() {
    run_exact(real([1.0, 105.0], Scale::Log), |x| x - 100.0).assert_exact(100.0);
    let root = run_noisy(real([0.1, 20.0], Scale::Linear), |x| x - 0.12).found().unwrap();
    assert!((root.value - 0.12).abs() < 4.0 * root.spread());
    let beyond = run_noisy(whole([1.0, 99.0], Scale::Log), |x| x - 100.0);
    assert_eq!(beyond.verdict, Progress::NoCrossing { is_above: false });
    assert!(beyond.probes.iter().all(|probe| (1.0..=99.0).contains(probe)));
}

#[test]
fn it_closes_in_on_nulls_and_gives_no_root_among_them() {
    for finder in bounds_around_one() {
        run_exact(finder, |x| (1.1 - x).sqrt() - 0.1).assert_exact(1.09);
        run_exact(finder, |x| (x - 1.1).sqrt() - 0.1).assert_exact(1.11);
        let hidden = run_exact(finder, |x| if (x - 1.3).abs() < 0.1 { f64::NAN } else { x - 1.3 });
        assert!(matches!(hidden.verdict, Progress::NullAt(x) if (x - 1.3).abs() < 0.1));
        let ends = run_noisy(finder, |x| (1.1 - x).sqrt() + 1.0);
        assert!(matches!(ends.verdict, Progress::NullAt(x) if (1.1..1.11).contains(&x)));
        assert!(matches!(run_exact(finder, |_| f64::NAN).verdict, Progress::NullAt(_)));
    }
}

#[test]
fn unknown_errors_give_an_unknown_error() {
    let search = run(real([0.0, 10.0], Scale::Linear), |x| Measurement::unknown((ERF.excess)(x / 0.7)));
    assert!(search.probes.len() < 12);
    let root = search.found().unwrap();
    assert!((root.value - 0.7).abs() < 1e-3 && root.error().is_none());
}

#[test]
fn noise_alone_seldom_has_a_root() {
    let finder = real([5.0, 5.001], Scale::Linear);
    let verdicts = (0..SEEDS).map(|seed| run(finder, |x| NOISES[1].measure(0.0, x, seed)).verdict);
    let refused = verdicts.filter(|verdict| *verdict == Progress::TooNoisy).count();
    assert!(refused > SEEDS as usize * 3 / 4, "{refused}");
}

/// Curves that jump about at random, with nulls and zeros, of every certainty.
#[test]
fn any_curve_ends_within_its_bounds() {
    for seed in 0..SEEDS {
        let bounds = [[0.0, 1.0], [-5.0, 1e3], [1.0, 2.0], [3.0, 3.0], [1e-3, 1e9]][seed as usize % 5];
        let lattice = Lattice::new(bounds, Scale::Linear, seed % 2 == 0).unwrap();
        let search = run(Finder { lattice, is_downward: seed % 7 < 3 }, |x| {
            let chance = uniform(Draw(seed).with_number(x));
            let value =
                [f64::NAN, 0.0, -chance, 1.0, chance, chance, chance, chance][(8.0 * chance) as usize];
            [Measurement::exact(value), Measurement::unknown(value), NOISES[1].measure(value, x, seed)]
                [seed as usize % 3]
                .clone()
        });
        let is_within = |x: &f64| (bounds[0]..=bounds[1]).contains(x);
        assert!(search.probes.iter().all(is_within));
        assert!(search.found().is_none_or(|root| is_within(&root.value) && root.spread().is_finite()));
    }
}
