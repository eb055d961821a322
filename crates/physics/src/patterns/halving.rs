//! How the marked places of a span fall into its two halves: the hypergeometric law.
//!
//! With c of n places marked, let d be those in the first half less those in the second. Its law is even, and
//!
//! ```text
//! P(d + 2)/P(d) = (W − nd + d²)/(W + n(d + 2) + (d + 2)²),   W = c(n − c).
//! ```
//!
//! This grows with W. So a table for a slightly larger W* proposes d, which is kept with the chance
//! P(d)P*(d₀)/P*(d)P(d₀), where d₀ is 0 or 1. That is at most 1, and nearly always close to it. The table's
//! cells hold only proposals that all of its counts would keep. The rest are judged one by one.

use std::sync::OnceLock;

use hebbflow_kernels::Lanes;

use super::alias::{AliasTable, Window};
use super::combine;

/// A table serves all counts that share so many first binary digits.
const DIGITS: u32 = 7;
/// Beside the likeliest d.
const NEGLIGIBLE: f64 = 1e-20;

/// The tables of counts within so many deviations of their mean are kept side by side.
const LIKELY_DEVIATIONS: f64 = 3.5;

/// By log₂ n, then by [`table_for`]. Each is made when it is first needed.
static TABLES: [OnceLock<Vec<OnceLock<Box<Table>>>>; 32] = [const { OnceLock::new() }; 32];

/// The law of d for some counts. It lies within ±`widest`, and an outcome is d/2, rounded up.
struct Table {
    /// W*.
    product: f64,
    widest: u32,
    proposals: AliasTable,
    /// For each d in turn, the share of its proposals that the cells hold.
    sure: Vec<f64>,
}

/// P(d + 2)/P(d), as a numerator and a denominator.
fn ratio(places: u32, product: f64, excess: u32) -> [f64; 2] {
    let places = f64::from(places);
    let now = f64::from(excess);
    let next = now + 2.0;
    [product - now * (places - now), product + next * (places + next)]
}

/// The chance to keep d + 2 over that to keep d, for W = `own` and W* = `most`.
fn decline(places: u32, own: f64, most: f64, excess: u32) -> f64 {
    let [above, below] = ratio(places, own, excess);
    let [proposed_above, proposed_below] = ratio(places, most, excess);
    (above * proposed_below) / (below * proposed_above)
}

/// The number of the table for a count of at most half the places.
#[inline(always)]
fn table_for(count: u32) -> u32 {
    // A float's exponent is a logarithm that every instruction set finds in vectors.
    let logarithm = ((((count / 2) | 1 << (DIGITS - 1)) as i32 as f32).to_bits() >> 23) - 127;
    let dropped = logarithm + 1 - DIGITS;
    let class = (dropped << (DIGITS - 1)) + ((count / 2) >> dropped);
    2 * class + count % 2
}

/// The least count that a table serves. All of them have the parity of its number.
fn least_count(number: u32) -> u32 {
    let class = number / 2;
    let dropped = (class >> (DIGITS - 1)).saturating_sub(1);
    2 * ((class - (dropped << (DIGITS - 1))) << dropped) + number % 2
}

/// W.
fn product(places: u32, count: u32) -> f64 {
    f64::from(count) * f64::from(places - count)
}

