//! The hashed parameters of a dataset and its coupling, read back.

use hebbflow_api::{Invalid, Params};
use hebbflow_model::{Network, Quality, Rule};

pub fn layers(params: &Params) -> usize {
    params.optional("layers").unwrap_or(1.0) as usize
}

/// N, and N̄ if there is a second layer; none for the infinite network.
pub fn sizes(params: &Params) -> Vec<usize> {
    ["N", "N_bar"].iter().filter_map(|name| params.optional(name)).map(|size| size as usize).collect()
}

/// r and r̄, which with one layer is r.
pub fn qualities(params: &Params) -> [f64; 2] {
    let r = params.optional("r").unwrap_or(1.0);
    [r, params.optional("r_bar").unwrap_or(r)]
}

pub fn rule(params: &Params) -> Rule {
    match params.text("rule") {
        "supervised" => Rule::Supervised,
        "unsupervised" => Rule::Unsupervised,
        _ => Rule::Storage,
    }
}

/// α is NaN if the dataset leaves the load unset.
pub fn network(params: &Params) -> Network {
    let (size, examples) = (params.optional("N"), params.optional("M").map(|count| count as u64));
    let alpha =
        params.optional("K").zip(size).map(|(patterns, size)| patterns / size).or(params.optional("alpha"));
    let gamma = size
        .zip(params.optional("N_bar"))
        .map(|(own, other)| (own / other).sqrt())
        .or(params.optional("gamma"));
    let rho = params.optional("rho").unwrap_or(0.0);
    let rho = match examples {
        Some(examples) => qualities(params).map(|r| Quality { examples, r }.rho()),
        None => [rho, params.optional("rho_bar").unwrap_or(rho)],
    };
    Network {
        layers: layers(params),
        rule: rule(params),
        alpha: alpha.unwrap_or(f64::NAN),
        gamma: gamma.unwrap_or(1.0),
        examples,
        rho,
    }
}

/// Refuses a model that has no samples.
pub fn require_finite(params: &Params) -> Result<(), Invalid> {
    match (params.get("N"), params.get("rho")) {
        (None, _) => Err(Invalid::new(
            "input",
            "the model has no `N`, so it is the infinite network, which only theory can read; give it one",
        )),
        (_, Some(_)) => Err(Invalid::new(
            "input",
            "the dataset has `rho` but no `M`, so it is the big-data limit, which only theory can read; give it `M`",
        )),
        _ => Ok(()),
    }
}
