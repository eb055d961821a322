use std::ops::Range;
use std::sync::Arc;

use crate::{Entry, Name, Record, Result, Value, anyhow, spread, unknown};

/// The axis that every mean is over.
pub const SAMPLE: Name = "sample";
/// The column that says why values are null; empty where none is.
pub const STATUS: Name = "status";
/// In a group whose cell gives several rows, the column that says which of them each row belongs to.
pub const PART: Name = "_part";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Parameter,
    /// A parameter that is always a whole number.
    Count,
    Output,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub name: Name,
    pub role: Role,
    pub values: Vec<Value>,
    /// For outputs, as in [`Entry`].
    pub errors: Vec<Option<f64>>,
    /// For outputs; rows past its end have none.
    pub replicates: Vec<Option<Arc<Vec<f64>>>>,
}

impl Column {
    pub fn new(name: Name, role: Role, values: Vec<Value>) -> Column {
        let errors = vec![None; if role == Role::Output { values.len() } else { 0 }];
        Column { name, role, values, errors, replicates: Vec::new() }
    }

    pub fn set(&mut self, row: usize, entry: &Entry) {
        self.values[row] = entry.value.clone();
        if let Some(error) = self.errors.get_mut(row) {
            *error = entry.error;
        }
        if entry.replicates.is_some() {
            self.replicates.resize(self.values.len(), None);
            self.replicates[row] = entry.replicates.clone();
        }
    }

    pub fn entry(&self, row: usize) -> Entry {
        let replicates = self.replicates.get(row).cloned().flatten();
        Entry { row: 0, name: self.name, value: self.values[row].clone(), error: self.error(row), replicates }
    }

    /// Parameters are exact.
    pub fn error(&self, row: usize) -> Option<f64> {
        self.errors.get(row).copied().unwrap_or(Some(0.0))
    }

    /// Whether it has an error beside it when it is written.
    pub fn has_errors(&self) -> bool {
        self.role == Role::Output
            && self.name != STATUS
            && self.values.iter().all(|value| value.text().is_none())
    }

    pub fn select(&self, rows: &[usize]) -> Column {
        fn pick<T: Clone + Default>(all: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter()
                .take_while(|_| !all.is_empty())
                .map(|&row| all.get(row).cloned().unwrap_or_default())
                .collect()
        }
        let (values, errors, replicates) =
            (pick(&self.values, rows), pick(&self.errors, rows), pick(&self.replicates, rows));
        Column { name: self.name, role: self.role, values, errors, replicates }
    }

    /// The mean of some samples' rows and its standard error, s/√n. One sample keeps its own error. Samples
    /// that carry replicates share some noise, which averaging does not lessen, so that is added.
    /// A null makes the mean null, and so does text that differs.
    pub fn mean(&self, rows: Range<usize>) -> Entry {
        let (values, first) = (&self.values[rows.clone()], self.entry(rows.start));
        if values.len() == 1 {
            return first;
        }
        if self.name == STATUS {
            let mut causes = values.iter().filter(|cause| cause.text().is_some_and(|text| !text.is_empty()));
            return Entry { value: causes.next().unwrap_or(&values[0]).clone(), ..first };
        }
        let count = values.len() as f64;
        let mut shared = Vec::new();
        for replicates in self.replicates.get(rows).unwrap_or_default().iter().flatten() {
            shared.resize(replicates.len(), 0.0);
            shared.iter_mut().zip(replicates.iter()).for_each(|(mean, replicate)| *mean += replicate / count);
        }
        let shared = if shared.is_empty() { 0.0 } else { spread(&shared) };
        if values.iter().all(|value| *value == first.value) {
            return Entry { error: first.value.number().map(|_| shared), replicates: None, ..first };
        }
        let numbers = || values.iter().map(|value| value.number().unwrap_or(f64::NAN));
        let mean = numbers().sum::<f64>() / count;
        let scatter = numbers().map(|x| (x - mean) * (x - mean)).sum::<f64>() / (count * (count - 1.0));
        let error = libm::sqrt(scatter + shared * shared);
        Entry { value: mean.into(), error: error.is_finite().then_some(error), replicates: None, ..first }
    }
}

/// Rows sorted by their axes, with the samples of each point of the other axes side by side.
#[derive(Clone, Debug, Default)]
pub struct Table {
    /// Each axis is the columns that move together. `sample` is not listed.
    pub axes: Vec<Vec<Name>>,
    pub columns: Vec<Column>,
    /// Where each point's rows end.
    pub ends: Vec<usize>,
}

impl Table {
    /// From sorted rows.
    pub fn new(axes: Vec<Vec<Name>>, columns: Vec<Column>, rows: usize) -> Table {
        let mut table = Table { axes, columns, ends: Vec::new() };
        let (axes, sampled) = (table.axis_columns(), table.is_sampled());
        let ends_point = |&end: &usize| {
            end == rows || !sampled || axes.iter().any(|axis| axis.values[end] != axis.values[end - 1])
        };
        table.ends = (1..=rows).filter(ends_point).collect();
        table
    }

    pub fn rows(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    /// The rows of one point: its samples.
    pub fn point(&self, index: usize) -> Range<usize> {
        index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]
    }

    pub fn points(&self) -> impl ExactSizeIterator<Item = Range<usize>> + Clone {
        (0..self.ends.len()).map(|index| self.point(index))
    }

