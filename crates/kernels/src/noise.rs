//! The random thresholds of the heat bath, with no call to `exp` or `log`.

use std::hint::black_box;

use wide::bytemuck::cast_mut;

use crate::Lanes;
use crate::lanes::Generators;
use crate::register::Register;

/// ln(u/(1−u)) for a uniform u of 32 bits, to about 10⁻⁷. A spin is up when 2βh exceeds it, which has
/// probability (1 + tanh βh)/2.
///
/// With v = min(u, 1−u), (1−v)/v = 2ᵏ(1+z)/(1−z) for a whole k and |z| < 0.21, and the logarithm of the
/// second factor is the series of 2 atanh z.
#[inline(always)]
pub(crate) fn logistic(random: u32) -> f32 {
    let (whole, z) = reduce(random);
    add_series(whole, z)
}

/// k ln 2 and z, both with the sign of the result.
#[inline(always)]
fn reduce(random: u32) -> (f32, f32) {
    let (v, rest) = tail_and_rest(random);
    let k = (rest.to_bits().wrapping_sub(v.to_bits()).wrapping_add(1 << 22)) as i32 >> 23;
    let scaled = f32::from_bits(v.to_bits().wrapping_add((k << 23) as u32));
    (
        with_sign_of(random, k as f32 * std::f32::consts::LN_2),
        with_sign_of(random, rest - scaled) / (rest + scaled),
    )
}

#[inline(always)]
fn add_series(whole: f32, z: f32) -> f32 {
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
fn with_sign_of(random: u32, size: f32) -> f32 {
    f32::from_bits(size.to_bits() ^ (random & 0x8000_0000))
}

/// Uniform bits for each spin of some words.
#[inline(always)]
pub(crate) fn fill_randoms<R: Register>(lanes: &mut Lanes, randoms: &mut [[u32; 64]]) {
    let mut state = Generators::<R>::load(lanes);
    for sixteen in randoms.as_flattened_mut().as_chunks_mut::<16>().0 {
        state.next().store(cast_mut(sixteen));
    }
    state.save(lanes);
}

/// In three passes, since the processor cannot look far enough ahead to overlap whole logarithms.
#[inline(always)]
pub(crate) fn fill_noise<R: Register>(lanes: &mut Lanes, noise: &mut [f32; 64]) {
    let (mut randoms, mut zs) = ([[0; 64]], [0.0; 64]);
    fill_randoms::<R>(lanes, &mut randoms);
    for (place, &random) in black_box(&randoms)[0].iter().enumerate() {
        (noise[place], zs[place]) = reduce(random);
    }
    noise.iter_mut().zip(black_box(&zs)).for_each(|(noise, &z)| *noise = add_series(*noise, z));
}

kernel! {
    /// The next 64 thresholds for 2βh.
    pub fn logistic_noise(lanes: &mut Lanes, noise: &mut [f32; 64]), with R {
        fill_noise::<R>(lanes, noise)
    }
}
