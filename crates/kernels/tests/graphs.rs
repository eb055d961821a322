//! The kernels of lattices and of other sparse graphs, against their scalar twins and with wild arguments.

use std::hint::black_box;
use std::panic::{AssertUnwindSafe, catch_unwind};

use hebbflow_kernels::lattice::*;
use hebbflow_kernels::{Bath, Isa, Link, Neighbours, scalar, transpose_rows};

use crate::random::Random;

mod random;

const SHAPES: [(usize, usize); 12] =
    [(2, 2), (3, 2), (8, 2), (23, 2), (64, 2), (131, 2), (2, 3), (3, 3), (8, 3), (9, 3), (14, 3), (37, 3)];

fn bit(words: &[u64], index: usize) -> bool {
    words[index / 64] >> (index % 64) & 1 == 1
}

fn sign(words: &[u64], index: usize) -> i32 {
    2 * i32::from(bit(words, index)) - 1
}

/// From the coordinates, without the torus's offsets.
fn lists(side: usize, dimensions: usize, bonds: &[i16]) -> Neighbours {
    let mut links = Vec::new();
    for site in 0..side.pow(dimensions as u32) {
        for axis in 0..dimensions {
            let stride = side.pow(axis as u32);
            let coordinate = site / stride % side;
            let [next, last] =
                [1, side - 1].map(|step| site - coordinate * stride + (coordinate + step) % side * stride);
            links.push(Link { site: next as u32, weight: bonds[dimensions * site + axis].into() });
            links.push(Link { site: last as u32, weight: bonds[dimensions * last + axis].into() });
        }
    }
    Neighbours::new(2 * dimensions, links)
}

fn bond_sum(graph: &Neighbours, spins: &[u64]) -> i64 {
    let of_site = |site| i64::from(sign(spins, site) * scalar::field_from(graph.of(site), spins));
    (0..graph.sites()).map(of_site).sum::<i64>() / 2
}

fn is_up_after(field: i32, was_up: bool, threshold: i32) -> bool {
    2 * field + i32::from(was_up) > threshold
}

impl Random {
    fn plane(&mut self) -> Plane {
        Plane(std::array::from_fn(|_| self.word()))
    }

    fn state(&mut self, tiles: usize) -> [Padded; 2] {
        let mut spins = Padded::new(tiles);
        spins.words_mut().fill_with(|| self.word());
        [spins, Padded::new(tiles)]
    }

    fn within(&mut self, bound: usize) -> i32 {
        self.below(2 * bound + 1) as i32 - bound as i32
    }
}

#[test]
fn sublattices_hold_every_site_once_and_no_two_neighbours() {
    for (side, dimensions) in SHAPES {
        let torus = Torus::new(side, dimensions);
        let graph = lists(side, dimensions, &vec![1; torus.bond_count()]);
        for site in 0..torus.sites() {
            let own: Vec<_> = torus.sublattices().iter().filter(|set| set[site / TILE].has(site)).collect();
            assert_eq!(own.len(), 1);
            let mut neighbours = graph.of(site).iter().map(|link| link.site as usize);
            assert!(neighbours.all(|other| !own[0][other / TILE].has(other)), "side {side}");
        }
    }
}

#[test]
fn a_pass_with_signs_follows_the_fields() {
    let mut random = Random(1);
    for (side, dimensions) in SHAPES {
        let torus = Torus::new(side, dimensions);
        let bonds = random.many(torus.bond_count(), |random| 2 * random.below(2) as i16 - 1);
        let graph = lists(side, dimensions, &bonds);
        let signs = BondSigns::new(&torus, &bonds);
        let verdicts = random.many(torus.tiles(), |random| FIELDS.map(|_| random.plane()));
        let chosen = random.many(torus.tiles(), Random::plane);
        for isa in Isa::supported() {
            let mut spins = random.state(torus.tiles());
            signs.update(isa, &torus, &verdicts, &chosen, &mut spins);
            let before = spins[0].words();
            assert_eq!(signs.sum(isa, &torus, &spins[0]), bond_sum(&graph, before));
            for site in 0..torus.sites() {
                let place = FIELDS.binary_search(&scalar::field_from(graph.of(site), before)).unwrap();
                let verdict = verdicts[site / TILE][place].has(site);
                let expected = if chosen[site / TILE].has(site) { verdict } else { bit(before, site) };
                assert_eq!(bit(spins[1].words(), site), expected, "{isa:?}, side {side}, site {site}");
            }
        }
    }
}

