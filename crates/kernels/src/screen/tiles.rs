//! Products of bytes, with a row in each lane of a register so that no sum crosses lanes.

use std::ops::Range;

use wide::bytemuck::cast;
use wide::{i16x8, u8x16, u32x4};

use super::Digits;
use crate::prefetch::fetch;
use crate::register::Portable;

/// Rows that are multiplied together.
pub const TILE: usize = 32;

/// How an instruction set sums products of bytes over the rows of a tile.
///
/// # Safety
/// The unsafe methods need the instruction set of their type.
pub trait Tile {
    /// Columns that one instruction takes.
    const GROUP: usize;
    /// Vectors whose sums fit in the registers together; at most 4.
    const VECTORS: usize;
    /// One for each row. They may wrap, since they end within 16 bits.
    type Sums: Copy;
    /// A group of digits, repeated to fill 32 bits.
    fn word(digits: &[i8]) -> u32;
    unsafe fn start(value: i32) -> Self::Sums;
    /// `bytes` are `GROUP` for each row.
    unsafe fn add(sums: Self::Sums, bytes: *const u8, word: u32) -> Self::Sums;
    unsafe fn finish(sums: Self::Sums) -> [i32; TILE];
}

impl Tile for Portable {
    const GROUP: usize = 1;
    const VECTORS: usize = if cfg!(target_arch = "aarch64") { 4 } else { 2 };
    type Sums = [i16x8; 4];

    #[inline(always)]
    fn word(digits: &[i8]) -> u32 {
        u32::from(i16::from(digits[0]) as u16) * 0x1_0001
    }

    #[inline(always)]
    unsafe fn start(value: i32) -> Self::Sums {
        [i16x8::splat(value as i16); 4]
    }

    #[inline(always)]
    unsafe fn add([a, b, c, d]: Self::Sums, bytes: *const u8, word: u32) -> Self::Sums {
        // SAFETY: the caller's promise.
        let [first, second] = unsafe { bytes.cast::<[u8x16; 2]>().read_unaligned() };
        let digit: i16x8 = cast(u32x4::splat(word));
        [
            a + i16x8::from_u8x16_low(first) * digit,
            b + i16x8::from_u8x16_high(first) * digit,
            c + i16x8::from_u8x16_low(second) * digit,
            d + i16x8::from_u8x16_high(second) * digit,
        ]
    }

    #[inline(always)]
    unsafe fn finish(sums: Self::Sums) -> [i32; TILE] {
        widen(cast(sums))
    }
}

#[inline(always)]
fn widen(sums: [i16; TILE]) -> [i32; TILE] {
    let mut wide = [0; TILE];
    wide.iter_mut().zip(&sums).for_each(|(wide, &sum)| *wide = sum.into());
    wide
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_op_in_unsafe_fn)]
mod x86 {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use super::{TILE, Tile};
    use crate::register::Register;

    impl Tile for __m256i {
        const GROUP: usize = 2;
        const VECTORS: usize = 4;
        type Sums = [Self; 2];

        #[inline(always)]
        fn word(digits: &[i8]) -> u32 {
            u32::from(u16::from_le_bytes([digits[0] as u8, digits[1] as u8])) * 0x1_0001
        }

        #[inline(always)]
        unsafe fn start(value: i32) -> Self::Sums {
            [_mm256_set1_epi16(value as i16); 2]
        }

        #[inline(always)]
        unsafe fn add([first, second]: Self::Sums, bytes: *const u8, word: u32) -> Self::Sums {
            let digits = _mm256_set1_epi32(word as i32);
            [
                _mm256_add_epi16(first, _mm256_maddubs_epi16(Self::load(bytes), digits)),
                _mm256_add_epi16(second, _mm256_maddubs_epi16(Self::load(bytes.add(32)), digits)),
            ]
        }

        #[inline(always)]
        unsafe fn finish(sums: Self::Sums) -> [i32; TILE] {
            super::widen(transmute::<Self::Sums, [i16; TILE]>(sums))
        }
    }

    impl Tile for __m512i {
        const GROUP: usize = 4;
        const VECTORS: usize = 4;
        type Sums = [Self; 2];

        #[inline(always)]
        fn word(digits: &[i8]) -> u32 {
            u32::from_le_bytes([digits[0] as u8, digits[1] as u8, digits[2] as u8, digits[3] as u8])
        }

        #[inline(always)]
        unsafe fn start(value: i32) -> Self::Sums {
            [_mm512_set1_epi32(value); 2]
        }

        #[inline(always)]
        unsafe fn add([first, second]: Self::Sums, bytes: *const u8, word: u32) -> Self::Sums {
            let digits = _mm512_set1_epi32(word as i32);
            [
                _mm512_dpbusd_epi32(first, Self::load(bytes), digits),
                _mm512_dpbusd_epi32(second, Self::load(bytes.add(64)), digits),
            ]
        }

