//! Sums over the measured sweeps.

use std::array::from_mut as alone;

use hebbflow_errors::rows::each;

use crate::readings::{Four, Powers, Readings, Source};
use crate::{History, Observable, Series};

#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Averages {
    /// For each source, the means of its powers over the replicas.
    pub histories: Vec<History>,
    /// For each member of each source, the sums of its powers; empty with one chain.
    sums: Vec<Four>,
}

/// What was gathered of one observable, or of a function of it.
#[derive(Clone, Copy)]
pub struct Sums<'a> {
    pub observable: Observable,
    /// The pattern that it depends on, if any.
    pub pattern: Option<usize>,
    /// Of the mean over the replicas.
    pub series: Series,
    /// Over the sweeps, for each chain or pair, in the series' place among four. It may be empty if there is only one.
    pub members: &'a [Four],
}

impl Sums<'_> {
    #[inline]
    pub fn of_members(&self) -> impl ExactSizeIterator<Item = f64> + Clone {
        self.members.iter().map(|four| four[self.series.place])
    }
}

impl Averages {
    /// Adds each state as what so many sweeps ended in, of `sweeps` in all. Only a single one may count several times.
    /// No sum depends on how the states are divided between calls.
    #[inline(always)]
    pub fn add(&mut self, readings: &Readings, times: u64, sweeps: u64, room: &mut Vec<Four>) {
        if self.histories.is_empty() {
            self.histories.extend(readings.sources.iter().map(|_| History::new(sweeps)));
            if readings.chains > 1 {
                self.sums = vec![[0.0; 4]; readings.columns().map(|(_, columns)| columns.len()).sum()];
            }
        }
        // A copy, which no store can alter.
        let readings = *readings;
        let powers = Powers::in_vectors();
        let mut all_sums = &mut self.sums[..];
        room.resize(readings.rows, [0.0; 4]);
        for ((source, columns), history) in readings.columns().zip(&mut self.histories) {
            let averaged = source.observable.members(readings.replicas);
            let mut of_lone_chain = [[0.0; 4]];
            let sums = all_sums.split_off_mut(..columns.len()).unwrap_or(&mut of_lone_chain);
            let (of_replicas, of_witnesses) = sums.split_at_mut(averaged);
            // The first two write the rows, which spares few replicas a pass over them.
            let begun = match of_replicas.first_chunk_mut::<2>() {
                Some(two) => {
                    add_powers((&readings, powers), columns.start, two, room, |_, [a, b]| plus(a, b))
                }
                None => add_powers(
                    (&readings, powers),
                    columns.start,
                    alone(&mut of_replicas[0]),
                    room,
                    |_, [a]| a,
                ),
            };
            for (sum, column) in of_replicas.iter_mut().zip(columns.clone()).skip(begun) {
                add_powers((&readings, powers), column, alone(sum), room, |total, [a]| plus(total, a));
            }
            for (sum, column) in of_witnesses.iter_mut().zip(columns.start + averaged..) {
                add_powers((&readings, powers), column, alone(sum), room, |total, _| total);
            }
            // A product would round otherwise, and so depend on when a checkpoint was made.
            for (sum, column) in sums.iter_mut().zip(columns).filter(|_| times > 1 && readings.chains > 1) {
                let of_one = powers.of(readings.get(0, column));
                (1..times).for_each(|_| *sum = plus(*sum, of_one));
            }
            divide(room.as_flattened_mut(), averaged);
            // The usual case is compiled by itself.
            if times == 1 { history.add(room, 1) } else { history.add(room, times) }
        }
    }

    /// Appends each observable's, for so many chains, where its first history has this place in a survey.
    pub fn list<'a>(&'a self, sources: &[Source], chains: usize, first: usize, all: &mut Vec<Sums<'a>>) {
        let mut rest = &self.sums[..];
        for (history, source) in (first..).zip(sources) {
            let members;
            (members, rest) = rest.split_at(source.observable.members(chains).min(rest.len()));
            for (place, observable) in source.observables().enumerate() {
                all.push(Sums {
                    observable,
                    pattern: source.pattern,
                    series: Series { history, place },
                    members,
                });
            }
        }
    }
}

/// Adds the powers of some members' readings, from `column` on, to their sums. `total` makes each row's new total from
/// its old one and those powers. Returns how many members there were.
#[inline(always)]
fn add_powers<const MEMBERS: usize>(
    (readings, powers): (&Readings, Powers),
    column: usize,
    sums: &mut [Four; MEMBERS],
    totals: &mut [Four],
    total: impl Fn(Four, [Four; MEMBERS]) -> Four,
) -> usize {
    // In registers.
    let mut own = *sums;
    for (row, of_row) in totals.iter_mut().enumerate() {
        let values = &readings.log[row * readings.width + column..][..MEMBERS];
        let mut all = [[0.0; 4]; MEMBERS];
        for member in 0..MEMBERS {
            all[member] = powers.of(values[member]);
            own[member] = plus(own[member], all[member]);
        }
        *of_row = total(*of_row, all);
    }
    *sums = own;
    MEMBERS
}

#[inline(always)]
fn plus(a: Four, b: Four) -> Four {
    each(|power| a[power] + b[power])
}

#[inline(always)]
fn divide(totals: &mut [f64], count: usize) {
    let share = 1.0 / count as f64;
    match count {
        0 | 1 => {}
        // A product is quicker, and here it has the same bits.
        _ if count.is_power_of_two() => totals.iter_mut().for_each(|total| *total *= share),
        _ => totals.iter_mut().for_each(|total| *total /= count as f64),
    }
}
