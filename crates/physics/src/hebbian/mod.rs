//! The three Hebbian rules, on any number of layers:
//!
//! ```text
//! H = −Σ_{a<b} g_ab Σ_μ (x_a·σ_a)(x_b·σ_b)/√(N_a N_b) − Σ_a (g_aa/2N_a) Σ_μ (x_a·σ_a)², without its diagonal
//! ```
//!
//! where x is an archetype (storage), Σ_a η^a/(M√R) (supervised), or each η^a/√(MR) in turn (unsupervised).

mod cost;
mod dilution;
mod dreaming;
mod learning;
mod links;
mod unbuilt;
mod unsupervised;

use std::ops::Range;

use hebbflow_kernels::Matrix;
use hebbflow_model::{Direction, Examples, Layer, Rule};
use rayon::prelude::*;

pub use self::dilution::Dilution;
use self::dreaming::dream;
pub use self::learning::Learning;
pub use self::links::{Link, Links};
pub use self::unbuilt::Unbuilt;
use self::unsupervised::{Earlier, dense_piece};
use crate::pairwise::weights::common_scale;
use crate::pairwise::{Block, Blocks, FactorLink, Storage};
use crate::patterns::{BLOCK, Binary, Source};
use crate::{Couplings, Dataset, System};

/// Factors that are made together.
const BAND: usize = 128;

/// The error says what the dataset lacks, or that its sums leave no room for the strengths.
pub fn learn(data: &Dataset, learning: &Learning) -> Result<Couplings, String> {
    couplings_of(Lesson::new(&*data.source, learning)?.blocks())
}

/// Couplings with the very fields and energies of [`learn`], as factors even where a matrix would be quicker to sweep.
/// `None` if their weights would depend on how large their entries turn out.
pub fn learn_as_factors(data: &Dataset, learning: &Learning) -> Option<Couplings> {
    let mut blocks =
        Lesson::new(&*data.source, learning).ok().filter(|_| learning.dreaming == 0.0)?.factored();
    if learning.factors().is_none() {
        // Energies are summed in the order of the dense blocks.
        blocks.list.sort_by_key(|block| block.from);
    }
    let strengths: Vec<_> = blocks.list.iter().map(|block| block.strength).collect();
    (blocks.scale == common_scale(&strengths, 0.0)).then(|| Couplings::of_blocks(blocks))
}

/// [`Learning::check_sums`] foresees this, unless the layers' examples differ widely in quality.
fn couplings_of(blocks: Blocks) -> Result<Couplings, String> {
    if !blocks.has_true_weights() {
        return Err("the fields could overflow: the layers' examples differ too widely in quality for so many of them; lower M".into());
    }
    Ok(Couplings::of_blocks(blocks))
}

/// Whether [`relearn`] could start from this system, if it was learnt by the unsupervised rule.
pub fn can_relearn_from(earlier: &System) -> bool {
    Earlier::of(earlier).is_some()
}

/// What [`learn`] gives, by adding or forgetting only the examples in which `earlier` differs; it must have been
/// learnt in the same way. `None` if it differs in more than M, or this would save nothing.
pub fn relearn(data: &Dataset, learning: &Learning, earlier: &System) -> Option<Couplings> {
    let binary = data.source.as_binary()?;
    let earlier = Earlier::of(earlier).filter(|earlier| earlier.data.differs_only_in_examples(binary))?;
    let saves = learning.rule == Rule::Unsupervised
        && learning.factors().is_none()
        && earlier.data.per_pattern() < 2 * binary.per_pattern();
    let lesson = Lesson::new(binary, learning).ok().filter(|_| saves)?;
    couplings_of(lesson.dense(binary, Some(earlier))).ok()
}

/// A way of learning, applied to one sample.
struct Lesson<'a> {
    learning: &'a Learning,
    source: &'a dyn Source,
    /// Under a rule that reads them.
    examples: Option<&'a dyn Examples>,
}

