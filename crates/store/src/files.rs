use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};

/// Files that are still being written start with this, and are ignored by every reader.
pub const PARTIAL: &str = ".partial-";

/// Writes beside `path` and renames, so that a reader or a crash sees the old file or the new one.
/// With `durable`, the file also survives a power cut once this returns.
pub fn write_atomically(path: &Path, bytes: &[u8], durable: bool) -> Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let write = || -> std::io::Result<()> {
        fs::create_dir_all(folder)?;
        // Opened by hand, since a temporary file would be readable by its owner alone.
        let create = |path: &Path| fs::File::create_new(path);
        let mut file = tempfile::Builder::new().prefix(PARTIAL).make_in(folder, create)?;
        file.as_file_mut().write_all(bytes)?;
        if durable {
            file.as_file().sync_all()?;
        }
        file.persist(path)?;
        if durable && cfg!(unix) { fs::File::open(folder)?.sync_all() } else { Ok(()) }
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
