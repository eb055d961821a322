//! The formats. Each draws a scene as it stands and decides nothing.

mod deflate;
mod pdf;
mod pdf_fonts;
mod png;
mod svg;

pub use pdf::pdf;
pub use png::png;
pub use svg::svg;

/// A hundredth of a point is finer than any printer, and further digits only cost bytes.
fn rounded(length: f64) -> f32 {
    ((length * 100.0).round() / 100.0) as f32 + 0.0
}
