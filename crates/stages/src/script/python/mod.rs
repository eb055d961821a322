//! The kind `python`.

mod answer;
mod arguments;
mod function;
mod painter;
mod worker;

use std::sync::{Arc, LazyLock};

use hebbflow_api::{
    About, Array, Cell, Cost, Invalid, Kind, Maker, Model, Output, Param, Params, Reads, Record, Resolver,
    Result, Review, Shape, Stage, Type, code,
};

use self::function::Function;
pub use self::painter::{Canvas, Painter, Painting};
use super::form::{Form, paths_among};
use super::interpreter;
use super::sources::{Entry, Script, Sources};
use crate::made::Makes;

/// For a function that does nothing, in a process that is running already.
const SECONDS_TO_CALL: f64 = 5e-5;

struct Python(Form);

/// The function that fills in a kind's fields is part of its fingerprint, so it makes no other kind.
pub fn kind() -> Kind {
    Kind::new(Python(Form::ON_A_TABLE))
}

static PARAMS: LazyLock<Vec<Param>> = LazyLock::new(params);

fn params() -> Vec<Param> {
    let call = "the function, as in \"rules.py:storkey\" or \"package.module:storkey\". Its file and its imports are hashed, without comments and layout";
    let interpreter =
        "a Python, such as \".venv/bin/python\"; by default the one that called hebbflow, or else `python3`";
    let own = vec![
        Param::new("call", Type::Text, call).required(),
        Param::new("interpreter", Type::Text, interpreter),
    ];
    [own, Form::params()].concat()
}

impl Stage for Python {
    fn about(&self) -> About {
        About {
            name: "python",
            summary: "Your own Python function, called in processes that stay alive between cells. It gets what it names among the parameters, the input's arrays, `table` and `rng`. It returns a dict or a DataFrame, or with `makes` the arrays of a model.",
            reads: self.0.reads,
            makes: self.0.makes.map(Makes::sort),
            params: PARAMS.clone(),
            columns: self.0.columns(),
            code: code!(),
        }
    }

    fn for_input(&self, input: Option<&About>) -> Option<Kind> {
        Some(Kind::new(Python(self.0.with_input(input))))
    }

    fn for_settings(&self, fixed: &Record) -> Option<Kind> {
        Some(Kind::new(Python(self.0.with_settings(fixed)?)))
    }

    fn maker(&self) -> Option<&dyn Maker> {
        self.0.model_maker()
    }

    fn shape(&self, fixed: &Record) -> Result<Shape, Invalid> {
        Ok(Form::grouping(fixed))
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        Form::take_params(cell, &PARAMS);
        let function = Function::parse(cell.peek("call").text().unwrap_or_default())?;
        let script = Script {
            interpreter: interpreter::chosen(cell.peek("interpreter").text()),
            module: function.module.clone(),
            reads_a_table: self.0.reads == Reads::Rows,
        };
        let folder = (cell.folder)("call", "");
        let mut call = Form::take_call(cell, folder, Entry::Python(script))?;
        let sources = Sources::hash(&call, cell)?;
        cell.take_hidden(&["call"]);
        let asked = sources.argument_names(&function.name);
        if self.0.makes == Some(Makes::Coupling) {
            warn_of_unread_layer(cell, &asked.names);
        }
        let inherited_paths = paths_among(&arguments::resolve(cell, asked)?, &call.folder);
        if !inherited_paths.is_empty() {
            call.paths_in_params.extend(inherited_paths);
            Sources::hash(&call, cell)?;
        }
        if self.0.makes.is_none() {
            cell.take_hidden(&["chain"]);
        }
        self.0.resolve_result(cell)
    }

    fn compute(&self, cell: &Cell) -> Result<Output> {
        self.0.visit(cell, worker::call, answer::read)
    }

    fn cost(&self, params: &Params) -> Cost {
        Form::cost(params, SECONDS_TO_CALL)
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

/// A dataset has two layers unless it says otherwise, and a rule for one would then give the couplings between them.
fn warn_of_unread_layer(cell: &mut Resolver, names: &[&str]) {
    let has_two = cell.input_model().is_ok_and(|model| model.layers == 2);
    let reads_one = names.contains(&"archetypes") && !names.iter().any(|name| name.ends_with("_bar"));
    if has_two && reads_one && !cell.typed_upstream.contains(&"layers") {
        let message = "its input has two layers, so its matrix couples σ to τ, but the function reads only σ's patterns; set `layers = 1` in the dataset, or `layers = 2` if you mean that";
        cell.warn("layers", message.to_owned());
    }
}
