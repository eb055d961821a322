//! Single steps on couplings that are never built. Each factor x adds x (x·σ) to the fields as it is drawn, and is
//! then forgotten. The fields are the same whole numbers as those of the built couplings.

use std::sync::Arc;

use hebbflow_kernels::{Isa, add_octet_weights, add_signed, octet_differences, quench};
use hebbflow_model::{Chain, Direction, Dynamics, Ensemble, Layer, Rule, Spins, SweepOrder, Walk};
use rayon::prelude::*;

use super::{BAND, Learning, Lesson};
use crate::Dataset;
use crate::pairwise::Block;
use crate::pairwise::weights::{LARGEST_FIELD, common_scale, weight};
use crate::patterns::Binary;

/// So many examples times a layer's spins fit in 32 bits.
const SUMMED_TOGETHER: usize = 1024;
const ONLY_STEPS: &str = "these couplings were made for single steps only";

pub struct Unbuilt {
    pub data: Arc<Dataset>,
    learning: Learning,
    blocks: Vec<Block>,
}

impl Unbuilt {
    /// `None` if the fields of these couplings do not follow from one factor at a time, or if their weights would
    /// depend on how large their entries turn out.
    pub fn new(data: &Arc<Dataset>, learning: Learning) -> Option<Unbuilt> {
        let lesson = Lesson::new(&*data.source, &learning).ok().filter(|_| learning.can_stay_unbuilt())?;
        let mut blocks = lesson.block_list(1);
        blocks.retain(|block| block.strength != 0.0);
        let scale = common_scale(&Vec::from_iter(blocks.iter().map(|block| block.strength)), 0.0);
        let mut largest_field = 0.0;
        for block in &mut blocks {
            block.weight = weight(block.strength, scale);
            let entry = learning.entry_bound(block.from, block.to);
            largest_field += block.strength.abs() * entry * data.size(block.from) as f64;
        }
        let has_room = 2.0 * largest_field / LARGEST_FIELD <= scale;
        has_room.then(|| Unbuilt { data: Arc::clone(data), learning, blocks })
    }

    /// Sums what `add` makes of each of so many parts of the dataset.
    fn sum_parts(&self, parts: usize, states: usize, add: impl Fn(&mut Sums, usize) + Sync) -> Option<Sums> {
        let shares = rayon::current_num_threads().min(parts);
        let of_share = |share: usize| {
            let mut sums = Sums::zeros(&self.learning.sizes, states);
            (share..parts).step_by(shares).for_each(|part| add(&mut sums, part));
            sums
        };
        (0..shares).into_par_iter().map(of_share).reduce_with(Sums::joined)
    }

    fn add_pattern(&self, lesson: &Lesson, pattern: usize, states: &[Vec<Spins>], sums: &mut Sums) {
        let layers = self.data.shape.layers();
        let mut by_layer: Vec<_> = layers.iter().map(|&layer| lesson.factors(layer, pattern)).collect();
        while let Some(factors) = by_layer.iter_mut().map(Iterator::next).collect::<Option<Vec<_>>>() {
            let mut drives = vec![0; layers.len() * states.len()];
            for (state, drives) in states.iter().zip(drives.chunks_mut(layers.len())) {
                for block in &self.blocks {
                    let from = block.from.index();
                    drives[block.to.index()] += block.weight * factors[from].steps_along(&state[from]) as i64;
                }
            }
            for (layer, (factor, sums)) in factors.iter().zip(&mut sums.0).enumerate() {
                sums.add_factor(factor, drives[layer..].iter().step_by(layers.len()).copied());
            }
        }
    }

    /// For factors that are the bits of a dataset. A part is a band of archetypes, or a run of one's examples.
    fn sum_signs(&self, data: &Binary, states: &[Vec<Spins>]) -> Option<Sums> {
        let layers = self.data.shape.layers();
        let patterns = self.data.shape.patterns;
        let masks: Vec<_> = states.iter().map(|state| state.iter().map(Spins::masks).collect()).collect();
        if self.learning.rule == Rule::Storage {
            return self.sum_parts(patterns.div_ceil(BAND), states.len(), |sums, part| {
                let band = part * BAND..patterns.min((part + 1) * BAND);
                let octets = layers.iter().map(|&layer| data.archetype_octets(layer, band.clone()));
                self.add_octets(&Vec::from_iter(octets), band.len(), &masks, sums);
            });
        }
        let runs = Vec::from_iter(data.runs());
        self.sum_parts(patterns * runs.len(), states.len(), |sums, part| {
            let blocks = &runs[part % runs.len()];
            let octets = layers.iter().map(|&layer| data.run_of_blocks(layer, part / runs.len(), blocks));
            self.add_octets(&Vec::from_iter(octets), data.examples_in(blocks), &masks, sums);
        })
    }

    /// `octets` has so many factors of each layer, and `masks` each state's spins as bytes.
    fn add_octets(&self, octets: &[Vec<u8>], factors: usize, masks: &[Vec<Vec<u8>>], sums: &mut Sums) {
        for (state, masks) in masks.iter().enumerate() {
            let overlaps: Vec<_> =
                octets.iter().zip(masks).map(|(octets, masks)| overlaps(octets, masks, factors)).collect();
            for block in &self.blocks {
                let to = block.to.index();
                let fields = &mut sums.0[to].fields[state][..self.data.size(block.to)];
                let parts = octets[to].chunks(SUMMED_TOGETHER / 8 * fields.len());
                for (octets, overlaps) in parts.zip(overlaps[block.from.index()].chunks(SUMMED_TOGETHER)) {
                    add_weighted_examples(octets, overlaps, block.weight, fields);
                }
            }
        }
        sums.0.iter_mut().for_each(|layer| layer.sign_factors += factors as i64);
    }
}

