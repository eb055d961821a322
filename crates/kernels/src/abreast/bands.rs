//! The couplings of one layer, as chains abreast read them.

use super::across::{BAND, halves};
use crate::matrix::{Entries, with_entries};
use crate::{Isa, Matrix};

/// By bands of the sixteen spins that they act on.
pub struct Bands {
    pub(super) size: usize,
    /// For each band, and then for each pair of the layer: what its two spins add to each field of the band, as two
    /// shorts. What a pair's first spin adds to its second is left out. There is room for whole bands of pairs.
    pub(super) couplings: Vec<[u64; BAND]>,
    /// For each band, what was left out, in the high halves.
    pub(super) within_pairs: Vec<[u64; BAND]>,
}

impl Bands {
    /// With more, a band's change of the energy could overflow.
    pub const MOST_SPINS: usize = 2048;

    /// Row k holds what spin k adds to each field, in 16 bits, and the diagonal is 0.
    pub fn new(isa: Isa, matrix: &Matrix) -> Bands {
        let size = matrix.rows();
        assert!(matrix.columns() == size && size <= Bands::MOST_SPINS && matrix.bound() <= i16::MAX as u32);
        let count = size.div_ceil(2 * BAND);
        let mut couplings = vec![[0; BAND]; count * count * BAND];
        with_entries!(&matrix.entries, entries => interleave(isa, entries, matrix.stride(), count, &mut couplings));
        let mut within_pairs = vec![[0; BAND]; count];
        for pair in 0..size / 2 {
            let own = &mut couplings[pair / BAND * count * BAND + pair][pair % BAND];
            within_pairs[pair / BAND][pair % BAND] = halves(0, (*own >> 32) as i16 as u32);
            *own &= !halves(0, 0xffff);
        }
        Bands { size, couplings, within_pairs }
    }

    /// Of 64 spins.
    #[inline]
    pub fn words(&self) -> usize {
        self.size.div_ceil(64)
    }

    #[inline(always)]
    pub(super) fn count(&self) -> usize {
        self.within_pairs.len()
    }

    /// By the band of the pairs that act on this one.
    #[inline(always)]
    pub(super) fn on_band(&self, band: usize) -> &[[[u64; BAND]; BAND]] {
        &self.couplings.as_chunks().0[band * self.count()..][..self.count()]
    }
}

kernel! {
    fn interleave[T: Copy + Into<i32>](entries: &[T], stride: usize, count: usize, couplings: &mut [[u64; BAND]]) {
        for (spin, row) in entries.chunks_exact(stride.max(1)).enumerate() {
            for (band, entries) in row.as_chunks::<{ 2 * BAND }>().0[..count].iter().enumerate() {
                let pairs: &mut [u32; 2 * BAND] = wide::bytemuck::cast_mut(&mut couplings[band * count * BAND + spin / 2]);
                for (pair, &entry) in pairs.iter_mut().zip(entries) {
                    *pair |= (entry.into() as u32 & 0xffff) << (16 * (spin % 2));
                }
                crate::isa::keep_loop_scalar();
            }
        }
    }
}
