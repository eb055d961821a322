//! Puts the stages in order, and ties each to those that it reads.

use std::sync::Arc;

use hebbflow_api::{About, Name, Reads};

use crate::{Cases, Located, Pipeline, Problem, Problems, StageSpec, graph, precision};

/// The longest chain of stages.
const DEEPEST: usize = 100;

impl Pipeline {
    /// Sorts the stages and renumbers what refers to them. Whatever refers to one that is lost is marked as
    /// broken or dropped, since its cause has been reported.
    pub(crate) fn link(&mut self, mut stages: Vec<Option<StageSpec>>, problems: &mut Problems) {
        let mut places = vec![None; stages.len()];
        // For each stage so far: the names that its cases hand down, and the length of its chain.
        let mut carried = Vec::<Vec<Name>>::new();
        let mut depths = Vec::<usize>::new();
        for index in order_without_cycles(&mut stages, problems) {
            let Some(mut stage) = stages[index].take() else { continue };
            stage.renumber_needs(&places);
            let depth = 1 + stage.needs().map(|link| depths[link.value]).max().unwrap_or(0);
            if depth == DEEPEST + 1 {
                let message =
                    format!("a chain may have {DEEPEST} stages; merge some of those above this one");
                problems.add(stage.span.problem(message));
            }
            stage.broken |= depth > DEEPEST || problems.keep(self.check_inputs(&stage)).is_none();
            if let [input] = &stage.inputs[..]
                && let Some(form) = stage.kind.stage.for_input(Some(&self.stages[input.value].kind.about))
            {
                stage.kind = Arc::new(stage.kind.in_form(form));
            }

            let from_models = stage.inputs.iter().filter(|_| stage.kind.about.reads != Reads::Rows);
            let mut names: Vec<_> = from_models.flat_map(|input| carried[input.value].clone()).collect();
            stage.inherit(&names, problems);
            let in_cases = stage.case_names().into_iter().flatten().map(|(name, _)| name);
            names.extend(in_cases.filter(|name| stage.param(name).is_none()));

            carried.push(names);
            depths.push(depth);
            places[index] = Some(self.stages.len());
            self.stages.push(stage);
        }
        precision::link(&mut self.stages, &places, problems);
        self.checks.retain_mut(|check| {
            std::iter::once(&mut check.input).chain(&mut check.against).all(|link| renumber(link, &places))
        });
        self.numbers.retain_mut(|number| renumber(&mut number.input, &places));
        self.figures.retain_mut(|figure| figure.stages_mut().all(|link| renumber(link, &places)));
    }

    fn check_inputs(&self, stage: &StageSpec) -> Result<(), Problem> {
        let About { name, reads, .. } = &stage.kind.about;
        let (Reads::Model(sorts) | Reads::Parameters(sorts)) = *reads else { return Ok(()) };
        let input = match &stage.inputs[..] {
            [] => return Ok(()),
            [input] => input,
            [_, second, ..] => {
                return Err(second
                    .span
                    .problem(format!("a `{name}` reads one model; only tables can be joined")));
            }
        };
        let found = &self.stages[input.value];
        if found.kind.about.makes.is_some_and(|sort| sorts.is_empty() || sorts.contains(&sort)) {
            return Ok(());
        }
        Err(input.span.problem(format!(
            "`{}` is a `{}`, but a `{name}` reads a {}",
            found.name,
            found.kind.about.name,
            About::sorts_in_words(sorts)
        )))
    }

    /// A stage, its first input, that one's first input, and so on.
    pub(crate) fn lineage(&self, stage: usize) -> impl Iterator<Item = &StageSpec> {
        std::iter::successors(Some(&self.stages[stage]), |stage| {
            Some(&self.stages[stage.inputs.first()?.value])
        })
    }
}

impl StageSpec {
    /// Its inputs, and the stage that its cases come from.
    pub fn needs(&self) -> impl Iterator<Item = &Located<usize>> {
        self.inputs.iter().chain(if let Cases::From { stage, .. } = &self.cases { Some(stage) } else { None })
    }

    fn renumber_needs(&mut self, places: &[Option<usize>]) {
        let needed = self.needs().count();
        self.inputs.retain_mut(|input| renumber(input, places));
        if let Cases::From { stage, .. } = &mut self.cases
            && !renumber(stage, places)
        {
            self.cases = Cases::Listed(Vec::new());
        }
        self.broken |= self.needs().count() < needed;
    }
}

/// Gives a link its stage's new number. Returns false if that stage is lost.
fn renumber(link: &mut Located<usize>, places: &[Option<usize>]) -> bool {
    let Some(place) = places[link.value] else { return false };
    link.value = place;
    true
}

/// The stages of a cycle are reported, and taken out.
fn order_without_cycles(stages: &mut [Option<StageSpec>], problems: &mut Problems) -> Vec<usize> {
    loop {
        let needs: Vec<Vec<usize>> = (stages.iter())
            .map(|stage| stage.iter().flat_map(StageSpec::needs).map(|link| link.value).collect())
            .collect();
        let cycle = match graph::order(&needs) {
            Ok(order) => return order,
            Err(cycle) => cycle,
        };
        let members: Vec<_> = cycle.iter().filter_map(|&index| stages[index].take()).collect();
        let names = graph::listed(members.iter().map(|stage| stage.name));
        if let Some(link) = members.iter().flat_map(StageSpec::needs).find(|link| cycle.contains(&link.value))
        {
            let message = format!("a cycle runs through {names}: a stage cannot read its own results");
            problems.add(link.span.problem(message));
        }
    }
}
