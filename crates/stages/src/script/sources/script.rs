//! The part of a key that only the kind `python` has: its code as the interpreter reads it, and the packages' versions.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use super::super::interpreter::{Code, Interpreter};

/// Where a function is, and which Python calls it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Script {
    pub interpreter: String,
    pub module: Module,
    pub reads_a_table: bool,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Module {
    File(String),
    /// With dots, as `import` takes it.
    Named(String),
}

/// What is found of a [`Script`].
pub struct PythonSources {
    pub interpreter: Arc<Interpreter>,
    /// The hashed files that are Python.
    pub code: BTreeMap<PathBuf, Arc<Code>>,
    /// The file that is called, unless other code may run it as a program.
    pub only_imported: Option<PathBuf>,
    /// Those whose names some code spells out. It may read them as data, and then their comments count too.
    pub named: BTreeSet<PathBuf>,
    /// The modules that they import from anywhere else, without dots.
    pub imports: BTreeSet<String>,
    /// Each with its version.
    pub packages: BTreeSet<String>,
}

/// What a function may ask for.
#[derive(Default)]
pub struct ArgumentNames<'a> {
    pub names: Vec<&'a str>,
    /// If no `def` has its name, it may stand for any function, and these are the arguments of all.
    pub are_certain: bool,
}

impl Script {
    /// What the worker itself imports to make the function's arguments.
    pub fn libraries(&self) -> &'static [&'static str] {
        if self.reads_a_table { &["numpy", "pandas"] } else { &["numpy"] }
    }
}

impl PythonSources {
    pub fn new(interpreter: Arc<Interpreter>) -> PythonSources {
        PythonSources {
            interpreter,
            code: BTreeMap::new(),
            only_imported: None,
            named: BTreeSet::new(),
            imports: BTreeSet::new(),
            packages: BTreeSet::new(),
        }
    }

    pub fn argument_names(&self, function: &str) -> ArgumentNames<'_> {
        let tables = self.code.values().filter_map(|code| match &**code {
            Code::Sound { functions, .. } => Some(functions),
            Code::Unsound { .. } => None,
        });
        let is_defined = tables.clone().any(|functions| functions.contains_key(function));
        let chosen = tables.flatten().filter(|(name, _)| !is_defined || *name == function);
        let names = chosen.flat_map(|(_, arguments)| arguments).map(String::as_str).collect();
        ArgumentNames { names, are_certain: is_defined }
    }

    /// The code of a file that can run, as the interpreter reads it.
    pub fn text_of(&self, path: &Path) -> Option<&str> {
        match &**self.code.get(path)? {
            Code::Sound { without_main, .. } if self.only_imported.as_deref() == Some(path) => {
                Some(without_main)
            }
            Code::Sound { text, .. } => Some(text),
            Code::Unsound { .. } => None,
        }
    }

    /// As in `cpython 3.12, numpy 2.1.0`.
    pub fn versions(&self) -> String {
        let packages = self.packages.iter().map(String::as_str);
        Vec::from_iter([self.interpreter.identity.version.as_str()].into_iter().chain(packages)).join(", ")
    }
}
