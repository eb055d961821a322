use hebbflow_errors::chain::{self, variance_of_mean};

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

/// How a series' second half differs from its first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Drift {
    /// The second half's mean less the first's.
    pub change: f64,
    /// The size of that change, in its errors.
    pub sigmas: f64,
}

impl Series {
    /// For a series that will have `length` values.
    pub fn new(length: u64) -> Series {
        let bin_length = length.div_ceil(1024).max(1);
        let bins = Vec::with_capacity(length.div_ceil(bin_length) as usize);
        Series { bin_length, offset: 0.0, bins, count: 0, squares: 0.0 }
    }

    pub fn of(values: &[f64]) -> Series {
        let mut series = Series::new(values.len() as u64);
        values.iter().for_each(|&value| series.push(value));
        series
    }

    #[inline]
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

    fn is_constant(&self) -> bool {
        self.squares == 0.0
    }

    fn mean_difference(&self) -> f64 {
        if self.is_constant() { 0.0 } else { self.bins.iter().sum::<f64>() / self.count as f64 }
    }

    pub fn mean(&self) -> f64 {
        self.offset + self.mean_difference()
    }

    /// How many waves are slow beside its autocorrelation time; `None` if it is too short to say.
    pub fn slow_waves(&self) -> Option<usize> {
        let bins = self.full_bins();
        (bins.len() >= chain::SHORTEST).then(|| chain::slow_waves(bins))
    }

    /// The mean's fluctuation, with a size for each of so many waves.
    pub fn wave_sizes(&self, count: usize) -> Vec<f64> {
        if self.is_constant() {
            return Vec::new();
        }
        let mut sizes = chain::wave_sizes(self.full_bins(), count);
        sizes.iter_mut().for_each(|size| *size /= self.bin_length as f64);
        sizes
    }

    /// τ = ½ + Σ_{t>0} ρ(t), in steps, so that the mean has variance 2τσ²/n. A constant series has ½.
    pub fn autocorrelation_time(&self) -> Option<f64> {
        let error = libm::sqrt(variance_of_mean(self.full_bins())?) / self.bin_length as f64;
        let mean = self.mean_difference();
        let count = self.count as f64;
        let variance = self.squares / count - mean * mean + error * error;
        Some(if error > 0.0 { count * error * error / (2.0 * variance) } else { 0.5 })
    }

    /// `None` if the halves are too short to have errors.
    ///
    /// A transient would inflate the first half's error and hide behind it, so the second half's stands for both,
    /// or the noise from one value to the next if that is more. But a series that `may_turn_over` changes sign
    /// now and then even in equilibrium, and there the first half counts too.
    pub fn drift(&self, may_turn_over: bool) -> Option<Drift> {
        let bins = self.full_bins();
        let first = &bins[..bins.len() / 2];
        let second = &bins[bins.len().div_ceil(2)..];
        let half = first.len() as f64;
        if first.len() < chain::SHORTEST {
            return None;
        }
        let change = (second.iter().sum::<f64>() - first.iter().sum::<f64>()) / half;
        if change == 0.0 {
            return Some(Drift { change, sigmas: 0.0 });
        }
        let steps: f64 = bins.windows(2).map(|pair| (pair[1] - pair[0]) * (pair[1] - pair[0])).sum();
        let of_second = variance_of_mean(second)?.max(steps / (2.0 * (bins.len() - 1) as f64) / half);
        let of_first = if may_turn_over { variance_of_mean(first)?.max(of_second) } else { of_second };
        let sigmas = change.abs() / libm::sqrt(of_first + of_second);
        Some(Drift { change: change / self.bin_length as f64, sigmas })
    }
}
