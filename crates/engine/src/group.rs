//! A table's rows, sorted into the groups that the cells of a stage read.

use std::sync::Arc;

use hebbflow_api::{Column, Expression, Name, Record, Role, SAMPLE, STATUS, Shape, Table, Value, unknown};
use hebbflow_pipeline::{Located, Pipeline, Problem, StageSpec};
use rustc_hash::FxHashMap;

use crate::layout::free_names;
use crate::point::{Group, Point, Points};

/// The status of a row that a plan has only imagined.
pub const NOT_COMPUTED: &str = "not computed yet";

pub fn is_provisional(table: &Table, mut rows: impl Iterator<Item = usize>) -> bool {
    table.get(STATUS).is_some_and(|status| rows.any(|row| status.values[row].text() == Some(NOT_COMPUTED)))
}

/// The names that an expression may use on a table.
pub fn readable(table: &Table) -> Vec<Name> {
    let errors = table
        .columns
        .iter()
        .filter(|column| column.role == Role::Output)
        .map(|column| hebbflow_api::intern(&format!("{}_err", column.name)));
    table.names().chain(errors).collect()
}

/// Keeps the rows, or else the points by their means, where a condition holds. A sweep of `[params]` that it
/// mentions becomes an axis first.
pub fn filter(
    pipeline: &Pipeline,
    table: &Arc<Table>,
    condition: Option<&Located<Expression>>,
    per_sample: bool,
) -> Result<Arc<Table>, Problem> {
    let Some(Located { value: condition, span }) = condition else { return Ok(Arc::clone(table)) };
    let mut table = Arc::clone(table);
    let constants = &pipeline.globals.constants;
    for variable in
        pipeline.globals.needed_by(condition.names().into_iter().filter(|name| table.get(name).is_none()))
    {
        if table.get(variable.name).is_none() {
            let (mut rows, mut values) = (Vec::new(), Vec::new());
            for row in 0..table.rows() {
                values.extend(
                    variable
                        .values(&|name| table.value(name, row).or_else(|| constants.get(name).cloned()))?,
                );
                rows.resize(values.len(), row);
            }
            let mut wider = table.select(&rows);
            let place =
                wider.columns.iter().position(|column| column.role == Role::Output || column.name == SAMPLE);
            wider.columns.insert(
                place.unwrap_or(wider.columns.len()),
                Column::new(variable.name, Role::Parameter, values),
            );
            wider.axes.extend(variable.is_swept().then(|| vec![variable.name]));
            table = Arc::new(Table::new(wider.axes, wider.columns, rows.len()).sorted());
        }
    }
    let seen = if per_sample { Arc::clone(&table) } else { table.means() };
    let mut kept = Vec::new();
    for row in 0..seen.rows() {
        let holds = condition.holds(&|name| seen.value(name, row).or_else(|| constants.get(name).cloned()));
        if holds
            .map_err(|message| span.problem(message))?
            .unwrap_or_else(|| is_provisional(&seen, row..row + 1))
        {
            kept.extend(if per_sample { row..row + 1 } else { table.point(row) });
        }
    }
    Ok(Arc::new(table.select(&kept)))
}

/// Points that agree on some columns, in the order of each set's first.
fn agreeing(table: &Table, points: impl Iterator<Item = usize>, columns: &[&Column]) -> Vec<Vec<usize>> {
    let (mut places, mut sets) = (FxHashMap::default(), Vec::<Vec<usize>>::new());
    for point in points {
        let key: Vec<_> = columns.iter().map(|column| &column.values[table.point(point).start]).collect();
        let place = *places.entry(key).or_insert(sets.len());
        sets.resize_with(sets.len().max(place + 1), Vec::new);
        sets[place].push(point);
    }
    sets
}

fn axis_columns(table: &Table, wanted: impl Fn(usize) -> bool) -> Vec<&Column> {
    let is_wanted = |column: &&Column| {
        table.axes.iter().position(|axis| axis.contains(&column.name)).is_some_and(&wanted)
    };
    table.columns.iter().filter(is_wanted).collect()
}

