//! Single spins in an order that is left to chance, for several chains on a few small factors.

use hebbflow_kernels::{Field, Line, ShortFactors, Visitor, cold_threshold};
use hebbflow_model::{Layer, Site, SweepOrder};

use super::intake::is_plain;
use super::network::{Network, Walker};
use crate::pairwise::{Blocks, Storage};

/// Each chain reads rows of its own, and longer ones would push one another out of the cache.
const MOST_FACTORS: usize = 256;

/// Whether so many chains can go side by side on these blocks, and gain by it.
pub fn suits(blocks: &Blocks, chains: usize) -> bool {
    let is_short = |&layer: &Layer| {
        let rows = &blocks.rows[layer.index()];
        let intake = Vec::from_iter(blocks.list.iter().filter(|block| block.to == layer));
        matches!(intake[..], [only] if is_plain(only)) && rows.has_short_overlaps()
    };
    chains + 1 >= ShortFactors::TOGETHER
        && blocks.storage == Storage::Factored
        && blocks.mean == 0.0
        && blocks.rows[0].columns() <= MOST_FACTORS
        && Layer::first(blocks.rows.len()).iter().all(is_short)
        && blocks.field_bound() < 1 << 30
}

/// The factors, with the number that each layer's first spin has among them.
pub struct Numbered {
    factors: ShortFactors,
    firsts: Vec<usize>,
}

impl Numbered {
    /// For blocks that it [`suits`].
    pub fn new<F: Field>(network: &Network<F>) -> Numbered {
        let all_rows = &network.blocks().rows;
        let mut factors = ShortFactors::new(all_rows[0].columns(), all_rows.len() as u16);
        let mut firsts = Vec::new();
        let mut next = 0;
        for (layer, rows) in Layer::ALL.into_iter().zip(all_rows) {
            let intake = network.intake(layer);
            let source = intake.plain().expect("only plain intakes go side by side").from;
            let diagonal = Vec::from_iter(intake.diagonal().iter().map(|&own| own.into() as i32));
            factors.add_layer(network.isa, rows, [layer as u16, source as u16], &diagonal);
            firsts.push(next);
            next += rows.rows().next_multiple_of(64);
        }
        Numbered { factors, firsts }
    }

    fn site(&self, number: u32) -> Site {
        let layer = self.firsts.partition_point(|&first| first <= number as usize) - 1;
        Site { layer: Layer::ALL[layer], index: number as usize - self.firsts[layer] }
    }
}

impl<F: Field> Network<'_, F> {
    pub(super) fn update_side_by_side(&self, walkers: &mut [&mut Walker<F>], order: &SweepOrder) {
        let numbered = self.numbered();
        let mut in_sequence = Vec::new();
        for &layer in &order.layers {
            let first = numbered.firsts[layer.index()];
            in_sequence.extend(first as u32..(first + self.blocks().size(layer)) as u32);
        }
        let mut visitors = Vec::new();
        for walker in walkers.iter_mut() {
            let mut sites = in_sequence.clone();
            order.arrange(&mut sites, &mut walker.chain.stream);
            visitors.push(self.visitor(walker, sites));
        }
        // Copies fill the last four, and are thrown away.
        while !visitors.len().is_multiple_of(ShortFactors::TOGETHER) {
            visitors.push(visitors[0].clone());
        }
        numbered.factors.visit(self.isa, visitors.as_chunks_mut().0);
        for (walker, visitor) in walkers.iter_mut().zip(&visitors) {
            take_over(walker, visitor, numbered);
        }
    }

    fn visitor(&self, Walker { chain, messages, .. }: &mut Walker<F>, sites: Vec<u32>) -> Visitor {
        let numbered = self.numbered();
        let mut levels = vec![0.0; sites.len().next_multiple_of(16)];
        self.drives.levels(chain, sites.len(), |turn| numbered.site(sites[turn]), &mut levels);
        let levels = levels[..sites.len()].iter();
        let thresholds = if chain.temperature() == 0.0 {
            levels.map(|&level| [false, true].map(|is_up| cold_threshold(level, is_up))).collect()
        } else {
            levels.map(|&level| [level; 2]).collect()
        };
        let lines =
            messages.iter().flat_map(|overlaps| &overlaps.as_chunks::<32>().0[..numbered.factors.width()]);
        Visitor {
            sites,
            thresholds,
            drive: self.drives.of(chain),
            spins: chain.spins.iter().flat_map(|spins| spins.words()).copied().collect(),
            overlaps: lines.map(|line| Line(line.map(|overlap| overlap.into() as i16))).collect(),
        }
    }
}

/// A spin that has flipped back is not counted. Only random sites can, and those never settle a chain.
fn take_over<F: Field>(walker: &mut Walker<F>, visitor: &Visitor, numbered: &Numbered) {
    for (spins, first) in walker.chain.spins.iter_mut().zip(&numbered.firsts) {
        let after = &visitor.spins[first / 64..][..spins.words().len()];
        let changed =
            spins.words().iter().zip(after).map(|(before, after)| (before ^ after).count_ones() as usize);
        walker.flips += changed.sum::<usize>();
        spins.edit(|words| words.copy_from_slice(after));
    }
    for (overlaps, lines) in walker.messages.iter_mut().zip(visitor.overlaps.chunks(numbered.factors.width()))
    {
        for (overlaps, line) in overlaps.as_chunks_mut::<32>().0.iter_mut().zip(lines) {
            *overlaps = line.0.map(|overlap| F::wrap(overlap.into()));
        }
    }
}
