//! The whole numbers of the bonds that are kept, without those of the others.

use std::ops::Range;

use hebbflow_kernels::{Isa, Matrix, count_differences};
use hebbflow_model::Layer;
use rayon::prelude::*;

use super::graph::Targets;
use crate::pairwise::{Block, Blocks, DensePiece, FactorLink, Storage};
use crate::patterns::{Binary, Source};

/// The bonds of one block that are kept.
pub struct Kept {
    pub from: Layer,
    pub to: Layer,
    /// What one of the entries is worth.
    pub strength: f64,
    pub targets: Targets,
    /// One for each target.
    pub entries: Vec<Vec<i32>>,
}

/// How many low bits numbers up to `largest` must lose to fit in an `i32`.
pub fn excess_bits(largest: u128) -> u32 {
    if largest <= i32::MAX as u128 { 0 } else { largest.ilog2() - 29 }
}

/// Rounds both signs alike.
pub fn without_bits(value: i128, bits: u32) -> i32 {
    (value.signum() * ((value.abs() + (1 << bits >> 1)) >> bits)) as i32
}

fn largest_entry(matrix: &Matrix) -> u128 {
    let row = |row: usize| (0..matrix.columns()).map(move |column| matrix.get(row, column).unsigned_abs());
    (0..matrix.rows()).flat_map(row).max().unwrap_or(0).into()
}

impl Kept {
    /// From dense couplings or from factors. Only sums of very many examples need to be rounded.
    pub fn of_block(blocks: &Blocks, block: &Block, targets: Targets) -> Kept {
        let bits = match blocks.storage {
            Storage::Dense => 0,
            Storage::Factored => {
                let [from, to] =
                    [block.from, block.to].map(|layer| largest_entry(&blocks.rows[layer.index()]));
                excess_bits(from * to * blocks.terms(block))
            }
        };
        let of_spin = |(spin, own): (usize, &Vec<u32>)| {
            let entries = blocks.entries_from(block, spin, own);
            entries.iter().map(|&entry| without_bits(entry.into(), bits)).collect()
        };
        let entries = targets.par_iter().with_min_len(64).enumerate().map(of_spin).collect();
        let strength = block.strength * libm::exp2(bits.into());
        Kept { from: block.from, to: block.to, strength, targets, entries }
    }

    /// Σ G Σ_a η_i η̄_k, from examples that are streamed. The block's links are between patterns.
    pub fn of_examples(data: &Binary, block: &Block, targets: Targets) -> Kept {
        let identity = (0..data.shape().patterns).map(|mu| FactorLink { from: mu, to: mu, weight: 1 });
        let mut entries: Vec<_> = targets.iter().map(|own| vec![0; own.len()]).collect();
        for link in block.links.clone().unwrap_or_else(|| identity.collect()) {
            for blocks in data.runs() {
                let sources = ExampleBits::new(data, block.from, link.from, &blocks);
                let is_same = (block.from, link.from) == (block.to, link.to);
                let other = (!is_same).then(|| ExampleBits::new(data, block.to, link.to, &blocks));
                let receivers = other.as_ref().unwrap_or(&sources);
                entries.par_iter_mut().zip(&targets).with_min_len(64).enumerate().for_each(
                    |(spin, (entries, own))| {
                        for (entry, &target) in entries.iter_mut().zip(own) {
                            *entry += link.weight * sources.product(spin, receivers, target as usize);
                        }
                    },
                );
            }
        }
        Kept { from: block.from, to: block.to, strength: block.strength, targets, entries }
    }

    /// In size.
    pub fn largest_entry(&self) -> u32 {
        self.entries.iter().flatten().map(|entry| entry.unsigned_abs()).max().unwrap_or(0)
    }

    /// With zeros for the bonds that are cut.
    pub fn into_piece(self, width: usize) -> DensePiece {
        let mut matrix = Matrix::zeros(self.targets.len(), width, self.largest_entry());
        let mut row = vec![0; width];
        for (spin, (targets, entries)) in self.targets.into_iter().zip(self.entries).enumerate() {
            row.fill(0);
            for (target, entry) in targets.into_iter().zip(entries) {
                row[target as usize] = entry;
            }
            matrix.set(spin, 0, row.iter().copied());
        }
        DensePiece { from: self.from, to: self.to, entries: matrix, strength: self.strength }
    }
}

/// Some blocks of a pattern's examples, with each spin's bits side by side.
struct ExampleBits {
    examples: usize,
    words: Vec<u64>,
}

impl ExampleBits {
    fn new(data: &Binary, layer: Layer, pattern: usize, blocks: &Range<usize>) -> ExampleBits {
        let size = data.shape().size(layer);
        let examples = data.examples_in(blocks);
        let length = examples.div_ceil(64);
        let mut words = vec![0; size * length];
        for (word, rows) in data.run_of_blocks(layer, pattern, blocks).chunks(8 * size).enumerate() {
            for (spin, own) in words.chunks_exact_mut(length).enumerate() {
                let bytes = rows[spin..].iter().step_by(size).rev();
                own[word] = bytes.fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            }
        }
        ExampleBits { examples, words }
    }

    fn of_spin(&self, spin: usize) -> &[u64] {
        let length = self.examples.div_ceil(64);
        &self.words[spin * length..][..length]
    }

    /// Σ_a η_i η̄_k.
    fn product(&self, spin: usize, other: &ExampleBits, other_spin: usize) -> i32 {
        let different = count_differences(Isa::active(), self.of_spin(spin), other.of_spin(other_spin));
        self.examples as i32 - 2 * different as i32
    }
}
