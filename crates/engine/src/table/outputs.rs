//! The columns that cells give, gathered for a table.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::sync::Arc;

use hebbflow_api::errors::Draw;
use hebbflow_api::{
    Column, Error, Facts, GivenColumn, Name, Noise, Origins, Output, PlainRow, Role, SAMPLE, STATUS, Value,
    Values, fetching, own_draw, same_name,
};

use super::nulls::NOT_COMPUTED;
use crate::sweep::point::{Point, role_of_given_axis};

/// So many plain rows stay in the processor's cache while each column takes its part of them.
const ROWS_AT_ONCE: usize = 64;

/// What a point's draws are named after. Code and the bytes of files are left out, so that an edit which changes no
/// value reruns nothing below. Where there are files, the point's place tells it from the others.
fn origin(point: &Point) -> Draw {
    let holds_file = |value: &Value| value.items_and_itself().any(|item| item.file().is_some());
    let mut bytes = Vec::new();
    for (name, value) in point.params_chain().flat_map(|params| &params.own.0) {
        Value::encode_text(name, &mut bytes);
        if holds_file(value) { point.axes.encode(&mut bytes) } else { value.encode(&mut bytes) }
    }
    Draw::default().with_bytes(&bytes).with(if point.uses_seed { point.seed } else { 0 })
}

/// The added axes, the declared outputs, and any others that cells give.
pub struct Outputs<'a> {
    facts: &'a Facts,
    /// `status` is first.
    columns: Vec<GivenColumn>,
    /// As [`Origins::of_rows`], up to the last row that needs one.
    origins: Vec<Draw>,
    pub rows: usize,
    /// The rows of null cells that lack the added axes, since no sample of their point has any.
    pub placeless: Vec<usize>,
    /// It will have at least so many.
    fewest_rows: usize,
    /// The names of the last cell's entries, each with the place of its column. The next cell mostly has the same.
    last_entries: Vec<(Name, Option<usize>)>,
}

