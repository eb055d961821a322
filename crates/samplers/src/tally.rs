//! Turns the states of one experiment into its results.

use hebbflow_kernels::Isa;
use hebbflow_model::{Chain, Ensemble, Layer};

use crate::averages::Averages;
use crate::burn_in::Snapshots;
use crate::chance::Chance;
use crate::histogram::Densities;
use crate::judge::Judge;
use crate::meter::{self, Meter};
use crate::readings::{Four, Readings, Source, interests};
use crate::trajectory::Trajectory;
use crate::{
    Experiment, History, Interest, Memory, Observable, Outcome, Quantity, Schedule, Series, Survey, Track,
    TrackValues,
};

/// Histories are surveyed together until there are so many. More would leave the processor's cache.
const SURVEYED_TOGETHER: usize = 48;
/// The first history of every tally, in a model with an energy.
const ENERGY: usize = 0;

/// What one experiment has seen so far.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Tally {
    /// Over the measured sweeps. A series has only the energy's, for its autocorrelation and its drift.
    averages: Averages,
    densities: Option<Box<Densities>>,
    /// The states that a series reports.
    trajectory: Trajectory,
    /// How many states have been reported.
    pub reports: usize,
    /// The lowest H of any replica.
    lowest: f64,
    /// What is no mean, in each state that is reported: each layer's winner, and the lowest energy so far.
    winners: Vec<Vec<f64>>,
    ground_energies: Vec<f64>,
    /// The overlaps with the winners, in those states.
    winning: Trajectory,
    /// The chains as they were at the schedule's `since`, once that has come.
    pub earlier: Vec<Chain>,
    pub snapshots: Snapshots,
    pub overlaps: Option<Memory>,
}

/// Memory that tallies need, and that holds nothing between calls.
#[derive(Default)]
pub struct Room {
    pub meter: meter::Room,
    rows: Vec<Four>,
    members: Vec<f64>,
    winning: Vec<f64>,
}

impl Tally {
    pub fn new(schedule: &Schedule) -> Tally {
        let histogram = schedule.histogram.as_ref().filter(|_| !schedule.is_series());
        Tally {
            averages: Averages::default(),
            densities: histogram.map(|histogram| Box::new(Densities::new(histogram, schedule.sweeps))),
            trajectory: Trajectory::new(schedule.report_count()),
            reports: 0,
            lowest: f64::INFINITY,
            winners: Vec::new(),
            ground_energies: Vec::new(),
            winning: Trajectory::new(schedule.report_count()),
            earlier: Vec::new(),
            snapshots: Snapshots::default(),
            overlaps: None,
        }
    }

    /// Of its replicas.
    #[inline]
    pub fn note_energies(&mut self, energies: &[f64]) {
        self.lowest = energies.iter().copied().fold(self.lowest, f64::min);
    }

    /// Adds the states after measured sweeps. A single one may stand for so many `times`.
    pub fn measure(
        &mut self,
        readings: &Readings,
        times: u64,
        (schedule, experiment): (&Schedule, &Experiment),
        meter: &Meter,
        room: &mut Room,
    ) {
        Isa::active().run(
            #[inline(always)]
            || self.averages.add(readings, times, schedule.sweeps, &mut room.rows),
        );
        if let (Some(densities), Some(histogram)) = (&mut self.densities, &schedule.histogram) {
            let grain = meter.grain(experiment.target);
            (0..times).for_each(|_| densities.add(readings, &histogram.bins, grain, &mut room.rows));
        }
    }

    /// Adds a state that is reported, of which a series also has the `readings`.
    pub fn report(
        &mut self,
        ensemble: &dyn Ensemble,
        replicas: &[usize],
        readings: Option<&Readings>,
        meter: &Meter,
        room: &mut Room,
    ) {
        if let Some(readings) = readings {
            self.trajectory.add(readings, &mut room.members);
        }
        let sources = meter.winning_sources();
        if !sources.is_empty() {
            self.winners.resize_with(sources.len(), Vec::new);
            meter.read_winners(ensemble, replicas, &mut self.winners, &mut room.winning, &mut room.meter);
            let log = &room.winning[..];
            let chains = replicas.len();
            let readings = Readings {
                sources,
                log,
                rows: 1,
                width: log.len(),
                experiments: 1,
                place: 0,
                chains,
                replicas: chains,
            };
            self.winning.add(&readings, &mut room.members);
        }
        self.ground_energies.extend(meter.volume.map(|volume| self.lowest / volume));
        self.reports += 1;
    }

    fn history_count(&self) -> usize {
        self.averages.histories.len()
            + self.densities.as_ref().map_or(0, |densities| densities.histories.len())
    }

