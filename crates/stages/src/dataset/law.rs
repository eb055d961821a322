//! The law that archetypes are drawn from.

use hebbflow_api::{Interval, Invalid, Name, Param, Params, Resolver, Type, tidy};
use hebbflow_model::{ExampleSet, PatternSet};
use hebbflow_physics::patterns::Bias;

use super::quality::Qualities;
use super::sizes::Sizes;

pub const SHARED_HAS_NO_THEORY: &str = "the built-in theory is for layers with archetypes of their own; simulate `shared` ones, or write their `equations`";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Law {
    /// +1 and −1 are equally likely, and there are examples.
    Plain,
    Biased(Bias),
    /// With this share of zeros.
    Blank(f64),
    /// From so many hidden features.
    Features(usize),
}

pub fn params() -> Vec<Param> {
    let inside = Interval { low: -1.0, high: 1.0, open: [true, true] };
    vec![
        Param::new("shared", Type::Flag, "every layer has σ's archetypes, and examples of its own")
            .default(false),
        Param::new(
            "bias",
            Type::Real(inside),
            "a: an entry is +1 with probability (1 + a)/2, and is learnt as (ξ − a)/√(1 − a²); for the storage rule",
        ),
        Param::new("blank", Type::Real(Interval::closed(0.0, 1.0)), "the share of entries that are 0")
            .instead_of("bias"),
        Param::new(
            "features",
            Type::count(1, 1e5),
            "each archetype is the sign of a random combination of so many hidden features",
        )
        .instead_of("bias"),
    ]
}

impl Law {
    pub fn resolve(cell: &mut Resolver, qualities: &Qualities) -> Result<Law, Invalid> {
        if ["bias", "blank", "features"].iter().all(|name| cell.typed.get(name).is_none()) {
            return Ok(Law::Plain);
        }
        if let Some(typed) = cell.peek("bias").number() {
            let actual = tidy(Bias::near(typed).value());
            cell.show_actual("bias_actual", (actual != typed).then_some(actual));
        }
        cell.take_all(&["bias", "blank", "features"]);
        let law = Law::of(&cell.params());
        match law.param() {
            Some(name) if !qualities.are_trivial() => Err(Invalid::new(
                name,
                format!("patterns with `{name}` have no examples; remove `M`, `r` and `rho`"),
            )),
            _ => Ok(law),
        }
    }

    pub fn of(params: &Params) -> Law {
        match (params.own_number("bias"), params.own_number("blank"), params.own_number("features")) {
            (Some(bias), ..) => Law::Biased(Bias::near(bias)),
            (_, Some(share), _) => Law::Blank(share),
            (.., Some(count)) => Law::Features(count as usize),
            (None, None, None) => Law::Plain,
        }
    }

    /// The parameter that chooses it.
    fn param(self) -> Option<Name> {
        match self {
            Law::Plain => None,
            Law::Biased(_) => Some("bias"),
            Law::Blank(_) => Some("blank"),
            Law::Features(_) => Some("features"),
        }
    }

    /// Why there is no built-in theory, if there is none.
    pub fn without_theory(self) -> Option<String> {
        let name = self.param()?;
        Some(format!(
            "the dataset sets `{name}`, which the built-in theory leaves out; simulate it, or write its `equations`"
        ))
    }

    pub fn patterns(self, count: usize, examples: usize) -> PatternSet {
        let signs = PatternSet::of_signs(count);
        match self {
            Law::Plain => PatternSet {
                examples: Some(ExampleSet { count: examples, held_out: None, are_learnt: false }),
                ..signs
            },
            Law::Biased(bias) => {
                PatternSet { largest_entry: bias.largest_entry(), are_signs: false, ..signs }
            }
            Law::Blank(_) => PatternSet { are_signs: false, has_zeros: true, ..signs },
            Law::Features(features) => PatternSet { features: Some(features), ..signs },
        }
    }
}

/// Returns whether the layers share their archetypes.
pub fn resolve_shared(cell: &mut Resolver, sizes: &Sizes) -> Result<bool, Invalid> {
    let is_shared =
        sizes.ratios.len() > 1 && cell.typed.get("shared").is_some() && cell.peek("shared") == true.into();
    if is_shared && sizes.ratios.iter().any(|&ratio| ratio != 1.0) {
        return Err(Invalid::new(
            "shared",
            "layers that share their archetypes must be of one size; give only `N`",
        ));
    }
    cell.set("shared", is_shared.then_some(true));
    Ok(is_shared)
}

pub fn is_shared(params: &Params) -> bool {
    params.own.get("shared").is_some()
}
