use std::ops::{Add, Mul};

#[derive(Clone, Copy, Debug)]
pub struct Complex {
    pub re: f64,
    pub im: f64,
}

impl Complex {
    pub fn unit(angle: f64) -> Complex {
        let (im, re) = libm::sincos(angle);
        Complex { re, im }
    }

    pub fn plus_one(self) -> Complex {
        Complex { re: 1.0 + self.re, ..self }
    }

    /// (1 + self)(1 + other) − 1. Numbers near 1 keep their digits when only the difference is stored.
    pub fn compound(self, other: Complex) -> Complex {
        self + other + self * other
    }

    /// (1 + self)ⁿ − 1, for n ≥ 1.
    pub fn compounded(self, n: u64) -> Complex {
        (0..n.ilog2()).rev().fold(self, |power, bit| {
            let square = power.compound(power);
            if n >> bit & 1 == 1 { square.compound(self) } else { square }
        })
    }
}

impl Add for Complex {
    type Output = Complex;

    fn add(self, other: Complex) -> Complex {
        Complex { re: self.re + other.re, im: self.im + other.im }
    }
}

impl Mul for Complex {
    type Output = Complex;

    fn mul(self, other: Complex) -> Complex {
        Complex { re: self.re * other.re - self.im * other.im, im: self.re * other.im + self.im * other.re }
    }
}

impl Mul<f64> for Complex {
    type Output = Complex;

    fn mul(self, factor: f64) -> Complex {
        Complex { re: self.re * factor, im: self.im * factor }
    }
}
