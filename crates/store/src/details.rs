//! What a pack's plain columns cannot say of a cell: where its errors come from, its whole columns and its files.

use hebbflow_api::errors::{Fluctuation, Replicates, Uncertainty};
use hebbflow_api::{
    Attachments, Column, Entries, Entry, Error, Errors, Measurement, Noise, Output, PlainRow, Values,
    WrittenFile,
};

/// What the columns `error` and `replicates` say. Only format 1 has replicates there.
pub fn plain_error(value: f64, error: Option<f64>, replicates: &[f64]) -> Error {
    let uncertainty = plain_uncertainty(error);
    let Ok(replicates) = Replicates::try_from(replicates) else { return uncertainty.into() };
    let deviations = Fluctuation::of_deviations(replicates.map(|replicate| replicate - value));
    Error { uncertainty, ..Error::from(&Measurement::estimated(value, deviations)) }
}

#[inline]
pub fn plain_uncertainty(error: Option<f64>) -> Uncertainty {
    if error == Some(0.0) { Uncertainty::EXACT } else { Uncertainty::estimated(error) }
}

/// Appends nothing if the plain columns say all; else the attachments, each entry's error, and then each column.
pub fn encode(output: &Output, bytes: &mut Vec<u8>) {
    let has_only_entries = output.columns.is_empty() && output.attachments.is_none();
    if has_only_entries && columns_say_all(&output.entries) {
        return;
    }
    bytes.push(output.attachments.is_some().into());
    if let Some(attachments) = &output.attachments {
        encode_attachments(attachments, bytes);
    }
    let first = Error::default();
    for number in output.entries.plain().map_or(&[][..], PlainRow::numbers) {
        Error::from(number.uncertainty()).encode(&first, bytes);
    }
    let mut last = &first;
    for entry in output.entries.listed() {
        entry.error.encode(last, bytes);
        last = &entry.error;
    }
    output.columns.iter().for_each(|column| column.encode(bytes));
}

fn columns_say_all(entries: &Entries) -> bool {
    let is_said = |uncertainty: Uncertainty| uncertainty == plain_uncertainty(uncertainty.error());
    match entries.plain() {
        Some(row) => row.numbers().iter().fold(true, |all, number| all & is_said(number.uncertainty())),
        None => (entries.listed().iter())
            .all(|entry| matches!(entry.error.noise, Noise::Unnamed) && is_said(entry.error.uncertainty)),
    }
}

/// Completes an output that has its entries. `None` if the bytes do not fit them.
pub fn decode(mut output: Output, mut bytes: &[u8]) -> Option<Output> {
    match bytes.split_off_first() {
        None => return Some(output),
        Some(0) => {}
        Some(1) => output.attachments = Some(Box::new(decode_attachments(&mut bytes)?)),
        Some(_) => return None,
    }
    let mut last = Error::default();
    let mut entries = Entries::default();
    entries.reserve(output.entries.len());
    for entry in output.entries.iter() {
        last = Error::decode(&last, &mut bytes)?;
        entries.add(Entry { error: last.clone(), ..entry.into_owned() });
    }
    output.entries = entries;
    while !bytes.is_empty() {
        output.columns.push(Column::decode(&mut bytes)?);
    }
    output.columns.iter().all(|column| column.len() == output.rows()).then_some(output)
}

fn encode_attachments(attachments: &Attachments, bytes: &mut Vec<u8>) {
    encode_part(attachments.messages.as_bytes(), bytes);
    for file in &attachments.files {
        encode_part(file.path.as_bytes(), bytes);
        encode_part(&file.bytes, bytes);
    }
    // No file has an empty path.
    encode_part(b"", bytes);
}

fn decode_attachments(bytes: &mut &[u8]) -> Option<Attachments> {
    let messages = String::from_utf8(decode_part(bytes)?).ok()?;
    let mut files = Vec::new();
    loop {
        let path = String::from_utf8(decode_part(bytes)?).ok()?;
        if path.is_empty() {
            return Some(Attachments { files, messages, seconds: None });
        }
        // A cache may come from someone else, and its paths are joined to the results folder.
        if path.split('/').any(|part| matches!(part, "" | "." | "..")) {
            return None;
        }
        files.push(WrittenFile { path, bytes: decode_part(bytes)? });
    }
}

fn encode_part(part: &[u8], bytes: &mut Vec<u8>) {
    bytes.extend((part.len() as u64).to_le_bytes());
    bytes.extend(part);
}

fn decode_part(bytes: &mut &[u8]) -> Option<Vec<u8>> {
    let length = u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?);
    Some(bytes.split_off(..usize::try_from(length).ok()?)?.to_vec())
}

/// Roughly the length of what [`encode`] gives.
pub fn size(output: &Output) -> usize {
    let errors = output.entries.listed().iter().map(|entry| size_of_error(&entry.error));
    errors.sum::<usize>() + size_of_wholes(output)
}

/// The share of its columns and its files in that.
pub fn size_of_wholes(output: &Output) -> usize {
    let of_column = |column: &Column| {
        let values = if matches!(column.values, Values::Constant { .. }) { 0 } else { 8 * column.len() };
        match &column.errors {
            Errors::All(_) => 64 + values,
            errors => {
                64 + values + (0..column.len()).map(|row| size_of_error(&errors.get(row))).sum::<usize>()
            }
        }
    };
    let files = output.files().iter().map(|file| file.bytes.len());
    output.columns.iter().map(of_column).chain(files).sum()
}

fn size_of_error(error: &Error) -> usize {
    match &error.noise {
        Noise::Linked(packed) => 24 + packed.shape.len(),
        _ => 16,
    }
}
