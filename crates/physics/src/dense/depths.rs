//! What one pattern adds to the energy, by the number of spins that agree with it.

use std::cmp::Reverse;

use hebbflow_numerics::{Real, Wide};
use num_bigint::{BigInt, Sign};

/// What a few roundings can change of a number, with room to spare.
pub(super) const ROUNDING: f64 = 16.0 * f64::EPSILON;
/// Covers all that the order of a sum of up to 10⁶ floats can change.
const REORDERING: f64 = 1e-9;
/// Of G, so that sums and differences of a few exponents fit in 32 bits. That allows about 10^±80,000,000.
const LARGEST_EXPONENT: i32 = 1 << 28;
/// That of a step of 0, which is below every other.
pub(super) const NO_EXPONENT: i32 = -2 * LARGEST_EXPONENT;

/// G(a) for a from 0 to N, where H = −Σ_μ G(a_μ) and a_μ spins agree with pattern μ.
pub struct Depths {
    pub(super) values: Vec<Wide>,
    /// The nearest `f64` to each.
    pub(super) nearest: Vec<f64>,
    /// D(a) = G(a + 1) − G(a).
    pub(super) steps: Vec<Rounded>,
    /// For each a.
    pub(super) slopes: Vec<Slopes>,
}

/// The steps D(a − 1) and D(a) that a pattern can take, as floats. One that leaves the table is 0.
#[derive(Clone, Copy)]
pub(super) struct Slopes {
    /// Both are below 2 to this power, which is the unit of the other numbers.
    pub exponent: i32,
    pub steps: [f64; 2],
    /// How far an estimate that holds one of them can be from [`Depths::sum_is_below`].
    pub doubt: f64,
}

impl Slopes {
    fn new(all_steps: &[Rounded], agreeing: usize) -> Slopes {
        let none = Rounded { value: Wide::ZERO, doubt: Wide::ZERO };
        let own =
            [agreeing.wrapping_sub(1), agreeing].map(|from| all_steps.get(from).copied().unwrap_or(none));
        let exponent = own[0].exponent().max(own[1].exponent());
        let doubts = own.map(|step| {
            2.0 * step.doubt.in_units(exponent) + REORDERING * step.value.in_units(exponent).abs()
        });
        Slopes {
            exponent,
            steps: own.map(|step| step.value.in_units(exponent)),
            doubt: doubts[0].max(doubts[1]),
        }
    }

    /// In the larger unit of 2^`exponent`.
    #[inline]
    pub fn in_units(self, exponent: i32) -> Slopes {
        let factor = times_power_of_two(1.0, self.exponent - exponent);
        Slopes { exponent, steps: self.steps.map(|step| step * factor), doubt: self.doubt * factor }
    }
}

#[inline]
pub(super) fn times_power_of_two(value: f64, power: i32) -> f64 {
    match power {
        -1022..=1023 => value * f64::from_bits(((power + 1023) as u64) << 52),
        _ => libm::scalbn(value, power),
    }
}

#[derive(Clone, Copy)]
pub(super) struct Rounded {
    pub value: Wide,
    /// How much rounding may have changed it.
    pub doubt: Wide,
}

impl Rounded {
    /// For a value that comes from numbers of the size of `source`.
    fn new(value: Wide, source: Wide) -> Rounded {
        let doubt = if value == Wide::ZERO { Wide::ZERO } else { source.abs() * ROUNDING.into() };
        Rounded { value, doubt }
    }

    /// Its size is below 2 to this power.
    fn exponent(self) -> i32 {
        self.value.exponent().map_or(NO_EXPONENT, |exponent| exponent as i32)
    }
}

impl Depths {
    fn new(values: Vec<Wide>, steps: Vec<Rounded>) -> Depths {
        let slopes = (0..values.len()).map(|agreeing| Slopes::new(&steps, agreeing)).collect();
        Depths { nearest: values.iter().map(|value| value.to_f64()).collect(), values, steps, slopes }
    }

