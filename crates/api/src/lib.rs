//! What a kind of stage is, and the values, expressions and tables that kinds and the engine exchange.

mod about;
mod cancel;
mod entries;
mod expression;
mod file;
mod heading;
mod maker;
mod model;
mod output;
mod param;
mod path;
mod point_memo;
mod resolver;
mod run_state;
mod stage;
mod suggest;
mod summaries;
mod table;
mod tensor;
mod value;

pub use about::{About, Code, Reads};
pub use anyhow::{Result, anyhow, bail};
pub use cancel::{Cancel, Cancelled, Stop};
pub use entries::{Entries, Entry, PlainNumber, PlainRow};
pub use expression::{Expression, Function, Graph, Input, Operator, Overflow, Program, Slope, Step};
pub use file::File;
pub use hebbflow_errors as errors;
pub use hebbflow_errors::Measurement;
pub use maker::{Described, Maker};
pub use model::{Declared, Model};
pub use output::{Array, Attachments, Output, WrittenFile, fetching, numbers_named};
pub use param::{Interval, Param, Type};
pub use path::placeholders;
pub use point_memo::PointMemo;
pub use resolver::{Escalation, Facts, Invalid, Resolved, Resolver};
pub use run_state::RunState;
pub use stage::{Cell, Checkpoint, Cost, Kind, Needs, Params, Review, Search, Shape, Stage};
pub use suggest::{nearest, unknown};
pub use summaries::Summaries;
pub use table::{
    BriefErrors, COUNT, Classes, Column, ColumnBuilder, Disorder, Error, Errors, ErrorsBuilder, GROUP,
    GivenColumn, Lists, Noise, Origins, PART, ROW, Role, SAMPLE, STATUS, THINNED, Table, Values,
    ValuesBuilder, compare_rows, own_draw, sorting,
};
pub use tensor::{Numbers, Tensor};
pub use value::{Name, Record, Value, intern, number_text, round_to_digits, same_name, tidy};
