//! Random subsets of given sizes, for many columns at a time.
//!
//! Each column keeps two nested sets, one too small and one too large. Fair bits pick a set between them, which
//! replaces one of the two. A few single bits then make up what the nearer set lacks. No step favours one place over
//! another, so all subsets of the wanted size are equally likely.

use wide::bytemuck::{cast, cast_slice};

use crate::Lanes;
use crate::lanes::{Generators, Words};
use crate::register::Register;

/// The places that a subset is chosen from.
pub const SUBSET_PLACES: usize = 512;
pub(crate) const ROWS: usize = SUBSET_PLACES / 8;
/// After so many, single bits are quicker.
pub(crate) const HALVINGS: usize = 8;
/// The columns that get their single bits together.
pub(crate) const STRETCH: usize = 512;

/// One register of a group of 64 bytes.
type Part<R> = Words<R, false>;

/// Groups of 64 bytes. Shorter rows lie side by side in them.
#[repr(align(64))]
struct Tile([[u64; 8]; ROWS]);

/// The small set is the middle one without the open places, and the large one has them all.
struct Nest {
    middle: Tile,
    open: Tile,
}

/// The columns of a tile for so many, which is a whole part of 64 bytes, and fills eight groups or more.
pub(crate) fn tile_width(columns: usize) -> usize {
    columns.next_power_of_two().max(8)
}

/// Whether bits drawn at random get to the wanted size sooner from the larger set.
#[inline(always)]
pub(crate) fn is_nearer_from_above(small: u32, wanted: u32, large: u32) -> bool {
    (large - wanted) * (SUBSET_PLACES as u32 - small) < (wanted - small) * large
}

kernel! {
    /// Sets `sizes[i]` of the [`SUBSET_PLACES`] bits in column i, and clears the others. `octets` has a byte for each
    /// column in a row. Two sets of generators take turns, since each step of one waits for its last.
    pub fn draw_subsets(lanes: &mut [Lanes; 2], sizes: &[u32], octets: &mut [u8]), with R {
        let largest = sizes.iter().fold(0, |largest, &size| size.max(largest));
        assert!(largest as usize <= SUBSET_PLACES, "a subset is too large");
        assert!(sizes.len().checked_mul(ROWS) == Some(octets.len()), "the octets do not match");
        let mut nest = Nest { middle: Tile([[0; 8]; ROWS]), open: Tile([[0; 8]; ROWS]) };
        // From the last column to the first, so that what a narrow tile writes past its rows' ends is replaced.
        for (stretch, own) in sizes.chunks(STRETCH).enumerate().rev() {
            let octets = &mut octets[STRETCH * stretch..];
            let mut flaws = [[0; 64]; STRETCH / 64];
            for (tile, own) in own.chunks(64).enumerate().rev() {
                let width = tile_width(own.len());
                flaws[tile] = narrow_down::<R>(lanes, &mut nest, own, width);
                write_rows::<R>(&nest.middle, width, sizes.len(), &mut octets[64 * tile..]);
            }
            finish::<R>(&mut lanes[0], &flaws.as_flattened()[..own.len()], sizes.len(), octets);
        }
    }
}

/// Each takes 64 bytes, where there is room for them.
#[inline(always)]
fn write_rows<R: Register>(tile: &Tile, width: usize, stride: usize, octets: &mut [u8]) {
    let bytes: &[u8] = cast_slice(&tile.0);
    for row in 0..ROWS {
        let drawn = &bytes[row * width..];
        let rest = &mut octets[row * stride..];
        match (rest.first_chunk_mut::<64>(), drawn.first_chunk::<64>()) {
            (Some(whole), Some(drawn)) => Words::<R>::load(&cast(*drawn)).store(whole),
            _ => rest.copy_from_slice(&drawn[..rest.len()]),
        }
    }
}

/// `set` where `mask` is set, and else `clear`.
#[inline(always)]
fn select<R: Register>(mask: Part<R>, set: Part<R>, clear: Part<R>) -> Part<R> {
    clear.xor(clear.xor(set).and(mask))
}

