//! One column's values, held by their type.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::scan::leading;
use crate::Value;

/// Clones share their contents.
#[derive(Clone, Debug)]
pub enum Values {
    Constant {
        value: Value,
        rows: usize,
    },
    /// Finite, with no −0; NaN is null.
    Numbers(Arc<Vec<f64>>),
    /// Text, flags and the like: each row's place among the levels, which are distinct and sorted.
    Labels {
        codes: Arc<Vec<u32>>,
        levels: Arc<Vec<Value>>,
    },
}

impl Default for Values {
    fn default() -> Values {
        Values::Constant { value: Value::Null, rows: 0 }
    }
}

/// NaN for null; `None` for a flag, text or the like.
#[inline]
pub(super) fn plain_number(value: &Value) -> Option<f64> {
    match *value {
        Value::Null => Some(f64::NAN),
        Value::Number(number) => Some(number),
        _ => None,
    }
}

/// Numbers in their order, with null first.
#[inline]
fn number_key(number: f64) -> u64 {
    match number.to_bits() {
        _ if number.is_nan() => 0,
        bits if bits >> 63 == 0 => bits | 1 << 63,
        bits => !bits,
    }
}

impl Values {
    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Values::Constant { rows, .. } => *rows,
            Values::Numbers(numbers) => numbers.len(),
            Values::Labels { codes, .. } => codes.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn get(&self, row: usize) -> Value {
        match self {
            Values::Constant { value, .. } => value.clone(),
            Values::Numbers(numbers) => numbers[row].into(),
            Values::Labels { codes, levels } => levels[codes[row] as usize].clone(),
        }
    }

    /// NaN for null and for text.
    #[inline]
    pub fn number(&self, row: usize) -> f64 {
        match self {
            Values::Numbers(numbers) => numbers[row],
            Values::Constant { value, .. } => value.number().unwrap_or(f64::NAN),
            Values::Labels { codes, levels } => levels[codes[row] as usize].number().unwrap_or(f64::NAN),
        }
    }

