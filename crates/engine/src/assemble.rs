//! Points and their cells' outputs, as a table.

use std::sync::Arc;

use hebbflow_api::{Column, Entry, Output, Role, SAMPLE, STATUS, Table, Value};
use hebbflow_store::Key;

use crate::point::{Point, Points};

struct Row<'a> {
    point: &'a Point,
    sample: u32,
    /// Which of its cell's rows it is.
    part: usize,
    entries: &'a [Entry],
    /// Where a cell gave no rows of its own, a sibling's, to take the added axes from.
    template: &'a [Entry],
}

impl Row<'_> {
    fn parameter(&self, name: &str) -> Value {
        let Point { axes, group, parent, .. } = self.point;
        let own = self.point.own_value(name);
        let carried = || match group {
            Some(group) => group.source.value(name, *group.heads.get(self.part).or(group.heads.first())?),
            None => parent.as_ref()?.value(name).cloned(),
        };
        let is_carried_axis =
            group.as_ref().is_some_and(|group| group.source.is_axis(name)) && axes.get(name).is_none();
        own.filter(|_| !is_carried_axis).cloned().or_else(carried).unwrap_or_default()
    }
}

pub fn assemble<'a>(points: &'a Points, output: impl Fn(&Key) -> &'a Arc<Output>) -> Table {
    let added = &points.facts.added_axes;
    let mut rows = Vec::with_capacity(points.cells());
    for point in in_table_order(points) {
        let cells: Vec<_> =
            point.cells().map(|(sample, key)| (sample, output(&key).rows().collect::<Vec<_>>())).collect();
        let longest = cells
            .iter()
            .map(|(_, rows)| rows)
            .max_by_key(|rows| (rows.len(), rows.first().map(|row| row.len())));
        let heads = point.group.as_ref().map_or(1, |group| group.heads.len());
        for (sample, own) in &cells {
            // A cell that is null or failed as a whole must still spoil the mean of every row.
            let is_blank =
                own.iter().flat_map(|row| row.iter()).all(|entry| entry.name == STATUS) && own.len() <= 1;
            let template = longest.filter(|_| is_blank).unwrap_or(own);
            for part in 0..template.len().max(heads) {
                let row = |rows: &[&'a [Entry]]| rows.get(part).or(rows.first()).copied().unwrap_or_default();
                rows.push(Row { point, sample: *sample, part, entries: row(own), template: row(template) });
            }
        }
    }

    // Row by row, since a point's records are scattered in memory.
    let mut values: Vec<Vec<Value>> = points.columns.iter().map(|_| Vec::with_capacity(rows.len())).collect();
    for (index, row) in rows.iter().enumerate() {
        let repeats =
            index > 0 && std::ptr::eq(rows[index - 1].point, row.point) && row.point.group.is_none();
        for (values, (name, _)) in values.iter_mut().zip(&points.columns) {
            values.push(if repeats { values[index - 1].clone() } else { row.parameter(name) });
        }
    }
    let columns = points.columns.iter().zip(values);
    let mut columns: Vec<_> =
        columns.map(|(&(name, role), values)| Column::new(name, role, values)).collect();
    for &name in added {
        let value = |row: &Row| {
            row.template
                .iter()
                .find(|entry| entry.name == name)
                .map(|entry| entry.value.clone())
                .unwrap_or_default()
        };
        let values: Vec<_> = rows.iter().map(value).collect();
        let is_whole = !points.facts.open
            && values.iter().all(|value| value.number().is_none_or(|number| number.fract() == 0.0));
        columns.push(Column::new(name, if is_whole { Role::Count } else { Role::Parameter }, values));
    }
    if points.list.iter().any(|point| point.samples.is_some()) {
        columns.push(Column::new(
            SAMPLE,
            Role::Count,
            rows.iter().map(|row| f64::from(row.sample).into()).collect(),
        ));
    }
    let columns = with_outputs(columns, points, &rows);
    let axes = points
        .axes
        .iter()
        .cloned()
        .chain(added.iter().filter(|&&name| name != SAMPLE).map(|&name| vec![name]))
        .collect();
    Table::new(axes, columns, rows.len()).sorted()
}

/// Sorting points spares the table from sorting every sample of every column.
fn in_table_order(points: &Points) -> Vec<&Point> {
    let mut list: Vec<&Point> = points.list.iter().map(|point| &**point).collect();
    if points.cells() > list.len() {
        let (axes, mut names) = (points.axis_names(), points.column_names());
        names.retain(|name| axes.contains(name));
        list.sort_by_cached_key(|point| point.values(&names));
    }
    list
}

/// The declared outputs, then any others that cells gave, then `status`.
fn with_outputs(mut columns: Vec<Column>, points: &Points, rows: &[Row]) -> Vec<Column> {
    let blank = |name| Column::new(name, Role::Output, vec![Value::Null; rows.len()]);
    let mut outputs: Vec<_> = points.facts.outputs.iter().map(|&name| blank(name)).collect();
    let mut status = Column::new(STATUS, Role::Output, vec!["".into(); rows.len()]);
    let mut place = 0;
    for (index, row) in rows.iter().enumerate() {
        for entry in row.entries.iter().filter(|entry| !points.facts.added_axes.contains(&entry.name)) {
            if entry.name == STATUS {
                status.set(index, entry);
                continue;
            }
            // Cells give their entries in much the same order, so the search starts where the last ended.
            place = (place..outputs.len())
                .chain(0..place)
                .find(|&place| outputs[place].name == entry.name)
                .unwrap_or_else(|| {
                    outputs.push(blank(entry.name));
                    outputs.len() - 1
                });
            outputs[place].set(index, entry);
        }
    }
    let axes = points.axis_names();
    outputs.retain(|output| !axes.contains(&output.name));
    columns.retain(|column| outputs.iter().all(|output| output.name != column.name));
    columns.into_iter().chain(outputs).chain([status]).collect()
}
