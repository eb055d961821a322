//! Random subsets of given sizes, for many columns at a time.
//!
//! Each column keeps two nested sets, one too small and one too large. Fair bits pick a set between them, which
//! replaces one of the two. A few single bits then make up what the nearer set lacks. No step favours one place over
//! another, so all subsets of the wanted size are equally likely.

use wide::bytemuck::{cast, cast_slice};

use crate::Lanes;
use crate::adders::add_eight;
use crate::lanes::{Generators, Words};
use crate::register::Register;

/// The places that a subset is chosen from. A random byte picks one.
pub const SUBSET_PLACES: usize = 256;
pub(crate) const ROWS: usize = SUBSET_PLACES / 8;
/// After so many, single bits are quicker.
pub(crate) const HALVINGS: usize = 8;
/// The columns that take each step together, so that one tile's halving need not wait for its last count.
pub(crate) const STRETCH: usize = 256;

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

/// The sizes of the sets in each lane of a tile.
#[repr(align(64))]
struct Bracket {
    wanted: [i16; 64],
    small: [i16; 64],
    large: [i16; 64],
    /// A mask of the lanes whose middle set is not too large.
    rises: [u8; 64],
}

/// What [`draw_subsets`] works in, which takes a while to clear. Nothing in it outlasts a call.
pub struct SubsetScratch {
    tiles: [(Nest, Bracket); STRETCH / 64],
    /// An entry for each column: its number, plus [`ONE_OFF`] for each bit by which it is off, plus [`TOO_MANY`] if
    /// that is a surplus.
    flaws: [u32; STRETCH],
}

const TOO_MANY: u32 = STRETCH as u32;
const ONE_OFF: u32 = 2 * TOO_MANY;

impl Default for SubsetScratch {
    #[inline]
    fn default() -> SubsetScratch {
        const NEST: Nest = Nest { middle: Tile([[0; 8]; ROWS]), open: Tile([[0; 8]; ROWS]) };
        const BRACKET: Bracket = Bracket { wanted: [0; 64], small: [0; 64], large: [0; 64], rises: [0; 64] };
        const { SubsetScratch { tiles: [const { (NEST, BRACKET) }; STRETCH / 64], flaws: [0; STRETCH] } }
    }
}

/// The columns of a tile for so many, which is a whole part of 64 bytes, and fills eight groups or more.
pub(crate) fn tile_width(columns: usize) -> usize {
    columns.next_power_of_two().max(8 * 64 / ROWS)
}

/// Whether bits drawn at random get to the wanted size sooner from the larger set.
#[inline(always)]
pub(crate) fn is_nearer_from_above(small: u32, wanted: u32, large: u32) -> bool {
    (large - wanted) * (SUBSET_PLACES as u32 - small) < (wanted - small) * large
}

