//! Sees one round through: takes over live jobs, submits the rest, and submits again what is left undone.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use hebbflow_engine::{Outcome, Parcel, Round};
use hebbflow_store::{Key, KeyMap, KeySet};

use crate::queue::{self, LiveJobs};
use crate::{Array, Submitter};

const SHORTEST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A network file system may hide another machine's new files for a minute.
const VISIBLE_WITHIN: Duration = Duration::from_secs(90);
/// Long enough for a controller to restart.
const LONGEST_OUTAGE: Duration = Duration::from_secs(600);
/// Parts of Slurm's reasons for a wait that will not end by itself.
const STUCK: [&str; 6] = ["Partition", "Held", "held", "Never", "PerJob", "BadConstraints"];

struct Job {
    array: Array,
    index: usize,
    /// The cells that it still owes.
    parcel: Parcel,
    /// How many times in a row they were submitted to no effect.
    setbacks: usize,
    /// Their checkpoints when it was submitted.
    states: Vec<Key>,
    ended: Option<Instant>,
}

pub struct Watch<'a> {
    submitter: &'a Submitter,
    round: &'a Round<'a>,
    jobs: Vec<Job>,
    outcomes: Vec<(Key, Outcome)>,
    /// The jobs that have used up their attempts.
    lost: Vec<Job>,
}

fn states_of(parcel: &Parcel, all: &KeyMap<Key>) -> Vec<Key> {
    parcel.keys.iter().filter_map(|key| all.get(key).copied()).collect()
}

impl<'a> Watch<'a> {
    pub fn start(submitter: &'a Submitter, round: &'a Round<'a>) -> Result<Watch<'a>> {
        let mut watch = Watch { submitter, round, jobs: Vec::new(), outcomes: Vec::new(), lost: Vec::new() };
        let (mut open, live) = (round.keys().collect::<KeySet>(), submitter.queue.live()?);
        // After the queue, so that a job which has just ended is seen in one or the other.
        round.cache.cells.refresh()?;
        for (key, output) in round.cache.cells.get(&round.keys().collect::<Vec<_>>())? {
            open.remove(&key);
            watch.outcomes.push((key, Ok(output)));
        }
        let (packing, states) = (submitter.packing(live.len()), round.cache.checkpoints.states());
        for (name, index) in live.into_keys() {
            let array = Array::at(submitter.folder.join(name));
            let keys: KeySet =
                array.keys(index).unwrap_or_default().into_iter().filter(|key| open.remove(key)).collect();
            if !keys.is_empty() {
                let parcel = round.parcel(&keys);
                watch.jobs.push(Job {
                    array,
                    index,
                    states: states_of(&parcel, &states),
                    parcel,
                    setbacks: 0,
                    ended: None,
                });
            }
        }
        if !watch.jobs.is_empty() {
            tracing::info!("picked up {} jobs that are still in the queue", watch.jobs.len());
        }
        watch.submit(round.parcels(&open, &packing)?.into_iter().map(|parcel| (parcel, 0)).collect())?;
        let parcels = || watch.jobs.iter().map(|job| &job.parcel);
        round.observer.round(
            parcels().map(|parcel| parcel.keys.len()).sum(),
            parcels().map(|parcel| parcel.seconds).sum(),
        );
        Ok(watch)
    }

    /// Each parcel comes with its setbacks so far.
    fn submit(&mut self, parcels: Vec<(Parcel, usize)>) -> Result<()> {
        if parcels.is_empty() {
            return Ok(());
        }
        let states = self.round.cache.checkpoints.states();
        for part in parcels.chunks(queue::array_size().max(1)) {
            let array = self
                .submitter
                .submit(&Vec::from_iter(part.iter().map(|(parcel, _)| parcel)), self.round.failures)?;
            self.jobs.extend(part.iter().cloned().enumerate().map(|(index, (parcel, setbacks))| Job {
                array: array.clone(),
                index,
                states: states_of(&parcel, &states),
                parcel,
                setbacks,
                ended: None,
            }));
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<(Key, Outcome)>> {
        let (began, mut answered, mut told) = (Instant::now(), Instant::now(), BTreeSet::new());
        while !self.jobs.is_empty() {
            std::thread::sleep((began.elapsed() / 10).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
            let live = match self.submitter.queue.live() {
                Ok(live) => live,
                Err(error) if answered.elapsed() < LONGEST_OUTAGE => {
                    tracing::warn!("{error:#}; trying again");
                    continue;
                }
                Err(error) => bail!("{error:#}; the jobs go on, and the same command picks them up"),
            };
            answered = Instant::now();
            for reason in live.values().map(|job| &job.reason) {
                if STUCK.iter().any(|part| reason.contains(part)) && told.insert(reason.clone()) {
                    tracing::warn!("jobs may never start, since Slurm holds them back: {reason}");
                }
            }
            self.collect(&live)?;
            if self.jobs.is_empty() && self.lost.is_empty() {
                self.submitter.tidy(&live);
            }
        }
        let Some(job) = self.lost.first() else { return Ok(self.outcomes) };
        bail!(
            "{} cells were not computed, since a job ended {} times in a row with no progress; {}",
            self.lost.iter().map(|job| job.parcel.keys.len()).sum::<usize>(),
            job.setbacks,
            job.array.describe_log(job.index)
        )
    }

    /// Takes in what the jobs that have left the queue did.
    fn collect(&mut self, live: &LiveJobs) -> Result<()> {
        let ended: Vec<_> =
            self.jobs.extract_if(.., |job| !live.contains_key(&(job.array.name(), job.index))).collect();
        self.round.observer.progress(0, 0.0);
        if ended.is_empty() {
            return Ok(());
        }
        let cache = self.round.cache;
        cache.cells.refresh()?;
        let mut found =
            cache.cells.get(&Vec::from_iter(ended.iter().flat_map(|job| job.parcel.keys.iter().copied())))?;
        let (states, mut again) = (cache.checkpoints.states(), Vec::new());
        for mut job in ended {
            let (report, owed) = (job.array.report(job.index), job.parcel.keys.len());
            job.parcel.keys.retain(|key| {
                let failure = || Some(Err(report.as_ref()?.get(key)?.clone()));
                found
                    .remove(key)
                    .map(Ok)
                    .or_else(failure)
                    .map(|outcome| self.outcomes.push((*key, outcome)))
                    .is_none()
            });
            let done = owed - job.parcel.keys.len();
            let work = job.parcel.seconds * done as f64 / owed as f64;
            job.parcel.seconds -= work;
            self.round.observer.progress(done, work);
            if job.parcel.keys.is_empty() {
                continue;
            }
            if report.is_some() && job.ended.get_or_insert_with(Instant::now).elapsed() < VISIBLE_WITHIN {
                self.jobs.push(job);
                continue;
            }
            let got_on = done > 0 || states_of(&job.parcel, &states) != job.states;
            job.setbacks = if got_on { 0 } else { job.setbacks + 1 };
            if job.setbacks >= self.submitter.settings.attempts() {
                self.lost.push(job);
            } else {
                again.push((job.parcel, job.setbacks));
            }
        }
        if !again.is_empty() {
            tracing::warn!("{} jobs ended early; their remaining cells are submitted again", again.len());
        }
        self.submit(again)
            .context("cannot submit again; any other jobs go on, and the same command picks them up")
    }
}
