//! Files with a row for each image or label.

use anyhow::{Context, Result, bail, ensure};
use hebbflow_api::Value;

use crate::dialect::{Dialect, Place};
use crate::gzip;
use crate::heading::Heading;
use crate::npy;
use crate::npz::{self, Archive};
use crate::number::{self, quoted};
use crate::source::{Columns, Format, Grid, Purpose, ReadAs, Source};
use crate::suspects::{self, Counters};
use crate::text::{Fields, Text, Wanted};

pub struct Row<'a> {
    pub place: Place,
    /// Null without a label column.
    pub label: Value,
    /// The other columns, all finite.
    pub values: &'a [f64],
    /// How many rows follow it, or 0 if the format does not say.
    pub following: usize,
}

impl Row<'_> {
    /// It makes room for the rows that follow too.
    #[inline]
    pub fn append_to(&self, all: &mut Vec<f64>) {
        all.reserve((self.following + 1) * self.values.len());
        all.extend_from_slice(self.values);
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Entries {
    /// 0 and 1, or −1 and 1.
    Binary,
    Real,
}

#[derive(Clone, Copy, PartialEq)]
pub enum RowsAre {
    Rows,
    /// Of an array that has one dimension.
    SingleEntries,
    /// Of an array that has more than two.
    Flattened,
}

/// What is known of a file beside its rows.
pub struct ArrayForm {
    pub rows_are: RowsAre,
    /// Of the columns that were read; empty if they have none.
    pub names: Vec<String>,
    /// Whether its type is NumPy's `bool`.
    pub is_boolean: bool,
}

type Visit<'a> = &'a mut dyn FnMut(Row) -> Result<()>;

/// Hands each row to `visit`. `label_column` is a name or an index, or another array of an `.npz` file.
pub fn read_array(
    bytes: &[u8],
    dialect: &Dialect,
    label_column: Option<&Value>,
    entries: Entries,
    visit: Visit,
) -> Result<ArrayForm> {
    let needs_names =
        label_column.is_some_and(|column| column.text().is_some()) && dialect.columns.is_empty();
    let purpose = Purpose::Rows { may_count: entries == Entries::Real && !needs_names };
    let bytes = gzip::unpacked(bytes, purpose.most_mebibytes())?;
    if let Some(labels) =
        label_column.and_then(Value::text).filter(|_| needs_names && npz::is_archive(&bytes))
    {
        return read_labelled_archive(&bytes, dialect, labels, entries, visit);
    }
    let source = Source::open(&bytes, dialect, purpose)?;
    let heading = Heading::of(&source, dialect)?;
    let label = label_column.map(|column| heading.find(column).context("`label_column`")).transpose()?;
    let columns: Vec<_> = wanted(&heading).filter(|&column| Some(column) != label).collect();
    ensure!(
        !columns.is_empty(),
        "no column is left for spins; check `leave_out`, and a dataset's `label_column`"
    );
    let trusts_columns = dialect.leave_out.as_ref().is_some_and(Vec::is_empty);
    if !trusts_columns {
        suspects::check_names(&heading, &columns)?;
    }
    let mut counters = Counters::default();
    let reader = Reader { heading: &heading, dialect, purpose, label, columns: &columns };
    reader.read(&source, &mut |row| {
        counters.see(row.values);
        visit(row)
    })?;
    if !trusts_columns {
        counters.check(&heading, &columns)?;
    }
    let rows_are = match source {
        Source::Grid(grid) if grid.shape.dimensions == 1 => RowsAre::SingleEntries,
        Source::Grid(grid) if grid.shape.dimensions > 2 => RowsAre::Flattened,
        _ => RowsAre::Rows,
    };
    let names = columns.iter().filter_map(|&column| heading.names.get(column).cloned()).collect();
    Ok(ArrayForm { rows_are, names, is_boolean: npy::is_boolean(&bytes) })
}

/// Roughly what [`read_array`] takes. Most of that goes into unpacking, or into parsing text.
pub fn seconds_to_read_array(bytes: &[u8]) -> f64 {
    let per_byte = match Format::of(bytes) {
        _ if gzip::is_packed(bytes) => 5e-9,
        Format::Parquet => 5e-9,
        Format::Text | Format::Npz => 1.6e-9,
        Format::Npy | Format::Idx => 5e-10,
    };
    per_byte * bytes.len() as f64
}

/// The one column of a file.
pub fn read_labels(bytes: &[u8], dialect: &Dialect) -> Result<Vec<(Place, Value)>> {
    let purpose = Purpose::Labels;
    let bytes = gzip::unpacked(bytes, purpose.most_mebibytes())?;
    let source = Source::open(&bytes, dialect, purpose)?;
    let heading = Heading::of(&source, dialect)?;
    let columns: Vec<_> = wanted(&heading).collect();
    let [label] = columns[..] else {
        bail!(
            "its rows have {} entries, and a file of labels has one in each row; list the other columns in `leave_out`",
            columns.len()
        )
    };
    let mut labels = Vec::new();
    Reader { heading: &heading, dialect, purpose, label: Some(label), columns: &[] }.read(
        &source,
        &mut |row| {
            labels.push((row.place, row.label));
            Ok(())
        },
    )?;
    Ok(labels)
}

fn read_labelled_archive(
    bytes: &[u8],
    dialect: &Dialect,
    name: &str,
    entries: Entries,
    visit: Visit,
) -> Result<ArrayForm> {
    let archive = Archive::open(bytes)?;
    let labels =
        read_labels(&archive.member(name, Purpose::Labels).context("`label_column`")?, &Dialect::default())
            .with_context(|| format!("the array `{name}`"))?;
    let mut dialect = dialect.clone();
    if let [other] = Vec::from_iter(archive.names().into_iter().filter(|&other| other != name))[..] {
        dialect.array.get_or_insert(other.to_owned());
    }
    let mut rows = 0;
    let form = read_array(bytes, &dialect, None, entries, &mut |row| {
        rows += 1;
        labels.get(rows - 1).map_or(Ok(()), |(_, label)| visit(Row { label: label.clone(), ..row }))
    })?;
    ensure!(
        rows == labels.len(),
        "`{name}` has {} labels for {rows} rows; they must match one to one",
        labels.len()
    );
    Ok(form)
}

fn wanted(heading: &Heading) -> impl Iterator<Item = usize> {
    (0..heading.is_index.len()).filter(|&column| !heading.is_left_out[column] && !heading.is_index[column])
}

struct Reader<'a> {
    heading: &'a Heading,
    dialect: &'a Dialect,
    purpose: Purpose,
    label: Option<usize>,
    /// Those of the entries.
    columns: &'a [usize],
}

