//! Works out a cell's columns. Each reduction or derivative in a formula becomes a column first.

use hebbflow_api::{
    Classes, Column, Expression, GROUP, Lists, Name, Output, PART, Record, Result, Role, STATUS, Table,
    Value, Values, ValuesBuilder, anyhow, intern,
};

use super::derivative::derivative;
use super::formula::{Call, Level, derivative_axes};
use super::reduce::Reducer;

/// Among the parts, the axis that keeps each point's samples together.
const POINT: Name = "_point";

pub struct Evaluator<'a> {
    rows: &'a Table,
    formulas: &'a [(Name, Expression)],
    over: &'a [Name],
    /// The rows behind each row of the result, if there is an `over`.
    parts: Lists,
    /// A row for each of those, with the columns that are the same throughout each.
    heads: Table,
}

impl<'a> Evaluator<'a> {
    pub fn new(rows: &'a Table, formulas: &'a [(Name, Expression)], over: &'a [Name]) -> Evaluator<'a> {
        let mut evaluator =
            Evaluator { rows, formulas, over, parts: Lists::default(), heads: Table::default() };
        if !over.is_empty() {
            let of: Vec<_> = match rows.get(PART) {
                Some(parts) => parts.values.numbers().iter().map(|&part| part as usize).collect(),
                None => vec![0; rows.rows()],
            };
            let count = of.iter().max().map_or(0, |last| last + 1);
            evaluator.parts = Classes { of, count }.lists();
            evaluator.heads = heads(rows, &evaluator.parts, over);
        }
        evaluator
    }

    pub fn output(&self) -> Result<Output> {
        let level = super::level(self.over);
        let mut columns = Vec::new();
        for (name, formula) in self.formulas {
            columns
                .push(self.column(name, formula, level).map_err(|message| anyhow!("`{name}`: {message}"))?);
        }
        columns.push(self.status(&columns));
        // A derivative in the next stage must still know where the phase changes.
        columns.extend(self.rows.with_role(Role::Regime).filter(|_| level == Level::Rows).cloned());
        Ok(Output::from_columns(columns))
    }

    fn table(&self, level: Level) -> &Table {
        match level {
            Level::Rows => self.rows,
            Level::Parts => &self.heads,
        }
    }

    fn column(&self, name: Name, formula: &Expression, level: Level) -> Result<Column, String> {
        let table = self.table(level);
        let mut columns = table.columns.clone();
        let plain = formula.rewrite(&mut |part| {
            let Some(call) = Call::of(part)? else { return Ok::<_, String>(None) };
            // No column can have the call's own text as its name.
            let name = intern(&part.to_string());
            if columns.iter().all(|column| column.name != name) {
                columns.push(self.call(name, call, formula, level)?);
            }
            Ok(Some(Expression::Name(name)))
        })?;
        let table = table.with_columns(columns);
        plain.names().into_iter().try_for_each(|name| self.require(&table, name))?;
        table.derive(name, &plain, &Record::default())
    }

    fn require(&self, table: &Table, name: Name) -> Result<(), String> {
        match (table.get(name), self.rows.get(name)) {
            (None, Some(_)) => Err(format!(
                "`{name}` varies along the axes in `over`, so it must stand inside mean(…) or the like"
            )),
            _ => Ok(()),
        }
    }

    fn call(&self, name: Name, call: Call, formula: &Expression, level: Level) -> Result<Column, String> {
        match call {
            Call::Reduce(reduction, argument) => {
                let column = self.column(name, argument, Level::Rows)?;
                Reducer::new(self.rows, &column, argument, formula, self.over)?.reduce(
                    reduction,
                    &self.parts,
                    &self.heads,
                )
            }
            Call::Derivative { of, axis } => {
                let table = self.table(level);
                self.require(table, axis)?;
                derivative(table, &self.column(name, of, level)?, axis, &self.lines(table, axis))
            }
        }
    }

    /// The rows of a table that differ only along an axis.
    fn lines(&self, table: &Table, axis: Name) -> Lists {
        let spanned: Vec<_> =
            self.formulas.iter().flat_map(|(_, formula)| derivative_axes(formula)).collect();
        let tells_lines_apart = |column: &&Column| {
            let is_coordinate =
                column.name == GROUP || self.over.contains(&column.name) || spanned.contains(&column.name);
            column.name != axis && (is_coordinate || matches!(column.role, Role::Member(_)))
        };
        let rows = Vec::from_iter(0..table.rows());
        let own = Classes::new(table.get(axis).map(|column| &column.values), &rows);
        // β is no other axis than T, nor K than α.
        let is_other_spelling = |column: &Column| {
            let counts = || [own.count, Classes::new([&column.values], &rows).count];
            spanned.contains(&column.name)
                && counts().contains(&own.clone().split_by(&column.values, &rows).count)
        };
        let others =
            table.columns.iter().filter(tells_lines_apart).filter(|column| !is_other_spelling(column));
        Classes::new(others.map(|column| &column.values), &rows).lists()
    }

    /// For each row of the result, why its first null is one.
    fn status(&self, columns: &[Column]) -> Column {
        let rows = self.table(super::level(self.over)).rows();
        let with_nulls = columns.iter().zip(self.formulas).filter(|(column, _)| column.values.has_nulls());
        let with_nulls: Vec<_> =
            with_nulls.map(|(column, (_, formula))| (column, self.causes(column, formula))).collect();
        let mut status = ValuesBuilder::default();
        if with_nulls.is_empty() {
            status.repeat(&Value::Null, rows);
        }
        for row in status.len()..rows {
            let behind = if self.over.is_empty() { &[row][..] } else { self.parts.get(row) };
            let applies = |(input, _): &&(Option<&Values>, Value)| {
                input.is_none_or(|input| behind.iter().any(|&row| input.is_null(row)))
            };
            let causes = with_nulls.iter().find(|(column, _)| column.values.is_null(row));
            let cause = causes.and_then(|(_, causes)| causes.iter().find(applies));
            status.repeat(cause.map_or(&Value::Null, |(_, cause)| cause), 1);
        }
        Column::exact(STATUS, Role::Status, status.finish())
    }

    /// What may make a column null: each input that it reads, and else its own formula.
    fn causes(&self, column: &Column, formula: &Expression) -> Vec<(Option<&Values>, Value)> {
        let because = |cause: &str| Value::from(&*format!("{} is null: {cause}", column.name));
        let inputs = formula.names().into_iter().filter_map(|name| self.rows.get(name));
        let inputs = inputs.map(|input| (Some(&input.values), because(&format!("{} is null", input.name))));
        let own = match derivative_axes(formula).is_empty() {
            true => "it has no finite value",
            false => "the phase changes here, or a neighbour is missing",
        };
        inputs.chain([(None, because(own))]).collect()
    }
}

fn heads(rows: &Table, parts: &Lists, over: &[Name]) -> Table {
    let firsts: Vec<_> = parts.iter().map(|part| part[0]).collect();
    let stays = |column: &&Column| {
        let is_removed_member = over.contains(&column.name) && matches!(column.role, Role::Member(_));
        !is_removed_member && parts.iter().all(|part| column.values.agree(part.iter().copied()))
    };
    let mut columns: Vec<_> =
        rows.columns.iter().filter(stays).map(|column| column.select(&firsts)).collect();
    let starts = rows.first_rows();
    let points = firsts.iter().map(|&row| starts.partition_point(|&start| start <= row) as f64);
    columns.push(Column::exact(POINT, Role::Count, Vec::from_iter(points).into()));
    Table::new(vec![vec![POINT]], columns, parts.len())
}
