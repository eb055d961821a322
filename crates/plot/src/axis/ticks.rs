//! Chooses, among the ways to mark an axis, the finest whose labels have room.

use super::decimal::Decimal;
use super::range::Range;
use super::{linear_ticks, log_ticks};
use crate::figure::Scale;
use crate::text::Text;

pub const TICK_SIZE: f64 = 8.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Horizontal,
    Vertical,
}

/// Places are fractions of the axis, in rising order.
#[derive(Default)]
pub struct Ticks {
    pub major: Vec<(f64, String)>,
    pub minor: Vec<f64>,
    /// Taken off every label, where they would otherwise differ only in far digits.
    pub(super) offset: Option<Decimal>,
}

impl Ticks {
    /// `length` is that of the axis, in points.
    pub fn new(range: Range, length: f64, direction: Direction) -> Self {
        let logarithmic = (range.scale == Scale::Log).then(|| log_ticks::choices(range, length));
        let mut choices = logarithmic.into_iter().flatten().chain(linear_ticks::choices(range, length));
        choices.find(|ticks| ticks.have_room(length, direction)).unwrap_or_default()
    }

    /// The axis label, saying what offset the ticks have.
    pub fn label(&self, quantity: &str) -> String {
        let Some(offset) = self.offset else { return quantity.into() };
        let sign = if offset.digits < 0 { '+' } else { '−' };
        let size = Decimal { digits: offset.digits.abs(), ..offset }.reduced();
        let size = if size.is_moderate() { size.plain() } else { size.scientific() };
        format!("{} {sign} {size}", if quantity.is_empty() { "value" } else { quantity })
    }

    fn have_room(&self, length: f64, direction: Direction) -> bool {
        let room = |label: &str| match direction {
            Direction::Horizontal => Text::new(label, TICK_SIZE).bounds().width() + TICK_SIZE,
            Direction::Vertical => 1.7 * TICK_SIZE,
        };
        let apart = |pair: &[(f64, String)]| {
            (pair[1].0 - pair[0].0) * length >= room(&pair[0].1).midpoint(room(&pair[1].1))
        };
        !self.major.is_empty() && self.major.windows(2).all(apart)
    }
}

/// Where a tick goes, if the range shows it.
pub(super) fn place(range: Range, tick: Decimal) -> Option<f64> {
    range.fraction(tick.value()).filter(|_| range.shows(tick.value()))
}
