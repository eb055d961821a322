mod dilution;
mod links;
mod strengths;

use std::any::Any;
use std::sync::Arc;

use hebbflow_api::{
    About, Array, Cell, Cost, Interval, Invalid, Model, Needs, Output, Param, Params, Reads, Resolver,
    Result, Stage, Type, anyhow, code,
};
use hebbflow_model::{Ability, Description, Layer, Network, Rule, Theory};
use hebbflow_physics::hebbian::{Dilution, Learning, Unbuilt, learn, learn_as_factors, relearn};
use hebbflow_physics::{Couplings, Dataset};

use crate::sample::{Data, Sample, Stepped, stored_couplings};

pub struct Coupling;

impl Stage for Coupling {
    fn about(&self) -> About {
        let rule = Param::new(
            "rule",
            Type::Choice(&Rule::NAMES),
            "storage (from the archetypes), supervised (from their mean examples) or unsupervised (from every example)",
        );
        let dreaming = Param::new(
            "dreaming",
            Type::Real(Interval::closed(0.0, 1e12)),
            "t in J = Xᵀ(1+t)(I + tC)⁻¹X/N, which leads from Hebb's rule to the pseudo-inverse; for one layer, and not the unsupervised rule",
        );
        About {
            name: "coupling",
            summary: "Hebbian couplings, learnt from a dataset.",
            reads: Reads::Model(&["dataset"]),
            makes: Some("coupling"),
            params: [
                vec![rule.required()],
                strengths::params(),
                vec![links::param(), dreaming.default(0.0)],
                dilution::params(),
            ]
            .concat(),
            columns: &[],
            code: code!(),
        }
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        let data = cell.input_model()?;
        let rule = resolve_rule(cell, data)?;
        strengths::resolve(cell, data.layers)?;
        links::resolve(cell, data)?;
        resolve_dreaming(cell, data, rule)?;
        dilution::resolve(cell)?;

        let params = cell.params();
        let mut description = with_theory(Description::on_patterns_of(data), data, &params, rule);
        if description.has(Ability::Samples) {
            let learning = learning(&params).map_err(Invalid::at("input"))?;
            learning.check_sums().map_err(|cause| Invalid::new("rule", cause))?;
            let dilution = dilution::of(&params);
            if let Some(dilution) = dilution {
                dilution.check(&learning).map_err(|cause| Invalid::new("dilution", cause))?;
            }
            description = with_samples(description, &learning, dilution);
        }
        cell.declare(description);
        cell.allow_blocks();
        Ok(())
    }

    fn compute(&self, _: &Cell) -> Result<Output> {
        Ok(Output::default())
    }

    fn cost(&self, params: &Params) -> Cost {
        let (seconds, bytes) = match (learning(params), dilution::of(params)) {
            (Ok(learning), Some(dilution)) => dilution.cost(&learning),
            (Ok(learning), None) => learning.cost(),
            (Err(_), _) => (0.0, 0.0),
        };
        Cost { seconds: seconds + 3e-6, bytes }
    }

    fn build(&self, cell: &Cell, stored: Option<&[Array]>) -> Result<Arc<dyn Model>> {
        let Data(data) = cell.model()?;
        Ok(Arc::new(Sample::new(stored_couplings(stored, || learnt(cell, data))?, Some(data))))
    }

    fn cost_of_lean(&self, params: &Params, needs: Needs) -> Option<Cost> {
        if dilution::of(params).is_some() || (needs.steps.is_none() && !needs.lacks_memory) {
            return None;
        }
        let learning = learning(params).ok()?;
        let unbuilt = needs.steps.and_then(|steps| learning.cost_of_steps(steps, needs.lacks_memory));
        let (seconds, bytes) =
            unbuilt.or_else(|| learning.cost_as_factors().filter(|_| needs.lacks_memory))?;
        Some(Cost { seconds, bytes })
    }

    fn build_lean(&self, cell: &Cell, needs: Needs) -> Result<Arc<dyn Model>> {
        let Data(data) = cell.model()?;
        let is_whole = dilution::of(cell.params).is_none();
        if is_whole
            && needs.steps.is_some()
            && let Some(unbuilt) = Unbuilt::new(data, learning(cell.params)?)
        {
            return Ok(Arc::new(Stepped(unbuilt)));
        }
        if is_whole
            && needs.lacks_memory
            && let Some(couplings) = learn_as_factors(data, &learning(cell.params)?)
        {
            return Ok(Arc::new(Sample::new(couplings, Some(data))));
        }
        self.build(cell, None)
    }

