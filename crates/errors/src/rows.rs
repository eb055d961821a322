//! Arithmetic on rows that hold a value of each of several series, in forms that compilers vectorise.

/// A row, from each series' value.
#[inline(always)]
pub fn each<const SERIES: usize>(value: impl Fn(usize) -> f64) -> [f64; SERIES] {
    let mut row = [0.0; SERIES];
    for (series, entry) in row.iter_mut().enumerate() {
        *entry = value(series);
    }
    row
}

/// It is `b` unless `a` is less, which takes one instruction.
#[inline(always)]
pub fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

/// It is `b` unless `a` is greater.
#[inline(always)]
pub fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[inline(always)]
pub fn sums_of<const SERIES: usize>(rows: impl Iterator<Item = [f64; SERIES]>) -> [f64; SERIES] {
    let mut sums = [-0.0; SERIES];
    for row in rows {
        sums = each(|series| sums[series] + row[series]);
    }
    sums
}

/// Summed from the first row, so that equal values have exactly that mean.
#[inline(always)]
pub fn means_of<const SERIES: usize>(
    mut rows: impl ExactSizeIterator<Item = [f64; SERIES]>,
) -> [f64; SERIES] {
    let count = rows.len() as f64;
    let Some(first) = rows.next() else { return [f64::NAN; SERIES] };
    let sums: [_; SERIES] = sums_of(rows.map(|row| each(|series| row[series] - first[series])));
    each(|series| first[series] + sums[series] / count)
}
