//! Stacks the layers of one plot.

use super::frame::Frame;
use super::grid::Labels;
use super::hiding::{Depths, covered_pieces};
use super::key::Sample;
use super::legend::Request;
use super::occupancy::Occupancy;
use super::series::Look;
use super::{axes, borders, color_bar, map, marks, region_names, series};
use crate::color;
use crate::figure::{Map, Plot, Shape};
use crate::scene::{Item, Scene};
use std::cmp::Reverse;

pub struct DrawnPlot {
    pub scene: Scene,
    /// What it asks of the legend.
    pub entries: Vec<Request>,
    /// All that a legend should not cover, but for the map.
    pub occupancy: Occupancy,
}

pub fn draw(plot: &Plot, frame: &Frame, labels: Labels, depths: &Depths) -> DrawnPlot {
    let mut entries = Vec::new();
    let mut layers = Vec::new();
    for series in &plot.series {
        let look = Look { color: frame.rgb(series.color, plot), depth: depths.of_series(series) };
        let samples = look.samples(&series.shape);
        entries.push(Request {
            label: series.color_label.clone(),
            color: Some(series.color),
            samples: samples.clone(),
        });
        entries.push(Request { label: series.label.clone(), color: None, samples });
        let is_points = matches!(series.shape, Shape::Points { .. });
        layers.push((is_points, Reverse(look.depth), series::draw(&series.shape, look, frame)));
    }
    for (series, piece) in covered_pieces(plot, frame, depths) {
        let Shape::Line { dash, .. } = series.shape else { continue };
        let pen = Look { color: frame.rgb(series.color, plot), depth: 0 }.pen(dash);
        layers.push((false, Reverse(0), Scene { items: vec![Item::Lines { lines: vec![piece], pen }] }));
    }
    layers.sort_by_key(|(is_points, depth, _)| (*is_points, *depth));
    let mut lines = Vec::new();
    let mut data = Scene::default();
    for (is_points, _, layer) in layers {
        if !is_points {
            lines.extend(borders::segments(&layer));
        }
        data.add(layer);
    }
    let (mut ink, mut words, unplaced) = marks::draw(plot, frame, &data);
    entries.extend(unplaced);
    ink.add(data);

    let mut scene = Scene::default();
    if let Some(map) = &plot.map
        && let Some((area, raster)) = map::paint(map, frame, &lines)
    {
        if let Map::Regions { names, .. } = map {
            let floor = region_names::Floor::new(&raster, &Occupancy::new(area, [&ink, &words]));
            for (region, name) in names.iter().enumerate() {
                let samples = vec![Sample::Patch(color::region(region))];
                match floor.write(name, region, frame.lettering) {
                    Some(text) => words.add(text),
                    None => entries.push(Request { label: name.clone(), color: None, samples }),
                }
            }
        }
        scene.push(Item::Raster { area, raster });
    }
    let occupancy = Occupancy::new(frame.area, [&ink, &words]);
    scene.add(words);
    scene.add(axes::draw(plot, frame, labels));
    if plot.has_heat_map() {
        scene.add(series::halo(&ink));
    }
    scene.add(ink);
    if let Some(ramp_end) = plot.ramp_end().filter(|_| labels.color) {
        scene.add(color_bar::draw(&plot.color.label, frame, ramp_end));
    }
    DrawnPlot { scene, entries, occupancy }
}
