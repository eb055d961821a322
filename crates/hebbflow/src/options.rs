//! The options that commands share.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use bytesize::ByteSize;
use clap::Args;
use hebbflow_engine::{Limits, Results, Session};
use hebbflow_pipeline::Request;
use hebbflow_store::Cache;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::progress::Progress;
use crate::{Context, machine, terminal};

/// How long someone who has pressed Ctrl-C waits for checkpoints.
pub const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Args)]
pub struct PipelineOptions {
    /// The pipeline's TOML file
    pub file: PathBuf,
    /// Apply one of the file's [profiles]
    #[arg(long)]
    pub profile: Option<String>,
    /// Override a value, as in data.samples=4
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub sets: Vec<String>,
}

impl PipelineOptions {
    pub fn request(&self) -> Request {
        Request { path: self.file.clone(), profile: self.profile.clone(), sets: self.sets.clone() }
    }

    pub fn open(&self, context: &Context) -> Result<Session> {
        Ok(Session::open(&self.request(), &context.kinds)?)
    }

    pub fn open_with(&self, cache: &CacheOptions, context: &Context) -> Result<Session> {
        Ok(Session::open_with(&self.request(), &context.kinds, Some(&cache.open()))?)
    }
}

/// Any number of pipelines, for the commands that look after a cache.
#[derive(Args)]
pub struct NamedPipelines {
    /// Pipeline files; the cache remembers those that have run on it
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Apply one of their [profiles]
    #[arg(long, requires = "files")]
    profile: Option<String>,
    /// Override a value in each, as in data.samples=4
    #[arg(long = "set", value_name = "KEY=VALUE", requires = "files")]
    sets: Vec<String>,
}

impl NamedPipelines {
    pub fn requests(&self) -> Vec<Request> {
        let request = |path: &PathBuf| Request {
            path: path.clone(),
            profile: self.profile.clone(),
            sets: self.sets.clone(),
        };
        self.files.iter().map(request).collect()
    }
}

#[derive(Args)]
pub struct CacheOptions {
    /// The cache folder
    #[arg(long, value_name = "DIR", env = "HEBBFLOW_CACHE", default_value = ".hebbflow", global = true)]
    pub cache: PathBuf,
}

impl CacheOptions {
    pub fn open(&self) -> Cache {
        Cache::at(&self.cache)
    }
}

#[derive(Args)]
pub struct MachineOptions {
    /// Threads to use [default: all cores]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,
    /// Memory for models and running cells, as in 8GiB [default: 3/4 of the machine's]
    #[arg(long, value_name = "SIZE")]
    pub memory: Option<ByteSize>,
}

impl MachineOptions {
    /// Also starts the threads.
    pub fn limits(&self) -> Result<Limits> {
        rayon::ThreadPoolBuilder::new().num_threads(self.jobs.unwrap_or(0).into()).build_global()?;
        let usable = machine::usable_memory() as f64;
        let memory = self.memory.map_or(usable, |size| size.0 as f64);
        Ok(Limits { memory, tables: memory.max(usable) })
    }
}

/// Computes what these stages lack.
pub fn compute(
    session: &Session,
    stages: &[String],
    cache: Cache,
    machine: &MachineOptions,
    context: &Context,
) -> Result<Results> {
    let run = |cache: &Cache, progress: &Progress| session.run(stages, cache, machine.limits()?, progress);
    interruptibly(cache, context, PATIENCE, || {}, run)
}

/// Shows the progress of `work`. Ctrl-C calls `stop`, gives long chains `patience` to save, saves the cells that
/// are finished, and exits.
pub fn interruptibly<T>(
    cache: Cache,
    context: &Context,
    patience: Duration,
    stop: impl Fn() + Send + 'static,
    work: impl FnOnce(&Cache, &Progress) -> Result<T>,
) -> Result<T> {
    let (cache, progress) = (Arc::new(cache), Arc::new(Progress::new(context.quiet)));
    let (saved, shown) = (Arc::clone(&cache), Arc::clone(&progress));
    // Not SIGHUP, which `nohup` must be able to switch off.
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    std::thread::spawn(move || {
        signals.forever().next();
        hebbflow_stages::stop_commands();
        shown.clear();
        stop();
        saved.checkpoints.save_all(patience);
        terminal::note(&saved.seal().map_or_else(
            |error| format!("error: {error:#}"),
            |()| "interrupted; finished cells are saved".to_owned(),
        ));
        std::process::exit(130);
    });
    let result = work(&cache, &progress);
    progress.clear();
    result
}
