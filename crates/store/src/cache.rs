use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::{History, Key, Shelf, write_atomically};

/// A cache folder. Nothing is created until something is written.
pub struct Cache {
    pub folder: PathBuf,
    pub cells: Shelf,
    /// Datasets and couplings, apart from the cells because they are large and seldom read.
    pub models: Shelf,
}

impl Cache {
    pub fn at(folder: &Path) -> Cache {
        Cache {
            folder: folder.to_owned(),
            cells: Shelf::new(folder.join("packs")),
            models: Shelf::new(folder.join("models")),
        }
    }

    pub fn publish(&self) {
        self.cells.publish();
        self.models.publish();
    }

    pub fn seal(&self) -> Result<()> {
        self.cells.seal().and(self.models.seal())
    }

    fn history_path(&self, pipeline: &str) -> PathBuf {
        self.folder.join("pipelines").join(format!("{}.json", Key::of_bytes(pipeline.as_bytes())))
    }

    /// Empty if there is none, or it is damaged.
    pub fn history(&self, pipeline: &str) -> History {
        fs::read(self.history_path(pipeline))
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default()
    }

    pub fn set_history(&self, pipeline: &str, history: &History) -> Result<()> {
        write_atomically(&self.history_path(pipeline), &serde_json::to_vec(history)?, false)
    }
}
