//! The Python package starts `run` and `plan` with `--caller PID`. It writes one line of JSON to standard input, and
//! reads events. The two are released together, so this is no interface for other programs.

mod events;
mod repeats;
mod tables;

use std::os::unix::process::parent_id;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use hebbflow_api::Name;
use serde::Deserialize;
use serde_json::{Value, json};

pub use self::events::Log;
use self::events::{Buffers, send};
use crate::cli::interrupt::Interrupt;
use crate::cli::{summary, terminal};
use crate::{Error, Run};

/// A program with its own kinds may be built from another version than the package.
const PROTOCOL: u32 = 2;
const LOOK_EVERY: Duration = Duration::from_millis(100);

/// What may be too long for an argument.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Caller {
    protocol: u32,
    /// The pipeline, if it has no file.
    pub text: Option<String>,
    pub sets: Vec<String>,
}

impl Caller {
    /// From here on, this process ends soon after its parent does.
    pub fn attach(parent: u32, interrupt: &Interrupt) -> Result<Caller> {
        ensure!(
            parent_id() == parent,
            "the Python package must start this program itself; a wrapper must `exec` it"
        );
        let interrupt = interrupt.clone();
        // The end of a pipe would not tell, since a process that the parent forks holds it open too.
        std::thread::Builder::new().spawn(move || {
            while parent_id() == parent {
                std::thread::sleep(LOOK_EVERY);
            }
            interrupt.abandon();
        })?;
        let line = std::io::stdin().lines().next().context("the caller asked for nothing")??;
        let caller: Caller = serde_json::from_str(&line).context("cannot read what the caller asked for")?;
        ensure!(
            caller.protocol == PROTOCOL,
            "this program and the Python package are of different versions; build both from the same one"
        );
        Ok(caller)
    }
}

pub fn tell_progress(share: f64, text: &str) {
    send("progress", json!({ "share": share, "text": text }));
}

/// Its message is on standard error, as always.
pub fn tell_error(error: &Error) {
    send("error", json!({ "is_mistake": matches!(error, Error::Mistakes(_)) }));
}

/// `text` is what the command would have printed.
pub fn answer(mut fields: Value, text: &str) {
    fields["text"] = terminal::inert(text).trim_end().into();
    send("answer", fields);
}

/// With all of its tables and figures, since the next run may replace those in the folder.
pub fn answer_run(run: &Run, stages: impl Iterator<Item = Name>, folder: &Path, text: &str) -> Result<()> {
    let mut buffers = Buffers::default();
    let mut fields = summary::json(run);
    fields["tables"] = json!({});
    fields["absent"] = json!({});
    for stage in stages {
        match send_tables(run, stage, &mut buffers) {
            Ok(tables) => fields["tables"][stage] = tables,
            Err(why) => fields["absent"][stage] = why.to_string().into(),
        }
    }
    fields["figures"] = run.figures().iter().map(|(file, bytes)| (file, buffers.send(bytes))).collect();
    for check in run.checks() {
        fields["checks"][check.name]["claim"] = json!(check.claim);
    }
    fields["folder"] = folder.canonicalize()?.to_string_lossy().into();
    fields["succeeded"] = run.succeeded().into();
    fields["is_complete"] = run.is_complete().into();
    fields["notes"] = terminal::inert(&terminal::columns(&summary::notice_rows(run))).trim_end().into();
    answer(fields, text);
    Ok(())
}

fn send_tables(run: &Run, stage: &str, buffers: &mut Buffers) -> Result<Value, Error> {
    let samples = run.samples(stage)?;
    let means = run.table(stage)?;
    let of_samples = tables::send(&samples, buffers);
    let of_means = if Arc::ptr_eq(&samples.table, &means.table) {
        of_samples.clone()
    } else {
        tables::send(&means, buffers)
    };
    Ok(json!({ "samples": of_samples, "means": of_means }))
}
