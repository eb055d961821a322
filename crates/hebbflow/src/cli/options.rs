//! The options that commands share.

use std::path::PathBuf;

use bytesize::ByteSize;
use clap::Args;
use hebbflow_api::Expression;
use hebbflow_pipeline::Request;

use crate::Project;
use crate::cli::Context;
use crate::machine::{MOST_THREADS, Machine};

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
    pub fn request(&self, context: &Context) -> Request {
        let mut request = Request {
            path: self.file.clone(),
            profile: self.profile.clone(),
            sets: self.sets.clone(),
            ..Default::default()
        };
        if let Some(caller) = &context.caller {
            request.text.clone_from(&caller.text);
            request.sets.extend_from_slice(&caller.sets);
        }
        request
    }

    pub fn project(&self, cache: &CacheOptions, context: &Context) -> Project {
        let project = context.project(self.request(context));
        match &cache.cache {
            Some(folder) => project.cache(folder),
            None => project,
        }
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
            ..Default::default()
        };
        self.files.iter().map(request).collect()
    }
}

#[derive(Args)]
pub struct CacheOptions {
    /// The cache folder [default: $HEBBFLOW_CACHE, or .hebbflow at the top of the project]
    #[arg(long, value_name = "DIR", global = true)]
    pub cache: Option<PathBuf>,
}

#[derive(Args)]
pub struct MachineOptions {
    /// Threads to use [default: all cores]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MOST_THREADS as i64))]
    pub jobs: Option<u16>,
    /// Memory for models and running cells, as in 8GiB [default: 3/4 of the machine's]
    #[arg(long, value_name = "SIZE")]
    pub memory: Option<ByteSize>,
}

impl MachineOptions {
    pub fn machine(&self) -> Machine {
        Machine { threads: self.jobs.map(usize::from), memory: self.memory.map(|size| size.0) }
    }
}

/// The value of a `--where`.
pub fn condition(text: &str) -> Result<Expression, String> {
    let condition = Expression::parse(text)?;
    condition.check_calls(&[]).map(|()| condition)
}
