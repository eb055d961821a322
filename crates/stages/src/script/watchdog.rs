//! Leaves no program and no temporary file behind, however a run ends.
//!
//! A small shell waits on a pipe that only this process holds. The run's end closes it, and so does the system,
//! even after SIGKILL.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};

use anyhow::Context;
use hebbflow_api::Result;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{AccessFlags, Pid, access};
use tempfile::TempDir;

use super::room::stand_in;

/// Every program has this variable. Where there is a /proc, it gives away those that left their process group.
const MARK: &str = "HEBBFLOW_SCRATCH";
const SCRIPT: &str = r#"
trap '' HUP INT TERM
read -r _
read -r groups <&1
for group in $groups; do kill -s KILL -- "-$group"; done
for marked in $(grep -lsF -- "$2=$1" /proc/[0-9]*/environ); do
    marked=${marked#/proc/}
    kill -s KILL "${marked%/environ}"
done
rm -rf -- "$1"
"#;

/// It starts its shell when it is first needed. Dropping it ends all its programs, and removes their files.
#[derive(Default)]
pub struct Watchdog(Mutex<Option<Shell>>);

struct Shell {
    process: Child,
    scratch: PathBuf,
    /// The process groups of the running programs.
    groups: BTreeSet<u32>,
    /// Its first line repeats them for the shell, which has it in the place of its standard output.
    groups_file: File,
}

impl Watchdog {
    fn with_shell<T>(&self, work: impl FnOnce(&mut Shell) -> Result<T>) -> Result<T> {
        match &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(shell) => work(shell),
            none => work(none.insert(while_none_starts(Shell::start)?)),
        }
    }

    /// A folder that is removed when the run ends.
    pub fn scratch(&self) -> Result<PathBuf> {
        self.with_shell(|shell| Ok(shell.scratch.clone()))
    }

    /// Starts a program in a process group of its own.
    pub fn spawn(&self, command: &mut Command) -> Result<Child> {
        self.with_shell(|shell| {
            let child = while_none_starts(|| command.env(MARK, &shell.scratch).process_group(0).spawn())?;
            shell.groups.insert(child.id());
            shell.tell_groups()?;
            Ok(child)
        })
    }

    /// Ends a program, and all that is left of its process group.
    pub fn kill(&self, mut child: Child) -> Result<()> {
        let _ = killpg(Pid::from_raw(child.id() as i32), Signal::SIGKILL);
        let _ = child.kill().and_then(|()| child.wait());
        self.with_shell(|shell| {
            shell.groups.remove(&child.id());
            shell.tell_groups()
        })
    }
}

impl Shell {
    fn start() -> Result<Shell> {
        let places = [std::env::temp_dir(), "/var/tmp".into(), "/dev/shm".into()];
        let scratch = places.iter().find_map(|place| scratch_in(place)).context(
            "scripts need a temporary folder that can be written, and is mounted without `noatime` and `noexec`; set TMPDIR to one",
        )?;
        let groups_file = nameless_file()?;
        let process = Command::new("/bin/sh")
            .args(["-c", SCRIPT, "hebbflow-watchdog"])
            .arg(scratch.path())
            .arg(MARK)
            .env(
                "PATH",
                std::env::var("PATH").map_or("/usr/bin:/bin".into(), |own| format!("/usr/bin:/bin:{own}")),
            )
            .current_dir("/")
            .stdin(Stdio::piped())
            .stdout(groups_file.try_clone()?)
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .context("cannot start /bin/sh")?;
        Ok(Shell { process, scratch: scratch.keep(), groups: BTreeSet::new(), groups_file })
    }

    fn tell_groups(&self) -> Result<()> {
        let line: String = self.groups.iter().map(|group| format!("{group} ")).collect();
        Ok(self.groups_file.write_all_at((line + "\n").as_bytes(), 0)?)
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        // This closes the pipe first.
        let _ = self.process.wait();
    }
}

/// On a disk, the files of one cell would cost a tenth of what a trivial program does.
#[cfg(target_os = "linux")]
pub fn nameless_file() -> Result<File> {
    use nix::sys::memfd::{MFdFlags, memfd_create};
    Ok(memfd_create("hebbflow", MFdFlags::MFD_CLOEXEC)?.into())
}

#[cfg(not(target_os = "linux"))]
pub fn nameless_file() -> Result<File> {
    Ok(tempfile::tempfile()?)
}

/// A new folder, if programs can run there and reading a file leaves a trace.
fn scratch_in(place: &Path) -> Option<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.prefix("hebbflow-").permissions(fs::Permissions::from_mode(0o700));
    let scratch = builder.tempdir_in(place.canonicalize().ok()?).ok()?;
    let probe = scratch.path().join("probe");
    stand_in::create_file(&probe).ok()?;
    access(&probe, AccessFlags::X_OK).ok()?;
    fs::read(&probe).ok()?;
    stand_in::was_read(&probe).then_some(scratch)
}

/// A program that is starting briefly holds every file that is open here, and a file that is open for writing cannot be run.
pub fn while_none_starts<T>(work: impl FnOnce() -> T) -> T {
    // Open files belong to the process, so all its runs share this lock.
    static STARTING: Mutex<()> = Mutex::new(());
    let _guard = STARTING.lock().unwrap_or_else(PoisonError::into_inner);
    work()
}