    /// H = −N^(1−p) (p−1)! Σ_μ Σ_{i₁<…<i_p} ξσ…ξσ, for an order p from 1 to N.
    ///
    /// Where x spins disagree, the inner sum is Krawtchouk's K(x), with K(0) = N!/(p! (N−p)!) and
    /// (N − x) K(x+1) = (N − 2p) K(x) − x K(x−1). That loses every digit in floats, so it runs in whole numbers.
    pub fn of_order(size: usize, order: usize) -> Depths {
        let mut sum = BigInt::from(size);
        let mut scale = Wide::from(1.0);
        for taken in 1..order {
            sum = sum * (size - taken) / (taken + 1);
            scale = scale * (taken as f64 / size as f64).into();
        }
        let mut before = BigInt::ZERO;
        let mut values = vec![rounded(&sum) * scale];
        let mut steps = Vec::with_capacity(size);
        for wrong in 0..size {
            let next = (&sum * (size as i64 - 2 * order as i64) - before * wrong) / (size - wrong);
            let step = rounded(&(&sum - &next)) * scale;
            steps.push(Rounded::new(step, step));
            values.push(rounded(&next) * scale);
            before = std::mem::replace(&mut sum, next);
        }
        values.reverse();
        steps.reverse();
        Depths::new(values, steps)
    }

    /// H = −N Σ_μ F(m_μ). The error is an overlap at which F is not finite.
    pub fn of_function(size: usize, function: impl Fn(f64) -> Wide) -> Result<Depths, f64> {
        let spins = size as f64;
        let mut values = Vec::with_capacity(size + 1);
        for agreeing in 0..=size {
            let overlap = (2.0 * agreeing as f64 - spins) / spins;
            let value = function(overlap) * spins.into();
            let is_moderate =
                value.exponent().is_some_and(|exponent| exponent.abs() <= LARGEST_EXPONENT.into());
            if !is_moderate && value != Wide::ZERO {
                return Err(overlap);
            }
            values.push(value);
        }
        let step = |pair: &[Wide]| Rounded::new(pair[1] - pair[0], pair[0].abs() + pair[1].abs());
        let steps = values.windows(2).map(step).collect();
        Ok(Depths::new(values, steps))
    }

    /// N.
    pub fn spins(&self) -> usize {
        self.steps.len()
    }

    /// The largest size of G.
    pub fn largest(&self) -> Wide {
        self.values.iter().map(|value| value.abs()).max_by_key(|value| value.size()).expect("N + 1 is not 0")
    }

    pub(super) fn is_even(&self) -> bool {
        self.values.iter().eq(self.values.iter().rev())
    }

    /// Whether Σ n D(a) over some pairs (a, n) is below `threshold`, and not just equal to it.
    ///
    /// Terms are added from the largest down. Those that cancel within their rounding count as exactly 0, so a tie
    /// stays a tie, and smaller terms then decide however small they are.
    pub(super) fn sum_is_below(&self, multiples: &[(usize, i64)], threshold: f64) -> bool {
        let mut terms = vec![Rounded::new((-threshold).into(), threshold.into())];
        for &(agreeing, count) in multiples {
            let Rounded { value, doubt } = self.steps[agreeing];
            let count = Wide::from(count as f64);
            terms.push(Rounded { value: value * count, doubt: doubt * count.abs() });
        }
        terms.sort_by_key(|term| Reverse(term.value.size()));
        let mut sum = Wide::ZERO;
        let mut doubt = Wide::ZERO;
        for term in terms {
            sum = sum + term.value;
            doubt = doubt + term.doubt + sum.abs() * (f64::EPSILON / 2.0).into();
            if sum.size() <= doubt.size() {
                sum = Wide::ZERO;
                doubt = Wide::ZERO;
            }
        }
        sum < Wide::ZERO
    }
}

fn rounded(whole: &BigInt) -> Wide {
    let dropped = whole.bits().saturating_sub(64);
    let leading = (whole.magnitude() >> dropped).iter_u64_digits().sum::<u64>() as f64;
    Wide::scaled(if whole.sign() == Sign::Minus { -leading } else { leading }, dropped)
}
