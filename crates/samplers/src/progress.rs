//! A simulation part of the way through, in a form that can be saved.

use hebbflow_physics::System;

use crate::ensemble::Chain;
use crate::tally::Tally;
use crate::tempering::Ladders;
use crate::{Experiment, Schedule, Update};

/// Where long chains are saved now and then, by the experiment's place in the list.
pub trait Journal {
    fn load(&self, experiment: usize) -> Option<Vec<u8>>;
    /// Whether it is time to save; asked after every sweep.
    fn is_due(&self) -> bool;
    fn save(&self, experiment: usize, bytes: &[u8]);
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
    /// For each experiment, its replicas' places among the chains.
    pub seats: Vec<Vec<usize>>,
    pub tallies: Vec<Tally>,
    pub ladders: Option<Ladders>,
}

impl Progress {
    pub fn start(system: &System, schedule: &Schedule, experiments: &[Experiment]) -> Progress {
        let mut progress = Progress {
            ladders: (schedule.update == Update::Tempering).then(|| Ladders::new(experiments)),
            ..Default::default()
        };
        for experiment in experiments {
            progress.add(
                (0..experiment.replicas).map(|replica| Chain::start(system, experiment, replica)),
                Tally::new(),
            );
        }
        progress
    }

    pub fn add(&mut self, replicas: impl IntoIterator<Item = Chain>, tally: Tally) {
        let first = self.chains.len();
        self.chains.extend(replicas);
        self.seats.push((first..self.chains.len()).collect());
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
        for ((&place, seats), tally) in places.iter().zip(&self.seats).zip(&self.tallies) {
            let mut single = Progress { sweep: self.sweep, ..Default::default() };
            single.add(seats.iter().map(|&seat| self.chains[seat].clone()), tally.clone());
            save(place, &single);
        }
    }
}
