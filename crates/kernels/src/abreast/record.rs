//! What chains abreast leave of many sweeps.

use super::across::CHAINS;

/// The chains after each sweep of a stretch and its swaps. It has a row for each sweep, with an entry for each place.
#[derive(Default)]
pub struct Record {
    sweeps: usize,
    places: usize,
    /// Of a row, which has room for whole teams.
    pub(super) stride: usize,
    pub(super) chains: Vec<usize>,
    pub(super) energies: Vec<f64>,
    /// All rows of the first 64 spins, then all of the next.
    pub(super) words: Vec<u64>,
}

impl Record {
    /// Makes room for chains of so many words.
    pub(super) fn begin(&mut self, sweeps: usize, places: usize, words: usize) {
        self.sweeps = sweeps;
        self.places = places;
        self.stride = places.next_multiple_of(CHAINS);
        self.chains.resize(sweeps * self.stride, 0);
        self.energies.resize(sweeps * self.stride, 0.0);
        self.words.resize(words * sweeps * self.stride, 0);
    }

    #[inline(always)]
    pub fn sweeps(&self) -> usize {
        self.sweeps
    }

    /// The index of the chain at each place.
    #[inline(always)]
    pub fn chains(&self, sweep: usize) -> &[usize] {
        &self.chains[sweep * self.stride..][..self.places]
    }

    /// Each one's H.
    #[inline(always)]
    pub fn energies(&self, sweep: usize) -> &[f64] {
        &self.energies[sweep * self.stride..][..self.places]
    }

    /// Brings a bound for each place down to the least H that it had.
    #[inline(always)]
    pub fn lower_to_energies(&self, bounds: &mut [f64]) {
        for (bounds, team) in bounds.chunks_mut(CHAINS).zip(0..) {
            let mut least = [f64::INFINITY; CHAINS];
            for energies in
                self.energies.as_chunks::<CHAINS>().0.iter().skip(team).step_by(self.stride / CHAINS)
            {
                least = std::array::from_fn(|place| {
                    if energies[place] < least[place] { energies[place] } else { least[place] }
                });
                crate::keep_loop_scalar();
            }
            bounds.iter_mut().zip(least).for_each(|(bound, least)| *bound = bound.min(least));
        }
    }

    /// 64 spins of each, with a bit set for each that is up.
    #[inline(always)]
    pub fn words(&self, sweep: usize, word: usize) -> &[u64] {
        &self.words[self.start_of_words(sweep, word)..][..self.places]
    }

    #[inline(always)]
    pub(super) fn start_of_words(&self, sweep: usize, word: usize) -> usize {
        (word * self.sweeps + sweep) * self.stride
    }
}
