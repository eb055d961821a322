//! The index at the head of a pack, where Parquet readers never look. It says which cells a pack has without
//! the pack being verified, so it is only ever a hint.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::{FORMAT, Key};

const PARQUET: &[u8] = b"PAR1";
const MAGIC: &[u8] = b"hebbflow";
/// A key's first eight bytes, and its row.
const ENTRY: usize = 12;

/// Sorted by prefix.
#[derive(Default)]
pub struct Index(Vec<u8>);

pub type Prefixes = rustc_hash::FxHashSet<u64>;

fn split(entry: &[u8; ENTRY]) -> (u64, usize) {
    (u64::from_le_bytes(entry.as_chunks().0[0]), u32::from_le_bytes(entry.as_chunks().0[2]) as usize)
}

impl Index {
    pub fn of(keys: impl Iterator<Item = Key>) -> Index {
        let mut entries: Vec<_> = keys.map(|key| key.prefix()).zip(0u32..).collect();
        entries.sort_unstable();
        let bytes = |(prefix, row): (u64, u32)| prefix.to_le_bytes().into_iter().chain(row.to_le_bytes());
        Index(entries.into_iter().flat_map(bytes).collect())
    }

    /// What follows Parquet's own four bytes.
    pub fn encode(&self) -> Vec<u8> {
        [MAGIC, &FORMAT.to_le_bytes(), &(self.entries().len() as u32).to_le_bytes(), &self.0].concat()
    }

    /// Fails if the file has no index of this format.
    pub fn read(path: &Path) -> io::Result<Index> {
        let (mut file, mut head) = (File::open(path)?, [0; 20]);
        file.read_exact(&mut head)?;
        let length = ENTRY as u64 * u64::from(u32::from_le_bytes(head.as_chunks().0[4]));
        if !head.starts_with(&[PARQUET, MAGIC, &FORMAT.to_le_bytes()].concat())
            || !(1..file.metadata()?.len()).contains(&length)
        {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let mut entries = Vec::with_capacity(length as usize);
        file.take(length).read_to_end(&mut entries)?;
        Ok(Index(entries))
    }

    fn entries(&self) -> &[[u8; ENTRY]] {
        self.0.as_chunks().0
    }

    /// The rising rows of the wanted cells that it has, which are then no longer wanted.
    pub fn take(&self, wanted: &mut Prefixes) -> Vec<usize> {
        let (entries, mut rows) = (self.entries(), Vec::new());
        if wanted.len() * 16 < entries.len() {
            wanted.retain(|prefix| {
                let place = entries.binary_search_by_key(prefix, |entry| split(entry).0);
                place.map(|place| rows.push(split(&entries[place]).1)).is_err()
            });
        } else {
            rows.extend(
                entries.iter().map(split).filter(|entry| wanted.remove(&entry.0)).map(|entry| entry.1),
            );
        }
        rows.sort_unstable();
        rows.dedup();
        rows
    }
}
