//! Tables with named columns, each of numbers or of text.

use anyhow::{Result, anyhow, bail, ensure};
use csv::StringRecord;
use hebbflow_api::{Values, unknown};

use crate::array::Place;
use crate::delimited::{Delimited, Dialect, Line};
use crate::{gzip, number, parquet_table};

const MOST_MEBIBYTES: usize = 256;
const MOST_VALUES: usize = 25_000_000;
const MOST_COLUMNS: usize = 1000;

pub struct Frame {
    pub columns: Vec<FrameColumn>,
    pub rows: usize,
    /// Each row's line, if the file has lines.
    pub(crate) lines: Option<Vec<usize>>,
}

pub struct FrameColumn {
    pub name: String,
    pub values: Values,
    /// Stored as float32, in which 0.6 is 0.600000024.
    pub is_single_precision: bool,
}

impl Frame {
    pub fn place(&self, row: usize) -> Place {
        self.lines.as_ref().map_or(Place::Row(row), |lines| Place::Line(lines[row]))
    }

    pub fn get(&self, name: &str) -> Option<&FrameColumn> {
        self.columns.iter().find(|column| column.name == name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }
}

pub fn read_table(bytes: &[u8], dialect: &Dialect) -> Result<Frame> {
    let bytes = gzip::unpacked(bytes, MOST_MEBIBYTES)?;
    let mut frame = if bytes.starts_with(b"PAR1") {
        parquet_table::read(&bytes, dialect)?
    } else {
        read_text(&bytes, dialect)?
    };
    ensure!(frame.rows > 0, "it has a header but no rows");
    frame
        .columns
        .retain(|column| !column.name.is_empty() || column.values.iter().any(|value| !value.is_null()));
    for index in 0..frame.columns.len() {
        let name = &frame.columns[index].name;
        if name.is_empty() {
            // pandas and R leave the name of their index out.
            ensure!(index == 0, "column {index} has no name; give it one, or name them all with `columns`");
            frame.columns[0].name = "index".to_owned();
        } else if frame.names().take(index).any(|other| other == name) {
            bail!("two columns are called `{name}`; rename one, or name them all with `columns`");
        }
    }
    Ok(frame)
}

pub fn check_size(rows: usize, columns: usize) -> Result<()> {
    ensure!(
        columns <= MOST_COLUMNS && rows.saturating_mul(columns) <= MOST_VALUES,
        "a table may have {MOST_COLUMNS} columns and {MOST_VALUES} values; keep only those that are needed"
    );
    Ok(())
}

fn read_text(bytes: &[u8], dialect: &Dialect) -> Result<Frame> {
    let text = Delimited::open(bytes, dialect)?;
    check_size(0, text.width)?;
    let mut header = None;
    let mut lines = Vec::new();
    let mut columns = vec![StringRecord::new(); text.width];
    for (index, line) in text.lines().enumerate() {
        check_size(lines.len(), text.width)?;
        let line = line?;
        if index == 0 && line.is_header() {
            header = Some(line);
        } else {
            columns.iter_mut().zip(&line.fields).for_each(|(column, field)| column.push_field(field));
            lines.push(line.number);
        }
    }
    let names = names(&text, header.as_ref(), dialect)?;
    if let Some(name) = dialect.text.iter().find(|name| !names.contains(name)) {
        bail!(unknown("column for `text`", name, names.iter().map(String::as_str)));
    }
    let fields = |column: usize| lines.iter().copied().map(Place::Line).zip(&columns[column]);
    let numeric = (0..names.len()).filter(|&column| !dialect.text.contains(&names[column]));
    let decimal_comma = match dialect.decimal_comma {
        Some(typed) => typed,
        None => number::has_decimal_commas(numeric.flat_map(fields), text.delimiter == b';')?,
    };
    let column = |(index, name): (usize, &String)| {
        let values = values(name, fields(index), dialect.text.contains(name), decimal_comma)?;
        Ok(FrameColumn { name: name.clone(), values, is_single_precision: false })
    };
    let columns = names.iter().enumerate().map(column).collect::<Result<_>>()?;
    Ok(Frame { columns, rows: lines.len(), lines: Some(lines) })
}

fn names(text: &Delimited, header: Option<&Line>, dialect: &Dialect) -> Result<Vec<String>> {
    let Delimited { width, first: first_line, .. } = *text;
    let typed = dialect.columns.len();
    if typed > 0 {
        ensure!(typed == width, "`columns` has {typed} name(s), but line {first_line} has {width} field(s)");
        return Ok(dialect.columns.clone());
    }
    let in_comment = || {
        let words =
            text.comment.split([char::from(text.delimiter), ' ', '\t']).filter(|word| !word.is_empty());
        let names: Vec<_> = words.map(str::to_owned).collect();
        let is_name =
            |word: &String| word.chars().all(|c| c.is_alphanumeric() || c == '_') && !number::is_number(word);
        (names.len() == width && names.iter().all(is_name)).then_some(names)
    };
    header.map(Line::names).or_else(in_comment).ok_or_else(|| {
        anyhow!("line {first_line} has numbers where a header is due; add one, or name the {width} column(s) with `columns`")
    })
}

/// A column with any number in it must hold nothing else, so that a slip of the pen cannot make it text.
fn values<'a>(
    name: &str,
    fields: impl Iterator<Item = (Place, &'a str)> + Clone,
    is_text: bool,
    decimal_comma: bool,
) -> Result<Values> {
    let is_numeric = |field: &str| {
        number::looks_numeric(field) || number::parse(field, decimal_comma).is_some_and(f64::is_finite)
    };
    let has_words = fields.clone().any(|(_, field)| !number::is_missing(field) && !number::is_number(field));
    if is_text || (has_words && !fields.clone().any(|(_, field)| is_numeric(field))) {
        return Ok(fields.map(|(_, field)| (!field.is_empty()).then_some(field).into()).collect());
    }
    let value = |(place, field): (Place, &str)| match number::parse(field, decimal_comma) {
        None if !number::is_missing(field) => Err(anyhow!(
            "{place}: {} in the column `{name}` is not a number with a decimal {}; mend it, leave out lines at the top with `skip`, or list the column in `text`",
            number::quoted(field),
            if decimal_comma { "comma" } else { "point" }
        )),
        number => Ok(number.unwrap_or(f64::NAN)),
    };
    fields.map(value).collect::<Result<Vec<f64>>>().map(Values::from)
}
