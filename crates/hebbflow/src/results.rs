//! The results folder. A list in it says which files hebbflow wrote, and for which pipeline; no others are touched.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use hebbflow_store::{is_partial, write_atomically};

const LIST: &str = ".hebbflow-files";

pub struct ResultsFolder {
    path: PathBuf,
    pipeline: String,
    /// Each file's pipeline.
    owners: BTreeMap<String, String>,
}

fn read_list(folder: &Path) -> BTreeMap<String, String> {
    let list = fs::read_to_string(folder.join(LIST)).unwrap_or_default();
    let is_plain = |name: &str| Path::new(name).file_name() == Some(name.as_ref());
    let entries = list.lines().filter_map(|line| line.split_once('\t')).filter(|(name, _)| is_plain(name));
    entries.map(|(name, owner)| (name.to_owned(), owner.to_owned())).collect()
}

/// The files there that hebbflow wrote; all of them if the folder was copied without its list.
pub fn files_in(folder: &Path) -> Result<Vec<String>> {
    let (owners, mut names) = (read_list(folder), Vec::new());
    for entry in fs::read_dir(folder)? {
        names.extend(entry?.file_name().into_string());
    }
    names.retain(|name| owners.is_empty() || owners.contains_key(name));
    Ok(names)
}

impl ResultsFolder {
    /// Fails now, rather than after the work, if the folder cannot be written or one of `names` is somebody else's.
    pub fn open(path: PathBuf, pipeline: &str, names: &[String]) -> Result<ResultsFolder> {
        fs::create_dir_all(&path).and_then(|()| tempfile::tempfile_in(&path)).with_context(|| {
            format!("cannot write to the results folder {}; choose another with --out", path.display())
        })?;
        // Seen before the list is read, since a run alongside lists its files before it writes them.
        let present: Vec<_> =
            names.iter().filter(|name| path.join(name).symlink_metadata().is_ok()).collect();
        let owners = read_list(&path);
        if let Some(name) = present.into_iter().find(|name| !owners.contains_key(*name)) {
            bail!(
                "{} is there already, and hebbflow did not write it; move it, or choose another folder with --out",
                path.join(name).display()
            );
        }
        Ok(ResultsFolder { path, pipeline: pipeline.replace(char::is_control, " "), owners })
    }

    /// Writes the files that differ, and removes this pipeline's others unless they are `kept`.
    pub fn update(mut self, files: &[(String, Vec<u8>)], kept: &[String]) -> Result<()> {
        for left in fs::read_dir(&self.path)?.flatten().filter(|entry| is_partial(&entry.path())) {
            let _ = fs::remove_file(left.path());
        }
        // Listed before they exist, so that a crash leaves no file of ours looking like a stranger's.
        self.owners.extend(files.iter().map(|(name, _)| (name.clone(), self.pipeline.clone())));
        self.write_list()?;
        for (name, bytes) in files {
            self.write(name, bytes)?;
        }
        let is_outdated = |name: &String, owner: &mut String| {
            *owner == self.pipeline && !kept.contains(name) && files.iter().all(|file| file.0 != *name)
        };
        for (name, _) in self.owners.extract_if(.., is_outdated).collect::<Vec<_>>() {
            match fs::remove_file(self.path.join(&name)) {
                Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                    bail!("cannot remove {}: {error}", self.path.join(name).display())
                }
                _ => tracing::debug!("removed {name}, which was out of date"),
            }
        }
        self.write_list()
    }

    fn write_list(&self) -> Result<()> {
        self.write(
            LIST,
            self.owners
                .iter()
                .map(|(name, owner)| format!("{name}\t{owner}\n"))
                .collect::<String>()
                .as_bytes(),
        )
    }

    fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.path.join(name);
        if fs::read(&path).is_ok_and(|old| old == bytes) {
            Ok(())
        } else {
            write_atomically(&path, bytes, false)
        }
    }
}
