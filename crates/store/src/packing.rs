//! Cells, encoded as a pack.

use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result};
use hebbflow_api::{Array, fetching};
use hebbflow_formats::{Encoded, Levels, Nesting, ParquetFile, Parts, Sink};
use parquet::file::metadata::KeyValue;
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::Type;

use crate::details;
use crate::index::Index;
use crate::pack::{FORMAT, FORMAT_KEY, PLAIN_KEY, ROWS_IN_GROUP, Stored};

/// `replicates` is empty, but other programs can read the packs of both formats as one table only if it is there.
const COLUMNS: &str = "message pack {
    required fixed_len_byte_array(32) key;
    required binary kind (STRING);
    required binary params (STRING);
    required group outputs (LIST) { repeated group list { optional group item {
        optional int32 row (INTEGER(32, false));
        optional binary name (STRING);
        optional double number;
        optional binary text (STRING);
        optional double error;
        optional group replicates (LIST) { repeated group list { optional double item; } }
    } } }
    required group arrays (LIST) { repeated group list { optional group item {
        optional binary name (STRING);
        optional group shape (LIST) { repeated group list { optional int64 item (INTEGER(64, false)); } }
        optional group values (LIST) { repeated group list { optional int32 item; } }
    } } }
    required binary details;
}";

static SCHEMA: LazyLock<Arc<Type>> =
    LazyLock::new(|| Arc::new(parse_message_type(COLUMNS).expect("it is a schema")));

const ENTRIES_IN_GROUP: usize = 1 << 14;
/// Each group adds to the footer, which a reader of any one cell must go through.
const FEWEST_ROWS_IN_GROUP: usize = 512;

/// How far a place in `outputs` or `arrays` is defined: its cell has no item, the item's field is null, the field is
/// there, or the field is a list and has this number.
const NO_ITEM: u8 = 0;
const NULL_FIELD: u8 = 2;
const FIELD: u8 = 3;
const INNER_ITEM: u8 = 5;

/// What a place begins.
const NEW_CELL: u8 = 0;
const NEW_ITEM: u8 = 1;
const NEW_INNER_ITEM: u8 = 2;

pub fn encode(cells: &[Stored], sink: Sink) -> Result<()> {
    let index = Index::of(cells.iter().map(|cell| cell.key)).encode();
    let mut file = ParquetFile::new(Arc::clone(&SCHEMA), &index, sink)?;
    for group in groups(cells) {
        let flat = Nesting::full(group.len());
        file.add(flat, Encoded::plain(Vec::from_iter(group.iter().map(|cell| cell.key.0)).into_flattened()))?;
        file.add(flat, Encoded::texts(&Vec::from_iter(group.iter().map(|cell| cell.kind))))?;
        file.add(flat, params(group).compressed())?;
        let details = add_outputs(group, &mut file)?;
        add_arrays(group, &mut file).context("a model is too large to store; set store = false")?;
        file.add(flat, details.plain()).context("a cell is too large to store; give it fewer rows")?;
        file.end_group(group.len())?;
    }
    let mut notes = vec![KeyValue::new(FORMAT_KEY.to_owned(), FORMAT.to_string())];
    let is_plain = cells.iter().all(|cell| cell.output.arrays.is_empty());
    notes.extend(is_plain.then(|| KeyValue::new(PLAIN_KEY.to_owned(), "true".to_owned())));
    file.finish(notes)
}

/// Few enough cells at a time that their columns stay in the processor's cache.
fn groups(mut cells: &[Stored]) -> impl Iterator<Item = &[Stored]> {
    std::iter::from_fn(move || {
        // The cells beside the first mostly have as many, and looking at each would miss that cache.
        let entries = cells.first()?.output.entries.len();
        let count = (ENTRIES_IN_GROUP / entries.max(1)).clamp(FEWEST_ROWS_IN_GROUP, ROWS_IN_GROUP);
        cells.split_off(..count.min(cells.len()))
    })
}

fn params(cells: &[Stored]) -> Parts {
    let mut parts = Parts::with_room(cells.len(), cells.iter().map(|cell| cell.params.most_bytes()).sum());
    cells.iter().for_each(|cell| parts.add(|bytes| cell.params.encode(bytes)));
    parts
}

/// One field of the entries of `outputs`.
struct Field<T> {
    definition: Vec<u8>,
    values: Vec<T>,
}

impl<T> Field<T> {
    fn with_room(places: usize) -> Field<T> {
        Field { definition: vec![NO_ITEM; places], values: Vec::with_capacity(places) }
    }

    #[inline]
    fn set(&mut self, place: usize, value: Option<T>) {
        self.definition[place] = if value.is_some() { FIELD } else { NULL_FIELD };
        if let Some(value) = value {
            self.values.push(value);
        }
    }

