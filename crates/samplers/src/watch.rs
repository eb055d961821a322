//! Shows the experiments' chains to their tallies. Chains that have settled are shown once for many sweeps.

use std::cell::Cell;

use hebbflow_kernels::Record;
use hebbflow_model::Ensemble;

use crate::burn_in::snapshot_sweeps;
use crate::company::{Company, Setting};
use crate::progress::Progress;
use crate::tally::Room;
use crate::tempering::Ladders;

/// Fewer sweeps would not repay the setting up of a stretch.
const SHORTEST_STRETCH: u64 = 4;

thread_local! {
    /// What the last watch worked in. A run of a tiny model would notice setting it up again.
    static SPARE: Cell<(Record, Room)> = Cell::default();
}

pub struct Watch<'a> {
    setting: Setting<'a>,
    /// The experiments that are looked at after every sweep.
    moving: Company<'a>,
    /// The others, each with the last sweep that its tally has seen.
    settled: Vec<(usize, u64)>,
    /// Whether some chain could stop for good, with nothing to come that must be seen when it happens.
    may_settle: bool,
    /// Whether nothing changes between sweeps but by swaps that the energies decide.
    may_stretch: bool,
    spins: usize,
    /// For the test of the burn-in.
    snapshot_sweeps: Vec<u64>,
    /// Of the experiments that are moving.
    next_report: Option<u64>,
    /// Holds the state that is being reported.
    row: Vec<f64>,
    /// Of the latest stretch.
    record: Record,
    room: Room,
}

impl<'a> Watch<'a> {
    /// For chains of so many spins.
    pub fn new(setting: Setting<'a>, spins: usize, ensemble: &dyn Ensemble, progress: &Progress) -> Self {
        let Setting { schedule, experiments, .. } = setting;
        let may_settle = experiments.iter().any(|experiment| experiment.temperature == 0.0)
            && schedule.ramps.is_empty()
            && progress.ladders.is_none()
            && !schedule.tests_burn_in;
        let (record, room) = SPARE.take();
        Watch {
            setting,
            moving: Company::new(setting, 0..experiments.len(), ensemble, progress),
            settled: Vec::new(),
            may_settle,
            may_stretch: !may_settle
                && schedule.ramps.is_empty()
                && progress.ladders.as_ref().is_none_or(Ladders::needs_only_energies),
            spins,
            snapshot_sweeps: if schedule.tests_burn_in {
                snapshot_sweeps(schedule.burn_in, spins)
            } else {
                Vec::new()
            },
            next_report: schedule.reported_sweep(progress.tallies[0].reports),
            row: Vec::new(),
            record,
            room,
        }
    }

    pub fn has_all_settled(&self) -> bool {
        self.moving.members.is_empty()
    }

    /// Makes and observes several sweeps in one stretch, if that can be done, and returns the last of them. They begin
    /// with the next of `progress`, and stop at `last` or at the first whose whole state is needed.
    #[inline]
    pub fn sweep_stretch(
        &mut self,
        ensemble: &mut dyn Ensemble,
        progress: &mut Progress,
        last: u64,
    ) -> Option<u64> {
        let first = progress.sweep;
        if !self.may_stretch || first == 0 {
            return None;
        }
        let stretches = ensemble.stretches()?;
        let schedule = self.setting.schedule;
        let next_snapshot = self.snapshot_sweeps.iter().copied().find(|&sweep| sweep >= first);
        let stops = [Some(schedule.burn_in), schedule.since, self.next_report, next_snapshot];
        let stop = stops.into_iter().flatten().filter(|&sweep| sweep >= first).fold(last, u64::min);
        let count = (stop + 1 - first).min(self.moving.longest_stretch(first > schedule.burn_in) as u64);
        if count < SHORTEST_STRETCH {
            return None;
        }
        self.moving.sweep_stretch(
            (stretches, self.spins),
            progress.ladders.as_mut(),
            first..first + count,
            &mut self.record,
        );
        self.moving.find_energies(ensemble);
        let sweep = first + count - 1;
        self.attend(ensemble, progress, sweep);
        Some(sweep)
    }

