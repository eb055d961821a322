//! What a kind of stage is, and the values, expressions and tables that kinds and the engine exchange.

mod about;
mod expression;
mod output;
mod param;
mod resample;
mod resolver;
mod stage;
mod suggest;
mod table;
mod value;

pub use about::{About, Code, Reads};
pub use anyhow::{Result, anyhow, bail};
pub use expression::{Expression, Operator};
pub use output::{Array, Entry, Output};
pub use param::{Interval, Param, Type};
pub use resample::{Measurement, REPLICATES, Resampler, spread};
pub use resolver::{Facts, Invalid, Resolved, Resolver};
pub use stage::{Cell, Checkpoint, Cost, Kind, Model, Params, Search, Shape, Stage};
pub use suggest::{nearest, unknown};
pub use table::{Column, PART, Role, SAMPLE, STATUS, Table};
pub use value::{Name, Record, Value, intern, round_to_digits, tidy};
