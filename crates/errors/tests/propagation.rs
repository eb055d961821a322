//! The error model, against textbook formulas.

use hebbflow_errors::{
    Averaging, Certainty, Draw, Fluctuation, Measurement, Members, Packed, REPLICATES, Source, student,
};

fn mean(values: &[f64], row: &dyn Fn(usize) -> Measurement) -> Measurement {
    let axes = [Members { source: Source::Sample, labels: (0..values.len() as u64).collect() }];
    Averaging { values, row, may_be_shared: true, axes: &axes, paced_by: &[] }
        .mean(&Vec::from_iter(0..values.len()))
}

fn mean_of_exact(values: &[f64]) -> Measurement {
    mean(values, &|row| Measurement::exact(values[row]))
}

fn scattered(name: &str, count: u64) -> Vec<f64> {
    (0..count).map(|index| Draw::named(name).with(index).0 as f64 / u64::MAX as f64).collect()
}

fn standard_error(values: &[f64]) -> f64 {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count / (count - 1.0)).sqrt()
}

#[track_caller]
fn assert_error(measurement: &Measurement, expected: f64, tolerance: f64) {
    let error = measurement.error().unwrap();
    assert!((error / expected - 1.0).abs() < tolerance, "{error}, not {expected}");
}

#[test]
fn a_difference_of_means_has_the_error_of_the_paired_differences_also_after_packing() {
    // Beyond 1024 samples a packed fluctuation is 256 replicates, which are good to 4.4%.
    for (count, tolerance) in [(10, 1e-5), (1000, 1e-5), (5000, 0.15)] {
        let common = scattered("common", count);
        let own: Vec<_> = scattered("own", count).iter().map(|value| 0.1 * value).collect();
        let sum: Vec<_> = common.iter().zip(&own).map(|(a, b)| a + b).collect();
        let [a, b] = [&sum, &common].map(|values| mean_of_exact(values));
        assert_error(&a.minus(&b), standard_error(&own), 1e-12);
        let [a, b] = [a, b].map(|mean| Packed::of(&mean).unwrap().unpack(mean.value, mean.certainty));
        assert_error(&a, standard_error(&sum), 1e-12);
        assert_error(&a.minus(&b), standard_error(&own), tolerance);
    }
}

#[test]
fn student_s_t_holds_68_percent() {
    for freedom in 1..40 {
        let nu = f64::from(freedom);
        // With t = √ν tan θ, the density is proportional to cos^(ν−1) θ.
        let integral = |to: f64| {
            (0..20_000)
                .map(|step| ((f64::from(step) + 0.5) / 2e4 * to).cos().powi(freedom - 1) * to)
                .sum::<f64>()
        };
        let share =
            integral((student(freedom as usize) / nu.sqrt()).atan()) / integral(std::f64::consts::FRAC_PI_2);
        assert!((share - 0.682_69).abs() < 1e-4, "{freedom}: {share}");
    }
}

#[test]
fn few_samples_never_go_below_their_own_errors() {
    let values = [1.0, 1.001, 0.999];
    let own = |row: usize| Measurement::estimated(values[row], Fluctuation::single(Draw(row as u64), 0.3));
    assert_error(&mean(&values, &own), 0.3 / 3_f64.sqrt(), 1e-12);
    assert_error(&mean_of_exact(&values), student(2) * standard_error(&values), 1e-12);
}

#[test]
fn noise_that_all_samples_share_does_not_average_away() {
    let values = scattered("values", 100);
    let shared = |row: usize| Measurement {
        may_be_shared: true,
        ..Measurement::estimated(values[row], Fluctuation::single(Draw(1), 0.05))
    };
    assert_error(&mean(&values, &shared), standard_error(&values).hypot(0.05), 1e-12);
}

#[test]
fn equal_samples_are_not_exact_and_an_unknown_error_spreads() {
    assert_eq!(mean_of_exact(&[2.0; 9]).certainty, Certainty::Estimated);
    assert_eq!(mean_of_exact(&[2.0]).certainty, Certainty::Exact);
    assert_eq!(mean_of_exact(&[1.0, 2.0]).minus(&Measurement::unknown(1.0)).error(), None);
}

#[test]
fn runaway_replicates_do_not_decide_an_error() {
    let mut results = mean_of_exact(&scattered("values", 500)).replicates();
    let calm = Measurement::resampled(0.5, &results).error().unwrap();
    results[..3].copy_from_slice(&[1e9, -1e12, f64::NAN]);
    assert_error(&Measurement::resampled(0.5, &results), calm, 0.1);
    results[..REPLICATES / 2].fill(f64::NAN);
    assert_eq!(Measurement::resampled(0.5, &results).error(), None);
}
