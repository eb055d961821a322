//! Many points of a sweep that differ only in their numbers, held as columns.
//!
//! The first point, the block's *head*, stands for them all. It has one key and one cell, with a row for each.

use std::sync::Arc;

use hebbflow_api::errors::Draw;
use hebbflow_api::{Name, Params, Record, Value, Values, same_name};
use hebbflow_model::Description;
use hebbflow_store::Key;

/// A block ends after one point in 2⁹, picked by its numbers. So a value that is added to a sweep, or taken from it,
/// changes only its own block.
const BITS_OF_USUAL_LENGTH: u32 = 9;
const MOST_POINTS: usize = 4096;

/// The place of the hashed parameters among a point's records.
const HASHED: usize = 2;

/// It is made by a stage without an input, and shared by the stages below.
pub struct Block {
    pub len: usize,
    /// Of the first stage's axes and parameters, those that differ.
    pub fields: Vec<Varying>,
    /// All the numbers of the model's theory.
    theory: Vec<Track>,
    /// Of all that a key of its head lacks.
    pub digest: Key,
}

pub struct Varying {
    /// Its record among a point's, and its place in that.
    record: usize,
    place: usize,
    pub name: Name,
    pub numbers: Arc<Vec<f64>>,
}

impl Varying {
    pub fn is_hashed(&self) -> bool {
        self.record == HASHED
    }
}

impl Block {
    pub fn varies(&self, name: &str) -> bool {
        self.fields.iter().any(|field| field.name == name)
    }

    /// Each point's value of a name, unless all have the head's. `records` are the head's in the first stage.
    pub fn column(&self, name: &str, records: [&Record; 3]) -> Option<Values> {
        let record = records.iter().position(|record| record.get(name).is_some())?;
        let field = self.fields.iter().find(|field| field.record == record && field.name == name)?;
        Some(Values::Numbers(Arc::clone(&field.numbers)))
    }

    /// Turns the first stage's records of one point into those of another.
    pub fn move_records(&self, index: usize, records: [&mut Record; 3]) {
        for field in &self.fields {
            records[field.record].0[field.place].1.assign(Value::Number(field.numbers[index]));
        }
    }

    /// The same for any stage's description.
    pub fn move_description(&self, index: usize, params: &mut Params) {
        if let Some(declared) = &mut params.declared {
            Arc::make_mut(declared)
                .description_mut()
                .set_numbers(self.theory.iter().map(|track| track.at(index)));
        }
    }

    /// The same for all that a cell sees. Only the first move makes copies.
    pub fn move_params(&self, index: usize, params: &mut Params) {
        self.move_description(index, params);
        if let Some(upstream) = &mut params.upstream {
            return self.move_params(index, Arc::make_mut(upstream));
        }
        for field in self.fields.iter().filter(|field| field.is_hashed()) {
            params.own.0[field.place].1.assign(Value::Number(field.numbers[index]));
        }
    }
}

pub fn numbers_of(description: Option<&Description>) -> Vec<f64> {
    let mut numbers = Vec::new();
    description.inspect(|description| description.for_each_number(|number| numbers.push(number)));
    numbers
}

/// One number of each point.
struct Track {
    first: f64,
    /// Empty while all are the first.
    all: Vec<f64>,
}

impl Track {
    fn new(first: f64) -> Track {
        Track { first, all: Vec::new() }
    }

    #[inline]
    fn add(&mut self, number: f64, index: usize) {
        if self.all.is_empty() {
            if number.to_bits() == self.first.to_bits() {
                return;
            }
            self.all.reserve(1 << BITS_OF_USUAL_LENGTH);
            self.all.resize(index, self.first);
        }
        self.all.push(number);
    }

    #[inline]
    fn at(&self, index: usize) -> f64 {
        self.all.get(index).copied().unwrap_or(self.first)
    }
}

/// A block that is still taking points.
pub struct Gathering {
    len: usize,
    /// The head's.
    records: [Record; 3],
    /// The head's, with any numbers.
    description: Option<Description>,
    /// For each number of the records, and then of the description.
    tracks: Vec<Track>,
    /// Those of the point that was last offered.
    numbers: Vec<f64>,
    pub is_full: bool,
}

