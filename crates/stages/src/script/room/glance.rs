//! Tells cheaply that a program left no trace in its room, which then needs no inspection.
//!
//! Most of a room is never opened, and an alarm on each file and folder vouches for that. All the rest is looked at.

use std::fs;
use std::path::PathBuf;

use super::alarms::{Alarm, Alarms};
use super::{Role, Room, stand_in};

/// A file or folder of a room.
pub struct Wired {
    image: PathBuf,
    may_be_read: bool,
    /// Gone for good once it has rung, since a process that stays can keep a file open and map it later.
    alarm: Option<Alarm>,
}

impl Wired {
    fn is_as_new(&self) -> bool {
        fs::symlink_metadata(&self.image).is_ok_and(|metadata| {
            !stand_in::is_written(&metadata) && (self.may_be_read || !stand_in::is_read(&metadata))
        })
    }
}

impl Room {
    /// Before any program has been in it.
    pub(super) fn wire(&mut self, alarms: &Alarms) {
        for watched in &self.watched {
            let image = watched.image.clone();
            // A folder's stand-in is a link, and following one rings no alarm.
            let alarm = if watched.role == Role::Folder { None } else { alarms.set(&image) };
            self.wired.push(Wired { image, may_be_read: watched.role == Role::Copy, alarm });
        }
        for folder in self.folders.keys() {
            let image = self.image(folder);
            self.wired.push(Wired { alarm: alarms.set(&image), image, may_be_read: false });
        }
    }

    /// If not, only an inspection can tell whether any harm was done.
    pub(super) fn is_undisturbed(&mut self, alarms: &Alarms) -> bool {
        alarms.take_rung(self.wired.iter_mut().map(|wired| &mut wired.alarm));
        self.wired.iter().all(|wired| wired.alarm.is_some() || wired.is_as_new()) && !self.report().exists()
    }
}
