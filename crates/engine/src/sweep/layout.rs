//! What the graph of stages says before any sweep is expanded: above all, who drives each search.

use hebbflow_api::{Name, Reads, Search, Shape};
use hebbflow_pipeline::{Pipeline, Problems, Setting, Span, StageSpec, Variable};
use hebbflow_store::Key;

pub struct Layout {
    /// Its kind and that kind's code.
    pub kind_key: Key,
    pub shape: Shape,
    /// The search axes whose probes it must be told, because a stage below drives them through it.
    pub open: Vec<Name>,
    /// The stages that do so.
    pub searchers: Vec<usize>,
    /// The search that it drives itself.
    pub drives: Option<(Name, Search)>,
    /// The search axes that reach it, or start with it.
    pub searches: Vec<(Name, Search, Span)>,
    /// The search axes that a stage above it has removed, and whose names now stand for what that found.
    found: Vec<Name>,
    /// Whether its cells depend on how far some stage's samples are doubled.
    pub is_doubled: bool,
}

/// The names in a stage's expressions that it does not set itself.
pub fn free_names<'a>(
    stage: &StageSpec,
    variables: impl Iterator<Item = &'a Variable> + Clone,
    filter: Vec<Name>,
) -> Vec<Name> {
    let is_set = |name: Name| variables.clone().any(|variable| variable.name == name);
    let free = |variable: &'a Variable| {
        variable.mentions().into_iter().filter(move |&name| name == variable.name || !is_set(name))
    };
    let in_formulas = stage.formula_names(variables.clone());
    variables
        .clone()
        .flat_map(free)
        .chain(in_formulas)
        .chain(filter.into_iter().filter(|name| !is_set(name)))
        .collect()
}

pub fn kind_key(stage: &StageSpec) -> Key {
    Key::of_kind(stage.kind.about.name, &stage.kind.about.code)
}

pub fn filter_names(stage: &StageSpec) -> Vec<Name> {
    stage.filter.iter().flat_map(|filter| filter.value.names()).collect()
}

pub fn lay_out(pipeline: &Pipeline, problems: &mut Problems) -> Vec<Layout> {
    let mut layouts = Vec::<Layout>::new();
    for (index, stage) in pipeline.stages.iter().enumerate() {
        let reads_rows = stage.kind.about.reads == Reads::Rows;
        let shape = (reads_rows && !stage.broken).then(|| stage.kind.stage.shape(&stage.fixed()));
        let shape = shape.and_then(|shape| {
            problems.keep(shape.map_err(|invalid| stage.span_of(invalid.param).problem(invalid.message)))
        });
        let shape = shape.unwrap_or_default();

        let mut searches: Vec<_> =
            stage.inputs.iter().flat_map(|input| layouts[input.value].searches.clone()).collect();
        let removed =
            |search: &(Name, Search, Span)| shape.removes.iter().any(|(_, column)| *column == search.0);
        let drives = searches
            .iter()
            .find(|search| shape.searches && removed(search))
            .map(|search| (search.0, search.1));
        if let Some((axis, _, span)) = searches.iter().find(|search| Some(search.0) == shape.needs_range) {
            problems.add(span.problem(format!(
                "`{}` cannot search `{axis}`, and another stage's probes would be too far apart for it. A `crossing` needs a range instead",
                stage.name
            )));
        }
        let mut found: Vec<_> =
            stage.inputs.iter().flat_map(|input| layouts[input.value].found.clone()).collect();
        found.extend(searches.extract_if(.., |search| removed(search)).map(|search| search.0));
        let own = own_searches(pipeline, stage, if reads_rows { &found } else { &[] }, &searches, problems);
        searches.extend(own);

        let mut above: Vec<_> = stage.inputs.iter().map(|input| input.value).collect();
        while let (Some((axis, _)), Some(upstream)) = (drives, above.pop()) {
            let layout = &mut layouts[upstream];
            if layout.searches.iter().any(|search| search.0 == axis) && !layout.searchers.contains(&index) {
                layout.open.extend((!layout.open.contains(&axis)).then_some(axis));
                layout.searchers.push(index);
                above.extend(pipeline.stages[upstream].inputs.iter().map(|input| input.value));
            }
        }
        layouts.push(Layout {
            kind_key: kind_key(stage),
            shape,
            open: Vec::new(),
            searchers: Vec::new(),
            drives,
            searches,
            found,
            is_doubled: stage.precision.is_some(),
        });
    }
    mark_doubled(pipeline, &mut layouts);
    // A threshold that could not be read may have been the driver.
    if problems.count() == 0 {
        find_idle_searches(pipeline, &layouts, problems);
    }
    layouts
}

