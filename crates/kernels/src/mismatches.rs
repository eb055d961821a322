//! The product of two bit matrices: how examples become unsupervised couplings.

use std::ops::Range;

#[cfg(target_arch = "x86_64")]
use crate::register::Register;

kernel! {
    /// Adds to `counts[i][k]` the number of bits in which column `columns.start + i` of `a` and column k
    /// of `b` differ. Both hold rows of bytes, `a_width` and `b_width` long.
    pub fn count_mismatches(
        a: &[u8], a_width: usize, columns: Range<usize>, b: &[u8], b_width: usize, counts: &mut [u32],
    ) {
        by_words(a, a_width, columns, b, b_width, counts)
    } with R {
        for (first, counts) in columns.clone().step_by(2 * tables::PAIRS).zip(counts.chunks_mut(2 * tables::PAIRS * b_width)) {
            for (a, b) in a.chunks(tables::MOST_ROWS * a_width).zip(b.chunks(tables::MOST_ROWS * b_width)) {
                // SAFETY: `R` is this function's instruction set.
                unsafe { tables::count::<R>(a, a_width, first..columns.end.min(first + 2 * tables::PAIRS), b, b_width, counts) }
            }
        }
    }
}

/// XOR and popcount, on 64 rows of each column at a time.
fn by_words(a: &[u8], a_width: usize, columns: Range<usize>, b: &[u8], b_width: usize, counts: &mut [u32]) {
    let gather = |rows: &[u8], width: usize| {
        let mut gathered = vec![[0_u64; 8]; width];
        for (index, row) in rows.chunks_exact(width).enumerate() {
            for (words, &byte) in gathered.iter_mut().zip(row) {
                words[index / 8] |= u64::from(byte) << (index % 8 * 8);
            }
        }
        gathered
    };
    for (a, b) in a.chunks(64 * a_width).zip(b.chunks(64 * b_width)) {
        let (a, b) = (gather(a, a_width), gather(b, b_width));
        for (a, counts) in a[columns.clone()].iter().zip(counts.chunks_exact_mut(b_width)) {
            for (b, count) in b.iter().zip(counts) {
                *count += a.iter().zip(b).map(|(a, b)| (a ^ b).count_ones()).sum::<u32>();
            }
        }
    }
}

/// One byte shuffle compares four bits of two columns of `a` with a whole register of `b`'s columns.
#[cfg(target_arch = "x86_64")]
mod tables {
    use super::*;

    /// Nibbles summed in bytes before they are spilled: 60 × 4 < 256.
    const STEPS: usize = 60;
    /// Columns of `a` are taken in pairs, this many at a time.
    pub const PAIRS: usize = 128;
    /// Rows summed in 16 bits.
    pub const MOST_ROWS: usize = 8160;

    /// For the nibbles x and y, at x + 16y: how far each nibble is from x, plus 16 times how far from y.
    static DISTANCES: [[u8; 16]; 256] = {
        let mut tables = [[0; 16]; 256];
        let mut index = 0_usize;
        while index < 256 * 16 {
            let (pair, nibble) = (index / 16, index % 16);
            tables[pair][nibble] =
                (((pair % 16) ^ nibble).count_ones() + 16 * ((pair / 16) ^ nibble).count_ones()) as u8;
            index += 1;
        }
        tables
    };

