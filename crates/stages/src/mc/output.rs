//! An experiment's outcome as a cell's rows.

use std::borrow::Cow;

use hebbflow_api::errors::Uncertainty;
use hebbflow_api::{
    Column, ColumnBuilder, Error, Errors, ErrorsBuilder, Measurement, Name, Output, Role, STATUS, Value,
    Values,
};
use hebbflow_model::Update;
use hebbflow_samplers::{Experiment, Observable, Outcome, Schedule, Subject, Track, TrackErrors};

use super::ramp::Condition;
use super::{burn_in, drift, states};
use crate::{bins, columns};

/// Few cells have more entries beside their observables.
const DIAGNOSTICS: usize = 7;

pub fn of(subject: Subject, (schedule, experiment): (&Schedule, &Experiment), outcome: &Outcome) -> Output {
    let divergence = |track: &Track| columns::divergence(subject, experiment.temperature, track.observable);
    let cause = outcome.tracks.iter().find_map(divergence);
    let tracks: Cow<[Track]> = match cause {
        None => Cow::Borrowed(&outcome.tracks),
        Some(_) => outcome.tracks.iter().filter(|track| divergence(track).is_none()).cloned().collect(),
    };
    let writer = Writer { keeps_fluctuations: experiment.keeps_fluctuations() };

    let mut output = Output::default();
    let rows = Rows::new(subject, schedule);
    if schedule.is_series() || schedule.all_patterns {
        output.columns = writer.columns(&rows, &tracks);
        output.columns.extend(rows.ramped_conditions(schedule, experiment));
    } else {
        output.entries.reserve(tracks.len() + DIAGNOSTICS);
        for track in &*tracks {
            writer.add_track(&mut output, track);
        }
    }
    if let (Some(histogram), Some(densities)) = (schedule.histogram, &outcome.densities) {
        let exists = columns::divergence(subject, experiment.temperature, histogram.of).is_none();
        output.columns.push(bins::axis(&histogram.bins));
        output.columns.extend(exists.then(|| writer.densities(densities)));
    }
    if let Some(cause) = cause {
        output.status(cause);
    }

    let diagnostics = &outcome.diagnostics;
    drift::write(&tracks, schedule, experiment.target, &mut output);
    let has_energy = tracks.iter().any(|track| track.observable == Observable::Energy);
    if let Some(time) = diagnostics.autocorrelation.filter(|_| has_energy) {
        output.measured("autocorrelation", time, None);
    }
    if let Some([converged, two_cycle]) = &outcome.endings {
        writer.add(&mut output, "converged", converged);
        if schedule.order.update == Update::Parallel {
            writer.add(&mut output, "two_cycle", two_cycle);
        }
    }
    if let Some([swap_rate, round_trips]) = diagnostics.tempering {
        output.measured("swap_rate", swap_rate, None);
        output.measured("round_trips", round_trips, None);
    } else if schedule.order.update == Update::Tempering {
        output.status("nothing was tempered, since no other temperature has this one's model and settings");
    }
    if let Some(overlaps) = &diagnostics.overlaps {
        let has_field = experiment.field != 0.0 || !subject.dynamics.has_flip_symmetry();
        burn_in::write(overlaps, has_field, &mut output);
    }
    if schedule.keeps_last_states {
        states::write(subject, experiment, schedule.compared, outcome, &mut output);
    }
    if let Some(since) = schedule.since {
        let status = rows.status_before(since as f64, output.text(STATUS).map(Value::from).as_ref());
        output.columns.extend(status);
    }
    output
}

/// A row for each pattern of each reported sweep.
struct Rows {
    sweeps: Option<Vec<f64>>,
    patterns: Option<usize>,
}

impl Rows {
    fn new(subject: Subject, schedule: &Schedule) -> Rows {
        let sweeps =
            schedule.is_series().then(|| schedule.reported_sweeps().map(|sweep| sweep as f64).collect());
        let patterns = subject.with_targets(schedule.compared).patterns.filter(|_| schedule.all_patterns);
        Rows { sweeps, patterns: patterns.map(|patterns| patterns.count()) }
    }

    /// What each reported sweep was made with.
    fn ramped_conditions(&self, schedule: &Schedule, experiment: &Experiment) -> Vec<Column> {
        let mut columns = Vec::new();
        for (condition, ramp, first) in [
            (Condition::Temperature, &schedule.ramps.temperature, experiment.temperature),
            (Condition::Field, &schedule.ramps.field, experiment.field),
        ] {
            let (Some(ramp), Some(sweeps)) = (ramp, &self.sweeps) else { continue };
            let values = ramp.at_each(sweeps);
            let values = self.numbers(|place, _| if sweeps[place] == 0.0 { first } else { values[place] });
            columns.push(Column::exact(condition.column(), Role::Output, values));
        }
        columns
    }

