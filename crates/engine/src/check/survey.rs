//! Finds every mistake that can be found without computing a cell.

use std::sync::Arc;

use hebbflow_api::{COUNT, Expression, Name, Reads, SAMPLE, STATUS, intern, unknown};
use hebbflow_pipeline::{Cases, Chart, Located, Pipeline, Problems, StageSpec};
use rustc_hash::FxHashMap;

use crate::check::outline::{Outline, has_table, input_outline, outline, own_names};
use crate::check::warnings::Warnings;
use crate::sweep::demand::{Demand, Slot};
use crate::sweep::expand::Expansion;
use crate::sweep::layout::Layout;
use crate::sweep::point::Points;
use crate::sweep::room::Room;

/// In all stages together, not counting samples.
const MOST_POINTS_IN_ALL: usize = 3_000_000;

/// The points that a survey came upon. None of them depends on the cache.
#[derive(Default)]
pub struct Surveyed {
    /// Those that need not be expanded again.
    pub settled: FxHashMap<Slot, Arc<Points>>,
    /// For each stage, those that it was tried on, with stand-ins for probes and rows. `None` if it needs a table.
    pub tried: Vec<Option<Arc<Points>>>,
}

pub fn survey(
    pipeline: &Pipeline,
    layouts: &[Layout],
    problems: &mut Problems,
    warnings: &mut Warnings,
) -> Surveyed {
    let mut outlines = Vec::<Outline>::new();
    let mut settled = FxHashMap::default();
    let mut tried = Vec::new();
    let mut total = 0;
    for (index, (stage, layout)) in pipeline.stages.iter().zip(layouts).enumerate() {
        let before = problems.count();
        let input = input_outline(pipeline, stage, &outlines);
        check_stage(pipeline, stage, layout, &input, &outlines, problems);
        let is_sound = !stage.broken && problems.count() == before;
        let points =
            is_sound.then(|| expand(pipeline, index, layout, &input, problems)).flatten().map(Arc::new);
        for (_, warning) in points.iter().flat_map(|points| &points.facts.warnings) {
            warnings.add(format!("`{}`: {warning}", stage.name));
        }
        total += points.as_ref().map_or(0, |points| points.count());
        if total > MOST_POINTS_IN_ALL {
            let message =
                format!("with this stage the pipeline has more than {MOST_POINTS_IN_ALL} points; split it");
            problems.add(stage.span.problem(message));
            return Default::default();
        }
        let reads_rows = stage.kind.about.reads == Reads::Rows;
        outlines.push(outline(pipeline, stage, input, points.as_deref()));
        tried.push(points.clone());
        if let Some(points) = points.filter(|_| !reads_rows) {
            settled.extend(layout.searches.is_empty().then(|| ((index, Vec::new()), Arc::clone(&points))));
            // What reads a script's model cannot be tried before the script has run.
            outlines[index].points = stage.kind.stage.maker().is_none().then_some(points);
        }
    }
    for check in &pipeline.checks {
        let before = problems.count();
        for link in check.stages() {
            check_has_table(pipeline, link, problems);
        }
        let known: Option<Vec<_>> = check.stages().map(|link| outlines[link.value].columns.clone()).collect();
        check.expressions().for_each(|expression| {
            check_names(pipeline, expression, known.as_ref().map(|known| known.concat()).as_deref(), problems)
        });
        for link in check.stages().take(if problems.count() == before { 2 } else { 0 }) {
            let mut lacking = Problems::default();
            check_names(pipeline, &check.value, outlines[link.value].columns.as_deref(), &mut lacking);
            problems.0.extend(lacking.0.iter().map(|problem| {
                link.span.problem(format!("both stages need the value, but {}", problem.message))
            }));
        }
    }
    for number in &pipeline.numbers {
        check_has_table(pipeline, &number.input, problems);
        for expression in number.expressions().filter(|_| has_table(&pipeline.stages[number.input.value])) {
            check_names(pipeline, expression, outlines[number.input.value].columns.as_deref(), problems);
        }
    }
    for goal in
        pipeline.stages.iter().flat_map(|stage| &stage.precision).flat_map(|precision| &precision.goals)
    {
        check_has_table(
            pipeline,
            &Located { value: goal.stage, span: goal.condition.span.clone() },
            problems,
        );
        check_names(pipeline, &goal.condition, outlines[goal.stage].columns.as_deref(), problems);
    }
    for input in pipeline.figures.iter().flat_map(|figure| &figure.call).flat_map(|call| &call.inputs) {
        check_has_table(pipeline, input, problems);
    }
    for chart in pipeline.figures.iter().flat_map(|figure| &figure.charts) {
        check_chart(pipeline, chart, &outlines, problems);
    }
    Surveyed { settled, tried }
}