#[test]
fn a_pass_with_weights_follows_the_fields() {
    let mut random = Random(2);
    for ((side, dimensions), bound) in SHAPES.into_iter().flat_map(|shape| [(shape, 2), (shape, 2730)]) {
        let torus = Torus::new(side, dimensions);
        let bonds = random.many(torus.bond_count(), |random| random.within(bound) as i16);
        let graph = lists(side, dimensions, &bonds);
        let weights = BondWeights::new(&torus, &bonds);
        let thresholds = random.many(torus.tiles() * TILE, |random| random.within(15 * bound));
        let mut tiles = vec![TileThresholds::default(); torus.tiles()];
        for (word, thresholds) in thresholds.as_chunks().0.iter().enumerate() {
            tiles[word / 8].set_word(word % 8, thresholds);
        }
        let chosen = random.many(torus.tiles(), Random::plane);
        for isa in Isa::supported() {
            let mut spins = random.state(torus.tiles());
            weights.update(isa, &torus, &tiles, &chosen, &mut spins);
            let before = spins[0].words();
            assert_eq!(weights.sum(isa, &torus, &spins[0]), bond_sum(&graph, before));
            for site in 0..torus.sites() {
                let was_up = bit(before, site);
                let new = is_up_after(scalar::field_from(graph.of(site), before), was_up, thresholds[site]);
                let expected = if chosen[site / TILE].has(site) { new } else { was_up };
                assert_eq!(bit(spins[1].words(), site), expected, "{isa:?}, side {side}, site {site}");
            }
        }
    }
}

fn assert_chains_go_in_turn<const CHAINS: usize>(isa: Isa, graph: &Neighbours, random: &mut Random) {
    let words = graph.sites().div_ceil(64);
    let mut states = random.many(CHAINS, |random| random.many(words, Random::word));
    let of_site = |site| std::array::from_fn(|chain| -i8::from(bit(&states[chain], site)));
    let mut spins: Vec<[i8; CHAINS]> = (0..graph.sites()).map(of_site).collect();
    for word in 0..words {
        let thresholds = std::array::from_fn(|_| std::array::from_fn(|_| random.within(20)));
        let stretch = graph.update(isa, word, &thresholds, &mut spins);
        for (chain, state) in states.iter_mut().enumerate() {
            let before = bond_sum(graph, state);
            for site in 64 * word..graph.sites().min(64 * word + 64) {
                let field = scalar::field_from(graph.of(site), state);
                let is_up = is_up_after(field, bit(state, site), thresholds[site % 64][chain]);
                state[word] ^= u64::from(is_up != bit(state, site)) << (site % 64);
                assert_eq!(bit(&[stretch.spins[chain]], site % 64), is_up, "{isa:?}, site {site}");
            }
            assert_eq!(stretch.gains[chain], bond_sum(graph, state) - before);
        }
    }
}

/// Each site is bonded to the nearest on a ring, and at an odd degree also to the one across.
fn ring(sites: usize, degree: usize) -> Neighbours {
    let steps = (1..=degree / 2).flat_map(|step| [step, sites - step]).chain([sites / 2]).take(degree);
    let link = |site: usize, other: usize| Link { site: other as u32, weight: (site * other % 7) as i32 - 3 };
    let of_site = |site| steps.clone().map(move |step| link(site, (site + step) % sites));
    Neighbours::new(degree, (0..sites).flat_map(of_site).collect())
}

#[test]
fn chains_side_by_side_go_as_each_would_alone() {
    let mut random = Random(3);
    for isa in Isa::supported() {
        for (sites, degree) in [(2, 1), (20, 3), (64, 4), (70, 5), (97, 6), (170, 21)] {
            let graph = ring(sites, degree);
            assert_chains_go_in_turn::<1>(isa, &graph, &mut random);
            assert_chains_go_in_turn::<4>(isa, &graph, &mut random);
            assert_chains_go_in_turn::<16>(isa, &graph, &mut random);
        }
    }
}

#[test]
fn noise_equals_its_twin() {
    let mut random = Random(4);
    for isa in Isa::supported() {
        for case in 0..60 {
            let mut lanes = random.lanes();
            let mut twin = lanes.clone();
            let odds = match case % 2 {
                0 => Odds::Symmetric(std::array::from_fn(|_| random.word() >> random.below(12))),
                _ => Odds::Any(std::array::from_fn(|_| random.word() >> random.below(4))),
            };
            let mut tiles = [Verdicts::default(); 3];
            draw_verdicts(isa, &mut lanes, &odds, &mut tiles);
            for verdicts in tiles {
                let by_site = (0..TILE).map(|site| verdicts.map(|plane| plane.has(site)));
                assert_eq!(Vec::from_iter(by_site), scalar::verdicts(&mut twin, &odds), "{isa:?}");
            }

            let temperature = [0.0, 1e-30, 0.7, 300.0, f64::INFINITY][case % 5];
            let biases = [0.25 * f64::from(random.within(9)), -2.0];
            for bath in [Bath::new(temperature, biases), Bath::of_signs(case % 14, temperature, biases)] {
                let choices = random.many(case % 4, Random::word);
                let mut words = vec![[0; 64]; random.below(7)];
                bath.draw(isa, &mut lanes, &choices, &mut words);
                for (word, choices) in words.iter().zip(choices.into_iter().chain([u64::MAX; 7])) {
                    assert_eq!(word[..], scalar::bath_thresholds(&bath, &mut twin, choices), "{isa:?}");
                }
            }
            assert_eq!(lanes, twin);
        }
    }
}

