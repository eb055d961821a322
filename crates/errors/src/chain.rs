//! The error of a mean along a Markov chain, whose successive values are alike.
//!
//! Several series of one length can be worked on side by side, as rows with a value of each. None affects another.

use std::f64::consts::PI;
use std::sync::{LazyLock, OnceLock};

use hebbflow_kernels::Isa;

use crate::replicates::root_in_range;
use crate::rows::{each, greater, lesser, means_of};
use crate::{length, student};

/// Fewer values say nothing of their own correlations.
pub const SHORTEST: usize = 4;
pub const MOST_WAVES: usize = 32;
/// The half-period of the fastest wave, in autocorrelation times.
const TIMES_IN_A_WAVE: f64 = 6.0;

/// A pair of covariances below this share of C₀ is 0. A short series of few levels often has such a pair, whose sign
/// would otherwise be left to rounding.
const ROUNDING: f64 = 1e-10;

/// Waves are summed over at most so many blocks.
const MOST_BLOCKS: usize = 4 * MOST_WAVES;
/// So many lags, and so many waves, are summed in one pass.
const LAGS: usize = 10;
const TILE: usize = 8;

#[derive(Clone, Copy)]
pub struct Variances<const SERIES: usize> {
    /// (C₀ + 2 Σ_t C_t)/n, summed while pairs C_2j + C_2j+1 stay positive, and none taken above the one before
    /// (Geyer's initial monotone sequence).
    /// Measuring from the sample's own mean lowers each C_t by the result, which the last divisor undoes.
    pub of_mean: [f64; SERIES],
    /// n over [`TIMES_IN_A_WAVE`] times τ, where τ = n × `of_mean` / 2C₀, within its bounds.
    waves: [f64; SERIES],
}

/// The [`Variances`] and the [`Waves`] of the same rows, which are centred on their `mean` once for both.
pub fn variances_and_waves<const SERIES: usize>(
    rows: &[[f64; SERIES]],
    mean: [f64; SERIES],
    bin_length: u64,
    room: &mut Vec<[f64; SERIES]>,
) -> Option<(Variances<SERIES>, Waves<SERIES>)> {
    let variances = Variances::of(rows, mean, room)?;
    let waves = if rows.len() <= MOST_BLOCKS {
        Waves::of_blocks(&room[..rows.len()], rows.len(), bin_length)
    } else {
        Waves::of_blocks(&blocks(rows, MOST_BLOCKS), rows.len(), bin_length)
    };
    Some((variances, waves))
}

impl<const SERIES: usize> Variances<SERIES> {
    /// `None` if there are fewer rows than [`SHORTEST`]. It leaves the deviations from their `mean` at the start of `room`.
    pub fn of(rows: &[[f64; SERIES]], mean: [f64; SERIES], room: &mut Vec<[f64; SERIES]>) -> Option<Self> {
        if rows.len() < SHORTEST {
            return None;
        }
        room.resize(room.len().max(2 * rows.len() + LAGS), [0.0; SERIES]);
        Some(Isa::active().run(
            #[inline(always)]
            || {
                let (centred, rest) = room.split_at_mut(rows.len());
                let neighbours = &mut rest[..rows.len() + LAGS];
                centre(rows, mean, centred, neighbours);
                Variances::of_centred(centred, neighbours)
            },
        ))
    }

    #[inline(always)]
    fn of_centred(centred: &[[f64; SERIES]], neighbours: &[[f64; SERIES]]) -> Self {
        let length = centred.len();
        let count = length as f64;
        // These are n times the C_t.
        let mut squares = [0.0_f64; SERIES];
        let mut sum = [0.0_f64; SERIES];
        let mut pair = [f64::INFINITY; SERIES];
        let mut summed_lags = [0.0_f64; SERIES];
        for first in (0..length / 2 - 1).step_by(LAGS) {
            let (own_squares, pairs) = lagged_sums(centred, &neighbours[first..]);
            if first == 0 {
                squares = own_squares;
            }
            let least: [_; SERIES] = each(|series| ROUNDING * squares[series]);
            for (lag, own) in (first..).step_by(2).zip(pairs) {
                let most = if lag + 2 <= length / 2 { f64::INFINITY } else { 0.0 };
                pair = each(|series| lesser(own[series], lesser(most, pair[series])));
                let counts = |series: usize| pair[series] > least[series];
                sum = each(|series| sum[series] + if counts(series) { pair[series] } else { 0.0 });
                summed_lags = each(|series| summed_lags[series] + if counts(series) { 2.0 } else { 0.0 });
            }
            if (0..SERIES).fold(true, |has_ended, series| has_ended & (pair[series] <= least[series])) {
                break;
            }
        }
        let of_values: [_; SERIES] = each(|series| squares[series] / count);
        let of_mean = each(|series| {
            let free = greater(count + 1.0 - 2.0 * greater(summed_lags[series], 1.0), (length / 2) as f64);
            // A series that alternates has a mean as good as one value in n.
            greater(2.0 * sum[series] - squares[series], of_values[series]) / (count * free)
        });
        let most = most_waves(length) as f64;
        let waves = each(|series| {
            let slow = 2.0 * of_values[series] / (TIMES_IN_A_WAVE * of_mean[series]) + ROUNDING;
            if of_mean[series] > 0.0 { lesser(greater(slow, 1.0), most) } else { most }
        });
        Variances { of_mean, waves }
    }