/// Leaves the nearer of each column's last two sets in `nest.middle`, and returns its flaw: twice the number of bits by
/// which it is off, plus one if it has too many.
#[inline(always)]
fn narrow_down<R: Register>(
    lanes: &mut [Lanes; 2],
    nest: &mut Nest,
    sizes: &[u32],
    width: usize,
) -> [u16; 64] {
    let groups = (width * ROWS / 64).min(ROWS);
    let mut wanted = [0_i16; 64];
    for repeat in wanted.chunks_exact_mut(width) {
        repeat.iter_mut().zip(sizes).for_each(|(wanted, &size)| *wanted = size as i16);
    }
    let mut small = [0_i16; 64];
    let mut large = [SUBSET_PLACES as i16; 64];
    let mut rises = [0_u8; 64];
    for halving in 0..HALVINGS {
        let mut middle = if halving == 0 {
            halve::<R, true>(lanes, nest, groups, &cast(rises))
        } else {
            halve::<R, false>(lanes, nest, groups, &cast(rises))
        };
        add_up_repeats(&mut middle, width);
        for lane in 0..64 {
            // With a mask, since compilers turn a choice into a branch for each lane.
            let is_small = -i16::from(middle[lane] <= wanted[lane]);
            rises[lane] = is_small as u8;
            small[lane] = small[lane].max(middle[lane] & is_small);
            large[lane] = large[lane].min(middle[lane] | (is_small & i16::MAX));
        }
    }
    let mut takes_large = [0_u8; 64];
    let mut flaws = [0; 64];
    for lane in 0..64 {
        let lacking = (wanted[lane] - small[lane]) as u16;
        let surplus = (large[lane] - wanted[lane]) as u16;
        let is_above = is_nearer_from_above(small[lane] as u32, wanted[lane] as u32, large[lane] as u32);
        takes_large[lane] = if is_above { u8::MAX } else { 0 };
        flaws[lane] = if is_above { 2 * surplus + 1 } else { 2 * lacking };
    }
    for part in 0..64 / R::BYTES {
        let rises = Part::<R>::load_part(&cast(rises), part);
        let takes_large = Part::<R>::load_part(&cast(takes_large), part);
        for group in 0..groups {
            nest.fill::<R, false>(group, part, rises, takes_large);
        }
    }
    flaws
}

impl Nest {
    /// The middle set becomes the small one where `rises`, and else the large one. The places that this leaves open
    /// get `bits`, which makes the new middle set. At first all places are open.
    #[inline(always)]
    fn fill<R: Register, const IS_FIRST: bool>(
        &mut self,
        group: usize,
        part: usize,
        rises: Part<R>,
        bits: Part<R>,
    ) -> Part<R> {
        let mut open = Part::load_part(&[!0; 8], 0);
        let mut middle = bits;
        if !IS_FIRST {
            let before = Part::load_part(&self.middle.0[group], part);
            open = before.xor(rises).and(Part::load_part(&self.open.0[group], part));
            middle = select(open, bits, before);
        }
        open.store_part(&mut self.open.0[group], part);
        middle.store_part(&mut self.middle.0[group], part);
        middle
    }
}

/// Adds two bits to each bit of `sum`, and returns the carries.
#[inline(always)]
fn carry<R: Register>(sum: &mut Part<R>, a: Part<R>, b: Part<R>) -> Part<R> {
    let differ = a.xor(b);
    let carries = select(differ, *sum, a);
    *sum = sum.xor(differ);
    carries
}

/// Of each byte.
#[inline(always)]
fn ones<R: Register>(bits: Part<R>) -> Part<R> {
    if R::HAS_LOOK_UP {
        let table = Part::load_part(&cast([[0_u8, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4]; 4]), 0);
        let lows = Part::load_part(&[u64::MAX / 17; 8], 0);
        return table.look_up(bits.and(lows)).add(table.look_up(bits.shift_right(4).and(lows)));
    }
    let mut sums = bits;
    for (shift, mask) in [(1, u64::MAX / 3), (2, u64::MAX / 5), (4, u64::MAX / 17)] {
        let mask = Part::load_part(&[mask; 8], 0);
        sums = sums.and(mask).add(sums.shift_right(shift).and(mask));
    }
    sums
}

