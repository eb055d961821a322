//! Given archetypes whose entries are any real numbers, and their examples if they have some.

use hebbflow_model::{Direction, Examples, Layer, Origin, Patterns, Spins};

use super::{Shape, Source};
use crate::steps::Steps;

/// A mean of examples is exact up to so many steps, and is rounded to about as many beyond.
const STEPS_OF_A_MEAN: u32 = 32_767;

pub struct Real {
    shape: Shape,
    layers: Vec<Archetypes>,
    /// By layer; empty if there are none.
    examples: Vec<Observed>,
}

struct Archetypes {
    /// Pattern after pattern.
    entries: Steps,
    are_signs: bool,
}

/// One layer's examples, in steps of `unit`.
pub struct RealRows {
    /// By pattern: the M rows that train, and then those that are held out.
    pub rows: Vec<Vec<Vec<i32>>>,
    pub unit: f64,
    /// No entry of any sample is larger in size. M times this must fit in 32 bits.
    pub largest: u32,
}

struct Observed {
    given: RealRows,
    /// Of the rows that train, by pattern.
    sums: Vec<Vec<i32>>,
    quality: f64,
    mean_square: f64,
}

impl Archetypes {
    fn new(entries: Steps) -> Archetypes {
        Archetypes { are_signs: entries.are_signs(), entries }
    }
}

impl Real {
    /// From each layer's archetypes, pattern after pattern.
    pub fn new(shape: Shape, layers: Vec<Steps>) -> Real {
        Real { shape, layers: layers.into_iter().map(Archetypes::new).collect(), examples: Vec::new() }
    }

    /// An archetype is the mean of its M examples. r and R are measured, as the mean size and the mean square of an
    /// entry of those means.
    pub fn observed(shape: Shape, layers: Vec<RealRows>) -> Real {
        let examples: Vec<_> = layers.into_iter().map(|rows| Observed::new(rows, shape.examples)).collect();
        let layers = examples.iter().map(|layer| Archetypes::new(layer.means(shape.examples))).collect();
        Real { shape, layers, examples }
    }

    /// Into how many parts a step of the examples is cut for their mean, if their entries reach `largest` steps.
    pub fn parts_of_a_step(largest: u32, examples: usize) -> u32 {
        (STEPS_OF_A_MEAN / largest.max(1)).clamp(1, examples as u32)
    }
}

impl Observed {
    fn new(given: RealRows, examples: usize) -> Observed {
        let mut sums = Vec::new();
        for rows in &given.rows {
            let mut sum = vec![0; rows[0].len()];
            for row in &rows[..examples] {
                sum.iter_mut().zip(row).for_each(|(sum, entry)| *sum += entry);
            }
            sums.push(sum);
        }
        let sizes = sums.iter().flatten().map(|sum| u128::from(sum.unsigned_abs()));
        let entries = sizes.clone().count() as f64;
        let scale = given.unit / examples as f64;
        let quality = sizes.clone().sum::<u128>() as f64 * scale / entries;
        let mean_square = sizes.map(|size| size * size).sum::<u128>() as f64 * scale * scale / entries;
        Observed { given, sums, quality, mean_square }
    }

    fn means(&self, examples: usize) -> Steps {
        let parts = f64::from(Real::parts_of_a_step(self.given.largest, examples));
        let mut values = self.sums.concat();
        if parts < examples as f64 {
            values
                .iter_mut()
                .for_each(|sum| *sum = libm::round(f64::from(*sum) * parts / examples as f64) as i32);
        }
        Steps { values, unit: self.given.unit / parts }
    }

    fn row(&self, pattern: usize, row: usize) -> Direction {
        Direction::graded(self.given.rows[pattern][row].clone(), self.given.unit)
    }
}

impl Patterns for Real {
    fn count(&self) -> usize {
        self.shape.patterns
    }

    fn archetype(&self, layer: Layer, pattern: usize) -> Direction {
        let Archetypes { entries, are_signs } = &self.layers[layer.index()];
        let size = self.shape.size(layer);
        let steps = &entries.values[pattern * size..][..size];
        if *are_signs {
            Direction::Signs(Spins::from_fn(size, |site| steps[site] > 0))
        } else {
            Direction::graded(steps.to_vec(), entries.unit)
        }
    }

    fn examples(&self) -> Option<&dyn Examples> {
        (!self.examples.is_empty()).then_some(self)
    }
}

impl Source for Real {
    fn shape(&self) -> &Shape {
        &self.shape
    }
}

impl Examples for Real {
    fn per_pattern(&self) -> usize {
        self.shape.examples
    }

    fn unit(&self, layer: Layer) -> f64 {
        self.examples[layer.index()].given.unit
    }

    fn example(&self, layer: Layer, pattern: usize, example: usize) -> Direction {
        self.examples[layer.index()].row(pattern, example)
    }

    fn new_example(&self, layer: Layer, pattern: usize, _: Origin, trial: u64) -> Direction {
        self.examples[layer.index()].row(pattern, self.shape.examples + trial as usize)
    }

    fn held_out(&self) -> Option<usize> {
        Some(self.examples[0].given.rows[0].len() - self.shape.examples)
    }

    fn sum(&self, layer: Layer, pattern: usize) -> Direction {
        Direction::graded(self.examples[layer.index()].sums[pattern].clone(), self.unit(layer))
    }

    fn quality(&self, layer: Layer) -> f64 {
        self.examples[layer.index()].quality
    }

    fn mean_square(&self, layer: Layer) -> f64 {
        self.examples[layer.index()].mean_square
    }
}
