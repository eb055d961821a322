//! How numbers of several chains lie in registers.

use crate::register::Register;

pub const CHAINS: usize = 8;
/// Pairs of spins whose fields are summed together. Each has one of a chain's eight generators.
pub const BAND: usize = 8;

/// A word for each chain. As a rule its low half is about the first spin of a pair, and its high half the second.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Across(pub [u64; CHAINS]);

impl Across {
    pub const ZERO: Across = Across([0; CHAINS]);

    /// In both halves.
    #[inline(always)]
    pub fn set(&mut self, chain: usize, value: u32) {
        self.0[chain] = halves(value, value);
    }

    /// # Safety
    /// The processor must have `R`.
    #[inline(always)]
    pub(crate) unsafe fn part<R: Register>(&self, part: usize) -> R {
        // SAFETY: the caller has `R`, and the register lies within the 64 bytes.
        unsafe { R::load(self.0.as_ptr().byte_add(part * R::BYTES % 64)) }
    }

    /// # Safety
    /// The processor must have `R`.
    #[inline(always)]
    pub(crate) unsafe fn set_part<R: Register>(&mut self, part: usize, values: R) {
        // SAFETY: the caller has `R`, and the register lies within the 64 bytes.
        unsafe { values.store(self.0.as_mut_ptr().byte_add(part * R::BYTES % 64)) }
    }
}

#[inline(always)]
pub fn halves(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

/// A word in every chain's place.
///
/// # Safety
/// The processor must have `R`.
#[inline(always)]
pub(crate) unsafe fn spread<R: Register>(word: u64) -> R {
    // SAFETY: the caller has `R`.
    unsafe { Across([word; CHAINS]).part(0) }
}

/// From two spins in the halves of a word to both of them, as shorts, in each half.
///
/// # Safety
/// The processor must have `R`.
#[inline(always)]
pub(crate) unsafe fn narrowed<R: Register>(spins: R) -> R {
    // SAFETY: the caller has `R`.
    unsafe {
        if R::HAS_LOOK_UP {
            // A spin's upper bytes are alike. The compiler would make two instructions of taking whole shorts.
            return spins.look_up(R::table(&[0, 2, 4, 6, 0, 2, 4, 6, 8, 10, 12, 14, 8, 10, 12, 14]));
        }
        let low = spins.and(spread(0xffff)).or(spins.shift_right(32).shift_left(48).shift_right(32));
        low.or(low.shift_left(32))
    }
}

/// All ones in each word whose low half is the spin −1, and zeros where it is +1.
///
/// # Safety
/// The processor must have `R`.
#[inline(always)]
pub(crate) unsafe fn first_is_down<R: Register>(spins: R) -> R {
    // SAFETY: the caller has `R`.
    unsafe {
        if R::HAS_LOOK_UP {
            return spins.look_up(R::table(&[1, 1, 1, 1, 1, 1, 1, 1, 9, 9, 9, 9, 9, 9, 9, 9]));
        }
        let bit = spins.shift_right(1).and(spread(1));
        R::splat(0).sub_ints(bit.or(bit.shift_left(32)))
    }
}

/// Undoes [`narrowed`].
///
/// # Safety
/// The processor must have `R`.
#[inline(always)]
pub(crate) unsafe fn widened<R: Register>(pair: R) -> R {
    // SAFETY: the caller has `R`.
    unsafe { R::splat(0).add_products(pair, spread(halves(1, 1 << 16))) }
}
