//! Random whole numbers with given weights, by a table.

/// A distribution on 0, 1, 2…, exact to double precision.
pub(crate) struct Law {
    /// For each outcome, the largest word that gives it or a lower one.
    last_words: Vec<u64>,
    /// For the top bits of a word, the lowest outcome that it can give.
    guide: Vec<u16>,
    shift: u32,
}

impl Law {
    /// From at most 2¹⁶ weights. More `guide_bits` take longer to prepare, and draw faster.
    pub fn new(weights: &[f64], guide_bits: u32) -> Law {
        let (total, mut sum) = (weights.iter().sum::<f64>(), 0.0);
        // The last sum is the total, and its cast saturates.
        let last_word = |weight: &f64| {
            sum += weight;
            (sum / total * 18_446_744_073_709_551_616.0) as u64
        };
        let (last_words, shift): (Vec<_>, _) = (weights.iter().map(last_word).collect(), 64 - guide_bits);
        let mut guide = Vec::with_capacity(1 << guide_bits);
        for (outcome, last) in last_words.iter().enumerate() {
            guide.resize((last >> shift) as usize + 1, outcome as u16);
        }
        Law { last_words, guide, shift }
    }

    /// P(k) ∝ λᵏ/k!, as far as it matters to double precision.
    pub fn poisson(mean: f64) -> Law {
        let mut weights = vec![0.0; (mean + 10.0 * libm::sqrt(mean)) as usize + 20];
        let mode = mean as usize;
        weights[mode] = 1.0;
        for count in mode + 1..weights.len() {
            weights[count] = weights[count - 1] * (mean / count as f64);
        }
        for count in (0..mode).rev() {
            weights[count] = weights[count + 1] * ((count + 1) as f64 / mean);
        }
        Law::new(&weights, 9)
    }

    /// The outcome for a uniform word.
    #[inline]
    pub fn draw(&self, word: u64) -> usize {
        let mut outcome = usize::from(self.guide[(word >> self.shift) as usize]);
        // The first step is taken without a branch, which would often be mispredicted.
        outcome += usize::from(word > self.last_words[outcome]);
        while word > self.last_words[outcome] {
            outcome += 1;
        }
        outcome
    }
}
