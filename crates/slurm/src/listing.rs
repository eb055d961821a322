//! What `squeue` says of a run's jobs.

use std::collections::{BTreeMap, BTreeSet};

pub const FORMAT: &str = "--format=%j|%K|%F|%T|%r";

/// Reasons for a wait that ends by itself.
const ORDINARY_REASONS: &[&str] = &[
    "",
    "None",
    "Priority",
    "Resources",
    "BeginTime",
    "Dependency",
    "Reservation",
    "Licenses",
    "Prolog",
    "Cleaning",
    "WaitingForScheduling",
    "SchedDefer",
    "JobArrayTaskLimit",
    "AssocMaxJobsLimit",
    "AssociationJobLimit",
    "QOSJobLimit",
    "BurstBufferStageIn",
];

/// The array's name, and the index in it.
pub type JobName = (String, usize);

/// From the least alive to the most.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Phase {
    /// Slurm or a person ended it.
    Stopped,
    /// It could not be launched, or its worker died.
    Failed,
    /// Its worker got to the end.
    Completed,
    /// Its processes are gone or being ended. A slow epilogue or a sick node may keep it so for hours.
    Completing,
    Waiting,
    Running,
}

impl Phase {
    fn of(state: &str) -> Phase {
        match state {
            "BOOT_FAIL" | "CANCELLED" | "DEADLINE" | "NODE_FAIL" | "OUT_OF_MEMORY" | "PREEMPTED"
            | "TIMEOUT" => Phase::Stopped,
            "FAILED" => Phase::Failed,
            "COMPLETED" => Phase::Completed,
            "COMPLETING" | "STAGE_OUT" => Phase::Completing,
            "PENDING" | "REQUEUED" | "REQUEUE_HOLD" | "RESV_DEL_HOLD" | "SPECIAL_EXIT" => Phase::Waiting,
            // In any other state, a job may yet write.
            _ => Phase::Running,
        }
    }

    pub fn is_live(self) -> bool {
        self >= Phase::Waiting
    }
}

pub struct Listed {
    pub array_id: String,
    pub phase: Phase,
    /// Slurm's own word.
    pub state: String,
    reason: String,
}

impl Listed {
    /// Why it waits, if that may never end. Slurm has hundreds of reasons, so it is the harmless ones that are known.
    pub fn obstacle(&self) -> Option<&str> {
        let reason = self.reason.as_str();
        let is_shared = ["Grp", "PerUser", "PerAccount"].iter().any(|part| reason.contains(part));
        // Running jobs give back cores and memory, but not the time that they have spent.
        let is_budget =
            reason.contains("Wall") || reason.contains("Minutes") && !reason.contains("RunMinutes");
        let is_ordinary = ORDINARY_REASONS.contains(&reason) || is_shared && !is_budget;
        (self.phase == Phase::Waiting && !is_ordinary).then_some(reason)
    }
}

#[derive(Default)]
pub struct Listing {
    /// Those that have ended too, for as long as Slurm remembers them.
    pub jobs: BTreeMap<JobName, Listed>,
    /// The ids of the arrays that have a live job.
    pub live_arrays: BTreeSet<String>,
    /// Whether any job of the user's, of whatever run, takes up a place in the queue.
    pub user_has_jobs: bool,
}

impl Listing {
    /// The jobs whose names begin with `prefix`, from lines in [`FORMAT`].
    pub fn parse(text: &str, prefix: &str) -> Listing {
        let mut listing = Listing::default();
        for line in text.lines() {
            // From the right, since another job's name may hold anything.
            let [reason, state, array_id, index, name] = line.rsplitn(5, '|').collect::<Vec<_>>()[..] else {
                continue;
            };
            let phase = Phase::of(state);
            listing.user_has_jobs |= phase >= Phase::Completing;
            let Some(index) = index.parse().ok().filter(|_| name.starts_with(prefix)) else { continue };
            if phase.is_live() {
                listing.live_arrays.insert(array_id.to_owned());
            }
            let name = (name.to_owned(), index);
            // An array is there twice if a submission went through after it was given up.
            if listing.jobs.get(&name).is_none_or(|twin| twin.phase < phase) {
                let job =
                    Listed { array_id: array_id.into(), phase, state: state.into(), reason: reason.into() };
                listing.jobs.insert(name, job);
            }
        }
        listing
    }

    pub fn live(&self) -> impl Iterator<Item = (&JobName, &Listed)> {
        self.jobs.iter().filter(|(_, job)| job.phase.is_live())
    }
}
