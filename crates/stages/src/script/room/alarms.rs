//! Alarms that ring when a file or folder is opened, changed, moved or linked to, under any of its names.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use nix::errno::Errno;
use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify, WatchDescriptor};

/// Half of what old kernels allow a user, whose editor needs some too.
const MOST_ALARMS: usize = 4096;

pub struct Alarm(WatchDescriptor);

/// Those of all the rooms of a run. It sets none where the system has none to give.
pub struct Alarms(Option<Mutex<Board>>);

struct Board {
    inotify: Inotify,
    silent: HashSet<WatchDescriptor>,
}

impl Alarms {
    /// For the files below `scratch`.
    pub fn new(scratch: &Path) -> Alarms {
        Alarms(Board::tested_in(scratch).map(Mutex::new))
    }

    fn board(&self) -> Option<MutexGuard<'_, Board>> {
        Some(self.0.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn set(&self, path: &Path) -> Option<Alarm> {
        self.board()?.set(path)
    }

    /// Leaves only those that have never rung.
    pub fn take_rung<'a>(&self, alarms: impl Iterator<Item = &'a mut Option<Alarm>>) {
        let Some(mut board) = self.board() else { return };
        board.listen();
        for alarm in alarms {
            alarm.take_if(|Alarm(watch)| !board.silent.contains(watch));
        }
    }
}

impl Board {
    /// Not every file system reports what is done to it.
    fn tested_in(scratch: &Path) -> Option<Board> {
        let inotify = Inotify::init(InitFlags::IN_CLOEXEC | InitFlags::IN_NONBLOCK).ok()?;
        let mut board = Board { inotify, silent: HashSet::new() };
        let probe = scratch.join("alarm");
        fs::write(&probe, "").ok()?;
        board.set(&probe)?;
        fs::File::open(&probe).ok()?;
        board.listen();
        board.silent.is_empty().then_some(board)
    }

    fn set(&mut self, path: &Path) -> Option<Alarm> {
        if self.silent.len() >= MOST_ALARMS {
            return None;
        }
        let flags = AddWatchFlags::IN_ALL_EVENTS | AddWatchFlags::IN_ONESHOT | AddWatchFlags::IN_DONT_FOLLOW;
        let watch = self.inotify.add_watch(path, flags).ok()?;
        self.silent.insert(watch);
        Some(Alarm(watch))
    }

    /// The system queues an event before the call that causes it returns, so none comes late.
    fn listen(&mut self) {
        loop {
            match self.inotify.read_events() {
                Ok(events)
                    if events.iter().all(|event| !event.mask.contains(AddWatchFlags::IN_Q_OVERFLOW)) =>
                {
                    for event in events {
                        self.silent.remove(&event.wd);
                    }
                }
                Err(Errno::EAGAIN) => return,
                // Some events may be lost, so any alarm may have rung.
                Ok(_) | Err(_) => return self.silent.clear(),
            }
        }
    }
}
