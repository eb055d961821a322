mod process;
mod protocol;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::ensure;
use hebbflow_api::{
    About, Cell, Cost, File, Interval, Invalid, Kind, Output, Param, Params, Reads, Record, Resolver, Result,
    SAMPLE, Shape, Stage, Type, Value, code,
};

use self::process::Program;
pub use self::process::stop_commands;
use crate::frame;
use crate::network;

/// In the form that reads this.
pub struct Command(pub Reads);

impl Stage for Command {
    fn about(&self) -> About {
        let texts = || Type::list_of(Type::Text);
        About {
            name: "command",
            summary: "Your own program, run without a shell in the pipeline's folder. It reads JSON and prints CSV. Its input may also be a model, whose samples it reads one by one, or nothing.",
            reads: self.0,
            makes: None,
            params: vec![
                Param::new(
                    "run",
                    texts(),
                    "the program and its arguments; those that name files are hashed by content",
                )
                .required(),
                Param::new("files", Type::list_of(Type::File), "other files that it reads or imports"),
                Param::new(
                    "version",
                    texts(),
                    "a command whose output is hashed, such as [\"python3\", \"--version\"]",
                ),
                Param::new("params", Type::Parameters, "its own parameters"),
                Param::new(
                    "axes",
                    texts(),
                    "the printed columns that tell its rows apart, if it prints several",
                )
                .fixed(),
                frame::chain_param(),
                Param::new(
                    "over",
                    texts(),
                    "on a table: the axes whose rows reach one run together, as samples always do",
                )
                .fixed(),
                Param::new("columns", texts(), "on a table: the columns that it reads; all if unset"),
                Param::new(
                    "samples",
                    Type::Axis(SAMPLE),
                    "without an input: runs that differ only in `sample`",
                ),
                Param::new(
                    "timeout",
                    Type::Real(Interval::above(0.0, 1e9)),
                    "seconds for one run; changing it reruns nothing",
                )
                .default(600.0),
            ],
            columns: &[(
                "(as printed)",
                "`y_err` is the error of `y`, and `status` says why a value is empty",
            )],
            code: code!(),
        }
    }

    fn for_input(&self, input: Option<&About>) -> Option<Kind> {
        Some(Kind::new(Command(match input.map(|input| input.makes) {
            None => Reads::Nothing,
            Some(Some(_)) => Reads::Model(&[]),
            Some(None) => Reads::Rows,
        })))
    }

    fn shape(&self, fixed: &Record) -> Result<Shape, Invalid> {
        let axes = frame::names(fixed.get("over").map_or(&[], Value::items));
        Ok(Shape { removes: axes.into_iter().map(|axis| ("over", axis)).collect(), ..Default::default() })
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        resolve_program(cell)?;
        let own = self.about().params;
        for (name, _) in &cell.typed.0 {
            if *name != "seed" && own.iter().all(|param| param.name != *name) {
                cell.take(name);
            }
        }
        frame::resolve_axes(cell);
        for axis in frame::names(cell.params().items("_axes")) {
            cell.add_axis(axis);
        }
        match self.0 {
            Reads::Rows => resolve_columns(cell)?,
            Reads::Nothing if cell.typed.get("samples").is_some() => cell.use_samples(),
            Reads::Model(_) if cell.upstream.get("layers").is_some() => {
                network::require_finite(cell.upstream)?
            }
            _ => {}
        }
        cell.facts.open = true;
        cell.use_seed();
        Ok(())
    }

