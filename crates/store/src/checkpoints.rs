//! The state of cells that take long, a file for each, so that a kill loses little of them.

use std::cell::Cell;
use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use hebbflow_api::Checkpoint;

use crate::{Key, write_atomically};

const EVERY: Duration = Duration::from_secs(20);
/// Work shorter than this is not worth saving, even before an exit.
const WORTHWHILE: Duration = Duration::from_secs(1);

pub struct Checkpoints {
    pub(crate) folder: PathBuf,
    is_exiting: AtomicBool,
    /// The batches that can save, and have not since the process began to exit.
    unsaved: AtomicUsize,
}

impl Checkpoints {
    pub(crate) fn new(folder: PathBuf) -> Checkpoints {
        Checkpoints { folder, is_exiting: false.into(), unsaved: 0.into() }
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

    /// Once the cells themselves are `published`, their checkpoints go.
    pub fn discard(self, published: impl FnOnce() -> bool) {
        let used = self.used.take();
        if !used.is_empty() && published() {
            // One that is left behind only takes up room.
            used.iter().for_each(|path| drop(fs::remove_file(path)));
        }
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

    /// It covers the key too, so a file under another name is no use.
    fn checksum(&self, bytes: &[u8]) -> [u8; 32] {
        blake3::keyed_hash(&self.key.0, bytes).into()
    }
}

impl Checkpoint for Slot<'_> {
    fn load(&self) -> Option<Vec<u8>> {
        let file = fs::read(self.path()).ok()?;
        self.clock.used.borrow_mut().insert(self.path());
        file.split_first_chunk()
            .filter(|(checksum, bytes)| **checksum == self.checksum(bytes))
            .map(|(_, bytes)| bytes.to_vec())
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
        if let Err(error) = write_atomically(&self.path(), &[&self.checksum(bytes), bytes].concat(), true) {
            tracing::warn!("{error:#}; a long chain goes on without this checkpoint");
        }
        self.clock.last.set(Instant::now());
    }
}
