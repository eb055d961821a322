//! Rounds of probes: a stage asks its input for a few values of a search axis, looks, and asks again.

use std::sync::Arc;

use anyhow::Result;
use hebbflow_api::{Cell, Column, Name, Params, Role, Stop, Table, Value};
use rustc_hash::FxHashMap;

use super::Planner;
use crate::sweep::demand::{Demand, Probes, Slot};
use crate::sweep::expand::Expansion;
use crate::sweep::point::{Group, Points};
use crate::table::group::{self, Grouping};
use crate::table::nulls::is_provisional;

/// All the searches of one stage, which advance in step.
pub struct Searches {
    probes: Arc<Probes>,
    /// The id of the first round's probes, which asked for one value in every group.
    pub first_id: usize,
    /// That round's rows.
    first: Option<Grouping>,
    pub seekers: Vec<Seeker>,
    /// The parameters seen to change with the probe.
    varying: Vec<Name>,
    pub noisy: bool,
}

/// One cell's search. It sees its own probes and no other's.
pub struct Seeker {
    group: usize,
    params: Params,
    columns: Vec<Name>,
    asked: Vec<f64>,
    seen: Option<Table>,
    pub is_provisional: bool,
    has_failures: bool,
}

impl Planner<'_> {
    fn new_probes(&mut self, axis: Name, group_axes: Vec<Name>, wanted: Vec<(Vec<Value>, f64)>) -> Probes {
        self.probes_made += 1;
        Probes { id: self.probes_made, axis, is_first: false, group_axes, wanted }
    }

    pub fn search(&mut self, slot: &Slot, demand: &Demand) -> Result<Option<Arc<Points>>> {
        let Some((axis, search)) = self.layouts[slot.0].drives else { return Ok(None) };
        let mut searches = match self.memo.searches.remove(slot) {
            Some(searches) => searches,
            None => {
                let first = self.pipeline.stages[slot.0].kind.stage.first_probe(&search);
                let probes = Arc::new(Probes {
                    is_first: true,
                    ..self.new_probes(axis, Vec::new(), vec![(Vec::new(), first)])
                });
                Searches {
                    first_id: probes.id,
                    probes,
                    first: None,
                    seekers: Vec::new(),
                    varying: Vec::new(),
                    noisy: false,
                }
            }
        };
        let points = self.advance(slot.0, demand, &mut searches);
        self.memo.searches.insert(slot.clone(), searches);
        points
    }

    fn advance(
        &mut self,
        index: usize,
        demand: &Demand,
        searches: &mut Searches,
    ) -> Result<Option<Arc<Points>>> {
        let pipeline = self.pipeline;
        let stage = &self.pipeline.stages[index];
        let (Some(cases), Some((axis, search))) = (self.cases(index)?, self.layouts[index].drives) else {
            return Ok(None);
        };
        let never = Stop::default();
        while !searches.probes.wanted.is_empty() {
            let wider = [&demand[..], &[Arc::clone(&searches.probes)]].concat();
            let Some(grouping) = self.grouping(index, &wider)? else { return Ok(None) };
            if searches.first.is_none() {
                let parents = grouping.parents(pipeline, stage);
                let columns = group::readable(&grouping.table);
                let drafts =
                    Expansion::run(pipeline, index, &cases, &parents, Some(&columns), demand, self.room)?
                        .drafts;
                searches.noisy = grouping.table.is_noisy();
                searches.seekers.extend(drafts.into_iter().map(|draft| Seeker {
                    group: draft.point.parent.as_ref().map_or(0, |parent| parent.stage),
                    columns: group::columns_read(&grouping.table, &draft.asked),
                    params: Params::clone(&draft.point.params),
                    asked: searches.probes.wanted.iter().map(|(_, probe)| *probe).collect(),
                    seen: None,
                    is_provisional: false,
                    has_failures: false,
                }));
            }
            searches.absorb(&grouping, axis);
            let first = searches.first.get_or_insert(grouping);
            let mut wanted = Vec::new();
            for seeker in &mut searches.seekers {
                let cell = Cell {
                    checkpoint: None,
                    stop: &never,
                    run: &pipeline.run,
                    memo: None,
                    params: &seeker.params,
                    seed: 0,
                    sample: 0,
                    model: None,
                    rows: seeker.seen.as_ref(),
                    search: Some(search),
                };
                let is_over = seeker.asked.is_empty() || seeker.is_provisional;
                seeker.asked = if is_over { Vec::new() } else { stage.kind.stage.probes(&search, &cell)? };
                wanted.extend(seeker.asked.iter().map(|&probe| (first.coordinates(seeker.group), probe)));
            }
            searches.probes = Arc::new(self.new_probes(axis, first.names.clone(), wanted));
        }

        let Some(first) = &mut searches.first else { return Ok(Some(Arc::default())) };
        first.varying.append(&mut searches.varying);
        let parents = first.parents(pipeline, stage);
        let columns = group::readable(&first.table);
        let expansion = Expansion::run(pipeline, index, &cases, &parents, Some(&columns), demand, self.room)?;
        let group = |index: usize, _: &_| {
            let seeker = searches.seekers.get_mut(index)?;
            let heads = vec![first.first_row(seeker.group)];
            let source = Arc::clone(&first.table);
            Some(Group {
                emptied: Vec::new(),
                spoiled: Vec::from_iter(seeker.has_failures.then_some(0)),
                rows: seeker.seen.take()?,
                heads,
                source,
                search: Some(search),
                is_provisional: seeker.is_provisional,
            })
        };
        Ok(Some(Arc::new(expansion.finish(group))))
    }
}

