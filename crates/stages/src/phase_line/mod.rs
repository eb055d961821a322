mod unknown;

use hebbflow_api::{
    About, Cell, Cost, Invalid, Name, Output, Param, Params, Reads, Resolver, Result, Stage, Type, Value,
    code,
};
use hebbflow_model::{Layer, Network, Rule, Theory};
use hebbflow_solvers::{Line, System};
use unknown::{QUALITIES, Unknown, follows_sigma};

use crate::roots;
use crate::temperature;
use crate::theory;

pub struct PhaseLine;

/// The layers whose quality goes with σ's, where that is solved for.
const FOLLOWERS: Name = "_followers";
/// Whether the model's M is only a default, which a search for ρ does without.
const BIG_DATA: Name = "_big_data";

impl Stage for PhaseLine {
    fn about(&self) -> About {
        let own = [
            Param::new(
                "line",
                Type::Choice(&["retrieval", "first-order", "spin-glass", "instability"]),
                "retrieval, first-order, spin-glass or instability (de Almeida–Thouless)",
            )
            .required(),
            Param::new(
                "solve",
                Type::Choice(Unknown::names()),
                "the parameter to find, which the pipeline leaves unset: T, alpha, lambda, a layer's r or rho, a strength such as g_tau_phi, h, J0 or kappa. Layers whose quality is unset follow σ's",
            )
            .required()
            .fixed(),
        ];
        let optional = temperature::params().map(|param| Param { required: false, ..param });
        About {
            name: "phase-line",
            summary: "Where a line of the phase diagram lies. The parameter solved for is a column, beside the state on the line.",
            reads: Reads::Parameters(&[]),
            makes: None,
            params: own.into_iter().chain(optional).chain(theory::params()).chain(roots::params()).collect(),
            columns: theory::COLUMNS,
            code: code!(),
        }
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        let declared = theory::declared(cell.upstream)?;
        let unknown = Unknown::named(cell.take("solve").text().unwrap_or_default())?;
        if !matches!(unknown, Unknown::Alpha | Unknown::Lambda) {
            theory::require_load(declared)?;
        }
        check_unknown(cell, declared, unknown).map_err(|message| Invalid::new("solve", message))?;
        if cell.take("line").text() == Some("instability") {
            cell.take("branch");
        }
        if let Theory::Hebbian(network) = declared {
            resolve_qualities(cell, network, unknown)?;
        }
        let params = cell.params();
        let path = Path::new(&params)?;
        cell.outputs(path.columns(1.0).into_iter().map(|(name, _)| name));
        roots::resolve(cell)?;
        theory::resolve(cell, &path.theory)
    }

    fn compute(&self, cell: &Cell) -> Result<Output> {
        let params = cell.params;
        let path = Path::new(params)?;
        let line = match params.text("line") {
            "retrieval" => Line::Retrieval,
            "first-order" => Line::FirstOrder,
            "spin-glass" => Line::SpinGlass,
            _ => Line::Instability(theory::branch(params)),
        };
        let range = match params.get("within") {
            Some(_) => roots::narrowed(params, path.unknown.allowed_range()),
            None => path.unknown.parameter().default_range(),
        };
        let none =
            || format!("the line is not met for {} from {} to {}", path.unknown.name(), range[0], range[1]);
        let crossing =
            theory::with_solver(cell, |solver| solver.phase_line(line, range, |value| path.point(value)))
                .map_err(|cause| cause.to_string())
                .and_then(|crossings| roots::pick(params, crossings, |crossing| crossing.at, none));
        let mut output = Output::default();
        match crossing {
            Ok(crossing) => {
                for (name, value) in path.columns(crossing.at) {
                    output.exact(name, value);
                }
                theory::write(&crossing.state, params, &mut output);
            }
            Err(cause) => output.status(&cause),
        }
        Ok(output)
    }

    fn cost(&self, _: &Params) -> Cost {
        Cost { seconds: 2e-4, bytes: 0.0 }
    }
}

/// The model must have the unknown, and the user must not have set it.
fn check_unknown(cell: &mut Resolver, theory: &Theory, unknown: Unknown) -> Result<(), String> {
    let name = unknown.name();
    let has_temperature = temperature::resolve(cell).is_some();
    let is_set = match unknown {
        Unknown::Temperature => Some(has_temperature),
        _ => unknown.is_set(theory, cell.typed_upstream),
    };
    match is_set {
        None => Err(format!("this model has no `{name}` to solve for")),
        Some(true) => {
            Err(format!("`{name}` is what this stage finds, so leave it unset, under every spelling"))
        }
        Some(false) if unknown != Unknown::Temperature && !has_temperature => {
            Err(format!("solving for `{name}` needs a temperature; give `T` or `beta`"))
        }
        Some(false) => Ok(()),
    }
}

/// Makes of a quality that is solved for what a dataset would make of it, had it been typed there.
fn resolve_qualities(cell: &mut Resolver, network: &Network, unknown: Unknown) -> Result<(), Invalid> {
    let typed = cell.typed_upstream;
    if let Unknown::Rho(Layer::Sigma) | Unknown::R(Layer::Sigma) = unknown {
        let followers = network.layers()[1..].iter().filter(|&&layer| follows_sigma(network, layer, typed));
        cell.set(FOLLOWERS, followers.map(|layer| Value::from(layer.name())).collect::<Vec<_>>());
    }
    let has_examples = network.examples.is_some_and(|examples| examples > 1)
        || typed.iter().any(|name| *name == "M" || QUALITIES.contains(name));
    if matches!(unknown, Unknown::Rho(_)) && !has_examples {
        if network.rule == Rule::Unsupervised {
            return Err(Invalid::new(
                "solve",
                "the unsupervised rule has no big-data limit; give the dataset `M`",
            ));
        }
        cell.set(BIG_DATA, true);
    }
    Ok(())
}

/// The way through the phase diagram along which a cell looks for its line.
struct Path<'a> {
    params: &'a Params,
    /// With the unknown at its default.
    theory: Theory,
    unknown: Unknown,
    followers: Vec<Layer>,
}

impl<'a> Path<'a> {
    fn new(params: &'a Params) -> Result<Path<'a>, Invalid> {
        let mut theory = theory::declared(params)?.clone();
        if let (Theory::Hebbian(network), Some(_)) = (&mut theory, params.get(BIG_DATA)) {
            network.examples = None;
        }
        let followers = params.items(FOLLOWERS).iter().filter_map(Value::text);
        Ok(Path {
            params,
            theory,
            unknown: Unknown::named(params.text("solve"))?,
            followers: followers.filter_map(Layer::named).collect(),
        })
    }

    fn theory_at(&self, value: f64) -> Theory {
        let mut theory = self.theory.clone();
        self.unknown.set(&mut theory, value, &self.followers);
        theory
    }

    /// The system and the temperature. A cell has a T of its own unless that is the unknown.
    fn point(&self, value: f64) -> (System, f64) {
        let temperature = self.params.own_number("T").unwrap_or(value);
        (theory::system(self.theory_at(value), self.params), temperature)
    }

    /// The unknown under each of its spellings, which replace the columns that the model had for them.
    fn columns(&self, value: f64) -> Vec<(Name, f64)> {
        let own = self.unknown.name();
        let mut columns = vec![(own, value)];
        if let Theory::Hebbian(network) = self.theory_at(value) {
            let spellings = self.unknown.spellings(&network, &self.followers);
            columns.extend(spellings.into_iter().filter(|&(name, _)| name != own));
        }
        columns
    }
}
