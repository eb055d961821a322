//! Couplings as a list of edges, in memory that grows with their number.

use std::sync::OnceLock;

use hebbflow_kernels::{Link, Neighbours};
use hebbflow_model::{Layer, Site, SpinModel, Spins, State};

use super::Couplings;

/// The spin `from`, when it is up, adds so many steps to the field of the spin `to`. Spins are numbered through
/// their layers. A symmetric bond is two edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub from: u32,
    pub to: u32,
    pub steps: i32,
}

pub struct Sparse {
    /// The number of each layer's first spin.
    firsts: Vec<usize>,
    /// Where each spin's edges begin, and at last where they end.
    starts: Vec<usize>,
    /// Each edge's `to` and `steps`, in the order of `from` and then of `to`.
    targets: Vec<(u32, i32)>,
    /// The size of a step.
    pub unit: f64,
    incoming: OnceLock<Option<Neighbours>>,
}

impl Sparse {
    pub(super) fn new(sizes: &[usize], edges: &[Edge], unit: f64) -> Sparse {
        let edges = edges.iter().filter(|edge| edge.steps != 0 && edge.from != edge.to);
        let mut firsts = Vec::new();
        let mut spins = 0;
        for size in sizes {
            firsts.push(spins);
            spins += size;
        }
        let (starts, mut targets) =
            lists_by_spin(spins, || edges.clone().map(|edge| (edge.from, (edge.to, edge.steps))));
        for list in starts.windows(2) {
            targets[list[0]..list[1]].sort_unstable_by_key(|&(to, _)| to);
        }
        Sparse { firsts, starts, targets, unit, incoming: OnceLock::new() }
    }

    /// The edges by the spin that they lead to, unless a field could be too large for that form. They are listed on
    /// first use, once for all threads.
    pub(super) fn incoming(&self) -> Option<&Neighbours> {
        self.incoming.get_or_init(|| self.list_incoming()).as_ref()
    }

    fn list_incoming(&self) -> Option<Neighbours> {
        let mut largest_fields = vec![0; self.starts.len()];
        for &(to, steps) in &self.targets {
            largest_fields[to as usize] += u64::from(steps.unsigned_abs());
        }
        if largest_fields.into_iter().any(|field: u64| field > u64::from(Neighbours::LARGEST_FIELD)) {
            return None;
        }
        let links = || self.edges().map(|edge| (edge.to, Link { site: edge.from, weight: edge.steps }));
        let (starts, links) = lists_by_spin(self.starts.len() - 1, links);
        Some(Neighbours::of_lists(starts, links))
    }

    #[inline]
    fn number(&self, site: Site) -> usize {
        self.firsts[site.layer.index()] + site.index
    }

    /// The spin that has this number in an [`Edge`].
    #[inline]
    pub fn site(&self, number: u32) -> Site {
        let layer = self.firsts[1..].iter().filter(|&&first| first <= number as usize).count();
        Site { layer: Layer::ALL[layer], index: number as usize - self.firsts[layer] }
    }

    #[inline]
    fn targets_of(&self, spin: usize) -> &[(u32, i32)] {
        &self.targets[self.starts[spin]..self.starts[spin + 1]]
    }

    pub fn edge_count(&self) -> usize {
        self.targets.len()
    }

    pub fn edges(&self) -> impl Iterator<Item = Edge> {
        let of_spin = |from: usize| {
            self.targets_of(from).iter().map(move |&(to, steps)| Edge { from: from as u32, to, steps })
        };
        (0..self.starts.len() - 1).flat_map(of_spin)
    }

    /// Whether every edge has its reverse. In the order of the edges, those come in the order of each spin's list.
    pub fn is_symmetric(&self) -> bool {
        let mut next = self.starts.clone();
        self.edges().all(|Edge { from, to, steps }| {
            let place = next[to as usize];
            next[to as usize] += 1;
            place < self.starts[to as usize + 1] && self.targets[place] == (from, steps)
        })
    }

    pub(super) fn between(&self, to: Site, from: Site) -> f64 {
        let targets = self.targets_of(self.number(from));
        let place = targets.binary_search_by_key(&self.number(to), |&(target, _)| target as usize);
        place.map_or(0.0, |place| f64::from(targets[place].1) * self.unit)
    }

    #[inline]
    fn add_to_fields(&self, from: Site, times: i32, fields: &mut [i64]) {
        for &(to, steps) in self.targets_of(self.number(from)) {
            fields[to as usize] += i64::from(times) * i64::from(steps);
        }
    }
}

/// Sorts items by the spin that each comes with, and otherwise keeps their order. With them comes where each spin's
/// list begins, and at last where they end.
fn lists_by_spin<T: Copy + Default, I: Iterator<Item = (u32, T)>>(
    spins: usize,
    items: impl Fn() -> I,
) -> (Vec<usize>, Vec<T>) {
    let mut starts = vec![0; spins + 1];
    items().for_each(|(owner, _)| starts[owner as usize + 1] += 1);
    for spin in 0..spins {
        starts[spin + 1] += starts[spin];
    }
    let mut ends = starts.clone();
    let mut lists = vec![T::default(); starts[spins]];
    items().for_each(|(owner, item)| {
        let end = &mut ends[owner as usize];
        lists[*end] = item;
        *end += 1;
    });
    (starts, lists)
}

/// Sparse couplings with their fields.
#[derive(Clone, Copy)]
pub(super) struct SparseModel<'a> {
    pub couplings: &'a Couplings,
    pub sparse: &'a Sparse,
}

impl SparseModel<'_> {
    /// A bias that cancels the spins' part leaves a tie, although neither is exact in binary.
    #[inline(always)]
    pub fn with_bias(from_spins: f64, bias: f64) -> f64 {
        let field = from_spins + bias;
        if field.abs() < 1e-12 * from_spins.abs() { 0.0 } else { field }
    }

    /// H, where the edges make `both_ways` steps of Σ σᵢhᵢ.
    pub fn energy_from(&self, both_ways: f64, spins: &[Spins]) -> f64 {
        let total: i32 = spins.iter().map(Spins::total).sum();
        let of_fields = self.couplings.local_energy(spins) - self.couplings.field * f64::from(total);
        of_fields - self.sparse.unit * both_ways / 2.0
    }
}

impl SpinModel for SparseModel<'_> {
    /// What the other spins add to each one's field, in steps.
    type Sums = Vec<i64>;

    fn sums(&self, state: State) -> Vec<i64> {
        let mut fields = vec![0; self.sparse.starts.len() - 1];
        for site in state.sites() {
            self.sparse.add_to_fields(site, state.spin(site), &mut fields);
        }
        fields
    }

    #[inline]
    fn field(&self, _: State, fields: &Vec<i64>, site: Site) -> f64 {
        Self::with_bias(fields[self.sparse.number(site)] as f64 * self.sparse.unit, self.couplings.bias(site))
    }

    #[inline]
    fn flip(&self, state: State, fields: &mut Vec<i64>, site: Site) {
        self.sparse.add_to_fields(site, 2 * state.spin(site), fields);
    }

    fn energy(&self, state: State, fields: &Vec<i64>) -> Option<f64> {
        let both_ways: i128 = state
            .sites()
            .zip(fields)
            .map(|(site, &field)| i128::from(field * i64::from(state.spin(site))))
            .sum();
        Some(self.energy_from(both_ways as f64, state.0))
    }
}
