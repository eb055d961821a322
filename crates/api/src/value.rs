use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex, PoisonError};

use crate::File;

/// The name of a parameter, axis or column. A million cells repeat the same few, so they are never freed.
pub type Name = &'static str;

pub fn intern(name: &str) -> Name {
    static NAMES: Mutex<BTreeSet<Name>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    names.get(name).copied().unwrap_or_else(|| {
        let name = &*String::leak(name.to_owned());
        names.insert(name);
        name
    })
}

/// `a == b`, without the call that costs more than comparing two short names does.
#[inline]
pub fn same_name(a: &str, b: &str) -> bool {
    a.len() == b.len() && (a.as_ptr() == b.as_ptr() || a.bytes().zip(b.bytes()).all(|(a, b)| a == b))
}

/// There is one kind of number, so that `1` and `1.0` are the same value. Numbers are finite.
#[derive(Clone, Debug, Default)]
// With a tag of one byte, values are copied in odd pieces, which stalls the processor.
#[repr(u64)]
pub enum Value {
    #[default]
    Null,
    Flag(bool),
    Number(f64),
    Text(Arc<String>),
    List(Arc<Vec<Value>>),
    Record(Arc<Record>),
    /// Equal to any other file with the same bytes.
    File(Arc<File>),
    /// What a cell needs to run but cannot change its result, such as a time limit. All such values are equal.
    Unkeyed(Arc<Value>),
}

impl Value {
    /// A flag counts as 0 or 1.
    #[inline]
    pub fn number(&self) -> Option<f64> {
        match *self {
            Value::Number(number) => Some(number),
            Value::Flag(flag) => Some(flag.into()),
            _ => None,
        }
    }

    #[inline]
    pub fn text(&self) -> Option<&str> {
        if let Value::Text(text) = self { Some(text) } else { None }
    }

    pub fn file(&self) -> Option<&File> {
        if let Value::File(file) = self { Some(file) } else { None }
    }

    /// Empty unless this is a list.
    pub fn items(&self) -> &[Value] {
        if let Value::List(items) = self { items } else { &[] }
    }

    /// For what may be given alone or in a list.
    pub fn items_and_itself(&self) -> impl Iterator<Item = &Value> {
        self.items().iter().chain([self])
    }

    /// Empty unless this is a record.
    pub fn fields(&self) -> &[(Name, Value)] {
        if let Value::Record(record) = self { &record.0 } else { &[] }
    }

    pub fn field(&self, name: &str) -> Option<&Value> {
        self.fields().iter().find(|(field, _)| *field == name).map(|(_, value)| value)
    }

    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Value::Null)
    }

    /// `*self = other`. One number takes the place of another without a detour through memory.
    #[inline(always)]
    pub fn assign(&mut self, other: Value) {
        match (self, other) {
            (Value::Number(own), Value::Number(number)) => *own = number,
            (own, other) => *own = other,
        }
    }

    /// Appends the bytes that keys are hashed from: a tag, then little-endian lengths and contents.
    /// Equal values, and only those, give equal bytes.
    pub fn encode(&self, bytes: &mut Vec<u8>) {
        bytes.push(self.tag());
        match self {
            Value::Null | Value::Unkeyed(_) => {}
            Value::File(file) => bytes.extend(file.digest),
            Value::Flag(flag) => bytes.push((*flag).into()),
            Value::Number(number) => bytes.extend_from_slice(&number.to_le_bytes()),
            Value::Text(text) => Value::encode_text(text, bytes),
            Value::List(items) => {
                bytes.extend((items.len() as u32).to_le_bytes());
                items.iter().for_each(|item| item.encode(bytes));
            }
            Value::Record(record) => record.encode(bytes),
        }
    }

    #[inline]
    pub fn encode_text(text: &str, bytes: &mut Vec<u8>) {
        bytes.extend_from_slice(&(text.len() as u32).to_le_bytes());
        bytes.extend_from_slice(text.as_bytes());
    }

    #[inline]
    fn tag(&self) -> u8 {
        match self {
            Value::Null => 0,
            Value::Flag(_) => 1,
            Value::Number(_) => 2,
            Value::Text(_) => 3,
            Value::List(_) => 4,
            Value::Record(_) => 5,
            Value::File(_) => 6,
            Value::Unkeyed(_) => 7,
        }
    }
}

