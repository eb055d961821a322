/// A mean, with its standard error if the series is long enough to have one.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Estimate {
    pub mean: f64,
    pub error: Option<f64>,
}

/// Successive values of one observable, kept as the sums of at most 1024 bins.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Series {
    bin_length: u64,
    /// Sums are of differences from the first value, so that a constant series has exactly no error.
    offset: f64,
    bins: Vec<f64>,
    count: u64,
    squares: f64,
}

/// Fewer bins say nothing of their own correlations.
const FEWEST_BINS: usize = 4;

impl Series {
    /// For a series that will have `length` values.
    pub fn new(length: u64) -> Series {
        Series {
            bin_length: length.div_ceil(1024).max(1),
            offset: 0.0,
            bins: Vec::new(),
            count: 0,
            squares: 0.0,
        }
    }

    pub fn push(&mut self, value: f64) {
        if self.count == 0 {
            self.offset = value;
        }
        let difference = value - self.offset;
        match self.bins.last_mut() {
            Some(bin) if self.bin_length > 1 && !self.count.is_multiple_of(self.bin_length) => {
                *bin += difference
            }
            _ => self.bins.push(difference),
        }
        self.count += 1;
        self.squares += difference * difference;
    }

    fn full_bins(&self) -> &[f64] {
        &self.bins[..(self.count / self.bin_length) as usize]
    }

    fn mean_difference(&self) -> f64 {
        self.bins.iter().sum::<f64>() / self.count as f64
    }

    pub fn estimate(&self) -> Estimate {
        let error =
            variance_of_mean(self.full_bins()).map(|variance| libm::sqrt(variance) / self.bin_length as f64);
        Estimate { mean: self.offset + self.mean_difference(), error }
    }

    /// τ = ½ + Σ_{t>0} ρ(t), in steps, so that the mean has variance 2τσ²/n. A constant series has ½.
    pub fn autocorrelation_time(&self) -> Option<f64> {
        let (error, mean, count) = (self.estimate().error?, self.mean_difference(), self.count as f64);
        let variance = self.squares / count - mean * mean + error * error;
        Some(if error > 0.0 { count * error * error / (2.0 * variance) } else { 0.5 })
    }

    /// The second half's mean less the first's, in errors of that difference. The error is judged by the
    /// second half alone, since a transient would inflate the first's and hide behind it.
    pub fn drift(&self) -> Option<f64> {
        let bins = self.full_bins();
        let (first, second) = (&bins[..bins.len() / 2], &bins[bins.len().div_ceil(2)..]);
        let change = (second.iter().sum::<f64>() - first.iter().sum::<f64>()) / first.len() as f64;
        let variances = [variance_of_mean(second)?, variance_of_mean(first)?, variance_of_mean(bins)?];
        Some(
            variances
                .into_iter()
                .find(|&variance| variance > 0.0)
                .map_or(0.0, |variance| change / libm::sqrt(2.0 * variance)),
        )
    }
}

/// (C₀ + 2 Σ_t C_t)/n, summed while pairs C_2j + C_2j+1 stay positive, and none taken above the one before
/// (Geyer's initial monotone sequence).
/// Measuring from the sample's own mean lowers each C_t by the result, which the last divisor undoes.
fn variance_of_mean(values: &[f64]) -> Option<f64> {
    let count = values.len();
    if count < FEWEST_BINS {
        return None;
    }
    if values.iter().all(|&value| value == values[0]) {
        return Some(0.0);
    }
    let mean = values.iter().sum::<f64>() / count as f64;
    let centred: Vec<f64> = values.iter().map(|value| value - mean).collect();
    let covariance =
        |lag: usize| centred.iter().zip(&centred[lag..]).map(|(a, b)| a * b).sum::<f64>() / count as f64;
    let (variance, mut lags) = (covariance(0), 0);
    let (mut sum, mut pair) = (-variance, f64::INFINITY);
    while lags + 2 <= count / 2 {
        pair = pair.min(covariance(lags) + covariance(lags + 1));
        if pair <= 0.0 {
            break;
        }
        (sum, lags) = (sum + 2.0 * pair, lags + 2);
    }
    let free = (count + 1 - 2 * lags.max(1)).max(count / 2);
    // A series that alternates has a mean as good as one value in n.
    Some(sum.max(variance / count as f64) / free as f64)
}
