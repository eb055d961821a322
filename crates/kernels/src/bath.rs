//! The heat bath's thresholds for fields that are whole numbers.

use wide::bytemuck::cast_slice_mut;

use crate::isa::keep_loop_scalar;
use crate::noise::{fill_noise, fill_randoms};
use crate::states::falling_exp;
use crate::{Isa, Lanes};

const LARGEST_WHOLE: f64 = (1 << 28) as f64;
const LARGEST_REST: f32 = (1 << 29) as f32;
/// With more fields, a logarithm costs less than a comparison for each.
const MOST_RUNGS: usize = 12;

/// A spin with the field h, below 2²⁷ in size, is up afterwards if 2h + u exceeds its threshold, where u is 1 if it
/// is up now and else 0. So an odd threshold ignores the spin, and an even one lets it break a tie.
///
/// That has the probability 1/(1 + exp(−2(h + b)/T)), where b is one of two biases.
#[derive(Clone, Copy, Debug)]
pub struct Bath(pub(crate) Way);

/// What the thresholds come from, for each bias.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Way {
    /// At T = 0, the thresholds themselves.
    Cold([i32; 2]),
    /// Logistic noise times T/2.
    Noise(f32, [Bias; 2]),
    Ladders([Ladder; 2]),
}

/// In two parts, so that faint noise is not lost in rounding where the bias cancels a field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bias {
    whole: i32,
    rest: f32,
}

impl Bias {
    fn new(bias: f64) -> Bias {
        let whole = (bias + 0.5_f64.copysign(bias)).clamp(-LARGEST_WHOLE, LARGEST_WHOLE) as i32;
        Bias { whole, rest: (bias - f64::from(whole)) as f32 }
    }

    /// 2⌊noise − b⌋ + 1.
    #[inline(always)]
    pub(crate) fn threshold(self, noise: f32) -> i32 {
        let level = noise - self.rest;
        let level = if level < LARGEST_REST { level } else { LARGEST_REST };
        let level = if level > -LARGEST_REST { level } else { -LARGEST_REST };
        // SAFETY: NaN fails the first comparison and is replaced, so `level` is a number within the limits.
        let towards_zero: i32 = unsafe { level.to_int_unchecked() };
        2 * (towards_zero - i32::from(towards_zero as f32 > level) - self.whole) + 1
    }

    fn cold_threshold(self) -> i32 {
        self.threshold(0.0) - i32::from(self.rest == 0.0)
    }
}

/// The probabilities of the few fields that bonds of ±1 can make. A uniform number is held against each.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ladder {
    /// The threshold of a number that is beyond none of the rungs. Each one that it is beyond rules out a field.
    pub lowest: i32,
    /// For some fields, the last [`rank`] at which the spin is up. The rest of the array is unused.
    lasts: [i32; MOST_RUNGS],
    count: usize,
}

/// Orders random bits as their logistic noise does.
#[inline(always)]
pub(crate) fn rank(random: i32) -> i32 {
    if random < 0 { random } else { i32::MAX - random }
}

impl Ladder {
    fn new(degree: i32, temperature: f64, bias: f64) -> Ladder {
        const ALL: i64 = 1 << 32;
        let mut ladder = Ladder { lowest: -2 * degree - 1, lasts: [0; MOST_RUNGS], count: 0 };
        for field in (-degree..=degree).step_by(2) {
            let drive = 2.0 * (f64::from(field) + bias) / temperature;
            let weight = falling_exp(drive.abs());
            let against = (ALL as f64 * weight / (1.0 + weight) + 0.5) as i64;
            match if drive > 0.0 { ALL - against } else { against } {
                0 => ladder.lowest += 4,
                ups => {
                    ladder.lasts[ladder.count] = (ups - 1 - ALL / 2) as i32;
                    ladder.count += 1;
                }
            }
        }
        ladder
    }

