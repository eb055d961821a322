//! Hebbian couplings in which each bond is cut with probability d, and else divided by 1 − d.

mod graph;
mod kept;

use hebbflow_model::{Effort, Layer, Origin};

use self::graph::Graph;
use self::kept::{Kept, excess_bits, without_bits};
use super::{Learning, Lesson};
use crate::pairwise::weights::{common_scale, weight};
use crate::pairwise::{Blocks, Edge};
use crate::{Couplings, Dataset};

/// From this d on, a list of edges is smaller than a matrix, and about as quick to sweep.
const SPARSE_FROM: f64 = 0.9;
/// An edge has 31 bits for the strongest bond, and the weakest must keep four digits.
const WIDEST_SPREAD: f64 = 1e4;
/// So many examples fill a word, and are quicker to compare as bits than as factors.
const MANY_EXAMPLES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dilution {
    /// d, the share of the bonds that are cut, below 1.
    pub cut: f64,
    /// Whether both directions of a bond are cut together.
    pub is_symmetric: bool,
}

impl Dilution {
    fn kept(self) -> f64 {
        1.0 - self.cut
    }

    fn is_sparse(self) -> bool {
        self.cut >= SPARSE_FROM
    }

    /// The error says why such couplings cannot be held.
    pub fn check(self, learning: &Learning) -> Result<(), String> {
        if self.is_sparse() && learning.spread() > WIDEST_SPREAD {
            return Err(format!(
                "from a dilution of {SPARSE_FROM} on, the strongest bonds may be at most {WIDEST_SPREAD} times the weakest; raise the weakest `g`, or make it 0"
            ));
        }
        Ok(())
    }

    /// `origin` decides which bonds are cut. The error says what the dataset lacks.
    pub fn learn(self, data: &Dataset, learning: &Learning, origin: Origin) -> Result<Couplings, String> {
        let lesson = Lesson::new(&*data.source, learning)?;
        let sizes = &learning.sizes;
        let graph = Graph::new(sizes, self, origin);
        let mut all = Vec::new();
        if let Some(binary) = data.source.as_binary().filter(|_| self.streams_examples(learning)) {
            for block in lesson.block_list(1) {
                all.push(Kept::of_examples(binary, &block, graph.targets(block.from, block.to)));
            }
        } else {
            let whole = if self.needs_factors(learning) { lesson.factored() } else { lesson.blocks() };
            for block in &whole.list {
                all.push(Kept::of_block(&whole, block, graph.targets(block.from, block.to)));
            }
        }
        for kept in &mut all {
            kept.strength /= self.kept();
        }
        if self.is_sparse() {
            return Ok(as_edges(sizes, all));
        }
        let pieces = all.into_iter().map(|kept| {
            let width = sizes[kept.to.index()];
            kept.into_piece(width)
        });
        super::couplings_of(Blocks::of_pieces(sizes, pieces.collect()))
    }

    fn streams_examples(self, learning: &Learning) -> bool {
        self.is_sparse() && learning.is_counted() && learning.examples() >= MANY_EXAMPLES
    }

    /// Sparse couplings never pass through a whole matrix, unless they are dreamt.
    fn needs_factors(self, learning: &Learning) -> bool {
        self.is_sparse() && learning.dreaming == 0.0
    }

    /// How many are kept, counting each direction.
    fn bonds(self, learning: &Learning) -> f64 {
        self.kept() * ordered_pairs(learning)
    }

    pub fn effort(self, learning: &Learning) -> Effort {
        let spins: usize = learning.sizes.iter().sum();
        if self.is_sparse() {
            crate::pairwise::effort_on_edges(&learning.sizes, self.bonds(learning) / spins as f64)
        } else {
            crate::pairwise::effort(spins, ordered_pairs(learning) / spins as f64)
        }
    }

    /// Roughly the seconds and the peak bytes of building.
    pub fn cost(self, learning: &Learning) -> (f64, f64) {
        let spins = learning.sizes.iter().sum::<usize>() as f64;
        let factors = (learning.patterns.count * learning.repeats()) as f64;
        let (seconds, bytes, seconds_of_a_bond) = if self.streams_examples(learning) {
            (spins * factors * 2e-10, spins * 720.0, factors * 2e-11)
        } else if self.needs_factors(learning) || learning.factors().is_some() {
            let (seconds, bytes) = learning.cost_of_factors();
            (seconds, bytes, factors * 1e-10)
        } else {
            let (seconds, bytes) = learning.cost();
            (seconds, bytes, 0.0)
        };
        let bonds = self.bonds(learning);
        let (own_seconds, own_bytes) = if self.is_sparse() {
            (bonds * 3e-8, bonds * 28.0)
        } else {
            (bonds * 1e-8, bonds * 8.0 + ordered_pairs(learning) * 4.0)
        };
        (seconds + spins * 2e-6 + bonds * seconds_of_a_bond + own_seconds, bytes + spins * 100.0 + own_bytes)
    }
}

/// Of spins that Hebb's rule joins.
pub(super) fn ordered_pairs(learning: &Learning) -> f64 {
    let size = |layer: Layer| learning.sizes[layer.index()] as f64;
    learning.strengths.iter().map(|&(a, b, _)| size(a) * size(b) * if a == b { 1.0 } else { 2.0 }).sum()
}

fn as_edges(sizes: &[usize], mut all: Vec<Kept>) -> Couplings {
    let scale = common_scale(&Vec::from_iter(all.iter().map(|kept| kept.strength)), 0.0);
    let largest = all.iter().map(|kept| {
        u128::from(weight(kept.strength, scale).unsigned_abs()) * u128::from(kept.largest_entry())
    });
    let bits = excess_bits(largest.max().unwrap_or(0));

    // In this order the edges of one or two layers come out sorted.
    all.sort_by_key(|kept| (kept.from, kept.to));
    let mut edges = Vec::with_capacity(all.iter().flat_map(|kept| &kept.targets).map(Vec::len).sum());
    for kept in all {
        let [first_source, first_target] =
            [kept.from, kept.to].map(|layer| sizes[..layer.index()].iter().sum::<usize>() as u32);
        let weight = i128::from(weight(kept.strength, scale));
        for (from, (targets, entries)) in (first_source..).zip(kept.targets.into_iter().zip(kept.entries)) {
            for (target, entry) in targets.into_iter().zip(entries) {
                let steps = without_bits(weight * i128::from(entry), bits);
                edges.push(Edge { from, to: first_target + target, steps });
            }
        }
    }
    Couplings::of_edges(sizes.to_vec(), &edges, scale * libm::exp2(bits.into()))
}
