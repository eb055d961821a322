use hebbflow_model::Quality;

#[test]
fn the_signal_has_unit_mean_square_and_the_mean_that_rho_gives() {
    for (examples, r) in [(1, 0.6), (2, 1.0), (10, 0.3), (1_000_000, 0.001)] {
        let quality = Quality { examples, r };
        let moment = |n| quality.signal().iter().map(|(x, p)| p * x.powi(n)).sum::<f64>();
        assert!((moment(2) - 1.0).abs() < 1e-11);
        assert!((moment(1) - (1.0 + quality.rho()).powf(-0.5)).abs() < 1e-11);
    }
}

#[test]
fn ties_count_half_so_a_second_example_adds_nothing() {
    let one_in_five = -(0.2 * 0.2_f64.log2() + 0.8 * 0.8_f64.log2());
    for examples in [1, 2] {
        assert!((Quality { examples, r: 0.6 }.entropy() - one_in_five).abs() < 1e-14);
    }
}

/// Pascal's triangle adds one example after another, and needs neither a series nor a cut-off.
#[test]
fn the_entropy_is_that_of_counting_every_vote() {
    for r in [1e-9, 0.05, 0.49, 0.5, 0.8, 0.999, 1.0] {
        let mut chances = vec![1.0];
        for examples in 1..=150_usize {
            let of = |right: usize| chances.get(right).copied().unwrap_or(0.0);
            let next = |right: usize| (of(right) * (1.0 - r) + of(right.wrapping_sub(1)) * (1.0 + r)) / 2.0;
            chances = (0..=examples).map(next).collect();
            let tie = if examples % 2 == 0 { chances[examples / 2] } else { 0.0 };
            let p = chances[..examples.div_ceil(2)].iter().sum::<f64>() + tie / 2.0;
            let nats = if p == 0.0 { 0.0 } else { -p * p.ln() - (1.0 - p) * (-p).ln_1p() };
            let expected = nats / std::f64::consts::LN_2;
            let found = Quality { examples: examples as u64, r }.entropy();
            assert!((found - expected).abs() <= 1e-12 * expected, "M = {examples}, r = {r}: {found}");
        }
    }
}

#[test]
fn the_entropy_of_many_examples_meets_the_big_data_limit() {
    assert!((Quality::from_rho(1_000_000, 0.7).entropy() - Quality::big_data_entropy(0.7)).abs() < 1e-5);
    assert_eq!(Quality::big_data_entropy(0.0), 0.0);
}
