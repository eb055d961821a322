//! What histories say of their means, their errors and their drifts.

use hebbflow_errors::chain::{self, Variances, Waves};
use hebbflow_errors::rows::{each, sums_of};
use hebbflow_kernels::{Isa, keep_loop_scalar};

use crate::History;

/// Two histories' series fill a register.
const SERIES: usize = 8;
type Row = [f64; SERIES];

/// Finished histories of one length. They are studied side by side, and none affects what is found of another.
pub struct Survey<'a> {
    /// Each with its number among those that are not constant.
    histories: Vec<(&'a History, usize)>,
    /// For every two of those. It is empty if they are too short.
    findings: Vec<Findings>,
}

struct Findings {
    variances: Variances<SERIES>,
    waves: Waves<SERIES>,
    halves: Option<Halves>,
}

/// How the second halves of some series differ from the first, in the units of their bins.
struct Halves {
    change: Row,
    /// Its size in errors, and the same for a series that may turn over.
    sigmas: [Row; 2],
}

/// One observable of a survey: a history's place, and its own among that one's four.
#[derive(Clone, Copy, Debug)]
pub struct Series {
    pub history: usize,
    pub place: usize,
}

/// How a series' second half differs from its first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Drift {
    /// The second half's mean less the first's.
    pub change: f64,
    /// The size of that change, in its errors.
    pub sigmas: f64,
}

