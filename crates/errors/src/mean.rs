//! Means over random members: samples, seeds, trials and the steps of a chain.

use crate::{Certainty, Draw, Fluctuation, Measurement, chain};

/// With fewer, a source's error is widened, and never goes below the next source's.
pub const ENOUGH_MEMBERS: usize = 8;

/// What makes the rows along an axis differ by chance, from the outermost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Sample,
    Seed,
    /// Trials that are the same in every sample, such as held-out rows.
    SharedTrial,
    Trial,
    /// The steps of a Markov chain.
    Time,
}

/// One axis of random members.
pub struct Members {
    pub source: Source,
    /// For each row, its member. Times are in the order of their labels.
    pub labels: Vec<u64>,
}

/// Equal values have exactly that mean.
#[inline]
pub fn mean_of(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    crate::rows::means_of(values.map(|value| [value]))[0]
}

/// The t that holds 68.27% of Student's law with this many degrees of freedom; from seven on, a series in 1/ν.
#[inline]
pub fn student(freedom: usize) -> f64 {
    const FEW: [f64; 6] = [1.837_34, 1.321_28, 1.196_88, 1.141_63, 1.110_51, 1.090_57];
    let inverse = 1.0 / freedom as f64;
    FEW.get(freedom.saturating_sub(1)).copied().unwrap_or(1.0 + 0.5 * inverse + 0.25 * inverse * inverse)
}

/// What turns a member's deviation from the mean into its share of the mean's error: 1/√(n(n−1)), times
/// Student's t where members are few.
pub fn scatter_scale(members: usize) -> f64 {
    widening(members) / libm::sqrt(members as f64 * (members - 1) as f64)
}

/// Student's t, where members are few.
pub fn widening(members: usize) -> f64 {
    if members < ENOUGH_MEMBERS { student(members - 1) } else { 1.0 }
}

/// How many equal members would give as good a mean: (Σ n)²/Σ n² for n rows in each, and at least two.
fn effective_count(members: &[&[usize]]) -> usize {
    let sizes = || members.iter().map(|rows| rows.len() as f64);
    let total: f64 = sizes().sum();
    (libm::round(total * total / sizes().map(|size| size * size).sum::<f64>()) as usize).max(2)
}

/// Of the mean of two or more independent members.
pub fn standard_error(values: &[f64], mean: f64) -> f64 {
    scatter_scale(values.len()) * crate::replicates::length(values.iter().map(|value| value - mean))
}

/// Whether several rows have the same value and the same error above 0, as when a script ignores its seed. Their
/// scatter of 0 then says nothing, and their mean is any one of them.
pub fn are_copies(
    rows: impl IntoIterator<Item = usize, IntoIter: Clone + ExactSizeIterator>,
    values: &[f64],
    error: impl Fn(usize) -> f64,
) -> bool {
    let mut others = rows.into_iter();
    let Some(first) = others.next().filter(|_| others.len() > 0) else { return false };
    if others.clone().any(|row| values[row] != values[first]) {
        return false;
    }
    let size = error(first);
    size > 0.0 && others.all(|row| error(row) == size)
}

/// Takes means of one column's rows.
pub struct Averaging<'a> {
    pub values: &'a [f64],
    /// A row with its own fluctuation.
    pub row: &'a dyn Fn(usize) -> Measurement,
    /// Whether that may be so for any row.
    pub may_be_shared: bool,
    /// Outermost first. Rows may also differ along axes that are not random.
    pub axes: &'a [Members],
    /// The columns whose autocorrelation decides the waves of a chain. Means that are to be combined need the same.
    pub paced_by: &'a [&'a [f64]],
}