/// The axis that a column is, or else the one that it varies along, if any.
fn axis_of(table: &Table, name: Name) -> Result<Option<usize>, String> {
    if let Some(axis) = table.axes.iter().position(|axis| axis.contains(&name)) {
        return Ok(Some(axis));
    }
    let column = table.get(name).ok_or_else(|| unknown("column of the input", name, table.names()))?;
    let value = |point: &usize| column.mean(table.point(*point)).value;
    let varies = |&axis: &usize| {
        let lines = agreeing(table, 0..table.ends.len(), &axis_columns(table, |other| other != axis));
        lines.iter().any(|line| line.iter().any(|point| value(point) != value(&line[0])))
    };
    match (0..table.axes.len()).filter(varies).collect::<Vec<_>>()[..] {
        [] if table.axes.len() == 1 && column.role == Role::Output => Ok(Some(0)),
        [] => Ok(None),
        [axis] => Ok(Some(axis)),
        ref several => {
            let names: Vec<_> = several.iter().map(|&axis| table.axes[axis][0]).collect();
            Err(format!(
                "`{name}` is no axis, and changes along several ({}); say which to remove with `over`, or fix the others with `where`",
                names.join(", ")
            ))
        }
    }
}

/// A table in groups.
pub struct Grouping {
    pub table: Arc<Table>,
    /// Each group's parts, and each part's points. A cell gives a row for each part, or for each of its samples.
    pub groups: Vec<Vec<Vec<usize>>>,
    /// The axes that tell groups apart.
    pub names: Vec<Name>,
    /// The axes that stay.
    axes: Vec<Vec<Name>>,
    /// The parameters that are not the same throughout each part, and so do not stay.
    pub varying: Vec<Name>,
    keeps_samples: bool,
}

impl Grouping {
    pub fn new(stage: &StageSpec, shape: &Shape, table: Arc<Table>) -> Result<Grouping, Problem> {
        let axes_of = |named: &[(Name, Name)]| {
            let axis = |&(param, name): &(Name, Name)| {
                axis_of(&table, name).map_err(|message| stage.span_of(param).problem(message))
            };
            named
                .iter()
                .filter(|(_, name)| *name != SAMPLE && table.rows() > 0)
                .map(axis)
                .filter_map(Result::transpose)
                .collect::<Result<Vec<_>, _>>()
        };
        let (removed, spanned) = (axes_of(&shape.removes)?, axes_of(&shape.spans)?);
        let outer = axis_columns(&table, |axis| !removed.contains(&axis) && !spanned.contains(&axis));
        let inner = axis_columns(&table, |axis| !removed.contains(&axis) && spanned.contains(&axis));
        let groups = agreeing(&table, 0..table.ends.len(), &outer).into_iter();
        let groups: Vec<_> = groups.map(|points| agreeing(&table, points.into_iter(), &inner)).collect();
        if let ([(param, name)], [axis]) = (&shape.removes[..], &removed[..])
            && *param != "over"
            && table.axes[*axis].len() > 1
            && let Some(column) = table.get(name).filter(|column| column.role != Role::Output)
            && groups
                .iter()
                .flatten()
                .any(|part| agreeing(&table, part.iter().copied(), &[column]).len() < part.len())
        {
            let message = format!(
                "`{name}` repeats among the cases of {}, so they are not one curve; keep one curve with `where`, or sweep what tells them apart",
                table.axes[*axis].join(", ")
            );
            return Err(stage.span_of(param).problem(message));
        }

        let keeps_samples =
            shape.per_sample && table.is_sampled() && shape.removes.iter().all(|(_, name)| *name != SAMPLE);
        let is_removed =
            |column: &Column| removed.iter().any(|&axis| table.axes[axis].contains(&column.name));
        let differs = |column: &Column, part: &Vec<usize>| {
            part.iter().any(|&point| {
                column.values[table.point(point).start] != column.values[table.point(part[0]).start]
            })
        };
        let varies = |column: &&Column| match column.name {
            SAMPLE => !keeps_samples,
            _ => {
                column.role != Role::Output
                    && (is_removed(column) || groups.iter().flatten().any(|part| differs(column, part)))
            }
        };
        Ok(Grouping {
            names: outer.iter().map(|column| column.name).collect(),
            axes: (0..table.axes.len())
                .filter(|axis| !removed.contains(axis))
                .map(|axis| table.axes[axis].clone())
                .collect(),
            varying: table.columns.iter().filter(varies).map(|column| column.name).collect(),
            keeps_samples,
            groups,
            table,
        })
    }

