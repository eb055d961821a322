mod law;
mod quality;
mod sizes;

use std::sync::Arc;

use hebbflow_api::{
    About, Array, Cell, Cost, Invalid, Model, Name, Output, Param, Params, Reads, Resolver, Result, Stage,
    Type, code,
};
use hebbflow_model::{Ability, Description, Layer, Network, Rule, Theory};
use hebbflow_physics::patterns::{Biased, Binary, Blank, Drawing, FromFeatures};

use self::law::Law;
use self::quality::Qualities;
use self::sizes::Sizes;
use crate::sample::{self, Data};

pub struct Dataset;

/// Why no simulation reads a dataset itself.
pub const NO_DYNAMICS: &str =
    "the input is a dataset, which has no couplings; put a `coupling` between it and this stage";

impl Stage for Dataset {
    fn about(&self) -> About {
        let layers = Param::new(
            "layers",
            Type::count(1, Layer::ALL.len() as f64),
            "1 for Hopfield's memory, 2 for a bidirectional one; they are named sigma, tau, phi, psi, chi and omega",
        );
        let samples =
            Param::new("samples", Type::Axis("sample"), "independent draws, which need `N` and `M`");
        About {
            name: "dataset",
            summary: "Random archetypes, and noisy examples of each.",
            reads: Reads::Nothing,
            makes: Some("dataset"),
            params: [
                vec![layers.default(2.0)],
                sizes::params(),
                quality::params(),
                law::params(),
                vec![samples.default(1.0)],
            ]
            .concat(),
            columns: &[(
                "entropy",
                "bits per entry that the majority of the examples leaves open, summed over the layers; absent for patterns without examples",
            )],
            code: code!(),
        }
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        let layers = Layer::first(cell.take("layers").number().unwrap_or_default() as usize);
        let sizes = Sizes::resolve(cell, layers)?;
        let qualities = Qualities::resolve(cell, layers)?;
        let law = Law::resolve(cell, &qualities)?;
        let is_shared = law::resolve_shared(cell, &sizes)?;

        let mut description = describe(&sizes, &qualities, law);
        match law.without_theory() {
            Some(reason) => description = description.without(Ability::Theory, reason),
            None if is_shared => {
                description = description.without(Ability::Theory, law::SHARED_HAS_NO_THEORY)
            }
            None => description.theory = Some(Theory::Hebbian(network(sizes, qualities))),
        }
        if description.has(Ability::Samples) {
            cell.use_samples();
        } else {
            cell.allow_blocks();
        }
        cell.declare(description.without(Ability::Dynamics, NO_DYNAMICS));
        cell.outputs((law == Law::Plain).then_some("entropy"));
        Ok(())
    }

    /// Only points of a block come here, and those have no samples. Where there is a theory, nothing but that theory follows from the qualities.
    fn resolve_again(&self, cell: &mut Resolver, changed: Name) -> Result<(), Invalid> {
        let with_theory = cell.resolved.description().filter(|last| last.theory.is_some());
        let Some(last) = with_theory.filter(|_| quality::is_param(changed)) else {
            cell.resolved.clear();
            return self.resolve(cell);
        };
        let Qualities { examples, rho } = Qualities::resolve(cell, last.each_layer())?;
        if let Some(Description { theory: Some(Theory::Hebbian(network)), .. }) = cell.declared_mut() {
            network.examples = examples;
            network.rho = rho;
        }
        Ok(())
    }

    fn compute(&self, cell: &Cell) -> Result<Output> {
        let mut output = Output::default();
        if Law::of(cell.params) == Law::Plain {
            output.exact("entropy", quality::entropy(cell.params)?);
        }
        Ok(output)
    }

    /// The samples of one point, which come side by side, have one entropy.
    fn compute_batch(&self, cells: &[Cell]) -> Vec<Result<Output>> {
        let points = cells.chunk_by(|a, b| std::ptr::eq(a.params, b.params));
        let repeated = |samples: &[Cell]| match self.compute(&samples[0]) {
            Ok(output) => samples.iter().map(|_| Ok(output.clone())).collect::<Vec<_>>(),
            Err(_) => samples.iter().map(|cell| self.compute(cell)).collect(),
        };
        points.flat_map(repeated).collect()
    }

    /// Examples are drawn only when they are read.
    fn cost(&self, params: &Params) -> Cost {
        let (Law::Features(features), Ok(shape)) = (Law::of(params), sample::shape(params)) else {
            return Cost::default();
        };
        let spins = shape.sizes.iter().sum::<usize>() as f64;
        let entries = spins * features as f64;
        Cost {
            seconds: entries * (shape.patterns as f64 * 2e-10 + 3e-9),
            bytes: entries + spins * shape.patterns as f64 / 8.0,
        }
    }

    fn saved_values(&self, params: &Params) -> f64 {
        let Ok(shape) = sample::shape(params) else { return 0.0 };
        let rows = shape.patterns as f64 * (1 + shape.examples.div_ceil(8)) as f64;
        rows * shape.sizes.iter().sum::<usize>() as f64
    }

    fn build(&self, cell: &Cell, stored: Option<&[Array]>) -> Result<Arc<dyn Model>> {
        let shape = sample::shape(cell.params)?;
        let drawing = Drawing { origin: cell.origin(), is_shared: law::is_shared(cell.params) };
        let data = match Law::of(cell.params) {
            Law::Biased(bias) => Data::new(Biased::new(shape, drawing, bias)),
            Law::Blank(share) => Data::new(Blank::new(shape, drawing, share)),
            Law::Features(count) => Data::new(FromFeatures::new(shape, drawing, count)),
            Law::Plain => {
                let binary = Binary::drawn(shape, quality::of_layers(cell.params)?, drawing);
                match stored {
                    Some(arrays) => Data::restored(binary, arrays)?,
                    None => Data::new(binary),
                }
            }
        };
        Ok(Arc::new(data))
    }
}

fn describe(sizes: &Sizes, qualities: &Qualities, law: Law) -> Description {
    let missing = match (&sizes.spins, sizes.patterns, qualities.examples) {
        (Some(spins), Some(patterns), Some(examples)) => {
            let mut description = Description::of_spins(spins.clone());
            description.patterns = Some(law.patterns(patterns, examples as usize));
            return description;
        }
        (None, ..) => {
            "the model has no `N`, so it is the infinite network, which only theory can read; give it one"
        }
        (_, None, _) => "a dataset with `N` also needs `K`, `alpha` or `lambda`",
        (.., None) => {
            "the dataset has `rho` but no `M`, so it is the big-data limit, which only theory can read; give it `M`"
        }
    };
    Description::without_samples(sizes.ratios.len(), missing)
}

/// Hebb's rule on these patterns, which a coupling starts from.
fn network(sizes: Sizes, qualities: Qualities) -> Network {
    Network {
        rule: Rule::Storage,
        alpha: sizes.alpha,
        strengths: Network::usual_strengths(sizes.ratios.len()),
        sizes: sizes.ratios,
        examples: qualities.examples,
        rho: qualities.rho,
    }
}
