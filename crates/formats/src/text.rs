//! Tables as CSV and JSON.

use std::ops::Range;

use anyhow::Result;
use hebbflow_api::{Value, Values, number_text};

use crate::Sink;
use crate::sheet::Sheet;

/// Few enough that their fields stay in the processor's cache.
const LINES_AT_ONCE: usize = 128;
/// A text up to this length is copied with the bytes that follow it, which takes one instruction and no call.
const SHORT: usize = 32;

/// One field, quoted where CSV needs it. Text that a spreadsheet would run as a formula gets a leading `'`.
fn field(value: &Value) -> Result<Vec<u8>> {
    let text = match value {
        Value::Text(text) if text.starts_with(['=', '+', '-', '@', '\t', '\r']) => format!("'{text}"),
        _ => value.to_string(),
    };
    // Making a writer takes longer than all else in a small table.
    if !text.contains([',', '"', '\n', '\r']) {
        return Ok(text.into_bytes());
    }
    let mut writer = csv::WriterBuilder::new().buffer_capacity(2 * text.len() + 4).from_writer(Vec::new());
    writer.write_record([&text])?;
    let mut line = writer.into_inner()?;
    line.pop();
    Ok(line)
}

/// Where a text lies among the `texts` of some [`Lines`].
#[derive(Clone, Copy, Default)]
struct Span {
    start: usize,
    len: usize,
}

impl Span {
    fn of_added(texts: &mut Vec<u8>, add: impl FnOnce(&mut Vec<u8>)) -> Span {
        let start = texts.len();
        add(texts);
        Span { start, len: texts.len() - start }
    }

    /// Returns where it ends in `bytes`. Both lists must go on for [`SHORT`] bytes.
    #[inline]
    fn copy(self, texts: &[u8], bytes: &mut [u8], at: usize) -> usize {
        if self.len <= SHORT {
            bytes[at..at + SHORT].copy_from_slice(&texts[self.start..self.start + SHORT]);
        } else {
            bytes[at..at + self.len].copy_from_slice(&texts[self.start..self.start + self.len]);
        }
        at + self.len
    }
}

/// A column that is not constant.
enum Varied<'a> {
    Labels {
        codes: &'a [u32],
        fields: Vec<Span>,
    },
    Numbers(&'a [f64]),
    /// The numbers of the one at this place again, as two layers that are alike give them.
    Twin(usize),
}

impl Varied<'_> {
    fn has_numbers(&self, numbers: &[f64]) -> bool {
        matches!(self, Varied::Numbers(own) if *own == numbers)
    }
}

/// Most columns are constant or have few values, and are spelt only once.
#[derive(Default)]
struct Lines<'a> {
    /// Each after the commas and the constant columns that come before it.
    varied: Vec<(Span, Varied<'a>)>,
    ending: Span,
    texts: Vec<u8>,
    /// The fields of the lines that are being written, column after column.
    fields: Vec<Span>,
    /// Those lines, and whatever longer ones have left behind them.
    bytes: Vec<u8>,
}

