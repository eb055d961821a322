//! A folder of packs. Reading takes no lock, and a pack that is damaged or gone is a miss.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fs, io, panic};

use anyhow::{Context, Result, anyhow, bail};
use bytes::Bytes;
use hebbflow_api::Output;
use rayon::prelude::*;

use crate::pack::{self, Contents};
use crate::writer::Writer;
use crate::{FORMAT, Key, KeyMap, Stored};

/// Verified packs stay in memory up to this size, for the next round of a search.
const MOST_BYTES_KEPT: usize = 64 << 20;

pub struct Shelf {
    pub(crate) folder: PathBuf,
    /// By file name; `None` until the folder is first read.
    index: Mutex<Option<BTreeMap<String, Pack>>>,
    writer: Mutex<Writer>,
}

#[derive(Default)]
struct Pack {
    /// Only a hint until the pack is verified. Empty if it is damaged.
    prefixes: Vec<u64>,
    verified: Option<Bytes>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The names of the packs in a folder, which need not exist.
pub(crate) fn pack_names(folder: &Path) -> Result<Vec<String>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.with_context(|| format!("cannot read the cache at {}", folder.display()))?,
    };
    let is_pack = |name: &String| {
        name.strip_suffix(".parquet").is_some_and(|stem| blake3::Hash::from_hex(stem).is_ok())
    };
    let files = entries.flatten().filter(|entry| entry.path().is_file());
    let mut names: Vec<_> =
        files.filter_map(|entry| entry.file_name().into_string().ok()).filter(is_pack).collect();
    names.sort();
    Ok(names)
}

pub(crate) fn read_verified(path: &Path) -> Result<Bytes> {
    let bytes = fs::read(path)?;
    if path.file_stem() != Some(Key::of_bytes(&bytes).to_string().as_ref()) {
        bail!("its checksum is wrong");
    }
    Ok(bytes.into())
}

/// Parquet's reader can panic on damaged bytes.
pub(crate) fn guarded<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(panic::AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err(anyhow!("it is not valid Parquet")))
}

pub(crate) fn newer_format(path: &Path, format: &str) -> anyhow::Error {
    anyhow!(
        "{} has pack format {format}, and this hebbflow reads only format {FORMAT}; upgrade it, or use another --cache",
        path.display()
    )
}

fn has_vanished(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::NotFound)
}

fn warn_of_damage(path: &Path, error: &anyhow::Error) {
    tracing::warn!("ignoring {}: {error}; `hebbflow cache gc` removes it", path.display());
}

impl Shelf {
    pub(crate) fn new(folder: PathBuf) -> Shelf {
        Shelf { writer: Mutex::new(Writer::new(folder.clone())), folder, index: Mutex::new(None) }
    }

    /// Takes notice of what other processes have published or removed.
    pub fn refresh(&self) -> Result<()> {
        self.update(lock(&self.index).get_or_insert_default())
    }

    fn update(&self, index: &mut BTreeMap<String, Pack>) -> Result<()> {
        // A pack that vanishes was merged into one that a new listing shows.
        for _ in 0..8 {
            let names = pack_names(&self.folder)?;
            index.retain(|name, _| names.binary_search(name).is_ok());
            let new: Vec<_> = names.into_iter().filter(|name| !index.contains_key(name)).collect();
            let packs = new.iter().map(|name| self.scan(name)).collect::<Result<Vec<_>>>()?;
            let complete = packs.iter().all(Option::is_some);
            index.extend(new.into_iter().zip(packs).filter_map(|(name, pack)| Some((name, pack?))));
            if complete {
                break;
            }
        }
        Ok(())
    }

    /// `None` if the pack has vanished.
    fn scan(&self, name: &str) -> Result<Option<Pack>> {
        let path = self.folder.join(name);
        let damage = match guarded(|| pack::contents(fs::File::open(&path)?)) {
            Ok(Contents::Keys(prefixes)) => return Ok(Some(Pack { prefixes, verified: None })),
            Ok(Contents::Newer(format)) => {
                read_verified(&path).err().ok_or_else(|| newer_format(&path, &format))?
            }
            Err(error) if has_vanished(&error) => return Ok(None),
            Err(error) => error,
        };
        warn_of_damage(&path, &damage);
        Ok(Some(Pack::default()))
    }

    /// The outputs that the shelf has for these keys. Every one comes from a verified pack.
    pub fn get(&self, keys: &[Key]) -> Result<KeyMap<Arc<Output>>> {
        let mut guard = lock(&self.index);
        let mut is_outdated = guard.is_none();
        let (index, mut found) = (guard.get_or_insert_default(), KeyMap::default());
        loop {
            if std::mem::take(&mut is_outdated) {
                self.update(index)?;
            }
            let mut wanted: rustc_hash::FxHashSet<_> =
                keys.iter().filter(|key| !found.contains_key(key)).map(Key::prefix).collect();
            let mut hits = Vec::new();
            for (name, pack) in index.iter_mut() {
                let rows = 0..if wanted.is_empty() { 0 } else { pack.prefixes.len() };
                let rows: Vec<_> = rows
                    .filter(|&row| wanted.contains(&pack.prefixes[row]) && wanted.remove(&pack.prefixes[row]))
                    .collect();
                hits.extend((!rows.is_empty()).then(|| (self.folder.join(name), pack, rows)));
            }
            let room = MOST_BYTES_KEPT / hits.len().max(8);
            let read = |(path, pack, rows): &mut (PathBuf, &mut Pack, Vec<usize>)| {
                let bytes = pack.verified.clone().map_or_else(|| read_verified(path), Ok)?;
                pack.verified = (bytes.len() < room).then(|| bytes.clone());
                guarded(|| pack::decode(bytes, rows, false))
            };
            // A lone key comes from inside a batch, whose thread must not take up other work under the lock.
            let results: Vec<_> = if hits.len() > 1 {
                hits.par_iter_mut().map(read).collect()
            } else {
                hits.iter_mut().map(read).collect()
            };
            let mut all_read = true;
            for ((path, pack, _), result) in hits.into_iter().zip(results) {
                match result {
                    Ok(cells) => found.extend(cells.into_iter().map(|cell| (cell.key, cell.output))),
                    Err(error) => {
                        if has_vanished(&error) {
                            is_outdated = true
                        } else {
                            warn_of_damage(&path, &error)
                        }
                        (*pack, all_read) = (Pack::default(), false);
                    }
                }
            }
            // Otherwise another pack may hold the same cells.
            if all_read {
                return Ok(found);
            }
        }
    }

    /// Cells are safe only once they are published.
    pub fn add(&self, cells: impl IntoIterator<Item = Stored>) -> Result<()> {
        lock(&self.writer).add(cells)
    }

    /// If it fails, the next [`Self::add`] tries again and reports why.
    pub fn publish(&self) {
        let mut writer = lock(&self.writer);
        writer.is_failing = writer.publish().is_err();
    }

    /// Publishes, and merges this process's small packs.
    pub fn seal(&self) -> Result<()> {
        lock(&self.writer).seal()
    }
}
