//! What a cluster's node does differently, played by a preloaded library.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

use std::process::Command;

use crate::project::{Finished, Project, repository};

const SMALL: &str =
    "[stages]\nglass = { kind = 'spin-glass', N = 8 }\nrun = { kind = 'mc', input = 'glass', T = 2 }";

fn run_on_a_node(project: &Project, options: &[&str]) -> Finished {
    let library = project.path("node.so");
    let source = repository().join("tests/fixtures/compute-node.c");
    let built = Command::new("cc").args(["-shared", "-fPIC", "-o"]).arg(&library).arg(source).status();
    assert!(built.unwrap().success());
    let mut command = project.command(&[&["run", "p.toml", "--json"], options].concat());
    Finished::from(command.env("LD_PRELOAD", library))
}

#[test]
fn a_folder_that_cannot_be_synced_is_no_obstacle() {
    let project = Project::new(SMALL);
    assert_eq!(run_on_a_node(&project, &[]).ok().computed(), "glass 1, run 1");
    assert!(project.path("sync-refused").exists());
    assert_eq!(project.run(&[]).ok().computed(), "");
}

#[test]
fn the_memory_of_a_job_s_control_group_is_the_limit() {
    let versions = [
        ("0::", "cgroup2 cgroup2 rw", ["memory.max", "memory.current"], "max"),
        (
            "4:memory:",
            "cgroup cgroup rw,memory",
            ["memory.limit_in_bytes", "memory.usage_in_bytes"],
            "9223372036854771712",
        ),
    ];
    for (hierarchy, file_system, [limit, usage], unlimited) in versions {
        let project = Project::new(SMALL);
        project.write("cgroup", format!("{hierarchy}/slurm/job_7/step_0\n"));
        let mount = project.path("groups");
        project.write("mountinfo", format!("30 24 0:26 / {} rw - {file_system}\n", mount.display()));
        // As Slurm has it, the limit is neither on the process's own group nor on the root.
        let groups = [
            ("", unlimited),
            ("slurm", unlimited),
            ("slurm/job_7", "209715200"),
            ("slurm/job_7/step_0", unlimited),
        ];
        for (group, bytes) in groups {
            project.write(&format!("groups/{group}/{limit}"), format!("{bytes}\n"));
            project.write(&format!("groups/{group}/{usage}"), "0\n");
            project.write(&format!("groups/{group}/memory.stat"), "anon 0\ntotal_rss 0\n");
        }
        run_on_a_node(&project, &["--set", "glass.N=20000"]).exits(2, &["150.0 MiB may be used"]);
    }
}
