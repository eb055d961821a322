//! Rows of numbers, as a user gave them.

use anyhow::ensure;
use hebbflow_api::{Result, anyhow, round_to_digits};
use hebbflow_files::{ArrayForm, Dialect, Entries, Place, RowsAre, read_array};
use hebbflow_physics::steps::{Budget, Spread, Steps};

/// Sums of products of such numbers stay far from overflow, and from underflow.
const LARGEST_SIZE: f64 = 1e30;

/// It has a row and a column at least, and all its numbers are finite.
pub struct Grid {
    /// Row after row.
    pub values: Vec<f64>,
    /// Of each row.
    pub places: Vec<Place>,
    /// The array had one dimension, and each of its entries is a row here.
    pub is_flat: bool,
    /// Of the columns; empty if they have none.
    pub names: Vec<String>,
    pub is_boolean: bool,
}

impl Grid {
    /// From text, `.npy` or any other format of a dataset.
    pub fn read(bytes: &[u8], dialect: &Dialect) -> Result<Grid> {
        let mut values = Vec::new();
        let mut places = Vec::new();
        let ArrayForm { rows_are, names, is_boolean } =
            read_array(bytes, dialect, None, Entries::Real, &mut |row| {
                row.append_to(&mut values);
                places.reserve(row.following + 1);
                places.push(row.place);
                Ok(())
            })?;
        ensure!(
            rows_are != RowsAre::Flattened,
            "it has more than two dimensions; save one sample's array, with rows and columns"
        );
        let grid = Grid { values, places, is_flat: rows_are == RowsAre::SingleEntries, names, is_boolean };
        if let Some(entry) = grid.values.iter().position(|value| value.abs() > LARGEST_SIZE) {
            let place = grid.places[entry / grid.width()];
            return Err(anyhow!("{place} holds {:e}, and sizes may reach 1e30; rescale", grid.values[entry]));
        }
        Ok(grid)
    }

    pub fn rows(&self) -> usize {
        self.places.len()
    }

    pub fn width(&self) -> usize {
        self.values.len() / self.rows()
    }

    /// For a message.
    pub fn shape(&self) -> String {
        if self.is_flat {
            format!("one dimension, of {} entries", self.rows())
        } else {
            format!("{} row(s) of {} entries", self.rows(), self.width())
        }
    }
}

/// The error says why they cannot be held as whole numbers times one unit.
pub fn in_steps(numbers: &[f64], budget: Budget) -> Result<Steps> {
    let steps = Steps::of(numbers, budget).map_err(|Spread { median, largest }| {
        anyhow!(
            "its largest entry is {:e} in size, and the median of those that are not zero is {:e}; so wide a range cannot be held to 1e-4 of the median. Clip the largest entries, or set the tiny ones to 0",
            round_to_digits(largest, 3),
            round_to_digits(median, 3)
        )
    })?;
    ensure!(steps.unit > 1e-15 / LARGEST_SIZE, "its entries are below 1e-30 in size; rescale them");
    Ok(steps)
}
