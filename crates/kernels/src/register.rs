//! The few x86 vector instructions that the hand-written kernels use, at both widths.

use std::arch::x86_64::*;

/// # Safety
/// Every method needs the instruction set of its type; loads and stores need `BYTES` valid bytes.
pub(crate) trait Register: Copy {
    const BYTES: usize;
    unsafe fn add_words(self, other: Self) -> Self;
    unsafe fn xor(self, other: Self) -> Self;
    unsafe fn and(self, other: Self) -> Self;
    /// Of each 64-bit word.
    unsafe fn shift_left(self, bits: i64) -> Self;
    unsafe fn shift_right(self, bits: i64) -> Self;
    unsafe fn is_zero(self) -> bool;
    /// A bit for each float of a register's worth: whether `a`'s is above `b`'s.
    unsafe fn above(a: *const f32, b: *const f32) -> u64;
    unsafe fn splat(byte: i8) -> Self;
    /// Half a register's worth of bytes, as 16-bit lanes.
    unsafe fn widen(from: *const i8) -> Self;
    unsafe fn widen_unsigned(from: *const u8) -> Self;
    /// Sixteen bytes, repeated across the register.
    unsafe fn table(bytes: &[u8; 16]) -> Self;
    unsafe fn look_up(self, nibbles: Self) -> Self;
    unsafe fn add_bytes(self, other: Self) -> Self;
    unsafe fn sub_bytes(self, other: Self) -> Self;
    /// Adds products of 16-bit lanes, in pairs, to 32-bit lanes, wrapping.
    unsafe fn add_products(self, a: Self, b: Self) -> Self;
    /// The sum of each register's 32-bit lanes, wrapping.
    unsafe fn totals(registers: [Self; 4]) -> [i32; 4];

    #[inline(always)]
    unsafe fn load<T>(from: *const T) -> Self {
        unsafe { from.cast::<Self>().read_unaligned() }
    }

    #[inline(always)]
    unsafe fn store<T>(self, to: *mut T) {
        unsafe { to.cast::<Self>().write_unaligned(self) }
    }
}

#[allow(unsafe_op_in_unsafe_fn)]
impl Register for __m256i {
    const BYTES: usize = 32;

    #[inline(always)]
    unsafe fn widen_unsigned(from: *const u8) -> Self {
        _mm256_cvtepu8_epi16(_mm_loadu_si128(from.cast()))
    }

    #[inline(always)]
    unsafe fn widen(from: *const i8) -> Self {
        _mm256_cvtepi8_epi16(_mm_loadu_si128(from.cast()))
    }

    #[inline(always)]
    unsafe fn add_words(self, other: Self) -> Self {
        _mm256_add_epi64(self, other)
    }

    #[inline(always)]
    unsafe fn xor(self, other: Self) -> Self {
        _mm256_xor_si256(self, other)
    }

    #[inline(always)]
    unsafe fn and(self, other: Self) -> Self {
        _mm256_and_si256(self, other)
    }

    #[inline(always)]
    unsafe fn shift_left(self, bits: i64) -> Self {
        _mm256_sll_epi64(self, _mm_cvtsi64_si128(bits))
    }

    #[inline(always)]
    unsafe fn shift_right(self, bits: i64) -> Self {
        _mm256_srl_epi64(self, _mm_cvtsi64_si128(bits))
    }

    #[inline(always)]
    unsafe fn is_zero(self) -> bool {
        _mm256_testz_si256(self, self) == 1
    }

