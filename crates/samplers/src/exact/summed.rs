/// Weighted sums for a layer that is too large to visit. Given the other layer, its spins are independent.
pub struct SummedLayer {
    pub singles: Vec<f64>,
    /// Of τ_k τ_l, for l < k.
    pairs: Vec<f64>,
    /// By the number of spins that agree with the archetype.
    pub agreements: Vec<f64>,
}

impl SummedLayer {
    pub fn new(size: usize) -> SummedLayer {
        SummedLayer {
            singles: vec![0.0; size],
            pairs: vec![0.0; size * (size - 1) / 2],
            agreements: vec![0.0; size + 1],
        }
    }

    pub fn add(&mut self, weight: f64, means: &[f64], archetype: &[f64]) {
        let (mut chances, mut next) = (vec![0.0; means.len() + 1], vec![0.0; means.len() + 1]);
        chances[0] = 1.0;
        for (site, (mean, sign)) in means.iter().zip(archetype).enumerate() {
            self.singles[site] += weight * mean;
            let pairs = &mut self.pairs[site * site.saturating_sub(1) / 2..][..site];
            pairs.iter_mut().zip(means).for_each(|(sum, other)| *sum += weight * mean * other);
            let agrees = (1.0 + mean * sign) / 2.0;
            next[0] = (1.0 - agrees) * chances[0];
            for (next, before) in next[1..site + 2].iter_mut().zip(chances.windows(2)) {
                *next = agrees * before[0] + (1.0 - agrees) * before[1];
            }
            std::mem::swap(&mut chances, &mut next);
        }
        self.agreements.iter_mut().zip(chances).for_each(|(sum, chance)| *sum += weight * chance);
    }

    /// ⟨q²⟩ = Σ_kl ⟨τ_k τ_l⟩²/N².
    pub fn q2(&self, total: f64) -> f64 {
        let size = self.singles.len() as f64;
        (size + 2.0 * self.pairs.iter().map(|sum| (sum / total) * (sum / total)).sum::<f64>()) / (size * size)
    }
}
