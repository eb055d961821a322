//! A simulation part of the way through, in a form that can be saved.

use hebbflow_model::{Chain, Ensemble, Update};

use crate::experiment::start_chains;
use crate::tally::Tally;
use crate::tempering::Ladders;
use crate::{Experiment, Schedule, Subject};

/// Where long chains are saved now and then, by the experiment's place in the list.
pub trait Journal {
    fn load(&self, experiment: usize) -> Option<Vec<u8>>;
    /// Whether it is time to save; asked after every sweep, or stretch of quick ones.
    fn is_due(&self) -> bool;
    /// Whether to save experiments that have ended, since their outcomes must wait for others. `is_followed` says that
    /// some of those are in the same list.
    fn wants_end(&self, _is_followed: bool) -> bool {
        false
    }
    fn save(&self, experiment: usize, bytes: &[u8]);
    /// Whether the outcomes are no longer wanted; asked after every sweep, or stretch of quick ones.
    fn must_stop(&self) -> bool {
        false
    }
}

pub struct NoJournal;

impl Journal for NoJournal {
    fn load(&self, _: usize) -> Option<Vec<u8>> {
        None
    }

    fn is_due(&self) -> bool {
        false
    }

    fn save(&self, _: usize, _: &[u8]) {}
}

/// Some experiments at one sweep. Going on from it gives the same bits as never having stopped.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct Progress {
    /// The next to be made and observed; 0 only observes the first state.
    pub sweep: u64,
    pub chains: Vec<Chain>,
    /// For one experiment after another, the places among the chains of its replicas, and then of its witnesses.
    members: Vec<usize>,
    /// Where each experiment's members end.
    ends: Vec<usize>,
    pub tallies: Vec<Tally>,
    pub ladders: Option<Ladders>,
}

impl Progress {
    pub fn start(subject: Subject, schedule: &Schedule, experiments: &[Experiment]) -> Progress {
        let chains = start_chains(subject, schedule, experiments);
        let mut progress = Progress { members: (0..chains.len()).collect(), chains, ..Progress::default() };
        progress.tallies.resize_with(experiments.len(), || Tally::new(schedule));
        progress.ends.reserve_exact(experiments.len());
        for experiment in experiments {
            progress.ends.push(progress.ends.last().unwrap_or(&0) + experiment.chains(schedule));
        }
        if schedule.order.update == Update::Tempering {
            progress.ladders = Some(Ladders::new(subject.dynamics, experiments, progress.ends[0]));
        }
        progress
    }

    pub fn chain_count(&self) -> usize {
        self.members.len()
    }

    /// The places among the chains of an experiment's replicas, and then of its witnesses.
    #[inline]
    pub fn members(&self, experiment: usize) -> &[usize] {
        let first = if experiment == 0 { 0 } else { self.ends[experiment - 1] };
        &self.members[first..self.ends[experiment]]
    }

    /// Takes every experiment's members, as swaps have left them.
    pub fn rearrange(&mut self, members: &[usize]) {
        self.members.copy_from_slice(members);
    }

    pub fn copy_chains(&mut self, ensemble: &dyn Ensemble) {
        self.chains = (0..self.chain_count()).map(|chain| ensemble.snapshot(chain)).collect();
    }

    /// Leaves what there would be if only the chains that are to be measured had ever run.
    pub fn keep_measured_chains(&mut self, schedule: &Schedule, experiments: &[Experiment]) {
        let mut is_kept = vec![false; self.chains.len()];
        let mut members = Vec::new();
        let mut ends = Vec::new();
        for (index, experiment) in experiments.iter().enumerate() {
            members.extend(&self.members(index)[..experiment.measured_chains(schedule)]);
            ends.push(members.len());
        }
        members.iter().for_each(|&member: &usize| is_kept[member] = true);
        let mut new_places = Vec::new();
        for (chain, &is_kept) in std::mem::take(&mut self.chains).into_iter().zip(&is_kept) {
            new_places.push(self.chains.len());
            self.chains.extend(is_kept.then_some(chain));
        }
        self.members = members.into_iter().map(|place| new_places[place]).collect();
        self.ends = ends;
        if let Some(ladders) = &mut self.ladders {
            ladders.keep(self.ends[0], &is_kept);
        }
    }

    fn add(&mut self, replicas: impl IntoIterator<Item = Chain>, tally: Tally) {
        let first = self.chains.len();
        self.chains.extend(replicas);
        self.members.extend(first..self.chains.len());
        self.ends.push(self.members.len());
        self.tallies.push(tally);
    }

    /// Takes in an experiment that is at the same sweep.
    pub fn join(&mut self, mut single: Progress) {
        self.add(single.chains, single.tallies.remove(0));
    }

    pub fn load(journal: &dyn Journal, experiment: usize) -> Option<Progress> {
        postcard::from_bytes(&journal.load(experiment)?).ok()
    }

    /// A ladder is saved whole. Other experiments are saved one by one, since the next run may batch them otherwise.
    pub fn save(&self, journal: &dyn Journal, places: &[usize]) {
        let save = |place: usize, progress: &Progress| {
            postcard::to_allocvec(progress).iter().for_each(|bytes| journal.save(place, bytes))
        };
        if self.ladders.is_some() {
            return save(places[0], self);
        }
        for (index, (&place, tally)) in places.iter().zip(&self.tallies).enumerate() {
            let mut single = Progress { sweep: self.sweep, ..Default::default() };
            single.add(self.members(index).iter().map(|&member| self.chains[member].clone()), tally.clone());
            save(place, &single);
        }
    }
}
