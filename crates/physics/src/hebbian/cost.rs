//! What learning costs: roughly the seconds, and the peak bytes.

use hebbflow_kernels::{Matrix, Multiplier, Screen};
use hebbflow_model::Rule;

use super::Learning;
use super::dilution::ordered_pairs;
use crate::pairwise::bytes_of_multiplied_out;
use crate::patterns::{BLOCK, BLOCKS_OF_A_RUN, PLAIN_BLOCKS};

/// Of starting a random stream.
const STREAM_SECONDS: f64 = 3e-7;
/// Of drawing an entry of an example.
const BIT_SECONDS: f64 = 3e-11;
/// Of a site's total in a span and one halving, which each doubling of M adds to a sum.
const LEVEL_SECONDS: f64 = 2e-9;
/// A search builds dense couplings from those of its last probe, which saves about so many times the work.
const GAIN_OF_RELEARNING: f64 = 4.0;

impl Learning {
    /// Of building.
    pub fn cost(&self) -> (f64, f64) {
        let spins = self.spins();
        if self.dreaming > 0.0 {
            let patterns = self.patterns.count as f64;
            let order = patterns.min(spins);
            let products = order * (spins * spins + spins * patterns + order * order / 3.0) / 2.0;
            let squares = (spins + order) * (spins + order);
            let beyond = spins * (patterns - order);
            let seconds = self.drawing_seconds() + products * 2.5e-11 + squares * 3e-9 + beyond * 1e-9;
            return (seconds, squares * 14.0 + beyond * 6.0);
        }
        if self.factors().is_some() {
            return self.cost_with_copies();
        }
        let entries = spins * self.row_length();
        let examples = self.patterns.count as f64 * self.examples().next_multiple_of(8) as f64;
        (self.drawing_seconds() + entries * (examples * 4e-13 + 2e-9), entries * 12.0 + spins * 2e3)
    }

    /// Of [`super::learn_as_factors`], if that needs less memory.
    pub fn cost_as_factors(&self) -> Option<(f64, f64)> {
        let is_possible = self.dreaming == 0.0 && self.has_room_for_weights();
        is_possible.then(|| self.cost_with_copies()).filter(|&(_, bytes)| bytes < self.cost().1)
    }

    fn cost_with_copies(&self) -> (f64, f64) {
        let (seconds, bytes) = self.cost_of_factors();
        (seconds, bytes + self.bytes_of_copies())
    }

    /// Of building the factors, whether or not they are the quickest to sweep.
    pub(super) fn cost_of_factors(&self) -> (f64, f64) {
        let factors = self.patterns.count * self.repeats();
        let entries = self.spins() * factors as f64;
        let bound = self.factor_bound() as u32;
        let is_screened = self.sizes.len() > 1 && Screen::may_suit(factors, bound);
        let entry_bytes = Matrix::entry_bytes(bound) + usize::from(is_screened);
        let seconds = self.drawing_seconds() + entries * if self.has_sign_factors() { 2e-10 } else { 1.5e-9 };
        let keeps_archetypes = self.rule == Rule::Storage && self.has_sign_factors();
        let kept =
            if keeps_archetypes { entries / 8.0 + 48.0 * (factors * self.sizes.len()) as f64 } else { 0.0 };
        (seconds, entries * entry_bytes as f64 + kept + self.spins() * 2e3)
    }

    /// Of what sweeps may make of the factors, once for all threads: a packed copy, and the dense matrix.
    fn bytes_of_copies(&self) -> f64 {
        let factors = self.patterns.count * self.repeats();
        let bound = self.factor_bound() as u32;
        let packed: f64 =
            self.sizes.iter().map(|&size| Multiplier::packed_bytes(size, factors, bound) as f64).sum();
        let of_factors = self.spins() * factors as f64 * Matrix::entry_bytes(bound) as f64;
        let dense_bound = self.strengths.iter().map(|&(a, b, _)| self.entry_bound(a, b)).fold(0.0, f64::max);
        packed + bytes_of_multiplied_out(ordered_pairs(self), dense_bound as u128, of_factors).unwrap_or(0.0)
    }

    /// Of so many single steps without building, if that is the quicker way or memory is short.
    pub fn cost_of_steps(&self, steps: usize, lacks_memory: bool) -> Option<(f64, f64)> {
        let entries = self.spins() * self.patterns.count as f64;
        let seconds_of_an_entry = match (self.is_counted(), self.has_sign_factors()) {
            (true, _) => 5e-10 + self.examples().next_multiple_of(8) as f64 * 2e-11,
            (false, true) => 3e-11,
            (false, false) => self.repeats() as f64 * 1e-9,
        };
        let seconds = self.drawing_seconds() + steps as f64 * entries * seconds_of_an_entry;
        let rival = self.cost().0 / if self.factors().is_none() { GAIN_OF_RELEARNING } else { 1.0 };
        (self.can_stay_unbuilt() && (lacks_memory || seconds < rival))
            .then(|| (seconds, self.spins() * (BLOCKS_OF_A_RUN * BLOCK / 8) as f64))
    }

    fn spins(&self) -> f64 {
        self.sizes.iter().sum::<usize>() as f64
    }

    pub(super) fn has_sign_factors(&self) -> bool {
        self.patterns.are_signs && self.rule != Rule::Supervised
    }

    /// Of all that the rule reads.
    fn drawing_seconds(&self) -> f64 {
        let examples = self.examples().next_multiple_of(8) as f64;
        let blocks = (examples / BLOCK as f64).max(1.0);
        let (streams, seconds_of_a_site) = match self.rule {
            // Archetypes are seeded several at a time.
            Rule::Storage => (0.4, 0.0),
            Rule::Unsupervised => (1.0 + blocks.min(2.0) + blocks / 2.0, examples * BIT_SECONDS),
            Rule::Supervised => {
                let levels = libm::log2(blocks);
                let drawn = examples.min(((PLAIN_BLOCKS + 1) * BLOCK) as f64);
                (2.0 + levels / 2.0, drawn * BIT_SECONDS + levels * LEVEL_SECONDS)
            }
        };
        let of_a_pattern =
            self.sizes.len() as f64 * streams * STREAM_SECONDS + self.spins() * seconds_of_a_site;
        self.patterns.count as f64 * of_a_pattern
    }
}
