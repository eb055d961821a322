//! Sixteen bytes: NEON on Arm, SSE2 on x86-64, and plain integers where there is neither.

use wide::bytemuck::cast;
use wide::{f32x4, f64x2, i16x8, i32x4, u8x16, u64x2};

use super::Register;

pub(crate) type Portable = u64x2;

impl Register for Portable {
    const BYTES: usize = 16;
    const HAS_LOOK_UP: bool = cfg!(any(target_arch = "aarch64", target_feature = "ssse3"));

    #[inline(always)]
    unsafe fn add_words(self, other: Self) -> Self {
        self + other
    }

    #[inline(always)]
    unsafe fn xor(self, other: Self) -> Self {
        self ^ other
    }

    #[inline(always)]
    unsafe fn and(self, other: Self) -> Self {
        self & other
    }

    #[inline(always)]
    unsafe fn or(self, other: Self) -> Self {
        self | other
    }

    #[inline(always)]
    unsafe fn shift_left(self, bits: i64) -> Self {
        self << bits as u32
    }

    #[inline(always)]
    unsafe fn shift_right(self, bits: i64) -> Self {
        self >> bits as u32
    }

    #[inline(always)]
    unsafe fn signs(self) -> u32 {
        cast::<_, i32x4>(self).is_negative().to_bitmask()
    }

    #[inline(always)]
    unsafe fn splat(byte: i8) -> Self {
        cast(u8x16::splat(byte as u8))
    }

    #[inline(always)]
    unsafe fn widen(from: *const i8) -> Self {
        // SAFETY: the caller's promise.
        let bytes = unsafe { eight_bytes(from.cast()) };
        cast(cast::<_, i16x8>(bytes.interleave_low(bytes)) >> 8)
    }

    #[inline(always)]
    unsafe fn widen_unsigned(from: *const u8) -> Self {
        // SAFETY: the caller's promise.
        cast(i16x8::from_u8x16_low(unsafe { eight_bytes(from) }))
    }

    #[inline(always)]
    unsafe fn widen_to_ints(from: *const i8) -> Self {
        // SAFETY: the caller's promise.
        let bytes: u8x16 = cast([unsafe { from.cast::<u32>().read_unaligned() }, 0, 0, 0]);
        let twice = bytes.interleave_low(bytes);
        cast(cast::<_, i32x4>(twice.interleave_low(twice)) >> 24)
    }

    #[inline(always)]
    unsafe fn table(bytes: &[u8; 16]) -> Self {
        cast(*bytes)
    }

    #[inline(always)]
    unsafe fn look_up(self, nibbles: Self) -> Self {
        cast(cast::<_, u8x16>(self).shuffle(cast(nibbles)))
    }

    #[inline(always)]
    unsafe fn add_bytes(self, other: Self) -> Self {
        cast(cast::<_, u8x16>(self) + cast::<_, u8x16>(other))
    }

    #[inline(always)]
    unsafe fn sub_bytes(self, other: Self) -> Self {
        cast(cast::<_, u8x16>(self) - cast::<_, u8x16>(other))
    }

    #[inline(always)]
    unsafe fn splat_short(short: i16) -> Self {
        cast(i16x8::splat(short))
    }

    #[inline(always)]
    unsafe fn add_shorts(self, other: Self) -> Self {
        cast(cast::<_, i16x8>(self) + cast::<_, i16x8>(other))
    }

    #[inline(always)]
    unsafe fn sub_shorts(self, other: Self) -> Self {
        cast(cast::<_, i16x8>(self) - cast::<_, i16x8>(other))
    }

    #[inline(always)]
    unsafe fn mul_shorts(self, other: Self) -> Self {
        cast(cast::<_, i16x8>(self) * cast::<_, i16x8>(other))
    }

    #[inline(always)]
    unsafe fn min_shorts(self, other: Self) -> Self {
        cast(cast::<_, i16x8>(self).min(cast(other)))
    }

    #[inline(always)]
    unsafe fn splat_int(int: i32) -> Self {
        cast(i32x4::splat(int))
    }

    #[inline(always)]
    unsafe fn add_ints(self, other: Self) -> Self {
        cast(cast::<_, i32x4>(self) + cast::<_, i32x4>(other))
    }

    #[inline(always)]
    unsafe fn sub_ints(self, other: Self) -> Self {
        cast(cast::<_, i32x4>(self) - cast::<_, i32x4>(other))
    }

    #[inline(always)]
    unsafe fn mul_ints(self, other: Self) -> Self {
        cast(cast::<_, i32x4>(self) * cast::<_, i32x4>(other))
    }

    #[inline(always)]
    unsafe fn ints_to_floats(self) -> Self {
        cast(cast::<_, i32x4>(self).round_float())
    }

    #[inline(always)]
    unsafe fn add_floats(self, other: Self) -> Self {
        cast(cast::<_, f32x4>(self) + cast::<_, f32x4>(other))
    }

    #[inline(always)]
    unsafe fn mul_floats(self, other: Self) -> Self {
        cast(cast::<_, f32x4>(self) * cast::<_, f32x4>(other))
    }

    #[inline(always)]
    unsafe fn floats_above(self, other: Self) -> Self {
        cast(cast::<_, f32x4>(self).simd_gt(cast::<_, f32x4>(other)))
    }

    #[inline(always)]
    unsafe fn add_products(self, a: Self, b: Self) -> Self {
        cast(cast::<_, i32x4>(self) + cast::<_, i16x8>(a).dot(cast(b)))
    }

    #[inline(always)]
    unsafe fn interleave_ints(self, other: Self) -> [Self; 2] {
        let [a, b, c, d]: [i32; 4] = cast(self);
        let [e, f, g, h]: [i32; 4] = cast(other);
        cast([a, e, b, f, c, g, d, h])
    }

    #[inline(always)]
    unsafe fn splat_real(value: f64) -> Self {
        cast([value; 2])
    }

    #[inline(always)]
    unsafe fn add_real_products(self, a: Self, b: Self) -> Self {
        cast(cast::<_, f64x2>(self) + cast::<_, f64x2>(a) * cast::<_, f64x2>(b))
    }

    #[inline(always)]
    unsafe fn totals(registers: [Self; 4]) -> [i32; 4] {
        let [a, b, c, d] = i32x4::transpose(cast(registers));
        (a + b + c + d).to_array()
    }
}

/// In the low half.
///
/// # Safety
/// Eight bytes must be readable.
#[inline(always)]
unsafe fn eight_bytes(from: *const u8) -> u8x16 {
    // SAFETY: the caller's promise.
    cast([unsafe { from.cast::<u64>().read_unaligned() }, 0])
}
