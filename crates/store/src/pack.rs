//! The pack format: a Parquet file with one row for each cell. docs/cache.md describes it for other readers.

use std::sync::Arc;

use anyhow::{Context, Result};
use arrow::array::{AsArray, RecordBatch, StringArray};
use bytes::Bytes;
use hebbflow_api::{Name, Output, intern};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder, RowSelection,
};

use crate::unpacking::outputs;
use crate::{Key, ParamsJson, details};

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
    pub params: ParamsJson,
    pub output: Arc<Output>,
}

impl Stored {
    pub(crate) fn bytes(&self) -> usize {
        let arrays: usize = self.output.arrays.iter().map(|array| 4 * array.values.len()).sum();
        32 + self.params.most_bytes() + 24 * self.output.entries.len() + details::size(&self.output) + arrays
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
                    params: ParamsJson::Whole(params.map_or("", |params| params.value(row)).to_owned()),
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
