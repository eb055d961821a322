//! What histories say of their means, their errors and their drifts.

use std::cell::Cell;

use hebbflow_errors::chain::{self, Variances, Waves};
use hebbflow_errors::rows::{each, greater};
use hebbflow_kernels::{Isa, keep_loop_scalar};

use crate::History;
use crate::readings::Four;

/// So many fill a register.
const SERIES: usize = 8;
type Row = [f64; SERIES];

thread_local! {
    /// What the last survey worked in. Setting it up again would be a tenth of a short one.
    static SPARE_ROWS: Cell<[Vec<Row>; 2]> = Cell::default();
}

/// What a survey is to make of one of a history's four series.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Interest {
    /// Nothing will be asked of it.
    None,
    Steady,
    /// It changes sign now and then even in equilibrium.
    MayTurnOver,
}

/// Finished histories of one length. Their series are studied side by side, and none affects what is found of another.
pub struct Survey<'a> {
    /// Each with the numbers of its series, among those that are studied. A constant one is not.
    histories: Vec<(&'a History, [Option<u32>; 4])>,
    /// For every register of those. It is empty if they are too short.
    findings: Vec<Findings>,
}

struct Findings {
    variances: Variances<SERIES>,
    waves: Waves<SERIES>,
    halves: Option<Halves>,
}

