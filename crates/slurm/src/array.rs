//! A job array's folder: its order and script, and each job's keys, log and report.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use hebbflow_engine::Causes;
use hebbflow_pipeline::Request;
use hebbflow_store::{Build, Key, write_atomically};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const LOG_LINES_SHOWN: usize = 8;

/// What all the jobs of an array are told.
#[derive(Clone, Serialize, Deserialize)]
pub struct Order {
    pub build: Build,
    pub file: PathBuf,
    /// The pipeline, if it has no file.
    pub text: Option<String>,
    pub profile: Option<String>,
    pub sets: Vec<String>,
    pub stages: Vec<String>,
    pub cache: PathBuf,
    pub threads: u16,
    /// In bytes, for models and running cells.
    pub memory: Option<u64>,
    pub failures: Causes,
    /// Until then, a node may not yet see the files that the round was planned from.
    pub visible_by: SystemTime,
}

/// A worker's last act. One that is killed leaves none.
#[derive(Serialize, Deserialize)]
pub enum Report {
    /// All its cells but these are published.
    Finished(Causes),
    /// Its log says why.
    GaveUp,
}

impl Report {
    pub(crate) fn failure(&self, key: &Key) -> Option<String> {
        match self {
            Report::Finished(failures) => failures.get(key).cloned(),
            Report::GaveUp => None,
        }
    }
}

impl Order {
    pub fn request(&self) -> Request {
        Request {
            path: self.file.clone(),
            text: self.text.clone(),
            profile: self.profile.clone(),
            sets: self.sets.clone(),
            ..Default::default()
        }
    }
}

#[derive(Clone)]
pub struct JobArray {
    /// Named as its jobs are in the queue.
    pub(crate) folder: PathBuf,
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let parse = || anyhow::Ok(serde_json::from_slice(&fs::read(path)?)?);
    parse().with_context(|| format!("cannot read {}", path.display()))
}

fn write(path: &Path, value: &impl Serialize) -> Result<()> {
    write_atomically(path, &serde_json::to_vec(value)?, false)
}

impl JobArray {
    pub fn at(folder: PathBuf) -> JobArray {
        JobArray { folder }
    }

    /// In a new folder of `parent`, whose name starts with `prefix`.
    pub(crate) fn create<'a>(
        parent: &Path,
        prefix: &str,
        order: &Order,
        keys: impl Iterator<Item = &'a Vec<Key>>,
    ) -> Result<JobArray> {
        let folder = tempfile::Builder::new().prefix(prefix).tempdir_in(parent);
        let array =
            JobArray::at(folder.with_context(|| format!("cannot write to {}", parent.display()))?.keep());
        write(&array.folder.join("order.json"), order)?;
        keys.enumerate().try_for_each(|(index, keys)| write(&array.file(index, "keys"), keys))?;
        Ok(array)
    }

    pub(crate) fn name(&self) -> String {
        self.folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    fn file(&self, index: usize, extension: &str) -> PathBuf {
        self.folder.join(format!("{index}.{extension}"))
    }

    pub fn order(&self) -> Result<Order> {
        read(&self.folder.join("order.json"))
    }

    pub fn keys(&self, index: usize) -> Result<Vec<Key>> {
        read(&self.file(index, "keys"))
    }

    pub fn set_report(&self, index: usize, report: &Report) -> Result<()> {
        write(&self.file(index, "report"), report)
    }

    pub(crate) fn report(&self, index: usize) -> Option<Report> {
        read(&self.file(index, "report")).ok()
    }

    /// For Slurm's own remarks on all the jobs. It is beside the folder, since Slurm fails a job whose node cannot see
    /// where its output goes, and the folder is only moments old.
    pub(crate) fn remarks(&self) -> PathBuf {
        self.folder.with_extension("out")
    }

    /// What stays only takes up room.
    pub(crate) fn remove(&self) {
        let _ = fs::remove_dir_all(&self.folder);
        let _ = fs::remove_file(self.remarks());
    }

    pub(crate) fn has_log(&self, index: usize) -> bool {
        self.file(index, "log").exists()
    }

    /// Where a job's log is, and how it ends.
    pub(crate) fn describe_log(&self, index: usize) -> String {
        let path = self.file(index, "log");
        let Ok(bytes) = fs::read(&path) else {
            return format!(
                "it left no log at {}, so it never started, or its node cannot see that folder",
                path.display()
            );
        };
        let text = String::from_utf8_lossy(&bytes);
        let lines: Vec<_> = text.lines().collect();
        let last = &lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..];
        format!("its log is {}\n    {}", path.display(), last.join("\n    "))
    }
}
