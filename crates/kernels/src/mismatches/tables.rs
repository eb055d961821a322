//! One byte shuffle compares four bits of two columns of `a` with a whole register of `b`'s columns.

use std::ops::Range;

use super::Columns;
use crate::register::Register;

/// Nibbles summed in bytes before they are spilled: 60 × 4 < 256.
const STEPS: usize = 60;
/// Columns of `a` are taken in pairs, this many at a time.
const PAIRS: usize = 128;
/// Rows summed in 16 bits.
const MOST_ROWS: usize = 8160;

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

/// Hands `add` each column of `a` with its mismatches against `b`'s, once for every so many rows.
///
/// # Safety
/// The processor must have `R`'s instruction set.
#[inline(always)]
pub(super) unsafe fn count<R: Register>(a: Columns, b: Columns, mut add: impl FnMut(usize, &[u16])) {
    let (rows, padded) = (a.rows(), b.count.next_multiple_of(R::BYTES));
    for first in (0..a.count).step_by(2 * PAIRS).filter(|_| b.count > 0) {
        let a = a.part(first, 2 * PAIRS);
        for row in (0..rows).step_by(MOST_ROWS) {
            // SAFETY: the caller's promise.
            let sums = unsafe { sums::<R>(a, b, row..rows.min(row + MOST_ROWS)) };
            for (column, sums) in sums.chunks_exact(padded).take(a.count).enumerate() {
                add(first + column, &sums[..b.count]);
            }
        }
    }
}

/// # Safety
/// The processor must have `R`'s instruction set.
#[inline(always)]
unsafe fn sums<R: Register>(a: Columns, b: Columns, rows: Range<usize>) -> Vec<u16> {
    let (half, padded) = (a.count.div_ceil(2), b.count.next_multiple_of(R::BYTES));
    // No length below can wrap around.
    assert!(half <= PAIRS && padded <= usize::MAX / (2 * PAIRS));
    let mut sums = vec![0_u16; 2 * half * padded];
    let (mut pairs, mut nibbles) = (vec![[0_u8; PAIRS]; STEPS], vec![0_u8; STEPS * padded]);
    for first in rows.clone().step_by(STEPS / 2) {
        let now = first..rows.end.min(first + STEPS / 2);
        let used = 2 * now.len();
        pairs[used..].fill([0; PAIRS]);
        nibbles[used * padded..].fill(0);
        for ((row, [low, high]), nibbles) in
            now.zip(pairs.as_chunks_mut().0).zip(nibbles.chunks_exact_mut(2 * padded))
        {
            // SAFETY: the caller has `R`. `low` and `high` hold `PAIRS` bytes, which is at least `half`, and
            // `nibbles` twice `padded`. Both numbers are whole registers.
            unsafe {
                let (lows, highs) = (R::splat(15), R::splat(-16));
                for column in (0..half).step_by(R::BYTES) {
                    let (x, y) = (a.load::<R>(row, column), a.load::<R>(row, half + column));
                    x.and(lows).or(y.shift_left(4).and(highs)).store(low.as_mut_ptr().add(column));
                    x.shift_right(4).and(lows).or(y.and(highs)).store(high.as_mut_ptr().add(column));
                }
                for column in (0..padded).step_by(R::BYTES) {
                    let bytes = b.load::<R>(row, column);
                    bytes.and(lows).store(nibbles.as_mut_ptr().add(column));
                    bytes.shift_right(4).and(lows).store(nibbles.as_mut_ptr().add(padded + column));
                }
            }
        }
        let steps = used.next_multiple_of(3);
        let (pairs, nibbles) = (pairs[..steps].as_chunks().0, &nibbles[..steps * padded]);
        let mut first = 0;
        while first < padded {
            // SAFETY: the caller's promise.
            first += unsafe {
                match (padded - first) / R::BYTES {
                    1 => tile::<R, 1>(pairs, nibbles, padded, first, &mut sums),
                    2 => tile::<R, 2>(pairs, nibbles, padded, first, &mut sums),
                    4 if R::BYTES == 64 => tile::<R, 2>(pairs, nibbles, padded, first, &mut sums),
                    left if R::BYTES == 64 || matches!(left, 3 | 5 | 6) => {
                        tile::<R, 3>(pairs, nibbles, padded, first, &mut sums)
                    }
                    _ => tile::<R, 4>(pairs, nibbles, padded, first, &mut sums),
                }
            };
        }
    }
    sums
}

