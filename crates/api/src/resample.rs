//! How errors pass through thresholds and fits when the points share their samples.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use crate::{Column, Result, Role, SAMPLE, Table, Value, bail};

pub const REPLICATES: usize = 256;

/// A point's mean, and what it would be in each resample.
#[derive(Clone, Debug)]
pub struct Measurement {
    /// NaN where it is null.
    pub value: f64,
    /// 0 if the value is exact; `None` if unknown.
    pub error: Option<f64>,
    /// `None` unless the error is positive.
    pub replicates: Option<Arc<Vec<f64>>>,
}

impl Measurement {
    pub fn in_replicate(&self, replicate: usize) -> f64 {
        self.replicates.as_ref().map_or(self.value, |replicates| replicates[replicate])
    }
}

/// The standard deviation of replicates, which is their value's error.
pub fn spread(replicates: &[f64]) -> f64 {
    let count = replicates.len() as f64;
    let mean = replicates.iter().sum::<f64>() / count;
    libm::sqrt(replicates.iter().map(|x| (x - mean) * (x - mean)).sum::<f64>() / (count - 1.0))
}

/// Resamples whole samples of one table.
pub struct Resampler<'a> {
    table: &'a Table,
    seed: u64,
    weights: BTreeMap<Value, Vec<f64>>,
    content: std::cell::OnceCell<blake3::Hash>,
}

impl<'a> Resampler<'a> {
    /// A sample's weight in a replicate is exponential, and drawn from (seed, sample, replicate) alone, so
    /// every point, group and stage weights it alike and their correlations survive.
    pub fn new(table: &'a Table, seed: u64) -> Resampler<'a> {
        let mut weights = BTreeMap::new();
        for sample in table.get(SAMPLE).map_or(&[][..], |samples| &samples.values) {
            weights.entry(sample.clone()).or_insert_with(|| {
                let address =
                    [&b"weights"[..], &seed.to_le_bytes(), &sample.number().unwrap_or(0.0).to_le_bytes()];
                uniforms(&address, REPLICATES).into_iter().map(|u| -libm::log(u)).collect()
            });
        }
        Resampler { table, seed, weights, content: Default::default() }
    }

    /// The weight of a row's sample in each replicate.
    pub fn weights(&self, row: usize) -> Option<&[f64]> {
        self.weights.get(&self.table.get(SAMPLE)?.values[row]).map(Vec::as_slice)
    }

    /// Weighted means of n samples have variance (n−1)/(n+1) × s²/n; deviations are stretched by this.
    pub fn stretch(samples: usize) -> f64 {
        libm::sqrt((samples + 1) as f64 / (samples - 1) as f64)
    }

    /// One for each point of the table.
    pub fn column(&self, name: &str) -> Result<Vec<Measurement>> {
        let column = self.table.column(name)?;
        Ok(self.table.points().map(|rows| self.measure(column, rows)).collect())
    }

    /// Like [`Self::column`], but text is an error rather than null.
    pub fn numbers(&self, name: &str) -> Result<Vec<Measurement>> {
        match self.table.column(name)?.values.iter().find_map(Value::text) {
            Some(text) => bail!("`{name}` holds text, such as \"{text}\", where numbers are needed"),
            None => self.column(name),
        }
    }

    /// The table's means, with the replicates of these outputs written in.
    pub fn means(table: &Arc<Table>, seed: u64, names: &[&str]) -> Table {
        let (resampler, mut means) = (Resampler::new(table, seed), Table::clone(&table.means()));
        for column in means
            .columns
            .iter_mut()
            .filter(|column| column.role == Role::Output && names.contains(&column.name))
        {
            column.replicates = resampler
                .column(column.name)
                .unwrap_or_default()
                .into_iter()
                .map(|mean| mean.replicates)
                .collect();
        }
        means
    }

    /// The mean of some samples' rows.
    pub fn measure(&self, column: &Column, rows: Range<usize>) -> Measurement {
        let mean = column.mean(rows.clone());
        let value = mean.value.number().unwrap_or(f64::NAN);
        let replicates = mean.error.filter(|&error| error > 0.0).map(|error| match mean.replicates {
            Some(stored) if stored.len() == REPLICATES => stored,
            _ if rows.len() > 1 => Arc::new(self.weighted_means(column, rows, value)),
            _ => Arc::new(self.normals(column, rows.start).map(|z| value + error * z).collect()),
        });
        Measurement { value, error: mean.error, replicates }
    }

    fn weighted_means(&self, column: &Column, rows: Range<usize>, mean: f64) -> Vec<f64> {
        let (mut sums, stretch) = (vec![[0.0; 2]; REPLICATES], Resampler::stretch(rows.len()));
        for row in rows {
            let value = column.values[row].number().unwrap_or(f64::NAN);
            let own = column.replicates.get(row).and_then(Option::as_deref);
            for (replicate, ([sum, total], weight)) in
                sums.iter_mut().zip(self.weights(row).unwrap_or_default()).enumerate()
            {
                let shift = own.and_then(|own| own.get(replicate)).map_or(0.0, |shifted| shifted - value);
                (*sum, *total) = (*sum + weight * (stretch * (value - mean) + shift), *total + weight);
            }
        }
        sums.into_iter().map(|[sum, total]| mean + sum / total).collect()
    }

    /// For a value that has only an error. They are addressed by the table's content, so that they are
    /// independent of every other row's, in this group or another.
    fn normals(&self, column: &Column, row: usize) -> impl Iterator<Item = f64> {
        let content = self.content.get_or_init(|| {
            let mut bytes = Vec::new();
            self.table.encode(&mut bytes);
            blake3::hash(&bytes)
        });
        let address = [
            &content.as_bytes()[..],
            &self.seed.to_le_bytes(),
            &(row as u64).to_le_bytes(),
            column.name.as_bytes(),
        ];
        let uniforms = uniforms(&address, 2 * REPLICATES);
        let normal =
            |pair: &[f64]| libm::sqrt(-2.0 * libm::log(pair[0])) * libm::cos(std::f64::consts::TAU * pair[1]);
        let normals: Vec<_> = uniforms.chunks(2).map(normal).collect();
        // Standardised, so that a value which passes through unchanged keeps its error.
        let (mean, spread) = (normals.iter().sum::<f64>() / REPLICATES as f64, spread(&normals));
        normals.into_iter().map(move |z| (z - mean) / spread)
    }
}

fn uniforms(address: &[&[u8]], count: usize) -> Vec<f64> {
    let mut bytes = vec![0; 8 * count];
    blake3::Hasher::new().update(&address.concat()).finalize_xof().fill(&mut bytes);
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|&word| ((u64::from_le_bytes(word) >> 12) as f64 + 0.5) / (1_u64 << 52) as f64)
        .collect()
}
