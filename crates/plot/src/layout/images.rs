//! Draws a table of small images, with titles over its columns and beside its rows.

use super::grid::{Grid, Tile};
use crate::color;
use crate::figure::{Image, ImageGrid};
use crate::geometry::Rect;
use crate::scene::{Item, Pen, Raster, Scene};
use crate::text::{Paragraph, TextStyle};

const GAP: f64 = 3.0;
const TITLE_GAP: f64 = 5.0;
/// In ems.
const TITLE_WIDTH: f64 = 10.0;
/// Smaller images are enlarged towards this, since some viewers blur what they enlarge themselves.
const SHARP_PIXELS: usize = 112;

/// In a figure of a given size, the table fills a plot's frame. Otherwise it is about as wide, unless its images
/// would then be too small.
pub fn draw<'a>(grid: &'a ImageGrid, page: &Grid) -> Tile<'a> {
    let style = page.lettering.small;
    let columns = grid.rows.iter().map(Vec::len).max().unwrap_or(0).max(1);
    let share = |length: f64, count: usize| (length + GAP) / count.max(1) as f64 - GAP;
    let side = share(page.frame.width(), columns);
    let side = match page.figure.size {
        // Each needs room for a turned title.
        Some(_) => side.min(share(page.frame.height(), grid.rows.len())).max(style.size),
        None => side.clamp(34.0, 56.0),
    };
    let start = |index: usize| index as f64 * (side + GAP);
    let row_titles: Vec<Scene> = (grid.row_titles.iter().take(grid.rows.len()))
        .map(|title| Paragraph::new(title, style, TITLE_WIDTH * style.size).aligned(1.0))
        .collect();
    let row_height = row_titles.iter().map(|title| title.bounds().height()).fold(side, f64::max);
    let middle = |row: usize| row as f64 * (row_height + GAP) + row_height / 2.0;

    let mut scene = column_titles(&grid.column_titles[..columns.min(grid.column_titles.len())], side, style);
    for (row, title) in row_titles.into_iter().enumerate() {
        scene.add(title.anchored([1.0, 0.5], [-TITLE_GAP, middle(row)]));
    }
    for (row, images) in grid.rows.iter().enumerate() {
        for (column, image) in images.iter().enumerate() {
            let Some(raster) = raster(image) else { continue };
            let pixel = side / raster.width.max(raster.height()) as f64;
            let width = pixel * raster.width as f64;
            let height = pixel * raster.height() as f64;
            let corner = [start(column) + (side - width) / 2.0, middle(row) - height / 2.0];
            let area = Rect::sized(width, height).shifted(corner);
            scene.push(Item::Raster { area, raster });
            scene.outline(area, Pen { color: color::GRAY, width: 0.4, ..Pen::RULE });
        }
    }
    let area = Rect::sized(
        (start(columns) - GAP).max(60.0),
        (grid.rows.len() as f64 * (row_height + GAP) - GAP).max(0.0),
    );
    Tile { scene, area, title: &grid.title }
}

/// Level if all fit their columns, and otherwise all turned.
fn column_titles(titles: &[String], side: f64, style: TextStyle) -> Scene {
    let wrapped = |width| titles.iter().map(move |title| Paragraph::new(title, style, width));
    let drawn: Vec<Scene> = if wrapped(side).all(|title| title.intact) {
        wrapped(side).map(Paragraph::standing).collect()
    } else {
        wrapped(2.0 * TITLE_WIDTH * style.size)
            .map(|title| title.turned().anchored([0.5, 1.0], [0.0, 0.0]))
            .collect()
    };
    let mut scene = Scene::default();
    let mut edge = f64::MIN;
    for (column, title) in drawn.into_iter().enumerate() {
        let bounds = title.bounds();
        let center = (column as f64 * (side + GAP) + side / 2.0).max(edge - bounds.left);
        edge = center + bounds.right + 1.0;
        scene.add(title.shifted([center, 0.0]));
    }
    let descent = scene.bounds().bottom;
    scene.shifted([0.0, -(descent + 2.0).max(4.0)])
}

/// A last row that is incomplete is left out.
fn raster(image: &Image) -> Option<Raster> {
    let height = image.pixels.len().checked_div(image.width).filter(|&height| height > 0)?;
    let zoom = (SHARP_PIXELS / image.width.max(height)).max(1);
    let mut grays = image.pixels.clone();
    grays.sort_unstable();
    grays.dedup();
    let enlarged = |row: &[u8]| {
        let indices = row.iter().map(|gray| grays.partition_point(|other| other < gray) as u8);
        indices.flat_map(|index| std::iter::repeat_n(index, zoom)).collect::<Vec<u8>>().repeat(zoom)
    };
    Some(Raster {
        width: image.width * zoom,
        pixels: image.pixels.chunks_exact(image.width).flat_map(enlarged).collect(),
        palette: grays.iter().map(|&gray| [gray; 3]).collect(),
    })
}
