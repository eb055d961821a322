//! Thermal averages of small systems, by visiting every state. Of two layers, one is summed analytically.

mod correlations;
mod summed;
mod walk;

use hebbflow_model::Layer;
use hebbflow_physics::{Marginal, System, Units};

use self::correlations::Correlations;
use self::summed::SummedLayer;
use self::walk::Walk;
use crate::observables::Reference;
use crate::{Observable, Quantity};

const MOST_SPINS: usize = 30;
/// Keeps the product of 2 cosh βh over the summed layer within range.
const MOST_SUMMED_SPINS: usize = 1800;
const MOST_SECONDS: f64 = 1e4;
/// At T = 0, energies and fields closer than this are equal.
const TIE: f64 = 1e-9;

/// Values of observables. `q4` is missing for a layer that could only be summed.
pub type Exact = Vec<(Observable, f64)>;

/// Whether the larger of two layers gets an enumeration of its own.
fn visits_both(smaller: usize, larger: usize) -> bool {
    larger <= (smaller + 2).clamp(20, MOST_SPINS)
}

/// Roughly how long one temperature takes, or why the system is too large.
pub fn enumeration_seconds(sizes: &[usize]) -> Result<f64, String> {
    let (smaller, larger) =
        (sizes.iter().copied().min().unwrap_or(0), sizes.iter().copied().max().unwrap_or(0));
    let [states, more_states] = [smaller, larger].map(|spins| libm::exp2(spins as f64));
    let seconds = match sizes.len() {
        1 => states * 5e-8,
        _ if visits_both(smaller, larger) => (states * larger as f64 + more_states * smaller as f64) * 2.5e-8,
        _ => states * larger as f64 * (2.5e-8 + larger as f64 * 1e-9),
    };
    if smaller > MOST_SPINS || larger > MOST_SUMMED_SPINS {
        Err(format!(
            "enumeration is for up to {MOST_SPINS} spins, with up to {MOST_SUMMED_SPINS} in a second layer; use `mc`"
        ))
    } else if seconds > MOST_SECONDS {
        Err(format!(
            "summing {larger} spins for every state of {smaller} would take hours; use smaller layers, or `mc`"
        ))
    } else {
        Ok(seconds)
    }
}

/// The error says why the system has no states to enumerate.
pub fn enumerate(system: &System, temperature: f64, target: usize) -> Result<Exact, String> {
    let (couplings, references) = (&system.couplings, Reference::of_pattern(system, target));
    let sizes: Vec<_> = couplings.layers().iter().map(|&layer| couplings.size(layer)).collect();
    enumeration_seconds(&sizes)?;
    let walk = |layer: Layer| {
        let (own, other) = (couplings.size(layer), couplings.size(couplings.source(layer)));
        let entry = |place: usize| {
            if layer == Layer::Sigma {
                couplings.get(place / other, place % other)
            } else {
                couplings.get(place % other, place / other)
            }
        };
        let (rows, fields) = match &system.units {
            Units::Ising => ((0..own * other).map(entry).collect(), vec![couplings.field; own]),
            Units::Hybrid(machine) => Marginal::new(machine, &couplings.rows[0], temperature)?
                .couplings_and_fields(&couplings.rows[0]),
            Units::Gaussian { .. } => return Err("Gaussian spins cannot be enumerated".to_owned()),
        };
        Ok(Walk::new(rows, fields, sizes.len() == 2))
    };
    let first = if sizes[0] <= sizes[sizes.len() - 1] { Layer::Sigma } else { Layer::Tau };
    let pass = |layer: Layer, sums_other| {
        Ok::<_, String>(Pass::run(
            walk(layer)?,
            layer,
            &references,
            temperature,
            sums_other,
            couplings.volume(),
        ))
    };
    if sizes.len() == 2 && visits_both(sizes[first.index()], sizes[first.other().index()]) {
        let second = pass(first.other(), false)?
            .into_iter()
            .filter(|(observable, _)| matches!(observable, Observable::Of(..)));
        Ok(pass(first, false)?.into_iter().chain(second).collect())
    } else {
        pass(first, sizes.len() == 2)
    }
}

/// Weighted sums over the states of one layer.
struct Pass {
    /// By the number of spins that agree with the archetype.
    agreements: Vec<f64>,
    /// Of H + the ground state's −H, and of its square.
    energy: [f64; 2],
    overlap_product: f64,
    summed: Option<SummedLayer>,
}

