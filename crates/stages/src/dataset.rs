use std::sync::Arc;

use hebbflow_api::{
    About, Array, Cell, Cost, Interval, Invalid, Model, Name, Output, Param, Params, Reads, Resolver, Result,
    Stage, Type, code, round_to_digits, tidy,
};
use hebbflow_model::Quality;
use hebbflow_physics::Shape;

use crate::network;
use crate::sample::{self, Data};

pub struct Dataset;

const LARGEST: f64 = 1e6;

impl Stage for Dataset {
    fn about(&self) -> About {
        let (size, quality) = (Type::count(1, LARGEST), Type::Real(Interval::closed(1e-9, 1.0)));
        let (load, noise) = (Type::Real(Interval::closed(0.0, 1e6)), Type::Real(Interval::closed(0.0, 1e9)));
        About {
            name: "dataset",
            summary: "Random archetypes, and noisy examples of each.",
            reads: Reads::Nothing,
            makes: Some("dataset"),
            params: vec![
                Param::new("layers", Type::count(1, 2.0), "2 for a bidirectional memory, 1 for Hopfield's")
                    .default(2.0),
                Param::new(
                    "N",
                    size.clone(),
                    "spins in σ; without it the network is infinite, for theory only",
                ),
                Param::new("N_bar", size.clone(), "spins in the second layer, τ; as many as in σ if unset"),
                Param::new("gamma", Type::Real(Interval::closed(1e-3, 1e3)), "γ = √(N/N̄), for two layers")
                    .default(1.0)
                    .instead_of("N_bar"),
                Param::new("K", size, "archetypes"),
                Param::new(
                    "alpha",
                    load.clone(),
                    "α = K/N; K is rounded, and `alpha_actual` is what that gives",
                )
                .instead_of("K"),
                Param::new("lambda", load, "λ = K/√(N N̄)").instead_of("K"),
                Param::new(
                    "M",
                    Type::count(1, 1e9),
                    "examples of each archetype; with `rho` and no `M`, the big-data limit",
                )
                .default(1.0),
                Param::new(
                    "r",
                    quality.clone(),
                    "quality: an entry of an example is right with probability (1 + r)/2",
                )
                .default(1.0),
                Param::new("rho", noise.clone(), "ρ = (1 − r²)/(M r²)").instead_of("r"),
                Param::new("r_bar", quality, "the second layer's quality; as σ's if unset"),
                Param::new("rho_bar", noise, "the second layer's ρ").instead_of("r_bar"),
                Param::new("samples", Type::Axis("sample"), "independent draws, which need `N` and `M`")
                    .default(1.0),
            ],
            columns: &[(
                "entropy",
                "bits per entry that the majority of the examples leaves open, summed over the layers",
            )],
            code: code!(),
        }
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        let two_layers = cell.take("layers") == 2.0.into();
        let is_finite = resolve_sizes(cell, two_layers)?;
        let rhos = if two_layers { &["rho", "rho_bar"][..] } else { &["rho"] };
        let is_big_data =
            cell.typed.get("M").is_none() && rhos.iter().any(|rho| cell.typed.get(rho).is_some());
        let examples = if is_big_data { None } else { cell.take("M").number() };
        let own = resolve_quality(cell, ["r", "rho"], examples, None)?;
        if two_layers {
            resolve_quality(cell, ["r_bar", "rho_bar"], examples, Some(own))?;
        }
        if is_finite && !is_big_data {
            cell.use_samples();
        }
        cell.outputs(["entropy"]);
        Ok(())
    }