/// Every pair of `a`'s columns against `WIDTH` registers of `b`'s, from column `first` on. Returns how many that is.
///
/// # Safety
/// The processor must have `R`'s instruction set.
#[inline(always)]
unsafe fn tile<R: Register, const WIDTH: usize>(
    pairs: &[[[u8; PAIRS]; 3]],
    nibbles: &[u8],
    padded: usize,
    first: usize,
    sums: &mut [u16],
) -> usize {
    let half = sums.len() / padded / 2;
    // Two pairs share each load of `b`, where there are registers for both.
    let shared = if R::BYTES == 64 { half / 2 * 2 } else { 0 };
    // SAFETY: the caller's promise.
    unsafe {
        add_pairs::<R, WIDTH, 2>(pairs, 0..shared, nibbles, padded, first, sums);
        add_pairs::<R, WIDTH, 1>(pairs, shared..half, nibbles, padded, first, sums);
    }
    WIDTH * R::BYTES
}

/// The same for some pairs, `TOGETHER` at a time.
///
/// # Safety
/// The processor must have `R`'s instruction set.
#[inline(always)]
unsafe fn add_pairs<R: Register, const WIDTH: usize, const TOGETHER: usize>(
    pairs: &[[[u8; PAIRS]; 3]],
    wanted: Range<usize>,
    nibbles: &[u8],
    padded: usize,
    first: usize,
    sums: &mut [u16],
) {
    let half = sums.len() / padded / 2;
    assert!(half <= PAIRS && nibbles.len() == 3 * pairs.len() * padded && first + WIDTH * R::BYTES <= padded);
    for pair in wanted.step_by(TOGETHER) {
        assert!(pair < half && pair + TOGETHER <= half);
        // SAFETY: the caller has `R`, and the assertions keep every load and store within its row.
        unsafe {
            let mut both = [[R::splat(0); WIDTH]; TOGETHER];
            let mut second = [[R::splat(0); WIDTH]; TOGETHER];
            let mut row = nibbles.as_ptr().wrapping_add(first);
            for steps in pairs {
                // Three distances of at most 4 still fit in a nibble.
                let mut three = [[R::splat(0); WIDTH]; TOGETHER];
                for step in steps {
                    for (own, three) in three.iter_mut().enumerate() {
                        let table = R::table(&DISTANCES[usize::from(step[pair + own])]);
                        for (part, sum) in three.iter_mut().enumerate() {
                            *sum = sum.add_bytes(table.look_up(R::load(row.add(part * R::BYTES))));
                        }
                    }
                    row = row.wrapping_add(padded);
                }
                for own in 0..TOGETHER {
                    for part in 0..WIDTH {
                        both[own][part] = both[own][part].add_bytes(three[own][part]);
                        second[own][part] = second[own][part].add_bytes(three[own][part].shift_right(4));
                    }
                }
            }
            for own in 0..TOGETHER {
                for part in 0..WIDTH {
                    let sums = sums.as_mut_ptr().add((pair + own) * padded + first + part * R::BYTES);
                    spill(both[own][part], second[own][part], [sums, sums.add(half * padded)]);
                }
            }
        }
    }
}

/// Takes the sums of a pair's two columns apart, and adds them to their 16-bit sums.
///
/// # Safety
/// The processor must have `R`'s instruction set, and each pointer a sum for each byte of a register.
#[inline(always)]
unsafe fn spill<R: Register>(both: R, second: R, sums: [*mut u16; 2]) {
    // SAFETY: the caller's promise.
    unsafe {
        // The shift also moved the next byte's low nibbles in. Modulo 256 they come to 16 times the low
        // nibble of that byte's sum, which is known.
        let seconds = second.sub_bytes(both.shift_right(4).and(R::splat(-16)));
        let firsts = both.sub_bytes(seconds.shift_left(4).and(R::splat(-16)));
        for (sums, bytes) in [(sums[0], firsts), (sums[1], seconds)] {
            let mut spilled = [0_u8; 64];
            bytes.store(spilled.as_mut_ptr());
            // No 16-bit sum overflows, so adding whole words carries nothing across.
            for place in [0, R::BYTES / 2] {
                R::load(sums.add(place))
                    .add_words(R::widen_unsigned(spilled.as_ptr().add(place)))
                    .store(sums.add(place));
            }
        }
    }
}
