//! The values that a cell gives one by one, and the compact form in which a run keeps most of them.

use std::borrow::Cow;
use std::hint::black_box;

use hebbflow_errors::{Certainty, Uncertainty};

use crate::heading::Heading;
use crate::{Error, Name, Noise, STATUS, Value, same_name};

/// One value that a cell gives.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub row: u32,
    pub name: Name,
    pub value: Value,
    pub error: Error,
}

impl Entry {
    /// Such an entry only keeps a row that has no values.
    #[inline]
    pub fn is_empty_status(&self) -> bool {
        self.value.text() == Some("") && self.name == STATUS
    }
}

/// A number that is exact, or random with no word on what else moves with it. It takes a quarter of an [`Entry`].
#[derive(Clone, Copy, Debug)]
pub struct PlainNumber {
    value: f64,
    /// −0 if it is exact, and NaN if it is unknown.
    error: f64,
}

impl PlainNumber {
    /// `None` unless it would give both back as they are.
    #[inline]
    pub fn new(value: &Value, Uncertainty { certainty, size }: Uncertainty) -> Option<PlainNumber> {
        let &Value::Number(value) = value else { return None };
        let error = match certainty {
            Certainty::Estimated if size.is_finite() && size.is_sign_positive() => size,
            Certainty::Exact if size.to_bits() == 0 => -0.0,
            Certainty::Unknown if size.to_bits() == 0 => f64::NAN,
            _ => return None,
        };
        Some(PlainNumber { value, error })
    }

    #[inline]
    pub fn value(self) -> f64 {
        self.value
    }

    #[inline]
    pub fn uncertainty(self) -> Uncertainty {
        match self.error {
            size if size.is_nan() => Uncertainty::UNKNOWN,
            size if size.is_sign_negative() => Uncertainty::EXACT,
            size => Uncertainty { certainty: Certainty::Estimated, size },
        }
    }
}

/// One row of plain numbers, with no status. Like rows share their names.
#[derive(Clone, Debug)]
pub struct PlainRow {
    heading: &'static Heading,
    numbers: Vec<PlainNumber>,
}

impl PlainRow {
    #[inline]
    pub fn names(&self) -> &'static [Name] {
        self.heading.names()
    }

    /// One for each name.
    #[inline]
    pub fn numbers(&self) -> &[PlainNumber] {
        &self.numbers
    }

    #[inline]
    pub fn shares_names_with(&self, other: &PlainRow) -> bool {
        std::ptr::eq(self.heading, other.heading)
    }

    /// The same names with other numbers, unless one of those is lacking.
    #[inline]
    pub fn with_numbers(&self, mut number_at: impl FnMut(usize) -> Option<PlainNumber>) -> Option<Entries> {
        let mut numbers = Vec::with_capacity(self.numbers.len());
        for place in 0..self.numbers.len() {
            numbers.push(number_at(place)?);
        }
        Some(Entries(Held::Plain(PlainRow { heading: self.heading, numbers })))
    }

    /// Says whether it could.
    #[inline(always)]
    fn add(&mut self, name: Name, number: PlainNumber) -> bool {
        let Some(heading) = self.heading.and(name).filter(|_| !same_name(name, STATUS)) else { return false };
        self.heading = heading;
        self.numbers.push(number);
        true
    }

    #[inline]
    pub(crate) fn place_of(&self, name: &str) -> Option<usize> {
        self.names().iter().position(|own| same_name(own, name))
    }

    #[inline]
    fn entry(&self, place: usize) -> Entry {
        let number = self.numbers[place];
        let value = Value::Number(number.value);
        Entry { row: 0, name: self.names()[place], value, error: number.uncertainty().into() }
    }
}

/// A cell's entries, row after row. How they are held changes nothing that they say.
#[derive(Clone, Debug)]
pub struct Entries(Held);

#[derive(Clone, Debug)]
enum Held {
    Listed(Vec<Entry>),
    /// For as long as all are plain numbers.
    Plain(PlainRow),
}

