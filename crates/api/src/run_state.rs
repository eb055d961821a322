//! What lasts for one run of one pipeline, and no longer.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::{Cancel, File, Result};

/// The files that a run has read, and what its kinds keep. A kind needs no `static`, which the next run of the same
/// process would find out of date.
#[derive(Default)]
pub struct RunState {
    pub cancel: Cancel,
    files: Mutex<BTreeMap<PathBuf, Arc<File>>>,
    kept: Mutex<BTreeMap<TypeId, Arc<dyn Any + Send + Sync>>>,
}

impl RunState {
    pub fn new(cancel: &Cancel) -> RunState {
        RunState { cancel: cancel.clone(), ..Default::default() }
    }

    /// A run reads each path once, so that all its cells see the same bytes. This puts nothing in a key, as
    /// [`crate::Resolver::take_file`] does.
    pub fn file(&self, path: &Path) -> Result<Arc<File>> {
        let mut files = self.files.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = files.get(path) {
            return Ok(Arc::clone(file));
        }
        let file = File::read(path)?;
        files.insert(path.to_owned(), Arc::clone(&file));
        Ok(file)
    }

    /// Of the files that have been read so far.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner).keys().cloned().collect()
    }

    /// The run's one value of this type, which is made on first use and dropped at the run's end. It is for what
    /// saves time, such as a pool of helpers, and must never change a result.
    pub fn kept<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        let value = kept.entry(TypeId::of::<T>()).or_insert_with(|| Arc::new(T::default()));
        Arc::clone(value).downcast().expect("each value is kept under its own type")
    }
}
