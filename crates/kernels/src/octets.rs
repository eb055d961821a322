//! Patterns of signs in their two packings: words with a bit for each site, and octets, where a row has a byte for each
//! site, and bit k of each byte belongs to the row's k-th pattern. A set bit is +1.

use wide::bytemuck::cast;

use crate::bits::bits_where;
use crate::lanes::Words;
use crate::prefetch::fetch;

/// The lowest bit of each byte.
pub(crate) const LOWEST: u64 = u64::MAX / 255;
/// So many ones fit in a byte.
const MOST_ONES: usize = 255;
/// Patterns may lie anywhere, and are fetched this many before their turn.
const AHEAD: usize = 16;

/// Byte k of the word s is that of the site 8k + s.
#[inline(always)]
fn by_site(words: [u64; 8]) -> [u8; 64] {
    let bytes: [[u8; 8]; 8] = cast(words);
    let mut ordered = [0; 64];
    for (site, byte) in ordered.iter_mut().enumerate() {
        *byte = bytes[site % 8][site / 8];
    }
    ordered
}

/// With zeros, if there are fewer.
#[inline(always)]
fn padded<T: Copy + Default>(values: &[T]) -> [T; 64] {
    match values.first_chunk() {
        Some(whole) => *whole,
        None => {
            let mut whole = [T::default(); 64];
            whole[..values.len()].copy_from_slice(values);
            whole
        }
    }
}

kernel! {
    /// Makes a row of octets from the words of up to eight patterns.
    pub fn pack_octets(patterns: &[&[u64]], row: &mut [u8]) {
        for (index, part) in row.chunks_mut(64).enumerate() {
            let mut octets = [0; 8];
            for (bit, words) in (0..8).zip(patterns) {
                let word = words[index];
                for (shift, octets) in octets.iter_mut().enumerate() {
                    *octets |= (word >> shift & LOWEST) << bit;
                }
            }
            match part.first_chunk_mut() {
                Some(whole) => *whole = by_site(octets),
                None => part.copy_from_slice(&by_site(octets)[..part.len()]),
            }
        }
    }
}

kernel! {
    /// The words of one of a row's eight patterns.
    pub fn unpack_octets(row: &[u8], bit: usize) -> Vec<u64>, with R {
        let mask = 1 << (bit % 8);
        let mut words = vec![0; row.len().div_ceil(64)];
        for (word, part) in words.iter_mut().zip(row.chunks(64)) {
            let bytes = padded(part);
            *word = bits_where::<R>(|site| bytes[site] & mask != 0);
        }
        words
    }
}

kernel! {
    /// Words with a bit set for each value above the level.
    pub fn bits_above(values: &[f64], level: f64) -> Vec<u64>, with R {
        let (whole, rest) = values.as_chunks::<64>();
        let mut words = vec![0; values.len().div_ceil(64)];
        for (word, values) in words.iter_mut().zip(whole) {
            *word = bits_where::<R>(|site| values[site] > level);
        }
        for (site, &value) in rest.iter().enumerate() {
            words[whole.len()] |= u64::from(value > level) << site;
        }
        words
    }
}

kernel! {
    /// For each of the first `size` sites, in how many patterns its bit is set.
    pub fn count_ups(patterns: &[&[u64]], size: usize) -> Vec<u32>, with R {
        let lowest = Words::<R>::load(&[LOWEST; 8]);
        let mut counts = vec![0; size];
        for (index, counts) in counts.chunks_mut(512).enumerate() {
            // The last eight words overlap those before them, so that they too take one load.
            let first = (8 * index).min(size.div_ceil(64).saturating_sub(8));
            for patterns in patterns.chunks(MOST_ONES) {
                let mut partial = [Words::<R>::load(&[0; 8]); 8];
                for (place, words) in patterns.iter().enumerate() {
                    if let Some(later) = patterns.get(place + AHEAD) {
                        fetch(later.as_ptr().wrapping_add(first), 16);
                    }
                    let words = &words[first..];
                    let eight = match words.first_chunk::<8>() {
                        Some(eight) => Words::<R>::load(eight),
                        None => {
                            let padded: [u64; 8] = std::array::from_fn(|word| *words.get(word).unwrap_or(&0));
                            Words::<R>::load(&padded)
                        }
                    };
                    for (shift, sums) in (0..8).zip(&mut partial) {
                        *sums = sums.add(eight.shift_right(shift).and(lowest));
                    }
                }
                let mut by_shift = [[0; 64]; 8];
                for (bytes, sums) in by_shift.iter_mut().zip(partial) {
                    sums.store(bytes);
                }
                for (site, count) in (512 * index - 64 * first..).zip(counts.iter_mut()) {
                    *count += u32::from(by_shift[site % 8][site / 8 % 64]);
                }
            }
        }
        counts
    }
}

kernel! {
    /// Adds ±`value` to each sum, with + where its bit is set. There are 64 sums for each word.
    pub fn add_signed(signs: &[u64], value: i64, sums: &mut [i64]) {
        for (sums, word) in sums.as_chunks_mut::<64>().0.iter_mut().zip(signs) {
            for (site, sum) in sums.iter_mut().enumerate() {
                *sum = sum.wrapping_add(if word & 1 << site != 0 { value } else { value.wrapping_neg() });
            }
        }
    }
}

kernel! {
    /// For each pattern of a row of octets, the sites at which it differs from the same bit of `masks`.
    pub fn octet_differences(row: &[u8], masks: &[u8]) -> [u32; 8], with R {
        let lowest = Words::<R>::load(&[LOWEST; 8]);
        let mut counts = [0; 8];
        for (row, masks) in row.chunks(64 * MOST_ONES).zip(masks.chunks(64 * MOST_ONES)) {
            let mut partial = [Words::<R>::load(&[0; 8]); 8];
            for (octets, masks) in row.chunks(64).zip(masks.chunks(64)) {
                let different = Words::<R>::load(&cast(padded(octets))).xor(Words::load(&cast(padded(masks))));
                for (bit, sums) in (0..8).zip(&mut partial) {
                    *sums = sums.add(different.shift_right(bit).and(lowest));
                }
            }
            for (count, sums) in counts.iter_mut().zip(partial) {
                let mut bytes = [0; 64];
                sums.store(&mut bytes);
                *count += bytes.iter().map(|&byte| u32::from(byte)).sum::<u32>();
            }
        }
        counts
    }
}

kernel! {
    /// Adds to each site's sum the weights of those of a row's eight patterns in which its bit is set.
    pub fn add_octet_weights(row: &[u8], weights: [i32; 8], sums: &mut [i32]) {
        for (sum, &octet) in sums.iter_mut().zip(row) {
            for (bit, weight) in weights.into_iter().enumerate() {
                *sum = sum.wrapping_add(if i32::from(octet) & 1 << bit != 0 { weight } else { 0 });
            }
        }
    }
}
