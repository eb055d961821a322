//! Sums over the measured sweeps.

use hebbflow_errors::rows::each;

use crate::readings::{Four, Readings, Source, powers};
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
            self.histories = vec![History::new(sweeps); readings.sources.len()];
            if readings.chains > 1 {
                self.sums = vec![[0.0; 4]; readings.columns().map(|(_, columns)| columns.len()).sum()];
            }
        }
        // A copy, which no store can alter.
        let readings = *readings;
        let mut sums = self.sums.iter_mut();
        for ((source, columns), history) in readings.columns().zip(&mut self.histories) {
            let averaged = source.observable.members(readings.replicas);
            room.clear();
            room.resize(readings.rows, [-0.0; 4]);
            for (member, column) in columns.enumerate() {
                let kept = sums.next();
                let mut sum = kept.as_deref().copied().unwrap_or_default();
                for (row, total) in room.iter_mut().enumerate() {
                    let powers = powers(readings.get(row, column));
                    sum = each(|power| sum[power] + powers[power]);
                    if member < averaged {
                        *total = each(|power| total[power] + powers[power]);
                    }
                }
                let Some(kept) = kept else { continue };
                // A product would round otherwise, and so depend on when a checkpoint was made.
                for _ in 1..times {
                    let powers = powers(readings.get(0, column));
                    sum = each(|power| sum[power] + powers[power]);
                }
                *kept = sum;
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
