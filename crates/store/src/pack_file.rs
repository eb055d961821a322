//! Packs on disk. No byte reaches the Parquet reader before the file's checksum has been found right.

use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use anyhow::{Context, Result, anyhow};
use bytes::Bytes;
use hebbflow_formats::Sink;

use crate::files::{self, name_of};
use crate::{FORMAT, Key, Staged, Stored, pack, packing};

/// Why a pack cannot be used.
#[derive(Debug)]
pub enum Fault {
    /// Merged into another, or collected.
    Vanished,
    /// It may well be sound.
    Unreadable(io::Error),
    Damaged(String),
    OtherFormat(String),
}

impl From<anyhow::Error> for Fault {
    fn from(error: anyhow::Error) -> Fault {
        Fault::Damaged(error.to_string())
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Fault::Vanished => write!(out, "is gone"),
            Fault::Unreadable(error) => write!(out, "cannot be read: {error}"),
            Fault::Damaged(cause) => write!(out, "is damaged: {cause}"),
            Fault::OtherFormat(format) => write!(
                out,
                "has pack format {format}, and this hebbflow reads formats up to {FORMAT}; upgrade it, or use another --cache"
            ),
        }
    }
}

impl Fault {
    pub fn of(self, path: &Path) -> anyhow::Error {
        anyhow!("{} {self}", path.display())
    }
}

pub fn is_pack(path: &Path) -> bool {
    name_of(path).strip_suffix(".parquet").is_some_and(|stem| blake3::Hash::from_hex(stem).is_ok())
}

pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    Ok(files::files_in(folder)?.into_iter().filter(|path| is_pack(path)).collect())
}

pub fn write(folder: &Path, cells: &[Stored]) -> Result<PathBuf> {
    let encode = |sink: Sink| packing::encode(cells, sink);
    let staged = Staged::of_source(folder, &encode)
        .with_context(|| format!("cannot write a pack in {}", folder.display()))?;
    let path = folder.join(format!("{}.parquet", staged.hash));
    staged.put(&path, true).map(|()| path)
}

pub fn read(path: &Path) -> Result<pack::Reader, Fault> {
    let bytes = Bytes::from(fs::read(path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::StaleNetworkFileHandle => Fault::Vanished,
        _ => Fault::Unreadable(error),
    })?);
    if !name_of(path).starts_with(&Key::of_bytes(&bytes).to_string()) {
        return Err(Fault::Damaged("its checksum is wrong".to_owned()));
    }
    let reader = pack::Reader::open(bytes)?;
    match reader.format()? {
        format if format.parse().is_ok_and(|format| pack::READABLE_FORMATS.contains(&format)) => Ok(reader),
        format => Err(Fault::OtherFormat(format)),
    }
}

/// Whether it is a whole Parquet file of somebody else's, which only happens to be named by a hash.
pub fn is_foreign(path: &Path) -> bool {
    let is_foreign = |bytes: Vec<u8>| {
        let is_marked = bytes.windows(MARK.len()).any(|window| window == MARK);
        bytes.starts_with(b"PAR1") && bytes.ends_with(b"PAR1") && !is_marked
    };
    fs::read(path).is_ok_and(is_foreign)
}

/// Stands both at the head of a pack and in its footer.
const MARK: &[u8] = b"hebbflow";
const WARNED: &str = "warned";

/// An empty file beside a damaged pack. The pack itself stays where it is, since a copy in progress looks the same.
pub fn is_warning_mark(path: &Path) -> bool {
    files::is_named_by_hash(path, WARNED)
}

/// Of damage, only once.
pub fn warn(path: &Path, fault: &Fault) {
    if !matches!(fault, Fault::Damaged(_)) {
        return tracing::warn!("{} {fault}; its cells will be computed again", path.display());
    }
    let marked = fs::File::create_new(path.with_extension(WARNED));
    if !marked.is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists) {
        tracing::warn!(
            "{} {fault}; its cells will be computed again, and `hebbflow cache gc` removes it",
            path.display()
        );
    }
}
