//! Slurm's commands, for the jobs of one run.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};

const USUAL_ARRAY_SIZE: usize = 1001;
/// In any other state, a job may yet write.
const ENDED: [&str; 9] = [
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "TIMEOUT",
];

pub struct Queue {
    /// How the names of this run's jobs begin, and no other's.
    pub prefix: String,
    /// Held while a command runs, so that no job is submitted behind the back of [`Self::cancel_for_good`].
    turn: Mutex<()>,
}

pub struct Live {
    array_id: String,
    /// Why it waits, if it does.
    pub reason: String,
}

/// By the array's name and the index in it.
pub type LiveJobs = BTreeMap<(String, usize), Live>;

/// What it prints.
fn call(program: &str, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String> {
    let mut command = Command::new(program);
    // Defaults from the user's shell would hide jobs, send them elsewhere, or wait for them.
    let misleads = |name: &str| {
        ["SQUEUE_", "SCANCEL_", "SBATCH_WAIT", "SBATCH_CLUSTERS", "SBATCH_ERROR"]
            .iter()
            .any(|start| name.starts_with(start))
    };
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(misleads)) {
        command.env_remove(name);
    }
    // Out of Ctrl-C's reach, since an interrupted sbatch may or may not have submitted.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let output =
        command.args(arguments).output().with_context(|| format!("cannot run Slurm's `{program}`"))?;
    ensure!(
        output.status.success(),
        "`{program}` failed: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The most jobs that one array may have.
pub fn array_size() -> usize {
    let config = call("scontrol", ["show", "config"]).unwrap_or_default();
    let words: Vec<_> = config.split([' ', '\n', '=', ',']).filter(|word| !word.is_empty()).collect();
    let limits = words.windows(2).filter(|pair| ["MaxArraySize", "max_array_tasks"].contains(&pair[0]));
    limits.filter_map(|pair| pair[1].parse().ok()).min().unwrap_or(USUAL_ARRAY_SIZE)
}

impl Queue {
    pub fn new(prefix: String) -> Queue {
        Queue { prefix, turn: Mutex::default() }
    }

    fn turn(&self) -> MutexGuard<'_, ()> {
        self.turn.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the array's id.
    pub fn submit(&self, options: &[String], script: &Path) -> Result<String> {
        let _turn = self.turn();
        let arguments = ["--parsable"].into_iter().chain(options.iter().map(String::as_str)).map(OsStr::new);
        Ok(call("sbatch", arguments.chain([script.as_os_str()]))?.trim().to_owned())
    }

    pub fn live(&self) -> Result<LiveJobs> {
        let _turn = self.turn();
        self.list()
    }

    fn list(&self) -> Result<LiveJobs> {
        let listing = call(
            "squeue",
            ["--me", "--all", "--array", "--states=all", "--noheader", "--format=%j|%K|%F|%T|%r"],
        )?;
        let parse = |line: &str| match line.splitn(5, '|').collect::<Vec<_>>()[..] {
            [name, index, id, state, reason] if name.starts_with(&self.prefix) && !ENDED.contains(&state) => {
                Some((
                    (name.to_owned(), index.parse().ok()?),
                    Live { array_id: id.to_owned(), reason: reason.to_owned() },
                ))
            }
            _ => None,
        };
        Ok(listing.lines().filter_map(parse).collect())
    }

    /// For a process that is about to exit: any later command waits for ever. Returns how many jobs there were.
    pub fn cancel_for_good(&self) -> Result<usize> {
        std::mem::forget(self.turn());
        let live = self.list()?;
        let mut ids: Vec<_> = live.values().map(|job| &job.array_id).collect();
        ids.dedup();
        if !ids.is_empty() {
            call("scancel", ids)?;
        }
        Ok(live.len())
    }
}