    pub fn first_row(&self, group: usize) -> usize {
        self.table.point(self.groups[group][0][0]).start
    }

    pub fn coordinates(&self, group: usize) -> Vec<Value> {
        self.names
            .iter()
            .map(|name| self.table.value(name, self.first_row(group)).unwrap_or_default())
            .collect()
    }

    /// A stand-in parent for each group, with its axes and the parameters that the stage's settings mention.
    /// A parent's `stage` is its group's index.
    pub fn parents(&self, pipeline: &Pipeline, stage: &StageSpec) -> Points {
        let stays = |column: &&Column| column.role != Role::Output && !self.varying.contains(&column.name);
        let variables: Vec<_> = stage.all_variables().collect();
        let mentioned = [
            free_names(variables.iter().copied(), Vec::new()),
            variables.iter().map(|variable| variable.name).collect(),
        ]
        .concat();
        let needed: Vec<_> = self
            .table
            .columns
            .iter()
            .filter(stays)
            .filter(|column| self.names.contains(&column.name) || mentioned.contains(&column.name))
            .collect();
        let parent = |group: usize| {
            let shown: Record = needed
                .iter()
                .map(|column| (column.name, column.values[self.first_row(group)].clone()))
                .collect();
            Arc::new(Point { stage: group, shown, seed: pipeline.seed, ..Default::default() })
        };
        let columns =
            self.table.columns.iter().filter(stays).map(|column| (column.name, column.role)).collect();
        Points {
            list: (0..self.groups.len()).map(parent).collect(),
            axes: self.axes.clone(),
            columns,
            ..Default::default()
        }
    }

    /// What one cell reads. Within a part, points are put in the order of the parameters that are read, so that
    /// another spelling of the axis gives the same rows.
    pub fn group(&self, group: usize, names: &[Name]) -> Group {
        let (table, parts) = (&self.table, &self.groups[group]);
        let keys: Vec<_> = names
            .iter()
            .filter_map(|name| table.get(name))
            .filter(|column| column.role != Role::Output)
            .collect();
        let (mut points, mut heads, mut numbers) = (Vec::new(), Vec::new(), Vec::new());
        for part in parts {
            let mut part = part.clone();
            part.sort_by_key(|&point| {
                keys.iter().map(|key| &key.values[table.point(point).start]).collect::<Vec<_>>()
            });
            let rows = || part.iter().flat_map(|&point| table.point(point));
            let sample = |row: usize| {
                table.get(SAMPLE).filter(|_| self.keeps_samples).map(|samples| &samples.values[row])
            };
            let mut firsts: Vec<_> = rows().collect();
            firsts.sort_by_key(|&row| sample(row));
            firsts.dedup_by_key(|row| sample(*row));
            numbers.extend(rows().map(|row| {
                Value::from(heads.len() + firsts.partition_point(|&first| sample(first) < sample(row)))
            }));
            heads.extend(firsts);
            points.extend(part);
        }
        let is_provisional = is_provisional(table, points.iter().flat_map(|&point| table.point(point)));
        let mut rows = table.extract(&points, names);
        rows.columns.extend(
            (heads.len() > 1 || self.keeps_samples)
                .then(|| Column::new(hebbflow_api::PART, Role::Count, numbers)),
        );
        Group { rows, heads, source: Arc::clone(table), search: None, is_provisional }
    }
}
