use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Key;

/// What a pipeline's stages were when they last ran. It explains reruns, and never decides one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    pub stages: BTreeMap<String, StageHistory>,
    /// Of the stages' names and cells, which spares an unchanged rerun from describing them again.
    pub digest: Key,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StageHistory {
    pub kind: String,
    pub inputs: Vec<String>,
    pub code: BTreeMap<String, String>,
    pub failures: usize,
    /// The values that each hashed parameter took, or a digest of them if they were many.
    pub values: BTreeMap<String, Vec<String>>,
}
