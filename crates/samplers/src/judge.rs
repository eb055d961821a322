//! The errors of averages, from the replicas' scatter and from the chain.

use hebbflow_errors::{Certainty, ENOUGH_MEMBERS, Fluctuation, Measurement, Uncertainty, length};

use crate::averages::Sums;
use crate::chance::Chance;
use crate::{Observable, Survey, Track, TrackErrors, TrackValues, scatter};

/// Replicas are apart if their scatter gives more than this many times the chain's error.
const APART: f64 = 1.5;
/// Beyond this many times, it is no chance: they are stuck in different places.
const STUCK: f64 = 5.0;
/// Most overlaps between valleys are small and a few are large, so their scatter is usually too small. Without this
/// factor, two errors cover q² of 4 to 16 quenched replicas only 86% of the time.
const SKEW: f64 = 1.2;

/// Gives errors to the averages of one experiment after another, whose histories are in one survey.
pub struct Judge<'a> {
    pub survey: Survey<'a>,
    /// Turns a sum over the sweeps into a mean.
    per_sweep: f64,
    /// For each average of the present experiment.
    own_waves: Vec<Option<usize>>,
    evidence: Vec<Evidence>,
    members: Vec<f64>,
    sizes: Vec<f64>,
}

/// What all the averages of an experiment have in common.
pub struct Common<'c> {
    chance: &'c Chance,
    /// How many are slow for every deciding observable.
    waves: Option<usize>,
    /// The largest of the deciding observables'.
    disagreement: f64,
    /// Turns the deviations of the chains' sums into sizes.
    scale: f64,
}

/// What each source says of one average's error.
#[derive(Clone, Copy)]
struct Evidence {
    /// How many waves count, and the error that they give.
    chain: Option<(usize, f64)>,
    /// Not yet widened.
    replicas: Option<f64>,
    /// The error from the replicas over the chain's; 0 if they have no scatter.
    disagreement: f64,
}

/// Where an error comes from, and by what factor it is widened.
#[derive(Clone, Copy)]
enum Verdict {
    Replicas { widening: f64, has_floor: bool },
    Chain { widening: f64 },
    Unknown,
}

impl<'a> Judge<'a> {
    /// For averages over so many sweeps.
    pub fn new(survey: Survey<'a>, sweeps: u64) -> Judge<'a> {
        Judge {
            survey,
            per_sweep: 1.0 / sweeps as f64,
            own_waves: Vec::new(),
            evidence: Vec::new(),
            members: Vec::new(),
            sizes: Vec::new(),
        }
    }

    /// Errors cancel in e² − ⟨e⟩² and the like only if all averages are treated alike. So the even observables of
    /// the state and the target decide together how many waves count, and whether the replicas are apart.
    pub fn add_tracks<'c>(
        &mut self,
        all: &[Sums],
        target: usize,
        chance: &'c Chance,
        tracks: &mut Vec<Track>,
    ) -> Common<'c> {
        let scale =
            self.per_sweep * scatter::scale_of_independent(chance.counts.chains, chance.counts.replicas);
        let mut common = Common { chance, waves: None, disagreement: 0.0, scale };
        self.own_waves.clear();
        self.own_waves.reserve(all.len());
        for sums in all {
            let own = self.own_waves(sums, chance);
            self.own_waves.push(own);
            if let Some(own) = own.filter(|_| decides(sums, target)) {
                common.waves = Some(common.waves.map_or(own, |fewest| fewest.min(own)));
            }
        }
        self.evidence.clear();
        self.evidence.reserve(all.len());
        for (index, sums) in all.iter().enumerate() {
            let evidence = self.gather(sums, self.own_waves[index], &common);
            self.evidence.push(evidence);
            if decides(sums, target) {
                common.disagreement = common.disagreement.max(evidence.disagreement);
            }
        }
        for (index, sums) in all.iter().enumerate() {
            let evidence = self.evidence[index];
            let Sums { observable, pattern, series, .. } = *sums;
            let verdict = evidence.verdict(observable, &common);
            let mean = self.survey.mean(series);
            let uncertainty = evidence.uncertainty(verdict, chance);
            let errors = if chance.is_stuck(observable, mean, uncertainty.size) {
                chance.of_stuck(mean)
            } else if chance.keeps_fluctuations && !matches!(verdict, Verdict::Unknown) {
                TrackErrors::OfAverage(Box::new(self.measurement(sums, evidence, verdict, chance)))
            } else {
                TrackErrors::Alone(uncertainty)
            };
            let drift = self.survey.drift(series).filter(|_| !observable.looks_back());
            tracks.push(Track { observable, pattern, values: TrackValues::One(mean), errors, drift });
        }
        common
    }

    /// Of a further function of the experiment's states.
    pub fn average(&mut self, sums: &Sums, common: &Common) -> Measurement {
        let evidence = self.gather(sums, self.own_waves(sums, common.chance), common);
        self.measurement(sums, evidence, evidence.verdict(sums.observable, common), common.chance)
    }

    /// `None` if the chain says nothing of the error.
    #[inline(always)]
    fn own_waves(&self, sums: &Sums, chance: &Chance) -> Option<usize> {
        if chance.is_thermal && !sums.observable.looks_back() {
            self.survey.slow_waves(sums.series)
        } else {
            None
        }
    }

    #[inline(always)]
    fn gather(&mut self, sums: &Sums, own_waves: Option<usize>, common: &Common) -> Evidence {
        // An odd observable can be far slower than the rest, as when all spins turn over now and then.
        let waves =
            own_waves.zip(common.waves).map(|(own, common)| if 2 * own < common { own } else { common });
        let mut chain = None;
        if let Some(waves) = waves {
            chain = Some((waves, self.survey.wave_error(sums.series, waves)));
        }
        let replicas = if sums.members.len() > 1 { Some(self.scatter_error(sums, common)) } else { None };
        let disagreement = match (replicas, chain) {
            (None | Some(0.0), _) => 0.0,
            (Some(replicas), Some((_, chain))) => replicas / chain,
            (Some(_), None) => f64::INFINITY,
        };
        Evidence { chain, replicas, disagreement }
    }

    /// The length of the sizes for the members' means.
    #[inline(always)]
    fn scatter_error(&mut self, sums: &Sums, common: &Common) -> f64 {
        if sums.observable.is_of_pairs() {
            self.write_scatter(sums, common.chance);
            return self.per_sweep * length(self.sizes.iter().copied());
        }
        common.scale * length(scatter::deviations(sums.of_members()))
    }

    /// Leaves the sizes for the members' sums.
    #[inline(never)]
    fn write_scatter(&mut self, sums: &Sums, chance: &Chance) {
        self.members.clear();
        self.members.extend(sums.of_members());
        self.sizes.clear();
        scatter::add_sizes(sums.observable, chance.counts, &self.members, &mut self.sizes);
    }

    #[inline(never)]
    fn measurement(
        &mut self,
        sums: &Sums,
        evidence: Evidence,
        verdict: Verdict,
        chance: &Chance,
    ) -> Measurement {
        let mean = self.survey.mean(sums.series);
        let chain = evidence.chain.map(|(waves, _)| {
            self.survey.write_wave_sizes(sums.series, waves, &mut self.sizes);
            chance.of_waves(&self.sizes)
        });
        chance.judge(match (verdict, chain) {
            (Verdict::Replicas { widening, has_floor }, chain) => {
                self.write_scatter(sums, chance);
                let replicas = widened(chance.of_replicas(&self.sizes, self.per_sweep), widening);
                let floor = chain.filter(|_| has_floor).map(Box::new);
                Measurement { floor, ..Measurement::estimated(mean, replicas) }
            }
            (Verdict::Chain { widening }, Some(chain)) => {
                Measurement::estimated(mean, widened(chain, widening))
            }
            (Verdict::Chain { .. } | Verdict::Unknown, _) => Measurement::unknown(mean),
        })
    }
}

