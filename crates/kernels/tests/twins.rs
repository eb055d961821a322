//! Every kernel, on every instruction set that this processor has, against its scalar twin.

use hebbflow_kernels::*;

use crate::cases::for_each_case;
use crate::random::Random;

mod cases;
mod random;

fn unpack(words: &[u64]) -> Vec<bool> {
    words.iter().flat_map(|word| (0..64).map(move |bit| word >> bit & 1 == 1)).collect()
}

fn noise(isa: Isa, lanes: &mut Lanes, words: usize) -> Vec<[f32; 64]> {
    let mut noise = vec![[0.0; 64]; words];
    noise.iter_mut().for_each(|noise| logistic_noise(isa, lanes, noise));
    noise
}

#[test]
fn random_bits() {
    for_each_case(|isa, random| {
        let (mut lanes, digits, count) = (random.lanes(), random.below(8) as u32, random.below(1500));
        let (numerator, value) = (random.below(1 << digits) as u32, random.below(2) == 0);
        let (mut twin, mut patch) = (lanes.clone(), [7; PATCH]);
        dyadic_bits(isa, &mut lanes, numerator, digits, &mut patch);
        throw_darts(isa, &mut lanes, count, value, &mut patch);
        let mut expected = scalar::dyadic_bits(&mut twin, numerator, digits);
        scalar::darts(&mut twin, count).into_iter().for_each(|bit| expected[bit] = value);
        let words: Vec<_> = patch.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes)).collect();
        assert_eq!((unpack(&words), lanes), (expected, twin));
    });
}

#[test]
fn whole_layers() {
    for_each_case(|isa, random| {
        let (lanes, gain) = (random.lanes(), random.below(500) as f32 / 1e3);
        let (fields, before) = (random.many(320, |random| random.within(9)), random.many(5, Random::word));
        let (wide, mut spins): (Vec<i64>, _) =
            (fields.iter().map(|&field| i64::from(field) << 33).collect(), before.clone());
        let mut twin = lanes.clone();
        for word in noise(isa, &mut lanes.clone(), 9) {
            assert_eq!(word.to_vec(), scalar::logistic_noise(&mut twin));
        }
        quench(isa, &fields, &mut spins);
        assert_eq!(unpack(&spins), scalar::quench(&fields, &before));
        heat_bath(isa, &mut lanes.clone(), gain, &fields, &mut spins);
        assert_eq!(unpack(&spins), scalar::heat_bath(&mut lanes.clone(), gain, &fields));
        heat_bath(isa, &mut lanes.clone(), gain * 1e-10, &wide, &mut spins);
        assert_eq!(unpack(&spins), scalar::heat_bath(&mut lanes.clone(), gain * 1e-10, &wide));
    });
}

#[test]
fn sums_over_bits() {
    for_each_case(|isa, random| {
        let (a, b, values) = (
            random.many(9, Random::word),
            random.many(9, Random::word),
            random.many(576, |random| random.word() as i32),
        );
        assert_eq!(count_differences(isa, &a, &b), scalar::count_differences(&a, &b));
        let count = random.below(80);
        let columns = random.many(9 * count, Random::word);
        let mut counts = vec![1; count];
        add_differences(isa, &a, &columns, &mut counts);
        for (column, found) in counts.into_iter().enumerate() {
            let other = Vec::from_iter(columns[column..].iter().copied().step_by(count));
            assert_eq!(found, 1 + scalar::count_differences(&a, &other));
        }
        let mut places = vec![7; random.below(300)];
        list_bits(isa, &a, &b, 128, &mut places);
        assert_eq!(places, scalar::list_bits(&a, &b, 128));
        let mut sums = vec![0; 1 + random.below(576)];
        subtract_signed(isa, &values, &a, &mut sums);
        assert_eq!(
            sums.iter().map(|&sum| -i128::from(sum)).sum::<i128>(),
            scalar::signed_sum(&values[..sums.len()], &a)
        );
        let signs: Vec<_> = unpack(&a).into_iter().map(|up| if up { 1 } else { -1 }).collect();
        assert_eq!(sum_of_products(isa, &values, &signs), scalar::signed_sum(&values, &a));
        assert_eq!(signed_sum(isa, &values, &a), scalar::signed_sum(&values, &a));
    });
}

