//! Fields in 8 bits, at twice the speed. Nearly every spin is decided by an estimate and a bound on its error;
//! the others get their exact field, so the spins are those that exact fields give.

use crate::isa::Level;
use crate::matrix::Entries;
use crate::{Field, Isa, Matrix};

/// An entry of a vector is added exactly if it is this many times the root mean square of the smaller ones.
const OUTLYING: f64 = 4.5;
const MOST_OUTLIERS: usize = 6;

pub struct Screen<'a> {
    entries: &'a [i8],
    stride: usize,
    /// The columns that a 16-bit sum can take.
    run: usize,
    longest_row: f64,
    /// Those that outliers have needed so far.
    columns: Vec<Vec<i8>>,
}

/// A vector as `step` × (bytes − 128), plus its outliers, plus a small rest.
struct Rounded {
    step: i32,
    outliers: Vec<(usize, i32)>,
    /// By Cauchy and Schwarz, the rest changes no product by more.
    margin: i32,
}

impl<'a> Screen<'a> {
    /// `None` where it would be no faster than [`Matrix::products`]: for large entries, short rows, and
    /// instruction sets without cheaper 8-bit products.
    pub fn new<F: Field>(isa: Isa, matrix: &'a Matrix) -> Option<Screen<'a>> {
        let (Entries::Narrow(entries), stride) = (&matrix.entries, matrix.stride()) else { return None };
        let suits = match isa.0 {
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => F::BITS == 32 && matrix.bound() <= 32 && stride >= 96,
            _ => false,
        };
        suits.then(|| {
            let square =
                |row: &[i8]| row.iter().map(|&entry| i32::from(entry) * i32::from(entry)).sum::<i32>();
            let longest_row = f64::from(entries.chunks(stride).map(square).max().unwrap_or(0)).sqrt();
            Screen {
                entries,
                stride,
                run: 32 * (i16::MAX as usize / (2 * 127 * matrix.bound() as usize)),
                longest_row,
                columns: vec![Vec::new(); stride],
            }
        })
    }

    /// Estimates of [`Matrix::products`], which must be below 2³⁰, and for each vector the most that they are off.
    pub fn estimate<F: Field>(&mut self, vectors: &[&[F]], results: &mut [&mut [F]]) -> Vec<F> {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a screen exists only for an `Isa` with AVX2.
        return unsafe { self.estimate_with_avx2(vectors, results) };
        #[cfg(not(target_arch = "x86_64"))]
        unreachable!("no screen is made for {} vectors and {} results here", vectors.len(), results.len())
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    fn estimate_with_avx2<F: Field>(&mut self, vectors: &[&[F]], results: &mut [&mut [F]]) -> Vec<F> {
        const BAND: usize = 64;
        let stride = self.stride;
        let mut bytes = vec![0; vectors.len() * stride];
        let rounded: Vec<_> = vectors
            .iter()
            .zip(bytes.chunks_mut(stride))
            .map(|(vector, bytes)| self.round(&vector[..stride], bytes))
            .collect();
        let (mut sums, mut last) = (vec![[0; BAND]; vectors.len()], vec![0; 4 * stride]);
        for (band, rows) in self.entries.chunks(BAND * stride).enumerate() {
            sums.fill([0; BAND]);
            for (group, four) in rows.chunks(4 * stride).enumerate() {
                if four.len() < last.len() {
                    last[..four.len()].copy_from_slice(four);
                }
                for first in (0..stride).step_by(self.run) {
                    let four = if four.len() < last.len() { &last } else { four };
                    avx2::four_rows(four, first..stride.min(first + self.run), &bytes, &mut sums, 4 * group);
                }
            }
            let sites = band * BAND..band * BAND + rows.len() / stride;
            for ((rounded, sums), results) in rounded.iter().zip(&mut sums).zip(results.iter_mut()) {
                sums.iter_mut().for_each(|sum| *sum = sum.wrapping_mul(rounded.step));
                for &(column, value) in &rounded.outliers {
                    for (sum, &entry) in sums.iter_mut().zip(&self.columns[column][sites.clone()]) {
                        *sum = sum.wrapping_add(value.wrapping_mul(entry.into()));
                    }
                }
                results[sites.clone()]
                    .iter_mut()
                    .zip(sums)
                    .for_each(|(result, sum)| *result = F::wrap((*sum).into()));
            }
        }
        rounded.iter().map(|rounded| F::wrap(rounded.margin.into())).collect()
    }

    #[inline(always)]
    fn round<F: Field>(&mut self, vector: &[F], bytes: &mut [u8]) -> Rounded {
        let mut rest: Vec<i32> = vector.iter().map(|&value| value.into() as i32).collect();
        let squares = |values: &[i32]| {
            values.iter().map(|&value| i64::from(value) * i64::from(value)).fold(0_i64, i64::saturating_add)
                as f64
        };
        let mut outliers = Vec::new();
        let largest = loop {
            let largest = rest.iter().map(|value| value.abs()).max().unwrap_or(0);
            let square = f64::from(largest) * f64::from(largest);
            if outliers.len() == MOST_OUTLIERS
                || largest <= 127
                || square * rest.len() as f64 <= OUTLYING * OUTLYING * (squares(&rest) - square)
            {
                break largest;
            }
            let column = rest.iter().position(|value| value.abs() == largest).unwrap_or(0);
            if self.columns[column].is_empty() {
                self.columns[column] = self.entries[column..].iter().step_by(self.stride).copied().collect();
            }
            outliers.push((column, std::mem::take(&mut rest[column])));
        };
        let step = (largest + 126).max(127) / 127;
        let inverse = 1.0 / step as f32;
        for (value, byte) in rest.iter_mut().zip(bytes) {
            // Adding 1.5 × 2²³ leaves the nearest whole number in the low bits.
            let whole =
                ((*value as f32 * inverse + 12_582_912.0).to_bits() as i32 - 0x4b40_0000).clamp(-127, 127);
            (*byte, *value) = ((whole + 128) as u8, *value - whole * step);
        }
        Rounded { step, outliers, margin: (self.longest_row * squares(&rest).sqrt() + 1.0) as i32 }
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;
    use std::ops::Range;

    use crate::register::Register;

    /// Adds the products of four rows with every vector, on some columns, to `sums[vector][place..]`.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn four_rows<const BAND: usize>(
        rows: &[i8],
        columns: Range<usize>,
        vectors: &[u8],
        sums: &mut [[i32; BAND]],
        place: usize,
    ) {
        let stride = rows.len() / 4;
        assert!(
            columns.end <= stride && columns.len().is_multiple_of(32) && vectors.len() == sums.len() * stride
        );
        // The 128 in every byte is taken out beforehand. Sums may wrap on the way, since they end within 16 bits.
        let mut starts = [_mm256_setzero_si256(); 4];
        for column in columns.clone().step_by(32) {
            for (row, start) in starts.iter_mut().enumerate() {
                // SAFETY: the assertion keeps the load within the row.
                let entries = unsafe { __m256i::load(rows.as_ptr().add(row * stride + column)) };
                *start = _mm256_sub_epi16(*start, _mm256_maddubs_epi16(_mm256_set1_epi8(i8::MIN), entries));
            }
        }
        let (pairs, odd) = sums.as_chunks_mut::<2>();
        // SAFETY: the assertion again.
        unsafe {
            let (rows, mut vector) =
                (rows.as_ptr().add(columns.start), vectors.as_ptr().wrapping_add(columns.start));
            for pair in pairs {
                block(rows, vector, stride, columns.len(), starts, pair, place);
                vector = vector.wrapping_add(2 * stride);
            }
            if let Some(single) = odd.first_chunk_mut::<1>() {
                block(rows, vector, stride, columns.len(), starts, single, place);
            }
        }
    }

    /// # Safety
    /// Four rows and `COUNT` vectors, `stride` apart, must each have `length` bytes.
    #[inline]
    #[target_feature(enable = "avx2")]
    unsafe fn block<const BAND: usize, const COUNT: usize>(
        rows: *const i8,
        vectors: *const u8,
        stride: usize,
        length: usize,
        starts: [__m256i; 4],
        sums: &mut [[i32; BAND]; COUNT],
        place: usize,
    ) {
        let (mut totals, mut column) = ([starts; COUNT], 0);
        // SAFETY: the caller's promise.
        unsafe {
            while column < length {
                for row in 0..4 {
                    let entries = __m256i::load(rows.add(row * stride + column));
                    for (vector, totals) in totals.iter_mut().enumerate() {
                        let bytes = __m256i::load(vectors.add(vector * stride + column));
                        totals[row] = _mm256_add_epi16(totals[row], _mm256_maddubs_epi16(bytes, entries));
                    }
                }
                column += 32;
            }
            for (sums, mut totals) in sums.iter_mut().zip(totals) {
                for total in &mut totals {
                    *total = _mm256_madd_epi16(*total, _mm256_set1_epi16(1));
                }
                sums[place..place + 4]
                    .iter_mut()
                    .zip(__m256i::totals(totals))
                    .for_each(|(sum, total)| *sum += total);
            }
        }
    }
}
