//! Mismatches counted in twos, for processors on which a full adder takes two instructions.
//!
//! Let s be the parity of the mismatches so far, and x, y the next two. Then s + x + y = s' + 2c, where the carry c is
//! their majority, so that the count is twice the carries plus the last parity. But s is the parity of one column's bits
//! XOR that of the other's. So c follows from three bits of each column, whatever came before, and one byte shuffle
//! finds it for 8 columns of `a` and 64 of `b`. Carry-save adders count the results.

use wide::bytemuck::{cast, cast_mut, cast_slice};

use super::Columns;
use crate::adders::add_sixteen;
use crate::lanes::Words;
use crate::register::Register;

/// The rows that are prepared together. They give 16 × 16 carries.
const CHUNK: usize = 64;
/// Of a counter.
const DIGITS: usize = 12;
/// Their carries fit in a counter.
const MOST_ROWS: usize = 15 * CHUNK;
/// The counters of so many columns of `a` and of `b` stay in the cache.
const PANEL: [usize; 2] = [256, 512];

/// Two lines for each nibble of a chunk, made from 64 columns.
#[derive(Clone)]
#[repr(align(64))]
struct Strip([[[u64; 8]; 2]; 2 * CHUNK]);

/// The carries out of the fourth digit of up to four sets of counters, after each four rows of a chunk.
#[repr(align(64))]
struct Sixteens([[[u64; 8]; 4]; 16]);

/// In each digit, bit i of byte k belongs to column i of eight of `a`'s, and column k of 64 of `b`'s.
#[derive(Clone)]
#[repr(align(64))]
struct Counters([[u64; 8]; DIGITS]);

/// Whether there is enough to count to pay for the tables, and for reading the counters.
pub(super) fn are_quicker(a: Columns) -> bool {
    a.count >= 48 && a.rows() >= CHUNK
}

/// Adds to `counts`, which has a row of `b.width` for each column of `a`.
#[inline(always)]
pub(super) fn count<R: Register>(a: Columns, b: Columns, counts: &mut [u32]) {
    for i in (0..a.count).step_by(PANEL[0]) {
        for k in (0..b.count).step_by(PANEL[1]) {
            for row in (0..a.rows()).step_by(MOST_ROWS) {
                let a = a.part(i, PANEL[0]).rows_from(row, MOST_ROWS);
                let b = b.part(k, PANEL[1]).rows_from(row, MOST_ROWS);
                count_panel::<R>(a, b, &mut counts[i * b.width + k..]);
            }
        }
    }
}

#[inline(always)]
fn count_panel<R: Register>(a: Columns, b: Columns, counts: &mut [u32]) {
    let eights = a.count.div_ceil(8);
    let strips = b.count.div_ceil(64);
    let mut counters = vec![Counters([[0; 8]; DIGITS]); strips * eights];
    let mut tables = Strip([[[0; 8]; 2]; 2 * CHUNK]);
    let mut places = vec![tables.clone(); strips];
    let mut sixteens = Sixteens([[[0; 8]; 4]; 16]);
    let mut a_parities = [[0; 64]; PANEL[0] / 64];
    let mut b_parities = [[0; 64]; PANEL[1] / 64];
    for first in (0..a.rows()).step_by(CHUNK) {
        let a = a.rows_from(first, CHUNK);
        let b = b.rows_from(first, CHUNK);
        let steps = 2 * a.rows().next_multiple_of(4);
        sixteens.0[steps / 8..].fill([[0; 8]; 4]);
        for (strip, places) in places.iter_mut().enumerate() {
            prepare::<R, false>(b.part(64 * strip, 64), &mut b_parities[strip], &mut places.0[..steps]);
        }
        for eight in (0..eights).step_by(8) {
            prepare::<R, true>(a.part(8 * eight, 64), &mut a_parities[eight / 8], &mut tables.0[..steps]);
            for (places, counters) in places.iter().zip(counters.chunks_exact_mut(eights)) {
                let (fours, rest) = counters[eight..eights.min(eight + 8)].as_chunks_mut();
                for (four, counters) in fours.iter_mut().enumerate() {
                    add_carries::<R, 4>(&tables, 4 * four, &places.0[..steps], &mut sixteens, counters);
                }
                for (own, counters) in (4 * fours.len()..).zip(rest.as_chunks_mut().0) {
                    add_carries::<R, 1>(&tables, own, &places.0[..steps], &mut sixteens, counters);
                }
            }
        }
    }
    for (i, &own_parity) in a_parities.as_flattened()[..a.count].iter().enumerate() {
        for (strip, counts) in counts[i * b.width..][..b.count].chunks_mut(64).enumerate() {
            let [lows, highs] = counters[strip * eights + i / 8].read::<R>(i % 8);
            let mut sums = [0; 64];
            for (k, sum) in sums.iter_mut().enumerate() {
                let carries = u32::from(lows[k]) + 256 * u32::from(highs[k]);
                *sum = 2 * carries + u32::from((own_parity ^ b_parities[strip][k]) & 1);
            }
            counts.iter_mut().zip(sums).for_each(|(count, sum)| *count += sum);
        }
    }
}

