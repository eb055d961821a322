//! The laws of patterns, examples and bonds, bin by bin.

use hebbflow_model::{Examples, Layer, Origin, PatternSet, Patterns, Rule};
use hebbflow_physics::Dataset;
use hebbflow_physics::bonds::BondLaw;
use hebbflow_physics::hebbian::{Dilution, Learning};
use hebbflow_physics::pairwise::Form;
use hebbflow_physics::patterns::{Bias, Biased, Binary, Blank, Drawing, FromFeatures, Shape};
use hebbflow_physics::sherrington_kirkpatrick::random_bonds;

const ORIGIN: Origin = Origin { seed: 1, sample: 2 };
const DRAWING: Drawing = Drawing { origin: ORIGIN, is_shared: false };

/// Pearson's χ² must be within four deviations of its mean. Bins are joined until each expects 20.
fn assert_follows(what: &str, outcomes: impl Iterator<Item = usize>, chances: &[f64]) {
    let mut counts = vec![0.0; chances.len()];
    outcomes.for_each(|outcome| counts[outcome] += 1.0);
    let (total, mut bins) = (counts.iter().sum::<f64>(), vec![(0.0, 0.0)]);
    let mut left = total;
    for (count, chance) in counts.iter().zip(chances) {
        if bins[bins.len() - 1].1 >= 20.0 && left >= 20.0 {
            bins.push((0.0, 0.0));
        }
        let (seen, expected) = bins.last_mut().unwrap();
        (*seen, *expected, left) = (*seen + count, *expected + chance * total, left - chance * total);
    }
    let chi2: f64 = bins.iter().map(|(seen, expected)| (seen - expected).powi(2) / expected).sum();
    let freedom = bins.len() as f64 - 1.0;
    // Wilson and Hilferty's cube root is close to normal even for few bins.
    let score = ((chi2 / freedom).cbrt() - 1.0 + 2.0 / (9.0 * freedom)) / (2.0 / (9.0 * freedom)).sqrt();
    assert!(score < 4.0, "{what}: χ² = {chi2} for {freedom}");
}

fn binomial(trials: usize, chance: f64) -> Vec<f64> {
    let ln_factorial = |count: usize| libm::lgamma(count as f64 + 1.0);
    let term = |hits: usize| {
        let ways = ln_factorial(trials) - ln_factorial(hits) - ln_factorial(trials - hits);
        (ways + hits as f64 * chance.ln() + (trials - hits) as f64 * (1.0 - chance).ln()).exp()
    };
    (0..=trials).map(term).collect()
}

#[test]
fn wrong_entries_are_binomial_in_groups_of_any_size() {
    for r in [0.001, 0.02, 0.05, 0.1, 0.3, 0.5, 0.6, 0.8165, 0.95, 0.999] {
        let data = Binary::drawn(Shape { sizes: vec![500], patterns: 1, examples: 50_000 }, vec![r], DRAWING);
        let archetype = data.signs(Layer::Sigma, 0).masks();
        let octets = (0..data.blocks()).flat_map(|block| data.block(Layer::Sigma, 0, block));
        let wrong: Vec<_> = octets.zip(archetype.iter().cycle()).map(|(byte, mask)| byte ^ mask).collect();
        let chance = (1.0 - r) / 2.0;
        for bytes in [1, 4, 64, 1024] {
            let count = |group: &[u8]| group.iter().map(|byte| byte.count_ones() as usize).sum();
            let what = format!("r = {r}, {bytes} bytes");
            assert_follows(&what, wrong.chunks_exact(bytes).map(count), &binomial(8 * bytes, chance));
        }
        let is_wrong = |&bit: &usize| wrong[bit / 8] >> (bit % 8) & 1 == 1;
        let places = (0..8192 * 100).filter(is_wrong).map(|bit| bit % 8192 / 37);
        let chances: Vec<_> =
            (0..8192_usize).step_by(37).map(|first| (8192 - first).min(37) as f64 / 8192.0).collect();
        assert_follows(&format!("r = {r}, by place"), places, &chances);
    }
}

/// Each site's wrong entries among the first M examples, for several patterns.
fn wrong_counts(r: f64, examples: usize) -> Vec<usize> {
    let data = Binary::drawn(Shape { sizes: vec![5000], patterns: 8, examples }, vec![r], DRAWING);
    let mut counts = Vec::new();
    for pattern in 0..8 {
        let sites = data
            .sum(Layer::Sigma, pattern)
            .steps()
            .into_iter()
            .zip(data.signs(Layer::Sigma, pattern).signs());
        counts.extend(sites.map(|(sum, sign)| (examples as i32 - sum * sign) as usize / 2));
    }
    counts
}

