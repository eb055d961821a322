//! From a label's markup to measured glyphs.

mod commands;
mod font;
mod line;
mod markup;
mod node;
mod paragraph;

pub use commands::{command_names, symbols};
pub use font::{Face, Glyph, TextStyle, UNITS_PER_EM};
pub use line::Text;
pub use markup::{Mistake, check, escape};
pub use paragraph::Paragraph;
