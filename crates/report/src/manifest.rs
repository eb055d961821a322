//! `manifest.json`: what the columns of a results folder's tables are for, which their CSV files cannot say.

use std::collections::BTreeMap;

use hebbflow_api::{Role, Table};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct Manifest {
    pub tables: BTreeMap<String, Schema>,
}

/// Of a table's means.
#[derive(Serialize, Deserialize)]
pub struct Schema {
    /// Each is the parameters that move together.
    pub axes: Vec<Vec<String>>,
    pub parameters: Vec<String>,
    pub outputs: Vec<String>,
    /// They say how the outputs were found, so their moving is no change of result.
    pub diagnostics: Vec<String>,
}

impl Manifest {
    pub const FILE: &str = "manifest.json";
}

impl Schema {
    pub fn of(samples: &Table, means: &Table) -> Schema {
        let axes = means.axes.iter().map(|axis| axis.iter().map(|name| name.to_string()).collect()).collect();
        let mut schema =
            Schema { axes, parameters: Vec::new(), outputs: Vec::new(), diagnostics: Vec::new() };
        for column in means.shown() {
            let list = match column.role {
                Role::Count if column.name == samples.count_name() => &mut schema.diagnostics,
                role if role.is_parameter() => &mut schema.parameters,
                Role::Output | Role::Index => &mut schema.outputs,
                _ => &mut schema.diagnostics,
            };
            list.push(column.name.to_owned());
        }
        schema
    }
}
