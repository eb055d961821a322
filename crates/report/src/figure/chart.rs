//! One chart's data: its panels, its map, its curves, and the column that colours them.

use std::collections::BTreeSet;

use hebbflow_api::{Name, Record, Value, unknown};
use hebbflow_pipeline::{Chart, Located, Pipeline, Problem, Series};
use hebbflow_plot::{Cell, Map, escape};

use super::curves::{Curve, Family, QUANTITY};
use super::rows::Rows;
use super::shapes::DASHES;
use crate::Means;

pub struct Content<'a> {
    pub chart: &'a Chart,
    pub map: Option<Rows<'a>>,
    pub families: Vec<Family<'a>>,
    pub panel_columns: Vec<Name>,
    /// Each panel's values in those columns.
    pub panels: Vec<Record>,
    pub color: Option<Name>,
}

impl<'a> Content<'a> {
    pub fn new(pipeline: &Pipeline, chart: &'a Chart, tables: &'a [Means]) -> Result<Self, Problem> {
        let all =
            chart.series.iter().zip(tables).map(|(series, means)| Rows::new(pipeline, chart, series, means));
        let all = all.collect::<Result<Vec<_>, _>>()?;
        require_somewhere(pipeline, chart, &all)?;
        let mut panel_columns: Vec<_> = chart.panel.iter().map(|name| name.value).collect();
        for (rows, z) in all.iter().filter_map(|rows| Some((rows, rows.series.z.as_ref()?))) {
            let plane: Vec<_> = rows.series.x.iter().chain(&rows.series.y).collect();
            plane.iter().try_for_each(|name| rows.require_numbers(name))?;
            rows.require(z)?;
            // Two maps cannot lie on each other, so any axis that is left makes panels.
            let known: Vec<_> = plane.iter().map(|name| name.value).chain(panel_columns.clone()).collect();
            panel_columns.extend(rows.remaining(&known, None));
        }
        let panels = panels(&all, &panel_columns);

        let (maps, others): (Vec<_>, Vec<_>) = all.into_iter().partition(|rows| rows.series.z.is_some());
        let typed = chart.color.as_ref().map(|name| name.value);
        let family = |rows: Rows<'a>| {
            let quantities = quantities(chart, rows.series);
            Family::new(rows, &panel_columns, typed, &quantities)
        };
        let mut families = others.into_iter().map(family).collect::<Result<Vec<_>, _>>()?;
        // Over a map, dashes alone tell curves apart for as long as they last.
        let few = if maps.is_empty() { 1 } else { DASHES.len() };
        let color = typed.or_else(|| usual_color(&families, few));
        for family in &mut families {
            family.color_by(color);
        }
        Ok(Content { chart, map: maps.into_iter().next(), families, panel_columns, panels, color })
    }

    pub fn curves(&self) -> impl Iterator<Item = (&Family<'a>, &Curve)> {
        self.families.iter().flat_map(|family| family.curves.iter().map(move |curve| (family, curve)))
    }

    /// A row that lacks a column of `panel` is in the panels of all its values.
    pub fn is_in(&self, panel: &Record, rows: &Rows, row: usize) -> bool {
        agrees(&rows.record(&self.panel_columns, row), panel)
    }

    /// The texts in the map's `z`.
    pub fn regions(&self) -> impl Iterator<Item = Value> {
        let columns = self.map.iter().filter_map(|rows| Some((rows, rows.series.z.as_ref()?.value)));
        let values = columns.flat_map(|(rows, z)| rows.kept.iter().map(move |&row| rows.value(z, row)));
        values.filter(|value| value.text().is_some())
    }

    /// `names` are the regions of the whole figure, in order.
    pub fn map_in(&self, panel: &Record, names: &[Value]) -> Option<Map> {
        let rows = self.map.as_ref()?;
        let x = rows.series.x.as_ref()?.value;
        let y = rows.series.y.first()?.value;
        let z = rows.series.z.as_ref()?.value;
        let shown = rows.kept.iter().copied().filter(|&row| self.is_in(panel, rows, row));
        let cells = shown.map(|row| Cell {
            x: rows.number(x, row),
            y: rows.number(y, row),
            value: rows.value(z, row),
        });
        if !rows.is_text(z) {
            let number =
                |Cell { x, y, value }: Cell<Value>| Cell { x, y, value: value.number().unwrap_or(f64::NAN) };
            return Some(Map::Heat(cells.map(number).collect()));
        }
        let region = |Cell { x, y, value }| Some(Cell { x, y, value: names.binary_search(&value).ok()? });
        let cells = cells.filter_map(region).collect();
        Some(Map::Regions { names: names.iter().map(|name| escape(&name.to_string())).collect(), cells })
    }
}

