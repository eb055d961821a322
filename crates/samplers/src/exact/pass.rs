//! One visit to every state.

use hebbflow_kernels::{Isa, boltzmann_weights, weighted_moments};
use hebbflow_model::Layer;

use super::Exact;
use super::correlations::{Correlations, Row};
use super::cursor::Cursor;
use super::factored::FactoredWeights;
use super::in_field::{ExternalField, WalkInField};
use super::overlaps::{OverlapSums, moments_of_agreements};
use super::route::visited_spins;
use super::summed::SummedLayer;
use crate::observables::Reference;
use crate::{Observable, Quantity, Subject};

pub struct Pass<'a> {
    pub subject: Subject<'a>,
    /// By layer.
    pub references: &'a [Reference],
    pub temperature: f64,
    pub field: Option<&'a ExternalField>,
    pub summed: Option<Layer>,
    /// Whether it gives the summed layer's own observables, which is slow.
    pub measures_summed: bool,
}

/// Weighted sums over the states.
struct Sums {
    weighing: Weighing,
    /// The ground state's H.
    lowest: f64,
    /// Is taken off the logarithm of every weight, to keep the product over a summed layer within range.
    shift: f64,
    /// For each visited layer.
    overlaps: Vec<(Layer, OverlapSums)>,
    /// Of H above the ground state, and of its square.
    excitation: [f64; 2],
    /// Of the product of both overlaps, in a network of two layers.
    overlap_product: Option<f64>,
    /// In each state of the present block, if no layer is summed.
    energies: Vec<Row>,
    /// The quicker way to their weights, where there is one.
    factored: Option<FactoredWeights>,
    /// The summed layer's mean m in each state of the block, if there is one.
    summed_overlaps: Vec<f64>,
    /// The target's entries in the summed layer.
    summed_target: Vec<f64>,
    /// Of the summed spins, in the present state.
    summed_means: Vec<f64>,
    summed_layer: Option<SummedLayer>,
}

#[derive(Clone, Copy)]
struct Weighing {
    temperature: f64,
    /// At T = 0, a smaller gap is none.
    resolution: f64,
}

impl Weighing {
    fn beta(self) -> f64 {
        (1.0 / self.temperature).min(f64::MAX)
    }

    /// exp(offset − gap/T), or at T = 0 the same if there is no gap.
    #[inline]
    fn factor(self, gap: f64, offset: f64) -> f64 {
        if self.temperature > 0.0 {
            libm::exp(offset - gap / self.temperature)
        } else if gap < self.resolution {
            libm::exp(offset)
        } else {
            0.0
        }
    }
}

impl Sums {
    /// Writes the weights of the block's states.
    fn add_block(&mut self, cursor: &mut Cursor, weights: &mut [Row]) {
        if self.summed_target.is_empty() {
            self.weigh_together(cursor, weights);
        } else {
            let weights = weights.as_flattened_mut();
            cursor.visit_block(|state, cursor| weights[state] = self.weigh_with_summed(state, cursor));
        }
        for (_, overlaps) in &mut self.overlaps {
            overlaps.add_block(cursor, weights);
        }
        if let Some(sum) = &mut self.overlap_product {
            let firsts = self.overlaps[0].1.in_block(cursor);
            let weighted = weights.as_flattened().iter().zip(firsts).map(|(weight, first)| weight * first);
            *sum += match self.overlaps.get(1) {
                Some((_, second)) => sum_of_products(weighted, second.in_block(cursor)),
                None => sum_of_products(weighted, self.summed_overlaps.iter().copied()),
            };
        }
    }

