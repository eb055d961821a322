use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use hebbflow_api::{
    About, Array, Cell, Cost, Interval, Invalid, Model, Output, Param, Params, Reads, Resolver, Result,
    Stage, Type, Value, code,
};
use hebbflow_physics::{Couplings, Dataset, System, Units, learn, relearn};

use crate::network;
use crate::sample::{self, Data, Sample};

pub struct Coupling;

impl Stage for Coupling {
    fn about(&self) -> About {
        let link = Type::Fields(vec![
            Param::new("from", Type::count(0, 1e6), "σ's pattern").required(),
            Param::new("to", Type::count(0, 1e6), "τ's pattern").required(),
            Param::new("weight", Type::Real(Interval::closed(-1e3, 1e3)), "kept to six decimals")
                .default(1.0),
        ]);
        About {
            name: "coupling",
            summary: "Hebbian couplings, learnt from a dataset.",
            reads: Reads::Model(&["dataset"]),
            makes: Some("coupling"),
            params: vec![
                Param::new("rule", Type::Choice(&["storage", "supervised", "unsupervised"]), "storage (from the archetypes), supervised (from their mean examples) or unsupervised (from every example)").required(),
                Param::new("links", Type::list_of(link), "sets entries of G, which joins the patterns of two layers and starts as the identity").default(Vec::new()),
                Param::new("dreaming", Type::Real(Interval::closed(0.0, 1e12)), "t in J = Xᵀ(1+t)(I + tC)⁻¹X/N, which leads from Hebb's rule to the pseudo-inverse; for one layer, and not the unsupervised rule").default(0.0),
            ],
            columns: &[],
            code: code!(),
        }
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        if cell.take("rule").text() == Some("unsupervised") && cell.upstream.get("M").is_none() {
            return Err(Invalid::new(
                "rule",
                "the unsupervised rule has no big-data limit; give the dataset `M`",
            ));
        }
        if network::layers(cell.upstream) == 2 {
            resolve_links(cell)?;
        }
        resolve_dreaming(cell)?;
        if network::require_finite(cell.upstream).is_ok() {
            sample::plan(&cell.params()).map_err(|cause| Invalid::new("rule", cause.to_string()))?;
        }
        Ok(())
    }

    fn compute(&self, _: &Cell) -> Result<Output> {
        Ok(Output::default())
    }

    fn cost(&self, params: &Params) -> Cost {
        let (seconds, bytes) = sample::plan(params).map(|plan| plan.cost()).unwrap_or_default();
        Cost { seconds: seconds + 3e-5, bytes }
    }

    fn build(&self, cell: &Cell, stored: Option<&[Array]>) -> Result<Arc<dyn Model>> {
        let data = &cell.model::<Data>()?.0;
        let couplings = sample::couplings(stored, || Ok(learn(data, &sample::plan(cell.params)?)))?;
        Ok(model(couplings, data, cell))
    }

    fn build_from(&self, cell: &Cell, earlier: &dyn Model) -> Option<Arc<dyn Model>> {
        let (Data(data), Sample(earlier)) = (cell.model().ok()?, (earlier as &dyn Any).downcast_ref()?);
        Some(model(relearn(data, &sample::plan(cell.params).ok()?, earlier)?, data, cell))
    }
}

fn model(couplings: Couplings, data: &Arc<Dataset>, cell: &Cell) -> Arc<dyn Model> {
    let memory = Some((Arc::clone(data), network::rule(cell.params)));
    Arc::new(Sample(System { couplings, units: Units::Ising, memory }))
}

fn resolve_dreaming(cell: &mut Resolver) -> Result<(), Invalid> {
    let time = cell.peek("dreaming").number().filter(|&time| time > 0.0);
    cell.set("dreaming", time);
    let obstacle = match time {
        Some(_) if network::layers(cell.upstream) == 2 => "only one-layer networks dream",
        Some(_) if cell.peek("rule").text() == Some("unsupervised") => {
            "the unsupervised rule has no dreaming"
        }
        _ => return Ok(()),
    };
    Err(Invalid::new(
        "dreaming",
        format!("{obstacle}; remove `dreaming`, or leave these cells out with `where`"),
    ))
}

/// Hashes the links that change G, in one order.
fn resolve_links(cell: &mut Resolver) -> Result<(), Invalid> {
    let mut entries = BTreeMap::new();
    for link in cell.peek("links").items() {
        let [from, to, weight] =
            ["from", "to", "weight"].map(|name| link.field(name).and_then(Value::number).unwrap_or(0.0));
        if let Some(patterns) = cell.upstream.optional("K").filter(|&patterns| from.max(to) >= patterns) {
            return Err(Invalid::new(
                "links",
                format!(
                    "there is no pattern {}: with K = {patterns} they run from 0 to {}",
                    from.max(to),
                    patterns - 1.0
                ),
            ));
        } else if entries
            .insert([from as u64, to as u64], (weight != f64::from(from == to)).then(|| link.clone()))
            .is_some()
        {
            return Err(Invalid::new(
                "links",
                format!("the link from {from} to {to} is set twice; keep one"),
            ));
        }
    }
    let changes: Vec<_> = entries.into_values().flatten().collect();
    cell.set("links", (!changes.is_empty()).then_some(changes));
    Ok(())
}