    /// How many waves are slow beside a series' autocorrelation time.
    #[inline]
    pub fn slow_waves(&self, series: usize) -> usize {
        self.waves[series] as u32 as usize
    }
}

/// Writes the deviations x from the mean, and y_s = x_s + x_{s+1}. Past its end x is 0, which ends each lag's sum where it
/// should.
#[inline(always)]
fn centre<const SERIES: usize>(
    rows: &[[f64; SERIES]],
    mean: [f64; SERIES],
    centred: &mut [[f64; SERIES]],
    neighbours: &mut [[f64; SERIES]],
) {
    let (neighbours, zeros) = neighbours.split_at_mut(rows.len());
    zeros[..LAGS].fill([0.0; SERIES]);
    let mut next = [0.0; SERIES];
    for ((centred, sum), row) in centred.iter_mut().zip(neighbours).zip(rows).rev() {
        let own: [_; SERIES] = each(|series| row[series] - mean[series]);
        *centred = own;
        *sum = each(|series| own[series] + next[series]);
        next = own;
        keep_rows_whole::<SERIES>();
    }
}

/// Stands in a loop over rows, which fill a register each unless there is only one series.
#[inline(always)]
fn keep_rows_whole<const SERIES: usize>() {
    if SERIES > 1 {
        hebbflow_kernels::keep_loop_scalar();
    }
}

/// Σ_s x_s², and n (C_t + C_t+1) = Σ_s x_s y_{s+t} for some even lags t, given the y of [`centre`] from the first of those
/// on. The squares are all there only if that is 0.
#[inline(always)]
fn lagged_sums<const SERIES: usize>(
    rows: &[[f64; SERIES]],
    neighbours: &[[f64; SERIES]],
) -> ([f64; SERIES], [[f64; SERIES]; LAGS / 2]) {
    let mut squares = [0.0; SERIES];
    let mut sums = [[0.0; SERIES]; LAGS / 2];
    for (row, later) in rows.iter().zip(neighbours.array_windows::<LAGS>()) {
        squares = each(|series| squares[series] + row[series] * row[series]);
        for pair in 0..LAGS / 2 {
            for series in 0..SERIES {
                sums[pair][series] += row[series] * later[2 * pair][series];
            }
        }
    }
    (squares, sums)
}

/// The deviations from the mean, summed in at most `most` blocks of nearly equal length.
fn blocks<const SERIES: usize>(rows: &[[f64; SERIES]], most: usize) -> Vec<[f64; SERIES]> {
    let most = rows.len().min(most);
    let mut sums = vec![[0.0; SERIES]; most];
    Isa::active().run(
        #[inline(always)]
        || {
            let mean = means_of(rows.iter().copied());
            let mut rest = rows;
            let mut owed = 0;
            for sum in &mut sums {
                // Block b ends at (b + 1) n / `most`, which this finds without dividing each time.
                owed += rows.len() % most;
                let is_longer = owed >= most;
                owed -= usize::from(is_longer) * most;
                let block;
                (block, rest) = rest.split_at(rows.len() / most + usize::from(is_longer));
                for row in block {
                    *sum = each(|series| sum[series] + (row[series] - mean[series]));
                }
            }
        },
    );
    sums
}

/// The [`Variances::slow_waves`] of one series of any length.
pub fn slow_waves(series: &[f64]) -> usize {
    let variances = Variances::<1>::of(&blocks(series.as_chunks().0, 1024), [0.0], &mut Vec::new());
    variances.map_or(most_waves(series.len()), |variances| variances.slow_waves(0))
}

/// The [`slow_waves`] of a series of this length, if its values have no memory at all.
#[inline]
pub fn most_waves(length: usize) -> usize {
    MOST_WAVES.min(length.saturating_sub(1)).max(1)
}

