//! The error of a mean along a Markov chain, whose successive values are alike.

use std::borrow::Cow;
use std::f64::consts::PI;

use crate::{mean_of, student};

/// Fewer values say nothing of their own correlations.
pub const SHORTEST: usize = 4;
pub const MOST_WAVES: usize = 32;
/// The half-period of the fastest wave, in autocorrelation times.
const TIMES_IN_A_WAVE: f64 = 6.0;

/// Over the length of `b`. In four running sums, so that it is vectorised and still has one order.
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let (a_fours, a_rest) = a[..b.len()].as_chunks::<4>();
    let (b_fours, b_rest) = b.as_chunks::<4>();
    let mut sums = [0.0; 4];
    for (a, b) in a_fours.iter().zip(b_fours) {
        for lane in 0..4 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}

/// (C₀ + 2 Σ_t C_t)/n, summed while pairs C_2j + C_2j+1 stay positive, and none taken above the one before
/// (Geyer's initial monotone sequence).
/// Measuring from the sample's own mean lowers each C_t by the result, which the last divisor undoes.
pub fn variance_of_mean(values: &[f64]) -> Option<f64> {
    variances(values).map(|(_, of_mean)| of_mean)
}

/// C₀, and [`variance_of_mean`].
fn variances(values: &[f64]) -> Option<(f64, f64)> {
    let count = values.len();
    if count < SHORTEST {
        return None;
    }
    if values.iter().all(|&value| value == values[0]) {
        return Some((0.0, 0.0));
    }
    let mean = values.iter().sum::<f64>() / count as f64;
    let centred: Vec<f64> = values.iter().map(|value| value - mean).collect();
    let covariance = |lag: usize| dot(&centred, &centred[lag..]) / count as f64;
    let variance = covariance(0);
    let mut lags = 0;
    let mut sum = -variance;
    let mut pair = f64::INFINITY;
    while lags + 2 <= count / 2 {
        pair = pair.min(covariance(lags) + covariance(lags + 1));
        if pair <= 0.0 {
            break;
        }
        sum += 2.0 * pair;
        lags += 2;
    }
    let free = (count + 1 - 2 * lags.max(1)).max(count / 2);
    // A series that alternates has a mean as good as one value in n.
    Some((variance, sum.max(variance / count as f64) / free as f64))
}

/// The deviations from the mean, summed in at most `most` blocks of nearly equal length.
fn blocks(series: &[f64], most: usize) -> Vec<f64> {
    let mean = mean_of(series.iter().copied());
    if series.len() <= most {
        return series.iter().map(|value| value - mean).collect();
    }
    let edge = |block: usize| block * series.len() / most;
    (0..most)
        .map(|block| series[edge(block)..edge(block + 1)].iter().map(|value| value - mean).sum())
        .collect()
}

/// How many waves are slow beside the series' autocorrelation time.
pub fn slow_waves(series: &[f64]) -> usize {
    let values = if series.len() > 1024 { Cow::from(blocks(series, 1024)) } else { Cow::from(series) };
    let count = values.len() as f64;
    let time = match variances(&values) {
        Some((variance, of_mean)) if of_mean > 0.0 => count * of_mean / (2.0 * variance),
        _ => 0.0,
    };
    let most = MOST_WAVES.min(values.len().saturating_sub(1)).max(1);
    ((count / (TIMES_IN_A_WAVE * time)) as usize).clamp(1, most)
}

/// cos(π(s + ½)/n) for s = 0 … n − 1, by cos(x + θ) = 2 cos θ cos x − cos(x − θ).
fn slowest_wave(length: usize) -> Vec<f64> {
    let step = PI / length as f64;
    let factor = 2.0 * libm::cos(step);
    let mut height = libm::cos(step / 2.0);
    let mut before = height;
    let mut wave = vec![0.0; length];
    for place in &mut wave {
        *place = height;
        (before, height) = (height, factor * height - before);
    }
    wave
}

/// The sizes of the mean's fluctuation, one for each wave: t × (√2/n) Σ_s x_s cos(πj(s + ½)/n) / √count for
/// j = 1 … count, with Student's t.
///
/// A slow wave's amplitude has the variance of the mean, and is independent of the others. Waves are thus blocks
/// with soft edges: they leak less into each other than blocks do, and they are linear in the series, so that
/// all observables of a chain move together.
pub fn wave_sizes(series: &[f64], count: usize) -> Vec<f64> {
    let sums = blocks(series, 4 * MOST_WAVES);
    let first = slowest_wave(sums.len());
    let scale = student(count) * libm::sqrt(2.0 / count as f64) / series.len() as f64;
    let mut before = vec![1.0; sums.len()];
    let mut wave = first.clone();
    let mut sizes = Vec::with_capacity(count);
    for _ in 0..count {
        sizes.push(scale * dot(&wave, &sums));
        // cos (j+1)θ = 2 cos θ cos jθ − cos (j−1)θ
        for ((before, wave), first) in before.iter_mut().zip(&wave).zip(&first) {
            *before = 2.0 * first * wave - *before;
        }
        std::mem::swap(&mut before, &mut wave);
    }
    sizes
}
