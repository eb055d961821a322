use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, SystemTime};

use anyhow::{Context as _, Result, ensure};
use bytesize::ByteSize;
use clap::Args;
use hebbflow_engine::{Failures, Session};
use hebbflow_slurm::{Array, Order, Report};
use hebbflow_store::Cache;

use crate::Context;
use crate::options::{self, MachineOptions};
use crate::progress::Progress;

/// Within the 30 s that Slurm leaves between SIGTERM and SIGKILL by default.
const PATIENCE: Duration = Duration::from_secs(15);
/// Slurm signals a job's processes one by one, and a `command` that it ended first has not failed.
const SIGNAL_ARRIVES_WITHIN: Duration = Duration::from_secs(2);
/// Between two looks for files that are late.
const PAUSE: Duration = Duration::from_secs(3);

#[derive(Args)]
pub struct Worker {
    /// The job array's folder in the cache
    folder: PathBuf,
    /// The job's index in the array
    index: usize,
}

impl Worker {
    /// Failed cells are in the report and fail no job, so that Slurm's COMPLETED says that a report is on its way.
    pub fn run(self, context: &Context) -> Result<bool> {
        let array = Array::at(self.folder.clone());
        let order = array.order()?;
        match self.compute(&array, &order, context) {
            Ok(failures) => {
                if !failures.is_empty() {
                    std::thread::sleep(SIGNAL_ARRIVES_WITHIN);
                }
                array.set_report(self.index, &Report::Finished(failures))?;
                Ok(true)
            }
            Err(error) => {
                if let Ok(left) = order.visible_by.duration_since(SystemTime::now()) {
                    tracing::info!("this node may not see the newest files yet; looking again");
                    std::thread::sleep(left.min(PAUSE));
                    start_again()?;
                }
                if let Err(unwritten) = array.set_report(self.index, &Report::GaveUp) {
                    tracing::warn!("{unwritten:#}");
                }
                Err(error)
            }
        }
    }

    fn compute(&self, array: &Array, order: &Order, context: &Context) -> Result<Failures> {
        let keys = array.keys(self.index)?;
        let session = Session::open(&order.request(), &context.kinds)?;
        ensure!(
            session.build == order.build,
            "this program has another fingerprint than the one that submitted the job; it was rebuilt or replaced meanwhile"
        );
        let machine = MachineOptions { jobs: Some(order.threads), memory: order.memory.map(ByteSize) };
        let run = |cache: &Cache, progress: &Progress| {
            session.run_parcel(&keys, &order.failures, &order.stages, cache, machine.limits()?, progress)
        };
        options::interruptibly(Cache::at(&order.cache), context, PATIENCE, || {}, run)
    }
}

/// As a new process, since a process reads each file once, and the program itself may be the file that is late.
fn start_again() -> Result<()> {
    let mut arguments = std::env::args_os();
    let program = arguments.next().context("cannot tell where this program is")?;
    Err(Command::new(program).args(arguments).exec()).context("cannot start this program again")
}
