//! The one loop of every run: ask for cells, get them from somewhere, and ask again.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use anyhow::Result;
use hebbflow_store::{Cache, Key};

use crate::plan::planner::Planner;
use crate::plan::task::CellOutcome;
use crate::run::lock;

pub const PUBLISH_EVERY: Duration = Duration::from_secs(2);

/// Works out the `needed` stages as far as `supply` allows.
///
/// In each round, `supply` takes some of the planner's missing cells and says what became of them. A whole run computes
/// them, a shard leaves some to the others, a worker replays earlier failures, and `adopt` finds them under old keys.
/// The rounds end when none is missing, or `supply` takes none.
pub fn rounds(
    planner: &mut Planner,
    needed: &[bool],
    mut supply: impl FnMut(&mut Planner) -> Result<Vec<(Key, CellOutcome)>>,
) -> Result<()> {
    loop {
        for stage in (0..needed.len()).filter(|&stage| needed[stage]) {
            planner.pipeline.run.cancel.check()?;
            planner.ask_for(stage)?;
        }
        let missing = planner.missing.len();
        if missing == 0 {
            return Ok(());
        }
        for (key, outcome) in supply(planner)? {
            planner.learn(key, outcome);
        }
        if planner.missing.len() == missing {
            return Ok(());
        }
    }
}

/// Publishes finished cells now and then while `work` lasts, and at its end.
pub fn publishing<T>(cache: &Cache, every: Duration, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let end = End::default();
    let result = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !end.comes_within(every) {
                cache.publish();
            }
        });
        let _also_after_a_panic = Ending(&end);
        work()
    });
    // This failure comes first, so that a run which ends as cancelled has saved its cells.
    cache.seal()?;
    result
}

/// Waiting for it allocates nothing, as waiting on a channel would. A thread's first allocation clears a huge page.
#[derive(Default)]
struct End {
    has_come: Mutex<bool>,
    signal: Condvar,
}

impl End {
    fn comes_within(&self, time: Duration) -> bool {
        let waited = self.signal.wait_timeout_while(lock(&self.has_come), time, |has_come| !*has_come);
        *waited.unwrap_or_else(PoisonError::into_inner).0
    }
}

/// The end comes when this is dropped.
struct Ending<'a>(&'a End);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        *lock(&self.0.has_come) = true;
        self.0.signal.notify_all();
    }
}
