//! Runs a program to its end, or to its time limit, and leaves none of its processes behind.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use hebbflow_api::{Result, anyhow, bail};

const MOST_OUTPUT_MEBIBYTES: u64 = 64;
const ERROR_BYTES_SHOWN: u64 = 2000;

/// Each running program's scratch folder, by the id of its process group.
fn running() -> MutexGuard<'static, BTreeMap<u32, PathBuf>> {
    static RUNNING: Mutex<BTreeMap<u32, PathBuf>> = Mutex::new(BTreeMap::new());
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For a process that is about to exit. Its programs have their own process groups, which Ctrl-C does not reach.
pub fn stop_commands() {
    let running = running();
    for (&group, scratch) in running.iter() {
        kill_group(group);
        let _ = fs::remove_dir_all(scratch);
    }
    // Still locked, so that no other can start.
    std::mem::forget(running);
}

#[cfg(unix)]
fn kill_group(group: u32) {
    let _ = nix::sys::signal::killpg(nix::unistd::Pid::from_raw(group as i32), nix::sys::signal::SIGKILL);
}

#[cfg(not(unix))]
fn kill_group(_: u32) {}

pub struct Program<'a> {
    pub arguments: Vec<&'a str>,
    pub folder: &'a Path,
    pub seconds: f64,
}

impl Program<'_> {
    /// What `parse` makes of its standard output. Any error ends with the last of its standard error.
    ///
    /// Its three streams are files in `scratch`, so neither side can block the other.
    pub fn run<T>(&self, input: &[u8], scratch: &Path, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        let [stdin, stdout, stderr] = ["stdin", "stdout", "stderr"].map(|name| scratch.join(name));
        fs::write(&stdin, input)?;
        let mut command = self.command()?;
        command.stdin(File::open(&stdin)?).stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);
        let mut child = {
            let mut running = running();
            let child = command.spawn().with_context(|| format!("cannot start `{}`", self.arguments[0]))?;
            running.insert(child.id(), scratch.to_owned());
            child
        };
        let status = self.wait(&mut child, [&stdout, &stderr]);
        kill_group(child.id());
        let _ = child.kill().and_then(|()| child.wait());
        running().remove(&child.id());

        let parsed = status.and_then(|status| {
            ensure!(status.success(), "it ended with {status}");
            parse(&fs::read(&stdout)?)
        });
        parsed.map_err(|error| {
            anyhow!("`{}`: {error:#}{}", self.arguments.join(" "), tail(&stderr).unwrap_or_default())
        })
    }

    fn command(&self) -> Result<Command> {
        let Some((&program, arguments)) = self.arguments.split_first() else { bail!("no program is named") };
        let folder = std::path::absolute(self.folder.join("."))?;
        let mut command =
            Command::new(if program.contains('/') { folder.join(program) } else { program.into() });
        command.args(arguments).current_dir(folder);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        Ok(command)
    }

    fn wait(&self, child: &mut Child, streams: [&Path; 2]) -> Result<ExitStatus> {
        let began = Instant::now();
        loop {
            let status = child.try_wait()?;
            for stream in streams {
                let is_small = fs::metadata(stream)?.len() <= MOST_OUTPUT_MEBIBYTES << 20;
                ensure!(is_small, "it printed more than {MOST_OUTPUT_MEBIBYTES} MiB, and was stopped");
            }
            if let Some(status) = status {
                return Ok(status);
            }
            ensure!(
                began.elapsed().as_secs_f64() < self.seconds,
                "it was stopped after {} s; raise `timeout` if it needs longer",
                self.seconds
            );
            std::thread::sleep(
                (began.elapsed() / 16).clamp(Duration::from_micros(200), Duration::from_millis(20)),
            );
        }
    }
}

fn tail(path: &Path) -> Option<String> {
    let (mut file, mut bytes) = (File::open(path).ok()?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(ERROR_BYTES_SHOWN))).ok()?;
    file.take(ERROR_BYTES_SHOWN).read_to_end(&mut bytes).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let lines: String = text.trim().lines().map(|line| format!("\n    {line}")).collect();
    (!lines.is_empty()).then(|| format!("\n  its standard error ended with:{lines}"))
}
