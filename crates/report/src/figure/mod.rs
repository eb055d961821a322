//! From a `[figures]` entry and its tables to a drawing.

mod chart;
mod curves;
mod images;
mod looks;
mod rows;

use hebbflow_api::{Name, Record};
use hebbflow_pipeline::{ChartAxis, Figure, Pipeline, Problem, Style};
use hebbflow_plot::{Axis, Drawing, Panel, Plot, Scale, Series, escape};

use crate::Means;
use crate::symbol::{listed, setting, symbol, typed_label};
use chart::Content;
use looks::Looks;

const MOST_PANELS: usize = 64;
const MOST_CURVES: usize = 2000;
const MOST_VARIANTS: usize = 48;

/// `tables` has an entry for each stage. `None` if one that the figure reads is not there.
pub fn draw(
    pipeline: &Pipeline,
    figure: &Figure,
    tables: &[Option<Means>],
) -> Result<Option<Drawing>, Problem> {
    let (mut contents, mut grids) = (Vec::new(), Vec::new());
    let has_images =
        figure.charts.iter().flat_map(|chart| &chart.series).any(|it| it.style == Some(Style::Images));
    for chart in &figure.charts {
        let inputs: Option<Vec<_>> =
            chart.series.iter().map(|series| tables[series.input.value].as_ref()).collect();
        let Some(inputs) = inputs else { return Ok(None) };
        match has_images {
            true => grids.push(Panel::Images(images::grid(pipeline, chart, &inputs)?)),
            false => contents.push(Content::new(pipeline, chart, &inputs)?),
        }
    }
    if has_images {
        return Ok(Some(
            hebbflow_plot::Figure { columns: figure.columns, panels: grids, ..Default::default() }.draw(),
        ));
    }
    let limit = |count: usize, most: usize, things: &str| {
        let message =
            format!("this figure has {count} {things}, and {most} can be drawn; choose some with `where`");
        if count > most { Err(figure.span.problem(message)) } else { Ok(()) }
    };
    limit(contents.iter().map(|content| content.panels.len()).sum(), MOST_PANELS, "panels")?;
    limit(contents.iter().map(|content| content.curves().count()).sum(), MOST_CURVES, "curves")?;
    let looks = Looks::new(&contents);
    limit(looks.variants.len(), MOST_VARIANTS, "kinds of marker or dash")?;

    let (mut plots, mut by_color, mut by_mark) = (Vec::new(), Vec::new(), Vec::new());
    for content in &contents {
        for panel in &content.panels {
            let place = listed(panel.0.iter().map(|(name, value)| setting(name, value)));
            let mut plot = frame(content, panel, &looks);
            // The title of a whole figure would only be repeated over each of its panels.
            let title =
                content.chart.title.as_deref().filter(|_| contents.len() > 1 || content.panels.len() == 1);
            plot.title = listed([escape(title.unwrap_or_default()), place.clone()]);
            for (family, curve) in content.curves() {
                if content.is_in(panel, &family.rows, curve.row) {
                    let [drawn, color, mark] = looks.dress(content, family, curve, &place);
                    plot.series.extend(drawn);
                    by_color.extend(color);
                    by_mark.extend(mark);
                }
            }
            plots.push(plot);
        }
    }
    if let Some(first) = plots.first_mut() {
        first.series.extend(one_of_each(by_color).into_iter().chain(by_mark));
    }
    let is_one_chart = contents.len() == 1;
    let has_one_color_bar = plots.iter().all(|plot| {
        let (own, first) = (&plot.color, &plots[0].color);
        plot.map.is_some()
            && own.min.is_some()
            && (&own.label, own.min, own.max) == (&first.label, first.min, first.max)
    });
    let description = hebbflow_plot::Figure {
        columns: figure.columns.or(contents.first().filter(|_| is_one_chart).and_then(grid_columns)),
        panels: plots.into_iter().map(Panel::Plot).collect(),
        share_x: is_one_chart,
        share_y: is_one_chart,
        share_color: is_one_chart || has_one_color_bar,
        ..Default::default()
    };
    Ok(Some(description.draw()))
}

/// A colour is explained once, by the first curve that has it.
fn one_of_each(entries: Vec<Series>) -> Vec<Series> {
    let mut kept = Vec::<Series>::new();
    for entry in entries {
        if !kept.iter().any(|other| other.label == entry.label && other.color == entry.color) {
            kept.push(entry);
        }
    }
    kept
}

/// Panels over two axes form a grid, with a row for each value of the first.
fn grid_columns(content: &Content) -> Option<usize> {
    let first = content.panels.first()?.0.first().filter(|_| content.panel_columns.len() > 1)?;
    Some(content.panels.iter().filter(|panel| panel.0.first() == Some(first)).count())
        .filter(|&count| count > 1)
}

/// A panel without its curves.
fn frame(content: &Content, panel: &Record, looks: &Looks) -> Plot {
    let (series, [x, y, z]) = (&content.chart.series, &content.chart.axes);
    let xs: Vec<_> =
        series.iter().find_map(|series| series.x.as_ref()).map(|x| x.value).into_iter().collect();
    // Other stages are taken to draw the same things as the first, whatever they call them.
    let first = series.iter().find(|series| !series.y.is_empty()).map(|series| series.input.value);
    let mut ys = Vec::new();
    for y in series.iter().filter(|series| Some(series.input.value) == first).flat_map(|series| &series.y) {
        ys.extend((!ys.contains(&y.value)).then_some(y.value));
    }
    let color = match (series.iter().find_map(|series| series.z.as_ref()), content.color) {
        (Some(column), _) => axis(z, &[column.value]),
        (None, Some(column)) => looks.color_axis(column),
        (None, None) => Axis::default(),
    };
    Plot {
        x: axis(x, &xs),
        y: axis(y, &ys),
        color,
        map: content.map_in(panel, &looks.regions),
        ..Plot::default()
    }
}

fn axis(typed: &ChartAxis, columns: &[Name]) -> Axis {
    Axis {
        label: typed
            .label
            .as_deref()
            .map_or_else(|| listed(columns.iter().map(|name| symbol(name))), typed_label),
        scale: if typed.is_log { Scale::Log } else { Scale::Linear },
        min: typed.limits.map(|[low, _]| low),
        max: typed.limits.map(|[_, high]| high),
    }
}
