//! The cache: keys, immutable Parquet packs, and what each pipeline last used. It knows nothing of kinds.

mod cache;
mod files;
mod history;
mod key;
mod pack;
mod shelf;
mod writer;

pub use cache::Cache;
pub use files::write_atomically;
pub use history::{History, StageHistory};
pub use key::{Key, KeyMap, KeySet};
pub use pack::{FORMAT, Stored};
pub use shelf::Shelf;
