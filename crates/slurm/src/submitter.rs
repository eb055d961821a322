//! One run's side of the cluster: its folder in the cache, and the arrays that it submits.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, bail};
use bytesize::{ByteSize, MIB};
use hebbflow_engine::{Failures, Outcome, Packing, Parcel, Remote, Round, Session};
use hebbflow_pipeline::Request;
use hebbflow_store::{Cache, Key, write_atomically};

use crate::queue::{self, LiveJobs, Queue};
use crate::watch::Watch;
use crate::{Array, Order, Settings, script};

/// Of a job's memory, for models and running cells.
const USABLE: f64 = 0.75;
/// What any cluster is taken to give a core unasked. Some refuse every request for memory.
const MODEST_BYTES: f64 = 512.0 * MIB as f64;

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

impl Submitter {
    /// Call it before any thread is started: from here on the process outlives its terminal.
    pub fn new(
        settings: Settings,
        session: &Session,
        request: &Request,
        stages: &[String],
        cache: &Cache,
    ) -> Result<Submitter> {
        // A lost connection would otherwise end the run, with its jobs still to be collected.
        #[cfg(unix)]
        nix::sys::signal::SigSet::from(nix::sys::signal::SIGHUP).thread_block()?;
        let resolve = || fs::create_dir_all(&cache.folder).and_then(|()| cache.folder.canonicalize());
        let cache = Cache::at(
            &resolve().with_context(|| format!("cannot write to the cache at {}", cache.folder.display()))?,
        );
        let run = Key::of_bytes(&serde_json::to_vec(&(&session.variant, stages, &cache.folder))?);
        let name = format!("{:.12}", run.to_string());
        let Request { path: file, profile, sets } = request.clone();
        Ok(Submitter {
            queue: Arc::new(Queue::new(format!("hebbflow-{name}-"))),
            folder: cache.jobs_folder().join(name),
            order: Order {
                build: session.build.clone(),
                file,
                profile,
                sets,
                stages: stages.to_vec(),
                cache: cache.folder,
                threads: settings.cores(),
                memory: None,
                failures: Failures::new(),
            },
            settings,
            program: std::env::current_exe().context("cannot tell where this program is")?,
            working_folder: std::env::current_dir().context("cannot tell the working folder")?,
            lock: Arc::default(),
        })
    }

    /// What Ctrl-C must call before it exits.
    pub fn canceller(&self) -> impl Fn() + Send + use<> {
        let (queue, lock, folder) = (Arc::clone(&self.queue), Arc::clone(&self.lock), self.folder.clone());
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

    /// With `live` jobs in the queue already.
    pub(crate) fn packing(&self, live: usize) -> Packing {
        Packing {
            seconds: self.settings.job_seconds() * f64::from(self.settings.cores()),
            most_parcels: self.settings.max_jobs().saturating_sub(live).min(queue::array_size()),
            memory: self.settings.job_memory.map_or(f64::INFINITY, |size| size.0 as f64 * USABLE),
        }
    }

    /// One job for each parcel, in order.
    pub(crate) fn submit(&self, parcels: &[&Parcel], failures: &Failures) -> Result<Array> {
        let largest = parcels.iter().map(|parcel| parcel.bytes).fold(0.0, f64::max);
        let needed = largest * f64::from(self.settings.cores()) / USABLE + MODEST_BYTES;
        let is_left_open = !self.settings.sbatch.iter().any(|option| option.starts_with("--mem"));
        let memory = self
            .settings
            .job_memory
            .or((largest > MODEST_BYTES && is_left_open).then_some(ByteSize(needed as u64)));
        let usable = memory.map(|size| (size.0 as f64 * USABLE) as u64);
        let order = Order { memory: usable, failures: failures.clone(), ..self.order.clone() };
        let array = Array::create(
            &self.folder,
            &self.queue.prefix,
            &order,
            parcels.iter().map(|parcel| &parcel.keys),
        )?;
        let path = array.folder.join("job.sh");
        write_atomically(
            &path,
            script::script(&self.program, &self.working_folder, &array)?.as_bytes(),
            false,
        )?;
        let id =
            self.queue.submit(&script::options(&self.settings, &array, parcels.len(), memory)?, &path)?;
        let cells: usize = parcels.iter().map(|parcel| parcel.keys.len()).sum();
        tracing::info!("submitted array {id}: {cells} cells in {} jobs", parcels.len());
        Ok(array)
    }

    /// Removes the arrays that are over. One that stays only takes up room.
    pub(crate) fn tidy(&self, live: &LiveJobs) {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with(&self.queue.prefix) && live.keys().all(|(array, _)| *array != name) {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
    }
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
    fn compute(&self, round: &Round) -> Result<Vec<(Key, Outcome)>> {
        take_lock(&self.lock, &self.folder)?;
        Watch::start(self, round)?.finish()
    }
}
