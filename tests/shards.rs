//! Shards share nothing, and their caches merge by copying.

use crate::project::{Finished, Project};
use crate::workloads::{SCAN, SEARCH};

/// Runs each of three shards on a cache of its own, and copies their packs into the usual one.
fn run_and_merge(project: &Project) -> Vec<Finished> {
    let run = |number: usize| {
        let cache = format!("shard{number}");
        let finished = project.run(&["--shard", &format!("{number}/3"), "--cache", &cache]).ok();
        for (name, bytes) in project.files(&format!("{cache}/packs")) {
            project.write(&format!(".hebbflow/packs/{name}"), bytes);
        }
        finished
    };
    (1..=3).map(run).collect()
}

fn computed(shards: &[Finished], stage: &str) -> Vec<u64> {
    shards.iter().map(|shard| shard.json()["stages"][stage]["computed"].as_u64().unwrap()).collect()
}

#[test]
fn shards_split_the_simulations_and_leave_what_reads_them_all() {
    let fit = "[stages.slope]\nkind = 'fit'\ninput = 'scan'\nmodel = 'linear'\nx = 'T'\ny = 'energy'";
    let project = Project::new(&format!("{SCAN}\n{fit}"));
    project.edit("samples = 4\n", "samples = 60\n");
    project.edit("[0.3, 0.6]", "[0.3, 0.6, 0.9]");
    let shards = run_and_merge(&project);
    let chains = computed(&shards, "scan");
    assert!(chains.iter().sum::<u64>() == 180 && chains.iter().all(|&count| count > 0), "{chains:?}");
    assert_eq!(shards[0].json()["left"], 180 - chains[0]);
    assert!(!project.path("results").exists());

    // A shard's part does not depend on what it has cached.
    assert_eq!(project.run(&["--shard", "1/3", "--cache", "shard1"]).ok().computed(), "");
    assert_eq!(project.run(&[]).ok().computed(), "slope 1");
    project.assert_equals_cold_run();
}

#[test]
fn each_search_runs_to_its_end_in_one_shard() {
    let project = Project::new(SEARCH);
    project.edit("[0.2, 0.3, 0.4]", "{ from = 0.2, to = 0.4, points = 9 }");
    let shards = run_and_merge(&project);
    let (searches, probes) = (computed(&shards, "needed"), computed(&shards, "recall"));
    assert!(searches.iter().sum::<u64>() == 9 && !searches.contains(&9), "{searches:?}");
    let last = project.run(&[]).ok();
    assert_eq!(last.computed(), "scaling 1");
    assert_eq!(last.json()["stages"]["recall"]["cached"], probes.iter().sum::<u64>());
    project.assert_equals_cold_run();
}

#[test]
fn simulations_that_wait_for_a_whole_table_need_a_second_pass() {
    let below = "[stages.again]\nkind = 'spin-glass'\nN = 20\ncases = { from = 'needed', columns = { h = 'r' } }\n\
        [stages.chain]\nkind = 'mc'\ninput = 'again'\nT = 1\nburn_in = 100";
    let project = Project::new(&format!("{SEARCH}\n{below}"));
    project.edit("[0.2, 0.3, 0.4]", "{ from = 0.2, to = 0.4, points = 9 }");
    assert_eq!(computed(&run_and_merge(&project), "chain"), [0, 0, 0]);
    let second = ["1/2", "2/2"].map(|shard| project.run(&["--shard", shard]).ok());
    assert_eq!(computed(&second, "chain").iter().sum::<u64>(), 9);
    assert_eq!(project.run(&[]).ok().computed(), "");
    project.assert_equals_cold_run();
}

#[test]
fn a_shard_that_does_not_exist_is_refused() {
    let project = Project::new(SCAN);
    for shard in ["0/8", "9/8", "1/0", "2", "a/b"] {
        project.run(&["--shard", shard]).exits(2, &["as in 2/8"]);
    }
    project.run(&["--shard", "1/2", "--executor", "slurm"]).exits(2, &["cannot be used with"]);
}
