//! What the files of a results folder follow from, so that a partial run can keep those that are still right.

use std::collections::{BTreeMap, BTreeSet};

use hebbflow_api::{Name, Value};
use hebbflow_engine::{Results, StageResult};
use hebbflow_pipeline::{Pipeline, StageSpec};
use hebbflow_report::Manifest;
use hebbflow_store::Key;

use super::figures;
use super::outputs::{NUMBERS, table_files};

pub struct Recipes {
    /// Each after those that it is made from.
    of_tables: Vec<TableRecipe>,
    /// By name, for the figures' files and the numbers'.
    of_files: BTreeMap<String, FileRecipe>,
}

struct TableRecipe {
    stage: Name,
    hash: String,
    /// The stages that it reads.
    inputs: Vec<Name>,
    was_asked_for: bool,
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
        let of_table = |(stage, result): (&StageSpec, &StageResult)| TableRecipe {
            stage: stage.name,
            hash: result.recipe.to_string(),
            inputs: stage.needs().map(|input| pipeline.stages[input.value].name).collect(),
            was_asked_for: result.counts.is_some(),
        };
        Recipes { of_tables: pipeline.stages.iter().zip(&results.stages).map(of_table).collect(), of_files }
    }

    /// Adds to a new manifest the recipes of its files, and all that the `old` one has of what the run did not reach,
    /// if that is still right. Returns the stages that were not asked for, and whose tables may not be.
    pub fn complete(&self, manifest: &mut Manifest, old: &Manifest) -> Vec<Name> {
        let mut outdated = Vec::new();
        // A script may give another table from the same recipe, if only because a cell fails no more.
        let mut changed = BTreeSet::new();
        for TableRecipe { stage, hash, inputs, was_asked_for } in &self.of_tables {
            let has_new_input = inputs.iter().any(|input| changed.contains(input));
            match old.tables.get(*stage).filter(|_| !manifest.tables.contains_key(*stage)) {
                Some(schema) if schema.recipe == *hash && !has_new_input => {
                    manifest.tables.insert((*stage).to_owned(), schema.clone());
                    for (name, hash) in old.files.iter().filter(|(name, _)| is_of_stage(name, stage)) {
                        manifest.files.entry(name.clone()).or_insert(hash.clone());
                    }
                }
                Some(_) if !was_asked_for => outdated.push(*stage),
                _ => {}
            }
            let is_as_it_was =
                table_files(stage).iter().all(|file| manifest.files.get(file) == old.files.get(file));
            if !is_as_it_was || has_new_input {
                changed.insert(*stage);
            }
        }
        for (name, recipe) in &self.of_files {
            let is_right = old.recipes.get(name) == Some(&recipe.hash)
                && !recipe.stages.iter().any(|stage| changed.contains(stage));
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
        outdated
    }
}

/// Its tables, and what its script wrote. A figure may have a stage's name, and is neither.
pub fn is_of_stage(file: &str, stage: &str) -> bool {
    file.strip_prefix(stage).is_some_and(|rest| rest == ".csv" || rest == ".parquet" || rest.starts_with('/'))
}
