//! The kernels of single spins and of real numbers, on every instruction set, against their scalar twins.

use hebbflow_kernels::*;

use crate::cases::for_each_case;
use crate::random::Random;

mod cases;
mod random;

impl Random {
    fn real(&mut self) -> f64 {
        f64::from(self.within(1 << 30)) / 3e8
    }

    /// One with a mean, one with a bias, one at β = 0, and one for T = 0, where `is_cold` is set.
    fn drive(&mut self, scale: f32) -> (Drive, bool) {
        let choice = self.below(4);
        let [gain, mean, bias] = [[0.02, 0.01, -0.3], [0.02, 0.0, 0.4], [0.0; 3], [1.0, 0.0, 3.0]][choice];
        (Drive { gain: gain / scale, mean, bias }, choice == 3)
    }

    fn thresholds(&mut self, isa: Isa, spins: &[u64], is_cold: bool) -> Vec<[f32; 64]> {
        let mut thresholds = vec![[0.0; 64]; spins.len()];
        if is_cold {
            cold_thresholds(isa, spins, &mut thresholds);
        } else {
            logistic_noise(isa, &mut self.lanes(), thresholds.as_flattened_mut());
        }
        thresholds
    }
}

fn signs(words: &[u64], count: usize) -> Vec<i32> {
    (0..count).map(|index| 2 * (words[index / 64] >> (index % 64) & 1) as i32 - 1).collect()
}

#[test]
fn noise_of_any_length() {
    for_each_case(|isa, random| {
        let mut lanes = random.lanes();
        let mut twin = lanes.clone();
        let mut noise = vec![0.0; 16 * random.below(50)];
        logistic_noise(isa, &mut lanes, &mut noise);
        noise.chunks(64).for_each(|word| assert_eq!(word, &scalar::logistic_noise(&mut twin)[..word.len()]));

        let mut noise = vec![[0.0; 32]; random.below(9)];
        normal_noise(isa, &mut lanes, &mut noise);
        for word in noise.as_flattened().chunks(64) {
            assert_eq!(word, &scalar::normal_noise(&mut twin)[..word.len()]);
        }
        exponential_noise(isa, &mut lanes, &mut noise);
        for word in noise.as_flattened().chunks(64) {
            assert_eq!(word, &scalar::exponential_noise(&mut twin)[..word.len()]);
        }

        let mut words = vec![[0; 8]; random.below(5)];
        fill_words(isa, &mut lanes, &mut words);
        words.iter().for_each(|&eight| assert_eq!(eight, twin.words()));
        assert_eq!(lanes, twin);

        let spins = random.many(3, Random::word);
        let cold = Vec::from_iter(signs(&spins, 192).into_iter().map(|sign| cold_threshold(0.0, sign > 0)));
        assert_eq!(random.thresholds(isa, &spins, true).into_flattened(), cold);
    });
}

#[test]
fn normal_and_exponential_numbers_are_the_exact_functions_of_their_bits() {
    let mut lanes = Random(1).lanes();
    for _ in 0..10_000 {
        let mut copy = lanes.clone();
        let bits: Vec<_> =
            (0..2).flat_map(|_| copy.words()).flat_map(|word| [word as u32, (word >> 32) as u32]).collect();
        let mut exponentials = [[0.0; 32]];
        let mut normals = [[0.0; 32]];
        exponential_noise(Isa::active(), &mut lanes.clone(), &mut exponentials);
        normal_noise(Isa::active(), &mut lanes, &mut normals);
        for place in 0..16 {
            let exponential = -((f64::from(bits[place] & 0x7fff_ffff) + 0.5) / 2_f64.powi(31)).ln();
            assert!((f64::from(exponentials[0][place]) - exponential).abs() < 4e-7 * (1.0 + exponential));
            let share = f64::from((bits[16 + place] << 1 | 1) as i32) / 2_f64.powi(31);
            let (sine, cosine) = ((1.0 + share) * std::f64::consts::FRAC_PI_4).sin_cos();
            let radius = (2.0 * f64::from(exponentials[0][place])).sqrt();
            for (place, size) in [(place, radius * sine), (16 + place, radius * cosine)] {
                let expected = if bits[place] >> 31 == 1 { -size } else { size };
                assert!((f64::from(normals[0][place]) - expected).abs() <= 4e-7 * radius);
            }
        }
    }
}

