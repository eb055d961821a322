//! One combination of values, handed to the kind and made a draft.

use std::ops::Range;
use std::sync::Arc;

use hebbflow_api::{Name, Params, Reads, Record, Resolved, Resolver, Type, Value, same_name};
use hebbflow_pipeline::Problem;

use super::blocks::{catch_up, inherited_block};
use super::{CaseSteps, Choice, Draft, Expansion, TypedParam};
use crate::sweep::point::{Asked, BySample, Head, Point};

/// In one stage, counting samples.
const MOST_CELLS: usize = 10_000_000;

impl Expansion<'_> {
    /// Whether `where` keeps the point, or `None` if that depends on what the kind makes of it.
    fn passes(
        &self,
        parent: Option<&Point>,
        choice: &Choice,
        resolved: Option<&Resolved>,
    ) -> Result<Option<bool>, Problem> {
        let Some(filter) = self.stage.filter.as_ref().filter(|_| self.stage.kind.about.reads != Reads::Rows)
        else {
            return Ok(Some(true));
        };
        let names = filter.value.names();
        let problem = |message| filter.span.problem(message);
        let is_given =
            |name: &str| choice.typed.get(name).is_some() || self.pipeline.globals.names.contains(&name);
        let bound = self.bind(names.clone(), "", parent, choice).map_err(problem)?;
        if resolved.is_none()
            && !names
                .iter()
                .all(|name| is_given(name) || (bound.get(name).is_some() && self.stage.param(name).is_none()))
        {
            return Ok(None);
        }
        let derived = |name: &str| {
            resolved
                .filter(|_| !is_given(name))
                .and_then(|own| own.shown.get(name).or_else(|| own.hashed.get(name)))
        };
        let lookup =
            |name: &str| Some(derived(name).or_else(|| bound.get(name)).cloned().unwrap_or_default());
        let mut failing = Vec::new();
        for part in filter.value.conjuncts() {
            failing.extend((part.holds(&lookup).map_err(problem)? != Some(true)).then_some(part));
        }
        for axis in self.demand.iter().filter(|probes| probes.is_first).map(|probes| probes.axis) {
            if !failing.is_empty() && failing.iter().all(|part| part.names().contains(&axis)) {
                return Err(problem(format!(
                    "this leaves out {axis} = {}, where the search begins; narrow the search's bounds instead, or move the condition to the `threshold`",
                    lookup(axis).unwrap_or_default()
                )));
            }
        }
        Ok(Some(failing.is_empty()))
    }

    /// `width` is how many combinations the stage's sweeps have, if all are as long as those that led here.
    pub(super) fn resolve(
        &mut self,
        parent: &Option<Arc<Point>>,
        variant: &CaseSteps,
        choice: &Choice,
        width: usize,
    ) -> Result<(), Problem> {
        let stage = self.stage;
        let above = parent.as_deref();
        let early = self.passes(above, choice, None)?;
        if early == Some(false) {
            return Ok(());
        }
        let place = |message: String| match choice.axes.0.is_empty() {
            true => message,
            false => format!("{message} (at {})", choice.axes),
        };
        for TypedParam { param, is_worked_out } in &variant.typed {
            let name = param.name;
            let Some(value) = choice.typed.get(name) else { continue };
            if *is_worked_out {
                param.kind.admit(value).map_err(|message| stage.span_of(name).problem(place(message)))?;
            }
            if !self.away_from_default.iter().any(|known| same_name(known, name)) && *value != param.default {
                self.away_from_default.push(name);
            }
        }

        let mut last_typed = self.last_typed.take();
        let changed = last_typed.as_mut().and_then(|last| catch_up(last, &choice.typed));
        if last_typed.is_some() && changed.is_none() {
            self.spare.clear();
            last_typed = None;
        }
        let upstream = above.map_or(&self.no_params, |parent| &parent.params);
        let specs = &stage.params[..];
        let typed_upstream = &self.input.typed[..];
        let facts = &mut self.points.facts;
        let typed = &choice.typed;
        let input_columns = self.input_columns;
        let globals = [&choice.globals, &self.pipeline.globals.constants];
        let mut resolver = Resolver {
            specs,
            typed,
            globals,
            upstream,
            input_samples: above.and_then(|parent| Some(parent.samples.as_ref()?.end)),
            typed_upstream,
            inherited: &|name| above?.value(name).cloned(),
            sources: &|name| self.pipeline.sources_of(self.index, name),
            input_columns,
            folder: &|param, path| stage.folder_of(param, path, &self.pipeline.globals),
            is_real: &|name| self.pipeline.is_real(self.index, name),
            global_names: &self.pipeline.globals.names,
            words_of_readers: &|| self.pipeline.words_of_readers(self.index),
            code: &stage.kind.about.code,
            summaries: &self.pipeline.summaries,
            run: &self.pipeline.run,
            facts,
            resolved: std::mem::take(&mut self.spare),
        };
        let outcome = match changed {
            Some(name) => stage.kind.stage.resolve_again(&mut resolver, name),
            None => stage.kind.stage.resolve(&mut resolver),
        };
        outcome.map_err(|invalid| stage.span_of(invalid.param).problem(place(invalid.message)))?;
        let own_samples =
            resolver.resolved.has_samples.then(|| 0..resolver.peek("samples").number().unwrap_or(1.0) as u32);
        let samples = own_samples.or(above
            .filter(|_| matches!(stage.kind.about.reads, Reads::Model(_)))
            .and_then(|parent| parent.samples.clone()));
        let own_seed = (resolver.resolved.uses_seed
            || (samples.is_some() && stage.kind.about.makes.is_some()))
        .then(|| resolver.peek("seed"));
        let seed = own_seed
            .and_then(|seed| seed.number())
            .map_or(above.map_or(self.pipeline.seed, |parent| parent.seed), |seed| seed as u64);
        let resolved = resolver.resolved;
        if stage.precision.is_some() && !resolved.by_sample.is_empty() {
            let message = "each sample has a file, so their number cannot be doubled; give their count";
            return Err(stage.span_of("samples").problem(message));
        }
        if early.is_none() && self.passes(above, choice, Some(&resolved))? == Some(false) {
            return Ok(());
        }

        let block = above.and_then(|parent| inherited_block(parent, &choice.axes, &resolved));
        let is_gathered = self.is_gathered(&resolved, width);
        let has_joined = is_gathered && self.join_block(&choice.axes, &resolved);
        self.check_axes(choice, &resolved)?;
        if !has_joined {
            self.note_columns(above, choice, &resolved)?;
        }
        self.cells +=
            samples.as_ref().map_or(1, ExactSizeIterator::len) * block.as_ref().map_or(1, |block| block.len);
        if self.cells > MOST_CELLS {
            return Err(stage.span_of("samples").problem(format!(
                "`{}` has more than {MOST_CELLS} cells; use fewer samples or shorter sweeps",
                stage.name
            )));
        }
        let probes = if self.demand.is_empty() { 0 } else { self.drafts.len() };
        if !self.room.holds(self.cells, probes) {
            return Err(self.room.refusal(stage));
        }
        if has_joined {
            self.last_typed = last_typed.or_else(|| Some(choice.typed.clone()));
            self.spare = resolved;
            return Ok(());
        }
        // The records of a like point then neither grow nor shrink.
        self.spare.hashed.0.reserve_exact(resolved.hashed.0.len());
        self.spare.shown.0.reserve_exact(resolved.shown.0.len());
        let mut axes = choice.axes.clone();
        axes.0.extend(variant.label.clone().map(|label| (self.label, label)));
        self.drafts.push(self.draft(parent, resolved, axes, seed, samples, block.map(Head::of)));
        if is_gathered {
            self.open_block(&choice.axes);
        }
        Ok(())
    }

    /// Its key is made now if it can be, while all that it covers is still in the processor's cache.
    fn draft(
        &self,
        parent: &Option<Arc<Point>>,
        resolved: Resolved,
        axes: Record,
        seed: u64,
        samples: Option<Range<u32>>,
        head: Option<Arc<Head>>,
    ) -> Draft {
        let Resolved { mut hashed, mut shown, declared, by_sample, coupled, columns, reads_context, .. } =
            resolved;
        hashed.0.shrink_to_fit();
        shown.0.shrink_to_fit();
        let reads = self.stage.kind.about.reads;
        let upstream =
            parent.as_ref().filter(|_| reads != Reads::Rows).map(|parent| Arc::clone(&parent.params));
        let mut point = Point {
            stage: self.index,
            parent: parent.clone(),
            params: Arc::new(Params { own: hashed, declared, upstream }),
            shown,
            axes,
            key: Default::default(),
            seed,
            uses_seed: resolved.uses_seed,
            samples,
            of_samples: Default::default(),
            head,
            bundle: None,
            group: None,
            escalation: resolved.escalation,
            null_cause: None,
            by_sample: (!by_sample.is_empty())
                .then(|| Box::new(BySample { params: by_sample, ..Default::default() })),
        };
        if !self.waits_for_key(coupled) {
            point = point.keyed(self.kind_key, reads);
        }
        Draft { point: Arc::new(point), asked: Asked { columns, reads_context }, coupled }
    }

    /// Fails if the kind has given an axis of the input another value than the point has on it.
    fn note_columns(
        &mut self,
        parent: Option<&Point>,
        choice: &Choice,
        resolved: &Resolved,
    ) -> Result<(), Problem> {
        let hashed = resolved.hashed.0.iter().filter(|(name, _)| resolved.shown.get(name).is_none());
        for (place, (name, value)) in hashed.chain(&resolved.shown.0).chain(&choice.axes.0).enumerate() {
            // Between tables, a fixed `y` may pass an axis `y` by: the table shows the axis.
            if self.note_name(place, name)
                && (self.stage.kind.about.reads != Reads::Rows || choice.axes.get(name).is_some())
                && let Some(inherited) = parent.and_then(|parent| parent.value(name))
            {
                self.check_axis(name, inherited, value)?;
            }
        }
        Ok(())
    }

    /// The same for the stage's own axes.
    fn check_axes(&self, choice: &Choice, resolved: &Resolved) -> Result<(), Problem> {
        for (place, (name, value)) in choice.axes.0.iter().enumerate() {
            // An entry of `[params]` and a parameter may be axes of one name.
            match choice.axes.0[..place].iter().find(|(earlier, _)| same_name(earlier, name)) {
                Some((_, on_axis)) => self.check_axis(name, on_axis, value)?,
                None => {
                    let own = resolved.shown.get(name).or_else(|| resolved.hashed.get(name));
                    own.map_or(Ok(()), |own| self.check_axis(name, value, own))?
                }
            }
        }
        Ok(())
    }

    fn check_axis(&self, name: Name, on_axis: &Value, value: &Value) -> Result<(), Problem> {
        // A word in the place of a count names its point of the axis, whatever it comes to.
        let takes_word =
            || self.stage.param(name).is_some_and(|param| matches!(param.kind, Type::CountOr(..)));
        if on_axis == value || (on_axis.text().is_some() && takes_word()) {
            return Ok(());
        }
        Err(self.stage.span_of(name).problem(format!(
            "`{name}` is an axis with the value {on_axis}, but comes out as {value} in this stage; rename the axis, or set `{name} = \"{name}\"`"
        )))
    }

    /// Returns whether it is an axis of the input. Mostly the last draft had the same name in this place.
    fn note_name(&mut self, place: usize, name: Name) -> bool {
        if !self.last_names.get(place).is_some_and(|(last, _)| same_name(last, name)) {
            if !self.names.contains(&name) {
                self.names.push(name);
            }
            self.last_names.truncate(place);
            self.last_names.push((name, self.input.axes.iter().any(|axis| axis.contains(&name))));
        }
        self.last_names[place].1
    }
}
