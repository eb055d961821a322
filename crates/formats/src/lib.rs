//! Tables and arrays as files. Equal tables give equal bytes.

mod columnar;
mod display;
mod parquet_file;
mod printed;
mod sheet;
mod tensor;
mod text;

pub use display::{readable, readable_values, split_constants, with_error};
pub use parquet_file::{Encoded, Levels, Nesting, ParquetFile, Parts};
pub use printed::Printed;
pub use sheet::Sheet;
pub use tensor::{npy_parts, tensor_to_npy, tensor_to_parquet};
pub use text::json_value;

/// Where a file's bytes go.
pub type Sink<'a> = &'a mut (dyn std::io::Write + Send);
