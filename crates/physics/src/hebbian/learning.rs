//! How couplings will be learnt, which is known without a sample.

use hebbflow_model::{Effort, Layer, Network, PatternSet, Rule};

use super::Links;
use crate::pairwise::weights::{COARSE_WEIGHT, FINE_WEIGHT};

/// The most that a field may be, in whole numbers.
const LARGEST_ALLOWED_FIELD: f64 = 9e18;

pub struct Learning {
    pub sizes: Vec<usize>,
    pub patterns: PatternSet,
    pub rule: Rule,
    /// The g between each pair of layers that has one, with the earlier layer first.
    pub strengths: Vec<(Layer, Layer, f64)>,
    /// Between σ and τ, or within a lone layer.
    pub links: Links,
    /// The time t, for one layer under the storage or the supervised rule.
    pub dreaming: f64,
}

impl Learning {
    /// Hebb's rule, with g = 1 between all layers, or within a lone one.
    pub fn plain(sizes: Vec<usize>, patterns: PatternSet, rule: Rule) -> Learning {
        let layers = sizes.len();
        let strengths = Layer::pairs(layers)
            .map(|(a, b)| (a, b, Network::usual_strength(layers, a, b)))
            .filter(|&(.., g)| g != 0.0);
        let links = Links::identity(patterns.count);
        Learning { sizes, patterns, rule, strengths: strengths.collect(), links, dreaming: 0.0 }
    }

    /// Whether [`Self::links`] stand between these layers.
    pub(super) fn is_linked(&self, a: Layer, b: Layer) -> bool {
        self.sizes.len() == 1 || (a, b) == (Layer::Sigma, Layer::Tau)
    }

    /// The layers whose spins do not feel one another.
    pub fn independent_layers(&self) -> Vec<Layer> {
        let is_independent =
            |&layer: &Layer| self.strengths.iter().all(|&(a, b, _)| (a, b) != (layer, layer));
        Layer::first(self.sizes.len()).iter().copied().filter(is_independent).collect()
    }

    /// Links between two layers act both ways, whatever G is.
    pub fn is_symmetric(&self) -> bool {
        self.sizes.len() > 1 || self.links.is_symmetric()
    }

    /// The M that reaches the couplings.
    pub(super) fn examples(&self) -> usize {
        self.patterns
            .examples
            .as_ref()
            .filter(|_| self.rule != Rule::Storage)
            .map_or(1, |examples| examples.count)
    }

    /// No entry of a factor is larger in size.
    pub(super) fn factor_bound(&self) -> f64 {
        let terms = if self.rule == Rule::Supervised { self.examples() } else { 1 };
        f64::from(self.patterns.largest_entry) * terms as f64
    }

    /// For each pattern.
    pub(super) fn repeats(&self) -> usize {
        if self.rule == Rule::Unsupervised { self.examples() } else { 1 }
    }

    /// √(N_a N_b).
    pub(super) fn volume(&self, a: Layer, b: Layer) -> f64 {
        libm::sqrt(self.sizes[a.index()] as f64 * self.sizes[b.index()] as f64)
    }

    /// Of the entries of G between two layers.
    pub(super) fn denominator(&self, a: Layer, b: Layer) -> f64 {
        if self.is_linked(a, b) { self.links.denominator } else { 1.0 }
    }

    /// No whole number between two layers is larger in size.
    pub(super) fn entry_bound(&self, a: Layer, b: Layer) -> f64 {
        let terms = if self.is_linked(a, b) { self.links.total_weight() } else { self.patterns.count as f64 };
        terms * self.repeats() as f64 * self.factor_bound() * self.factor_bound()
    }

    /// The size of the strongest block's bonds over that of the weakest's.
    pub(super) fn spread(&self) -> f64 {
        let sizes = self.strengths.iter().map(|&(a, b, g)| g.abs() / self.volume(a, b));
        sizes.clone().fold(0.0, f64::max) / sizes.fold(f64::INFINITY, f64::min)
    }

