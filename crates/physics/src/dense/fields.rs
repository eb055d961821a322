//! Whether a spin flips, from as few digits of its field as decide that.
//!
//! A flip changes H by 2σh = Σ_{agreeing} D(a − 1) − Σ_{others} D(a) = Σ_{agreeing} (D(a − 1) + D(a)) − Σ_{all} D(a).
//! The listed patterns are summed as floats. The window's add no digit at first, then one, then two, each time with a
//! bound on the rest. What is still open goes to [`super::Depths::sum_is_below`]. The bounds make every answer equal
//! to that one's, so no state depends on the window.

use hebbflow_kernels::{Line, sum_where};
use hebbflow_model::Spins;

use super::Memory;
use super::depths::{Slopes, times_power_of_two};
use super::overlaps::{Listed, Overlaps};
use super::window::DIGITS;

/// A window is chosen anew when the patterns outside it, and the spins that it left open, have cost so many times as
/// much as that does.
const PATIENCE: usize = 16;
/// Costs are counted in listed patterns summed. These are of choosing a window: for each pattern, and for each entry.
const COST_OF_A_PATTERN: usize = 8;
const COST_OF_AN_ENTRY: usize = 100;

/// One chain's fields. All of it follows from the spins.
pub struct Fields<'a> {
    memory: &'a Memory,
    overlaps: Overlaps,
    /// Changes whenever the overlaps do. What was found in an earlier version is stale.
    version: u64,
    outline: Outline,
    weights: [Weights; DIGITS],
    /// By spin: a version, and the sum of the first digits in it. A cold chain goes many sweeps without a flip.
    first_sums: Vec<(u64, i64)>,
    /// The work that a better window might have spared.
    waste: usize,
}

/// What all spins share before any digit is read.
#[derive(Default)]
struct Outline {
    version: u64,
    /// Its numbers are in units of 2 to this power.
    unit: i32,
    /// For each listed pattern, what it adds if the spin disagrees with it, and if it agrees.
    terms: Vec<(usize, [f64; 2])>,
    /// What a sum must exceed in size to decide, before any digit is read and after each.
    margins: [f64; 1 + DIGITS],
    digit_units: [f64; DIGITS],
}

/// One digit of each pattern's steps.
#[derive(Default)]
struct Weights {
    version: u64,
    /// d(a − 1) + d(a).
    of_agreeing: Vec<Line>,
    /// Σ d(a).
    of_all: i64,
}

impl<'a> Fields<'a> {
    pub fn new(memory: &'a Memory, spins: &Spins) -> Fields<'a> {
        let agreeing = |pattern: &Spins| (pattern.product(spins) + spins.size() as f64) as usize / 2;
        let agreements: Vec<_> = memory.archetypes.iter().map(agreeing).collect();
        Fields {
            memory,
            overlaps: Overlaps::new(memory.isa, &memory.depths, &agreements),
            version: 1,
            outline: Outline::default(),
            weights: Default::default(),
            first_sums: vec![(0, 0); spins.size()],
            waste: 0,
        }
    }

    pub fn energy(&self) -> f64 {
        self.overlaps.energy(&self.memory.depths)
    }

    /// Follows the flip of a spin, which is now up or down.
    #[inline]
    pub fn flip(&mut self, site: usize, is_up: bool) {
        self.overlaps.flip(self.memory.isa, self.memory.rows.of(site), is_up);
        self.version += 1;
    }

    /// Whether the flip of a spin, which is up or down, would change H by less than `threshold`.
    #[inline]
    pub fn flip_costs_less(&mut self, site: usize, is_up: bool, threshold: f64) -> bool {
        if self.outline.version != self.version {
            self.draw_outline();
        }
        let row = self.memory.rows.of(site);
        let mut excess = -times_power_of_two(threshold, -self.outline.unit);
        for (pattern, terms) in &self.outline.terms {
            excess += terms[usize::from(Line::bit(row, *pattern) == is_up)];
        }
        self.waste += self.outline.terms.len();
        if excess.abs() > self.outline.margins[0] {
            return excess < 0.0;
        }
        for digit in 0..DIGITS {
            excess += self.remembered_sum(digit, site, is_up) as f64 * self.outline.digit_units[digit];
            if excess.abs() > self.outline.margins[1 + digit] {
                return excess < 0.0;
            }
        }
        self.waste += self.memory.archetypes.len();
        self.memory.depths.sum_is_below(&self.overlaps.steps_of_flip(row, is_up), threshold)
    }

    #[inline(always)]
    fn remembered_sum(&mut self, digit: usize, site: usize, is_up: bool) -> i64 {
        if digit > 0 {
            return self.sum(digit, site, is_up);
        }
        if self.first_sums[site].0 != self.version {
            self.first_sums[site] = (self.version, self.sum(0, site, is_up));
        }
        self.first_sums[site].1
    }

    /// What one digit of the window's steps adds to the cost of a flip.
    #[inline(always)]
    fn sum(&mut self, digit: usize, site: usize, is_up: bool) -> i64 {
        let Overlaps { window, counters, .. } = &self.overlaps;
        let weights = &mut self.weights[digit];
        if weights.version != self.version {
            weights.version = self.version;
            weights.of_agreeing.resize(counters.len(), Line::default());
            weights.of_all = window.digits[digit].table.look_up(counters, &mut weights.of_agreeing);
        }
        sum_where(self.memory.isa, &weights.of_agreeing, self.memory.rows.of(site), is_up) - weights.of_all
    }

    fn draw_outline(&mut self) {
        let depths = &self.memory.depths;
        let entries = 1 + self.overlaps.window.agreements.len();
        if self.waste
            > PATIENCE * (COST_OF_A_PATTERN * self.memory.archetypes.len() + COST_OF_AN_ENTRY * entries)
        {
            self.overlaps = Overlaps::new(self.memory.isa, depths, &self.overlaps.agreements());
            self.waste = 0;
        }
        let Overlaps { window, listed, .. } = &self.overlaps;
        let outline = &mut self.outline;
        outline.version = self.version;
        outline.unit = listed
            .iter()
            .map(|listed| depths.slopes[listed.agreeing].exponent)
            .fold(window.exponent, i32::max);
        // Covers the terms that are too small for an `f64` beside the largest.
        let mut all_doubt = 1e-200;
        outline.terms.clear();
        for &Listed { pattern, agreeing } in listed {
            let Slopes { steps: [down, up], doubt, .. } = depths.slopes[agreeing].in_units(outline.unit);
            outline.terms.push((pattern, [-up, down]));
            all_doubt += doubt;
        }
        let window_unit = times_power_of_two(1.0, window.exponent - outline.unit);
        let of_all_inside = self.overlaps.inside() as f64 * window_unit;
        outline.margins[0] = all_doubt + window.reach * of_all_inside;
        for (place, digit) in window.digits.iter().enumerate() {
            outline.margins[1 + place] = all_doubt + digit.reach * of_all_inside;
            outline.digit_units[place] = digit.unit * window_unit;
        }
    }
}
