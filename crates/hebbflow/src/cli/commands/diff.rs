use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use hebbflow_formats::json_value;
use hebbflow_report::diff::{Change, Comparison, Folder, NUMBERS, What, Written, compare};
use serde_json::json;

use crate::cli::{Context, terminal};
use crate::results;

const SHOWN_PER_STAGE: usize = 5;

#[derive(Args)]
pub struct Diff {
    /// The results folder to compare with
    old: PathBuf,
    /// The results folder to judge
    new: PathBuf,
    /// The most that a value may move, in units of its combined error
    #[arg(long, value_name = "N", default_value_t = 5.0)]
    sigmas: f64,
}

impl Diff {
    pub fn run(self, context: &Context) -> Result<bool> {
        ensure!(self.sigmas.is_finite() && self.sigmas >= 0.0, "--sigmas must be a number of at least 0");
        let comparison = compare(&read(&self.old)?, &read(&self.new)?, self.sigmas);
        let passed = comparison.changes.iter().all(|change| !change.fails);
        if context.json {
            let changes: Vec<_> = comparison.changes.iter().map(change_json).collect();
            terminal::print_json(
                &json!({ "passed": passed, "compared": comparison.compared, "changes": changes }),
            );
        } else {
            terminal::print(&summary(&comparison, self.sigmas));
        }
        Ok(passed)
    }
}

fn read(folder: &Path) -> Result<Folder> {
    let entries =
        fs::read_dir(folder).with_context(|| format!("cannot read the folder {}", folder.display()))?;
    let mut names: Vec<_> = entries.flatten().flat_map(|entry| entry.file_name().into_string()).collect();
    let manifest = results::read_manifest(folder)?.unwrap_or_default();
    names.retain(|name| manifest.files.is_empty() || manifest.files.contains_key(name));
    let mut tables = Folder::new();
    for (name, stage) in names.iter().filter_map(|name| Some((name, name.strip_suffix(".csv")?))) {
        let path = folder.join(name);
        let cannot = || format!("cannot read {}", path.display());
        tables.insert(
            stage.to_owned(),
            Written::read(&fs::read(&path).with_context(cannot)?, manifest.tables.get(stage))
                .with_context(cannot)?,
        );
    }
    ensure!(
        !tables.is_empty(),
        "{} holds no tables; name a folder that `hebbflow run` wrote",
        folder.display()
    );
    if !manifest.numbers.is_empty() {
        tables.insert(NUMBERS.to_owned(), Written::of_numbers(&manifest.numbers));
    }
    Ok(tables)
}

fn summary(Comparison { compared, changes }: &Comparison, sigmas: f64) -> String {
    let mut rows = Vec::new();
    let mut stages = Vec::new();
    for first in changes {
        if stages.contains(&&first.stage) {
            continue;
        }
        stages.push(&first.stage);
        let own: Vec<_> = changes.iter().filter(|change| change.stage == first.stage).collect();
        let (shown, rest) = own.split_at(own.len().min(SHOWN_PER_STAGE));
        let row =
            |fails: bool, text| vec![if fails { "FAIL" } else { "ok" }.to_owned(), first.stage.clone(), text];
        rows.extend(shown.iter().map(|change| row(change.fails, change.describe())));
        let failing = rest.iter().filter(|change| change.fails).count();
        rows.extend(
            rest.first()
                .map(|_| row(failing > 0, format!("… and {} more, of which {failing} fail", rest.len()))),
        );
    }
    if changes.is_empty() {
        return format!("{compared} values compared; nothing changed");
    }
    let failing = changes.iter().filter(|change| change.fails).count();
    format!(
        "{}\n\n{compared} values compared; {} changes, of which {failing} fail at {sigmas} σ",
        terminal::columns(&rows),
        changes.len()
    )
}

fn change_json(change: &Change) -> serde_json::Value {
    let at = json_value(&change.at.clone().into());
    let mut object =
        json!({ "stage": change.stage, "column": change.column, "at": at, "fails": change.fails });
    let details = match &change.what {
        What::Moved { old, new, sigmas } => json!({
            "change": "moved", "sigmas": sigmas,
            "old": json_value(&old.value), "old_err": old.error, "new": json_value(&new.value), "new_err": new.error,
        }),
        What::Error { old, new } => {
            json!({ "change": "error", "old": json_value(old), "new": json_value(new) })
        }
        What::Parameter { old, new } => {
            json!({ "change": "parameter", "old": json_value(old), "new": json_value(new) })
        }
        What::Lost(part) => json!({ "change": format!("lost {}", part.name()) }),
        What::Gained(part) => json!({ "change": format!("new {}", part.name()) }),
    };
    details.as_object().into_iter().flatten().for_each(|(key, value)| object[key] = value.clone());
    object
}