impl Searches {
    pub fn groups(&self) -> usize {
        self.first.as_ref().map_or(1, |first| first.group_count().max(1))
    }

    /// Hands each seeker the rows that it asked for. A probe that a `where` has left out is null.
    fn absorb(&mut self, grouping: &Grouping, axis: Name) {
        let first = self.first.as_ref().unwrap_or(grouping);
        let table = &grouping.table;
        let places: FxHashMap<_, _> =
            (0..grouping.group_count()).map(|group| (grouping.coordinates(group), group)).collect();
        let probe_at =
            |point: usize| table.value(axis, table.point(point).start).and_then(|probe| probe.number());
        for seeker in self.seekers.iter_mut().filter(|seeker| !seeker.asked.is_empty()) {
            let group = places.get(&first.coordinates(seeker.group));
            let was_asked =
                |&point: &usize| probe_at(point).is_some_and(|probe| seeker.asked.contains(&probe));
            let points: Vec<_> =
                group.iter().flat_map(|&&group| grouping.points(group)).filter(was_asked).collect();
            for column in table.columns.iter().filter(|column| column.role.is_parameter()) {
                let at_first =
                    first.table.value(column.name, first.first_row(seeker.group)).unwrap_or_default();
                if points.iter().any(|&point| column.values.get(table.point(point).start) != at_first)
                    && !self.varying.contains(&column.name)
                {
                    self.varying.push(column.name);
                }
            }
            seeker.is_provisional |=
                is_provisional(table, points.iter().flat_map(|&point| table.point(point)));
            seeker.has_failures |= grouping.has_failures(&points);
            let rows = table.extract(&points, &seeker.columns);
            let seen = match &mut seeker.seen {
                Some(seen) => {
                    seen.append(&rows);
                    seen
                }
                none => none.insert(rows),
            };
            let is_left_out = |probe: &f64| points.iter().all(|&point| probe_at(point) != Some(*probe));
            let left_out: Vec<_> = seeker.asked.iter().copied().filter(is_left_out).collect();
            if let count @ 1.. = left_out.len() {
                seen.append(&Table::new(
                    Vec::new(),
                    vec![Column::exact(axis, Role::Parameter, left_out.into())],
                    count,
                ));
            }
        }
    }
}
