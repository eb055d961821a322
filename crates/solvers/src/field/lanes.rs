//! Numbers that are worked on side by side. Each lane has the bits that it would have alone, on any processor.

use std::ops::{Add, Div, Mul, Sub};

pub const LANES: usize = 8;

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Eight(pub [f64; LANES]);

impl Eight {
    /// In pairs, so that no addition waits for more than three others.
    #[inline(always)]
    pub fn sum(self) -> f64 {
        let [a, b, c, d, e, f, g, h] = self.0;
        ((a + e) + (c + g)) + ((b + f) + (d + h))
    }
}

impl From<f64> for Eight {
    #[inline(always)]
    fn from(number: f64) -> Eight {
        Eight([number; LANES])
    }
}

macro_rules! in_each_lane {
    ($operator:ident, $method:ident) => {
        impl<Other: Into<Eight>> $operator<Other> for Eight {
            type Output = Eight;

            #[inline(always)]
            fn $method(mut self, other: Other) -> Eight {
                for (own, other) in self.0.iter_mut().zip(other.into().0) {
                    *own = own.$method(other);
                }
                self
            }
        }
    };
}

in_each_lane!(Add, add);
in_each_lane!(Sub, sub);
in_each_lane!(Mul, mul);
in_each_lane!(Div, div);