#[test]
fn normal_numbers_have_the_moments_of_independent_ones() {
    let mut noise = vec![[0.0; 32]; 1 << 16];
    normal_noise(Isa::active(), &mut Random(2).lanes(), &mut noise);
    let pairs =
        noise.iter().flat_map(|all| (0..16).map(|place| [all[place], all[16 + place]].map(f64::from)));
    let count = 16.0 * noise.len() as f64;
    // ⟨xⁿ⟩ = (n − 1)!! for an even n.
    let moment =
        |power: i32| if power % 2 == 1 { 0.0 } else { (1..power).step_by(2).map(f64::from).product() };
    for (a, b) in (0..5).flat_map(|a| (0..5).map(move |b| (a, b))) {
        let expected: f64 = moment(a) * moment(b);
        let error = ((moment(2 * a) * moment(2 * b) - expected * expected) / count).sqrt();
        let mean = pairs.clone().map(|[x, y]| x.powi(a) * y.powi(b)).sum::<f64>() / count;
        assert!((mean - expected).abs() <= 4.0 * error, "x^{a} y^{b} has the mean {mean}");
    }
}

fn check_single_spins<F: Field>(isa: Isa, random: &mut Random) {
    let shift = F::BITS - 32;
    let count = [64, random.below(65)][random.below(2)];
    // Strong couplings make spins flip back many times.
    let bound = [20, 2000][random.below(2)];
    let mut later = [[F::default(); 64]; 64];
    for (spin, row) in later.iter_mut().enumerate() {
        row[spin + 1..].fill_with(|| F::wrap(i64::from(random.within(bound)) << shift));
    }
    let chains = 1 + random.below(20);
    let is_alike = random.below(2) == 0;
    let shared = random.drive(2_f32.powi(shift as i32));
    let before = random.many(chains, |random| {
        let (drive, is_cold) = if is_alike { shared } else { random.drive(2_f32.powi(shift as i32)) };
        let spins = random.word();
        let fields = std::array::from_fn(|_| F::wrap(i64::from(random.within(99)) << shift));
        Turn { spins, total: 12, drive, fields, thresholds: random.thresholds(isa, &[spins], is_cold)[0] }
    });
    let mut turns = before.clone();
    update_in_turn(isa, &later, count, &mut turns);
    for (turn, before) in turns.iter().zip(&before) {
        assert_eq!(turn.spins, scalar::update_in_turn(&later[..count], before));
    }
}

#[test]
fn single_spins() {
    for_each_case(check_single_spins::<i32>);
    for_each_case(check_single_spins::<i64>);
}

#[test]
fn an_avalanche_through_a_whole_word_reaches_its_end() {
    let mut later = [[0; 64]; 64];
    (0..63).for_each(|spin| later[spin][spin + 1] = 2);
    let mut fields = [-1; 64];
    fields[0] = 1;
    for isa in Isa::supported() {
        let drive = Drive { gain: 1.0, mean: 0.0, bias: 0.0 };
        let mut turns = [Turn { spins: 0, total: 0, drive, fields, thresholds: [0.0; 64] }];
        update_in_turn(isa, &later, 64, &mut turns);
        assert_eq!(turns[0].spins, u64::MAX);
    }
}

