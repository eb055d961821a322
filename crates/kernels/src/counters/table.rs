//! A table of pairs, read at many places at once: from registers if it is short, and else from memory.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use super::Line;
use crate::Isa;
#[cfg(target_arch = "x86_64")]
use crate::isa::Level;

/// The most entries for which shuffling every page costs less than a load for each place.
#[cfg(target_arch = "x86_64")]
const MOST_FOR_AVX2: usize = 176;
#[cfg(target_arch = "x86_64")]
const MOST_FOR_AVX512: usize = 1024;

/// Pairs of numbers, laid out for one instruction set.
pub struct PairTable(Layout);

enum Layout {
    /// As many as a power of two.
    Pairs(Vec<[i16; 2]>),
    /// Pages of 16 entries, with a row for each of their four bytes. Only made where the processor has AVX2.
    #[cfg(target_arch = "x86_64")]
    Bytes(Vec<[[u8; 16]; 4]>),
    /// Pages of 64 entries: two lines of first numbers, and two of second. Only made where it has AVX-512.
    #[cfg(target_arch = "x86_64")]
    Lines(Vec<[Line; 4]>),
}

impl PairTable {
    pub fn new(isa: Isa, pairs: &[[i16; 2]]) -> PairTable {
        PairTable(match isa.0 {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 if pairs.len() <= MOST_FOR_AVX512 => {
                Layout::Lines(pairs.chunks(64).map(page_of_lines).collect())
            }
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 if pairs.len() <= MOST_FOR_AVX2 => {
                Layout::Bytes(pairs.chunks(16).map(page_of_bytes).collect())
            }
            _ => {
                let mut padded = pairs.to_vec();
                padded.resize(pairs.len().next_power_of_two(), [0; 2]);
                Layout::Pairs(padded)
            }
        })
    }

    /// Writes the first number of the pair at each place, and returns the sum of the second numbers. The places
    /// must lie within the table, and come in whole groups.
    pub fn look_up(&self, places: &[Line], firsts: &mut [Line]) -> i64 {
        let runs = places.chunks(RUN).zip(firsts.chunks_mut(RUN));
        runs.map(|(places, firsts)| i64::from(self.look_up_run(places, firsts))).sum()
    }

    fn look_up_run(&self, places: &[Line], firsts: &mut [Line]) -> i32 {
        match &self.0 {
            Layout::Pairs(pairs) => one_by_one(pairs, places, firsts),
            // SAFETY: this layout is made only for an `Isa` that has AVX2.
            #[cfg(target_arch = "x86_64")]
            Layout::Bytes(pages) => unsafe { shuffle_bytes(pages, places, firsts) },
            // SAFETY: this layout is made only for an `Isa` that has AVX-512.
            #[cfg(target_arch = "x86_64")]
            Layout::Lines(pages) => unsafe { permute_lines(pages, places, firsts) },
        }
    }
}

/// Lines whose sum cannot overflow 32 bits.
const RUN: usize = 1024;

fn one_by_one(pairs: &[[i16; 2]], places: &[Line], firsts: &mut [Line]) -> i32 {
    assert!(!pairs.is_empty());
    let mut sum = 0;
    for (places, firsts) in places.iter().zip(firsts) {
        let found = places.0.map(|place| pairs[usize::from(place as u16) & (pairs.len() - 1)]);
        for (first, pair) in firsts.0.iter_mut().zip(std::hint::black_box(&found)) {
            *first = pair[0];
            sum += i32::from(pair[1]);
        }
    }
    sum
}

#[cfg(target_arch = "x86_64")]
fn page_of_bytes(pairs: &[[i16; 2]]) -> [[u8; 16]; 4] {
    let mut page = [[0; 16]; 4];
    for (place, pair) in pairs.iter().enumerate() {
        for (row, &byte) in page.iter_mut().zip(pair.map(i16::to_le_bytes).as_flattened()) {
            row[place] = byte;
        }
    }
    page
}

