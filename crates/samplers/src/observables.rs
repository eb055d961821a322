//! What is measured on one state of an experiment's replicas.

use hebbflow_kernels::{Isa, signed_sum};
use hebbflow_model::{Layer, Rule};
use hebbflow_physics::{Spins, System};

use crate::ensemble::Ensemble;

/// What is measured on one layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Quantity {
    /// The overlap ξ·σ/N with an archetype, or the magnetisation where there is none.
    M,
    MAbs,
    M2,
    M4,
    /// The example magnetisation.
    N,
    /// The activity of the pattern's hidden unit: the layer's overlap with the pattern as it was learnt.
    Hidden,
    /// The overlap of two replicas.
    Q,
    Q2,
    Q4,
    /// The pattern whose overlap is largest in size.
    Winner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Observable {
    Of(Layer, Quantity),
    /// H/L.
    Energy,
    Energy2,
    /// The lowest energy seen.
    GroundEnergy,
    FreeEnergy,
    SelfOverlap,
    /// 1 − m_σ m_τ.
    Loss,
}

/// One pattern of one layer, ready to be compared with.
pub struct Reference {
    pattern: usize,
    pub archetype: Spins,
    /// Σ_a η^a, padded to whole words; empty where there are no examples.
    pub sums: Vec<i32>,
    /// What turns `sums`·σ into n.
    pub example_scale: f64,
    /// What turns it into the hidden unit's activity, unless that is m.
    hidden_scale: Option<f64>,
}

impl Reference {
    /// One for each layer.
    pub fn of_pattern(system: &System, pattern: usize) -> Vec<Reference> {
        let of_layer = |&layer: &Layer| {
            let size = system.couplings.size(layer);
            let Some((data, rule)) = &system.memory else {
                let archetype = Spins::from_fn(size, |_| true);
                return Reference {
                    pattern,
                    archetype,
                    sums: Vec::new(),
                    example_scale: 0.0,
                    hidden_scale: None,
                };
            };
            let mut sums = data.sums(layer, pattern);
            sums.resize(size.next_multiple_of(64), 0);
            let learnt = size as f64 * data.shape.examples as f64 * libm::sqrt(data.mean_square(layer));
            Reference {
                pattern,
                archetype: data.archetype(layer, pattern),
                sums,
                example_scale: data.example_overlap_scale(layer),
                hidden_scale: (*rule != Rule::Storage).then_some(1.0 / learnt),
            }
        };
        system.couplings.layers().iter().map(of_layer).collect()
    }
}

/// Values in a fixed order, which the same call always repeats.
pub type Readings = Vec<(Observable, f64)>;

/// Appends what depends on a pattern, averaged over the replicas.
pub fn of_pattern(
    ensemble: &dyn Ensemble,
    replicas: &[usize],
    pattern: &[Reference],
    hidden: bool,
    readings: &mut Readings,
) {
    let (first, count) = (readings.len(), replicas.len() as f64);
    for (index, &replica) in replicas.iter().enumerate() {
        let mut place = first;
        let mut add = |observable, value: f64| {
            if index == 0 {
                readings.push((observable, 0.0));
            }
            readings[place].1 += value;
            place += 1;
        };
        let mut product = 1.0;
        for (layer, reference) in Layer::BOTH.into_iter().zip(pattern) {
            let m = ensemble.overlap_with(replica, layer, &reference.archetype);
            product *= m;
            for (quantity, value) in [
                (Quantity::M, m),
                (Quantity::MAbs, m.abs()),
                (Quantity::M2, m * m),
                (Quantity::M4, m * m * m * m),
            ] {
                add(Observable::Of(layer, quantity), value);
            }
            if !reference.sums.is_empty() {
                let sum = signed_sum(
                    Isa::active(),
                    &reference.sums,
                    ensemble.chain(replica).spins[layer.index()].words(),
                ) as f64;
                add(Observable::Of(layer, Quantity::N), sum * reference.example_scale);
                if hidden {
                    add(
                        Observable::Of(layer, Quantity::Hidden),
                        ensemble
                            .hidden(replica, reference.pattern)
                            .or(reference.hidden_scale.map(|scale| sum * scale))
                            .unwrap_or(m),
                    );
                }
            }
        }
        if pattern.len() == 2 {
            add(Observable::Loss, 1.0 - product);
        }
    }
    readings[first..].iter_mut().for_each(|(_, sum)| *sum /= count);
}

/// Appends the energy and its square, then the moments of the overlap over all pairs of replicas.
pub fn of_state(ensemble: &dyn Ensemble, replicas: &[usize], energies: &[f64], readings: &mut Readings) {
    let mean = |power: fn(f64) -> f64| {
        energies.iter().map(|&energy| power(energy)).sum::<f64>() / energies.len() as f64
    };
    readings.extend([(Observable::Energy, mean(|e| e)), (Observable::Energy2, mean(|e| e * e))]);
    let self_overlap = replicas.iter().map(|&replica| ensemble.self_overlap(replica)).sum::<Option<f64>>();
    readings.extend(self_overlap.map(|sum| (Observable::SelfOverlap, sum / replicas.len() as f64)));
    let pairs = replicas.len() * (replicas.len() - 1) / 2;
    for &layer in Layer::BOTH[..ensemble.chain(replicas[0]).spins.len()].iter().filter(|_| pairs > 0) {
        let mut sums = [0.0; 3];
        for (index, &a) in replicas.iter().enumerate() {
            for &b in &replicas[..index] {
                let q = ensemble.overlap_between(a, b, layer);
                sums = [sums[0] + q, sums[1] + q * q, sums[2] + q * q * q * q];
            }
        }
        let moments = [Quantity::Q, Quantity::Q2, Quantity::Q4].into_iter().zip(sums);
        readings.extend(moments.map(|(quantity, sum)| (Observable::Of(layer, quantity), sum / pairs as f64)));
    }
}

/// For each layer, the first of the patterns that the replicas overlap most, whatever the sign.
pub fn winners<'a>(
    ensemble: &'a dyn Ensemble,
    replicas: &'a [usize],
    archetypes: &'a [Vec<Spins>],
) -> impl Iterator<Item = (Observable, f64)> + 'a {
    Layer::BOTH.into_iter().zip(archetypes).map(|(layer, archetypes)| {
        let size = |pattern| {
            replicas.iter().map(|&replica| ensemble.overlap_with(replica, layer, pattern).abs()).sum()
        };
        let best = archetypes.iter().map(size).enumerate().min_by(|a: &(_, f64), b| b.1.total_cmp(&a.1));
        (Observable::Of(layer, Quantity::Winner), best.map_or(0.0, |(pattern, _)| pattern as f64))
    })
}
