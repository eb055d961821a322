//! Evenly spaced values, in steps of 1, 2 or 5 times a power of ten.

use super::decimal::Decimal;
use super::range::Range;
use super::ticks::Ticks;

const MAX_STEPS: f64 = 7.5;
/// Ticks with more digits than this are written as an offset and a remainder.
const MAX_DIGITS: u32 = 5;

/// From fine to coarse.
pub fn choices(range: Range) -> impl Iterator<Item = Ticks> {
    let span = range.scale.value(range.high) - range.scale.value(range.low);
    let finest = span / MAX_STEPS;
    let first_exponent = libm::log10(finest).floor() as i32;
    (first_exponent..first_exponent + 3)
        .flat_map(|exponent| [1, 2, 5].map(|digits| Decimal { digits, exponent }))
        .filter(move |step| step.value() >= finest)
        .map(move |step| with_step(range, step))
}

fn with_step(range: Range, step: Decimal) -> Ticks {
    let minor_step =
        Decimal { digits: if step.digits == 2 { 5 } else { 2 * step.digits }, exponent: step.exponent - 1 };
    let major: Vec<_> = multiples(range, step).collect();
    let minor = multiples(range, minor_step).filter(|(_, tick)| tick.digits % (10 * step.digits) != 0);

    let offset = match major[..] {
        [(_, first), ..] if first.digits.abs() >= 10_i64.pow(MAX_DIGITS) => {
            Some(Decimal { digits: roundest_near(first.digits, major[major.len() - 1].1.digits), ..first })
        }
        _ => None,
    };
    let shown = |tick: Decimal| Decimal { digits: tick.digits - offset.map_or(0, |it| it.digits), ..tick };
    let largest = major.iter().map(|&(_, tick)| shown(tick)).max_by_key(|tick| tick.digits.abs());
    let write = if largest.is_none_or(Decimal::is_moderate) { Decimal::plain } else { Decimal::scientific };
    Ticks {
        major: major.iter().map(|&(place, tick)| (place, write(shown(tick)))).collect(),
        minor: minor.map(|(place, _)| place).collect(),
        offset,
    }
}

fn multiples(range: Range, step: Decimal) -> impl Iterator<Item = (f64, Decimal)> {
    let [first, last] =
        [range.low, range.high].map(|end| (range.scale.value(end) / step.value()).round() as i64);
    (first..=last).filter_map(move |count| {
        let tick = Decimal { digits: count * step.digits, ..step };
        Some((range.place(tick)?, tick))
    })
}

/// The number with the most trailing zeros from a little before `first` up to a little after `last`.
fn roundest_near(first: i64, last: i64) -> i64 {
    let reach = last - first;
    (first - reach..=last + reach)
        .max_by_key(|&digits| Decimal { digits, exponent: 0 }.reduced().exponent)
        .unwrap_or(first)
}
