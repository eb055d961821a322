//! Rounds a vector to bytes.

use super::multipliers::Tile;

/// Part of a vector, as `step` × numbers from −127 to 127.
pub struct Digits {
    pub(super) step: i32,
    pub(super) sum: i32,
    /// A group of digits in each, as the instruction set multiplies them.
    pub(super) words: Vec<u32>,
}

kernel! {
    /// The Euclidean length, rounded up.
    pub fn length(values: &[i32]) -> f64 {
        length_of(values)
    }
}

#[inline(always)]
fn length_of(values: &[i32]) -> f64 {
    let (mut sums, (whole, last)) = ([0.0_f32; 16], values.as_chunks::<16>());
    for values in whole {
        sums.iter_mut().zip(values).for_each(|(sum, &value)| *sum += value as f32 * value as f32);
    }
    let squares = sums.into_iter().chain(last.iter().map(|&value| value as f32 * value as f32)).sum::<f32>();
    // Single precision loses less than this in the longest slab.
    f64::from(squares).sqrt() * 1.0001
}

kernel! {
    /// Moves what digits can express from `rest` to `reached`. Their Euclidean length is at most `room`.
    pub fn round(rest: &mut [i32], reached: &mut [i32], room: f64) -> Digits, with R {
        // Rounding moves each digit by little more than a half.
        let for_length = length_of(rest) / (room - 0.51 * (rest.len() as f64).sqrt());
        let for_largest = f64::from(rest.iter().map(|value| value.unsigned_abs()).max().unwrap_or(0)) / 127.0;
        // A multiple of a factor that all share leaves no rest when they are small.
        let shared = 1 << rest.iter().fold(1 << 16, |any, value| any | value).trailing_zeros();
        let step =
            ((for_length.max(for_largest) / f64::from(shared)).ceil().max(1.0) as i32).saturating_mul(shared);
        let (inverse, mut digits, mut sum) = (1.0 / step as f32, vec![0_i8; rest.len()], 0);
        for ((digit, rest), reached) in digits.iter_mut().zip(rest).zip(reached) {
            // Adding 1.5 × 2²³ leaves the nearest whole number in the low bits.
            let whole = (*rest as f32 * inverse + 12_582_912.0).to_bits() as i32 - 0x4b40_0000;
            let taken = whole.wrapping_mul(step);
            (*digit, *rest, *reached) = (whole as i8, rest.wrapping_sub(taken), reached.wrapping_add(taken));
            sum += whole;
        }
        let mut words = vec![0; digits.len() / R::GROUP];
        for (word, digits) in words.iter_mut().zip(digits.chunks_exact(R::GROUP)) {
            *word = R::word(digits);
        }
        Digits { step, sum, words }
    }
}
