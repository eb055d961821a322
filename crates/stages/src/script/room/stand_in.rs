//! What takes the place of a file or folder that is not hashed, and shows afterwards whether a program touched it.
//!
//! Everything in a room has times far in the past. The system moves the time of access of such a file when it is read,
//! whoever the user is, and whatever the program then does about errors.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, symlink};
use std::path::Path;

use filetime::FileTime;
use nix::fcntl::{AtFlags, OFlag, open};
use nix::sys::stat::{Mode, fstatat};

const LONG_AGO: i64 = 1_000_000_000;
/// It fails when it is run, and few programs can parse it.
pub const TEXT: &[u8] = b"#!/bin/sh\nexit 126 # hebbflow hides this file until it is listed in `files`\n";

pub fn age(path: &Path) -> io::Result<()> {
    age_by(path, 0)
}

/// So that it seems changed some seconds before the others.
pub fn age_by(path: &Path, seconds: usize) -> io::Result<()> {
    let [read, changed] = [LONG_AGO, LONG_AGO - seconds as i64].map(|time| FileTime::from_unix_time(time, 0));
    filetime::set_symlink_file_times(path, read, changed)
}

pub fn create_file(path: &Path) -> io::Result<()> {
    with_text(path)?;
    age(path)
}

/// With the size of the real file, which takes no space.
pub fn create_file_like(real: &Path, path: &Path) -> io::Result<()> {
    with_text(path)?.set_len(fs::metadata(real)?.len())?;
    age(path)
}

fn with_text(path: &Path) -> io::Result<File> {
    let mut file = OpenOptions::new().write(true).create_new(true).mode(0o755).open(path)?;
    file.write_all(TEXT)?;
    Ok(file)
}

/// A link that leads nowhere. Any path through it counts as reading it.
pub fn create_folder(path: &Path) -> io::Result<()> {
    symlink(path, path)?;
    age(path)
}

/// Linux notes that a link was followed, but not every system does.
pub fn folders_show_use(scratch: &Path) -> io::Result<bool> {
    let probe = scratch.join("probe");
    create_folder(&probe)?;
    Ok(!probe.join("inside").exists() && was_read(&probe))
}

pub fn was_read(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|metadata| is_read(&metadata))
}

pub fn is_read(metadata: &Metadata) -> bool {
    metadata.atime() != LONG_AGO
}

pub fn is_written(metadata: &Metadata) -> bool {
    metadata.mtime() > LONG_AGO
}

/// An open folder of a room. Opening it does not count as reading it.
pub struct Folder(OwnedFd);

impl Folder {
    pub fn open(path: &[u8]) -> Option<Folder> {
        open(path, OFlag::O_RDONLY | OFlag::O_DIRECTORY | OFlag::O_CLOEXEC, Mode::empty()).ok().map(Folder)
    }

    /// Whether it has an entry of this name, which was neither read nor written.
    pub fn has_untouched(&self, name: &[u8]) -> bool {
        fstatat(&self.0, name, AtFlags::AT_SYMLINK_NOFOLLOW)
            .is_ok_and(|entry| entry.st_atime == LONG_AGO && entry.st_mtime <= LONG_AGO)
    }
}