    fn compute(&self, cell: &Cell) -> Result<Output> {
        let network = network::network(cell.params);
        let of_layer = |layer: usize| match network.examples {
            Some(examples) => Quality { examples, r: network::qualities(cell.params)[layer] }.entropy(),
            None => Quality::big_data_entropy(network.rho[layer]),
        };
        let mut output = Output::default();
        output.exact("entropy", (0..network.layers).map(of_layer).sum::<f64>());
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
    fn cost(&self, _: &Params) -> Cost {
        Cost::default()
    }

    fn saved_values(&self, params: &Params) -> f64 {
        let rows = |shape: Shape| shape.patterns as f64 * (1 + shape.examples.div_ceil(8)) as f64;
        sample::shape(params).map_or(0.0, rows) * network::sizes(params).iter().sum::<usize>() as f64
    }

    fn build(&self, cell: &Cell, stored: Option<&[Array]>) -> Result<Arc<dyn Model>> {
        let data = hebbflow_physics::Dataset::drawn(
            sample::shape(cell.params)?,
            network::qualities(cell.params),
            sample::origin(cell),
        );
        Ok(Arc::new(Data::new(data, stored)?))
    }
}

/// Hashes the counts if there is an N, and else the ratios. Returns whether there is.
fn resolve_sizes(cell: &mut Resolver, two_layers: bool) -> Result<bool, Invalid> {
    let [size, patterns, alpha, lambda] = ["N", "K", "alpha", "lambda"].map(|name| cell.peek(name).number());
    let [other, gamma] =
        ["N_bar", "gamma"].map(|name| two_layers.then(|| cell.peek(name).number()).flatten());
    let Some(size) = size else {
        if patterns.or(other).is_some() {
            let (count, ratio) = if patterns.is_some() { ("K", "alpha") } else { ("N_bar", "gamma") };
            return Err(Invalid::new(
                count,
                format!("`{count}` needs `N`; for the infinite network give `{ratio}`"),
            ));
        }
        let ratio = gamma.unwrap_or(1.0);
        let alpha = alpha.or(lambda.map(|lambda| tidy(lambda / ratio)));
        cell.set("gamma", gamma);
        cell.set("alpha", alpha);
        cell.show_actual("alpha_actual", alpha);
        cell.show("lambda", lambda.or(alpha.map(|alpha| tidy(alpha * ratio))));
        return Ok(false);
    };
    let whole = |name: Name, count: f64, what: &str| match tidy(count).round() {
        count @ 1.0..=LARGEST => Ok(count),
        count => Err(Invalid::new(
            name,
            format!("with N = {size} this gives {count} {what}; there must be from 1 to {LARGEST}"),
        )),
    };
    let other = other.map_or_else(
        || whole("gamma", gamma.map_or(size, |gamma| size / (gamma * gamma)), "spins in τ"),
        Ok,
    )?;
    let volume = (size * other).sqrt();
    let patterns = match (patterns, alpha, lambda) {
        (Some(patterns), ..) => patterns,
        (_, Some(alpha), _) => whole("alpha", alpha * size, "archetypes")?,
        (.., Some(lambda)) => whole("lambda", lambda * volume, "archetypes")?,
        _ => return Err(Invalid::new("N", "a dataset with `N` also needs `K`, `alpha` or `lambda`")),
    };
    cell.set("N", size);
    cell.set("N_bar", two_layers.then_some(other));
    cell.set("K", patterns);
    cell.show("alpha", alpha.unwrap_or(tidy(patterns / size)));
    cell.show_actual("alpha_actual", tidy(patterns / size));
    for (name, actual_name, actual) in
        [("lambda", "lambda_actual", patterns / volume), ("gamma", "gamma_actual", (size / other).sqrt())]
    {
        if two_layers || name == "lambda" {
            let typed = cell.typed.get(name).and_then(|typed| typed.number()).unwrap_or(tidy(actual));
            cell.show(name, typed);
            cell.show_actual(actual_name, (typed != tidy(actual)).then_some(tidy(actual)));
        }
    }
    Ok(true)
}

/// Hashes r, or ρ in the big-data limit. Returns both, for the second layer to follow.
fn resolve_quality(
    cell: &mut Resolver,
    [r_name, rho_name]: [Name; 2],
    examples: Option<f64>,
    first: Option<[Option<f64>; 2]>,
) -> Result<[Option<f64>; 2], Invalid> {
    let typed = [r_name, rho_name].map(|name| cell.typed.get(name).and(cell.peek(name).number()));
    let [r, rho] = if typed == [None; 2] { first.unwrap_or([Some(1.0), Some(0.0)]) } else { typed };
    let Some(examples) = examples.map(|count| count as u64) else {
        if typed[0].is_some_and(|r| r != 1.0) {
            return Err(Invalid::new(
                r_name,
                format!(
                    "without `M` this is the big-data limit, where only ρ has a meaning; give `M`, or `{rho_name}`"
                ),
            ));
        }
        cell.set(rho_name, rho.unwrap_or(0.0));
        return Ok([None, rho.or(Some(0.0))]);
    };
    let r_of = |rho: f64| tidy(Quality::from_rho(examples, rho).r);
    let r = r.or(rho.map(r_of)).unwrap_or(1.0);
    // The short ρ that this r was rounded from, if there is one.
    let exact = Quality { examples, r }.rho();
    let rho =
        rho.or(Some(round_to_digits(exact, 8)).filter(|&short| r_of(short) == r)).unwrap_or(tidy(exact));
    cell.set(r_name, r);
    cell.show(rho_name, rho);
    Ok([Some(r), Some(rho)])
}
