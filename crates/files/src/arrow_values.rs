//! Arrow's arrays as columns of numbers or of text.
//!
//! Arrow's own `cast` converts between any two types. Linking all that code slows the start of every run.

use anyhow::{Result, bail};
use arrow::array::{AnyDictionaryArray, Array, AsArray};
use arrow::datatypes::{
    ArrowPrimitiveType, DataType, Float16Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type,
    Int64Type, UInt8Type, UInt16Type, UInt32Type, UInt64Type,
};
use arrow::util::display::{ArrayFormatter, FormatOptions};
use hebbflow_api::{Value, Values};

use crate::source::ReadAs;

/// Flags count as numbers. Dates, times and the like become text.
pub fn values(array: &dyn Array, read_as: ReadAs) -> Result<Values> {
    if let Some(dictionary) = array.as_any_dictionary_opt() {
        return looked_up(dictionary, read_as);
    }
    if !are_plain_numbers(array.data_type(), read_as) {
        return texts(array);
    }
    let mut numbers = Vec::new();
    append_numbers(array, &mut numbers)?;
    Ok(numbers.into())
}

/// Whether [`append_numbers`] can read an array of this type.
pub fn are_plain_numbers(kind: &DataType, read_as: ReadAs) -> bool {
    read_as == ReadAs::Stored && (kind.is_numeric() || *kind == DataType::Boolean)
}

fn looked_up(dictionary: &dyn AnyDictionaryArray, read_as: ReadAs) -> Result<Values> {
    let levels = values(dictionary.values(), read_as)?;
    if levels.is_empty() {
        return Ok(Values::Constant { value: Value::Null, rows: dictionary.len() });
    }
    let places = dictionary.normalized_keys();
    if dictionary.null_count() == 0 {
        return Ok(levels.select(&places));
    }
    let rows = places.into_iter().enumerate();
    Ok(rows.map(|(row, place)| Value::from(dictionary.is_valid(row).then(|| levels.get(place)))).collect())
}

/// A null row gives NaN.
pub fn append_numbers(array: &dyn Array, numbers: &mut Vec<f64>) -> Result<()> {
    let first = numbers.len();
    match array.data_type() {
        DataType::Boolean => numbers.extend(array.as_boolean().values().iter().map(f64::from)),
        DataType::Int8 => numbers.extend(entries::<Int8Type>(array).map(f64::from)),
        DataType::Int16 => numbers.extend(entries::<Int16Type>(array).map(f64::from)),
        DataType::Int32 => numbers.extend(entries::<Int32Type>(array).map(f64::from)),
        DataType::Int64 => numbers.extend(entries::<Int64Type>(array).map(|number| number as f64)),
        DataType::UInt8 => numbers.extend(entries::<UInt8Type>(array).map(f64::from)),
        DataType::UInt16 => numbers.extend(entries::<UInt16Type>(array).map(f64::from)),
        DataType::UInt32 => numbers.extend(entries::<UInt32Type>(array).map(f64::from)),
        DataType::UInt64 => numbers.extend(entries::<UInt64Type>(array).map(|number| number as f64)),
        DataType::Float16 => numbers.extend(entries::<Float16Type>(array).map(f64::from)),
        DataType::Float32 => numbers.extend(entries::<Float32Type>(array).map(f64::from)),
        DataType::Float64 => numbers.extend(entries::<Float64Type>(array)),
        // Decimals are read from their digits, as those of a text file are.
        _ => {
            for digits in printed(array)? {
                numbers.push(digits.map_or(Ok(f64::NAN), |digits| digits.parse())?);
            }
        }
    }
    if let Some(nulls) = array.nulls().filter(|nulls| nulls.null_count() > 0) {
        (0..array.len()).filter(|&row| nulls.is_null(row)).for_each(|row| numbers[first + row] = f64::NAN);
    }
    Ok(())
}

/// What a null row has means nothing.
fn entries<T: ArrowPrimitiveType>(array: &dyn Array) -> impl Iterator<Item = T::Native> {
    array.as_primitive::<T>().values().iter().copied()
}

fn texts(array: &dyn Array) -> Result<Values> {
    Ok(match array.data_type() {
        DataType::Utf8 => array.as_string::<i32>().iter().map(Value::from).collect(),
        DataType::LargeUtf8 => array.as_string::<i64>().iter().map(Value::from).collect(),
        DataType::Utf8View => array.as_string_view().iter().map(Value::from).collect(),
        DataType::Binary => array.as_binary::<i32>().iter().map(decoded).collect(),
        DataType::LargeBinary => array.as_binary::<i64>().iter().map(decoded).collect(),
        DataType::BinaryView => array.as_binary_view().iter().map(decoded).collect(),
        DataType::FixedSizeBinary(_) => bail!("it holds raw bytes, not numbers or text"),
        _ => printed(array)?.iter().map(|text| Value::from(text.as_deref())).collect(),
    })
}

/// Null unless it is UTF-8.
fn decoded(bytes: Option<&[u8]>) -> Value {
    bytes.and_then(|bytes| str::from_utf8(bytes).ok()).into()
}

/// Each row as Arrow prints it.
fn printed(array: &dyn Array) -> Result<Vec<Option<String>>> {
    let formatter = ArrayFormatter::try_new(array, &FormatOptions::default())?;
    let nulls = array.logical_nulls();
    let is_valid = |row: usize| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
    let rows = (0..array.len()).map(|row| is_valid(row).then(|| formatter.value(row).try_to_string()));
    Ok(rows.map(Option::transpose).collect::<Result<_, _>>()?)
}
