//! What each kernel computes, one element at a time. The tests hold every instruction set to these.

use std::ops::Range;

use crate::bath::{Ladder, Way, rank};
use crate::lattice::{LEAST_DIGITS, Odds, TILE};
use crate::noise::logistic;
use crate::normal::{exponential, normal_pair};
use crate::subsets::{HALVINGS, ROWS, STRETCH, SUBSET_PLACES, is_nearer_from_above, tile_width};
use crate::{Bath, Drive, Field, Lanes, Line, Link, Matrix, PATCH, Turn, Visitor};

fn bit(words: &[u64], index: usize) -> bool {
    words[index / 64] >> (index % 64) & 1 == 1
}

/// A bit is set if its fair bits, inverted and with the last as the highest, are a number below the numerator.
pub fn dyadic_bits(lanes: &mut Lanes, numerator: u32, digits: u32) -> Vec<bool> {
    let of_group = |_| {
        let rounds: Vec<_> = (0..digits).map(|_| lanes.words()).collect();
        let uniform =
            move |index| rounds.iter().rev().fold(0, |high, fair| 2 * high + u32::from(!bit(fair, index)));
        (0..512).map(move |index| uniform(index) < numerator)
    };
    (0..PATCH / 64).flat_map(of_group).collect()
}

/// The bits that the darts land on.
pub fn darts(lanes: &mut Lanes, count: usize) -> Vec<usize> {
    let words = std::iter::repeat_with(|| lanes.words()).flatten();
    let darts = words.flat_map(|word| [0, 16, 32, 48].map(|shift| usize::from((word >> shift) as u16)));
    darts.take(count).map(|dart| dart / 256 * 32 + dart % 32).collect()
}

/// For each column, whether each place is in its subset.
pub fn subsets(lanes: &mut [Lanes; 2], sizes: &[u32]) -> Vec<Vec<bool>> {
    let mut all = Vec::new();
    for sizes in sizes.chunks(STRETCH).rev() {
        let mut sets = nearer_sets(lanes, sizes);
        loop {
            let unfinished: Vec<_> =
                sets.iter_mut().zip(sizes).filter(|(set, size)| members(set) != **size).collect();
            if unfinished.is_empty() {
                break;
            }
            let words: Vec<_> = (0..unfinished.len().div_ceil(64)).flat_map(|_| lanes[0].words()).collect();
            for (turn, (set, &size)) in unfinished.into_iter().enumerate() {
                let is_short = members(set) < size;
                set[(words[turn / 8] >> (turn % 8 * 8)) as usize % SUBSET_PLACES] = is_short;
            }
        }
        all.splice(..0, sets);
    }
    all
}

fn members(set: &[bool]) -> u32 {
    set.iter().filter(|&&is_in| is_in).count() as u32
}

/// What the halvings leave of the subsets of a stretch.
fn nearer_sets(lanes: &mut [Lanes; 2], sizes: &[u32]) -> Vec<Vec<bool>> {
    let mut nests = vec![[vec![false; SUBSET_PLACES], vec![true; SUBSET_PLACES]]; sizes.len()];
    for _ in 0..HALVINGS {
        for (nests, sizes) in nests.chunks_mut(64).zip(sizes.chunks(64)) {
            let width = tile_width(sizes.len());
            let fair: Vec<_> = (0..width * ROWS / 64).flat_map(|group| lanes[group % 2].words()).collect();
            for (column, nest) in nests.iter_mut().enumerate() {
                let side =
                    |place: usize| usize::from(bit(&fair, 8 * (place / 8 * width + column) + place % 8));
                let middle: Vec<_> = (0..SUBSET_PLACES).map(|place| nest[side(place)][place]).collect();
                nest[usize::from(members(&middle) > sizes[column])].clone_from(&middle);
            }
        }
    }
    let mut sets = Vec::new();
    for ([small, large], &size) in nests.into_iter().zip(sizes) {
        sets.push(if is_nearer_from_above(members(&small), size, members(&large)) { large } else { small });
    }
    sets
}

pub fn boltzmann_weight(energy: f64, lowest: f64, beta: f64) -> f64 {
    crate::states::falling_exp((energy - lowest) * beta)
}

/// Those of one word of spins.
fn randoms(lanes: &mut Lanes) -> Vec<u32> {
    let words = (0..4).flat_map(|_| lanes.words());
    words.flat_map(|word| [word as u32, (word >> 32) as u32]).collect()
}

pub fn logistic_noise(lanes: &mut Lanes) -> Vec<f32> {
    randoms(lanes).into_iter().map(logistic).collect()
}

pub fn exponential_noise(lanes: &mut Lanes) -> Vec<f32> {
    randoms(lanes).into_iter().map(exponential).collect()
}