    /// Call it for the first state and after every sweep outside a stretch. It offers the ladders their swaps, and then
    /// looks at the chains that were still moving.
    pub fn observe(&mut self, ensemble: &mut dyn Ensemble, progress: &mut Progress, sweep: u64) {
        let moving = &mut self.moving;
        let is_measured = sweep > self.setting.schedule.burn_in;
        moving.find_energies(ensemble);
        if let Some(ladders) = progress.ladders.as_mut().filter(|_| sweep > 0) {
            ladders.swap(ensemble, &mut moving.chains, &mut moving.energies, sweep, is_measured);
        }
        moving.note_energies();
        if is_measured {
            moving.measure(ensemble, &progress.tallies, &mut self.room);
        }
        self.attend(ensemble, progress, sweep);
    }

    /// Does what is needed only now and then, once a sweep has been logged.
    #[inline]
    fn attend(&mut self, ensemble: &dyn Ensemble, progress: &mut Progress, sweep: u64) {
        let schedule = self.setting.schedule;
        let moving = &self.moving;
        let is_measured = sweep > schedule.burn_in;
        if schedule.since == Some(sweep) {
            for (place, chains) in &moving.members {
                let copies = moving.chains[chains.clone()].iter().map(|&chain| ensemble.chain(chain).clone());
                progress.tallies[*place].earlier = copies.collect();
            }
        }
        if !is_measured && self.snapshot_sweeps.binary_search(&sweep).is_ok() {
            self.test_burn_in(ensemble, progress, sweep);
        }
        let moving = &mut self.moving;
        if is_measured && moving.spare_rows() == 0 {
            moving.hand_over(&mut progress.tallies, |_| 1, &mut self.room);
        }
        if let (true, Some(&(first, _))) = (self.next_report == Some(sweep), moving.members.first()) {
            moving.report(ensemble, &mut progress.tallies, sweep, &mut self.row, &mut self.room);
            self.next_report = schedule.reported_sweep(progress.tallies[first].reports);
        }
        if self.may_settle && schedule.since.is_none_or(|since| since <= sweep) {
            self.set_the_settled_aside(ensemble, progress, sweep);
        }
    }

    /// The last snapshot is that of the burn-in's last sweep.
    fn test_burn_in(&self, ensemble: &dyn Ensemble, progress: &mut Progress, sweep: u64) {
        for (place, chains) in &self.moving.members {
            let tally = &mut progress.tallies[*place];
            tally.snapshots.take(
                ensemble,
                &self.setting.experiments[*place],
                &self.moving.chains[chains.clone()],
            );
            if sweep == self.setting.schedule.burn_in {
                tally.overlaps = std::mem::take(&mut tally.snapshots).compare(ensemble);
            }
        }
    }

    fn set_the_settled_aside(&mut self, ensemble: &dyn Ensemble, progress: &mut Progress, sweep: u64) {
        let mut still_moving = Vec::with_capacity(self.moving.members.len());
        for &(place, _) in &self.moving.members {
            let is_cold = self.setting.experiments[place].temperature == 0.0;
            if is_cold && progress.members(place).iter().all(|&chain| ensemble.is_settled(chain)) {
                self.settled.push((place, sweep));
            } else {
                still_moving.push(place);
            }
        }
        if still_moving.len() < self.moving.members.len() {
            self.moving.hand_over(&mut progress.tallies, |_| 1, &mut self.room);
            self.moving = Company::new(self.setting, still_moving.into_iter(), ensemble, progress);
        }
    }

    /// Brings all of `progress` but its chains to this sweep.
    pub fn catch_up(&mut self, ensemble: &dyn Ensemble, progress: &mut Progress, sweep: u64) {
        self.moving.hand_over(&mut progress.tallies, |_| 1, &mut self.room);
        if progress.ladders.is_some() {
            progress.rearrange(&self.moving.chains);
        }
        if self.settled.iter().all(|&(_, seen)| seen == sweep) {
            return;
        }
        // Neighbours are the most likely to be measured alike.
        self.settled.sort_unstable();
        let burn_in = self.setting.schedule.burn_in;
        let mut settled =
            Company::new(self.setting, self.settled.iter().map(|&(place, _)| place), ensemble, progress);
        settled.find_energies(ensemble);
        if sweep > burn_in {
            settled.measure(ensemble, &progress.tallies, &mut self.room);
            let times = |member: usize| sweep - self.settled[member].1.max(burn_in);
            settled.hand_over(&mut progress.tallies, times, &mut self.room);
        }
        settled.report(ensemble, &mut progress.tallies, sweep, &mut self.row, &mut self.room);
        self.settled.iter_mut().for_each(|(_, seen)| *seen = sweep);
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        SPARE.set((std::mem::take(&mut self.record), std::mem::take(&mut self.room)));
    }
}