    #[inline(always)]
    unsafe fn above(a: *const f32, b: *const f32) -> u64 {
        _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_GT_OQ>(_mm256_loadu_ps(a), _mm256_loadu_ps(b))) as u64
    }

    #[inline(always)]
    unsafe fn splat(byte: i8) -> Self {
        _mm256_set1_epi8(byte)
    }

    #[inline(always)]
    unsafe fn table(bytes: &[u8; 16]) -> Self {
        _mm256_broadcastsi128_si256(_mm_loadu_si128(bytes.as_ptr().cast()))
    }

    #[inline(always)]
    unsafe fn look_up(self, nibbles: Self) -> Self {
        _mm256_shuffle_epi8(self, nibbles)
    }

    #[inline(always)]
    unsafe fn add_bytes(self, other: Self) -> Self {
        _mm256_add_epi8(self, other)
    }

    #[inline(always)]
    unsafe fn sub_bytes(self, other: Self) -> Self {
        _mm256_sub_epi8(self, other)
    }

    #[inline(always)]
    unsafe fn add_products(self, a: Self, b: Self) -> Self {
        _mm256_add_epi32(self, _mm256_madd_epi16(a, b))
    }

    #[inline(always)]
    unsafe fn totals([a, b, c, d]: [Self; 4]) -> [i32; 4] {
        let ab = _mm256_add_epi32(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
        let cd = _mm256_add_epi32(_mm256_unpacklo_epi32(c, d), _mm256_unpackhi_epi32(c, d));
        let all = _mm256_add_epi32(_mm256_unpacklo_epi64(ab, cd), _mm256_unpackhi_epi64(ab, cd));
        std::mem::transmute(_mm_add_epi32(_mm256_castsi256_si128(all), _mm256_extracti128_si256::<1>(all)))
    }
}

#[allow(unsafe_op_in_unsafe_fn)]
impl Register for __m512i {
    const BYTES: usize = 64;

    #[inline(always)]
    unsafe fn widen_unsigned(from: *const u8) -> Self {
        _mm512_cvtepu8_epi16(_mm256_loadu_si256(from.cast()))
    }

    #[inline(always)]
    unsafe fn widen(from: *const i8) -> Self {
        _mm512_cvtepi8_epi16(_mm256_loadu_si256(from.cast()))
    }

    #[inline(always)]
    unsafe fn add_words(self, other: Self) -> Self {
        _mm512_add_epi64(self, other)
    }

    #[inline(always)]
    unsafe fn xor(self, other: Self) -> Self {
        _mm512_xor_si512(self, other)
    }

    #[inline(always)]
    unsafe fn and(self, other: Self) -> Self {
        _mm512_and_si512(self, other)
    }

    #[inline(always)]
    unsafe fn shift_left(self, bits: i64) -> Self {
        _mm512_sll_epi64(self, _mm_cvtsi64_si128(bits))
    }

    #[inline(always)]
    unsafe fn shift_right(self, bits: i64) -> Self {
        _mm512_srl_epi64(self, _mm_cvtsi64_si128(bits))
    }

    #[inline(always)]
    unsafe fn is_zero(self) -> bool {
        _mm512_test_epi64_mask(self, self) == 0
    }

    #[inline(always)]
    unsafe fn above(a: *const f32, b: *const f32) -> u64 {
        _mm512_cmp_ps_mask::<_CMP_GT_OQ>(_mm512_loadu_ps(a), _mm512_loadu_ps(b)).into()
    }

    #[inline(always)]
    unsafe fn splat(byte: i8) -> Self {
        _mm512_set1_epi8(byte)
    }

    #[inline(always)]
    unsafe fn table(bytes: &[u8; 16]) -> Self {
        _mm512_broadcast_i32x4(_mm_loadu_si128(bytes.as_ptr().cast()))
    }

    #[inline(always)]
    unsafe fn look_up(self, nibbles: Self) -> Self {
        _mm512_shuffle_epi8(self, nibbles)
    }

    #[inline(always)]
    unsafe fn add_bytes(self, other: Self) -> Self {
        _mm512_add_epi8(self, other)
    }

    #[inline(always)]
    unsafe fn sub_bytes(self, other: Self) -> Self {
        _mm512_sub_epi8(self, other)
    }

    #[inline(always)]
    unsafe fn add_products(self, a: Self, b: Self) -> Self {
        _mm512_dpwssd_epi32(self, a, b)
    }

    #[inline(always)]
    unsafe fn totals(registers: [Self; 4]) -> [i32; 4] {
        let mut halves = [_mm256_setzero_si256(); 4];
        for (half, whole) in halves.iter_mut().zip(registers) {
            *half = _mm256_add_epi32(_mm512_castsi512_si256(whole), _mm512_extracti64x4_epi64::<1>(whole));
        }
        __m256i::totals(halves)
    }
}
