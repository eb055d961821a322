//! Ticks as exact decimals, so that no label shows a rounding error.

/// `digits` × 10^`exponent`.
#[derive(Clone, Copy)]
pub struct Decimal {
    pub digits: i64,
    pub exponent: i32,
}

impl Decimal {
    pub fn value(self) -> f64 {
        self.digits as f64 * libm::exp10(f64::from(self.exponent))
    }

    /// Without trailing zeros.
    pub fn reduced(mut self) -> Self {
        while self.digits != 0 && self.digits % 10 == 0 {
            self = Self { digits: self.digits / 10, exponent: self.exponent + 1 };
        }
        self
    }

    /// The power of ten of the first digit. Zero has none.
    pub fn magnitude(self) -> Option<i32> {
        Some(self.digits.unsigned_abs().checked_ilog10()? as i32 + self.exponent)
    }

    /// Whether it is short enough written out in full.
    pub fn is_moderate(self) -> bool {
        self.magnitude().is_none_or(|magnitude| (-3..=4).contains(&magnitude))
    }

    /// Written out, trailing zeros included: 0.50.
    pub fn plain(self) -> String {
        let sign = if self.digits < 0 { "−" } else { "" };
        let digits = self.digits.unsigned_abs();
        let places = self.exponent.unsigned_abs() as usize;
        if self.exponent >= 0 {
            return format!("{sign}{digits}{}", "0".repeat(if digits == 0 { 0 } else { places }));
        }
        let padded = format!("{digits:0width$}", width = places + 1);
        let (whole, part) = padded.split_at(padded.len() - places);
        format!("{sign}{whole}.{part}")
    }

    /// As markup: 2.5×10^{−7}.
    pub fn scientific(self) -> String {
        let Some(magnitude) = self.magnitude() else { return "0".into() };
        let power = format!("10^{{{magnitude}}}").replace('-', "−");
        match (Self { exponent: self.exponent - magnitude, ..self }).reduced().plain().as_str() {
            "1" => power,
            "−1" => format!("−{power}"),
            mantissa => format!("{mantissa}×{power}"),
        }
    }
}
