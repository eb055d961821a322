//! Why a stage has cells to compute, from what it was when it last ran.

use std::collections::{BTreeMap, BTreeSet};

use hebbflow_api::{Name, Reads, Value};
use hebbflow_pipeline::{Pipeline, StageSpec};
use hebbflow_store::{Key, StageHistory};

use crate::sweep::distinct::{Distinct, Taken};
use crate::sweep::layout::Layout;
use crate::sweep::point::Points;

/// Beyond this many values, only a digest of them is remembered.
const MOST_VALUES: usize = 1000;

/// It reads the same records that the keys are made from, so the two cannot drift apart.
pub fn describe(pipeline: &Pipeline, index: usize, layout: &Layout, points: &Points) -> StageHistory {
    let stage = &pipeline.stages[index];
    // A model enters a key by its own, and so does the code that builds it.
    let model_read = |stage: &&StageSpec| {
        let reads_model = matches!(stage.kind.about.reads, Reads::Model(_));
        stage.inputs.first().filter(|_| reads_model).map(|input| &pipeline.stages[input.value])
    };
    let mut code = BTreeMap::<String, String>::new();
    for stage in std::iter::successors(Some(stage), model_read) {
        // Two kinds reach different items of one part.
        for &(part, hash) in &stage.kind.about.code.0 {
            code.entry(part.to_owned()).or_default().push_str(hash);
        }
    }
    let mut values = hashed_values(points);
    for (axis, search, _) in &layout.searches {
        if let Some(probes) = values.get_mut(axis) {
            let search = format!("a search from {} to {}", search.low, search.high);
            *probes = Taken { others: vec![search.as_str().into()], ..Default::default() };
        }
    }
    StageHistory {
        kind: stage.kind.about.name.to_owned(),
        inputs: stage.needs().map(|input| pipeline.stages[input.value].name.to_owned()).collect(),
        code,
        failures: 0,
        values: values
            .into_iter()
            .map(|(name, values)| (name.trim_start_matches('_').to_owned(), listed(&values)))
            .collect(),
    }
}

/// Of the points' parameters and those upstream, with their seeds and their numbers of samples.
fn hashed_values(points: &Points) -> BTreeMap<Name, Taken> {
    let mut values = Distinct::default();
    let mut by_sample = BTreeSet::new();
    for point in &points.list {
        point.params_chain().for_each(|params| values.add_params(point, params));
        if point.uses_seed || point.samples.is_some() {
            for model in point.lineage().filter(|model| model.uses_seed) {
                values.add("seed", &(model.seed as f64).into());
            }
        }
        if let Some(samples) = &point.samples {
            values.add("samples", &samples.len().into());
        }
        by_sample.extend(point.listed_by_sample());
    }
    let mut values = values.finish();
    for (_, lists) in values.iter_mut().filter(|(name, _)| by_sample.contains(*name)) {
        let items: BTreeSet<_> = lists.others.iter().flat_map(Value::items).map(abridged).collect();
        *lists = Taken { others: items.into_iter().collect(), ..Default::default() };
    }
    values
}

fn listed(taken: &Taken) -> Vec<String> {
    if taken.count() <= MOST_VALUES {
        return taken.values().iter().map(Value::to_string).collect();
    }
    let mut bytes = Vec::new();
    taken.encode(&mut bytes);
    vec![format!("{} values ({:.8})", taken.count(), Key::of_bytes(&bytes).to_string())]
}

/// Enough of a model's hash to tell it from another.
fn abridged(content: &Value) -> Value {
    content.text().map_or(content.clone(), |hash| format!("{hash:.8}").as_str().into())
}

fn few(values: &[&String]) -> String {
    let shown: Vec<_> = values.iter().take(4).map(|value| value.as_str()).collect();
    if values.len() > 4 {
        format!("{} and {} more", shown.join(", "), values.len() - 4)
    } else {
        shown.join(", ")
    }
}

/// What changed in the stage and in the models that it reads.
pub fn changes(before: Option<&StageHistory>, now: &StageHistory) -> Vec<String> {
    let Some(before) = before else { return vec!["new stage".to_owned()] };
    if before.kind != now.kind {
        return vec![format!("kind changed from {}", before.kind)];
    }
    let mut reasons = Vec::new();
    for (part, _) in now.code.iter().filter(|(part, hash)| before.code.get(*part) != Some(hash)) {
        let name = part.rsplit('/').next().unwrap_or(part);
        reasons.push(format!(
            "{} code changed",
            name.strip_suffix("ers").map_or(name.to_owned(), |stem| format!("{stem}er"))
        ));
    }
    for (name, values) in &now.values {
        let old = before.values.get(name).map_or(&[][..], Vec::as_slice);
        match (old, &values.iter().filter(|value| !old.contains(value)).collect::<Vec<_>>()[..]) {
            (_, []) => {}
            // Fewer samples are among the old ones.
            ([old], [new]) if name == "samples" && new.parse::<u32>().ok() < old.parse().ok() => {}
            ([], gained) => reasons.push(format!("{name} set to {}", few(gained))),
            ([old], [new]) if values.len() == 1 => {
                reasons.push(format!("{name} changed from {old} to {new}"))
            }
            (_, gained) => reasons.push(format!("{name} gained {}", few(gained))),
        }
    }
    let is_gone = |name: &&String| !now.values.is_empty() && !now.values.contains_key(*name);
    let dropped = before.values.keys().filter(is_gone);
    reasons.extend(dropped.map(|name| format!("{name} no longer applies")));
    reasons.extend((before.failures > 0).then(|| format!("{} failed last time", before.failures)));
    reasons
}
