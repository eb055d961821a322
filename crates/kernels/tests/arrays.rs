//! The kernels that make and read patterns, matrices and enumerations, on every instruction set, against plain loops.

use hebbflow_kernels::*;

use crate::random::Random;

mod random;

impl Random {
    /// From −1 to 1.
    fn real(&mut self) -> f64 {
        self.word() as i64 as f64 / i64::MAX as f64
    }

    fn octet(&mut self) -> u8 {
        self.word() as u8
    }

    fn strip(&mut self) -> Strip {
        Strip(std::array::from_fn(|_| self.real()))
    }

    fn eight_reals(&mut self) -> [f64; 8] {
        std::array::from_fn(|_| self.real())
    }
}

fn for_each_case(cases: u64, test: impl Fn(Isa, &mut Random)) {
    for isa in Isa::supported() {
        println!("{}", isa.name());
        (0..cases).for_each(|seed| test(isa, &mut Random(seed)));
    }
}

fn bit(words: &[u64], index: usize) -> bool {
    words[index / 64] >> (index % 64) & 1 == 1
}

fn octet_bit(octets: &[u8], size: usize, pattern: usize, site: usize) -> bool {
    octets[pattern / 8 * size + site] >> (pattern % 8) & 1 == 1
}

#[test]
fn subsets_and_words() {
    for_each_case(24, |isa, random| {
        let most = [20, 150, 1100][random.below(3)];
        let columns = 1 + random.below(most);
        let sizes = random.many(columns, |random| {
            [0, 1, 255, 256, random.below(257), random.below(257)][random.below(6)] as u32
        });
        let mut lanes = [random.lanes(), random.lanes()];
        let mut twin = lanes.clone();
        let mut octets = vec![7; 32 * columns];
        // What an earlier call leaves behind must not matter.
        let mut scratch = SubsetScratch::default();
        draw_subsets(
            isa,
            &mut [random.lanes(), random.lanes()],
            &[99; 300],
            &mut scratch,
            &mut [0; 32 * 300],
        );
        draw_subsets(isa, &mut lanes, &sizes, &mut scratch, &mut octets);
        for (column, set) in scalar::subsets(&mut twin, &sizes).into_iter().enumerate() {
            assert_eq!(set.iter().filter(|&&is_in| is_in).count(), sizes[column] as usize);
            assert!((0..256).all(|place| octet_bit(&octets, columns, place, column) == set[place]));
        }
        let mut words = [[0; 8]; 3];
        fill_words(isa, &mut lanes[0], &mut words);
        assert_eq!(words, [twin[0].words(), twin[0].words(), twin[0].words()]);
        assert_eq!(lanes, twin);
    });
}

#[test]
fn signs_keep_their_places_in_every_packing() {
    for_each_case(40, |isa, random| {
        let size = 1 + random.below(1100);
        let count = 1 + random.below(600);
        let is_all_up = random.below(5) == 0;
        let patterns = random.many(count, |random| {
            random.many(size.div_ceil(64), |random| if is_all_up { !0 } else { random.word() })
        });
        let patterns: Vec<_> = patterns.iter().map(Vec::as_slice).collect();
        let mut octets = vec![7; count.div_ceil(8) * size];
        for (eight, row) in patterns.chunks(8).zip(octets.chunks_mut(size)) {
            pack_octets(isa, eight, row);
        }
        let first = random.below(9);
        let mut shifted = Matrix::zeros(size, first + count + 1, 1);
        shifted.set_signs(first, count, &octets);
        let mut matrix = Matrix::zeros(size, count, 1);
        matrix.set_signs(0, count, &octets);
        assert_eq!(matrix.to_octets().as_ref(), Some(&octets));
        assert_eq!(shifted.to_octets(), None);

        let mut ups = vec![0; size];
        for (pattern, words) in patterns.iter().enumerate() {
            let unpacked = unpack_octets(isa, &octets[pattern / 8 * size..][..size], pattern % 8);
            for (site, ups) in ups.iter_mut().enumerate() {
                let is_up = bit(words, site);
                assert_eq!([octet_bit(&octets, size, pattern, site), bit(&unpacked, site)], [is_up; 2]);
                assert_eq!(shifted.get(site, first + pattern), if is_up { 1 } else { -1 });
                *ups += u32::from(is_up);
            }
        }
        assert!((0..size).all(|site| shifted.get(site, first + count) == 0));
        assert_eq!(count_ups(isa, &patterns, size), ups);
    });
}

#[test]
fn values_above_a_level() {
    for_each_case(100, |isa, random| {
        let size = random.below(200);
        let values = random.many(size, |random| random.below(5) as f64 - 3.0);
        let words = bits_above(isa, &values, -1.0);
        assert_eq!(words.len(), size.div_ceil(64));
        assert!((0..64 * words.len()).all(|site| bit(&words, site) == (site < size && values[site] > -1.0)));
    });
}

