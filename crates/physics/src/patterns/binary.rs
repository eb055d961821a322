//! Archetypes of ±1 and their examples, held as bits.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use hebbflow_kernels::{Isa, add_bit_counts, pack_octets, unpack_octets};
use hebbflow_model::{Direction, Examples, Layer, Origin, Patterns, Quality, Spins};
use rayon::prelude::*;

use super::copies::{BLOCK, BLOCKS_OF_A_RUN, Copies, Noise, keep_examples};
use super::given::{Given, SignRows};
use super::{Drawing, Shape, Source};

/// One archetype and its examples, in memory. A row of `octets` holds eight examples, a byte per spin and a
/// set bit for +1; bits past the last example are clear.
pub struct HeldPattern {
    pub archetype: Spins,
    pub octets: Vec<u8>,
}

fn unpack(octets: &[u8], size: usize, example: usize) -> Spins {
    Spins::from_words(size, unpack_octets(Isa::active(), &octets[example / 8 * size..][..size], example % 8))
}

/// Archetypes and their examples.
pub struct Binary {
    shape: Shape,
    content: Content,
}

enum Content {
    Random(Random),
    /// By layer.
    Given(Vec<Given>),
}

/// Unless they are held, patterns are drawn again whenever they are read.
struct Random {
    drawing: Drawing,
    /// r, by layer.
    qualities: Vec<f64>,
    /// By layer.
    noises: Vec<Arc<Noise>>,
    /// By layer, after [`Binary::keep_archetypes`].
    archetypes: Vec<OnceLock<Vec<Spins>>>,
    /// By layer, then by pattern.
    held: Option<Vec<Vec<HeldPattern>>>,
}

impl Random {
    fn held(&self, layer: Layer, pattern: usize) -> Option<&HeldPattern> {
        Some(&self.held.as_ref()?[layer.index()][pattern])
    }

    fn copies(&self, layer: Layer, pattern: usize, size: usize) -> Copies<'_> {
        let archetype = self.drawing.archetype(layer, pattern, size).masks();
        Copies { noise: &self.noises[layer.index()], origin: self.drawing.origin, layer, pattern, archetype }
    }
}

impl Binary {
    /// With each layer's r.
    pub fn drawn(shape: Shape, qualities: Vec<f64>, drawing: Drawing) -> Binary {
        let noises = qualities.iter().map(|&quality| Noise::of(quality)).collect();
        let archetypes = vec![OnceLock::new(); shape.sizes.len()];
        Binary {
            shape,
            content: Content::Random(Random { drawing, qualities, noises, archetypes, held: None }),
        }
    }

    /// From each layer's examples. An archetype is their majority, and r and R are measured.
    pub fn observed(shape: Shape, layers: Vec<SignRows>) -> Binary {
        let layers = layers.into_iter().map(|rows| Given::new(rows, shape.examples)).collect();
        Binary { shape, content: Content::Given(layers) }
    }

    /// With the patterns that it would draw, by layer.
    pub fn holding(mut self, patterns: Vec<Vec<HeldPattern>>) -> Binary {
        if let Content::Random(random) = &mut self.content {
            random.held = Some(patterns);
        }
        self
    }

    fn as_drawn(&self) -> Option<&Random> {
        match &self.content {
            Content::Random(random) if random.held.is_none() => Some(random),
            Content::Random(_) | Content::Given(_) => None,
        }
    }

    /// Whether it is drawn whenever it is read, and so takes no memory.
    pub fn is_drawn(&self) -> bool {
        self.as_drawn().is_some()
    }

    /// Whether one's examples extend the other's.
    pub fn differs_only_in_examples(&self, other: &Binary) -> bool {
        let Some((own, others)) = self.as_drawn().zip(other.as_drawn()) else { return false };
        (own.drawing, &own.qualities) == (others.drawing, &others.qualities)
            && Shape { examples: other.shape.examples, ..self.shape.clone() } == other.shape
    }

