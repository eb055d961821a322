//! The pack format: a Parquet file with one row for each cell. docs/cache.md describes it for other readers.

use std::sync::Arc;

use anyhow::{Context, Result};
use arrow::array::{Array as _, AsArray, ListArray, RecordBatch, StringArray, StructArray};
use arrow::datatypes::{ArrowPrimitiveType, Float64Type, Int32Type, UInt32Type, UInt64Type};
use bytes::Bytes;
use hebbflow_api::{Array, Entry, Name, Output, Value, intern};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder, RowSelection,
};

use crate::{Key, details};

/// The version of the format that this build writes.
pub const FORMAT: u32 = 2;
pub const READABLE_FORMATS: std::ops::RangeInclusive<u32> = 1..=FORMAT;
pub const FORMAT_KEY: &str = "hebbflow.format";
/// In the footer of a pack in which no cell has arrays or replicates, so that their columns need not be decoded.
pub const PLAIN_KEY: &str = "hebbflow.plain";
const PLAIN_OUTPUTS: [&str; 5] = [
    "outputs.list.item.row",
    "outputs.list.item.name",
    "outputs.list.item.number",
    "outputs.list.item.text",
    "outputs.list.item.error",
];
pub const ROWS_IN_GROUP: usize = 4096;

/// One cell, as a pack holds it.
#[derive(Clone, Debug, PartialEq)]
pub struct Stored {
    pub key: Key,
    pub kind: Name,
    /// JSON, for people and other programs. Nothing is computed from it.
    pub params: String,
    pub output: Arc<Output>,
}

impl Stored {
    pub(crate) fn bytes(&self) -> usize {
        let arrays: usize = self.output.arrays.iter().map(|array| 4 * array.values.len()).sum();
        32 + self.params.len() + 24 * self.output.entries.len() + details::size(&self.output) + arrays
    }
}

/// A pack whose checksum is right. Clones share its bytes.
#[derive(Clone)]
pub struct Reader {
    bytes: Bytes,
    metadata: ArrowReaderMetadata,
}

impl Reader {
    pub fn open(bytes: Bytes) -> Result<Reader> {
        let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
        Ok(Reader { metadata: ArrowReaderMetadata::load(&bytes, options)?, bytes })
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub fn format(&self) -> Result<String> {
        self.note(FORMAT_KEY).cloned().context("it is not a pack")
    }

    fn note(&self, key: &str) -> Option<&String> {
        let notes = self.metadata.metadata().file_metadata().key_value_metadata().into_iter().flatten();
        notes.filter(|note| note.key == key).find_map(|note| note.value.as_ref())
    }

    /// Those that [`Self::cells`] needs.
    fn columns_of_cells(&self, described: bool) -> Vec<&'static str> {
        let mut names = vec!["key", "details"];
        match self.note(PLAIN_KEY) {
            Some(_) => names.extend(PLAIN_OUTPUTS),
            None => names.extend(["outputs", "arrays"]),
        }
        if described {
            names.extend(["kind", "params"]);
        }
        names
    }

    fn columns(&self, names: &[&str]) -> ParquetRecordBatchReaderBuilder<Bytes> {
        let mask = ProjectionMask::columns(self.metadata.parquet_schema(), names.iter().copied());
        ParquetRecordBatchReaderBuilder::new_with_metadata(self.bytes.clone(), self.metadata.clone())
            .with_projection(mask)
            .with_batch_size(ROWS_IN_GROUP)
    }

    /// Each row's key and kind.
    pub fn catalog(&self) -> Result<Vec<(Key, Name)>> {
        let mut rows = Vec::new();
        let mut kind = "";
        for batch in self.columns(&["key", "kind"]).build()? {
            let batch = batch?;
            for (key, name) in keys(&batch)?.zip(texts(&batch, "kind").context("it has no kinds")?) {
                kind = if name == Some(kind) { kind } else { intern(name.unwrap_or_default()) };
                rows.push((key, kind));
            }
        }
        Ok(rows)
    }

