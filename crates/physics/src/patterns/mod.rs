//! Datasets: archetypes, and for some sorts their examples.

mod alias;
mod biased;
mod binary;
mod blank;
mod coin;
mod copies;
mod features;
mod given;
mod halving;
mod real;

use std::ops::Range;

use hebbflow_kernels::{Isa, fill_words};
use hebbflow_model::{Direction, Layer, Origin, Patterns, Spins, Stream};

pub use self::biased::{Bias, Biased};
pub use self::binary::{Binary, HeldPattern};
pub use self::blank::Blank;
pub(crate) use self::copies::{BLOCK, BLOCKS_OF_A_RUN, PLAIN_BLOCKS, add_counts};
pub use self::features::FromFeatures;
pub use self::given::SignRows;
pub use self::real::{Real, RealRows};

/// The sizes of a dataset.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    /// The spins in each layer.
    pub sizes: Vec<usize>,
    /// K.
    pub patterns: usize,
    /// M, which is 1 where there are no examples.
    pub examples: usize,
}

impl Shape {
    pub fn layers(&self) -> &'static [Layer] {
        Layer::first(self.sizes.len())
    }

    pub fn size(&self, layer: Layer) -> usize {
        self.sizes[layer.index()]
    }
}

/// Patterns that Hebb's rule can learn.
pub trait Source: Patterns {
    fn shape(&self) -> &Shape;

    /// The x in the storage rule's J = Σ x xᵀ/N. Within a layer all have one unit.
    fn learnt(&self, layer: Layer, pattern: usize) -> Direction {
        self.archetype(layer, pattern)
    }

    /// Examples that are bits can be learnt by counting mismatches.
    fn as_binary(&self) -> Option<&Binary> {
        None
    }
}

/// One sample of a dataset, of any sort.
pub struct Dataset {
    pub shape: Shape,
    pub source: Box<dyn Source>,
}

impl Dataset {
    pub fn new(source: impl Source + 'static) -> Dataset {
        Dataset { shape: source.shape().clone(), source: Box::new(source) }
    }

    pub fn size(&self, layer: Layer) -> usize {
        self.shape.size(layer)
    }

    /// The signs of its entries.
    pub fn archetype(&self, layer: Layer, pattern: usize) -> Spins {
        self.source.archetype(layer, pattern).into_signs()
    }
}

/// Changes each value by its partner, in the widest vectors.
#[inline(always)]
fn combine<T: Copy>(values: &mut [u32], partners: &[T], change: impl Fn(u32, T) -> u32) {
    Isa::active().run(
        #[inline(always)]
        move || {
            for (value, &partner) in values.iter_mut().zip(partners) {
                *value = change(*value, partner);
            }
        },
    );
}

/// Where random archetypes come from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Drawing {
    pub origin: Origin,
    /// Whether every layer has σ's archetypes.
    pub is_shared: bool,
}

impl Drawing {
    fn coordinates(self, layer: Layer, pattern: usize) -> [u64; 2] {
        let layer = if self.is_shared { Layer::Sigma } else { layer };
        [layer as u64, pattern as u64]
    }

    fn stream(self, purpose: &str, layer: Layer, pattern: usize) -> Stream {
        self.origin.stream(purpose, &self.coordinates(layer, pattern))
    }

    fn archetype(self, layer: Layer, pattern: usize, size: usize) -> Spins {
        self.archetypes(layer, pattern..pattern + 1, size).remove(0)
    }

    /// With +1 and −1 equally likely. Seeding takes longer than drawing a small one, and is quicker for several at once.
    fn archetypes(self, layer: Layer, patterns: Range<usize>, size: usize) -> Vec<Spins> {
        let mut archetypes = Vec::with_capacity(patterns.len());
        let addresses =
            patterns.map(|pattern| self.origin.address("archetype", &self.coordinates(layer, pattern)));
        for mut stream in Stream::at_each(addresses) {
            let mut eights = vec![[0; 8]; size.div_ceil(512)];
            fill_words(Isa::active(), &mut stream.lanes, &mut eights);
            // In the order in which a stream gives single words.
            eights.iter_mut().for_each(|eight| eight.reverse());
            let mut words = eights.into_flattened();
            words.truncate(size.div_ceil(64));
            archetypes.push(Spins::from_words(size, words));
        }
        archetypes
    }
}
