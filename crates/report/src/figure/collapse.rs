//! A collapse's table, drawn as the points that it was given, in the scaled variables that it found.

use std::sync::Arc;

use hebbflow_api::{Column, ColumnBuilder, Expression, Name, Role, Table, Value, Values};
use hebbflow_errors::Uncertainty;
use hebbflow_pipeline::{Chart, Located, Pipeline, Problem, Series, Style};

use super::rows::Rows;
use crate::Means;
use crate::symbol::{estimate, listed, symbol};

/// No table has these names.
const SCALED: [Name; 2] = ["(scaled x)", "(scaled y)"];

/// Points each series that asks a collapse for its `x` and `y` to a table of the scaled points, and names the axes.
/// Returns the table of each series, or `None` if one is not there.
pub fn resolve(
    pipeline: &Pipeline,
    chart: &mut Chart,
    tables: &[Option<Means>],
) -> Result<Option<Vec<Means>>, Problem> {
    let mut inputs = Vec::new();
    for index in 0..chart.series.len() {
        // Its `where` may name columns of the points, so it applies later.
        let whole = Series { filter: None, ..chart.series[index].clone() };
        let Some(means) = &tables[whole.input.value] else { return Ok(None) };
        let rows = Rows::new(pipeline, &Chart::default(), &whole, means)?;
        if let (Some(x), [_, second, ..], 2) = (&whole.x, &whole.y[..], rows.laws().count())
            && !rows.has(x.value)
        {
            return Err(second
                .span
                .problem("a collapse is drawn with one `y`; give each its entry of `panels`"));
        }
        let Some(mut collapse) = Collapse::asked_for(rows) else {
            inputs.push(means.clone());
            continue;
        };
        let stage = &pipeline.stages[whole.input.value];
        let [source] = &stage.inputs[..] else {
            return Err(whole
                .input
                .span
                .problem("to be drawn, a collapse must read one table; join its inputs with a `derive`"));
        };
        let Some(source) = &tables[source.value] else { return Ok(None) };
        let used = Series { filter: stage.filter.clone(), ..whole.clone() };
        let points = Rows::new(pipeline, &Chart::default(), &used, source)?;
        inputs.push(Means::of(&Arc::new(collapse.scaled(&points))));
        // A `where` on the collapse's own axes may leave one, whose values the legend can then give.
        let on_axes =
            |filter: &&Located<Expression>| filter.value.names().iter().all(|name| means.table.is_axis(name));
        let filters =
            chart.filters.iter().chain(&chart.series[index].filter).filter(on_axes).cloned().collect();
        let chosen = Rows::new(pipeline, &Chart { filters, ..Chart::default() }, &whole, means)?;
        collapse.rows.kept.retain(|row| chosen.kept.contains(row));
        collapse.relabel(chart, index);
    }
    Ok(Some(inputs))
}

struct Collapse<'a> {
    /// Those that collapsed the series' columns.
    rows: Rows<'a>,
    x: &'a Located<Name>,
    y: &'a Located<Name>,
    size: Name,
}

impl<'a> Collapse<'a> {
    /// Only a collapse has a law for each axis.
    fn asked_for(mut rows: Rows<'a>) -> Option<Self> {
        let (Some(x), [y], 2) = (&rows.series.x, &rows.series.y[..], rows.laws().count()) else {
            return None;
        };
        rows.kept = rows.kept.iter().copied().filter(|&row| rows.fits(row, x.value, y.value)).collect();
        let size = hebbflow_api::intern(rows.value("size", *rows.kept.first()?).text()?);
        Some(Self { rows, x, y, size })
    }

    /// A row for each point and each collapse that it is in, with the columns of both.
    fn scaled(&self, points: &Rows) -> Table {
        let found = self.rows.table;
        let is_own = |name: Name| points.table.get(name).is_none();
        let shared: Vec<_> =
            found.axes.concat().into_iter().filter(|name| points.table.is_axis(name)).collect();
        let mut point_rows = Vec::new();
        let mut found_rows = Vec::new();
        for &row in &self.rows.kept {
            let place = self.rows.record(&shared, row);
            point_rows.extend(points.kept.iter().filter(|&&point| points.record(&shared, point) == place));
            found_rows.resize(point_rows.len(), row);
        }

        let mut columns = points.table.select(&point_rows).columns;
        let own = found.columns.iter().filter(|column| is_own(column.name) && column.role != Role::Law);
        columns.extend(own.map(|column| column.select(&found_rows)));
        for ((name, law), variable) in SCALED.into_iter().zip(self.rows.laws()).zip(["x", "y"]) {
            columns.push(self.scaled_column(name, law, variable, points, point_rows.iter().zip(&found_rows)));
        }
        let own_axes = found.axes.iter().filter(|axis| axis.iter().all(|name| is_own(name)));
        Table::new(points.table.axes.iter().chain(own_axes).cloned().collect(), columns, point_rows.len())
    }

    /// The law is linear in its `variable`, whose error it therefore only stretches.
    fn scaled_column<'b>(
        &self,
        name: Name,
        laws: &Values,
        variable: &str,
        points: &Rows,
        pairs: impl Iterator<Item = (&'b usize, &'b usize)>,
    ) -> Column {
        let scaled = if variable == "x" { self.x.value } else { self.y.value };
        let mut column = ColumnBuilder::new(name, Role::Output);
        for (&point, &row) in pairs {
            let law = laws.text(row).and_then(|law| Expression::parse(law).ok());
            let at = |value: f64| {
                let lookup = |name: &str| {
                    Some(if name == variable { value } else { points.as_used(self.size, point) }.into())
                };
                law.as_ref()?.evaluate(&lookup).ok()?.number()
            };
            let value = points.as_used(scaled, point);
            let end = points.error(scaled, point).and_then(|error| at(value + error));
            let error = at(value).zip(end).map(|(center, end)| end - center);
            column.push(&Value::from(at(value)), &Uncertainty::estimated(error).into());
        }
        column.finish()
    }

    fn relabel(&self, chart: &mut Chart, index: usize) {
        let x = symbol(self.x.value);
        let critical = format!("{x}_{{$c$}}");
        let size = symbol(self.size);
        chart.axes[0].label.get_or_insert_with(|| format!("({x} − {critical}) {size}^{{$a$}}"));
        chart.axes[1].label.get_or_insert_with(|| format!("{} {size}^{{$b$}}", symbol(self.y.value)));

        let series = &mut chart.series[index];
        series.along.get_or_insert_with(|| self.x.clone());
        series.style.get_or_insert(Style::Points);
        series.x = Some(Located { value: SCALED[0], span: self.x.span.clone() });
        series.y = vec![Located { value: SCALED[1], span: self.y.span.clone() }];
        if let [row] = self.rows.kept[..]
            && series.label.as_deref() != Some("")
        {
            let found = self.rows.table.with_role(Role::Output).zip([critical.as_str(), "$a$", "$b$"]).map(
                |(column, symbol)| {
                    estimate(symbol, &column.values.get(row), self.rows.error(column.name, row))
                },
            );
            let is_null = self.rows.laws().any(|law| law.is_null(row));
            let finding = if is_null { "no collapse found".to_owned() } else { listed(found) };
            series.label =
                Some(series.label.iter().map(|label| format!("{label}: ")).chain([finding]).collect());
        }
    }
}
