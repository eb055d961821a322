//! What holds for every sample of a model, and is known before any is drawn.

use std::borrow::Cow;

use serde::Serialize;

use crate::{Layer, Theory, Update};

/// What a model declares of itself. It enters the keys of the model and of all that read it, except for the
/// wording of its reasons, its `effort` and `is_pairwise`.
#[derive(Clone, Debug, Serialize)]
pub struct Description {
    /// From 1 to 6.
    pub layers: usize,
    /// The spins in each layer. It is empty if the model lacks [`Ability::Samples`].
    pub sizes: Vec<usize>,
    pub units: Units,
    /// `None` for a spin glass, whose `m_sigma` is the magnetisation.
    pub patterns: Option<PatternSet>,
    /// The layers whose spins do not feel one another. An update forgets such a layer's state, and an enumeration
    /// can sum it analytically. Leaving one out costs only time.
    pub independent_layers: Vec<Layer>,
    /// The built-in equations that describe it, if any do. A dataset's are those of Hebb's rule on it.
    pub theory: Option<Theory>,
    lacks: Vec<Lack>,
    #[serde(skip)]
    pub effort: Effort,
    /// Whether its energy is that of bonds between pairs of spins, which is quick to enumerate. Only costs follow from it.
    #[serde(skip)]
    pub is_pairwise: bool,
}

impl PartialEq for Description {
    fn eq(&self, other: &Description) -> bool {
        let Description {
            layers,
            sizes,
            units,
            patterns,
            independent_layers,
            theory,
            lacks,
            effort,
            is_pairwise,
        } = self;
        // `==` would hand empty sizes to the C library, which takes 100 ns over a pointer that leads nowhere.
        sizes.iter().eq(&other.sizes)
            && (*layers, *units, *effort, *is_pairwise)
                == (other.layers, other.units, other.effort, other.is_pairwise)
            && (patterns, theory) == (&other.patterns, &other.theory)
            && (independent_layers, lacks) == (&other.independent_layers, &other.lacks)
    }
}

/// What a spin is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Units {
    /// +1 or −1.
    Binary,
    Real,
}

/// What a model's [`crate::Patterns`] will be.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PatternSet {
    /// K.
    pub count: usize,
    /// Entries are learnt as whole numbers times one unit, and none of those numbers is larger in size than this.
    pub largest_entry: u32,
    /// Whether every entry is +1 or −1, and is learnt as it is.
    pub are_signs: bool,
    /// Whether an entry may be 0, so that a start from a pattern is partly random.
    pub has_zeros: bool,
    pub examples: Option<ExampleSet>,
    /// How many hidden features they are built from, if they are.
    pub features: Option<usize>,
}