impl Counters {
    /// The low and the high bytes of those of one column of `a`.
    #[inline(always)]
    fn read<R: Register>(&self, column: usize) -> [[u8; 64]; 2] {
        let mut bytes = [[0; 64]; 2];
        for (bytes, digits) in bytes.iter_mut().zip(self.0.chunks(8)) {
            let mut sums = Words::<R>::splat_byte(0);
            for digit in digits.iter().rev() {
                sums = sums
                    .add(sums)
                    .or(Words::load(digit).shift_right(column as i64).and(Words::splat_byte(1)));
            }
            sums.store(bytes);
        }
        bytes
    }
}

/// A table with an entry for each nibble.
macro_rules! by_nibble {
    (|$nibble:ident| $entry:expr) => {{
        let mut table = [0_u8; 16];
        let mut $nibble = 0_u8;
        while $nibble < 16 {
            table[$nibble as usize] = $entry;
            $nibble += 1;
        }
        table
    }};
}

const fn parity(bits: u8) -> u8 {
    bits.count_ones() as u8 % 2
}

/// What one of a nibble's two pairs looks up after an even parity: from the lowest bit up, its x, y and s, and which
/// pair it is.
const fn place(nibble: u8, pair: u8) -> u8 {
    if pair == 0 { nibble % 4 } else { nibble / 4 + 4 * parity(nibble % 4) + 8 }
}

/// The carries of a nibble that follows this parity, against the eight places that have s = 0.
const fn carries(nibble: u8, before: u8) -> u8 {
    let mut carries = 0;
    let mut entry = 0;
    while entry < 8 {
        let different = (place(nibble, entry / 4) ^ (4 * before) ^ (entry % 4)) % 8;
        carries |= (different.count_ones() as u8 / 2) << entry;
        entry += 1;
    }
    carries
}

static PARITIES: [u8; 16] = by_nibble!(|nibble| u8::MAX * parity(nibble));
static PLACES: [[u8; 16]; 2] = [by_nibble!(|nibble| place(nibble, 0)), by_nibble!(|nibble| place(nibble, 1))];
static CARRIES: [[u8; 16]; 2] =
    [by_nibble!(|nibble| carries(nibble, 0)), by_nibble!(|nibble| carries(nibble, 1))];
/// A place with s = 1 has the opposite carry to that with all three bits inverted.
static HAS_PARITY: [u8; 16] = by_nibble!(|place| u8::MAX * (place / 4 % 2));
/// For each place, the entry of [`carries`] that it has, or has the opposite of.
static ENTRIES: [u8; 16] = by_nibble!(|place| place / 8 * 4 + ((place % 4) ^ (3 * (place / 4 % 2))));

/// Makes the tables or the places of each nibble of 64 columns, with zeros past the last row. `parities` has a mask for
/// each column.
#[inline(always)]
fn prepare<R: Register, const ARE_TABLES: bool>(
    columns: Columns,
    parities: &mut [u8; 64],
    steps: &mut [[[u64; 8]; 2]],
) {
    let mut before = Words::<R>::load(&cast(*parities));
    for (row, steps) in steps.as_chunks_mut::<2>().0.iter_mut().enumerate() {
        let bytes = Words::<R>::load(&columns.line(row, 0));
        for (lines, bits) in steps.iter_mut().zip([bytes, bytes.shift_right(4)]) {
            let nibbles = bits.and(Words::splat_byte(15));
            let [first, second] = if ARE_TABLES { tables(nibbles, before) } else { places(nibbles, before) };
            first.store(cast_mut(&mut lines[0]));
            second.store(cast_mut(&mut lines[1]));
            before = before.xor(Words::table(&PARITIES).look_up(nibbles));
        }
    }
    before.store(parities);
}

