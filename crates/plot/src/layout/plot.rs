//! Stacks the layers of one plot.

use super::frame::Frame;
use super::grid::Labels;
use super::legend::{Legend, Symbol};
use super::{axes, borders, color_bar, map, region_names, series};
use crate::color;
use crate::figure::{Map, Plot, Shape};
use crate::scene::{Item, Scene};

pub fn draw(plot: &Plot, frame: &Frame, labels: Labels, legend: &mut Legend) -> Scene {
    let (mut data, mut points) = (Scene::default(), Scene::default());
    for series in &plot.series {
        let color = frame.rgb(series.color, plot);
        let layer = if matches!(series.shape, Shape::Points { .. }) { &mut points } else { &mut data };
        layer.add(series::draw(&series.shape, color, frame));
        legend.insert(&series.label, color, Symbol::of(&series.shape));
    }
    let lines = borders::segments(&data);
    data.add(points);

    let mut scene = Scene::default();
    if let Some(map) = &plot.map
        && let Some((area, raster)) = map::paint(map, frame, &lines)
    {
        let mut written = Scene::default();
        if let Map::Regions { names, .. } = map {
            let floor = region_names::Floor::new(area, &raster, &data);
            for (region, name) in names.iter().enumerate() {
                match floor.write(name, region) {
                    Some(text) => written.add(text),
                    None => legend.insert(name, color::region(region), Symbol::PATCH),
                }
            }
        }
        scene.push(Item::Raster { area, raster });
        scene.add(written);
    }
    scene.add(axes::draw(plot, frame, labels));
    if plot.has_heat_map() {
        scene.add(series::halo(&data));
    }
    scene.add(data);
    if let Some(ramp_end) = plot.ramp_end().filter(|_| labels.color) {
        scene.add(color_bar::draw(&plot.color.label, frame, ramp_end));
    }
    scene
}