impl Table {
    fn numbered(places: u32, number: u32) -> &'static Table {
        let all = TABLES[places.ilog2() as usize]
            .get_or_init(|| (0..=table_for(places / 2)).map(|_| OnceLock::new()).collect());
        all[number as usize].get_or_init(|| Box::new(Table::new(places, number)))
    }

    #[cold]
    fn new(places: u32, number: u32) -> Table {
        let parity = number % 2;
        let largest = (least_count(number + 2) - 2).min(places / 2 - parity);
        let least = product(places, least_count(number));
        let most = product(places, largest);
        let mut half = vec![1.0];
        let mut least_chances = vec![1.0];
        let mut widest = parity;
        while widest < largest && half[half.len() - 1] > NEGLIGIBLE {
            let [above, below] = ratio(places, most, widest);
            half.push(half[half.len() - 1] * (above / below));
            least_chances.push(least_chances[least_chances.len() - 1] * decline(places, least, most, widest));
            widest += 2;
        }
        let sizes = (0..=widest).map(|outcome| (2 * outcome).abs_diff(widest) as usize / 2);
        let (weights, mut sure): (Vec<_>, Vec<_>) =
            sizes.map(|size| (half[size], least_chances[size])).unzip();
        let proposals = AliasTable::new(&weights, &mut sure, widest as usize / 2, window(places));
        Table { product: most, widest, proposals, sure }
    }

    /// The outcome where the cells give none: one of the other proposals if that is kept, or else that of a new start.
    #[cold]
    fn settle(&self, places: u32, count: u32, lanes: &mut Lanes) -> i32 {
        let own = product(places, count);
        loop {
            let [choice, verdict, again, ..] = lanes.words();
            let outcome = self.proposals.draw_rest(choice);
            let turn = (self.widest / 2).wrapping_add_signed(outcome);
            let size = (2 * turn).abs_diff(self.widest);
            let steps = (size % 2..size).step_by(2);
            let chance: f64 = steps.map(|below| decline(places, own, self.product, below)).product();
            let sure = self.sure[turn as usize];
            let uniform = (verdict >> 11) as f64 / (1_u64 << 53) as f64;
            if uniform * (1.0 - sure) < chance - sure {
                return outcome;
            }
            if let Some(outcome) = self.proposals.look_up(again as u32) {
                return outcome;
            }
        }
    }
}

/// That of the widest law among so many places.
fn window(places: u32) -> Window {
    Window::for_variance(f64::from(places) / 16.0)
}

/// The lesser of the marked places and the others, which have the same law of d.
#[inline(always)]
fn fewer(places: u32, count: u32) -> u32 {
    count.min(places - count)
}

/// Halves any counts among so many places, and the likely ones quickly.
pub struct Halver {
    places: u32,
    window: Window,
    /// The number of the first likely table.
    first: u32,
    /// Those of the likely tables, and then those of one that leaves out everything and stands for all others.
    cells: Vec<u32>,
}

impl Halver {
    /// `places` is a power of two, from 4 to 2²⁴. Each is marked with a `chance` of at most ½.
    pub fn new(places: u32, chance: f64) -> Halver {
        let mean = f64::from(places) * chance;
        let reach = LIKELY_DEVIATIONS * libm::sqrt(mean * (1.0 - chance));
        let [least, most] =
            [mean - reach, mean + reach].map(|count| table_for((count as u32).min(places / 2)));
        let first = least - least % 2;
        let last = (most | 1).min(table_for(places / 2));
        let window = window(places);
        let mut cells = vec![0; ((last - first + 2) * window.cells()) as usize];
        for (number, cells) in (first..=last).zip(cells.chunks_exact_mut(window.cells() as usize)) {
            cells.copy_from_slice(Table::numbered(places, number).proposals.cells());
        }
        Halver { places, window, first, cells }
    }

    /// For each count of marked places, how many lie in the first half.
    pub fn first_halves(&self, counts: &[u32], lanes: Lanes) -> Vec<u32> {
        let Halver { places, window, first, .. } = *self;
        let unlikely = self.cells.len() as u32 / window.cells() - 1;
        let mut halves = vec![0; counts.len()];
        combine(&mut halves, counts, move |_, count| {
            table_for(fewer(places, count)).wrapping_sub(first).min(unlikely)
        });
        window.draw(&self.cells, &mut halves, 0, lanes, |site, bits, lanes| {
            let table = Table::numbered(places, table_for(fewer(places, counts[site])));
            table.proposals.look_up(bits).unwrap_or_else(|| table.settle(places, counts[site], lanes))
        });
        combine(&mut halves, counts, |outcome, count| outcome.wrapping_add(count / 2));
        halves
    }
}
