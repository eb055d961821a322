//! The kind `command`.

mod protocol;

use std::path::Path;
use std::sync::{Arc, LazyLock};

use hebbflow_api::{
    About, Array, Cell, Cost, Invalid, Kind, Maker, Model, Output, Param, Params, Record, Resolver, Result,
    Review, Shape, Stage, Type, code,
};

use super::form::{Errand, Form, texts_of};
use super::process::{self, Ended};
use super::room::Room;
use super::sources::{Entry, Sources};
use crate::frame;
use crate::made::Makes;

/// For the smallest of programs.
const SECONDS_TO_START: f64 = 5e-4;

struct Command(Form);

/// The function that fills in a kind's fields is part of its fingerprint, so it makes no other kind.
pub fn kind() -> Kind {
    Kind::new(Command(Form::ON_A_TABLE))
}

static PARAMS: LazyLock<Vec<Param>> = LazyLock::new(params);

fn params() -> Vec<Param> {
    let doc = "the program and its arguments. The files that they name, the program and its Python imports are hashed by content";
    let run = Param::new("run", Type::list_of(Type::Text), doc).required();
    [vec![run], Form::params(), vec![frame::text_param()]].concat()
}

impl Stage for Command {
    fn about(&self) -> About {
        About {
            name: "command",
            summary: "Your own program, run without a shell in a copy of the pipeline's folder. It reads JSON and prints CSV, or with `makes` writes the arrays of a model. Its input may also be a model, whose samples it reads one by one, or nothing.",
            reads: self.0.reads,
            makes: self.0.makes.map(Makes::sort),
            params: PARAMS.clone(),
            columns: self.0.columns(),
            code: code!(),
        }
    }

    fn for_input(&self, input: Option<&About>) -> Option<Kind> {
        Some(Kind::new(Command(self.0.with_input(input))))
    }

    fn for_settings(&self, fixed: &Record) -> Option<Kind> {
        Some(Kind::new(Command(self.0.with_settings(fixed)?)))
    }

    fn maker(&self) -> Option<&dyn Maker> {
        self.0.model_maker()
    }

    fn shape(&self, fixed: &Record) -> Result<Shape, Invalid> {
        Ok(Form::grouping(fixed))
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        Form::take_params(cell, &PARAMS);
        let folder = (cell.folder)("run", "");
        let arguments = texts_of(&cell.peek("run"));
        check_arguments(&arguments, &folder)?;
        let call = Form::take_call(cell, folder, Entry::Program(arguments))?;
        Sources::hash(&call, cell)?;
        cell.take_hidden(&["run"]);
        if self.0.makes.is_none() {
            cell.take_hidden(&["text"]);
        }
        self.0.resolve_result(cell)
    }

    fn compute(&self, cell: &Cell) -> Result<Output> {
        self.0.visit(cell, run_program, protocol::answer)
    }

    fn cost(&self, params: &Params) -> Cost {
        Form::cost(params, SECONDS_TO_START)
    }

    fn review(&self, points: &[(&Params, Vec<&Output>)]) -> Review {
        self.0.review(points)
    }

    fn is_timed(&self) -> bool {
        true
    }

    fn build(&self, cell: &Cell, stored: Option<&[Array]>) -> Result<Arc<dyn Model>> {
        self.0.stored_model(cell, stored)
    }
}

fn check_arguments(arguments: &[String], folder: &Path) -> Result<(), Invalid> {
    match arguments {
        [] => Err(Invalid::new("run", "name a program: run = [\"python3\", \"mine.py\"]")),
        [only] if only.contains(' ') && !Path::new(only).is_absolute() && !folder.join(only).is_file() => {
            Err(Invalid::new("run", "no shell splits this; list the words: run = [\"python3\", \"mine.py\"]"))
        }
        _ => Ok(()),
    }
}

fn run_program(errand: &Errand, room: &mut Room) -> Result<Ended> {
    let request = protocol::request(errand, room)?;
    let command = room.command()?;
    let typed = &errand.sources.arguments;
    process::run(&errand.rooms.watchdog, command, typed, request.as_bytes(), errand.limit, || {
        room.is_trespassed()
    })
}
