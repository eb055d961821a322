//! A sweep chooses its method by cost, and no choice may change a bit.

use std::sync::Arc;

use hebbflow_model::{Conditions, Direction, Dynamics, Layer, Rule, SweepOrder, Update};
use hebbflow_physics::System;
use hebbflow_physics::bonds::BondLaw;
use hebbflow_physics::hebbian::{Dilution, Learning, Link};
use hebbflow_physics::pairwise::{Form, Storage};

use crate::systems::*;

/// Chains that are swept together, in a run that is to be long, against each alone in one that might end at any time.
/// The first may go abreast or side by side, or multiply their factors out, and the others cannot.
fn assert_company_changes_nothing(system: &System, update: Update, count: u64) {
    let sizes = &system.couplings.sizes;
    let order = SweepOrder::new(update, sizes.len(), Layer::Tau, None);
    let chains = numbered_chains(sizes, count);
    let mut together = system.ensemble(&order, chains.clone()).unwrap();
    together.expect_sweeps(1 << 30);
    let mut alone: Vec<_> =
        chains.into_iter().map(|chain| system.ensemble(&order, vec![chain]).unwrap()).collect();
    for sweep in 0..40 {
        together.sweep();
        for (index, alone) in alone.iter_mut().enumerate() {
            alone.sweep();
            assert_eq!(together.chain(index).spins, alone.chain(0).spins, "{update:?}, sweep {sweep}");
            assert_eq!(together.energy(index).to_bits(), alone.energy(0).to_bits());
            assert_eq!(together.is_settled(index), alone.is_settled(0));
            // With so many flips, factors cost less again.
            if sweep == 20 {
                let hot = Conditions { temperature: 50.0, field: 0.0 };
                together.set_conditions(index, hot);
                alone.set_conditions(0, hot);
            }
        }
    }
}

#[test]
fn chains_abreast_reach_the_states_of_chains_alone() {
    for system in [
        glass(100, BondLaw::Gaussian, 0.0, 0.0),
        glass(129, BondLaw::Gaussian, 0.8, 0.1),
        glass(64, BondLaw::Bimodal, 0.0, 0.0),
        hebbian(&[90], 12, 1, Rule::Storage),
        hebbian(&[70], 5, 9, Rule::Supervised),
    ] {
        assert_company_changes_nothing(&system.dynamics, Update::Sequential, 30);
    }
}

/// A team holds its chains' generators, and must give them back whenever a chain cools to 0 or is saved.
#[test]
fn chains_abreast_follow_any_change_of_conditions() {
    let system = glass(70, BondLaw::Bimodal, 0.0, 0.0).dynamics;
    let order = SweepOrder::new(Update::Sequential, 1, Layer::Sigma, None);
    let mut chains = numbered_chains(&[70], 15);
    for chain in &mut chains {
        chain.field_directions = Arc::new(vec![Direction::Signs(chain.spins[0].opposite())]);
    }
    let mut together = system.ensemble(&order, chains.clone()).unwrap();
    let mut alone =
        Vec::from_iter(chains.into_iter().map(|chain| system.ensemble(&order, vec![chain]).unwrap()));
    let mut stream = ORIGIN.stream("conditions", &[]);
    for sweep in 0..200 {
        together.sweep();
        for (index, alone) in alone.iter_mut().enumerate() {
            alone.sweep();
            let [own, expected] = [together.snapshot(index), alone.snapshot(0)];
            assert_eq!(
                (own.spins, own.stream.lanes),
                (expected.spins, expected.stream.lanes),
                "sweep {sweep}"
            );
            assert_eq!(together.is_settled(index), alone.is_settled(0));
            if stream.below(5) == 0 {
                // Now and then all are cold.
                let temperature = if sweep % 100 > 60 { 0.0 } else { [0.0, 0.4, 1.5][stream.below(3)] };
                let conditions = Conditions { temperature, field: [0.0, 0.0, 0.3][stream.below(3)] };
                together.set_conditions(index, conditions);
                alone.set_conditions(0, conditions);
            }
        }
    }
}

