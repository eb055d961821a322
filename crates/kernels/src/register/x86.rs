//! AVX2 and AVX-512.

use std::arch::x86_64::*;

use super::Register;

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
    unsafe fn widen_to_ints(from: *const i8) -> Self {
        _mm256_cvtepi8_epi32(_mm_loadl_epi64(from.cast()))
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
    unsafe fn or(self, other: Self) -> Self {
        _mm256_or_si256(self, other)
    }

    #[inline(always)]
    unsafe fn signs(self) -> u32 {
        _mm256_movemask_ps(_mm256_castsi256_ps(self)) as u32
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
    unsafe fn splat_short(short: i16) -> Self {
        _mm256_set1_epi16(short)
    }

    #[inline(always)]
    unsafe fn add_shorts(self, other: Self) -> Self {
        _mm256_add_epi16(self, other)
    }

    #[inline(always)]
    unsafe fn sub_shorts(self, other: Self) -> Self {
        _mm256_sub_epi16(self, other)
    }

    #[inline(always)]
    unsafe fn mul_shorts(self, other: Self) -> Self {
        _mm256_mullo_epi16(self, other)
    }

    #[inline(always)]
    unsafe fn min_shorts(self, other: Self) -> Self {
        _mm256_min_epi16(self, other)
    }

    #[inline(always)]
    unsafe fn splat_int(int: i32) -> Self {
        _mm256_set1_epi32(int)
    }

    #[inline(always)]
    unsafe fn add_ints(self, other: Self) -> Self {
        _mm256_add_epi32(self, other)
    }

    #[inline(always)]
    unsafe fn sub_ints(self, other: Self) -> Self {
        _mm256_sub_epi32(self, other)
    }

    #[inline(always)]
    unsafe fn mul_ints(self, other: Self) -> Self {
        _mm256_mullo_epi32(self, other)
    }

    #[inline(always)]
    unsafe fn ints_to_floats(self) -> Self {
        _mm256_castps_si256(_mm256_cvtepi32_ps(self))
    }

    #[inline(always)]
    unsafe fn add_floats(self, other: Self) -> Self {
        _mm256_castps_si256(_mm256_add_ps(_mm256_castsi256_ps(self), _mm256_castsi256_ps(other)))
    }

    #[inline(always)]
    unsafe fn mul_floats(self, other: Self) -> Self {
        _mm256_castps_si256(_mm256_mul_ps(_mm256_castsi256_ps(self), _mm256_castsi256_ps(other)))
    }

    #[inline(always)]
    unsafe fn floats_above(self, other: Self) -> Self {
        _mm256_castps_si256(_mm256_cmp_ps::<_CMP_GT_OQ>(
            _mm256_castsi256_ps(self),
            _mm256_castsi256_ps(other),
        ))
    }

    #[inline(always)]
    unsafe fn add_products(self, a: Self, b: Self) -> Self {
        _mm256_add_epi32(self, _mm256_madd_epi16(a, b))
    }

    #[inline(always)]
    unsafe fn interleave_ints(self, other: Self) -> [Self; 2] {
        let low = _mm256_unpacklo_epi32(self, other);
        let high = _mm256_unpackhi_epi32(self, other);
        [_mm256_permute2x128_si256::<0x20>(low, high), _mm256_permute2x128_si256::<0x31>(low, high)]
    }

    #[inline(always)]
    unsafe fn splat_real(value: f64) -> Self {
        _mm256_castpd_si256(_mm256_set1_pd(value))
    }

    #[inline(always)]
    unsafe fn add_real_products(self, a: Self, b: Self) -> Self {
        let products = _mm256_mul_pd(_mm256_castsi256_pd(a), _mm256_castsi256_pd(b));
        _mm256_castpd_si256(_mm256_add_pd(_mm256_castsi256_pd(self), products))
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
    const HAS_TERNARY_LOGIC: bool = true;

    #[inline(always)]
    unsafe fn xor_both(self, a: Self, b: Self) -> Self {
        _mm512_ternarylogic_epi64::<0x96>(self, a, b)
    }

    #[inline(always)]
    unsafe fn select_bits(self, set: Self, clear: Self) -> Self {
        _mm512_ternarylogic_epi64::<0xe2>(set, self, clear)
    }

    #[inline(always)]
    unsafe fn add_bits(self, a: Self, b: Self) -> [Self; 2] {
        // The carries come from the new sums, since each instruction overwrites an operand.
        let sums = self.xor_both(a, b);
        [sums, _mm512_ternarylogic_epi64::<0xd4>(a, b, sums)]
    }

    #[inline(always)]
    unsafe fn widen_unsigned(from: *const u8) -> Self {
        _mm512_cvtepu8_epi16(_mm256_loadu_si256(from.cast()))
    }

    #[inline(always)]
    unsafe fn widen(from: *const i8) -> Self {
        _mm512_cvtepi8_epi16(_mm256_loadu_si256(from.cast()))
    }

    #[inline(always)]
    unsafe fn widen_to_ints(from: *const i8) -> Self {
        _mm512_cvtepi8_epi32(_mm_loadu_si128(from.cast()))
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
    unsafe fn or(self, other: Self) -> Self {
        _mm512_or_si512(self, other)
    }

    #[inline(always)]
    unsafe fn signs(self) -> u32 {
        _mm512_movepi32_mask(self).into()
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
    unsafe fn splat_short(short: i16) -> Self {
        _mm512_set1_epi16(short)
    }

    #[inline(always)]
    unsafe fn add_shorts(self, other: Self) -> Self {
        _mm512_add_epi16(self, other)
    }

    #[inline(always)]
    unsafe fn sub_shorts(self, other: Self) -> Self {
        _mm512_sub_epi16(self, other)
    }

    #[inline(always)]
    unsafe fn mul_shorts(self, other: Self) -> Self {
        _mm512_mullo_epi16(self, other)
    }

    #[inline(always)]
    unsafe fn min_shorts(self, other: Self) -> Self {
        _mm512_min_epi16(self, other)
    }

    #[inline(always)]
    unsafe fn splat_int(int: i32) -> Self {
        _mm512_set1_epi32(int)
    }

    #[inline(always)]
    unsafe fn add_ints(self, other: Self) -> Self {
        _mm512_add_epi32(self, other)
    }

    #[inline(always)]
    unsafe fn sub_ints(self, other: Self) -> Self {
        _mm512_sub_epi32(self, other)
    }

    #[inline(always)]
    unsafe fn mul_ints(self, other: Self) -> Self {
        _mm512_mullo_epi32(self, other)
    }

    #[inline(always)]
    unsafe fn ints_to_floats(self) -> Self {
        _mm512_castps_si512(_mm512_cvtepi32_ps(self))
    }

    #[inline(always)]
    unsafe fn add_floats(self, other: Self) -> Self {
        _mm512_castps_si512(_mm512_add_ps(_mm512_castsi512_ps(self), _mm512_castsi512_ps(other)))
    }

    #[inline(always)]
    unsafe fn mul_floats(self, other: Self) -> Self {
        _mm512_castps_si512(_mm512_mul_ps(_mm512_castsi512_ps(self), _mm512_castsi512_ps(other)))
    }

    #[inline(always)]
    unsafe fn floats_above(self, other: Self) -> Self {
        _mm512_movm_epi32(_mm512_cmp_ps_mask::<_CMP_GT_OQ>(
            _mm512_castsi512_ps(self),
            _mm512_castsi512_ps(other),
        ))
    }

    #[inline(always)]
    unsafe fn add_products(self, a: Self, b: Self) -> Self {
        _mm512_dpwssd_epi32(self, a, b)
    }

    #[inline]
    #[target_feature(enable = "avx512f,avx512vnni")]
    unsafe fn add_products_at_once(mut self, a: Self, b: Self) -> Self {
        std::arch::asm!(
            "vpdpwssd {}, {}, {}",
            inout(zmm_reg) self,
            in(zmm_reg) a,
            in(zmm_reg) b,
            options(pure, nomem, nostack, preserves_flags),
        );
        self
    }

    #[inline(always)]
    unsafe fn interleave_ints(self, other: Self) -> [Self; 2] {
        let low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
        let high = low.add_ints(Self::splat_int(8));
        [_mm512_permutex2var_epi32(self, low, other), _mm512_permutex2var_epi32(self, high, other)]
    }

    #[inline(always)]
    unsafe fn splat_real(value: f64) -> Self {
        _mm512_castpd_si512(_mm512_set1_pd(value))
    }

    #[inline(always)]
    unsafe fn add_real_products(self, a: Self, b: Self) -> Self {
        let products = _mm512_mul_pd(_mm512_castsi512_pd(a), _mm512_castsi512_pd(b));
        _mm512_castpd_si512(_mm512_add_pd(_mm512_castsi512_pd(self), products))
    }

    #[inline(always)]
    unsafe fn totals(registers: [Self; 4]) -> [i32; 4] {
        let mut halves = [_mm256_setzero_si256(); 4];
        for (half, whole) in halves.iter_mut().zip(registers) {
            *half = _mm256_add_epi32(_mm512_castsi512_si256(whole), _mm512_extracti64x4_epi64::<1>(whole));
        }
        __m256i::totals(halves)
    }

    #[inline(always)]
    unsafe fn pick_words(words: [u64; 8], places: [u64; 8]) -> [u64; 8] {
        std::mem::transmute(_mm512_permutexvar_epi64(Self::load(&places), Self::load(&words)))
    }

    #[inline(always)]
    unsafe fn choose_words([a, b]: [[f64; 8]; 2], if_below: [u64; 8], otherwise: [u64; 8]) -> [u64; 8] {
        let is_below =
            _mm512_cmp_pd_mask::<_CMP_LT_OQ>(_mm512_loadu_pd(a.as_ptr()), _mm512_loadu_pd(b.as_ptr()));
        std::mem::transmute(_mm512_mask_blend_epi64(is_below, Self::load(&otherwise), Self::load(&if_below)))
    }

    #[inline(always)]
    unsafe fn list_places(bits: u16, first: u32, to: *mut u32) {
        let steps = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
        let all = steps.add_ints(Self::splat_int(first as i32));
        _mm512_mask_compress_epi32(all, bits, all).store(to);
    }
}
