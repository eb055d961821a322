//! All of a layer's patterns, for the overlaps of one state with every one of them.

use hebbflow_kernels::{Isa, add_differences};
use hebbflow_model::{Direction, Ensemble, Layer, Patterns, Units};

/// Patterns of signs are padded to so many, which fill the registers.
const TOGETHER: usize = 32;

pub struct Probes {
    layer: Layer,
    count: usize,
    form: Form,
}

enum Form {
    /// A row for each word of spins, and a column for each pattern.
    Signs(Vec<u64>),
    Any(Vec<Direction>),
}

impl Probes {
    pub fn new(patterns: &dyn Patterns, layer: Layer, units: Units) -> Probes {
        let count = patterns.count();
        let probes: Vec<_> = (0..count).map(|pattern| patterns.probe(layer, pattern)).collect();
        let columns = if units == Units::Real { None } else { columns_of_signs(&probes) };
        Probes { layer, count, form: columns.map_or(Form::Any(probes), Form::Signs) }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Appends a chain's overlap with each pattern. `counts` is only room to work in.
    pub fn add_overlaps(
        &self,
        ensemble: &dyn Ensemble,
        chain: usize,
        counts: &mut Vec<u64>,
        overlaps: &mut Vec<f64>,
    ) {
        match &self.form {
            Form::Any(probes) => {
                overlaps.extend(probes.iter().map(|probe| ensemble.overlap_with(chain, self.layer, probe)))
            }
            Form::Signs(columns) => {
                let spins = &ensemble.chain(chain).spins[self.layer.index()];
                counts.clear();
                counts.resize(self.count.next_multiple_of(TOGETHER), 0);
                add_differences(Isa::active(), spins.words(), columns, counts);
                let size = spins.size() as i64;
                let first = overlaps.len();
                overlaps.resize(first + self.count, 0.0);
                Isa::active().run(
                    #[inline(always)]
                    || {
                        for (overlap, &count) in overlaps[first..].iter_mut().zip(&*counts) {
                            *overlap = (size - 2 * count as i64) as f64 / size as f64;
                        }
                    },
                );
            }
        }
    }
}

fn columns_of_signs(probes: &[Direction]) -> Option<Vec<u64>> {
    let width = probes.len().next_multiple_of(TOGETHER);
    let mut columns = vec![0; probes.first()?.size().div_ceil(64) * width];
    for (pattern, probe) in probes.iter().enumerate() {
        let Direction::Signs(signs) = probe else { return None };
        for (index, &word) in signs.words().iter().enumerate() {
            columns[index * width + pattern] = word;
        }
    }
    Some(columns)
}
