//! MNIST's format: two zeros, the type, the number of dimensions, their lengths, then big-endian entries.

use anyhow::{Result, bail};

use crate::array::checked_shape;

pub fn read(bytes: &[u8], visit: &mut dyn FnMut(&mut Vec<f64>) -> Result<()>) -> Result<()> {
    let header = |&dimensions: &u8| bytes[4..].split_at_checked(4 * usize::from(dimensions));
    let Some((lengths, body)) = bytes.get(3).and_then(header) else {
        bail!("it is cut short within its IDX header; fetch it again")
    };
    let shape: Vec<_> =
        lengths.as_chunks().0.iter().map(|&length| u32::from_be_bytes(length).into()).collect();
    match bytes[2] {
        0x08 => rows(&shape, body, u8::from_be_bytes, visit),
        0x09 => rows(&shape, body, i8::from_be_bytes, visit),
        0x0b => rows(&shape, body, i16::from_be_bytes, visit),
        0x0c => rows(&shape, body, i32::from_be_bytes, visit),
        0x0d => rows(&shape, body, f32::from_be_bytes, visit),
        0x0e => rows(&shape, body, f64::from_be_bytes, visit),
        _ => bail!("it is not CSV, .npy or IDX; save it as one of those"),
    }
}

fn rows<T: Into<f64>, const BYTES: usize>(
    shape: &[u64],
    body: &[u8],
    decode: impl Fn([u8; BYTES]) -> T,
    visit: &mut dyn FnMut(&mut Vec<f64>) -> Result<()>,
) -> Result<()> {
    let (_, width) = checked_shape(shape, BYTES, body.len())?;
    let mut values = Vec::new();
    body.as_chunks().0.chunks(width).try_for_each(|row| {
        values.clear();
        values.extend(row.iter().map(|&entry| decode(entry).into()));
        visit(&mut values)
    })
}
