//! Leaves no program and no temporary file behind, however this process ends.
//!
//! A small shell waits on a pipe that only this process holds. The system closes it even after SIGKILL.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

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
read -r groups < "$1/groups"
for group in $groups; do kill -s KILL -- "-$group"; done
for marked in $(grep -lsF -- "$2=$1" /proc/[0-9]*/environ); do
    marked=${marked#/proc/}
    kill -s KILL "${marked%/environ}"
done
rm -rf -- "$1"
"#;

struct Watchdog {
    shell: Child,
    scratch: PathBuf,
    /// The process groups of the running programs.
    groups: BTreeSet<u32>,
    /// Its first line repeats them for the shell.
    groups_file: File,
}

fn lock() -> MutexGuard<'static, Option<Watchdog>> {
    static WATCHDOG: Mutex<Option<Watchdog>> = Mutex::new(None);
    WATCHDOG.lock().unwrap_or_else(PoisonError::into_inner)
}

fn with_watchdog<T>(work: impl FnOnce(&mut Watchdog) -> Result<T>) -> Result<T> {
    match &mut *lock() {
        Some(watchdog) => work(watchdog),
        none => work(none.insert(Watchdog::start()?)),
    }
}

impl Watchdog {
    fn start() -> Result<Watchdog> {
        let places = [std::env::temp_dir(), "/var/tmp".into(), "/dev/shm".into()];
        let scratch = places.iter().find_map(|place| scratch_in(place)).context(
            "scripts need a temporary folder that can be written, and is mounted without `noatime` and `noexec`; set TMPDIR to one",
        )?;
        let groups_file = File::create(scratch.path().join("groups"))?;
        let shell = Command::new("/bin/sh")
            .args(["-c", SCRIPT, "hebbflow-watchdog"])
            .arg(scratch.path())
            .arg(MARK)
            .env(
                "PATH",
                std::env::var("PATH").map_or("/usr/bin:/bin".into(), |own| format!("/usr/bin:/bin:{own}")),
            )
            .current_dir("/")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .context("cannot start /bin/sh")?;
        Ok(Watchdog { shell, scratch: scratch.keep(), groups: BTreeSet::new(), groups_file })
    }

    fn tell_groups(&self) -> Result<()> {
        let line: String = self.groups.iter().map(|group| format!("{group} ")).collect();
        Ok(self.groups_file.write_all_at((line + "\n").as_bytes(), 0)?)
    }

    fn finish(mut self) {
        // This closes the pipe first.
        let _ = self.shell.wait();
    }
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

/// A folder that is removed when this process ends.
pub fn scratch() -> Result<PathBuf> {
    with_watchdog(|watchdog| Ok(watchdog.scratch.clone()))
}

/// Starts a program in a process group of its own.
pub fn spawn(command: &mut Command) -> Result<Child> {
    with_watchdog(|watchdog| {
        let child = command.env(MARK, &watchdog.scratch).process_group(0).spawn()?;
        watchdog.groups.insert(child.id());
        watchdog.tell_groups()?;
        Ok(child)
    })
}

/// Ends a program, and all that is left of its process group.
pub fn kill(mut child: Child) -> Result<()> {
    let _ = killpg(Pid::from_raw(child.id() as i32), Signal::SIGKILL);
    let _ = child.kill().and_then(|()| child.wait());
    with_watchdog(|watchdog| {
        watchdog.groups.remove(&child.id());
        watchdog.tell_groups()
    })
}

/// A program that is starting briefly holds every file that is open here, and a file that is open for writing cannot be run.
pub fn while_none_starts<T>(work: impl FnOnce() -> T) -> T {
    let _guard = lock();
    work()
}

/// Ends all programs and removes their temporary files now, rather than just after this process has gone.
pub fn clean_up_commands() {
    super::room::forget_all();
    if let Some(watchdog) = lock().take() {
        watchdog.finish();
    }
}

/// For a process that is about to exit. Its programs have their own process groups, which Ctrl-C does not reach.
pub fn stop_commands() {
    let mut guard = lock();
    if let Some(watchdog) = guard.take() {
        watchdog.finish();
    }
    // Still locked, so that no other can start, and none that was killed counts as failed.
    std::mem::forget(guard);
}
