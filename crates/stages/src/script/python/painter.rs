//! A figure that a user's function draws with matplotlib.
//!
//! Figures are drawn anew in every run, so this needs no key and no room. Each has a process of its own, since
//! matplotlib's settings are global.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use hebbflow_api::{Name, Result, RunState, Stop, Table};
use hebbflow_formats::Sheet;
use serde::Serialize;
use serde_json::json;

use super::super::interpreter;
use super::super::process::{Ended, Limit};
use super::super::project::Project;
use super::super::resident::Resident;
use super::super::room::Rooms;
use super::super::sources::Module;
use super::function::Function;
use super::worker;

const SECONDS_TO_DRAW: f64 = 600.0;

pub struct Painter {
    call: String,
    function: Function,
    program: PathBuf,
    folder: PathBuf,
    /// Unless the function is in a module that is named.
    pub file: Option<PathBuf>,
}

/// What the function finds set up.
#[derive(Serialize)]
pub struct Canvas {
    /// In millimetres.
    pub width: Option<f64>,
    pub height: Option<f64>,
    pub has_serifs: bool,
    /// In points.
    pub font_size: Option<f64>,
    pub dots_per_inch: u32,
    /// Such as `pdf`.
    pub formats: Vec<&'static str>,
}

pub struct Painting {
    /// The figure in each of the canvas's.
    pub formats: Vec<Vec<u8>>,
    /// What the function printed, and matplotlib's warnings.
    pub messages: String,
}

impl Painter {
    /// `call` and `interpreter` are as in a `python` stage. It starts nothing yet.
    pub fn new(call: &str, interpreter: Option<&str>, folder: &Path) -> Result<Painter> {
        let function = Function::parse(call)?;
        let project = Project::around(folder)?;
        let file = match &function.module {
            Module::File(typed) => Some(project.called_file(typed)?),
            Module::Named(_) => None,
        };
        let program = interpreter::program(&interpreter::chosen(interpreter), &project)?;
        Ok(Painter { call: call.to_owned(), function, program, folder: project.folder, file })
    }

    /// `tables` are by their stages' names.
    pub fn draw(&self, tables: &[(Name, &Table)], canvas: &Canvas, run: &RunState) -> Result<Painting> {
        let watchdog = &run.kept::<Rooms>().watchdog;
        let scratch = tempfile::tempdir_in(watchdog.scratch()?)?;
        let mut paths = Vec::new();
        for (stage, table) in tables {
            let path = scratch.path().join(format!("{stage}.parquet"));
            fs::write(&path, Sheet::of(table).to_parquet()?)?;
            paths.push(json!([stage.replace('-', "_"), path.to_string_lossy()]));
        }
        let stem = scratch.path().join("figure");
        let request = json!({
            "task": "draw", "function": self.function, "tables": paths, "canvas": canvas, "stem": stem.to_string_lossy(),
        });

        let mut python = worker::steady(Command::new(&self.program));
        // Compiled modules go by their source's time in seconds, and could hide an edit.
        python.current_dir(&self.folder).arg("-B");
        let mut painter = Resident::start(watchdog, python, "hebbflow_painter.py")?;
        let limit = Limit { seconds: SECONDS_TO_DRAW, stop: &Stop::new(&run.cancel) };
        let answer = painter.ask(&request, limit, &|| false);
        let own_folder = format!("{}/", self.folder.display());
        let mut ended =
            Ended::new(self.call.clone(), answer, painter.take_messages()?.replace(&own_folder, ""));
        ended.printed = ended.printed.map_err(|cause| cause.replace(&own_folder, ""));
        let read = |format: &&str| Ok(fs::read(stem.with_extension(format))?);
        let formats = ended.parse(|_| canvas.formats.iter().map(read).collect())?;
        Ok(Painting { formats, messages: ended.messages })
    }
}