    /// Why rows have no overlap with the state at `since`, if some come before it. The rest keep the cell's status.
    fn status_before(&self, since: f64, otherwise: Option<&Value>) -> Option<Column> {
        let sweeps = self.sweeps.as_ref().filter(|sweeps| sweeps[0] < since)?;
        let cause = Value::from("this sweep comes before `since`");
        let causes =
            self.iter().map(|(place, _)| if sweeps[place] < since { Some(&cause) } else { otherwise });
        Some(Column::exact(STATUS, Role::Status, causes.map(|cause| Value::from(cause.cloned())).collect()))
    }

    fn for_each_sweep(&self) -> usize {
        self.patterns.unwrap_or(1)
    }

    /// Each row's place among the sweeps, and its pattern.
    fn iter(&self) -> impl Iterator<Item = (usize, usize)> {
        let sweeps = self.sweeps.as_ref().map_or(1, Vec::len);
        (0..sweeps).flat_map(|sweep| (0..self.for_each_sweep()).map(move |pattern| (sweep, pattern)))
    }

    fn numbers(&self, of_row: impl Fn(usize, usize) -> f64) -> Values {
        Vec::from_iter(self.iter().map(|(sweep, pattern)| of_row(sweep, pattern))).into()
    }
}

struct Writer {
    keeps_fluctuations: bool,
}

/// Without saying what else it moves with.
#[inline(always)]
fn add_alone(output: &mut Output, name: Name, value: f64, uncertainty: Uncertainty) {
    if uncertainty.is_random() {
        output.measured(name, value, uncertainty.error());
    } else {
        output.exact(name, value);
    }
}

impl Writer {
    fn add(&self, output: &mut Output, name: Name, measurement: &Measurement) {
        match measurement.uncertainty() {
            own if own.is_random() && self.keeps_fluctuations => output.fluctuating(name, measurement),
            own => add_alone(output, name, measurement.value, own),
        }
    }

    /// One of a single value.
    #[inline(always)]
    fn add_track(&self, output: &mut Output, track: &Track) {
        let name = columns::name(track.observable);
        if self.keeps_fluctuations
            && matches!(track.errors, TrackErrors::OfAverage(_) | TrackErrors::OfSweeps(_))
        {
            self.add(output, name, &track.measurement(0));
        } else {
            add_alone(output, name, track.values[0], track.uncertainty(0));
        }
    }

    fn error(&self, track: &Track, sweep: usize) -> Error {
        let is_alone = matches!(&track.errors, TrackErrors::OfSweeps(scatters) if !scatters.is_linked());
        if self.keeps_fluctuations && !is_alone {
            Error::from(&track.measurement(sweep))
        } else {
            track.uncertainty(sweep).into()
        }
    }

    fn densities(&self, densities: &[Measurement]) -> Column {
        let mut column = ColumnBuilder::new(bins::DENSITY, Role::Output);
        for density in densities {
            let error =
                if self.keeps_fluctuations { Error::from(density) } else { density.uncertainty().into() };
            column.push(&density.value.into(), &error);
        }
        column.finish()
    }

    fn columns(&self, rows: &Rows, tracks: &[Track]) -> Vec<Column> {
        let mut columns = Vec::new();
        if let Some(sweeps) = &rows.sweeps {
            columns.push(Column::exact("sweep", Role::Count, rows.numbers(|sweep, _| sweeps[sweep])));
        }
        if let Some(patterns) = rows.patterns {
            columns.push(Column::exact("pattern", Role::Count, rows.numbers(|_, pattern| pattern as f64)));
            let drifts = drift::of_patterns(tracks, patterns);
            let values = rows.numbers(|_, pattern| drifts[pattern]);
            columns.push(Column { name: "drift", role: Role::Diagnostic, values, errors: Errors::UNKNOWN });
        }
        let mut by_observable = Vec::<Vec<&Track>>::new();
        for track in tracks {
            match by_observable.iter_mut().find(|known| known[0].observable == track.observable) {
                Some(known) => known.push(track),
                None => by_observable.push(vec![track]),
            }
        }
        columns.extend(by_observable.iter().map(|tracks| self.column(rows, tracks)));
        columns
    }

    /// From one observable's track for each pattern, or its one track for them all.
    fn column(&self, rows: &Rows, tracks: &[&Track]) -> Column {
        let errors = match tracks[0].errors {
            TrackErrors::Exact => Errors::EXACT,
            TrackErrors::Unknown => Errors::UNKNOWN,
            TrackErrors::OfAverage(_) | TrackErrors::Alone(_) | TrackErrors::OfSweeps(_) => {
                let mut errors = ErrorsBuilder::default();
                for sweep in 0..tracks[0].values.len() {
                    for track in tracks {
                        let count = rows.for_each_sweep() / tracks.len();
                        if track.values[sweep].is_nan() {
                            errors.skip(count);
                        } else {
                            errors.repeat(&self.error(track, sweep), count);
                        }
                    }
                }
                errors.finish()
            }
        };
        let values = match tracks {
            [only] if rows.patterns.is_none() => only.values.to_vec().into(),
            [only] => rows.numbers(|sweep, _| only.values[sweep]),
            _ => rows.numbers(|sweep, pattern| tracks[pattern].values[sweep]),
        };
        let observable = tracks[0].observable;
        Column { name: columns::name(observable), role: columns::role(observable), values, errors }
    }
}