#[test]
fn products_with_signs() {
    for_each_case(60, |isa, random| {
        let size = [random.below(200), 40_000][usize::from(random.below(10) == 0)];
        let row = random.many(size, Random::octet);
        let opposite = row.iter().map(|octet| !octet).collect();
        for masks in [random.many(size, Random::octet), opposite] {
            let differing =
                |bit| row.iter().zip(&masks).filter(|&(a, b)| (a ^ b) >> bit & 1 == 1).count() as u32;
            assert_eq!(octet_differences(isa, &row, &masks), std::array::from_fn(differing));
        }

        let weights = std::array::from_fn(|_| random.word() as i32 >> 5);
        let mut sums = vec![3; size];
        add_octet_weights(isa, &row, weights, &mut sums);
        for (sum, octet) in sums.into_iter().zip(&row) {
            assert_eq!(sum - 3, (0..8).filter(|bit| octet >> bit & 1 == 1).map(|bit| weights[bit]).sum());
        }

        let signs = random.many(3, Random::word);
        let value = random.word() as i64 >> 2;
        let mut sums = vec![3; 192];
        add_signed(isa, &signs, value, &mut sums);
        assert!((0..192).all(|site| sums[site] - 3 == if bit(&signs, site) { value } else { -value }));
    });
}

#[test]
fn rows_become_columns() {
    for_each_case(60, |_, random| {
        let bound = [1, 127, 128, 32_767, 32_768][random.below(5)];
        let rows = 1 + random.below(100);
        let columns = 1 + random.below(100);
        let values = random.many(rows * columns, |random| (random.real() * f64::from(bound)).round() as i32);
        let part = Matrix::from_rows(columns, &values);
        assert_eq!(part.to_rows(), values);
        let mut whole = Matrix::zeros(columns, rows + 5, part.bound());
        whole.set_columns(3, &part);
        for (place, value) in whole.to_rows().into_iter().enumerate() {
            let row = (place % (rows + 5)).checked_sub(3).filter(|&row| row < rows);
            assert_eq!(value, row.map_or(0, |row| values[row * columns + place / (rows + 5)]));
        }
    });
}

#[test]
fn real_products_are_summed_in_order() {
    for_each_case(50, |isa, random| {
        let rows = random.below(50);
        let left = random.many(rows, Random::strip);
        let right = random.many(rows, Random::strip);
        let first = random.below(17);
        let entry =
            |i: usize, j: usize| (0..rows).fold(0.0, |sum, k| sum + left[k].0[first + i] * right[k].0[j]);
        let expected = std::array::from_fn(|i| Strip(std::array::from_fn(|j| entry(i, j))));
        assert_eq!(strip_products(isa, &left, first, &right), expected);
    });
}

#[test]
fn weights_are_exponentials_to_the_last_places() {
    for_each_case(100, |isa, random| {
        let beta = [0.0, 1e-9, 0.3, 7.0, 400.0, f64::MAX][random.below(6)];
        let mut energies = random.many(77, Random::real);
        energies.push(-1.0);
        let mut weights = vec![0.0; energies.len()];
        boltzmann_weights(isa, &energies, -1.0, beta, &mut weights);
        assert_eq!(weights.last(), Some(&1.0));
        for (weight, energy) in weights.into_iter().zip(energies) {
            assert_eq!(weight, scalar::boltzmann_weight(energy, -1.0, beta));
            let expected = (-(energy + 1.0) * beta).exp();
            assert!((weight - expected).abs() <= 5e-16 * expected + 1e-260, "{weight} for {expected}");
        }
    });
}

#[test]
fn moments_and_correlations_of_weights() {
    for_each_case(50, |isa, random| {
        let rows = 1 << random.below(7);
        let weights = random.many(rows, |random| random.eight_reals().map(f64::abs));
        let values = random.many(rows, Random::eight_reals);
        let mut lanes = [[0.0; 8]; 4];
        for (place, (weight, value)) in weights.iter().flatten().zip(values.iter().flatten()).enumerate() {
            let x = value + 0.25;
            let terms = [weight * x, weight * x.abs(), weight * x * x, weight * x * x * (x * x)];
            lanes.iter_mut().zip(terms).for_each(|(sums, term)| sums[place % 8] += term);
        }
        assert_eq!(
            weighted_moments(isa, &weights, &values, 0.25),
            lanes.map(|sums| sums.iter().sum::<f64>())
        );

        // Whole numbers, whose sums are the same in any order.
        let weights = random.many(rows, |random| random.eight_reals().map(|real| (1e6 * real).round()));
        let mut transformed = weights.clone();
        walsh_transform(isa, &mut transformed);
        for (set, sums) in transformed.into_iter().enumerate() {
            let sign = |state: usize| if (set & !state).count_ones().is_multiple_of(2) { 1.0 } else { -1.0 };
            let sum = |lane: usize| (0..rows).map(|state| sign(state) * weights[state][lane]).sum::<f64>();
            assert_eq!(sums, std::array::from_fn(sum));
        }
    });
}
