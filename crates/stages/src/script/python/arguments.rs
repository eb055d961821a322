//! What a function gets for each name that it asks for.

use std::collections::BTreeSet;

use hebbflow_api::{
    Cell, Invalid, Name, Numbers, Params, Record, Resolver, Result, SAMPLE, Value, bail, intern, nearest,
};
use hebbflow_formats::json_value;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::super::form::{Errand, told_params};
use super::super::room::Room;
use super::super::sources::ArgumentNames;

const RNG: Name = "rng";
const SEED: Name = "seed";
const TABLE: Name = "table";

#[derive(Deserialize)]
pub struct Signature {
    arguments: Vec<Wanted>,
    /// Whether it has `**kwargs`, which gets the parameters.
    pub takes_any: bool,
}

#[derive(Deserialize)]
struct Wanted {
    name: String,
    has_default: bool,
}

/// As the worker is told of it.
#[derive(Serialize)]
#[serde(rename_all = "snake_case", tag = "sort", content = "value")]
enum Argument {
    Plain(serde_json::Value),
    /// The path of a `.npy` file.
    Array(String),
    /// The path of a Parquet file.
    Table(String),
    Generator,
}

/// All that one call gets.
#[derive(Serialize)]
pub struct Arguments {
    named: Vec<(String, Argument)>,
    /// The seed of its generators, in hexadecimal. Cells that differ in anything that the user varies get independent
    /// numbers, and an edit to the code leaves them as they are.
    entropy: String,
}

/// Hashes what else the function is told: the constants of `[params]` that it names, the values that its input only
/// shows, such as `alpha` beside `K`, and which whole numbers are to be floats. It gives those constants and values.
pub fn resolve(cell: &mut Resolver, asked: ArgumentNames) -> Result<Record, Invalid> {
    let told = told_params(&cell.params());
    let mut inherited = Record::default();
    for name in BTreeSet::from_iter(asked.names) {
        if name.starts_with('_') || [RNG, SEED, SAMPLE, TABLE].contains(&name) || told.get(name).is_some() {
            continue;
        }
        let global = || cell.globals.iter().find_map(|globals| globals.get(name)).cloned();
        match (cell.inherited)(name).or_else(global) {
            Some(value) => inherited.0.push((intern(name), value)),
            None if asked.are_certain
                && cell.global_names.contains(&name)
                && !is_input_column(cell, name) =>
            {
                return Err(Invalid::new(
                    "call",
                    format!(
                        "the function takes `{name}`, a sweep of [params] that this stage does not follow; add `params = {{ {name} = {name:?} }}`"
                    ),
                ));
            }
            None => {}
        }
    }
    if !inherited.0.is_empty() {
        cell.set("_inherited", inherited.clone());
    }

    let mut floats = Vec::new();
    for (name, value) in told.0.iter().chain(&inherited.0) {
        if value.number().is_some_and(|number| number.fract() == 0.0) && (cell.is_real)(name) {
            floats.push(Value::from(*name));
        }
    }
    if !floats.is_empty() {
        cell.set("_floats", floats);
    }
    Ok(inherited)
}

fn is_input_column(cell: &Resolver, name: &str) -> bool {
    cell.input_columns.is_some_and(|columns| columns.contains(&name))
}

/// Python reads the micro sign as the letter μ, and so on.
fn identifier(name: &str) -> String {
    name.nfkc().collect()
}

impl Signature {
    pub fn takes(&self, name: &str) -> bool {
        let name = identifier(name);
        self.arguments.iter().any(|wanted| wanted.name == name)
    }

    /// Whether it asks for something to draw random numbers with.
    pub fn is_random(&self) -> bool {
        [RNG, SEED, SAMPLE].iter().any(|name| self.takes(name))
    }

