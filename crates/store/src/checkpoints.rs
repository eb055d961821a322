//! The state of cells that take long, a file for each, so that a kill loses little of them.

use std::cell::Cell;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use hebbflow_api::Checkpoint;

use crate::{Key, KeyMap, files, write_atomically};

const EVERY: Duration = Duration::from_secs(20);
/// Work shorter than this is not worth saving, even before an exit.
const WORTHWHILE: Duration = Duration::from_secs(1);

pub struct Checkpoints {
    pub(crate) folder: PathBuf,
    is_exiting: AtomicBool,
    /// The batches that can save, and have not since the process began to exit.
    unsaved: AtomicUsize,
    /// The files of cells that are finished, and not yet published.
    spent: Mutex<Vec<PathBuf>>,
}

impl Checkpoints {
    pub(crate) fn new(folder: PathBuf) -> Checkpoints {
        Checkpoints { folder, is_exiting: false.into(), unsaved: 0.into(), spent: Mutex::default() }
    }

    /// The checksum of each cell's saved state, which changes as the cell gets on.
    pub fn states(&self) -> KeyMap<Key> {
        let state = |path: &PathBuf| {
            let (key, mut checksum) = (Key::try_from(files::name_of(path).to_owned()).ok()?, Key::default());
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
    pub fn clock(&self) -> Clock<'_> {
        Clock {
            checkpoints: self,
            last: Instant::now().into(),
            state: State::Silent.into(),
            used: Default::default(),
        }
    }

    /// Asks every running batch to save, and waits for that, but no longer than `patience`.
    pub fn save_all(&self, patience: Duration) {
        self.is_exiting.store(true, Ordering::SeqCst);
        let began = Instant::now();
        while self.unsaved.load(Ordering::SeqCst) > 0 && began.elapsed() < patience {
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// It has never asked whether to save, so it is not waited for.
    Silent,
    Running,
    SavingToExit,
    Done,
}

pub struct Clock<'a> {
    checkpoints: &'a Checkpoints,
    last: Cell<Instant>,
    state: Cell<State>,
    /// The files that were read or written.
    used: std::cell::RefCell<std::collections::BTreeSet<PathBuf>>,
}

impl Clock<'_> {
    pub fn for_cell(&self, key: Key) -> Slot<'_> {
        Slot { clock: self, key }
    }

    /// The cells are finished, so their checkpoints go with the next publication.
    pub fn discard(self) {
        self.checkpoints.spent().extend(self.used.take());
    }

    fn stop_being_waited_for(&self) {
        if matches!(self.state.replace(State::Done), State::Running | State::SavingToExit) {
            self.checkpoints.unsaved.fetch_sub(1, Ordering::SeqCst);
        }
    }
}

impl Drop for Clock<'_> {
    fn drop(&mut self) {
        self.stop_being_waited_for();
    }
}

/// One cell's checkpoint.
pub struct Slot<'a> {
    clock: &'a Clock<'a>,
    key: Key,
}

impl Slot<'_> {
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

impl Checkpoint for Slot<'_> {
    fn load(&self) -> Option<Vec<u8>> {
        self.clock.used.borrow_mut().extend(Some(self.path()).filter(|path| path.exists()));
        state_in(&self.path())
    }

    fn is_due(&self) -> bool {
        let Clock { checkpoints, last, state, .. } = self.clock;
        let (is_exiting, unsaved) = (checkpoints.is_exiting.load(Ordering::Relaxed), last.get().elapsed());
        match state.get() {
            State::Silent => {
                state.set(State::Running);
                checkpoints.unsaved.fetch_add(1, Ordering::SeqCst);
            }
            State::Running if is_exiting && unsaved > WORTHWHILE => state.set(State::SavingToExit),
            _ if is_exiting => self.clock.stop_being_waited_for(),
            _ => {}
        }
        unsaved > EVERY || state.get() == State::SavingToExit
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
