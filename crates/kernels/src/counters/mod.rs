//! Many small counters that step up or down together, and sums of what a table makes of them.

mod table;

pub use self::table::PairTable;
use crate::register::Register;

/// 32 numbers. As bits, one line stands for 16 lines of numbers: bit k of each lane for that lane of line k.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, align(64))]
pub struct Line(pub [i16; 32]);

impl Line {
    /// The numbers that one line of bits stands for.
    pub const BITS: usize = 512;
    /// Numbers come in whole groups of so many lines.
    pub const GROUP: usize = 4;

    #[inline]
    pub fn bit(bits: &[Line], index: usize) -> bool {
        bits[index / Line::BITS].0[index % 32] >> (index / 32 % 16) & 1 == 1
    }

    /// # Safety
    /// The processor must have `R`, and the line must hold more than `part` registers.
    #[inline(always)]
    unsafe fn part<R: Register>(&self, part: usize) -> R {
        // SAFETY: the caller's promise.
        unsafe { R::load(self.0.as_ptr().byte_add(part * R::BYTES)) }
    }
}

/// Lines of bits whose sums cannot overflow 32 bits, even eightfold.
const RUN: usize = 32;

kernel! {
    /// The sum of the values whose bit is `wanted`. They must come in whole groups.
    #[inline]
    pub fn sum_where(values: &[Line], bits: &[Line], wanted: bool) -> i64, with R {
        let mut sum = 0;
        for (values, bits) in values.chunks(16 * RUN).zip(bits.chunks(RUN)) {
            let (whole, rest) = values.as_chunks::<16>();
            // SAFETY: `R` is this function's instruction set, and every part lies within its line.
            unsafe {
                let inversion = R::splat_short(if wanted { 0 } else { -1 });
                // Two sets, so that no sum waits for the last.
                let mut even = [R::splat_short(0); 4];
                let mut odd = [R::splat_short(0); 4];
                for (values, bits) in whole.iter().zip(bits) {
                    let groups = values.as_chunks().0;
                    for part in 0..64 / R::BYTES {
                        let mut word = bits.part::<R>(part).xor(inversion);
                        add_group(&mut even, &mut word, &groups[0], part);
                        add_group(&mut odd, &mut word, &groups[1], part);
                        add_group(&mut even, &mut word, &groups[2], part);
                        add_group(&mut odd, &mut word, &groups[3], part);
                    }
                }
                if let Some(bits) = bits.get(whole.len()) {
                    for part in 0..64 / R::BYTES {
                        let mut word = bits.part::<R>(part).xor(inversion);
                        for group in rest.as_chunks().0 {
                            add_group(&mut even, &mut word, group, part);
                        }
                    }
                }
                for line in 0..4 {
                    even[line] = even[line].add_ints(odd[line]);
                }
                let [ones, twos, fours, eights] = R::totals(even);
                sum += i64::from(ones + (twos >> 1) + (fours >> 2) + (eights >> 3));
            }
        }
        sum
    }
}

/// Takes the four lowest bits of each lane of `word`. They stay in their places, which spares three shifts, so
/// `totals[k]` gets 2ᵏ times its sum.
///
/// # Safety
/// As for [`Line::part`].
#[inline(always)]
unsafe fn add_group<R: Register>(
    totals: &mut [R; 4],
    word: &mut R,
    group: &[Line; Line::GROUP],
    part: usize,
) {
    // SAFETY: the caller's promise.
    unsafe {
        for line in 0..4 {
            totals[line] =
                totals[line].add_products(word.and(R::splat_short(1 << line)), group[line].part(part));
        }
        *word = word.shift_right(4);
    }
}

kernel! {
    /// Adds 1 to the counters whose bit is `rising`, and takes 1 from the others, but a counter of 0 stays 0.
    /// Those that are not 0 must lie between 1 and `top`. Appends the places of those that have reached either.
    pub fn step_counters(counters: &mut [Line], bits: &[Line], rising: bool, top: i16, reached: &mut Vec<u32>), with R {
        for (block, (lines, bits)) in counters.chunks_mut(16).zip(bits).enumerate() {
            // SAFETY: `R` is this function's instruction set, and every part lies within its line.
            let has_reached = unsafe {
                let inversion = R::splat_short(if rising { 0 } else { -1 });
                let to_sign = R::splat_short(i16::MIN.wrapping_sub(top));
                let mut signs = R::splat_short(0);
                for part in 0..64 / R::BYTES {
                    let mut word = bits.part::<R>(part).xor(inversion);
                    for line in lines.iter_mut() {
                        let old = line.part::<R>(part);
                        let live = old.min_shorts(R::splat_short(1));
                        let rise = word.and(live);
                        let new = old.sub_shorts(live).add_shorts(rise).add_shorts(rise);
                        new.store(line.0.as_mut_ptr().byte_add(part * R::BYTES));
                        signs = signs.or(new.sub_shorts(live.add_shorts(live))).or(new.add_shorts(to_sign));
                        word = word.shift_right(1);
                    }
                }
                signs.or(signs.shift_left(16)).signs() != 0
            };
            if has_reached {
                list_ends(lines, block * Line::BITS, top, reached);
            }
        }
    }
}

#[inline(always)]
fn list_ends(lines: &[Line], first: usize, top: i16, reached: &mut Vec<u32>) {
    for (index, line) in lines.iter().enumerate() {
        let mut lanes = 0_u32;
        for (lane, &counter) in line.0.iter().enumerate() {
            lanes |= u32::from((counter == 1) | (counter == top)) << lane;
        }
        while lanes != 0 {
            reached.push((first + 32 * index) as u32 + lanes.trailing_zeros());
            lanes &= lanes - 1;
        }
    }
}
