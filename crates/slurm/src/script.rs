//! A job array's script and its options for sbatch, as text. Nothing here runs anything.
//!
//! Options are arguments, not `#SBATCH` lines, which have quoting rules of their own and yield to the environment.

use std::path::Path;

use anyhow::{Context, Result};
use bytesize::{ByteSize, MIB};

use crate::{Array, Settings};

/// The warning may come a minute early, which would leave a shorter job no time. It still gets SIGTERM at its limit.
const SHORTEST_WARNED_SECONDS: f64 = 300.0;

fn text(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("a job cannot name {}, which is not Unicode", path.display()))
}

/// One word for `sh`, whatever it holds.
fn quoted(path: &Path) -> Result<String> {
    Ok(format!("'{}'", text(path)?.replace('\'', r"'\''")))
}

/// The worker replaces the shell, so that Slurm's signals reach it.
pub fn script(program: &Path, working_folder: &Path, array: &Array) -> Result<String> {
    let (program, working_folder, folder) =
        (quoted(program)?, quoted(working_folder)?, quoted(&array.folder)?);
    Ok(format!(
        "#!/bin/sh
exec >>{folder}/\"$SLURM_ARRAY_TASK_ID.log\" 2>&1
echo \"job $SLURM_JOB_ID on $SLURMD_NODENAME\"
cd {working_folder} || exit
exec {program} worker {folder} \"$SLURM_ARRAY_TASK_ID\"
"
    ))
}

pub fn options(
    settings: &Settings,
    array: &Array,
    jobs: usize,
    memory: Option<ByteSize>,
) -> Result<Vec<String>> {
    // Slurm's own remarks, such as why it ended a job, join the log. After a backslash it would not expand `%a`.
    let output = match text(&array.folder)? {
        folder if folder.contains('\\') => "/dev/null".to_owned(),
        folder => format!("{}/%a.log", folder.replace('%', "%%")),
    };
    let named = [
        ("job-name", Some(array.name())),
        ("array", Some(format!("0-{}", jobs.saturating_sub(1)))),
        ("output", Some(output)),
        ("open-mode", Some("append".to_owned())),
        ("ntasks", Some("1".to_owned())),
        ("cpus-per-task", Some(settings.cores().to_string())),
        ("partition", settings.partition.clone()),
        ("account", settings.account.clone()),
        ("time", settings.time.clone()),
        ("mem", memory.map(|size| format!("{}M", size.0.div_ceil(MIB)))),
        ("signal", (settings.time_limit() >= SHORTEST_WARNED_SECONDS).then(|| "B:TERM@30".to_owned())),
    ];
    let own = named.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value?)));
    Ok(own.chain(settings.sbatch.iter().cloned()).collect())
}
