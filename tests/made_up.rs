//! Tables that are made from a known law.

use std::f64::consts::TAU;
use std::fmt::Write;

/// Random numbers that owe nothing to the program's own: a linear congruential generator's top bits.
pub struct Noise(u128);

impl Noise {
    pub fn new(seed: u64) -> Noise {
        Noise(2 * u128::from(seed) + 1)
    }

    /// Above 0 and below 1.
    pub fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645).wrapping_add(1);
        ((self.0 >> 76) as f64 + 0.5) / (1_u64 << 52) as f64
    }

    pub fn normal(&mut self) -> f64 {
        (-2.0 * self.uniform().ln()).sqrt() * (TAU * self.uniform()).cos()
    }
}

pub fn even(from: f64, to: f64, count: usize) -> Vec<f64> {
    (0..count).map(|index| from + (to - from) * index as f64 / (count - 1) as f64).collect()
}

pub fn csv<const WIDTH: usize>(header: &str, rows: impl IntoIterator<Item = [f64; WIDTH]>) -> String {
    let mut text = format!("{header}\n");
    for row in rows {
        writeln!(text, "{}", row.map(|number| format!("{number:?}")).join(",")).unwrap();
    }
    text
}