/// Returns the bits that each of the 64 lanes of bytes has in the new middle set.
#[inline(always)]
fn halve<R: Register, const IS_FIRST: bool>(
    lanes: &mut [Lanes; 2],
    nest: &mut Nest,
    groups: usize,
    rises: &[u64; 8],
) -> [i16; 64] {
    let mut all_eights = [0; 8];
    let mut all_rests = [0; 8];
    for part in 0..64 / R::BYTES {
        let mut even = Generators::<R, false>::load_part(&lanes[0], part);
        let mut odd = Generators::<R, false>::load_part(&lanes[1], part);
        let rises = Part::load_part(rises, part);
        let zero = Part::<R>::load_part(&[0; 8], 0);
        // The binary digits of a counter for each bit. Only what overflows them is counted in full.
        let mut digits = [zero; 3];
        let mut eights = zero;
        for eight in 0..groups / 8 {
            let mut fours = [zero; 2];
            for (half, four) in fours.iter_mut().enumerate() {
                let mut twos = [zero; 2];
                for (quarter, two) in twos.iter_mut().enumerate() {
                    let group = 8 * eight + 4 * half + 2 * quarter;
                    let first = nest.fill::<R, IS_FIRST>(group, part, rises, even.next());
                    let second = nest.fill::<R, IS_FIRST>(group + 1, part, rises, odd.next());
                    *two = carry(&mut digits[0], first, second);
                }
                *four = carry(&mut digits[1], twos[0], twos[1]);
            }
            eights = eights.add(ones(carry(&mut digits[2], fours[0], fours[1])));
        }
        even.save_part(&mut lanes[0], part);
        odd.save_part(&mut lanes[1], part);
        eights.store_part(&mut all_eights, part);
        let rests = ones(digits[0]).add(ones(digits[1]).shift_left(1)).add(ones(digits[2]).shift_left(2));
        rests.store_part(&mut all_rests, part);
    }
    let eights: [u8; 64] = cast(all_eights);
    let rests: [u8; 64] = cast(all_rests);
    let mut counts = [0; 64];
    for (lane, count) in counts.iter_mut().enumerate() {
        *count = 8 * i16::from(eights[lane]) + i16::from(rests[lane]);
    }
    counts
}

/// Gives each lane the total of all that hold its column.
#[inline(always)]
fn add_up_repeats(counts: &mut [i16; 64], width: usize) {
    match width {
        8 => add_up::<8>(counts),
        16 => add_up::<16>(counts),
        32 => add_up::<32>(counts),
        _ => {}
    }
}

#[inline(always)]
fn add_up<const WIDTH: usize>(counts: &mut [i16; 64]) {
    let repeats = counts.as_chunks_mut::<WIDTH>().0;
    let mut totals = [0; WIDTH];
    for repeat in &*repeats {
        totals.iter_mut().zip(repeat).for_each(|(total, count)| *total += count);
    }
    repeats.fill(totals);
}

/// In each round, every unfinished column looks at one random bit, and flips it if that brings it nearer.
#[inline(always)]
fn finish<R: Register>(lanes: &mut Lanes, flaws: &[u16], stride: usize, octets: &mut [u8]) {
    // An entry has its column in the lowest bits, and then its flaw.
    const TOO_MANY: u32 = STRETCH as u32;
    const ONE_OFF: u32 = 2 * TOO_MANY;
    let mut lists = [[0_u32; STRETCH]; 2];
    let [mut unfinished, mut next] = lists.each_mut();
    let mut count = 0;
    for (column, &flaw) in (0..).zip(flaws) {
        unfinished[count % STRETCH] = column + TOO_MANY * u32::from(flaw);
        count += usize::from(flaw > 1);
    }
    let mut state = Generators::<R>::load(lanes);
    let mut randoms = [[0; 64]; STRETCH / 32];
    while count > 0 {
        for bytes in &mut randoms[..count.div_ceil(32)] {
            state.next().store(bytes);
        }
        let mut kept = 0;
        for (&entry, &random) in unfinished[..count].iter().zip(randoms.as_flattened().as_chunks::<2>().0) {
            let place = usize::from(u16::from_le_bytes(random)) % SUBSET_PLACES;
            let byte = &mut octets[place / 8 * stride + entry as usize % STRETCH];
            let hit = !((u32::from(*byte) >> (place % 8)) ^ (entry / TOO_MANY)) & 1;
            *byte ^= (hit << (place % 8)) as u8;
            let entry = entry - ONE_OFF * hit;
            next[kept % STRETCH] = entry;
            kept += usize::from(entry >= ONE_OFF);
        }
        std::mem::swap(&mut unfinished, &mut next);
        count = kept;
    }
    state.save(lanes);
}
