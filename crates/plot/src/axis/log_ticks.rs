//! Powers of ten, with their doubles and fivefolds on a short axis. An axis too short for two of
//! those takes linear ticks.

use super::decimal::Decimal;
use super::range::Range;
use super::ticks::Ticks;

/// In points. A shorter decade has no room for eight minor ticks.
const SUBDIVIDED_DECADE: f64 = 16.0;
const MAX_LABELS: usize = 8;

/// From fine to coarse.
pub fn choices(range: Range, length: f64) -> impl Iterator<Item = Ticks> {
    let decades = range.high - range.low;
    let one_two_five = (decades < 2.3)
        .then(|| split(range, 9, |tick| [1, 2, 5].contains(&tick.digits)))
        .filter(|ticks| ticks.major.len() >= 3);
    let last_digit = if length / decades >= SUBDIVIDED_DECADE { 9 } else { 1 };
    let powers = [1, 2, 3, 5, 10, 20, 50, 100, 200].into_iter().map(move |stride| {
        let last_digit = if stride == 1 { last_digit } else { 1 };
        let mut ticks = split(range, last_digit, |tick| tick.digits == 1 && tick.exponent % stride == 0);
        if length / decades < 3.0 {
            ticks.minor.clear();
        }
        ticks
    });
    one_two_five.into_iter().chain(powers.filter(|ticks| ticks.major.len() <= MAX_LABELS))
}

/// Sorts the multiples 1 to `last_digit` of each power into major and minor.
fn split(range: Range, last_digit: i64, is_major: impl Fn(Decimal) -> bool) -> Ticks {
    let (major, minor): (Vec<_>, Vec<_>) = (range.low.floor() as i32..=range.high.ceil() as i32)
        .flat_map(|exponent| (1..=last_digit).map(move |digits| Decimal { digits, exponent }))
        .filter_map(|tick| Some((range.place(tick)?, tick)))
        .partition(|&(_, tick)| is_major(tick));
    let short = |tick: Decimal| (-2..=3).contains(&tick.exponent);
    let only_powers = major.iter().all(|(_, tick)| tick.digits == 1);
    let plain = major.iter().all(|&(_, tick)| if only_powers { short(tick) } else { tick.is_moderate() });
    let write = if plain { Decimal::plain } else { Decimal::scientific };
    Ticks {
        major: major.into_iter().map(|(place, tick)| (place, write(tick))).collect(),
        minor: minor.into_iter().map(|(place, _)| place).collect(),
        offset: None,
    }
}