    fn build_from(&self, cell: &Cell, earlier: &dyn Model) -> Option<Arc<dyn Model>> {
        if dilution::of(cell.params).is_some() {
            return None;
        }
        let Data(data) = cell.model().ok()?;
        let Sample(earlier) = (earlier as &dyn Any).downcast_ref()?;
        let couplings = relearn(data, &learning(cell.params).ok()?, earlier)?;
        Some(Arc::new(Sample::new(couplings, Some(data))))
    }
}

fn learnt(cell: &Cell, data: &Dataset) -> Result<Couplings> {
    let learning = learning(cell.params)?;
    match dilution::of(cell.params) {
        Some(dilution) => dilution.learn(data, &learning, cell.origin()).map_err(|cause| anyhow!(cause)),
        None => learn(data, &learning).map_err(|cause| anyhow!(cause)),
    }
}

fn rule(params: &Params) -> Result<Rule> {
    Rule::named(params.text("rule")).ok_or_else(|| anyhow!("the coupling has no rule"))
}

fn learning(params: &Params) -> Result<Learning> {
    let model = params.model()?;
    let patterns = model.patterns.clone().ok_or_else(|| anyhow!("the dataset declares no patterns"))?;
    let pairs =
        Layer::pairs(model.layers).map(|(a, b)| (a, b, strengths::between(params, model.layers, a, b)));
    Ok(Learning {
        sizes: model.sizes.clone(),
        rule: rule(params)?,
        strengths: pairs.filter(|&(.., strength)| strength != 0.0).collect(),
        links: links::of(params, patterns.count),
        dreaming: params.own_number("dreaming").unwrap_or(0.0),
        patterns,
    })
}

fn resolve_rule(cell: &mut Resolver, data: &Description) -> Result<Rule, Invalid> {
    let rule = cell.take("rule").text().and_then(Rule::named);
    let rule = rule.ok_or_else(|| Invalid::new("rule", "the coupling has no rule"))?;
    let is_big_data = matches!(data.theory, Some(Theory::Hebbian(Network { examples: None, .. })));
    let has_no_examples = data.patterns.as_ref().is_some_and(|patterns| patterns.examples.is_none());
    match rule {
        Rule::Unsupervised if is_big_data => {
            Err(Invalid::new("rule", "the unsupervised rule has no big-data limit; give the dataset `M`"))
        }
        Rule::Supervised | Rule::Unsupervised if has_no_examples => Err(Invalid::new(
            "rule",
            "this rule learns from examples, and the dataset has none; use \"storage\"",
        )),
        _ => Ok(rule),
    }
}

fn resolve_dreaming(cell: &mut Resolver, data: &Description, rule: Rule) -> Result<(), Invalid> {
    let time = cell.peek("dreaming").number().filter(|&time| time > 0.0);
    cell.set("dreaming", time);
    let obstacle = match time {
        Some(_) if data.layers > 1 => "only one-layer networks dream",
        Some(_) if rule == Rule::Unsupervised => "the unsupervised rule has no dreaming",
        Some(_) if cell.resolved.hashed.get("links").is_some() => "linked patterns have no dreaming",
        _ => return Ok(()),
    };
    Err(Invalid::new(
        "dreaming",
        format!("{obstacle}; remove `dreaming`, or leave these cells out with `where`"),
    ))
}

/// The dataset's theory under this rule and these strengths, unless the couplings go beyond it.
fn with_theory(mut model: Description, data: &Description, params: &Params, rule: Rule) -> Description {
    if let Some(name) =
        ["links", "dreaming", "dilution"].into_iter().find(|name| params.own.get(name).is_some())
    {
        let reason = format!("the model sets `{name}`, which this theory leaves out; simulate it instead");
        return model.without(Ability::Theory, reason);
    }
    if let Some(Theory::Hebbian(network)) = &data.theory {
        let strengths = strengths::matrix(params, data.layers);
        model.theory = Some(Theory::Hebbian(Network { rule, strengths, ..network.clone() }));
    }
    model
}

/// Adds what simulations need to know.
fn with_samples(mut model: Description, learning: &Learning, dilution: Option<Dilution>) -> Description {
    model.effort = dilution.map_or_else(|| learning.effort(), |dilution| dilution.effort(learning));
    model.is_pairwise = true;
    model.independent_layers = learning.independent_layers();
    if let Some(examples) = model.patterns.as_mut().and_then(|patterns| patterns.examples.as_mut()) {
        examples.are_learnt = learning.rule != Rule::Storage;
    }
    let cause = if !learning.is_symmetric() {
        "`links` that run one way make"
    } else if dilution.is_some_and(|dilution| !dilution.is_symmetric) {
        "`symmetric = false` makes"
    } else {
        return model;
    };
    model.without(
        Ability::Energy,
        format!("{cause} couplings that are not symmetric, and so have no energy; follow them with `mc`, without tempering"),
    )
}
