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
}

/// (1 + e)ⁿ − 1 of each e, for n ≥ 1. The numbers advance together, as independent work that the
/// processor can overlap.
pub fn compounded(bases: &[Complex], n: u64) -> Vec<Complex> {
    let mut powers = bases.to_vec();
    for bit in (0..n.ilog2()).rev() {
        for power in &mut powers {
            let Complex { re, im } = *power;
            *power = Complex { re: re * (2.0 + re) - im * im, im: im * (2.0 + re) + re * im };
        }
        if n >> bit & 1 == 1 {
            for (power, &base) in powers.iter_mut().zip(bases) {
                *power = power.compound(base);
            }
        }
    }
    powers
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
