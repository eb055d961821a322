/// The values that a search may probe. They do not depend on its bounds, beyond the size of a linear step,
/// so probes are ordinary cells that other searches share.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lattice {
    /// `None` on a log scale, which has four points to the octave.
    step: Option<f64>,
    whole: bool,
}

impl Lattice {
    /// A linear step is the power of two that divides the range into 16 to 32 parts.
    pub fn new(low: f64, high: f64, log: bool, whole: bool) -> Lattice {
        let step = libm::exp2(libm::floor(libm::log2((high - low) / 16.0)));
        Lattice { step: (!log).then_some(if whole { step.max(1.0) } else { step }), whole }
    }

    fn value(&self, index: i64) -> f64 {
        let value = self.step.map_or_else(|| libm::exp2(index as f64 / 4.0), |step| index as f64 * step);
        self.round(value)
    }

    /// To a value that a parameter can take: whole, or of 12 significant digits.
    pub fn round(&self, value: f64) -> f64 {
        if self.whole { libm::round(value) } else { format!("{value:.11e}").parse().unwrap_or(value) }
    }

    /// The distinct values within bounds, rising, each with whether it is a landmark: the first, the last, or
    /// every fourth, which on a log scale is a power of two.
    pub fn within(&self, low: f64, high: f64) -> Vec<(f64, bool)> {
        let index =
            |value: f64| self.step.map_or_else(|| 4.0 * libm::log2(value), |step| value / step) as i64;
        let mut points = Vec::<(f64, bool)>::new();
        for index in index(low) - 4..=index(high) + 4 {
            let (value, landmark) = (self.value(index), index % 4 == 0 || points.is_empty());
            match points.last_mut() {
                Some(last) if last.0 == value => last.1 |= landmark,
                _ if (low..=high).contains(&value) => points.push((value, landmark)),
                _ => {}
            }
        }
        points.last_mut().into_iter().for_each(|last| last.1 = true);
        points
    }
}