/// What is not finite becomes null, and −0 becomes 0.
impl From<f64> for Value {
    #[inline]
    fn from(number: f64) -> Value {
        if number.is_finite() { Value::Number(number + 0.0) } else { Value::Null }
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Value {
        Value::Number(count as f64)
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Value {
        Value::Flag(flag)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        Value::Text(Arc::new(text.to_owned()))
    }
}

impl From<Vec<Value>> for Value {
    fn from(items: Vec<Value>) -> Value {
        Value::List(Arc::new(items))
    }
}

/// Fields are sorted by name, so their order as typed means nothing.
impl From<Record> for Value {
    fn from(mut record: Record) -> Value {
        record.0.sort();
        Value::Record(Arc::new(record))
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Value {
        value.map_or(Value::Null, Into::into)
    }
}

impl Ord for Value {
    fn cmp(&self, other: &Value) -> Ordering {
        match (self, other) {
            (Value::Flag(a), Value::Flag(b)) => a.cmp(b),
            (Value::Number(a), Value::Number(b)) => a.total_cmp(b),
            (Value::Text(a), Value::Text(b)) => a.cmp(b),
            (Value::List(a), Value::List(b)) => a.cmp(b),
            (Value::Record(a), Value::Record(b)) if Arc::ptr_eq(a, b) => Ordering::Equal,
            (Value::Record(a), Value::Record(b)) => a.cmp(b),
            (Value::File(a), Value::File(b)) => a.digest.cmp(&b.digest),
            _ => self.tag().cmp(&other.tag()),
        }
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Value) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    /// Neighbouring cells mostly share their values, so those cases come first.
    #[inline]
    fn eq(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Number(a), Value::Number(b)) => a.to_bits() == b.to_bits(),
            (Value::Null, Value::Null) => true,
            (Value::Text(a), Value::Text(b)) => a == b,
            (Value::List(a), Value::List(b)) if Arc::ptr_eq(a, b) => true,
            _ => self.cmp(other).is_eq(),
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Value::Null | Value::Unkeyed(_) => {}
            Value::File(file) => file.digest.hash(state),
            Value::Flag(flag) => flag.hash(state),
            // Round numbers differ only in their high bits, which fast hashers spread poorly.
            Value::Number(number) => (number.to_bits() ^ number.to_bits() >> 32).hash(state),
            Value::Text(text) => text.hash(state),
            Value::List(items) => items.hash(state),
            Value::Record(record) => record.hash(state),
        }
    }
}

/// The fewest digits that read back exactly, with an exponent below 10⁻⁵ and from 10¹⁶.
pub fn number_text(number: f64, buffer: &mut ryu::Buffer) -> &str {
    let text = buffer.format(number);
    text.strip_suffix(".0").unwrap_or(text)
}

/// Null is empty.
impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Value::Null | Value::Unkeyed(_) => Ok(()),
            Value::File(file) => write!(out, "{file}"),
            Value::Flag(flag) => write!(out, "{flag}"),
            Value::Number(number) => out.write_str(number_text(*number, &mut ryu::Buffer::new())),
            Value::Text(text) => out.write_str(text),
            Value::List(items) => {
                write!(out, "[{}]", items.iter().map(Value::to_string).collect::<Vec<_>>().join(", "))
            }
            Value::Record(record) => write!(out, "{{ {record} }}"),
        }
    }
}

/// A few named values.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Record(pub Vec<(Name, Value)>);

impl Record {
    #[inline]
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|(field, _)| same_name(field, name)).map(|(_, value)| value)
    }

    #[inline]
    pub fn set(&mut self, name: Name, value: Value) {
        match self.0.iter_mut().find(|(field, _)| same_name(field, name)) {
            Some((_, old)) => old.assign(value),
            None => self.0.push((name, value)),
        }
    }

    pub fn encode(&self, bytes: &mut Vec<u8>) {
        bytes.extend((self.0.len() as u32).to_le_bytes());
        for (name, value) in &self.0 {
            Value::encode_text(name, bytes);
            value.encode(bytes);
        }
    }
}

impl FromIterator<(Name, Value)> for Record {
    fn from_iter<I: IntoIterator<Item = (Name, Value)>>(fields: I) -> Record {
        Record(fields.into_iter().collect())
    }
}

impl fmt::Display for Record {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let with_values =
            self.0.iter().filter(|(_, value)| !matches!(value, Value::Null | Value::Unkeyed(_)));
        out.write_str(
            &Vec::from_iter(with_values.map(|(name, value)| format!("{name} = {value}"))).join(", "),
        )
    }
}

/// Rounds to 12 significant digits, so that `0.1 + 0.2` and `0.3` are one parameter value.
#[inline]
pub fn tidy(number: f64) -> f64 {
    round_to_digits(number, 12)
}

pub fn round_to_digits(number: f64, digits: usize) -> f64 {
    const POWERS: [f64; 23] = [
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17,
        1e18, 1e19, 1e20, 1e21, 1e22,
    ];
    let size = number.abs();
    if size == 0.0 || !size.is_finite() {
        return number;
    }
    // The size is below 2^bits, and 1234/4096 is just above log₁₀ 2, so no lower power can be the one.
    let bits = (size.to_bits() >> 52) as i32 - 1022;
    let lowest = (digits as i32 - 2 - bits * 1234 / 4096).max(0) as usize;
    // Dividing a whole number by an exact power of ten rounds as reading the decimal does, and is faster.
    match POWERS.iter().skip(lowest).find(|&power| size * power >= POWERS[digits - 1]) {
        Some(power) if size < POWERS[digits] => (rounded(size * power) / power).copysign(number),
        _ => format!("{number:.*e}", digits - 1).parse().unwrap_or(number),
    }
}

/// `round` of a number that is not negative, without the call.
fn rounded(size: f64) -> f64 {
    const LEAST_WITHOUT_FRACTION: f64 = (1_u64 << 52) as f64;
    if size < LEAST_WITHOUT_FRACTION { (size + 0.5_f64.next_down()) as i64 as f64 } else { size }
}
