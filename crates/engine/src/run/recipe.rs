//! What a stage's table was made from, in a form that needs no cache. A results folder keeps it, and so knows
//! whether a table that a partial run did not reach is still right.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use hebbflow_api::{File, Value};
use hebbflow_store::Key;

use crate::check::session::Session;
use crate::plan::planner::Planner;
use crate::sweep::demand::Demand;
use crate::sweep::distinct::Distinct;

/// What a stage itself adds to its table and to those below.
pub struct Ingredients {
    hash: Key,
    pub files: Vec<Arc<File>>,
}

fn add_files(value: &Value, files: &mut Vec<Arc<File>>) {
    match value {
        Value::File(file) => files.push(Arc::clone(file)),
        Value::Unkeyed(value) => add_files(value, files),
        Value::List(items) => items.iter().for_each(|item| add_files(item, files)),
        _ => value.fields().iter().for_each(|(_, field)| add_files(field, files)),
    }
}

impl Planner<'_> {
    /// Its code, its settings as typed, and what `resolve` makes of them, which the code's fingerprint leaves out.
    pub fn ingredients(&mut self, session: &Session, stage: usize) -> Ingredients {
        // The planner's points follow the searches, and so the cache.
        let points = match &session.surveyed.tried[stage] {
            Some(tried) => Arc::clone(tried),
            None => self.points(stage, &Demand::new()).ok().flatten().unwrap_or_default(),
        };
        let mut hashed = Distinct::default();
        points.list.iter().for_each(|point| hashed.add_params(point, &point.params));
        let hashed = hashed.finish();

        let mut bytes = self.layouts[stage].kind_key.0.to_vec();
        let contents = &self.pipeline.contents;
        let settings = self.pipeline.settings_of(&self.pipeline.stages[stage]);
        for value in [contents.field("seed"), contents.field("params"), settings] {
            value.unwrap_or(&Value::Null).encode(&mut bytes);
        }
        hashed.values().for_each(|taken| taken.encode(&mut bytes));
        for point in &points.list {
            point.encode_declared(&mut bytes);
        }
        let mut files = Vec::new();
        hashed.values().flat_map(|taken| &taken.others).for_each(|value| add_files(value, &mut files));
        Ingredients { hash: Key::of_bytes(&bytes), files }
    }
}

impl Session {
    /// Of the ingredients of every stage that this one needs.
    pub(crate) fn recipe(&self, stage: usize, ingredients: &[Ingredients]) -> Result<Key> {
        let needed = self.needed(&[self.pipeline.stages[stage].name.to_owned()])?;
        let own = ingredients.iter().zip(needed).filter(|(_, is_needed)| *is_needed);
        let mut hashes: Vec<_> = own.map(|(ingredients, _)| ingredients.hash.0).collect();
        hashes.sort_unstable();
        Ok(Key::of_bytes(hashes.as_flattened()))
    }

    /// The parameters in a stage's table that a run chooses by itself, as it does an automatic burn-in.
    pub fn chosen_parameters(&self, stage: usize) -> BTreeSet<&'static str> {
        let mut chosen = BTreeSet::new();
        // A stage comes after its inputs, so none is met twice.
        let mut open = BTreeSet::from([stage]);
        while let Some(stage) = open.pop_last() {
            let points = self.surveyed.tried[stage].iter().flat_map(|points| &points.list);
            chosen.extend(points.filter_map(|point| Some(point.escalation.as_ref()?.param)));
            open.extend(self.pipeline.stages[stage].inputs.iter().map(|input| input.value));
        }
        chosen
    }

    /// The axes whose values searches pick in a stage's table.
    pub fn searched_axes(&self, stage: usize) -> Vec<&'static str> {
        self.layouts[stage].searches.iter().map(|search| search.0).collect()
    }
}
