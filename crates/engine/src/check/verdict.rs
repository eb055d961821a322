//! Holds tables to what a pipeline claims of them.

use std::sync::Arc;

use hebbflow_api::{
    Column, ColumnBuilder, Expression, Measurement, Name, Record, Table, Value, round_to_digits, tidy,
    unknown,
};
use hebbflow_pipeline::{Check, Located, MOST_POINTS, Pipeline, Problem};

use crate::table::nulls::failed_rows;
use crate::table::partners::Partners;

/// What became of one check.
#[derive(Clone, Debug)]
pub struct Verdict {
    pub name: Name,
    /// What the pipeline says that the check shows.
    pub claim: Option<String>,
    pub passed: bool,
    /// What was compared, in the first row that failed or else the closest call.
    pub summary: String,
    pub rows: Vec<CheckRow>,
}

/// One row that a check judged.
#[derive(Clone, Debug)]
pub struct CheckRow {
    /// Its place on the axes.
    pub at: Record,
    pub value: Value,
    pub error: Option<f64>,
    pub expected: Value,
    /// What the value had to meet, in words.
    pub requirement: String,
    /// Why it failed, if it did.
    pub fault: Option<String>,
    /// The share of the allowed distance that it used.
    closeness: f64,
}

/// The rows that a check judges.
struct Scope<'a> {
    own: Table,
    /// Their partners in `against`, which are null where `is_matched` is not.
    other: Option<Table>,
    is_matched: Vec<bool>,
    constants: &'a Record,
}

impl<'a> Scope<'a> {
    fn new(
        check: &Check,
        own: &Table,
        against: Option<&Table>,
        constants: &'a Record,
    ) -> Result<Scope<'a>, Problem> {
        let Some(against) = against else {
            return Ok(Scope {
                own: own.clone(),
                other: None,
                is_matched: vec![true; own.rows()],
                constants,
            });
        };
        let too_many =
            || check.value.span.problem("the two stages share too few axes to be compared row by row");
        let partners = Partners::new(own, against, MOST_POINTS).ok_or_else(too_many)?;
        if let Some((_, fault)) =
            partners.misalignment().filter(|(name, _)| !check.value.value.names().contains(name))
        {
            return Err(check.span.problem(fault));
        }
        let blank = against.rows();
        let unmatched = partners.unmatched(0).into_iter().map(|row| (row, blank));
        let mut pairs: Vec<_> =
            partners.rows[0].iter().copied().zip(partners.rows[1].iter().copied()).chain(unmatched).collect();
        pairs.sort_unstable();
        let (own_rows, other_rows): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
        let padded = |column: &Column| {
            let mut longer = ColumnBuilder::new(column.name, column.role);
            longer.extend(column);
            longer.fill_to(blank + 1);
            longer.finish().select(&other_rows)
        };
        let columns = partners.tables[1].columns.iter().map(padded).collect();
        Ok(Scope {
            own: partners.tables[0].select(&own_rows),
            other: Some(Table::new(against.axes.clone(), columns, other_rows.len())),
            is_matched: other_rows.iter().map(|&row| row != blank).collect(),
            constants,
        })
    }

    fn select(&self, rows: &[usize]) -> Scope<'a> {
        Scope {
            own: self.own.select(rows),
            other: self.other.as_ref().map(|other| other.select(rows)),
            is_matched: rows.iter().map(|&row| self.is_matched[row]).collect(),
            constants: self.constants,
        }
    }

    /// The columns of both tables; the first has the last word on a name.
    fn both(&self) -> Table {
        let others = self.other.iter().flat_map(|other| &other.columns);
        let others = others.filter(|column| self.own.get(column.name).is_none());
        self.own.with_columns(self.own.columns.iter().chain(others).cloned().collect())
    }

    fn column(&self, table: &Table, expression: &Located<Expression>) -> Result<Column, Problem> {
        table
            .derive("", &expression.value, self.constants)
            .map_err(|message| expression.span.problem(message))
    }

    fn coordinates(&self, row: usize) -> Record {
        let mut at = self.own.coordinates(row);
        let others =
            self.other.iter().filter(|_| self.is_matched[row]).flat_map(|other| other.coordinates(row).0);
        others.for_each(|(name, value)| at.set(name, value));
        // A case's label stands for its lists, which are long.
        if at.get("label").is_some() {
            at.0.retain(|(_, value)| !matches!(value, Value::List(_)));
        }
        at
    }

    fn cause(&self, row: usize) -> &str {
        let mut tables = [&self.own].into_iter().chain(&self.other);
        tables.find_map(|table| table.cause(row..row + 1)).unwrap_or("it does not apply there")
    }
}

/// A check's expressions, in each row.
struct Terms {
    measured: Column,
    expected: Option<Column>,
    tolerance: Option<Column>,
    sigmas: Option<Column>,
    max_error: Option<Column>,
    above: Option<Column>,
    below: Option<Column>,
}

