//! Has the Python process of a room call the function for one cell.

use std::env;
use std::process::Command;

use anyhow::ensure;
use hebbflow_api::{Cancelled, Result};
use serde::Deserialize;
use serde_json::json;

use super::super::form::Errand;
use super::super::process::Ended;
use super::super::resident::{self, Resident};
use super::super::room::Room;
use super::arguments::Signature;
use super::function::Function;

/// Cells run side by side, and a sum that is split among threads would depend on their number.
const THREAD_VARIABLES: [&str; 5] = [
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
];

/// Without imports and compiling, which a worker pays only once.
#[derive(Deserialize)]
struct Timed {
    seconds: f64,
}

pub fn call(errand: &Errand, room: &mut Room) -> Result<Ended> {
    let mut worker = match room.resident.take() {
        Some(worker) => worker,
        None => start(errand, room)?,
    };
    let call = errand.cell.params.text("_call");
    let mut remarks = Vec::new();
    let answer = converse(errand, &Function::parse(call)?, &mut worker, room, &mut remarks);
    ensure!(!errand.limit.stop.has_told(), Cancelled);
    remarks.push(worker.take_messages()?);
    // One that has crashed or hung is replaced for the next cell.
    room.resident = worker.is_alive().then_some(worker);
    let timed = answer.as_ref().ok().and_then(|answer| resident::split::<Timed>(answer).ok());
    let seconds = timed.map(|(timed, _)| timed.seconds);
    Ok(Ended { seconds, ..Ended::new(call.to_owned(), answer, remarks.join("\n").trim().to_owned()) })
}

fn start(errand: &Errand, room: &Room) -> Result<Resident> {
    let mut python = steady(room.command()?);
    python.env("HEBBFLOW_IMPORTS", errand.sources.imports().join(" "));
    python.env("HEBBFLOW_HASHED", room.list_of_hashed());
    Resident::start(&errand.rooms.watchdog, python, "hebbflow_worker.py")
}

/// So that a cell gives the same in any worker, and on any machine.
pub fn steady(mut python: Command) -> Command {
    for variable in THREAD_VARIABLES.into_iter().filter(|variable| env::var_os(variable).is_none()) {
        python.env(variable, "1");
    }
    python.env("PYTHONHASHSEED", "0").env("MPLBACKEND", "Agg");
    python
}

fn converse(
    errand: &Errand,
    function: &Function,
    worker: &mut Resident,
    room: &mut Room,
    remarks: &mut Vec<String>,
) -> Result<Vec<u8>> {
    let Errand { cell, limit, .. } = *errand;
    let request = json!({ "task": "signature", "function": function });
    let answer = worker.ask(&request, limit, &|| room.is_trespassed())?;
    let (signature, _) = resident::split::<Signature>(&answer)?;
    // A maker's `params` may be meant for hebbflow, as `layers` is.
    if !signature.takes_any && errand.arrays.is_none() {
        let own = cell.params.own.0.iter().map(|(name, _)| name).filter(|name| !name.starts_with('_'));
        for name in own.filter(|name| !signature.takes(name)) {
            remarks.push(format!(
                "`{}` has no argument `{name}`, so it is not told that parameter",
                function.name
            ));
        }
    }
    let request = json!({
        "task": "call",
        "function": function,
        "arguments": signature.fill(errand, room)?,
        "is_second_sample": cell.sample == 1 && cell.model.is_none(),
        "writes_files": cell.params.own.get("_outputs").is_some(),
        "is_random": signature.is_random(),
        "outputs": errand.arrays.map(|arrays| arrays.cleared_paths()).transpose()?,
    });
    worker.ask(&request, limit, &|| room.is_trespassed())
}
