//! Arrays as `.npy` and Parquet.

use std::sync::Arc;

use anyhow::Result;
use hebbflow_api::{Numbers, Tensor};
use npyz::{AutoSerialize, WriteOptions, WriterBuilder};
use parquet::schema::parser::parse_message_type;

use crate::parquet_file::{Encoded, Levels, Nesting, ParquetFile};

/// A group of rows has about so many.
const VALUES_IN_GROUP: usize = 1 << 20;

/// The header of its `.npy` file, and the bytes that follow that, which are the values as they lie in memory.
pub fn npy_parts(tensor: &Tensor) -> Result<(Vec<u8>, &[u8])> {
    let shape: Vec<_> = tensor.axes.iter().map(|&(_, length)| length as u64).collect();
    Ok(match &tensor.values {
        Numbers::Spins(values) => (npy_header::<i8>(&shape)?, bytemuck::cast_slice(values)),
        Numbers::Reals(values) => (npy_header::<f64>(&shape)?, bytemuck::cast_slice(values)),
    })
}

fn npy_header<T: AutoSerialize>(shape: &[u64]) -> Result<Vec<u8>> {
    let mut header = Vec::new();
    // A writer begins with the header, and is given no values.
    drop(WriteOptions::<T>::new().default_dtype().shape(shape).writer(&mut header).begin_nd()?);
    Ok(header)
}

pub fn tensor_to_npy(tensor: &Tensor) -> Result<Vec<u8>> {
    let (header, values) = npy_parts(tensor)?;
    Ok([&header, values].concat())
}

/// A column for each axis but the last, which lies in the lists of the column `values`.
pub fn tensor_to_parquet(tensor: &Tensor) -> Result<Vec<u8>> {
    let (width, outer) = tensor.axes.split_last().map_or((1, &[][..]), |(last, outer)| (last.1, outer));
    let rows: usize = outer.iter().map(|&(_, length)| length).product();
    let indices = String::from_iter(outer.iter().map(|(name, _)| format!("required int64 {name};")));
    let item = match tensor.values {
        Numbers::Spins(_) => "int32 item (INTEGER(8, true))",
        Numbers::Reals(_) => "double item",
    };
    let lists = format!("required group values (LIST) {{ repeated group list {{ required {item}; }} }}");
    let schema = parse_message_type(&format!("message schema {{ {indices} {lists} }}"))?;
    let mut bytes = Vec::new();
    let mut file = ParquetFile::new(Arc::new(schema), &[], &mut bytes)?;

    // An empty list has a place too.
    let places = width.max(1);
    let rows_in_group = VALUES_IN_GROUP.div_ceil(places);
    for first in (0..rows).step_by(rows_in_group) {
        let group = first..rows.min(first + rows_in_group);
        let mut stride = rows;
        for &(_, length) in outer {
            stride /= length;
            let indices = Vec::from_iter(group.clone().map(|row| (row / stride % length) as i64));
            file.add(Nesting::full(group.len()), Encoded::numbers(&indices, i64::to_le_bytes))?;
        }
        let mut goes_on = vec![1; places * group.len()];
        goes_on.iter_mut().step_by(places).for_each(|level| *level = 0);
        let definition = Levels::All((width > 0).into());
        let own = width * group.start..width * group.end;
        let values = match &tensor.values {
            Numbers::Spins(values) => Encoded::numbers(&values[own], |spin| i32::from(spin).to_le_bytes()),
            Numbers::Reals(values) => Encoded::numbers(&values[own], f64::to_le_bytes),
        };
        file.add(Nesting { places: goes_on.len(), repetition: Levels::Each(&goes_on), definition }, values)?;
        file.end_group(group.len())?;
    }
    file.finish(Vec::new()).map(|()| bytes)
}
