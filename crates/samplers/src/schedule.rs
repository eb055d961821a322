use std::sync::Arc;

use hebbflow_model::SweepOrder;

use crate::{Histogram, Ramps, Targets};

/// What chains must share to be swept together. In tempering, neighbouring experiments form a ladder of rising
/// temperature.
///
/// Sweeps are counted from the first state, which is sweep 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    pub order: SweepOrder,
    pub burn_in: u64,
    pub sweeps: u64,
    pub ramps: Ramps,
    /// Reports the state every so many sweeps instead of averages.
    pub every: Option<u64>,
    /// Reports the state at these sweeps instead. They rise, and lie between the burn-in's last and the end.
    pub times: Option<Arc<[u64]>>,
    /// Compares each chain with its own state at this sweep. For averages it must be no later than the burn-in's last.
    pub since: Option<u64>,
    /// Only beside averages.
    pub histogram: Option<Histogram>,
    pub compared: Targets,
    /// Measures every pattern, not only the target.
    pub all_patterns: bool,
    /// Finds the [`crate::Memory`] that tell whether the burn-in was long enough.
    pub tests_burn_in: bool,
    /// Gives the replicas' last states too.
    pub keeps_last_states: bool,
}

impl Schedule {
    /// Gives the averages of the target's observables.
    pub fn new(order: SweepOrder, burn_in: u64, sweeps: u64) -> Schedule {
        Schedule {
            order,
            burn_in,
            sweeps,
            ramps: Ramps::default(),
            every: None,
            times: None,
            since: None,
            histogram: None,
            compared: Targets::Archetypes,
            all_patterns: false,
            tests_burn_in: false,
            keeps_last_states: true,
        }
    }

    pub fn last_sweep(&self) -> u64 {
        self.burn_in + self.sweeps
    }

    /// Whether it reports states rather than averages.
    pub fn is_series(&self) -> bool {
        self.every.is_some() || self.times.is_some()
    }

    /// Whether all measured sweeps are made under the same conditions.
    pub fn is_steady(&self) -> bool {
        self.ramps.are_level(self.burn_in + 1..=self.last_sweep())
    }

    /// How many states are reported. Averages come with the last one.
    pub fn report_count(&self) -> usize {
        match (&self.times, self.every) {
            (Some(times), _) => times.len(),
            (None, Some(every)) => 1 + (self.sweeps / every) as usize,
            (None, None) => 1,
        }
    }

    /// The sweep of the report with this number, or `None` past the last.
    #[inline]
    pub fn reported_sweep(&self, index: usize) -> Option<u64> {
        match (&self.times, self.every) {
            (Some(times), _) => times.get(index).copied(),
            (None, Some(every)) => {
                Some(self.burn_in + index as u64 * every).filter(|&sweep| sweep <= self.last_sweep())
            }
            (None, None) => (index == 0).then(|| self.last_sweep()),
        }
    }

    pub fn reported_sweeps(&self) -> impl Iterator<Item = u64> {
        (0..).map_while(|index| self.reported_sweep(index))
    }
}
