//! `enumerate` against sums over every state of every spin, written as plainly as possible.

use hebbflow_model::{Description, Layer, Rule, Site};
use hebbflow_physics::Couplings;
use hebbflow_physics::boltzmann::Machine;
use hebbflow_physics::bonds::BondLaw;
use hebbflow_physics::hebbian::Learning;
use hebbflow_samplers::{Observable, Quantity, Subject, enumerate, enumeration_seconds};

use crate::systems::*;

fn signs(state: usize, size: usize) -> Vec<f64> {
    (0..size).map(|site| if state >> site & 1 == 1 { 1.0 } else { -1.0 }).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// vᵀA⁻¹v by Gauss–Seidel iteration.
fn inverse_form(a: &[Vec<f64>], v: &[f64]) -> f64 {
    let mut x = vec![0.0; v.len()];
    for _ in 0..300 {
        (0..v.len()).for_each(|row| x[row] += v[row] - dot(&a[row], &x));
    }
    dot(v, &x)
}

/// H of each state; σ is in the low bits.
pub fn pairwise_energies(couplings: &Couplings) -> Vec<f64> {
    let sites: Vec<Site> =
        couplings.layers().iter().flat_map(|&layer| layer.sites(couplings.size(layer))).collect();
    let rows: Vec<Vec<f64>> =
        sites.iter().map(|&to| sites.iter().map(|&from| couplings.between(to, from)).collect()).collect();
    let energy = |spins: Vec<f64>| {
        let term = |i: usize| -spins[i] * (dot(&rows[i], &spins) / 2.0 + couplings.bias(sites[i]));
        (0..sites.len()).map(term).sum()
    };
    (0..1 << sites.len()).map(|state| energy(signs(state, sites.len()))).collect()
}

fn machine_energies(Machine { system, hidden: machine }: &Machine, temperature: f64) -> Vec<f64> {
    let sizes = &system.couplings.sizes;
    let states = (0..1 << sizes[0]).map(|state| signs(state, sizes[0]));
    let (c, [first, second]) = ((1.0 / temperature / sizes[0] as f64).sqrt(), machine.sizes);
    let link = |mu: usize, nu: usize| {
        if mu < first && nu >= first && machine.epsilon != 0.0 { machine.links[mu][nu - first] } else { 0.0 }
    };
    let units = 0..first + second;
    let a: Vec<Vec<f64>> = units
        .clone()
        .map(|mu| {
            units
                .clone()
                .map(|nu| f64::from(mu == nu) - machine.epsilon * c * (link(mu, nu) + link(nu, mu)))
                .collect()
        })
        .collect();
    let patterns: Vec<Vec<f64>> = units
        .map(|mu| {
            system.dataset().unwrap().archetype(Layer::Sigma, mu).signs().into_iter().map(f64::from).collect()
        })
        .collect();
    let drive = |spins: &[f64]| {
        patterns
            .iter()
            .enumerate()
            .map(|(mu, xi)| c * dot(xi, spins) + machine.priors[usize::from(mu >= first)])
            .collect::<Vec<_>>()
    };
    let all: Vec<_> = states.map(|spins| -temperature * inverse_form(&a, &drive(&spins)) / 2.0).collect();
    // The constant terms are what is left in the mean over all states.
    let constant = all.iter().sum::<f64>() / all.len() as f64;
    all.into_iter().map(|energy| energy - constant).collect()
}

pub fn plain(subject: Subject, energies: &[f64], temperature: f64, wanted: Observable) -> f64 {
    let sizes = &subject.description.sizes;
    let volume = (sizes.iter().product::<usize>() as f64).powf(1.0 / sizes.len() as f64);
    let lowest = energies.iter().copied().fold(f64::INFINITY, f64::min);
    let weight = |energy: &f64| {
        if temperature == 0.0 {
            f64::from(energy - lowest < 1e-9)
        } else {
            ((lowest - energy) / temperature).exp()
        }
    };
    let (weights, total): (Vec<_>, f64) =
        (energies.iter().map(weight).collect(), energies.iter().map(weight).sum());
    let mean = |of: &dyn Fn(usize) -> f64| {
        (0..weights.len()).map(|state| weights[state] * of(state)).sum::<f64>() / total
    };
    let size = |layer: Layer| sizes[layer.index()];
    let part = |state: usize, layer: Layer| {
        state >> sizes[..layer.index()].iter().sum::<usize>() & ((1 << size(layer)) - 1)
    };
    // By the state of one layer.
    let overlaps = |layer: Layer, entries: Vec<f64>| {
        let of_part = |own| dot(&signs(own, size(layer)), &entries) / size(layer) as f64;
        Vec::from_iter((0..1 << size(layer)).map(of_part))
    };
    let magnetisations = Vec::from_iter(subject.description.each_layer().iter().map(|&layer| {
        let probe = subject.patterns.map(|patterns| patterns.probe(layer, 0));
        overlaps(
            layer,
            (0..size(layer)).map(|i| probe.as_ref().map_or(1.0, |probe| probe.entry(i))).collect(),
        )
    }));
    let m = |state, layer: Layer| magnetisations[layer.index()][part(state, layer)];
    let q = |layer: Layer, power: i32| {
        let mut chances = vec![0.0; 1 << size(layer)];
        weights.iter().enumerate().for_each(|(state, weight)| chances[part(state, layer)] += weight / total);
        let q = |a: usize, b: usize| 1.0 - 2.0 * f64::from((a ^ b).count_ones()) / size(layer) as f64;
        (0..chances.len())
            .map(|a| (0..chances.len()).map(|b| chances[a] * chances[b] * q(a, b).powi(power)).sum::<f64>())
            .sum()
    };
    match wanted {
        Observable::Energy => mean(&|state| energies[state] / volume),
        Observable::Energy2 => mean(&|state| (energies[state] / volume).powi(2)),
        Observable::GroundEnergy => lowest / volume,
        Observable::FreeEnergy => (lowest - temperature * total.ln()) / volume,
        Observable::Loss => mean(&|state| 1.0 - m(state, Layer::Sigma) * m(state, Layer::Tau)),
        Observable::Of(layer, Quantity::M) => mean(&|state| m(state, layer)),
        Observable::Of(layer, Quantity::MAbs) => mean(&|state| m(state, layer).abs()),
        Observable::Of(layer, Quantity::M2) => mean(&|state| m(state, layer).powi(2)),
        Observable::Of(layer, Quantity::M4) => mean(&|state| m(state, layer).powi(4)),
        Observable::Of(layer, Quantity::N) => {
            // n = Σ_a η^a·σ/(N M r √((1+ρ)(1+ρ̄))).
            let examples = subject.patterns.unwrap().examples().unwrap();
            let count = examples.per_pattern() as f64;
            let lift = |r: f64| 1.0 + (1.0 - r * r) / (count * r * r);
            let norm =
                QUALITIES[layer.index()] * (lift(QUALITIES[0]) * lift(QUALITIES[sizes.len() - 1])).sqrt();
            let sums = examples.sum(layer, 0).steps();
            let n = overlaps(layer, sums.into_iter().map(|sum| f64::from(sum) / (count * norm)).collect());
            mean(&|state| n[part(state, layer)])
        }
        Observable::Of(layer, Quantity::Q) => q(layer, 1),
        Observable::Of(layer, Quantity::Q2) => q(layer, 2),
        Observable::Of(layer, Quantity::Q4) => q(layer, 4),
        other => panic!("{other:?} is not thermal"),
    }
}

/// `energies` has H of each state, where σ is in the low bits and a set bit is +1.
pub fn assert_equals_plain_sum(subject: Subject, energies: &[f64], temperature: f64) {
    let exact = exact(subject, temperature);
    assert!(exact.len() >= 4 + 7 * subject.description.layers);
    for (observable, value) in exact {
        let expected = plain(subject, energies, temperature, observable);
        assert!(
            (value - expected).abs() < 1e-10,
            "{observable:?} at T = {temperature}: {value}, not {expected}"
        );
    }
}

#[test]
fn every_column_equals_the_plain_sum() {
    let cold_too = [
        glass(9, BondLaw::Gaussian, 0.7, 0.3),
        glass(7, BondLaw::Bimodal, 0.0, 0.0),
        glass(1, BondLaw::Gaussian, 0.0, 0.4),
        glass(3, BondLaw::Gaussian, 0.0, -0.2),
        hebbian(&[8], 3, 4, Rule::Unsupervised),
        hebbian(&[6, 4], 2, 1, Rule::Storage),
        hebbian(&[3, 7], 3, 5, Rule::Supervised),
    ];
    for system in &cold_too {
        for temperature in [0.0, 0.6] {
            assert_equals_plain_sum(system.subject(), &pairwise_energies(system.couplings()), temperature);
        }
    }
    for (hidden, epsilon) in [([2, 3], 0.3), ([5, 1], 0.3), ([19, 17], 0.1)] {
        let machine = machine(8, hidden, epsilon, [0.4, -0.2], 1.0);
        assert_equals_plain_sum(machine.subject(), &machine_energies(&machine.dynamics, 0.7), 0.7);
    }
}

/// These have more states than are weighed together, with and without the symmetry that halves them.
#[test]
fn systems_of_several_blocks_equal_the_plain_sum() {
    let (data, learning) = lesson(&[7, 7], 3, 4, Rule::Supervised);
    let strengths = Layer::pairs(2).zip([0.4, 1.0, -0.3]).map(|((a, b), g)| (a, b, g)).collect();
    for (system, temperature) in [
        (glass(12, BondLaw::Gaussian, 0.7, 0.3), 0.6),
        (glass(13, BondLaw::Gaussian, 0.0, 0.0), 0.12),
        (glass(12, BondLaw::Gaussian, 0.0, 0.1), 0.01),
        (glass(12, BondLaw::Bimodal, 0.0, 0.0), 0.0),
        (glass(2, BondLaw::Gaussian, 0.0, 0.0), 1e-3),
        (glass(1, BondLaw::Gaussian, 0.0, 0.0), 0.6),
        (Sample::learnt(data, &Learning { strengths, ..learning }), 0.6),
        (hebbian(&[6, 7, 6], 2, 1, Rule::Storage), 0.9),
    ] {
        assert_equals_plain_sum(system.subject(), &pairwise_energies(system.couplings()), temperature);
    }
}

#[test]
fn a_layer_that_is_only_summed_has_the_moments_of_independent_spins() {
    // With one σ, each of the 400 τ feels ±1/20 and agrees with the archetype's side with the mean tanh(β/20).
    let exact = exact(hebbian(&[1, 400], 1, 1, Rule::Storage).subject(), 0.1);
    let get = |wanted| exact.iter().find(|(observable, _)| *observable == wanted).map(|found| found.1);
    let t = 0.5_f64.tanh();
    for (observable, expected) in [
        (Observable::Of(Layer::Tau, Quantity::MAbs), t),
        (Observable::Of(Layer::Tau, Quantity::M2), t * t + (1.0 - t * t) / 400.0),
        (Observable::Of(Layer::Tau, Quantity::Q2), (1.0 + 399.0 * t.powi(4)) / 400.0),
        (Observable::Loss, 1.0 - t),
        (Observable::FreeEnergy, -0.1 * (2_f64.ln() + 400.0 * (2.0 * 0.5_f64.cosh()).ln()) / 20.0),
    ] {
        assert!((get(observable).unwrap() - expected).abs() < 1e-10, "{observable:?}");
    }
    assert_eq!(get(Observable::Of(Layer::Tau, Quantity::Q4)), None);
}

#[test]
fn the_unlinked_machine_is_the_hopfield_model() {
    let hopfield = exact(hebbian(&[12], 5, 1, Rule::Storage).subject(), 0.5);
    for ((observable, a), (_, b)) in
        exact(machine(12, [3, 2], 0.0, [0.0; 2], 1.0).subject(), 0.5).into_iter().zip(hopfield)
    {
        assert!((a - b).abs() < 1e-11, "{observable:?}");
    }
}

#[test]
fn what_cannot_be_enumerated_is_refused() {
    let is_taken = |sizes: &[usize]| {
        let (_, learning) = lesson(sizes, 1, 1, Rule::Storage);
        let mut description = Description::of_spins(sizes.to_vec());
        description.independent_layers = learning.independent_layers();
        enumeration_seconds(&description).is_ok()
    };
    assert!(is_taken(&[30]) && is_taken(&[12, 500]));
    assert!(![&[31][..], &[31, 31], &[4, 5000], &[30, 1000]].into_iter().any(is_taken));
    let unstable = machine(8, [3, 3], 3.0, [0.0; 2], 1.0);
    assert!(
        enumerate(unstable.subject(), 0.5, None, 0, &|| false).unwrap_err().contains("positive definite")
    );
}
