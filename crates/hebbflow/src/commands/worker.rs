use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use bytesize::ByteSize;
use clap::Args;
use hebbflow_engine::Session;
use hebbflow_slurm::Array;
use hebbflow_store::Cache;

use crate::Context;
use crate::options::{self, MachineOptions};
use crate::progress::Progress;

/// Within the 30 s that Slurm leaves between SIGTERM and SIGKILL by default.
const PATIENCE: Duration = Duration::from_secs(15);
/// Slurm signals a job's processes one by one, and a `command` that it ended first has not failed.
const SIGNAL_ARRIVES_WITHIN: Duration = Duration::from_secs(2);

#[derive(Args)]
pub struct Worker {
    /// The job array's folder in the cache
    folder: PathBuf,
    /// The job's index in the array
    index: usize,
}

impl Worker {
    pub fn run(self, context: &Context) -> Result<bool> {
        let array = Array::at(self.folder);
        let (order, keys) = (array.order()?, array.keys(self.index)?);
        let session = Session::open(&order.request(), &context.kinds)?;
        ensure!(
            session.build == order.build,
            "this program has another fingerprint than the one that submitted the job; it was rebuilt or replaced meanwhile"
        );
        let machine = MachineOptions { jobs: Some(order.threads), memory: order.memory.map(ByteSize) };
        let run = |cache: &Cache, progress: &Progress| {
            session.run_parcel(&keys, &order.failures, &order.stages, cache, machine.limits()?, progress)
        };
        let failures = options::interruptibly(Cache::at(&order.cache), context, PATIENCE, || {}, run)?;
        if !failures.is_empty() {
            std::thread::sleep(SIGNAL_ARRIVES_WITHIN);
        }
        array.set_report(self.index, &failures)?;
        Ok(failures.is_empty())
    }
}
