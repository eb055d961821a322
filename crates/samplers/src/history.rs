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
    /// `None` until some value differs from its first, as none does in a chain that has settled.
    pub(crate) changes: Option<Box<Changes>>,
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Changes {
    /// Those that are full.
    pub bins: Vec<Four>,
    /// Their sum.
    pub total: Four,
    /// The next bin, and how many values it has.
    pub open: Four,
    filled: u64,
    /// The sums of the squared differences.
    pub squares: Four,
}

impl History {
    pub fn new(length: u64) -> History {
        let bin_length = length.div_ceil(MOST_BINS).max(1);
        History { length, bin_length, count: 0, offsets: [f64::NAN; 4], changes: None }
    }

    /// Adds each row of values so many times over.
    #[inline(always)]
    pub fn add(&mut self, mut rows: &[Four], times: u64) {
        while let (None, [first, rest @ ..]) = (&self.changes, rows) {
            if self.count == 0 {
                self.offsets = *first;
            }
            if each(|series| first[series] - self.offsets[series]) == [0.0; 4] {
                self.count += times;
                rows = rest;
            } else {
                self.begin_to_change();
            }
        }
        self.count += rows.len() as u64 * times;
        let full_bins = self.full_bins();
        let History { bin_length, offsets, changes: Some(ref mut changes), .. } = *self else { return };
        let Changes { mut total, mut open, mut filled, mut squares, .. } = **changes;
        let first = changes.bins.len();
        changes.bins.resize(full_bins, [0.0; 4]);
        let mut bins = changes.bins[first..].iter_mut();
        if bin_length == 1 && times == 1 {
            for (bin, row) in bins.zip(rows) {
                *bin = each(|series| row[series] - offsets[series]);
                squares = each(|series| squares[series] + bin[series] * bin[series]);
                total = each(|series| total[series] + bin[series]);
                keep_loop_scalar();
            }
            (changes.total, changes.squares) = (total, squares);
            return;
        }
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
        (changes.total, changes.open, changes.filled, changes.squares) = (total, open, filled, squares);
    }

    fn begin_to_change(&mut self) {
        let zeros = [0.0; 4];
        let mut bins = Vec::with_capacity((self.length / self.bin_length) as usize);
        bins.resize(self.full_bins(), zeros);
        let filled = self.count % self.bin_length;
        self.changes = Some(Box::new(Changes { bins, total: zeros, open: zeros, filled, squares: zeros }));
    }

    #[inline]
    pub(crate) fn full_bins(&self) -> usize {
        (if self.bin_length == 1 { self.count } else { self.count / self.bin_length }) as usize
    }
}
