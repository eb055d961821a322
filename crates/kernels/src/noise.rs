//! The random thresholds of the heat bath, with no call to `exp` or `log`.

use std::hint::black_box;

use wide::bytemuck::{cast_mut, cast_slice_mut};

use crate::Lanes;
use crate::isa::keep_loop_scalar;
use crate::lanes::Generators;
use crate::register::{Aligned, Register};

/// ln(u/(1−u)) for a uniform u of 32 bits, to about 10⁻⁷. A spin is up when 2βh exceeds it, which has
/// probability (1 + tanh βh)/2.
#[inline(always)]
pub(crate) fn logistic(random: u32) -> f32 {
    let (whole, z) = reduce(random);
    add_series(whole, z)
}

/// The parts of ln((1−v)/v) for v = min(u, 1−u), both with the sign of the result.
#[inline(always)]
pub(crate) fn reduce(random: u32) -> (f32, f32) {
    let (v, rest) = tail_and_rest(random);
    let (whole, z) = reduce_ratio(rest, v);
    (with_sign_of(random, whole), with_sign_of(random, z))
}

/// k ln 2 and z, where a/b = 2ᵏ(1+z)/(1−z) for a whole k and |z| < 0.21. The logarithm of the second factor is the
/// series of 2 atanh z.
#[inline(always)]
pub(crate) fn reduce_ratio(a: f32, b: f32) -> (f32, f32) {
    let k = (a.to_bits().wrapping_sub(b.to_bits()).wrapping_add(1 << 22)) as i32 >> 23;
    let scaled = f32::from_bits(b.to_bits().wrapping_add((k << 23) as u32));
    (k as f32 * std::f32::consts::LN_2, (a - scaled) / (a + scaled))
}

#[inline(always)]
pub(crate) fn add_series(whole: f32, z: f32) -> f32 {
    let square = z * z;
    whole + z * (2.0 + square * (2.0 / 3.0 + square * (2.0 / 5.0 + square * (2.0 / 7.0))))
}

/// How far [`rough_logistic`] can be off.
pub(crate) const ROUGHNESS: f32 = 0.06;

/// [`logistic`] in a third of the operations: the bits of a float 2ᵏ(1+f) are 2²³(k + f) plus a constant, and
/// log₂(1+f) − f lies between 0 and 0.0861.
#[inline(always)]
pub(crate) fn rough_logistic(random: u32) -> f32 {
    let (v, rest) = tail_and_rest(random);
    let size =
        rest.to_bits().wrapping_sub(v.to_bits()) as i32 as f32 * (std::f32::consts::LN_2 / 8_388_608.0);
    with_sign_of(random, size)
}

/// 2³²v and 2³²(1−v).
#[inline(always)]
fn tail_and_rest(random: u32) -> (f32, f32) {
    let v = (random & 0x7fff_ffff) as i32 as f32 + 0.5;
    (v, 4_294_967_296.0 - v)
}

#[inline(always)]
pub(crate) fn with_sign_of(random: u32, size: f32) -> f32 {
    f32::from_bits(size.to_bits() ^ (random & 0x8000_0000))
}

/// Uniform bits, in whole sixteens. The generators move on by whole words of 64 spins.
#[inline(always)]
pub(crate) fn fill_randoms<R: Register>(lanes: &mut Lanes, randoms: &mut [u32]) {
    let mut state = Generators::<R>::load(lanes);
    let (words, rest) = randoms.as_chunks_mut::<16>().0.as_chunks_mut::<4>();
    for sixteen in words.as_flattened_mut() {
        state.next().store(cast_mut(sixteen));
    }
    if !rest.is_empty() {
        for place in 0..4 {
            let next = state.next();
            if let Some(sixteen) = rest.get_mut(place) {
                next.store(cast_mut(sixteen));
            }
        }
    }
    state.save(lanes);
}

#[inline(always)]
pub(crate) fn fill_noise<R: Register>(lanes: &mut Lanes, noise: &mut [f32]) {
    fill_randoms::<R>(lanes, cast_slice_mut(noise));
    let (words, rest) = noise.as_chunks_mut::<64>();
    let (fours, words) = words.as_chunks_mut::<4>();
    for four in fours {
        take_logistics::<256>(four.as_flattened_mut());
    }
    for word in words {
        take_logistics::<64>(word);
    }
    for sixteen in rest.as_chunks_mut::<16>().0 {
        sixteen.iter_mut().for_each(|value| *value = logistic(value.to_bits()));
        keep_loop_scalar();
    }
}

/// Of the values' bits. It makes two passes, since the processor cannot look far enough ahead to overlap whole logarithms.
#[inline(always)]
fn take_logistics<const COUNT: usize>(values: &mut [f32]) {
    let values = &mut values[..COUNT];
    let Aligned(zs) = &mut Aligned([0.0; COUNT]);
    for (value, z) in values.iter_mut().zip(&mut *zs) {
        (*value, *z) = reduce(value.to_bits());
    }
    black_box(&*zs);
    values.iter_mut().zip(&*zs).for_each(|(value, &z)| *value = add_series(*value, z));
}

kernel! {
    /// The next thresholds for 2βh, in whole sixteens. What is left of a word of 64 is skipped, so the thresholds do
    /// not depend on how many words are drawn at a time. Several are faster than one.
    pub fn logistic_noise(lanes: &mut Lanes, noise: &mut [f32]), with R {
        fill_noise::<R>(lanes, noise)
    }
}

/// At T = 0, what a spin's drive must exceed for it to be up afterwards, if `level` would leave it as it is.
#[inline(always)]
pub fn cold_threshold(level: f32, is_up: bool) -> f32 {
    if is_up { level.next_down().min(level - f32::MIN_POSITIVE) } else { level }
}

kernel! {
    /// The [`cold_threshold`] of the level 0, for each spin.
    pub fn cold_thresholds(spins: &[u64], thresholds: &mut [[f32; 64]]) {
        let if_up = cold_threshold(0.0, true);
        for (thresholds, word) in thresholds.iter_mut().zip(spins) {
            for (bit, threshold) in thresholds.iter_mut().enumerate() {
                *threshold = if word >> bit & 1 == 1 { if_up } else { 0.0 };
            }
            keep_loop_scalar();
        }
    }
}