#[test]
fn chains_abreast() {
    for_each_case(|isa, random| {
        let size = 1 + random.below(100);
        let bound = [1, 20, 32_767][random.below(3)];
        let mut entries = vec![0; size * size];
        for (a, b) in (0..size).flat_map(|a| (0..a).map(move |b| (a, b))) {
            entries[a * size + b] = random.within(bound);
            entries[b * size + a] = entries[a * size + b];
        }
        let couplings = Matrix::from_rows(size, &entries);
        let bands = Bands::new(isa, &couplings);
        let count = 1 + random.below(Abreast::CHAINS);
        let states = random.many(count, |random| random.many(bands.words(), Random::word));
        let mut chains = Abreast::new(isa, &bands, states.iter().map(Vec::as_slice));
        // Each has a faster way of its own.
        let has_levels = random.below(2) == 0;
        let is_plain = random.below(2) == 0;

        let mut twins = Vec::new();
        for (chain, state) in states.iter().enumerate() {
            let (mut drive, is_cold) = random.drive(1.0);
            if is_plain {
                drive = Drive { mean: 0.0, bias: 0.0, ..drive };
            }
            let lanes = (!is_cold).then(|| random.lanes());
            let levels = random.many(size, |random| if has_levels { random.within(3) as f32 } else { 0.0 });
            chains.set_drive(chain, drive);
            chains.set_noise(chain, lanes.as_ref());
            if has_levels {
                chains.set_levels(chain, &bands, levels.iter().copied());
            }
            twins.push((drive, lanes, levels, signs(state, size)));
        }
        for _ in 0..3 {
            chains.sweep(isa, &bands);
            for (chain, (drive, lanes, levels, spins)) in twins.iter_mut().enumerate() {
                let thresholds: Vec<_> = match lanes {
                    Some(lanes) => {
                        let noise = (0..bands.words()).flat_map(|_| scalar::logistic_noise(lanes));
                        noise.zip(&*levels).map(|(noise, level)| noise + level).collect()
                    }
                    None => levels
                        .iter()
                        .zip(&*spins)
                        .map(|(&level, &spin)| cold_threshold(level, spin > 0))
                        .collect(),
                };
                let product = scalar::sweep_in_turn(&couplings, *drive, &thresholds, spins);
                let words = Vec::from_iter((0..bands.words()).map(|word| chains.word(chain, word)));
                let found = signs(&words, 64 * words.len());
                assert_eq!((&found[..size], chains.product(chain)), (&spins[..], product));
                assert!(!found[size..].contains(&1));
                assert_eq!(chains.noise(chain), *lanes);
            }
        }
    });
}

/// The model's tests hold the fastest to the library.
#[test]
fn seeds_are_alike_everywhere() {
    for_each_case(|isa, random| {
        let mut messages = [Message::EMPTY; Message::TOGETHER];
        for message in &mut messages {
            let length = random.below(65);
            message.append(&random.many(length, |random| random.word() as u8));
        }
        let [own, portable] = [isa, Isa::supported()[0]].map(|isa| {
            let mut seeds = std::array::from_fn(|_| random.lanes());
            hash_seeds(isa, &messages, &mut seeds);
            seeds
        });
        assert_eq!(own, portable);
    });
}

/// The tests of the cache's keys hold the fastest to the library.
#[test]
fn hashes_are_alike_everywhere() {
    for_each_case(|isa, random| {
        let mut messages = [Message::EMPTY; HASHED_TOGETHER];
        for message in &mut messages {
            let length = random.below(65);
            message.append(&random.many(length, |random| random.word() as u8));
        }
        assert_eq!(hash_messages(isa, &messages), hash_messages(Isa::supported()[0], &messages));
    });
}

#[test]
fn visits_side_by_side() {
    for_each_case(|isa, random| {
        let size = 1 + random.below(80);
        let columns = 1 + random.below(100);
        let matrix = Matrix::from_rows(columns, &random.many(size * columns, |random| random.within(9)));
        let diagonal = Vec::from_iter(
            (0..size).map(|row| matrix.product::<i32>(isa, row, &matrix.row_as_vector(isa, row))),
        );
        let mut factors = ShortFactors::new(columns, 1);
        factors.add_layer(isa, &matrix, [0, 0], &diagonal);
        let overlaps_of = |spins: &[u64]| {
            let mut overlaps = vec![0_i16; matrix.stride()];
            (0..size)
                .zip(signs(spins, size))
                .for_each(|(row, sign)| matrix.add_row_times(row, sign, &mut overlaps[..]));
            Vec::from_iter(overlaps.as_chunks().0.iter().copied().map(Line))
        };
        let before = random.many(8, |random| {
            let spins = random.many(size.div_ceil(64), Random::word);
            Visitor {
                sites: random.many(30, |random| random.below(size) as u32),
                thresholds: random.many(30, |random| [random.real() as f32, random.real() as f32]),
                drive: Drive { mean: 0.0, ..random.drive(30.0).0 },
                overlaps: overlaps_of(&spins),
                spins,
            }
        });
        let mut visitors = before.clone();
        factors.visit(isa, visitors.as_chunks_mut().0);
        for (visitor, before) in visitors.iter().zip(&before) {
            assert_eq!(visitor.spins, scalar::visit(&matrix, before));
            assert_eq!(visitor.overlaps, overlaps_of(&visitor.spins));
        }
    });
}

