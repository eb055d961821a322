//! The spins of several chains on one graph, with a chain in each lane of a vector. Every bond is then read once for all.

use std::ops::Range;

use hebbflow_kernels::{Bath, Isa, Neighbours, Stretch, transpose_rows};
use hebbflow_model::Spins;

/// Lanes that no chain uses mean nothing.
pub struct GraphLanes<'a, const CHAINS: usize> {
    pub graph: &'a Neighbours,
    /// As [`Neighbours::update`] holds them.
    spins: Vec<[i8; CHAINS]>,
    /// For each chain, the thresholds of a few words.
    drawn: Box<[[[i32; 64]; Bath::STRETCH]; CHAINS]>,
    /// Of one word, site by site.
    thresholds: Box<[[i32; CHAINS]; 64]>,
}

impl<'a, const CHAINS: usize> GraphLanes<'a, CHAINS> {
    /// Every spin is down.
    pub fn new(graph: &'a Neighbours) -> Self {
        GraphLanes {
            graph,
            spins: vec![[0; CHAINS]; graph.sites()],
            drawn: Box::new([[[0; 64]; Bath::STRETCH]; CHAINS]),
            thresholds: Box::new([[0; CHAINS]; 64]),
        }
    }

    pub fn set_spins(&mut self, lane: usize, spins: &Spins) {
        for (of_site, mask) in self.spins.iter_mut().zip(spins.masks()) {
            of_site[lane] = mask as i8;
        }
    }

    /// The words of a sweep, in stretches whose thresholds are drawn together.
    pub fn stretches(&self) -> impl Iterator<Item = Range<usize>> + use<CHAINS> {
        let words = self.graph.sites().div_ceil(64);
        (0..words).step_by(Bath::STRETCH).map(move |first| first..words.min(first + Bath::STRETCH))
    }

    /// Room for one chain's, on one of the [`Self::stretches`].
    #[inline]
    pub fn thresholds_mut(&mut self, lane: usize, words: &Range<usize>) -> &mut [[i32; 64]] {
        &mut self.drawn[lane][..words.len()]
    }

    /// Of the sites from 64·`word` on, once the thresholds of their stretch are there.
    #[inline]
    pub fn update(&mut self, word: usize) -> Stretch<CHAINS> {
        let isa = Isa::active();
        let rows = self.drawn.each_ref().map(|words| &words[word % Bath::STRETCH]);
        transpose_rows(isa, &rows, &mut self.thresholds);
        self.graph.update(isa, word, &self.thresholds, &mut self.spins)
    }
}
