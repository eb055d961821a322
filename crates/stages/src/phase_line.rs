use hebbflow_api::{
    About, Cell, Cost, Invalid, Name, Output, Param, Params, Reads, Resolver, Result, Stage, Type, code,
};
use hebbflow_model::{Quality, Rule};
use hebbflow_solvers::{Line, Parameter, System, phase_line};

use crate::network;
use crate::roots;
use crate::temperature;
use crate::theory;

pub struct PhaseLine;

const UNKNOWNS: &[&str] = &["T", "alpha", "lambda", "rho", "r", "rho_bar", "r_bar", "h", "J0", "kappa"];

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
                Type::Choice(UNKNOWNS),
                "the parameter to find, which the pipeline leaves unset; ρ̄ follows ρ unless it is set",
            )
            .required()
            .fixed(),
        ];
        let optional = temperature::params().map(|param| Param { required: false, ..param });
        About {
            name: "phase-line",
            summary: "Where a line of the phase diagram lies. The parameter solved for is a column, beside the state on the line.",
            reads: Reads::Parameters(theory::MODELS),
            makes: None,
            params: own.into_iter().chain(optional).chain(theory::params()).chain(roots::params()).collect(),
            columns: theory::COLUMNS,
            code: code!(),
        }
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        let unknown = cell.take("solve");
        let unknown = unknown.text().unwrap_or_default();
        theory::check_model(cell.upstream, !matches!(unknown, "alpha" | "lambda"))?;
        check_unknown(cell, unknown).map_err(|message| Invalid::new("solve", message))?;
        if cell.take("line").text() == Some("instability") {
            cell.take("branch");
        }
        let was_set = |names: &[&str]| names.iter().any(|name| cell.typed_upstream.contains(name));
        let (follows, has_examples) = (!was_set(&["r_bar", "rho_bar"]), was_set(&["M"]));
        // As in a dataset, ρ without M is the big-data limit.
        let is_big_data = cell.upstream.get("M").is_none()
            || (unknown.starts_with("rho") && !has_examples && !was_set(&["r", "r_bar"]));
        if is_big_data && network::rule(cell.upstream) == Rule::Unsupervised {
            return Err(Invalid::new(
                "solve",
                "the unsupervised rule has no big-data limit; give the dataset `M`",
            ));
        }
        if unknown.starts_with('r') {
            cell.set("_follows", follows && !unknown.ends_with("_bar"));
            cell.set("_big_data", is_big_data);
        }
        cell.outputs(found(&cell.params(), 1.0).into_iter().map(|(name, _)| name));
        roots::resolve(cell)?;
        theory::resolve(cell, is_big_data)
    }

    fn compute(&self, cell: &Cell) -> Result<Output> {
        let (params, unknown) = (cell.params, cell.params.text("solve"));
        let line = match params.text("line") {
            "retrieval" => Line::Retrieval,
            "first-order" => Line::FirstOrder,
            "spin-glass" => Line::SpinGlass,
            _ => Line::Instability(theory::branch(params)),
        };
        let (parameter, lowest, highest) = match unknown {
            "T" => (Parameter::Temperature, 0.0, f64::MAX),
            "alpha" | "lambda" => (Parameter::Alpha, 0.0, f64::MAX),
            "rho" | "rho_bar" => (Parameter::Rho, 0.0, f64::MAX),
            "r" | "r_bar" => (Parameter::R, 1e-9, 1.0),
            "h" => (Parameter::Field, f64::MIN, f64::MAX),
            "J0" => (Parameter::J0, f64::MIN, f64::MAX),
            _ => (Parameter::Kappa, f64::MIN, f64::MAX),
        };
        let range = if params.get("within").is_some() {
            roots::narrowed(params, [lowest, highest])
        } else {
            parameter.default_range()
        };
        let none = || format!("the line is not met for {unknown} from {} to {}", range[0], range[1]);
        let crossings =
            phase_line(line, range, |value| point(params, value)).map_err(|cause| cause.to_string());
        let mut output = Output::default();
        match crossings.and_then(|crossings| roots::pick(params, crossings, |crossing| crossing.at, none)) {
            Ok(crossing) => {
                found(params, crossing.at).into_iter().for_each(|(name, value)| output.exact(name, value));
                theory::write(&crossing.state, params, &mut output);
            }
            Err(cause) => output.status(&cause),
        }
        Ok(output)
    }

    fn cost(&self, _: &Params) -> Cost {
        Cost { seconds: 3e-3, bytes: 0.0 }
    }
}