pub fn normal_noise(lanes: &mut Lanes) -> Vec<f32> {
    let randoms = randoms(lanes);
    (0..64).map(|place| normal_pair(randoms[place & !16], randoms[place | 16])[place / 16 % 2]).collect()
}

pub fn heat_bath<F: Field>(lanes: &mut Lanes, gain: f32, fields: &[F]) -> Vec<bool> {
    let noise = std::iter::repeat_with(|| logistic_noise(lanes)).flatten();
    fields.iter().zip(noise).map(|(field, noise)| field.to_f32() * gain > noise).collect()
}

pub fn quench<F: Field>(fields: &[F], spins: &[u64]) -> Vec<bool> {
    let zero = F::default();
    fields
        .iter()
        .enumerate()
        .map(|(index, &field)| field > zero || (field == zero && bit(spins, index)))
        .collect()
}

pub fn count_differences(a: &[u64], b: &[u64]) -> u64 {
    (0..64 * a.len()).filter(|&index| bit(a, index) != bit(b, index)).count() as u64
}

pub fn bit_count(octets: &[u8], width: usize, column: usize) -> u32 {
    octets.chunks(width).map(|row| row[column].count_ones()).sum()
}

pub fn signed_sum<F: Field>(values: &[F], signs: &[u64]) -> i128 {
    let term =
        |(index, &value): (usize, &F)| i128::from(value.into()) * if bit(signs, index) { 1 } else { -1 };
    values.iter().enumerate().map(term).sum()
}

pub fn mismatches(a: &[u8], a_width: usize, i: usize, b: &[u8], b_width: usize, k: usize) -> u32 {
    a.chunks(a_width).zip(b.chunks(b_width)).map(|(a, b)| (a[i] ^ b[k]).count_ones()).sum()
}

pub fn row_sum(matrix: &Matrix, plus: &[u32], minus: &[u32], column: usize) -> i64 {
    let sum = |rows: &[u32]| rows.iter().map(|&row| matrix.get(row as usize, column)).sum::<i64>();
    sum(plus) - sum(minus)
}

pub fn product<F: Field>(matrix: &Matrix, row: usize, vector: &[F]) -> i64 {
    (0..matrix.columns()).map(|column| matrix.get(row, column) * vector[column].into()).sum()
}

/// Takes each field afresh from the spins that have flipped so far.
pub fn update_in_turn<F: Field>(later: &[[F; 64]], turn: &Turn<F>) -> u64 {
    let Turn { spins: before, total, drive, fields, thresholds } = turn.clone();
    let mut spins = before;
    for index in 0..later.len() {
        let change = |other: usize| i32::from(bit(&[spins], other)) - i32::from(bit(&[before], other));
        let field = fields[index]
            .plus((0..index).map(|other| i64::from(change(other)) * later[other][index].into()).sum());
        let others =
            total + 2 * (0..index).map(change).sum::<i32>() - if bit(&[before], index) { 1 } else { -1 };
        spins = spins & !(1 << index) | u64::from(drive.on(field, others) > thresholds[index]) << index;
    }
    spins
}

/// One of the chains that go abreast, with spins of ±1. Returns Σ σᵢhᵢ afterwards.
pub fn sweep_in_turn(couplings: &Matrix, drive: Drive, thresholds: &[f32], spins: &mut [i32]) -> i64 {
    let field = |spins: &[i32], to: usize| {
        spins.iter().enumerate().map(|(from, &spin)| couplings.get(from, to) * i64::from(spin)).sum::<i64>()
    };
    for index in 0..spins.len() {
        let others = spins.iter().sum::<i32>() - spins[index];
        spins[index] = if drive.on(field(spins, index), others) > thresholds[index] { 1 } else { -1 };
    }
    (0..spins.len()).map(|index| i64::from(spins[index]) * field(spins, index)).sum()
}

/// The spins of one layer of factors after a [`Visitor`]'s visits, with every field summed afresh.
pub fn visit(factors: &Matrix, visitor: &Visitor) -> Vec<u64> {
    let mut spins = visitor.spins.clone();
    for (&site, thresholds) in visitor.sites.iter().zip(&visitor.thresholds) {
        let site = site as usize;
        let row = Vec::from_iter((0..factors.columns()).map(|column| factors.get(site, column)));
        let others = (0..factors.rows()).filter(|&other| other != site);
        let field: i64 =
            others.map(|other| product(factors, other, &row) * if bit(&spins, other) { 1 } else { -1 }).sum();
        let was_up = bit(&spins, site);
        let is_up = visitor.drive.on(field, 0) > thresholds[usize::from(was_up)];
        spins[site / 64] ^= u64::from(is_up != was_up) << (site % 64);
    }
    spins
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let whole = a.len() / 16 * 16;
    let mut sums = vec![0.0; 16];
    (0..whole).for_each(|index| sums[index % 16] += a[index] * b[index]);
    while sums.len() > 1 {
        let upper = sums.split_off(sums.len() / 2);
        sums.iter_mut().zip(upper).for_each(|(sum, other)| *sum += other);
    }
    (whole..a.len()).fold(sums[0], |sum, index| sum + a[index] * b[index])
}

