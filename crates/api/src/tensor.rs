use anyhow::ensure;

use crate::{Name, Result};

const MOST_ENTRIES: f64 = (1 << 28) as f64;

/// An array for other programs to read: couplings, examples or states.
#[derive(Clone, Debug, PartialEq)]
pub struct Tensor {
    pub name: Name,
    /// The name and length of each; the last varies fastest.
    pub axes: Vec<(Name, usize)>,
    pub values: Numbers,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Numbers {
    Spins(Vec<i8>),
    Reals(Vec<f64>),
}

impl Tensor {
    /// One that is too large is refused before its values are made.
    pub fn new(name: Name, axes: &[(Name, usize)], values: impl FnOnce() -> Numbers) -> Result<Tensor> {
        let entries: f64 = axes.iter().map(|&(_, length)| length as f64).product();
        ensure!(
            entries <= MOST_ENTRIES,
            "`{name}` would have {entries} entries, and an array may have {MOST_ENTRIES}; use a smaller model"
        );
        Ok(Tensor { name, axes: axes.to_vec(), values: values() })
    }
}
