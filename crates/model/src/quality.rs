/// The examples of one layer: M for each archetype, whose entries are right with probability (1+r)/2.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quality {
    pub examples: u64,
    pub r: f64,
}

impl Quality {
    /// r = 1/√(1 + Mρ).
    pub fn from_rho(examples: u64, rho: f64) -> Quality {
        Quality { examples, r: 1.0 / libm::sqrt(1.0 + examples as f64 * rho) }
    }

    /// ρ = (1 − r²)/(M r²).
    pub fn rho(&self) -> f64 {
        (1.0 - self.r) * (1.0 + self.r) / (self.examples as f64 * self.r * self.r)
    }

    /// R = r² + (1 − r²)/M, the mean square entry of the mean example.
    pub fn mean_square(&self) -> f64 {
        self.r * self.r + (1.0 - self.r * self.r) / self.examples as f64
    }

    /// The values of the signal x = ξ Σ_a η^a/(M√R), rising, each with its probability.
    pub fn signal(&self) -> Vec<(f64, f64)> {
        let examples = self.examples as f64;
        let scale = examples * libm::sqrt(self.mean_square());
        let right = binomial(self.examples, (1.0 + self.r) / 2.0);
        right.into_iter().map(|(count, chance)| ((2.0 * count as f64 - examples) / scale, chance)).collect()
    }

    /// The binary entropy, in bits, of the chance that the majority of the examples is wrong; ties count half.
    pub fn entropy(&self) -> f64 {
        binary_entropy(self.chance_of_wrong_majority())
    }

    /// A tie counts half, so M = 2n − 1 has the chance of M = 2n. That is, with x = (1 − r)/(1 + r),
    ///
    /// ```text
    /// P(tie) (½ + Σ_{j=1…n} Π_{i=1…j} x (n − i + 1)/(n + i))
    /// ```
    fn chance_of_wrong_majority(&self) -> f64 {
        let half = self.examples.div_ceil(2);
        let odds = (1.0 - self.r) / (1.0 + self.r);
        let mut right = half as f64;
        let mut wrong = half as f64;
        let mut term = 1.0;
        let mut sum = 0.5;
        while term > 1e-17 {
            wrong += 1.0;
            term *= odds * right / wrong;
            right -= 1.0;
            sum += term;
        }
        self.chance_of_tie(half) * sum
    }

    /// Among 2n examples: (1 − r²)ⁿ C(2n, n)/4ⁿ. From n = 20 on, Stirling's series for it is exact to rounding.
    fn chance_of_tie(&self, half: u64) -> f64 {
        const STIRLING: [f64; 5] = [-31.0 / 18432.0, 17.0 / 14336.0, -1.0 / 640.0, 1.0 / 192.0, -1.0 / 8.0];
        let r = self.r;
        let base = (1.0 - r) * (1.0 + r);
        if half < 20 {
            return (1..=half).map(|i| base * (2 * i - 1) as f64 / (2 * i) as f64).product();
        }
        let n = half as f64;
        let log_base = if r < 0.5 { libm::log1p(-r * r) } else { libm::log(base) };
        let inverse_square = 1.0 / (n * n);
        let series = STIRLING.iter().fold(0.0, |sum, coefficient| sum * inverse_square + coefficient) / n;
        libm::exp(n * log_base + series) / libm::sqrt(std::f64::consts::PI * n)
    }

    /// The entropy for M → ∞ at fixed ρ, where the majority is wrong with chance erfc(1/√(2ρ))/2.
    pub fn big_data_entropy(rho: f64) -> f64 {
        binary_entropy(libm::erfc(1.0 / libm::sqrt(2.0 * rho)) / 2.0)
    }
}

fn binary_entropy(p: f64) -> f64 {
    if p <= 0.0 { 0.0 } else { -(p * libm::log(p) + (1.0 - p) * libm::log1p(-p)) / std::f64::consts::LN_2 }
}

/// The counts of successes in `trials`, rising, each with its probability.
/// Counts rarer than 10⁻²⁰ of the likeliest are left out, so there are at most about 10√trials.
pub fn binomial(trials: u64, p: f64) -> Vec<(u64, f64)> {
    const NEGLIGIBLE: f64 = 1e-20;
    let likeliest = (((trials + 1) as f64 * p) as u64).min(trials);
    let ratio_to_next = |k: u64| (trials - k) as f64 * p / ((k + 1) as f64 * (1.0 - p));
    let below = |&(k, weight): &(u64, f64)| (k > 0).then(|| (k - 1, weight / ratio_to_next(k - 1)));
    let above = |&(k, weight): &(u64, f64)| (k < trials).then(|| (k + 1, weight * ratio_to_next(k)));
    let counts = |&(_, weight): &(u64, f64)| weight > NEGLIGIBLE;

    let mut terms = Vec::with_capacity(10 * trials.isqrt() as usize + 2);
    terms.extend(std::iter::successors(Some((likeliest, 1.0)), below).take_while(counts));
    terms.reverse();
    terms.extend(std::iter::successors(Some((likeliest, 1.0)), above).skip(1).take_while(counts));
    let total: f64 = terms.iter().map(|(_, weight)| weight).sum();
    terms.into_iter().map(|(k, weight)| (k, weight / total)).collect()
}
