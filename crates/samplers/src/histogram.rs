//! The density of one observable, over all measured sweeps and all replicas or pairs of them.

use hebbflow_errors::{Fluctuation, Measurement};
use hebbflow_model::{Chain, Description, Direction, Origin, Spins, SweepOrder, Units};

use crate::averages::Sums;
use crate::judge::{Common, Judge};
use crate::observables::Reference;
use crate::readings::{Four, Powers, Readings};
use crate::{Bins, Grain, History, Observable, Quantity, Series, Subject};

/// What a schedule asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Histogram {
    /// One that is averaged. If it depends on a pattern, only the target's may be measured.
    pub of: Observable,
    pub bins: Bins,
    /// The spacing of its values. Without it, an overlap or an energy has its own, and anything else none.
    pub step: Option<f64>,
}

impl Histogram {
    /// With the step of the energy, if it is of that and has none. No target changes it.
    pub(crate) fn with_energy_step(self, subject: Subject, order: &SweepOrder) -> Histogram {
        let model = subject.description;
        if (model.units, self.of, self.step) != (Units::Binary, Observable::Energy, None) {
            return self;
        }
        Histogram { step: Some(energy_step(subject, order) / model.volume()), ..self }
    }

    /// `references` are the target's, by layer.
    pub(crate) fn grain(&self, model: &Description, references: &[Reference]) -> Grain {
        let mut grain = Grain { step: 0.0, bounds: Grain::UNBOUNDED };
        if let (Units::Binary, Observable::Of(layer, quantity)) = (model.units, self.of) {
            let size = model.size(layer);
            let Reference { probe, examples } = &references[layer.index()];
            let of_examples =
                examples.as_ref().and_then(|examples| Some((examples, examples.overlap_scale?)));
            match (quantity, of_examples) {
                (Quantity::M | Quantity::MAbs, _) => grain = grain_along(probe, probe.unit() / size as f64),
                (Quantity::Q | Quantity::C, _) => {
                    grain = Grain { step: 2.0 / size as f64, bounds: -1.0..=1.0 }
                }
                (Quantity::N, Some((examples, scale))) => grain = grain_along(&examples.sum, scale),
                _ => {}
            }
            if quantity == Quantity::MAbs {
                grain.bounds = 0.0..=*grain.bounds.end();
            }
        }
        Grain { step: self.step.unwrap_or(grain.step), ..grain }
    }
}

/// The spacing of the energies, such as 4 on a lattice with bonds of ±1, or 0 if it is too fine to matter. It is the
/// common measure of the gaps between some random states, which miss a finer one about once in 2^23.
fn energy_step(subject: Subject, order: &SweepOrder) -> f64 {
    const STATES: usize = 24;
    const HOT: f64 = 1e6;
    let random_chain = |number: usize| {
        let mut stream = Origin { seed: 0, sample: 0 }.stream("energy step", &[number as u64]);
        let spins = subject.description.sizes.iter().map(|&size| Spins::random(size, &mut stream)).collect();
        Chain::new(HOT, spins, stream)
    };
    let Ok(ensemble) = subject.dynamics.ensemble(order, (0..STATES).map(random_chain).collect()) else {
        return 0.0;
    };
    let gaps = Vec::from_iter((1..STATES).map(|state| (ensemble.energy(state) - ensemble.energy(0)).abs()));
    let widest = gaps.iter().copied().fold(0.0, f64::max);
    let mut step = 0.0;
    for mut gap in gaps {
        while gap > 1e-7 * widest {
            (step, gap) = (gap, libm::remainder(step, gap).abs());
        }
    }
    if step > 1e-5 * widest { step } else { 0.0 }
}

