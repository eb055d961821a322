//! Reads the observables that a glimpse of some chains is enough for.

use hebbflow_errors::rows::each;
use hebbflow_model::Glimpse;

use crate::scatter;

/// How one source is read.
#[derive(Clone, Copy)]
pub enum Gauge<'a> {
    Energy {
        volume: f64,
    },
    /// The overlap with these words of signs.
    Along(&'a [u64]),
    /// The product with them, times a scale.
    Scaled {
        signs: &'a [u64],
        scale: f64,
    },
    /// The overlaps of an experiment's chains with one another.
    Between,
}

/// For the chains of some experiments that differ in nothing that is measured.
pub struct Gauges<'a> {
    of_sources: Vec<Gauge<'a>>,
    /// The places of the chains whose overlaps are read.
    pairs: Vec<[usize; 2]>,
    /// For each number of spins that differ.
    overlaps: Vec<f64>,
    /// Of a state.
    size: f64,
    words: usize,
}

impl<'a> Gauges<'a> {
    /// For some experiments, with so many chains each, of so many spins.
    pub fn new(of_sources: Vec<Gauge<'a>>, experiments: usize, chains: usize, spins: usize) -> Self {
        let mut pairs = Vec::new();
        if of_sources.iter().any(|gauge| matches!(gauge, Gauge::Between)) {
            pairs.reserve_exact(experiments * chains * (chains - 1) / 2);
            for first in (0..experiments).map(|experiment| experiment * chains) {
                pairs.extend(scatter::pairs(chains).map(|(a, b)| [first + a, first + b]));
            }
        }
        let size = spins as f64;
        let overlaps = (0..spins + 1).map(|different| (size - 2.0 * different as f64) / size).collect();
        Gauges { of_sources, pairs, overlaps, size, words: spins.div_ceil(64) }
    }

    /// Fills a row of a log, as the meter would from the chains themselves.
    #[inline(always)]
    pub fn read(&self, glimpse: Glimpse, chains: &[usize], row: &mut [f64]) {
        // The smallest systems are compiled by themselves.
        if self.words == 1 {
            self.read_words(1, glimpse, chains, row);
        } else {
            self.read_words(self.words, glimpse, chains, row);
        }
    }

    #[inline(always)]
    fn read_words(&self, count: usize, glimpse: Glimpse, chains: &[usize], mut row: &mut [f64]) {
        let Glimpse { energies, words } = glimpse;
        let stride = energies.len();
        for &gauge in &self.of_sources {
            let members = if matches!(gauge, Gauge::Between) { self.pairs.len() } else { chains.len() };
            let values;
            (values, row) = row.split_at_mut(members);
            match gauge {
                Gauge::Energy { volume } => {
                    // Four divisions at once take as long as one.
                    let (fours, rest) = values.as_chunks_mut::<4>();
                    let (of_fours, chains) = chains.as_chunks::<4>();
                    for (four, chains) in fours.iter_mut().zip(of_fours) {
                        *four = each(|place| energies[chains[place]] / volume);
                    }
                    for (value, &chain) in rest.iter_mut().zip(chains) {
                        *value = energies[chain] / volume;
                    }
                }
                Gauge::Along(signs) => {
                    for (value, &chain) in values.iter_mut().zip(chains) {
                        *value =
                            self.overlaps[ones(count, |word| words[word * stride + chain] ^ signs[word])];
                    }
                }
                Gauge::Scaled { signs, scale } => {
                    for (value, &chain) in values.iter_mut().zip(chains) {
                        let different = ones(count, |word| words[word * stride + chain] ^ signs[word]);
                        *value = (self.size - 2.0 * different as f64) * scale;
                    }
                }
                Gauge::Between => {
                    for (value, pair) in values.iter_mut().zip(&self.pairs) {
                        let [a, b] = [chains[pair[0]], chains[pair[1]]];
                        let different =
                            ones(count, |word| words[word * stride + a] ^ words[word * stride + b]);
                        *value = self.overlaps[different];
                    }
                }
            }
        }
    }
}

/// How many bits are set in so many words.
#[inline(always)]
fn ones(count: usize, word: impl Fn(usize) -> u64) -> usize {
    let mut ones = 0;
    for place in 0..count {
        ones += word(place).count_ones() as usize;
    }
    ones
}
