//! Draws a plain description of a figure as SVG, PDF and PNG. Nothing here knows of pipelines.
//!
//! ```
//! use hebbflow_plot::{Axis, Color, Dash, Figure, Panel, Plot, Series, Shape};
//!
//! let theory = Series {
//!     label: "theory".into(),
//!     color_label: String::new(),
//!     color: Color::Index(0),
//!     shape: Shape::Line { points: vec![[0.0, 1.0], [0.5, 0.96], [1.0, 0.0]], dash: Dash::Solid },
//! };
//! let (x, y) = (Axis::linear("$T$"), Axis::linear("$m_{σ}$"));
//! let plot = Plot { x, y, series: vec![theory], ..Plot::default() };
//! let drawing = Figure { panels: vec![Panel::Plot(plot)], ..Figure::default() }.draw().unwrap();
//! assert!(drawing.svg().starts_with("<svg"));
//! ```
//!
//! Every label is Unicode text with a little markup:
//!
//! | markup | gives |
//! |---|---|
//! | `$\alpha_c \sim N^{-1}$` | a formula, with TeX's common commands: [`command_names`] |
//! | `_{σ}`, `^{−4}` | a subscript, a superscript, in a formula or outside; one after the other, they stack |
//! | `ρ` then U+0304 | a bar, or any other combining accent, centred on its letter |
//! | `\$` | the character itself; [`escape`] does this to a whole text |
//!
//! Any label can be drawn, and [`check`] finds what is wrong with one. Labels are measured before they are placed,
//! so text is never cut off. Equal figures give equal bytes.

mod axis;
mod color;
mod figure;
mod geometry;
mod layout;
mod marker;
mod output;
mod scene;
mod text;

pub use figure::{
    Axis, Cell, Color, Dash, Figure, Font, Image, ImageGrid, LegendPlace, Map, Mark, MarkPlace, Measurement,
    Misfit, Panel, Plot, Scale, Series, Shape, Size,
};
pub use geometry::Rect;
pub use text::{Mistake, check, command_names, escape, symbols};

impl Figure {
    /// Lays the figure out once, for any number of formats.
    pub fn draw(&self) -> Result<Drawing, Misfit> {
        Ok(Drawing { scene: layout::page(self)? })
    }
}

/// A figure that has been laid out. Lengths are in points, from the top left corner.
pub struct Drawing {
    scene: scene::Scene,
}

impl Drawing {
    /// An `<svg>` element that needs no font. It serves as a file, and inline in HTML any number of times.
    pub fn svg(&self) -> String {
        output::svg(&self.scene)
    }

    /// One page, with its fonts embedded and its text searchable.
    pub fn pdf(&self) -> Vec<u8> {
        output::pdf(&self.scene)
    }

    /// The resolution is lowered where the longer side would pass 8192 pixels.
    pub fn png(&self, dots_per_inch: u32) -> Vec<u8> {
        output::png(&self.scene, dots_per_inch)
    }

    pub fn canvas(&self) -> Rect {
        self.scene.bounds()
    }

    /// Each line of text, without markup, and the box that it fills.
    pub fn texts(&self) -> impl Iterator<Item = (&str, Rect)> {
        self.scene.texts().map(|text| (text.plain.as_str(), text.bounds()))
    }
}