    /// For a survey.
    fn histories<'t>(&'t self, sources: &'t [Source]) -> impl Iterator<Item = (&'t History, [Interest; 4])> {
        let of_sources = sources.iter().map(|source| interests(source.observables()));
        let of_bins = self.densities.as_ref().map_or(&[][..], |densities| &densities.histories);
        let of_bins = of_bins.iter().map(|history| (history, [Interest::Steady; 4]));
        self.averages.histories.iter().zip(of_sources).chain(of_bins)
    }

    /// Adds the tracks of the states that were reported.
    fn finish_reports(
        &mut self,
        experiment: &Experiment,
        chance: &Chance,
        meter: &Meter,
        outcome: &mut Outcome,
    ) {
        let tracks = &mut outcome.tracks;
        if let Some(trajectory) = self.trajectory.take() {
            let energy = Survey::of(&Vec::from_iter(self.histories(meter.sources(experiment))));
            let series = meter.volume.map(|_| Series { history: ENERGY, place: 0 });
            outcome.diagnostics.autocorrelation =
                series.and_then(|series| energy.autocorrelation_time(series));
            trajectory.finish(meter.sources(experiment), chance, tracks);
            tracks.chunks_mut(4).for_each(find_drifts);
            if let Some(series) = series {
                tracks[ENERGY].drift = energy.drift(series);
            }
        }
        let sources = meter.winning_sources();
        let winners = std::mem::take(&mut self.winners).into_iter().zip(Layer::ALL);
        let winners = winners.map(|(values, layer)| (Observable::Of(layer, Quantity::Winner), values));
        let lowest =
            meter.volume.map(|_| (Observable::GroundEnergy, std::mem::take(&mut self.ground_energies)));
        for (observable, values) in winners.chain(lowest) {
            let errors = chance.without_estimate();
            tracks.push(Track {
                observable,
                pattern: None,
                values: TrackValues::Many(values),
                errors,
                drift: None,
            });
        }
        if let Some(winning) = self.winning.take() {
            winning.finish(sources, &chance.without_witnesses(), tracks);
        }
        outcome.diagnostics.overlaps = self.overlaps;
    }
}

/// Each tally's outcome, but for what only the ensemble and the ladders know.
pub fn finish(
    mut tallies: Vec<Tally>,
    (schedule, experiments): (&Schedule, &[Experiment]),
    chances: &[Chance],
    meter: &Meter,
) -> Vec<Outcome> {
    let mut outcomes = Vec::with_capacity(tallies.len());
    let together =
        SURVEYED_TOGETHER.div_ceil(tallies.first().map_or(1, |first| first.history_count().max(1)));
    for tallies in tallies.chunks_mut(together) {
        let first = outcomes.len();
        let experiments = &experiments[first..];
        let chances = &chances[first..];
        outcomes.resize_with(first + tallies.len(), Outcome::default);
        if !schedule.is_series() {
            finish_averages(tallies, (schedule, experiments), chances, meter, &mut outcomes[first..]);
        }
        for (index, tally) in tallies.iter_mut().enumerate() {
            tally.finish_reports(&experiments[index], &chances[index], meter, &mut outcomes[first + index]);
            // Its histories are far larger than its outcome.
            tally.averages = Averages::default();
        }
    }
    outcomes
}

fn finish_averages(
    tallies: &[Tally],
    (schedule, experiments): (&Schedule, &[Experiment]),
    chances: &[Chance],
    meter: &Meter,
    outcomes: &mut [Outcome],
) {
    let mut histories = Vec::with_capacity(SURVEYED_TOGETHER);
    for (tally, experiment) in tallies.iter().zip(experiments) {
        tally.histories(meter.sources(experiment)).for_each(|history| histories.push(history));
    }
    let mut judge = Judge::new(Survey::of(&histories), schedule.sweeps);
    let mut sums = Vec::with_capacity(SURVEYED_TOGETHER / 4);
    let mut first = 0;
    for (((tally, experiment), chance), outcome) in tallies.iter().zip(experiments).zip(chances).zip(outcomes)
    {
        sums.clear();
        tally.averages.list(meter.sources(experiment), chance.counts.chains, first, &mut sums);
        outcome.tracks.reserve_exact(sums.len() + 1 + 2 * meter.winning_sources().len());
        let common = judge.add_tracks(&sums, experiment.target, chance, &mut outcome.tracks);
        let energy = meter.volume.map(|_| Series { history: first + ENERGY, place: 0 });
        outcome.diagnostics.autocorrelation =
            energy.and_then(|energy| judge.survey.autocorrelation_time(energy));
        first += tally.averages.histories.len();
        if let Some(densities) = &tally.densities {
            outcome.densities = Some(densities.finish(&mut judge, &common, first));
            first += densities.histories.len();
        }
    }
}

/// Of up to four tracks of a series. The first state is the burn-in's last, which averages leave out too.
fn find_drifts(tracks: &mut [Track]) {
    let length = tracks[0].values.len() - 1;
    let mut rows = vec![[0.0; 4]; length];
    for (place, track) in tracks.iter().enumerate().filter(|(_, track)| !track.observable.looks_back()) {
        rows.iter_mut().zip(&track.values[1..]).for_each(|(row, &value)| row[place] = value);
    }
    let mut history = History::new(length as u64);
    history.add(&rows, 1);
    let survey = Survey::of(&[(&history, interests(tracks.iter().map(|track| track.observable)))]);
    for (place, track) in tracks.iter_mut().enumerate().filter(|(_, track)| !track.observable.looks_back()) {
        track.drift = survey.drift(Series { history: 0, place });
    }
}