#[test]
fn counts_of_columns() {
    for_each_case(|isa, random| {
        let [a_width, b_width] =
            [[20, 300], [600, 9], [100, 100]][random.below(3)].map(|most| 1 + random.below(most));
        let (rows, columns, extreme) =
            (random.below(100), random.below(a_width)..a_width, random.below(2) == 0);
        let [a, b] = [(a_width, 0), (b_width, 255)].map(|(width, end)| {
            random.many(rows * width, |random| if extreme { end } else { random.word() as u8 })
        });
        let (mut ones, mut counts) = (vec![1; b_width], vec![1; columns.len() * b_width]);
        add_bit_counts(isa, &b, &mut ones);
        count_mismatches(isa, &a, a_width, columns.clone(), &b, b_width, &mut counts);
        for k in 0..b_width {
            assert_eq!(ones[k], 1 + scalar::bit_count(&b, b_width, k));
            for (row, i) in columns.clone().enumerate() {
                assert_eq!(counts[row * b_width + k], 1 + scalar::mismatches(&a, a_width, i, &b, b_width, k));
            }
        }
    });
}

fn check_products<F: Field>(isa: Isa, random: &mut Random) {
    let (matrix, shift, count) = (random.matrix(), random.below(64), 1 + random.below(5));
    let room =
        (((1_i128 << (F::BITS - 1)) - 1) / i128::from(matrix.bound()) / matrix.columns() as i128) as i64;
    let vectors = random.many(count, |random| {
        random.many(320, |random| F::wrap((random.word() as i64 >> shift).clamp(-room, room)))
    });
    let rows = random.below(matrix.rows())..matrix.rows();
    let mut results = vec![vec![F::wrap(7); rows.len()]; count];
    let mut slices: Vec<_> = results.iter_mut().map(Vec::as_mut_slice).collect();
    matrix.products(isa, rows.clone(), &vectors.iter().map(Vec::as_slice).collect::<Vec<_>>(), &mut slices);
    for (vector, result) in vectors.iter().zip(results) {
        assert_eq!(
            result,
            rows.clone().map(|row| F::wrap(scalar::product(&matrix, row, vector))).collect::<Vec<_>>()
        );
        let (backwards, mut result): (Vec<_>, _) =
            (rows.clone().rev().map(|row| row as u32).collect(), result);
        result.reverse();
        assert_eq!(matrix.some_products(isa, &backwards, vector), result);
    }
}

#[test]
fn products() {
    for_each_case(check_products::<i32>);
    for_each_case(check_products::<i64>);
}

