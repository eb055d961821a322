//! Every kernel, on every instruction set that this processor has, against its scalar twin.

use hebbflow_kernels::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn lanes() -> impl Strategy<Value = Lanes> {
    any::<[[u64; 8]; 4]>().prop_map(Lanes)
}

fn unpack(words: &[u64]) -> Vec<bool> {
    words.iter().flat_map(|word| (0..64).map(move |bit| word >> bit & 1 == 1)).collect()
}

/// Entries of every width, often all at the bound, where a narrow sum would overflow.
fn matrix() -> impl Strategy<Value = (usize, Vec<i32>)> {
    let bounds = prop::sample::select(vec![1, 10, 127, 128, 5000, 32_767, 32_768, 1 << 20, i32::MAX]);
    (1..40_usize, 1..300_usize, bounds, any::<bool>()).prop_flat_map(|(rows, columns, bound, extreme)| {
        (Just(columns), vec(if extreme { bound..=bound } else { -bound..=bound }, rows * columns))
    })
}

fn check_products<F: Field>(matrix: &Matrix, first: usize, raw: &[Vec<i64>]) {
    let most = (1_i128 << (F::BITS - 1)) - 1;
    let room = (most / i128::from(matrix.bound()) / matrix.columns() as i128) as i64;
    let fit = |value: i64| F::wrap(value.clamp(-room, room));
    let vectors: Vec<Vec<F>> =
        raw.iter().map(|values| values.iter().map(|&value| fit(value)).collect()).collect();
    let rows = first % matrix.rows()..matrix.rows();
    for isa in Isa::supported() {
        let mut results = vec![vec![F::wrap(7); rows.len()]; vectors.len()];
        let mut slices: Vec<_> = results.iter_mut().map(Vec::as_mut_slice).collect();
        matrix.products(
            isa,
            rows.clone(),
            &vectors.iter().map(Vec::as_slice).collect::<Vec<_>>(),
            &mut slices,
        );
        for (vector, result) in vectors.iter().zip(results) {
            let expected: Vec<_> =
                rows.clone().map(|row| F::wrap(scalar::product(matrix, row, vector))).collect();
            assert_eq!(result, expected, "{isa:?}");
            assert_eq!(matrix.product(isa, rows.start, vector), expected[0]);
        }
    }
}

