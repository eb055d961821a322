use std::ops::{Add, Mul, Sub};

use super::lanes::{Eight, LANES};

/// One number, or [`Eight`] of them.
pub trait Real: Copy + From<f64> + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {}

impl Real for f64 {}
impl Real for Eight {}

#[derive(Clone, Copy, Default)]
pub struct Complex<T> {
    pub re: T,
    pub im: T,
}

impl<T: Real> Complex<T> {
    #[inline(always)]
    pub fn plus_one(self) -> Self {
        Complex { re: T::from(1.0) + self.re, ..self }
    }

    #[inline(always)]
    pub fn scaled(self, factor: T) -> Self {
        Complex { re: self.re * factor, im: self.im * factor }
    }

    /// (1 + self)(1 + other) − 1. Numbers near 1 keep their digits when only the difference is stored.
    #[inline(always)]
    pub fn compound(self, other: Self) -> Self {
        self + other + self * other
    }

    /// (1 + self)² − 1.
    #[inline(always)]
    pub fn compound_with_itself(self) -> Self {
        let Complex { re, im } = self;
        let two = T::from(2.0);
        Complex { re: re * (two + re) - im * im, im: im * (two + two * re) }
    }
}

impl<T: Real> Add for Complex<T> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Complex { re: self.re + other.re, im: self.im + other.im }
    }
}

impl<T: Real> Mul for Complex<T> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Complex { re: self.re * other.re - self.im * other.im, im: self.re * other.im + self.im * other.re }
    }
}

/// exp(i(j + ½)θ) − 1 for j = 0, 1, 2…, which keeps the digits that a high power would otherwise magnify.
pub struct Phases {
    next: Complex<Eight>,
    stride: Complex<Eight>,
}

impl Phases {
    pub fn new(angle: f64) -> Phases {
        let (sine, cosine) = libm::sincos(angle / 4.0);
        let mut waves = [Complex { re: -2.0 * sine * sine, im: 2.0 * cosine * sine }; LANES];
        let mut stride = waves[0].compound_with_itself();
        for level in 0..LANES.ilog2() {
            for lane in 0..1 << level {
                waves[lane + (1 << level)] = waves[lane].compound(stride);
            }
            stride = stride.compound_with_itself();
        }
        Phases {
            next: Complex { re: Eight(waves.map(|wave| wave.re)), im: Eight(waves.map(|wave| wave.im)) },
            stride: Complex { re: stride.re.into(), im: stride.im.into() },
        }
    }

    #[inline(always)]
    pub fn take_lanes(&mut self) -> Complex<Eight> {
        let waves = self.next;
        self.next = waves.compound(self.stride);
        waves
    }
}