/// The ends lie within blocks, between the halves of spans, and beyond where spans stop growing.
#[test]
fn what_a_larger_m_adds_is_binomial_and_independent_of_what_was_there() {
    let ends = [
        0,
        100,
        256,
        300,
        512,
        515,
        1024,
        1030,
        1536,
        3000,
        16_384,
        16_390,
        17_408,
        24_576,
        99_840,
        100_000,
        200_000_000,
        200_001_000,
    ];
    for r in [0.01, 0.3, 0.8, 0.97, 0.9995] {
        let counts = ends.map(|end| if end == 0 { vec![0; 40_000] } else { wrong_counts(r, end) });
        let chance = (1.0 - r) / 2.0;
        let mut earlier = Vec::<Vec<f64>>::new();
        for (counts, ends) in counts.windows(2).zip(ends.windows(2)) {
            let added = || {
                counts[1].iter().zip(&counts[0]).map(|(after, before)| after.checked_sub(*before).unwrap())
            };
            let examples = ends[1] - ends[0];
            let what = format!("r = {r}, examples {ends:?}");
            if examples < 1_000_000 {
                assert_follows(&what, added(), &binomial(examples, chance));
            }
            let mean = examples as f64 * chance;
            let variance = mean * (1.0 - chance);
            let scores: Vec<_> = added().map(|count| (count as f64 - mean) / variance.sqrt()).collect();
            let mean_product =
                |other: &[f64]| scores.iter().zip(other).map(|(a, b)| a * b).sum::<f64>() / 40_000.0;
            let kurtosis = 3.0 + (1.0 - 6.0 * chance * (1.0 - chance)) / variance;
            assert!((mean_product(&scores) - 1.0).abs() < 4.5 * (kurtosis - 1.0).sqrt() / 200.0, "{what}");
            assert!(earlier.iter().all(|other| mean_product(other).abs() < 4.5 / 200.0), "{what}");
            earlier.push(scores);
        }
    }
}

/// Given c wrong entries among n, the difference between the halves has the mean square c(n − c)/(n − 1). A table serves
/// counts that differ by 1%, so this sees whether its proposals are corrected for each.
#[test]
fn halves_of_a_span_have_the_variance_of_their_own_total() {
    let shape = Shape { sizes: vec![100_000], patterns: 40, examples: 1 };
    let all = [32_768, 49_152, 65_536]
        .map(|examples| Binary::drawn(Shape { examples, ..shape.clone() }, vec![0.935], DRAWING));
    let mut sum = 0.0;
    for pattern in 0..shape.patterns {
        let [start, middle, end] = all.each_ref().map(|data| data.sum(Layer::Sigma, pattern).steps());
        for ((start, middle), end) in start.into_iter().zip(middle).zip(end) {
            let ups = f64::from(end - start + 32_768) / 2.0;
            let difference = f64::from(2 * middle - start - end) / 2.0;
            sum += difference * difference * 32_767.0 / (ups * (32_768.0 - ups));
        }
    }
    let mean = sum / 4e6;
    assert!((mean - 1.0).abs() < 4.0 * (2.0 / 4e6_f64).sqrt(), "{mean}");
}

/// Pairs of examples within a byte, within a block, and across the borders of blocks and spans; then of neighbouring
/// sites, of sites a tile apart, of patterns and of layers.
#[test]
fn pairs_of_entries_are_wrong_independently() {
    let size = 20_000;
    for r in [0.02, 0.7] {
        let data =
            Binary::drawn(Shape { sizes: vec![size; 2], patterns: 2, examples: 4100 }, vec![r; 2], DRAWING);
        let wrong = |layer: Layer, pattern: usize, example: usize| {
            let entries = data.example(layer, pattern, example).steps().into_iter();
            Vec::from_iter(entries.zip(data.signs(layer, pattern).signs()).map(|(a, b)| usize::from(a != b)))
        };
        let p = (1.0 - r) / 2.0;
        let chances = [(1.0 - p) * (1.0 - p), p * (1.0 - p), p * (1.0 - p), p * p];
        let assert_independent = |what: String, a: &[usize], b: &[usize]| {
            assert_follows(&format!("r = {r}, {what}"), a.iter().zip(b).map(|(a, b)| 2 * a + b), &chances);
        };
        let numbers =
            [0, 255, 256, 257, 511, 512, 513, 520, 1023, 1024, 1535, 1536, 2047, 2048, 3072, 4095, 4096];
        let examples = numbers.map(|example| wrong(Layer::Sigma, 0, example));
        for (place, (&number, own)) in numbers.iter().zip(&examples).enumerate() {
            for (earlier, other) in numbers.iter().zip(&examples[..place]) {
                assert_independent(format!("examples {earlier} and {number}"), other, own);
            }
            for gap in [1, 64, 512] {
                let (firsts, seconds): (Vec<_>, Vec<_>) = (0..size - gap)
                    .filter(|site| site / gap % 2 == 0)
                    .map(|site| (own[site], own[site + gap]))
                    .unzip();
                assert_independent(format!("example {number}, sites {gap} apart"), &firsts, &seconds);
            }
            assert_independent(format!("example {number}, patterns"), own, &wrong(Layer::Sigma, 1, number));
            assert_independent(format!("example {number}, layers"), own, &wrong(Layer::Tau, 0, number));
        }
    }
}