    /// No field is larger, in the finest step that any block has, if all layers' examples are equally good.
    fn field_bound(&self) -> f64 {
        let steps =
            self.strengths.iter().map(|&(a, b, g)| g.abs() / (self.volume(a, b) * self.denominator(a, b)));
        let finest = steps.clone().fold(f64::INFINITY, f64::min);
        let mut bounds = vec![0.0; self.sizes.len()];
        for (&(a, b, _), step) in self.strengths.iter().zip(steps) {
            let of_a_spin = step / finest * self.entry_bound(a, b);
            bounds[a.index()] += of_a_spin * self.sizes[b.index()] as f64;
            if a != b {
                bounds[b.index()] += of_a_spin * self.sizes[a.index()] as f64;
            }
        }
        bounds.into_iter().fold(0.0, f64::max)
    }

    /// Whether a bond is a count of the examples that agree on it.
    pub(super) fn is_counted(&self) -> bool {
        self.rule == Rule::Unsupervised && self.patterns.are_signs
    }

    /// The error says which sums could overflow.
    pub fn check_sums(&self) -> Result<(), String> {
        let has_weights = self.strengths.len() > 1;
        let least_weight = if has_weights { COARSE_WEIGHT } else { 1.0 };
        let limit = if self.is_counted()
            && self.strengths.iter().any(|&(a, b, _)| self.entry_bound(a, b) >= 2e9)
        {
            "K·M must stay below 2·10⁹"
        } else if self.factor_bound() >= 2e9 {
            "M times the largest entry, counted in the entries' common step, must stay below 2·10⁹"
        } else if self.field_bound() * least_weight <= LARGEST_ALLOWED_FIELD {
            return Ok(());
        } else if has_weights {
            "with several strengths, K·M² times the spins that one spin feels, times the strongest `g` over the weakest, must stay below 10¹⁵"
        } else {
            "N·K·M² must stay below 9·10¹⁸"
        };
        let mut message = format!("the fields could overflow: {limit}");
        if self.links.denominator > 1.0 {
            message += ", less a factor of ten for each decimal in a link's weight";
        }
        if self.patterns.largest_entry > 1 {
            message += &format!(
                ", where an entry of {} steps counts like so many examples. If a few entries are far above the rest, as a mark for a missing value is, clip them",
                self.patterns.largest_entry
            );
        }
        Err(message)
    }

    /// In all blocks, counting a pair of layers once.
    fn dense_entries(&self) -> f64 {
        self.strengths
            .iter()
            .map(|(a, b, _)| self.sizes[a.index()] as f64 * self.sizes[b.index()] as f64)
            .sum()
    }

    /// The spins in all layers, where a lone layer counts twice, as both the source and the target of fields.
    fn ends(&self) -> f64 {
        self.sizes.iter().sum::<usize>() as f64 * if self.sizes.len() == 1 { 2.0 } else { 1.0 }
    }

    /// The number of factors, unless dense blocks are cheaper to sweep.
    pub fn factors(&self) -> Option<usize> {
        let factors = self.patterns.count * self.repeats();
        let may_be_dense = self.is_counted();
        let is_dense = may_be_dense && factors as f64 * self.ends() >= 0.5 * self.dense_entries();
        (self.dreaming == 0.0 && !is_dense).then_some(factors)
    }

    /// The entries in one spin's row, on average.
    pub(super) fn row_length(&self) -> f64 {
        self.factors().map_or(2.0 * self.dense_entries() / self.ends(), |factors| factors as f64)
    }

    pub fn effort(&self) -> Effort {
        crate::pairwise::effort(self.sizes.iter().sum(), self.row_length())
    }

    /// Whether the sums fit however the strengths are rounded.
    pub(super) fn has_room_for_weights(&self) -> bool {
        let weight = if self.strengths.len() > 1 { FINE_WEIGHT } else { 1.0 };
        2.0 * self.sizes.len() as f64 * self.field_bound() * weight <= LARGEST_ALLOWED_FIELD
    }

    /// Whether the fields follow from one factor at a time.
    pub(super) fn can_stay_unbuilt(&self) -> bool {
        self.dreaming == 0.0 && self.links.is_identity() && self.has_room_for_weights()
    }
}