#[cfg(target_arch = "x86_64")]
fn page_of_lines(pairs: &[[i16; 2]]) -> [Line; 4] {
    let mut page = [Line::default(); 4];
    for (place, pair) in pairs.iter().enumerate() {
        page[place / 32].0[place % 32] = pair[0];
        page[2 + place / 32].0[place % 32] = pair[1];
    }
    page
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn shuffle_bytes(pages: &[[[u8; 16]; 4]], places: &[Line], firsts: &mut [Line]) -> i32 {
    use wide::bytemuck::cast;

    let mut sums = _mm256_setzero_si256();
    for (places, firsts) in places.iter().zip(firsts) {
        let [low, high]: [__m256i; 2] = cast(places.0);
        let mut in_page = _mm256_packus_epi16(low, high);
        let mut bytes = [_mm256_setzero_si256(); 4];
        for page in pages {
            // A place outside the page gets its highest bit, for which a shuffle gives 0.
            let chosen = _mm256_adds_epu8(in_page, _mm256_set1_epi8(0x70));
            for (bytes, &row) in bytes.iter_mut().zip(page) {
                let found = _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(cast(row)), chosen);
                *bytes = _mm256_or_si256(*bytes, found);
            }
            in_page = _mm256_sub_epi8(in_page, _mm256_set1_epi8(16));
        }
        firsts.0 = cast([_mm256_unpacklo_epi8(bytes[0], bytes[1]), _mm256_unpackhi_epi8(bytes[0], bytes[1])]);
        for seconds in [_mm256_unpacklo_epi8(bytes[2], bytes[3]), _mm256_unpackhi_epi8(bytes[2], bytes[3])] {
            sums = _mm256_add_epi32(sums, _mm256_madd_epi16(seconds, _mm256_set1_epi16(1)));
        }
    }
    cast::<_, [i32; 8]>(sums).iter().sum()
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512bw")]
fn permute_lines(pages: &[[Line; 4]], places: &[Line], firsts: &mut [Line]) -> i32 {
    use crate::register::Register;

    let Some((first_page, later_pages)) = pages.split_first() else { return 0 };
    let mut sums = _mm512_setzero_si512();
    let groups = places.as_chunks::<{ Line::GROUP }>().0.iter();
    for (places, firsts) in groups.zip(firsts.as_chunks_mut::<{ Line::GROUP }>().0) {
        let mut found = [[_mm512_setzero_si512(); 2]; Line::GROUP];
        // SAFETY: this function has AVX-512, and a line is one register.
        unsafe {
            for (found, places) in found.iter_mut().zip(places) {
                *found = permute_page(first_page, places.part(0));
            }
            for (start, page) in (64_i16..).step_by(64).zip(later_pages) {
                for (found, places) in found.iter_mut().zip(places) {
                    let places = places.part(0);
                    // Each page overwrites what the earlier ones gave for places beyond them.
                    let beyond = _mm512_cmpge_epu16_mask(places, _mm512_set1_epi16(start));
                    let own = permute_page(page, places);
                    for half in 0..2 {
                        found[half] = _mm512_mask_mov_epi16(found[half], beyond, own[half]);
                    }
                }
            }
            for ([first, second], line) in found.into_iter().zip(firsts) {
                first.store(line.0.as_mut_ptr());
                sums = _mm512_add_epi32(sums, _mm512_madd_epi16(second, _mm512_set1_epi16(1)));
            }
        }
    }
    _mm512_reduce_add_epi32(sums)
}

/// The first numbers and the second, at the six lowest bits of each place.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512bw")]
#[inline]
fn permute_page(page: &[Line; 4], places: __m512i) -> [__m512i; 2] {
    // SAFETY: this function has AVX-512, and a line is one register.
    unsafe {
        [
            _mm512_permutex2var_epi16(page[0].part(0), places, page[1].part(0)),
            _mm512_permutex2var_epi16(page[2].part(0), places, page[3].part(0)),
        ]
    }
}
