//! The range of agreements that holds nearly all patterns, and the steps D there as short whole numbers.

use std::ops::Range;

use hebbflow_kernels::{Isa, PairTable};

use super::Depths;
use super::depths::NO_EXPONENT;

/// Counters are 16 bits wide.
const WIDEST: usize = 32_000;
/// A counter of 0 stands for no pattern, and 1 for one that has just left the window, as does the last.
const FIRST_COUNTER: usize = 2;
const SPARE_COUNTERS: usize = FIRST_COUNTER + 1;
/// The sum of two digits then fits in 16 bits.
const DIGIT_BITS: i32 = 14;
const LARGEST_DIGIT: f64 = ((1 << DIGIT_BITS) - 1) as f64;
/// Each pattern in the window may weigh so many more bits than the heaviest that had to be in it.
const HEADROOM: i32 = 2;

/// How many digits each step has.
pub const DIGITS: usize = 2;

pub struct Window {
    pub agreements: Range<usize>,
    /// Every step that a pattern in the window can take is below 2 to this power, and is given in that unit.
    pub exponent: i32,
    /// What one pattern can add to a sum, before any digit is read.
    pub reach: f64,
    pub digits: [Digit; DIGITS],
}

/// One digit d(a) of each step.
pub struct Digit {
    /// By counter: d(a − 1) + d(a), and d(a).
    pub table: PairTable,
    pub unit: f64,
    /// What one pattern can add to a sum, beyond this digit and the earlier ones.
    pub reach: f64,
}

impl Window {
    /// It leaves out a few patterns at either end, such as one that is retrieved, which would use up all digits.
    pub fn around(isa: Isa, depths: &Depths, agreements: &[usize]) -> Window {
        let left_out = 3 + agreements.len() / 4096;
        if agreements.len() <= 2 * left_out {
            return Window::new(isa, depths, 0..0);
        }
        let mut sorted = agreements.to_vec();
        let mut low = *sorted.select_nth_unstable(left_out).1;
        let mut high = *sorted.select_nth_unstable(agreements.len() - 1 - left_out).1;
        high = high.min(low + WIDEST - 1);

        let heaviest = (low..=high).map(|agreeing| depths.slopes[agreeing].exponent).fold(i32::MIN, i32::max);
        let is_light = |agreeing: usize| depths.slopes[agreeing].exponent <= heaviest + HEADROOM;
        // Tables are read in pages, so the rest of the last one is free.
        let width = ((high - low) * 9 / 8 + 8).next_multiple_of(32).min(WIDEST) - SPARE_COUNTERS;
        for _ in 0..width {
            if high - low + 1 < width && low > 0 && is_light(low - 1) {
                low -= 1;
            }
            if high - low + 1 < width && high < depths.spins() && is_light(high + 1) {
                high += 1;
            }
        }
        Window::new(isa, depths, low..high + 1)
    }

    fn new(isa: Isa, depths: &Depths, agreements: Range<usize>) -> Window {
        let exponents = agreements.clone().map(|agreeing| depths.slopes[agreeing].exponent);
        let exponent = exponents.fold(NO_EXPONENT, i32::max);
        let mut rests = Vec::with_capacity(agreements.len());
        let mut doubt = 0.0_f64;
        for agreeing in agreements.clone() {
            let slopes = depths.slopes[agreeing].in_units(exponent);
            doubt = doubt.max(slopes.doubt);
            rests.push(slopes.steps);
        }
        let reach = largest(&rests) + doubt;
        let digits = std::array::from_fn(|_| Digit::take(isa, &mut rests, doubt));
        Window { agreements, exponent, reach, digits }
    }

    /// That of a pattern in the window.
    #[inline]
    pub fn counter(&self, agreeing: usize) -> i16 {
        (agreeing + FIRST_COUNTER - self.agreements.start) as i16
    }

    /// For a counter other than 0.
    #[inline]
    pub fn agreeing(&self, counter: i16) -> usize {
        self.agreements.start + counter as usize - FIRST_COUNTER
    }

    /// The counter just above the window.
    #[inline]
    pub fn top(&self) -> i16 {
        self.counter(self.agreements.end)
    }
}

fn largest(steps: &[[f64; 2]]) -> f64 {
    steps.as_flattened().iter().fold(0.0, |largest, step| largest.max(step.abs()))
}

impl Digit {
    /// Takes the leading digit off what is left of the steps.
    fn take(isa: Isa, rests: &mut [[f64; 2]], doubt: f64) -> Digit {
        let unit = (largest(rests) / LARGEST_DIGIT).max(f64::EPSILON);
        let mut pairs = vec![[0; 2]; FIRST_COUNTER];
        for rests in rests.iter_mut() {
            let [down, up] = rests.map(|rest| libm::round(rest / unit));
            rests[0] -= down * unit;
            rests[1] -= up * unit;
            pairs.push([(down + up) as i16, up as i16]);
        }
        Digit { table: PairTable::new(isa, &pairs), unit, reach: largest(rests) + doubt }
    }
}
