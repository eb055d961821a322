//! Runs a program in a room: a temporary image of the file system around its folder, with copies of the files that are
//! hashed, and a stand-in for every other name. So nothing seems absent, and nothing else is read unnoticed.
//!
//! Two things keep a room cheap in a large project. A folder that the program is not known to need is one stand-in, and
//! most stand-ins are hard links to one file. If the program touches either, it runs again in a more detailed room.
//! A room serves one program at a time, and cell after cell.

#[cfg_attr(not(target_os = "linux"), path = "no_alarms.rs")]
mod alarms;
mod furnish;
mod glance;
mod inspect;
pub mod stand_in;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::{env, fs};

use anyhow::Context;
use hebbflow_api::{Result, Table, Tensor, WrittenFile};
use hebbflow_formats::{Sheet, tensor_to_npy};
use tempfile::TempDir;

use self::alarms::Alarms;
use self::glance::Wired;
use self::inspect::Verdict;
use super::process::Ended;
use super::project;
use super::resident::Resident;
use super::sources::Sources;
use super::watchdog::Watchdog;

/// Beside the image: the cell's input files, and the module that watches Python.
const INPUTS: &str = "inputs";
const GUARD: &str = "guard";
/// Rooms that wait for another cell, beyond the most that were in use at once.
const SPARE_ROOMS: usize = 16;

/// What a program has been seen to need beyond the cheapest room.
#[derive(Clone, Default)]
struct Detail {
    /// With all of the user's folders below them.
    opened: BTreeSet<PathBuf>,
    shares_no_stand_ins: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Copy,
    File,
    Folder,
}

/// A file in the room that is looked at after each run.
struct Watched {
    image: PathBuf,
    role: Role,
    /// The real file or folder. `None` if this stands in for many.
    real: Option<PathBuf>,
}

pub struct Room {
    /// The process that serves its cells, if one stays. It ends before the room is removed.
    pub resident: Option<Resident>,
    has_inputs: bool,
    sources: Arc<Sources>,
    detail: Detail,
    top: TempDir,
    watched: Vec<Watched>,
    /// The real folders that it shows, each with the inodes of its image's entries.
    folders: BTreeMap<PathBuf, BTreeMap<OsString, u64>>,
    /// Those in which a folder of the user's is a stand-in, which a search would pass by as a link.
    partly_shown: BTreeSet<PathBuf>,
    /// The watched files and the folders once more, for a glance.
    wired: Vec<Wired>,
}

/// What a program left.
pub struct Visit {
    pub ended: Ended,
    pub files: Vec<WrittenFile>,
}

/// The rooms of one run, and what looks after their programs.
#[derive(Default)]
pub struct Rooms {
    /// Those that wait for another cell. They are dropped before the watchdog, which removes what is left.
    idle: Mutex<Vec<Room>>,
    pub watchdog: Arc<Watchdog>,
    alarms: OnceLock<Alarms>,
    in_use: AtomicUsize,
    most_in_use: AtomicUsize,
}

impl Rooms {
    fn idle(&self) -> MutexGuard<'_, Vec<Room>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `run` has the script do one cell's work. It is called again if the room turns out to need more detail.
    pub fn visit(&self, sources: &Arc<Sources>, run: impl Fn(&mut Room) -> Result<Ended>) -> Result<Visit> {
        self.most_in_use.fetch_max(self.in_use.fetch_add(1, Ordering::Relaxed) + 1, Ordering::Relaxed);
        let visit = self.visit_until_clear(sources, run);
        self.in_use.fetch_sub(1, Ordering::Relaxed);
        visit
    }

    fn visit_until_clear(
        &self,
        sources: &Arc<Sources>,
        run: impl Fn(&mut Room) -> Result<Ended>,
    ) -> Result<Visit> {
        let mut room = match self.take_idle(sources) {
            Some(room) => room,
            None => Room::furnish(self, sources, Detail::default())?,
        };
        loop {
            let mut ended = run(&mut room)?;
            ended.messages = room.without_its_paths(&ended.messages);
            ended.printed = ended.printed.map_err(|cause| room.without_its_paths(&cause));
            let verdict = match self.alarms.get() {
                Some(alarms) if room.is_undisturbed(alarms) => {
                    Verdict::Sound { files: Vec::new(), is_as_new: true }
                }
                _ => room.inspect()?,
            };
            match verdict {
                Verdict::Unclear(detail) => room = Room::furnish(self, sources, detail)?,
                Verdict::Unlisted(cause) => {
                    // They would be about a stand-in's text.
                    ended.messages.clear();
                    ended.printed = Err(cause);
                    return Ok(Visit { ended, files: Vec::new() });
                }
                Verdict::Unnamed(cause) => {
                    ended.printed = ended.printed.and(Err(cause));
                    return Ok(Visit { ended, files: Vec::new() });
                }
                Verdict::Sound { files, is_as_new } => {
                    if is_as_new {
                        self.keep_idle(room);
                    }
                    return Ok(Visit { ended, files });
                }
            }
        }
    }

