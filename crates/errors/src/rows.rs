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

/// Changes each value by the input at its place. A compiler's own loop would use no vectors for fewer than 32.
#[inline(always)]
pub fn in_eights<T: Copy>(values: &mut [f64], inputs: &[T], change: impl Fn(f64, T) -> f64) {
    let (eights, rest) = values.as_chunks_mut::<8>();
    let (of_eights, of_rest) = inputs.as_chunks::<8>();
    for (eight, inputs) in eights.iter_mut().zip(of_eights) {
        *eight = each(|place| change(eight[place], inputs[place]));
        hebbflow_kernels::keep_loop_scalar();
    }
    for (value, &input) in rest.iter_mut().zip(of_rest) {
        *value = change(*value, input);
        hebbflow_kernels::keep_loop_scalar();
    }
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
