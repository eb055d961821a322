//! How many examples there are, and how good each layer's are.

use hebbflow_api::{
    Interval, Invalid, Name, Param, Params, Resolver, Result, Type, round_to_digits, same_name, tidy,
};
use hebbflow_model::{Layer, Quality, by_layer_suffix};

const R: [Name; 6] = by_layer_suffix!("r");
const RHO: [Name; 6] = by_layer_suffix!("rho");

pub struct Qualities {
    /// M, or `None` in the big-data limit.
    pub examples: Option<u64>,
    /// By layer.
    pub rho: Vec<f64>,
}

/// One layer's r and ρ, as far as they are known.
#[derive(Clone, Copy, PartialEq)]
struct Given {
    r: Option<f64>,
    rho: Option<f64>,
}

pub fn params() -> Vec<Param> {
    let quality = || Type::Real(Interval::closed(1e-9, 1.0));
    let noise = || Type::Real(Interval::closed(0.0, 1e9));
    let mut params = vec![
        Param::new(
            "M",
            Type::count(1, 1e9),
            "examples of each archetype; with `rho` and no `M`, the big-data limit",
        )
        .default(1.0),
        Param::new("r", quality(), "quality: an entry of an example is right with probability (1 + r)/2")
            .default(1.0),
        Param::new("rho", noise(), "ρ = (1 − r²)/(M r²)").instead_of("r"),
        Param::new("r_bar", quality(), "the second layer's quality; as σ's if unset"),
        Param::new("rho_bar", noise(), "the second layer's ρ").instead_of("r_bar"),
        Param::new("r_phi", quality(), "the same for φ; `r_psi`, `r_chi` and `r_omega` follow"),
        Param::new("rho_phi", noise(), "φ's ρ, and so on").instead_of("r_phi"),
    ];
    for (r, rho) in R.into_iter().zip(RHO).skip(3) {
        params.push(Param::new(r, quality(), "as `r_phi`").unlisted());
        params.push(Param::new(rho, noise(), "as `rho_phi`").instead_of(r).unlisted());
    }
    // M relates r to ρ, and a quality that is unset is σ's.
    let examples = params.remove(0);
    [examples].into_iter().chain(params.into_iter().map(|param| param.worked_out_from(&["M", "r"]))).collect()
}

pub fn is_param(name: Name) -> bool {
    R.iter().chain(&RHO).chain(&["M"]).any(|own| same_name(own, name))
}

impl Qualities {
    /// Hashes M and each r, or each ρ in the big-data limit.
    pub fn resolve(cell: &mut Resolver, layers: &[Layer]) -> Result<Qualities, Invalid> {
        let has_rho = RHO[..layers.len()].iter().any(|rho| cell.typed.get(rho).is_some());
        let is_big_data = has_rho && cell.typed.get("M").is_none();
        let examples = if is_big_data { None } else { cell.take("M").number().map(|count| count as u64) };

        let mut usual = Given { r: Some(1.0), rho: Some(0.0) };
        let mut rho = Vec::new();
        for &layer in layers {
            let [r, own_rho] = [R, RHO].map(|names| typed_number(cell, names[layer.index()]));
            let typed = Some(Given { r, rho: own_rho }).filter(|typed| typed.r.or(typed.rho).is_some());
            let given = match examples {
                Some(examples) => resolve_r(cell, layer, examples, typed.unwrap_or(usual)),
                None => resolve_rho(cell, layer, typed.unwrap_or(usual))?,
            };
            if layer == Layer::Sigma {
                usual = given;
            }
            let exact = examples.zip(given.r).map(|(examples, r)| Quality { examples, r }.rho());
            rho.extend(exact.or(given.rho));
        }
        Ok(Qualities { examples, rho })
    }

    /// Whether each archetype is its own one example.
    pub fn are_trivial(&self) -> bool {
        self.examples == Some(1) && self.rho.iter().all(|&rho| rho == 0.0)
    }
}

fn typed_number(cell: &mut Resolver, name: Name) -> Option<f64> {
    cell.typed.get(name).and_then(|_| cell.peek(name).number())
}

fn resolve_rho(cell: &mut Resolver, layer: Layer, given: Given) -> Result<Given, Invalid> {
    let name = RHO[layer.index()];
    if given.r.is_some_and(|r| r != 1.0) {
        let message = format!(
            "without `M` this is the big-data limit, where only ρ has a meaning; give `M`, or `{name}`"
        );
        return Err(Invalid::new(R[layer.index()], message));
    }
    let rho = given.rho.unwrap_or(0.0);
    cell.set(name, rho);
    Ok(Given { r: None, rho: Some(rho) })
}

fn resolve_r(cell: &mut Resolver, layer: Layer, examples: u64, given: Given) -> Given {
    let r_of = |rho: f64| tidy(Quality::from_rho(examples, rho).r);
    let r = given.r.or(given.rho.map(r_of)).unwrap_or(1.0);
    let exact = Quality { examples, r }.rho();
    // The short ρ that this r was rounded from, if there is one. Rounding r moves M r² ρ by 10⁻¹¹ at most.
    let is_near = |short: f64| (short - exact).abs() * examples as f64 * r * r < 1e-10;
    let short = || Some(round_to_digits(exact, 8)).filter(|&short| is_near(short) && r_of(short) == r);
    let rho = given.rho.or_else(short).unwrap_or_else(|| tidy(exact));
    cell.set(R[layer.index()], r);
    cell.show(RHO[layer.index()], rho);
    Given { r: Some(r), rho: Some(rho) }
}

/// Each layer's r.
pub fn of_layers(params: &Params) -> Result<Vec<f64>> {
    R[..params.model()?.layers].iter().map(|name| params.number(name)).collect()
}

/// Summed over the layers.
pub fn entropy(params: &Params) -> Result<f64> {
    let Some(examples) = params.optional("M") else {
        let names = RHO[..params.model()?.layers].iter();
        return names.map(|name| Ok(Quality::big_data_entropy(params.number(name)?))).sum();
    };
    let mut sum = 0.0;
    let mut last = None;
    for name in &R[..params.model()?.layers] {
        let r = params.number(name)?;
        let entropy = match last {
            Some((alike, entropy)) if alike == r => entropy,
            _ => Quality { examples: examples as u64, r }.entropy(),
        };
        last = Some((r, entropy));
        sum += entropy;
    }
    Ok(sum)
}