/// The searches that start with a stage, in its own settings or in the entries of `[params]` that it reads.
fn own_searches(
    pipeline: &Pipeline,
    stage: &StageSpec,
    columns: &[Name],
    inherited: &[(Name, Search, Span)],
    problems: &mut Problems,
) -> Vec<(Name, Search, Span)> {
    let reads_rows = stage.kind.about.reads == Reads::Rows;
    let is_new = |name: &Name| !columns.contains(name) && inherited.iter().all(|known| known.0 != *name);
    let variables: Vec<_> = stage.all_variables().collect();
    let mut free = free_names(
        stage,
        variables.iter().copied(),
        if reads_rows { Vec::new() } else { filter_names(stage) },
    );
    free.retain(|name| !reads_rows || is_new(name));

    let mut searches = Vec::<(Name, Search, Span)>::new();
    for variable in pipeline.globals.needed_by(free).into_iter().chain(variables.iter().copied()) {
        let Setting::Search(search) = variable.setting else { continue };
        let is_other = |other: &&&Variable| {
            let is_own = variables.iter().any(|own| std::ptr::eq(*own, variable));
            is_own
                && other.name == variable.name
                && !matches!(other.setting, Setting::Search(same) if same == search)
        };
        if searches.iter().any(|known| known.0 == variable.name) {
            continue;
        } else if let Some(other) = variables.iter().find(is_other) {
            let message = format!(
                "`{}` is searched in another case, so every case needs that search, with the same bounds",
                other.name
            );
            problems.add(other.span.problem(message));
        }
        searches.extend(is_new(&variable.name).then(|| (variable.name, search, variable.span.clone())));
    }
    if let Some(filter) = stage.filter.as_ref().filter(|_| reads_rows) {
        let unknown = filter.value.names().into_iter().filter(is_new);
        if let Some(global) = pipeline
            .globals
            .needed_by(unknown)
            .iter()
            .find(|it| matches!(it.setting, Setting::Search(_)) && is_new(&it.name))
        {
            let message = format!(
                "`{}` is searched, so it can stand in this `where` only if the input has it",
                global.name
            );
            problems.add(filter.span.problem(message));
        }
    }
    searches
}

/// Doubling reaches the stages below, and through a search the stages above that it probes.
fn mark_doubled(pipeline: &Pipeline, layouts: &mut [Layout]) {
    let follows = |layouts: &[Layout], index: usize| {
        let mut others =
            pipeline.stages[index].needs().map(|link| link.value).chain(layouts[index].searchers.clone());
        !layouts[index].is_doubled && others.any(|other| layouts[other].is_doubled)
    };
    while let Some(index) = (0..layouts.len()).find(|&index| follows(layouts, index)) {
        layouts[index].is_doubled = true;
    }
}

fn find_idle_searches(pipeline: &Pipeline, layouts: &[Layout], problems: &mut Problems) {
    for (stage, layout) in pipeline.stages.iter().zip(layouts) {
        let inputs = || stage.inputs.iter().map(|input| &layouts[input.value]);
        for (axis, _, span) in layout.searches.iter().filter(|search| !layout.open.contains(&search.0)) {
            if !inputs().any(|input| input.searches.iter().any(|search| search.0 == *axis)) {
                let name = stage.name;
                problems.add(span.problem(format!("nothing below `{name}` picks the values of this search; add a `threshold` with along = \"{axis}\" and a `level`")));
            }
        }
        let is_told = |axis: &Name| {
            layout.open.contains(axis) || layout.drives.is_some_and(|(driven, _)| driven == *axis)
        };
        if inputs().any(|input| input.open.iter().any(is_told) && !input.open.iter().all(is_told)) {
            problems.add(stage.span.problem("two searches reach this stage, but only one is driven through it; add a `threshold` below it for the other"));
        }
    }
}
