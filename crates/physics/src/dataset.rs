use hebbflow_kernels::{Isa, add_bit_counts};
use hebbflow_model::{Layer, Quality};
use rayon::prelude::*;

use crate::coin::Coin;
use crate::{Origin, Spins, Stream};

/// Examples come in blocks of this many, each from its own stream.
pub(crate) const BLOCK: usize = 1920;
const BLOCKS_FOR_A_THREAD: usize = 32;

/// The sizes of a dataset.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    /// N, and N̄ if there are two layers.
    pub sizes: Vec<usize>,
    /// K.
    pub patterns: usize,
    /// M.
    pub examples: usize,
}

impl Shape {
    pub fn layers(&self) -> &'static [Layer] {
        &Layer::BOTH[..self.sizes.len()]
    }
}

/// One archetype and its examples, in memory. A row of `octets` holds eight examples, a byte per spin and a
/// set bit for +1; bits past the last example are clear.
pub struct Examples {
    pub archetype: Spins,
    pub octets: Vec<u8>,
}

impl Examples {
    /// The archetype is their majority, where a tie gives +1.
    fn of(examples: &[&Spins], size: usize) -> Examples {
        let mut octets = vec![0; examples.len().div_ceil(8) * size];
        for (row, eight) in octets.chunks_exact_mut(size).zip(examples.chunks(8)) {
            for (bit, example) in eight.iter().enumerate() {
                row.iter_mut().zip(example.masks()).for_each(|(byte, mask)| *byte |= mask & 1 << bit);
            }
        }
        let mut ups = vec![0; size];
        add_bit_counts(Isa::active(), &octets, &mut ups);
        Examples { archetype: Spins::from_fn(size, |site| 2 * ups[site] as usize >= examples.len()), octets }
    }
}

pub(crate) fn add_counts(mut sums: Vec<u32>, counts: Vec<u32>) -> Vec<u32> {
    sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
    sums
}

fn unpack(octets: &[u8], size: usize, example: usize) -> Spins {
    let row = &octets[example / 8 * size..];
    Spins::from_fn(size, |site| row[site] >> (example % 8) & 1 == 1)
}

/// What given examples have in place of a law.
struct Observed {
    /// R, by layer.
    mean_squares: Vec<f64>,
    /// By layer, then by pattern.
    held_out: Vec<Vec<Vec<Spins>>>,
}

/// Archetypes and their examples. Unless they are held, they are drawn again whenever they are read.
pub struct Dataset {
    pub shape: Shape,
    origin: Origin,
    r: [f64; 2],
    /// By layer: whether an entry of an example is wrong.
    errors: [Coin; 2],
    /// By layer, then by pattern.
    held: Option<Vec<Vec<Examples>>>,
    observed: Option<Observed>,
}

impl Dataset {
    pub fn drawn(shape: Shape, r: [f64; 2], origin: Origin) -> Dataset {
        Dataset {
            shape,
            origin,
            r,
            errors: r.map(|r| Coin::new((1.0 - r) / 2.0)),
            held: None,
            observed: None,
        }
    }

    /// From examples by layer and pattern: the first M of each train, and the rest are held out. r and R are
    /// measured, as the mean size and the mean square of an entry of a mean example.
    pub fn observed(shape: Shape, examples: &[Vec<Vec<&Spins>>]) -> Dataset {
        let (mut held, mut held_out) = (Vec::new(), Vec::new());
        for (patterns, &size) in examples.iter().zip(&shape.sizes) {
            let parts = || patterns.iter().map(|all| all.split_at(shape.examples));
            held.push(parts().map(|(trained, _)| Examples::of(trained, size)).collect());
            held_out.push(parts().map(|(_, rest)| rest.iter().copied().cloned().collect()).collect());
        }
        let mut data = Dataset::drawn(shape, [1.0; 2], Origin { seed: 0, sample: 0 }).holding(held);
        let mut mean_squares = Vec::new();
        for &layer in data.shape.layers() {
            let sums = (0..data.shape.patterns).flat_map(|pattern| data.sums(layer, pattern));
            let (sizes, squares) = sums
                .map(|sum| u128::from(sum.unsigned_abs()))
                .fold((0, 0), |(sizes, squares), size| (sizes + size, squares + size * size));
            let (count, entries) =
                (data.shape.examples as f64, (data.shape.patterns * data.size(layer)) as f64);
            data.r[layer.index()] = sizes as f64 / (entries * count);
            mean_squares.push(squares as f64 / (entries * count * count));
        }
        Dataset { observed: Some(Observed { mean_squares, held_out }), ..data }
    }

    /// The given examples of a pattern that no network is trained on.
    pub fn held_out(&self, layer: Layer, pattern: usize) -> &[Spins] {
        self.observed.as_ref().map_or(&[], |observed| &observed.held_out[layer.index()][pattern])
    }

    pub fn holding(self, examples: Vec<Vec<Examples>>) -> Dataset {
        Dataset { held: Some(examples), ..self }
    }

    /// Whether it is drawn whenever it is read, and so takes no memory.
    pub fn is_drawn(&self) -> bool {
        self.held.is_none()
    }

    /// Whether one's examples extend the other's.
    pub fn differs_only_in_examples(&self, other: &Dataset) -> bool {
        self.is_drawn()
            && other.is_drawn()
            && (self.origin, self.r) == (other.origin, other.r)
            && Shape { examples: other.shape.examples, ..self.shape.clone() } == other.shape
    }

    pub fn size(&self, layer: Layer) -> usize {
        self.shape.sizes[layer.index()]
    }