impl<'a> Outputs<'a> {
    pub fn new(facts: &'a Facts, fewest_rows: usize) -> Outputs<'a> {
        let declared = facts.outputs.iter().filter(|name| !facts.added_axes.contains(name));
        let roles = facts
            .added_axes
            .iter()
            .chain(declared)
            .map(|&name| (name, facts.role(name).unwrap_or(Role::Output)));
        let columns = [(STATUS, Role::Status)].into_iter().chain(roles);
        let columns = columns.map(|(name, role)| GivenColumn::new(name, role, fewest_rows)).collect();
        Outputs {
            facts,
            columns,
            origins: Vec::new(),
            rows: 0,
            placeless: Vec::new(),
            fewest_rows,
            last_entries: Vec::new(),
        }
    }

    /// `None` for a name that stays out of the table.
    fn place_of(&mut self, name: Name, role: Role) -> Option<usize> {
        let place = match self.columns.iter().position(|column| same_name(column.name(), name)) {
            Some(place) => place,
            None if name.starts_with('_') && role != Role::Regime => return None,
            None => {
                self.columns.push(GivenColumn::new(name, role, self.fewest_rows));
                self.columns.len() - 1
            }
        };
        if let own @ Role::Output = self.columns[place].role() {
            *own = if role.is_parameter() { Role::Output } else { role };
        }
        Some(place)
    }

    /// The same for the entry at this position in its cell.
    #[inline]
    fn place_of_entry(&mut self, position: usize, name: Name) -> Option<usize> {
        if let Some(&(last, place)) = self.last_entries.get(position)
            && same_name(last, name)
        {
            return place;
        }
        let place = self.place_of(name, Role::Output);
        self.last_entries.resize(self.last_entries.len().max(position + 1), (name, place));
        self.last_entries[position] = (name, place);
        place
    }

    /// `cells` are the point's, one for each sample. `samples` gets each row's, if the point has any.
    pub fn add_point(&mut self, point: &Point, cells: &[&Output], samples: &mut Vec<f64>) {
        // A cell that is null or failed as a whole must still spoil the mean of every row.
        let template = LazyCell::new(|| cells.iter().max_by_key(|cell| (cell.rows(), !cell.is_blank())));
        let heads = point.group.as_ref().map_or(point.count(), |group| group.heads.len());
        let origin = LazyCell::new(|| origin(point));
        let mut added = 0;
        for (index, &cell) in fetching(cells, |cell| *cell).enumerate() {
            if index < added {
                continue;
            }
            let sample = point.sample_numbers().start + index as u32;
            let start = self.rows;
            let taken = match plain_row(cell).filter(|_| heads == 1) {
                Some(first) => self
                    .add_plain(first, &cells[index..], |place| origin.with(u64::from(sample) + place as u64)),
                None => {
                    match cell.is_blank().then(|| *template).flatten() {
                        Some(template) => self.add_blank(cell, template, template.rows().max(heads)),
                        None => self.add(cell, cell.rows().max(heads), &|| origin.with(sample.into())),
                    }
                    1
                }
            };
            if point.samples.is_some() {
                samples.resize(if taken == 1 { self.rows } else { start + 1 }, sample.into());
                samples.extend((1..taken as u32).map(|place| f64::from(sample + place)));
            }
            added += taken;
        }
    }

    fn noise(&self) -> fn(Draw) -> Noise {
        if self.facts.has_correlated_outputs { Noise::Correlated } else { Noise::Own }
    }

    /// Adds the leading cells that share the names of the `first`, a column at a time, and returns how many.
    fn add_plain(&mut self, first: &PlainRow, cells: &[&Output], origin: impl Fn(usize) -> Draw) -> usize {
        let like = cells.iter().map_while(|cell| plain_row(cell).filter(|row| row.shares_names_with(first)));
        let mut rows = [first.numbers(); ROWS_AT_ONCE];
        let count = rows.iter_mut().zip(like).map(|(numbers, row)| *numbers = row.numbers()).count();
        let start = self.rows;
        self.rows += count;
        let mut needs_origins = false;
        for (position, &name) in first.names().iter().enumerate() {
            let Some(place) = self.place_of_entry(position, name) else { continue };
            let column = &mut self.columns[place];
            if column.has_row(start) {
                continue;
            }
            column.fill_to(start);
            needs_origins |= column.extend_plainly(rows[..count].iter().map(|numbers| numbers[position]));
        }
        if needs_origins {
            self.origins.reserve(self.fewest_rows.saturating_sub(self.origins.len()));
            self.origins.resize(start, Draw::default());
            self.origins.extend((0..count).map(origin));
        }
        count
    }

    fn add(&mut self, cell: &Output, rows: usize, origin: &dyn Fn() -> Draw) {
        let start = self.rows;
        self.rows += rows;
        let noise = self.noise();
        for column in &cell.columns {
            let Some(place) = self.place_of(column.name, column.role) else { continue };
            self.columns[place].fill_to(start);
            self.columns[place].extend(&column.with_draws(origin, noise));
        }
        let repeats = if cell.columns.is_empty() { 1 } else { rows };
        let origin = LazyCell::new(origin);
        for (position, entry) in cell.entries.iter().enumerate() {
            if entry.is_empty_status() {
                continue;
            }
            let Some(place) = self.place_of_entry(position, entry.name) else { continue };
            let all = &mut self.columns[place];
            let row = start + entry.row as usize;
            // The first value of a name counts, and a whole column comes before an entry.
            if all.has_row(row) {
                continue;
            }
            all.fill_to(row);
            if entry.error.needs_draw() {
                let number = entry.value.number().unwrap_or(f64::NAN);
                let draw = own_draw(
                    *origin,
                    Draw::named(entry.name),
                    entry.row,
                    number,
                    entry.error.uncertainty.size,
                );
                let own = Error { noise: noise(draw), ..entry.error };
                all.repeat(&entry.value, &own, repeats);
            } else {
                all.repeat(&entry.value, &entry.error, repeats);
            }
        }
    }

    /// It takes the added axes from a sibling's rows.
    fn add_blank(&mut self, cell: &Output, template: &Output, rows: usize) {
        let is_axis = |name: Name| self.facts.added_axes.contains(&name);
        let axes = Output {
            entries: template
                .entries
                .iter()
                .filter(|entry| is_axis(entry.name))
                .map(Cow::into_owned)
                .collect(),
            columns: template.columns.iter().filter(|column| is_axis(column.name)).cloned().collect(),
            ..Default::default()
        };
        let cause =
            cell.get(STATUS).map(|entry| entry.value.clone()).filter(|cause| cause.text() != Some(""));
        let is_imagined = cell.text(STATUS) == Some(NOT_COMPUTED);
        if template.is_blank() && !is_imagined && self.facts.added_axes.iter().any(|&name| name != SAMPLE) {
            self.placeless.extend(self.rows..self.rows + rows);
        }
        self.columns[0].fill_to(self.rows);
        self.columns[0].repeat(&cause.into(), &Error::default(), rows);
        self.add(&axes, rows, &Draw::default);
    }

    /// The added axes, and then the outputs with `status` last.
    pub fn finish(mut self) -> (Vec<Column>, Vec<Column>) {
        self.columns.rotate_left(1);
        let origins = Origins { noise: self.noise(), of_rows: Arc::new(self.origins) };
        let finish = |mut column: GivenColumn| {
            column.fill_to(self.rows);
            column.finish(&origins)
        };
        let mut axes: Vec<_> = self.columns.into_iter().map(finish).collect();
        let outputs = axes.split_off(self.facts.added_axes.len());
        let as_axis = |axis: Column| Column { role: axis_role(self.facts, axis.name, &axis.values), ..axis };
        (axes.into_iter().map(as_axis).collect(), outputs)
    }
}

#[inline]
fn plain_row(cell: &Output) -> Option<&PlainRow> {
    cell.entries.plain().filter(|_| cell.columns.is_empty())
}

fn axis_role(facts: &Facts, name: Name, values: &Values) -> Role {
    let plain = || if !facts.open && values.is_whole() { Role::Count } else { Role::Parameter };
    facts.role(name).or(role_of_given_axis(name)).unwrap_or_else(plain)
}