impl Reader<'_> {
    fn read(&self, source: &Source, visit: Visit) -> Result<()> {
        let mut are_numbers = None;
        let mut checked = |row: Row| {
            let place = row.place;
            ensure!(
                self.label.is_none() || !row.label.is_null(),
                "{place} has no label; give it one, or remove the row"
            );
            let is_number = row.label.number().is_some();
            ensure!(
                *are_numbers.get_or_insert(is_number) == is_number,
                "{place} has the label {}; labels must be all numbers or all words. If the first line holds names, set `header = true`",
                quoted(&row.label.to_string())
            );
            visit(row)
        };
        match source {
            Source::Text(text) => self.read_text(text, &mut checked),
            Source::Grid(grid) => self.read_grid(grid, &mut checked),
            Source::Columns(stored) => self.read_stored(stored, &mut checked),
        }
    }

    fn check_finite(&self, place: Place, values: &[f64]) -> Result<()> {
        // Without an early exit, so that it runs on vectors.
        let is_finite = values.iter().fold(true, |all, value| all & value.is_finite());
        if !is_finite && let Some(entry) = values.iter().position(|value| !value.is_finite()) {
            let column = self.heading.describe(self.columns[entry]);
            bail!("{place} holds NaN or infinity in {column}; replace it with a number");
        }
        Ok(())
    }

    /// The row that has these numbers in all its columns. `picked` is room for its values.
    fn row_of<'v>(&self, place: Place, all: &'v [f64], picked: &'v mut Vec<f64>) -> Row<'v> {
        let values = if self.columns.len() == all.len() {
            all
        } else {
            picked.clear();
            picked.extend(self.columns.iter().map(|&column| all[column]));
            picked
        };
        Row { place, label: self.label.map(|column| all[column]).into(), values, following: 0 }
    }

    fn read_text(&self, text: &Text, visit: Visit) -> Result<()> {
        let mut values = Vec::new();
        let mut rows = 0;
        text.lines(Wanted::WholeNumbers, |line, fields| {
            rows += 1;
            self.purpose.check_size(rows, text.width)?;
            let fields = match fields {
                Fields::Whole(all) => return visit(self.row_of(Place::Line(line), all, &mut values)),
                Fields::Words(fields) => fields,
            };
            values.clear();
            for &column in self.columns {
                let field = &*fields[column];
                let Some(value) = self.number(field).or_else(|| number::flag(field)) else {
                    bail!(
                        "line {line}, column {column}: {} is not a number; mend it, set `decimal` or `header`, or name the column in `leave_out` or a dataset's `label_column`",
                        quoted(field)
                    )
                };
                values.push(value);
            }
            let label = match self.label.map(|column| &*fields[column]) {
                Some(field) if !number::is_missing(field) => {
                    text.check_encoding(line, field)?;
                    self.number(field).filter(|it| it.is_finite()).map_or_else(|| field.into(), Value::from)
                }
                _ => Value::Null,
            };
            self.check_finite(Place::Line(line), &values)?;
            visit(Row { place: Place::Line(line), label, values: &values, following: 0 })
        })
    }

    /// Rows are not kept, so each number must show by itself that its comma marks decimals.
    #[inline]
    fn number(&self, field: &str) -> Option<f64> {
        match self.dialect.decimal_comma {
            Some(typed) => number::parse(field, typed),
            None => number::parse(field, false)
                .or_else(|| number::parse(field, true).filter(|_| !number::could_be_thousands(field, ','))),
        }
    }

    fn read_grid(&self, grid: &Grid, visit: Visit) -> Result<()> {
        let mut all = Vec::new();
        let mut picked = Vec::new();
        for row in 0..grid.shape.rows {
            all.clear();
            (grid.read_row)(row, &mut all);
            let row = Row {
                following: grid.shape.rows - 1 - row,
                ..self.row_of(Place::Row(row), &all, &mut picked)
            };
            if !grid.is_whole {
                self.check_finite(row.place, row.values)?;
            }
            visit(row)?;
        }
        Ok(())
    }

    fn read_stored(&self, stored: &Columns, visit: Visit) -> Result<()> {
        ensure!(stored.rows > 0, "it has a header but no rows");
        let read = |column: usize| {
            (stored.list[column].read)(ReadAs::Stored).with_context(|| self.heading.describe(column))
        };
        let labels = self.label.map(read).transpose()?;
        let mut columns = Vec::new();
        for &column in self.columns {
            let values = read(column)?;
            ensure!(
                values.first_text().is_none(),
                "{} holds text; name it in `leave_out` or a dataset's `label_column`",
                self.heading.describe(column)
            );
            columns.push(values);
        }
        for row in 0..stored.rows {
            let values: Vec<_> = columns.iter().map(|column| column.number(row)).collect();
            let label = labels.as_ref().map(|labels| labels.get(row)).into();
            self.check_finite(Place::Row(row), &values)?;
            visit(Row { place: Place::Row(row), label, values: &values, following: stored.rows - 1 - row })?;
        }
        Ok(())
    }
}