impl<'a> Lines<'a> {
    fn of(sheet: &'a Sheet) -> Result<Lines<'a>> {
        let mut lines = Lines::default();
        let mut fixed = Vec::new();
        for (index, column) in sheet.columns.iter().enumerate() {
            let varied = match &column.values {
                Values::Constant { value, .. } => {
                    fixed.extend(field(value)?);
                    None
                }
                Values::Numbers(numbers) => {
                    let twin = lines.varied.iter().position(|(_, other)| other.has_numbers(numbers));
                    Some(twin.map_or(Varied::Numbers(numbers), Varied::Twin))
                }
                Values::Labels { codes, levels } => {
                    let fields = levels.iter().map(|level| Ok(lines.add(field(level)?)));
                    Some(Varied::Labels { codes, fields: fields.collect::<Result<_>>()? })
                }
            };
            if let Some(varied) = varied {
                let before = lines.add(std::mem::take(&mut fixed));
                lines.varied.push((before, varied));
            }
            fixed.push(if index + 1 < sheet.columns.len() { b',' } else { b'\n' });
        }
        lines.ending = lines.add(fixed);
        Ok(lines)
    }

    fn add(&mut self, text: Vec<u8>) -> Span {
        Span::of_added(&mut self.texts, |texts| texts.extend(text))
    }

    fn join(&mut self, rows: Range<usize>) -> &[u8] {
        let count = rows.len();
        let lasting = self.texts.len();
        self.spell(rows);
        self.texts.extend([0; SHORT]);
        let fixed = self.varied.iter().map(|(before, _)| before.len).sum::<usize>() + self.ending.len;
        let size = count * fixed + self.fields.iter().map(|field| field.len).sum::<usize>();
        self.bytes.resize(self.bytes.len().max(size + SHORT), 0);
        let texts = &self.texts[..];
        let bytes = &mut self.bytes[..];
        let mut at = 0;
        for line in 0..count {
            for (place, (before, _)) in self.varied.iter().enumerate() {
                at = before.copy(texts, bytes, at);
                at = self.fields[place * count + line].copy(texts, bytes, at);
            }
            at = self.ending.copy(texts, bytes, at);
        }
        self.texts.truncate(lasting);
        &self.bytes[..size]
    }

    fn spell(&mut self, rows: Range<usize>) {
        let count = rows.len();
        self.fields.clear();
        for (_, varied) in &self.varied {
            match varied {
                Varied::Labels { codes, fields } => {
                    self.fields.extend(rows.clone().map(|row| fields[codes[row] as usize]))
                }
                Varied::Twin(twin) => self.fields.extend_from_within(twin * count..(twin + 1) * count),
                Varied::Numbers(numbers) => {
                    spell_numbers(&numbers[rows.clone()], &mut self.texts, &mut self.fields)
                }
            }
        }
    }
}

/// Adds a field for each of at most [`LINES_AT_ONCE`] numbers: what [`number_text`] gives, or nothing for null.
fn spell_numbers(numbers: &[f64], texts: &mut Vec<u8>, fields: &mut Vec<Span>) {
    // Reading digits that were only just written stalls the processor, so all are written first. Żmij is the faster,
    // but it spells exponents in another way.
    let mut buffers: [_; LINES_AT_ONCE] = std::array::from_fn(|_| zmij::Buffer::new());
    let mut spellings = [None; LINES_AT_ONCE];
    let mut last = f64::NAN;
    for ((spelling, buffer), &number) in spellings.iter_mut().zip(&mut buffers).zip(numbers) {
        if number != last && (1e-5..1e16).contains(&number.abs()) {
            *spelling = Some(buffer.format_finite(number).as_bytes());
        }
        last = number;
    }
    let mut last = f64::NAN;
    let mut span = Span::default();
    for (spelling, &number) in spellings.iter().zip(numbers) {
        if number != last {
            span = Span::of_added(texts, |texts| match spelling {
                Some(digits) => texts.extend_from_slice(digits.strip_suffix(b".0").unwrap_or(digits)),
                None if number.is_nan() => {}
                None => texts.extend_from_slice(number_text(number, &mut ryu::Buffer::new()).as_bytes()),
            });
        }
        last = number;
        fields.push(span);
    }
}

impl Sheet {
    /// Numbers are at full precision, and null is empty.
    pub fn to_csv(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.write_csv(&mut bytes).map(|()| bytes)
    }

    pub fn write_csv(&self, sink: Sink) -> Result<()> {
        let names = self.columns.iter().map(|column| field(&column.name.as_str().into()));
        sink.write_all(&names.collect::<Result<Vec<_>>>()?.join(&b','))?;
        sink.write_all(b"\n")?;
        let mut lines = Lines::of(self)?;
        for first in (0..self.rows).step_by(LINES_AT_ONCE) {
            sink.write_all(lines.join(first..self.rows.min(first + LINES_AT_ONCE)))?;
        }
        Ok(())
    }

    /// A list with an object for each row.
    pub fn to_json(&self) -> serde_json::Value {
        let row = |row: usize| -> serde_json::Value {
            self.columns
                .iter()
                .map(|column| (column.name.clone(), json_value(&column.values.get(row))))
                .collect()
        };
        (0..self.rows).map(row).collect()
    }
}

/// Whole numbers have no decimal point.
pub fn json_value(value: &Value) -> serde_json::Value {
    match value {
        Value::Null | Value::Unkeyed(_) => serde_json::Value::Null,
        Value::File(file) => file.to_string().into(),
        Value::Flag(flag) => (*flag).into(),
        Value::Number(number) if number.fract() == 0.0 && number.abs() < 1e16 => (*number as i64).into(),
        Value::Number(number) => (*number).into(),
        Value::Text(text) => text.as_str().into(),
        Value::List(items) => items.iter().map(json_value).collect(),
        Value::Record(record) => record.0.iter().map(|(name, value)| (*name, json_value(value))).collect(),
    }
}
