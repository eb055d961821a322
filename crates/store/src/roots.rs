//! Which cells each pipeline uses, so that `gc` can spare them. Nothing here decides what a run computes.
//!
//! A run notes cells in a journal of its own before it computes them, and in its variant's list when it ends.
//! Both are a line of JSON and then key prefixes; a list ends with its checksum.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use crate::files::{self, name_of};
use crate::index::Prefixes;
use crate::{Cache, Key};

const LIST: &str = "keys";
const JOURNAL: &str = "journal";

/// One way of running a pipeline file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Variant {
    pub file: String,
    pub profile: Option<String>,
    pub sets: Vec<String>,
    /// Where it last ran, if it has `sets`, whose paths start there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub working_folder: Option<String>,
}

impl Variant {
    /// What tells it from others, wherever it runs.
    pub fn identity(&self) -> Variant {
        Variant { working_folder: None, ..self.clone() }
    }
}

impl std::fmt::Display for Variant {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.file)?;
        self.profile.iter().try_for_each(|profile| write!(out, " --profile {profile}"))?;
        self.sets.iter().try_for_each(|set| write!(out, " --set {set}"))
    }
}

/// One run's hold on the cells that it uses.
pub struct Claim {
    folder: PathBuf,
    /// Names its files.
    key: Key,
    heading: Vec<u8>,
    /// Locked while this process lives.
    journal: Option<(File, PathBuf)>,
    noted: usize,
}

fn encode(prefixes: &[u64]) -> Vec<u8> {
    Vec::from_iter(prefixes.iter().map(|prefix| prefix.to_le_bytes())).into_flattened()
}

fn is_journal(path: &Path) -> bool {
    files::is_named_by_hash(path, JOURNAL)
}

pub(crate) fn is_record(path: &Path) -> bool {
    is_journal(path) || files::is_named_by_hash(path, LIST)
}

/// Whether it is the journal of a process that is alive. Where files cannot be locked, none seems so.
pub(crate) fn is_live(path: &Path) -> bool {
    is_journal(path)
        && File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// A journal may end anywhere, and a record that is gone is empty.
fn read(path: &Path) -> Result<(Option<Variant>, Vec<u64>)> {
    let bytes = match fs::read(path) {
        Err(error) if files::is_missing(&error) => return Ok((None, Vec::new())),
        bytes => bytes.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let body = match bytes.split_last_chunk() {
        _ if is_journal(path) => &bytes[..],
        Some((body, checksum)) if Key::of_bytes(body) == Key(*checksum) => body,
        _ => bail!(
            "{} is damaged, so the cells of one pipeline cannot be told; run that again, or name all that you use after `gc --only`",
            path.display()
        ),
    };
    let (heading, prefixes) =
        body.split_at(body.iter().position(|&byte| byte == b'\n').map_or(body.len(), |end| end + 1));
    let prefixes = prefixes.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes));
    Ok((serde_json::from_slice(heading).ok(), prefixes.collect()))
}

impl Cache {
    pub fn claim(&self, variant: &Variant) -> Result<Claim> {
        let line = |variant: &Variant| serde_json::to_vec(variant).map(|json| [json, vec![b'\n']].concat());
        let key = Key::of_bytes(&line(&variant.identity())?);
        Ok(Claim { folder: self.roots_folder(), key, heading: line(variant)?, journal: None, noted: 0 })
    }

    pub(crate) fn records(&self) -> Result<Vec<PathBuf>> {
        Ok(files::files_in(&self.roots_folder())?.into_iter().filter(|path| is_record(path)).collect())
    }

    /// All that have run on this cache.
    pub fn variants(&self) -> Result<Vec<Variant>> {
        let mut variants: Vec<_> = self.records()?.iter().filter_map(|path| read(path).ok()?.0).collect();
        variants.sort();
        variants.dedup();
        Ok(variants)
    }

    /// The cells in the records that count.
    pub(crate) fn roots(&self, counts: impl Fn(&Path) -> bool) -> Result<Prefixes> {
        let mut roots = Prefixes::default();
        // Twice, since a run that ends meanwhile moves its cells from a journal to a list.
        for _ in 0..2 {
            for path in self.records()?.iter().filter(|path| counts(path)) {
                roots.extend(read(path)?.1);
            }
        }
        Ok(roots)
    }
}

impl Claim {
    fn stem(&self) -> String {
        format!("{}.", self.key)
    }

    /// `used` are the prefixes of all the run's cells so far, and only ever grow at the end.
    pub fn note(&mut self, used: &[u64]) -> Result<()> {
        let mut append = || -> std::io::Result<()> {
            let (file, _) = match &mut self.journal {
                Some(journal) => journal,
                None => {
                    let mut new = files::create_unique(&self.folder, &self.stem(), &format!(".{JOURNAL}"))?;
                    let _ = new.as_file().lock();
                    new.write_all(&self.heading)?;
                    self.journal.insert(new.keep()?)
                }
            };
            file.write_all(&encode(&used[std::mem::replace(&mut self.noted, used.len())..]))
        };
        append().with_context(|| format!("cannot write to the cache at {}", self.folder.display()))
    }

    fn other_journals(&self) -> Result<Vec<PathBuf>> {
        let mut paths = files::files_in(&self.folder)?;
        let stem = self.stem();
        paths.retain(|path| is_journal(path) && name_of(path).starts_with(&stem) && !is_live(path));
        Ok(paths)
    }

    /// Whether a run of this variant stopped before its end, and none has completed since.
    pub fn was_interrupted(&self) -> bool {
        self.other_journals().is_ok_and(|journals| !journals.is_empty())
    }

    /// The cells of a complete run replace those of the variant's earlier runs; otherwise they join them.
    pub fn settle(mut self, mut used: Vec<u64>, is_complete: bool) -> Result<()> {
        let path = self.folder.join(self.stem() + LIST);
        if !is_complete {
            used.extend(read(&path)?.1);
        }
        used.sort_unstable();
        used.dedup();
        let mut bytes = [&self.heading[..], &encode(&used)].concat();
        bytes.extend(Key::of_bytes(&bytes).0);
        if !fs::read(&path).is_ok_and(|old| old == bytes) {
            files::write_atomically(&path, &bytes, false)?;
        }
        let mut ended = if is_complete { self.other_journals()? } else { Vec::new() };
        ended.extend(self.journal.take().map(|(_, path)| path));
        ended.iter().try_for_each(|path| files::remove(path))
    }
}