    pub fn signs(&self, layer: Layer, pattern: usize) -> Spins {
        match &self.content {
            Content::Given(given) => given[layer.index()].archetypes[pattern].clone(),
            Content::Random(random) => {
                match (random.held(layer, pattern), random.archetypes[layer.index()].get()) {
                    (Some(held), _) => held.archetype.clone(),
                    (None, Some(kept)) => kept[pattern].clone(),
                    (None, None) => random.drawing.archetype(layer, pattern, self.shape.size(layer)),
                }
            }
        }
    }

    /// The [`Self::signs`] of eight patterns, or of as many as there are before `end`.
    fn eight_signs(&self, layer: Layer, first: usize, end: usize) -> Vec<Spins> {
        let patterns = first..end.min(first + 8);
        match self.as_drawn().filter(|random| random.archetypes[layer.index()].get().is_none()) {
            Some(random) => random.drawing.archetypes(layer, patterns, self.shape.size(layer)),
            None => patterns.map(|pattern| self.signs(layer, pattern)).collect(),
        }
    }

    /// Draws a layer's archetypes once and for all, for a model that holds far more than their bits anyway.
    pub(crate) fn keep_archetypes(&self, layer: Layer) {
        let Some(random) = self.as_drawn() else { return };
        let count = self.shape.patterns;
        let firsts = (0..count).into_par_iter().step_by(8);
        let eights: Vec<_> = firsts.map(|first| self.eight_signs(layer, first, count)).collect();
        random.archetypes[layer.index()].get_or_init(|| eights.into_iter().flatten().collect());
    }

    /// Some archetypes, laid out like the examples of a [`HeldPattern`].
    pub(crate) fn archetype_octets(&self, layer: Layer, patterns: Range<usize>) -> Vec<u8> {
        let size = self.shape.size(layer);
        let mut octets = vec![0; patterns.len().div_ceil(8) * size];
        octets.par_chunks_mut(size).enumerate().for_each(|(index, row)| {
            let eight = self.eight_signs(layer, patterns.start + 8 * index, patterns.end);
            pack_octets(Isa::active(), &Vec::from_iter(eight.iter().map(|signs| signs.words())), row);
        });
        octets
    }

    pub fn blocks(&self) -> usize {
        self.shape.examples.div_ceil(BLOCK)
    }

    /// All blocks, in the runs that are best read together.
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let blocks = self.blocks();
        (0..blocks).step_by(BLOCKS_OF_A_RUN).map(move |first| first..blocks.min(first + BLOCKS_OF_A_RUN))
    }

    /// The examples in some blocks.
    pub fn examples_in(&self, blocks: &Range<usize>) -> usize {
        self.shape.examples.min(blocks.end * BLOCK) - blocks.start * BLOCK
    }

    /// The bytes in some blocks of a layer's examples.
    pub fn block_bytes(&self, layer: Layer, blocks: &Range<usize>) -> usize {
        self.examples_in(blocks).div_ceil(8) * self.shape.size(layer)
    }

    /// One block of examples, laid out as in [`HeldPattern`]. A larger M extends the examples of a smaller.
    pub fn block(&self, layer: Layer, pattern: usize, block: usize) -> Vec<u8> {
        self.run_of_blocks(layer, pattern, &(block..block + 1))
    }

    /// The same for several.
    pub fn run_of_blocks(&self, layer: Layer, pattern: usize, blocks: &Range<usize>) -> Vec<u8> {
        let mut octets = vec![0; self.block_bytes(layer, blocks)];
        self.write_blocks(layer, pattern, blocks, &mut octets);
        octets
    }

    /// The same, into [`Self::block_bytes`] bytes.
    pub fn write_blocks(&self, layer: Layer, pattern: usize, blocks: &Range<usize>, octets: &mut [u8]) {
        let size = self.shape.size(layer);
        let first = blocks.start * BLOCK;
        match &self.content {
            Content::Given(given) => given[layer.index()].write(pattern, first, octets),
            Content::Random(random) => match random.held(layer, pattern) {
                Some(held) => octets.copy_from_slice(&held.octets[first / 8 * size..][..octets.len()]),
                None => {
                    random.copies(layer, pattern, size).write(blocks.start, octets);
                    keep_examples(octets, size, self.examples_in(blocks));
                }
            },
        }
    }

    /// Σ_a η^a for each spin.
    fn sums(&self, layer: Layer, pattern: usize) -> Vec<i32> {
        let size = self.shape.size(layer);
        let examples = self.shape.examples as i32;
        let ups = match &self.content {
            Content::Given(given) => given[layer.index()].ups(pattern),
            Content::Random(random) => match random.held(layer, pattern) {
                Some(held) => {
                    let mut ups = vec![0; size];
                    add_bit_counts(Isa::active(), &held.octets, &mut ups);
                    ups
                }
                None => random.copies(layer, pattern, size).ups(self.shape.examples),
            },
        };
        ups.into_iter().map(|ups| 2 * ups as i32 - examples).collect()
    }
}

