//! What the theory kinds share: a model's parameters as the solvers take them, and their answers as columns.

use hebbflow_api::{Invalid, Name, Output, Param, Params, Resolver, Role, Type};
use hebbflow_model::Rule;
use hebbflow_solvers::{Branch, Noise, Phase, Signal, Solution, System};

use crate::network;
use crate::temperature;

pub const MODELS: &[&str] = &["coupling", "spin-glass", "boltzmann"];
pub const OVERLAPS: [Name; 2] = ["m_sigma", "m_tau"];
const EXAMPLE_OVERLAPS: [Name; 2] = ["n_sigma", "n_tau"];
const REPLICA_OVERLAPS: [Name; 2] = ["q_sigma", "q_tau"];
const REGIME: Name = "_regime";

pub const COLUMNS: &[(&str, &str)] = &[
    ("m_sigma, m_tau", "the overlap with the target archetype; in a spin glass, the magnetisation"),
    ("n_sigma, n_tau", "the overlap with the target's examples"),
    ("q_sigma, q_tau", "the overlap of two replicas"),
    ("self_overlap", "the mean square of Gaussian spins"),
    ("energy, free_energy", "per L = √(N N̄)"),
    ("replicon", "positive where replica symmetry is stable; it diverges at T = 0"),
    (
        "phase",
        "paramagnet, spin glass, metastable retrieval, stable retrieval or ferromagnet: where the point lies, whatever the branch",
    ),
];

fn is_spin_glass(params: &Params) -> bool {
    params.get("spins").is_some()
}

/// Refuses what the equations leave out. The load may be unset only if it is solved for.
pub fn check_model(params: &Params, needs_load: bool) -> Result<(), Invalid> {
    let is_set = |name: &&str| params.get(name).is_some_and(|value| value.number() != Some(0.0));
    if is_set(&"_path") {
        return Err(Invalid::new(
            "input",
            "this theory is for random archetypes, not for a file's; simulate it instead",
        ));
    } else if let Some(name) = ["links", "dreaming", "epsilon", "z0", "z0_2"].into_iter().find(is_set) {
        return Err(Invalid::new(
            "input",
            format!("the model sets `{name}`, which this theory leaves out; simulate it instead"),
        ));
    } else if needs_load && !is_spin_glass(params) && network::network(params).alpha.is_nan() {
        return Err(Invalid::new("input", "the dataset has no load; give it `alpha` or `lambda`"));
    }
    Ok(())
}

pub fn signal_param(doc: &'static str) -> Param {
    Param::new("signal", Type::Choice(&["binomial", "gaussian"]), doc)
}

/// Hashes the signal: the typed one, or else `usual` where it exists.
pub fn resolve_signal(cell: &mut Resolver, usual: &str, is_big_data: bool) -> Result<(), Invalid> {
    let typed = cell.peek("signal");
    let signal = typed.text().unwrap_or(if is_big_data { "gaussian" } else { usual });
    cell.set("signal", signal);
    if signal == "binomial" && is_big_data && network::rule(cell.upstream) != Rule::Storage {
        return Err(Invalid::new(
            "signal",
            "a binomial signal needs the dataset's `M`; the big-data limit has a Gaussian one",
        ));
    }
    Ok(())
}

pub fn params() -> [Param; 3] {
    [
        signal_param("the law of the examples' signal; binomial if unset, where M is finite"),
        Param::new(
            "noise",
            Type::Choice(&["modes", "independent"]),
            "how the other patterns disturb a spin; `independent` is the paper's unsupervised theory",
        )
        .default("modes"),
        Param::new(
            "branch",
            Type::Choice(&["retrieval", "spin-glass", "equilibrium"]),
            "which solution: m > 0 where there is one, m = 0, or the one of lower free energy",
        )
        .default("retrieval"),
    ]
}

/// Takes `signal` and `noise` where they apply, and declares the columns of a solution.
pub fn resolve(cell: &mut Resolver, is_big_data: bool) -> Result<(), Invalid> {
    let (layers, is_hebbian) = (network::layers(cell.upstream), !is_spin_glass(cell.upstream));
    if is_hebbian {
        resolve_signal(cell, "binomial", is_big_data)?;
        cell.take("noise");
    }
    let pairs = [Some(OVERLAPS), is_hebbian.then_some(EXAMPLE_OVERLAPS), Some(REPLICA_OVERLAPS)];
    cell.outputs(pairs.into_iter().flatten().flat_map(|pair| pair.into_iter().take(layers)));
    cell.outputs((cell.upstream.text("spins") == "gaussian").then_some("self_overlap"));
    cell.outputs(["energy", "free_energy", "replicon", "phase"]);
    cell.outputs_as(Role::Regime, [REGIME]);
    Ok(())
}

pub fn system(params: &Params) -> System {
    let number = |name| params.optional(name).unwrap_or(0.0);
    match params.text("spins") {
        "ising" => System::SherringtonKirkpatrick { j0: number("J0"), h: number("h") },
        "gaussian" => System::GaussianGlass { kappa: number("kappa") },
        _ => System::Hebbian {
            network: network::network(params),
            signal: if params.text("signal") == "binomial" { Signal::Binomial } else { Signal::Gaussian },
            noise: if params.text("noise") == "independent" { Noise::Independent } else { Noise::Modes },
        },
    }
}

pub fn branch(params: &Params) -> Branch {
    match params.text("branch") {
        "spin-glass" => Branch::SpinGlass,
        "equilibrium" => Branch::Equilibrium,
        _ => Branch::Retrieval,
    }
}

pub fn write(solution: &Solution, params: &Params, output: &mut Output) {
    for (names, pair) in
        [(OVERLAPS, Some(solution.m)), (EXAMPLE_OVERLAPS, solution.n), (REPLICA_OVERLAPS, Some(solution.q))]
    {
        for (name, value) in names.into_iter().zip(pair.into_iter().flatten()).take(network::layers(params)) {
            output.exact(name, value);
        }
    }
    solution.self_overlap.into_iter().for_each(|value| output.exact("self_overlap", value));
    output.exact("energy", solution.energy);
    match params.optional("T") {
        Some(temperature::INFINITE) => output.status("the free energy diverges at β = 0"),
        _ => output.exact("free_energy", solution.free_energy),
    }
    match solution.replicon {
        Some(replicon) => output.exact("replicon", replicon),
        None => output.status("the replicon diverges at T = 0"),
    }
    output.exact("phase", solution.phase.name());
    output.exact(REGIME, regime(solution.phase, branch(params)).name());
}

/// A branch is smooth where retrieval only stops being the equilibrium, unless it follows the equilibrium.
fn regime(phase: Phase, branch: Branch) -> Phase {
    match (phase, branch) {
        (Phase::MetastableRetrieval, Branch::Retrieval | Branch::SpinGlass) => Phase::StableRetrieval,
        _ => phase,
    }
}
