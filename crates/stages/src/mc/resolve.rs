//! Which of `mc`'s parameters a cell reads.

use hebbflow_api::errors::Source;
use hebbflow_api::{Interval, Invalid, Param, Resolver, Role, Type, tidy};
use hebbflow_physics::Spins;
use hebbflow_samplers::Quantity;

use super::burn_in;
use crate::columns;
use crate::network;
use crate::temperature;

const MOST_ROWS: f64 = 1e6;

pub fn params() -> Vec<Param> {
    let overlap = Type::Real(Interval::closed(-1.0, 1.0));
    let own = [
        Param::new("sweeps", Type::count(1, 1e10), "sweeps measured; each updates every spin once")
            .default(100.0),
        Param::new("replicas", Type::count(1, 1024.0), "independent chains on each sample").default(1.0),
        columns::target_param(),
        Param::new(
            "start",
            Type::Choice(&["archetype", "example", "new-example", "random"]),
            "the first state; the archetype if unset, where there is one",
        ),
        Param::new(
            "cue",
            overlap.clone(),
            "σ's first overlap with that state; unread if σ is updated first or starts at random",
        )
        .default(1.0),
        Param::new(
            "cue_bar",
            overlap,
            "the same for τ, which by default is updated first; `first = \"sigma\"` makes it carry the cue",
        )
        .default(1.0),
        Param::new(
            "trials",
            Type::Axis("trial"),
            "adds the axis `trial`: other cues, examples, random starts and thermal noise",
        ),
        Param::new(
            "update",
            Type::Choice(&["sequential", "shuffled", "parallel", "tempering"]),
            "the order of updates; tempering swaps states along the stage's temperatures",
        )
        .default("sequential"),
        Param::new(
            "first",
            Type::Choice(&["sigma", "tau"]),
            "of two free layers updated in sequence, the first",
        )
        .default("tau"),
        Param::new(
            "clamp",
            Type::Choice(&["none", "sigma", "tau"]),
            "of two layers, one that is held at its first state",
        )
        .default("none"),
        Param::new(
            "every",
            Type::count(1, 1e10),
            "adds the axis `sweep`: the state at the end of burn-in and every so many sweeps after, in place of averages",
        ),
        Param::new(
            "patterns",
            Type::Choice(&["target", "all"]),
            "`all` adds the axis `pattern`, if the model has patterns",
        )
        .default("target"),
        Param::new(
            "states",
            Type::Flag,
            "adds the first and last states as columns, which figures draw as images",
        )
        .default(false),
    ];
    temperature::params().into_iter().chain(burn_in::params()).chain(own).collect()
}

pub fn resolve(cell: &mut Resolver) -> Result<(), Invalid> {
    network::require_finite(cell.upstream)?;
    let is_cold = temperature::resolve(cell) == Some(0.0);
    cell.take("sweeps");
    let replicas = cell.take("replicas").number().unwrap_or(1.0);
    columns::resolve_target(cell)?;
    let trial = cell.peek("trial").number().unwrap_or(0.0);
    cell.set("_trial", trial);
    cell.use_seed();

    let update = cell.take("update");
    let update = update.text().unwrap_or_default();
    check_units(cell, is_cold, update)?;
    if update == "tempering" {
        if is_cold {
            return Err(Invalid::new("T", "tempering needs every temperature above 0"));
        }
        cell.couple_along("T");
    }
    let overwritten = resolve_order(cell, update);
    let all_patterns = resolve_added_axes(cell)?;
    resolve_start(cell, overwritten.filter(|_| cell.typed.get("every").is_none()))?;
    burn_in::resolve(cell, is_cold)?;
    if cell.typed.get("trial").is_some() {
        declare_shared_trials(cell);
    }

    columns::declare_for_layers(cell, |quantity| match quantity {
        Quantity::Q | Quantity::Q2 | Quantity::Q4 => replicas > 1.0,
        Quantity::Hidden => all_patterns,
        _ => true,
    });
    columns::declare_for_state(cell);
    cell.outputs((cell.upstream.text("spins") == "gaussian").then_some("self_overlap"));
    cell.outputs_as(Role::Diagnostic, ["autocorrelation", "drift"]);
    cell.facts.has_correlated_outputs = true;
    cell.outputs(
        is_cold
            .then_some("converged")
            .into_iter()
            .chain((is_cold && update == "parallel").then_some("two_cycle")),
    );
    cell.outputs_as(
        Role::Diagnostic,
        ["swap_rate", "round_trips"].into_iter().filter(|_| update == "tempering"),
    );
    super::states::resolve(cell)
}

