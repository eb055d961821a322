//! PDF: one page, with no date and no random id.

use super::pdf_fonts::Fonts;
use super::{deflate, rounded};
use crate::color::{self, Rgb};
use crate::geometry::{Point, Rect};
use crate::marker;
use crate::scene::{Item, Pen, Raster, SHADE_OPACITY, Scene};
use crate::text::Text;
use pdf_writer::types::{LineJoinStyle, Predictor};
use pdf_writer::{Content, Filter, Finish, Name, Pdf, Ref, Str};
use tiny_skia::{Path, PathSegment};

const SHADE_STATE: Name = Name(b"Shade");

pub fn pdf(scene: &Scene) -> Vec<u8> {
    let canvas = scene.bounds();
    let mut page =
        Page { content: Content::new(), fonts: Fonts::default(), rasters: Vec::new(), has_shade: false };
    // The scene's y grows downward.
    page.content.transform([1.0, 0.0, 0.0, -1.0, 0.0, rounded(canvas.bottom)]);
    page.content.set_line_join(LineJoinStyle::RoundJoin);
    scene.items.iter().for_each(|item| page.draw(item));

    let mut pdf = Pdf::new();
    pdf.set_version(1, 4);
    let mut ids = Ref::new(1);
    let [catalog, tree, leaf, content] = std::array::from_fn(|_| ids.bump());
    pdf.catalog(catalog).pages(tree);
    pdf.pages(tree).kids([leaf]).count(1);
    pdf.stream(content, &deflate::bytes(&page.content.finish())).filter(Filter::FlateDecode);
    let fonts = page.fonts.embed(&mut pdf, &mut ids);
    let images: Vec<Ref> = page.rasters.iter().map(|raster| embed(raster, &mut pdf, ids.bump())).collect();

    // Some journals refuse transparency, so only a page with a band declares it.
    let shade = page.has_shade.then(|| ids.bump());
    if let Some(shade) = shade {
        pdf.ext_graphics(shade).non_stroking_alpha(SHADE_OPACITY);
    }

    let mut leaf = pdf.page(leaf);
    let media = pdf_writer::Rect::new(0.0, 0.0, rounded(canvas.right), rounded(canvas.bottom));
    leaf.parent(tree).media_box(media).contents(content);
    let mut resources = leaf.resources();
    resources.fonts().pairs(fonts);
    resources.ext_g_states().pairs(shade.map(|id| (SHADE_STATE, id)));
    let mut objects = resources.x_objects();
    for (index, image) in images.into_iter().enumerate() {
        objects.pair(Name(image_name(index).as_bytes()), image);
    }
    objects.finish();
    resources.finish();
    leaf.finish();
    pdf.finish()
}

struct Page<'a> {
    content: Content,
    fonts: Fonts,
    rasters: Vec<&'a Raster>,
    has_shade: bool,
}

impl<'a> Page<'a> {
    fn draw(&mut self, item: &'a Item) {
        match item {
            Item::Lines { lines, pen } => {
                self.set_pen(*pen);
                lines.iter().for_each(|line| self.trace(line));
                self.content.stroke();
            }
            Item::Markers { centers, marker, fill, edge } => {
                self.set_pen(Pen { color: *edge, width: marker::EDGE_WIDTH, ..Pen::RULE });
                self.set_fill(*fill);
                let outline = marker.outline();
                centers.iter().for_each(|&center| self.stamp(&outline, center));
            }
            Item::Shade { corners, color } => {
                self.has_shade = true;
                self.content.save_state().set_parameters(SHADE_STATE);
                self.set_fill(*color);
                self.trace(corners);
                self.content.fill_nonzero().restore_state();
            }
            Item::Fill { area, color } => {
                self.set_fill(*color);
                let [x, y, width, height] = [area.left, area.top, area.width(), area.height()].map(rounded);
                self.content.rect(x, y, width, height).fill_nonzero();
            }
            Item::Raster { area, raster } => self.raster(*area, raster),
            Item::Text(text) => self.text(text),
        }
    }

    fn trace(&mut self, line: &[Point]) {
        self.content.move_to(rounded(line[0][0]), rounded(line[0][1]));
        for &[x, y] in &line[1..] {
            self.content.line_to(rounded(x), rounded(y));
        }
        if line.first() == line.last() {
            self.content.close_path();
        }
    }

    fn set_pen(&mut self, pen: Pen) {
        let [red, green, blue] = channels(pen.color);
        self.content.set_stroke_rgb(red, green, blue).set_line_width(rounded(pen.width));
        self.content.set_dash_pattern(pen.dashes().iter().copied(), 0.0);
    }

    fn set_fill(&mut self, color: Rgb) {
        let [red, green, blue] = channels(color);
        self.content.set_fill_rgb(red, green, blue);
    }

    /// The outline keeps its own origin, so that its repeats compress to almost nothing.
    fn stamp(&mut self, outline: &Path, [x, y]: Point) {
        let content = self.content.save_state().transform([1.0, 0.0, 0.0, 1.0, rounded(x), rounded(y)]);
        for segment in outline.segments() {
            match segment {
                PathSegment::MoveTo(to) => content.move_to(to.x, to.y),
                PathSegment::LineTo(to) => content.line_to(to.x, to.y),
                PathSegment::CubicTo(a, b, to) => content.cubic_to(a.x, a.y, b.x, b.y, to.x, to.y),
                PathSegment::QuadTo(..) => unreachable!("markers are made of lines and cubics"),
                PathSegment::Close => content.close_path(),
            };
        }
        content.fill_nonzero_and_stroke().restore_state();
    }

    fn raster(&mut self, area: Rect, raster: &'a Raster) {
        let matrix = [area.width(), 0.0, 0.0, -area.height(), area.left, area.bottom].map(rounded);
        let name = image_name(self.rasters.len());
        self.content.save_state().transform(matrix).x_object(Name(name.as_bytes())).restore_state();
        self.rasters.push(raster);
    }

    fn text(&mut self, text: &Text) {
        self.set_fill(color::BLACK);
        self.content.begin_text();
        let mut font = None;
        for placed in &text.glyphs {
            let (name, code) = self.fonts.encode(placed.glyph);
            if font.replace((name, placed.size)) != Some((name, placed.size)) {
                self.content.set_font(name, rounded(placed.size));
            }
            let [x, y] = text.origin;
            let [along, down] = placed.offset;
            let matrix = if text.turned {
                [0.0, -1.0, -1.0, 0.0, x + down, y - along]
            } else {
                [1.0, 0.0, 0.0, -1.0, x + along, y + down]
            };
            self.content.set_text_matrix(matrix.map(rounded)).show(Str(&code.to_be_bytes()));
        }
        self.content.end_text();
    }
}

fn embed(raster: &Raster, pdf: &mut Pdf, id: Ref) -> Ref {
    let data = raster.deflated();
    let mut image = pdf.image_xobject(id, &data);
    image.filter(Filter::FlateDecode);
    image.decode_parms().predictor(Predictor::PngOptimum).columns(raster.width as i32);
    image.width(raster.width as i32).height(raster.height() as i32).bits_per_component(8);
    image.color_space().indexed(
        Name(b"DeviceRGB"),
        raster.palette.len() as i32 - 1,
        raster.palette.as_flattened(),
    );
    id
}

fn image_name(index: usize) -> String {
    format!("I{index}")
}

/// Three places tell all 256 levels apart.
fn channels(color: Rgb) -> [f32; 3] {
    color.map(|channel| (f32::from(channel) / 0.255).round() / 1000.0)
}