#[test]
fn a_larger_m_has_the_examples_of_a_smaller() {
    let examples_of = |examples: usize| {
        let data = Binary::drawn(Shape { sizes: vec![75], patterns: 1, examples }, vec![0.2], DRAWING);
        Vec::from_iter(data.trained(Layer::Sigma, 0))
    };
    let most = examples_of(5000);
    for examples in [1, 255, 256, 257, 511, 512, 513, 1024, 1500, 4097] {
        assert!(examples_of(examples) == most[..examples], "M = {examples}");
    }
}

#[test]
fn a_sum_is_that_of_the_examples() {
    for (size, examples, r) in [
        (70, 2003, 0.3),
        (600, 1025, 0.1),
        (40, 256, 0.1),
        (40, 257, 0.1),
        (40, 512, 0.1),
        (65, 1023, 0.5),
        (3, 16_385, 0.3),
        (70, 23_557, 0.02),
        (137, 36_864, 0.9),
        (9, 17_500, 1.0),
    ] {
        let data = Binary::drawn(Shape { sizes: vec![size], patterns: 2, examples }, vec![r], DRAWING);
        let mut sums = vec![0; size];
        for example in data.trained(Layer::Sigma, 1) {
            sums.iter_mut().zip(example.steps()).for_each(|(sum, sign)| *sum += sign);
        }
        assert_eq!(data.sum(Layer::Sigma, 1).steps(), sums, "M = {examples}");
    }
}

#[test]
fn gaussian_bonds_are_normal() {
    let blocks = random_bonds(1500, BondLaw::Gaussian, ORIGIN);
    let below = |steps: f64| 0.5 * libm::erfc(-steps / 256.0 / 2_f64.sqrt());
    let chances: Vec<_> =
        (-2048..=2048).map(f64::from).map(|steps| below(steps + 0.5) - below(steps - 0.5)).collect();
    let bonds = || {
        (0..1500)
            .flat_map(|i| (0..i).map(move |j| (i, j)))
            .map(|(i, j)| (blocks.rows[0].get(i, j) + 2048) as usize)
    };
    assert_follows("single steps", bonds(), &chances);
    let coarse: Vec<_> = chances.chunks(64).map(|chances| chances.iter().sum()).collect();
    assert_follows("quarters of a deviation", bonds().map(|bond| bond / 64), &coarse);
}

#[test]
fn a_billion_entries_have_the_quality_asked_for() {
    let (size, examples) = (1000, 1_000_000);
    for r in [0.001, 0.015, 0.03, 0.05, 0.3, 0.53, 0.8165, 0.95, 0.999] {
        let data = Binary::drawn(Shape { sizes: vec![size], patterns: 1, examples }, vec![r], DRAWING);
        let aligned = data.sum(Layer::Sigma, 0).steps().into_iter().zip(data.signs(Layer::Sigma, 0).signs());
        let entries = (size * examples) as f64;
        let mean = aligned.map(|(sum, sign)| f64::from(sum * sign)).sum::<f64>() / entries;
        assert!((mean - r).abs() < 4.0 * ((1.0 - r * r) / entries).sqrt(), "{mean} for {r}");
    }
}

fn without_examples(sizes: &[usize], patterns: usize) -> Shape {
    Shape { sizes: sizes.to_vec(), patterns, examples: 1 }
}

/// How many of each pattern's entries in σ have this value.
fn counts_of(value: i32, patterns: &dyn Patterns) -> impl Iterator<Item = usize> {
    let entries = (0..patterns.count()).map(|pattern| patterns.archetype(Layer::Sigma, pattern).steps());
    entries.map(move |entries| entries.into_iter().filter(|&entry| entry == value).count())
}