fn check_chart(pipeline: &Pipeline, chart: &Chart, outlines: &[Outline], problems: &mut Problems) {
    let named =
        |name: &Located<Name>| Located { value: Expression::Name(name.value), span: name.span.clone() };
    for series in &chart.series {
        let stage = &pipeline.stages[series.input.value];
        let columns = &outlines[series.input.value].columns;
        check_has_table(pipeline, &series.input, problems);
        let Some(columns) = columns.as_ref().filter(|_| has_table(stage)) else { continue };
        series.filter.iter().for_each(|filter| check_names(pipeline, filter, Some(columns), problems));
        // A fitted law is drawn in the columns that it was fitted to.
        let fitted = (stage.all_variables())
            .filter(|variable| outlines[series.input.value].has_law && ["x", "y"].contains(&variable.name))
            .flat_map(|variable| variable.values(&|_| None).unwrap_or_default())
            .flat_map(|named| [named.items(), std::slice::from_ref(&named)].concat())
            .filter_map(|column| column.text().map(intern));
        let drawable: Vec<_> = fitted.chain(columns.iter().copied()).filter(|&name| name != SAMPLE).collect();
        let drawn = series.x.iter().chain(&series.y).chain(&series.z).chain(&series.along);
        for name in drawn.filter(|name| !drawable.contains(&name.value)) {
            let offered = drawable.iter().copied().filter(|known| !known.ends_with("_err"));
            let is_formula = name.value.contains(['+', '/', '*', '^', '(']);
            problems.add(name.span.problem(match is_formula {
                true => "a figure draws columns; make this one in a `derive` stage".to_owned(),
                false => unknown(&format!("column of `{}`", stage.name), name.value, offered),
            }));
        }
    }
    let known: Option<Vec<_>> =
        chart.series.iter().map(|series| outlines[series.input.value].columns.clone()).collect();
    let known = known.filter(|known| !known.is_empty()).map(|known| known.concat());
    for expression in chart.panel.iter().chain(&chart.color).map(named).chain(chart.filters.iter().cloned()) {
        check_names(pipeline, &expression, known.as_deref(), problems);
    }
}

pub fn check_has_table(pipeline: &Pipeline, link: &Located<usize>, problems: &mut Problems) {
    let stage = &pipeline.stages[link.value];
    if !has_table(stage) {
        problems.add(link.span.problem(format!(
            "`{}` is a `{}`, which has no table; name a stage that measures it",
            stage.name, stage.kind.about.name
        )));
    }
}

pub fn check_names(
    pipeline: &Pipeline,
    expression: &Located<Expression>,
    known: Option<&[Name]>,
    problems: &mut Problems,
) {
    let Some(known) = known else { return };
    for name in expression.value.names() {
        if !known.contains(&name) && !pipeline.globals.names.contains(&name) {
            let names = known.iter().chain(&pipeline.globals.names).copied().filter(|known| {
                ["_err", "_actual"].iter().all(|end| !known.ends_with(end) || name.contains(&end[..2]))
            });
            problems.add(expression.span.problem(unknown("column or parameter here", name, names)));
        }
    }
}

