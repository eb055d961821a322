//! What a program did to its room.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use hebbflow_api::{Result, WrittenFile};
use walkdir::WalkDir;

use super::super::project;
use super::super::sources::Sources;
use super::{Detail, Role, Room, Watched, furnish, stand_in};

const MOST_WRITTEN_MEBIBYTES: u64 = 256;
const MOST_FILES_NAMED: usize = 5;

pub enum Verdict {
    /// It must run again in a room with this detail.
    Unclear(Detail),
    /// It read a file that is not hashed.
    Unlisted(String),
    /// It wrote a file that would be lost.
    Unnamed(String),
    Sound {
        files: Vec<WrittenFile>,
        is_as_new: bool,
    },
}

/// All by their real paths.
#[derive(Default)]
struct Traces {
    read: BTreeSet<PathBuf>,
    written: BTreeSet<PathBuf>,
    /// Closed folders that it looked into.
    entered: BTreeSet<PathBuf>,
    /// The user's folders whose names it asked for.
    listed: BTreeSet<PathBuf>,
    touched_shared: bool,
    /// Whether it changed or removed something that was there.
    did_damage: bool,
    /// The folders whose entries changed, and the new entries.
    changed: Vec<PathBuf>,
    added: Vec<PathBuf>,
}

impl Watched {
    /// Of its image. `Path` would take longer to parse them than the system does to look at the file.
    fn folder_and_name(&self) -> (&[u8], &[u8]) {
        let path = self.image.as_os_str().as_bytes();
        path.split_at(memchr::memrchr(b'/', path).map_or(0, |slash| slash + 1))
    }
}

impl Room {
    /// Whether a program that is still running has done what its result cannot survive.
    pub fn is_trespassed(&self) -> bool {
        let traces = self.traces_on_files();
        traces.touched_shared || !traces.read.is_empty() || !traces.entered.is_empty()
    }

    pub(super) fn inspect(&self) -> Result<Verdict> {
        let mut traces = self.traces_on_files();
        if !traces.read.is_empty() {
            let (names, list) = self.named(&traces.read);
            return Ok(Verdict::Unlisted(format!(
                "it read {names}, whose changes would not rerun it; list what it reads in the stage, as in `files = [{list}]` (folders and globs work too)"
            )));
        }
        if traces.touched_shared || !traces.entered.is_empty() {
            let opened = &self.detail.opened | &traces.entered;
            let shares_no_stand_ins = self.detail.shares_no_stand_ins || traces.touched_shared;
            return Ok(Verdict::Unclear(Detail { opened, shares_no_stand_ins }));
        }
        if let Some(folder) = traces.listed.iter().find(|folder| self.may_gain_files_unnoticed(folder)) {
            let name = self.sources.project.name(folder);
            let mend = match name.is_empty() {
                true => "list a glob for the files that it wants, such as \"*.dat\", in `files`".to_owned(),
                false => format!("list the folder, as in `files = [{name:?}]`, or a glob in it"),
            };
            return Ok(Verdict::Unlisted(format!(
                "it looked through ./{name}, where a new file would not rerun it; {mend}"
            )));
        }
        self.add_traces_on_folders(&mut traces)?;
        let unnamed: BTreeSet<_> =
            traces.written.iter().filter(|path| !self.sources.outputs.include(path)).cloned().collect();
        if !unnamed.is_empty() {
            let (names, list) = self.named(&unnamed);
            return Ok(Verdict::Unnamed(format!(
                "it wrote {names}, which would be lost; name what it writes in the stage, as in `outputs = [{list}]`, to find it in the results, or have the program remove it"
            )));
        }
        let files = self.collect(&traces.written)?;
        let is_as_new = !traces.did_damage && self.tidy(&traces).is_ok();
        Ok(Verdict::Sound { files, is_as_new })
    }

    fn may_gain_files_unnoticed(&self, folder: &Path) -> bool {
        let Sources { project, listings, outputs, .. } = &*self.sources;
        let is_made = |above: &Path| !project.folder.starts_with(above) && project::is_generated(above);
        !listings.covers(folder) && !outputs.include(folder) && !folder.ancestors().any(is_made)
    }

    /// The watched files, without those that surely are as they were. Walking a whole path costs more than looking at
    /// a file, so each folder is opened once.
    fn maybe_touched(&self) -> Vec<&Watched> {
        let mut touched = Vec::new();
        for siblings in self.watched.chunk_by(|a, b| a.folder_and_name().0 == b.folder_and_name().0) {
            let folder = stand_in::Folder::open(siblings[0].folder_and_name().0);
            let is_untouched = |name: &[u8]| folder.as_ref().is_some_and(|folder| folder.has_untouched(name));
            touched.extend(siblings.iter().filter(|watched| !is_untouched(watched.folder_and_name().1)));
        }
        touched
    }