        #[inline(always)]
        unsafe fn finish(sums: Self::Sums) -> [i32; TILE] {
            transmute(sums)
        }
    }
}

kernel! {
    /// The largest sum of squares of a row, on some columns.
    pub fn largest_square(entries: &[i8], stride: usize, columns: Range<usize>) -> i32 {
        let mut largest = 0;
        for row in entries.chunks_exact(stride) {
            largest = largest.max(row[columns.clone()].iter().map(|&entry| i32::from(entry).pow(2)).sum());
        }
        largest
    }
}

kernel! {
    /// Some columns in tiles, each entry as entry/2^`shift` + `offset`.
    pub fn pack(entries: &[i8], stride: usize, columns: Range<usize>, shift: u32, offset: i32) -> Vec<u8>, with R {
        let mut bytes = vec![0; (entries.len() / stride).next_multiple_of(TILE) * columns.len()];
        for (rows, tile) in entries.chunks(TILE * stride).zip(bytes.chunks_exact_mut(TILE * columns.len())) {
            for (place, row) in rows.chunks_exact(stride).enumerate() {
                let groups = row[columns.clone()].chunks_exact(R::GROUP);
                for (entries, bytes) in groups.zip(tile.chunks_exact_mut(TILE * R::GROUP)) {
                    let bytes = &mut bytes[place * R::GROUP..][..R::GROUP];
                    bytes.iter_mut().zip(entries).for_each(|(byte, &entry)| *byte = entry as u8);
                }
            }
            tile.iter_mut()
                .for_each(|byte| *byte = ((*byte as i8 >> (shift % 8)) as u8).wrapping_add(offset as u8));
        }
        bytes
    }
}

kernel! {
    /// Adds `unit` × (packed rows − `offset`) · `digits[c]` to `products[c]`.
    pub fn add_products(bytes: &[u8], unit: i32, offset: i32, digits: &[&Digits], products: &mut [&mut [i32]]), with R {
        // SAFETY: `R` is this function's instruction set.
        unsafe { by_tiles::<R>(bytes, unit, offset, digits, products) }
    }
}

/// # Safety
/// The processor must have `T`'s instruction set.
#[inline(always)]
unsafe fn by_tiles<T: Tile>(
    bytes: &[u8],
    unit: i32,
    offset: i32,
    digits: &[&Digits],
    products: &mut [&mut [i32]],
) {
    let Some(groups) = digits.first().map(|digits| digits.words.len()) else { return };
    for (index, tile) in bytes.chunks_exact(TILE * T::GROUP * groups).enumerate() {
        for (digits, products) in digits.chunks(T::VECTORS).zip(products.chunks_mut(T::VECTORS)) {
            // SAFETY: the caller's promise.
            unsafe {
                match digits.len() {
                    1 => multiply::<T, 1>(tile, index * TILE, unit, offset, digits, products),
                    2 => multiply::<T, 2>(tile, index * TILE, unit, offset, digits, products),
                    3 => multiply::<T, 3>(tile, index * TILE, unit, offset, digits, products),
                    _ => multiply::<T, 4>(tile, index * TILE, unit, offset, digits, products),
                }
            }
        }
    }
}

/// # Safety
/// The processor must have `T`'s instruction set.
#[inline(always)]
unsafe fn multiply<T: Tile, const COUNT: usize>(
    tile: &[u8],
    first: usize,
    unit: i32,
    offset: i32,
    digits: &[&Digits],
    products: &mut [&mut [i32]],
) {
    let groups = tile.len() / (TILE * T::GROUP);
    // SAFETY: the caller's promise, and each group's bytes are within the tile.
    unsafe {
        let (mut sums, mut words) = ([T::start(0); COUNT], [&[][..]; COUNT]);
        for vector in 0..COUNT {
            fetch(products[vector].as_ptr().wrapping_add(first), TILE);
            sums[vector] = T::start(-offset * digits[vector].sum);
            words[vector] = &digits[vector].words[..groups];
        }
        // Four at a time, which leaves few enough turns for the processor to foresee the last.
        for four in 0..groups / 4 {
            for place in 0..4 {
                let group = 4 * four + place;
                for vector in 0..COUNT {
                    let bytes = tile.as_ptr().add(group * TILE * T::GROUP);
                    sums[vector] = T::add(sums[vector], bytes, *words[vector].get_unchecked(group));
                }
            }
        }
        for vector in 0..COUNT {
            let factor = digits[vector].step.wrapping_mul(unit);
            for (product, sum) in products[vector][first..][..TILE].iter_mut().zip(&T::finish(sums[vector])) {
                *product = product.wrapping_add(sum.wrapping_mul(factor));
            }
        }
    }
}
