//! Bins of equal width, for values that may lie on a lattice.

use std::ops::RangeInclusive;

/// How far a value may be from a point of its lattice, in steps, for having been rounded: always, and at most.
const ROUNDING: [f64; 2] = [1e-3, 0.1];
/// How often values without a lattice may seem to have one.
const CHANCE: f64 = 1e-9;
/// Fewer different values may well lie on a lattice by chance.
const FEWEST_TO_SHOW_A_LATTICE: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bins {
    pub low: f64,
    pub high: f64,
    pub count: usize,
}

/// How finely values are spaced. An overlap of N spins moves in steps of 2/N, and if some bins held one more of its
/// values than others, their counts would show teeth. So a value is spread evenly over the step around it.
#[derive(Clone, Debug, PartialEq)]
pub struct Grain {
    /// 0 where any value is possible.
    pub step: f64,
    /// No value lies outside, and so nothing is spread there.
    pub bounds: RangeInclusive<f64>,
}

impl Grain {
    pub const UNBOUNDED: RangeInclusive<f64> = f64::NEG_INFINITY..=f64::INFINITY;

    /// The smallest gap between sorted values, if all gaps are multiples of it but for rounding, and else 0.
    pub fn step_among(sorted: &[f64]) -> f64 {
        let [first, .., last] = *sorted else { return 0.0 };
        let noise = 1e-9 * first.abs().max(last.abs());
        let mut gaps: Vec<_> =
            sorted.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > noise).collect();
        if gaps.len() + 1 < FEWEST_TO_SHOW_A_LATTICE {
            return 0.0;
        }
        // From the narrowest gap on, so that the step is known well by the time that wide ones are counted in it.
        gaps.sort_by(f64::total_cmp);
        let (mut length, mut steps) = (gaps[0], 1.0);
        for gap in &gaps[1..] {
            steps += libm::round(gap * steps / length);
            length += gap;
        }
        let step = length / steps;
        let rounding =
            (libm::pow(CHANCE, 1.0 / (gaps.len() - 1) as f64) / 2.0).clamp(ROUNDING[0], ROUNDING[1]);
        if gaps.iter().all(|&gap| (gap / step - libm::round(gap / step)).abs() < rounding) {
            step
        } else {
            0.0
        }
    }
}

impl Bins {
    pub fn width(&self) -> f64 {
        (self.high - self.low) / self.count as f64
    }

    pub fn centres(&self) -> impl Iterator<Item = f64> {
        let halves = 2.0 * self.count as f64;
        let odd_numbers = (0..self.count).map(|bin| 2.0 * bin as f64 + 1.0);
        odd_numbers.map(move |odd| (self.low * (halves - odd) + self.high * odd) / halves)
    }

    /// In widths from the lower end. What misses an edge only by rounding lies on it.
    #[inline]
    fn place(&self, value: f64) -> f64 {
        let place = (value - self.low) / (self.high - self.low) * self.count as f64;
        let edge = libm::round(place);
        if (place - edge).abs() < 1e-9 { edge } else { place }
    }

    /// 0 for a value below the bins, and 1 for one above.
    #[inline]
    pub fn end_passed_by(&self, value: f64) -> Option<usize> {
        let place = self.place(value);
        (place < 0.0 || place > self.count as f64).then_some(usize::from(place > 0.0))
    }

    /// Calls `add` with each bin that a value falls in, and the share of it that does. A bin holds its lower edge,
    /// and the last one its upper edge too.
    #[inline]
    pub fn share_out(&self, value: f64, grain: &Grain, mut add: impl FnMut(usize, f64)) {
        let from = self.place((value - grain.step / 2.0).max(*grain.bounds.start()));
        let to = self.place((value + grain.step / 2.0).min(*grain.bounds.end()));
        if to > from {
            for bin in from as usize..self.count.min(libm::ceil(to) as usize) {
                add(bin, (to.min(bin as f64 + 1.0) - from.max(bin as f64)) / (to - from));
            }
        } else if (0.0..=self.count as f64).contains(&from) {
            add((from as usize).min(self.count - 1), 1.0);
        }
    }
}