    fn take_idle(&self, sources: &Arc<Sources>) -> Option<Room> {
        let mut idle = self.idle();
        let place = idle.iter().rposition(|room| Arc::ptr_eq(&room.sources, sources))?;
        Some(idle.remove(place))
    }

    fn keep_idle(&self, mut room: Room) {
        if std::mem::take(&mut room.has_inputs) {
            // The script may have removed them.
            let _ = fs::remove_dir_all(room.top.path().join(INPUTS));
        }
        let mut idle = self.idle();
        idle.push(room);
        let most = SPARE_ROOMS + self.most_in_use.load(Ordering::Relaxed);
        let oldest = (idle.len() > most).then(|| idle.remove(0));
        // Others need not wait while its files are removed.
        drop(idle);
        drop(oldest);
    }
}

impl Room {
    /// Saves a cell's input for the script, and gives its path.
    pub fn hand_table(&mut self, rows: &Table) -> Result<String> {
        self.hand("table.parquet", &Sheet::of(rows).to_parquet()?)
    }

    pub fn hand_array(&mut self, array: &Tensor) -> Result<String> {
        self.hand(&format!("{}.npy", array.name), &tensor_to_npy(array)?)
    }

    fn hand(&mut self, name: &str, bytes: &[u8]) -> Result<String> {
        let folder = self.top.path().join(INPUTS);
        self.has_inputs = true;
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(name), bytes)?;
        Ok(folder.join(name).to_string_lossy().into_owned())
    }

    /// Where a real path is in the room.
    fn image(&self, real: &Path) -> PathBuf {
        let mut image = self.top.path().join("root");
        image.extend(real.components().skip(1));
        image
    }

    /// Where Python names the unhashed files that it has opened by absolute paths.
    fn report(&self) -> PathBuf {
        self.top.path().join(GUARD).join("report")
    }

    fn copy_or_original(&self, real: &Path) -> PathBuf {
        match self.sources.files.get(real) {
            Some(source) if source.is_copied => self.image(real),
            _ => real.to_owned(),
        }
    }

    pub fn command(&self) -> Result<Command> {
        let Sources { project, arguments, program, .. } = &*self.sources;
        let program = program
            .as_ref()
            .with_context(|| format!("cannot start `{}`: it is not on the PATH", arguments[0]))?;
        let mut command = Command::new(self.copy_or_original(program));
        // A script that is called by its absolute path would find its real neighbours.
        command.args(arguments[1..].iter().map(|argument| self.copy_or_original(Path::new(argument))));
        let folder = self.image(&project.folder);
        command.current_dir(&folder).env("PWD", &folder).env_remove("OLDPWD");
        if env::var_os("PATH").is_some() {
            command.env("PATH", env::join_paths(self.search_path("PATH"))?);
        }
        let guard = self.top.path().join(GUARD);
        command
            .env("PYTHONPATH", env::join_paths([guard].into_iter().chain(self.search_path("PYTHONPATH")))?);
        Ok(command)
    }

    /// The folders that a variable lists, with those of the project moved into the room.
    fn search_path(&self, variable: &str) -> Vec<PathBuf> {
        let project = &self.sources.project;
        let moved = |folder: PathBuf| if project.owns(&folder) { self.image(&folder) } else { folder };
        project::search_path(variable).into_iter().map(moved).collect()
    }

    /// They differ from run to run, and mean nothing to the user.
    fn without_its_paths(&self, text: &str) -> String {
        if text.is_empty() {
            return String::new();
        }
        let folder = self.image(&self.sources.project.folder);
        text.replace(&format!("{}/", folder.display()), "")
            .replace(&*self.image(Path::new("/")).to_string_lossy(), "")
            .replace(&*self.top.path().to_string_lossy(), "…")
    }
}
