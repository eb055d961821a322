//! Drafts become points, with their keys and their table's columns.

use std::sync::Arc;

use hebbflow_api::{Name, Params, Reads, Record, Role, Type, Value};
use hebbflow_store::Key;
use rustc_hash::FxHashMap;

use super::{Draft, Expansion};
use crate::point::{Group, Point, Points};

impl Expansion<'_> {
    /// Gives each draft its key. `group` supplies the rows that it reads, if it reads rows.
    pub fn finish(mut self, kind_key: Key, mut group: impl FnMut(usize, &Draft) -> Option<Group>) -> Points {
        let bundles = couple(&mut self.drafts);
        let reads = self.stage.kind.about.reads;
        self.points.list.reserve(self.drafts.len());
        for (index, (draft, bundle)) in std::mem::take(&mut self.drafts).into_iter().zip(bundles).enumerate()
        {
            let group = group(index, &draft).map(Box::new);
            let Draft { parent, resolved, axes, seed, samples } = draft;
            let uses_seed = resolved.uses_seed
                && group.as_ref().is_none_or(|group| group.rows.is_noisy() || reads != Reads::Rows);
            let parent_key = parent.as_ref().map(|parent| parent.key).unwrap_or_default();
            let upstream =
                parent.as_ref().filter(|_| group.is_none()).map(|parent| Arc::clone(&parent.params));
            let (mut own, mut shown) = (resolved.hashed, resolved.shown);
            own.0.shrink_to_fit();
            shown.0.shrink_to_fit();
            let params = Arc::new(Params { own, upstream });
            let (stage, key, sample_keys) = (self.index, Key::default(), Default::default());
            let point = Point {
                stage,
                parent,
                params,
                shown,
                axes,
                key,
                seed,
                uses_seed,
                samples,
                sample_keys,
                bundle,
                group,
            };
            self.points
                .list
                .push(Arc::new(Point { key: point.key_from(kind_key, reads, parent_key), ..point }));
        }
        self.add_columns();
        self.points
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
        let role = |name: Name| {
            if position(name).is_some_and(|index| params[index].kind.is_whole()) {
                Role::Count
            } else {
                Role::Parameter
            }
        };
        self.points.columns.retain(|(name, _)| !self.names.contains(name));
        self.points.columns.extend(self.names.iter().map(|&name| (name, role(name))));
        let axes = self.points.axis_names();
        self.points.columns.retain(|(name, _)| !outputs.contains(name) || axes.contains(name));
    }
}

impl Draft {
    pub fn values(&self, names: &[Name]) -> Vec<Value> {
        let own = |name: &str| {
            self.axes
                .get(name)
                .or_else(|| self.resolved.hashed.get(name))
                .or_else(|| self.resolved.shown.get(name))
        };
        names
            .iter()
            .map(|name| own(name).or_else(|| self.parent.as_ref()?.value(name)).cloned().unwrap_or_default())
            .collect()
    }

    /// What it shares with the others on its ladder, if it is on one.
    fn ladder(&self) -> Option<Key> {
        let coupled = self.resolved.coupled?;
        let others: Record =
            self.resolved.hashed.0.iter().filter(|(name, _)| *name != coupled).cloned().collect();
        Some(Key::default().cell(
            &others,
            self.seed,
            self.parent.as_ref().map(|parent| parent.key).unwrap_or_default(),
        ))
    }
}

/// Puts the whole axis into the key of cells that are coupled along it, and returns each draft's bundle.
fn couple(drafts: &mut [Draft]) -> Vec<Option<Key>> {
    let bundles: Vec<_> = drafts.iter().map(Draft::ladder).collect();
    let mut ladders = FxHashMap::<Key, std::collections::BTreeSet<Value>>::default();
    for (draft, bundle) in drafts.iter().zip(&bundles) {
        if let (Some(bundle), Some(name)) = (bundle, draft.resolved.coupled) {
            ladders.entry(*bundle).or_default().extend(draft.resolved.hashed.get(name).cloned());
        }
    }
    let ladders: FxHashMap<_, Value> =
        ladders.into_iter().map(|(bundle, rungs)| (bundle, Vec::from_iter(rungs).into())).collect();
    for (draft, bundle) in drafts.iter_mut().zip(&bundles) {
        bundle.iter().for_each(|bundle| draft.resolved.hashed.set("_ladder", ladders[bundle].clone()));
    }
    bundles
}
