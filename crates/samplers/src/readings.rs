//! What was read off some states of an experiment's chains.

use std::ops::Range;

use hebbflow_errors::rows::each;

use crate::{Interest, Observable, Quantity};

/// x, x², x⁴ and |x|, or any four numbers that are worked on side by side.
pub type Four = [f64; 4];

/// Finds x, x², x⁴ and |x| by the same operations, which masks tell apart.
#[derive(Clone, Copy)]
pub struct Powers {
    /// The bits of x that the first factor keeps.
    first: [u64; 4],
    /// All ones where the second factor is x and not 1, and the same for the last two.
    second: [u64; 4],
    last: [u64; 4],
}

impl Powers {
    pub const ALL: Powers =
        Powers { first: [!0, !0, !0, !0 >> 1], second: [0, !0, !0, 0], last: [0, 0, !0, 0] };

    /// For a loop. A compiler that saw the masks would take the four apart again.
    #[inline(always)]
    pub fn in_vectors() -> Powers {
        *std::hint::black_box(&Powers::ALL)
    }

    #[inline(always)]
    pub fn of(&self, x: f64) -> Four {
        let x_or_one = |mask: u64| f64::from_bits(x.to_bits() & mask | 1.0_f64.to_bits() & !mask);
        each(|power| {
            let last = x_or_one(self.last[power]);
            f64::from_bits(x.to_bits() & self.first[power]) * x_or_one(self.second[power]) * last * last
        })
    }
}

/// An observable that is read off a state. Others follow from it as its [`Powers`].
#[derive(Clone, Copy)]
pub struct Source {
    pub observable: Observable,
    /// The pattern that it depends on, if any.
    pub pattern: Option<usize>,
}

impl Source {
    /// Those of its powers that are observables, which are the first few.
    #[inline]
    pub fn observables(self) -> impl Iterator<Item = Observable> {
        let own = self.observable;
        let (all, count) = match own {
            Observable::Energy => ([own, Observable::Energy2, own, own], 2),
            Observable::Of(layer, Quantity::Q) => {
                ([own, Observable::Of(layer, Quantity::Q2), Observable::Of(layer, Quantity::Q4), own], 3)
            }
            Observable::Of(layer, Quantity::M) => (
                [Quantity::M, Quantity::M2, Quantity::M4, Quantity::MAbs]
                    .map(|each| Observable::Of(layer, each)),
                4,
            ),
            _ => ([own; 4], 1),
        };
        (0..count).map(move |power: usize| all[power])
    }
}

/// What a survey is to make of the series of up to four observables.
#[inline]
pub fn interests(observables: impl Iterator<Item = Observable>) -> [Interest; 4] {
    let mut interests = [Interest::None; 4];
    for (interest, observable) in interests.iter_mut().zip(observables) {
        *interest = if observable.is_odd() { Interest::MayTurnOver } else { Interest::Steady };
    }
    interests
}

/// One experiment's part of a log that it shares with others of as many chains.
///
/// The log has a row for each state. That holds one source after another, and of each source the members of one experiment
/// after another. A member is a chain, or a pair (a, b) with b < a, in the order of a and then of b. So the
/// replicas' come before the witnesses'.
#[derive(Clone, Copy)]
pub struct Readings<'a> {
    pub sources: &'a [Source],
    pub log: &'a [f64],
    pub rows: usize,
    /// Of a row.
    pub width: usize,
    pub experiments: usize,
    /// Of this one among them.
    pub place: usize,
    pub chains: usize,
    pub replicas: usize,
}

impl Readings<'_> {
    /// Each source, with where its members are in a row.
    #[inline]
    pub fn columns(&self) -> impl Iterator<Item = (Source, Range<usize>)> {
        let mut first = 0;
        self.sources.iter().map(move |&source| {
            let members = source.observable.members(self.chains);
            let start = first + self.place * members;
            first += self.experiments * members;
            (source, start..start + members)
        })
    }

    #[inline(always)]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        self.log[row * self.width + column]
    }
}
