//! Tables as files. Equal tables give equal bytes.

mod display;
mod sheet;
mod write;

pub use display::{readable, with_error};
pub use sheet::Sheet;
pub use write::json_value;