impl<'a> Lesson<'a> {
    fn new(source: &'a dyn Source, learning: &'a Learning) -> Result<Lesson<'a>, String> {
        let examples = match learning.rule {
            Rule::Storage => None,
            Rule::Supervised | Rule::Unsupervised => {
                Some(source.examples().ok_or("the dataset has no examples")?)
            }
        };
        Ok(Lesson { learning, source, examples })
    }

    fn factors(&self, layer: Layer, pattern: usize) -> Box<dyn Iterator<Item = Direction> + '_> {
        match self.examples {
            None => Box::new(std::iter::once(self.source.learnt(layer, pattern))),
            Some(examples) if self.learning.rule == Rule::Supervised => {
                Box::new(std::iter::once(examples.sum(layer, pattern)))
            }
            Some(examples) => examples.trained(layer, pattern),
        }
    }

    /// With a row for each factor of these patterns.
    fn factor_band(&self, layer: Layer, patterns: Range<usize>) -> Matrix {
        let factors: Vec<_> =
            patterns.into_par_iter().flat_map_iter(|pattern| self.factors(layer, pattern)).collect();
        let size = self.source.shape().size(layer);
        let mut band = Matrix::zeros(factors.len(), size, self.learning.factor_bound() as u32);
        for (row, factor) in factors.iter().enumerate() {
            band.set(row, 0, factor.steps().into_iter());
        }
        band
    }

    /// What a product of whole numbers from two layers is divided by to give x x̄.
    fn norm(&self, a: Layer, b: Layer) -> f64 {
        let Some(examples) = self.examples else {
            return 1.0 / (self.source.learnt(a, 0).unit() * self.source.learnt(b, 0).unit());
        };
        let count = examples.per_pattern() as f64;
        let terms = if self.learning.rule == Rule::Supervised { count * count } else { count };
        terms * libm::sqrt(examples.mean_square(a) * examples.mean_square(b))
            / (examples.unit(a) * examples.unit(b))
    }

    /// What one of the whole numbers between two layers is worth.
    fn strength(&self, a: Layer, b: Layer, g: f64) -> f64 {
        g / (self.learning.volume(a, b) * self.norm(a, b) * self.learning.denominator(a, b))
    }

    /// In the storage that is quickest to sweep.
    fn blocks(&self) -> Blocks {
        match (self.learning.factors(), self.source.as_binary()) {
            _ if self.learning.dreaming > 0.0 => self.dreamt(),
            (None, Some(binary)) => self.dense(binary, None),
            _ => self.factored(),
        }
    }

    /// For factors, of which each pattern has `repeats`.
    fn block_list(&self, repeats: usize) -> Vec<Block> {
        let mut blocks = Vec::new();
        for &(a, b, g) in &self.learning.strengths {
            let strength = self.strength(a, b, g);
            let links = self.learning.links.between_factors(repeats);
            let links = links.filter(|_| self.learning.is_linked(a, b));
            if a != b {
                let reversed = |link: &FactorLink| FactorLink { from: link.to, to: link.from, ..*link };
                let links = links.as_ref().map(|links| links.iter().map(reversed).collect());
                blocks.push(Block { links, ..Block::new(b, a, strength) });
            }
            blocks.push(Block { links, ..Block::new(a, b, strength) });
        }
        blocks
    }

    fn factored(&self) -> Blocks {
        let rows =
            self.source.shape().layers().par_iter().map(|&layer| self.rows_of_factors(layer)).collect();
        Blocks::new(rows, Storage::Factored, self.block_list(self.learning.repeats()))
    }

    /// Factors are made a band at a time, so that no wide copy of the whole matrix exists.
    fn rows_of_factors(&self, layer: Layer) -> Matrix {
        let shape = self.source.shape();
        let repeats = self.learning.repeats();
        let mut matrix =
            Matrix::zeros(shape.size(layer), shape.patterns * repeats, self.learning.factor_bound() as u32);
        match self.source.as_binary() {
            Some(binary) if self.learning.rule == Rule::Storage => {
                write_archetypes(binary, layer, &mut matrix)
            }
            Some(binary) if self.learning.is_counted() => write_examples(binary, layer, &mut matrix),
            _ => {
                for patterns in bands(shape.patterns, BAND.div_ceil(repeats)) {
                    matrix.set_columns(patterns.start * repeats, &self.factor_band(layer, patterns));
                }
            }
        }
        matrix
    }

    fn dense(&self, data: &Binary, earlier: Option<Earlier>) -> Blocks {
        let identity = Links::identity(data.shape().patterns);
        let mut pieces = Vec::new();
        for &(a, b, g) in &self.learning.strengths {
            let links = if self.learning.is_linked(a, b) { &self.learning.links } else { &identity };
            let piece = dense_piece(data, [a, b], &links.entries(), self.strength(a, b, g), earlier);
            if a != b {
                pieces.push(piece.reversed());
            }
            pieces.push(piece);
        }
        Blocks::of_pieces(&data.shape().sizes, pieces)
    }

    fn dreamt(&self) -> Blocks {
        let layer = Layer::Sigma;
        let shape = self.source.shape();
        let norm = match self.examples {
            Some(examples) => {
                examples.per_pattern() as f64 * libm::sqrt(examples.mean_square(layer)) / examples.unit(layer)
            }
            None => 1.0 / self.source.learnt(layer, 0).unit(),
        };
        let divisor = norm * libm::sqrt(shape.size(layer) as f64);
        let patterns = self.factor_band(layer, 0..shape.patterns);
        let (entries, step) = dream(&patterns, 1.0 / divisor, self.learning.dreaming);
        let g: f64 = self.learning.strengths.iter().map(|(.., g)| g).sum();
        Blocks::of_one_layer(entries, g * step)
    }
}

fn bands(count: usize, length: usize) -> impl Iterator<Item = Range<usize>> {
    (0..count).step_by(length).map(move |first| first..count.min(first + length))
}

/// A column for each.
fn write_archetypes(data: &Binary, layer: Layer, matrix: &mut Matrix) {
    data.keep_archetypes(layer);
    for patterns in bands(matrix.columns(), BAND) {
        matrix.set_signs(patterns.start, patterns.len(), &data.archetype_octets(layer, patterns));
    }
}

/// A column for each, pattern after pattern.
fn write_examples(data: &Binary, layer: Layer, matrix: &mut Matrix) {
    for pattern in 0..data.shape().patterns {
        for blocks in data.runs() {
            let first = pattern * data.per_pattern() + blocks.start * BLOCK;
            matrix.set_signs(first, data.examples_in(&blocks), &data.run_of_blocks(layer, pattern, &blocks));
        }
    }
}
