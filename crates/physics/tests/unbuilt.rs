//! Single steps without couplings, against those of the couplings.

mod data;

use std::sync::Arc;

use hebbflow_model::{Chain, Dynamics, Layer, Origin, PatternSet, Rule, Spins, SweepOrder, Update};
use hebbflow_physics::hebbian::{Learning, Link, Links, Unbuilt, learn};
use hebbflow_physics::patterns::{Bias, Biased, Blank, Drawing, Shape};
use hebbflow_physics::{Dataset, System};

use crate::data::{drawn, plain_learning};

const ORIGIN: Origin = Origin { seed: 1, sample: 2 };

fn assert_steps_agree(data: Dataset, learning: Learning) {
    let sizes = learning.sizes.clone();
    let what = format!("{:?} on {:?}", learning.rule, data.shape);
    let mut stream = ORIGIN.stream("states", &[]);
    let states: Vec<Vec<_>> =
        (0..5).map(|_| sizes.iter().map(|&size| Spins::random(size, &mut stream)).collect()).collect();

    let system = System { couplings: learn(&data, &learning).unwrap(), data: None };
    let chains = states.iter().map(|spins| Chain::new(0.0, spins.clone(), stream.clone())).collect();
    let order = SweepOrder::new(Update::Parallel, sizes.len(), Layer::Sigma, None);
    let mut ensemble = system.ensemble(&order, chains).unwrap();
    ensemble.sweep();
    let expected: Vec<_> = (0..states.len()).map(|index| ensemble.chain(index).spins.clone()).collect();
    assert_ne!(expected, states);

    let unbuilt = Unbuilt::new(&Arc::new(data), learning).expect(&what);
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert_eq!(pool.install(|| unbuilt.step_at_once(&states)).as_ref(), Some(&expected), "{what}");
    }
}

/// Few patterns of an even number leave many fields at zero, where a spin must stay as it is.
#[test]
fn every_rule_gives_the_spins_of_its_couplings() {
    for (sizes, examples) in
        [(&[71][..], 1), (&[71], 2100), (&[130, 66], 4), (&[9, 70, 200], 21), (&[40, 30], 18_435)]
    {
        let shape = Shape { sizes: sizes.to_vec(), patterns: 4, examples };
        let mixed: Vec<_> = Layer::pairs(sizes.len())
            .zip([0.3, 1.0, -0.7, 0.5_f64.sqrt(), 0.02])
            .map(|((a, b), g)| (a, b, g))
            .collect();
        for rule in [Rule::Storage, Rule::Supervised, Rule::Unsupervised] {
            let data = || drawn(shape.clone(), &[0.6, 0.3, 0.9], ORIGIN);
            assert_steps_agree(data(), plain_learning(&shape, rule));
            assert_steps_agree(data(), Learning { strengths: mixed.clone(), ..plain_learning(&shape, rule) });
        }
    }
}

#[test]
fn archetypes_in_several_bands_give_the_spins_of_their_couplings() {
    for sizes in [vec![150], vec![70, 90]] {
        let shape = Shape { sizes, patterns: 261, examples: 1 };
        assert_steps_agree(drawn(shape.clone(), &[1.0; 2], ORIGIN), plain_learning(&shape, Rule::Storage));
    }
}

#[test]
fn graded_patterns_leave_out_their_own_diagonal() {
    let shape = Shape { sizes: vec![90], patterns: 30, examples: 1 };
    let drawing = Drawing { origin: ORIGIN, is_shared: false };
    let bias = Bias::near(0.6);
    for (data, largest_entry) in [
        (Dataset::new(Biased::new(shape.clone(), drawing, bias)), bias.largest_entry()),
        (Dataset::new(Blank::new(shape.clone(), drawing, 0.7)), 1),
    ] {
        let patterns = PatternSet { largest_entry, are_signs: false, ..PatternSet::of_signs(30) };
        assert_steps_agree(data, Learning::plain(vec![90], patterns, Rule::Storage));
    }
}

#[test]
fn links_dreams_and_weights_without_room_need_the_couplings() {
    let shape = Shape { sizes: vec![70], patterns: 3, examples: 1 };
    let data = Arc::new(drawn(shape.clone(), &[1.0], ORIGIN));
    let plain = || plain_learning(&shape, Rule::Storage);
    let links = Links::new(3, &[Link { from: 0, to: 1, weight: 0.5 }]);
    for learning in [Learning { links, ..plain() }, Learning { dreaming: 1.0, ..plain() }] {
        assert_eq!(learning.cost_of_steps(1, true), None);
        assert!(Unbuilt::new(&data, learning).is_none());
    }
    let shape = Shape { sizes: vec![70; 3], patterns: 1, examples: 100_000 };
    let strengths = vec![(Layer::Sigma, Layer::Tau, 1.0), (Layer::Tau, Layer::Phi, 1e-3 * 0.5_f64.sqrt())];
    let learning = Learning { strengths, ..plain_learning(&shape, Rule::Supervised) };
    assert!(Unbuilt::new(&Arc::new(drawn(shape, &[1.0; 3], ORIGIN)), learning).is_none());
}
