//! A figure's files, whether hebbflow draws it or a user's function does.

use std::collections::BTreeSet;
use std::sync::Arc;

use hebbflow_api::File;
use hebbflow_pipeline::{Figure, FigureCall, Pipeline, Problem, Problems};
use hebbflow_plot::Font;
use hebbflow_report::Means;
use hebbflow_stages::{Canvas, Painter};

use super::folder::ResultFile;

const DOTS_PER_INCH: u32 = 200;
/// By one figure's function.
const MOST_LINES_SAID: usize = 20;

fn formats(png: bool) -> Vec<&'static str> {
    ["svg", "pdf"].into_iter().chain(png.then_some("png")).collect()
}

/// The SVG is first.
pub fn file_names(figure: &Figure, png: bool) -> Vec<String> {
    formats(png).into_iter().map(|format| format!("{}.{format}", figure.name)).collect()
}

/// What can be told of the figures' functions before any cell is computed.
pub fn check_calls(pipeline: &Pipeline) -> Result<(), Problems> {
    let calls = pipeline.figures.iter().filter_map(|figure| figure.call.as_ref());
    Problems(calls.filter_map(|call| painter(call).err()).collect()).into_result()
}

/// The files of the figures' functions.
pub fn scripts(pipeline: &Pipeline) -> impl Iterator<Item = Arc<File>> {
    let calls = pipeline.figures.iter().filter_map(|figure| figure.call.as_ref());
    calls.filter_map(|call| pipeline.run.file(&painter(call).ok()?.file?).ok())
}

/// None if a table that it reads is not there.
pub fn files(
    pipeline: &Pipeline,
    figure: &Figure,
    means: &[Option<Means>],
    png: bool,
    warnings: &mut Vec<String>,
) -> Result<Vec<ResultFile>, Problem> {
    let contents = match &figure.call {
        Some(call) => painted(pipeline, figure, call, means, png, warnings)?,
        None => hebbflow_report::draw(pipeline, figure, means, warnings)?.map(|drawing| {
            let vectors = [drawing.svg().into_bytes(), drawing.pdf()];
            vectors.into_iter().chain(png.then(|| drawing.png(DOTS_PER_INCH))).collect()
        }),
    };
    Ok(file_names(figure, png).into_iter().zip(contents.unwrap_or_default()).collect())
}

fn painter(call: &FigureCall) -> Result<Painter, Problem> {
    let span = &call.function.span;
    Painter::new(&call.function.value, call.interpreter.as_deref(), span.folder())
        .map_err(|error| span.problem(format!("{error:#}")))
}

fn painted(
    pipeline: &Pipeline,
    figure: &Figure,
    call: &FigureCall,
    means: &[Option<Means>],
    png: bool,
    warnings: &mut Vec<String>,
) -> Result<Option<Vec<Vec<u8>>>, Problem> {
    let mut tables = Vec::new();
    for input in &call.inputs {
        let Some(means) = &means[input.value] else { return Ok(None) };
        tables.push((pipeline.stages[input.value].name, &*means.table));
    }
    let size = figure.size.as_ref().map(|size| size.value);
    let canvas = Canvas {
        width: size.map(|size| size.width),
        height: size.and_then(|size| size.height),
        has_serifs: figure.font == Font::Serif,
        font_size: figure.font_size,
        dots_per_inch: DOTS_PER_INCH,
        formats: formats(png),
    };
    let painting = painter(call)?.draw(&tables, &canvas, &pipeline.run);
    let painting = painting.map_err(|error| call.function.span.problem(format!("{error:#}")))?;
    let mut seen = BTreeSet::new();
    let lines =
        painting.messages.lines().map(str::trim).filter(|line| !line.is_empty() && seen.insert(*line));
    warnings
        .extend(lines.take(MOST_LINES_SAID).map(|line| format!("the figure `{}` said: {line}", figure.name)));
    Ok(Some(painting.formats))
}