    #[inline]
    fn set_all(&mut self, first: usize, values: impl ExactSizeIterator<Item = T>) {
        self.definition[first..][..values.len()].fill(FIELD);
        self.values.extend(values);
    }
}

/// Returns the cells' `details`. Reading the entries from memory takes longer than encoding them, so one pass does all.
fn add_outputs(cells: &[Stored], file: &mut ParquetFile) -> Result<Parts> {
    let places = cells.iter().map(|cell| cell.output.entries.len().max(1)).sum();
    let mut repetition = vec![NEW_ITEM; places];
    let mut rows = Vec::with_capacity(places);
    let mut names = Field::with_room(places);
    let mut numbers = Field::with_room(places);
    let mut texts = Field { definition: vec![NO_ITEM; places], values: Vec::new() };
    let mut errors = Field::with_room(places);
    let mut details =
        Parts::with_room(cells.len(), cells.iter().map(|cell| details::size_of_wholes(&cell.output)).sum());
    let mut first = 0;
    for Stored { output, .. } in fetching(cells, |cell| &*cell.output) {
        repetition[first] = NEW_CELL;
        if let Some(row) = output.entries.plain() {
            let count = row.numbers().len();
            rows.resize(rows.len() + count, 0);
            names.set_all(first, row.names().iter().copied());
            numbers.set_all(first, row.numbers().iter().map(|number| number.value()));
            texts.definition[first..][..count].fill(NULL_FIELD);
            for (number, place) in row.numbers().iter().zip(first..) {
                errors.set(place, number.uncertainty().error());
            }
        }
        for (entry, place) in output.entries.listed().iter().zip(first..) {
            rows.push(entry.row);
            names.set(place, Some(entry.name));
            numbers.set(place, entry.value.number());
            texts.set(place, entry.value.text());
            errors.set(place, entry.error.uncertainty.error());
        }
        first += output.entries.len().max(1);
        details.add(|bytes| details::encode(output, bytes));
    }
    let rows = match rows.iter().fold(0, |any, row| any | row) {
        0 => Encoded::repeated(0_u32.to_le_bytes().into(), rows.len()),
        _ => Encoded::numbers(&rows, u32::to_le_bytes),
    };
    for (definition, values) in [
        (&names.definition, rows),
        (&names.definition, Encoded::texts(&names.values)),
        (&numbers.definition, Encoded::numbers(&numbers.values, f64::to_le_bytes)),
        (&texts.definition, Encoded::texts(&texts.values)),
        (&errors.definition, Encoded::numbers(&errors.values, f64::to_le_bytes)),
        (&names.definition, Encoded::plain(Vec::new())),
    ] {
        file.add(nesting(&repetition, definition), values)?;
    }
    Ok(details)
}

fn nesting<'a>(repetition: &'a [u8], definition: &'a [u8]) -> Nesting<'a> {
    Nesting {
        places: repetition.len(),
        repetition: Levels::Each(repetition),
        definition: Levels::Each(definition),
    }
}

fn add_arrays(cells: &[Stored], file: &mut ParquetFile) -> Result<()> {
    let arrays = Vec::from_iter(cells.iter().flat_map(|cell| &cell.output.arrays));
    let names = Vec::from_iter(arrays.iter().map(|array| array.name));
    add_field_of_arrays(cells, |_| 0, Encoded::texts(&names), file)?;
    let shapes = Vec::from_iter(arrays.iter().flat_map(|array| &array.shape).map(|&length| length as u64));
    add_field_of_arrays(cells, |array| array.shape.len(), Encoded::numbers(&shapes, u64::to_le_bytes), file)?;
    let values = Vec::from_iter(arrays.iter().map(|array| &array.values[..])).concat();
    add_field_of_arrays(cells, |array| array.values.len(), Encoded::numbers(&values, i32::to_le_bytes), file)
}

/// `inner_items` is the length of the field's list, or 0 if it is no list.
fn add_field_of_arrays(
    cells: &[Stored],
    inner_items: fn(&Array) -> usize,
    values: Encoded,
    file: &mut ParquetFile,
) -> Result<()> {
    let mut repetition = Vec::with_capacity(cells.len());
    let mut definition = Vec::with_capacity(cells.len());
    for cell in cells {
        let first = repetition.len();
        for count in cell.output.arrays.iter().map(inner_items) {
            repetition.push(NEW_ITEM);
            repetition.resize(repetition.len() + count.saturating_sub(1), NEW_INNER_ITEM);
            definition.resize(repetition.len(), if count == 0 { FIELD } else { INNER_ITEM });
        }
        if cell.output.arrays.is_empty() {
            repetition.push(NEW_CELL);
            definition.push(NO_ITEM);
        }
        repetition[first] = NEW_CELL;
    }
    file.add(nesting(&repetition, &definition), values)
}