impl Entries {
    #[inline]
    pub fn len(&self) -> usize {
        match &self.0 {
            Held::Listed(entries) => entries.len(),
            Held::Plain(row) => row.numbers.len(),
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Cow<'_, Entry>> {
        (0..self.len()).map(|place| self.at(place))
    }

    #[inline]
    fn at(&self, place: usize) -> Cow<'_, Entry> {
        match &self.0 {
            Held::Listed(entries) => Cow::Borrowed(&entries[place]),
            Held::Plain(row) => Cow::Owned(row.entry(place)),
        }
    }

    /// The first of this name.
    #[inline]
    pub fn get(&self, name: &str) -> Option<Cow<'_, Entry>> {
        let place = match &self.0 {
            Held::Listed(entries) => entries.iter().position(|entry| same_name(entry.name, name)),
            Held::Plain(row) => row.place_of(name),
        };
        Some(self.at(place?))
    }

    /// All of them, or none if they are [plain](Self::plain).
    #[inline]
    pub fn listed(&self) -> &[Entry] {
        if let Held::Listed(entries) = &self.0 { entries } else { &[] }
    }

    /// All of them, if there are any, and they are plain.
    #[inline]
    pub fn plain(&self) -> Option<&PlainRow> {
        match &self.0 {
            Held::Plain(row) if !row.numbers.is_empty() => Some(row),
            _ => None,
        }
    }

    /// That of the last entry, which the next goes to as well.
    #[inline]
    pub(crate) fn last_row(&self) -> u32 {
        self.listed().last().map_or(0, |entry| entry.row)
    }

    /// Adds a number with a bare error to the last row.
    #[inline(always)]
    pub(crate) fn add_number(&mut self, name: Name, number: f64, uncertainty: Uncertainty) {
        let value = Value::Number(number);
        if let Held::Plain(row) = &mut self.0
            && PlainNumber::new(&value, uncertainty).is_some_and(|number| row.add(name, number))
        {
            return;
        }
        self.add_to_list(Entry { row: self.last_row(), name, value, error: uncertainty.into() });
    }

    pub fn add(&mut self, entry: Entry) {
        match entry {
            Entry {
                row,
                name,
                value: Value::Number(number),
                error: Error { uncertainty, noise: Noise::Unnamed },
            } if row == self.last_row() => self.add_number(name, number, uncertainty),
            entry => self.add_to_list(entry),
        }
    }

    #[inline(never)]
    fn add_to_list(&mut self, entry: Entry) {
        match &mut self.0 {
            Held::Listed(entries) => entries.push(entry),
            Held::Plain(row) => {
                let mut entries = Vec::with_capacity(row.numbers.capacity().max(row.numbers.len() + 1));
                entries.extend((0..row.numbers.len()).map(|place| row.entry(place)));
                entries.push(entry);
                self.0 = Held::Listed(entries);
            }
        }
    }

    /// Makes room for so many more.
    #[inline]
    pub fn reserve(&mut self, more: usize) {
        match &mut self.0 {
            Held::Listed(entries) => entries.reserve_exact(more),
            Held::Plain(row) => row.numbers.reserve_exact(more),
        }
    }

    /// Gives back the room of a list, once all are there. Plain numbers take too little for that to pay.
    #[inline]
    pub fn shrink_to_fit(&mut self) {
        if let Held::Listed(entries) = &mut self.0 {
            entries.shrink_to_fit();
        }
    }

    /// Has the processor fetch them.
    #[inline]
    pub(crate) fn touch(&self) {
        const NUMBERS_IN_A_LINE: usize = 4;
        match &self.0 {
            Held::Listed(entries) => {
                black_box(entries.iter().fold(0, |any, entry| any | entry.row));
            }
            Held::Plain(row) => {
                let lines = row.numbers.chunks(NUMBERS_IN_A_LINE);
                black_box(lines.fold(0, |any, line| any | line[0].value.to_bits()));
            }
        }
    }
}

impl Default for Entries {
    #[inline]
    fn default() -> Entries {
        Entries(Held::Plain(PlainRow { heading: Heading::empty(), numbers: Vec::new() }))
    }
}

impl FromIterator<Entry> for Entries {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Entries {
        let entries = entries.into_iter();
        let mut all = Entries::default();
        all.reserve(entries.size_hint().0);
        entries.for_each(|entry| all.add(entry));
        all
    }
}

impl PartialEq for Entries {
    fn eq(&self, other: &Entries) -> bool {
        self.iter().eq(other.iter())
    }
}
