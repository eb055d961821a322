//! A file whose contents and hash are known, and which has yet to take its place.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use hebbflow_formats::Sink;
use tempfile::{NamedTempFile, TempPath};

use crate::files::{self, PARTIAL};
use crate::{Key, write_atomically};

/// A larger file goes to disk in pieces of this size, which stay in the processor's cache. Memory that is used only
/// once costs as much as writing the file does.
const PIECE: usize = 1 << 18;

/// Writes the same bytes each time that it is called.
type Source<'a> = &'a (dyn Fn(Sink) -> Result<()> + Sync);

pub struct Staged<'a> {
    pub hash: Key,
    len: u64,
    body: Body<'a>,
}

enum Body<'a> {
    InMemory(Cow<'a, [u8]>),
    /// A partial file, which goes when this is dropped.
    OnDisk(TempPath, Source<'a>),
}

impl<'a> Staged<'a> {
    pub fn of_bytes(bytes: impl Into<Cow<'a, [u8]>>) -> Staged<'a> {
        let bytes = bytes.into();
        Staged { hash: Key::of_bytes(&bytes), len: bytes.len() as u64, body: Body::InMemory(bytes) }
    }

    /// What `source` writes, for a file in this folder.
    pub fn of_source(folder: &Path, source: Source<'a>) -> Result<Staged<'a>> {
        let mut pieces = Pieces { folder, piece: Vec::new(), hasher: blake3::Hasher::new(), file: None };
        source(&mut pieces)?;
        let Some(mut file) = pieces.file else { return Ok(Staged::of_bytes(pieces.piece)) };
        file.as_file_mut().write_all(&pieces.piece)?;
        let hash = Key(pieces.hasher.update(&pieces.piece).finalize().into());
        Ok(Staged { hash, len: pieces.hasher.count(), body: Body::OnDisk(file.into_temp_path(), source) })
    }

    /// Whether a file has these contents already.
    pub fn is_at(&self, path: &Path) -> bool {
        let is_same = || -> io::Result<bool> {
            Ok(match &self.body {
                _ if path.metadata()?.len() != self.len => false,
                Body::InMemory(bytes) => fs::read(path)? == **bytes,
                Body::OnDisk(..) => {
                    blake3::Hasher::new().update_reader(File::open(path)?)?.finalize() == self.hash.0
                }
            })
        };
        is_same().unwrap_or(false)
    }

    /// A reader or a crash sees the old file or the new one.
    pub fn put_at(self, path: &Path) -> Result<()> {
        self.put(path, false)
    }

    /// With `durable`, the file also survives a power cut once this returns.
    pub(crate) fn put(self, path: &Path, durable: bool) -> Result<()> {
        match self.body {
            Body::InMemory(bytes) => write_atomically(path, &bytes, durable),
            Body::OnDisk(partial, source) => match move_partial(partial, path, durable) {
                // Where folders cannot be locked, another process may tidy the partial file away.
                Err(error) if files::is_missing(&error) => {
                    let mut bytes = Vec::new();
                    source(&mut bytes)?;
                    write_atomically(path, &bytes, durable)
                }
                outcome => outcome.with_context(|| format!("cannot write {}", path.display())),
            },
        }
    }
}

/// It was closed meanwhile, since a run may stage more files than it can keep open.
fn move_partial(partial: TempPath, path: &Path, durable: bool) -> io::Result<()> {
    let file = File::options().write(true).open(&partial)?;
    files::move_into_place(NamedTempFile::from_parts(file, partial), path, durable)
}

struct Pieces<'a> {
    folder: &'a Path,
    /// What is neither hashed nor written yet.
    piece: Vec<u8>,
    hasher: blake3::Hasher,
    file: Option<NamedTempFile>,
}

impl Write for Pieces<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.piece.len() == PIECE {
            let file = match &mut self.file {
                Some(file) => file,
                none => none.insert(files::create_unique(self.folder, PARTIAL, "")?),
            };
            file.as_file_mut().write_all(&self.piece)?;
            self.hasher.update(&self.piece);
            self.piece.clear();
        }
        let taken = bytes.len().min(PIECE - self.piece.len());
        self.piece.extend_from_slice(&bytes[..taken]);
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