    pub fn text(&self, row: usize) -> Option<&str> {
        match self {
            Values::Constant { value, .. } => value.text(),
            Values::Numbers(_) => None,
            Values::Labels { codes, levels } => levels[codes[row] as usize].text(),
        }
    }

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        match self {
            Values::Constant { value, .. } => value.is_null(),
            Values::Numbers(numbers) => numbers[row].is_nan(),
            Values::Labels { codes, levels } => levels[codes[row] as usize].is_null(),
        }
    }

    pub fn has_nulls(&self) -> bool {
        match self {
            Values::Constant { value, rows } => *rows > 0 && value.is_null(),
            Values::Numbers(numbers) => leading(numbers, |number| !number.is_nan()) < numbers.len(),
            Values::Labels { .. } => (0..self.len()).any(|row| self.is_null(row)),
        }
    }

    /// Whether it holds nothing but whole numbers and nulls.
    pub fn is_whole(&self) -> bool {
        // Adding and taking away 2⁵² rounds a smaller number to a whole one, and does so on vectors.
        const ROUNDER: f64 = (1_u64 << 52) as f64;
        let is_whole = |number: f64| {
            let size = number.abs();
            number.is_nan() | (size >= ROUNDER) | ((size + ROUNDER) - ROUNDER == size)
        };
        match self {
            Values::Numbers(numbers) => leading(numbers, is_whole) == numbers.len(),
            _ => self.levels().all(|value| plain_number(value).is_some_and(is_whole)),
        }
    }

    /// The values that it holds, unless they are plain numbers. One may come several times.
    pub fn levels(&self) -> Box<dyn Iterator<Item = &Value> + '_> {
        match self {
            Values::Constant { value, rows } => Box::new(std::iter::repeat_n(value, 1.min(*rows))),
            Values::Numbers(_) => Box::new(std::iter::empty()),
            Values::Labels { codes, levels } => {
                Box::new(codes.chunk_by(|a, b| a == b).map(|run| &levels[run[0] as usize]))
            }
        }
    }

    /// Marks each row that differs from the next.
    pub fn mark_changes(&self, is_end: &mut [bool]) {
        fn mark<T: Copy>(items: &[T], is_end: &mut [bool], differ: impl Fn(T, T) -> bool) {
            let pairs = items.iter().zip(items.iter().skip(1));
            is_end.iter_mut().zip(pairs).for_each(|(is_end, (&a, &b))| *is_end |= differ(a, b));
        }
        match self {
            Values::Constant { .. } => {}
            Values::Numbers(numbers) => mark(numbers, is_end, |a, b| (a != b) & !(a.is_nan() & b.is_nan())),
            Values::Labels { codes, .. } => mark(codes, is_end, |a, b| a != b),
        }
    }

    /// Cuts some rows wherever the value changes.
    pub fn runs(&self, mut rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        std::iter::from_fn(move || {
            let start = rows.next()?;
            let more = match self {
                Values::Constant { .. } => rows.len(),
                Values::Numbers(numbers) if numbers[start].is_nan() => {
                    leading(&numbers[rows.clone()], f64::is_nan)
                }
                Values::Numbers(numbers) => leading(&numbers[rows.clone()], |next| next == numbers[start]),
                Values::Labels { codes, .. } => leading(&codes[rows.clone()], |next| next == codes[start]),
            };
            rows.start += more;
            Some(start..rows.start)
        })
    }

    /// Rows of one column compare as their keys do.
    #[inline]
    pub fn key(&self, row: usize) -> u64 {
        match self {
            Values::Constant { .. } => 0,
            Values::Numbers(numbers) => number_key(numbers[row]),
            Values::Labels { codes, .. } => codes[row].into(),
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Value> + Clone {
        (0..self.len()).map(|row| self.get(row))
    }

    /// The first value that is neither null, a number nor a flag.
    pub fn first_text(&self) -> Option<&Value> {
        self.levels().find(|value| !value.is_null() && value.number().is_none())
    }

    /// NaN for null and for text.
    pub fn numbers(&self) -> Cow<'_, [f64]> {
        match self {
            Values::Numbers(numbers) => Cow::from(&numbers[..]),
            Values::Constant { value, rows } => vec![value.number().unwrap_or(f64::NAN); *rows].into(),
            Values::Labels { .. } => (0..self.len()).map(|row| self.number(row)).collect(),
        }
    }

    /// Whether these rows all have one value.
    pub fn agree(&self, mut rows: impl Iterator<Item = usize>) -> bool {
        let first = rows.next().map(|row| self.key(row));
        matches!(self, Values::Constant { .. }) || rows.all(|row| Some(self.key(row)) == first)
    }

    pub fn is_constant(&self) -> bool {
        self.agree(0..self.len())
    }

    pub fn select(&self, rows: &[usize]) -> Values {
        match self {
            Values::Constant { value, .. } => Values::Constant { value: value.clone(), rows: rows.len() },
            Values::Numbers(numbers) => {
                Values::Numbers(Arc::new(rows.iter().map(|&row| numbers[row]).collect()))
            }
            Values::Labels { codes, levels } => Values::Labels {
                codes: Arc::new(rows.iter().map(|&row| codes[row]).collect()),
                levels: Arc::clone(levels),
            },
        }
    }
}

impl PartialEq for Values {
    fn eq(&self, other: &Values) -> bool {
        match (self, other) {
            (Values::Constant { .. }, Values::Constant { .. }) if self.len() == other.len() => {
                self.levels().eq(other.levels())
            }
            _ => self.iter().eq(other.iter()),
        }
    }
}

/// What is not finite becomes null, and −0 becomes 0.
impl From<Vec<f64>> for Values {
    fn from(mut numbers: Vec<f64>) -> Values {
        for number in &mut numbers {
            *number = if number.is_finite() { *number + 0.0 } else { f64::NAN };
        }
        Values::Numbers(Arc::new(numbers))
    }
}

impl FromIterator<Value> for Values {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Values {
        let mut builder = ValuesBuilder::default();
        values.into_iter().for_each(|value| builder.repeat(&value, 1));
        builder.finish()
    }
}

/// Gathers values in the plainest type that holds them all.
#[derive(Default)]
pub struct ValuesBuilder {
    gathered: Gathered,
    /// For numbers, once they differ.
    room: usize,
}

enum Gathered {
    /// What was added so far, as it was added.
    Whole(Values),
    Numbers(Vec<f64>),
    Labels {
        codes: Vec<u32>,
        places: FxHashMap<Value, u32>,
    },
}

