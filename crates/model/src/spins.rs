use hebbflow_kernels::{Isa, count_differences, list_bits};

use crate::Stream;

/// Spins ±1, a bit each, set for +1. Bits past the end are clear.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Spins {
    words: Vec<u64>,
    size: usize,
}

/// The spins that turned up, and those that turned down.
#[derive(Default)]
pub struct Flips {
    pub up: Vec<u32>,
    pub down: Vec<u32>,
}

impl Flips {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.up.is_empty() && self.down.is_empty()
    }

    /// Becomes the difference between two states of the spins from `first` on.
    pub fn between(&mut self, before: &[u64], after: &[u64], first: usize) {
        list_bits(Isa::active(), after, before, first as u32, &mut self.up);
        list_bits(Isa::active(), before, after, first as u32, &mut self.down);
    }
}

impl Spins {
    pub fn from_fn(size: usize, mut is_up: impl FnMut(usize) -> bool) -> Spins {
        let mut words = vec![0; size.div_ceil(64)];
        for index in 0..size {
            words[index / 64] |= u64::from(is_up(index)) << (index % 64);
        }
        Spins { words, size }
    }

    /// From a word for each 64 spins.
    pub fn from_words(size: usize, words: Vec<u64>) -> Spins {
        assert_eq!(words.len(), size.div_ceil(64), "the words do not match the spins");
        let mut spins = Spins { words, size };
        spins.edit(|_| {});
        spins
    }

    pub fn random(size: usize, stream: &mut Stream) -> Spins {
        let mut spins = Spins { words: vec![0; size.div_ceil(64)], size };
        spins.edit(|words| words.fill_with(|| stream.word()));
        spins
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.size
    }

    #[inline]
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    #[inline]
    pub fn edit(&mut self, change: impl FnOnce(&mut [u64])) {
        change(&mut self.words);
        if !self.size.is_multiple_of(64) {
            self.words[self.size / 64] &= (1 << (self.size % 64)) - 1;
        }
    }

    /// Replaces 64 spins. No bit past the end may be set.
    #[inline]
    pub fn set_word(&mut self, index: usize, word: u64) {
        debug_assert!(index < self.size / 64 || word >> (self.size % 64) == 0);
        self.words[index] = word;
    }

    #[inline]
    pub fn is_up(&self, index: usize) -> bool {
        self.words[index / 64] >> (index % 64) & 1 == 1
    }

    #[inline]
    pub fn sign(&self, index: usize) -> i32 {
        2 * i32::from(self.is_up(index)) - 1
    }

    #[inline]
    pub fn flip(&mut self, index: usize) {
        self.words[index / 64] ^= 1 << (index % 64);
    }

    /// A byte for each spin: all ones for +1, zero for −1.
    pub fn masks(&self) -> Vec<u8> {
        let spread = |byte: u8| {
            let bits = (u64::from(byte) * 0x0101_0101_0101_0101) & 0x8040_2010_0804_0201;
            ((((bits + 0x7f7f_7f7f_7f7f_7f7f) >> 7) & 0x0101_0101_0101_0101) * 255).to_le_bytes()
        };
        let eights: Vec<_> = self.words.iter().map(|word| word.to_le_bytes().map(spread)).collect();
        let mut masks = eights.into_flattened().into_flattened();
        masks.truncate(self.size);
        masks
    }

    pub fn signs(&self) -> Vec<i32> {
        self.masks().into_iter().map(|mask| i32::from(mask & 2) - 1).collect()
    }

    /// The spins that are up and those that are down, as if each had just turned so from zero.
    pub fn sides(&self) -> Flips {
        let mut flips = Flips::default();
        flips.between(&self.opposite().words, &self.words, 0);
        flips
    }

    pub fn opposite(&self) -> Spins {
        let mut opposite = self.clone();
        opposite.edit(|words| words.iter_mut().for_each(|word| *word = !*word));
        opposite
    }

    /// Σ σᵢ.
    pub fn total(&self) -> i32 {
        2 * self.words.iter().map(|word| word.count_ones() as i32).sum::<i32>() - self.size as i32
    }

    /// Σ σᵢσ'ᵢ.
    #[inline(always)]
    pub fn product(&self, other: &Spins) -> f64 {
        let different = match (&self.words[..], &other.words[..]) {
            // It would not repay the call.
            ([own], [others]) => u64::from((own ^ others).count_ones()),
            (own, others) => count_differences(Isa::active(), own, others),
        };
        (self.size as i64 - 2 * different as i64) as f64
    }

    /// Σ σᵢσ'ᵢ / N.
    #[inline(always)]
    pub fn overlap(&self, other: &Spins) -> f64 {
        self.product(other) / self.size as f64
    }

    /// round(N(1 − `overlap`)/2).
    pub fn flips_for(size: usize, overlap: f64) -> usize {
        libm::round(size as f64 * (1.0 - overlap) / 2.0) as usize
    }

    /// Flips random spins down to an overlap. A lower overlap flips the same ones and more.
    pub fn corrupted(mut self, overlap: f64, stream: &mut Stream) -> Spins {
        let count = Spins::flips_for(self.size, overlap);
        let mut sites: Vec<u32> = (0..self.size as u32).collect();
        stream.choose(&mut sites, count);
        sites[..count].iter().for_each(|&site| self.flip(site as usize));
        self
    }
}
