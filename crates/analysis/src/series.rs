//! The noise of a time series, from the residuals of a law that was fitted to it.
//!
//! A fit absorbs the noise just where a parameter is decided, such as in the first steps of a decay. The rest of
//! the series still shows how large and how slow that noise is.

use hebbflow_errors::{chain, student};

use crate::linear::{dot, largest};

/// A longer memory is measured in blocks of steps, which keeps the time linear.
const MOST_LAGS: usize = 64;

pub struct Autocovariance {
    /// The points, in the order of time.
    order: Vec<usize>,
    /// The steps in a block.
    block: usize,
    /// Of the blocks' means, from lag 0 to the last that counts.
    at_lags: Vec<f64>,
    /// Student's t, for as many independent stretches as the series holds.
    widening: f64,
}

impl Autocovariance {
    /// `None` if the series is too short.
    pub fn new(residuals: &[f64], order: Vec<usize>, parameters: usize) -> Option<Autocovariance> {
        if order.len() < parameters + chain::SHORTEST {
            return None;
        }
        let mut block = 1;
        let (mut at_lags, count) = loop {
            let means: Vec<f64> =
                block_sums(residuals, &order, block).iter().map(|sum| sum / block as f64).collect();
            let at_lags = initial_sequence(&means);
            if at_lags.len() < MOST_LAGS {
                break (at_lags, means.len() as f64);
            }
            block *= 2;
        };
        // Each parameter takes one slow wave out of the residuals, which lowers every C_t by S/n, where S = Σ C_t
        // over the lags of both signs.
        let width = (2 * at_lags.len() - 1) as f64;
        let seen = (2.0 * at_lags.iter().sum::<f64>() - at_lags[0]).max(0.0);
        let taken = parameters as f64 / count;
        let whole = seen / (1.0 - taken * width).max(0.25);
        at_lags.iter_mut().for_each(|covariance| *covariance += taken * whole);
        let freedom = ((1.5 * count / width) as usize).saturating_sub(parameters).max(1);
        Some(Autocovariance { order, block, at_lags, widening: student(freedom) })
    }

    /// Of Σ share × noise: the root of Σ_st share_s share_t C_|s−t|.
    pub fn error_of_sum(&self, shares: &[f64]) -> f64 {
        let unit = largest(shares);
        let sums: Vec<f64> =
            block_sums(shares, &self.order, self.block).iter().map(|sum| sum / unit).collect();
        let at_lag = |(lag, covariance): (usize, &f64)| {
            let signs = if lag == 0 { 1.0 } else { 2.0 };
            signs * covariance * lagged_product(&sums, lag)
        };
        let variance: f64 = self.at_lags.iter().enumerate().map(at_lag).sum();
        self.widening * unit * libm::sqrt(variance.max(0.0))
    }
}

fn block_sums(values: &[f64], order: &[usize], block: usize) -> Vec<f64> {
    order.chunks(block).map(|rows| rows.iter().map(|&row| values[row]).sum()).collect()
}

fn lagged_product(series: &[f64], lag: usize) -> f64 {
    dot(&series[..series.len() - lag], &series[lag..])
}

/// C_0, C_1, … for as long as they stay positive in groups, up to [`MOST_LAGS`]. The first groups are pairs (Geyer).
/// Later ones are half as long as all before them, so that fast noise does not end the tail of a slow part.
fn initial_sequence(series: &[f64]) -> Vec<f64> {
    let covariance = |lag: usize| lagged_product(series, lag) / series.len() as f64;
    let mut sequence = vec![covariance(0), covariance(1)];
    while sequence.len() < MOST_LAGS {
        let pairs = (sequence.len() / 4).max(1);
        let end = (sequence.len() + 2 * pairs).min(series.len() / 4 * 2);
        let group = Vec::from_iter((sequence.len()..end).map(covariance));
        if group.iter().sum::<f64>() <= 0.0 {
            break;
        }
        sequence.extend(group);
    }
    sequence
}
