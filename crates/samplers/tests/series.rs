//! Errors of series whose autocorrelation is known.

use hebbflow_errors::chain;
use hebbflow_model::Origin;
use hebbflow_samplers::{Drift, History, Interest, Series, Survey};

/// All that a survey says of a series.
#[derive(Debug, PartialEq)]
struct Found {
    mean: f64,
    error: Option<f64>,
    autocorrelation_time: Option<f64>,
    drift: Option<Drift>,
}

/// Of one place in each history.
fn survey(histories: &[History], place: usize) -> Vec<Found> {
    let mut survey =
        Survey::of(&Vec::from_iter(histories.iter().map(|history| (history, [Interest::Steady; 4]))));
    let mut sizes = Vec::new();
    let mut all = Vec::new();
    for series in (0..histories.len()).map(|history| Series { history, place }) {
        let error = survey.slow_waves(series).map(|waves| {
            survey.write_wave_sizes(series, waves, &mut sizes);
            let error = sizes.iter().map(|size| size * size).sum::<f64>().sqrt();
            assert!((survey.wave_error(series, waves) - error).abs() <= 1e-14 * error);
            error
        });
        let autocorrelation_time = survey.autocorrelation_time(series);
        all.push(Found {
            mean: survey.mean(series),
            error,
            autocorrelation_time,
            drift: survey.drift(series),
        });
    }
    all
}

/// x' = a x + √(1 − a²) × normal has mean 0, variance 1 and τ = (1 + a)/(2(1 − a)).
fn autoregressive(sample: u64, a: f64, length: u64, start: Option<f64>) -> History {
    let mut stream = Origin { seed: 0, sample }.stream("series", &[]);
    let mut history = History::new(length);
    let mut x = start.unwrap_or_else(|| stream.normal());
    for _ in 0..length {
        x = a * x + (1.0 - a * a).sqrt() * stream.normal();
        history.add(&[[x, 0.0, x * x, 1.0]], 1);
    }
    history
}

#[test]
fn one_error_covers_the_mean_two_times_in_three() {
    for (a, length) in [(0.0, 100), (0.5, 200), (0.9, 1000), (0.9, 10_007), (0.98, 20_000)] {
        let all = survey(&Vec::from_iter((0..400).map(|sample| autoregressive(sample, a, length, None))), 0);
        let share =
            |holds: &dyn Fn(&Found) -> bool| all.iter().filter(|series| holds(series)).count() as f64 / 400.0;
        let covered = share(&|series| series.mean.abs() < series.error.unwrap());
        assert!((covered - 0.683).abs() < 3.0 * 0.0233, "a = {a}: {covered}");
        let time = all.iter().map(|series| series.autocorrelation_time.unwrap()).sum::<f64>() / 400.0;
        assert!((time / ((1.0 + a) / (2.0 * (1.0 - a))) - 1.0).abs() < 0.2, "a = {a}: τ = {time}");
        assert!(share(&|series| series.drift.unwrap().sigmas > 3.0) < 0.05);
    }
}

#[test]
fn drift_exposes_a_transient() {
    // The transient adds 150 × 19/1000 to the first half's mean, and the halves differ by √(4τ/1000) = 0.279.
    let histories = Vec::from_iter((0..41).map(|sample| autoregressive(sample, 0.95, 2000, Some(150.0))));
    let mut drifts = Vec::from_iter(survey(&histories, 0).iter().map(|series| series.drift.unwrap().sigmas));
    drifts.sort_by(f64::total_cmp);
    assert!(drifts[0] > 3.0 && (drifts[20] - 2.85 / 0.279).abs() < 1.5, "{drifts:?}");
}

#[test]
fn a_frozen_series_has_no_error_and_a_short_one_an_unknown_error() {
    let constant = |length| {
        let mut history = History::new(length);
        history.add(&[[0.1; 4]], length);
        survey(&[history], 0).remove(0)
    };
    let Found { mean, error, drift, .. } = constant(5000);
    assert_eq!((mean, error, drift), (0.1, Some(0.0), Some(Drift { change: 0.0, sigmas: 0.0 })));
    assert_eq!((constant(3).error, constant(7).drift), (None, None));
}

#[test]
fn a_history_that_begins_to_move_late_keeps_every_value_in_its_bin() {
    for (length, still) in [(100, 1), (100, 37), (5000, 1001), (5000, 4999)] {
        let mut stream = Origin { seed: 0, sample: length }.stream("series", &[]);
        let values = Vec::from_iter((0..length).map(|step| if step < still { 0.3 } else { stream.normal() }));
        let mut late = History::new(length);
        late.add(&[[7.0, 0.3, 0.0, 0.0]], still);
        values[still as usize..].iter().for_each(|&value| late.add(&[[7.0, value, 0.0, 0.0]], 1));
        // Its last series moves from the start.
        let mut early = History::new(length);
        early.add(
            &Vec::from_iter(values.iter().zip(0..).map(|(&value, step)| [7.0, value, 0.0, f64::from(step)])),
            1,
        );
        let histories = [late, early];
        let frozen = survey(&histories, 0).remove(0);
        assert_eq!((frozen.mean, frozen.error), (7.0, Some(0.0)));
        let moving = survey(&histories, 1);
        assert!((moving[0].mean - values.iter().sum::<f64>() / length as f64).abs() < 1e-12);
        assert_eq!(moving[0], moving[1]);
    }
}

