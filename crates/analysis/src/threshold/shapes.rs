//! Steps that rise from −1 to 1 over about two units.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2};

#[derive(Clone, Copy)]
pub(super) enum Shape {
    Tanh,
    Erf,
    /// Gompertz's, whose lower shoulder is the sharper one.
    Lopsided,
    /// A straight line between two kinks.
    Ramp,
    /// It starts as a square root, like an order parameter.
    Onset,
}

impl Shape {
    /// With its slope.
    pub fn at(self, u: f64) -> [f64; 2] {
        match self {
            Shape::Tanh => {
                let value = libm::tanh(u);
                [value, 1.0 - value * value]
            }
            Shape::Erf => [libm::erf(u), FRAC_2_SQRT_PI * libm::exp(-u * u)],
            Shape::Lopsided => {
                let inner = LN_2 * libm::exp(-1.5 * u.max(-5.0));
                let outer = libm::exp(-inner);
                [2.0 * outer - 1.0, 3.0 * outer * inner]
            }
            Shape::Ramp => [u.clamp(-1.0, 1.0), f64::from(u.abs() < 1.0)],
            Shape::Onset => match 0.75 * libm::exp(-0.75 * u) {
                1.0.. => [-1.0, 0.0],
                lacking => {
                    let root = libm::sqrt(1.0 - lacking);
                    [2.0 * root - 1.0, 0.75 * lacking / root]
                }
            },
        }
    }
}
