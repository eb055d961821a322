//! The three Hebbian rules.

use std::collections::BTreeMap;

use hebbflow_kernels::{Matrix, Screen};
use hebbflow_model::{Layer, Rule};
use rayon::prelude::*;

use crate::dreaming::dream;
use crate::unsupervised::{Earlier, dense_rows};
use crate::{Couplings, Dataset, Form, Shape, System};

/// An entry of G, which joins σ's pattern `from` to τ's pattern `to`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    pub from: usize,
    pub to: usize,
    pub weight: f64,
}

/// How couplings will be built, which is known without a sample.
pub struct Plan {
    shape: Shape,
    rule: Rule,
    /// The entries of G that the links set, times `denominator`.
    links: BTreeMap<[usize; 2], i32>,
    denominator: f64,
    dreaming: f64,
}

impl Plan {
    /// Fails if a sum could overflow. Weights are kept to six decimals.
    pub fn new(shape: &Shape, rule: Rule, links: &[Link]) -> Result<Plan, String> {
        let is_whole = |x: f64| (x - libm::round(x)).abs() < 1e-9;
        let mut powers = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5].into_iter();
        let denominator =
            powers.find(|power| links.iter().all(|link| is_whole(link.weight * power))).unwrap_or(1e6);
        let links =
            links.iter().map(|link| ([link.from, link.to], libm::round(link.weight * denominator) as i32));
        let plan = Plan { shape: shape.clone(), rule, links: links.collect(), denominator, dreaming: 0.0 };

        let total = shape.patterns as f64 * denominator
            + plan.links.values().map(|&w| f64::from(w).abs()).sum::<f64>();
        let (examples, size) = (shape.examples as f64, plan.largest_layer() as f64);
        let fits = match rule {
            Rule::Storage => total * size < 9e18,
            Rule::Supervised => total * size * examples * examples < 9e18,
            Rule::Unsupervised => total * examples < 2e9,
        };
        let limit = if rule == Rule::Unsupervised {
            "K·M must stay below 2·10⁹"
        } else {
            "N·K·M² must stay below 9·10¹⁸"
        };
        let links =
            if denominator > 1.0 { ", less a factor of ten for each decimal in a link's weight" } else { "" };
        if fits { Ok(plan) } else { Err(format!("the fields could overflow: {limit}{links}")) }
    }

    /// For one layer, under the storage or the supervised rule.
    pub fn dreaming(self, time: f64) -> Plan {
        Plan { dreaming: time, ..self }
    }

    fn largest_layer(&self) -> usize {
        self.shape.sizes.iter().copied().max().unwrap_or(0)
    }

    /// The entries of G that are not zero.
    fn pairs(&self) -> Vec<([usize; 2], i32)> {
        let mut pairs: BTreeMap<_, _> =
            (0..self.shape.patterns).map(|mu| ([mu, mu], self.denominator as i32)).collect();
        pairs.extend(&self.links);
        pairs.into_iter().filter(|&(_, weight)| weight != 0).collect()
    }

    /// The number of factors, unless a dense matrix is cheaper to sweep.
    pub fn factors(&self) -> Option<usize> {
        let (pairs, sizes) = (self.shape.patterns + self.links.len(), &self.shape.sizes);
        let (own, other) = (sizes[0] as f64, sizes[sizes.len() - 1] as f64);
        match self.rule {
            _ if self.dreaming > 0.0 => None,
            Rule::Unsupervised => Some(pairs * self.shape.examples)
                .filter(|&all| all as f64 * (own + other) < 0.5 * own * other),
            _ => Some(pairs),
        }
    }

    /// The entries in one spin's row, on average.
    pub fn row_length(&self) -> f64 {
        let sizes = &self.shape.sizes;
        self.factors()
            .map_or(2.0 / (1.0 / sizes[0] as f64 + 1.0 / sizes[sizes.len() - 1] as f64), |all| all as f64)
    }

    /// Roughly the seconds and the peak bytes of building.
    pub fn cost(&self) -> (f64, f64) {
        let spins = self.shape.sizes.iter().sum::<usize>() as f64;
        let examples = if self.rule == Rule::Storage { 1 } else { self.shape.examples };
        let bits = (self.shape.patterns * examples.next_multiple_of(8)) as f64;
        let entries = spins * self.row_length();
        let patterns = self.shape.patterns as f64;
        if self.dreaming > 0.0 {
            let all = (spins + patterns) * (spins + patterns);
            return (bits * spins * 6e-11 + all * (patterns * 3e-10 + 5e-9), all * 14.0);
        }
        let (products, entry_bytes) = match (self.factors(), self.rule) {
            (None, _) => (bits * entries * 6e-13, 12),
            (Some(factors), rule) => {
                let bound = if rule == Rule::Supervised { examples as u32 } else { 1 };
                let is_screened = self.shape.sizes.len() == 2 && Screen::may_suit(factors, bound);
                (0.0, Matrix::entry_bytes(bound) + usize::from(is_screened))
            }
        };
        (bits * spins * 6e-11 + products + entries * 3e-9, entries * entry_bytes as f64 + spins * 2e3)
    }
}

