use anyhow::{Context, Result, ensure};
use arrow::array::Array;
use arrow::datatypes::DataType;
use bytes::Bytes;
use hebbflow_api::{Values, ValuesBuilder};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};

use crate::arrow_values::{append_numbers, are_plain_numbers, values};
use crate::source::{Columns, Purpose, ReadAs, StoredColumn};

const MOST_UNPACKED_BYTES: i64 = 1 << 30;
/// Every column of a dataset is in memory at once, with eight bytes to a value.
const MOST_VALUES: usize = 1 << 27;
const ROWS_IN_BATCH: usize = 1 << 14;
const DAMAGED: &str = "this Parquet file is cut short or damaged; save it again";

pub fn open(bytes: &[u8], purpose: Purpose) -> Result<Columns> {
    let bytes = Bytes::copy_from_slice(bytes);
    let metadata = ArrowReaderMetadata::load(&bytes, Default::default()).context(DAMAGED)?;
    let rows = metadata.metadata().file_metadata().num_rows().try_into().context(DAMAGED)?;
    let fields = metadata.schema().fields();
    ensure!(!fields.is_empty(), "it has no columns");
    purpose.check_size(rows, fields.len())?;
    let chunks = metadata.metadata().row_groups().iter().flat_map(|group| group.columns());
    // Nested columns are never unpacked.
    let plain = chunks.filter(|chunk| chunk.column_path().parts().len() == 1);
    let unpacked = plain.map(|chunk| chunk.uncompressed_size()).fold(0, i64::saturating_add);
    ensure!(
        unpacked <= MOST_UNPACKED_BYTES && rows * fields.len() <= MOST_VALUES,
        "it holds more than 1 GiB once unpacked; keep only the rows that are needed"
    );

    let indices = pandas_indices(&metadata);
    let mut list = Vec::new();
    for (index, field) in fields.iter().enumerate() {
        let bytes = bytes.clone();
        let metadata = metadata.clone();
        list.push(StoredColumn {
            name: field.name().clone(),
            is_index: indices.iter().any(|known| known.as_str() == Some(field.name())),
            is_single_precision: *entry_type(field.data_type()) == DataType::Float32,
            read: Box::new(move |read_as| column(&bytes, &metadata, index, rows, read_as)),
        });
    }
    if let Some(range) = indices.iter().find_map(|index| range_index(index, rows))
        && list.iter().all(|column| column.name != range.name)
    {
        list.insert(0, range);
    }
    Ok(Columns { rows, list })
}

/// Each is the name of a column, or describes a range.
fn pandas_indices(metadata: &ArrowReaderMetadata) -> Vec<serde_json::Value> {
    let notes = metadata.schema().metadata().get("pandas");
    let notes = notes.and_then(|json| serde_json::from_str::<serde_json::Value>(json).ok());
    notes.and_then(|notes| notes["index_columns"].as_array().cloned()).unwrap_or_default()
}

/// pandas stores an evenly spaced index only as its start, stop and step. One without a name says nothing, and
/// one of another length is left over from before the rows were filtered.
fn range_index(index: &serde_json::Value, rows: usize) -> Option<StoredColumn> {
    let name = index["name"].as_str()?.to_owned();
    let start = index["start"].as_f64()?;
    let step = index["step"].as_f64()?;
    let length = ((index["stop"].as_f64()? - start) / step).ceil();
    let read = move |_| Ok(Vec::from_iter((0..rows).map(|row| start + step * row as f64)).into());
    (length == rows as f64).then(|| StoredColumn {
        name,
        is_index: true,
        is_single_precision: false,
        read: Box::new(read),
    })
}

fn column(
    bytes: &Bytes,
    metadata: &ArrowReaderMetadata,
    index: usize,
    rows: usize,
    read_as: ReadAs,
) -> Result<Values> {
    let kind = metadata.schema().field(index).data_type();
    ensure!(!entry_type(kind).is_nested(), "it holds lists or records, not numbers or text");
    let batches = ParquetRecordBatchReaderBuilder::new_with_metadata(bytes.clone(), metadata.clone())
        .with_projection(ProjectionMask::roots(metadata.parquet_schema(), [index]))
        .with_batch_size(ROWS_IN_BATCH)
        .build()?;
    if are_plain_numbers(kind, read_as) {
        let mut numbers = Vec::with_capacity(rows);
        visit_parts(batches, rows, &mut |part| append_numbers(part, &mut numbers))?;
        return Ok(numbers.into());
    }
    let mut column = ValuesBuilder::default();
    visit_parts(batches, rows, &mut |part| values(part, read_as).map(|values| column.extend(&values)))?;
    Ok(column.finish())
}

/// Those of one column, which must come to so many rows.
fn visit_parts(
    batches: ParquetRecordBatchReader,
    rows: usize,
    visit: &mut dyn FnMut(&dyn Array) -> Result<()>,
) -> Result<()> {
    let mut left = rows;
    for batch in batches {
        let batch = batch.context(DAMAGED)?;
        left = left.checked_sub(batch.num_rows()).context(DAMAGED)?;
        visit(batch.column(0))?;
    }
    ensure!(left == 0, DAMAGED);
    Ok(())
}

fn entry_type(column: &DataType) -> &DataType {
    if let DataType::Dictionary(_, entry) = column { entry } else { column }
}