impl Patterns for Binary {
    fn count(&self) -> usize {
        self.shape.patterns
    }

    fn archetype(&self, layer: Layer, pattern: usize) -> Direction {
        Direction::Signs(self.signs(layer, pattern))
    }

    fn examples(&self) -> Option<&dyn Examples> {
        Some(self)
    }
}

impl Source for Binary {
    fn shape(&self) -> &Shape {
        &self.shape
    }

    fn as_binary(&self) -> Option<&Binary> {
        Some(self)
    }
}

impl Examples for Binary {
    fn per_pattern(&self) -> usize {
        self.shape.examples
    }

    fn example(&self, layer: Layer, pattern: usize, example: usize) -> Direction {
        if let Content::Given(given) = &self.content {
            return Direction::Signs(given[layer.index()].example(pattern, example).clone());
        }
        let octets = self.block(layer, pattern, example / BLOCK);
        Direction::Signs(unpack(&octets, self.shape.size(layer), example % BLOCK))
    }

    fn trained(&self, layer: Layer, pattern: usize) -> Box<dyn Iterator<Item = Direction> + '_> {
        let size = self.shape.size(layer);
        Box::new(self.runs().flat_map(move |blocks| {
            let octets = self.run_of_blocks(layer, pattern, &blocks);
            (0..self.examples_in(&blocks))
                .map(move |example| Direction::Signs(unpack(&octets, size, example)))
        }))
    }

    fn new_example(&self, layer: Layer, pattern: usize, origin: Origin, trial: u64) -> Direction {
        let noise = match &self.content {
            Content::Random(random) => &random.noises[layer.index()],
            Content::Given(_) => return self.example(layer, pattern, self.shape.examples + trial as usize),
        };
        let address = [layer as u64, pattern as u64, trial];
        let mut octets = vec![0; self.shape.size(layer)];
        noise.toss(
            &self.signs(layer, pattern).masks(),
            || origin.stream("new example", &address),
            &mut octets,
        );
        Direction::Signs(unpack(&octets, octets.len(), 0))
    }

    fn held_out(&self) -> Option<usize> {
        match &self.content {
            Content::Random(_) => None,
            Content::Given(given) => Some(given[0].held_out()),
        }
    }

    fn sum(&self, layer: Layer, pattern: usize) -> Direction {
        Direction::graded(self.sums(layer, pattern), 1.0)
    }

    fn quality(&self, layer: Layer) -> f64 {
        match &self.content {
            Content::Random(random) => random.qualities[layer.index()],
            Content::Given(given) => given[layer.index()].quality,
        }
    }

    fn mean_square(&self, layer: Layer) -> f64 {
        match &self.content {
            Content::Given(given) => given[layer.index()].mean_square,
            Content::Random(_) => {
                Quality { examples: self.shape.examples as u64, r: self.quality(layer) }.mean_square()
            }
        }
    }
}