impl<'a> Survey<'a> {
    pub fn of(histories: impl IntoIterator<Item = &'a History>) -> Survey<'a> {
        let mut histories = Vec::from_iter(histories.into_iter().map(|history| (history, 0)));
        let mut moving = Vec::with_capacity(histories.len());
        for (history, number) in &mut histories {
            *number = moving.len();
            moving.extend(history.changes.as_ref().map(|changes| &changes.bins[..]));
        }
        let mut findings = Vec::with_capacity(moving.len().div_ceil(2));
        let mut rows = Vec::new();
        let mut room = Vec::new();
        for two in moving.chunks(2) {
            let (first, second) = (two[0], two[two.len() - 1]);
            assert_eq!(first.len(), second.len(), "histories of one survey have one length");
            rows.resize(first.len(), [0.0; SERIES]);
            Isa::active().run(
                #[inline(always)]
                || {
                    for ((row, first), second) in rows.iter_mut().zip(first).zip(second) {
                        row[..4].copy_from_slice(first);
                        row[4..].copy_from_slice(second);
                        keep_loop_scalar();
                    }
                },
            );
            let bin_length = histories[0].0.bin_length;
            let Some((variances, waves)) = chain::variances_and_waves(&rows, bin_length, &mut room) else {
                break;
            };
            findings.push(Findings { variances, waves, halves: Halves::of(&rows, &mut room) });
        }
        Survey { histories, findings }
    }

    #[inline]
    fn history(&self, series: Series) -> &History {
        self.histories[series.history].0
    }

    /// The number of its findings, and its place in them. `None` if it is constant.
    #[inline]
    fn place(&self, series: Series) -> Option<(usize, usize)> {
        let (history, number) = self.histories[series.history];
        (history.changes.as_ref()?.squares[series.place] != 0.0)
            .then_some((number / 2, number % 2 * 4 + series.place))
    }

    #[inline]
    fn mean_difference(&self, series: Series) -> f64 {
        let history = self.history(series);
        let changes = history.changes.as_ref().filter(|changes| changes.squares[series.place] != 0.0);
        changes.map_or(0.0, |changes| {
            (changes.total[series.place] + changes.open[series.place]) / history.count as f64
        })
    }

    #[inline]
    pub fn mean(&self, series: Series) -> f64 {
        self.history(series).offsets[series.place] + self.mean_difference(series)
    }

    /// How many waves are slow beside its autocorrelation time; `None` if it is too short to say.
    #[inline(always)]
    pub fn slow_waves(&self, series: Series) -> Option<usize> {
        let count = self.history(series).full_bins();
        if count < chain::SHORTEST {
            return None;
        }
        Some(match self.place(series) {
            Some((number, place)) => self.findings[number].variances.slow_waves(place),
            None => chain::most_waves(count),
        })
    }

    /// The mean's fluctuation, with a size for each of so many waves, unless the series is constant. It must be long
    /// enough to have [`Self::slow_waves`].
    #[inline]
    pub fn write_wave_sizes(&mut self, series: Series, count: usize, sizes: &mut Vec<f64>) {
        sizes.clear();
        let Some((number, place)) = self.place(series) else { return };
        sizes.extend(self.findings[number].waves.sizes(place, count));
    }

    /// The length of those sizes.
    #[inline(always)]
    pub fn wave_error(&mut self, series: Series, count: usize) -> f64 {
        self.place(series).map_or(0.0, |(number, place)| self.findings[number].waves.error(place, count))
    }

    /// τ = ½ + Σ_{t>0} ρ(t), in steps, so that the mean has variance 2τσ²/n. A constant series has ½.
    pub fn autocorrelation_time(&self, series: Series) -> Option<f64> {
        let history = self.history(series);
        let Some(((number, place), changes)) = self.place(series).zip(history.changes.as_ref()) else {
            return (history.full_bins() >= chain::SHORTEST).then_some(0.5);
        };
        let error =
            libm::sqrt(self.findings.get(number)?.variances.of_mean[place]) / history.bin_length as f64;
        let mean = self.mean_difference(series);
        let count = history.count as f64;
        let variance = changes.squares[series.place] / count - mean * mean + error * error;
        Some(if error > 0.0 { count * error * error / (2.0 * variance) } else { 0.5 })
    }

    /// `None` if the halves are too short to have errors.
    ///
    /// A transient would inflate the first half's error and hide behind it, so the second half's stands for both,
    /// or the noise from one value to the next if that is more. But a series that `may_turn_over` changes sign
    /// now and then even in equilibrium, and there the first half counts too.
    #[inline(always)]
    pub fn drift(&self, series: Series, may_turn_over: bool) -> Option<Drift> {
        let history = self.history(series);
        let Some((number, place)) = self.place(series) else {
            return (history.full_bins() / 2 >= chain::SHORTEST)
                .then_some(Drift { change: 0.0, sigmas: 0.0 });
        };
        let halves = self.findings.get(number)?.halves.as_ref()?;
        let change = halves.change[place];
        let sigmas = if change == 0.0 { 0.0 } else { halves.sigmas[usize::from(may_turn_over)][place] };
        Some(Drift { change: change / history.bin_length as f64, sigmas })
    }
}

impl Halves {
    fn of(rows: &[Row], room: &mut Vec<Row>) -> Option<Halves> {
        let first = &rows[..rows.len() / 2];
        let second = &rows[rows.len().div_ceil(2)..];
        let of_first = Variances::of(first, room)?.of_mean;
        let of_second = Variances::of(second, room)?.of_mean;
        let half = first.len() as f64;
        Some(Isa::active().run(
            #[inline(always)]
            || {
                let early = sums_of(first.iter().copied());
                let late = sums_of(second.iter().copied());
                let change: Row = each(|series| (late[series] - early[series]) / half);
                let steps = sums_of(rows.array_windows().map(squared_steps));
                let of_second: Row = each(|series| {
                    of_second[series].max(steps[series] / (2.0 * (rows.len() - 1) as f64) / half)
                });
                let if_steady = each(|series| change[series].abs() / (2.0 * of_second[series]).sqrt());
                let if_turning = each(|series| {
                    change[series].abs()
                        / (of_first[series].max(of_second[series]) + of_second[series]).sqrt()
                });
                Halves { change, sigmas: [if_steady, if_turning] }
            },
        ))
    }
}

#[inline(always)]
fn squared_steps([before, after]: &[Row; 2]) -> Row {
    each(|series| (after[series] - before[series]) * (after[series] - before[series]))
}
