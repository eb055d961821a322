//! What the kinds for scripts share: their parameters, what they read and make, and a cell's visit to a room.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use hebbflow_api::{
    About, Array, Attachments, Cell, Cost, Interval, Invalid, Maker, Model, Name, Output, Param, Params,
    Reads, Record, Resolver, Result, Review, Role, SAMPLE, STATUS, Shape, Type, Value,
};
use hebbflow_model::Ability;

use super::arrays::Arrays;
use super::process::{Ended, Limit};
use super::room::{Room, Rooms};
use super::sources::{Call, Entry, Listed, Sources};
use super::version;
use crate::frame;
use crate::made::{self, Makes};

#[derive(Clone, Copy)]
pub struct Form {
    pub reads: Reads,
    /// A table, if nothing.
    pub makes: Option<Makes>,
}

/// One cell, as its script is to compute it.
pub struct Errand<'a> {
    pub cell: &'a Cell<'a>,
    /// Its [`told_params`].
    pub told: &'a Record,
    pub sources: &'a Sources,
    pub rooms: &'a Rooms,
    pub limit: Limit<'a>,
    /// Where the model goes, if the script makes one.
    pub arrays: Option<&'a Arrays>,
}

impl Form {
    pub const ON_A_TABLE: Form = Form { reads: Reads::Rows, makes: None };

    /// Those that follow the kind's own.
    pub fn params() -> Vec<Param> {
        let texts = || Type::list_of(Type::Text);
        vec![
            Param::new(
                "files",
                Type::list_of(Type::File),
                "other files that it reads: names, folders or globs. Reading one that is not hashed fails the cell",
            ),
            Param::new(
                "outputs",
                texts(),
                "the files that it writes: names, folders or globs. They are cached, and put under `STAGE/` in the results",
            ),
            Param::new(
                "version",
                texts(),
                "a command whose output is hashed, such as [\"gcc\", \"--version\"]",
            ),
            Param::new("params", Type::Parameters, "its own parameters"),
            Makes::param(),
            Param::new("axes", texts(), "the columns that tell its rows apart, if it gives several").fixed(),
            frame::chain_param(),
            Param::new(
                "over",
                texts(),
                "on a table: the axes whose rows reach one cell together, as samples always do",
            )
            .fixed(),
            Param::new("columns", texts(), "on a table: the columns that it reads; all if unset"),
            Param::new("samples", Type::Axis(SAMPLE), "without an input: cells that differ only in `sample`"),
            Param::new(
                "timeout",
                Type::Real(Interval::above(0.0, 1e9)),
                "seconds for one cell; changing it reruns nothing",
            )
            .default(600.0),
        ]
    }

