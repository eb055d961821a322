//! PNG, of a whole scene and of the rasters inside an SVG.

use super::deflate;
use crate::color::{self, Rgb};
use crate::geometry::{Point, Rect};
use crate::marker;
use crate::scene::{Item, Pen, Raster, SHADE_OPACITY, Scene};
use crate::text::{Text, UNITS_PER_EM};
use png::{ColorType, Info, PixelDimensions, Unit};
use tiny_skia::{FillRule, LineJoin, Paint, Path, PathBuilder, Pixmap, Stroke, StrokeDash, Transform};

const MAX_SIDE: f64 = 8192.0;
const POINTS_PER_METER: f64 = 72.0 / 0.0254;

pub fn png(scene: &Scene, dots_per_inch: u32) -> Vec<u8> {
    let page = scene.bounds();
    let zoom = (f64::from(dots_per_inch.max(1)) / 72.0).min(MAX_SIDE / page.width().max(page.height()));
    let [width, height] = [page.width(), page.height()].map(|side| ((side * zoom).round() as u32).max(1));
    let mut canvas = Canvas { pixmap: Pixmap::new(width, height).expect("the size is bounded"), zoom };
    canvas.pixmap.fill(tiny_skia::Color::WHITE);
    scene.items.iter().for_each(|item| canvas.draw(item));

    let rgb: Vec<Rgb> = canvas.pixmap.pixels().iter().map(|it| [it.red(), it.green(), it.blue()]).collect();
    let per_meter = (zoom * POINTS_PER_METER).round() as u32;
    let mut info = Info::with_size(width, height);
    info.color_type = ColorType::Rgb;
    info.pixel_dims = Some(PixelDimensions { xppu: per_meter, yppu: per_meter, unit: Unit::Meter });
    file(info, &deflate::rows(rgb.as_flattened(), 3 * width as usize))
}

pub fn of_raster(raster: &Raster) -> Vec<u8> {
    let mut info = Info::with_size(raster.width as u32, raster.height() as u32);
    info.color_type = ColorType::Indexed;
    info.palette = Some(raster.palette.as_flattened().into());
    file(info, &raster.deflated())
}

fn file(info: Info, deflated: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    png::Encoder::with_info(&mut bytes, info)
        .and_then(png::Encoder::write_header)
        .and_then(|mut writer| writer.write_chunk(png::chunk::IDAT, deflated).and_then(|()| writer.finish()))
        .expect("an image with pixels can be written to memory");
    bytes
}

struct Canvas {
    pixmap: Pixmap,
    zoom: f64,
}

impl Canvas {
    fn draw(&mut self, item: &Item) {
        match item {
            Item::Lines { lines, pen } => {
                if let Some(path) = traced(lines) {
                    self.stroke(&path, *pen, self.moved_to([0.0, 0.0]));
                }
            }
            Item::Markers { centers, marker, fill, edge } => {
                let pen = Pen { color: *edge, width: marker::EDGE_WIDTH, ..Pen::RULE };
                let outline = marker.outline();
                for &center in centers {
                    self.fill(&outline, *fill, self.moved_to(center));
                    self.stroke(&outline, pen, self.moved_to(center));
                }
            }
            Item::Shade { corners, color } => {
                let mut paint = paint(*color);
                paint.shader.apply_opacity(SHADE_OPACITY);
                if let Some(path) = traced(std::slice::from_ref(corners)) {
                    self.pixmap.fill_path(&path, &paint, FillRule::Winding, self.moved_to([0.0, 0.0]), None);
                }
            }
            Item::Fill { area, color } => {
                self.raster(*area, &Raster { width: 1, pixels: vec![0], palette: vec![*color] });
            }
            Item::Raster { area, raster } => self.raster(*area, raster),
            Item::Text(text) => self.text(text),
        }
    }

    fn moved_to(&self, [x, y]: Point) -> Transform {
        Transform::from_scale(self.zoom as f32, self.zoom as f32).pre_translate(x as f32, y as f32)
    }

    fn fill(&mut self, path: &Path, color: Rgb, transform: Transform) {
        self.pixmap.fill_path(path, &paint(color), FillRule::Winding, transform, None);
    }

    fn stroke(&mut self, path: &Path, pen: Pen, transform: Transform) {
        let dash = StrokeDash::new(pen.dashes().to_vec(), 0.0);
        let stroke =
            Stroke { width: pen.width as f32, line_join: LineJoin::Round, dash, ..Stroke::default() };
        self.pixmap.stroke_path(path, &paint(pen.color), &stroke, transform, None);
    }

    fn text(&mut self, text: &Text) {
        let quarter_turn = Transform::from_row(0.0, -1.0, 1.0, 0.0, 0.0, 0.0);
        let line = self.moved_to(text.origin);
        let line = if text.turned { line.pre_concat(quarter_turn) } else { line };
        for placed in &text.glyphs {
            let scale = (placed.size / UNITS_PER_EM) as f32;
            let [x, y] = placed.offset;
            if let Some(outline) = placed.glyph.outline() {
                self.fill(
                    &outline,
                    color::BLACK,
                    line.pre_translate(x as f32, y as f32).pre_scale(scale, scale),
                );
            }
        }
    }

    /// Each pixel takes the nearest of the raster's.
    fn raster(&mut self, area: Rect, raster: &Raster) {
        let [left, top, right, bottom] =
            [area.left, area.top, area.right, area.bottom].map(|edge| (edge * self.zoom).round() as usize);
        let nearest = |offset: usize, length: usize, count: usize| (2 * offset + 1) * count / (2 * length);
        let stride = 4 * self.pixmap.width() as usize;
        for (y, row) in self.pixmap.data_mut().chunks_mut(stride).skip(top).take(bottom - top).enumerate() {
            let source = &raster.pixels[nearest(y, bottom - top, raster.height()) * raster.width..];
            for (x, pixel) in row.chunks_mut(4).skip(left).take(right - left).enumerate() {
                let index = source[nearest(x, right - left, raster.width)];
                pixel[..3].copy_from_slice(&raster.palette[usize::from(index)]);
            }
        }
    }
}

fn traced(lines: &[Vec<Point>]) -> Option<Path> {
    let mut path = PathBuilder::new();
    for line in lines {
        path.move_to(line[0][0] as f32, line[0][1] as f32);
        line[1..].iter().for_each(|&[x, y]| path.line_to(x as f32, y as f32));
        if line.first() == line.last() {
            path.close();
        }
    }
    path.finish()
}

fn paint([red, green, blue]: Rgb) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, 255);
    paint
}