fn check_stage(
    pipeline: &Pipeline,
    stage: &StageSpec,
    layout: &Layout,
    input: &Outline,
    outlines: &[Outline],
    problems: &mut Problems,
) {
    let reads_rows = stage.kind.about.reads == Reads::Rows;
    let with_own = input.columns.as_ref().map(|columns| [&columns[..], &own_names(stage)].concat());
    for expression in stage.all_variables().flat_map(|variable| variable.expressions()) {
        check_names(pipeline, expression, with_own.as_deref(), problems);
    }
    if let Some(filter) = &stage.filter {
        check_names(
            pipeline,
            filter,
            if reads_rows { &input.columns } else { &with_own }.as_deref(),
            problems,
        );
        if reads_rows && !layout.shape.per_sample && filter.value.names().contains(&SAMPLE) {
            problems.add(filter.span.problem(
                "this `where` sees means over samples; choose samples in a `derive` stage before it",
            ));
        }
    }
    stage.inputs.iter().filter(|_| reads_rows).for_each(|input| check_has_table(pipeline, input, problems));
    for &(param, column) in layout.shape.removes.iter().chain(&layout.shape.spans) {
        if let Some(known) = input.columns.as_ref().filter(|known| !known.contains(&column)) {
            problems.add(stage.span_of(param).problem(unknown(
                "column of the input",
                column,
                known.iter().copied(),
            )));
        }
    }
    if let Cases::From { stage: source, columns, filter } = &stage.cases {
        check_has_table(pipeline, source, problems);
        let named = columns
            .iter()
            .map(|(_, column)| Located { value: Expression::Name(column.value), span: column.span.clone() });
        named.chain(filter.clone()).for_each(|expression| {
            check_names(pipeline, &expression, outlines[source.value].columns.as_deref(), problems)
        });
    }
}

/// A stage that reads rows is tried on one empty group, unless its settings depend on the group.
fn expand(
    pipeline: &Pipeline,
    index: usize,
    layout: &Layout,
    input: &Outline,
    problems: &mut Problems,
) -> Option<Points> {
    let stage = &pipeline.stages[index];
    let Cases::Listed(cases) = &stage.cases else { return None };
    let reads_rows = stage.kind.about.reads == Reads::Rows;
    let demand = Demand::new();
    let is_known = |name: &Name| {
        pipeline.globals.constants.get(name).is_some()
            || stage.all_variables().any(|other| other.name == *name && other.expressions().is_empty())
    };
    let parents = match &input.points {
        _ if reads_rows && stage.all_variables().all(|variable| variable.mentions().iter().all(is_known)) => {
            Arc::new(Points { list: vec![Arc::default()], ..Default::default() })
        }
        points => points.clone()?,
    };
    let columns = input.columns.as_deref().filter(|_| reads_rows);
    let expansion =
        problems.keep(Expansion::run(pipeline, index, cases, &parents, columns, &demand, Room::UNLIMITED))?;
    problems.keep(expansion.check_all_read());
    problems.keep(expansion.check_ladders());
    if expansion.drafts.is_empty() {
        let span = stage.filter.as_ref().map_or(&stage.span, |filter| &filter.span);
        return problems.keep(Err(
            span.problem(format!("`{}` is left with no cells; loosen its `where` or its cases", stage.name))
        ));
    }
    if let Some(draft) = expansion.drafts.iter().find(|draft| draft.coupled.is_some()) {
        let family = |name: Name| stage.param(name).map(|param| param.family);
        if let Some((axis, _, span)) = layout.searches.iter().find(|search| family(search.0) == draft.coupled)
        {
            problems.add(span.problem(format!(
                "the cells along `{axis}` depend on each other, so it cannot be searched; give it a range"
            )));
        }
    }
    let points = expansion.finish(|_, _| None);
    if let Some(name) = points.axis_names().iter().find(|name| {
        points.facts.outputs.contains(name)
            || points.facts.added_axes.contains(name)
            || [SAMPLE, STATUS, COUNT].contains(name)
    }) {
        problems.add(stage.span_of(name).problem(format!(
            "`{name}` is both an axis and a column that `{}` gives; rename or remove the axis",
            stage.name
        )));
    }
    if points.facts.added_axes.contains(&STATUS) {
        let message =
            format!("`{STATUS}` says why values are null, so it cannot be an axis; rename that column");
        problems.add(stage.span_of("axes").problem(message));
    }
    Some(points)
}