impl Default for Gathered {
    fn default() -> Gathered {
        Gathered::Whole(Values::default())
    }
}

impl ValuesBuilder {
    #[inline]
    pub fn len(&self) -> usize {
        match &self.gathered {
            Gathered::Whole(values) => values.len(),
            Gathered::Numbers(numbers) => numbers.len(),
            Gathered::Labels { codes, .. } => codes.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Makes room for so many rows in all, if it comes to hold different numbers.
    pub fn reserve(&mut self, rows: usize) {
        self.room = rows;
    }

    #[inline]
    pub fn repeat(&mut self, value: &Value, count: usize) {
        match (&mut self.gathered, value) {
            (Gathered::Numbers(numbers), &Value::Number(number)) if count == 1 => numbers.push(number),
            (Gathered::Whole(Values::Constant { value: own, rows }), _) if own == value => *rows += count,
            _ if count == 0 => {}
            _ => self.repeat_in_any_form(value, count),
        }
    }

    /// They must be finite, with no −0.
    #[inline]
    pub(super) fn extend_numbers(&mut self, mut more: impl Iterator<Item = f64>) {
        loop {
            if let Gathered::Numbers(numbers) = &mut self.gathered {
                return numbers.extend(more);
            }
            let Some(number) = more.next() else { return };
            self.repeat(&Value::Number(number), 1);
        }
    }

    fn repeat_in_any_form(&mut self, value: &Value, count: usize) {
        match (&mut self.gathered, plain_number(value)) {
            (Gathered::Numbers(numbers), Some(number)) => numbers.resize(numbers.len() + count, number),
            (Gathered::Labels { codes, places }, _) => {
                let next = places.len() as u32;
                let code = places
                    .get(value)
                    .copied()
                    .unwrap_or_else(|| *places.entry(value.clone()).or_insert(next));
                codes.resize(codes.len() + count, code);
            }
            (Gathered::Whole(values), _) if values.is_empty() => {
                *values = Values::Constant { value: value.clone(), rows: count }
            }
            (_, number) => {
                self.widen(number.is_some());
                self.repeat(value, count);
            }
        }
    }

    pub fn extend(&mut self, more: &Values) {
        match (&mut self.gathered, more) {
            (_, Values::Constant { value, rows }) => self.repeat(value, *rows),
            (Gathered::Whole(values), _) if values.is_empty() => *values = more.clone(),
            (Gathered::Numbers(numbers), Values::Numbers(more)) => numbers.extend_from_slice(more),
            (Gathered::Whole(_), _) => {
                self.widen(matches!(more, Values::Numbers(_)));
                self.extend(more);
            }
            (_, Values::Labels { codes, levels }) => {
                codes.chunk_by(|a, b| a == b).for_each(|run| self.repeat(&levels[run[0] as usize], run.len()))
            }
            (Gathered::Labels { .. }, _) => more.iter().for_each(|value| self.repeat(&value, 1)),
        }
    }

    /// Makes room for other numbers, or for anything.
    fn widen(&mut self, for_numbers: bool) {
        let so_far = ValuesBuilder { gathered: std::mem::take(&mut self.gathered), room: 0 }.finish();
        let has_numbers = match &so_far {
            Values::Constant { value, .. } => plain_number(value).is_some(),
            values => matches!(values, Values::Numbers(_)),
        };
        self.gathered = if for_numbers && has_numbers {
            Gathered::Numbers(Vec::with_capacity(self.room))
        } else {
            Gathered::Labels { codes: Vec::new(), places: FxHashMap::default() }
        };
        self.extend(&so_far);
    }

    pub fn finish(self) -> Values {
        match self.gathered {
            Gathered::Whole(values) => values,
            Gathered::Numbers(numbers) => Values::Numbers(Arc::new(numbers)),
            Gathered::Labels { mut codes, places } => {
                let mut levels = Vec::from_iter(places);
                levels.sort();
                let mut ranks = vec![0; levels.len()];
                for (rank, (_, code)) in levels.iter().enumerate() {
                    ranks[*code as usize] = rank as u32;
                }
                codes.iter_mut().for_each(|code| *code = ranks[*code as usize]);
                let levels = levels.into_iter().map(|(level, _)| level).collect();
                Values::Labels { codes: Arc::new(codes), levels: Arc::new(levels) }
            }
        }
    }
}
