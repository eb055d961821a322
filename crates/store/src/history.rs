use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// What a pipeline's stages were when they last ran. It explains reruns, and never decides one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    pub stages: BTreeMap<String, StageHistory>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StageHistory {
    pub kind: String,
    pub inputs: Vec<String>,
    pub code: BTreeMap<String, String>,
    /// The values that each hashed parameter took, or a digest of them if they were many.
    pub values: BTreeMap<String, Vec<String>>,
}