impl Gathering {
    pub fn new(records: [&Record; 3], description: Option<&Description>) -> Gathering {
        let in_records = numbered(records).map(|(.., number)| number);
        Gathering {
            len: 1,
            tracks: in_records.chain(numbers_of(description)).map(Track::new).collect(),
            records: records.map(Record::clone),
            description: description.cloned(),
            numbers: Vec::new(),
            is_full: ends_a_block(records[HASHED]),
        }
    }

    /// Returns whether the point is like the head, and so was taken.
    pub fn offer(&mut self, records: [&Record; 3], description: Option<&Description>) -> bool {
        self.numbers.clear();
        for (own, other) in self.records.iter().zip(records) {
            if !read_if_alike(own, other, &mut self.numbers) {
                return false;
            }
        }
        if let (Some(own), Some(other)) = (&mut self.description, description) {
            let start = self.numbers.len();
            other.for_each_number(|number| self.numbers.push(number));
            own.set_numbers(self.numbers[start..].iter().copied());
        }
        if self.description.as_ref() != description {
            return false;
        }
        self.tracks.iter_mut().zip(&self.numbers).for_each(|(track, &number)| track.add(number, self.len));
        self.len += 1;
        self.is_full = self.len == MOST_POINTS || ends_a_block(records[HASHED]);
        true
    }

    /// `None` for a lone point.
    pub fn finish(self) -> Option<Block> {
        if self.len == 1 {
            return None;
        }
        let mut tracks = self.tracks.into_iter();
        let mut fields = Vec::new();
        for ((record, place, _), Track { mut all, .. }) in numbered(self.records.each_ref()).zip(&mut tracks)
        {
            all.shrink_to_fit();
            let name = self.records[record].0[place].0;
            fields.extend((!all.is_empty()).then(|| Varying { record, place, name, numbers: Arc::new(all) }));
        }
        let mut theory = Vec::from_iter(tracks);
        theory.iter_mut().for_each(|track| track.all.shrink_to_fit());
        let digest = digest(self.len, &fields, &theory);
        Some(Block { len: self.len, fields, theory, digest })
    }
}

/// Each number, after its record and its place in that.
fn numbered(records: [&Record; 3]) -> impl Iterator<Item = (usize, usize, f64)> {
    records.into_iter().enumerate().flat_map(|(record, Record(fields))| {
        fields.iter().enumerate().filter_map(move |(place, (_, value))| match *value {
            Value::Number(number) => Some((record, place, number)),
            _ => None,
        })
    })
}

/// Whether two records differ only in their numbers. It adds the other's to `numbers`.
#[inline]
fn read_if_alike(own: &Record, other: &Record, numbers: &mut Vec<f64>) -> bool {
    for ((own_name, own), (name, value)) in own.0.iter().zip(&other.0) {
        match (own, value) {
            _ if !same_name(own_name, name) => return false,
            (Value::Number(_), Value::Number(number)) => numbers.push(*number),
            _ if own == value => {}
            _ => return false,
        }
    }
    own.0.len() == other.0.len()
}

fn ends_a_block(hashed: &Record) -> bool {
    let numbers = hashed.0.iter().filter_map(|(_, value)| value.number());
    let mix = |bits: u64, number: f64| {
        (bits.rotate_left(23) ^ number.to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    };
    Draw(numbers.fold(0, mix)).with(0).0 >> (u64::BITS - BITS_OF_USUAL_LENGTH) == 0
}

/// docs/cache.md describes what is hashed.
fn digest(len: usize, fields: &[Varying], theory: &[Track]) -> Key {
    let hashed =
        fields.iter().filter(|field| field.is_hashed()).map(|field| (0, field.place, &field.numbers[..]));
    let of_theory = theory.iter().enumerate().map(|(place, track)| (1, place, &track.all[..]));
    let mut bytes = (len as u32).to_le_bytes().to_vec();
    for (source, place, numbers) in hashed.chain(of_theory).filter(|(.., numbers)| !numbers.is_empty()) {
        bytes.push(source);
        bytes.extend((place as u32).to_le_bytes());
        bytes.extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
    }
    Key::of_bytes(&bytes)
}
