//! Columns that would pass for spins, although they number or label the rows.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use crate::heading::Heading;

const NOT_SPINS: [&str; 10] =
    ["id", "idx", "index", "row", "label", "labels", "class", "target", "category", "digit"];
const MEND: &str = "name it in `label_column` or `leave_out`, or set `leave_out = []` if it is one";

/// Refuses a name such as `id`, and one that stands out among `pixel0`, `pixel1`….
pub fn check_names(heading: &Heading, entries: &[usize]) -> Result<()> {
    if heading.names.is_empty() {
        return Ok(());
    }
    let name = |column: usize| heading.names[column].as_str();
    let mut stems = BTreeMap::<String, usize>::new();
    entries.iter().for_each(|&column| *stems.entry(stem(name(column))).or_default() += 1);
    let is_series = stems.values().any(|&count| count >= 3 && 2 * count > entries.len());
    for &column in entries {
        let stands_out = is_series && stems[&stem(name(column))] == 1;
        if stands_out || NOT_SPINS.contains(&name(column).to_lowercase().as_str()) {
            bail!("{} is not named like a spin; {MEND}", heading.describe(column));
        }
    }
    Ok(())
}

fn stem(name: &str) -> String {
    name.replace(|letter: char| letter.is_ascii_digit(), "")
}

/// Watches whether the first or the last entry goes up by one from row to row.
#[derive(Default)]
pub struct Counters {
    rows: usize,
    /// What each would be next, or `None` once it has strayed.
    next: [Option<f64>; 2],
}

impl Counters {
    pub fn see(&mut self, entries: &[f64]) {
        for (next, entry) in self.next.iter_mut().zip([entries.first(), entries.last()]) {
            let counts = |entry: &&f64| if self.rows == 0 { **entry >= 0.0 } else { Some(**entry) == *next };
            *next = entry.filter(counts).map(|entry| entry + 1.0);
        }
        self.rows += 1;
    }

    pub fn check(&self, heading: &Heading, entries: &[usize]) -> Result<()> {
        for (next, column) in self.next.iter().zip([entries.first(), entries.last()]) {
            if let Some(&column) = column.filter(|_| next.is_some() && self.rows > 2 && entries.len() > 1) {
                bail!("{} counts the rows, so it may be no spin; {MEND}", heading.describe(column));
            }
        }
        Ok(())
    }
}
