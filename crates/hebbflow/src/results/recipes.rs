//! What the files of a results folder follow from, so that a partial run can keep those that are still right.

use std::collections::BTreeMap;

use hebbflow_api::{Name, Value};
use hebbflow_engine::Results;
use hebbflow_pipeline::Pipeline;
use hebbflow_report::Manifest;
use hebbflow_store::Key;

use super::figures;
use super::outputs::{NUMBERS, table_files};

pub struct Recipes {
    /// By stage.
    of_tables: BTreeMap<String, String>,
    /// By name, for the figures' files and the numbers'.
    of_files: BTreeMap<String, FileRecipe>,
}

#[derive(Clone)]
struct FileRecipe {
    hash: String,
    /// The stages that it is made from.
    stages: Vec<Name>,
    /// Whether this run has all the tables that the file needs.
    is_reached: bool,
}

impl Recipes {
    pub fn of(pipeline: &Pipeline, results: &Results, png: bool) -> Recipes {
        let recipe = |settings: Option<&Value>, stages: Vec<usize>| {
            let mut bytes = env!("CARGO_PKG_VERSION").as_bytes().to_vec();
            for value in [settings, pipeline.contents.field("params")] {
                value.unwrap_or(&Value::Null).encode(&mut bytes);
            }
            bytes.extend(stages.iter().flat_map(|&stage| results.stages[stage].recipe.0));
            let is_reached = stages.iter().all(|&stage| results.stages[stage].table.is_some());
            let stages = stages.into_iter().map(|stage| results.stages[stage].name).collect();
            FileRecipe { hash: Key::of_bytes(&bytes).to_string(), stages, is_reached }
        };
        let mut of_files = BTreeMap::new();
        // A user's function may read anything, so its figure has no recipe.
        for figure in pipeline.figures.iter().filter(|figure| figure.call.is_none()) {
            let settings = pipeline.contents.field("figures").and_then(|all| all.field(figure.name));
            let own = recipe(settings, figure.stages().map(|link| link.value).collect());
            of_files.extend(figures::file_names(figure, png).into_iter().map(|name| (name, own.clone())));
        }
        let quoted = pipeline.numbers.iter().map(|number| number.input.value).collect();
        of_files.insert(NUMBERS.to_owned(), recipe(pipeline.contents.field("numbers"), quoted));
        let of_tables = results.stages.iter().map(|stage| (stage.name.to_owned(), stage.recipe.to_string()));
        Recipes { of_tables: of_tables.collect(), of_files }
    }

    /// Adds to a new manifest the recipes of its files, and all that the `old` one has of what the run did not reach,
    /// if that still has its recipe.
    pub fn complete(&self, manifest: &mut Manifest, old: &Manifest) {
        for (stage, schema) in &old.tables {
            if !manifest.tables.contains_key(stage) && self.of_tables.get(stage) == Some(&schema.recipe) {
                manifest.tables.insert(stage.clone(), schema.clone());
                for (name, hash) in old.files.iter().filter(|(name, _)| is_of_stage(name, stage)) {
                    manifest.files.entry(name.clone()).or_insert(hash.clone());
                }
            }
        }
        for (name, recipe) in &self.of_files {
            // A script may give another table from the same recipe.
            let is_as_it_was = |stage: &Name| {
                table_files(stage).iter().all(|file| manifest.files.get(file) == old.files.get(file))
            };
            let is_right =
                old.recipes.get(name) == Some(&recipe.hash) && recipe.stages.iter().all(is_as_it_was);
            let kept = old.files.get(name).filter(|_| is_right);
            match (recipe.is_reached, kept) {
                (true, _) if manifest.files.contains_key(name) => {}
                (false, Some(hash)) => {
                    manifest.files.insert(name.clone(), hash.clone());
                    if name == NUMBERS {
                        manifest.numbers.clone_from(&old.numbers);
                    }
                }
                _ => continue,
            }
            manifest.recipes.insert(name.clone(), recipe.hash.clone());
        }
    }
}

/// Its tables, and what its script wrote. A figure may have a stage's name, and is neither.
pub fn is_of_stage(file: &str, stage: &str) -> bool {
    file.strip_prefix(stage).is_some_and(|rest| rest == ".csv" || rest == ".parquet" || rest.starts_with('/'))
}
