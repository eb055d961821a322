//! Drafts become points, with their keys and their table's columns.

use std::collections::BTreeSet;
use std::sync::Arc;

use hebbflow_api::errors::Source;
use hebbflow_api::{Name, Record, Role, Type, Value};
use hebbflow_pipeline::Problem;
use hebbflow_store::Key;
use rustc_hash::FxHashMap;

use super::{Draft, Expansion};
use crate::sweep::point::{Group, Point, Points, member_role, role_of_given_axis};

impl Expansion<'_> {
    /// Gives each draft that lacks it its key. `group` supplies the rows that it reads, if it reads rows.
    pub fn finish(mut self, mut group: impl FnMut(usize, &Draft) -> Option<Group>) -> Points {
        couple(&mut self.drafts);
        let reads = self.stage.kind.about.reads;
        self.points.list.reserve(self.drafts.len());
        for (index, draft) in std::mem::take(&mut self.drafts).into_iter().enumerate() {
            self.points.list.push(if self.waits_for_key(draft.coupled) {
                let group = group(index, &draft).map(Arc::new);
                Arc::new(Point { group, ..Arc::unwrap_or_clone(draft.point) }.keyed(self.kind_key, reads))
            } else {
                draft.point
            });
        }
        self.add_columns();
        self.points
    }

    /// Fails if a parameter varies along the axis that couples the cells, and so would cut their ladder into pieces.
    pub fn check_ladders(&self) -> Result<(), Problem> {
        let mut firsts = FxHashMap::<Key, &Point>::default();
        for draft in &self.drafts {
            let (Some(coupled), point) = (draft.coupled, &*draft.point) else { continue };
            let is_coupled = |name: Name| self.stage.param(name).is_some_and(|param| param.family == coupled);
            let elsewhere: Record =
                point.axes.0.iter().filter(|(name, _)| !is_coupled(name)).cloned().collect();
            let first = *firsts
                .entry(Key::default().cell(&elsewhere, point.seed, point.parent_key()))
                .or_insert(point);
            let differs = |(own, other): (&Point, &Point)| {
                uncoupled(own, coupled)
                    .find(|(name, value)| other.params.own.get(name) != Some(value))
                    .map(|field| field.0)
            };
            if let Some(name) = differs((point, first)).or(differs((first, point))) {
                let name = name.trim_start_matches('_');
                return Err(self.stage.span_of(name).problem(format!(
                    "the cells along `{coupled}` run together, so `{name}` cannot vary along it; give them all one value"
                )));
            }
        }
        Ok(())
    }

    /// The stage's own follow its input's, in the kind's order, and take the place of any with their names.
    fn add_columns(&mut self) {
        let params = &self.stage.params;
        let position = |name: &str| {
            params.iter().position(|param| {
                param.name == name.trim_end_matches("_actual")
                    || matches!(param.kind, Type::Axis(axis) if axis == name)
            })
        };
        self.names.retain(|name| !name.starts_with('_'));
        self.names.sort_by_key(|&name| (name == self.label, position(name).unwrap_or(params.len()), name));
        let (inherited, outputs) = (self.input.axis_names(), &self.points.facts.outputs);
        self.names.retain(|name| !inherited.contains(name));
        let seeds = self.seed_axes();
        let role = |name: Name| match (
            self.points.facts.role(name),
            position(name).map(|index| &params[index].kind),
        ) {
            (Some(role), _) if role.is_parameter() => role,
            _ if seeds.contains(&name) => Role::Member(Source::Seed),
            (_, Some(Type::Axis(axis))) => member_role(axis).filter(|_| *axis == name).unwrap_or(Role::Count),
            // A sweep that chooses files or reaches a script means what a column of its name would.
            (_, kind) => role_of_given_axis(name)
                .filter(|_| self.points.axes.iter().any(|axis| *axis == [name]))
                .unwrap_or(if kind.is_some_and(Type::is_whole) { Role::Count } else { Role::Parameter }),
        };
        self.points.columns.retain(|(name, _)| !self.names.contains(name));
        self.points.columns.extend(self.names.iter().map(|&name| (name, role(name))));
        let axes = self.points.axis_names();
        self.points.columns.retain(|(name, _)| !outputs.contains(name) || axes.contains(name));
    }

    /// The axes along which only the seed changes: `seed` itself, or a sweep of `[params]` that nothing else reads.
    fn seed_axes(&self) -> Vec<Name> {
        let (seeds, others): (Vec<_>, Vec<_>) =
            self.stage.all_variables().partition(|variable| variable.name == "seed");
        let read_by_others =
            self.pipeline.globals.needed_by(others.iter().flat_map(|other| other.mentions()));
        let globals = self.pipeline.globals.needed_by(seeds.iter().flat_map(|seed| seed.mentions()));
        let mut names: Vec<_> = globals.into_iter().chain(seeds).map(|variable| variable.name).collect();
        names.retain(|name| read_by_others.iter().all(|other| other.name != *name));
        let is_of_seeds =
            |axis: &&Vec<Name>| axis.iter().all(|name| names.contains(name) || *name == self.label);
        self.points
            .axes
            .iter()
            .filter(is_of_seeds)
            .flatten()
            .copied()
            .filter(|name| names.contains(name))
            .collect()
    }
}

/// A draft's parameters, apart from the one that it is coupled along.
fn uncoupled(point: &Point, coupled: Name) -> impl Iterator<Item = &(Name, Value)> {
    point.params.own.0.iter().filter(move |(name, _)| *name != coupled)
}

/// Puts the whole axis into the parameters of cells that are coupled along it, and gives each ladder a bundle.
fn couple(drafts: &mut [Draft]) {
    let mut ladders = FxHashMap::<Key, Vec<(&mut Point, Name)>>::default();
    for draft in drafts {
        let Some(coupled) = draft.coupled else { continue };
        let point = Arc::make_mut(&mut draft.point);
        let others: Record = uncoupled(point, coupled).cloned().collect();
        let bundle = Key::default().cell(&others, point.seed, point.parent_key());
        ladders.entry(bundle).or_default().push((point, coupled));
    }
    for (bundle, points) in ladders {
        let rungs: BTreeSet<_> =
            points.iter().filter_map(|(point, coupled)| point.params.own.get(coupled).cloned()).collect();
        let ladder = Value::from(Vec::from_iter(rungs));
        for (point, _) in points {
            point.bundle = Some(bundle);
            Arc::make_mut(&mut point.params).own.set("_ladder", ladder.clone());
        }
    }
}