/// [`Random::matrix`], with its rows repeated until they fill several words.
fn tall_matrix(random: &mut Random) -> Matrix {
    let matrix = random.matrix();
    Matrix::from_rows(matrix.columns(), &matrix.to_rows().repeat(1 + random.below(8)))
}

fn check_rows<F: Field>(isa: Isa, random: &mut Random) {
    let matrix = tall_matrix(random);
    let word = random.below(matrix.rows().div_ceil(64));
    let present = u64::MAX >> (64 - (matrix.rows() - 64 * word).min(64));
    let [flipped, up] = [0; 2].map(|_| [u64::MAX, random.word()][random.below(2)] & present);
    let mut sums = vec![F::wrap(5); matrix.stride()];
    matrix.add_word(isa, word, &mut [WordChange { flipped, up, sums: &mut sums }], 1);

    let row = random.below(matrix.rows());
    isa.run(
        #[inline(always)]
        || matrix.add_row_times(row, -2, &mut sums[..]),
    );
    let plus = scalar::list_bits(&[flipped], &[!up], 64 * word as u32);
    let mut minus = scalar::list_bits(&[flipped], &[up], 64 * word as u32);
    minus.push(row as u32);
    for (column, sum) in sums.into_iter().enumerate() {
        assert_eq!(sum, F::wrap(5 + 2 * scalar::row_sum(&matrix, &plus, &minus, column)));
    }

    let entries = Vec::from_iter((0..matrix.stride()).map(|column| F::wrap(matrix.get(row, column))));
    assert_eq!(matrix.row_as_vector::<F>(isa, row), entries);
    assert_eq!(
        matrix.row_part::<8>(row, 3),
        std::array::from_fn::<_, 8, _>(|column| matrix.get(row, 3 + column) as f64)
    );
}

#[test]
fn rows_of_a_word_and_single_rows() {
    for_each_case(check_rows::<i32>);
    for_each_case(check_rows::<i64>);
}

fn check_multiplier<F: Field>(isa: Isa, random: &mut Random) {
    let matrix = tall_matrix(random);
    let multiplier = Multiplier::new(isa, &matrix);
    let room =
        (((1_i128 << (F::BITS - 1)) - 1) / i128::from(matrix.bound()) / matrix.columns() as i128) as i64;
    // Enough for the later ones to be made with the packed copy.
    for count in [1, 8, 3, 6, 9] {
        let vectors = random.many(count, |random| {
            let shift = random.below(64);
            random.many(320, |random| F::wrap((random.word() as i64 >> shift).clamp(-room, room)))
        });
        let first = if count == 8 { 0 } else { 64 * random.below(matrix.rows().div_ceil(64)) };
        let mut results = vec![vec![F::wrap(7); matrix.rows() - first + random.below(64)]; count];
        multiplier.products(first, &vectors, &mut Vec::from_iter(results.iter_mut().map(Vec::as_mut_slice)));
        for (vector, result) in vectors.iter().zip(results) {
            for (row, product) in (first..matrix.rows()).zip(result) {
                assert_eq!(product, F::wrap(scalar::product(&matrix, row, vector)));
            }
        }
    }
}

#[test]
fn packed_products() {
    for_each_case(check_multiplier::<i32>);
    for_each_case(check_multiplier::<i64>);
}