#[inline]
fn decides(sums: &Sums, target: usize) -> bool {
    !sums.observable.is_odd() && sums.pattern.is_none_or(|pattern| pattern == target)
}

impl Evidence {
    /// Few replicas have the chain's error as a floor. Where they agree with it, that floor already makes up for
    /// their being few, and Student's t on top of it would cover the truth too often.
    #[inline(always)]
    fn verdict(self, observable: Observable, common: &Common) -> Verdict {
        let chance = common.chance;
        let disagreement = common.disagreement.max(self.disagreement);
        if self.replicas.is_some() {
            let student = if disagreement > APART { chance.widening() } else { 1.0 };
            let skew = match chance.counts.chains {
                _ if disagreement <= STUCK || !observable.is_of_pairs() => 1.0,
                // Three cannot tell what pairs share, which at worst doubles the error.
                3 => 2.0,
                _ => SKEW,
            };
            Verdict::Replicas { widening: student * skew, has_floor: chance.counts.replicas < ENOUGH_MEMBERS }
        } else if self.chain.is_some() && disagreement <= STUCK {
            // Two replicas have one overlap. Its chain is trusted only as far as the other observables' are.
            Verdict::Chain { widening: if disagreement > APART { disagreement } else { 1.0 } }
        } else {
            Verdict::Unknown
        }
    }

    /// That of [`Judge::measurement`], without the fluctuations.
    #[inline(always)]
    fn uncertainty(self, verdict: Verdict, chance: &Chance) -> Uncertainty {
        let chain = self.chain.map(|(_, size)| size);
        let error = match verdict {
            Verdict::Replicas { widening, has_floor } => self.replicas.map(|size| {
                chain.filter(|_| has_floor).map_or(widening * size, |floor| floor.max(widening * size))
            }),
            Verdict::Chain { widening } => chain.map(|size| widening * size),
            Verdict::Unknown => None,
        };
        match chance.overruling(error == Some(0.0)) {
            Some(Certainty::Exact) => Uncertainty::EXACT,
            Some(_) => Uncertainty::UNKNOWN,
            None => Uncertainty::estimated(error),
        }
    }
}

fn widened(fluctuation: Fluctuation, factor: f64) -> Fluctuation {
    if factor == 1.0 { fluctuation } else { Fluctuation::sum([(factor, &fluctuation)]) }
}
