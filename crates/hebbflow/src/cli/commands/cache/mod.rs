mod adopt;
mod gc;
mod recompute;
mod stats;
mod verify;

use std::sync::Arc;

use anyhow::{Result, ensure};
use bytesize::ByteSize;
use clap::{Args, Subcommand};
use hebbflow_pipeline::Request;
use hebbflow_store::{Amount, Cache, Variant};

use crate::cli::Context;
use crate::cli::options::CacheOptions;
use crate::location::usual_cache;

#[derive(Args)]
pub struct Upkeep {
    #[command(subcommand)]
    task: Task,
    #[command(flatten)]
    cache: CacheOptions,
}

#[derive(Subcommand)]
enum Task {
    /// Count what the cache holds, and list the pipelines that use it
    Stats,
    /// Test every checksum, and compute a random part of the cells again
    Verify(recompute::Options),
    /// Say what no pipeline uses; with --yes, delete it and merge small packs
    Gc(gc::Gc),
    /// After an upgrade, keep the cells of each stage whose sample comes out the same
    Adopt(recompute::Options),
}

impl Upkeep {
    pub fn run(self, context: &Context) -> Result<bool> {
        let cache = Arc::new(Cache::at(&self.cache.cache.unwrap_or_else(|| usual_cache(None))));
        // A mistyped folder must not pass for a sound, empty cache.
        ensure!(
            cache.folder.is_dir() || matches!(self.task, Task::Stats),
            "there is no cache at {}; name it with --cache",
            cache.folder.display()
        );
        match self.task {
            Task::Stats => stats::run(&cache, context),
            Task::Verify(options) => verify::run(&options, &cache, context),
            Task::Gc(gc) => gc.run(&cache, context),
            Task::Adopt(options) => adopt::run(&options, &cache, context),
        }
    }
}

fn request_of(variant: Variant, cache: &Cache) -> Request {
    let text = cache.text(&variant);
    let Variant { file, profile, sets, working_folder } = variant;
    Request {
        path: file.into(),
        text,
        profile,
        sets,
        folder_of_sets: working_folder.unwrap_or_default().into(),
    }
}

fn describe(amount: Amount) -> String {
    format!("{} file(s), {}", amount.files, ByteSize(amount.bytes))
}
