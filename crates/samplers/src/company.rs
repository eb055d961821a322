//! Experiments whose chains are looked at together. Their readings wait in logs, and reach the tallies many at a time.

use std::ops::Range;

use hebbflow_errors::rows::lesser;
use hebbflow_kernels::{Isa, Offers, Record};
use hebbflow_model::{Ensemble, Stretches};

use crate::field::energy_of_field;
use crate::gauges::Gauges;
use crate::meter::{Meter, Moment};
use crate::progress::Progress;
use crate::readings::{Readings, Source};
use crate::tally::{Room, Tally};
use crate::tempering::Ladders;
use crate::{Experiment, Schedule};

/// A log holds at most so many states, and unless one has more, so many values.
const MOST_ROWS: usize = 64;
const MOST_VALUES: usize = 1 << 17;

/// What stays the same throughout a run.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub schedule: &'a Schedule,
    pub experiments: &'a [Experiment],
    pub meter: &'a Meter,
}

pub struct Company<'a> {
    setting: Setting<'a>,
    /// Each experiment's place in the run, and where its chains are among `chains`.
    pub members: Vec<(usize, Range<usize>)>,
    /// Their places in the ensemble.
    pub chains: Vec<usize>,
    /// Each one's H, with the external field's part.
    pub energies: Vec<f64>,
    /// The lowest that each of those has been.
    lowest: Vec<f64>,
    /// Where the chains are that may feel a field.
    in_field: Vec<usize>,
    cohorts: Vec<Cohort<'a>>,
}

/// Successive members that differ in nothing that is measured.
struct Cohort<'a> {
    members: Range<usize>,
    chains: Range<usize>,
    chains_each: usize,
    replicas: usize,
    /// Of the states that are reported.
    sources: &'a [Source],
    /// Of the states after measured sweeps.
    measured: Log<'a>,
}

struct Log<'a> {
    sources: &'a [Source],
    width: usize,
    rows: usize,
    most_rows: usize,
    values: Vec<f64>,
}

impl<'a> Company<'a> {
    /// Of the experiments at these places in the run.
    pub fn new(
        setting: Setting<'a>,
        places: impl ExactSizeIterator<Item = usize>,
        ensemble: &dyn Ensemble,
        progress: &Progress,
    ) -> Self {
        let mut members = Vec::with_capacity(places.len());
        let mut chains = Vec::with_capacity(places.len() * progress.members(0).len());
        let mut in_field = Vec::new();
        for place in places {
            let own = chains.len()..chains.len() + progress.members(place).len();
            chains.extend(progress.members(place));
            if !ensemble.chain(chains[own.start]).field_directions.is_empty() {
                in_field.extend(own.clone());
            }
            members.push((place, own));
        }
        let kind = |(place, chains): &(usize, Range<usize>)| {
            (setting.experiments[*place].target, setting.experiments[*place].replicas, chains.len())
        };
        let mut cohorts = Vec::<Cohort>::new();
        for alike in members.chunk_by(|a, b| kind(a) == kind(b)) {
            cohorts.push(Cohort::new(setting, cohorts.last().map_or(0, |last| last.members.end), alike));
        }
        let energies = vec![0.0; chains.len()];
        let lowest = vec![f64::INFINITY; chains.len()];
        Company { setting, members, chains, energies, lowest, in_field, cohorts }
    }

    #[inline]
    pub fn find_energies(&mut self, ensemble: &dyn Ensemble) {
        if self.setting.meter.volume.is_none() {
            return;
        }
        ensemble.energies(&self.chains, &mut self.energies);
        for &place in &self.in_field {
            self.energies[place] += energy_of_field(ensemble, self.chains[place]);
        }
    }

    /// Call it for every state, after [`Self::find_energies`].
    #[inline]
    pub fn note_energies(&mut self) {
        for (lowest, &energy) in self.lowest.iter_mut().zip(&self.energies) {
            *lowest = lesser(energy, *lowest);
        }
    }

