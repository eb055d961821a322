use hebbflow_physics::{System, Units};

use crate::ensemble::{Chain, Ensemble};
use crate::tally::{Moment, Tally, Yardsticks};
use crate::tempering::Ladders;
use crate::{Experiment, Outcome, Schedule, Update, ising};

/// Runs experiments side by side. Outside tempering, none depends on which others it runs with.
pub fn simulate(system: &System, schedule: &Schedule, experiments: &[Experiment]) -> Vec<Outcome> {
    let (mut chains, mut seats) = (Vec::new(), Vec::<Vec<usize>>::new());
    for experiment in experiments {
        seats.push((chains.len()..chains.len() + experiment.replicas).collect());
        chains.extend((0..experiment.replicas).map(|replica| Chain::start(system, experiment, replica)));
    }
    let mut energies = vec![0.0; chains.len()];
    let mut ensemble = match system.units {
        Units::Ising => ising::ensemble(&system.couplings, schedule, chains),
    };
    let mut ladders = (schedule.update == Update::Tempering).then(|| Ladders::new(experiments));
    let mut tallies = vec![Tally::new(); experiments.len()];

    let (yardsticks, volume) = (Yardsticks::new(system, schedule, experiments), system.couplings.volume());
    let (mut readings, mut densities) = (Vec::new(), Vec::new());
    for sweep in 0..=schedule.burn_in + schedule.sweeps {
        if sweep > 0 {
            ensemble.sweep();
        }
        energies.iter_mut().enumerate().for_each(|(chain, energy)| *energy = ensemble.energy(chain));
        if let Some(ladders) = ladders.as_mut().filter(|_| sweep > 0) {
            ladders.swap(&mut *ensemble, &mut seats, &energies, sweep, sweep > schedule.burn_in);
        }
        for ((tally, replicas), experiment) in tallies.iter_mut().zip(&seats).zip(experiments) {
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
    }

    let any_cold = experiments.iter().any(|experiment| experiment.temperature == 0.0);
    let periods = if any_cold { periods(&mut *ensemble, energies.len()) } else { Vec::new() };
    let mut outcomes: Vec<_> = tallies.into_iter().map(Tally::finish).collect();
    for (index, (outcome, replicas)) in outcomes.iter_mut().zip(&seats).enumerate() {
        let share = |period| {
            replicas.iter().filter(|&&chain| periods[chain] == Some(period)).count() as f64
                / replicas.len() as f64
        };
        outcome.diagnostics.endings = (experiments[index].temperature == 0.0).then(|| [share(1), share(2)]);
        outcome.diagnostics.tempering = ladders.as_ref().map(|ladders| ladders.report(index));
    }
    outcomes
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