#[test]
fn estimates_are_within_their_margins_and_decide_no_spin_wrongly() {
    for_each_case(|isa, random| {
        let (rows, columns, count) = (1 + random.below(100), 48 + random.below(500), 1 + random.below(6));
        let ((bound, unit), size) =
            ([(1, 1), (5, 2), (9, 1), (63, 2), (64, 1)][random.below(5)], 1 << random.below(13));
        let is_extreme = random.below(3) == 0;
        let draw = |random: &mut Random, bound| if is_extreme { bound } else { random.within(bound) };
        let matrix =
            Matrix::from_rows(columns, &random.many(rows * columns, |random| unit * draw(random, bound)));
        let screen = Screen::new(isa, &matrix).unwrap();
        let mut estimates = random.many(count, |_| Estimate::default());
        let mut products = vec![vec![0; rows.next_multiple_of(64)]; count];
        for _ in 0..2 {
            let vectors = random.many(count, |random| {
                random.many(matrix.stride(), |random| {
                    draw(random, size) * if random.below(200) == 0 { -40 } else { 1 }
                })
            });
            estimates
                .iter_mut()
                .zip(&vectors)
                .for_each(|(estimate, vector)| estimate.aim_at(vector.iter().copied()));
            let digits: Vec<_> = estimates.iter_mut().map(|estimate| screen.round(estimate)).collect();
            let (mut low, mut high): (Vec<_>, Vec<_>) =
                products.iter_mut().map(|products| products.split_at_mut(32)).unzip();
            screen.add_products(0, &digits, &mut low);
            screen.add_products(32, &digits, &mut high);

            for ((vector, estimate), products) in vectors.iter().zip(&estimates).zip(&products) {
                let exact: Vec<_> =
                    (0..rows).map(|row| scalar::product(&matrix, row, vector) as i32).collect();
                let margin = screen.margin(estimate);
                for row in 0..rows {
                    assert_eq!(
                        i64::from(exact[row] - products[row]),
                        scalar::product(&matrix, row, estimate.rest())
                    );
                    assert!(f64::from((exact[row] - products[row]).abs()) <= margin);
                }
                let (lanes, gain) = (random.lanes(), 0.1 / (size * bound) as f32);
                let (mut spins, mut open) = (vec![0; rows.div_ceil(64)], Undecided::default());
                heat_bath_within(
                    isa,
                    &mut lanes.clone(),
                    gain,
                    (products, margin),
                    (&mut spins, rows),
                    &mut open,
                );
                let mut spins = unpack(&spins)[..rows].to_vec();
                for (&site, &threshold) in open.sites.iter().zip(&open.thresholds) {
                    spins[site as usize] = exact[site as usize] as f32 * gain > threshold;
                }
                assert_eq!(spins, scalar::heat_bath(&mut lanes.clone(), gain, &exact));
            }
        }
    });
}

#[test]
fn a_vector_along_a_row_overflows_no_sum_of_an_estimate() {
    for_each_case(|isa, random| {
        let (columns, bound, factor) =
            (48 + random.below(900), 1 + random.below(64) as i32, 1 + random.below(200) as i32);
        let row = random.many(columns, |random| random.within(bound));
        let matrix = Matrix::from_rows(columns, &row);
        let vector: Vec<_> =
            (0..matrix.stride()).map(|column| row.get(column).map_or(0, |entry| factor * entry)).collect();
        let (screen, mut estimate, mut products) =
            (Screen::new(isa, &matrix).unwrap(), Estimate::default(), [0; 32]);
        estimate.aim_at(vector.iter().copied());
        screen.add_products(0, &[screen.round(&mut estimate)], &mut [&mut products]);
        let lacking = scalar::product(&matrix, 0, estimate.rest());
        assert_eq!(i64::from(products[0]) + lacking, scalar::product(&matrix, 0, &vector));
    });
}

#[test]
fn rough_thresholds_decide_no_spin_wrongly() {
    // The fields lie on either side of their thresholds, by up to 0.14.
    for_each_case(|isa, random| {
        let (lanes, gain, distance) = (random.lanes(), 1e-3, random.below(140) as i32);
        let thresholds = noise(isa, &mut lanes.clone(), 50).into_flattened();
        let fields: Vec<_> = thresholds
            .iter()
            .map(|noise| (noise / gain) as i32 + [distance, -distance][random.below(2)])
            .collect();
        let (mut spins, mut open) = (vec![0; 50], Undecided::default());
        heat_bath_within(isa, &mut lanes.clone(), gain, (&fields, 0.0), (&mut spins, 3200), &mut open);
        assert!(distance < 125 || open.sites.is_empty());
        let mut expected = scalar::heat_bath(&mut lanes.clone(), gain, &fields);
        open.sites.iter().for_each(|&site| expected[site as usize] = false);
        assert_eq!(unpack(&spins), expected);
    });
}

fn check_sums_of_rows<F: Field>(isa: Isa, random: &mut Random) {
    let matrix = random.matrix();
    let [plus, minus] = [random.below(600) << (3 * random.below(2)), random.below(30)]
        .map(|count| random.many(count, |random| random.below(matrix.rows()) as u32));
    let mut sums = vec![F::wrap(5); matrix.stride()];
    let middle = 32 * random.below(matrix.stride() / 32);
    let (low, high) = sums.split_at_mut(middle);
    for (first, sums) in [(0, low), (middle, high)] {
        matrix.add_rows_to_all(isa, first, &mut [Change { plus: &plus, minus: &minus, sums }], 1);
    }
    for (column, sum) in sums.into_iter().enumerate() {
        assert_eq!(sum, F::wrap(5 + 2 * scalar::row_sum(&matrix, &plus, &minus, column)));
    }
}