impl Terms {
    fn new(check: &Check, scope: &Scope) -> Result<Terms, Problem> {
        let both = scope.both();
        let mut bounds = check.expect.iter().chain(check.bounds());
        bounds.try_for_each(|bound| require_clear(bound, &both, scope.constants))?;
        let optional =
            |expression: &Option<_>| expression.as_ref().map(|it| scope.column(&both, it)).transpose();
        let measured = scope.column(&scope.own, &check.value)?;
        let is_known = |name: &str| both.value(name, 0).is_some() || scope.constants.get(name).is_some();
        let has_numbers = measured.values.iter().any(|value| value.number().is_some());
        let expected = match (&check.expect, &check.expect_text) {
            (_, Some(text)) if !has_numbers && !is_known(text) => {
                let value = Expression::Constant(text.as_str().into());
                Some(scope.column(&both, &Located { value, span: check.value.span.clone() })?)
            }
            (Some(expect), Some(text)) if !expect.value.names().into_iter().all(is_known) => {
                return Err(expect.span.problem(unknown(
                    "column or parameter here",
                    text,
                    scope.own.names(),
                )));
            }
            (Some(expect), _) => Some(scope.column(&both, expect)?),
            _ => scope.other.as_ref().map(|other| scope.column(other, &check.value)).transpose()?,
        };
        Ok(Terms {
            measured,
            expected,
            tolerance: optional(&check.tolerance)?,
            sigmas: optional(&check.sigmas)?,
            max_error: optional(&check.max_error)?,
            above: optional(&check.above)?,
            below: optional(&check.below)?,
        })
    }

    /// The key of a bound that has no value in this row.
    fn null_bound(&self, row: usize) -> Option<&'static str> {
        let bounds = [
            ("tolerance", &self.tolerance),
            ("sigmas", &self.sigmas),
            ("max_error", &self.max_error),
            ("above", &self.above),
            ("below", &self.below),
        ];
        let is_null = |bound: &Option<Column>| bound.as_ref().is_some_and(|bound| bound.values.is_null(row));
        bounds.into_iter().find(|(_, bound)| is_null(bound)).map(|(key, _)| key)
    }

    /// Of the difference, since two stages may share their samples.
    fn error(&self, row: usize) -> Option<f64> {
        let measured = self.measured.measurement(row);
        let expected =
            self.expected.as_ref().map_or(Measurement::exact(0.0), |column| column.measurement(row));
        if expected.error() == Some(0.0) {
            self.measured.error(row)
        } else {
            measured.minus(&expected).error()
        }
    }
}

/// A result hides a constant of its name, and a bound that follows the result it bounds can never fail.
fn require_clear(bound: &Located<Expression>, table: &Table, constants: &Record) -> Result<(), Problem> {
    let is_result = |name: &str| table.get(name).is_some_and(|column| !column.role.is_parameter());
    match bound.value.names().into_iter().find(|name| constants.get(name).is_some() && is_result(name)) {
        Some(name) => Err(bound
            .span
            .problem(format!("`{name}` is both a result and a constant; rename the one in [params]"))),
        None => Ok(()),
    }
}

fn short(number: f64) -> Value {
    round_to_digits(number, 6).into()
}

/// The means in which these expressions have the right errors, also in their difference from another table's if
/// they are `paired` with one.
pub fn means_for(table: &Arc<Table>, expressions: &[&Expression], paired: bool) -> Arc<Table> {
    let names: Vec<_> = expressions.iter().flat_map(|expression| expression.names()).collect();
    let is_formula = |it: &&Expression| !matches!(it, Expression::Name(_)) && !it.names().is_empty();
    // A column that meets only constants needs no more than its error.
    let is_combined = paired || names.len() > 1 || expressions.iter().any(is_formula);
    table.means_to_combine(if is_combined { &names } else { &[] })
}

