//! Columns as bytes, for keys and for the cache. Equal columns give equal bytes, however they are held.
//! docs/cache.md describes the layout.

use std::borrow::Cow;
use std::sync::Arc;

use hebbflow_errors::{Certainty, Draw, Packed, Source, Uncertainty};

use super::scan::{STRIDE, leading};
use super::values::plain_number;
use super::{Column, Error, Errors, ErrorsBuilder, Noise, Role, Table, Values, ValuesBuilder};
use crate::{Value, intern};

/// By their codes.
const ROLES: [Role; 15] = [
    Role::Parameter,
    Role::Count,
    Role::Actual,
    Role::Member(Source::Sample),
    Role::Member(Source::Seed),
    Role::Member(Source::SharedTrial),
    Role::Member(Source::Trial),
    Role::Member(Source::Time),
    Role::Output,
    Role::Index,
    Role::Diagnostic,
    Role::Law,
    Role::Regime,
    Role::Status,
    Role::Note,
];
const CERTAINTIES: [Certainty; 4] =
    [Certainty::Exact, Certainty::Approximate, Certainty::Estimated, Certainty::Unknown];

/// Values come in runs, each a tag, its length and its contents.
const REPEATED: u8 = 0;
const COUNTING: u8 = 1;
const LISTED: u8 = 2;
/// Fewer numbers that repeat or count up are listed with their neighbours.
const SHORTEST_RUN: usize = 4;

const UNNAMED: u8 = 0;
const OWN: u8 = 1;
const LINKED: u8 = 2;
const LINKED_LIKE_THE_LAST: u8 = 3;
const CORRELATED: u8 = 4;

fn put_count(count: usize, bytes: &mut Vec<u8>) {
    bytes.extend((count as u32).to_le_bytes());
}

impl Table {
    /// Appends the bytes that keys are hashed from: every role, value and error, and how rows form points.
    pub fn encode(&self, bytes: &mut Vec<u8>) {
        put_count(self.rows, bytes);
        put_count(self.point_count(), bytes);
        self.ends.iter().flatten().for_each(|&end| put_count(end, bytes));
        self.columns.iter().for_each(|column| column.encode(bytes));
    }
}

impl Column {
    pub fn encode(&self, bytes: &mut Vec<u8>) {
        Value::encode_text(self.name, bytes);
        bytes.extend(ROLES.iter().position(|role| *role == self.role).map(|code| code as u8));
        put_count(self.len(), bytes);
        encode_values(&self.values, bytes);
        self.encode_errors(bytes);
    }

    /// In runs of equal errors. Rows without a number join the run before them, or the first.
    fn encode_errors(&self, bytes: &mut Vec<u8>) {
        let is_numberless =
            matches!(&self.values, Values::Constant { value, .. } if value.number().is_none());
        let rows = if is_numberless { 0 } else { self.len() };
        let mut numbered = (0..rows).filter(|&row| !self.values.number(row).is_nan());
        let mut run = numbered.next().map(|row| (0, self.errors.get(row)));
        let mut last = Cow::Owned(Error::default());
        while let Some((start, error)) = run {
            let is_other = |row: &usize| self.errors.get(*row) != error;
            let next = if matches!(self.errors, Errors::All(_)) { None } else { numbered.find(is_other) };
            put_count(next.unwrap_or(self.len()) - start, bytes);
            error.encode(&last, bytes);
            last = error;
            run = next.map(|row| (row, self.errors.get(row)));
        }
        put_count(0, bytes);
    }

    /// `None` if the bytes do not start with a column.
    pub fn decode(bytes: &mut &[u8]) -> Option<Column> {
        let name = intern(take_text(bytes)?);
        let role = *ROLES.get(usize::from(take::<1>(bytes)?[0]))?;
        let rows = take_count(bytes)?;
        let values = decode_values(bytes, rows)?;
        let mut errors = ErrorsBuilder::default();
        let mut last = Error::default();
        let mut left = rows;
        while let length @ 1.. = take_count(bytes)? {
            left = left.checked_sub(length)?;
            last = Error::decode(&last, bytes)?;
            errors.repeat(&last, length);
        }
        errors.skip(left);
        Some(Column { name, role, values, errors: errors.finish() })
    }
}

fn put_run(tag: u8, length: usize, bytes: &mut Vec<u8>) {
    bytes.push(tag);
    put_count(length, bytes);
}

fn encode_values(values: &Values, bytes: &mut Vec<u8>) {
    match values {
        Values::Constant { value, rows } if plain_number(value).is_none() || *rows >= SHORTEST_RUN => {
            if *rows > 0 {
                put_run(REPEATED, *rows, bytes);
                value.encode(bytes);
            }
        }
        Values::Labels { codes, levels }
            if codes.iter().any(|&code| plain_number(&levels[code as usize]).is_none()) =>
        {
            for run in codes.chunk_by(|a, b| a == b) {
                put_run(REPEATED, run.len(), bytes);
                levels[run[0] as usize].encode(bytes);
            }
        }
        _ => encode_numbers(&values.numbers(), bytes),
    }
}