kernel! {
    /// Sets `sizes[i]` of the [`SUBSET_PLACES`] bits in column i, and clears the others. `octets` has a byte for each
    /// column in a row. Two sets of generators take turns, since each step of one waits for its last.
    pub fn draw_subsets(
        lanes: &mut [Lanes; 2], sizes: &[u32], scratch: &mut SubsetScratch, octets: &mut [u8],
    ), with R {
        let largest = sizes.iter().fold(0, |largest, &size| size.max(largest));
        assert!(largest as usize <= SUBSET_PLACES, "a subset is too large");
        assert!(sizes.len().checked_mul(ROWS) == Some(octets.len()), "the octets do not match");
        // From the last column to the first, so that what a narrow tile writes past its rows' ends is replaced.
        for (stretch, own) in sizes.chunks(STRETCH).enumerate().rev() {
            let octets = &mut octets[STRETCH * stretch..];
            narrow_down::<R>(lanes, own, &mut scratch.tiles);
            let tiles = scratch.tiles.iter_mut().zip(scratch.flaws.as_chunks_mut().0).zip(own.chunks(64));
            for (tile, (((nest, bracket), flaws), own)) in tiles.enumerate().rev() {
                let width = tile_width(own.len());
                take_nearer::<R>(nest, bracket, width, 64 * tile, flaws);
                write_rows::<R>(&nest.middle, width, sizes.len(), &mut octets[64 * tile..]);
            }
            finish::<R>(&mut lanes[0], &mut scratch.flaws, own.len(), sizes.len(), octets);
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

/// Those of a tile that are in use.
#[inline(always)]
fn groups(width: usize) -> usize {
    (width * ROWS / 64).min(ROWS)
}

/// Takes all the halvings of a stretch.
#[inline(always)]
fn narrow_down<R: Register>(lanes: &mut [Lanes; 2], sizes: &[u32], tiles: &mut [(Nest, Bracket)]) {
    for ((_, bracket), sizes) in tiles.iter_mut().zip(sizes.chunks(64)) {
        bracket.wanted = [0; 64];
        for repeat in bracket.wanted.chunks_exact_mut(tile_width(sizes.len())) {
            repeat.iter_mut().zip(sizes).for_each(|(wanted, &size)| *wanted = size as i16);
        }
        bracket.small = [0; 64];
        bracket.large = [SUBSET_PLACES as i16; 64];
    }
    for halving in 0..HALVINGS {
        for ((nest, bracket), sizes) in tiles.iter_mut().zip(sizes.chunks(64)) {
            let width = tile_width(sizes.len());
            let mut middle = if halving == 0 {
                halve::<R, true>(lanes, nest, groups(width), &cast(bracket.rises))
            } else {
                halve::<R, false>(lanes, nest, groups(width), &cast(bracket.rises))
            };
            add_up_repeats(&mut middle, width);
            bracket.tighten(&middle);
        }
    }
}

impl Bracket {
    #[inline(always)]
    fn tighten(&mut self, middle: &[i16; 64]) {
        // On copies and with a mask, since compilers otherwise take the lanes one by one.
        let Bracket { wanted, mut small, mut large, mut rises } = *self;
        for lane in 0..64 {
            let is_small = -i16::from(middle[lane] <= wanted[lane]);
            rises[lane] = is_small as u8;
            small[lane] = small[lane].max(middle[lane] & is_small);
            large[lane] = large[lane].min(middle[lane] | (is_small & i16::MAX));
        }
        self.small = small;
        self.large = large;
        self.rises = rises;
    }
}

/// Leaves the nearer of each column's last two sets in `nest.middle`, and writes its flaw. Columns count from `first`.
#[inline(always)]
fn take_nearer<R: Register>(
    nest: &mut Nest,
    bracket: &Bracket,
    width: usize,
    first: usize,
    flaws: &mut [u32; 64],
) {
    let mut takes_large = [0_u8; 64];
    for lane in 0..64 {
        let small = bracket.small[lane] as u32;
        let wanted = bracket.wanted[lane] as u32;
        let large = bracket.large[lane] as u32;
        let is_above = is_nearer_from_above(small, wanted, large);
        takes_large[lane] = if is_above { u8::MAX } else { 0 };
        let flaw = if is_above { ONE_OFF * (large - wanted) + TOO_MANY } else { ONE_OFF * (wanted - small) };
        flaws[lane] = (first + lane) as u32 + flaw;
    }
    for part in 0..64 / R::BYTES {
        let rises = Part::<R>::load_part(&cast(bracket.rises), part);
        let takes_large = Part::<R>::load_part(&cast(takes_large), part);
        for group in 0..groups(width) {
            nest.fill::<R, false>(group, part, rises, takes_large);
        }
    }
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
            middle = open.select(bits, before);
        }
        open.store_part(&mut self.open.0[group], part);
        middle.store_part(&mut self.middle.0[group], part);
        middle
    }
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
        let mut digits = [[zero]; 3];
        let mut eights = zero;
        for eight in 0..groups / 8 {
            // Written out, or they would not stay in registers.
            let middles = [
                nest.fill::<R, IS_FIRST>(8 * eight, part, rises, even.next()),
                nest.fill::<R, IS_FIRST>(8 * eight + 1, part, rises, odd.next()),
                nest.fill::<R, IS_FIRST>(8 * eight + 2, part, rises, even.next()),
                nest.fill::<R, IS_FIRST>(8 * eight + 3, part, rises, odd.next()),
                nest.fill::<R, IS_FIRST>(8 * eight + 4, part, rises, even.next()),
                nest.fill::<R, IS_FIRST>(8 * eight + 5, part, rises, odd.next()),
                nest.fill::<R, IS_FIRST>(8 * eight + 6, part, rises, even.next()),
                nest.fill::<R, IS_FIRST>(8 * eight + 7, part, rises, odd.next()),
            ];
            let [carries] = add_eight(&mut digits, 0, |group| [middles[group]]);
            eights = eights.add(ones(carries));
        }
        let digits = digits.as_flattened();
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
fn finish<R: Register>(
    lanes: &mut Lanes,
    flaws: &mut [u32; STRETCH],
    columns: usize,
    stride: usize,
    octets: &mut [u8],
) {
    // Those of the unfinished columns move to the front.
    let mut count = 0;
    for column in 0..columns.min(STRETCH) {
        let flaw = flaws[column];
        flaws[count % STRETCH] = flaw;
        count += usize::from(flaw >= ONE_OFF);
    }
    let mut state = Generators::<R>::load(lanes);
    let mut randoms = [[0; 64]; STRETCH / 64];
    while count > 0 {
        for bytes in &mut randoms[..count.div_ceil(64)] {
            state.next().store(bytes);
        }
        let mut kept = 0;
        for (turn, &random) in randoms.as_flattened()[..count].iter().enumerate() {
            let flaw = flaws[turn];
            let place = usize::from(random);
            let byte = &mut octets[place / 8 * stride + flaw as usize % STRETCH];
            let hit = !((u32::from(*byte) >> (place % 8)) ^ (flaw / TOO_MANY)) & 1;
            *byte ^= (hit << (place % 8)) as u8;
            let flaw = flaw - ONE_OFF * hit;
            flaws[kept % STRETCH] = flaw;
            kept += usize::from(flaw >= ONE_OFF);
        }
        count = kept;
    }
    state.save(lanes);
}
