use hebbflow_physics::{Marginal, System, Units};

use crate::ensemble::{Chain, Ensemble};
use crate::gaussian::GaussianGlass;
use crate::hybrid::Machine;
use crate::progress::{Journal, Progress};
use crate::tally::{Moment, Tally, Yardsticks};
use crate::{Experiment, Outcome, Schedule, Update, ising};

/// Runs experiments side by side. Outside tempering, none depends on which others it runs with.
/// An error says why a system does not exist at an experiment's temperature.
pub fn simulate(
    system: &System,
    schedule: &Schedule,
    experiments: &[Experiment],
    journal: &dyn Journal,
) -> Vec<Result<Outcome, String>> {
    let exists = |experiment: &Experiment| match &system.units {
        Units::Hybrid(machine) if machine.epsilon != 0.0 => {
            Marginal::new(machine, &system.couplings.rows[0], experiment.temperature).map(drop)
        }
        _ => Ok(()),
    };
    let mut outcomes: Vec<_> =
        experiments.iter().map(|experiment| exists(experiment).map(|()| Outcome::default())).collect();
    let places: Vec<_> = (0..experiments.len()).filter(|&place| outcomes[place].is_ok()).collect();

    let mut runs = Vec::<(Vec<usize>, Progress)>::new();
    for unit in places.chunks(if schedule.update == Update::Tempering { usize::MAX } else { 1 }) {
        let progress = Progress::load(journal, unit[0])
            .unwrap_or_else(|| Progress::start(system, schedule, &experiments[unit[0]..][..unit.len()]));
        match runs.iter_mut().find(|(_, run)| run.sweep == progress.sweep) {
            Some((places, run)) => {
                places.extend(unit);
                run.join(progress);
            }
            None => runs.push((unit.to_vec(), progress)),
        }
    }
    for (places, progress) in runs {
        let own: Vec<_> = places.iter().map(|&place| experiments[place]).collect();
        let save = |progress: &Progress| progress.save(journal, &places);
        match run(system, schedule, &own, progress, &|| journal.is_due(), &save) {
            Ok(finished) => {
                places.iter().zip(finished).for_each(|(&place, outcome)| outcomes[place] = Ok(outcome))
            }
            Err(cause) => places.iter().for_each(|&place| outcomes[place] = Err(cause.clone())),
        }
    }
    outcomes
}

fn ensemble<'a>(
    system: &'a System,
    schedule: &Schedule,
    chains: Vec<Chain>,
) -> Result<Box<dyn Ensemble + 'a>, String> {
    Ok(match &system.units {
        Units::Ising => ising::ensemble(&system.couplings, schedule, chains),
        Units::Gaussian { kappa } => Box::new(GaussianGlass::new(
            &system.couplings,
            *kappa,
            schedule.update == Update::Shuffled,
            chains,
        )),
        Units::Hybrid(machine) => Box::new(Machine::new(machine, &system.couplings.rows[0], chains)?),
    })
}

fn run(
    system: &System,
    schedule: &Schedule,
    experiments: &[Experiment],
    mut progress: Progress,
    is_due: &dyn Fn() -> bool,
    save: &dyn Fn(&Progress),
) -> Result<Vec<Outcome>, String> {
    let mut energies = vec![0.0; progress.chains.len()];
    let mut ensemble = ensemble(system, schedule, std::mem::take(&mut progress.chains))?;
    let (yardsticks, volume) = (Yardsticks::new(system, schedule, experiments), system.couplings.volume());
    let (mut readings, mut densities) = (Vec::new(), Vec::new());
    for sweep in progress.sweep..=schedule.burn_in + schedule.sweeps {
        if sweep > 0 {
            ensemble.sweep();
        }
        energies.iter_mut().enumerate().for_each(|(chain, energy)| *energy = ensemble.energy(chain));
        if let Some(ladders) = progress.ladders.as_mut().filter(|_| sweep > 0) {
            ladders.swap(&mut *ensemble, &mut progress.seats, &energies, sweep, sweep > schedule.burn_in);
        }
        for ((tally, replicas), experiment) in
            progress.tallies.iter_mut().zip(&progress.seats).zip(experiments)
        {
            densities.clear();
            densities.extend(replicas.iter().map(|&chain| energies[chain] / volume));
            let moment = Moment {
                ensemble: &*ensemble,
                replicas,
                energies: &densities,
                target: experiment.target,
                sweep,
            };
            tally.observe(&moment, &yardsticks, &mut readings);
        }
        if is_due() {
            (progress.sweep, progress.chains) =
                (sweep + 1, (0..energies.len()).map(|chain| ensemble.chain(chain).clone()).collect());
            save(&progress);
        }
    }

    let any_cold = experiments.iter().any(|experiment| experiment.temperature == 0.0);
    let periods = if any_cold { periods(&mut *ensemble, energies.len()) } else { Vec::new() };
    let mut outcomes: Vec<_> = progress.tallies.into_iter().map(Tally::finish).collect();
    for (index, (outcome, replicas)) in outcomes.iter_mut().zip(&progress.seats).enumerate() {
        let share = |period| {
            replicas.iter().filter(|&&chain| periods[chain] == Some(period)).count() as f64
                / replicas.len() as f64
        };
        outcome.diagnostics.endings = (experiments[index].temperature == 0.0).then(|| [share(1), share(2)]);
        outcome.diagnostics.tempering = progress.ladders.as_ref().map(|ladders| ladders.report(index));
    }
    Ok(outcomes)
}

/// For each chain, after how many more sweeps its state is back, if that is one or two.
fn periods(ensemble: &mut dyn Ensemble, chains: usize) -> Vec<Option<u32>> {
    let last: Vec<_> = (0..chains).map(|chain| ensemble.chain(chain).spins.clone()).collect();
    let mut periods = vec![None; chains];
    for sweeps in [1, 2] {
        ensemble.sweep();
        for (chain, period) in periods.iter_mut().enumerate() {
            *period = period.or((ensemble.chain(chain).spins == last[chain]).then_some(sweeps));
        }
    }
    periods
}