    /// Logs the state after a measured sweep.
    #[inline]
    pub fn measure(&mut self, ensemble: &dyn Ensemble, tallies: &[Tally], room: &mut Room) {
        for index in 0..self.cohorts.len() {
            let log = &mut self.cohorts[index].measured;
            let sources = log.sources;
            log.make_room(1, self.setting.schedule.sweeps);
            let row = log.next_rows(1);
            let mut values = std::mem::take(&mut log.values);
            self.read(&self.cohorts[index], sources, ensemble, tallies, &mut values[row], room);
            self.cohorts[index].measured.values = values;
        }
    }

    /// How many more states can be logged before they must be handed over.
    #[inline]
    pub fn spare_rows(&self) -> usize {
        let of_each = self.cohorts.iter().map(|cohort| cohort.measured.most_rows - cohort.measured.rows);
        of_each.fold(MOST_ROWS, usize::min)
    }

    /// The most sweeps that a stretch may have, which is 0 if a record would not show enough.
    pub fn longest_stretch(&self, is_measured: bool) -> usize {
        let mut sources = self.cohorts.iter().flat_map(|cohort| cohort.measured.sources);
        let shows_enough = !is_measured || sources.all(|source| self.setting.meter.gauge(source).is_some());
        if shows_enough && self.in_field.is_empty() { self.spare_rows() } else { 0 }
    }

    /// Makes some sweeps of chains of so many spins, with their swaps. It notes their energies, and logs the states if
    /// they are measured. The company must have all the ensemble's chains.
    pub fn sweep_stretch(
        &mut self,
        (ensemble, spins): (&mut dyn Stretches, usize),
        mut ladders: Option<&mut Ladders>,
        sweeps: Range<u64>,
        record: &mut Record,
    ) {
        let Setting { schedule, meter, .. } = self.setting;
        let is_measured = sweeps.start > schedule.burn_in;
        let count = (sweeps.end - sweeps.start) as usize;
        let offers = match &mut ladders {
            Some(ladders) => ladders.offers(sweeps.clone(), &self.chains),
            None => Offers::default(),
        };
        ensemble.sweep_stretch(count, offers, &mut self.chains, record);
        if let Some(ladders) = ladders {
            ladders.note_stretch(sweeps.start, record, is_measured);
        }
        Isa::active().run(
            #[inline(always)]
            || {
                record.lower_to_energies(&mut self.lowest);
                for cohort in self.cohorts.iter_mut().filter(|_| is_measured) {
                    let log = &mut cohort.measured;
                    let of_sources = log.sources.iter().filter_map(|source| meter.gauge(source));
                    let gauges = Gauges::new(record, cohort.chains.clone(), cohort.chains_each, spins);
                    log.make_room(count, schedule.sweeps);
                    let rows = log.next_rows(count);
                    gauges.read(of_sources, &mut log.values[rows], log.width);
                }
            },
        );
    }

    #[inline]
    fn read(
        &self,
        cohort: &Cohort,
        sources: &[Source],
        ensemble: &dyn Ensemble,
        tallies: &[Tally],
        row: &mut [f64],
        room: &mut Room,
    ) {
        let moment = Moment {
            ensemble,
            chains: &self.chains[cohort.chains.clone()],
            chains_each: cohort.chains_each,
            energies: &self.energies[cohort.chains.clone()],
            earlier: &|place| &tallies[self.members[cohort.members.start + place].0].earlier,
        };
        self.setting.meter.read(&moment, sources, cohort.members.len(), row, &mut room.meter);
    }

    /// Brings the tallies up to date. `times` says for how many sweeps a member's states stand, which may be more than
    /// one if there is only one state.
    pub fn hand_over(&mut self, tallies: &mut [Tally], times: impl Fn(usize) -> u64, room: &mut Room) {
        let Setting { schedule, experiments, meter } = self.setting;
        for cohort in &mut self.cohorts {
            let log = &cohort.measured;
            for member in cohort.members.clone() {
                let (place, chains) = &self.members[member];
                tallies[*place].note_energies(&self.lowest[chains.start..][..cohort.replicas]);
                if log.rows > 0 && times(member) > 0 {
                    let readings = cohort.readings(log, member);
                    tallies[*place].measure(
                        &readings,
                        times(member),
                        (schedule, &experiments[*place]),
                        meter,
                        room,
                    );
                }
            }
            cohort.measured.rows = 0;
        }
    }

