//! Closing in on a crossing that a search has bracketed.

use hebbflow_errors::{Certainty, Measurement};

use super::curve::{Crossing, Curve, Scale};
use super::lattice::Lattice;
use super::root::Root;
use super::search::{Finder, Progress, Round, Wanted};
use super::survey::neighbours_in;

/// Halving stops once the method's error is below this share of the noise's.
const TOLERATED_BEND: f64 = 0.5;
/// Of x, for a bracket that is interpolated.
const COARSEST_SHARE: f64 = 0.22;
/// Of the points under a fit, as a share of their whole range.
const WIDEST_GAP: f64 = 0.3;
/// Of x. Two counts that are further apart than this make a leap of any steep curve.
const WIDEST_JUMP: f64 = 0.1;
/// The steps from a jump at which both its sides are probed.
const BESIDE_A_JUMP: [f64; 6] = [0.06, 0.125, 0.25, 0.4, 0.65, 1.0];
/// How far a search looks back from a root between two counts.
const COUNTS_BEFORE: i32 = 6;

impl Round<'_> {
    pub fn refine(&self, crossing: Crossing) -> Result<Progress, Wanted> {
        let curve = &self.survey.curve;
        // A lone point on the level may be one of a stretch, whose end is then sought.
        let crossing = match crossing {
            Crossing { before: 0, after: 0 } => {
                Crossing { before: 0, after: usize::from(curve.points.len() > 1) }
            }
            Crossing { before, after } if before == after => Crossing { before: before - 1, after },
            crossing => crossing,
        };
        let bracket = curve.bracket(crossing);
        if let Some(x) = self.survey.null_within(bracket) {
            return Ok(Progress::NullAt(x));
        }
        let root = match self.survey.certainty {
            _ if bracket.before == bracket.after => curve.polynomial_root(bracket).map(Root::measurement),
            Certainty::Exact => {
                let root = self.refine_exact(bracket)?;
                self.look_back(curve.x(bracket.before))?;
                // Other bounds could lead to another of a jagged curve's many roots.
                let is_jagged = self.survey.is_jagged_around(bracket);
                root.map(|root| if is_jagged { Measurement::unknown(root.value) } else { root })
            }
            _ => self.refine_noisy(crossing, bracket)?,
        };
        Ok(root.map_or(Progress::TooNoisy, Progress::Found))
    }

    /// A root within a few steps of the start shows that the bounds were too wide for the scan to see the curve.
    /// So what lies before it is scanned as if it were the whole range.
    fn look_back(&self, root: f64) -> Result<(), Wanted> {
        let Finder { lattice, is_downward } = self.finder;
        let [low, high] = if *is_downward { [root, lattice.high] } else { [lattice.low, root] };
        let is_near_start = (1e-9..4.0).contains(&lattice.steps_between(low, high));
        match Lattice::new([low, high], lattice.scale, lattice.is_whole) {
            Some(before) if is_near_start && self.may_look => self.require(before.every(1)),
            _ => Ok(()),
        }
    }

    /// Halves the bracket to a step of the lattice, and on until what is left of the bend is small beside the noise.
    fn refine_noisy(&self, crossing: Crossing, bracket: Crossing) -> Result<Option<Measurement>, Wanted> {
        let Round { finder: Finder { lattice, .. }, survey, .. } = self;
        let [start, end] = survey.gap(bracket);
        let middle = self.halve(bracket);
        if lattice.steps_between(start, end) > 1.5 {
            self.require(middle)?;
        }
        let Some(root) = survey.curve.polynomial_root(crossing) else { return Ok(None) };
        let tolerance = match root.x.error() {
            Some(error) => TOLERATED_BEND * error,
            None => 0.01 * (end - start).abs(),
        };
        // With wide bounds a linear step can be coarser than a log scale's, and a bend then hides in the noise.
        let is_coarse =
            start * end > 0.0 && (end - start).abs() > COARSEST_SHARE * start.abs().max(end.abs());
        if !root.is_fitted && (is_coarse || root.method_error > tolerance) {
            self.require(middle)?;
        }
        self.require(self.neighbours(bracket, root.support))?;
        if root.is_fitted {
            self.require(self.even_out(root.support))?;
        }
        if root.x.error().is_none() {
            return Ok(Some(root.measurement()));
        }
        let is_jump = !root.is_fitted && root.method_error > tolerance && survey.is_narrow([start, end]);
        let is_erratic = self.may_jump_by_chance(crossing, root.support)?
            || (is_jump && !self.is_one_jump(bracket)?)
            || self.crosses_back_and_forth(root.x.value);
        Ok(Some(if is_erratic { Measurement::unknown(root.x.value) } else { root.measurement() }))
    }

    /// Where one chain escapes is itself random, and nothing in that chain says how far the place would move in
    /// another run. So with few samples, a leap near the root is halved until it proves to be a slope or a jump.
    fn may_jump_by_chance(&self, crossing: Crossing, support: Crossing) -> Result<bool, Wanted> {
        let survey = self.survey;
        if survey.certainty != Certainty::Estimated || !survey.has_few_samples {
            return Ok(false);
        }
        let run = Crossing {
            before: crossing.before.min(support.before),
            after: crossing.after.max(support.after),
        };
        let Some(leap) = survey.leap_within(run) else { return Ok(false) };
        self.require(self.halve(leap))?;
        let [start, end] = [leap.before, leap.after].map(|index| survey.curve.x(index));
        let is_wide = (end - start).abs() > WIDEST_JUMP * start.abs().max(end.abs());
        Ok(survey.middle(leap).is_some() || !is_wide)
    }

    /// Beyond its errors, and more often within a step than at a peak.
    fn crosses_back_and_forth(&self, root: f64) -> bool {
        let curve = &self.survey.curve;
        let is_near = |crossing: &Crossing| {
            let x = curve.whereabouts(*crossing);
            self.finder.lattice.steps_between(root, x) <= 1.0
                && (x - root).abs() <= COARSEST_SHARE * root.abs()
        };
        curve.clear_crossings().into_iter().filter(is_near).count() > 2
    }

    /// Halving would also find a sharp jump where all samples share some chance that picks one of two heights. Then
    /// the heights are mixed on both sides of it.
    fn is_one_jump(&self, bracket: Crossing) -> Result<bool, Wanted> {
        let Round { finder: Finder { lattice, .. }, survey, .. } = self;
        let curve = &survey.curve;
        let place = curve.x(bracket.before);
        let beside = |bound: f64| BESIDE_A_JUMP.map(|steps| lattice.beyond(place, bound, steps));
        self.require([lattice.low, lattice.high].into_iter().flat_map(beside).flatten())?;

        let [before, after] = [bracket.before, bracket.after].map(|index| curve.y(index));
        let is_in_place = |index: usize| {
            let y = curve.y(index);
            ((y - before).abs() < (y - after).abs()) == (index <= bracket.before)
        };
        let is_near = |index: &usize| lattice.steps_between(place, curve.x(*index)) <= 1.5;
        Ok((0..curve.points.len()).filter(is_near).all(is_in_place))
    }

    /// Probes for the gaps in a root's support that are too wide to show the curve's shape at the bracket.
    fn neighbours(&self, bracket: Crossing, support: Crossing) -> Vec<f64> {
        let lattice = &self.finder.lattice;
        let x = |index: usize| self.survey.curve.x(index);
        let width = lattice.steps_between(x(bracket.before), x(bracket.after));
        let filler = |far_end: usize, inner: usize, outer: usize| {
            let reach = lattice.steps_between(x(far_end), x(inner));
            let is_wide = lattice.steps_between(x(inner), x(outer)) > f64::max(2.5 * width, 1.1 * reach);
            lattice.beyond(x(inner), x(outer), width.max(reach / 2.0)).filter(|_| is_wide)
        };
        let back =
            (support.before..bracket.before).rev().find_map(|outer| filler(bracket.after, outer + 1, outer));
        let forth = (bracket.after..support.after).find_map(|inner| filler(bracket.before, inner, inner + 1));
        back.into_iter().chain(forth).collect()
    }

    /// A probe for the widest gap under a fit, unless it has five points or more that are about evenly spread.
    fn even_out(&self, support: Crossing) -> Option<f64> {
        let steps = |ends: Crossing| {
            let [start, end] = self.survey.gap(ends);
            self.finder.lattice.steps_between(start, end)
        };
        let wide = neighbours_in(support).filter(|&pair| steps(pair) > WIDEST_GAP * steps(support));
        self.halve(wide.max_by(|&a, &b| steps(a).total_cmp(&steps(b)))?)
    }

    /// The middle of a gap between noisy points, unless it is narrow enough.
    fn halve(&self, pair: Crossing) -> Option<f64> {
        let [start, end] = self.survey.gap(pair);
        // A gap at zero is never a small share of x.
        let is_vanishing = self.finder.lattice.steps_between(start, end) < 1e-9;
        self.survey.middle(pair).filter(|_| !self.survey.is_narrow([start, end]) && !is_vanishing)
    }

    /// Closes the bracket until a parameter can take no value inside it.
    fn refine_exact(&self, bracket: Crossing) -> Result<Option<Measurement>, Wanted> {
        let Round { finder: Finder { lattice, .. }, survey, .. } = self;
        let [start, end] = survey.gap(bracket);
        // A root at zero has no twelfth digit.
        let middle =
            survey.middle(bracket).filter(|_| lattice.steps_between(start, end) > 1e-19 || start * end > 0.0);
        if let Some(middle) = middle {
            let Some(root) = survey.curve.polynomial_root(bracket) else { return Ok(None) };
            // Where the curve is smooth, a probe on each side of its root gains many digits at once.
            let margin = f64::max(2.0 * root.method_error, 0.51 * lattice.resolution(root.x.value));
            let sides = [-margin, margin].map(|offset| lattice.round(root.x.value + offset));
            let helps = |x: &f64| {
                16.0 * margin < (end - start).abs() && survey.precedes(start, *x) && survey.precedes(*x, end)
            };
            self.require(sides.into_iter().filter(helps).chain([middle]))?;
            return Ok(Some(root.measurement()));
        }

        let curve = &survey.curve;
        let first = curve.x(bracket.before);
        let second = curve.x(bracket.after);
        let is_discrete = lattice.is_whole || [first, second] != [start, end];
        if !is_discrete || curve.y(bracket.before) == 0.0 || curve.y(bracket.after) == 0.0 {
            return Ok(Some(Measurement::exact(first + curve.chord_root(bracket) * (second - first))));
        }
        // Between two counts the curve is, by definition, the cubic through four, whatever the search's scale.
        let count = |before: i32| lattice.round(first - f64::from(before) * (second - first));
        // A curve that has turned may be jagged, and have crossed just before.
        let reach = if survey.turns().is_empty() { 1 } else { COUNTS_BEFORE };
        self.require((1..=reach).chain([-2]).map(count))?;
        let counts = Curve { points: curve.points.clone(), scale: Scale::Linear };
        Ok(counts.polynomial_root(bracket).map(|root| Measurement::exact(root.x.value)))
    }
}
