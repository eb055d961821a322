//! From a label's markup to measured glyphs.

mod font;
mod line;
mod markup;
mod paragraph;

pub use font::{CAP_HEIGHT, Face, Glyph, UNITS_PER_EM};
pub use line::Text;
pub use markup::escape;
pub use paragraph::Paragraph;