/// All samples of a file's dataset start from the same rows, so their scatter does not show the rows' noise.
fn declare_shared_trials(cell: &mut Resolver) {
    let starts_from_rows = matches!(cell.peek("start").text(), Some("example" | "new-example"));
    if starts_from_rows && cell.upstream.get("_path").is_some() {
        cell.facts.give_role("trial", Role::Member(Source::SharedTrial));
    }
}

/// Refuses the dynamics that real-valued units do not have.
fn check_units(cell: &Resolver, is_cold: bool, update: &str) -> Result<(), Invalid> {
    let (is_gaussian, is_hybrid) =
        (cell.upstream.text("spins") == "gaussian", cell.upstream.get("K2").is_some());
    match update {
        _ if is_cold && (is_gaussian || is_hybrid) => {
            Err(Invalid::new("T", "Gaussian units grow without bound at T = 0; use a temperature above it"))
        }
        "parallel" if is_gaussian => Err(Invalid::new(
            "update",
            "Gaussian spins have no parallel update; use sequential, shuffled or tempering",
        )),
        "shuffled" | "parallel" | "tempering" if is_hybrid => Err(Invalid::new(
            "update",
            "a Boltzmann machine always steps its hidden units and then all visible ones; remove `update`",
        )),
        _ => Ok(()),
    }
}

/// Returns the cue of the layer whose first state is replaced before anything has felt it, if any.
fn resolve_order(cell: &mut Resolver, update: &str) -> Option<&'static str> {
    if network::layers(cell.upstream) == 1 {
        return Some("cue_bar");
    }
    let clamp = cell.peek("clamp");
    cell.set("clamp", (clamp.text() != Some("none")).then(|| clamp.clone()));
    match clamp.text() {
        Some("sigma") => Some("cue_bar"),
        Some("tau") => Some("cue"),
        _ if matches!(update, "parallel" | "shuffled") => None,
        _ => Some(if cell.take("first").text() == Some("tau") { "cue_bar" } else { "cue" }),
    }
}

/// Returns whether all patterns are measured.
fn resolve_added_axes(cell: &mut Resolver) -> Result<bool, Invalid> {
    let (every, sweeps) = (cell.take("every").number(), cell.peek("sweeps").number().unwrap_or(1.0));
    let all_patterns = columns::has_patterns(cell) && cell.peek("patterns").text() == Some("all");
    cell.set("patterns", all_patterns.then_some("all"));
    let rows = every.map_or(1.0, |every| sweeps / every)
        * cell.upstream.optional("K").filter(|_| all_patterns).unwrap_or(1.0);
    if every.is_some_and(|every| every > sweeps) {
        return Err(Invalid::new(
            "every",
            format!("there are only {sweeps} measured sweeps; lower `every`, or raise `sweeps`"),
        ));
    } else if rows > MOST_ROWS {
        return Err(Invalid::new(
            "every",
            format!("a cell may give {MOST_ROWS} rows, and this asks for {rows}; raise `every`"),
        ));
    }
    if every.is_some() {
        cell.add_axis("sweep");
        cell.facts.give_role("sweep", Role::Member(Source::Time));
    }
    if all_patterns {
        cell.add_axis("pattern");
    }
    Ok(all_patterns)
}

fn resolve_start(cell: &mut Resolver, unread_cue: Option<&str>) -> Result<(), Invalid> {
    let typed = cell.peek("start");
    let start = typed.text().unwrap_or(if columns::has_patterns(cell) { "archetype" } else { "random" });
    cell.set("start", start);
    if start == "random" {
        return Ok(());
    } else if !columns::has_patterns(cell) {
        return Err(Invalid::new("start", "this model has no patterns, so it can only start at random"));
    }
    let held_out = cell.upstream.optional("holdout").unwrap_or(0.0);
    if start == "new-example"
        && cell.upstream.get("_path").is_some()
        && cell.peek("trial").number().unwrap_or(0.0) >= held_out
    {
        return Err(Invalid::new(
            "start",
            format!(
                "each trial starts from one of a class's held-out rows, and there are {held_out}; raise the dataset's `holdout`, or lower `trials`"
            ),
        ));
    }
    let cues =
        [("cue", "cue_actual"), ("cue_bar", "cue_bar_actual")].into_iter().zip(network::sizes(cell.upstream));
    for ((cue, actual_name), size) in cues.filter(|((cue, _), _)| Some(*cue) != unread_cue) {
        let Some(typed) = cell.take(cue).number() else { continue };
        let actual = tidy(1.0 - 2.0 * Spins::flips_for(size, typed) as f64 / size as f64);
        cell.show_actual(actual_name, (actual != typed).then_some(actual));
    }
    Ok(())
}
