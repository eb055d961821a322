//! The stretch of values that an axis shows. A *coordinate* is a value, or its logarithm on a log axis.

use super::decimal::Decimal;
use crate::figure::{Axis, Scale};

/// Values are held within 10^±300, so that sums and differences stay finite.
const HUGE: f64 = 1e300;
const TINY: f64 = 1e-300;
/// Values that agree to this part differ only by rounding.
const RESOLUTION: f64 = 1e-12;
const MARGIN: f64 = 0.05;

impl Scale {
    /// None for a missing value.
    pub(crate) fn coordinate(self, value: f64) -> Option<f64> {
        match self {
            _ if !value.is_finite() => None,
            Scale::Linear => Some(value.clamp(-HUGE, HUGE) + 0.0),
            Scale::Log => (value > 0.0).then(|| libm::log10(value.clamp(TINY, HUGE))),
        }
    }

    pub(crate) fn value(self, coordinate: f64) -> f64 {
        match self {
            Scale::Linear => coordinate,
            Scale::Log => libm::exp10(coordinate),
        }
    }

    fn distinguishes(self, low: f64, high: f64) -> bool {
        let floor = if self == Scale::Log { 1.0 } else { TINY / RESOLUTION };
        high - low > RESOLUTION * low.abs().max(high.abs()).max(floor)
    }
}

/// The coordinates that an axis must show.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    /// Of data, which keeps a margin from the frame.
    padded: Option<[f64; 2]>,
    /// Of maps and colours, which reach right up to it.
    flush: Option<[f64; 2]>,
}

impl Extent {
    pub fn include(&mut self, coordinate: f64) {
        self.padded = hull(self.padded, Some([coordinate; 2]));
    }

    pub fn include_flush(&mut self, coordinate: f64) {
        self.flush = hull(self.flush, Some([coordinate; 2]));
    }

    pub fn union(self, other: Self) -> Self {
        Self { padded: hull(self.padded, other.padded), flush: hull(self.flush, other.flush) }
    }

    fn with_margins(self) -> Option<[f64; 2]> {
        let [low, high] = hull(self.padded, self.flush)?;
        let margin = |end| match self.flush {
            Some(flush) if flush.contains(&end) => 0.0,
            _ => MARGIN * (high - low),
        };
        Some([low - margin(low), high + margin(high)])
    }
}

fn hull(a: Option<[f64; 2]>, b: Option<[f64; 2]>) -> Option<[f64; 2]> {
    a.into_iter().chain(b).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}

/// Its ends are coordinates, and are always well apart.
#[derive(Clone, Copy)]
pub struct Range {
    pub scale: Scale,
    pub low: f64,
    pub high: f64,
}

impl Range {
    pub fn new(axis: &Axis, extent: Extent) -> Self {
        let scale = axis.scale;
        let [data_low, data_high] = extent.with_margins().unwrap_or([0.0, 1.0]);
        let room = |center: f64| match scale {
            Scale::Log => 0.5,
            Scale::Linear if center.abs() < TINY / RESOLUTION => 1.0,
            Scale::Linear => 0.1 * center.abs(),
        };
        let limits = [axis.min, axis.max].map(|limit| scale.coordinate(limit?));
        let (low, high) = match limits {
            [Some(min), Some(max)] => (min.min(max), min.max(max)),
            [min, max] => (min.unwrap_or(data_low), max.unwrap_or(data_high)),
        };
        let (low, high) = match limits {
            _ if scale.distinguishes(low, high) => (low, high),
            [Some(_), None] => (low, low + room(low)),
            [None, Some(_)] => (high - room(high), high),
            _ => (low - room(low), low + room(low)),
        };
        // A margin of many decades could leave the floats.
        let limit = if scale == Scale::Log { 305.0 } else { f64::MAX };
        Self { scale, low: low.max(-limit), high: high.min(limit) }
    }

    /// 0 at the low end and 1 at the high end. It is bounded, so that clipping stays accurate.
    pub fn fraction_at(self, coordinate: f64) -> f64 {
        ((coordinate - self.low) / (self.high - self.low)).clamp(-1e9, 1e9)
    }

    pub fn fraction(self, value: f64) -> Option<f64> {
        Some(self.fraction_at(self.scale.coordinate(value)?))
    }

    /// The fraction of a tick that the range shows, or that only rounding has put past an end.
    pub(super) fn place(self, tick: Decimal) -> Option<f64> {
        let coordinate = if self.scale == Scale::Log { libm::log10(tick.value()) } else { tick.value() };
        Some(self.fraction_at(coordinate)).filter(|fraction| (-1e-6..=1.0 + 1e-6).contains(fraction))
    }
}
