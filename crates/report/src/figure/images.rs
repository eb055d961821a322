//! States as images: a column of the grid for each value of `x`, and a row for each `y` of each series.

use std::collections::{BTreeMap, BTreeSet};

use hebbflow_api::{Name, Value};
use hebbflow_pipeline::{Chart, Located, Pipeline, Problem, Series, Style};
use hebbflow_plot::{Image, ImageGrid};

use super::rows::Rows;
use crate::Means;
use crate::symbol::{listed, setting, symbol};

const MOST_IMAGES: usize = 1024;

pub fn grid(pipeline: &Pipeline, chart: &Chart, inputs: &[Means]) -> Result<ImageGrid, Problem> {
    let mut strips = Vec::new();
    let mut columns = BTreeSet::new();
    for (series, means) in chart.series.iter().zip(inputs) {
        let (Some(Style::Images), Some(x), [], []) =
            (series.style, &series.x, &chart.panel[..], &chart.marks[..])
        else {
            let message = "a figure of images has no curves, maps, `marks` or `panel`; give those a figure of their own";
            return Err(series.input.span.problem(message));
        };
        let rows = Rows::new(pipeline, chart, series, means)?;
        series.y.iter().chain([x]).try_for_each(|name| rows.require(name))?;
        let others = rows.remaining(&[x.value], None);
        for group in rows.groups(&others) {
            for y in &series.y {
                let name = series.label.clone();
                let column = (name.is_none() || series.y.len() > 1).then(|| symbol(y.value));
                let place = rows.record(&others, group[0]);
                let place =
                    place.0.iter().map(|(name, value)| setting(name, value).replace(" = ", "\u{a0}=\u{a0}"));
                let mut images = BTreeMap::new();
                for &row in &group {
                    let at = (x.value, rows.value(x.value, row));
                    images.insert(at.clone(), image(&rows.value(y.value, row), y, series)?);
                    columns.insert(at);
                }
                strips.push((listed(name.into_iter().chain(column).chain(place)), images));
                if strips.len() * columns.len() > MOST_IMAGES {
                    let message = format!("{MOST_IMAGES} images can be drawn; choose some with `where`");
                    return Err(series.input.span.problem(message));
                }
            }
        }
    }
    let strip = |images: &BTreeMap<_, Image>| {
        columns.iter().map(|at| images.get(at).cloned().unwrap_or_default()).collect()
    };
    Ok(ImageGrid {
        title: chart.title.clone().unwrap_or_default(),
        column_titles: columns.iter().map(|(name, value)| setting(name, value)).collect(),
        rows: strips.iter().map(|(_, images)| strip(images)).collect(),
        row_titles: strips.into_iter().map(|(title, _)| title).collect(),
    })
}

/// +1 is black.
fn image(state: &Value, column: &Located<Name>, series: &Series) -> Result<Image, Problem> {
    let problem = |message: String| column.span.problem(format!("`{}` {message}", column.value));
    let is_state = |text: &&str| !text.is_empty() && text.bytes().all(|letter| b"ud".contains(&letter));
    let letters = match state.text().filter(is_state) {
        Some(letters) => letters,
        None if state.is_null() => {
            return Err(problem(
                "is null, as it is where samples differ; draw a stage with one sample".into(),
            ));
        }
        None => return Err(problem("holds no states; `states = true` makes `mc` give them".into())),
    };
    let spins = letters.len();
    let width = series.width.unwrap_or(letters.len().isqrt());
    if spins % width != 0 || (series.width.is_none() && width * width != spins) {
        return Err(problem(format!("has {spins} spins; set `width` to the number in one row of the image")));
    }
    Ok(Image { width, pixels: letters.bytes().map(|letter| if letter == b'u' { 0 } else { 255 }).collect() })
}
