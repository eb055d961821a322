//! Other places to start from than the guess.

use std::f64::consts::PI;

use hebbflow_errors::Draw;

use super::vertical::{Candidate, Vertical};

/// For each nonlinear parameter: the places that are looked at, and those that are descended from.
const LOOKS: usize = 64;
const DESCENTS: usize = 4;
/// How often each parameter is changed alone, at most.
const MOST_SCANS: usize = 8;
/// A law of many parameters gets the effort of this many.
const MOST_DIMENSIONS: usize = 8;

/// Numbers between 0 and 1, which are the same in every run.
struct Sequence(Draw);

impl Sequence {
    fn uniform(&mut self) -> f64 {
        self.0 = self.0.with(1);
        (self.0.0 >> 11) as f64 / (1_u64 << 53) as f64
    }

    fn below(&mut self, count: usize) -> usize {
        (self.uniform() * count as f64) as usize
    }

    /// Between 10^low and 10^high.
    fn decades(&mut self, low: f64, high: f64) -> f64 {
        libm::exp10(low + (high - low) * self.uniform())
    }

    fn sign(&mut self) -> f64 {
        if self.uniform() < 0.8 { 1.0 } else { -1.0 }
    }
}

/// What a parameter may stand for. Its guess may be far off, or 0, so the points suggest values too.
#[derive(Clone, Copy)]
enum Meaning {
    NearGuess,
    FarFromGuess,
    /// A place among the points, such as a peak's.
    Position,
    /// A place beyond them, such as a pole's.
    Edge,
    Width,
    Rate,
    /// Up to the highest that the points can show.
    Frequency,
    /// An exponent or a phase.
    PureNumber,
}

const MEANINGS: [Meaning; 9] = [
    Meaning::NearGuess,
    Meaning::NearGuess,
    Meaning::FarFromGuess,
    Meaning::Position,
    Meaning::Edge,
    Meaning::Width,
    Meaning::Rate,
    Meaning::Frequency,
    Meaning::PureNumber,
];

struct Proposals<'a> {
    x: &'a [Vec<f64>],
    /// The least and the largest of each variable.
    ranges: Vec<[f64; 2]>,
    sequence: Sequence,
}

impl Proposals<'_> {
    fn value(&mut self, meaning: Meaning, guess: f64) -> f64 {
        let sequence = &mut self.sequence;
        let variable = sequence.below(self.x.len());
        let [low, high] = self.ranges[variable];
        let span = high - low;
        let sign = if guess < 0.0 { -sequence.sign() } else { sequence.sign() };
        match meaning {
            Meaning::NearGuess => guess * sequence.decades(-0.6, 0.6),
            Meaning::FarFromGuess => sign * guess.abs() * sequence.decades(-4.0, 4.0),
            Meaning::Position => {
                let point = self.x[variable][sequence.below(self.x[variable].len())];
                point + span * (sequence.uniform() - 0.5) / self.x[variable].len() as f64
            }
            Meaning::Edge if sequence.uniform() < 0.5 => high + span * sequence.decades(-3.0, 1.0),
            Meaning::Edge => low - span * sequence.decades(-3.0, 1.0),
            Meaning::Width => sign * span * sequence.decades(-2.0, 0.5),
            Meaning::Rate => sign / span * sequence.decades(-0.5, 2.0),
            Meaning::Frequency => sign * PI * self.x[variable].len() as f64 / span * sequence.uniform(),
            Meaning::PureNumber => sign * 3.0 * sequence.uniform(),
        }
    }

    /// A few points to either side, where a law with a corner has its next minima.
    fn beside(&mut self, value: f64) -> f64 {
        let [low, high] = self.ranges[self.sequence.below(self.x.len())];
        value + 6.0 * (self.sequence.uniform() - 0.5) * (high - low) / self.x[0].len() as f64
    }

    fn any_value(&mut self, guess: f64) -> f64 {
        let meaning = MEANINGS[self.sequence.below(MEANINGS.len())];
        self.value(meaning, guess)
    }
}

pub fn range(values: &[f64]) -> [f64; 2] {
    let widen = |[low, high]: [f64; 2], &value: &f64| [low.min(value), high.max(value)];
    values.iter().fold([f64::INFINITY, f64::NEG_INFINITY], widen)
}

/// Where descents from many starts end: first from starts all over, and then from the best end so far with one
/// parameter changed, which finds narrow valleys such as a frequency's or a second peak's.
pub fn explore(problem: &Vertical, guess: &[f64]) -> Vec<Candidate> {
    let nonlinear = problem.nonlinear(guess.len());
    let dimensions = nonlinear.len().min(MOST_DIMENSIONS);
    let ranges = problem.x.iter().map(|x| range(x)).collect();
    let mut proposals = Proposals { x: &problem.x, ranges, sequence: Sequence(Draw::default()) };

    let mut starts = vec![guess.to_vec(); LOOKS * dimensions];
    for (index, start) in starts.iter_mut().enumerate() {
        for &parameter in &nonlinear {
            // With many parameters, mixed meanings would seldom leave all of them near a fair guess.
            start[parameter] = match index % 4 {
                0 => proposals.value(Meaning::NearGuess, guess[parameter]),
                _ => proposals.any_value(guess[parameter]),
            };
        }
    }
    let mut ends = Vec::from_iter(problem.descend_roughly(guess));
    ends.extend(descend_from_best(problem, starts, DESCENTS * dimensions));

    let spread = problem.flat_cost();
    for _ in 0..MOST_SCANS {
        let before = lowest(&ends).map_or(f64::INFINITY, |best| best.cost);
        for &parameter in &nonlinear {
            let centre = lowest(&ends).map_or(guess, |best| &best.parameters).to_vec();
            ends.extend(scan(problem, &mut proposals, &centre, parameter, guess[parameter]));
        }
        let after = lowest(&ends).map_or(f64::INFINITY, |best| best.cost);
        // A law that explains little may yet have its valley ahead.
        if after > 0.9 * before && after < 0.5 * spread {
            break;
        }
    }
    ends
}

fn lowest(ends: &[Candidate]) -> Option<&Candidate> {
    ends.iter().min_by(|a, b| a.cost.total_cmp(&b.cost))
}

/// Descends from starts that differ from the centre in one parameter.
fn scan(
    problem: &Vertical,
    proposals: &mut Proposals,
    centre: &[f64],
    parameter: usize,
    guess: f64,
) -> Vec<Candidate> {
    let with = |value: f64| {
        let mut start = centre.to_vec();
        start[parameter] = value;
        start
    };
    let starts = (0..LOOKS / 2 + 2 * problem.y.len()).map(|_| with(proposals.any_value(guess)));
    let mut ends = descend_from_best(problem, starts.collect(), DESCENTS);
    ends.extend(
        (0..DESCENTS).filter_map(|_| problem.descend_roughly(&with(proposals.beside(centre[parameter])))),
    );
    ends
}

/// The very best starts tend to share a valley, so the ranks that are taken thin out: 0, 1, 3, 6, 10, …
fn descend_from_best(problem: &Vertical, starts: Vec<Vec<f64>>, count: usize) -> Vec<Candidate> {
    let mut ranked: Vec<_> =
        starts.into_iter().filter_map(|start| Some((problem.least_cost(&start)?, start))).collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let taken = (0..count).map_while(|index| ranked.get(index * (index + 1) / 2));
    taken.filter_map(|(_, start)| problem.descend_roughly(start)).collect()
}
