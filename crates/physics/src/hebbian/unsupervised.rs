//! The unsupervised rule as a dense matrix, from examples that are streamed.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hebbflow_kernels::{Isa, Matrix, count_mismatches};
use hebbflow_model::{Examples, Layer};
use rayon::prelude::*;

use crate::System;
use crate::pairwise::{Blocks, DensePiece, FactorLink, Storage};
use crate::patterns::{BLOCK, Binary, Source, add_counts};

/// Dense blocks, learnt from the same examples up to another M.
#[derive(Clone, Copy)]
pub struct Earlier<'a> {
    pub data: &'a Binary,
    blocks: &'a Blocks,
}

impl<'a> Earlier<'a> {
    pub fn of(system: &'a System) -> Option<Earlier<'a>> {
        let data = system.dataset()?.source.as_binary().filter(|data| data.is_drawn())?;
        let blocks = system.couplings.blocks().filter(|blocks| blocks.storage == Storage::Dense)?;
        Some(Earlier { data, blocks })
    }

    fn entries(&self, [from, to]: [Layer; 2]) -> Option<(&'a Binary, Vec<i32>)> {
        Some((self.data, self.blocks.dense_entries(self.blocks.block(from, to)?)))
    }
}

/// Σ G Σ_a η_i η̄_k between two layers, which for each weight is the number of examples less twice those that differ.
pub fn dense_piece(
    data: &Binary,
    layers: [Layer; 2],
    links: &[FactorLink],
    strength: f64,
    earlier: Option<Earlier>,
) -> DensePiece {
    let [size, width] = layers.map(|layer| data.shape().size(layer));
    let (longer, first, sign, mut entries) = match earlier.and_then(|earlier| earlier.entries(layers)) {
        Some((known, entries)) if known.per_pattern() > data.per_pattern() => {
            (known, data.per_pattern(), -1, entries)
        }
        Some((known, entries)) => (data, known.per_pattern(), 1, entries),
        None => (data, 0, 1, vec![0; size * width]),
    };
    for weight in links.iter().map(|link| link.weight).collect::<BTreeSet<_>>() {
        let pairs: Vec<_> =
            links.iter().filter(|link| link.weight == weight).map(|link| [link.from, link.to]).collect();
        let examples = (pairs.len() * (longer.per_pattern() - first)) as i64;
        let comparison = Comparison { data: longer, layers, pairs: &pairs, first };
        for (entry, different) in entries.iter_mut().zip(comparison.mismatches()) {
            *entry += sign * weight * (examples - 2 * i64::from(different)) as i32;
        }
    }
    if layers[0] == layers[1] {
        entries.iter_mut().step_by(size + 1).for_each(|diagonal| *diagonal = 0);
    }
    DensePiece { from: layers[0], to: layers[1], entries: Matrix::from_rows(width, &entries), strength }
}

/// The examples from `first` on, of pairs of patterns in two layers. A unit of work is one block of one pair.
struct Comparison<'a> {
    data: &'a Binary,
    layers: [Layer; 2],
    pairs: &'a [[usize; 2]],
    first: usize,
}

impl Comparison<'_> {
    fn blocks_of_a_pair(&self) -> usize {
        self.data.blocks() - self.first / BLOCK
    }

    fn block(&self, unit: usize) -> usize {
        self.first / BLOCK + unit % self.blocks_of_a_pair()
    }

    /// Some units as runs of at most `longest` blocks, each with the number of its pair.
    fn runs(&self, mut units: Range<usize>, longest: usize) -> Vec<(usize, Range<usize>)> {
        let mut runs = Vec::new();
        while !units.is_empty() {
            let first = self.block(units.start);
            let length = units.len().min(longest).min(self.data.blocks() - first);
            runs.push((units.start / self.blocks_of_a_pair(), first..first + length));
            units.start += length;
        }
        runs
    }

    /// Puts one side's examples of some units into `octets`, with a thread for each `least_units` at most.
    fn load(&self, side: usize, units: Range<usize>, least_units: usize, octets: &mut Vec<u8>) {
        let layer = self.layers[side];
        let runs = self.runs(units, least_units);
        octets.resize(runs.iter().map(|(_, blocks)| self.data.block_bytes(layer, blocks)).sum(), 0);
        let mut rest = &mut octets[..];
        let parts: Vec<_> = runs
            .iter()
            .filter_map(|run| Some((run, rest.split_off_mut(..self.data.block_bytes(layer, &run.1))?)))
            .collect();
        parts.into_par_iter().with_min_len(least_units.div_ceil(self.blocks_of_a_pair())).for_each(
            |((pair, blocks), part)| {
                self.data.write_blocks(layer, self.pairs[*pair][side], blocks, part);
                clear_examples(
                    part,
                    self.data.shape().size(layer),
                    self.first.saturating_sub(blocks.start * BLOCK),
                );
            },
        );
    }

    /// For each pair of spins, in how many examples they differ.
    ///
    /// It streams as many examples at a time as stay in cache. Threads share out the examples if each can have a
    /// copy of the counts, and else the rows of the counts.
    fn mismatches(&self) -> Vec<u32> {
        let [size, width] = self.layers.map(|layer| self.data.shape().size(layer));
        let rows_in_block = self.data.examples_in(&(0..1)).div_ceil(8);
        let units = self.pairs.len() * self.blocks_of_a_pair();
        let together = ((3 << 16) / size.max(width)).max(256) / rows_in_block;
        let groups = units.div_ceil(together);
        let is_small = size * width <= 1 << 18;
        let shares = if is_small { rayon::current_num_threads().min(groups) } else { 1 };
        let least_units = if is_small { together } else { together.div_ceil(rayon::current_num_threads()) };
        let band = if is_small { size } else { 256 };
        let has_one_side = self.layers[0] == self.layers[1] && self.pairs.iter().all(|[from, to]| from == to);

        let next = AtomicUsize::new(0);
        let share = |_| {
            let mut counts = vec![0; size * width];
            let mut sides = vec![Vec::new(); if has_one_side { 1 } else { 2 }];
            for group in
                std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&group| group < groups)
            {
                for (side, octets) in sides.iter_mut().enumerate() {
                    let own = group * together..units.min((group + 1) * together);
                    self.load(side, own, least_units, octets);
                }
                counts.par_chunks_mut(band * width).enumerate().for_each(|(index, counts)| {
                    let rows = index * band..index * band + counts.len() / width;
                    count_mismatches(
                        Isa::active(),
                        &sides[0],
                        size,
                        rows,
                        &sides[sides.len() - 1],
                        width,
                        counts,
                    );
                });
            }
            counts
        };
        let all = (0..shares).into_par_iter().map(share).reduce_with(|mut sums, counts| {
            add_counts(&mut sums, &counts);
            sums
        });
        all.unwrap_or_default()
    }
}

/// The first `count` become the same in every spin, and so add no mismatch.
fn clear_examples(octets: &mut [u8], size: usize, count: usize) {
    let (whole, rest) = octets.split_at_mut(count / 8 * size);
    whole.fill(0);
    rest.iter_mut().take(size).for_each(|byte| *byte &= 0xff << (count % 8));
}
