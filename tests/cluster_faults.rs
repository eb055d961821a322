//! What a real Slurm on one node cannot be made to do: accounting limits, lost answers, and files that are late.

use std::fs;

use crate::mock_slurm::{calls, command, mock, run};
use crate::project::Project;
use crate::workloads::{SCAN, SEARCH, wait_until};

const TIMED_OUT: &str = "echo sbatch: error: Socket timed out on send/recv operation >&2; exit 1";
const THREE_JOBS: &str = "--job-seconds=1e-9";
/// The second stage's cells follow from what the first's put in the cache.
const TWO_ROUNDS: &str = r#"
[stages]
first = { kind = "command", run = ["printf", 'y\n1\n'], params = { x = [1, 2] } }
second = { kind = "command", input = "first", run = ["printf", 'z\n1\n'], over = ["x"], columns = ["y"] }
"#;

fn refusal(limit: &str) -> String {
    format!(
        "{{ echo sbatch: error: {limit}; echo \"sbatch: error: Batch job submission failed: Job violates \
         accounting/QOS policy (job submit limit, user's size and/or time limits)\"; exit 1; }} >&2"
    )
}

fn array_sizes(project: &Project) -> Vec<usize> {
    let last = |call: &String| call.split_once("--array=0-")?.1.split_once(' ')?.0.parse::<usize>().ok();
    calls(project).iter().map(|call| last(call).unwrap() + 1).collect()
}

#[test]
fn commands_that_fail_for_a_while_are_tried_again() {
    let project = Project::new(SCAN);
    let fails_once = |name: &str| format!("[ -e {name} ] || {{ touch {name}; {TIMED_OUT}; }}");
    mock(&project, "squeue", &fails_once("listed"));
    mock(&project, "scontrol", &format!("{}; echo MaxArraySize = 2", fails_once("asked")));
    let before = format!("case $call in 1) {TIMED_OUT} ;; 2) echo the site is busy >&2; exit 1 ;; esac");
    run(&project, &before, &[THREE_JOBS]).exits(0, &["`squeue` failed", "busy; trying again in 1 s"]);
    assert_eq!(array_sizes(&project), [2, 2, 2]);
    project.assert_equals_cold_run();
}

#[test]
fn a_failure_in_unknown_words_is_given_up_soon() {
    let project = Project::new(SCAN);
    run(&project, "echo ask the help desk >&2; exit 1", &[]).exits(2, &["ask the help desk"]);
    assert_eq!(calls(&project).len(), 4);
}

#[test]
fn a_job_that_went_through_and_was_forgotten_is_not_submitted_twice() {
    let project = Project::new(SCAN);
    run(&project, &format!("jobs; {TIMED_OUT}"), &[]).ok();
    assert_eq!(calls(&project).len(), 1);
}

#[test]
fn jobs_go_in_as_a_submit_limit_leaves_room() {
    let project = Project::new(SCAN);
    // One job may be queued, and it leaves when the queue is next listed.
    mock(&project, "squeue", "rm -f full");
    let before =
        format!("[ $last = 0 ] && [ ! -e full ] || {}; touch full", refusal("QOSMaxSubmitJobPerUserLimit"));
    run(&project, &before, &[THREE_JOBS]).exits(0, &["2 jobs wait here for room"]);
    assert_eq!(array_sizes(&project), [3, 1, 1, 1, 1, 1]);
    project.assert_equals_cold_run();
}

#[test]
fn a_full_queue_is_waited_for_only_if_it_can_empty() {
    for (limit, queue) in
        [("AssocMaxSubmitJobLimit", "a|b|N/A|9|RUNNING|None"), ("AssocGrpSubmitJobsLimit", "")]
    {
        let project = Project::new(SCAN);
        project.write("mocks/queue", queue);
        run(&project, &format!("[ $call -gt 3 ] || {}", refusal(limit)), &[]).exits(0, &[limit]);
    }
    run(&Project::new(SCAN), &refusal("AssocMaxSubmitJobLimit"), &[]).exits(2, &["waiting will not help"]);

    let project = Project::new(SCAN);
    run(&project, &refusal("QOSMaxWallDurationPerJobLimit"), &[THREE_JOBS]).exits(2, &["WallDuration"]);
    assert_eq!(calls(&project).len(), 1);
}