#[test]
fn sums_of_reals() {
    for_each_case(|isa, random| {
        let matrix = random.matrix();
        let row = random.below(matrix.rows());
        let values = random.many(2000, Random::real);
        let entries = Vec::from_iter((0..matrix.columns()).map(|column| matrix.get(row, column) as f64));
        let expected = scalar::dot(&entries, &values);
        assert_eq!(dot(isa, &entries, &values), expected);
        assert_eq!(matrix.row_dot(isa, row, &values[..matrix.columns()]), expected);

        let count = random.below(30);
        let weights = random.many(count, Random::real);
        let stride = random.below(60);
        let mut sums = vec![0.5; REAL_TILE * random.below(6)];
        add_weighted(isa, &weights, &values, stride, &mut sums);
        for (column, sum) in sums.into_iter().enumerate() {
            assert_eq!(sum, scalar::add_weighted(&weights, &values, stride, column, 0.5));
        }

        let count = random.below(16);
        let weights = random.many(count, |random| random.many(matrix.rows(), |random| random.real() as f32));
        let first = 32 * random.below(matrix.stride() / 32);
        let mut sums = vec![[7.0; 32]; count];
        matrix.weighted_rows(
            isa,
            row..matrix.rows(),
            first,
            &Vec::from_iter(weights.iter().map(Vec::as_slice)),
            &mut sums,
        );
        for (weights, sums) in weights.iter().zip(sums) {
            let expected = |place| scalar::weighted_rows(&matrix, row..matrix.rows(), first + place, weights);
            assert_eq!(sums, std::array::from_fn::<_, 32, _>(expected));
        }
    });
}

/// Σ σᵢ × (row i), for whole words of columns.
fn sums_of_rows(matrix: &Matrix, spins: &[i32]) -> Vec<i32> {
    let mut sums = vec![0; matrix.stride().next_multiple_of(64)];
    for (row, &spin) in spins.iter().enumerate() {
        matrix.add_row_times(row, spin, &mut sums);
    }
    sums
}

#[test]
fn lone_chains_on_factors_and_on_their_matrix() {
    for_each_case(|isa, random| {
        let size = 1 + random.below(140);
        let count = 1 + random.below(70);
        let bound = [1, 3, 127][random.below(3)];
        let entries = random.many(size * count, |random| random.within(bound));
        let factors = Matrix::from_rows(count, &entries);
        let rows: Vec<_> = entries.chunks(count).collect();
        let product = |i: usize, k: usize| rows[i].iter().zip(rows[k]).map(|(a, b)| a * b).sum::<i32>();
        let diagonal = Vec::from_iter((0..size).map(|i| isa.run(|| factors.row_square::<i32>(i))));
        let pairs = (0..size).flat_map(|i| (0..size).map(move |k| (i, k)));
        let dense =
            Matrix::from_rows(size, &Vec::from_iter(pairs.map(|(i, k)| i32::from(i != k) * product(i, k))));

        let first = random.many(size.div_ceil(64), Random::word);
        let (drive, is_cold) = random.drive(1.0);
        let drive = Drive { mean: 0.0, ..drive };
        let thresholds = random.thresholds(isa, &first, is_cold);
        let before = signs(&first, size);
        let mut expected = before.clone();
        scalar::sweep_in_turn(&dense, drive, thresholds.as_flattened(), &mut expected);
        assert!(factors.has_short_overlaps());
        for (matrix, is_dense) in [(&factors, false), (&dense, true)] {
            let mut spins = first.clone();
            let mut sums = sums_of_rows(matrix, &before);
            let chain =
                LoneChain { spins: &mut spins[..], sums: &mut sums[..], thresholds: &thresholds, drive };
            let flips = if is_dense {
                matrix.sweep_dense(isa, 0, chain)
            } else {
                matrix.sweep_factors(isa, &diagonal, chain)
            };
            assert_eq!(signs(&spins, size), expected);
            assert_eq!(sums, sums_of_rows(matrix, &expected));
            assert_eq!(flips, before.iter().zip(&expected).filter(|(a, b)| a != b).count());
        }
    });
}
