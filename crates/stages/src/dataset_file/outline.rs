//! What resolving needs to know of a stage's files.

use std::collections::BTreeMap;

use hebbflow_api::{Invalid, Params};
use serde::{Deserialize, Serialize};

use super::corpus::Corpus;

#[derive(Serialize, Deserialize)]
pub struct Outline {
    /// The spins in each layer.
    pub sizes: Vec<usize>,
    pub patterns: usize,
    pub smallest: Class,
    /// The rows of the class in the middle by size, or of the larger of two there.
    pub usual_rows: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Class {
    /// Its label, and where that first occurs.
    pub name: String,
    pub rows: usize,
}

impl Outline {
    pub fn of(params: &Params) -> Result<Outline, Invalid> {
        let corpus = Corpus::open(params)?;
        let mut labels = Vec::from_iter(&corpus.chosen);
        labels.sort_by_cached_key(|label| corpus.rows_of(label).len());
        if params.items("classes").is_empty() {
            // Of two spellings, the rarer comes first.
            let mut by_spelling = BTreeMap::new();
            for &label in &labels {
                let Some(text) = label.text() else { continue };
                if let Some(rarer) = by_spelling.insert(text.to_lowercase().replace([' ', '_'], ""), label) {
                    let message = format!(
                        "the class {} is spelt nearly like {label}; mend it, or list the classes that are meant in `classes`",
                        corpus.describe(rarer)
                    );
                    return Err(about_labels(params, &message));
                }
            }
        }
        Ok(Outline {
            sizes: corpus.layers.iter().map(|images| images.size()).collect(),
            patterns: labels.len(),
            smallest: Class { name: corpus.describe(labels[0]), rows: corpus.rows_of(labels[0]).len() },
            usual_rows: corpus.rows_of(labels[labels.len() / 2]).len(),
        })
    }

    /// Whether the smallest class is so small beside the others that its label may be a slip.
    pub fn has_stray_class(&self) -> bool {
        match self.smallest.rows {
            1 => self.usual_rows > 2 || (self.usual_rows == 2 && self.patterns > 2),
            rows => 10 * rows <= self.usual_rows,
        }
    }
}

/// Points at the file that holds the labels.
pub fn about_labels(params: &Params, message: &str) -> Invalid {
    let param = if params.get("_labels").is_some() { "labels" } else { "path" };
    match params.file(&format!("_{param}")) {
        Ok(file) => Invalid::new(param, format!("{}: {message}", file.path.display())),
        Err(error) => Invalid::at(param)(error),
    }
}
