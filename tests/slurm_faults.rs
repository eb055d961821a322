//! A real Slurm that is drained, full, slow to tidy up, or does not answer.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command};

use tempfile::TempDir;

use crate::project::{Finished, Project, repository};
use crate::workloads::wait_until;
use crate::{ended, gated, held, in_background, is_queued, on_slurm, open_gate, said, signal, started};

/// One for a single test, so that no other meets its faults.
struct Cluster(TempDir);

impl Cluster {
    fn with(config: &str) -> Cluster {
        // Short, since it holds Unix sockets.
        let cluster = Cluster(tempfile::Builder::new().prefix("slurm.").tempdir_in("/tmp").unwrap());
        Finished::from(cluster.script("up").env("SLURM_TEST_CONFIG", config)).ok();
        cluster
    }

    fn script(&self, action: &str) -> Command {
        let mut command = Command::new(repository().join(".ci/scratch-slurm"));
        command.arg(action).arg(self.0.path()).env("SLURM_TEST_PORT", "16827");
        command
    }

    fn call(&self, program: &str, arguments: &[&str]) -> String {
        let mut command = Command::new(program);
        Finished::from(command.args(arguments).env("SLURM_CONF", self.0.path().join("slurm.conf")))
            .ok()
            .stdout
    }

    fn states(&self) -> Vec<String> {
        self.call("squeue", &["--noheader", "--array", "--format=%T"]).lines().map(String::from).collect()
    }

    fn start(&self, project: &Project, options: &[&str]) -> Child {
        let mut command = on_slurm(project, options);
        in_background(project, command.env("SLURM_CONF", self.0.path().join("slurm.conf")))
    }

    fn signal_controller(&self, name: &str) {
        if let Ok(pid) = fs::read_to_string(self.0.path().join("slurmctld.pid")) {
            signal(name, pid.trim());
        }
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.signal_controller("CONT");
        let _ = self.script("down").status();
    }
}

fn write_program(project: &Project, name: &str, body: &str) {
    project.write(name, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(project.path(name), fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn a_submission_whose_answer_is_lost_is_not_made_twice() {
    let project = gated();
    let sbatch =
        r#"echo >>calls; PATH=${PATH#*:} sbatch --begin=now+2 "$@"; echo Socket timed out >&2; exit 1"#;
    write_program(&project, "bin/sbatch", sbatch);
    open_gate(&project);
    let path = format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap());
    Finished::from(on_slurm(&project, &[]).env("PATH", path)).exits(0, &["trying again"]);
    assert_eq!(fs::read_to_string(project.path("calls")).unwrap(), "\n");
}

#[test]
fn obsolete_jobs_are_cancelled_and_leave_their_places_to_new_ones() {
    let (project, mut first) = held(&[]);
    first.kill().unwrap();
    first.wait().unwrap();
    project.edit("samples", "params = { x = 1 }\nsamples");
    let second = in_background(&project, &mut on_slurm(&project, &["--max-jobs=2"]));
    wait_until(|| started(&project).len() == 4);
    wait_until(|| started(&project)[..2].iter().all(|(_, job)| !is_queued(job)));
    open_gate(&project);
    ended(second).ok();
    assert!(said(&project).contains("2 cells in 2 jobs"), "{}", said(&project));
}

#[test]
fn a_drained_node_is_warned_of_and_a_silent_controller_holds_up_no_ctrl_c() {
    let cluster = Cluster::with("MessageTimeout=100");
    let node = format!("nodename={}", cluster.call("sinfo", &["--noheader", "--format=%n"]).trim());
    cluster.call("scontrol", &["update", &node, "state=drain", "reason=test"]);
    let project = gated();
    let submitter = cluster.start(&project, &[]);
    wait_until(|| said(&project).contains("may never start"));

    cluster.signal_controller("STOP");
    signal("INT", &submitter.id().to_string());
    wait_until(|| said(&project).contains("may still be running"));
    ended(submitter).exits(130, &[]);
}

#[test]
fn a_round_is_over_while_its_jobs_are_still_completing() {
    let project = gated();
    let epilog = format!("until [ -e '{}' ]; do /bin/sleep 0.1; done", project.path("tidied").display());
    write_program(&project, "epilog", &epilog);
    let cluster = Cluster::with(&format!("Epilog={}", project.path("epilog").display()));
    let submitter = cluster.start(&project, &[]);
    wait_until(|| started(&project).len() == 2);
    open_gate(&project);
    wait_until(|| project.path("results/p/slow.csv").exists());
    assert_eq!(cluster.states(), ["COMPLETING"; 2]);
    project.write("tidied", "");
    ended(submitter).ok();
}

#[test]
fn an_array_that_the_controller_cannot_hold_goes_in_by_parts() {
    let cluster = Cluster::with("MaxJobCount=3\nMinJobAge=2");
    let project = gated();
    open_gate(&project);
    let submitter = cluster.start(&project, &["--set", "slow.samples=4"]);
    wait_until(|| project.path("results/p/slow.csv").exists());
    ended(submitter).ok();
    assert!(said(&project).contains("wait here for room"), "{}", said(&project));
    assert_eq!(started(&project).len(), 4);
}
