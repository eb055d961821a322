//! The past of some observables, in bounded memory.

use hebbflow_errors::rows::each;
use hebbflow_kernels::keep_loop_scalar;

use crate::readings::Four;

const MOST_BINS: u64 = 1024;

/// Successive values of four observables, kept as the sums of at most 1024 bins.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct History {
    /// How many values each will have.
    length: u64,
    pub(crate) bin_length: u64,
    pub(crate) count: u64,
    /// Sums are of differences from the first values, so that a constant series has exactly no error.
    pub(crate) offsets: Four,
    /// Whether some value differs from its first, as none does in a chain that has settled. Until then there are no bins.
    has_changed: bool,
    /// Those that are full.
    pub(crate) bins: Vec<Four>,
    /// Their sum.
    pub(crate) total: Four,
    /// The next bin.
    pub(crate) open: Four,
    /// The sums of the squared differences.
    pub(crate) squares: Four,
}

impl History {
    #[inline]
    pub fn new(length: u64) -> History {
        History {
            length,
            bin_length: length.div_ceil(MOST_BINS).max(1),
            count: 0,
            offsets: [f64::NAN; 4],
            has_changed: false,
            bins: Vec::new(),
            total: [0.0; 4],
            open: [0.0; 4],
            squares: [0.0; 4],
        }
    }

    /// Adds each row of values so many times over.
    #[inline(always)]
    pub fn add(&mut self, rows: &[Four], times: u64) {
        let Some(first) = rows.first() else { return };
        if self.count == 0 {
            self.offsets = *first;
        }
        let History { bin_length, count, offsets, mut total, mut open, mut squares, .. } = *self;
        let earlier_bins = self.full_bins();
        self.count += rows.len() as u64 * times;
        if !self.has_changed {
            if rows.iter().all(|row| each(|series| row[series] - offsets[series]) == [0.0; 4]) {
                return;
            }
            self.has_changed = true;
            self.bins = Vec::with_capacity((self.length / bin_length) as usize);
        }
        self.bins.resize(self.full_bins(), [0.0; 4]);
        let mut bins = self.bins[earlier_bins..].iter_mut();
        if bin_length == 1 && times == 1 {
            for (bin, row) in bins.zip(rows) {
                *bin = each(|series| row[series] - offsets[series]);
                squares = each(|series| squares[series] + bin[series] * bin[series]);
                total = each(|series| total[series] + bin[series]);
                keep_loop_scalar();
            }
            (self.total, self.squares) = (total, squares);
            return;
        }
        let mut filled = count % bin_length;
        for row in rows {
            let differences: Four = each(|series| row[series] - offsets[series]);
            for _ in 0..times {
                squares = each(|series| squares[series] + differences[series] * differences[series]);
                open = each(|series| open[series] + differences[series]);
                filled += 1;
                if filled == bin_length {
                    *bins.next().expect("there is room for every full bin") = open;
                    total = each(|series| total[series] + open[series]);
                    open = [0.0; 4];
                    filled = 0;
                }
            }
        }
        (self.total, self.open, self.squares) = (total, open, squares);
    }

    #[inline]
    pub(crate) fn full_bins(&self) -> usize {
        (if self.bin_length == 1 { self.count } else { self.count / self.bin_length }) as usize
    }
}