impl Averaging<'_> {
    /// The error comes from the outermost axis on which the rows have two members or more.
    pub fn mean(&self, rows: &[usize]) -> Measurement {
        self.within(rows, self.axes, Draw::default())
    }

    /// `outer` names the members, of the axes outside these, that the rows belong to.
    fn within(&self, rows: &[usize], axes: &[Members], outer: Draw) -> Measurement {
        let value = mean_of(rows.iter().map(|&row| self.values[row]));
        let Some((axis, inner_axes)) = axes.split_first().filter(|_| !value.is_nan()) else {
            return self.without_scatter(value, rows);
        };
        let mut sorted = std::borrow::Cow::from(rows);
        if !rows.is_sorted_by_key(|&row| axis.labels[row]) {
            sorted.to_mut().sort_by_key(|&row| axis.labels[row]);
        }
        let members: Vec<&[usize]> = sorted.chunk_by(|&a, &b| axis.labels[a] == axis.labels[b]).collect();
        let of_member = |member: &[usize]| self.within(member, inner_axes, axis.inside(outer, member[0]));
        if let [only] = members[..] {
            return of_member(only);
        } else if axis.source == Source::Time {
            return self.along_chain(value, rows, &members, axis.first_draw(outer));
        }

        let first = axis.first_draw(outer);
        let count = members.len();
        let effective = effective_count(&members);
        let scale =
            scatter_scale(count) * count as f64 / rows.len() as f64 * (widening(effective) / widening(count));
        let terms = members.iter().map(|member| {
            let excess: f64 = member.iter().map(|&row| self.values[row] - value).sum();
            // As in a jackknife: a large member draws the mean towards itself, which hides its deviation.
            let leverage = ((count - 1) * rows.len()) as f64 / (count * (rows.len() - member.len())) as f64;
            (first.nth(axis.labels[member[0]]), scale * excess * leverage)
        });
        let mut mean = Measurement::estimated(value, Fluctuation::of_terms(terms.collect()));
        // Seeds that change only the model leave all chains the same thermal noise.
        let is_of_seeds = axis.source == Source::Seed;
        let may_hide_noise = self.may_be_shared || is_of_seeds || inner_axes.iter().any(Members::is_common);
        mean.may_be_shared = may_hide_noise || axis.is_common();
        if may_hide_noise || effective < ENOUGH_MEMBERS {
            let weighted = members.iter().map(|member| {
                let mut own = of_member(member);
                own.may_be_shared |= is_of_seeds;
                (member.len() as f64 / rows.len() as f64, own)
            });
            add_inner_noise(&mut mean, &weighted.collect::<Vec<_>>(), effective);
        }
        mean
    }

    fn without_scatter(&self, value: f64, rows: &[usize]) -> Measurement {
        if value.is_nan() {
            return Measurement::unknown(value);
        }
        let own: Vec<_> = rows.iter().map(|&row| (self.row)(row)).collect();
        Measurement::propagated(value, own.iter().map(|row| (1.0 / rows.len() as f64, row)))
    }

    /// The rows' own errors, such as the scatter of replicas, count where they come to more. Those from enough
    /// members need no help from the steps, which would take a relaxation for noise.
    fn along_chain(&self, value: f64, rows: &[usize], steps: &[&[usize]], first: Draw) -> Measurement {
        let own = self.without_scatter(value, rows);
        if steps.len() < chain::SHORTEST {
            let has_errors = own.certainty == Certainty::Estimated;
            return if has_errors { own } else { Measurement { certainty: Certainty::Unknown, ..own } };
        }
        let has_members = |&row: &usize| (self.row)(row).fluctuation.members() >= Some(ENOUGH_MEMBERS);
        if own.certainty == Certainty::Estimated && rows.iter().any(has_members) {
            return own;
        }
        let series = |values: &[f64]| -> Vec<f64> {
            let mean = mean_of(rows.iter().map(|&row| values[row]));
            let weight = steps.len() as f64 / rows.len() as f64;
            steps
                .iter()
                .map(|step| weight * step.iter().map(|&row| values[row] - mean).sum::<f64>())
                .collect()
        };
        let deviations = series(self.values);
        // One random number in every row, such as a run's acceptance rate, shows nothing of its error.
        if deviations.iter().all(|deviation| *deviation == 0.0)
            && (self.row)(rows[0]).has_source_of_unknown_size()
        {
            return own;
        }
        let paces = self.paced_by.iter().map(|values| chain::slow_waves(&series(values)));
        let waves = paces.min().unwrap_or_else(|| chain::slow_waves(&deviations));
        Measurement {
            floor: (!own.fluctuation.is_empty()).then(|| Box::new(own.whole_fluctuation().into_owned())),
            may_be_shared: own.may_be_shared,
            ..Measurement::estimated(value, Fluctuation::of_row(first, chain::wave_sizes(&deviations, waves)))
        }
    }
}

impl Members {
    /// Those that some rows have, in order.
    pub fn distinct_labels(&self, rows: &[usize]) -> Vec<u64> {
        let mut labels = Vec::from_iter(rows.iter().map(|&row| self.labels[row]));
        labels.sort_unstable();
        labels.dedup();
        labels
    }

    /// Whether its members are the same whatever the other axes' are.
    fn is_common(&self) -> bool {
        matches!(self.source, Source::Sample | Source::Seed | Source::SharedTrial)
    }

    /// Members have the same draws in every column and at every point, which keeps their correlations.
    fn first_draw(&self, outer: Draw) -> Draw {
        let outer = if self.is_common() { Draw::default() } else { outer };
        outer.with(self.source as u64)
    }

    /// A table without this axis counts as being at its member 0.
    fn inside(&self, outer: Draw, row: usize) -> Draw {
        match self.labels[row] {
            0 => outer,
            label => outer.with(self.source as u64).with(label),
        }
    }
}

/// Adds the noise that the members share, which their scatter does not show. Its variance is their mean
/// covariance, (|Σ wᵢFᵢ|² − Σ wᵢ²|Fᵢ|²)/(1 − Σ wᵢ²). Few members also get Σ wᵢFᵢ as their floor.
fn add_inner_noise(mean: &mut Measurement, members: &[(f64, Measurement)], effective: usize) {
    let own: Vec<_> = members.iter().map(|(weight, member)| (*weight, member.whole_fluctuation())).collect();
    let together = Fluctuation::sum(own.iter().map(|(weight, fluctuation)| (*weight, &**fluctuation)));
    let size = together.size();
    if size.is_normal() && members.iter().any(|(_, member)| member.may_be_shared) {
        let square = |value: f64| value * value;
        let apart: f64 =
            own.iter().map(|(weight, fluctuation)| square(weight * fluctuation.size() / size)).sum();
        let weights: f64 = own.iter().map(|(weight, _)| square(*weight)).sum();
        let shared = (1.0 - apart) / (1.0 - weights);
        if shared > 1e-9 {
            mean.fluctuation = Fluctuation::sum([(1.0, &mean.fluctuation), (libm::sqrt(shared), &together)]);
        }
    }
    if effective < ENOUGH_MEMBERS {
        // Even one of 0. Without it, the scatter would stand in, and not cancel against the floor of a paired mean.
        mean.floor = Some(Box::new(if size.is_normal() { together } else { Fluctuation::default() }));
    }
}
