//! Publishes cells soon, in small packs, and merges those later, since many files are what hurts.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use crate::{Stored, pack_file};

pub const MOST_CELLS: usize = 1 << 15;
const MOST_BYTES: usize = 24 << 20;
const MOST_SMALL_PACKS: usize = 16;

pub struct Writer {
    folder: PathBuf,
    /// The cells of the pack that is filling up.
    cells: Vec<Stored>,
    bytes: usize,
    /// How many of them the small packs hold.
    published: usize,
    small_packs: Vec<PathBuf>,
    /// The packs that it is done with.
    pub sealed: Vec<PathBuf>,
    pub is_failing: bool,
}

impl Writer {
    pub fn new(folder: PathBuf) -> Writer {
        Writer {
            folder,
            cells: Vec::new(),
            bytes: 0,
            published: 0,
            small_packs: Vec::new(),
            sealed: Vec::new(),
            is_failing: false,
        }
    }

    pub fn add(&mut self, cells: impl IntoIterator<Item = Stored>) -> Result<()> {
        for cell in cells {
            self.bytes += cell.bytes();
            // Growing step by step would leave as much again behind it.
            if self.cells.len() == MOST_CELLS / 32 {
                self.cells.reserve_exact(MOST_CELLS - self.cells.len());
            }
            self.cells.push(cell);
            if self.cells.len() >= MOST_CELLS || self.bytes >= MOST_BYTES {
                self.seal()?;
            }
        }
        if self.is_failing { self.publish() } else { Ok(()) }
    }

    pub fn publish(&mut self) -> Result<()> {
        match self.small_packs.len() {
            _ if self.published == self.cells.len() => Ok(()),
            MOST_SMALL_PACKS.. => self.merge(),
            _ => self.write(self.published),
        }
    }

    pub fn seal(&mut self) -> Result<()> {
        if self.published < self.cells.len() || self.small_packs.len() > 1 {
            self.merge()?;
        }
        self.sealed.append(&mut self.small_packs);
        self.cells = Vec::new();
        self.bytes = 0;
        self.published = 0;
        self.is_failing = false;
        Ok(())
    }

    /// The small packs go only after the large one is safe, so every cell is always in some pack.
    fn merge(&mut self) -> Result<()> {
        self.write(0)?;
        let merged = self.small_packs.split_off(self.small_packs.len() - 1);
        for path in std::mem::replace(&mut self.small_packs, merged) {
            // One that is left behind only takes up room.
            let _ = fs::remove_file(path);
        }
        Ok(())
    }

    fn write(&mut self, first: usize) -> Result<()> {
        let cells = &self.cells[first..];
        self.small_packs.push(pack_file::write(&self.folder, cells)?);
        self.published = self.cells.len();
        Ok(())
    }
}