pub fn add_weighted(weights: &[f64], values: &[f64], stride: usize, column: usize, sum: f64) -> f64 {
    weights.iter().enumerate().fold(sum, |sum, (row, weight)| sum + weight * values[row * stride + column])
}

pub fn weighted_rows(matrix: &Matrix, rows: Range<usize>, column: usize, weights: &[f32]) -> f32 {
    rows.fold(0.0, |sum, row| sum + weights[row] * matrix.get(row, column) as f32)
}

pub fn list_bits(words: &[u64], except: &[u64], first: u32) -> Vec<u32> {
    (0..64 * words.len())
        .filter(|&index| bit(words, index) && !bit(except, index))
        .map(|index| first + index as u32)
        .collect()
}

pub fn bath_thresholds(bath: &Bath, lanes: &mut Lanes, choices: u64) -> Vec<i32> {
    let biases = (0..64).map(|spin| usize::from(bit(&[choices], spin)));
    match bath.0 {
        Way::Cold(thresholds) => biases.map(|bias| thresholds[bias]).collect(),
        Way::Noise(spread, all) => biases
            .zip(logistic_noise(lanes))
            .map(|(bias, noise)| all[bias].threshold(spread * noise))
            .collect(),
        Way::Ladders(ladders) => {
            biases.zip(randoms(lanes)).map(|(bias, random)| climb(&ladders[bias], random as i32)).collect()
        }
    }
}

fn climb(ladder: &Ladder, random: i32) -> i32 {
    ladder.lowest + 4 * ladder.rungs().iter().filter(|&&last| rank(random) > last).count() as i32
}

/// For each site of a tile, whether it would be up in each field.
pub fn verdicts(lanes: &mut Lanes, odds: &Odds) -> Vec<[bool; 7]> {
    let (leans_up, limits) = match odds {
        Odds::Symmetric(limits) => (Some(lanes.words()), &limits[..]),
        Odds::Any(limits) => (None, &limits[..]),
    };
    let mut numbers = [0_u64; TILE];
    for digits in 1..=64 {
        let fair = lanes.words();
        for (site, number) in numbers.iter_mut().enumerate() {
            *number |= u64::from(bit(&fair, site)) << (64 - digits);
        }
        let is_open = |number: &u64| limits.iter().any(|limit| (limit ^ number) >> (64 - digits) == 0);
        if digits >= LEAST_DIGITS && digits % 2 == 0 && !numbers.iter().any(is_open) {
            break;
        }
    }
    let verdict = |site: usize, field: usize| match leans_up.map(|fair| bit(&fair, site)) {
        None => numbers[site] < limits[field],
        Some(true) => field >= 3 || numbers[site] < limits[2 - field],
        Some(false) => field > 3 && numbers[site] >= limits[field - 4],
    };
    (0..TILE).map(|site| std::array::from_fn(|field| verdict(site, field))).collect()
}

/// Σ Jσ' over a site's links. The kernels of lattices and of other graphs all decide by it.
pub fn field_from(links: &[Link], spins: &[u64]) -> i32 {
    links.iter().map(|link| if bit(spins, link.site as usize) { link.weight } else { -link.weight }).sum()
}

fn numbers(lines: &[Line]) -> impl Iterator<Item = (usize, i16)> {
    lines.iter().flat_map(|line| line.0).enumerate()
}

pub fn sum_where(values: &[Line], bits: &[Line], wanted: bool) -> i64 {
    let chosen = numbers(values).filter(|&(index, _)| Line::bit(bits, index) == wanted);
    chosen.map(|(_, value)| i64::from(value)).sum()
}

/// The counters afterwards, and the places of those that are at an end.
pub fn step_counters(counters: &[Line], bits: &[Line], rising: bool, top: i16) -> (Vec<i16>, Vec<u32>) {
    let step = |(index, counter)| match counter {
        0 => 0,
        _ if Line::bit(bits, index) == rising => counter + 1,
        _ => counter - 1,
    };
    let stepped: Vec<i16> = numbers(counters).map(step).collect();
    let ends =
        (0..stepped.len() as u32).filter(|&index| [1, top].contains(&stepped[index as usize])).collect();
    (stepped, ends)
}

/// The first numbers, and the sum of the second.
pub fn look_up(pairs: &[[i16; 2]], places: &[Line]) -> (Vec<i16>, i64) {
    let found = || numbers(places).map(|(_, place)| pairs[place as usize]);
    (found().map(|pair| pair[0]).collect(), found().map(|pair| i64::from(pair[1])).sum())
}
