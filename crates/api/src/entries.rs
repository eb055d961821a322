//! The values that a cell gives one by one, and the compact form in which a run keeps most of them.

use std::borrow::Cow;
use std::hint::black_box;
use std::sync::Arc;

use hebbflow_errors::{Certainty, Uncertainty};

use crate::{Error, Name, Noise, STATUS, Value, same_name};

/// The cells of one stage seldom have more different lists of names.
const MOST_NAME_LISTS: usize = 32;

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

/// One row of plain numbers, with at least one, and with no status. Like rows share their names.
#[derive(Clone, Debug)]
pub struct PlainRow {
    names: Arc<[Name]>,
    numbers: Box<[PlainNumber]>,
}

impl PlainRow {
    #[inline]
    pub fn names(&self) -> &[Name] {
        &self.names
    }

    /// One for each name.
    #[inline]
    pub fn numbers(&self) -> &[PlainNumber] {
        &self.numbers
    }

    /// It may miss equal names that come from different [`NameLists`].
    #[inline]
    pub fn shares_names_with(&self, other: &PlainRow) -> bool {
        Arc::ptr_eq(&self.names, &other.names)
    }

    /// The same names with other numbers, unless one of those is lacking.
    #[inline]
    pub fn with_numbers(&self, number_at: impl FnMut(usize) -> Option<PlainNumber>) -> Option<Entries> {
        let numbers = all_numbers(self.names.len(), number_at)?;
        Some(Entries(Held::Plain(PlainRow { names: Arc::clone(&self.names), numbers })))
    }

    #[inline]
    pub(crate) fn place_of(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|own| same_name(own, name))
    }

    #[inline]
    fn entry(&self, place: usize) -> Entry {
        let number = self.numbers[place];
        let value = Value::Number(number.value);
        Entry { row: 0, name: self.names[place], value, error: number.uncertainty().into() }
    }
}

#[inline]
fn all_numbers(
    count: usize,
    mut number_at: impl FnMut(usize) -> Option<PlainNumber>,
) -> Option<Box<[PlainNumber]>> {
    let mut numbers = Vec::with_capacity(count);
    for place in 0..count {
        numbers.push(number_at(place)?);
    }
    Some(numbers.into())
}

/// The names of the rows that were last made compact, the latest first.
#[derive(Default)]
pub struct NameLists(Vec<Arc<[Name]>>);

impl NameLists {
    /// `None` if one is the status.
    fn of(&mut self, entries: &[Entry]) -> Option<Arc<[Name]>> {
        let fits = |names: &Arc<[Name]>| {
            names.len() == entries.len()
                && names.iter().zip(entries).all(|(name, entry)| same_name(name, entry.name))
        };
        match self.0.iter().position(fits) {
            Some(0) => {}
            Some(place) => self.0[..=place].rotate_right(1),
            None if entries.iter().any(|entry| entry.name == STATUS) => return None,
            None => {
                self.0.truncate(MOST_NAME_LISTS - 1);
                self.0.insert(0, entries.iter().map(|entry| entry.name).collect());
            }
        }
        Some(Arc::clone(&self.0[0]))
    }
}

/// A cell's entries, row after row. How they are held changes nothing that they say.
#[derive(Clone, Debug)]
pub struct Entries(Held);

#[derive(Clone, Debug)]
enum Held {
    Listed(Vec<Entry>),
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

    /// All of them, if [`Self::compact`] has found them plain.
    #[inline]
    pub fn plain(&self) -> Option<&PlainRow> {
        if let Held::Plain(row) = &self.0 { Some(row) } else { None }
    }

    /// All of them, to be changed.
    #[inline]
    pub fn to_mut(&mut self) -> &mut Vec<Entry> {
        if self.plain().is_some() {
            self.write_out();
        }
        let Held::Listed(entries) = &mut self.0 else { unreachable!("they have been written out") };
        entries
    }

    #[cold]
    fn write_out(&mut self) {
        *self = self.iter().map(Cow::into_owned).collect();
    }

    /// Makes them take the least memory, once all are there.
    pub fn compact(&mut self, lists: &mut NameLists) {
        let Held::Listed(entries) = &mut self.0 else { return };
        match plain_row(entries, lists) {
            Some(row) => self.0 = Held::Plain(row),
            None => entries.shrink_to_fit(),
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

fn plain_row(entries: &[Entry], lists: &mut NameLists) -> Option<PlainRow> {
    entries.last().filter(|last| last.row == 0)?;
    let numbers = all_numbers(entries.len(), |place| match &entries[place] {
        Entry { row: 0, value, error: Error { uncertainty, noise: Noise::Unnamed }, .. } => {
            PlainNumber::new(value, *uncertainty)
        }
        _ => None,
    })?;
    Some(PlainRow { names: lists.of(entries)?, numbers })
}

impl Default for Entries {
    #[inline]
    fn default() -> Entries {
        Entries(Held::Listed(Vec::new()))
    }
}

impl FromIterator<Entry> for Entries {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Entries {
        Entries(Held::Listed(entries.into_iter().collect()))
    }
}

impl PartialEq for Entries {
    fn eq(&self, other: &Entries) -> bool {
        self.iter().eq(other.iter())
    }
}
