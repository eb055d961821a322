//! Reads the observables that the record of a stretch is enough for.

use std::ops::Range;

use hebbflow_errors::rows::each;
use hebbflow_kernels::{Record, keep_loop_scalar};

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
    record: &'a Record,
    /// Of those chains, in the record.
    places: Range<usize>,
    chains_each: usize,
    spins: usize,
}

impl<'a> Gauges<'a> {
    /// For experiments with so many chains each, of so many spins.
    pub fn new(record: &'a Record, places: Range<usize>, chains_each: usize, spins: usize) -> Self {
        Gauges { record, places, chains_each, spins }
    }

    /// Fills a row of a log for each sweep, as the meter would from the chains themselves.
    #[inline(always)]
    pub fn read<'g>(&self, of_sources: impl Iterator<Item = Gauge<'g>>, log: &mut [f64], width: usize) {
        let size = self.spins as f64;
        let overlap = |different: f64| (size - 2.0 * different) / size;
        let mut first = 0;
        for gauge in of_sources {
            let pairs = if matches!(gauge, Gauge::Between) { self.pairs() } else { Vec::new() };
            let members = if matches!(gauge, Gauge::Between) { pairs.len() } else { self.places.len() };
            let rows = log.chunks_exact_mut(width).map(|row| &mut row[first..][..members]).enumerate();
            match gauge {
                Gauge::Energy { volume } => {
                    for (sweep, values) in rows {
                        let energies = &self.record.energies(sweep)[self.places.clone()];
                        in_eights(values, energies, |_, energy| energy / volume);
                    }
                }
                Gauge::Along(signs) => {
                    for (sweep, values) in rows {
                        self.read_along(sweep, signs, values, overlap);
                    }
                }
                Gauge::Scaled { signs, scale } => {
                    for (sweep, values) in rows {
                        self.read_along(sweep, signs, values, |different| (size - 2.0 * different) * scale);
                    }
                }
                Gauge::Between => {
                    let overlaps =
                        Vec::from_iter((0..self.spins as u32 + 1).map(|count| overlap(count.into())));
                    for (sweep, values) in rows {
                        self.read_between(sweep, &pairs, values, &overlaps);
                    }
                }
            }
            first += members;
        }
    }

    /// The places of the chains whose overlaps are read.
    fn pairs(&self) -> Vec<[usize; 2]> {
        let mut pairs = Vec::with_capacity(self.places.len() * (self.chains_each - 1) / 2);
        for first in self.places.clone().step_by(self.chains_each) {
            pairs.extend(scatter::pairs(self.chains_each).map(|(a, b)| [first + a, first + b]));
        }
        pairs
    }

    /// `value` is given how many of a chain's spins differ from the signs.
    #[inline(always)]
    fn read_along(&self, sweep: usize, signs: &[u64], values: &mut [f64], value: impl Fn(f64) -> f64) {
        for (word, &own) in signs.iter().enumerate() {
            let words = &self.record.words(sweep, word)[self.places.clone()];
            in_eights(values, words, |so_far, spins| {
                let different = if word == 0 { 0.0 } else { so_far } + f64::from((spins ^ own).count_ones());
                if word + 1 == signs.len() { value(different) } else { different }
            });
        }
    }

    /// `overlaps` has one for each number of spins that differ.
    #[inline(always)]
    fn read_between(&self, sweep: usize, pairs: &[[usize; 2]], values: &mut [f64], overlaps: &[f64]) {
        let first_words = self.record.words(sweep, 0);
        for (value, &[a, b]) in values.iter_mut().zip(pairs) {
            let mut different = (first_words[a] ^ first_words[b]).count_ones();
            for word in 1..self.spins.div_ceil(64) {
                let words = self.record.words(sweep, word);
                different += (words[a] ^ words[b]).count_ones();
            }
            *value = overlaps[different as usize];
        }
    }
}

/// Changes each value by the input at its place. A compiler's own loop would use no vectors for fewer than 32.
#[inline(always)]
fn in_eights<T: Copy>(values: &mut [f64], inputs: &[T], change: impl Fn(f64, T) -> f64) {
    let (eights, rest) = values.as_chunks_mut::<8>();
    let (of_eights, of_rest) = inputs.as_chunks::<8>();
    for (eight, inputs) in eights.iter_mut().zip(of_eights) {
        *eight = each(|place| change(eight[place], inputs[place]));
        keep_loop_scalar();
    }
    for (value, &input) in rest.iter_mut().zip(of_rest) {
        *value = change(*value, input);
        keep_loop_scalar();
    }
}
