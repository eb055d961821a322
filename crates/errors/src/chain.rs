//! The error of a mean along a Markov chain, whose successive values are alike.

use std::borrow::Cow;
use std::f64::consts::PI;

use crate::{mean_of, student};

/// Fewer values say nothing of their own correlations.
pub const SHORTEST: usize = 4;
pub const MOST_WAVES: usize = 32;
/// The half-period of the fastest wave, in autocorrelation times.
const TIMES_IN_A_WAVE: f64 = 6.0;

/// (C₀ + 2 Σ_t C_t)/n, summed while pairs C_2j + C_2j+1 stay positive, and none taken above the one before
/// (Geyer's initial monotone sequence).
/// Measuring from the sample's own mean lowers each C_t by the result, which the last divisor undoes.
pub fn variance_of_mean(values: &[f64]) -> Option<f64> {
    let count = values.len();
    if count < SHORTEST {
        return None;
    }
    if values.iter().all(|&value| value == values[0]) {
        return Some(0.0);
    }
    let mean = values.iter().sum::<f64>() / count as f64;
    let centred: Vec<f64> = values.iter().map(|value| value - mean).collect();
    let covariance =
        |lag: usize| centred.iter().zip(&centred[lag..]).map(|(a, b)| a * b).sum::<f64>() / count as f64;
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
    Some(sum.max(variance / count as f64) / free as f64)
}

/// The deviations from the mean, summed in at most `most` blocks of nearly equal length.
fn blocks(series: &[f64], most: usize) -> Vec<f64> {
    let mean = mean_of(series.iter().copied());
    let count = most.min(series.len());
    let edge = |block: usize| block * series.len() / count;
    (0..count)
        .map(|block| series[edge(block)..edge(block + 1)].iter().map(|value| value - mean).sum())
        .collect()
}

/// How many waves are slow beside the series' autocorrelation time.
pub fn slow_waves(series: &[f64]) -> usize {
    let values = if series.len() > 1024 { Cow::from(blocks(series, 1024)) } else { Cow::from(series) };
    let count = values.len() as f64;
    let mean = mean_of(values.iter().copied());
    let variance = values.iter().map(|value| (value - mean) * (value - mean)).sum::<f64>() / count;
    let time = match variance_of_mean(&values) {
        Some(of_mean) if of_mean > 0.0 => count * of_mean / (2.0 * variance),
        _ => 0.0,
    };
    let most = MOST_WAVES.min(values.len().saturating_sub(1)).max(1);
    ((count / (TIMES_IN_A_WAVE * time)) as usize).clamp(1, most)
}

/// The sizes of the mean's fluctuation, one for each wave: t × (√2/n) Σ_s x_s cos(πj(s + ½)/n) / √count for
/// j = 1 … count, with Student's t.
///
/// A slow wave's amplitude has the variance of the mean, and is independent of the others. Waves are thus blocks
/// with soft edges: they leak less into each other than blocks do, and they are linear in the series, so that
/// all observables of a chain move together.
pub fn wave_sizes(series: &[f64], count: usize) -> Vec<f64> {
    let sums = blocks(series, 4 * MOST_WAVES);
    let first: Vec<f64> =
        (0..sums.len()).map(|block| libm::cos(PI * (block as f64 + 0.5) / sums.len() as f64)).collect();
    let scale = student(count) * libm::sqrt(2.0 / count as f64) / series.len() as f64;
    let mut before = vec![1.0; sums.len()];
    let mut wave = first.clone();
    let mut sizes = Vec::with_capacity(count);
    for _ in 0..count {
        sizes.push(scale * wave.iter().zip(&sums).map(|(height, sum)| height * sum).sum::<f64>());
        // cos (j+1)θ = 2 cos θ cos jθ − cos (j−1)θ
        for ((before, wave), first) in before.iter_mut().zip(&wave).zip(&first) {
            *before = 2.0 * first * wave - *before;
        }
        std::mem::swap(&mut before, &mut wave);
    }
    sizes
}
