//! Points and their cells' outputs, as a table.

use std::sync::Arc;

use hebbflow_api::errors::Source;
use hebbflow_api::{
    Column, ColumnBuilder, Disorder, Error, Name, Output, Role, SAMPLE, Table, Value, same_name,
};
use hebbflow_store::Key;

use super::nulls::{self, EMPTIED, SPOILED};
use super::outputs::Outputs;
use super::stand_ins::{with_other_places_of_failures, with_places_of_neighbours};
use crate::sweep::point::{Group, Point, Points};

pub fn assemble<'a>(points: &'a Points, output: impl Fn(&Key) -> &'a Arc<Output>) -> Table {
    let mut samples = Vec::new();
    let groups = points.list.iter().filter_map(|point| point.group.as_ref());
    let fewest_rows = points.cells().max(groups.map(|group| group.heads.len()).sum());
    let mut parameters: Vec<_> = points
        .columns
        .iter()
        .map(|&(name, role)| ColumnBuilder::with_room(name, role, fewest_rows))
        .collect();
    let mut outputs = Outputs::new(&points.facts, fewest_rows);
    let mut emptied = Vec::new();
    let mut spoiled = Vec::new();
    let axis_names = points.axis_names();
    let mut places = Places::default();
    let mut cells = Vec::new();
    for point in in_table_order(points) {
        let start = outputs.rows;
        let of_group = point.is_emptied().then_some(EMPTIED).or(point.is_spoiled().then_some(SPOILED));
        if let Some(cause) = point.null_cause.as_deref().or(of_group) {
            outputs.add_point(point, &vec![&Output::null(cause); point.sample_numbers().len()], &mut samples);
        } else {
            cells.clear();
            cells.extend(point.sample_numbers().map(|sample| &**output(&point.cell_key(sample))));
            outputs.add_point(point, &cells, &mut samples);
        }
        let rows = outputs.rows - start;
        match &point.group {
            None => places.add_parameters(point, rows, &mut parameters),
            Some(group) => parameters.iter_mut().for_each(|column| {
                add_parameter(point, group, axis_names.contains(&column.name), rows, column)
            }),
        }
        emptied.extend(point.group.iter().flat_map(|group| &group.emptied).map(|head| start + head));
        spoiled.extend(point.group.iter().flat_map(|group| &group.spoiled).map(|head| start + head));
    }

    let rows = outputs.rows;
    let placeless = std::mem::take(&mut outputs.placeless);
    let mut columns: Vec<_> = parameters.into_iter().map(ColumnBuilder::finish).collect();
    let (added, mut outputs) = outputs.finish();
    columns.extend(added);
    if !samples.is_empty() {
        samples.resize(rows, 0.0);
        columns.push(Column::exact(SAMPLE, Role::Member(Source::Sample), samples.into()));
    }
    outputs.retain(|output| !axis_names.contains(&output.name));
    columns.retain(|column| outputs.iter().all(|output| output.name != column.name));
    columns.extend(outputs);

    let added_axes = Vec::from_iter(points.facts.added_axes.iter().copied().filter(|&name| name != SAMPLE));
    let axes = points.axes.iter().cloned().chain(added_axes.iter().map(|&name| vec![name]));
    let mut table = Table::new(axes.collect(), columns, rows);
    table.disorder = disorder(points, table.is_sampled());
    let table = nulls::spoiled(nulls::emptied(table, &emptied), &spoiled);
    let table = with_places_of_neighbours(table, &placeless, &added_axes);
    let table = with_other_places_of_failures(table, &added_axes).sorted();
    if points.facts.added_axes.contains(&SAMPLE) { nulls::without_exact_lone_samples(&table) } else { table }
}

/// Sorting points spares the table from sorting every sample of every column.
fn in_table_order(points: &Points) -> Vec<&Point> {
    let mut list: Vec<&Point> = points.list.iter().map(|point| &**point).collect();
    if points.cells() > list.len() {
        let axes = points.axis_names();
        let mut names = points.column_names();
        names.retain(|name| axes.contains(name));
        list.sort_by_cached_key(|point| point.values(&names));
    }
    list
}

fn disorder(points: &Points, is_sampled: bool) -> Disorder {
    let Some(group) = points.list.first().and_then(|point| point.group.as_ref()) else {
        return Disorder::AsSampled;
    };
    let source = &group.source;
    let stays = |column: &Column| points.columns.iter().any(|(name, _)| *name == column.name);
    let is_filled = source.get(SAMPLE).is_some_and(|samples| !samples.values.has_nulls());
    match source.disorder {
        _ if !source.with_role(Role::Member(Source::Seed)).all(stays) => Disorder::OverSeeds,
        Disorder::AsSampled if !is_sampled && is_filled && source.rows() == source.point_count() => {
            Disorder::OneSample
        }
        disorder => disorder,
    }
}

/// Where each column finds its value among the fields of a point and of those upstream. Points seldom differ in that.
#[derive(Default)]
struct Places<'a> {
    fields: Vec<&'a (Name, Value)>,
    /// Of the fields that `of_columns` was worked out for.
    names: Vec<Name>,
    of_columns: Vec<Option<usize>>,
}

impl<'a> Places<'a> {
    fn add_parameters(&mut self, point: &'a Point, rows: usize, columns: &mut [ColumnBuilder]) {
        self.fields.clear();
        for record in point.lineage().flat_map(Point::records) {
            self.fields.extend(&record.0);
        }
        if !self.fits(columns) {
            self.names = self.fields.iter().map(|(name, _)| *name).collect();
            let places = columns.iter().map(|column| self.names.iter().position(|name| *name == column.name));
            self.of_columns = places.collect();
        }
        let exact = Error::default();
        for (column, place) in columns.iter_mut().zip(&self.of_columns) {
            match point.head.as_ref().and_then(|_| point.varying(column.name)) {
                Some(values) => column.extend(&Column::exact(column.name, column.role, values)),
                None => {
                    column.repeat(place.map_or(&Value::Null, |place| &self.fields[place].1), &exact, rows)
                }
            }
        }
    }

    fn fits(&self, columns: &[ColumnBuilder]) -> bool {
        self.of_columns.len() == columns.len()
            && self.names.len() == self.fields.len()
            && self.names.iter().zip(&self.fields).all(|(name, field)| same_name(name, field.0))
    }
}

/// For a point that reads rows, which carries their parameters on.
fn add_parameter(point: &Point, group: &Group, is_axis: bool, rows: usize, column: &mut ColumnBuilder) {
    let name = column.name;
    let exact = Error::default();
    let is_carried_axis = is_axis && group.source.is_axis(name) && point.axes.get(name).is_none();
    let head = group.heads[0];
    match (point.own_value(name).filter(|_| !is_carried_axis), group.source.get(name)) {
        (Some(own), _) => column.repeat(own, &exact, rows),
        (_, Some(carried)) if rows > 1 && rows == group.heads.len() => {
            column.extend(&carried.select(&group.heads))
        }
        (_, Some(carried)) => column.repeat(&carried.values.get(head), &carried.errors.get(head), rows),
        (None, None) => column.repeat(&Value::Null, &exact, rows),
    }
}
