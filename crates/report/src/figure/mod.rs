//! From a `[figures]` entry and its tables to a drawing.

mod chart;
mod collapse;
mod curves;
mod images;
mod jumps;
mod law;
mod looks;
mod names;
mod omissions;
mod rows;
mod shapes;

use hebbflow_api::{Name, Record};
use hebbflow_pipeline::{ChartAxis, Figure, Pipeline, Problem, Style};
use hebbflow_plot::{Axis, Drawing, Misfit, Panel, Plot, Scale};

use crate::Means;
use crate::symbol::{listed, setting, symbol};
use chart::Content;
use looks::Looks;

const MOST_PANELS: usize = 64;
const MOST_CURVES: usize = 2000;
const MOST_VARIANTS: usize = 48;

/// `tables` has an entry for each stage. `None` if one that the figure reads is not there. It adds to
/// `warnings` what the drawing cannot show.
pub fn draw(
    pipeline: &Pipeline,
    figure: &Figure,
    tables: &[Option<Means>],
    warnings: &mut Vec<String>,
) -> Result<Option<Drawing>, Problem> {
    let mut charts = Vec::new();
    for chart in &figure.charts {
        let mut chart = chart.clone();
        let Some(inputs) = collapse::resolve(pipeline, &mut chart, tables)? else { return Ok(None) };
        charts.push((chart, inputs));
    }
    let has_images =
        figure.charts.iter().flat_map(|chart| &chart.series).any(|it| it.style == Some(Style::Images));
    let description = if has_images {
        let grids =
            charts.iter().map(|(chart, inputs)| images::grid(pipeline, chart, inputs).map(Panel::Images));
        hebbflow_plot::Figure { panels: grids.collect::<Result<_, _>>()?, ..Default::default() }
    } else {
        let contents = charts.iter().map(|(chart, inputs)| Content::new(pipeline, chart, inputs));
        let contents = contents.collect::<Result<Vec<_>, _>>()?;
        let remarks = contents.iter().flat_map(omissions::of);
        warnings.extend(remarks.map(|remark| format!("the figure `{}`: {remark}", figure.name)));
        plots(pipeline, figure, &contents)?
    };
    let description = hebbflow_plot::Figure {
        columns: figure.columns.or(description.columns),
        size: figure.size.as_ref().map(|size| size.value),
        font: figure.font,
        font_size: figure.font_size,
        legend: figure.legend.as_ref().map(|legend| legend.value).unwrap_or_default(),
        ..description
    };
    description.draw().map(Some).map_err(|misfit| explain(misfit, figure))
}

fn explain(misfit: Misfit, figure: &Figure) -> Problem {
    match misfit {
        Misfit::OutOfRange => figure.span.problem("`size` or `font_size` is out of range"),
        Misfit::Panels { rows, columns } => figure.size.as_ref().map_or(&figure.span, |size| &size.span).problem(format!(
            "this size has no room for {rows} row(s) and {columns} column(s) of panels, with their labels and the legend; \
             enlarge it, change `columns`, lower `font_size`, or draw less with `where`"
        )),
        Misfit::Legend => (figure.legend.as_ref().map_or(&figure.span, |legend| &legend.span))
            .problem("the legend is larger than a panel; put it `below`, or shorten its labels"),
    }
}

fn plots(
    pipeline: &Pipeline,
    figure: &Figure,
    contents: &[Content],
) -> Result<hebbflow_plot::Figure, Problem> {
    let limit = |count: usize, most: usize, things: &str| {
        let message =
            format!("this figure has {count} {things}, and {most} can be drawn; choose some with `where`");
        if count > most { Err(figure.span.problem(message)) } else { Ok(()) }
    };
    limit(contents.iter().map(|content| content.panels.len()).sum(), MOST_PANELS, "panels")?;
    limit(contents.iter().map(|content| content.curves().count()).sum(), MOST_CURVES, "curves")?;
    let looks = Looks::new(pipeline, contents);
    limit(looks.variants.len(), MOST_VARIANTS, "kinds of marker or dash")?;

    let mut plots = Vec::new();
    for content in contents {
        for panel in &content.panels {
            let place = listed(panel.0.iter().map(|(name, value)| setting(name, value)));
            let mut plot = frame(content, panel, &looks);
            // The title of a whole figure would only be repeated over each of its panels.
            let title =
                content.chart.title.clone().filter(|_| contents.len() > 1 || content.panels.len() == 1);
            plot.title = listed([title.unwrap_or_default(), place.clone()]);
            for (family, curve) in content.curves() {
                if content.is_in(panel, &family.rows, curve.row) {
                    plot.series.extend(looks.dress(content, family, curve, &place));
                }
            }
            plots.push(plot);
        }
    }
    let is_one_chart = contents.len() == 1;
    let has_one_color_bar = plots.iter().all(|plot| {
        let own = &plot.color;
        let first = &plots[0].color;
        plot.map.is_some()
            && own.min.is_some()
            && (&own.label, own.min, own.max) == (&first.label, first.min, first.max)
    });
    Ok(hebbflow_plot::Figure {
        columns: contents.first().filter(|_| is_one_chart).and_then(grid_columns),
        panels: plots.into_iter().map(Panel::Plot).collect(),
        share_x: is_one_chart,
        share_y: is_one_chart,
        share_color: is_one_chart || has_one_color_bar,
        ..Default::default()
    })
}

/// Panels over two axes form a grid, with a row for each value of the first.
fn grid_columns(content: &Content) -> Option<usize> {
    let first = content.panels.first()?.0.first().filter(|_| content.panel_columns.len() > 1)?;
    Some(content.panels.iter().filter(|panel| panel.0.first() == Some(first)).count())
        .filter(|&count| count > 1)
}

/// A panel without its curves.
fn frame(content: &Content, panel: &Record, looks: &Looks) -> Plot {
    let series = &content.chart.series;
    let [x, y, z] = &content.chart.axes;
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
        marks: content.chart.marks.clone(),
        series: Vec::new(),
        title: String::new(),
    }
}

fn axis(typed: &ChartAxis, columns: &[Name]) -> Axis {
    Axis {
        label: typed.label.clone().unwrap_or_else(|| listed(columns.iter().map(|name| symbol(name)))),
        scale: if typed.is_log { Scale::Log } else { Scale::Linear },
        min: typed.limits.map(|[low, _]| low),
        max: typed.limits.map(|[_, high]| high),
    }
}
