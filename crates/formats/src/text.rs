//! Tables as CSV and JSON.

use anyhow::Result;
use hebbflow_api::{Value, Values, number_text};

use crate::sheet::Sheet;

/// Text that a spreadsheet would run as a formula gets a leading `'`.
fn inert(text: &str) -> String {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{text}") } else { text.to_owned() }
}

fn write_field(values: &Values, row: usize, field: &mut String) {
    field.clear();
    match values.get(row) {
        Value::Number(number) => field.push_str(number_text(number, &mut ryu::Buffer::new())),
        Value::Text(text) => *field = inert(&text),
        other => *field = other.to_string(),
    }
}

impl Sheet {
    /// Numbers are at full precision, and null is empty.
    pub fn to_csv(&self) -> Result<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(self.columns.iter().map(|column| inert(&column.name)))?;
        let mut fields = vec![String::new(); self.columns.len()];
        let mut record = csv::ByteRecord::new();
        for row in 0..self.rows {
            record.clear();
            for (field, column) in fields.iter_mut().zip(&self.columns) {
                if row == 0 || column.values.key(row) != column.values.key(row - 1) {
                    write_field(&column.values, row, field);
                }
                record.push_field(field.as_bytes());
            }
            writer.write_byte_record(&record)?;
        }
        Ok(writer.into_inner()?)
    }

    /// A list with an object for each row.
    pub fn to_json(&self) -> serde_json::Value {
        let row = |row: usize| -> serde_json::Value {
            self.columns
                .iter()
                .map(|column| (column.name.clone(), json_value(&column.values.get(row))))
                .collect()
        };
        (0..self.rows).map(row).collect()
    }
}

/// Whole numbers have no decimal point.
pub fn json_value(value: &Value) -> serde_json::Value {
    match value {
        Value::Null | Value::Unkeyed(_) => serde_json::Value::Null,
        Value::File(file) => file.to_string().into(),
        Value::Flag(flag) => (*flag).into(),
        Value::Number(number) if number.fract() == 0.0 && number.abs() < 1e16 => (*number as i64).into(),
        Value::Number(number) => (*number).into(),
        Value::Text(text) => text.as_str().into(),
        Value::List(items) => items.iter().map(json_value).collect(),
        Value::Record(record) => record.0.iter().map(|(name, value)| (*name, json_value(value))).collect(),
    }
}
