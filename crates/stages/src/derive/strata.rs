//! Means that pool points which were given different members, as a file's may be.

use hebbflow_api::errors::{Members, mean_of, scatter_scale};
use hebbflow_api::{Classes, Values};

/// Runs of members that end closer together than this are taken to do so by chance.
const FEWEST_ADDED: usize = 3;

/// A part's rows, by the point that they belong to.
pub struct Strata(Vec<Stratum>);

struct Stratum {
    rows: Vec<usize>,
    /// Gives the deviations from this point's own mean the weight that so many members call for.
    gain: f64,
}

impl Strata {
    /// `None` unless the points differ in their members, and each has an unbroken run of them. Gaps and ragged
    /// ends are taken to be chance, which then belongs in the error.
    pub fn by_design(rows: &[usize], pooled: &[&Values], axes: &[Members]) -> Option<Strata> {
        if pooled.is_empty() {
            return None;
        }
        let mut of_axes = axes.iter().map(|axis| (axis, axis.distinct_labels(rows)));
        let (axis, all) = of_axes.find(|(_, labels)| labels.len() > 1)?;
        let weight = |members: usize| scatter_scale(members) * members as f64;
        let mut strata = Vec::new();
        let mut ends = Vec::new();
        for places in Classes::new(pooled.iter().copied(), rows).lists().iter() {
            let rows = Vec::from_iter(places.iter().map(|&place| rows[place]));
            let own = axis.distinct_labels(&rows);
            let start = all.partition_point(|&label| label < own[0]);
            if own.len() < FEWEST_ADDED || !all[start..].starts_with(&own) {
                return None;
            }
            ends.extend([start, start + own.len()]);
            strata.push(Stratum { rows, gain: weight(own.len()) / weight(all.len()) });
        }
        ends.sort_unstable();
        ends.dedup();
        let are_apart = ends.windows(2).all(|pair| pair[1] - pair[0] >= FEWEST_ADDED);
        (ends.len() > 2 && are_apart).then_some(Strata(strata))
    }

    /// Moves each point's mean to `centre`, since the differences between points are no noise.
    pub fn level(&self, values: &mut [f64], centre: f64) {
        for Stratum { rows, gain } in &self.0 {
            let mean = mean_of(rows.iter().map(|&row| values[row]));
            rows.iter().for_each(|&row| values[row] = centre + gain * (values[row] - mean));
        }
    }
}
