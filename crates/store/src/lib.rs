//! The cache: keys, immutable Parquet packs, what each pipeline uses, and upkeep. It knows nothing of kinds.

mod cache;
mod census;
mod checkpoints;
mod details;
mod files;
mod gc;
mod history;
mod index;
mod key;
mod pack;
mod pack_file;
mod pack_folder;
mod packing;
mod params_json;
mod roots;
mod staged;
mod summaries;
mod texts;
mod timings;
mod unpacking;
mod writer;

pub use cache::{Build, Cache};
pub use census::{Amount, Census};
pub use checkpoints::{Checkpoints, Clock};
pub use files::{is_partial, write_atomically, write_parts_atomically};
pub use gc::{Collection, Spared};
pub use history::{History, StageHistory};
pub use key::{Key, KeyMap, KeySet};
pub use pack::{FORMAT, Stored};
pub use pack_folder::PackFolder;
pub use params_json::ParamsJson;
pub use roots::{Claim, Variant};
pub use staged::Staged;
pub use timings::{TimedSetting, Timing, Timings};