    /// It writes the files that they name into the room.
    pub fn fill(&self, errand: &Errand, room: &mut Room) -> Result<Arguments> {
        let Errand { cell, told: parameters, .. } = *errand;
        let mut entropy = entropy(cell, parameters);
        let mut named = Vec::new();
        for (name, value) in parameters.0.iter().filter(|(name, _)| self.takes_any || self.takes(name)) {
            named.push((identifier(name), plain(name, value, cell.params)));
        }
        for wanted in &self.arguments {
            let argument = match (wanted.name.as_str(), cell.rows) {
                (name, _) if named.iter().any(|(given, _)| given == name) => continue,
                (RNG, _) => Argument::Generator,
                (SEED, _) => Argument::Plain(seed_of_sample(cell).into()),
                (SAMPLE, None) => Argument::Plain(cell.sample.into()),
                (TABLE, Some(rows)) => Argument::Table(room.hand_table(rows)?),
                (name, _) => match cell.model.map(|model| model.export_named(name)).transpose()?.flatten() {
                    Some(array) => {
                        // Two models that scripts made may differ in nothing else that a cell knows.
                        add_numbers(&mut entropy, &array.values);
                        Argument::Array(room.hand_array(&array)?)
                    }
                    None if wanted.has_default => continue,
                    None => bail!(not_offered(name, cell, parameters)),
                },
            };
            named.push((wanted.name.clone(), argument));
        }
        Ok(Arguments { named, entropy: entropy.finalize().to_hex()[..32].to_owned() })
    }
}

fn entropy(cell: &Cell, told: &Record) -> blake3::Hasher {
    let above = std::iter::successors(cell.params.upstream.as_deref(), |above| above.upstream.as_deref());
    let mut bytes = [cell.seed, cell.sample, above.count() as u64].map(u64::to_le_bytes).concat();
    Value::encode_text(cell.params.text("_call"), &mut bytes);
    Value::from(told.clone()).encode(&mut bytes);
    cell.rows.iter().for_each(|rows| rows.encode(&mut bytes));
    let mut hasher = blake3::Hasher::new();
    hasher.update(&bytes);
    hasher
}

fn add_numbers(hasher: &mut blake3::Hasher, numbers: &Numbers) {
    const AT_ONCE: usize = 1 << 14;
    match numbers {
        Numbers::Spins(spins) => spins.chunks(AT_ONCE).for_each(|part| {
            hasher.update(&Vec::from_iter(part.iter().map(|&spin| spin as u8)));
        }),
        Numbers::Reals(reals) => reals.chunks(AT_ONCE).for_each(|part| {
            hasher.update(Vec::from_iter(part.iter().map(|real| real.to_le_bytes())).as_flattened());
        }),
    }
}

/// It differs between any two samples, and has the 31 bits that every generator takes.
fn seed_of_sample(cell: &Cell) -> u64 {
    let digest = blake3::hash(&cell.seed.to_le_bytes());
    let first = digest.as_bytes()[..4].iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    (first + cell.sample) % (1 << 31)
}

fn plain(name: &str, value: &Value, params: &Params) -> Argument {
    let floats = params.own.get("_floats").map_or(&[][..], Value::items);
    match value {
        Value::Number(number) if floats.iter().any(|float| float.text() == Some(name)) => {
            Argument::Plain((*number).into())
        }
        _ => Argument::Plain(json_value(value)),
    }
}

fn not_offered(name: &str, cell: &Cell, parameters: &Record) -> String {
    if cell.rows.is_some_and(|rows| rows.get(name).is_some()) {
        return format!(
            "`{name}` is a column of its input; let the function take `{TABLE}`, and use {TABLE}[{name:?}]"
        );
    }
    let arrays = cell.model.and_then(|model| model.export().ok()).unwrap_or_default();
    let named = arrays.iter().map(|array| array.name).chain(parameters.0.iter().map(|(name, _)| *name));
    let offered = Vec::from_iter(named.chain([if cell.rows.is_some() { TABLE } else { SAMPLE }, RNG, SEED]));
    let guess = nearest(name, offered.iter().copied()).map(|near| format!(" Did you mean `{near}`?"));
    format!(
        "it takes `{name}`, but can only get {}.{} A parameter of its own goes in the stage, as in `params = {{ {name} = 1 }}`",
        offered.join(", "),
        guess.unwrap_or_default()
    )
}