#[test]
fn sums_of_rows() {
    for_each_case(check_sums_of_rows::<i32>);
    for_each_case(check_sums_of_rows::<i64>);
}

#[test]
fn mismatches_beyond_sixteen_bits_are_all_counted() {
    for isa in Isa::supported() {
        let mut counts = [0; 6];
        count_mismatches(isa, &[0; 2 * 20_000], 2, 0..2, &[255; 3 * 20_000], 3, &mut counts);
        assert_eq!(counts, [160_000; 6]);
    }
}

/// The shapes end within and beyond each panel, chunk and run of rows. Opposite columns fill the counters.
#[test]
fn mismatches_of_long_columns() {
    for isa in Isa::supported() {
        let mut lanes = Lanes::from_seed(&std::array::from_fn(|index| (index * 37 + 11) as u8));
        for (a_width, b_width, rows) in [(51, 1, 64), (70, 100, 1987), (303, 37, 67), (59, 584, 130)] {
            let [a, mut b] = [a_width, b_width]
                .map(|width| Vec::from_iter((0..rows * width).map(|_| lanes.words()[0] as u8)));
            for row in 0..rows {
                b[row * b_width] = !a[row * a_width + 4];
            }
            let mut counts = vec![1; (a_width - 3) * b_width];
            count_mismatches(isa, &a, a_width, 3..a_width, &b, b_width, &mut counts);
            for (place, &count) in counts.iter().enumerate() {
                let expected =
                    scalar::mismatches(&a, a_width, 3 + place / b_width, &b, b_width, place % b_width);
                assert_eq!(count, 1 + expected, "{a_width} × {b_width} × {rows}, at {place}");
            }
        }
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
        for (threshold, random) in noise(Isa::active(), &mut lanes, 1)[0].into_iter().zip(uniforms) {
            let v = (f64::from(random & 0x7fff_ffff) + 0.5) / 2_f64.powi(32);
            let expected = ((1.0 - v) / v).ln() * if random >> 31 == 1 { -1.0 } else { 1.0 };
            assert!((f64::from(threshold) - expected).abs() < 4e-7 * (1.0 + expected.abs()));
        }
    }
}

fn flattened(lines: &[Line]) -> Vec<i16> {
    lines.iter().flat_map(|line| line.0).collect()
}

#[test]
fn counters_and_their_tables() {
    for_each_case(|isa, random| {
        let most_groups = [5, 30, 600][random.below(3)];
        let count = Line::GROUP * random.below(most_groups);
        let extreme = [None, None, Some(i16::MIN), Some(i16::MAX)][random.below(4)];
        let number = |random: &mut Random| extreme.unwrap_or(random.word() as i16);
        let bits = random.lines(count.div_ceil(16), number);
        let values = random.lines(count, number);
        for wanted in [false, true] {
            assert_eq!(sum_where(isa, &values, &bits, wanted), scalar::sum_where(&values, &bits, wanted));
        }

        let most_entries = [20, 200, 1200, 32_765][random.below(4)];
        let top = 3 + random.below(most_entries);
        let mut counters = random.lines(count, |random| match random.below(top) {
            1 => 0,
            counter => counter as i16,
        });
        let rising = random.below(2) == 0;
        let expected = scalar::step_counters(&counters, &bits, rising, top as i16);
        let mut reached = Vec::new();
        step_counters(isa, &mut counters, &bits, rising, top as i16, &mut reached);
        assert_eq!((flattened(&counters), reached), expected);

        let pairs = random.many(top + 1, |random| [random.word() as i16, number(random)]);
        let mut firsts = values;
        let sum = PairTable::new(isa, &pairs).look_up(&counters, &mut firsts);
        assert_eq!((flattened(&firsts), sum), scalar::look_up(&pairs, &counters));
    });
}