    pub fn columns(self) -> &'static [(Name, &'static str)] {
        match self.makes {
            Some(_) => &[],
            None => &[("(its own)", "`y_err` is the error of `y`, and `status` says why a value is empty")],
        }
    }

    pub fn with_input(self, input: Option<&About>) -> Form {
        let reads = match input.map(|input| input.makes) {
            None => Reads::Nothing,
            Some(None) if self.makes.is_none() => Reads::Rows,
            Some(_) => Reads::Model(&[]),
        };
        Form { reads, ..self }
    }

    /// `None` unless these settings make a model.
    pub fn with_settings(self, fixed: &Record) -> Option<Form> {
        let reads = if self.reads == Reads::Nothing { Reads::Nothing } else { Reads::Model(&[]) };
        Some(Form { reads, makes: Some(Makes::of(fixed)?) })
    }

    pub fn model_maker(&self) -> Option<&dyn Maker> {
        self.makes.as_ref().map(|makes| makes as &dyn Maker)
    }

    pub fn grouping(fixed: &Record) -> Shape {
        let axes = frame::names(fixed.get("over").map_or(&[], Value::items));
        Shape { removes: axes.into_iter().map(|axis| ("over", axis)).collect(), ..Default::default() }
    }

    /// Hashes the entries of `params`, which are all that was typed but the kind's `declared` parameters.
    pub fn take_params(cell: &mut Resolver, declared: &[Param]) {
        for (name, _) in &cell.typed.0 {
            if *name != "seed" && declared.iter().all(|param| param.name != *name) {
                cell.take(name);
            }
        }
    }

    /// All that the stage says of its script's files, which start from `folder`. It hashes what `version` prints.
    pub fn take_call(cell: &mut Resolver, folder: PathBuf, entry: Entry) -> Result<Call, Invalid> {
        let mut listed = Vec::new();
        for typed in texts_of(&cell.peek("files")) {
            let from = (cell.folder)("files", &typed);
            let path = cell.path("files", &typed)?;
            // The folder's own name is no glob, whatever characters it has.
            let pattern = path.strip_prefix(&from).unwrap_or(&path).to_string_lossy().into_owned();
            listed.push(Listed { folder: from, pattern });
        }
        let paths_in_params = paths_among(&told_params(&Params { upstream: None, ..cell.params() }), &folder);
        let outputs = texts_of(&cell.peek("outputs"));
        cell.take_hidden(&["outputs"]);

        let timeout = cell.peek("timeout");
        let command = cell.peek("version");
        if !command.is_null() {
            let seconds = timeout.number().unwrap_or_default();
            let printed = version::printed(texts_of(&command), &folder, seconds, cell.run);
            cell.set("_version", printed.map_err(Invalid::at("version"))?);
        }
        cell.pass("_timeout", timeout);
        Ok(Call { folder, entry, listed, paths_in_params, outputs })
    }

    /// The rest of `resolve`: the model that it makes, or the table and what that is made from.
    pub fn resolve_result(self, cell: &mut Resolver) -> Result<(), Invalid> {
        cell.facts.open = true;
        cell.use_seed();
        if let Some(makes) = self.makes {
            return makes.resolve(cell, self.reads != Reads::Nothing);
        }
        frame::resolve_axes(cell);
        cell.take_hidden(&["chain"]);
        for axis in frame::names(cell.params().items("_axes")) {
            cell.add_axis(axis);
        }
        match self.reads {
            Reads::Rows => resolve_columns(cell)?,
            Reads::Nothing if cell.typed.get("samples").is_some() => cell.use_samples(),
            Reads::Model(_) if cell.input_model().is_ok() => cell.require("input", Ability::Samples)?,
            _ => {}
        }
        Ok(())
    }

    /// `run` has the script work in a room, perhaps more than once, and `read` makes a table of what it answered.
    pub fn visit(
        self,
        cell: &Cell,
        run: fn(&Errand, &mut Room) -> Result<Ended>,
        read: fn(&[u8], &Errand) -> Result<Output>,
    ) -> Result<Output> {
        let params = cell.params;
        let sources = Sources::of(cell)?;
        let seconds = params.passed("_timeout").and_then(Value::number).context("no time limit is set")?;
        let rooms = cell.run.kept::<Rooms>();
        let arrays = self.makes.map(|makes| Arrays::new(makes, &rooms.watchdog.scratch()?)).transpose()?;
        let limit = Limit { seconds, stop: cell.stop };
        let told = told_params(params);
        let errand =
            Errand { cell, told: &told, sources: &sources, rooms: &rooms, limit, arrays: arrays.as_ref() };

        let visit = rooms.visit(&sources, |room| run(&errand, room))?;
        let mut output = visit.ended.parse(|answer| match &arrays {
            Some(arrays) => arrays.output(params),
            None => read(answer, &errand),
        })?;
        // A script that says why it has no values need have no files either.
        if output.get(STATUS).is_none() {
            visit.ended.parse(|_| sources.outputs.require_all(&visit.files))?;
        }
        sources.require_unchanged()?;
        let attachments =
            Attachments { files: visit.files, messages: visit.ended.messages, seconds: visit.ended.seconds };
        output.attachments = (attachments != Attachments::default()).then(|| Box::new(attachments));
        Ok(output)
    }

    /// Without an input, only a script's own random numbers make its samples differ. Whole numbers may well agree.
    pub fn review(self, points: &[(&Params, Vec<&Output>)]) -> Review {
        let are_copies = |samples: &[&Output]| match samples {
            [] | [_] => false,
            // What a function keeps between calls differs from worker to worker.
            _ if self.makes.is_some() => 2 * Makes::count_different(samples) <= samples.len(),
            [first, others @ ..] => {
                has_fractions(first)
                    && others
                        .iter()
                        .all(|other| other.entries == first.entries && other.columns == first.columns)
            }
        };
        if self.reads != Reads::Nothing || !points.iter().any(|(_, samples)| are_copies(samples)) {
            return Review::Sound;
        }
        Review::Doubtful(
            "its samples are copies of one another, so errors below it say nothing of other draws; if they should differ, draw from `rng` in a function, or from both `seed` and `sample` in a program"
                .to_owned(),
        )
    }

    /// Of building a model that a script has made, or else the least that a cell can take.
    pub fn cost(params: &Params, seconds_to_start: f64) -> Cost {
        made::cost(params).unwrap_or(Cost { seconds: seconds_to_start, bytes: 0.0 })
    }

    pub fn stored_model(self, cell: &Cell, stored: Option<&[Array]>) -> Result<Arc<dyn Model>> {
        self.makes.context("this stage makes no model")?.build(cell, stored)
    }
}

fn has_fractions(output: &Output) -> bool {
    let is_fraction = |number: f64| number.fract().abs() > 0.0;
    let mut results = output.columns.iter().filter(|column| column.role == Role::Output);
    output.entries.iter().any(|entry| entry.value.number().is_some_and(is_fraction))
        || results.any(|column| column.values.numbers().iter().copied().any(is_fraction))
}

/// The parameters that a script is told: its own, then those of the models above it that have other names, and then
/// those that a function gets by naming them.
pub fn told_params(params: &Params) -> Record {
    let mut told = Record::default();
    for level in std::iter::successors(Some(params), |params| params.upstream.as_deref()) {
        for (name, value) in &level.own.0 {
            if !name.starts_with('_') && told.get(name).is_none() {
                told.0.push((name, value.clone()));
            }
        }
    }
    told.0.extend_from_slice(params.own.get("_inherited").map_or(&[], Value::fields));
    told
}

/// The texts that name something in a folder.
pub fn paths_among(params: &Record, folder: &Path) -> Vec<String> {
    let values = params.0.iter().flat_map(|(_, value)| value.items_and_itself());
    values.filter_map(Value::text).filter(|text| folder.join(text).exists()).map(str::to_owned).collect()
}

pub fn texts_of(value: &Value) -> Vec<String> {
    value.items().iter().filter_map(Value::text).map(str::to_owned).collect()
}

fn resolve_columns(cell: &mut Resolver) -> Result<(), Invalid> {
    let typed = cell.peek("columns");
    let over = cell.peek("over");
    cell.take_hidden(&["over"]);
    let known = cell.input_columns.unwrap_or_default();
    // An error travels with its column.
    let is_error = |name: &str| name.strip_suffix("_err").is_some_and(|of| known.contains(&of));
    let columns = match typed.items() {
        [] => known.iter().copied().filter(|name| !is_error(name)).collect(),
        listed => frame::names(&[listed, over.items()].concat()),
    };
    columns.into_iter().try_for_each(|column| cell.read_column("columns", column).map(drop))
}