/// η·σ for each of so many examples, padded with zeros to whole octets.
fn overlaps(octets: &[u8], masks: &[u8], examples: usize) -> Vec<i32> {
    let size = masks.len();
    let differences = octets.chunks_exact(size).flat_map(|row| octet_differences(Isa::active(), row, masks));
    let mut overlaps: Vec<_> = differences.map(|count| size as i32 - 2 * count as i32).collect();
    overlaps[examples..].fill(0);
    overlaps
}

/// Adds `weight` × Σ_a η^a × `overlaps[a]`, which is twice the overlaps of the examples that are up, less all of them.
fn add_weighted_examples(octets: &[u8], overlaps: &[i32], weight: i64, fields: &mut [i64]) {
    let mut ups = vec![0; fields.len()];
    for (row, &eight) in octets.chunks_exact(fields.len()).zip(overlaps.as_chunks().0) {
        add_octet_weights(Isa::active(), row, eight, &mut ups);
    }
    let total: i64 = overlaps.iter().map(|&overlap| i64::from(overlap)).sum();
    for (field, up) in fields.iter_mut().zip(ups) {
        *field += weight * (2 * i64::from(up) - total);
    }
}

/// By layer.
struct Sums(Vec<LayerSums>);

struct LayerSums {
    /// By state, in whole words, with the diagonal left in.
    fields: Vec<Vec<i64>>,
    /// Σ x_i² is this number, plus the spin's entry in `squares`.
    sign_factors: i64,
    squares: Vec<i64>,
}

impl Sums {
    fn zeros(sizes: &[usize], states: usize) -> Sums {
        let of_layer = |&size: &usize| LayerSums {
            fields: vec![vec![0; size.next_multiple_of(64)]; states],
            sign_factors: 0,
            squares: vec![0; size],
        };
        Sums(sizes.iter().map(of_layer).collect())
    }

    fn joined(mut self, other: Sums) -> Sums {
        for (own, other) in self.0.iter_mut().zip(other.0) {
            own.sign_factors += other.sign_factors;
            let parts = other.fields.iter().flatten().chain(&other.squares);
            own.fields
                .iter_mut()
                .flatten()
                .chain(&mut own.squares)
                .zip(parts)
                .for_each(|(sum, part)| *sum += part);
        }
        self
    }
}

impl LayerSums {
    /// Adds a multiple of a factor to each state's fields.
    fn add_factor(&mut self, factor: &Direction, multiples: impl Iterator<Item = i64>) {
        let terms = self.fields.iter_mut().zip(multiples);
        if let Direction::Signs(signs) = factor {
            self.sign_factors += 1;
            return terms
                .for_each(|(fields, multiple)| add_signed(Isa::active(), signs.words(), multiple, fields));
        }
        let steps = factor.steps();
        Isa::active().run(
            #[inline(always)]
            || {
                for (square, &step) in self.squares.iter_mut().zip(&steps) {
                    *square += i64::from(step) * i64::from(step);
                }
                for (fields, multiple) in terms {
                    for (field, &step) in fields.iter_mut().zip(&steps) {
                        *field += multiple * i64::from(step);
                    }
                }
            },
        );
    }

    /// Aligns a state's spins with their fields. `within` is the weight of the layer's block with itself.
    fn update(&mut self, state: usize, within: i64, spins: &mut Spins) {
        let fields = &mut self.fields[state];
        for ((field, square), sign) in fields.iter_mut().zip(&self.squares).zip(spins.signs()) {
            *field -= within * (self.sign_factors + square) * i64::from(sign);
        }
        spins.edit(|words| quench(Isa::active(), fields, words));
    }
}

impl Dynamics for Unbuilt {
    fn step_at_once(&self, states: &[Vec<Spins>]) -> Option<Vec<Vec<Spins>>> {
        let lesson = Lesson::new(&*self.data.source, &self.learning).ok()?;
        let patterns = self.data.shape.patterns;
        let mut sums = match self.data.source.as_binary().filter(|_| self.learning.has_sign_factors()) {
            Some(data) => self.sum_signs(data, states),
            None => self.sum_parts(patterns, states.len(), |sums, pattern| {
                self.add_pattern(&lesson, pattern, states, sums)
            }),
        }?;
        let mut states = states.to_vec();
        for (layer, sums) in Layer::ALL.into_iter().zip(&mut sums.0) {
            let within = self.blocks.iter().find(|block| (block.from, block.to) == (layer, layer));
            for (index, state) in states.iter_mut().enumerate() {
                sums.update(index, within.map_or(0, |block| block.weight), &mut state[layer.index()]);
            }
        }
        Some(states)
    }

    fn ensemble<'a>(&'a self, _: &SweepOrder, _: Vec<Chain>) -> Result<Box<dyn Ensemble + 'a>, String> {
        Err(ONLY_STEPS.to_owned())
    }

    fn walk(&self, _: f64, _: Option<Layer>) -> Result<Box<dyn Walk + '_>, String> {
        Err(ONLY_STEPS.to_owned())
    }

    fn has_flip_symmetry(&self) -> bool {
        true
    }
}