/// W = Σ_μν G_μν Σ x^μ x̄^ν / L, where x is ξ (storage), Σ_a η^a/(M√R) (supervised), or each η^a/√(MR) in
/// turn (unsupervised).
pub fn learn(data: &Dataset, plan: &Plan) -> Couplings {
    learn_after(data, plan, None)
}

/// Whether [`relearn`] could start from this system.
pub fn can_relearn_from(earlier: &System) -> bool {
    earlier.couplings.form == Form::Dense
        && earlier.memory.as_ref().is_some_and(|(data, rule)| *rule == Rule::Unsupervised && data.is_drawn())
}

/// What [`learn`] gives, by adding or forgetting only the examples in which `earlier` differs; it must have the same
/// links. `None` if it differs in more than M, or this would save nothing.
pub fn relearn(data: &Dataset, plan: &Plan, earlier: &System) -> Option<Couplings> {
    let known = earlier
        .dataset()
        .filter(|known| can_relearn_from(earlier) && known.differs_only_in_examples(data))?;
    let saves = plan.rule == Rule::Unsupervised
        && plan.factors().is_none()
        && known.shape.examples < 2 * data.shape.examples;
    saves.then(|| learn_after(data, plan, Some(Earlier { data: known, rows: &earlier.couplings.rows[0] })))
}

fn learn_after(data: &Dataset, plan: &Plan, earlier: Option<Earlier>) -> Couplings {
    if plan.dreaming > 0.0 {
        return dream(data, plan.rule, plan.dreaming);
    }
    let (pairs, examples) = (plan.pairs(), data.shape.examples);
    let factored = |repeats: usize,
                    bound: usize,
                    column: &(dyn Fn(Layer, usize, usize) -> Vec<i32> + Sync)| {
        let of_layer = |&layer: &Layer| {
            let column =
                |index: usize| column(layer, pairs[index / repeats].0[layer.index()], index % repeats);
            from_columns(data.size(layer), pairs.len() * repeats, bound as u32, column)
        };
        let weights = pairs.iter().flat_map(|&(_, weight)| std::iter::repeat_n(weight, repeats)).collect();
        (data.shape.layers().par_iter().map(of_layer).collect(), Form::Factored { weights })
    };
    let quality = libm::sqrt(data.mean_square(Layer::Sigma) * data.mean_square(Layer::Tau));
    let ((rows, form), norm) = match plan.rule {
        Rule::Storage => (factored(1, 1, &|layer, mu, _| data.archetype(layer, mu).signs()), 1.0),
        Rule::Supervised => (
            factored(1, examples, &|layer, mu, _| data.sums(layer, mu)),
            examples as f64 * examples as f64 * quality,
        ),
        Rule::Unsupervised if plan.factors().is_some() => (
            factored(examples, 1, &|layer, mu, a| data.example(layer, mu, a).signs()),
            examples as f64 * quality,
        ),
        Rule::Unsupervised => ((dense_rows(data, &pairs, earlier), Form::Dense), examples as f64 * quality),
    };
    let mut couplings = Couplings::new(rows, form, 1.0);
    couplings.scale = 1.0 / (couplings.volume() * norm * plan.denominator);
    couplings
}

/// Columns are made a band at a time, so that no wide copy of the whole matrix exists.
fn from_columns(
    rows: usize,
    columns: usize,
    bound: u32,
    column: impl Fn(usize) -> Vec<i32> + Sync,
) -> Matrix {
    let mut matrix = Matrix::zeros(rows, columns.max(1), bound);
    for first in (0..columns).step_by(64) {
        let band: Vec<_> = (first..columns.min(first + 64)).into_par_iter().map(&column).collect();
        for row in 0..rows {
            matrix.set(row, first, band.iter().map(|column| column[row]));
        }
    }
    matrix
}
