//! Builds a room.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ffi::OsString;
use std::os::unix::fs::{DirEntryExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;
use std::{fs, io};

use anyhow::Context;
use hebbflow_api::{File, Result};

use super::super::sources::{Source, Sources};
use super::super::{project, watchdog};
use super::alarms::Alarms;
use super::{Detail, GUARD, Role, Room, Rooms, Watched, stand_in};

/// So many stand-ins are files of their own in any room, which in a small project tells at once which one was read.
const FEWEST_SEPARATE: usize = 128;
/// Until a room has so many names, the user's folders are shown in full. A small project's program then starts once.
const NAMES_SHOWN_UNASKED: usize = 500;
/// A folder above the project that has more, such as /tmp or a cluster's /home, shows only what the program names.
const MOST_NAMES_ABOVE: usize = 500;

struct Furnisher<'a> {
    room: &'a mut Room,
    sources: &'a Sources,
    /// The entries of the folders that are shown in full, until they are placed, and whether each is a folder.
    waiting: VecDeque<(PathBuf, bool)>,
    shown: Vec<PathBuf>,
    /// What must be there, and the folders above it.
    needed: BTreeSet<PathBuf>,
    may_close_folders: bool,
    separate_left: usize,
    /// In the project, with those that are waiting.
    names_shown: usize,
    /// When the copied files were changed, the latest first.
    times: Vec<Option<SystemTime>>,
    shared_file: Option<PathBuf>,
    shared_folder: Option<PathBuf>,
}

impl Room {
    pub(super) fn furnish(rooms: &Rooms, sources: &Arc<Sources>, detail: Detail) -> Result<Room> {
        let scratch = rooms.watchdog.scratch()?;
        let top = tempfile::tempdir_in(&scratch)?;
        let mut room = Room {
            resident: None,
            has_inputs: false,
            sources: Arc::clone(sources),
            detail,
            top,
            watched: Vec::new(),
            folders: BTreeMap::new(),
            partly_shown: BTreeSet::new(),
            wired: Vec::new(),
        };
        let mut times = Vec::from_iter(sources.files.values().map(Source::modified));
        times.sort_by(|a, b| b.cmp(a));
        let mut furnisher = Furnisher {
            needed: needed(sources, &room.detail),
            waiting: VecDeque::new(),
            shown: Vec::new(),
            may_close_folders: stand_in::folders_show_use(room.top.path())?,
            separate_left: FEWEST_SEPARATE,
            names_shown: 0,
            times,
            shared_file: None,
            shared_folder: None,
            room: &mut room,
            sources,
        };
        furnisher.fill().context("cannot copy the program's files to a temporary folder")?;
        room.post_guard()?;
        room.wire(rooms.alarms.get_or_init(|| Alarms::new(&scratch)));
        Ok(room)
    }

    /// A file with the project's root, the program's folder and each hashed file, with zeros between them.
    pub fn list_of_hashed(&self) -> PathBuf {
        self.top.path().join(GUARD).join("orders")
    }

    /// Python can be told to report the real files that it opens by absolute paths.
    fn post_guard(&self) -> io::Result<()> {
        let guard = self.top.path().join(GUARD);
        let Sources { project, files, .. } = &*self.sources;
        let paths = [&project.root, &project.folder].into_iter().chain(files.keys());
        let orders: Vec<_> = paths.map(|path| path.as_os_str().as_encoded_bytes()).collect();
        fs::create_dir(&guard)?;
        fs::write(self.list_of_hashed(), orders.join(&0))?;
        fs::write(guard.join("sitecustomize.py"), include_str!("guard.py"))
    }
}

fn needed(sources: &Sources, detail: &Detail) -> BTreeSet<PathBuf> {
    let copies = sources.files.iter().filter(|(_, source)| source.is_copied).map(|(path, _)| path);
    let known = copies.chain(&sources.mentioned).chain(&sources.environments).chain(&detail.opened);
    let searched = ["PATH", "PYTHONPATH"].into_iter().flat_map(project::search_path);
    let searched = searched.filter(|folder| sources.project.owns(folder));
    let mut needed = BTreeSet::new();
    for path in known.cloned().chain(searched).chain(sources.outputs.folders()) {
        needed.extend(path.ancestors().map(Path::to_owned));
    }
    needed
}

/// The inode of each entry, by its name.
pub fn entries(folder: &Path) -> io::Result<BTreeMap<OsString, u64>> {
    fs::read_dir(folder)?.map(|entry| entry.map(|entry| (entry.file_name(), entry.ino()))).collect()
}