    fn traces_on_files(&self) -> Traces {
        let mut traces = Traces::default();
        for watched in self.maybe_touched() {
            let Ok(metadata) = fs::symlink_metadata(&watched.image) else {
                // With it went the sign of whether it was read.
                traces.did_damage = true;
                match &watched.real {
                    _ if watched.role == Role::Copy => {}
                    Some(real) if watched.role == Role::Folder => drop(traces.entered.insert(real.clone())),
                    Some(real) => drop(traces.read.insert(real.clone())),
                    None => traces.touched_shared = true,
                }
                continue;
            };
            let is_written = stand_in::is_written(&metadata);
            if !is_written && (watched.role == Role::Copy || !stand_in::is_read(&metadata)) {
                continue;
            }
            traces.did_damage = true;
            let Some(real) = watched.real.clone() else {
                traces.touched_shared = true;
                continue;
            };
            let is_appended =
                || fs::read(&watched.image).is_ok_and(|bytes| bytes.starts_with(stand_in::TEXT));
            match watched.role {
                Role::Folder => traces.entered.insert(real),
                Role::File if !is_written || (self.sources.outputs.include(&real) && is_appended()) => {
                    traces.read.insert(real)
                }
                Role::File | Role::Copy => traces.written.insert(real),
            };
        }
        let Sources { project, .. } = &*self.sources;
        let own = self.folders.keys().filter(|folder| folder.starts_with(&project.root));
        traces.listed.extend(own.filter(|folder| stand_in::was_read(&self.image(folder))).cloned());
        traces.entered.extend(traces.listed.intersection(&self.partly_shown).cloned());
        if let Ok(report) = fs::read(self.report()) {
            let paths = report.split(|&byte| byte == 0).filter(|path| !path.is_empty());
            traces.read.extend(paths.map(|path| PathBuf::from(OsStr::from_bytes(path))));
        }
        traces
    }

    fn add_traces_on_folders(&self, traces: &mut Traces) -> Result<()> {
        for (folder, before) in &self.folders {
            let image = self.image(folder);
            let Ok(metadata) = fs::symlink_metadata(&image) else {
                traces.did_damage = true;
                continue;
            };
            if !stand_in::is_written(&metadata) {
                continue;
            }
            let now = furnish::entries(&image)?;
            traces.did_damage |= before.iter().any(|(name, inode)| now.get(name) != Some(inode));
            for (name, _) in now.iter().filter(|(name, inode)| before.get(*name) != Some(inode)) {
                let real = folder.join(name);
                if project::is_bytecode(&real) {
                    continue;
                }
                let entries = WalkDir::new(image.join(name)).follow_root_links(false).into_iter();
                for entry in entries.filter_entry(|entry| !project::is_bytecode(entry.path())) {
                    let entry = entry?;
                    if entry.path().is_file() {
                        traces.written.insert(folder.join(entry.path().strip_prefix(&image)?));
                    }
                }
                traces.added.push(image.join(name));
            }
            traces.changed.push(image);
        }
        Ok(())
    }

    /// A few of the files: as prose, and as the inside of a TOML list.
    fn named(&self, paths: &BTreeSet<PathBuf>) -> (String, String) {
        let names: Vec<_> =
            paths.iter().take(MOST_FILES_NAMED).map(|path| self.sources.project.name(path)).collect();
        let list: Vec<_> = names.iter().map(|name| format!("{name:?}")).collect();
        let rest = match paths.len() - names.len() {
            0 => String::new(),
            more => format!(" and {more} more"),
        };
        (names.join(", ") + &rest, list.join(", "))
    }

    fn collect(&self, written: &BTreeSet<PathBuf>) -> Result<Vec<WrittenFile>> {
        let mut total = 0;
        let mut files = Vec::new();
        for real in written {
            let path = self.sources.project.name(real);
            let image = self.image(real);
            total += fs::metadata(&image)?.len();
            ensure!(
                total <= MOST_WRITTEN_MEBIBYTES << 20,
                "with {path}, its `outputs` pass {MOST_WRITTEN_MEBIBYTES} MiB, which is all that a cell can keep; write larger files outside the project, by an absolute path"
            );
            files.push(WrittenFile {
                bytes: fs::read(&image).with_context(|| format!("cannot read {path}"))?,
                path,
            });
        }
        Ok(files)
    }

    /// Takes out what the program added.
    fn tidy(&self, traces: &Traces) -> std::io::Result<()> {
        for path in &traces.added {
            fs::remove_file(path).or_else(|_| fs::remove_dir_all(path))?;
        }
        traces.listed.iter().try_for_each(|folder| stand_in::age(&self.image(folder)))?;
        traces.changed.iter().try_for_each(|folder| stand_in::age(folder))
    }
}