    #[inline(always)]
    pub fn rungs(&self) -> &[i32] {
        &self.lasts[..self.count]
    }

    #[inline(always)]
    fn thresholds(&self, randoms: &[i32; 64]) -> [i32; 64] {
        let mut thresholds = [self.lowest; 64];
        for &last in self.rungs() {
            for spin in 0..64 {
                thresholds[spin] += if rank(randoms[spin]) > last { 4 } else { 0 };
            }
            keep_loop_scalar();
        }
        thresholds
    }
}

impl Bath {
    /// So many words are best drawn together, since each call has to load and save the generators.
    pub const STRETCH: usize = 4;

    /// All are in the fields' unit.
    pub fn new(temperature: f64, biases: [f64; 2]) -> Bath {
        let biases = biases.map(Bias::new);
        if temperature == 0.0 {
            return Bath(Way::Cold(biases.map(Bias::cold_threshold)));
        }
        Bath(Way::Noise((temperature / 2.0).clamp(1e-25, 1e35) as f32, biases))
    }

    /// Only for the fields that `degree` bonds of ±1 can make. It decides as [`Self::new`] does, but for rounding.
    pub fn of_signs(degree: usize, temperature: f64, biases: [f64; 2]) -> Bath {
        if temperature == 0.0 || degree >= MOST_RUNGS {
            return Bath::new(temperature, biases);
        }
        let second = Ladder::new(degree as i32, temperature, biases[1]);
        let first =
            if biases[0] == biases[1] { second } else { Ladder::new(degree as i32, temperature, biases[0]) };
        Bath(Way::Ladders([first, second]))
    }

    /// For some words of 64 spins, whose bits in `choices` say which bias they feel. Beyond its end, all feel the
    /// second. At T = 0 nothing is drawn.
    #[inline]
    pub fn draw(&self, isa: Isa, lanes: &mut Lanes, choices: &[u64], thresholds: &mut [[i32; 64]]) {
        draw(isa, &self.0, lanes, choices, thresholds);
    }
}

kernel! {
    fn draw(way: &Way, lanes: &mut Lanes, choices: &[u64], words: &mut [[i32; 64]]), with R {
        match way {
            Way::Cold(thresholds) => replace(choices, words, #[inline(always)] |bias, _| [thresholds[bias]; 64]),
            Way::Noise(spread, biases) => {
                fill_noise::<R>(lanes, cast_slice_mut(words.as_flattened_mut()));
                replace(choices, words, #[inline(always)] |bias, noise| from_noise(*spread, biases[bias], noise));
            }
            Way::Ladders(ladders) => {
                fill_randoms::<R>(lanes, cast_slice_mut(words.as_flattened_mut()));
                replace(choices, words, #[inline(always)] |bias, randoms| ladders[bias].thresholds(randoms));
            }
        }
    }
}

/// `noise` holds the bits of floats.
#[inline(always)]
fn from_noise(spread: f32, bias: Bias, noise: &[i32; 64]) -> [i32; 64] {
    let mut thresholds = [0; 64];
    for spin in 0..64 {
        thresholds[spin] = bias.threshold(spread * f32::from_bits(noise[spin] as u32));
    }
    thresholds
}

/// Replaces each word by the thresholds that it gives with the bias of each spin's choice.
#[inline(always)]
fn replace(choices: &[u64], words: &mut [[i32; 64]], thresholds_of: impl Fn(usize, &[i32; 64]) -> [i32; 64]) {
    let (mixed, plain) = words.split_at_mut(choices.len().min(words.len()));
    for (word, choice) in mixed.iter_mut().zip(choices) {
        let first = thresholds_of(0, word);
        let second = thresholds_of(1, word);
        for spin in 0..64 {
            word[spin] = if choice >> spin & 1 == 1 { second[spin] } else { first[spin] };
        }
        keep_loop_scalar();
    }
    for word in plain {
        *word = thresholds_of(1, word);
        keep_loop_scalar();
    }
}
