//! Only Linux has alarms. Elsewhere, everything in a room is looked at after each cell.

use std::path::Path;

pub enum Alarm {}

pub struct Alarms;

impl Alarms {
    pub fn new(_scratch: &Path) -> Alarms {
        Alarms
    }

    pub fn set(&self, _path: &Path) -> Option<Alarm> {
        None
    }

    pub fn take_rung<'a>(&self, _alarms: impl Iterator<Item = &'a mut Option<Alarm>>) {}
}