    /// With one layer, τ's quality is σ's.
    pub fn quality(&self, layer: Layer) -> Quality {
        Quality {
            examples: self.shape.examples as u64,
            r: self.r[layer.index().min(self.shape.sizes.len() - 1)],
        }
    }

    pub fn archetype(&self, layer: Layer, pattern: usize) -> Spins {
        match &self.held {
            Some(held) => held[layer.index()][pattern].archetype.clone(),
            None => Spins::random(
                self.size(layer),
                &mut self.origin.stream("archetype", &[layer as u64, pattern as u64]),
            ),
        }
    }

    pub fn blocks(&self) -> usize {
        self.shape.examples.div_ceil(BLOCK)
    }

    /// The bytes in one block of a layer's examples.
    pub fn block_bytes(&self, layer: Layer, block: usize) -> usize {
        BLOCK.min(self.shape.examples - block * BLOCK).div_ceil(8) * self.size(layer)
    }

    /// One block of examples, laid out as in [`Examples`]. A larger M extends the examples of a smaller.
    pub fn block(&self, layer: Layer, pattern: usize, block: usize) -> Vec<u8> {
        let mut octets = vec![0; self.block_bytes(layer, block)];
        self.write_block(layer, pattern, block, &mut octets);
        octets
    }

    /// The same, into [`Self::block_bytes`] bytes.
    pub fn write_block(&self, layer: Layer, pattern: usize, block: usize, octets: &mut [u8]) {
        let (size, bytes) = (self.size(layer), octets.len());
        if let Some(held) = &self.held {
            return octets
                .copy_from_slice(&held[layer.index()][pattern].octets[block * BLOCK / 8 * size..][..bytes]);
        }
        let address = [layer as u64, pattern as u64, block as u64];
        self.noisy_copies(layer, pattern, || self.origin.stream("examples", &address), octets);
        if block + 1 == self.blocks() && !self.shape.examples.is_multiple_of(8) {
            let mask = (1 << (self.shape.examples % 8)) - 1;
            octets[bytes - size..].iter_mut().for_each(|byte| *byte &= mask);
        }
    }

    /// Copies of an archetype in which each entry is wrong with probability (1 − r)/2.
    fn noisy_copies(&self, layer: Layer, pattern: usize, stream: impl FnOnce() -> Stream, octets: &mut [u8]) {
        self.errors[layer.index()].toss(stream, octets);
        // Several rows at a time, since short rows leave a loop mostly in its remainder.
        let archetype =
            self.archetype(layer, pattern).masks().repeat((octets.len() / self.size(layer)).min(8));
        for rows in octets.chunks_mut(archetype.len()) {
            rows.iter_mut().zip(&archetype).for_each(|(byte, mask)| *byte ^= mask);
        }
    }

    pub fn example(&self, layer: Layer, pattern: usize, example: usize) -> Spins {
        unpack(&self.block(layer, pattern, example / BLOCK), self.size(layer), example % BLOCK)
    }

    /// All of a pattern's, in order.
    pub fn examples(&self, layer: Layer, pattern: usize) -> impl Iterator<Item = Spins> {
        let size = self.size(layer);
        let of_block = move |block: usize| {
            let octets = self.block(layer, pattern, block);
            (0..BLOCK).map(move |example| unpack(&octets, size, example))
        };
        (0..self.blocks()).flat_map(of_block).take(self.shape.examples)
    }

    /// An example that no network was trained on. Given examples must have one held out for this trial.
    pub fn new_example(&self, layer: Layer, pattern: usize, origin: Origin, trial: u64) -> Spins {
        if self.observed.is_some() {
            return self.held_out(layer, pattern)[trial as usize].clone();
        }
        let (size, address) = (self.size(layer), [layer as u64, pattern as u64, trial]);
        let mut octets = vec![0; size];
        self.noisy_copies(layer, pattern, || origin.stream("new example", &address), &mut octets);
        Spins::from_fn(size, |site| octets[site] & 1 == 1)
    }

    /// Σ_a η^a for each spin.
    pub fn sums(&self, layer: Layer, pattern: usize) -> Vec<i32> {
        let count = |first: usize| {
            let mut ups = vec![0; self.size(layer)];
            for block in first..self.blocks().min(first + BLOCKS_FOR_A_THREAD) {
                add_bit_counts(Isa::active(), &self.block(layer, pattern, block), &mut ups);
            }
            ups
        };
        let ups = match self.blocks() {
            ..=BLOCKS_FOR_A_THREAD => count(0),
            blocks => (0..blocks)
                .into_par_iter()
                .step_by(BLOCKS_FOR_A_THREAD)
                .map(count)
                .reduce_with(add_counts)
                .unwrap_or_default(),
        };
        ups.into_iter().map(|ups| 2 * ups as i32 - self.shape.examples as i32).collect()
    }

    /// R, the mean square entry of a mean example.
    pub fn mean_square(&self, layer: Layer) -> f64 {
        match &self.observed {
            Some(observed) => observed.mean_squares[layer.index().min(self.shape.sizes.len() - 1)],
            None => self.quality(layer).mean_square(),
        }
    }

    /// What turns Σ_a η^a·σ into n = Σ_a η^a·σ / (N M r √((1+ρ)(1+ρ̄))), where 1 + ρ = R/r².
    pub fn example_overlap_scale(&self, layer: Layer) -> f64 {
        let other = self.quality(layer.other());
        let entries = self.size(layer) as f64 * self.shape.examples as f64;
        other.r / (entries * libm::sqrt(self.mean_square(layer) * self.mean_square(layer.other())))
    }
}
