use anyhow::{Context, Result, bail, ensure};
use arrow::array::{Array, AsArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Float64Type};
use hebbflow_api::Value;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use crate::array::Place;
use crate::delimited::Dialect;
use crate::table::{Frame, check_size};

const MOST_UNPACKED_BYTES: i64 = 1 << 30;

pub fn read(bytes: &[u8], dialect: &Dialect) -> Result<Frame> {
    let Dialect { delimiter: None, decimal_comma: None, skip: 0, .. } = dialect else {
        bail!("it is Parquet, which has no lines; remove `delimiter`, `decimal` and `skip`")
    };
    let builder = ParquetRecordBatchReaderBuilder::try_new(bytes::Bytes::copy_from_slice(bytes))
        .context("this Parquet file is cut short or damaged; save it again")?;
    let mut names: Vec<_> = builder.schema().fields().iter().map(|field| field.name().clone()).collect();
    if !dialect.columns.is_empty() {
        ensure!(dialect.columns.len() == names.len(), "`columns` must have {} name(s)", names.len());
        names.clone_from(&dialect.columns);
    }
    let unpacked = builder.metadata().row_groups().iter().map(|group| group.total_byte_size());
    ensure!(
        unpacked.fold(0, i64::saturating_add) <= MOST_UNPACKED_BYTES,
        "it holds more than 1 GiB once unpacked"
    );
    check_size(builder.metadata().file_metadata().num_rows() as usize, names.len())?;

    let mut columns: Vec<_> = names.into_iter().map(|name| (name, Vec::new())).collect();
    let mut rows = 0;
    for batch in builder.build()? {
        let batch =
            batch.context("its values cannot be read; save it again, with compression=\"snappy\" or none")?;
        rows += batch.num_rows();
        check_size(rows, columns.len())?;
        for ((name, all), array) in columns.iter_mut().zip(batch.columns()) {
            let values = values(array, dialect.text.contains(name));
            all.extend(
                values
                    .with_context(|| format!("the column `{name}` is not numbers or text; leave it out"))?,
            );
        }
    }
    Ok(Frame { columns, places: (0..rows).map(Place::Row).collect() })
}

fn values(array: &dyn Array, is_text: bool) -> Result<Vec<Value>> {
    let kind = match array.data_type() {
        DataType::Dictionary(_, entry) => &**entry,
        kind => kind,
    };
    ensure!(!kind.is_nested(), "it holds {kind}");
    Ok(if !is_text && (kind.is_numeric() || *kind == DataType::Boolean) {
        cast(array, &DataType::Float64)?.as_primitive::<Float64Type>().iter().map(Value::from).collect()
    } else {
        cast(array, &DataType::Utf8)?.as_string::<i32>().iter().map(Value::from).collect()
    })
}
