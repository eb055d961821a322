//! Tables as Parquet.

use std::sync::Arc;

use anyhow::Result;
use arrow::array::{ArrayRef, BooleanArray, Float64Array, Int64Array, RecordBatch, StringArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use hebbflow_api::{Role, Value, Values};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use crate::sheet::{Sheet, SheetColumn};

impl Sheet {
    pub fn to_parquet(&self) -> Result<Vec<u8>> {
        let columns = self.columns.iter().map(|column| (&column.name, arrow_array(column), true));
        // Outputs seldom repeat, so a dictionary of them costs time and saves nothing.
        let outputs = self.columns.iter().filter(|column| !column.role.is_parameter());
        parquet_bytes(
            &RecordBatch::try_from_iter_with_nullable(columns)?,
            outputs.map(|column| &*column.name),
        )
    }
}

pub(crate) fn parquet_bytes<'a>(
    batch: &RecordBatch,
    without_dictionary: impl IntoIterator<Item = &'a str>,
) -> Result<Vec<u8>> {
    let mut properties =
        WriterProperties::builder().set_compression(Compression::SNAPPY).set_created_by("hebbflow".into());
    for name in without_dictionary {
        properties = properties.set_column_dictionary_enabled(name.into(), false);
    }
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties.build()))?;
    writer.write(batch)?;
    Ok(writer.into_inner()?)
}

fn holds_only(values: &Values, wanted: fn(&Value) -> bool) -> bool {
    let is_wanted = |value: &Value| value.is_null() || wanted(value);
    match values {
        Values::Constant { value, .. } => is_wanted(value),
        Values::Numbers(_) => wanted(&Value::Number(0.0)),
        Values::Labels { codes, levels } => codes.iter().all(|&code| is_wanted(&levels[code as usize])),
    }
}

fn arrow_array(column: &SheetColumn) -> ArrayRef {
    let values = &column.values;
    if values.is_constant() && !values.is_empty() && values.is_null(0) && column.role == Role::Status {
        return Arc::new(StringArray::new_null(values.len()));
    }
    if column.role != Role::Status && holds_only(values, |value| matches!(value, Value::Number(_))) {
        let numbers = values.numbers();
        let nulls = NullBuffer::new(BooleanBuffer::collect_bool(numbers.len(), |row| !numbers[row].is_nan()));
        let is_whole = || numbers.iter().all(|&number| number.is_nan() || number == (number as i64) as f64);
        if matches!(column.role, Role::Count | Role::Member(_)) && is_whole() {
            Arc::new(Int64Array::new(numbers.iter().map(|&number| number as i64).collect(), Some(nulls)))
        } else {
            Arc::new(Float64Array::new(numbers.into_owned().into(), Some(nulls)))
        }
    } else if column.role != Role::Status && holds_only(values, |value| matches!(value, Value::Flag(_))) {
        Arc::new(
            values.iter().map(|value| value.number().map(|number| number != 0.0)).collect::<BooleanArray>(),
        )
    } else {
        Arc::new(
            values.iter().map(|value| (!value.is_null()).then(|| value.to_string())).collect::<StringArray>(),
        )
    }
}