/// What a chart says for all its series must mean something to one of them.
fn require_somewhere(pipeline: &Pipeline, chart: &Chart, all: &[Rows]) -> Result<(), Problem> {
    let mentioned = chart.filters.iter().flat_map(|filter| {
        let names =
            filter.value.names().into_iter().filter(|name| pipeline.globals.constants.get(name).is_none());
        names.map(|value| Located { value, span: filter.span.clone() })
    });
    let mut names = chart.panel.iter().chain(&chart.color).cloned().chain(mentioned);
    names.find(|name| all.iter().all(|rows| !rows.kept.is_empty() && !rows.has(name.value))).map_or(
        Ok(()),
        |name| {
            let known = all.iter().flat_map(|rows| rows.table.names().filter(|name| rows.has(name)));
            Err(name.span.problem(unknown("column of these means", name.value, known)))
        },
    )
}

fn agrees(part: &Record, whole: &Record) -> bool {
    part.0.iter().all(|(name, value)| whole.get(name) == Some(value))
}

fn panels(all: &[Rows], columns: &[Name]) -> Vec<Record> {
    let records = all
        .iter()
        .flat_map(|rows| rows.groups(columns).into_iter().map(|group| rows.record(columns, group[0])));
    let (whole, partial): (BTreeSet<_>, BTreeSet<_>) =
        records.chain([Record::default()]).partition(|record| record.0.len() == columns.len());
    let is_covered =
        |part: &Record| whole.iter().chain(&partial).any(|other| other != part && agrees(part, other));
    whole.iter().chain(partial.iter().filter(|part| !is_covered(part))).cloned().collect()
}

/// Where a chart has a list of `y`, the entry of the first list that each of these stands for: itself, or the one
/// in its place, so that simulated |m| and predicted m share a colour.
fn quantities(chart: &Chart, series: &Series) -> Vec<Option<Name>> {
    let Some(first) = chart.series.iter().map(|series| &series.y).find(|list| list.len() > 1) else {
        return Vec::new();
    };
    let has = |list: &[Located<Name>], name: Name| list.iter().any(|other| other.value == name);
    let quantity = |(place, y): (usize, &Located<Name>)| {
        let is_stand_in =
            series.y.len() == first.len() && !has(first, y.value) && !has(&series.y, first[place].value);
        (series.y.len() > 1 || has(first, y.value))
            .then(|| if is_stand_in { first[place].value } else { y.value })
    };
    series.y.iter().enumerate().map(quantity).collect()
}

/// The column that the most series share, and of those the one with the most values, if they are more than `few`.
fn usual_color(families: &[Family], few: usize) -> Option<Name> {
    let values = |family: &Family, name: Name| {
        let values = family.curves.iter().map(|curve| family.value(curve, name));
        values.filter(|value| !value.is_null()).collect::<BTreeSet<_>>().len()
    };
    let rank = |name: Name| {
        let counts = || families.iter().map(|family| values(family, name));
        (counts().filter(|&count| count > 1).count(), counts().max().unwrap_or(0), name == QUANTITY)
    };
    let names = families.iter().flat_map(|family| &family.splits).copied();
    let is_varied = |&name: &Name| name == QUANTITY || rank(name).1 > few;
    names.filter(is_varied).min_by_key(|&name| std::cmp::Reverse(rank(name)))
}
