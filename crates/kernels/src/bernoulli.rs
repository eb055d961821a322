//! Random bits, many at a time.

use crate::Lanes;
use crate::lanes::{Generators, Words};

/// The bytes that are drawn together.
pub const PATCH: usize = 1024;

kernel! {
    /// Sets each bit with probability `numerator`/2^`digits`, which is below 1.
    ///
    /// From the last binary digit to the first, AND with fair bits takes a probability p to p/2, and OR to (1 + p)/2.
    pub fn dyadic_bits(lanes: &mut Lanes, numerator: u32, digits: u32, patch: &mut [u8; PATCH]), with R {
        let mut state = Generators::<R>::load(lanes);
        for group in patch.as_chunks_mut::<64>().0 {
            let mut ones = Words::<R>::load(&[0; 8]);
            for digit in 0..digits {
                let fair = state.next();
                ones = if numerator >> digit & 1 == 1 { ones.or(fair) } else { ones.and(fair) };
            }
            ones.store(group);
        }
        state.save(lanes);
    }
}

kernel! {
    /// Gives `value` to `count` bits, each chosen at random whether or not it was chosen before.
    pub fn throw_darts(lanes: &mut Lanes, count: usize, value: bool, patch: &mut [u8; PATCH]), with R {
        const AT_ONCE: usize = 512;
        let (mut state, mut randoms) = (Generators::<R>::load(lanes), [[0; 64]; AT_ONCE / 32]);
        let words = patch.as_chunks_mut::<4>().0;
        for thrown in (0..count).step_by(AT_ONCE) {
            let now = AT_ONCE.min(count - thrown);
            for bytes in &mut randoms[..now.div_ceil(32)] {
                state.next().store(bytes);
            }
            // Two bytes choose one of 256 words and one of its 32 bits.
            for &dart in &randoms.as_flattened().as_chunks::<2>().0[..now] {
                let dart = u32::from(u16::from_le_bytes(dart));
                let (word, bit) = (&mut words[dart as usize >> 8], 1_u32.wrapping_shl(dart));
                let before = u32::from_le_bytes(*word);
                *word = if value { before | bit } else { before & !bit }.to_le_bytes();
            }
        }
        state.save(lanes);
    }
}
