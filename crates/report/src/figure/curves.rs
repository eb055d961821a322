//! A series' rows as curves: one runs along an axis, and the other axes tell curves apart.

use hebbflow_api::{Column, Name, Record, Value};
use hebbflow_pipeline::{Located, Problem, Style};
use hebbflow_plot::Measurement;

use super::rows::Rows;
use super::{jumps, law};

/// Stands in for an axis where `y` is a list; its values are the columns' names.
pub const QUANTITY: Name = "(y)";

pub struct Curve {
    /// A row of the series' table that it passes through.
    pub row: usize,
    /// The value of [`QUANTITY`].
    pub quantity: Option<Name>,
    pub style: Style,
    pub points: Vec<Measurement>,
    /// The places of the points after which its line jumps.
    pub jumps: Vec<usize>,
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
        let is_law = law::is_asked_for(&rows);
        if is_law && series.style == Some(Style::Band) {
            return Err(series
                .input
                .span
                .problem("a fitted law has no errors to draw as a band; give it style = \"line\""));
        }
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
            let is_noisy = !is_law && [x, y].iter().any(|name| rows.means.is_noisy(name));
            for group in &groups {
                let row = group[0];
                let blank = Curve {
                    row,
                    quantity,
                    style: Style::Line,
                    points: Vec::new(),
                    jumps: Vec::new(),
                    finding: None,
                };
                if is_law {
                    let finding = Some(law::finding(&rows, row));
                    curves.extend(law::points(&rows, row, x, y).map(|points| Curve {
                        points,
                        finding,
                        ..blank
                    }));
                    continue;
                }
                let usual = if is_noisy || group.len() == 1 { Style::Points } else { Style::Line };
                let style = series.style.unwrap_or(usual);
                let group = in_order(&rows, group, [x, y], along);
                let points: Vec<_> = group.iter().map(|&row| point(&rows, row, [x, y])).collect();
                let can_jump = style == Style::Line && !is_noisy && !rows.is_output(x);
                let jumps = if can_jump { jumps::find(&rows, &group, &points) } else { Vec::new() };
                curves.push(Curve { style, points, jumps, ..blank });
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
fn in_order(rows: &Rows, group: &[usize], [x, y]: [Name; 2], along: Option<usize>) -> Vec<usize> {
    let typed = rows.series.along.as_ref().map(|name| name.value);
    let parameter = [x, y].into_iter().find(|name| !rows.is_output(name));
    let mut group = group.to_vec();
    if let Some(key) = typed.or(parameter).or(along.is_none().then_some(x)) {
        group.sort_by_cached_key(|&row| rows.value(key, row));
    }
    group
}

fn point(rows: &Rows, row: usize, [x, y]: [Name; 2]) -> Measurement {
    Measurement {
        x: rows.as_used(x, row),
        y: rows.as_used(y, row),
        x_error: rows.error(x, row).unwrap_or(f64::NAN),
        y_error: rows.error(y, row).unwrap_or(f64::NAN),
    }
}
