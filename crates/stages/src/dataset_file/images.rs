//! One file's rows as spins, and its labels.

use std::sync::Arc;

use anyhow::ensure;
use hebbflow_api::{File, Result, Value, bail};
use hebbflow_files::{Place, read_array};
use hebbflow_physics::Spins;

pub struct Images {
    pub rows: Vec<Spins>,
    /// Empty without a label column.
    pub labels: Vec<Value>,
}

impl Images {
    /// Entries above the threshold are +1. Without one they must be 0 and 1, or −1 and 1.
    pub fn read(file: &File, label_column: Option<&Value>, threshold: Option<f64>) -> Result<Arc<Images>> {
        file.parsed((label_column, threshold), |bytes| {
            let (mut images, mut low) = (Images { rows: Vec::new(), labels: Vec::new() }, None);
            read_array(bytes, label_column, &mut |row| {
                ensure!(!row.values.is_empty(), "it has labels and nothing else; check `label_column`");
                if threshold.is_none() {
                    check_binary(row.values, row.place, &mut low)?;
                }
                let level = threshold.unwrap_or(0.0);
                images.rows.push(Spins::from_fn(row.values.len(), |site| row.values[site] > level));
                images.labels.extend(label_column.map(|_| row.label));
                Ok(())
            })?;
            let ups: i64 = images.rows.iter().map(|row| i64::from(row.total())).sum();
            if let Some(level) =
                threshold.filter(|_| ups.unsigned_abs() as usize == images.rows.len() * images.size())
            {
                let side = if ups > 0 { "every" } else { "no" };
                bail!("{side} entry is above {level}; set `binarize` between the darkest and the lightest");
            }
            Ok(images)
        })
    }

    pub fn size(&self) -> usize {
        self.rows[0].size()
    }
}

/// `low` is the value that has stood for −1 so far.
fn check_binary(values: &[f64], place: Place, low: &mut Option<f64>) -> Result<()> {
    for &value in values.iter().filter(|&&value| value != 1.0) {
        ensure!(
            value == 0.0 || value == -1.0,
            "{place} holds {value}, and spins are 0 and 1, or -1 and 1; for grey values set `binarize`, above which an entry is +1, and name any column of labels with `label_column`"
        );
        ensure!(
            *low.get_or_insert(value) == value,
            "by {place} it holds -1, 0 and 1, so 0 could be either spin; set `binarize`, above which an entry is +1"
        );
    }
    Ok(())
}

pub fn read_labels(file: &File) -> Result<Arc<Vec<Value>>> {
    file.parsed((), |bytes| {
        let mut labels = Vec::new();
        read_array(bytes, Some(&0.0.into()), &mut |row| {
            let count = row.values.len() + 1;
            ensure!(
                count == 1,
                "{} has {count} entries, and a file of labels has one in each row",
                row.place
            );
            labels.push(row.label);
            Ok(())
        })?;
        Ok(labels)
    })
}
