//! Every safe function, with arguments that break its conditions. A panic is allowed, and a stray access is not.
//!
//! A plain run sees only the accesses that crash. docs/architecture.md says how to run these under a sanitizer.

use std::hint::black_box;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use hebbflow_kernels::*;

use crate::random::Random;

mod random;

const CASES: u64 = 3000;

impl Random {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// Mostly at or beside a whole number of registers.
    fn length(&mut self) -> usize {
        match self.below(4) {
            0 => self.below(200),
            1 => self.below(4),
            _ => (32 * self.below(7) + self.pick(&[1, 1, 1, 1, 0, 2])).saturating_sub(1),
        }
    }

    /// Sometimes so large that a sum or a product wraps around to something small.
    fn size(&mut self) -> usize {
        match self.below(10) {
            0 => usize::MAX - self.length(),
            1 => usize::MAX / 2 + 1 + self.length(),
            _ => self.length(),
        }
    }

    /// `usual` more often than not, so that calls get past their first check.
    fn mostly(&mut self, usual: usize) -> usize {
        if self.below(4) == 0 { self.size() } else { usual }
    }

    fn range(&mut self, end: usize) -> Range<usize> {
        self.mostly(0)..self.mostly(end)
    }

    fn real(&mut self) -> f32 {
        let any = f32::from_bits(self.word() as u32);
        self.pick(&[any, 0.0, 1.0, -1.0, f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, 1e-45])
    }

    fn fields<F: Field>(&mut self, usual: usize) -> Vec<F> {
        let count = if self.below(4) == 0 { self.length() } else { usual.min(999) };
        let shift = self.pick(&[0, 40, 60]);
        self.many(count, |random| F::wrap(random.word() as i64 >> shift))
    }

    fn words(&mut self) -> Vec<u64> {
        let count = self.below(5);
        self.many(count, Random::word)
    }

    fn bytes(&mut self, usual: usize) -> Vec<u8> {
        let count = if self.below(4) == 0 { self.length() } else { usual.min(9999) };
        self.many(count, |random| random.word() as u8)
    }

    fn row_numbers(&mut self, rows: usize) -> Vec<u32> {
        let count = self.below(20);
        let mut numbers = self.many(count, |random| random.below(rows.max(1)) as u32);
        if self.below(4) == 0 {
            numbers.push(self.pick(&[rows as u32, u32::MAX, 1 << 31]));
        }
        numbers
    }

    /// Of any shape, and with some entries written wherever that is allowed.
    fn wild_matrix(&mut self) -> Matrix {
        let bound = self.pick(&[0, 1, 15, 64, 127, 128, 32_767, 32_768, 1 << 31, u32::MAX]);
        let columns = self.size();
        let rows = if columns == 0 { self.length() } else { self.size() };
        let mut matrix = Matrix::zeros(rows, columns, bound);
        for _ in 0..3 {
            let row = self.mostly(rows / 2);
            let first = self.mostly(0);
            let value = self.pick(&[1, -1, bound as i32, i32::MIN]);
            survives(|| matrix.set(row, first, std::iter::repeat_n(value, 300)));
        }
        matrix
    }
}

fn survives<T>(call: impl FnOnce() -> T) -> bool {
    catch_unwind(AssertUnwindSafe(|| drop(black_box(call())))).is_ok()
}

/// Enough cases must run to their end, or the test would never reach the loops that it is about.
fn for_wild_cases(test: impl Fn(Isa, &mut Random)) {
    for isa in Isa::supported() {
        let finished = (0..CASES).filter(|&seed| survives(|| test(isa, &mut Random(seed)))).count();
        assert!(finished as u64 > CASES / 100, "only {finished} cases ran to their end");
    }
}

fn slices<T>(vectors: &mut [Vec<T>]) -> Vec<&mut [T]> {
    vectors.iter_mut().map(Vec::as_mut_slice).collect()
}

