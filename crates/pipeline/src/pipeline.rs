use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hebbflow_api::{Expression, Kind, Name, RunState, Summaries, Type, Value, unknown};

use crate::section::{self, Section};
use crate::stage::{self, Surroundings};
use crate::tree::{Field, Item, Node};
use crate::{Check, Figure, Globals, Number, Problem, Problems, StageSpec, overrides};

/// Which file to read, and what to change in it.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub path: PathBuf,
    /// What to read in the place of that file, which then need not exist.
    pub text: Option<String>,
    pub profile: Option<String>,
    pub sets: Vec<String>,
    /// What paths in `sets` are relative to; empty for the working folder.
    pub folder_of_sets: PathBuf,
}

pub struct Pipeline {
    pub title: Option<String>,
    pub description: Option<String>,
    pub seed: u64,
    pub globals: Globals,
    /// Each after those that it reads.
    pub stages: Vec<StageSpec>,
    pub checks: Vec<Check>,
    pub numbers: Vec<Number>,
    pub figures: Vec<Figure>,
    /// All that the file has.
    pub profiles: Vec<Name>,
    /// The file as it runs: with its includes, its profile and its overrides written in.
    pub contents: Value,
    /// Its own file and those that it includes.
    files: Vec<PathBuf>,
    /// What is known of its input files.
    pub summaries: Summaries,
    pub run: RunState,
}

impl Pipeline {
    pub const KEYS: [&str; 10] = [
        "title",
        "description",
        "seed",
        "include",
        "params",
        "stages",
        "checks",
        "numbers",
        "figures",
        "profiles",
    ];

    /// A stage's part of [`Self::contents`].
    pub fn settings_of(&self, stage: &StageSpec) -> Option<&Value> {
        self.contents.field("stages")?.field(stage.name)
    }

    /// Whether a file is one of its own, or an input that the run has read, by whatever path.
    pub fn reads(&self, path: &Path) -> bool {
        let Ok(path) = path.canonicalize() else { return false };
        self.files.iter().chain(&self.run.paths()).any(|own| own.canonicalize().is_ok_and(|own| own == path))
    }

    /// As much of the pipeline as could be read, and what was wrong with the rest.
    pub fn read(request: &Request, kinds: &[Arc<Kind>]) -> Result<(Pipeline, Problems), Problems> {
        let (mut fields, files) =
            overrides::read_with_includes(&request.path, request.text.as_deref(), kinds)?;
        let mut problems = Problems::default();
        let profiles =
            overrides::apply_profile(&mut fields, request.profile.as_deref(), kinds, &mut problems);
        for set in &request.sets {
            overrides::apply_set(&mut fields, set, &request.folder_of_sets, kinds, &mut problems);
        }
        let no_stages = || {
            Problem::general(format!(
                "{} has no stages; start one with [stages.NAME]",
                request.path.display()
            ))
        };
        let span = fields.first().ok_or_else(no_stages)?.span.clone();
        fields.retain(|field| field.name != "profiles");
        let root = Node { span: span.clone(), item: Item::Table(fields) };

        let mut section = Section::new(&root, &span, &Pipeline::KEYS, &mut problems);
        let title = section.text("title");
        let description = section.text("description");
        let seed = section
            .value("seed", &StageSpec::seed_param().kind)
            .and_then(|seed| seed.number())
            .unwrap_or(0.0) as u64;
        let tables = section::named(root.get("stages"), &mut problems);
        if tables.is_empty() {
            problems.add(no_stages());
        }
        let globals = Globals::read(root.get("params"), &used_as_counts(&tables, kinds), &mut problems);
        let names: Vec<_> = tables.iter().map(|table| table.name).collect();
        let mut known: BTreeSet<Name> = globals.names.iter().copied().collect();
        known.extend(kinds.iter().flat_map(|kind| &kind.about.params).map(|param| param.name));
        let mentioned = mentioned(&root);
        known.extend(
            tables
                .iter()
                .flat_map(|table| names_in_cases(&table.node))
                .filter(|name| mentioned.contains(name)),
        );
        let around = Surroundings {
            kinds,
            globals: &globals,
            stage_names: &names,
            is_name: &|name| known.contains(name),
        };
        let stages = tables.iter().map(|table| StageSpec::read(table, &around, &mut problems)).collect();
        let checks = section::named(root.get("checks"), &mut problems);
        let checks = checks.iter().filter_map(|table| Check::read(table, &names, &mut problems)).collect();
        // Their names are no files' names, so `m` and `M` may both be among them.
        let numbers = root.get("numbers").and_then(|table| problems.keep(table.fields())).unwrap_or_default();
        let numbers = numbers.iter().filter_map(|entry| Number::read(entry, &names, &mut problems)).collect();
        let figures = section::named(root.get("figures"), &mut problems);
        let figures = figures.iter().filter_map(|table| Figure::read(table, &names, &mut problems)).collect();

        let mut pipeline = Pipeline {
            title,
            description,
            seed,
            globals,
            stages: Vec::new(),
            checks,
            numbers,
            figures,
            profiles,
            contents: root.contents(),
            files,
            summaries: Summaries::default(),
            run: RunState::default(),
        };
        pipeline.link(stages, &mut problems);
        problems.keep(pipeline.check_seed_is_read());
        Ok((pipeline, problems))
    }

    pub fn stage_index(&self, name: &str) -> Result<usize, Problem> {
        let names = self.stages.iter().map(|stage| stage.name);
        names
            .clone()
            .position(|known| known == name)
            .ok_or_else(|| Problem::general(unknown("stage", name, names)))
    }
}

/// The names that stand alone as the value of a count, as in `N = "size"`, each with that count's type.
fn used_as_counts(stages: &[&Field], kinds: &[Arc<Kind>]) -> Vec<(Name, Type)> {
    let of_stage = |stage: &&Field| {
        let params = stage::kind_of(stage, kinds).map_or(&[][..], |kind| &kind.about.params);
        let counts = params.iter().filter(|param| param.kind.is_whole());
        counts
            .filter_map(|param| {
                Some((section::name(stage.node.get(param.name)?).ok()?.value, param.kind.clone()))
            })
            .collect::<Vec<_>>()
    };
    stages.iter().flat_map(of_stage).collect()
}

/// Also those in its own `params`.
fn names_in_cases(stage: &Node) -> impl Iterator<Item = Name> {
    let cases = stage.get("cases").map_or(&[][..], Node::one_or_many);
    cases
        .iter()
        .chain(stage.get("params"))
        .flat_map(|case| case.fields().unwrap_or_default())
        .map(|field| field.name)
}

/// The names in every text of the tree that reads as an expression.
fn mentioned(node: &Node) -> BTreeSet<Name> {
    match &node.item {
        Item::Value(value) => value
            .text()
            .and_then(|text| Expression::parse(text).ok())
            .iter()
            .flat_map(Expression::names)
            .collect(),
        Item::List(items) => items.iter().flat_map(mentioned).collect(),
        Item::Table(fields) => fields.iter().flat_map(|field| mentioned(&field.node)).collect(),
    }
}