fn encode_numbers(numbers: &[f64], bytes: &mut Vec<u8>) {
    let mut listed_from = 0;
    let mut row = 0;
    while row + SHORTEST_RUN <= numbers.len() {
        if row.is_multiple_of(STRIDE) && numbers[row..].first_chunk().is_some_and(begins_no_run) {
            row += STRIDE;
            continue;
        }
        let first = numbers[row];
        let rest = &numbers[row + 1..];
        let (tag, more) = match rest[0] {
            second if second == first => (REPEATED, leading(rest, |next| next == first)),
            _ if first.is_nan() => (REPEATED, leading(rest, f64::is_nan)),
            second if second != first + 1.0 => (LISTED, 0),
            _ => {
                let steps = rest.iter().zip(1_u32..);
                (COUNTING, steps.take_while(|&(&next, step)| next == first + f64::from(step)).count())
            }
        };
        if 1 + more < SHORTEST_RUN {
            row += 1;
            continue;
        }
        list_numbers(&numbers[listed_from..row], bytes);
        put_run(tag, 1 + more, bytes);
        Value::from(first).encode(bytes);
        row += 1 + more;
        listed_from = row;
    }
    list_numbers(&numbers[listed_from..], bytes);
}

/// Whether none of the numbers but the last can begin a run. It has no branch, and so runs on vectors.
fn begins_no_run(numbers: &[f64; STRIDE + 1]) -> bool {
    let pairs = numbers.iter().zip(&numbers[1..]);
    !pairs.fold(false, |any, (&first, &second)| {
        any | (second == first) | first.is_nan() | (second == first + 1.0)
    })
}

fn list_numbers(numbers: &[f64], bytes: &mut Vec<u8>) {
    if !numbers.is_empty() {
        put_run(LISTED, numbers.len(), bytes);
        let canonical = numbers.iter().map(|&number| if number.is_nan() { f64::NAN } else { number });
        bytes.extend(canonical.flat_map(f64::to_le_bytes));
    }
}

fn decode_values(bytes: &mut &[u8], rows: usize) -> Option<Values> {
    let mut values = ValuesBuilder::default();
    while values.len() < rows {
        let [tag] = take(bytes)?;
        let length = take_count(bytes).filter(|length| (1..=rows - values.len()).contains(length))?;
        match tag {
            REPEATED => values.repeat(&take_value(bytes)?, length),
            COUNTING => {
                let first = take_value(bytes)?.number()?;
                values.extend(&Vec::from_iter((0..length).map(|step| first + step as f64)).into());
            }
            LISTED => {
                let words = bytes.split_off(..8 * length)?.as_chunks().0;
                values.extend(&Vec::from_iter(words.iter().map(|&word| f64::from_le_bytes(word))).into());
            }
            _ => return None,
        }
    }
    Some(values.finish())
}

impl Error {
    /// A shape that the error before it has too is not written again.
    pub fn encode(&self, last: &Error, bytes: &mut Vec<u8>) {
        let tag = match (&self.noise, &last.noise) {
            (Noise::Unnamed, _) => UNNAMED,
            (Noise::Own(_), _) => OWN,
            (Noise::Correlated(_), _) => CORRELATED,
            (Noise::Linked(own), Noise::Linked(last)) if own.shape == last.shape => LINKED_LIKE_THE_LAST,
            (Noise::Linked(_), _) => LINKED,
        };
        bytes.push(4 * tag + self.uncertainty.certainty as u8);
        bytes.extend(self.uncertainty.size.to_le_bytes());
        match &self.noise {
            Noise::Unnamed => {}
            Noise::Own(draw) | Noise::Correlated(draw) => bytes.extend(draw.0.to_le_bytes()),
            Noise::Linked(packed) => {
                bytes.extend(packed.scale.to_le_bytes());
                if tag == LINKED {
                    put_count(packed.shape.len(), bytes);
                    bytes.extend_from_slice(&packed.shape);
                }
            }
        }
    }

    pub fn decode(last: &Error, bytes: &mut &[u8]) -> Option<Error> {
        let [code] = take(bytes)?;
        let uncertainty = Uncertainty {
            certainty: CERTAINTIES[usize::from(code % 4)],
            size: f64::from_le_bytes(take(bytes)?),
        };
        let noise = match (code / 4, &last.noise) {
            (UNNAMED, _) => Noise::Unnamed,
            (OWN, _) => Noise::Own(Draw(u64::from_le_bytes(take(bytes)?))),
            (CORRELATED, _) => Noise::Correlated(Draw(u64::from_le_bytes(take(bytes)?))),
            (LINKED, _) => {
                let scale = f64::from_le_bytes(take(bytes)?);
                Noise::Linked(Arc::new(Packed { scale, shape: take_bytes(bytes)?.into() }))
            }
            (LINKED_LIKE_THE_LAST, Noise::Linked(last)) => Noise::Linked(Arc::new(Packed {
                scale: f64::from_le_bytes(take(bytes)?),
                shape: Arc::clone(&last.shape),
            })),
            _ => return None,
        };
        Some(Error { uncertainty, noise })
    }
}

fn take<const LENGTH: usize>(bytes: &mut &[u8]) -> Option<[u8; LENGTH]> {
    bytes.split_off(..LENGTH)?.try_into().ok()
}

fn take_count(bytes: &mut &[u8]) -> Option<usize> {
    Some(u32::from_le_bytes(take(bytes)?) as usize)
}

fn take_bytes<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = take_count(bytes)?;
    bytes.split_off(..length)
}

fn take_text<'a>(bytes: &mut &'a [u8]) -> Option<&'a str> {
    str::from_utf8(take_bytes(bytes)?).ok()
}

/// The values that a cell can give: null, a number or text.
fn take_value(bytes: &mut &[u8]) -> Option<Value> {
    Some(match take(bytes)? {
        [0] => Value::Null,
        [2] => f64::from_le_bytes(take(bytes)?).into(),
        [3] => take_text(bytes)?.into(),
        _ => return None,
    })
}
