mod data;

use hebbflow_model::{Layer, Origin, Rule};
use hebbflow_physics::hebbian::{Learning, learn};
use hebbflow_physics::patterns::{Binary, Shape, SignRows};
use hebbflow_physics::{Couplings, Dataset};

const SIZE: usize = 40;

fn dream(data: &Dataset, rule: Rule, time: f64) -> Couplings {
    learn(data, &Learning { dreaming: time, ..data::plain_learning(&data.shape, rule) }).unwrap()
}

fn drawn(patterns: usize) -> Dataset {
    data::drawn(Shape { sizes: vec![SIZE], patterns, examples: 5 }, &[0.6], Origin { seed: 0, sample: 0 })
}

fn assert_close(found: &Couplings, expected: impl Fn(usize, usize) -> f64) {
    assert_close_within(found, 0.0, expected);
}

/// To half a step and the slack.
fn assert_close_within(found: &Couplings, slack: f64, expected: impl Fn(usize, usize) -> f64) {
    let step = found.blocks().unwrap().scale;
    for (i, k) in (0..SIZE * SIZE).map(|at| (at / SIZE, at % SIZE)) {
        let expected = if i == k { 0.0 } else { expected(i, k) };
        assert!((found.get(i, k) - expected).abs() <= 0.51 * step + slack, "J[{i}, {k}] is not {expected}");
        assert_eq!(found.get(i, k), found.get(k, i));
    }
}

/// With Hebb's H = XᵀX/N, the couplings solve (I + tH) J = (1 + t) H, which elimination does here. Off the diagonal they
/// also solve (I + tH) J = −(1 + 1/t) I, which keeps their digits where they are far smaller than the diagonal.
fn assert_follows_formula(data: &Dataset, rule: Rule, time: f64) {
    let patterns = data.shape.patterns;
    let examples = data.source.examples().unwrap();
    let (rows, norm): (Vec<_>, f64) = match rule {
        Rule::Storage => ((0..patterns).map(|mu| data.archetype(Layer::Sigma, mu).signs()).collect(), 1.0),
        _ => (
            (0..patterns).map(|mu| examples.sum(Layer::Sigma, mu).steps()).collect(),
            (data.shape.examples as f64).powi(2) * examples.mean_square(Layer::Sigma),
        ),
    };
    let hebb =
        |i: usize, k: usize| rows.iter().map(|x| f64::from(x[i] * x[k])).sum::<f64>() / (norm * SIZE as f64);
    let right = |i: usize, k: usize| {
        if time > 1e4 { -(1.0 + 1.0 / time) * f64::from(i == k) } else { (1.0 + time) * hebb(i, k) }
    };
    let equation = |i: usize| {
        let left = (0..SIZE).map(|k| f64::from(i == k) + time * hebb(i, k));
        left.chain((0..SIZE).map(|k| right(i, k))).collect::<Vec<_>>()
    };
    let mut system: Vec<_> = (0..SIZE).map(equation).collect();
    for pivot in 0..SIZE {
        let unit: Vec<_> = system[pivot].iter().map(|entry| entry / system[pivot][pivot]).collect();
        for row in &mut system {
            let factor = row[pivot];
            row.iter_mut().zip(&unit).for_each(|(entry, unit)| *entry -= factor * unit);
        }
        system[pivot] = unit;
    }
    assert_close(&dream(data, rule, time), |i, k| system[i][SIZE + k]);
}

#[test]
fn couplings_follow_the_formula_below_and_above_full_rank() {
    for (patterns, rule, time) in [
        (7, Rule::Storage, 0.5),
        (7, Rule::Supervised, 30.0),
        (33, Rule::Supervised, 1e4),
        (40, Rule::Supervised, 1e9),
        (60, Rule::Storage, 1e-200),
        (60, Rule::Storage, 1e-20),
        (60, Rule::Storage, 1e3),
        (60, Rule::Storage, 1e12),
    ] {
        assert_follows_formula(&drawn(patterns), rule, time);
    }
}

/// Two mean examples differ by so little that their difference is half learnt at t = 10⁸. The others are repeats.
#[test]
fn patterns_that_nearly_repeat_follow_the_formula_at_long_times() {
    let examples = 2000;
    let source = drawn(20);
    let mut rows: Vec<_> = (0..20).map(|mu| source.archetype(Layer::Sigma, mu)).collect();
    rows.push(rows[0].clone());
    rows[20].flip(3);
    for patterns in [30, 70] {
        let mut chosen: Vec<_> = (0..patterns).map(|mu| vec![mu % 20; examples]).collect();
        chosen[20][0] = 20;
        let shape = Shape { sizes: vec![SIZE], patterns, examples };
        let data =
            Dataset::new(Binary::observed(shape, vec![SignRows { rows: rows.clone().into(), chosen }]));
        for time in [3e6, 1e8] {
            assert_follows_formula(&data, Rule::Supervised, time);
        }
    }
}

#[test]
fn a_repeated_pattern_leaves_the_pseudo_inverse_unchanged() {
    let source = drawn(5);
    let patterns: Vec<_> = [0, 1, 2, 3, 4, 2, 2].map(|mu| source.archetype(Layer::Sigma, mu)).into();
    let shape = Shape { sizes: vec![SIZE], patterns: 7, examples: 1 };
    let repeated = Dataset::new(Binary::observed(
        shape,
        vec![SignRows { rows: patterns.into(), chosen: (0..7).map(|row| vec![row]).collect() }],
    ));
    // The first time is just short of those at which a triangular factor would lose too many digits.
    for time in [9e5, 1e12] {
        let [once, thrice] = [&source, &repeated].map(|data| dream(data, Rule::Storage, time));
        let slack = if time < 1e12 { once.blocks().unwrap().scale } else { 0.0 };
        assert_close_within(&thrice, slack, |i, k| once.get(i, k));
    }
}
