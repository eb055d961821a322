//! Tables as Parquet.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, ensure};
use hebbflow_api::{Role, Value, Values};
use parquet::basic::{LogicalType, Repetition, Type as Physical};
use parquet::schema::types::Type as Field;

use crate::Sink;
use crate::parquet_file::{Encoded, Levels, Nesting, ParquetFile};
use crate::sheet::{Sheet, SheetColumn};

/// Few enough that a column's page stays in the processor's cache.
const ROWS_IN_GROUP: usize = 1 << 16;

#[derive(Clone, Copy)]
enum Type {
    Whole,
    Real,
    Flag,
    Text,
}

impl Sheet {
    pub fn to_parquet(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.write_parquet(&mut bytes).map(|()| bytes)
    }

    pub fn write_parquet(&self, sink: Sink) -> Result<()> {
        ensure!(!self.columns.is_empty(), "a Parquet file needs columns");
        let columns: Vec<_> = self.columns.iter().map(|column| (column, Type::of(column))).collect();
        let fields = columns.iter().map(|(column, kind)| kind.field(&column.name));
        let schema =
            Field::group_type_builder("schema").with_fields(fields.collect::<Result<_>>()?).build()?;
        let mut file = ParquetFile::new(Arc::new(schema), &[], sink)?;
        for first in (0..self.rows).step_by(ROWS_IN_GROUP) {
            let rows = first..self.rows.min(first + ROWS_IN_GROUP);
            for (column, kind) in &columns {
                kind.write(&column.values, rows.clone(), &mut file)?;
            }
            file.end_group(rows.len())?;
        }
        file.finish(Vec::new())
    }
}

impl Type {
    fn of(SheetColumn { values, role, .. }: &SheetColumn) -> Type {
        let holds_only =
            |wanted: fn(&Value) -> bool| values.levels().all(|value| value.is_null() || wanted(value));
        match role {
            Role::Status => Type::Text,
            Role::Count | Role::Member(_) if values.is_whole() => Type::Whole,
            _ if holds_only(|value| matches!(value, Value::Number(_))) => Type::Real,
            _ if holds_only(|value| matches!(value, Value::Flag(_))) => Type::Flag,
            _ => Type::Text,
        }
    }

    fn field(self, name: &str) -> Result<Arc<Field>> {
        let (physical, logical) = match self {
            Type::Whole => (Physical::INT64, None),
            Type::Real => (Physical::DOUBLE, None),
            Type::Flag => (Physical::BOOLEAN, None),
            Type::Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
        };
        let field = Field::primitive_type_builder(name, physical).with_repetition(Repetition::OPTIONAL);
        Ok(Arc::new(field.with_logical_type(logical).build()?))
    }

    /// It goes by the values alone, since a table from the cache may hold the same ones in another way.
    fn write(self, values: &Values, rows: Range<usize>, file: &mut ParquetFile) -> Result<()> {
        let mut nesting = Nesting::full(rows.len());
        if values.runs(rows.clone()).next() == Some(rows.clone()) {
            let value = values.get(rows.start);
            nesting.definition = Levels::All((!value.is_null()).into());
            return file.add(nesting, self.repeated(&value, rows.len()));
        }
        let numbers = match values {
            Values::Numbers(numbers) => Cow::from(&numbers[rows.clone()]),
            _ => rows.clone().map(|row| values.number(row)).collect(),
        };
        let has_nan = numbers.iter().fold(false, |any, number| any | number.is_nan());
        let mut is_given = Vec::new();
        let mut given = numbers;
        if has_nan {
            is_given.extend(rows.clone().map(|row| u8::from(!values.is_null(row))));
            nesting.definition = Levels::Each(&is_given);
            given.to_mut().retain(|number| !number.is_nan());
        }
        let encoded = match self {
            Type::Whole => Encoded::numbers(&given, whole_bytes),
            Type::Real => Encoded::numbers(&given, f64::to_le_bytes),
            Type::Flag => Encoded::flags(&Vec::from_iter(given.iter().map(|&flag| flag != 0.0))),
            Type::Text => {
                let texts = Vec::from_iter(rows.filter_map(|row| text(values, row)));
                Encoded::texts(&Vec::from_iter(texts.iter().map(|text| &**text)))
            }
        };
        file.add(nesting, encoded)
    }

    fn repeated(self, value: &Value, count: usize) -> Encoded {
        match (self, value.number()) {
            (Type::Whole, Some(number)) => Encoded::repeated(whole_bytes(number).to_vec(), count),
            (Type::Real, Some(number)) => Encoded::repeated(number.to_le_bytes().to_vec(), count),
            (Type::Flag, Some(flag)) => Encoded::flags(&vec![flag != 0.0; count]),
            _ if value.is_null() => Encoded::plain(Vec::new()),
            _ => Encoded::repeated_text(&value.to_string(), count),
        }
    }
}

fn whole_bytes(number: f64) -> [u8; 8] {
    (number as i64).to_le_bytes()
}

fn text(values: &Values, row: usize) -> Option<Cow<'_, str>> {
    let spelt = || (!values.is_null(row)).then(|| values.get(row).to_string().into());
    values.text(row).map(Cow::from).or_else(spelt)
}
