use crate::Draw;
use crate::replicates::{self, REPLICATES, Replicates};

/// How a value moves from one run of the experiment to the next: Σ size × draw, plus replicates where it is no
/// linear function of its sources.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fluctuation {
    /// Sorted by draw, each once.
    pub(crate) terms: Vec<(Draw, f64)>,
    pub(crate) replicates: Option<Box<Replicates>>,
}

impl Fluctuation {
    pub fn single(draw: Draw, size: f64) -> Fluctuation {
        Fluctuation { terms: vec![(draw, size)], replicates: None }
    }

    /// Sizes of one draw add up.
    pub fn of_terms(mut terms: Vec<(Draw, f64)>) -> Fluctuation {
        if !terms.is_sorted_by(|a, b| a.0 < b.0) {
            terms.sort_by_key(|term| term.0);
            terms.dedup_by(|next, kept| {
                let is_same = next.0 == kept.0;
                if is_same {
                    kept.1 += next.1;
                }
                is_same
            });
        }
        Fluctuation { terms, replicates: None }
    }

    /// With a size for each draw of the row that starts at `first`.
    pub fn of_row(first: Draw, sizes: impl IntoIterator<Item = f64>) -> Fluctuation {
        Fluctuation::of_terms((0..).map(|index| first.nth(index)).zip(sizes).collect())
    }

    pub fn of_deviations(deviations: Replicates) -> Fluctuation {
        Fluctuation { terms: Vec::new(), replicates: Some(Box::new(deviations)) }
    }

    /// Σ factor × fluctuation.
    pub fn sum<'a>(parts: impl IntoIterator<Item = (f64, &'a Fluctuation)>) -> Fluctuation {
        let mut terms = Vec::<(Draw, f64)>::new();
        let mut replicates = None::<Box<Replicates>>;
        for (factor, part) in parts.into_iter().filter(|(factor, _)| *factor != 0.0) {
            // Means of the same samples have the same draws, and need no sorting.
            let has_same_draws = terms.len() == part.terms.len()
                && terms.iter().zip(&part.terms).all(|(own, other)| own.0 == other.0);
            if has_same_draws {
                terms.iter_mut().zip(&part.terms).for_each(|(own, other)| own.1 += factor * other.1);
            } else {
                terms.extend(part.terms.iter().map(|&(draw, size)| (draw, factor * size)));
            }
            if let Some(theirs) = &part.replicates {
                let own = replicates.get_or_insert_with(|| Box::new([0.0; REPLICATES]));
                own.iter_mut().zip(theirs.iter()).for_each(|(own, other)| *own += factor * other);
            }
        }
        Fluctuation { replicates, ..Fluctuation::of_terms(terms) }
    }

    pub fn is_empty(&self) -> bool {
        self.terms.is_empty() && self.replicates.is_none()
    }

    /// How many members its size was estimated from; `None` if it looks like errors that were given. Two or three
    /// draws are members only if their sizes cancel, as deviations from a mean do.
    pub fn members(&self) -> Option<usize> {
        let cancels = || self.terms.iter().map(|term| term.1).sum::<f64>().abs() <= 1e-5 * self.size();
        match self.terms.len() {
            _ if self.replicates.is_some() => Some(REPLICATES),
            0 | 1 => None,
            count => (count > 3 || cancels()).then_some(count),
        }
    }

    /// The degrees of freedom of a size that was estimated from members: 2/(Σt⁴/(Σt²)² − 1/n), and at most n − 1.
    /// It is far less than that where a few members make all the scatter.
    pub fn freedom(&self) -> Option<f64> {
        let members = self.members()? as f64;
        if self.replicates.is_some() {
            return Some(members - 1.0);
        }
        let size = self.size();
        let shares = self.terms.iter().map(|term| (term.1 / size) * (term.1 / size));
        let unevenness = shares.map(|share| share * share).sum::<f64>() - 1.0 / members;
        // Members that all agree tell as little as one that stands out.
        let freedom = if size > 0.0 { 2.0 / unevenness.max(0.0) } else { 2.0 };
        Some(freedom.min(members - 1.0))
    }

    /// The standard error.
    pub fn size(&self) -> f64 {
        match (&self.terms[..], &self.replicates) {
            ([(_, size)], None) => size.abs(),
            (terms, None) => replicates::length(terms.iter().map(|term| term.1)),
            (_, Some(_)) => replicates::root_mean_square(&self.deviations()),
        }
    }

    pub fn deviations(&self) -> Replicates {
        let linear =
            if self.terms.is_empty() { [0.0; REPLICATES] } else { replicates::of_terms(&self.terms) };
        match &self.replicates {
            Some(own) => std::array::from_fn(|index| own[index] + linear[index]),
            None => linear,
        }
    }

    pub(crate) fn scale(&mut self, factor: f64) {
        self.terms.iter_mut().for_each(|term| term.1 *= factor);
        self.replicates.iter_mut().flat_map(|all| all.iter_mut()).for_each(|value| *value *= factor);
    }
}
