//! What can be measured, and the patterns that states are compared with.

use hebbflow_model::{Direction, Layer, Measured};

use crate::Subject;

/// What is measured on one layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Quantity {
    /// The overlap ξ·σ/N with an archetype, or the magnetisation where there is none.
    M,
    MAbs,
    M2,
    M4,
    /// The example magnetisation.
    N,
    /// The activity of the pattern's hidden unit: the layer's overlap with the pattern as it was learnt.
    Hidden,
    /// The overlap of two replicas.
    Q,
    Q2,
    Q4,
    /// The pattern whose overlap is largest in size.
    Winner,
    /// The size of the overlap with that pattern.
    MMax,
    /// The overlap of a chain with its own state at an earlier sweep.
    C,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Observable {
    Of(Layer, Quantity),
    /// H/L.
    Energy,
    Energy2,
    /// The lowest energy seen.
    GroundEnergy,
    FreeEnergy,
    SelfOverlap,
    /// 1 − m_σ m_τ.
    Loss,
}

impl Observable {
    /// Whether it changes sign when a replica's spins all do.
    pub fn is_odd(self) -> bool {
        matches!(
            self,
            Observable::Of(_, Quantity::M | Quantity::N | Quantity::Hidden | Quantity::Q | Quantity::C)
        )
    }

    /// Whether it belongs to a pair of replicas rather than to one.
    pub fn is_of_pairs(self) -> bool {
        matches!(self, Observable::Of(_, Quantity::Q | Quantity::Q2 | Quantity::Q4))
    }

    /// Whether all its values hang on one earlier state. No length of chain averages that state's noise away, and
    /// it is meant to drift.
    pub fn looks_back(self) -> bool {
        matches!(self, Observable::Of(_, Quantity::C))
    }

    pub fn source(self) -> Measured {
        match self {
            Observable::Of(_, Quantity::Hidden) => Measured::HiddenUnits,
            Observable::Energy | Observable::Energy2 | Observable::GroundEnergy | Observable::FreeEnergy => {
                Measured::Energy
            }
            Observable::Of(..) | Observable::SelfOverlap | Observable::Loss => Measured::Spins,
        }
    }

    /// How many values so many chains have of it.
    #[inline]
    pub(crate) fn members(self, chains: usize) -> usize {
        if self.is_of_pairs() { chains * (chains - 1) / 2 } else { chains }
    }
}

/// One pattern of one layer, ready to be compared with.
pub struct Reference {
    /// The x in m = Σ x_i σ_i / N.
    pub probe: Direction,
    /// `None` where no observable needs the examples.
    pub examples: Option<ExampleSum>,
}

pub struct ExampleSum {
    /// Σ_a η^a.
    pub sum: Direction,
    /// What turns its product with σ, in steps, into n = Σ_a η^a·σ / (N M r √((1+ρ)(1+ρ̄))), where 1 + ρ = R/r².
    /// A network of more than two layers has no n.
    pub overlap_scale: Option<f64>,
    /// What turns it into the hidden unit's activity, Σ_a η^a·σ / (N M √R), unless that is m.
    pub hidden_scale: Option<f64>,
}

impl Reference {
    /// One for each layer. Without patterns, m is the magnetisation.
    pub fn of_pattern(subject: Subject, pattern: usize) -> Vec<Reference> {
        let of_layer = |&layer: &Layer| Reference {
            probe: match subject.patterns {
                Some(patterns) => patterns.probe(layer, pattern),
                None => Direction::uniform(subject.description.size(layer)),
            },
            examples: ExampleSum::of(subject, layer, pattern),
        };
        subject.description.each_layer().iter().map(of_layer).collect()
    }
}

impl ExampleSum {
    fn of(subject: Subject, layer: Layer, pattern: usize) -> Option<ExampleSum> {
        let model = subject.description;
        let are_learnt = model.examples()?.are_learnt;
        let examples = subject.patterns?.examples()?;
        let other = match model.each_layer() {
            [only] => Some(*only),
            [first, second] => Some(if layer == *first { *second } else { *first }),
            _ if are_learnt => None,
            _ => return None,
        };
        let sum = examples.sum(layer, pattern);
        let entries = model.size(layer) as f64 * examples.per_pattern() as f64 / sum.unit();
        let mean_square = examples.mean_square(layer);
        let overlap_scale = other.map(|other| {
            examples.quality(other) / (entries * libm::sqrt(mean_square * examples.mean_square(other)))
        });
        let hidden_scale = are_learnt.then(|| 1.0 / (entries * libm::sqrt(mean_square)));
        // Signs are compared a word at a time, and one example's sum has nothing else.
        let has_only_signs = examples.per_pattern() == 1 && sum.steps().iter().all(|step| step.abs() == 1);
        let sum = if has_only_signs { Direction::Signs(sum.into_signs()) } else { sum };
        Some(ExampleSum { sum, overlap_scale, hidden_scale })
    }
}
