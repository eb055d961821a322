//! Stand-ins for Slurm's commands. `sbatch` runs each job script at once, and `squeue` prints `mocks/queue`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::project::{Finished, Project};

/// `before` stands for whatever happens while jobs wait; it may `exit` to lose them, and call `jobs` to run them itself.
const SBATCH: &str = r#"
echo "$*" >>"$mocks/calls"
for script; do case $script in --array=*) last=${script#*-*-*-} ;; esac; done
folder=$(dirname "$script") call=$(wc -l <"$mocks/calls")
cp "$script" "$mocks/script"
jobs() { for index in $(seq 0 "$last"); do (cd /; SLURM_ARRAY_TASK_ID=$index sh "$mocks/script") || true; done; }
list() { for index in $(seq 0 "$last"); do echo "${folder##*/}|$index|$call|$1|$2"; done >>"$mocks/queue"; }
echo "$call"
. "$mocks/before"
jobs
"#;

pub fn mock(project: &Project, name: &str, body: &str) {
    let name = format!("mocks/{name}");
    project.write(&name, format!("#!/bin/sh\nmocks=$(dirname \"$0\")\n{body}\n"));
    fs::set_permissions(project.path(&name), fs::Permissions::from_mode(0o755)).unwrap();
}

/// With the usual stand-in for each command that has none.
pub fn command(project: &Project, before: &str, options: &[&str]) -> Command {
    mock(project, "before", before);
    for (name, body) in [
        ("sbatch", SBATCH),
        ("squeue", r#"cat "$mocks/queue" 2>/dev/null || true"#),
        ("scancel", r#"echo "$*" >>"$mocks/cancelled""#),
        ("scontrol", "echo 'MaxArraySize = 3'"),
    ] {
        if !project.path("mocks").join(name).exists() {
            mock(project, name, body);
        }
    }
    let mut command =
        project.command(&[&["run", "p.toml", "--json", "-q", "--executor", "slurm"], options].concat());
    command.env("PATH", format!("{}:/usr/bin:/bin", project.path("mocks").display()));
    command
}

pub fn run(project: &Project, before: &str, options: &[&str]) -> Finished {
    Finished::from(&mut command(project, before, options))
}

/// The arguments of each call of sbatch.
pub fn calls(project: &Project) -> Vec<String> {
    fs::read_to_string(project.path("mocks/calls")).unwrap_or_default().lines().map(String::from).collect()
}
