//! NumPy's format.

use anyhow::{Context, Result, bail, ensure};
use npyz::{DType, Deserialize, NpyFile, NpyHeader, TypeChar};

use crate::array::checked_shape;

/// A plain array's header has about a hundred. Parsing a deeply nested one could take hours.
const MOST_HEADER_BYTES: usize = 1024;
const MOST_BRACKETS: usize = 4;

pub fn read(bytes: &[u8], visit: &mut dyn FnMut(&mut Vec<f64>) -> Result<()>) -> Result<()> {
    const MEND: &str = "save a plain array of numbers, as numpy.save(path, x.astype(float)) does";
    let mut rest = &bytes[..bytes.len().min(MOST_HEADER_BYTES)];
    let available = rest.len();
    let text = rest.iter().skip(10).take_while(|&&byte| byte != b'\n');
    ensure!(text.filter(|byte| b"([{".contains(byte)).count() <= MOST_BRACKETS, "it holds records; {MEND}");
    let header = NpyHeader::from_reader(&mut rest)
        .context("its .npy header is cut short or damaged; save the array again")?;
    let body = &bytes[available - rest.len()..];
    let DType::Plain(entry) = header.dtype() else { bail!("it holds records; {MEND}") };
    macro_rules! rows {
        ($type:ty) => {
            rows(header, body, |entry: $type| entry as f64, visit)
        };
    }
    match (entry.type_char(), entry.size_field()) {
        (TypeChar::Bool, 1) => rows(header, body, |entry: bool| f64::from(entry), visit),
        (TypeChar::Uint, 1) => rows!(u8),
        (TypeChar::Uint, 2) => rows!(u16),
        (TypeChar::Uint, 4) => rows!(u32),
        (TypeChar::Uint, 8) => rows!(u64),
        (TypeChar::Int, 1) => rows!(i8),
        (TypeChar::Int, 2) => rows!(i16),
        (TypeChar::Int, 4) => rows!(i32),
        (TypeChar::Int, 8) => rows!(i64),
        (TypeChar::Float, 4) => rows!(f32),
        (TypeChar::Float, 8) => rows(header, body, |entry: f64| entry, visit),
        _ => bail!("its entries have the type {entry}; {MEND}"),
    }
}

fn rows<T: Deserialize + Copy>(
    header: NpyHeader,
    body: &[u8],
    convert: impl Fn(T) -> f64,
    visit: &mut dyn FnMut(&mut Vec<f64>) -> Result<()>,
) -> Result<()> {
    let (rows, _) = checked_shape(header.shape(), size_of::<T>(), body.len())?;
    // Where each entry of a row lies, which in Fortran's order is far from the last.
    let mut offsets = vec![0];
    for (&length, &stride) in header.shape().iter().zip(header.strides()).skip(1) {
        offsets =
            offsets.iter().flat_map(|first| (0..length).map(move |step| first + step * stride)).collect();
    }
    let stride = header.strides()[0] as usize;
    let (entries, mut values) = (NpyFile::with_header(header, body).into_vec::<T>()?, Vec::new());
    (0..rows).try_for_each(|row| {
        values.clear();
        values.extend(offsets.iter().map(|&offset| convert(entries[row * stride + offset as usize])));
        visit(&mut values)
    })
}
