//! A stage's files together: each layer's rows, sorted into classes.

use std::collections::BTreeMap;
use std::sync::Arc;

use hebbflow_api::{Invalid, Name, Params, Value, unknown};
use hebbflow_physics::{Dataset, Origin, Shape};

use super::images::{Images, read_labels};

/// The rows of each label, in the file's order.
type Classes = BTreeMap<Value, Vec<usize>>;

pub struct Corpus {
    pub layers: Vec<Arc<Images>>,
    classes: Arc<Classes>,
    /// The label of each pattern.
    pub chosen: Vec<Value>,
}

impl Corpus {
    /// Files are parsed once, so this is cheap from the second cell on.
    pub fn open(params: &Params) -> Result<Corpus, Invalid> {
        let (column, threshold) = (params.get("_label_column"), params.optional("binarize"));
        let file = params.file("_path").map_err(Invalid::at("path"))?;
        let first = Images::read(file, column, threshold).map_err(Invalid::at("path"))?;
        let same_length = |param: Name, count: usize, things: &str| match first.rows.len() {
            rows if rows == count => Ok(()),
            rows => Err(Invalid::new(
                param,
                format!(
                    "this has {count} {things}, but {} has {rows} rows; they must match one to one",
                    file.path.display()
                ),
            )),
        };
        let mut layers = vec![Arc::clone(&first)];
        if let Ok(other) = params.file("_path_bar") {
            let second = Images::read(other, None, params.optional("binarize_bar")).map_err(|error| {
                let cause = format!("{error:#}").replace("`binarize`", "`binarize_bar`");
                Invalid::new("path_bar", cause)
            })?;
            same_length("path_bar", second.rows.len(), "rows")?;
            layers.push(second);
        }
        let listed =
            params.file("_labels").ok().map(read_labels).transpose().map_err(Invalid::at("labels"))?;
        if let Some(listed) = &listed {
            same_length("labels", listed.len(), "labels")?;
        }
        let sort = |_: &[u8]| {
            let (labels, mut classes) = (listed.as_deref().unwrap_or(&first.labels), Classes::new());
            for row in 0..first.rows.len() {
                classes.entry(labels.get(row).cloned().unwrap_or(row.into())).or_default().push(row);
            }
            Ok(classes)
        };
        let classes = file.parsed((column, params.get("_labels")), sort).map_err(Invalid::at("path"))?;
        let chosen = choose(&classes, params.items("classes"))?;
        Ok(Corpus { layers, classes, chosen })
    }

    /// Its label and its number of rows.
    pub fn smallest_class(&self) -> (&Value, usize) {
        let sizes = self.chosen.iter().map(|label| (label, self.classes[label].len()));
        sizes.min_by_key(|&(_, rows)| rows).unwrap_or((&Value::Null, 0))
    }

    /// The held-out rows are set aside before any shuffle, so they are the same for every M and sample, and a
    /// larger M extends the examples of a smaller.
    pub fn dataset(&self, shape: Shape, holdout: usize, shuffle: Option<Origin>) -> Dataset {
        let rows_of = |label: &Value| {
            let all = &self.classes[label];
            let (pool, held_out) = all.split_at(all.len() - holdout);
            let mut pool = pool.to_vec();
            if let Some(origin) = shuffle {
                // Addressed by the class's first row, which stays the same whatever other classes are chosen.
                origin.stream("rows", &[all[0] as u64]).choose(&mut pool, shape.examples);
            }
            [&pool[..shape.examples], held_out].concat()
        };
        let rows: Vec<_> = self.chosen.iter().map(rows_of).collect();
        let examples: Vec<Vec<Vec<_>>> = (self.layers.iter())
            .map(|images| {
                rows.iter().map(|rows| rows.iter().map(|&row| &images.rows[row]).collect()).collect()
            })
            .collect();
        Dataset::observed(shape, &examples)
    }
}

fn choose(classes: &Classes, typed: &[Value]) -> Result<Vec<Value>, Invalid> {
    let mut seen = std::collections::BTreeSet::new();
    for label in typed {
        if !classes.contains_key(label) {
            let known: Vec<_> = classes.keys().take(30).map(Value::to_string).collect();
            let message = unknown("class", &label.to_string(), known.iter().map(String::as_str));
            let quotes =
                if known.contains(&label.to_string()) { " Write numbers without quotes." } else { "" };
            return Err(Invalid::new("classes", message + quotes));
        } else if !seen.insert(label) {
            return Err(Invalid::new("classes", format!("{label} is listed twice; keep one")));
        }
    }
    Ok(if typed.is_empty() { classes.keys().cloned().collect() } else { typed.to_vec() })
}
