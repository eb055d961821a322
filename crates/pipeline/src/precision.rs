//! `samples = { to = 4096, until = "recall.m_sigma_err < 0.005" }`.

use hebbflow_api::{Expression, Name, SAMPLE, Type, intern, unknown};

use crate::section::{self, Section};
use crate::stage::Surroundings;
use crate::tree::Node;
use crate::{Located, Problem, Problems, StageSpec, Term, graph};

const USUAL_START: u32 = 128;

/// How far a stage's samples are doubled.
pub struct Precision {
    pub from: u32,
    pub to: u32,
    pub goals: Vec<Goal>,
}

/// What must hold in the means of one stage.
pub struct Goal {
    pub stage: usize,
    /// In the names of that stage's columns.
    pub condition: Located<Expression>,
}

impl Precision {
    pub const KEYS: [&str; 3] = ["from", "to", "until"];

    pub(crate) fn read(node: &Node, around: &Surroundings, problems: &mut Problems) -> Option<Precision> {
        let mut section = Section::new(node, &node.span, &Precision::KEYS, problems);
        section.require("to", "the most samples that may be drawn");
        section.require("until", "when they are enough, as in \"recall.m_sigma_err < 0.005\"");
        let from = section.read("from", |node| count(node, around));
        let to = section.read("to", |node| count(node, around));
        let goals = section.read("until", |node| goals(&section::expression(node)?, around));
        let to = to?;
        match from.unwrap_or(USUAL_START.min(to)) {
            from if from > to => problems.keep(Err(node.span.problem("`from` is above `to`; lower it"))),
            1 => problems.keep(Err(node.span.problem("one sample has no scatter; start from 2 or more"))),
            from => Some(Precision { from, to, goals: goals? }),
        }
    }
}

fn count(node: &Node, around: &Surroundings) -> Result<u32, Problem> {
    let kind = Type::Axis(SAMPLE);
    let value = Term::read(node, &kind, around.is_name)?
        .evaluate(&|name| around.globals.constants.get(name).cloned())?;
    let count = kind.admit(&value).map_err(|message| node.span.problem(message))?;
    Ok(count.number().map_or(1, |count| count as u32))
}

/// One for each side of an `and`.
fn goals(until: &Located<Expression>, around: &Surroundings) -> Result<Vec<Goal>, Problem> {
    let stages: Vec<_> = around.stage_names.iter().map(|name| name.replace('-', "_")).collect();
    let goal = |part: &Expression| {
        let names = part.names().into_iter().filter(|name| around.globals.constants.get(name).is_none());
        let mut prefixes = Vec::new();
        for name in names {
            let lacks_stage = || format!("say which stage `{name}` is a column of, as in recall.{name}");
            prefixes.push(name.split_once('.').ok_or_else(lacks_stage)?.0);
        }
        prefixes.dedup();
        let [prefix] = prefixes[..] else {
            return Err(
                "each side of an `and` here must read the columns of one stage; join others in a `derive`"
                    .to_owned(),
            );
        };
        let stage = stages.iter().position(|stage| stage == prefix);
        let stage = stage.ok_or_else(|| unknown("stage", prefix, stages.iter().map(String::as_str)))?;
        let column = |name: Name| Some(Expression::Name(intern(name.split_once('.')?.1)));
        Ok(Goal { stage, condition: Located { value: part.replace(&column), span: until.span.clone() } })
    };
    until
        .value
        .conjuncts()
        .into_iter()
        .map(goal)
        .collect::<Result<_, _>>()
        .map_err(|message| until.span.problem(message))
}

/// Renumbers the goals' stages, each of which must depend on the samples. `places` are the stages' new numbers.
pub(crate) fn link(stages: &mut [StageSpec], places: &[Option<usize>], problems: &mut Problems) {
    for index in 0..stages.len() {
        let Some(mut precision) = stages[index].precision.take() else { continue };
        let is_below = graph::reached_from(index, stages);
        precision.goals.retain_mut(|goal| places[goal.stage].map(|place| goal.stage = place).is_some());
        for goal in precision.goals.iter().filter(|goal| !is_below[goal.stage]) {
            let [own, other] = [index, goal.stage].map(|stage| stages[stage].name);
            problems.add(
                goal.condition
                    .span
                    .problem(format!("`{other}` does not read `{own}`, so no number of samples changes it")),
            );
        }
        stages[index].precision = Some(precision);
    }
}