pub fn judge(
    pipeline: &Pipeline,
    check: &Check,
    input: &Arc<Table>,
    against: Option<&Arc<Table>>,
) -> Result<Verdict, Problem> {
    let compared: Vec<_> = check.expect.iter().chain([&check.value]).map(|it| &it.value).collect();
    let means = |table: &Arc<Table>| means_for(table, &compared, against.is_some());
    let all = Scope::new(check, &means(input), against.map(means).as_deref(), &pipeline.globals.constants)?;
    let holds = match check.filter.as_ref().filter(|_| all.own.rows() > 0) {
        Some(filter) => {
            all.both().holds(&filter.value, all.constants).map_err(|message| filter.span.problem(message))?
        }
        None => vec![Some(true); all.own.rows()],
    };
    let kept: Vec<_> = (0..holds.len()).filter(|&row| holds[row] != Some(false)).collect();
    let scope = all.select(&kept);
    let mut rows = Vec::new();
    if !kept.is_empty() {
        let terms = Terms::new(check, &scope)?;
        let failed = failed_rows(&scope.own);
        for (row, &was) in kept.iter().enumerate() {
            let fault = match holds[was] {
                _ if !scope.is_matched[row] => Some("the other stage has no row to compare it with"),
                None => Some("`where` reads a null"),
                // Its `count` and its parameters are there all the same.
                Some(_)
                    if !terms.measured.values.is_null(row) && failed.as_ref().is_some_and(|it| it[row]) =>
                {
                    Some("but a cell failed there")
                }
                Some(_) => None,
            };
            rows.push(judge_row(&terms, &scope, row, fault));
        }
    }
    let shown = rows
        .iter()
        .find(|row| row.fault.is_some())
        .or_else(|| rows.iter().max_by(|a, b| a.closeness.total_cmp(&b.closeness)));
    let failed = rows.iter().filter(|row| row.fault.is_some()).count();
    let summary = shown.map_or("no row is left to check".to_owned(), |row| {
        let place = if row.at.0.is_empty() { String::new() } else { format!(" at {}", row.at) };
        let count = match (rows.len(), failed) {
            (1, _) => String::new(),
            (all, 0) => format!(" (the closest call of {all} rows)"),
            (all, failed) => format!(" ({failed} of {all} rows fail)"),
        };
        format!(
            "{} = {}{place}, {}{count}",
            check.value.value,
            row.measured(),
            row.fault.as_ref().unwrap_or(&row.requirement)
        )
    });
    Ok(Verdict {
        name: check.name,
        claim: check.claim.clone(),
        passed: failed == 0 && !rows.is_empty(),
        summary,
        rows,
    })
}

impl CheckRow {
    pub fn measured(&self) -> String {
        hebbflow_formats::with_error(&self.value, self.error)
    }
}

fn judge_row(terms: &Terms, scope: &Scope, row: usize, fault: Option<&str>) -> CheckRow {
    let number = |column: &Option<Column>| column.as_ref().map(|column| column.values.number(row));
    let measured = terms.measured.values.get(row);
    let expected = terms.expected.as_ref().map(|column| column.values.get(row));
    let value = terms.measured.values.number(row);
    let error = terms.error(row);

    let mut closeness = 0.0;
    let mut demands = Vec::new();
    if let Some(expected) = &expected {
        let sigmas = number(&terms.sigmas).filter(|&sigmas| sigmas != 0.0);
        let allowed = number(&terms.tolerance).unwrap_or(0.0)
            + sigmas.map_or(0.0, |sigmas| sigmas * error.unwrap_or(f64::NAN));
        demands.push(match expected.number() {
            Some(target) => {
                closeness = (value - target).abs() / allowed.max(f64::MIN_POSITIVE);
                let within = match allowed > 0.0 {
                    true => format!("within {} of ", Value::from(round_to_digits(allowed, 3))),
                    false => String::new(),
                };
                let is_met =
                    (value - target).abs() <= allowed || (allowed >= 0.0 && tidy(value) == tidy(target));
                (is_met, format!("{within}{}", short(target)))
            }
            None if expected.is_null() => {
                (false, format!("the expected value, which is null: {}", scope.cause(row)))
            }
            None => (*expected == measured, format!("\"{expected}\"")),
        });
    }
    let above = number(&terms.above);
    let below = number(&terms.below);
    demands.extend(above.map(|bound| (value > bound, format!("above {}", short(bound)))));
    demands.extend(below.map(|bound| (value < bound, format!("below {}", short(bound)))));
    if expected.is_none() {
        let excesses = above.map(|bound| bound - value).into_iter().chain(below.map(|bound| value - bound));
        closeness = excesses.reduce(f64::max).unwrap_or(0.0);
    }
    let noise = number(&terms.max_error).and_then(|most| match error {
        Some(error) if error <= most => None,
        Some(error) => Some(format!(
            "but the error {} is above max_error = {}",
            Value::from(round_to_digits(error, 2)),
            short(most)
        )),
        None => Some("but its error is unknown; use more samples".to_owned()),
    });
    let fault = (fault.map(str::to_owned))
        .or_else(|| measured.is_null().then(|| format!("because {}", scope.cause(row))))
        .or_else(|| terms.null_bound(row).map(|key| format!("but `{key}` is null: {}", scope.cause(row))))
        .or(noise)
        .or_else(|| demands.iter().find(|(is_met, _)| !is_met).map(|(_, demand)| format!("not {demand}")));
    let requirement = demands.into_iter().map(|(_, demand)| demand).collect::<Vec<_>>().join(" and ");
    let requirement = if requirement.starts_with(char::is_alphabetic) {
        requirement
    } else {
        format!("equal to {requirement}")
    };
    CheckRow {
        at: scope.coordinates(row),
        value: measured,
        error: terms.measured.error(row),
        expected: expected.unwrap_or_default(),
        requirement,
        fault,
        closeness,
    }
}
