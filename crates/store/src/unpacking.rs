//! Cells' outputs, from the decoded columns of a pack.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{
    Array as _, AsArray, Float64Array, ListArray, RecordBatch, StringArray, StructArray, UInt32Array,
};
use arrow::datatypes::{ArrowPrimitiveType, Float64Type, Int32Type, UInt64Type};
use hebbflow_api::{Array, Entries, Entry, Name, Output, PlainNumber, PlainRow, Value, intern};
use rustc_hash::FxHashMap;

use crate::details;

/// `None` if the columns are not those of a pack.
pub fn outputs(batch: &RecordBatch) -> Option<Vec<Arc<Output>>> {
    let outputs = batch.column_by_name("outputs")?.as_list_opt()?;
    let entries = outputs.values().as_struct_opt()?;
    let mut fields = Fields::of(entries)?;
    let replicates = numbers::<Float64Type>(entries, "replicates");
    let replicates_at = |index: usize| replicates.as_ref().map_or(&[][..], |replicates| replicates(index));
    let mut arrays = match batch.column_by_name("arrays") {
        Some(column) => arrays(column.as_list_opt()?)?.into_iter(),
        None => Default::default(),
    };
    let details = batch.column_by_name("details").and_then(|column| column.as_binary_opt::<i32>());
    let mut all = Vec::<Arc<Output>>::with_capacity(batch.num_rows());
    for cell in 0..batch.num_rows() {
        let own = span(outputs, cell);
        let details = details.map_or(&[][..], |details| details.value(cell));
        let last = all.last().and_then(|last| last.entries.plain());
        let like_the_last = last
            .filter(|_| details.is_empty() && own.clone().all(|index| replicates_at(index).is_empty()))
            .and_then(|last| fields.like(last, span(outputs, cell - 1), own.clone()));
        let entries = like_the_last
            .unwrap_or_else(|| own.map(|index| fields.entry(index, replicates_at(index))).collect());
        let output = Output { entries, arrays: arrays.next().unwrap_or_default(), ..Default::default() };
        all.push(Arc::new(details::decode(output, details)?));
    }
    Some(all)
}

/// Of all the cells' entries.
struct Fields<'a> {
    row: &'a UInt32Array,
    name: &'a StringArray,
    number: &'a Float64Array,
    text: &'a StringArray,
    error: &'a Float64Array,
    interned: FxHashMap<&'a str, Name>,
}

impl<'a> Fields<'a> {
    fn of(entries: &'a StructArray) -> Option<Fields<'a>> {
        Some(Fields {
            row: entries.column_by_name("row")?.as_primitive_opt()?,
            name: entries.column_by_name("name")?.as_string_opt()?,
            number: entries.column_by_name("number")?.as_primitive_opt()?,
            text: entries.column_by_name("text")?.as_string_opt()?,
            error: entries.column_by_name("error")?.as_primitive_opt()?,
            interned: FxHashMap::default(),
        })
    }

    fn entry(&mut self, index: usize, replicates: &[f64]) -> Entry {
        let name = self.name.value(index);
        let name = *self.interned.entry(name).or_insert_with(|| intern(name));
        let error = details::plain_error(self.number.value(index), self.error_at(index), replicates);
        Entry { row: self.row.value(index), name, value: self.value_at(index), error }
    }

    #[inline(always)]
    fn value_at(&self, index: usize) -> Value {
        if self.text.is_valid(index) {
            self.text.value(index).into()
        } else {
            Value::from(self.number.is_valid(index).then(|| self.number.value(index)))
        }
    }

    #[inline(always)]
    fn error_at(&self, index: usize) -> Option<f64> {
        self.error.is_valid(index).then(|| self.error.value(index))
    }

    /// The entries at `own`, if they are plain numbers with the names of the row that was read at `of_last`.
    fn like(&self, last: &PlainRow, of_last: Range<usize>, own: Range<usize>) -> Option<Entries> {
        if !self.have_same_names(of_last, own.clone())
            || self.row.values()[own.clone()].iter().any(|&row| row != 0)
        {
            return None;
        }
        last.with_numbers(|place| {
            let index = own.start + place;
            PlainNumber::new(&self.value_at(index), details::plain_uncertainty(self.error_at(index)))
        })
    }

    fn have_same_names(&self, first: Range<usize>, second: Range<usize>) -> bool {
        let [first, second] = [first, second].map(|span| &self.name.value_offsets()[span.start..=span.end]);
        let letters = |ends: &[i32]| &self.name.value_data()[ends[0] as usize..ends[ends.len() - 1] as usize];
        let shift = second[0] - first[0];
        first.len() == second.len()
            && first.iter().zip(second).fold(true, |all, (first, second)| all & (second - first == shift))
            && letters(first) == letters(second)
    }
}

fn span(list: &ListArray, index: usize) -> Range<usize> {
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