    /// Gives each tally the present state for all the reports that it lacks up to this sweep.
    pub fn report(
        &self,
        ensemble: &dyn Ensemble,
        tallies: &mut [Tally],
        sweep: u64,
        row: &mut Vec<f64>,
        room: &mut Room,
    ) {
        let Setting { schedule, meter, .. } = self.setting;
        for cohort in &self.cohorts {
            let sources = if schedule.is_series() { cohort.sources } else { &[] };
            let mut log = Log {
                rows: 1,
                values: std::mem::take(row),
                ..Log::new(sources, cohort.members.len(), cohort.chains_each)
            };
            log.values.resize(log.width, 0.0);
            self.read(cohort, sources, ensemble, tallies, &mut log.values, room);
            for member in cohort.members.clone() {
                let (place, chains) = &self.members[member];
                let tally = &mut tallies[*place];
                let replicas = chains.start..chains.start + cohort.replicas;
                tally.note_energies(&self.lowest[replicas.clone()]);
                let readings = schedule.is_series().then(|| cohort.readings(&log, member));
                while schedule.reported_sweep(tally.reports).is_some_and(|reported| reported <= sweep) {
                    tally.report(ensemble, &self.chains[replicas.clone()], readings.as_ref(), meter, room);
                }
            }
            *row = log.values;
        }
    }
}

impl<'a> Cohort<'a> {
    /// Of some members, from the company's `first` on.
    fn new(setting: Setting<'a>, first: usize, members: &[(usize, Range<usize>)]) -> Self {
        let (place, chains) = &members[0];
        let experiment = &setting.experiments[*place];
        let sources = setting.meter.sources(experiment);
        let of_series = usize::from(setting.meter.volume.is_some());
        let measured = if setting.schedule.is_series() { &sources[..of_series] } else { sources };
        Cohort {
            members: first..first + members.len(),
            chains: chains.start..chains.start + members.len() * chains.len(),
            chains_each: chains.len(),
            replicas: experiment.replicas,
            sources,
            measured: Log::new(measured, members.len(), chains.len()),
        }
    }

    /// One of the company's members' part of a log.
    fn readings<'l>(&self, log: &'l Log, member: usize) -> Readings<'l> {
        Readings {
            sources: log.sources,
            log: &log.values,
            rows: log.rows,
            width: log.width,
            experiments: self.members.len(),
            place: member - self.members.start,
            chains: self.chains_each,
            replicas: self.replicas,
        }
    }
}

impl<'a> Log<'a> {
    /// For some experiments of so many chains each.
    fn new(sources: &'a [Source], experiments: usize, chains: usize) -> Self {
        let width: usize = sources.iter().map(|source| experiments * source.observable.members(chains)).sum();
        let most_rows = (MOST_VALUES / width.max(1)).clamp(1, MOST_ROWS);
        Log { sources, width, rows: 0, most_rows, values: Vec::new() }
    }

    /// For so many more states, of a run that measures so many sweeps.
    #[inline]
    fn make_room(&mut self, more: usize, sweeps: u64) {
        let wanted = self.rows + more;
        if self.values.len() < wanted * self.width {
            // Chains that have settled need only one.
            let rows = if wanted == 1 { 1 } else { sweeps.min(self.most_rows as u64) as usize };
            self.values.resize(rows.max(wanted) * self.width, 0.0);
        }
    }

    /// Counts so many more states, and says where their values go.
    #[inline]
    fn next_rows(&mut self, count: usize) -> Range<usize> {
        self.rows += count;
        (self.rows - count) * self.width..self.rows * self.width
    }
}
