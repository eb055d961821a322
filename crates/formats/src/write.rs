use std::fmt::Write;
use std::sync::Arc;

use anyhow::Result;
use arrow::array::{ArrayRef, BooleanArray, Float64Array, Int64Array, RecordBatch, StringArray};
use hebbflow_api::{Role, STATUS, Value};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use crate::sheet::{Sheet, SheetColumn};

impl Sheet<'_> {
    /// Numbers are at full precision, and null is empty. Text that a spreadsheet would run as a formula gets a
    /// leading `'`.
    pub fn to_csv(&self) -> Result<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        let inert = |text: &str| {
            if text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
                format!("'{text}")
            } else {
                text.to_owned()
            }
        };
        writer.write_record(self.columns.iter().map(|column| inert(&column.name)))?;
        let mut fields = vec![String::new(); self.columns.len()];
        for row in 0..self.rows {
            for (field, column) in fields.iter_mut().zip(&self.columns) {
                match &column.values[row] {
                    same if row > 0 && *same == column.values[row - 1] => {}
                    Value::Text(text) => *field = inert(text),
                    value => {
                        field.clear();
                        write!(field, "{value}")?;
                    }
                }
            }
            writer.write_record(&fields)?;
        }
        Ok(writer.into_inner()?)
    }

    /// A list with an object for each row.
    pub fn to_json(&self) -> serde_json::Value {
        let row = |row: usize| -> serde_json::Value {
            self.columns
                .iter()
                .map(|column| (column.name.to_string(), json_value(&column.values[row])))
                .collect()
        };
        (0..self.rows).map(row).collect()
    }

    pub fn to_parquet(&self) -> Result<Vec<u8>> {
        let columns = self.columns.iter().map(|column| (&column.name, arrow_array(column), true));
        let batch = RecordBatch::try_from_iter_with_nullable(columns)?;
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_created_by("hebbflow".into());
        // Outputs seldom repeat, so a dictionary of them costs time and saves nothing.
        for column in self.columns.iter().filter(|column| column.role == Role::Output) {
            properties = properties.set_column_dictionary_enabled(column.name.as_ref().into(), false);
        }
        let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties.build()))?;
        writer.write(&batch)?;
        Ok(writer.into_inner()?)
    }
}

fn arrow_array(column: &SheetColumn) -> ArrayRef {
    let values = column.values.iter();
    let all = |wanted: fn(&Value) -> bool| {
        column.name != STATUS && values.clone().all(|value| value.is_null() || wanted(value))
    };
    if all(|value| matches!(value, Value::Number(_))) {
        match column.role {
            Role::Count => Arc::new(
                values.map(|value| value.number().map(|number| number as i64)).collect::<Int64Array>(),
            ),
            _ => Arc::new(values.map(Value::number).collect::<Float64Array>()),
        }
    } else if all(|value| matches!(value, Value::Flag(_))) {
        Arc::new(values.map(|value| value.number().map(|number| number != 0.0)).collect::<BooleanArray>())
    } else {
        Arc::new(values.map(|value| (!value.is_null()).then(|| value.to_string())).collect::<StringArray>())
    }
}

/// Whole numbers have no decimal point.
pub fn json_value(value: &Value) -> serde_json::Value {
    match value {
        Value::Null => serde_json::Value::Null,
        Value::Flag(flag) => (*flag).into(),
        Value::Number(number) if number.fract() == 0.0 && number.abs() < 1e16 => (*number as i64).into(),
        Value::Number(number) => (*number).into(),
        Value::Text(text) => text.as_str().into(),
        Value::List(items) => items.iter().map(json_value).collect(),
        Value::Record(record) => record.0.iter().map(|(name, value)| (*name, json_value(value))).collect(),
    }
}
