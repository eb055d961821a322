//! Users' files, read from their bytes: tables from text or Parquet, and arrays from text, `.npy` or IDX.
//!
//! The format is told from the content, never from the name. What could mean two things is an error that names
//! the line and the mend.

mod array;
mod delimited;
mod gzip;
mod idx;
mod npy;
mod number;
mod parquet_table;
mod table;

pub use array::{Place, Row, read_array};
pub use delimited::{DELIMITERS, Dialect};
pub use table::{Frame, FrameColumn, read_table};
