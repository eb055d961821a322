//! Users' files, read from their bytes: text, Parquet, `.npy`, `.npz` or IDX, as a table or as rows of numbers.
//!
//! The format is told from the content, never from the name. What could mean two things is an error that names
//! the line and the key that settles it.

mod array;
mod arrow_values;
mod dialect;
mod gzip;
mod heading;
mod idx;
mod npy;
mod npz;
mod number;
mod parquet_table;
mod source;
mod suspects;
mod table;
mod text;

pub use array::{ArrayForm, Entries, Row, RowsAre, read_array, read_labels, seconds_to_read_array};
pub use dialect::{DELIMITERS, Dialect, Place};
pub use table::{Flaw, Frame, FrameColumn, read_columns, read_table};