impl Furnisher<'_> {
    fn fill(&mut self) -> io::Result<()> {
        fs::create_dir_all(self.room.image(&self.sources.project.folder))?;
        for folder in self.sources.project.folder.ancestors() {
            self.show(folder.to_owned());
        }
        while let Some((real, is_folder)) = self.waiting.pop_front() {
            self.place(real, is_folder)?;
        }
        for folder in std::mem::take(&mut self.shown) {
            let image = self.room.image(&folder);
            self.room.folders.insert(folder, entries(&image)?);
            stand_in::age(&image)?;
        }
        Ok(())
    }

    fn show(&mut self, folder: PathBuf) {
        let contents = self.contents(&folder);
        self.names_shown +=
            contents.keys().filter(|real| real.starts_with(&self.sources.project.root)).count();
        self.waiting.extend(contents);
        self.shown.push(folder);
    }

    /// Each entry of a real folder, and whether it is a folder.
    fn contents(&self, folder: &Path) -> BTreeMap<PathBuf, bool> {
        let project = &self.sources.project;
        let is_above = project.root.starts_with(folder) && project.root != folder;
        let most = if is_above { MOST_NAMES_ABOVE } else { usize::MAX };
        // A folder that the user may not list has nothing that a program could find by looking.
        let mut listed: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().take(most).collect();
        if listed.len() == most {
            listed.clear();
        }
        let mut contents = BTreeMap::new();
        for entry in listed {
            let path = entry.path();
            let is_folder = match entry.file_type() {
                // Above the project, following a link may mean mounting a distant disk.
                Ok(kind) if kind.is_symlink() => (is_above && self.may_close_folders) || path.is_dir(),
                kind => kind.is_ok_and(|kind| kind.is_dir()),
            };
            contents.insert(path, is_folder);
        }
        let below = self.needed.range(folder.to_owned()..).take_while(|path| path.starts_with(folder));
        for path in below.filter(|path| path.parent() == Some(folder)) {
            if path.exists() || self.sources.files.contains_key(path) {
                contents.insert(path.clone(), path.is_dir());
            } else {
                contents.remove(path);
            }
        }
        contents
    }

    fn place(&mut self, real: PathBuf, is_folder: bool) -> io::Result<()> {
        let Sources { project, files, outputs, .. } = self.sources;
        let image = self.room.image(&real);
        if let Some(source) = files.get(&real).filter(|source| source.is_copied) {
            if real.is_symlink() {
                return symlink(self.room.image(&real.canonicalize()?), image);
            }
            copy(&source.file, &real, &image)?;
            // `make` goes by their order.
            stand_in::age_by(&image, self.times.partition_point(|time| *time > source.modified()))?;
            self.room.watched.push(Watched { image, role: Role::Copy, real: Some(real) });
            return Ok(());
        }
        if project.folder.starts_with(&real) || project::is_bytecode(&real) {
            return Ok(());
        }
        if !is_folder {
            // An output of an earlier run must not pass for this one's.
            return if outputs.name(&real) { Ok(()) } else { self.stand_in(real, image, Role::File) };
        }
        let is_wanted = self.names_shown <= NAMES_SHOWN_UNASKED
            || real.ancestors().any(|above| self.room.detail.opened.contains(above));
        let is_open = self.needed.contains(&real)
            || (is_wanted && project.may_be_searched(&real))
            || (!self.may_close_folders && project.owns(&real) && !project::is_generated(&real));
        if !is_open {
            if project.may_be_searched(&real) {
                self.room.partly_shown.extend(real.parent().map(Path::to_owned));
            }
            self.stand_in(real, image, Role::Folder)
        } else if project::is_environment(&real) {
            symlink(real, image)
        } else {
            self.show(real);
            fs::create_dir(image)
        }
    }

    fn stand_in(&mut self, real: PathBuf, image: PathBuf, role: Role) -> io::Result<()> {
        let create = if role == Role::File { stand_in::create_file } else { stand_in::create_folder };
        let listed = &self.sources.listings.names;
        let is_listed = listed.len() < NAMES_SHOWN_UNASKED && listed.contains(&real);
        if role == Role::File && (is_listed || self.sources.mentioned.contains(&real)) {
            stand_in::create_file_like(&real, &image)?;
            self.room.watched.push(Watched { image, role, real: Some(real) });
            return Ok(());
        }
        let is_near = real.starts_with(&self.sources.project.root);
        if self.room.detail.shares_no_stand_ins || (is_near && self.separate_left > 0) {
            self.separate_left = self.separate_left.saturating_sub(1);
            // An output that is appended to is known by the stand-in's whole text.
            match role == Role::File && real.is_file() && !self.sources.outputs.include(&real) {
                true => stand_in::create_file_like(&real, &image)?,
                false => create(&image)?,
            }
            self.room.watched.push(Watched { image, role, real: Some(real) });
            return Ok(());
        }
        let shared = if role == Role::File { &mut self.shared_file } else { &mut self.shared_folder };
        // A file can have only so many links.
        if shared.as_ref().is_none_or(|shared| fs::hard_link(shared, &image).is_err()) {
            create(&image)?;
            *shared = Some(image.clone());
            self.room.watched.push(Watched { image, role, real: None });
        }
        Ok(())
    }
}

fn copy(file: &File, real: &Path, image: &Path) -> io::Result<()> {
    if fs::metadata(real)?.permissions().mode() & 0o111 == 0 {
        fs::write(image, &file.bytes)?;
    } else {
        watchdog::while_none_starts(|| fs::write(image, &file.bytes))?;
        fs::set_permissions(image, fs::Permissions::from_mode(0o755))?;
    }
    Ok(())
}