    fn weigh_together(&mut self, cursor: &mut Cursor, weights: &mut [Row]) {
        let isa = Isa::active();
        let energies = &mut self.energies.as_flattened_mut()[..cursor.block_states()];
        cursor.find_energies(energies);
        if let Some(factored) = &self.factored {
            factored.weigh(energies, weights.as_flattened_mut());
        } else if self.weighing.temperature > 0.0 {
            boltzmann_weights(isa, energies, self.lowest, self.weighing.beta(), weights.as_flattened_mut());
        } else {
            for (weight, energy) in weights.as_flattened_mut().iter_mut().zip(energies) {
                *weight = f64::from(*energy - self.lowest < self.weighing.resolution);
            }
        }
        let [first, _, second, _] = weighted_moments(isa, weights, &self.energies, -self.lowest);
        self.excitation[0] += first;
        self.excitation[1] += second;
    }

    /// Returns the state's weight. A summed spin gives it the factor 2 cosh βh = e^(β|h|) (1 + e^(−2β|h|)), and has
    /// the mean tanh βh.
    #[inline]
    fn weigh_with_summed(&mut self, state: usize, cursor: &Cursor) -> f64 {
        let gap = cursor.energy() - self.lowest;
        let mut excitation = gap;
        let mut variance = 0.0;
        let mut factor = 1.0;
        let mut logarithm = -self.shift;
        for (mean, &field) in self.summed_means.iter_mut().zip(cursor.summed_fields()) {
            let against = self.weighing.factor(2.0 * field.abs(), 0.0);
            *mean = ((1.0 - against) / (1.0 + against)).copysign(field);
            excitation = excitation + field.abs() - field * *mean;
            variance += field * field * (1.0 - *mean * *mean);
            factor *= 1.0 + against;
            if factor > 1e30 {
                logarithm += libm::log(factor);
                factor = 1.0;
            }
        }
        let weight = factor * self.weighing.factor(gap, logarithm);
        self.excitation[0] += weight * excitation;
        self.excitation[1] += weight * (excitation * excitation + variance);

        let product = sum_of_products(self.summed_means.iter().copied(), self.summed_target.iter().copied());
        self.summed_overlaps[state] = product / self.summed_target.len() as f64;
        if let Some(layer) = self.summed_layer.as_mut().filter(|_| weight > 0.0) {
            layer.add(weight, &self.summed_means, &self.summed_target);
        }
        weight
    }
}

fn sum_of_products(a: impl Iterator<Item = f64>, b: impl Iterator<Item = f64>) -> f64 {
    a.zip(b).map(|(a, b)| a * b).sum()
}

