//! The description of a figure: plain data. A number that is not finite, or not positive on a log
//! axis, is a missing value. Of such a point, only the part of its error bar above zero is drawn.

#[derive(Clone, Debug, Default)]
pub struct Figure {
    /// Filled in row by row, and tagged (a), (b), … when there are several.
    pub panels: Vec<Panel>,
    /// By default up to three.
    pub columns: Option<usize>,
    /// Of the whole, legend included. Without it, plots have a fixed size and the canvas grows round them.
    pub size: Option<Size>,
    pub font: Font,
    /// Of all text, in points. By default labels have 9, and numbers and the legend 8.
    pub font_size: Option<f64>,
    pub legend: LegendPlace,
    /// Plots with equal x axes get one range, and only the lowest in a column labels it.
    pub share_x: bool,
    /// Plots with equal y axes get one range, and only the first in a row labels it.
    pub share_y: bool,
    /// Plots with equal colour axes get one range, and only the last in a row has the bar.
    pub share_color: bool,
}

/// In millimetres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size {
    pub width: f64,
    /// By default what plots of the usual shape need, up to a page.
    pub height: Option<f64>,
}

impl Size {
    /// One column of a journal such as Physical Review.
    pub const COLUMN: Size = Size { width: 86.0, height: None };
    /// Both columns.
    pub const PAGE: Size = Size { width: 178.0, height: None };
    /// The least and the most that a side can be.
    pub const SIDES: [f64; 2] = [25.0, 500.0];
}

impl Figure {
    /// The least and the most that `font_size` can be.
    pub const FONT_SIZES: [f64; 2] = [4.0, 24.0];
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Font {
    #[default]
    Sans,
    Serif,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum LegendPlace {
    /// Inside a plot where that covers nothing, and otherwise below.
    #[default]
    Automatic,
    /// Inside, where it covers least.
    Inside,
    Below,
    None,
}

/// Why a figure cannot be drawn as it was asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Misfit {
    /// Its `size` or `font_size` is beyond the limits.
    OutOfRange,
    /// Its size is too small for panels in so many rows and columns, with their labels and the legend.
    Panels { rows: usize, columns: usize },
    /// The legend must lie inside, and is larger than a plot.
    Legend,
}

#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "a figure has few panels, and most are plots")]
pub enum Panel {
    Plot(Plot),
    Images(ImageGrid),
}

#[derive(Clone, Debug, Default)]
pub struct Plot {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    /// The axis of the colour bar, which [`Map::Heat`] and [`Color::Value`] bring with them.
    pub color: Axis,
    /// Lies under the series, and decides the ranges: lines that leave it are clipped.
    pub map: Option<Map>,
    /// Points are drawn over lines; otherwise later series lie on top. One that would be hidden is drawn wider.
    pub series: Vec<Series>,
    pub marks: Vec<Mark>,
}

/// A known value. Its label stands beside it, or in the legend if there is no room.
#[derive(Clone, Debug)]
pub struct Mark {
    pub label: String,
    pub place: MarkPlace,
}

#[derive(Clone, Copy, Debug)]
pub enum MarkPlace {
    X(f64),
    Y(f64),
    Point([f64; 2]),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Axis {
    pub label: String,
    pub scale: Scale,
    /// Limits, in either order, that clip the data. Without one, that end follows the data.
    pub min: Option<f64>,
    pub max: Option<f64>,
}

impl Axis {
    pub fn linear(label: impl Into<String>) -> Self {
        Self { label: label.into(), ..Self::default() }
    }

    pub fn log(label: impl Into<String>) -> Self {
        Self { scale: Scale::Log, ..Self::linear(label) }
    }

    pub fn within(self, min: f64, max: f64) -> Self {
        Self { min: Some(min), max: Some(max), ..self }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Scale {
    #[default]
    Linear,
    Log,
}

#[derive(Clone, Debug)]
pub struct Series {
    /// Its entry in the legend; none if empty. Series of equal label share an entry, whose key shows a few of
    /// their lines and markers as they are drawn. A series without data keeps its entry.
    pub label: String,
    /// What its colour stands for, as another entry; none if empty.
    pub color_label: String,
    pub color: Color,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Color {
    /// Seven colour-blind-safe colours, which repeat.
    Index(usize),
    /// From 0 to 1 along an ordered ramp.
    Ramp(f64),
    /// The same ramp, at a value of the plot's colour axis.
    Value(f64),
    Black,
    Gray,
}

#[derive(Clone, Debug)]
pub enum Shape {
    /// Six filled markers, then the same six open, and so on round.
    Points {
        points: Vec<Measurement>,
        marker: usize,
    },
    /// Joined in the order given, and broken at missing values.
    Line {
        points: Vec<[f64; 2]>,
        dash: Dash,
    },
    /// A line through the values, over a shade that reaches one error of y to either side.
    Band {
        points: Vec<Measurement>,
        dash: Dash,
    },
    /// A faint upright step between two ends of a line, which jumps somewhere between them.
    Jump {
        ends: [[f64; 2]; 2],
    },
    VerticalLine {
        x: f64,
        dash: Dash,
    },
    HorizontalLine {
        y: f64,
        dash: Dash,
    },
}

/// An error that is zero or missing draws no bar.
#[derive(Clone, Copy, Debug, Default)]
pub struct Measurement {
    pub x: f64,
    pub y: f64,
    pub x_error: f64,
    pub y_error: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Dash {
    #[default]
    Solid,
    Dashed,
    Dotted,
    DashDotted,
}

/// Cells come in any order. Their distinct x and y make the grid, which may be uneven; where it has
/// no cell, it stays white.
#[derive(Clone, Debug)]
pub enum Map {
    Heat(Vec<Cell<f64>>),
    /// A cell's value indexes `names` and picks its colour, so give every panel the same names.
    Regions {
        names: Vec<String>,
        cells: Vec<Cell<usize>>,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Cell<T> {
    pub x: f64,
    pub y: f64,
    pub value: T,
}

#[derive(Clone, Debug, Default)]
pub struct ImageGrid {
    pub title: String,
    pub row_titles: Vec<String>,
    pub column_titles: Vec<String>,
    /// An image without pixels leaves a gap.
    pub rows: Vec<Vec<Image>>,
}

#[derive(Clone, Debug, Default)]
pub struct Image {
    pub width: usize,
    /// Row by row from the top; 0 is black and 255 is white.
    pub pixels: Vec<u8>,
}