fn sums_of_rows<F: Field>(isa: Isa, random: &mut Random) {
    let matrix = random.wild_matrix();
    let plus = random.row_numbers(matrix.rows());
    let minus = random.row_numbers(matrix.rows());
    let mut sums = random.many(2, |random| random.fields::<F>(matrix.stride()));
    let mut changes: Vec<_> =
        sums.iter_mut().map(|sums| Change { plus: &plus, minus: &minus, sums }).collect();
    survives(|| matrix.add_rows_to_all(isa, random.mostly(0), &mut changes, random.mostly(1) as u32));
    let flipped = random.word() >> random.below(64);
    let mut changes: Vec<_> =
        sums.iter_mut().map(|sums| WordChange { flipped, up: random.word(), sums }).collect();
    matrix.add_word(isa, random.mostly(0), &mut changes, random.mostly(1) as u32);
}

fn products<F: Field>(isa: Isa, random: &mut Random) {
    let matrix = random.wild_matrix();
    let count = random.below(4);
    let vectors = random.many(count, |random| random.fields::<F>(matrix.stride()));
    let vectors: Vec<_> = vectors.iter().map(Vec::as_slice).collect();
    let mut results = random.many(count, |random| random.fields::<F>(matrix.rows()));
    survives(|| matrix.some_products(isa, &random.row_numbers(matrix.rows()), vectors[0]));
    survives(|| matrix.product(isa, random.mostly(0), vectors[0]));
    let multiplier = Multiplier::new(isa, &matrix);
    for _ in 0..4 {
        survives(|| multiplier.products(random.mostly(0), &vectors, &mut slices(&mut results)));
    }
    matrix.products(isa, random.range(matrix.rows()), &vectors, &mut slices(&mut results));
}

fn single_spins<F: Field>(isa: Isa, random: &mut Random) {
    let block = |random: &mut Random| std::array::from_fn(|_| F::wrap(random.word() as i64));
    let later = std::array::from_fn(|_| block(random));
    let chains = random.below(20);
    let mut turns = random.many(chains, |random| Turn {
        spins: random.word(),
        total: random.word() as i32 >> 8,
        drive: Drive { gain: random.real(), mean: random.pick(&[0.0, 0.0, f32::NAN]), bias: random.real() },
        fields: block(random),
        thresholds: std::array::from_fn(|_| random.real()),
    });
    update_in_turn(isa, &later, random.size(), &mut turns);
}

#[test]
fn matrices() {
    for_wild_cases(sums_of_rows::<i16>);
    for_wild_cases(sums_of_rows::<i64>);
    for_wild_cases(products::<i32>);
    for_wild_cases(products::<i64>);
    for_wild_cases(|_, random| {
        survives(|| Matrix::from_rows(random.size(), &random.fields(64)));
        let matrix = random.wild_matrix();
        survives(|| matrix.get(random.size(), random.size()));
        black_box((matrix.transposed().bytes(), matrix.to_rows()));
    });
}

#[test]
fn chains_abreast_on_the_bands_of_others() {
    for_wild_cases(|isa, random| {
        let [own, other] =
            [random.length(), random.length()].map(|size| Bands::new(isa, &Matrix::zeros(size, size, 9)));
        let count = random.below(Abreast::CHAINS + 2);
        let states = random.many(count, Random::words);
        let mut chains = Abreast::new(isa, &own, states.iter().map(Vec::as_slice));
        survives(|| {
            chains.set_drive(random.size(), Drive { gain: random.real(), mean: 0.0, bias: random.real() })
        });
        let bands = random.pick(&[&own, &own, &other]);
        survives(|| {
            chains.set_noise(random.mostly(0), Some(&random.lanes()).filter(|_| random.below(2) == 0))
        });
        survives(|| chains.set_levels(random.mostly(1), bands, vec![random.real(); random.length()]));
        chains.sweep(isa, bands);
        survives(|| chains.word(random.size(), random.size()));
        survives(|| chains.noise(random.size()));
        survives(|| *chains.words(random.size()));
        survives(|| chains.set_gain(random.size(), random.real()));
    });
}

#[test]
fn seeds() {
    for_wild_cases(|isa, random| {
        let mut message = Message::EMPTY;
        survives(|| message.append(&vec![7; random.length()]));
        hash_messages(isa, &[message; HASHED_TOGETHER]);
        hash_seeds(isa, &[message; Message::TOGETHER], &mut std::array::from_fn(|_| random.lanes()));
    });
}

