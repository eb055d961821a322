//! The files in which a program leaves the arrays of a model.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::Context;
use hebbflow_api::{File, Name, Output, Params, Result, anyhow};
use hebbflow_files::Dialect;
use tempfile::TempDir;

use crate::made::{Grid, Makes};

/// For one cell.
pub struct Arrays {
    makes: Makes,
    folder: TempDir,
}

impl Arrays {
    pub fn new(makes: Makes, scratch: &Path) -> Result<Arrays> {
        Ok(Arrays { makes, folder: tempfile::tempdir_in(scratch)? })
    }

    /// They end in `.npy`, since `numpy.save` would add that. A file's format is told from its content.
    fn paths(&self) -> impl Iterator<Item = (Name, PathBuf)> {
        self.makes.names().into_iter().map(|name| (name, self.folder.path().join(format!("{name}.npy"))))
    }

    /// By the arrays' names, with no file at any of them: a script may be started more than once for a cell.
    pub fn cleared_paths(&self) -> io::Result<serde_json::Value> {
        self.paths().filter(|(_, path)| path.exists()).try_for_each(|(_, path)| fs::remove_file(path))?;
        Ok(self.paths().map(|(name, path)| (name, path.display().to_string())).collect())
    }

    pub fn output(&self, params: &Params) -> Result<Output> {
        let mut given = BTreeMap::new();
        for (name, path) in self.paths().filter(|(_, path)| path.exists()) {
            // The path differs from run to run, and means nothing to the user.
            let file = File::read(&path).map_err(|error| anyhow!("`{name}`: {}", error.root_cause()))?;
            // Only edges have names, and those may say which end is which.
            let has_header =
                name.ends_with("edges") && file.bytes.first().is_some_and(u8::is_ascii_alphabetic);
            let dialect =
                Dialect { header: Some(has_header), leave_out: Some(Vec::new()), ..Default::default() };
            given.insert(name, Grid::read(&file.bytes, &dialect).with_context(|| format!("`{name}`"))?);
        }
        self.makes.output(params, given)
    }
}
