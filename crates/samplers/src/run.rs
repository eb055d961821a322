use std::borrow::Cow;

use hebbflow_model::{Ensemble, SweepOrder, Update};

use crate::chance::Chance;
use crate::company::Setting;
use crate::meter::Meter;
use crate::progress::{Journal, Progress};
use crate::watch::Watch;
use crate::{Experiment, Outcome, Schedule, Subject, tally};

/// Once all chains have settled, so many sweeps pass between two chances to stop.
const LONGEST_SKIP: u64 = 1 << 12;

/// Runs experiments side by side. Outside tempering, none depends on which others it runs with.
/// An error says why the model does not exist at an experiment's temperature.
pub fn simulate(
    subject: Subject,
    schedule: &Schedule,
    experiments: &[Experiment],
    journal: &dyn Journal,
) -> Vec<Result<Outcome, String>> {
    let exists = |experiment: &Experiment| subject.dynamics.exists_at(experiment.temperature);
    let mut outcomes: Vec<_> =
        experiments.iter().map(|experiment| exists(experiment).map(|()| Outcome::default())).collect();
    let mut places = Vec::with_capacity(experiments.len());
    places.extend((0..experiments.len()).filter(|&place| outcomes[place].is_ok()));

    // The places of each run's experiments, and how far they had got, unless they have yet to start.
    let mut runs = Vec::<(Vec<usize>, Option<Progress>)>::new();
    for unit in places.chunks(if schedule.order.update == Update::Tempering { usize::MAX } else { 1 }) {
        let saved = Progress::load(journal, unit[0]);
        let sweep = |progress: &Option<Progress>| progress.as_ref().map(|progress| progress.sweep);
        match runs.iter_mut().find(|(_, run)| sweep(run) == sweep(&saved)) {
            Some((places, run)) => {
                places.extend(unit);
                run.iter_mut().zip(saved).for_each(|(run, saved)| run.join(saved));
            }
            None => runs.push((unit.to_vec(), saved)),
        }
    }
    let run_count = runs.len();
    for ((places, saved), number) in runs.into_iter().zip(1..) {
        let own = if places.len() == experiments.len() {
            Cow::Borrowed(experiments)
        } else {
            places.iter().map(|&place| experiments[place]).collect()
        };
        let meter = Meter::new(subject, schedule, &own);
        let is_followed = number < run_count;
        let run = Run { subject, schedule, experiments: &own, meter, journal, places: &places, is_followed };
        match run.go_to_end(saved.unwrap_or_else(|| Progress::start(subject, schedule, &own))) {
            Ok(finished) => {
                places.iter().zip(finished).for_each(|(&place, outcome)| outcomes[place] = Ok(outcome))
            }
            Err(cause) => places.iter().for_each(|&place| outcomes[place] = Err(cause.clone())),
        }
    }
    outcomes
}

/// Experiments that are at the same sweep, and go on together.
struct Run<'a> {
    subject: Subject<'a>,
    schedule: &'a Schedule,
    experiments: &'a [Experiment],
    meter: Meter,
    journal: &'a dyn Journal,
    /// Of the experiments, in the journal.
    places: &'a [usize],
    /// Whether another run comes after it.
    is_followed: bool,
}

impl<'a> Run<'a> {
    fn go_to_end(&self, mut progress: Progress) -> Result<Vec<Outcome>, String> {
        let measured = self.experiments.iter().map(|experiment| experiment.measured_chains(self.schedule));
        if progress.chain_count() > measured.sum() {
            let ensemble = self.advance(&mut progress, self.schedule.burn_in)?;
            progress.copy_chains(&*ensemble);
            progress.keep_measured_chains(self.schedule, self.experiments);
        }
        let ensemble = self.advance(&mut progress, self.schedule.last_sweep())?;
        let chances = self.chances(&progress);
        let tallies = std::mem::take(&mut progress.tallies);
        let mut outcomes = tally::finish(tallies, (self.schedule, self.experiments), &chances, &self.meter);
        for (index, outcome) in outcomes.iter_mut().enumerate() {
            if self.schedule.keeps_last_states {
                let replicas = &progress.members(index)[..self.experiments[index].replicas];
                outcome.last_states =
                    replicas.iter().map(|&chain| ensemble.chain(chain).spins.clone()).collect();
            }
            outcome.diagnostics.tempering =
                progress.ladders.as_ref().and_then(|ladders| ladders.report(index));
        }
        if self.experiments.iter().any(|experiment| self.ends_cold(experiment)) {
            let count = progress.chain_count();
            let periods = periods(&mut *self.visiting_every_spin(ensemble, count)?, count);
            let mut ends = Vec::new();
            for (index, outcome) in outcomes.iter_mut().enumerate() {
                outcome.endings = self.ends_cold(&self.experiments[index]).then(|| {
                    [1, 2].map(|period| {
                        ends.clear();
                        ends.extend(
                            progress
                                .members(index)
                                .iter()
                                .map(|&chain| f64::from(periods[chain] == Some(period))),
                        );
                        chances[index].mean_of_replicas(&ends)
                    })
                });
            }
        }
        Ok(outcomes)
    }

