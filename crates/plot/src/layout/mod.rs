//! From a figure to a scene. Each part is drawn round its own origin, measured, and then moved into
//! place beside the others.

mod axes;
mod borders;
mod color_bar;
mod frame;
mod grid;
mod images;
mod legend;
mod map;
mod plot;
mod ranges;
mod region_names;
mod series;

use crate::color;
use crate::figure::{Figure, Panel};
use crate::geometry::Rect;
use crate::scene::{Item, Scene};
use grid::{Grid, Tile};
use legend::Legend;

const LABEL_SIZE: f64 = 9.5;
const SMALL_SIZE: f64 = 8.5;
const PAGE_MARGIN: f64 = 4.0;
const LEGEND_GAP: f64 = 9.0;

/// The scene's bounds start at the origin, and are the canvas.
pub fn page(figure: &Figure) -> Scene {
    let grid = Grid::new(figure);
    let mut legend = Legend::default();
    let tiles = figure.panels.iter().enumerate().map(|(index, panel)| match panel {
        Panel::Plot(plot) => {
            let frame = frame::Frame { area: grid.frame, ranges: ranges::of(plot, figure) };
            let scene = plot::draw(plot, &frame, grid.labels(index, plot), &mut legend);
            Tile { scene, area: frame.area, title: &plot.title }
        }
        Panel::Images(images) => images::draw(images, grid.frame),
    });
    let (mut content, frames) = grid.arrange(tiles.collect());

    let bounds = content.bounds();
    let legend = legend.draw(bounds.width());
    // Centred under the frames, unless that would push it past the right edge.
    let center = frames.center()[0].min(bounds.right - legend.bounds().width() / 2.0);
    content.add(legend.anchored([0.5, 0.0], [center, bounds.bottom + LEGEND_GAP]));

    let canvas = content.bounds().grown(PAGE_MARGIN);
    let mut page = Scene::default();
    let area = Rect::sized(canvas.width().ceil(), canvas.height().ceil());
    page.push(Item::Fill { area, color: color::WHITE });
    page.add(content.shifted([-canvas.left, -canvas.top]));
    page
}