    /// Some rows, in rising order. Without `described` their kinds and parameters are left empty.
    pub fn cells(&self, rows: &[usize], described: bool) -> Result<Vec<Stored>> {
        let columns = &self.columns_of_cells(described);
        let mut cells = Vec::with_capacity(rows.len());
        let mut rows = rows;
        let mut first = 0;
        for (place, group) in self.metadata.metadata().row_groups().iter().enumerate() {
            let start = first;
            let length = group.num_rows() as usize;
            first += length;
            let own;
            (own, rows) = rows.split_at(rows.partition_point(|&row| row < first));
            if own.is_empty() {
                continue;
            }
            let ranges = own.iter().map(|&row| row - start..row - start + 1);
            let selection = RowSelection::from_consecutive_ranges(ranges, length);
            for batch in
                self.columns(columns).with_row_groups(vec![place]).with_row_selection(selection).build()?
            {
                let batch = batch?;
                let outputs = outputs(&batch).context("its columns are not those of a pack")?;
                let kinds = texts(&batch, "kind");
                let params = texts(&batch, "params");
                cells.extend(keys(&batch)?.zip(outputs).enumerate().map(|(row, (key, output))| Stored {
                    key,
                    kind: kinds.map_or("", |kinds| intern(kinds.value(row))),
                    params: params.map(|params| params.value(row).to_owned()).unwrap_or_default(),
                    output,
                }));
            }
        }
        Ok(cells)
    }
}

fn texts<'a>(batch: &'a RecordBatch, name: &str) -> Option<&'a StringArray> {
    batch.column_by_name(name)?.as_string_opt()
}

fn keys(batch: &RecordBatch) -> Result<impl Iterator<Item = Key>> {
    let column = batch
        .column_by_name("key")
        .and_then(|column| column.as_fixed_size_binary_opt())
        .context("it has no keys")?;
    Ok(column.iter().map(|key| Key(key.and_then(|key| key.try_into().ok()).unwrap_or_default())))
}

fn span(list: &ListArray, index: usize) -> std::ops::Range<usize> {
    list.value_offsets()[index] as usize..list.value_offsets()[index + 1] as usize
}

fn numbers<'a, T: ArrowPrimitiveType>(
    parent: &'a StructArray,
    name: &str,
) -> Option<impl Fn(usize) -> &'a [T::Native]> {
    let list = parent.column_by_name(name)?.as_list_opt()?;
    let values = list.values().as_primitive_opt::<T>()?.values();
    Some(move |index| &values[span(list, index)])
}

fn outputs(batch: &RecordBatch) -> Option<Vec<Arc<Output>>> {
    let outputs = batch.column_by_name("outputs")?.as_list_opt()?;
    let entries = outputs.values().as_struct_opt()?;
    let real = |name| entries.column_by_name(name)?.as_primitive_opt::<Float64Type>();
    let number = real("number")?;
    let error = real("error")?;
    let replicates = numbers::<Float64Type>(entries, "replicates");
    let row = entries.column_by_name("row")?.as_primitive_opt::<UInt32Type>()?;
    let name = entries.column_by_name("name")?.as_string_opt::<i32>()?;
    let text = entries.column_by_name("text")?.as_string_opt::<i32>()?;
    let mut names = rustc_hash::FxHashMap::default();
    let mut entry = |index: usize| Entry {
        row: row.value(index),
        name: names.entry(name.value(index)).or_insert_with(|| intern(name.value(index))),
        value: if text.is_valid(index) {
            text.value(index).into()
        } else {
            Value::from(number.is_valid(index).then(|| number.value(index)))
        },
        error: details::plain_error(
            number.value(index),
            error.is_valid(index).then(|| error.value(index)),
            replicates.as_ref().map_or(&[], |replicates| replicates(index)),
        ),
    };
    let mut arrays = match batch.column_by_name("arrays") {
        Some(column) => arrays(column.as_list_opt()?)?.into_iter(),
        None => Default::default(),
    };
    let details = batch.column_by_name("details").and_then(|column| column.as_binary_opt::<i32>());
    let mut all = Vec::with_capacity(batch.num_rows());
    for cell in 0..batch.num_rows() {
        let output = Output {
            entries: span(outputs, cell).map(&mut entry).collect(),
            arrays: arrays.next().unwrap_or_default(),
            ..Default::default()
        };
        all.push(Arc::new(details::decode(output, details.map_or(&[], |details| details.value(cell)))?));
    }
    Some(all)
}

/// Each cell's.
fn arrays(lists: &ListArray) -> Option<Vec<Vec<Array>>> {
    let parts = lists.values().as_struct_opt()?;
    let name = parts.column_by_name("name")?.as_string_opt::<i32>()?;
    let shape = numbers::<UInt64Type>(parts, "shape")?;
    let values = numbers::<Int32Type>(parts, "values")?;
    let array = |index: usize| Array {
        name: intern(name.value(index)),
        shape: shape(index).iter().map(|&size| size as usize).collect(),
        values: values(index).to_vec(),
    };
    Some((0..lists.len()).map(|cell| span(lists, cell).map(array).collect()).collect())
}
