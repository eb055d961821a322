//! A series' rows as curves: one runs along an axis, and the other axes tell curves apart.

use hebbflow_api::{Column, Expression, Name, Record, Role, Value};
use hebbflow_formats::with_error;
use hebbflow_pipeline::{Located, Problem, Style};
use hebbflow_plot::Measurement;

use super::rows::Rows;
use crate::symbol::{listed, minus, symbol};

/// Stands in for an axis where `y` is a list; its values are the columns' names.
pub const QUANTITY: Name = "(y)";
const LAW_STEPS: u32 = 120;

pub struct Curve {
    /// A row of the series' table that it passes through.
    pub row: usize,
    /// The value of [`QUANTITY`].
    pub quantity: Option<Name>,
    pub style: Style,
    pub points: Vec<Measurement>,
    /// For a fitted law, what the fit found.
    pub finding: Option<String>,
}

/// The curves of one series.
pub struct Family<'a> {
    pub rows: Rows<'a>,
    /// The columns that tell its curves apart, besides those of `panel`.
    pub splits: Vec<Name>,
    pub curves: Vec<Curve>,
    /// The columns that change along a curve.
    running: Vec<Name>,
}

impl<'a> Family<'a> {
    /// `quantities` names each of the series' `y` for the legend, where the chart has a list of them.
    pub fn new(
        rows: Rows<'a>,
        panel: &[Name],
        color: Option<Name>,
        quantities: &[Option<Name>],
    ) -> Result<Self, Problem> {
        let series = rows.series;
        let color = color.filter(|name| rows.has(name));
        let fixed: Vec<_> = panel.iter().copied().chain(color).collect();
        let is_law = is_law(&rows);
        if !is_law {
            series.x.iter().chain(&series.y).try_for_each(|name| rows.require_numbers(name))?;
        }
        let is_row_each = is_law || matches!(series.style, Some(Style::Vline | Style::Hline));
        let along = if is_row_each { None } else { along(&rows, &fixed)? };
        let mut splits: Vec<_> = color.into_iter().chain(rows.remaining(&fixed, along)).collect();
        let groups = rows.groups(&[panel, &splits].concat());
        splits.retain(|&name| !(is_law && name == "y"));

        let x = series.x.as_ref().map_or("", |x| x.value);
        let mut curves = Vec::new();
        for index in 0..series.y.len().max(1) {
            let y = series.y.get(index).map_or("", |y| y.value);
            let quantity = quantities.get(index).copied().flatten();
            for group in &groups {
                let curve =
                    |style, points, finding| Curve { row: group[0], quantity, style, points, finding };
                if is_law {
                    let law = law(&rows, group[0], x, y);
                    curves
                        .extend(law.map(|points| curve(Style::Line, points, Some(finding(&rows, group[0])))));
                } else {
                    let usual = if rows.is_noisy || group.len() == 1 { Style::Points } else { Style::Line };
                    curves.push(curve(
                        series.style.unwrap_or(usual),
                        points(&rows, group, [x, y], along),
                        None,
                    ));
                }
            }
        }
        let changes =
            |column: &&Column| groups.iter().any(|group| !column.values.agree(group.iter().copied()));
        let running = rows.table.columns.iter().filter(changes).map(|column| column.name).collect();
        splits.extend(quantities.iter().flatten().next().map(|_| QUANTITY));
        Ok(Family { rows, splits, curves, running })
    }

    /// Forgets the columns that only repeat the colour, as K does for α.
    pub fn color_by(&mut self, color: Option<Name>) {
        let is_usable =
            |name: &Name| self.rows.has(name) && !self.rows.is_output(name) && !self.running.contains(name);
        let Some(color) = color.filter(is_usable) else { return };
        self.splits.retain(|&name| [color, QUANTITY].contains(&name) || self.rows.refines(&[color], &[name]));
    }

    /// A curve's value in a column that stays the same along it; else null.
    pub fn value(&self, curve: &Curve, name: Name) -> Value {
        match name {
            QUANTITY => curve.quantity.into(),
            _ if self.running.contains(&name) => Value::Null,
            _ if self.rows.is_output(name) && !self.splits.contains(&name) => Value::Null,
            _ => self.rows.value(name, curve.row),
        }
    }

    pub fn record(&self, curve: &Curve, names: impl IntoIterator<Item = Name>) -> Record {
        names
            .into_iter()
            .map(|name| (name, self.value(curve, name)))
            .filter(|(_, value)| !value.is_null())
            .collect()
    }
}

