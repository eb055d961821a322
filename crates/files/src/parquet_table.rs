use anyhow::{Context, Result, bail, ensure};
use arrow::array::{Array, AsArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Float64Type, Int64Type};
use hebbflow_api::{Value, Values, ValuesBuilder};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use crate::delimited::Dialect;
use crate::table::{Frame, FrameColumn, check_size};

const MOST_UNPACKED_BYTES: i64 = 1 << 30;
const ROWS_IN_BATCH: usize = 1 << 14;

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
    let promised = builder.metadata().file_metadata().num_rows() as usize;
    check_size(promised, names.len())?;

    let schema = builder.schema().clone();
    let mut columns: Vec<_> = names.iter().map(|_| ValuesBuilder::default()).collect();
    let mut rows = 0;
    for batch in builder.with_batch_size(ROWS_IN_BATCH).build()? {
        let batch =
            batch.context("its values cannot be read; save it again, with compression=\"snappy\" or none")?;
        rows += batch.num_rows();
        check_size(rows, columns.len())?;
        for ((name, column), array) in names.iter().zip(&mut columns).zip(batch.columns()) {
            let values = values(array, dialect.text.contains(name))
                .with_context(|| format!("the column `{name}` is not numbers or text; leave it out"))?;
            column.extend(&values);
            column.reserve(promised);
        }
    }
    let columns =
        names.into_iter().zip(columns).zip(schema.fields()).map(|((name, values), field)| FrameColumn {
            name,
            values: values.finish(),
            is_single_precision: *entry_type(field.data_type()) == DataType::Float32,
        });
    Ok(Frame { columns: columns.collect(), rows, lines: None })
}

fn entry_type(column: &DataType) -> &DataType {
    if let DataType::Dictionary(_, entry) = column { entry } else { column }
}

fn values(array: &dyn Array, is_text: bool) -> Result<Values> {
    let kind = entry_type(array.data_type());
    ensure!(!kind.is_nested(), "it holds {kind}");
    if is_text || !(kind.is_numeric() || *kind == DataType::Boolean) {
        return Ok(cast(array, &DataType::Utf8)?.as_string::<i32>().iter().map(Value::from).collect());
    }
    // Arrow's casts are built without optimisation, so the commonest one is done here.
    let numbers: Vec<f64> = match array.as_primitive_opt::<Int64Type>() {
        Some(whole) => whole.iter().map(|entry| entry.map_or(f64::NAN, |number| number as f64)).collect(),
        None => {
            let reals = cast(array, &DataType::Float64)?;
            reals.as_primitive::<Float64Type>().iter().map(|entry| entry.unwrap_or(f64::NAN)).collect()
        }
    };
    Ok(numbers.into())
}