impl Pass<'_> {
    pub fn run(&self, must_stop: &dyn Fn() -> bool) -> Result<Exact, String> {
        let mut walk = self.subject.dynamics.walk(self.temperature, self.summed)?;
        if let Some(field) = self.field {
            if self.temperature == 0.0 && field.strength != 0.0 && field.strength.abs() < walk.resolution() {
                return Err("beside these energies, the field is lost in their rounding; use a stronger one"
                    .to_owned());
            }
            walk = Box::new(WalkInField::new(walk, field, self.summed));
        }
        let weighing = Weighing { temperature: self.temperature, resolution: walk.resolution() };
        // Of a state and its reverse, only the one whose last spin is down is visited.
        let is_halved = walk.is_even();
        let size = visited_spins(self.subject.description, self.summed) - usize::from(is_halved);
        let may_factor = walk.is_quadratic() && self.summed.is_none() && self.temperature > 0.0;
        let mut cursor = Cursor::new(walk, size, must_stop);
        let lowest = cursor.lowest_energy()?;
        let mut sums = self.empty_sums(weighing, lowest, &cursor);
        if may_factor {
            let energies = &mut sums.energies.as_flattened_mut()[..cursor.block_states()];
            cursor.find_energies(energies);
            sums.factored = FactoredWeights::new(energies, lowest, weighing.beta());
        }
        let mut correlations =
            Correlations::gather(&mut cursor, &mut |cursor, weights| sums.add_block(cursor, weights))?;
        if is_halved {
            correlations = correlations.mirrored(size);
            sums.shift += std::f64::consts::LN_2;
        }

        let total = correlations.total;
        let mut exact = self.of_state(&sums, total);
        for (layer, overlaps) in &sums.overlaps {
            let singles = correlations.singles(&overlaps.spins);
            exact.extend(self.of_layer(*layer, overlaps.moments(total), &singles, total));
            let [q2, q4] = correlations.overlap_moments(&overlaps.spins);
            exact.extend([
                (Observable::Of(*layer, Quantity::Q2), q2),
                (Observable::Of(*layer, Quantity::Q4), q4),
            ]);
        }
        if let (Some(layer), Some(summed)) = (self.summed, &sums.summed_layer) {
            let moments = moments_of_agreements(&summed.agreements, total);
            exact.extend(self.of_layer(layer, moments, &summed.singles, total));
            exact.push((Observable::Of(layer, Quantity::Q2), summed.q2(total)));
        }
        for (_, value) in exact.iter_mut().filter(|(observable, _)| is_halved && observable.is_odd()) {
            *value = 0.0;
        }
        Ok(exact)
    }

    fn empty_sums(&self, weighing: Weighing, lowest: f64, cursor: &Cursor) -> Sums {
        let mut overlaps = Vec::new();
        let mut summed_target = Vec::new();
        let mut first_bit = 0;
        for (layer, Reference { probe, .. }) in Layer::ALL.into_iter().zip(self.references) {
            if Some(layer) == self.summed {
                summed_target.extend((0..probe.size()).map(|index| probe.entry(index)));
            } else {
                overlaps.push((layer, OverlapSums::new(probe, first_bit, cursor.block_spins())));
                first_bit += probe.size();
            }
        }
        let summed = summed_target.len();
        Sums {
            weighing,
            lowest,
            shift: summed as f64 * std::f64::consts::LN_2 / 2.0,
            overlaps,
            excitation: [0.0; 2],
            overlap_product: (self.references.len() == 2).then_some(0.0),
            energies: vec![Row::default(); cursor.block_states().div_ceil(Row::default().len())],
            factored: None,
            summed_overlaps: vec![0.0; cursor.block_states()],
            summed_target,
            summed_means: vec![0.0; summed],
            summed_layer: self.measures_summed.then(|| SummedLayer::new(summed)),
        }
    }

    /// The energies, and the loss of two layers.
    fn of_state(&self, sums: &Sums, total: f64) -> Exact {
        let volume = self.subject.description.volume();
        let [excitation, square] = sums.excitation.map(|sum| sum / total);
        let energy = (excitation + sums.lowest) / volume;
        let free_energy = (sums.lowest - self.temperature * (libm::log(total) + sums.shift)) / volume;
        let mut exact = vec![
            (Observable::Energy, energy),
            (Observable::Energy2, energy * energy + (square - excitation * excitation) / (volume * volume)),
            (Observable::GroundEnergy, sums.lowest / volume),
            (Observable::FreeEnergy, free_energy),
        ];
        exact.extend(sums.overlap_product.map(|product| (Observable::Loss, 1.0 - product / total)));
        exact
    }

    /// What follows from the moments of m, and from the weighted sum of each spin.
    fn of_layer(&self, layer: Layer, moments: [f64; 4], singles: &[f64], total: f64) -> Exact {
        let mut values = Vec::from_iter(
            [Quantity::M, Quantity::MAbs, Quantity::M2, Quantity::M4].into_iter().zip(moments),
        );
        let squares: f64 = singles.iter().map(|sum| (sum / total) * (sum / total)).sum();
        values.push((Quantity::Q, squares / singles.len() as f64));
        if let Some(examples) = &self.references[layer.index()].examples
            && let Some(scale) = examples.overlap_scale
        {
            let terms = examples
                .sum
                .steps()
                .into_iter()
                .zip(singles)
                .map(|(entry, sum)| f64::from(entry) * sum / total);
            values.push((Quantity::N, terms.sum::<f64>() * scale));
        }
        values.into_iter().map(|(quantity, value)| (Observable::Of(layer, quantity), value)).collect()
    }
}
