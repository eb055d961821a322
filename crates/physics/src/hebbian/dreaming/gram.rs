//! The products of a matrix's rows with one another.

use hebbflow_kernels::{Matrix, Strip};
use rayon::prelude::*;

use super::{Panel, WIDTH, square_product};
use crate::pairwise::RowProducts;

/// The upper half. Each panel ends with the square that holds its part of the diagonal.
pub struct Gram(pub Vec<Panel>);

impl Gram {
    pub fn of_whole_numbers(rows: &Matrix) -> Gram {
        let products = RowProducts::new(rows, rows, None);
        let panel_from = |first: usize| {
            let mut panel = vec![Strip::default(); first + WIDTH];
            let end = rows.rows().min(first + WIDTH);
            products.visit_rows(first..end, end, |row, products| {
                for (strip, &product) in panel.iter_mut().zip(products) {
                    strip.0[row - first] = product as f64;
                }
            });
            panel
        };
        Gram((0..rows.rows()).into_par_iter().step_by(WIDTH).map(panel_from).collect())
    }

    /// Their rows must come in whole squares.
    pub fn of_panels(panels: &[Panel]) -> Gram {
        let firsts = (0..panels[0].len()).into_par_iter().step_by(WIDTH);
        let bands: Vec<_> = firsts.map(|first| transposed_band(panels, first)).collect();
        let panel_of = |(last, band): (usize, &Panel)| -> Panel {
            bands[..=last].iter().flat_map(|earlier| square_product(earlier, band)).collect()
        };
        Gram(bands.par_iter().enumerate().map(panel_of).collect())
    }

    /// The largest entry, which lies on the diagonal.
    pub fn largest(&self) -> f64 {
        let diagonal = self.0.iter().flat_map(|panel| panel[panel.len() - WIDTH..].iter().enumerate());
        diagonal.map(|(place, strip)| strip.0[place]).fold(0.0, f64::max)
    }
}

/// The rows from `first` on, as the columns of a panel.
fn transposed_band(panels: &[Panel], first: usize) -> Panel {
    let mut band = Vec::with_capacity(panels.len() * WIDTH);
    for panel in panels {
        band.extend((0..WIDTH).map(|column| Strip(std::array::from_fn(|row| panel[first + row].0[column]))));
    }
    band
}