    fn compute(&self, cell: &Cell) -> Result<Output> {
        let (params, scratch) = (cell.params, tempfile::tempdir()?);
        let program = Program {
            arguments: params.items("_run").iter().filter_map(Value::text).collect(),
            folder: Path::new(params.passed("_folder").and_then(Value::text).unwrap_or_default()),
            seconds: params.passed("_timeout").and_then(Value::number).unwrap_or_default(),
        };
        let axes = frame::names(params.items("_axes"));
        let taken: Vec<_> = params.own.0.iter().map(|(name, _)| *name).collect();
        let request = protocol::request(cell, scratch.path())?;
        let output = program
            .run(request.as_bytes(), scratch.path(), |printed| protocol::answer(printed, &axes, &taken))?;
        // Otherwise the result of the new file would be cached under the key of the old.
        for file in params.items("_files").iter().filter_map(Value::file) {
            ensure!(file.is_unchanged(), "{} changed during the run; run again", file.path.display());
        }
        Ok(output)
    }

    fn cost(&self, _: &Params) -> Cost {
        Cost { seconds: 0.5, bytes: 0.0 }
    }
}

/// Hashes the arguments, the files that they and `files` name, and what `version` prints.
fn resolve_program(cell: &mut Resolver) -> Result<(), Invalid> {
    let (run, folder) = (cell.peek("run"), (cell.folder)("run", ""));
    let arguments: Vec<_> = run.items().iter().filter_map(Value::text).collect();
    match arguments[..] {
        [] => return Err(Invalid::new("run", "name a program: run = [\"python3\", \"mine.py\"]")),
        [only] if only.contains(' ') && !Path::new(only).is_absolute() && !folder.join(only).is_file() => {
            return Err(Invalid::new(
                "run",
                "no shell splits this; list the words: run = [\"python3\", \"mine.py\"]",
            ));
        }
        _ => {}
    }
    let named = arguments.iter().flat_map(|word| [Some(*word), word.split_once('=').map(|(_, value)| value)]);
    let named = named.flatten().map(|word| folder.join(word)).filter(|path| path.is_file());
    let mut files =
        named.map(|path| File::read(&path).map_err(Invalid::at("run"))).collect::<Result<Vec<_>, _>>()?;
    for path in cell.peek("files").items().iter().filter_map(Value::text) {
        files.push(cell.file("files", path)?);
    }
    cell.set("_run", run.clone());
    cell.set("_files", files.into_iter().map(Value::File).collect::<Vec<_>>());
    let (version, timeout) = (cell.peek("version"), cell.peek("timeout"));
    if !version.is_null() {
        let seconds = timeout.number().unwrap_or_default();
        cell.set("_version", printed_version(&version, &folder, seconds).map_err(Invalid::at("version"))?);
    }
    cell.pass("_folder", &*folder.to_string_lossy());
    cell.pass("_timeout", timeout);
    Ok(())
}

/// Each command is run once in a process.
fn printed_version(command: &Value, folder: &Path, seconds: f64) -> Result<Value> {
    static PRINTED: Mutex<BTreeMap<(Value, PathBuf), Value>> = Mutex::new(BTreeMap::new());
    let (mut known, key) =
        (PRINTED.lock().unwrap_or_else(PoisonError::into_inner), (command.clone(), folder.to_owned()));
    if let Some(printed) = known.get(&key) {
        return Ok(printed.clone());
    }
    let program =
        Program { arguments: command.items().iter().filter_map(Value::text).collect(), folder, seconds };
    let printed = program.run(b"", tempfile::tempdir()?.path(), |printed| {
        ensure!(!printed.is_empty(), "it printed nothing to standard output, so there is nothing to hash");
        Ok(Value::from(String::from_utf8_lossy(printed).trim()))
    })?;
    Ok(known.entry(key).or_insert(printed).clone())
}

fn resolve_columns(cell: &mut Resolver) -> Result<(), Invalid> {
    let (typed, known) = (cell.peek("columns"), cell.input_columns.unwrap_or_default());
    // An error travels with its column.
    let is_error = |name: &str| name.strip_suffix("_err").is_some_and(|of| known.contains(&of));
    let columns = match typed.items() {
        [] => known.iter().copied().filter(|name| !is_error(name)).collect(),
        listed => frame::names(&[listed, cell.peek("over").items()].concat()),
    };
    cell.peek("over");
    columns.into_iter().try_for_each(|column| cell.read_column("columns", column).map(drop))
}