/// How the second halves of some series differ from the first.
struct Halves {
    change: Row,
    /// Its size in errors.
    sigmas: Row,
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
    pub fn of(given: &[(&'a History, [Interest; 4])]) -> Survey<'a> {
        let mut histories = Vec::from_iter(given.iter().map(|&(history, _)| (history, [None; 4])));
        // Those that may turn over take more work, and so share their registers.
        let mut studied = Vec::with_capacity(4 * given.len());
        let [turning, _] = [Interest::MayTurnOver, Interest::Steady].map(|wanted| {
            for ((history, interests), (_, numbers)) in given.iter().zip(&mut histories) {
                for place in
                    (0..4).filter(|&place| interests[place] == wanted && history.squares[place] != 0.0)
                {
                    numbers[place] = Some(studied.len() as u32);
                    studied.push((&history.bins[..], place));
                }
            }
            studied.len()
        });
        let mut findings = Vec::with_capacity(studied.len().div_ceil(SERIES));
        let [mut rows, mut room] = SPARE_ROWS.take();
        for (together, first) in studied.chunks(SERIES).zip((0..).step_by(SERIES)) {
            lay_side_by_side(together, &mut rows);
            let bin_length = histories[0].0.bin_length;
            let outline = Outline::of(&rows);
            let Some((variances, waves)) =
                chain::variances_and_waves(&rows, outline.mean, bin_length, &mut room)
            else {
                break;
            };
            let halves = Halves::of((&rows, bin_length), &outline, turning.saturating_sub(first), &mut room);
            findings.push(Findings { variances, waves, halves });
        }
        SPARE_ROWS.set([rows, room]);
        Survey { histories, findings }
    }

    #[inline]
    fn history(&self, series: Series) -> &History {
        self.histories[series.history].0
    }

    /// The number of its findings, and its place in them. `None` if it is constant.
    #[inline]
    fn place(&self, series: Series) -> Option<(usize, usize)> {
        let number = self.histories[series.history].1[series.place]? as usize;
        Some((number / SERIES, number % SERIES))
    }

    #[inline]
    fn mean_difference(&self, series: Series) -> f64 {
        let history = self.history(series);
        if history.squares[series.place] == 0.0 {
            return 0.0;
        }
        (history.total[series.place] + history.open[series.place]) / history.count as f64
    }

    #[inline]
    pub fn mean(&self, series: Series) -> f64 {
        self.history(series).offsets[series.place] + self.mean_difference(series)
    }

    /// How many waves are slow beside its autocorrelation time; `None` if it is too short to say.
    #[inline(always)]
    pub fn slow_waves(&self, series: Series) -> Option<usize> {
        match self.place(series) {
            Some((number, place)) => Some(self.findings.get(number)?.variances.slow_waves(place)),
            None => Some(self.history(series).full_bins())
                .filter(|&count| count >= chain::SHORTEST)
                .map(chain::most_waves),
        }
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
        let Some((number, place)) = self.place(series) else {
            return (history.full_bins() >= chain::SHORTEST).then_some(0.5);
        };
        let error =
            libm::sqrt(self.findings.get(number)?.variances.of_mean[place]) / history.bin_length as f64;
        let mean = self.mean_difference(series);
        let count = history.count as f64;
        let variance = history.squares[series.place] / count - mean * mean + error * error;
        Some(if error > 0.0 { count * error * error / (2.0 * variance) } else { 0.5 })
    }

    /// `None` if the halves are too short to have errors.
    #[inline(always)]
    pub fn drift(&self, series: Series) -> Option<Drift> {
        let Some((number, place)) = self.place(series) else {
            return (self.history(series).full_bins() / 2 >= chain::SHORTEST)
                .then_some(Drift { change: 0.0, sigmas: 0.0 });
        };
        let halves = self.findings.get(number)?.halves.as_ref()?;
        let change = halves.change[place];
        let sigmas = if change == 0.0 { 0.0 } else { halves.sigmas[place] };
        Some(Drift { change, sigmas })
    }
}

/// Makes rows of up to [`SERIES`] series, each given by some bins and its place in them. The last fills what is left.
fn lay_side_by_side(series: &[(&[Four], usize)], rows: &mut Vec<Row>) {
    let length = series[0].0.len();
    assert!(series.iter().all(|(bins, _)| bins.len() == length), "histories of one survey have one length");
    rows.resize(length, [0.0; SERIES]);
    Isa::active().run(
        #[inline(always)]
        || {
            let columns: [_; SERIES] = std::array::from_fn(|column| {
                let (bins, place) = series[column.min(series.len() - 1)];
                (&bins[..length], place % 4)
            });
            for (bin, row) in (0..length).zip(rows) {
                *row = each(|column| columns[column].0[bin][columns[column].1]);
                keep_loop_scalar();
            }
        },
    );
}

impl Halves {
    /// A transient would inflate the first half's error and hide behind it, so the second half's stands for both,
    /// or the noise from one value to the next if that is more. But the first `turning` series may turn over, and there
    /// the first half counts too.
    fn of(
        (rows, bin_length): (&[Row], u64),
        outline: &Outline,
        turning: usize,
        room: &mut Vec<Row>,
    ) -> Option<Halves> {
        let [first, second] = halves(rows);
        let mut of_first =
            if turning > 0 { Variances::of(first, outline.early, room)?.of_mean } else { [0.0; SERIES] };
        of_first.iter_mut().skip(turning).for_each(|variance| *variance = 0.0);
        let of_second = Variances::of(second, outline.late, room)?.of_mean;
        Some(Isa::active().run(
            #[inline(always)]
            || {
                let change: Row = each(|series| outline.late[series] - outline.early[series]);
                let of_second: Row = each(|series| greater(of_second[series], outline.noise[series]));
                let sigmas = each(|series| {
                    change[series].abs()
                        / (greater(of_first[series], of_second[series]) + of_second[series]).sqrt()
                });
                Halves { change: each(|series| change[series] / bin_length as f64), sigmas }
            },
        ))
    }
}

/// A middle row is in neither.
#[inline(always)]
fn halves(rows: &[Row]) -> [&[Row]; 2] {
    [&rows[..rows.len() / 2], &rows[rows.len().div_ceil(2)..]]
}

/// What one pass shows of some series.
struct Outline {
    mean: Row,
    /// The means of the halves.
    early: Row,
    late: Row,
    /// The variance that a half's mean would have without any memory: Σ (x_{s+1} − x_s)² / 2(n − 1), over its length.
    noise: Row,
}

impl Outline {
    /// It goes through both halves at once, since each sum waits for its last term.
    fn of(rows: &[Row]) -> Outline {
        let [first, second] = halves(rows);
        let middle = &rows[first.len()..rows.len() - second.len()];
        Isa::active().run(
            #[inline(always)]
            || {
                let mut early = [0.0; SERIES];
                let mut late = [0.0; SERIES];
                let mut steps = [0.0; SERIES];
                for ([row, next], [before, later]) in rows
                    .array_windows()
                    .zip(rows[rows.len().saturating_sub(second.len() + 1)..].array_windows())
                {
                    early = each(|series| early[series] + row[series]);
                    late = each(|series| late[series] + later[series]);
                    let [a, b] = [squared_step(row, next), squared_step(before, later)];
                    steps = each(|series| steps[series] + (a[series] + b[series]));
                    keep_loop_scalar();
                }
                let mut total: Row = each(|series| early[series] + late[series]);
                match (middle, first.last().zip(second.first())) {
                    ([middle], _) => total = each(|series| total[series] + middle[series]),
                    // The step between the halves was counted with both.
                    (_, Some((last, next))) => {
                        let twice = squared_step(last, next);
                        steps = each(|series| steps[series] - twice[series]);
                    }
                    _ => {}
                }
                let count = rows.len() as f64;
                let half = first.len() as f64;
                Outline {
                    mean: each(|series| total[series] / count),
                    early: each(|series| early[series] / half),
                    late: each(|series| late[series] / half),
                    noise: each(|series| steps[series] / (2.0 * (count - 1.0) * half)),
                }
            },
        )
    }
}

#[inline(always)]
fn squared_step(before: &Row, after: &Row) -> Row {
    each(|series| (after[series] - before[series]) * (after[series] - before[series]))
}