#[test]
fn visits() {
    for_wild_cases(|isa, random| {
        let matrix = random.wild_matrix();
        let mut factors = ShortFactors::new(random.mostly(matrix.columns()), 2);
        survives(|| {
            factors.add_layer(isa, &matrix, [0; 2].map(|_| random.mostly(1) as u16), &random.fields(9))
        });
        let sites = random.row_numbers(matrix.rows());
        let visitor = Visitor {
            thresholds: vec![[random.real(); 2]; random.mostly(sites.len()).min(99)],
            sites,
            drive: Drive { gain: random.real(), mean: 0.0, bias: 0.0 },
            spins: vec![7; random.mostly(matrix.rows().div_ceil(64)).min(99)],
            overlaps: vec![Line([9; 32]); random.mostly(factors.width().saturating_mul(2)).min(99)],
        };
        factors.visit(isa, &mut [std::array::from_fn(|_| visitor.clone())]);
    });
}

#[test]
fn reals() {
    for_wild_cases(|isa, random| {
        let values = vec![f64::from(random.real()); 9 * random.length()];
        let mut sums = vec![0.0; random.mostly(48).min(999)];
        survives(|| add_weighted(isa, &values[..random.below(5)], &values, random.size(), &mut sums));
        survives(|| dot(isa, &values, &sums));
        let mut noise = vec![0.0; random.length()];
        survives(|| logistic_noise(isa, &mut random.lanes(), &mut noise));
        let matrix = random.wild_matrix();
        survives(|| matrix.row_dot(isa, random.size(), &values));
        let count = random.below(12);
        let weights = random.many(count, |random| vec![random.real(); random.mostly(matrix.rows()).min(999)]);
        let weights = Vec::from_iter(weights.iter().map(Vec::as_slice));
        let mut sums = vec![[0.0; 32]; random.mostly(count).min(99)];
        matrix.weighted_rows(isa, random.range(matrix.rows()), random.mostly(0), &weights, &mut sums);
    });
}

#[test]
fn screens_with_the_digits_of_others() {
    for_wild_cases(|isa, random| {
        let matrix = random.wild_matrix();
        let screen = Screen::new(isa, &matrix).expect("a screen");
        let other = Matrix::zeros(1, 48 + random.length(), 1);
        let other = Screen::new(random.pick(&Isa::supported()), &other).expect("a screen");
        let mut estimate = Estimate::default();
        estimate.aim_at(random.fields::<i32>(256).into_iter());
        black_box(screen.margin(&estimate));
        let count = random.below(6);
        let digits =
            random.many(count, |random| random.pick(&[&screen, &screen, &other]).round(&mut estimate));
        let mut products = random.many(count, |random| random.fields(matrix.rows().next_multiple_of(32)));
        screen.add_products(random.mostly(0), &digits, &mut slices(&mut products));
    });
}

#[test]
fn mismatches() {
    for_wild_cases(|isa, random| {
        let rows = random.below(5) + if random.below(8) == 0 { 64 } else { 0 };
        let a_width = random.size();
        let b_width = random.size();
        let a = random.bytes(a_width.saturating_mul(rows));
        let b = random.bytes(b_width.saturating_mul(rows));
        let mut counts = vec![0; random.mostly(a_width.saturating_mul(b_width)).min(50_000)];
        survives(|| add_bit_counts(isa, &a, &mut counts));
        count_mismatches(isa, &a, a_width, random.range(a_width), &b, b_width, &mut counts);
    });
}

#[test]
fn subsets_octets_and_strips() {
    for_wild_cases(|isa, random| {
        let columns = random.below(4);
        let sizes = random.many(columns, |random| random.mostly(250) as u32);
        let mut octets = random.bytes(columns * 32);
        survives(|| {
            draw_subsets(
                isa,
                &mut [random.lanes(), random.lanes()],
                &sizes,
                &mut Default::default(),
                &mut octets,
            )
        });
        survives(|| octet_differences(isa, &octets, &random.bytes(130)));
        survives(|| unpack_octets(isa, &octets, random.size()));
        survives(|| pack_octets(isa, &[&random.words(), &random.words()], &mut octets));
        survives(|| random.wild_matrix().set_signs(random.mostly(0), random.mostly(8), &octets));
        survives(|| random.wild_matrix().to_octets());
        let left = vec![Strip::default(); random.below(4)];
        let right = vec![Strip::default(); random.below(4)];
        strip_products(isa, &left, random.mostly(16), &right);
    });
}

