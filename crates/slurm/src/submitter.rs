//! One run's side of the cluster: its folder in the cache, and the arrays that it submits.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use anyhow::{Context, Result, bail};
use bytesize::{ByteSize, MIB};
use hebbflow_engine::{Causes, CellOutcome, Packing, Remote, Round, Session};
use hebbflow_pipeline::Request;
use hebbflow_store::{Cache, Key, write_atomically};

use crate::commands::CallError;
use crate::job::Assignment;
use crate::listing::Listing;
use crate::queue::Queue;
use crate::units::Memory;
use crate::watch::Watch;
use crate::{JobArray, Order, Settings, script};

/// Of a job's memory, for models and running cells.
const USABLE: f64 = 0.75;
/// What any cluster is taken to give a core unasked. Some refuse every request for memory.
const MODEST_BYTES: f64 = 512.0 * MIB as f64;

pub(crate) enum Submission {
    Queued(JobArray),
    /// The queue has no room for so many jobs.
    OverLimit(CallError),
}

pub struct Submitter {
    pub(crate) settings: Settings,
    pub(crate) queue: Arc<Queue>,
    /// The same for the same command, so that a later process finds its jobs.
    pub(crate) folder: PathBuf,
    order: Order,
    program: PathBuf,
    working_folder: PathBuf,
    /// Locked from the first round that needs the cluster.
    lock: Arc<OnceLock<File>>,
}

/// A lost connection would otherwise end a run with its jobs still to be collected. Call it before any thread is started.
pub fn outlive_the_terminal() -> Result<()> {
    Ok(nix::sys::signal::SigSet::from(nix::sys::signal::SIGHUP).thread_block()?)
}

impl Submitter {
    pub fn new(
        settings: Settings,
        session: &Session,
        request: &Request,
        stages: &[String],
        cache: &Cache,
    ) -> Result<Submitter> {
        let resolve = || fs::create_dir_all(&cache.folder).and_then(|()| cache.folder.canonicalize());
        let cache = Cache::at(
            &resolve().with_context(|| format!("cannot write to the cache at {}", cache.folder.display()))?,
        );
        let run = Key::of_bytes(&serde_json::to_vec(&(session.variant.identity(), stages, &cache.folder))?);
        let name = format!("{:.12}", run.to_string());
        let Request { path: file, text, profile, sets, .. } = request.clone();
        Ok(Submitter {
            queue: Arc::new(Queue::new(format!("hebbflow-{name}-"))),
            folder: cache.jobs_folder().join(name),
            order: Order {
                build: session.build.clone(),
                file,
                text,
                profile,
                sets,
                stages: stages.to_vec(),
                cache: cache.folder,
                threads: settings.cores(),
                memory: None,
                failures: Causes::new(),
                visible_by: SystemTime::UNIX_EPOCH,
            },
            settings,
            program: std::env::current_exe().context("cannot tell where this program is")?,
            working_folder: std::env::current_dir().context("cannot tell the working folder")?,
            lock: Arc::default(),
        })
    }

    /// What Ctrl-C must call before it exits.
    pub fn canceller(&self) -> impl Fn() + Send + use<> {
        let queue = Arc::clone(&self.queue);
        let lock = Arc::clone(&self.lock);
        let folder = self.folder.clone();
        move || {
            // Without the lock, any jobs are those of another process.
            if take_lock(&lock, &folder).is_err() {
                return;
            }
            match queue.cancel_for_good() {
                Ok(count) => tracing::info!("cancelled {count} jobs"),
                Err(error) => tracing::warn!("{error:#}; jobs named {}* may still be running", queue.prefix),
            }
        }
    }

    pub(crate) fn packing(&self) -> Packing {
        Packing {
            seconds: self.settings.job_seconds() * f64::from(self.settings.cores()),
            most_parcels: self.settings.max_jobs().min(self.queue.array_size()),
            memory: self.settings.job_memory.and_then(usable).unwrap_or(f64::INFINITY),
        }
    }

    /// For the cells that a job can run at once, if they are large.
    fn estimate_memory(&self, work: &[Assignment], round: &Round) -> Option<Memory> {
        if self.settings.has_memory_option() || work.iter().all(|work| work.parcel.bytes <= MODEST_BYTES) {
            return None;
        }
        let cores = self.settings.cores().into();
        let most = work.iter().map(|work| round.bytes_at_once(&work.parcel, cores)).fold(0.0, f64::max);
        Some(Memory(ByteSize((most / USABLE + MODEST_BYTES) as u64)))
    }

    /// One job for each piece of work, in order.
    pub(crate) fn submit(
        &self,
        work: &[Assignment],
        round: &Round,
        visible_by: SystemTime,
    ) -> Result<Submission> {
        let memory = self.settings.job_memory.or_else(|| self.estimate_memory(work, round));
        let order = Order {
            memory: memory.and_then(usable).map(|bytes| bytes as u64),
            failures: round.failures.clone(),
            visible_by,
            ..self.order.clone()
        };
        let keys = work.iter().map(|work| &work.parcel.keys);
        let array = JobArray::create(&self.folder, &self.queue.prefix, &order, keys.clone())?;
        let path = array.folder.join("job.sh");
        let script = script::script(&self.settings, &self.program, &self.working_folder, &array)?;
        write_atomically(&path, script.as_bytes(), false)?;
        let arguments = script::arguments(&self.settings, &array, work.len(), memory, &path)?;
        match self.queue.submit(&array, &arguments) {
            Ok(id) => {
                let cells: usize = keys.map(Vec::len).sum();
                tracing::info!("submitted array {id}: {cells} cells in {} jobs", work.len());
                Ok(Submission::Queued(array))
            }
            Err(failure) if failure.is_limit() => {
                array.remove();
                Ok(Submission::OverLimit(failure))
            }
            Err(failure) => Err(failure.into()),
        }
    }

    /// Removes the arrays that are over.
    pub(crate) fn tidy(&self, listing: &Listing) {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let array = JobArray::at(entry.path().with_extension(""));
            let name = array.name();
            if name.starts_with(&self.queue.prefix) && listing.live().all(|((live, _), _)| *live != name) {
                array.remove();
            }
        }
    }
}

/// In bytes; `None` where the job has its whole node.
fn usable(memory: Memory) -> Option<f64> {
    Some(memory.bytes()? * USABLE)
}

/// Where files cannot be locked, it goes on without.
fn take_lock(lock: &OnceLock<File>, folder: &Path) -> Result<()> {
    if lock.get().is_none() {
        let create = || fs::create_dir_all(folder).and_then(|()| File::create(folder.join("lock")));
        let file = create().with_context(|| format!("cannot write to {}", folder.display()))?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            bail!("another process is running this very command on the cluster; wait for it, or stop it");
        }
        let _ = lock.set(file);
    }
    Ok(())
}

impl Remote for Submitter {
    fn compute(&self, round: &Round) -> Result<Vec<(Key, CellOutcome)>> {
        take_lock(&self.lock, &self.folder)?;
        Watch::run(self, round)
    }
}
