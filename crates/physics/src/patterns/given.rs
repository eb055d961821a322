//! Examples of ±1 that are given rather than drawn.

use std::sync::Arc;

use hebbflow_kernels::{Isa, count_ups, pack_octets};
use hebbflow_model::Spins;

/// One layer's examples, among rows that all samples share.
pub struct SignRows {
    pub rows: Arc<[Spins]>,
    /// By pattern: the numbers of the M rows that train, and then of those that are held out.
    pub chosen: Vec<Vec<usize>>,
}

/// One layer's examples, with what they have in place of a law.
pub(super) struct Given {
    rows: SignRows,
    /// M.
    examples: usize,
    /// [`Self::ups`] of each pattern, unless that takes more memory than its examples do.
    known_ups: Vec<Vec<u32>>,
    /// The majority of each pattern's examples, where a tie gives +1.
    pub archetypes: Vec<Spins>,
    /// r and R: the mean size and the mean square of an entry of a mean example.
    pub quality: f64,
    pub mean_square: f64,
}

impl Given {
    pub fn new(rows: SignRows, examples: usize) -> Given {
        let mut archetypes = Vec::new();
        let mut known_ups = Vec::new();
        let mut sizes = 0;
        let mut squares = 0;
        for chosen in &rows.chosen {
            if let [only] = chosen[..examples] {
                archetypes.push(rows.rows[only].clone());
                sizes += rows.size() as u128;
                squares += rows.size() as u128;
                continue;
            }
            let ups = rows.ups(&chosen[..examples]);
            archetypes.push(Spins::from_fn(ups.len(), |site| 2 * ups[site] as usize >= examples));
            for size in ups.iter().map(|&ups| (2 * ups as usize).abs_diff(examples) as u128) {
                sizes += size;
                squares += size * size;
            }
            known_ups.extend((examples >= u32::BITS as usize).then_some(ups));
        }
        let count = examples as f64;
        let entries = (archetypes.len() * rows.size()) as f64;
        let quality = sizes as f64 / (entries * count);
        let mean_square = squares as f64 / (entries * count * count);
        Given { rows, examples, known_ups, archetypes, quality, mean_square }
    }

    /// Those that are held out follow the M that train.
    pub fn example(&self, pattern: usize, example: usize) -> &Spins {
        &self.rows.rows[self.rows.chosen[pattern][example]]
    }

    pub fn held_out(&self) -> usize {
        self.rows.chosen[0].len() - self.examples
    }

    /// For each site, the examples in which it is up.
    pub fn ups(&self, pattern: usize) -> Vec<u32> {
        match self.known_ups.get(pattern) {
            Some(ups) => ups.clone(),
            None => self.rows.ups(&self.rows.chosen[pattern][..self.examples]),
        }
    }

    /// Packs as many examples as there is room for, from `first` on.
    pub fn write(&self, pattern: usize, first: usize, octets: &mut [u8]) {
        let eights = self.rows.chosen[pattern][first..self.examples].chunks(8);
        for (row, eight) in octets.chunks_exact_mut(self.rows.size()).zip(eights) {
            pack_octets(Isa::active(), &self.rows.words(eight), row);
        }
    }
}

impl SignRows {
    fn size(&self) -> usize {
        self.rows[0].size()
    }

    fn words(&self, numbers: &[usize]) -> Vec<&[u64]> {
        numbers.iter().map(|&number| self.rows[number].words()).collect()
    }

    fn ups(&self, numbers: &[usize]) -> Vec<u32> {
        count_ups(Isa::active(), &self.words(numbers), self.size())
    }
}