    fn ends_cold(&self, experiment: &Experiment) -> bool {
        experiment.last_temperature(self.schedule) == 0.0
    }

    /// Makes and observes every sweep up to `last`. The chains are then the ensemble's, and not in `progress`.
    fn advance(&self, progress: &mut Progress, last: u64) -> Result<Box<dyn Ensemble + 'a>, String> {
        let count = progress.chains.len();
        let mut ensemble =
            self.subject.dynamics.ensemble(&self.schedule.order, std::mem::take(&mut progress.chains))?;
        ensemble.expect_sweeps(last.saturating_sub(progress.sweep));
        let setting = Setting { schedule: self.schedule, experiments: self.experiments, meter: &self.meter };
        let mut watch = Watch::new(setting, self.subject.description.spins(), &*ensemble, progress);
        let mut ramp_steps = self.schedule.ramps.steps(progress.sweep.max(1)..=last);
        while progress.sweep <= last {
            let is_skipping = watch.has_all_settled();
            let sweep = if let Some(sweep) = watch.sweep_stretch(&mut *ensemble, progress, last) {
                sweep
            } else {
                let mut sweep = progress.sweep;
                if is_skipping {
                    sweep = last.min(sweep + LONGEST_SKIP);
                } else if sweep > 0 {
                    if let Some(step) = ramp_steps.next() {
                        step.temperature
                            .map_or(Ok(()), |temperature| self.subject.dynamics.exists_at(temperature))?;
                        step.apply(&mut *ensemble, count);
                    }
                    ensemble.sweep();
                }
                watch.observe(&mut *ensemble, progress, sweep);
                sweep
            };
            progress.sweep = sweep + 1;
            let must_stop = self.journal.must_stop();
            let has_ended = sweep == last && last == self.schedule.last_sweep();
            let is_due = self.journal.is_due() || (has_ended && self.journal.wants_end(self.is_followed));
            if is_skipping || is_due || sweep == last {
                watch.catch_up(&*ensemble, progress, sweep);
            }
            if is_due {
                progress.copy_chains(&*ensemble);
                progress.save(self.journal, self.places);
            }
            if must_stop {
                return Err("it was stopped".to_owned());
            }
        }
        Ok(ensemble)
    }

    /// Random sites may miss the one spin that would still flip, so they cannot show a fixed point.
    fn visiting_every_spin(
        &self,
        ensemble: Box<dyn Ensemble + 'a>,
        chains: usize,
    ) -> Result<Box<dyn Ensemble + 'a>, String> {
        if self.schedule.order.visits_every_spin() {
            return Ok(ensemble);
        }
        let order = SweepOrder { update: Update::Sequential, ..self.schedule.order.clone() };
        self.subject.dynamics.ensemble(&order, (0..chains).map(|chain| ensemble.snapshot(chain)).collect())
    }

    /// A ladder's rungs trade states, so they share the first one's draws.
    fn chances(&self, progress: &Progress) -> Vec<Chance> {
        let of_ladder = progress.ladders.as_ref().map(|_| self.experiments[0].draw());
        let chance = |experiment: &Experiment| {
            Chance::new(
                self.subject,
                experiment,
                self.schedule,
                if let Some(draw) = of_ladder { draw } else { experiment.draw() },
            )
        };
        self.experiments.iter().map(chance).collect()
    }
}

/// For each chain, after how many more sweeps its state is back, if that is one or two.
fn periods(ensemble: &mut dyn Ensemble, chains: usize) -> Vec<Option<u32>> {
    let mut periods: Vec<_> = (0..chains).map(|chain| ensemble.is_settled(chain).then_some(1)).collect();
    let open = (0..chains).filter(|&chain| periods[chain].is_none());
    let last: Vec<_> = open.map(|chain| (chain, ensemble.chain(chain).spins.clone())).collect();
    for sweeps in [1, 2].into_iter().filter(|_| !last.is_empty()) {
        ensemble.sweep();
        for (chain, spins) in &last {
            periods[*chain] = periods[*chain].or((ensemble.chain(*chain).spins == *spins).then_some(sweeps));
        }
    }
    periods
}