/// The axis that curves run along: that of the first of `along`, x and y to change at all, parameters before
/// outputs. Where it changes along several, the one with the most values is taken.
fn along(rows: &Rows, fixed: &[Name]) -> Result<Option<usize>, Problem> {
    let series = rows.series;
    series.along.iter().try_for_each(|name| rows.require(name))?;
    let is_parameter =
        |name: &&Located<Name>| rows.table.get(name.value).is_some() && !rows.is_output(name.value);
    let (parameters, outputs): (Vec<_>, Vec<_>) = series.x.iter().chain(&series.y).partition(is_parameter);
    let candidates = series.along.iter().chain(parameters).chain(outputs);
    let mut axes =
        candidates.map(|name| rows.axes_of(name.value)).find(|axes| !axes.is_empty()).unwrap_or_default();
    axes.retain(|&axis| rows.is_free(axis, fixed));
    let length = |axis: usize| rows.count(&rows.table.axes[axis]);
    axes.sort_by_cached_key(|&axis| std::cmp::Reverse(length(axis)));
    match axes[..] {
        [first, second, ..] if length(first) == length(second) => {
            let [first, second] = [first, second].map(|axis| rows.table.axes[axis][0]);
            Err(series.input.span.problem(format!(
                "the curves of `{}` could run along `{first}` or `{second}`; say which, as in along = \"{first}\"",
                rows.stage
            )))
        }
        _ => Ok(axes.first().copied()),
    }
}

/// In the order of the parameter that the curve runs along. Nulls stay, so that they break a line.
fn points(rows: &Rows, group: &[usize], [x, y]: [Name; 2], along: Option<usize>) -> Vec<Measurement> {
    let typed = rows.series.along.as_ref().map(|name| name.value);
    let parameter = [x, y].into_iter().find(|name| !rows.is_output(name));
    let mut group = group.to_vec();
    if let Some(key) = typed.or(parameter).or(along.is_none().then_some(x)) {
        group.sort_by_cached_key(|&row| rows.value(key, row));
    }
    let point = |row: usize| Measurement {
        x: rows.as_used(x, row),
        y: rows.as_used(y, row),
        x_error: rows.error(x, row),
        y_error: rows.error(y, row),
    };
    group.into_iter().map(point).collect()
}

/// A fit's table is drawn as its law when the series asks for the columns that were fitted.
fn is_law(rows: &Rows) -> bool {
    let (Some(x), Some(_)) = (&rows.series.x, rows.table.with_role(Role::Law).next()) else { return false };
    rows.kept.iter().any(|&row| {
        rows.series.y.iter().any(|y| fits(rows, row, x.value, y.value) || fits(rows, row, y.value, x.value))
    })
}

/// Null where the fit found none.
fn formula(rows: &Rows, row: usize) -> Value {
    rows.table.with_role(Role::Law).next().map(|law| law.values.get(row)).into()
}

fn fits(rows: &Rows, row: usize, x: Name, y: Name) -> bool {
    rows.value("x", row).text() == Some(x) && rows.value("y", row).text() == Some(y)
}

/// `None` if the row is a fit of other columns; no points if it is null.
fn law(rows: &Rows, row: usize, x: Name, y: Name) -> Option<Vec<Measurement>> {
    let is_upright = fits(rows, row, x, y);
    if !is_upright && !fits(rows, row, y, x) {
        return None;
    }
    let Some(Ok(law)) = formula(rows, row).text().map(Expression::parse) else {
        return Some(Vec::new());
    };
    let [low, high] = rows.series.range.unwrap_or(["x_min", "x_max"].map(|end| rows.number(end, row)));
    // Both even and geometric steps, so that the curve is smooth on either scale.
    let shares = (0..=LAW_STEPS).map(|step| f64::from(step) / f64::from(LAW_STEPS));
    let geometric = shares.clone().filter(|_| low > 0.0).map(|share| low * libm::pow(high / low, share));
    let mut places: Vec<_> = shares.map(|share| low + share * (high - low)).chain(geometric).collect();
    places.sort_by(f64::total_cmp);
    let point = |at: f64| {
        let value =
            law.evaluate(&|_| Some(at.into())).ok().and_then(|value| value.number()).unwrap_or(f64::NAN);
        let (x, y) = if is_upright { (at, value) } else { (value, at) };
        Measurement { x, y, ..Measurement::default() }
    };
    Some(places.into_iter().map(point).collect())
}

/// The exponent or the slope; for a line that is drawn on to 0, its intercept; for a formula, all its parameters.
fn finding(rows: &Rows, row: usize) -> String {
    if formula(rows, row).is_null() {
        return "none found".to_owned();
    }
    let outputs = rows.table.with_role(Role::Output).map(|column| column.name);
    let is_formula = !matches!(rows.value("model", row).text(), Some("power-law" | "linear"));
    let found = |name: Name| {
        let value = with_error(&rows.value(name, row), Some(rows.error(name, row)));
        format!("{} = {}", symbol(name), minus(&value))
    };
    let reaches_zero = rows.series.range.is_some_and(|[low, high]| low <= 0.0 && high >= 0.0);
    if reaches_zero && rows.value("model", row).text() == Some("linear") {
        return found("intercept");
    }
    listed(outputs.take(if is_formula { 4 } else { 1 }).map(found))
}