impl Pass {
    fn run(
        mut walk: Walk,
        layer: Layer,
        references: &[Reference],
        temperature: f64,
        sums_other: bool,
        volume: f64,
    ) -> Exact {
        let (own, other) = (&references[layer.index()], references.get(layer.other().index()));
        let (size, archetype) = (own.archetype.size(), own.archetype.words()[0]);
        let other_signs: Vec<f64> =
            other.iter().flat_map(|other| other.archetype.signs()).map(f64::from).collect();
        let (deepest, shift) = (walk.deepest(), other_signs.len() as f64 * std::f64::consts::LN_2 / 2.0);
        let summed = sums_other.then(|| SummedLayer::new(other_signs.len()));
        let (mut pass, mut means) = (
            Pass { agreements: vec![0.0; size + 1], energy: [0.0; 2], overlap_product: 0.0, summed },
            vec![0.0; other_signs.len()],
        );
        // exp(−gap/T), or at T = 0 whether there is no gap.
        let boltzmann = |gap: f64, offset: f64| match temperature {
            0.0 => {
                if gap < TIE {
                    libm::exp(offset)
                } else {
                    0.0
                }
            }
            _ => libm::exp(offset - gap / temperature),
        };
        let correlations = Correlations::gather(&mut walk, &mut |walk: &Walk| {
            // 2 cosh βh = e^(β|h|) (1 + e^(−2β|h|)), and each summed spin has the mean tanh βh.
            let (mut excitation, mut variance, mut factor, mut logarithm) =
                (deepest - walk.depth(), 0.0, 1.0, -shift);
            let gap = excitation;
            for (mean, &field) in means.iter_mut().zip(walk.fields()) {
                let against = boltzmann(2.0 * field.abs(), 0.0);
                *mean = ((1.0 - against) / (1.0 + against)).copysign(field);
                (excitation, variance) = (
                    excitation + field.abs() - field * *mean,
                    variance + field * field * (1.0 - *mean * *mean),
                );
                factor *= 1.0 + against;
                if factor > 1e30 {
                    (logarithm, factor) = (logarithm + libm::log(factor), 1.0);
                }
            }
            let (weight, agreeing) =
                (factor * boltzmann(gap, logarithm), size - (walk.spins() ^ archetype).count_ones() as usize);
            pass.agreements[agreeing] += weight;
            pass.energy = [
                pass.energy[0] + weight * excitation,
                pass.energy[1] + weight * (excitation * excitation + variance),
            ];
            pass.overlap_product += weight
                * (2.0 * agreeing as f64 - size as f64)
                * means.iter().zip(&other_signs).map(|(mean, sign)| mean * sign).sum::<f64>();
            pass.summed
                .iter_mut()
                .filter(|_| weight > 0.0)
                .for_each(|summed| summed.add(weight, &means, &other_signs));
            weight
        });

        let total = correlations.total();
        let (excitation, square) = (pass.energy[0] / total, pass.energy[1] / total);
        let energy = (excitation - deepest) / volume;
        let mut exact = of_layer(layer, own, &pass.agreements, correlations.singles(), total);
        exact.extend(
            [Quantity::Q2, Quantity::Q4]
                .map(|quantity| Observable::Of(layer, quantity))
                .into_iter()
                .zip(correlations.overlap_moments()),
        );
        exact.extend([
            (Observable::Energy, energy),
            (Observable::Energy2, energy * energy + (square - excitation * excitation) / (volume * volume)),
            (Observable::GroundEnergy, -deepest / volume),
            (Observable::FreeEnergy, -(deepest + temperature * (libm::log(total) + shift)) / volume),
        ]);
        exact.extend(other.map(|_| {
            (Observable::Loss, 1.0 - pass.overlap_product / (total * (size * other_signs.len()) as f64))
        }));
        if let (Some(summed), Some(other)) = (pass.summed, other) {
            exact.extend(of_layer(layer.other(), other, &summed.agreements, &summed.singles, total));
            exact.push((Observable::Of(layer.other(), Quantity::Q2), summed.q2(total)));
        }
        exact
    }
}

/// What follows from the weighted sums of each spin, and of each number of agreements with the archetype.
fn of_layer(layer: Layer, reference: &Reference, agreements: &[f64], singles: &[f64], total: f64) -> Exact {
    let size = singles.len() as f64;
    let moment = |of: fn(f64) -> f64| {
        (0..)
            .zip(agreements)
            .map(|(count, weight)| weight * of(2.0 * f64::from(count) / size - 1.0))
            .sum::<f64>()
            / total
    };
    let mut values = vec![
        (Quantity::M, moment(|m| m)),
        (Quantity::MAbs, moment(f64::abs)),
        (Quantity::M2, moment(|m| m * m)),
        (Quantity::M4, moment(|m| m * m * m * m)),
        (Quantity::Q, singles.iter().map(|sum| (sum / total) * (sum / total)).sum::<f64>() / size),
    ];
    if !reference.sums.is_empty() {
        let sum: f64 =
            reference.sums.iter().zip(singles).map(|(&entry, sum)| f64::from(entry) * sum / total).sum();
        values.push((Quantity::N, sum * reference.example_scale));
    }
    values.into_iter().map(|(quantity, value)| (Observable::Of(layer, quantity), value)).collect()
}
