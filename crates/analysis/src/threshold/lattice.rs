//! The values that a search may probe. They do not depend on its bounds, beyond the size of a linear step, so
//! probes are ordinary cells that other searches share.

use super::curve::Scale;

/// Linear bounds further apart than this ratio would leave most octaves without a point.
const WIDEST_LINEAR_RATIO: f64 = 256.0;
const STEPS_IN_OCTAVE: f64 = 4.0;
const STEPS_BETWEEN_LANDMARKS: i64 = 4;

/// Evenly spaced steps between two bounds, and the halves, quarters and so on of those steps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lattice {
    pub(super) low: f64,
    pub(super) high: f64,
    pub(super) scale: Scale,
    pub(super) is_whole: bool,
    /// On a linear scale: the power of two that divides the range into 16 to 32 parts.
    linear_step: f64,
}

impl Lattice {
    /// `None` if the bounds hold no value.
    pub fn new([low, high]: [f64; 2], scale: Scale, is_whole: bool) -> Option<Lattice> {
        let [low, high] = if is_whole { [libm::ceil(low), libm::floor(high)] } else { [low, high] };
        let is_wide = low > 0.0 && high / low >= WIDEST_LINEAR_RATIO;
        // Values have twelve digits.
        let finest = if is_whole { 1.0 } else { (1e-12 * low.abs()).max(f64::MIN_POSITIVE) };
        (low <= high).then(|| Lattice {
            low,
            high,
            scale: if is_wide { Scale::Log } else { scale },
            is_whole,
            linear_step: power_of_two_below(((high - low) / 16.0).max(finest)),
        })
    }

    /// How many steps a value is from the origin.
    fn position(&self, x: f64) -> f64 {
        match self.scale {
            Scale::Linear => x / self.linear_step,
            Scale::Log => STEPS_IN_OCTAVE * libm::log2(x),
        }
    }

    fn value(&self, position: f64) -> f64 {
        self.round(match self.scale {
            Scale::Linear => position * self.linear_step,
            Scale::Log => libm::exp2(position / STEPS_IN_OCTAVE),
        })
    }

    pub(super) fn steps_between(&self, a: f64, b: f64) -> f64 {
        (self.position(b) - self.position(a)).abs()
    }

    /// To a value that a parameter can take: whole, or of 12 significant digits.
    pub(super) fn round(&self, x: f64) -> f64 {
        let rounded = if self.is_whole { libm::round(x) } else { format!("{x:.11e}").parse().unwrap_or(x) };
        // Adding 0 turns −0 into 0.
        rounded + 0.0
    }

    /// From one such value to the next.
    pub(super) fn resolution(&self, x: f64) -> f64 {
        if self.is_whole { 1.0 } else { libm::exp10(libm::floor(libm::log10(x.abs())) - 11.0) }
    }

    pub(super) fn holds(&self, x: f64) -> bool {
        (self.low..=self.high).contains(&x)
    }

    /// The distinct ones that are within the bounds, rising.
    pub(super) fn arrange(&self, values: impl IntoIterator<Item = f64>) -> Vec<f64> {
        let mut values: Vec<f64> = values.into_iter().filter(|&x| self.holds(x)).collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        values
    }

    /// The values at every so many steps.
    pub(super) fn every(&self, stride: i64) -> Vec<f64> {
        // Rounding may bring a step from beyond a bound within it.
        let first = self.position(self.low) as i64 - 2;
        let last = self.position(self.high) as i64 + 2;
        self.arrange((first..=last).filter(|step| step % stride == 0).map(|step| self.value(step as f64)))
    }

    /// The outermost values to probe short of the bounds themselves. On a linear scale a whole step could be many
    /// times the bound, so these are eighths of a step.
    fn ends(&self) -> Vec<f64> {
        let ends = match self.scale {
            Scale::Linear => {
                let first = libm::ceil(8.0 * self.position(self.low)) / 8.0;
                let last = libm::floor(8.0 * self.position(self.high)) / 8.0;
                self.arrange([self.value(first), self.value(last)])
            }
            Scale::Log => {
                let steps = self.every(1);
                self.arrange(steps.first().into_iter().chain(steps.last()).copied())
            }
        };
        if ends.len() < 2 { self.arrange([self.low, self.high]) } else { ends }
    }

    /// The ends and every fourth step, which on a log scale is a power of two.
    pub(super) fn landmarks(&self) -> Vec<f64> {
        self.arrange([self.ends(), self.every(STEPS_BETWEEN_LANDMARKS)].concat())
    }

    /// Whether a landmark may be left out on a long walk: the odd powers of two from 128 up, and from 1/128 down.
    pub(super) fn is_minor(&self, landmark: f64) -> bool {
        let octave = libm::round(self.position(landmark)).abs() / STEPS_IN_OCTAVE;
        self.scale == Scale::Log && octave > 6.0 && octave % 2.0 == 1.0
    }

    /// Where a search begins.
    pub fn first(&self) -> f64 {
        self.landmarks()[0]
    }

    /// The bounds, the ends and every step. A linear scale gains two values in each of some octaves towards zero,
    /// where a curve may have its features however far the bounds reach.
    pub(super) fn scan(&self, octaves_towards_zero: i32) -> Vec<f64> {
        let mut values = [vec![self.low, self.high], self.ends(), self.every(1)].concat();
        if self.scale == Scale::Linear {
            for octave in 0..=octaves_towards_zero {
                let power = libm::ldexp(1.0, -octave);
                values.extend([-1.5, -1.0, 1.0, 1.5].map(|factor| self.value(factor * power)));
            }
        }
        self.arrange(values)
    }

    /// The value on the coarsest division of the steps that lies in the middle half between two others.
    /// `None` if a parameter can take no value between them.
    pub(super) fn between(&self, a: f64, b: f64) -> Option<f64> {
        let width = self.steps_between(a, b);
        let middle = (self.position(a) + self.position(b)) / 2.0;
        // What lies within a step of zero may be any number of octaves down.
        let leap = ((a == 0.0 || b == 0.0) && width <= 1.0).then(|| self.round((a + b) / 8.0));
        let candidates =
            [leap, Some(self.value(simplest_near(middle, width / 4.0))), Some(self.round(a / 2.0 + b / 2.0))];
        candidates.into_iter().flatten().find(|&x| a.min(b) < x && x < a.max(b))
    }

    /// The value about `steps` from `from`, on the way to `towards`, if it lies between the two.
    pub(super) fn beyond(&self, from: f64, towards: f64, steps: f64) -> Option<f64> {
        let position = self.position(from) + steps.copysign(towards - from);
        let x = self.value(simplest_near(position, steps / 4.0));
        (from.min(towards) < x && x < from.max(towards)).then_some(x)
    }
}

fn power_of_two_below(x: f64) -> f64 {
    libm::ldexp(1.0, libm::ilogb(x))
}

/// The multiple of the largest power of two that is within `slack` of a position.
fn simplest_near(position: f64, slack: f64) -> f64 {
    [4.0, 2.0, 1.0]
        .map(|factor| factor * power_of_two_below(slack))
        .map(|unit| libm::round(position / unit) * unit)
        .into_iter()
        .find(|multiple| (multiple - position).abs() < slack)
        .unwrap_or(position)
}