/// Of the first pair and of the second.
#[inline(always)]
fn places<R: Register>(nibbles: Words<R>, before: Words<R>) -> [Words<R>; 2] {
    let parities = before.and(Words::splat_byte(4));
    [
        Words::table(&PLACES[0]).look_up(nibbles).xor(parities),
        Words::table(&PLACES[1]).look_up(nibbles).xor(parities),
    ]
}

/// For each eight columns, a byte of carries for each of the 16 places. The even eights come first, then the odd.
#[inline(always)]
fn tables<R: Register>(nibbles: Words<R>, before: Words<R>) -> [Words<R>; 2] {
    let after_even = Words::table(&CARRIES[0]).look_up(nibbles);
    let after_odd = Words::table(&CARRIES[1]).look_up(nibbles);
    let mut bits = before.select(after_odd, after_even);
    // Transposes the 8 × 8 bits of each word.
    for (shift, mask) in [(7, 0x00aa_00aa_00aa_00aa), (14, 0x0000_cccc_0000_cccc), (28, 0xf0f0_f0f0)] {
        let swapped = bits.xor(bits.shift_right(shift)).and(Words::load(&[mask; 8]));
        bits = bits.xor_both(swapped, swapped.shift_left(shift));
    }
    let entries = Words::table(&ENTRIES);
    let inverted = Words::table(&HAS_PARITY);
    [bits.look_up(entries).xor(inverted), bits.look_up(entries.or(Words::splat_byte(8))).xor(inverted)]
}

/// Counts a chunk's carries for `N` eights of a strip of tables, from `first` on, which is a multiple of `N`.
#[inline(always)]
fn add_carries<R: Register, const N: usize>(
    tables: &Strip,
    first: usize,
    places: &[[[u64; 8]; 2]],
    sixteens: &mut Sixteens,
    counters: &mut [Counters; N],
) {
    let first = first % 8 / N * N;
    let mut digits = load_digits::<R, N>(counters, 0);
    let groups = tables.0.as_chunks::<8>().0.iter().zip(places.as_chunks::<8>().0);
    for (lines, (tables, places)) in sixteens.0.iter_mut().zip(groups) {
        let carries = add_sixteen(
            &mut digits,
            0,
            #[inline(always)]
            |pair| {
                let mut found = [Words::load(&places[pair / 2][pair % 2]); N];
                for (eight, found) in (first..).zip(&mut found) {
                    let four_tables: &[[u8; 16]] = cast_slice(&tables[pair / 2][eight % 2]);
                    *found = Words::table(&four_tables[eight / 2]).look_up(*found);
                }
                found
            },
        );
        for (line, carries) in lines.iter_mut().zip(carries) {
            carries.store(cast_mut(line));
        }
    }
    store_digits(digits, 0, counters);

    let mut digits = load_digits::<R, N>(counters, 4);
    let mut carries = add_sixteen(
        &mut digits,
        0,
        #[inline(always)]
        |group| {
            let mut carries = [Words::splat_byte(0); N];
            for (carries, line) in carries.iter_mut().zip(&sixteens.0[group]) {
                *carries = Words::load(line);
            }
            carries
        },
    );
    store_digits(digits, 4, counters);

    let mut digits = load_digits::<R, N>(counters, 8);
    for digit in &mut digits {
        for (digit, carries) in digit.iter_mut().zip(&mut carries) {
            *carries = digit.add_bits(*carries, Words::splat_byte(0));
        }
    }
    store_digits(digits, 8, counters);
}

#[inline(always)]
fn load_digits<R: Register, const N: usize>(counters: &[Counters; N], first: usize) -> [[Words<R>; N]; 4] {
    let mut digits = [[Words::splat_byte(0); N]; 4];
    for (place, digit) in digits.iter_mut().enumerate() {
        for (digit, counters) in digit.iter_mut().zip(counters) {
            *digit = Words::load(&counters.0[first + place]);
        }
    }
    digits
}

#[inline(always)]
fn store_digits<R: Register, const N: usize>(
    digits: [[Words<R>; N]; 4],
    first: usize,
    counters: &mut [Counters; N],
) {
    for (place, digit) in digits.iter().enumerate() {
        for (digit, counters) in digit.iter().zip(&mut *counters) {
            digit.store(cast_mut(&mut counters.0[first + place]));
        }
    }
}