/// The model must have the unknown, and the user must not have set it.
fn check_unknown(cell: &mut Resolver, unknown: &str) -> Result<(), String> {
    let (has_temperature, upstream) = (temperature::resolve(cell).is_some(), cell.upstream);
    let differs = |names: &[&str], default: f64| {
        names.iter().any(|name| upstream.optional(name).is_some_and(|value| value != default))
    };
    let (exists, is_set) = match (unknown, upstream.text("spins")) {
        ("T", _) => (true, has_temperature),
        ("alpha" | "lambda", "") => (true, !network::network(upstream).alpha.is_nan()),
        ("rho" | "r", "") => {
            (unknown == "rho" || upstream.get("M").is_some(), differs(&["r"], 1.0) || differs(&["rho"], 0.0))
        }
        ("rho_bar" | "r_bar", "") => {
            let exists =
                network::layers(upstream) == 2 && (unknown == "rho_bar" || upstream.get("M").is_some());
            (exists, cell.typed_upstream.iter().any(|name| matches!(*name, "r_bar" | "rho_bar")))
        }
        ("h" | "J0", "ising") | ("kappa", "gaussian") => (true, differs(&[unknown], 0.0)),
        _ => (false, false),
    };
    match () {
        _ if !exists => Err(format!("this model has no `{unknown}` to solve for")),
        _ if is_set => {
            Err(format!("`{unknown}` is what this stage finds, so leave it unset, under every spelling"))
        }
        _ if unknown != "T" && !has_temperature => {
            Err(format!("solving for `{unknown}` needs a temperature; give `T` or `beta`"))
        }
        _ => Ok(()),
    }
}

/// The model and the temperature when the unknown has this value.
fn point(params: &Params, value: f64) -> (System, f64) {
    let (mut system, unknown) = (theory::system(params), params.text("solve"));
    let is_on = |name| params.optional(name) == Some(1.0);
    match (&mut system, unknown) {
        (_, "T") => return (system, value),
        (System::SherringtonKirkpatrick { h: slot, .. }, "h")
        | (System::SherringtonKirkpatrick { j0: slot, .. } | System::GaussianGlass { kappa: slot }, _) => {
            *slot = value
        }
        (System::Hebbian { network, .. }, "alpha") => network.alpha = value,
        (System::Hebbian { network, .. }, "lambda") => network.alpha = value / network.gamma,
        (System::Hebbian { network, .. }, _) => {
            network.examples = network.examples.filter(|_| !is_on("_big_data"));
            let rho = network
                .examples
                .filter(|_| !unknown.starts_with("rho"))
                .map_or(value, |examples| Quality { examples, r: value }.rho());
            network.rho[usize::from(unknown.ends_with("_bar"))] = rho;
            if is_on("_follows") {
                network.rho[1] = rho;
            }
        }
    }
    (system, params.optional("T").unwrap_or(0.0))
}

/// The unknown under each of its spellings, which replace the columns that the model had for them.
fn found(params: &Params, value: f64) -> Vec<(Name, f64)> {
    let unknown = UNKNOWNS.iter().copied().find(|&name| name == params.text("solve")).unwrap_or("T");
    let mut all = vec![(unknown, value)];
    if let (System::Hebbian { network, .. }, _) = point(params, value) {
        if matches!(unknown, "alpha" | "lambda") {
            all.extend([("alpha", network.alpha), ("lambda", network.lambda())]);
        }
        let moves = [
            matches!(unknown, "r" | "rho"),
            network.layers == 2 && (unknown.ends_with("_bar") || params.optional("_follows") == Some(1.0)),
        ];
        for (layer, [r, rho]) in
            [["r", "rho"], ["r_bar", "rho_bar"]].into_iter().enumerate().filter(|(layer, _)| moves[*layer])
        {
            all.push((rho, network.rho[layer]));
            all.extend(
                network.examples.map(|examples| (r, Quality::from_rho(examples, network.rho[layer]).r)),
            );
        }
    }
    all.into_iter()
        .enumerate()
        .filter(|&(place, (name, _))| place == 0 || name != unknown)
        .map(|(_, found)| found)
        .collect()
}
