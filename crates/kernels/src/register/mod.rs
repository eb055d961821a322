//! The few vector instructions that the hand-written kernels use, for each instruction set.

mod portable;
#[cfg(target_arch = "x86_64")]
mod x86;

pub(crate) use portable::Portable;

/// Keeps each register's worth within one line of the cache.
#[repr(align(64))]
pub(crate) struct Aligned<T>(pub T);

/// For each byte, the places of its set bits.
static PLACES: [[u32; 8]; 256] = {
    let (mut places, mut index) = ([[0; 8]; 256], 0_usize);
    while index < 256 * 8 {
        let (byte, bit) = (index / 8, index % 8);
        places[byte][(byte & ((1 << bit) - 1)).count_ones() as usize] = bit as u32;
        index += 1;
    }
    places
};

/// # Safety
/// Every method needs the instruction set of its type; loads and stores need `BYTES` valid bytes, and
/// those that widen need as many as they have lanes.
pub(crate) trait Register: Copy {
    const BYTES: usize;
    /// Whether `look_up` is one instruction.
    const HAS_LOOK_UP: bool = true;
    /// Whether any function of three bits is one instruction.
    const HAS_TERNARY_LOGIC: bool = false;
    unsafe fn add_words(self, other: Self) -> Self;
    unsafe fn xor(self, other: Self) -> Self;
    unsafe fn and(self, other: Self) -> Self;
    unsafe fn or(self, other: Self) -> Self;
    /// Of each 64-bit word.
    unsafe fn shift_left(self, bits: i64) -> Self;
    unsafe fn shift_right(self, bits: i64) -> Self;
    /// A bit for each 32-bit lane that is below zero.
    unsafe fn signs(self) -> u32;
    unsafe fn splat(byte: i8) -> Self;
    /// Half a register's worth of bytes, as 16-bit lanes.
    unsafe fn widen(from: *const i8) -> Self;
    unsafe fn widen_unsigned(from: *const u8) -> Self;
    /// A quarter of a register's worth of bytes, as 32-bit lanes.
    unsafe fn widen_to_ints(from: *const i8) -> Self;
    /// Sixteen bytes, repeated across the register.
    unsafe fn table(bytes: &[u8; 16]) -> Self;
    unsafe fn look_up(self, nibbles: Self) -> Self;
    unsafe fn add_bytes(self, other: Self) -> Self;
    unsafe fn sub_bytes(self, other: Self) -> Self;
    /// Shorts are 16-bit lanes, and ints 32-bit ones. Their sums wrap.
    unsafe fn splat_short(short: i16) -> Self;
    unsafe fn add_shorts(self, other: Self) -> Self;
    unsafe fn sub_shorts(self, other: Self) -> Self;
    unsafe fn mul_shorts(self, other: Self) -> Self;
    unsafe fn min_shorts(self, other: Self) -> Self;
    unsafe fn splat_int(int: i32) -> Self;
    unsafe fn add_ints(self, other: Self) -> Self;
    unsafe fn sub_ints(self, other: Self) -> Self;
    unsafe fn mul_ints(self, other: Self) -> Self;
    /// Floats are 32-bit lanes too.
    unsafe fn ints_to_floats(self) -> Self;
    unsafe fn add_floats(self, other: Self) -> Self;
    unsafe fn mul_floats(self, other: Self) -> Self;
    /// All ones in each lane that is greater than the other's, and else zeros.
    unsafe fn floats_above(self, other: Self) -> Self;
    /// Adds products of 16-bit lanes, in pairs, to 32-bit lanes, wrapping.
    unsafe fn add_products(self, a: Self, b: Self) -> Self;
    /// Their 32-bit lanes in turn, beginning with its own first.
    unsafe fn interleave_ints(self, other: Self) -> [Self; 2];
    /// Reals are 64-bit floats.
    unsafe fn splat_real(value: f64) -> Self;
    /// Rounds the products, and then the sums.
    unsafe fn add_real_products(self, a: Self, b: Self) -> Self;
    /// The sum of each register's 32-bit lanes, wrapping.
    unsafe fn totals(registers: [Self; 4]) -> [i32; 4];

    #[inline(always)]
    unsafe fn xor_both(self, a: Self, b: Self) -> Self {
        // SAFETY: the caller's promise.
        unsafe { self.xor(a.xor(b)) }
    }

    /// [`Self::add_products`] in one instruction, if there is one. The compiler splits that in two where it expects
    /// the sum to be waited for.
    #[inline(always)]
    unsafe fn add_products_at_once(self, a: Self, b: Self) -> Self {
        // SAFETY: the caller's promise.
        unsafe { self.add_products(a, b) }
    }

    /// `set` where its own bit is set, and else `clear`.
    #[inline(always)]
    unsafe fn select_bits(self, set: Self, clear: Self) -> Self {
        // SAFETY: the caller's promise.
        unsafe { clear.xor(clear.xor(set).and(self)) }
    }

    /// Adds two bits to each of its own, and returns the sums and the carries.
    #[inline(always)]
    unsafe fn add_bits(self, a: Self, b: Self) -> [Self; 2] {
        // SAFETY: the caller's promise.
        unsafe { [self.xor_both(a, b), a.xor(b).select_bits(self, a)] }
    }

    /// The word at each of eight places, which count modulo 8.
    #[inline(always)]
    unsafe fn pick_words(words: [u64; 8], places: [u64; 8]) -> [u64; 8] {
        places.map(|place| words[place as usize % 8])
    }

    /// In each of eight places, `if_below` where the first number is below the second, and else `otherwise`.
    #[inline(always)]
    unsafe fn choose_words([a, b]: [[f64; 8]; 2], if_below: [u64; 8], otherwise: [u64; 8]) -> [u64; 8] {
        std::array::from_fn(|place| if a[place] < b[place] { if_below[place] } else { otherwise[place] })
    }

    /// Writes the places of the set bits, counting from `first`. There must be room for 16, since it writes as if
    /// all were set, which spares a branch that cannot be predicted.
    #[inline(always)]
    unsafe fn list_places(bits: u16, first: u32, mut to: *mut u32) {
        for (byte, start) in bits.to_le_bytes().into_iter().zip([first, first.wrapping_add(8)]) {
            let mut eight = PLACES[usize::from(byte)];
            eight.iter_mut().for_each(|place| *place = place.wrapping_add(start));
            // SAFETY: the caller's promise, since the first byte takes at most 8 of the 16 places.
            unsafe {
                to.cast::<[u32; 8]>().write(eight);
                to = to.add(byte.count_ones() as usize);
            }
        }
    }

    #[inline(always)]
    unsafe fn load<T>(from: *const T) -> Self {
        // SAFETY: the caller's promise, and any bits are a valid register.
        unsafe { from.cast::<Self>().read_unaligned() }
    }

    #[inline(always)]
    unsafe fn store<T>(self, to: *mut T) {
        // SAFETY: the caller's promise.
        unsafe { to.cast::<Self>().write_unaligned(self) }
    }
}
