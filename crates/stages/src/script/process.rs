//! Runs a program to its end, or to its time limit.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use hebbflow_api::{Cancelled, Result, Stop, anyhow};

use super::watchdog::{Watchdog, nameless_file};

const MOST_OUTPUT_MEBIBYTES: u64 = 64;
/// Of a long standard error, the start has the first warnings and the end has the traceback.
const FIRST_BYTES_KEPT: u64 = 1000;
const LAST_BYTES_KEPT: u64 = 3000;
const LOOK_EVERY: Duration = Duration::from_secs(1);
/// Between two looks at a running program.
const SHORTEST_PAUSE: Duration = Duration::from_micros(200);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

/// When a program is ended, if it is still running.
#[derive(Clone, Copy)]
pub struct Limit<'a> {
    pub seconds: f64,
    pub stop: &'a Stop,
}

/// How long to wait for one piece of work.
pub struct Patience<'a> {
    limit: Limit<'a>,
    /// Asked now and then whether to stop the work early.
    is_in_vain: &'a dyn Fn() -> bool,
    began: Instant,
    looked: Instant,
}

impl<'a> Patience<'a> {
    pub fn new(limit: Limit<'a>, is_in_vain: &'a dyn Fn() -> bool) -> Patience<'a> {
        let began = Instant::now();
        Patience { limit, is_in_vain, began, looked: began }
    }

    pub fn is_over(&self) -> bool {
        self.began.elapsed().as_secs_f64() >= self.limit.seconds
    }

    /// The error says why to wait no longer.
    pub fn check(&mut self) -> Result<()> {
        let Limit { seconds, stop } = self.limit;
        ensure!(!stop.is_requested(), Cancelled);
        ensure!(!self.is_over(), "it was stopped after {seconds} s; raise `timeout` if it needs longer");
        if self.looked.elapsed() > LOOK_EVERY {
            ensure!(!(self.is_in_vain)(), "it was stopped");
            self.looked = Instant::now();
        }
        Ok(())
    }
}

/// A program that has run, or a function that was called.
pub struct Ended {
    /// The program and its arguments, as they were typed.
    pub title: String,
    /// Its answer, or why that does not count.
    pub printed: Result<Vec<u8>, String>,
    /// Its standard error, or if it failed with none, its standard output.
    pub messages: String,
    /// Of its work, if that is not all the time that it took.
    pub seconds: Option<f64>,
}

impl Ended {
    pub fn new(title: String, answer: Result<Vec<u8>>, messages: String) -> Ended {
        Ended { title, printed: answer.map_err(|error| format!("{error:#}")), messages, seconds: None }
    }

    /// What `parse` makes of its answer. Any error ends with its standard error.
    pub fn parse<T>(&self, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        let cause = match self.printed.as_deref().map(parse) {
            Ok(Ok(parsed)) => return Ok(parsed),
            Ok(Err(error)) => format!("{error:#}"),
            Err(cause) => cause.clone(),
        };
        let lines: String = self.messages.lines().map(|line| format!("\n    {line}")).collect();
        let heading = if lines.is_empty() { "" } else { "\n  it said:" };
        Err(anyhow!("`{}`: {cause}{heading}{lines}", self.title))
    }
}

/// `is_in_vain` is asked now and then whether to stop the program early.
///
/// Its three streams are files, so neither side can block the other.
pub fn run(
    watchdog: &Watchdog,
    mut command: Command,
    typed: &[String],
    input: &[u8],
    limit: Limit,
    is_in_vain: impl Fn() -> bool,
) -> Result<Ended> {
    let stdin = nameless_file()?;
    let stdout = nameless_file()?;
    let stderr = nameless_file()?;
    stdin.write_all_at(input, 0)?;
    command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let mut child = watchdog.spawn(&mut command).with_context(|| format!("cannot start `{}`", typed[0]))?;
    let waited = wait(&mut child, [&stdout, &stderr], Patience::new(limit, &is_in_vain));
    watchdog.kill(child)?;
    ensure!(!limit.stop.has_told(), Cancelled);

    // Programs in C and Fortran often say on standard output why they stop.
    let said = if waited.is_err() && stderr.metadata()?.len() == 0 { &stdout } else { &stderr };
    let printed = waited.and_then(|()| read(&stdout, 0, stdout.metadata()?.len()));
    Ok(Ended::new(typed.join(" "), printed, abridged(said)?))
}

fn wait(child: &mut Child, streams: [&File; 2], mut patience: Patience) -> Result<()> {
    loop {
        if !await_end(child) {
            std::thread::sleep((patience.began.elapsed() / 16).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
        }
        let status = child.try_wait()?;
        for stream in streams {
            let is_small = stream.metadata()?.len() <= MOST_OUTPUT_MEBIBYTES << 20;
            ensure!(is_small, "it printed more than {MOST_OUTPUT_MEBIBYTES} MiB, and was stopped");
        }
        if let Some(status) = status {
            ensure!(status.success(), "it ended with {status}");
            return Ok(());
        }
        patience.check()?;
    }
}

/// Waits until a program has ended, or for the longest pause. False if the system has no way to do so.
#[cfg(target_os = "linux")]
fn await_end(child: &Child) -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::process::{Pid, PidfdFlags, pidfd_open};

    let longest = Timespec { tv_sec: 0, tv_nsec: LONGEST_PAUSE.subsec_nanos().into() };
    let process = pidfd_open(Pid::from_child(child), PidfdFlags::empty());
    process.and_then(|process| poll(&mut [PollFd::new(&process, PollFlags::IN)], Some(&longest))).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn await_end(_: &Child) -> bool {
    false
}

fn read(file: &File, start: u64, length: u64) -> Result<Vec<u8>> {
    let mut bytes = vec![0; length as usize];
    file.read_exact_at(&mut bytes, start)?;
    Ok(bytes)
}

/// Cuts messages that are still being appended to down to their start, once they are too long to keep.
pub fn keep_short(messages: &File) -> Result<()> {
    if messages.metadata()?.len() > MOST_OUTPUT_MEBIBYTES << 20 {
        messages.set_len(FIRST_BYTES_KEPT)?;
    }
    Ok(())
}

pub fn abridged(file: &File) -> Result<String> {
    let length = file.metadata()?.len();
    let bytes = if length <= FIRST_BYTES_KEPT + LAST_BYTES_KEPT {
        read(file, 0, length)?
    } else {
        let last = read(file, length - LAST_BYTES_KEPT, LAST_BYTES_KEPT)?;
        [read(file, 0, FIRST_BYTES_KEPT)?, "\n…\n".into(), last].concat()
    };
    Ok(String::from_utf8_lossy(&bytes).trim().to_owned())
}