/// cos(πj(s + ½)/n) for j = 1, 2 and so on, with a row for each block s in the first half of the n.
fn heights(blocks: usize) -> &'static [[f64; MOST_WAVES]] {
    static BY_LENGTH: [OnceLock<Vec<[f64; MOST_WAVES]>>; MOST_BLOCKS + 1] =
        [const { OnceLock::new() }; MOST_BLOCKS + 1];
    BY_LENGTH[blocks].get_or_init(|| {
        let height = |block: usize, wave: usize| {
            libm::cos(PI * (wave + 1) as f64 * (block as f64 + 0.5) / blocks as f64)
        };
        (0..blocks.div_ceil(2)).map(|block| std::array::from_fn(|wave| height(block, wave))).collect()
    })
}

/// The slow waves of some series.
///
/// A slow wave's amplitude has the variance of the mean, and is independent of the others. Waves are thus blocks
/// with soft edges: they leak less into each other than blocks do, and they are linear in the series, so that
/// all observables of a chain move together.
pub struct Waves<const SERIES: usize> {
    blocks: usize,
    /// Each block of the first half less its mirror image, and plus that. Odd waves need the one, and even the other.
    folded: Vec<[[f64; SERIES]; 2]>,
    /// For each wave that has been found so far, its sum, and the total of the squares of the sums up to it.
    sums: Vec<[[f64; SERIES]; 2]>,
    /// One over the values that a series had, before they were summed in rows and blocks.
    per_value: f64,
}

/// t √(2/count), by the count of waves.
static SCALES: LazyLock<[f64; MOST_WAVES + 1]> =
    LazyLock::new(|| std::array::from_fn(|count| student(count) * libm::sqrt(2.0 / count as f64)));

impl<const SERIES: usize> Waves<SERIES> {
    /// From the [`blocks`] of so many rows, each of which holds the sums of `bin_length` values.
    fn of_blocks(blocks: &[[f64; SERIES]], length: usize, bin_length: u64) -> Self {
        let mut folded = Vec::with_capacity(blocks.len().div_ceil(2));
        Isa::active().run(
            #[inline(always)]
            || {
                for (early, late) in blocks[..blocks.len() / 2].iter().zip(blocks.iter().rev()) {
                    let difference = each(|series| early[series] - late[series]);
                    folded.push([difference, each(|series| early[series] + late[series])]);
                }
            },
        );
        if blocks.len() % 2 == 1 {
            folded.push([[0.0; SERIES], blocks[blocks.len() / 2]]);
        }
        let per_value = 1.0 / (length as f64 * bin_length as f64);
        Waves { blocks: blocks.len(), folded, sums: Vec::new(), per_value }
    }

    /// The sizes of a mean's fluctuation, one for each wave: t × (√2/n) Σ_s x_s cos(πj(s + ½)/n) / √count for
    /// j = 1 … count, with Student's t. There are at most [`MOST_WAVES`].
    #[inline]
    pub fn sizes(&mut self, series: usize, count: usize) -> impl Iterator<Item = f64> + Clone {
        let (sums, scale) = self.slowest(count);
        sums.iter().map(move |[sums, _]| sums[series] * scale)
    }

    /// The [`length`] of those sizes, but for rounding.
    #[inline(always)]
    pub fn error(&mut self, series: usize, count: usize) -> f64 {
        let (sums, scale) = self.slowest(count);
        match sums.last().and_then(|[_, squares]| root_in_range(squares[series])) {
            Some(root) => root * scale,
            None => length(self.sizes(series, count)),
        }
    }

    /// So many of [`Self::sums`], and what turns them into sizes.
    #[inline(always)]
    fn slowest(&mut self, count: usize) -> (&[[[f64; SERIES]; 2]], f64) {
        let count = count.min(MOST_WAVES);
        while self.sums.len() < count {
            self.sums.reserve_exact(count.next_multiple_of(2 * TILE) - self.sums.len());
            self.add_tile();
        }
        (&self.sums[..count], SCALES[count] * self.per_value)
    }

    fn add_tile(&mut self) {
        let tile = self.sums.len() / TILE;
        let heights = heights(self.blocks);
        Isa::active().run(
            #[inline(always)]
            || {
                let mut sums = [[0.0; SERIES]; TILE];
                for (folded, heights) in self.folded.iter().zip(heights) {
                    let heights = &heights.as_chunks::<TILE>().0[tile];
                    for wave in 0..TILE {
                        for series in 0..SERIES {
                            sums[wave][series] += folded[wave % 2][series] * heights[wave];
                        }
                    }
                }
                let mut squares = self.sums.last().map_or([0.0; SERIES], |&[_, squares]| squares);
                for sums in sums {
                    squares = each(|series| squares[series] + sums[series] * sums[series]);
                    self.sums.push([sums, squares]);
                }
            },
        );
    }
}

/// The [`Waves::sizes`] of one series.
pub fn wave_sizes(series: &[f64], count: usize) -> Vec<f64> {
    Waves::<1>::of_blocks(&blocks(series.as_chunks().0, MOST_BLOCKS), series.len(), 1)
        .sizes(0, count)
        .collect()
}
