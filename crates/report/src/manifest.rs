//! `manifest.json`: whose a results folder is, what hebbflow wrote there, and what that was made from. It has no
//! times or absolute paths, so an unchanged rerun leaves it as it is.

use std::collections::{BTreeMap, BTreeSet};

use hebbflow_api::{Role, Table};
use serde::{Deserialize, Serialize};

/// Hashes are BLAKE3, in hexadecimal.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    /// Of hebbflow.
    pub version: String,
    /// The pipeline file, from the nearest folder that holds both it and the results.
    pub owner: String,
    /// Each file's hash, if that is known.
    pub files: BTreeMap<String, Option<String>>,
    /// The hashes of the files that are just being written, so that a crash leaves none looking like a stranger's.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub writing: BTreeMap<String, String>,
    pub tables: BTreeMap<String, Schema>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub numbers: BTreeMap<String, Quoted>,
    /// For each file that is made from tables, as a figure is, a hash of its settings and of their recipes.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub recipes: BTreeMap<String, String>,
    /// The hashes of the scripts and files that were read, by their paths from the pipeline's folder.
    pub inputs: BTreeMap<String, String>,
    pub profile: Option<String>,
    pub overrides: Vec<String>,
    /// With its includes, its profile and its overrides written in.
    pub pipeline: serde_json::Value,
}

/// Of a table's means.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Schema {
    /// Each is the parameters that move together.
    pub axes: Vec<Vec<String>>,
    /// The axes whose values a search picked.
    pub searched: Vec<String>,
    pub parameters: Vec<String>,
    pub outputs: Vec<String>,
    /// They say how the outputs were found, so their moving is no change of result.
    pub diagnostics: Vec<String>,
    /// A hash of the settings, files and code that the table follows from.
    pub recipe: String,
}

/// An entry of `[numbers]`, at full precision.
#[derive(Clone, Serialize, Deserialize)]
pub struct Quoted {
    pub value: serde_json::Value,
    /// `None` if it is unknown.
    pub error: Option<f64>,
}

impl Manifest {
    pub const FILE: &str = "manifest.json";
}

impl Schema {
    /// `chosen` are the parameters that the run chose by itself.
    pub fn of(samples: &Table, means: &Table, chosen: &BTreeSet<&str>) -> Schema {
        let axes = means.axes.iter().map(|axis| axis.iter().map(|name| name.to_string()).collect()).collect();
        let mut schema = Schema { axes, ..Default::default() };
        for column in means.shown() {
            let list = match column.role {
                Role::Count if column.name == samples.count_name() => &mut schema.diagnostics,
                _ if chosen.contains(column.name) && !means.is_axis(column.name) => &mut schema.diagnostics,
                role if role.is_parameter() => &mut schema.parameters,
                Role::Output | Role::Index => &mut schema.outputs,
                _ => &mut schema.diagnostics,
            };
            list.push(column.name.to_owned());
        }
        schema
    }
}
