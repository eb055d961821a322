//! One file's rows as spins or as real numbers, and its labels.

use std::sync::Arc;

use anyhow::ensure;
use hebbflow_api::{File, Result, Value, bail};
use hebbflow_files::{Dialect, Entries, Place, RowsAre, read_array};
use hebbflow_kernels::{Isa, bits_above};
use hebbflow_model::Spins;
use hebbflow_physics::steps::{Budget, Steps};

use crate::made::in_steps;

pub struct Images {
    pub pixels: Pixels,
    pub rows: usize,
    /// The entries in a row.
    pub size: usize,
    /// Empty without a label column.
    pub labels: Arc<Labels>,
    pub rows_are: RowsAre,
}

pub enum Pixels {
    Spins(Arc<[Spins]>),
    Real {
        /// Row after row.
        steps: Steps,
        /// In steps.
        largest: u32,
    },
}

/// What `binarize` says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binarize {
    /// The entries are 0 and 1, or −1 and 1.
    Unset,
    /// Entries above this are +1.
    Above(f64),
    /// The entries stay as they are.
    Never,
}

impl Binarize {
    pub fn of(typed: Option<&Value>) -> Binarize {
        match typed {
            Some(Value::Number(level)) => Binarize::Above(*level),
            Some(_) => Binarize::Never,
            None => Binarize::Unset,
        }
    }
}

/// One for each row.
pub type Labels = Vec<(Place, Value)>;

impl Images {
    pub fn read(
        file: &File,
        dialect: &Dialect,
        label_column: Option<&Value>,
        binarize: Binarize,
    ) -> Result<Arc<Images>> {
        file.parsed((dialect, label_column, binarize), |bytes| {
            let entries = if binarize == Binarize::Unset { Entries::Binary } else { Entries::Real };
            let mut spins = Vec::new();
            let mut reals = Vec::new();
            let mut labels = Vec::new();
            let mut low = None;
            let mut size = 0;
            let form = read_array(bytes, dialect, label_column, entries, &mut |row| {
                size = row.values.len();
                match binarize {
                    Binarize::Unset => {
                        check_binary(row.values, row.place, &mut low)?;
                        spins.push(above(row.values, 0.0));
                    }
                    Binarize::Above(level) => spins.push(above(row.values, level)),
                    Binarize::Never => row.append_to(&mut reals),
                }
                labels.extend(label_column.map(|_| (row.place, row.label)));
                Ok(())
            })?;
            let rows = spins.len() + reals.len() / size;
            let pixels = match binarize {
                Binarize::Unset => Pixels::Spins(spins.into()),
                Binarize::Above(level) => Pixels::Spins(of_both_signs(spins, level)?.into()),
                Binarize::Never => {
                    let steps = in_steps(&reals, Budget::PATTERNS)?;
                    Pixels::Real { largest: steps.largest(), steps }
                }
            };
            Ok(Images { pixels, rows, size, labels: Arc::new(labels), rows_are: form.rows_are })
        })
    }

    /// Rows of one entry each, as one pattern.
    pub fn as_one_row(&self) -> Images {
        let pixels = match &self.pixels {
            Pixels::Spins(rows) => {
                Pixels::Spins([Spins::from_fn(rows.len(), |site| rows[site].is_up(0))].into())
            }
            Pixels::Real { steps, largest } => Pixels::Real { steps: steps.clone(), largest: *largest },
        };
        Images { pixels, rows: 1, size: self.rows, labels: Arc::default(), rows_are: RowsAre::Rows }
    }

    pub fn spins(&self) -> Option<&Arc<[Spins]>> {
        if let Pixels::Spins(rows) = &self.pixels { Some(rows) } else { None }
    }

    /// In steps of [`Self::unit`].
    pub fn steps(&self, row: usize) -> Vec<i32> {
        match &self.pixels {
            Pixels::Spins(rows) => rows[row].signs(),
            Pixels::Real { steps, .. } => steps.values[row * self.size..][..self.size].to_vec(),
        }
    }

    pub fn unit(&self) -> f64 {
        if let Pixels::Real { steps, .. } = &self.pixels { steps.unit } else { 1.0 }
    }

    /// The size of its largest entry, in steps.
    pub fn largest(&self) -> u32 {
        if let Pixels::Real { largest, .. } = self.pixels { largest } else { 1 }
    }

    pub fn has_zeros(&self) -> bool {
        matches!(&self.pixels, Pixels::Real { steps, .. } if steps.values.contains(&0))
    }
}

fn above(values: &[f64], level: f64) -> Spins {
    Spins::from_words(values.len(), bits_above(Isa::active(), values, level))
}

fn of_both_signs(rows: Vec<Spins>, level: f64) -> Result<Vec<Spins>> {
    let ups: i64 = rows.iter().map(|row| i64::from(row.total())).sum();
    if ups.unsigned_abs() as usize == rows.len() * rows[0].size() {
        let side = if ups > 0 { "every" } else { "no" };
        bail!("{side} entry is above {level}; set `binarize` between the darkest and the lightest");
    }
    Ok(rows)
}

/// `low` is the value that has stood for −1 so far.
fn check_binary(values: &[f64], place: Place, low: &mut Option<f64>) -> Result<()> {
    // Without an early exit, so that it runs on vectors.
    if low.is_some_and(|low| values.iter().fold(true, |all, &value| all & ((value == 1.0) | (value == low))))
    {
        return Ok(());
    }
    for &value in values.iter().filter(|&&value| value != 1.0) {
        ensure!(
            value == 0.0 || value == -1.0,
            "{place} holds {value}, and spins are 0 and 1, or -1 and 1; for grey values set `binarize`, above which an entry is +1, or `binarize = false` to keep them, and name any other column in `label_column` or `leave_out`"
        );
        ensure!(
            *low.get_or_insert(value) == value,
            "by {place} it holds both -1 and 0, so 0 could be either spin; set `binarize`, above which an entry is +1, or `binarize = false` to keep the zeros"
        );
    }
    Ok(())
}

pub fn read_labels(file: &File, dialect: &Dialect) -> Result<Arc<Labels>> {
    file.parsed(dialect, |bytes| hebbflow_files::read_labels(bytes, dialect))
}