#[test]
fn ctrl_c_ends_an_sbatch_that_waits_and_cancels_what_it_submitted() {
    let project = Project::new(SCAN);
    // It would outlast the test's patience.
    let mut submitter =
        command(&project, "list PENDING None; echo $$ >pid; exec sleep 100", &[]).spawn().unwrap();
    let sbatch = || fs::read_to_string(project.path("pid")).unwrap_or_default();
    wait_until(|| !sbatch().is_empty());
    project.in_shell(&["sh"], &format!("kill -INT {}", submitter.id()), &[]).ok();
    wait_until(|| fs::read_to_string(project.path("mocks/cancelled")).is_ok_and(|ids| ids == "1\n"));
    assert_eq!(submitter.wait().unwrap().code(), Some(130));
    wait_until(|| project.in_shell(&["sh"], &format!("kill -0 {}", sbatch()), &[]).status != Some(0));
}

#[test]
fn only_a_wait_that_may_not_end_is_warned_of() {
    for (reason, is_warned) in [
        ("InvalidAccount", true),
        ("InvalidQOS", true),
        ("ReqNodeNotAvail, UnavailableNodes:n1", true),
        ("AssocGrpCPUMinutesLimit", true),
        ("AssocGrpCPURunMinutesLimit", false),
        ("QOSMaxJobsPerUserLimit", false),
        ("Priority", false),
    ] {
        let project = Project::new(SCAN);
        mock(&project, "squeue", "cat mocks/queue 2>/dev/null; rm -f mocks/queue");
        let said = run(&project, &format!("list PENDING '{reason}'"), &[]).ok().stderr;
        assert_eq!(said.contains(&format!("never start, since Slurm holds them back: {reason}")), is_warned);
    }
}

/// Runs the jobs in the background while the queue lists them, and undoes `hide` when `noticed` holds.
fn run_with_late_files(project: &Project, hide: &str, noticed: &str, show: &str) {
    let before = format!(
        "{hide}; list RUNNING None; {{ jobs; rm mocks/queue; }} >/dev/null 2>&1 &
        {{ for _ in $(seq 600); do {noticed} && break; sleep 0.1; done; {show}; }} >/dev/null 2>&1 & exit"
    );
    run(project, &before, &["--attempts=1"]).ok();
    assert_eq!(calls(project).len(), 2);
    project.assert_equals_cold_run();
}

#[test]
fn a_worker_waits_for_the_cells_of_earlier_rounds() {
    run_with_late_files(
        &Project::new(TWO_ROUNDS),
        "[ $call = 1 ] && { jobs; exit; }; mv .hebbflow/packs hidden",
        r#"grep -q "looking again" "$folder/0.log""#,
        "mv hidden .hebbflow/packs",
    );
}

#[test]
fn a_worker_waits_for_the_newest_pipeline() {
    run_with_late_files(
        &Project::new(TWO_ROUNDS),
        "cp p.toml newest; sed s/printf/echo/ newest >p.toml",
        r#"grep -q "looking again" "$folder/0.log""#,
        "mv newest p.toml",
    );
}

#[test]
fn a_job_waits_for_its_folder() {
    run_with_late_files(
        &Project::new(TWO_ROUNDS),
        r#"mv "$folder" hidden"#,
        "sleep 1",
        r#"mv hidden "$folder""#,
    );
}

#[test]
fn cells_and_reports_that_are_late_are_waited_for() {
    let failing = TWO_ROUNDS.replace(r#"["printf", 'z\n1\n']"#, "['false']");
    for (pipeline, status, state) in
        [(TWO_ROUNDS, 0, "COMPLETED"), (&failing, 1, "COMPLETED"), (TWO_ROUNDS, 0, "")]
    {
        let project = Project::new(pipeline);
        // The last round's files show after the third listing.
        let squeue = r#"cat mocks/queue 2>/dev/null; [ -e show ] || exit 0
            echo >>listings; [ $(wc -l <listings) != 3 ] || . ./show"#;
        mock(&project, "squeue", squeue);
        let before = format!(
            r#"jobs; [ $call = 2 ] || exit 0; [ -z "{state}" ] || list {state} None
            mv .hebbflow/packs packs; mv "$folder" array; echo "mv packs .hebbflow/; mv array $folder" >show; exit"#
        );
        run(&project, &before, &[]).exits(status, &[]);
        assert_eq!(calls(&project).len(), 2);
    }
}

#[test]
fn a_job_that_is_completing_has_time_to_save() {
    let project = Project::new(SCAN);
    let before = "list COMPLETING None; { sleep 1; jobs; } >/dev/null 2>&1 & exit";
    run(&project, before, &["--attempts=1", "--file-lag=0"]).ok();
}

#[test]
fn jobs_that_stay_completing_hold_up_no_round_and_take_no_place() {
    let project = Project::new(SEARCH);
    project.edit("[1, 1000]", "[16, 100]");
    run(&project, "list COMPLETING None", &[THREE_JOBS, "--max-jobs=2"]).ok();
    let sizes = array_sizes(&project);
    assert!(sizes.len() > 2 && sizes.iter().all(|&size| size == 2), "{sizes:?}");
}