impl PatternSet {
    /// So many archetypes of ±1, without examples.
    pub fn of_signs(count: usize) -> PatternSet {
        PatternSet {
            count,
            largest_entry: 1,
            are_signs: true,
            has_zeros: false,
            examples: None,
            features: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ExampleSet {
    /// M.
    pub count: usize,
    /// If they are given rows, which all samples share: how many of each pattern no network is trained on.
    /// `None` if they are drawn, so that new ones never run out.
    pub held_out: Option<usize>,
    /// Whether the couplings were learnt from them, rather than from the archetypes.
    pub are_learnt: bool,
}

/// Something that may be asked of a model. It has them all, unless it says that it does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Ability {
    /// The infinite network has none.
    Samples,
    /// A dataset has none.
    Dynamics,
    /// Couplings that are not symmetric have none, and so can be neither tempered nor enumerated.
    Energy,
    Enumeration,
    Update(Update),
    ZeroTemperature,
    /// Changing the temperature during a run.
    Ramps,
    ExternalField,
    /// Lacking it only says why `theory` is `None`.
    Theory,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
struct Lack {
    ability: Ability,
    #[serde(skip)]
    reason: Cow<'static, str>,
}

/// Rough costs of one chain, for `plan` and for scheduling. They never change a result.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Effort {
    /// Of a sequential or a parallel sweep.
    pub sweep_seconds: f64,
    /// Of a sweep that visits single spins at random.
    pub scattered_sweep_seconds: f64,
    /// Of what a temperature needs before its first sweep, where that counts.
    pub start_seconds: f64,
    pub chain_bytes: f64,
}

impl Effort {
    /// For a sampler that takes so long for a spin, in whatever order.
    pub fn per_spin(spins: usize, seconds: f64) -> Effort {
        let sweep_seconds = spins as f64 * seconds;
        Effort {
            sweep_seconds,
            scattered_sweep_seconds: sweep_seconds,
            start_seconds: 0.0,
            chain_bytes: 32.0 * spins as f64,
        }
    }
}

impl Description {
    /// Layers of so many spins ±1, with an energy and every update, and with neither patterns nor a theory.
    pub fn of_spins(sizes: Vec<usize>) -> Description {
        Description {
            layers: sizes.len(),
            effort: Effort::per_spin(sizes.iter().sum(), 3e-8),
            sizes,
            units: Units::Binary,
            patterns: None,
            independent_layers: Vec::new(),
            theory: None,
            lacks: Vec::new(),
            is_pairwise: false,
        }
    }

    /// A model that only theory can read, for this reason.
    pub fn without_samples(layers: usize, reason: impl Into<Cow<'static, str>>) -> Description {
        Description { layers, ..Description::of_spins(Vec::new()) }.without(Ability::Samples, reason)
    }

    /// Like [`Self::of_spins`], with the layers and the patterns of a dataset. The dataset's theory is Hebb's,
    /// and so is not taken over.
    pub fn on_patterns_of(dataset: &Description) -> Description {
        let mut model = Description::of_spins(dataset.sizes.clone());
        model.layers = dataset.layers;
        model.patterns = dataset.patterns.clone();
        let is_inherited = |lack: &&Lack| matches!(lack.ability, Ability::Samples | Ability::Theory);
        model.lacks = dataset.lacks.iter().filter(is_inherited).cloned().collect();
        model
    }

    /// `reason` is the whole message that a user gets for asking: it should name the mend.
    pub fn without(mut self, ability: Ability, reason: impl Into<Cow<'static, str>>) -> Description {
        self.lacks.push(Lack { ability, reason: reason.into() });
        self
    }

    /// The error is the model's reason for lacking it.
    pub fn require(&self, ability: Ability) -> Result<(), &str> {
        let needs_energy = matches!(ability, Ability::Enumeration | Ability::Update(Update::Tempering));
        let stands_in_the_way =
            |lack: &&Lack| lack.ability == ability || (needs_energy && lack.ability == Ability::Energy);
        self.lacks.iter().find(stands_in_the_way).map_or(Ok(()), |lack| Err(&lack.reason))
    }

    pub fn has(&self, ability: Ability) -> bool {
        self.require(ability).is_ok()
    }

    /// The error says why there is none.
    pub fn require_theory(&self) -> Result<&Theory, &str> {
        self.require(Ability::Dynamics)?;
        self.require(Ability::Theory)?;
        self.theory.as_ref().ok_or("this model has no built-in theory; simulate it, or write its `equations`")
    }

    /// Visits the numbers in which the points of a sweep of one network differ: M, α, and each layer's size and ρ, as
    /// far as its theory has them.
    pub fn for_each_number(&self, mut visit: impl FnMut(f64)) {
        let Some(Theory::Hebbian(network)) = &self.theory else { return };
        network.examples.iter().for_each(|&examples| visit(examples as f64));
        for list in [network.alpha.as_slice(), &network.sizes, &network.rho] {
            list.iter().for_each(|&number| visit(number));
        }
    }

    /// Replaces what [`Self::for_each_number`] visits, in that order.
    pub fn set_numbers(&mut self, mut numbers: impl Iterator<Item = f64>) {
        let Some(Theory::Hebbian(network)) = &mut self.theory else { return };
        if let Some(examples) = &mut network.examples {
            *examples = numbers.next().map_or(*examples, |number| number as u64);
        }
        for list in [network.alpha.as_mut_slice(), &mut network.sizes, &mut network.rho] {
            list.iter_mut().for_each(|own| *own = numbers.next().unwrap_or(*own));
        }
    }

    pub fn each_layer(&self) -> &'static [Layer] {
        Layer::first(self.layers)
    }

    pub fn size(&self, layer: Layer) -> usize {
        self.sizes[layer.index()]
    }

    /// In all layers.
    pub fn spins(&self) -> usize {
        self.sizes.iter().sum()
    }

    pub fn examples(&self) -> Option<&ExampleSet> {
        self.patterns.as_ref()?.examples.as_ref()
    }

    /// L, the geometric mean of the sizes, which energies are divided by.
    pub fn volume(&self) -> f64 {
        geometric_mean(&Vec::from_iter(self.sizes.iter().map(|&size| size as f64)))
    }
}

pub fn geometric_mean(sizes: &[f64]) -> f64 {
    let product: f64 = sizes.iter().product();
    match sizes {
        // Roots of higher order are not exact, even where the answer is whole.
        [first, ..] if sizes.iter().all(|size| size == first) => *first,
        [_, _] => libm::sqrt(product),
        _ => libm::pow(product, 1.0 / sizes.len() as f64),
    }
}
