//! The files that a program's key covers.

mod finder;
mod listings;
mod python;
mod script;
mod shell;
mod variables;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use anyhow::{Context, ensure};
use hebbflow_api::{Cell, File, Invalid, Record, Resolver, Result, RunState, Value};

use self::listings::Listings;
use self::script::PythonSources;
pub use self::script::{ArgumentNames, Module, Script};
use super::outputs::Outputs;
use super::project::Project;

/// All that a stage says about its program's files.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Call {
    pub folder: PathBuf,
    pub entry: Entry,
    pub listed: Vec<Listed>,
    pub paths_in_params: Vec<String>,
    pub outputs: Vec<String>,
}

/// Where the user's code begins.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Entry {
    /// With its arguments.
    Program(Vec<String>),
    Python(Script),
}

/// An entry of `files`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Listed {
    /// What it is relative to.
    pub folder: PathBuf,
    pub pattern: String,
}

/// A file that is hashed.
pub struct Source {
    pub file: Arc<File>,
    /// Whether the program gets a copy. Installed programs, and files that are elsewhere, are used in place.
    pub is_copied: bool,
    stamp: Option<(SystemTime, u64)>,
}

impl Source {
    fn read(path: &Path, is_copied: bool, run: &RunState) -> Result<Source> {
        Ok(Source { stamp: stamp(path), file: run.file(path)?, is_copied })
    }

    pub fn modified(&self) -> Option<SystemTime> {
        self.stamp.map(|(time, _)| time)
    }
}

fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

pub struct Sources {
    pub project: Project,
    pub arguments: Vec<String>,
    /// `None` if it is not on the PATH.
    pub program: Option<PathBuf>,
    pub files: BTreeMap<PathBuf, Source>,
    /// Files and folders that the program may look for. Only the files' names and sizes are hashed, so that it runs again when
    /// one appears or goes.
    pub mentioned: BTreeSet<PathBuf>,
    /// The project's virtual environments that it uses. The names of their packages, which include the versions, are hashed.
    pub environments: BTreeSet<PathBuf>,
    /// The environment variables that it names, each as `NAME=value`.
    variables: BTreeSet<String>,
    pub listings: Listings,
    pub outputs: Outputs,
    python: Option<PythonSources>,
}

/// One call's sources, and what its cells hash and get of them.
struct Found {
    sources: Arc<Sources>,
    hashed: Record,
}

#[derive(Default)]
struct Calls {
    places: BTreeMap<Call, usize>,
    found: Vec<Found>,
}

/// Like each file, each call is looked into once in a run.
#[derive(Default)]
struct Known(Mutex<Calls>);

impl Known {
    fn calls(&self) -> MutexGuard<'_, Calls> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Sources {
    /// Puts a call's files into a cell's key.
    pub fn hash(call: &Call, cell: &mut Resolver) -> Result<Arc<Sources>, Invalid> {
        let kept = cell.run.kept::<Known>();
        let mut known = kept.calls();
        if !known.places.contains_key(call) {
            let found = finder::find(call, cell.run)?.keyed();
            let place = known.found.len();
            known.found.push(found);
            known.places.insert(call.clone(), place);
        }
        let place = known.places[call];
        let Found { sources, hashed } = &known.found[place];
        hashed.0.iter().for_each(|(name, value)| cell.set(name, value.clone()));
        cell.pass("_sources", place);
        Ok(Arc::clone(sources))
    }

    pub fn argument_names(&self, function: &str) -> ArgumentNames<'_> {
        self.python.as_ref().map(|python| python.argument_names(function)).unwrap_or_default()
    }

    /// The modules from elsewhere that its Python code imports.
    pub fn imports(&self) -> Vec<&str> {
        self.python.iter().flat_map(|python| &python.imports).map(String::as_str).collect()
    }

    /// Those that [`Self::hash`] found.
    pub fn of(cell: &Cell) -> Result<Arc<Sources>> {
        let place =
            cell.params.passed("_sources").and_then(Value::number).context("the stage has no program")?;
        Ok(Arc::clone(&cell.run.kept::<Known>().calls().found[place as usize].sources))
    }

    /// The key has no absolute path, so that a project can be moved.
    fn keyed(self) -> Found {
        let (code, plain): (Vec<_>, Vec<_>) =
            self.files.keys().partition(|path| self.code_of(path).is_some());
        let mut files: Vec<_> =
            plain.into_iter().map(|path| (self.name_of(path), self.file_at(path))).collect();
        files.sort();
        let unhashed = self.mentioned.iter().filter(|path| !self.files.contains_key(*path));
        let mentioned = unhashed.filter_map(|path| {
            let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
            Some(format!("{} {}", self.project.name(path), metadata.len()))
        });
        let listed = self.listings.names.iter().map(|path| self.project.name(path));
        let packages = self.environments.iter().flat_map(|environment| python::packages(environment));
        let names: Vec<_> = files
            .iter()
            .map(|(name, _)| name.clone())
            .chain(mentioned)
            .chain(listed)
            .chain(packages)
            .chain(self.variables.iter().cloned())
            .collect();
        let digest = blake3::hash(names.join("\0").as_bytes()).to_hex();
        let contents: Vec<_> = files.into_iter().map(|(_, content)| content).collect();
        let mut hashed = Record(vec![("_files", contents.into()), ("_file_names", digest[..32].into())]);
        if let Some(python) = &self.python {
            hashed.set("_python", python.versions().as_str().into());
            hashed.set("_code", self.hashed_code(&code));
        }
        Found { hashed, sources: Arc::new(self) }
    }

    fn name_of(&self, path: &Path) -> String {
        if self.files[path].is_copied { self.project.name(path) } else { last_name(path) }
    }

    fn file_at(&self, path: &Path) -> Value {
        Value::File(Arc::clone(&self.files[path].file))
    }

    /// A file's text as the interpreter reads it, if a `python` stage does nothing but run it.
    fn code_of(&self, path: &Path) -> Option<&str> {
        self.python.as_ref().filter(|python| !python.named.contains(path))?.text_of(path)
    }

    /// The files themselves go along unhashed, for the results to name them.
    fn hashed_code(&self, paths: &[&PathBuf]) -> Value {
        let mut digests = Vec::new();
        for path in paths {
            let digest = blake3::hash(self.code_of(path).unwrap_or_default().as_bytes()).to_hex();
            digests.push(format!("{} {}", self.name_of(path), &digest[..16]));
        }
        digests.sort();
        let files = Value::from(Vec::from_iter(paths.iter().map(|path| self.file_at(path))));
        Record(vec![("of", digests.join(", ").as_str().into()), ("files", Value::Unkeyed(Arc::new(files)))])
            .into()
    }

    /// Otherwise what a program made of a new file, which it reached by an absolute path, would be cached under the key
    /// of the old.
    pub fn require_unchanged(&self) -> Result<()> {
        for (path, source) in &self.files {
            let is_unchanged = stamp(path) == source.stamp || source.file.is_unchanged();
            ensure!(
                is_unchanged,
                "{} changed during the run; run again, or if the program writes it, use a relative path and name it in `outputs`",
                self.project.name(path)
            );
        }
        Ok(())
    }
}

fn last_name(path: &Path) -> String {
    path.file_name().map(|name| name.to_string_lossy().into_owned()).unwrap_or_default()
}
