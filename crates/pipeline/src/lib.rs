//! A pipeline file, read and checked as far as that is possible without expanding a sweep.
//!
//! Reading never stops at an error: what is wrong is noted and left out, so that all errors come at once.

mod check;
mod figure;
mod globals;
mod graph;
mod hints;
mod label;
mod link;
mod number;
mod overrides;
mod own_parameters;
mod paths;
mod pipeline;
mod precision;
mod problem;
mod reals;
mod section;
mod setting;
mod sources;
mod stage;
mod term;
mod tree;
mod usage;

pub use check::Check;
pub use figure::{Chart, ChartAxis, Figure, FigureCall, Series, Style};
pub use globals::Globals;
pub use number::Number;
pub use pipeline::{Pipeline, Request};
pub use precision::{Goal, Precision};
pub use problem::{Located, Problem, Problems, Source, Span};
pub use setting::{MOST_POINTS, Setting, Variable};
pub use stage::{COMMON_KEYS, Case, Cases, StageSpec};
pub use term::Term;
