use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub(crate) const PARTIAL: &str = ".hebbflow-partial-";

/// Whether a file is still being written, or was when its process died. Removing one is always safe.
pub fn is_partial(path: &Path) -> bool {
    name_of(path).starts_with(PARTIAL)
}

/// Writes beside `path` and renames, so that a reader or a crash sees the old file or the new one.
/// With `durable`, the file also survives a power cut once this returns.
pub fn write_atomically(path: &Path, bytes: &[u8], durable: bool) -> Result<()> {
    write_parts_atomically(path, &[bytes], durable)
}

/// The same for bytes that lie in several places.
pub fn write_parts_atomically(path: &Path, parts: &[&[u8]], durable: bool) -> Result<()> {
    let write = || -> io::Result<()> {
        let mut file = create_unique(folder_of(path), PARTIAL, "")?;
        parts.iter().try_for_each(|part| file.as_file_mut().write_all(part))?;
        move_into_place(file, path, durable)
    };
    // Another process may tidy the partial file away.
    let outcome = (0..4).map(|_| write()).find(|outcome| !outcome.as_ref().is_err_and(is_missing));
    outcome.unwrap_or_else(write).with_context(|| format!("cannot write {}", path.display()))
}

/// Renames a partial file that is complete.
pub(crate) fn move_into_place(file: tempfile::NamedTempFile, path: &Path, durable: bool) -> io::Result<()> {
    if durable {
        sync(file.as_file())?;
    }
    file.persist(path)?;
    if durable && cfg!(unix) { sync(&fs::File::open(folder_of(path))?) } else { Ok(()) }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Some network and user-space file systems cannot sync, above all a folder. What was written is good all the same.
fn sync(file: &fs::File) -> io::Result<()> {
    match file.sync_all() {
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => Ok(()),
        outcome => outcome,
    }
}

pub(crate) fn create_unique(
    folder: &Path,
    prefix: &str,
    suffix: &str,
) -> io::Result<tempfile::NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(prefix).suffix(suffix);
    // Opened by hand, since a temporary file would be readable by its owner alone.
    builder.make_in(folder, |path| fs::File::create_new(path)).or_else(|_| {
        fs::create_dir_all(folder)?;
        builder.make_in(folder, |path| fs::File::create_new(path))
    })
}

pub(crate) fn is_missing(error: &io::Error) -> bool {
    error.kind() == ErrorKind::NotFound
}

/// Empty unless it is Unicode.
pub(crate) fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Whether a file is called `HASH.extension`, as all the lasting ones of a cache are.
pub(crate) fn is_named_by_hash(path: &Path, extension: &str) -> bool {
    name_of(path).split_once('.').is_some_and(|(stem, rest)| {
        blake3::Hash::from_hex(stem).is_ok() && rest.rsplit('.').next() == Some(extension)
    })
}

/// The files in a folder, which need not exist, in the order of their names.
pub(crate) fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let list = || fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>();
    let mut paths = match list() {
        Err(error) if is_missing(&error) => Vec::new(),
        paths => paths.with_context(|| format!("cannot read the cache at {}", folder.display()))?,
    };
    // One that has just vanished stays in, which tells its reader to look again.
    paths.retain(|path| path.metadata().map_or(!path.is_symlink(), |metadata| metadata.is_file()));
    paths.sort();
    Ok(paths)
}

/// 0 if it is gone.
pub(crate) fn size_of(path: &Path) -> u64 {
    path.metadata().map_or(0, |metadata| metadata.len())
}

pub(crate) fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if is_missing(&error) => Ok(()),
        outcome => outcome.with_context(|| format!("cannot remove {}", path.display())),
    }
}
