//! The state of cells that take long, a file for each, so that a kill loses little of them.

use std::cell::Cell;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use hebbflow_api::{Cancel, Checkpoint};

use crate::{Key, KeyMap, files, write_atomically};

const EVERY: Duration = Duration::from_secs(20);
/// Work shorter than this is not worth saving, even when the run is cancelled.
const WORTHWHILE: Duration = Duration::from_secs(1);
/// Reading the time takes a sixth of a small chain's sweep. So after two readings within this time, so many questions
/// go without one.
const QUICK: Duration = Duration::from_millis(1);
const SPARED_READINGS: u32 = 31;

pub struct Checkpoints {
    pub(crate) folder: PathBuf,
    /// The files of cells that are finished, and not yet published.
    spent: Mutex<Vec<PathBuf>>,
}

impl Checkpoints {
    pub(crate) fn new(folder: PathBuf) -> Checkpoints {
        Checkpoints { folder, spent: Mutex::default() }
    }

    /// The checksum of each cell's saved state, which changes as the cell gets on.
    pub fn states(&self) -> KeyMap<Key> {
        let state = |path: &PathBuf| {
            let key = Key::try_from(files::name_of(path).to_owned()).ok()?;
            let mut checksum = Key::default();
            fs::File::open(path).ok()?.read_exact(&mut checksum.0).ok()?;
            Some((key, checksum))
        };
        files::files_in(&self.folder).unwrap_or_default().iter().filter_map(state).collect()
    }

    fn spent(&self) -> MutexGuard<'_, Vec<PathBuf>> {
        self.spent.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Removes the checkpoints of the cells that were finished before `publish`, if that works.
    pub(crate) fn tidy_after(&self, publish: impl FnOnce() -> bool) {
        let spent = std::mem::take(&mut *self.spent());
        match publish() {
            // One that is left behind only takes up room.
            true => spent.iter().for_each(|path| drop(fs::remove_file(path))),
            false => self.spent().extend(spent),
        }
    }

    /// One for each batch, whose cells all save at the same moments.
    pub fn clock<'a>(&'a self, cancel: &'a Cancel) -> Clock<'a> {
        let now = Cell::new(Instant::now());
        Clock {
            checkpoints: self,
            cancel,
            last: now.clone(),
            last_read: now,
            spared: Cell::new(0),
            used: Default::default(),
        }
    }
}

pub struct Clock<'a> {
    checkpoints: &'a Checkpoints,
    cancel: &'a Cancel,
    /// When the batch began, or last saved.
    last: Cell<Instant>,
    last_read: Cell<Instant>,
    /// How many questions are still to go without a reading.
    spared: Cell<u32>,
    /// The files that were read or written.
    used: std::cell::RefCell<std::collections::BTreeSet<PathBuf>>,
}

impl Clock<'_> {
    pub fn for_cell(&self, key: Key) -> CellCheckpoint<'_> {
        CellCheckpoint { clock: self, key }
    }

    /// The cells are finished, so their checkpoints go with the next publication.
    pub fn discard(self) {
        self.checkpoints.spent().extend(self.used.take());
    }
}

/// One cell's checkpoint.
pub struct CellCheckpoint<'a> {
    clock: &'a Clock<'a>,
    key: Key,
}

impl CellCheckpoint<'_> {
    fn path(&self) -> PathBuf {
        self.clock.checkpoints.folder.join(self.key.to_string())
    }
}

/// It covers the key too, so a file under another name is no use.
fn checksum(key: Key, state: &[u8]) -> [u8; 32] {
    blake3::keyed_hash(&key.0, state).into()
}

/// The state in a file, if that is a sound checkpoint. No file of a user's can pass for one.
pub(crate) fn state_in(path: &Path) -> Option<Vec<u8>> {
    let key = Key::try_from(files::name_of(path).to_owned()).ok()?;
    let file = fs::read(path).ok()?;
    let (found, state) = file.split_first_chunk()?;
    (*found == checksum(key, state)).then(|| state.to_vec())
}

impl Checkpoint for CellCheckpoint<'_> {
    fn load(&self) -> Option<Vec<u8>> {
        self.clock.used.borrow_mut().extend(Some(self.path()).filter(|path| path.exists()));
        state_in(&self.path())
    }

    fn is_due(&self) -> bool {
        let Clock { cancel, last, last_read, spared, .. } = self.clock;
        if cancel.is_cancelled() {
            return last.get().elapsed() > WORTHWHILE;
        } else if let Some(fewer) = spared.get().checked_sub(1) {
            spared.set(fewer);
            return false;
        }
        let now = Instant::now();
        if now - last_read.replace(now) < QUICK {
            spared.set(SPARED_READINGS);
        }
        now - last.get() > EVERY
    }

    fn save(&self, bytes: &[u8]) {
        self.clock.used.borrow_mut().insert(self.path());
        if let Err(error) =
            write_atomically(&self.path(), &[&checksum(self.key, bytes), bytes].concat(), true)
        {
            tracing::warn!("{error:#}; a long chain goes on without this checkpoint");
        }
        self.clock.last.set(Instant::now());
    }
}