#[test]
fn series_side_by_side_get_what_each_would_alone() {
    let histories = [0.0, 0.99, -0.8, 0.6, 0.9].map(|a| autoregressive(3, a, 300, None));
    for place in 0..4 {
        let alone = histories.chunks(1).flat_map(|one| survey(one, place));
        assert_eq!(survey(&histories, place), Vec::from_iter(alone));
    }
    let mut stream = Origin { seed: 0, sample: 0 }.stream("series", &[]);
    let values = Vec::from_iter((0..300).map(|step| stream.normal() + f64::from(step / 40)));
    let mut history = History::new(300);
    history.add(&Vec::from_iter(values.iter().map(|&value| [0.0, 0.0, value, 0.0])), 1);
    let sizes = chain::wave_sizes(&values, chain::slow_waves(&values));
    let error = survey(&[history], 2)[0].error.unwrap();
    assert!((error / sizes.iter().map(|size| size * size).sum::<f64>().sqrt() - 1.0).abs() < 1e-12);
}

/// Geyer's estimate of the variance of the mean, a term at a time.
fn variance_of_mean(values: &[f64]) -> f64 {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let covariance = |lag: usize| {
        values.iter().zip(&values[lag..]).map(|(a, b)| (a - mean) * (b - mean)).sum::<f64>() / count
    };
    let mut pairs = Vec::<f64>::new();
    for lag in (0..values.len() / 2 - 1).step_by(2) {
        let pair =
            (covariance(lag) + covariance(lag + 1)).min(pairs.last().copied().unwrap_or(f64::INFINITY));
        if pair <= 0.0 {
            break;
        }
        pairs.push(pair);
    }
    let free = (count + 1.0 - (4.0 * pairs.len() as f64).max(2.0)).max((values.len() / 2) as f64);
    (2.0 * pairs.iter().sum::<f64>() - covariance(0)).max(covariance(0) / count) / free
}

#[test]
fn drifts_are_those_of_their_formula_wherever_a_series_stands() {
    let interests = [Interest::Steady, Interest::MayTurnOver, Interest::None, Interest::Steady];
    for length in [8, 9, 20, 41, 300] {
        let mut stream = Origin { seed: 0, sample: length }.stream("series", &[]);
        let mut all = Vec::new();
        for memory in [0.0, 0.5, 0.9, -0.7, 0.99, 0.3, 0.8, 0.6, 0.95, 0.1] {
            let mut row = [0.0; 4];
            let rows = Vec::from_iter((0..length).map(|_| {
                row = row.map(|value| memory * value + stream.normal());
                row
            }));
            let mut history = History::new(length);
            history.add(&rows, 1);
            all.push((history, rows));
        }
        let survey = Survey::of(&Vec::from_iter(all.iter().map(|(history, _)| (history, interests))));
        for ((history, (_, rows)), place) in
            all.iter().enumerate().flat_map(|each| [0, 1, 3].map(|place| (each, place)))
        {
            let values = Vec::from_iter(rows.iter().map(|row| row[place]));
            let half = values.len() / 2;
            let first = &values[..half];
            let second = &values[values.len() - half..];
            let change = (second.iter().sum::<f64>() - first.iter().sum::<f64>()) / half as f64;
            let steps: f64 = values.windows(2).map(|pair| (pair[1] - pair[0]).powi(2)).sum();
            let of_second = variance_of_mean(second).max(steps / (2 * (values.len() - 1) * half) as f64);
            let of_first = if place == 1 { variance_of_mean(first).max(of_second) } else { of_second };
            let found = survey.drift(Series { history, place }).unwrap();
            assert!((found.change - change).abs() < 1e-12, "{found:?} for {change}");
            assert!(
                (found.sigmas - change.abs() / (of_first + of_second).sqrt()).abs() < 1e-9,
                "{found:?} at {length}"
            );
        }
    }
}

/// Short series of two levels have covariances and counts of waves that lie exactly on an edge.
#[test]
fn rounding_decides_no_error() {
    let find = |bits: u32, scale: f64| {
        let mut history = History::new(12);
        history.add(&Vec::from_iter((0..12).map(|step| [0.3 + scale * f64::from(bits >> step & 1); 4])), 1);
        survey(&[history], 0).remove(0)
    };
    for bits in 1..1 << 11 {
        let [plain, scaled] = [1.0, 0.1].map(|scale| find(bits, scale));
        let pairs = [
            (plain.error.unwrap(), 10.0 * scaled.error.unwrap()),
            (plain.autocorrelation_time.unwrap(), scaled.autocorrelation_time.unwrap()),
            (plain.drift.unwrap().sigmas, scaled.drift.unwrap().sigmas),
        ];
        assert!(pairs.iter().all(|(a, b)| (a - b).abs() < 1e-9), "{bits:012b}: {plain:?} and {scaled:?}");
    }
}