/// Of scale × Σ_i x_i σ_i, where x is in whole steps. A flip changes the sum by twice a multiple of their divisor.
fn grain_along(direction: &Direction, scale: f64) -> Grain {
    let sizes: Vec<_> = direction.steps().into_iter().map(|step| u64::from(step.unsigned_abs())).collect();
    let divisor = sizes.iter().copied().fold(0, greatest_common_divisor);
    let largest = scale * sizes.iter().sum::<u64>() as f64;
    Grain { step: 2.0 * scale * divisor as f64, bounds: -largest..=largest }
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

/// Each bin is an observable of its own: the share of a value that falls in it, over its width.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Densities {
    of: Observable,
    bins: usize,
    /// Whether some value has passed the lower and the upper end. It is kept where an end may be the last value that is
    /// possible, as a ground state's energy is. Two more bins then hold what was spread past the ends.
    passed: Option<[bool; 2]>,
    /// For every four bins, their means over the replicas.
    pub histories: Vec<History>,
    /// For every four bins, and then by chain or pair.
    sums: Vec<Four>,
}

impl Densities {
    pub fn new(histogram: &Histogram, sweeps: u64) -> Densities {
        let bins = histogram.bins.count;
        let may_spill = histogram.of == Observable::Energy;
        Densities {
            of: histogram.of,
            bins,
            passed: may_spill.then_some([false; 2]),
            histories: vec![History::new(sweeps); (bins + if may_spill { 2 } else { 0 }).div_ceil(4)],
            sums: Vec::new(),
        }
    }

    /// Adds each state once.
    #[inline(always)]
    pub fn add(&mut self, readings: &Readings, bins: &Bins, grain: &Grain, room: &mut Vec<Four>) {
        let found = readings.columns().find_map(|(source, columns)| {
            Some((source.observables().position(|observable| observable == self.of)?, columns))
        });
        let (power, columns) = found.expect("a histogram is of what is measured");
        let members = columns.len();
        let averaged = self.of.members(readings.replicas);
        let height = 1.0 / bins.width();
        self.sums.resize(self.histories.len() * members, [0.0; 4]);
        room.clear();
        room.resize(self.histories.len() * readings.rows, [0.0; 4]);
        for row in 0..readings.rows {
            for (member, column) in columns.clone().enumerate() {
                let value = Powers::ALL.of(readings.get(row, column))[power];
                let mut add = |bin: usize, share: f64| {
                    self.sums[bin / 4 * members + member][bin % 4] += share * height;
                    if member < averaged {
                        room[bin / 4 * readings.rows + row][bin % 4] += share * height;
                    }
                };
                bins.share_out(value, grain, &mut add);
                let Some(passed) = &mut self.passed else { continue };
                if let Some(end) = bins.end_passed_by(value) {
                    passed[end] = true;
                    continue;
                }
                for (end, distance) in [value - bins.low, bins.high - value].into_iter().enumerate() {
                    if 2.0 * distance < (1.0 - 1e-9) * grain.step {
                        add(self.bins + end, 0.5 - distance / grain.step);
                    }
                }
            }
        }
        room.as_flattened_mut().iter_mut().for_each(|sum| *sum /= averaged as f64);
        for (history, rows) in self.histories.iter_mut().zip(room.chunks(readings.rows)) {
            history.add(rows, 1);
        }
    }

    /// Its first history has the place `first` in the judge's survey.
    pub(crate) fn finish(&self, judge: &mut Judge, common: &Common, first: usize) -> Vec<Measurement> {
        let count = self.sums.len() / self.histories.len();
        let mut density = |bin: usize| {
            let series = Series { history: first + bin / 4, place: bin % 4 };
            let members = &self.sums[bin / 4 * count..][..count];
            judge.average(&Sums { observable: self.of, pattern: None, series, members }, common)
        };
        let mut densities = Vec::from_iter((0..self.bins).map(&mut density));
        for end in (0..2).filter(|&end| self.passed.is_some_and(|passed| !passed[end])) {
            let spilt = density(self.bins + end);
            let own = &mut densities[end * (self.bins - 1)];
            if spilt.value > 0.0 {
                *own = Measurement::propagated(own.value + spilt.value, [(1.0, &*own), (1.0, &spilt)]);
            }
        }
        // A chain that moves between other bins is not frozen, so a bin that it never entered is empty for all it knows.
        if densities.iter().any(|density| density.spread() > 0.0) {
            let empty = densities.iter_mut().filter(|density| density.value == 0.0);
            empty.for_each(|density| *density = Measurement::estimated(0.0, Fluctuation::default()));
        }
        densities
    }
}
