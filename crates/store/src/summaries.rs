//! A pipeline's summaries of its input files: a checksum, then their bytes. Losing them only costs time.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use hebbflow_api::Summaries;

use crate::{Cache, Key, write_atomically};

impl Cache {
    /// Empty if there are none, or they are damaged.
    pub fn summaries(&self, pipeline: &str) -> Summaries {
        let file = fs::read(self.summaries_path(pipeline)).unwrap_or_default();
        file.split_first_chunk()
            .filter(|&(checksum, bytes)| Key(*checksum) == Key::of_bytes(bytes))
            .and_then(|(_, bytes)| Summaries::from_saved(bytes))
            .unwrap_or_default()
    }

    pub fn set_summaries(&self, pipeline: &str, summaries: &Summaries) -> Result<()> {
        let Some(bytes) = summaries.to_save() else { return Ok(()) };
        let file = [&Key::of_bytes(&bytes).0[..], &bytes].concat();
        write_atomically(&self.summaries_path(pipeline), &file, false)
    }

    fn summaries_path(&self, pipeline: &str) -> PathBuf {
        self.history_path(pipeline).with_extension("summaries")
    }
}
