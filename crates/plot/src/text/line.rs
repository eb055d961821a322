//! Sets one line of text.

use super::font::{Face, Glyph};
use super::markup::{self, Node};
use crate::geometry::{Point, Rect};

const SCRIPT_SIZE: f64 = 0.72;
const SUPERSCRIPT_RISE: f64 = 0.4;
const SUBSCRIPT_DROP: f64 = 0.18;
/// A subscript makes way for a superscript over it.
const STACKED_DROP: f64 = 0.27;
const ACCENT_GAP: f64 = 0.09;

#[derive(Default)]
pub struct Text {
    /// For screen readers and searches.
    pub plain: String,
    pub glyphs: Vec<PlacedGlyph>,
    /// The start of the baseline, on the page.
    pub origin: Point,
    /// Whether it reads from bottom to top.
    pub turned: bool,
    /// The length of the baseline. Digits line up by this, and not by their ink.
    pub advance: f64,
    /// Relative to the origin, before turning.
    ink: Option<Rect>,
}

pub struct PlacedGlyph {
    pub glyph: Glyph,
    /// Relative to the text's origin, before turning.
    pub offset: Point,
    pub size: f64,
}

impl Text {
    pub fn new(label: &str, size: f64) -> Self {
        Self::from_nodes(&markup::parse(label), size)
    }

    pub(super) fn from_nodes(nodes: &[Node], size: f64) -> Self {
        let mut text = Self::default();
        text.advance = text.set(nodes, [0.0, 0.0], size);
        text
    }

    pub fn at(self, origin: Point) -> Self {
        Self { origin, ..self }
    }

    /// The box round the ink.
    pub fn bounds(&self) -> Rect {
        let ink = self.ink.unwrap_or_default();
        let turned = Rect { left: ink.top, top: -ink.right, right: ink.bottom, bottom: -ink.left };
        if self.turned { turned } else { ink }.shifted(self.origin)
    }

    /// Returns the x at which the nodes end.
    fn set(&mut self, nodes: &[Node], [mut x, y]: Point, size: f64) -> f64 {
        let mut previous: Option<Glyph> = None;
        for node in nodes {
            match node {
                Node::Letter { character, face, accents } => {
                    let glyph = Glyph::find(*character, *face);
                    x += size * previous.map_or(0.0, |previous| spacing(previous, glyph));
                    self.plain.push(*character);
                    self.plain.extend(accents);
                    self.place(glyph, [x, y], size);
                    self.place_accents(accents, glyph, [x, y], size);
                    x += size * glyph.advance();
                    previous = Some(glyph);
                }
                Node::Scripts { below, above } => {
                    let drop = if above.is_empty() { SUBSCRIPT_DROP } else { STACKED_DROP };
                    let lean = previous.take().map_or(0.0, overhang) + 0.03;
                    let below_end = self.set_script('_', below, [x, y + size * drop], size);
                    let raised = [x + size * lean, y - size * SUPERSCRIPT_RISE];
                    x = below_end.max(self.set_script('^', above, raised, size));
                }
            }
        }
        x
    }

    fn set_script(&mut self, sign: char, nodes: &[Node], start: Point, size: f64) -> f64 {
        self.plain.extend((!nodes.is_empty()).then_some(sign));
        self.set(nodes, start, size * SCRIPT_SIZE)
    }

    /// The font's own accents suit only a lower-case letter of average width, so go by the ink.
    fn place_accents(&mut self, accents: &[char], base: Glyph, [x, y]: Point, size: f64) {
        let base_ink = base.ink().unwrap_or_default();
        let [middle_x, middle_y] = base_ink.center();
        let mut top = base_ink.top;
        for &accent in accents {
            let glyph = Glyph::find(accent, Face::Upright);
            let ink = glyph.ink().unwrap_or_default();
            let bottom = top - ACCENT_GAP;
            let center = middle_x + base.face.slant() * (middle_y - bottom);
            self.place(
                glyph,
                [x + size * (center - ink.center()[0]), y + size * (bottom - ink.bottom)],
                size,
            );
            top = bottom - ink.height();
        }
    }

    fn place(&mut self, glyph: Glyph, offset: Point, size: f64) {
        if let Some(Rect { left, top, right, bottom }) = glyph.ink() {
            let ink = Rect { left: left * size, top: top * size, right: right * size, bottom: bottom * size };
            self.ink = self.ink.into_iter().chain([ink.shifted(offset)]).reduce(Rect::union);
            self.glyphs.push(PlacedGlyph { glyph, offset, size });
        }
    }
}

fn spacing(previous: Glyph, next: Glyph) -> f64 {
    if previous.face == next.face { previous.kerning(next) } else { overhang(previous) }
}

/// How far a leaning letter reaches past its advance.
fn overhang(glyph: Glyph) -> f64 {
    glyph.ink().map_or(0.0, |ink| (ink.right - glyph.advance()).max(0.0))
}