/// Of so few signs that bytes are tried for their matrix. The last two spins have the same row, so those fail.
fn beyond_bytes() -> Sample<System> {
    let mut system = hebbian(&[300], 400, 1, Rule::Storage);
    let Form::Blocks(blocks) = &mut system.dynamics.couplings.form else {
        panic!("these are meant to be factors")
    };
    assert_eq!(blocks.storage, Storage::Factored);
    (298..300).for_each(|row| blocks.rows[0].set(row, 0, std::iter::repeat(1)));
    system
}

#[test]
fn factors_that_are_multiplied_out_give_the_same_chains() {
    let (data, learning) = lesson(&[70, 130, 50], 200, 1, Rule::Storage);
    let strengths =
        vec![(Layer::Sigma, Layer::Tau, 1.0), (Layer::Tau, Layer::Phi, -0.4), (Layer::Phi, Layer::Phi, 0.3)];
    for system in [
        hebbian(&[600], 900, 1, Rule::Storage),
        hebbian(&[600], 60, 1, Rule::Storage),
        hebbian(&[300], 400, 1, Rule::Storage),
        beyond_bytes(),
        hebbian(&[150], 300, 200, Rule::Supervised),
        linked(&[150, 90], 300, 3, Rule::Supervised, &[Link { from: 0, to: 1, weight: 0.5 }]),
        Sample::learnt(data, &Learning { strengths, ..learning }),
    ] {
        for update in [Update::Sequential, Update::Shuffled, Update::Parallel] {
            assert_company_changes_nothing(&system.dynamics, update, 5);
        }
    }
}

#[test]
fn chains_side_by_side_reach_the_states_of_chains_alone() {
    let mut in_fields = hebbian(&[400, 330], 33, 3, Rule::Supervised);
    let couplings = &mut in_fields.dynamics.couplings;
    let mut stream = ORIGIN.stream("local fields", &[]);
    couplings.field = 0.1;
    couplings.local_fields = [400, 330].map(|size| (0..size).map(|_| 0.3 * stream.normal()).collect()).into();
    for system in [hebbian(&[500], 70, 1, Rule::Storage), in_fields] {
        for update in [Update::Shuffled, Update::Random] {
            assert_company_changes_nothing(&system.dynamics, update, 11);
        }
    }
}

/// With a hundred edges to a spin, a chain that has no company takes the plain heat bath.
#[test]
fn teams_on_edges_reach_the_states_of_chains_alone() {
    let diluted = |is_symmetric| {
        let (data, learning) = lesson(&[2021], 5, 1, Rule::Storage);
        Sample::diluted(data, &learning, Some(Dilution { cut: 0.95, is_symmetric })).dynamics
    };
    let mut in_fields = diluted(true);
    let Form::Sparse(sparse) = &in_fields.couplings.form else { panic!("these are meant to be edges") };
    // Whole steps, which tie with some fields at T = 0.
    let unit = sparse.unit;
    in_fields.couplings.field = 3.0 * unit;
    in_fields.couplings.local_fields = vec![(0..2021).map(|site| f64::from(site % 5 - 2) * unit).collect()];
    assert_company_changes_nothing(&in_fields, Update::Sequential, 19);

    let one_way = diluted(false);
    let order = SweepOrder::new(Update::Sequential, 1, Layer::Sigma, None);
    let mut chains = numbered_chains(&[2021], 5);
    chains[4].conditions.temperature = f64::INFINITY;
    for chain in &mut chains {
        chain.field_directions = Arc::new(vec![Direction::Signs(chain.spins[0].opposite())]);
        chain.conditions.field = 0.05;
    }
    let mut together = one_way.ensemble(&order, chains.clone()).unwrap();
    (0..10).for_each(|_| together.sweep());
    for (index, chain) in chains.into_iter().enumerate() {
        let mut alone = one_way.ensemble(&order, vec![chain]).unwrap();
        (0..10).for_each(|_| alone.sweep());
        assert_eq!(together.chain(index).spins, alone.chain(0).spins);
    }
}
