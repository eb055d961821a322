//! What a manifest says of a run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use hebbflow_engine::{Results, Session};
use hebbflow_formats::json_value;
use hebbflow_pipeline::Number;
use hebbflow_report::{Manifest, Means, Quoted, Schema};
use hebbflow_store::Key;

/// Without its owner and its files, which the folder fills in.
pub fn manifest(session: &Session, results: &Results, means: &[Option<Means>]) -> Manifest {
    let mut manifest = Manifest {
        version: env!("CARGO_PKG_VERSION").to_owned(),
        profile: session.variant.profile.clone(),
        overrides: session.variant.sets.iter().map(|set| without_absolute_paths(set)).collect(),
        pipeline: json_value(&session.pipeline.contents),
        ..Default::default()
    };
    shorten_paths(&mut manifest.pipeline);
    let folder = Path::new(&session.variant.file).parent().unwrap_or(Path::new(""));
    for file in super::figures::scripts(&session.pipeline) {
        add_input(&mut manifest.inputs, name_from(folder, &file.path), Key(file.digest).to_string());
    }
    for (index, (result, means)) in results.stages.iter().zip(means).enumerate() {
        for file in &result.inputs {
            add_input(&mut manifest.inputs, name_from(folder, &file.path), Key(file.digest).to_string());
        }
        if let (Some(samples), Some(means)) = (&result.table, means) {
            let schema = Schema {
                searched: session.searched_axes(index).into_iter().map(String::from).collect(),
                recipe: result.recipe.to_string(),
                ..Schema::of(samples, &means.table, &session.chosen_parameters(index))
            };
            manifest.tables.insert(session.pipeline.stages[index].name.to_owned(), schema);
        }
    }
    manifest.numbers = numbers(session, results, &manifest.tables);
    manifest
}

/// Those that quote a result, rather than its error or a diagnostic.
fn numbers(
    session: &Session,
    results: &Results,
    tables: &BTreeMap<String, Schema>,
) -> BTreeMap<String, Quoted> {
    let of_result = |number: &Number| {
        let schema = tables.get(session.pipeline.stages[number.input.value].name)?;
        let is_result =
            |name: &str| !name.ends_with("_err") && schema.diagnostics.iter().all(|it| it != name);
        let quote = results.quotes.found.iter().find(|quote| quote.name == number.name)?;
        let quoted = Quoted { value: json_value(&quote.value), error: quote.error };
        number.value.value.names().into_iter().all(is_result).then(|| (number.name.to_owned(), quoted))
    };
    session.pipeline.numbers.iter().filter_map(of_result).collect()
}

/// The files that were read, with links followed.
pub fn inputs(results: &Results) -> BTreeSet<PathBuf> {
    results
        .stages
        .iter()
        .flat_map(|result| &result.inputs)
        .flat_map(|file| file.path.canonicalize())
        .collect()
}

/// A file outside the folder goes by its name alone.
fn name_from(folder: &Path, path: &Path) -> String {
    let whole = path.parent().and_then(|parent| Path::new(".").join(parent).canonicalize().ok());
    let name = path.file_name().unwrap_or_default();
    match whole.as_ref().and_then(|whole| whole.strip_prefix(folder).ok()) {
        Some(inside) => inside.join(name).to_string_lossy().into_owned(),
        None => format!("…/{}", name.to_string_lossy()),
    }
}

/// Two files outside the folder may have one name.
fn add_input(inputs: &mut BTreeMap<String, String>, name: String, hash: String) {
    let name = if inputs.get(&name).is_some_and(|other| *other != hash) {
        format!("{name} ({hash:.8})")
    } else {
        name
    };
    inputs.insert(name, hash);
}

fn shorten_paths(value: &mut serde_json::Value) {
    match value {
        serde_json::Value::String(text) => *text = without_absolute_paths(text),
        serde_json::Value::Array(items) => items.iter_mut().for_each(shorten_paths),
        serde_json::Value::Object(fields) => fields.values_mut().for_each(shorten_paths),
        _ => {}
    }
}

/// `path="/home/me/data.csv"` becomes `path="…/data.csv"`. A slash that starts a word, with another in that word,
/// is no division.
fn without_absolute_paths(text: &str) -> String {
    let is_boundary = |letter: char| letter.is_whitespace() || "\"'=[],".contains(letter);
    let shortened = |word: &str| match word
        .strip_prefix('/')
        .and_then(|path| path.trim_end_matches('/').rsplit_once('/'))
    {
        Some((_, last)) => format!("…/{last}"),
        None => word.to_owned(),
    };
    text.split_inclusive(is_boundary).map(shortened).collect()
}