    pub fn get(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name == name)
    }

    pub fn column(&self, name: &str) -> Result<&Column> {
        self.get(name).ok_or_else(|| anyhow!(unknown("column", name, self.names())))
    }

    pub fn names(&self) -> impl Iterator<Item = Name> {
        self.columns.iter().map(|column| column.name)
    }

    /// A row's value in a column, or in the errors that `NAME_err` stands for.
    pub fn value(&self, name: &str, row: usize) -> Option<Value> {
        let error = || Some(self.get(name.strip_suffix("_err")?)?.error(row).into());
        self.get(name).map(|column| column.values[row].clone()).or_else(error)
    }

    pub fn is_sampled(&self) -> bool {
        self.get(SAMPLE).is_some()
    }

    pub fn is_axis(&self, name: &str) -> bool {
        self.axes.iter().flatten().any(|axis| *axis == name)
    }

    /// In the order that rows are sorted by.
    pub fn axis_columns(&self) -> Vec<&Column> {
        self.columns.iter().filter(|column| self.is_axis(column.name)).collect()
    }

    /// Where a row is on every axis but `sample`.
    pub fn coordinates(&self, row: usize) -> Record {
        self.axis_columns().iter().map(|axis| (axis.name, axis.values[row].clone())).collect()
    }

    /// Why values in these rows are null, if the table says.
    pub fn cause(&self, rows: Range<usize>) -> Option<&str> {
        self.get(STATUS)?.values[rows].iter().filter_map(Value::text).find(|cause| !cause.is_empty())
    }

    /// Some rows, in this order, which must keep each point's samples together.
    pub fn select(&self, rows: &[usize]) -> Table {
        Table::new(
            self.axes.clone(),
            self.columns.iter().map(|column| column.select(rows)).collect(),
            rows.len(),
        )
    }

    /// Adds the points of a table with the same columns.
    pub fn append(&mut self, other: Table) {
        let rows = self.rows();
        self.ends.extend(other.ends.iter().map(|end| rows + end));
        for (column, more) in self.columns.iter_mut().zip(other.columns) {
            if !more.replicates.is_empty() {
                column.replicates.resize(rows, None);
            }
            column.values.extend(more.values);
            column.errors.extend(more.errors);
            column.replicates.extend(more.replicates);
        }
    }

    /// Some points, in this order, with only these columns and `sample`, and no axes. `NAME_err` is a column too,
    /// and one that the table lacks is null.
    pub fn extract(&self, points: &[usize], names: &[Name]) -> Table {
        let (mut rows, mut ends) = (Vec::new(), Vec::with_capacity(points.len()));
        for &point in points {
            rows.extend(self.point(point));
            ends.push(rows.len());
        }
        let column = |name: Name| match self.get(name) {
            Some(column) => column.select(&rows),
            None => Column::new(
                name,
                Role::Parameter,
                rows.iter().map(|&row| self.value(name, row).unwrap_or_default()).collect(),
            ),
        };
        let sample = (self.is_sampled() && !names.contains(&SAMPLE)).then_some(SAMPLE);
        Table { axes: Vec::new(), columns: names.iter().copied().chain(sample).map(column).collect(), ends }
    }

    pub fn sorted(self) -> Table {
        let mut keys = self.axis_columns();
        keys.extend(self.get(SAMPLE));
        let order = |&a: &usize, &b: &usize| {
            keys.iter().map(|key| &key.values[a]).cmp(keys.iter().map(|key| &key.values[b]))
        };
        let mut rows: Vec<_> = (0..self.rows()).collect();
        if rows.is_sorted_by(|a, b| order(a, b).is_le()) {
            return self;
        }
        rows.sort_by(order);
        self.select(&rows)
    }

    /// A row for each point: the means over its samples, and their `count`.
    pub fn means(self: &Arc<Table>) -> Arc<Table> {
        if !self.is_sampled() {
            return Arc::clone(self);
        }
        let firsts: Vec<_> = self.points().map(|rows| rows.start).collect();
        let mut columns = Vec::new();
        for column in self.columns.iter().filter(|column| column.name != SAMPLE) {
            let mut means = column.select(&firsts);
            means.replicates.clear();
            for (index, rows) in self.points().enumerate().filter(|_| column.role == Role::Output) {
                means.set(index, &column.mean(rows));
            }
            columns.push(means);
        }
        let place = columns.iter().position(|column| column.name == STATUS).unwrap_or(columns.len());
        columns.insert(
            place,
            Column::new("count", Role::Count, self.points().map(|rows| rows.len().into()).collect()),
        );
        Arc::new(Table::new(self.axes.clone(), columns, firsts.len()))
    }

    /// Whether any value is random.
    pub fn is_noisy(&self) -> bool {
        let noisy = |column: &Column| {
            column
                .errors
                .iter()
                .zip(&column.values)
                .any(|(error, value)| *error != Some(0.0) && value.number().is_some())
        };
        self.is_sampled() || self.columns.iter().any(noisy)
    }

    /// Appends the bytes that keys are hashed from: every value, error and replicate, and how rows form points.
    pub fn encode(&self, bytes: &mut Vec<u8>) {
        bytes.extend((self.ends.len() as u64).to_le_bytes());
        self.ends.iter().for_each(|&end| bytes.extend((end as u64).to_le_bytes()));
        for column in &self.columns {
            Value::encode_text(column.name, bytes);
            for (row, value) in column.values.iter().enumerate() {
                let replicates =
                    column.replicates.get(row).and_then(Option::as_deref).map_or(&[][..], Vec::as_slice);
                value.encode(bytes);
                Value::from(column.error(row)).encode(bytes);
                bytes.extend((replicates.len() as u32).to_le_bytes());
                replicates.iter().for_each(|replicate| bytes.extend(replicate.to_le_bytes()));
            }
        }
    }
}