#[test]
fn spins_and_bits() {
    for_wild_cases(single_spins::<i32>);
    for_wild_cases(single_spins::<i64>);
    for_wild_cases(|isa, random| {
        let mut lanes = random.lanes();
        let mut spins = random.words();
        let fields = random.fields::<i32>(64 * spins.len());
        survives(|| heat_bath(isa, &mut lanes, random.real(), &fields, &mut spins));
        survives(|| quench(isa, &fields, &mut spins));
        survives(|| signed_sum(isa, &fields, &spins));
        survives(|| sum_of_products(isa, &fields, &random.fields(9)));
        survives(|| subtract_signed(isa, &fields, &spins, &mut random.fields(64)));
        survives(|| count_differences(isa, &spins, &random.words()));
        survives(|| list_bits(isa, &spins, &random.words(), random.size() as u32, &mut vec![0; 3]));
        survives(|| {
            dyadic_bits(isa, &mut lanes, random.word() as u32, random.below(40) as u32, &mut [0; PATCH])
        });
        survives(|| throw_darts(isa, &mut lanes, 9 * random.length(), true, &mut [0; PATCH]));
        let estimates = (&fields[..], f64::from(random.real()));
        let count = random.mostly(64 * spins.len());
        heat_bath_within(
            isa,
            &mut lanes,
            random.real(),
            estimates,
            (&mut spins, count),
            &mut Undecided::default(),
        );
    });
}

#[test]
fn counters_and_their_tables() {
    for_wild_cases(|isa, random| {
        let [mut counters, bits, mut firsts] = [40, 4, 40].map(|most| {
            let count = random.below(most);
            random.lines(count, |random| random.word() as i16)
        });
        let pairs = vec![[-1, 1]; random.length() * random.pick(&[1, 9])];
        survives(|| sum_where(isa, &counters, &bits, true));
        survives(|| step_counters(isa, &mut counters, &bits, false, random.word() as i16, &mut Vec::new()));
        survives(|| PairTable::new(isa, &pairs).look_up(&counters, &mut firsts));
    });
}

#[test]
fn sizes_that_wrap_around_and_entries_beyond_the_bound_are_refused() {
    let half = usize::MAX / 2 + 1;
    assert!(!survives(|| Matrix::zeros(half, 32, 1)));
    assert!(!survives(|| Matrix::zeros(1, usize::MAX, 1)));
    assert!(!survives(|| Matrix::zeros(1, 4, 100).set(0, 0, [1, -101].into_iter())));
    assert!(!survives(|| Matrix::zeros(1, 4, 100).set(half, 0, [1].into_iter())));
    assert!(!survives(|| Matrix::zeros(2, 32, 100).get(0, 32)));
    for isa in Isa::supported() {
        assert!(!survives(|| Matrix::zeros(1, 32, 1).add_rows(isa, &[1], &[], 0, &mut [0; 32])));
        assert!(!survives(|| Matrix::zeros(1, 32, 1).add_rows(isa, &[0], &[], 16, &mut [0; 32])));
        assert!(!survives(|| count_mismatches(isa, &[0; 2], 2, 0..2, &[0; 64], half + 64, &mut [0; 128])));
    }
}

#[test]
fn lone_chains() {
    for_wild_cases(|isa, random| {
        let matrix = random.wild_matrix();
        let mut spins = random.words();
        let mut sums = random.fields::<i32>(matrix.stride().max(256));
        let diagonal = random.fields::<i32>(matrix.rows());
        let thresholds = &vec![[random.real(); 64]; random.below(6)];
        let drive = Drive { gain: random.real(), mean: random.real(), bias: random.real() };
        let chain = LoneChain { spins: &mut spins[..], sums: &mut sums[..], thresholds, drive };
        match random.below(2) {
            0 => matrix.sweep_dense(isa, random.mostly(0), chain),
            _ => matrix.sweep_factors(isa, &diagonal, chain),
        };
    });
}
