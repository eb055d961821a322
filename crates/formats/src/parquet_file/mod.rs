//! Parquet files, written from whole columns.
//!
//! The library writes the headers and the footer. Its own encoders go value by value, also through a column that is
//! constant, and would take most of the time of a run of cheap cells.

mod encoded;
mod hybrid;

use std::io::Write;
use std::sync::Arc;

use anyhow::{Result, ensure};
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{CompressedPage, Page, PageWriteSpec, PageWriter};
use parquet::file::metadata::{
    ColumnChunkMetaData, FileMetaData, KeyValue, ParquetMetaData, ParquetMetaDataWriter, RowGroupMetaData,
};
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::{SchemaDescriptor, Type};

pub use self::encoded::{Encoded, Parts};
use crate::Sink;

/// For each place in a column, how deeply it is defined, or which of the lists around it goes on there.
#[derive(Clone, Copy)]
pub enum Levels<'a> {
    All(u8),
    Each(&'a [u8]),
}

/// Where a column's values stand among its rows, lists and nulls. Levels that the schema rules out are not written.
#[derive(Clone, Copy)]
pub struct Nesting<'a> {
    /// With the nulls and the empty lists.
    pub places: usize,
    pub repetition: Levels<'a>,
    pub definition: Levels<'a>,
}

impl Nesting<'_> {
    /// A value in each of so many rows.
    pub fn full(rows: usize) -> Nesting<'static> {
        Nesting { places: rows, repetition: Levels::All(0), definition: Levels::All(1) }
    }
}

/// It takes the schema's columns in their order, for one group of rows after another.
pub struct ParquetFile<'a> {
    sink: TrackedWrite<Sink<'a>>,
    schema: Arc<SchemaDescriptor>,
    groups: Vec<RowGroupMetaData>,
    /// Of the group that is being written.
    columns: Vec<ColumnChunkMetaData>,
}

impl<'a> ParquetFile<'a> {
    /// `head` follows the opening bytes, where other readers never look.
    pub fn new(schema: Arc<Type>, head: &[u8], sink: Sink<'a>) -> Result<ParquetFile<'a>> {
        let mut sink = TrackedWrite::new(sink);
        sink.write_all(b"PAR1")?;
        sink.write_all(head)?;
        let schema = Arc::new(SchemaDescriptor::new(schema));
        Ok(ParquetFile { sink, schema, groups: Vec::new(), columns: Vec::new() })
    }

    /// Writes the group's next column, as one page.
    pub fn add(&mut self, nesting: Nesting, values: Encoded) -> Result<()> {
        let column = self.schema.column(self.columns.len());
        let mut data = Vec::new();
        add_levels(nesting.repetition, nesting.places, column.max_rep_level(), &mut data);
        add_levels(nesting.definition, nesting.places, column.max_def_level(), &mut data);
        if data.is_empty() {
            data = values.data;
        } else {
            data.extend_from_slice(&values.data);
        }

        let compression = values.compression;
        let encoding = if values.dictionary.is_some() { Encoding::RLE_DICTIONARY } else { Encoding::PLAIN };
        let mut dictionary = None;
        if let Some((entries, bytes)) = values.dictionary {
            dictionary = Some(self.write_page(bytes, compression, |buf| Page::DictionaryPage {
                buf: buf.into(),
                num_values: entries as u32,
                encoding: Encoding::PLAIN,
                is_sorted: false,
            })?);
        }
        let places = i32::try_from(nesting.places)?;
        let page = self.write_page(data, compression, |buf| Page::DataPage {
            buf: buf.into(),
            num_values: places as u32,
            encoding,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        })?;

        let pages = dictionary.iter().chain([&page]);
        let metadata = ColumnChunkMetaData::builder(column)
            .set_compression(compression)
            .set_encodings(vec![Encoding::PLAIN, Encoding::RLE, encoding])
            .set_num_values(places.into())
            .set_total_compressed_size(pages.clone().map(|page| page.compressed_size as i64).sum())
            .set_total_uncompressed_size(pages.map(|page| page.uncompressed_size as i64).sum())
            .set_dictionary_page_offset(dictionary.as_ref().map(|page| page.offset as i64))
            .set_data_page_offset(page.offset as i64);
        self.columns.push(metadata.build()?);
        Ok(())
    }

    fn write_page(
        &mut self,
        mut bytes: Vec<u8>,
        compression: Compression,
        page: impl FnOnce(Vec<u8>) -> Page,
    ) -> Result<PageWriteSpec> {
        let size = bytes.len();
        if compression == Compression::SNAPPY {
            bytes = snap::raw::Encoder::new().compress_vec(&bytes)?;
        }
        ensure!(
            i32::try_from(size.max(bytes.len())).is_ok(),
            "{size} bytes are too many for one page of a Parquet file"
        );
        Ok(SerializedPageWriter::new(&mut self.sink).write_page(CompressedPage::new(page(bytes), size))?)
    }

    /// After its last column.
    pub fn end_group(&mut self, rows: usize) -> Result<()> {
        let columns = std::mem::take(&mut self.columns);
        let group = RowGroupMetaData::builder(Arc::clone(&self.schema))
            .set_num_rows(rows as i64)
            .set_total_byte_size(columns.iter().map(ColumnChunkMetaData::uncompressed_size).sum())
            .set_column_metadata(columns);
        self.groups.push(group.build()?);
        Ok(())
    }

    /// `notes` go into the footer.
    pub fn finish(mut self, notes: Vec<KeyValue>) -> Result<()> {
        let rows = self.groups.iter().map(RowGroupMetaData::num_rows).sum();
        let notes = (!notes.is_empty()).then_some(notes);
        let file = FileMetaData::new(1, rows, Some("hebbflow".to_owned()), notes, self.schema, None);
        // The library would flush the footer only as it drops its buffer, and lose any error.
        let mut footer = Vec::new();
        ParquetMetaDataWriter::new(&mut footer, &ParquetMetaData::new(file, self.groups)).finish()?;
        self.sink.write_all(&footer)?;
        Ok(self.sink.flush()?)
    }
}

/// After their length, unless the highest that the column can have is 0.
fn add_levels(levels: Levels, places: usize, highest: i16, bytes: &mut Vec<u8>) {
    if highest == 0 {
        return;
    }
    let width = hybrid::width_for(highest as usize);
    encoded::add_with_length(bytes, |bytes| match levels {
        Levels::All(level) => hybrid::add_run(level.into(), places, width, bytes),
        // They take so few bits that a shorter run saves nothing.
        Levels::Each(levels) => hybrid::add::<32, _>(levels, width, bytes),
    });
}
