//! The columns that a stage's table may have, told before any cell is computed.

use std::sync::Arc;

use hebbflow_api::{COUNT, Facts, Name, Reads, Role, SAMPLE, STATUS, Type, intern};
use hebbflow_pipeline::{Located, Pipeline, StageSpec};

use crate::sweep::point::Points;
use crate::table::join::prefixed;

/// What is known of a stage's table before it exists.
#[derive(Clone, Default)]
pub struct Outline {
    /// Every column that it may have; `None` if only running can tell.
    pub columns: Option<Vec<Name>>,
    /// The parameters among them, which the stages below inherit.
    pub parameters: Vec<Name>,
    /// Whether its rows are fitted laws.
    pub has_law: bool,
    /// Its points, with each search at its two bounds.
    pub points: Option<Arc<Points>>,
}

pub fn has_table(stage: &StageSpec) -> bool {
    stage.kind.about.makes.is_none() || !stage.kind.about.columns.is_empty()
}

pub fn input_outline(pipeline: &Pipeline, stage: &StageSpec, outlines: &[Outline]) -> Outline {
    match (&stage.inputs[..], stage.kind.about.reads) {
        (_, Reads::Nothing) => {
            Outline { columns: Some(Vec::new()), points: Some(Arc::default()), ..Default::default() }
        }
        ([], _) => Outline::default(),
        ([input], Reads::Rows) => Outline { points: None, ..outlines[input.value].clone() },
        ([input, ..], Reads::Model(_) | Reads::Parameters(_)) => {
            let outline = outlines[input.value].clone();
            Outline { columns: outline.columns.map(|_| outline.parameters.clone()), ..outline }
        }
        (inputs, _) => {
            let labelled = |input: &Located<usize>| {
                let columns = outlines[input.value].columns.clone()?;
                Some(
                    columns
                        .iter()
                        .map(|column| prefixed(pipeline.stages[input.value].name, column))
                        .chain(columns.iter().copied())
                        .collect::<Vec<_>>(),
                )
            };
            let columns =
                inputs.iter().map(labelled).collect::<Option<Vec<_>>>().map(|columns| columns.concat());
            Outline {
                columns,
                parameters: inputs
                    .iter()
                    .flat_map(|input| outlines[input.value].parameters.clone())
                    .collect(),
                ..Default::default()
            }
        }
    }
}

/// The stage's parameters, under every name that they may take in its table.
pub fn own_names(stage: &StageSpec) -> Vec<Name> {
    let spellings = stage.params.iter().flat_map(|param| match param.kind {
        Type::Axis(axis) => vec![param.name, axis],
        _ if param.family != param.name => vec![param.name, intern(&format!("{}_actual", param.name))],
        _ => vec![param.name],
    });
    spellings
        .filter(|&name| name != SAMPLE)
        .chain(stage.case_names().concat().iter().map(|(name, _)| *name))
        .collect()
}

pub fn outline(pipeline: &Pipeline, stage: &StageSpec, input: Outline, points: Option<&Points>) -> Outline {
    let reads_rows = stage.kind.about.reads == Reads::Rows;
    let documented = stage.kind.about.documented_columns().into_iter().map(|(name, _)| name).collect();
    let guessed = Facts {
        outputs: documented,
        open: reads_rows
            || stage.kind.about.has_unlisted_columns()
            || stage.kind.about.columns.is_empty() && has_table(stage),
        ..Default::default()
    };
    let facts = points.map_or(&guessed, |points| &points.facts);
    let varying = pipeline.globals.varying.iter().map(|variable| variable.name);
    let parameters: Vec<_> = match points {
        Some(points) if !reads_rows => points.column_names(),
        Some(points) => input.parameters.into_iter().chain(points.column_names()).chain(varying).collect(),
        None => input
            .parameters
            .into_iter()
            .chain(own_names(stage))
            .chain(varying)
            .chain(["label", "label2"])
            .collect(),
    };
    let maker = stage.kind.stage.maker();
    let described = maker.map(|maker| maker.described_names()).unwrap_or_default();
    let parameters = [&parameters[..], &facts.added_axes, &described].concat();
    let outputs = facts
        .outputs
        .iter()
        .filter(|name| facts.role(name) != Some(Role::Regime))
        .flat_map(|&name| [name, intern(&format!("{name}_err"))]);
    let errors_of_axes = facts.added_axes.iter().map(|name| intern(&format!("{name}_err")));
    let columns = parameters
        .iter()
        .copied()
        .chain(outputs)
        .chain(errors_of_axes)
        .chain([SAMPLE, COUNT, STATUS])
        .collect();
    let inherits_unknown = input.columns.is_none() && (reads_rows || points.is_none());
    Outline {
        columns: ((!facts.open || maker.is_some()) && !inherits_unknown).then_some(columns),
        has_law: facts.roles.iter().any(|(_, role)| *role == Role::Law),
        parameters,
        points: None,
    }
}