#[test]
fn biased_and_blank_entries_are_binomial() {
    let shape = without_examples(&[200], 3000);
    for bias in [-0.9, -0.3, 0.0, 1.0 / 3.0, 0.123_456_7, 0.98] {
        assert!((Bias::near(bias).value() - bias).abs() < 1e-7);
        let data = Biased::new(shape.clone(), DRAWING, Bias::near(bias));
        assert_follows(&format!("a = {bias}"), counts_of(1, &data), &binomial(200, (1.0 + bias) / 2.0));
    }
    for blank in [0.02, 0.3, 0.5, 0.95] {
        let data = Blank::new(shape.clone(), DRAWING, blank);
        for (value, chance) in [(0, blank), (1, (1.0 - blank) / 2.0), (-1, (1.0 - blank) / 2.0)] {
            assert_follows(&format!("d = {blank}, {value}"), counts_of(value, &data), &binomial(200, chance));
        }
    }
    assert!(counts_of(0, &Blank::new(shape.clone(), DRAWING, 0.0)).all(|count| count == 0));
    assert!(counts_of(0, &Blank::new(shape, DRAWING, 1.0)).all(|count| count == 200));
}

/// With two features, a pattern is the one whose coefficient is larger in size. With three it is one feature if
/// |c₁| > |c₂| + |c₃|, which for normal c has the chance 1 − (4/π) atan(1/√2), and else their majority.
#[test]
fn patterns_are_signs_of_gaussian_combinations_of_their_features() {
    let alone = 1.0 - 4.0 / std::f64::consts::PI * 0.5_f64.sqrt().atan();
    for (count, chances) in [(2, vec![0.5, 0.5]), (3, vec![alone, alone, alone, 1.0 - 3.0 * alone])] {
        let data = FromFeatures::new(without_examples(&[200, 70], 20_000), DRAWING, count);
        let overlaps = |layer: Layer, pattern: usize| {
            let own = data.archetype(layer, pattern).into_signs();
            let features = data.features().unwrap();
            Vec::from_iter((0..count).map(|feature| features.archetype(layer, feature).overlap(&own)))
        };
        let sort = |layer, pattern| overlaps(layer, pattern).iter().position(|m| m.abs() == 1.0).unwrap_or(3);
        assert_follows("sorts", (0..data.count()).map(|pattern| sort(Layer::Sigma, pattern)), &chances);
        assert!((0..100).all(|pattern| sort(Layer::Sigma, pattern) == sort(Layer::Tau, pattern)));
        let along_first = (0..data.count()).filter(|&pattern| sort(Layer::Sigma, pattern) == 0);
        let signs = along_first.map(|pattern| usize::from(overlaps(Layer::Sigma, pattern)[0] > 0.0));
        assert_follows("signs", signs, &[0.5, 0.5]);
    }
}

#[test]
fn layers_share_their_archetypes_only_if_asked_and_never_their_examples() {
    for is_shared in [false, true] {
        let drawing = Drawing { is_shared, ..DRAWING };
        let shape = without_examples(&[300; 3], 4);
        let binary = Binary::drawn(shape.clone(), vec![0.5; 3], drawing);
        let all: [&dyn Patterns; 4] = [
            &binary,
            &Biased::new(shape.clone(), drawing, Bias::near(0.4)),
            &Blank::new(shape.clone(), drawing, 0.4),
            &FromFeatures::new(shape, drawing, 5),
        ];
        for patterns in all {
            for layer in [Layer::Tau, Layer::Phi] {
                assert_eq!(patterns.archetype(layer, 3) == patterns.archetype(Layer::Sigma, 3), is_shared);
            }
        }
        let overlap =
            binary.example(Layer::Sigma, 3, 0).overlap(&binary.example(Layer::Phi, 3, 0).into_signs());
        assert!((overlap - if is_shared { 0.25 } else { 0.0 }).abs() < 4.0 / 300_f64.sqrt());
    }
}

/// The last has runs of cut bonds that are longer than one random word gives.
#[test]
fn a_diluted_spin_has_binomially_many_bonds_with_spins_anywhere() {
    for (size, cut) in [(2000, 0.95), (20_000, 0.999), (100_000, 0.999_98)] {
        let data = Dataset::new(Binary::drawn(without_examples(&[size], 1), vec![1.0], DRAWING));
        let learning = Learning::plain(vec![size], PatternSet::of_signs(1), Rule::Storage);
        for is_symmetric in [true, false] {
            let couplings = Dilution { cut, is_symmetric }.learn(&data, &learning, ORIGIN).unwrap();
            let Form::Sparse(sparse) = couplings.form else { panic!("strong dilution must be sparse") };
            let mut degrees = vec![[0; 2]; size];
            for edge in sparse.edges() {
                degrees[edge.from as usize][0] += 1;
                degrees[edge.to as usize][1] += 1;
            }
            for end in 0..2 {
                let what = format!("d = {cut}, {is_symmetric}, end {end}");
                assert_follows(&what, degrees.iter().map(|own| own[end]), &binomial(size - 1, 1.0 - cut));
            }
        }
    }
}