fn check_add_rows<F: Field>(matrix: &Matrix, plus: &[u32], minus: &[u32]) {
    for isa in Isa::supported() {
        let mut sums = vec![F::wrap(5); matrix.stride()];
        matrix.add_rows(isa, plus, minus, 2, &mut sums);
        for (column, sum) in sums.into_iter().enumerate() {
            assert_eq!(sum, F::wrap(5 + 2 * scalar::row_sum(matrix, plus, minus, column)), "{isa:?}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn bernoulli(start in lanes(), chance: u64, length in 0..200_usize) {
        let (mut after, mut expected) = (start.clone(), vec![0; length]);
        scalar::bernoulli_bytes(&mut after, chance, &mut expected);
        for isa in Isa::supported() {
            let (mut state, mut bytes) = (start.clone(), vec![0; length]);
            bernoulli_bytes(isa, &mut state, chance, &mut bytes);
            prop_assert_eq!((&bytes, &state), (&expected, &after));
        }
    }

    #[test]
    fn spin_updates(start in lanes(), gain in 0.0..0.5_f32, fields in vec(-9..9_i32, 192), before in vec(any::<u64>(), 3)) {
        let wide: Vec<i64> = fields.iter().map(|&field| i64::from(field) << 33).collect();
        for isa in Isa::supported() {
            prop_assert_eq!(logistic_noise(isa, &mut start.clone()).to_vec(), scalar::logistic_noise(&mut start.clone()));
            let mut spins = before.clone();
            quench(isa, &fields, &mut spins);
            prop_assert_eq!(unpack(&spins), scalar::quench(&fields, &before));
            heat_bath(isa, &mut start.clone(), gain, &fields, &mut spins);
            prop_assert_eq!(unpack(&spins), scalar::heat_bath(&mut start.clone(), gain, &fields));
            heat_bath(isa, &mut start.clone(), gain * 1e-10, &wide, &mut spins);
            prop_assert_eq!(unpack(&spins), scalar::heat_bath(&mut start.clone(), gain * 1e-10, &wide));
        }
    }

    #[test]
    fn single_spins(mut state in lanes(), spins: u64, fields in prop::array::uniform(-99..99_i32), doubled in vec(prop::array::uniform(-20..20_i32), 0..=64)) {
        let (drive, noise) = (Drive { gain: 0.02, mean: 0.01, bias: -0.3 }, logistic_noise(Isa::active(), &mut state));
        for isa in Isa::supported() {
            prop_assert_eq!(update_in_turn(isa, spins, 12, &fields, &doubled, drive, &noise), scalar::update_in_turn(spins, 12, &fields, &doubled, drive, &noise));
        }
    }

    #[test]
    fn sums_over_bits(a in vec(any::<u64>(), 9), b in vec(any::<u64>(), 9), values in vec(any::<i32>(), 576)) {
        for isa in Isa::supported() {
            prop_assert_eq!(count_differences(isa, &a, &b), scalar::count_differences(&a, &b));
            prop_assert_eq!(signed_sum(isa, &values, &a), scalar::signed_sum(&values, &a));
        }
    }

    #[test]
    fn counts_of_columns(mut state in lanes(), rows in 0..100_usize, (a_width, b_width) in prop_oneof![(1..20_usize, 1..300_usize), (1..600_usize, 1..9_usize)], first: usize, extreme: bool) {
        let mut draw = |length, chance| {
            let mut bytes = vec![0; length];
            bernoulli_bytes(Isa::active(), &mut state, if extreme { chance } else { 1 << 63 }, &mut bytes);
            bytes
        };
        let (a, b, columns) = (draw(rows * a_width, 0), draw(rows * b_width, u64::MAX), first % a_width..a_width);
        for isa in Isa::supported() {
            let (mut ones, mut counts) = (vec![1; b_width], vec![1; columns.len() * b_width]);
            add_bit_counts(isa, &b, &mut ones);
            count_mismatches(isa, &a, a_width, columns.clone(), &b, b_width, &mut counts);
            for k in 0..b_width {
                prop_assert_eq!(ones[k], 1 + scalar::bit_count(&b, b_width, k));
                for (row, i) in columns.clone().enumerate() {
                    prop_assert_eq!(counts[row * b_width + k], 1 + scalar::mismatches(&a, a_width, i, &b, b_width, k));
                }
            }
        }
    }

    #[test]
    fn products((columns, values) in matrix(), first: usize, raw in vec(vec(any::<i64>(), 320), 1..6), shift in 0..64_u32) {
        let matrix = Matrix::from_rows(columns, &values);
        let raw: Vec<Vec<i64>> = raw.iter().map(|values| values.iter().map(|value| value >> shift).collect()).collect();
        check_products::<i32>(&matrix, first, &raw);
        check_products::<i64>(&matrix, first, &raw);
    }

    #[test]
    fn sums_of_rows((columns, values) in matrix(), plus in vec(any::<u32>(), 0..600), minus in vec(any::<u32>(), 0..30)) {
        let matrix = Matrix::from_rows(columns, &values);
        let within = |rows: Vec<u32>| rows.iter().map(|row| row % matrix.rows() as u32).collect::<Vec<_>>();
        let (plus, minus) = (within(plus), within(minus));
        check_add_rows::<i32>(&matrix, &plus, &minus);
        check_add_rows::<i64>(&matrix, &plus, &minus);
        prop_assert_eq!(matrix.transposed().get(columns - 1, matrix.rows() - 1), i64::from(values[values.len() - 1]));
    }
}

#[test]
fn mismatches_beyond_sixteen_bits_are_all_counted() {
    for isa in Isa::supported() {
        let mut counts = [0; 6];
        count_mismatches(isa, &[0; 2 * 20_000], 2, 0..2, &[255; 3 * 20_000], 3, &mut counts);
        assert_eq!(counts, [160_000; 6]);
    }
}

#[test]
fn a_lane_is_xoshiro256_plus_plus() {
    // From the state (1, 2, 3, 4): rotl(1 + 4, 23) + 1, and then the state (7, 0, 262146, 6 << 45).
    let mut lanes = Lanes([[1; 8], [2; 8], [3; 8], [4; 8]]);
    assert_eq!([lanes.words()[0], lanes.words()[7]], [41_943_041, 58_720_359]);
}

#[test]
fn noise_is_the_logit_of_the_uniform_behind_it() {
    let mut lanes = Lanes::from_seed(&std::array::from_fn(|index| (index * 37 + 11) as u8));
    for _ in 0..10_000 {
        let mut copy = lanes.clone();
        let uniforms = (0..4).flat_map(|_| copy.words()).flat_map(|word| [word as u32, (word >> 32) as u32]);
        for (noise, random) in logistic_noise(Isa::active(), &mut lanes).into_iter().zip(uniforms) {
            let v = (f64::from(random & 0x7fff_ffff) + 0.5) / 2_f64.powi(32);
            let expected = ((1.0 - v) / v).ln() * if random >> 31 == 1 { -1.0 } else { 1.0 };
            assert!((f64::from(noise) - expected).abs() < 4e-7 * (1.0 + expected.abs()));
        }
    }
}