    /// # Safety
    /// The processor must have `R`'s instruction set.
    #[inline(always)]
    pub unsafe fn count<R: Register>(
        a: &[u8],
        a_width: usize,
        columns: Range<usize>,
        b: &[u8],
        b_width: usize,
        counts: &mut [u32],
    ) {
        let (half, padded) = (columns.len().div_ceil(2), b_width.next_multiple_of(R::BYTES));
        let mut sums = vec![0_u16; 2 * half * padded];
        let (mut pairs, mut nibbles) = (vec![[0_u8; PAIRS]; STEPS], vec![0_u8; STEPS * padded]);
        for (a, b) in a.chunks(STEPS / 2 * a_width).zip(b.chunks(STEPS / 2 * b_width)) {
            let used = 2 * (a.len() / a_width);
            pairs[used..].fill([0; PAIRS]);
            nibbles[used * padded..].fill(0);
            for (row, [low, high]) in a.chunks_exact(a_width).zip(pairs.as_chunks_mut().0) {
                let (mut x, mut y) = ([0; PAIRS], [0; PAIRS]);
                x[..half].copy_from_slice(&row[columns.start..][..half]);
                y[..columns.len() - half].copy_from_slice(&row[columns.start + half..columns.end]);
                for pair in 0..PAIRS {
                    (low[pair], high[pair]) = (x[pair] & 15 | y[pair] << 4, x[pair] >> 4 | y[pair] & 0xf0);
                }
            }
            for (row, nibbles) in b.chunks_exact(b_width).zip(nibbles.chunks_exact_mut(2 * padded)) {
                let (low, high) = nibbles.split_at_mut(padded);
                low[..b_width].copy_from_slice(row);
                for (low, high) in low.chunks_exact_mut(R::BYTES).zip(high.chunks_exact_mut(R::BYTES)) {
                    // SAFETY: the caller's promise, and both are one register long.
                    unsafe {
                        let bytes = R::load(low.as_ptr());
                        bytes.and(R::splat(15)).store(low.as_mut_ptr());
                        bytes.shift_right(4).and(R::splat(15)).store(high.as_mut_ptr());
                    }
                }
            }
            let steps = used.next_multiple_of(3);
            let (pairs, nibbles) = (pairs[..steps].as_chunks().0, &nibbles[..steps * padded]);
            for first in (0..padded).step_by(4 * R::BYTES) {
                // SAFETY: the caller's promise.
                unsafe {
                    match (padded - first) / R::BYTES {
                        1 => tile::<R, 1>(pairs, nibbles, padded, first, &mut sums),
                        2 => tile::<R, 2>(pairs, nibbles, padded, first, &mut sums),
                        3 => tile::<R, 3>(pairs, nibbles, padded, first, &mut sums),
                        _ => tile::<R, 4>(pairs, nibbles, padded, first, &mut sums),
                    }
                }
            }
        }
        for (counts, sums) in
            counts.chunks_exact_mut(b_width).zip(sums.chunks_exact(padded)).take(columns.len())
        {
            for (count, &sum) in counts.iter_mut().zip(sums) {
                *count += u32::from(sum);
            }
        }
    }

    /// Every pair of `a`'s columns against `WIDTH` registers of `b`'s, from column `first` on.
    #[inline(always)]
    unsafe fn tile<R: Register, const WIDTH: usize>(
        pairs: &[[[u8; PAIRS]; 3]],
        nibbles: &[u8],
        padded: usize,
        first: usize,
        sums: &mut [u16],
    ) {
        let half = sums.len() / padded / 2;
        assert!(
            half <= PAIRS && nibbles.len() == 3 * pairs.len() * padded && first + WIDTH * R::BYTES <= padded
        );
        for pair in 0..half {
            // SAFETY: the assertion keeps every load and store within its row.
            unsafe {
                let (mut both, mut second) = ([R::splat(0); WIDTH], [R::splat(0); WIDTH]);
                let mut row = nibbles.as_ptr().wrapping_add(first);
                for steps in pairs {
                    // Three distances of at most 4 still fit in a nibble.
                    let mut three = [R::splat(0); WIDTH];
                    for step in steps {
                        let table = R::table(&DISTANCES[usize::from(step[pair])]);
                        for (part, sum) in three.iter_mut().enumerate() {
                            *sum = sum.add_bytes(table.look_up(R::load(row.add(part * R::BYTES))));
                        }
                        row = row.wrapping_add(padded);
                    }
                    for part in 0..WIDTH {
                        both[part] = both[part].add_bytes(three[part]);
                        second[part] = second[part].add_bytes(three[part].shift_right(4));
                    }
                }
                for part in 0..WIDTH {
                    // The shift also moved the next byte's low nibbles in. Modulo 256 they come to 16 times the low
                    // nibble of that byte's sum, which is known.
                    let seconds = second[part].sub_bytes(both[part].shift_right(4).and(R::splat(-16)));
                    let firsts = both[part].sub_bytes(seconds.shift_left(4).and(R::splat(-16)));
                    for (column, bytes) in [(pair, firsts), (half + pair, seconds)] {
                        let mut spilled = [0_u8; 64];
                        bytes.store(spilled.as_mut_ptr());
                        // No 16-bit sum overflows, so adding whole words carries nothing across.
                        let sums = sums.as_mut_ptr().add(column * padded + first + part * R::BYTES);
                        for place in [0, R::BYTES / 2] {
                            R::load(sums.add(place))
                                .add_words(R::widen_unsigned(spilled.as_ptr().add(place)))
                                .store(sums.add(place));
                        }
                    }
                }
            }
        }
    }
}
