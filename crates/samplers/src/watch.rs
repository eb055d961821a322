//! Shows the experiments' chains to their tallies. Chains that have settled are shown once for many sweeps.

use hebbflow_model::Ensemble;

use crate::burn_in::snapshot_sweeps;
use crate::company::{Company, Setting};
use crate::progress::Progress;
use crate::tally::Room;

pub struct Watch<'a> {
    setting: Setting<'a>,
    /// The experiments that are looked at after every sweep.
    moving: Company<'a>,
    /// The others, each with the last sweep that its tally has seen.
    settled: Vec<(usize, u64)>,
    /// Whether some chain could stop for good, with nothing to come that must be seen when it happens.
    may_settle: bool,
    /// For the test of the burn-in.
    snapshot_sweeps: Vec<u64>,
    /// Of the experiments that are moving.
    next_report: Option<u64>,
    /// Holds the state that is being reported.
    row: Vec<f64>,
    room: Room,
}

impl<'a> Watch<'a> {
    /// For chains of so many spins.
    pub fn new(setting: Setting<'a>, spins: usize, ensemble: &dyn Ensemble, progress: &Progress) -> Self {
        let Setting { schedule, experiments, .. } = setting;
        Watch {
            setting,
            moving: Company::new(setting, 0..experiments.len(), ensemble, progress),
            settled: Vec::new(),
            may_settle: experiments.iter().any(|experiment| experiment.temperature == 0.0)
                && schedule.ramps.is_empty()
                && progress.ladders.is_none()
                && !schedule.tests_burn_in,
            snapshot_sweeps: if schedule.tests_burn_in {
                snapshot_sweeps(schedule.burn_in, spins)
            } else {
                Vec::new()
            },
            next_report: schedule.reported_sweep(progress.tallies[0].reports),
            row: Vec::new(),
            room: Room::default(),
        }
    }

    pub fn has_all_settled(&self) -> bool {
        self.moving.members.is_empty()
    }

    /// Call it for the first state and after every sweep. It offers the ladders their swaps, and then looks at the chains
    /// that were still moving.
    pub fn observe(&mut self, ensemble: &mut dyn Ensemble, progress: &mut Progress, sweep: u64) {
        let schedule = self.setting.schedule;
        let moving = &mut self.moving;
        let is_measured = sweep > schedule.burn_in;
        moving.find_energies(ensemble);
        if let Some(ladders) = progress.ladders.as_mut().filter(|_| sweep > 0) {
            ladders.swap(ensemble, &mut moving.chains, &mut moving.energies, sweep, is_measured);
        }
        moving.note_energies();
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
        if is_measured && moving.measure(ensemble, &progress.tallies, &mut self.room) {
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
