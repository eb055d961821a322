//! What resolving needs to know of a stage's files.

use std::collections::BTreeMap;

use hebbflow_api::{Invalid, Params};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::corpus::Corpus;

#[derive(Serialize, Deserialize)]
pub struct Outline {
    /// The spins in each layer.
    pub sizes: Vec<usize>,
    pub patterns: usize,
    pub smallest: Class,
    /// The rows of the class in the middle by size, among those that have more than one. 1 if none has.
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
                if let Some(rarer) = by_spelling.insert(spelling(text), label) {
                    let message = format!(
                        "the class {} is spelt nearly like {label}; mend it, or list the classes that are meant in `classes`",
                        corpus.describe(rarer)
                    );
                    return Err(about_labels(params, &message));
                }
            }
        }
        let sizes = labels.iter().map(|label| corpus.rows_of(label).len());
        let several: Vec<_> = sizes.filter(|&rows| rows > 1).collect();
        Ok(Outline {
            sizes: corpus.layers.iter().map(|images| images.size()).collect(),
            patterns: labels.len(),
            smallest: Class { name: corpus.describe(labels[0]), rows: corpus.rows_of(labels[0]).len() },
            usual_rows: several.get(several.len() / 2).copied().unwrap_or(1),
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

/// Without what a slip easily changes: case, blanks, a full stop, and the ways in which Unicode writes one letter.
fn spelling(label: &str) -> String {
    let normal = label.nfkc().filter(|letter| !letter.is_whitespace()).collect::<String>();
    normal.trim_end_matches(['.', ',', ';']).to_lowercase()
}

/// Points at the file that holds the labels.
pub fn about_labels(params: &Params, message: &str) -> Invalid {
    let param = if params.get("_labels").is_some() { "labels" } else { "path" };
    match params.file(&format!("_{param}")) {
        Ok(file) => Invalid::new(param, format!("{}: {message}", file.path.display())),
        Err(error) => Invalid::at(param)(error),
    }
}
