//! Columns that repeat themselves, as a table's axes do, without their repeats.

use bytemuck::NoUninit;
use hebbflow_api::Values;

/// A shorter column is sent sooner than it is searched.
pub const LONG: usize = 4096;
/// Nor does it pay to shorten one by a smaller factor.
const LEAST_GAIN: usize = 4;

/// The column has each of the values so many times in a row, and then starts again until all its rows are filled.
pub struct Shortened {
    pub values: Values,
    /// `None` if each is 1.
    pub counts: Option<Vec<i64>>,
}

impl Shortened {
    pub fn of(values: &Values) -> Shortened {
        let numbers = match values {
            Values::Numbers(numbers) if numbers.len() >= LONG => numbers,
            _ => return Shortened { values: values.clone(), counts: None },
        };
        let most = numbers.len() / LEAST_GAIN;
        // A column without runs shows that at its start.
        let has_runs = values.runs(0..LONG).count() <= LONG / LEAST_GAIN;
        let runs = Vec::from_iter(values.runs(0..numbers.len()).take(if has_runs { most + 1 } else { 0 }));
        if (1..=most).contains(&runs.len()) {
            return Shortened {
                values: Vec::from_iter(runs.iter().map(|run| numbers[run.start])).into(),
                counts: Some(runs.iter().map(|run| run.len() as i64).collect()),
            };
        }
        let period = (1..=most).find(|&row| numbers[row] == numbers[0]);
        match period.filter(|&period| have_equal_bits(&numbers[period..], &numbers[..numbers.len() - period]))
        {
            Some(period) => Shortened { values: numbers[..period].to_vec().into(), counts: None },
            None => Shortened { values: values.clone(), counts: None },
        }
    }
}

pub fn have_equal_bits<T: NoUninit>(first: &[T], second: &[T]) -> bool {
    bytemuck::cast_slice::<T, u8>(first) == bytemuck::cast_slice::<T, u8>(second)
}
