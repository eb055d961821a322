//! Finding a threshold with few probes. The next probes follow from those seen so far, and from nothing else.

use hebbflow_errors::{Certainty, Measurement};

use super::curve::Crossing;
use super::lattice::Lattice;
use super::survey::{Probe, Survey};

/// How many octaves towards zero a linear scale is scanned on the way to a crossing, and before giving up.
const FIRST_OCTAVES: i32 = 3;
const LAST_OCTAVES: i32 = 16;

/// The rules of one search.
#[derive(Clone, Copy, Debug)]
pub struct Finder {
    pub lattice: Lattice,
    /// Starts from the upper bound, and so finds the last crossing.
    pub is_downward: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Progress {
    /// Probe these next.
    Needs(Vec<f64>),
    Found(Measurement),
    /// The curve changes side, but by no more than its noise.
    TooNoisy,
    /// The curve is null at this probe, and does not cross before it.
    NullAt(f64),
    /// The curve changes side only by way of infinity, first here.
    PoleAt(f64),
    NoCrossing {
        is_above: bool,
    },
}

impl Finder {
    /// No search takes more probes. Most take far fewer.
    pub fn most_probes(&self, is_noisy: bool) -> usize {
        self.lattice.scan(LAST_OCTAVES).len() + 2 * spare_probes(is_noisy)
    }

    pub fn advance(&self, probes: Vec<Probe>) -> Progress {
        let survey = Survey::new(self.lattice, self.is_downward, probes);
        let is_noisy = survey.certainty != Certainty::Exact;
        let left = self.most_probes(is_noisy).saturating_sub(survey.probe_count());
        let round = Round { finder: self, survey: &survey, left, may_look: left > spare_probes(is_noisy) };
        match round.decide() {
            Ok(verdict) => verdict,
            Err(Wanted(probes)) => Progress::Needs(probes),
        }
    }
}

/// Beyond the scan, a search has this many probes for closer looks, and as many again for its root.
fn spare_probes(is_noisy: bool) -> usize {
    if is_noisy { 30 } else { 150 }
}

/// The probes that must be seen before a round can go on.
pub(super) struct Wanted(Vec<f64>);

/// One decision on what to do next.
pub(super) struct Round<'a> {
    pub finder: &'a Finder,
    pub survey: &'a Survey,
    /// How many more probes the search may take.
    left: usize,
    /// Whether enough are left for closer looks.
    pub may_look: bool,
}

impl Round<'_> {
    fn decide(&self) -> Result<Progress, Wanted> {
        let curve = &self.survey.curve;
        // A curve that starts on the level has not crossed it, as at the trivial root of m = tanh(m/T).
        let start = curve.points.iter().position(|point| point.y.value != 0.0).unwrap_or(usize::MAX);
        let is_root = |crossing: &Crossing| crossing.before >= start && !self.survey.is_pole(*crossing);
        let clear = curve.clear_crossings().into_iter().find(is_root);
        self.walk(self.survey.asked_for(clear.map(|crossing| crossing.after)))?;
        if let Some(crossing) = clear {
            return self.refine(crossing);
        }

        // Of a stretch on the level at the start, the far end is what is sought.
        let (poles, crossings): (Vec<_>, Vec<_>) =
            curve.crossings().into_iter().partition(|&crossing| self.survey.is_pole(crossing));
        let doubtful = crossings.iter().find(|crossing| crossing.after >= start).or(crossings.first());
        let verdict = doubtful.map(|&crossing| self.refine(crossing)).transpose()?;
        if let Some(found @ Progress::Found(_)) = verdict {
            return Ok(found);
        }
        self.require(self.finder.lattice.scan(LAST_OCTAVES))?;
        let pole = poles.first().map(|&pole| Progress::PoleAt(curve.whereabouts(pole)));
        Ok(verdict.or(self.survey.nulls().next().map(Progress::NullAt)).or(pole).unwrap_or_else(|| {
            Progress::NoCrossing { is_above: curve.points.iter().any(|point| point.y.value > 0.0) }
        }))
    }

    /// Goes on only if these have been probed, or the search has no probes left.
    pub fn require(&self, probes: impl IntoIterator<Item = f64>) -> Result<(), Wanted> {
        let mut missing = self.finder.lattice.arrange(probes.into_iter().filter(|&x| self.survey.is_new(x)));
        missing.truncate(self.left);
        if missing.is_empty() { Ok(()) } else { Err(Wanted(missing)) }
    }

    /// Makes sure that no crossing has been passed before `limit`. It takes one landmark at a time, since probes
    /// further on often cost more.
    fn walk(&self, limit: f64) -> Result<(), Wanted> {
        let Round { finder: Finder { lattice, is_downward }, survey, .. } = self;
        let mut landmarks = lattice.landmarks();
        if *is_downward {
            landmarks.reverse();
        }
        let last = landmarks[landmarks.len() - 1];
        let is_skipped = |x: f64| x != last && lattice.is_minor(x) && survey.is_far_from_level_at(x);
        let is_due = |&x: &f64| survey.is_new(x) && !is_skipped(x);
        let next = landmarks.into_iter().take_while(|&x| survey.precedes(x, limit)).find(is_due);
        let mut probes = Vec::from_iter(next);
        // An exact curve is cheap, and its answer has no error to excuse a crossing that was missed.
        if survey.certainty == Certainty::Exact && !survey.curve.points.is_empty() {
            let reach = next.unwrap_or(limit);
            probes.extend(lattice.scan(FIRST_OCTAVES).into_iter().filter(|&x| survey.precedes(x, reach)));
        }
        self.require(probes)?;
        if self.may_look { self.require(survey.closer_looks(limit)) } else { Ok(()) }
    }
}