/// Rounding could part them about once in 10⁷ numbers.
#[test]
fn the_bath_of_signs_decides_as_logistic_noise_does() {
    let mut random = Random(5);
    for degree in 1..14 {
        for temperature in [0.0, 1e-30, 0.3, 2.0, 50.0, f64::INFINITY] {
            let biases = [-1.0, 0.25 * f64::from(random.within(9))];
            let lanes = random.lanes();
            let choices = random.many(16, Random::word);
            let baths =
                [Bath::new(temperature, biases), Bath::of_signs(degree as usize, temperature, biases)];
            let [of_noise, of_signs] = baths.map(|bath| {
                let mut words = vec![[0; 64]; 32];
                bath.draw(Isa::active(), &mut lanes.clone(), &choices, &mut words);
                words.into_flattened()
            });
            for (a, b) in of_noise.into_iter().zip(of_signs) {
                for field in (-degree..=degree).step_by(2) {
                    assert_eq!(
                        is_up_after(field, false, a),
                        is_up_after(field, false, b),
                        "T = {temperature}"
                    );
                    assert_eq!(is_up_after(field, true, a), is_up_after(field, true, b), "T = {temperature}");
                }
            }
        }
    }
}

fn assert_rows_become_columns<const ROWS: usize>(isa: Isa, random: &mut Random) {
    let rows: [[i32; 64]; ROWS] = std::array::from_fn(|_| std::array::from_fn(|_| random.word() as i32));
    let mut columns = [[0; ROWS]; 64];
    transpose_rows(isa, &rows.each_ref(), &mut columns);
    assert_eq!(columns, std::array::from_fn(|column| rows.map(|row| row[column])), "{isa:?}");
}

#[test]
fn rows_become_columns() {
    let mut random = Random(6);
    for isa in Isa::supported() {
        assert_rows_become_columns::<3>(isa, &mut random);
        assert_rows_become_columns::<4>(isa, &mut random);
        assert_rows_become_columns::<16>(isa, &mut random);
    }
}

fn survives<T>(call: impl FnOnce() -> T) -> bool {
    catch_unwind(AssertUnwindSafe(|| drop(black_box(call())))).is_ok()
}

/// Bonds, spins and noise that belong to different lattices.
fn mismatched_lattices(isa: Isa, random: &mut Random) {
    let [torus, other] = [(); 2].map(|()| Torus::new(random.below(14), 2 + random.below(2)));
    let bonds = random.many(other.bond_count(), |random| random.word() as i16);
    let tiles = random.below(4);
    let mut spins = random.state(tiles);
    let chosen = vec![random.plane(); random.below(4)];
    let verdicts = vec![Verdicts::default(); random.below(4)];
    let thresholds = vec![TileThresholds::default(); random.below(4)];
    let signs = BondSigns::new(&other, &bonds);
    let weights = BondWeights::new(&other, &bonds);
    survives(|| signs.sum(isa, &torus, &spins[0]));
    survives(|| weights.sum(isa, &torus, &spins[0]));
    survives(|| weights.update(isa, &torus, &thresholds, &chosen, &mut spins));
    signs.update(isa, &torus, &verdicts, &chosen, &mut spins);
}

fn stray_links(isa: Isa, random: &mut Random) {
    let sites = 1 + random.below(100);
    let degree = random.below(8);
    let reach = sites + random.below(2);
    let link = |random: &mut Random| Link { site: random.below(reach) as u32, weight: random.within(99) };
    let graph = Neighbours::new(degree, random.many(sites * degree, link));
    let real = f64::from_bits(random.word());
    let mut drawn = [[0; 64]];
    let choices = vec![random.word(); random.below(3)];
    Bath::of_signs(random.below(20), real, [f64::NAN, -real]).draw(
        isa,
        &mut random.lanes(),
        &choices,
        &mut drawn,
    );
    let mut spins = vec![[random.word() as i8; 4]; sites - random.below(2)];
    let word = [0, 1, 2, usize::MAX / 64 + 1][random.below(4)];
    graph.update(isa, word, &drawn[0].map(|threshold| [threshold; 4]), &mut spins);
}

/// A panic is allowed, and a stray access is not. Enough cases must reach the loops.
#[test]
fn wild_arguments_stay_in_their_own_memory() {
    for isa in Isa::supported() {
        for test in [mismatched_lattices, stray_links] {
            let finished = (0..500).filter(|&seed| survives(|| test(isa, &mut Random(seed)))).count();
            assert!(finished > 20, "only {finished} cases ran to their end");
        }
    }
}
