use hebbflow_kernels::{Isa, signed_sum};
use serde::{Deserialize, Serialize};

use crate::{Spins, Stream};

/// A number x_i for each spin of a layer: a pattern, an example, or the way that a field points.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Direction {
    /// Every entry is +1 or −1.
    Signs(Spins),
    Graded(Graded),
}

/// Whole numbers times one unit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Graded {
    /// Padded with zeros to whole words of spins.
    steps: Vec<i32>,
    size: usize,
    unit: f64,
}

impl Direction {
    /// x_i = `steps[i]` × `unit`, where the unit is positive.
    pub fn graded(mut steps: Vec<i32>, unit: f64) -> Direction {
        let size = steps.len();
        steps.resize(size.next_multiple_of(64), 0);
        Direction::Graded(Graded { steps, size, unit })
    }

    /// Every entry is +1, so that the overlap with it is the magnetisation.
    pub fn uniform(size: usize) -> Direction {
        Direction::Signs(Spins::from_words(size, vec![u64::MAX; size.div_ceil(64)]))
    }

    pub fn size(&self) -> usize {
        match self {
            Direction::Signs(signs) => signs.size(),
            Direction::Graded(graded) => graded.size,
        }
    }

    pub fn unit(&self) -> f64 {
        match self {
            Direction::Signs(_) => 1.0,
            Direction::Graded(graded) => graded.unit,
        }
    }

    /// The entries, in units.
    pub fn steps(&self) -> Vec<i32> {
        match self {
            Direction::Signs(signs) => signs.signs(),
            Direction::Graded(graded) => graded.steps[..graded.size].to_vec(),
        }
    }

    #[inline]
    pub fn entry(&self, index: usize) -> f64 {
        match self {
            Direction::Signs(signs) => signs.sign(index).into(),
            Direction::Graded(graded) => f64::from(graded.steps[index]) * graded.unit,
        }
    }

    /// Σ x_i σ_i in units, which is exact.
    pub fn steps_along(&self, spins: &Spins) -> f64 {
        match self {
            Direction::Signs(signs) => signs.product(spins),
            Direction::Graded(graded) => signed_sum(Isa::active(), &graded.steps, spins.words()) as f64,
        }
    }

    /// Σ x_i σ_i / N.
    #[inline(always)]
    pub fn overlap(&self, spins: &Spins) -> f64 {
        match self {
            Direction::Signs(signs) => signs.overlap(spins),
            Direction::Graded(graded) => self.steps_along(spins) * graded.unit / graded.size as f64,
        }
    }

    /// The sign of each entry, where 0 gives +1.
    pub fn into_signs(self) -> Spins {
        match self {
            Direction::Signs(signs) => signs,
            Direction::Graded(graded) => Spins::from_fn(graded.size, |index| graded.steps[index] >= 0),
        }
    }

    /// The state that lies along it: the sign of each entry, drawn at random where that is 0.
    pub fn into_state(self, stream: impl FnOnce() -> Stream) -> Spins {
        match self {
            Direction::Signs(signs) => signs,
            Direction::Graded(Graded { steps, size, .. }) => {
                let coins = Spins::random(size, &mut stream());
                Spins::from_fn(size, |index| steps[index] > 0 || (steps[index] == 0 && coins.is_up(index)))
            }
        }
    }
}
