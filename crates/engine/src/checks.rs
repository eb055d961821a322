//! Holds tables to what a pipeline claims of them.

use std::sync::Arc;

use hebbflow_api::{
    Expression, Name, REPLICATES, Record, Resampler, Table, Value, round_to_digits, spread, tidy, unknown,
};
use hebbflow_pipeline::{Check, Located, Pipeline, Problem};

use crate::join::partners;

pub struct Verdict {
    pub name: Name,
    pub claim: Option<String>,
    pub passed: bool,
    /// What was compared, in the first row that failed or else the closest call.
    pub summary: String,
    pub rows: Vec<CheckRow>,
}

pub struct CheckRow {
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

/// One row of each table that a check reads; the first has the last word on a name.
#[derive(Clone, Copy)]
struct Scope<'a> {
    rows: [Option<(&'a Table, usize)>; 2],
    constants: &'a Record,
}

/// An expression's value, and its deviation in each replicate.
struct Quantity {
    value: Value,
    error: Option<f64>,
    deviations: Vec<f64>,
}

impl Scope<'_> {
    fn get(&self, name: &str) -> Option<Value> {
        self.rows
            .iter()
            .flatten()
            .find_map(|(table, row)| table.value(name, *row))
            .or_else(|| self.constants.get(name).cloned())
    }

    fn value(&self, expression: &Located<Expression>) -> Result<Value, Problem> {
        expression.value.evaluate(&|name| self.get(name)).map_err(|message| expression.span.problem(message))
    }

    /// NaN for null.
    fn number(&self, expression: &Option<Located<Expression>>) -> Result<Option<f64>, Problem> {
        expression
            .as_ref()
            .map(|expression| Ok(self.value(expression)?.number().unwrap_or(f64::NAN)))
            .transpose()
    }

    fn quantity(&self, expression: &Located<Expression>) -> Result<Quantity, Problem> {
        let entry = |name: Name| {
            self.rows.iter().flatten().find_map(|(table, row)| Some(table.get(name)?.entry(*row)))
        };
        let (value, entries) = (
            self.value(expression)?,
            expression.value.names().into_iter().filter_map(entry).collect::<Vec<_>>(),
        );
        let summed = entries
            .iter()
            .filter(|entry| entry.value.number().is_some())
            .map(|entry| entry.error)
            .sum::<Option<f64>>();
        let (Some(mean), Some(1e-300..)) = (value.number(), summed) else {
            return Ok(Quantity { value, error: summed.map(f64::abs), deviations: Vec::new() });
        };
        let deviation = |replicate: usize| {
            let shifted = |name: &str| {
                Some(entries.iter().find(|entry| entry.name == name)?.replicates.as_ref()?[replicate].into())
            };
            let value = expression.value.evaluate(&|name| shifted(name).or_else(|| self.get(name)));
            value.ok().and_then(|value| value.number()).unwrap_or(f64::NAN) - mean
        };
        let deviations: Vec<_> = (0..REPLICATES).map(deviation).collect();
        let error = if let Expression::Name(_) = expression.value {
            summed
        } else {
            Some(spread(&deviations)).filter(|error| error.is_finite())
        };
        Ok(Quantity { value, error, deviations })
    }
}

fn short(number: f64) -> Value {
    round_to_digits(number, 6).into()
}

pub fn judge(
    pipeline: &Pipeline,
    check: &Check,
    input: &Arc<Table>,
    against: Option<&Arc<Table>>,
) -> Result<Verdict, Problem> {
    let names: Vec<_> =
        check.expect.iter().chain([&check.value]).flat_map(|expression| expression.value.names()).collect();
    let means = |table| Resampler::means(table, pipeline.seed, &names);
    let (input, against, constants) = (means(input), against.map(means), &pipeline.globals.constants);
    let partners =
        against.as_ref().map_or(vec![Vec::new(); input.rows()], |against| partners(&input, against));
    let mut rows = Vec::new();
    for (row, others) in partners.into_iter().enumerate() {
        let others: Vec<_> =
            others.into_iter().map(|other| against.as_ref().map(|table| (table, other))).collect();
        for other in if others.is_empty() { vec![None] } else { others } {
            let scope = Scope { rows: [Some((&input, row)), other], constants };
            let unmatched = |name: &str| against.as_ref()?.get(name).map(|_| Value::Null);
            let holds = |filter: &Located<Expression>| {
                filter
                    .value
                    .holds(&|name| scope.get(name).or_else(|| unmatched(name)))
                    .map_err(|message| filter.span.problem(message))
            };
            let fault = match check.filter.as_ref().map_or(Ok(Some(true)), holds)? {
                Some(false) => continue,
                _ if against.is_some() && other.is_none() => {
                    Some("the other stage has no row to compare it with")
                }
                None => Some("`where` reads a null"),
                Some(true) => None,
            };
            rows.push(judge_row(check, scope, fault)?);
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

fn judge_row(check: &Check, scope: Scope, fault: Option<&str>) -> Result<CheckRow, Problem> {
    let [own, other] = scope.rows;
    let cause = || {
        scope
            .rows
            .iter()
            .flatten()
            .find_map(|(table, row)| table.cause(*row..row + 1))
            .unwrap_or("it does not apply there")
    };
    let mut at = own.map(|(table, row)| table.coordinates(row)).unwrap_or_default();
    other
        .iter()
        .flat_map(|(table, row)| table.coordinates(*row).0)
        .for_each(|(name, value)| at.set(name, value));
    // A case's label stands for its lists, which are long.
    if at.get("label").is_some() {
        at.0.retain(|(_, value)| !matches!(value, Value::List(_)));
    }
    let measured = Scope { rows: [own, None], ..scope }.quantity(&check.value)?;
    let expected = match (&check.expect, &check.expect_text) {
        (_, Some(text)) if measured.value.number().is_none() && scope.get(text).is_none() => {
            Some(Quantity { value: text.as_str().into(), error: Some(0.0), deviations: Vec::new() })
        }
        (Some(expect), Some(text)) if expect.value.names().iter().any(|name| scope.get(name).is_none()) => {
            return Err(expect.span.problem(unknown(
                "column or parameter here",
                text,
                own.iter().flat_map(|(table, _)| table.names()),
            )));
        }
        (Some(expect), _) => Some(scope.quantity(expect)?),
        _ => other.map(|_| Scope { rows: [other, None], ..scope }.quantity(&check.value)).transpose()?,
    };
    // Two stages may share their samples, so the error of a difference comes from the replicates.
    let error = match &expected {
        Some(expected) if !expected.deviations.is_empty() && !measured.deviations.is_empty() => Some(spread(
            &measured.deviations.iter().zip(&expected.deviations).map(|(a, b)| a - b).collect::<Vec<_>>(),
        )),
        Some(expected) => measured.error.zip(expected.error).map(|(a, b)| a + b),
        None => measured.error,
    };

    let (value, mut closeness) = (measured.value.number().unwrap_or(f64::NAN), 0.0);
    let mut demands = Vec::new();
    if let Some(expected) = &expected {
        let sigmas = scope
            .number(&check.sigmas)?
            .filter(|&sigmas| sigmas != 0.0)
            .map_or(0.0, |sigmas| sigmas * error.unwrap_or(f64::NAN));
        let allowed = scope.number(&check.tolerance)?.unwrap_or(0.0) + sigmas;
        demands.push(match expected.value.number() {
            Some(target) => {
                closeness = (value - target).abs() / allowed.max(f64::MIN_POSITIVE);
                let within = if allowed > 0.0 {
                    format!("within {} of ", Value::from(round_to_digits(allowed, 3)))
                } else {
                    String::new()
                };
                (
                    (value - target).abs() <= allowed || (allowed >= 0.0 && tidy(value) == tidy(target)),
                    format!("{within}{}", short(target)),
                )
            }
            None if expected.value.is_null() => {
                (false, format!("the expected value, which is null: {}", cause()))
            }
            None => (expected.value == measured.value, format!("\"{}\"", expected.value)),
        });
    }
    if let Some(bound) = scope.number(&check.above)? {
        closeness = if expected.is_some() { closeness } else { bound - value };
        demands.push((value > bound, format!("above {}", short(bound))));
    }
    if let Some(bound) = scope.number(&check.below)? {
        closeness = if expected.is_some() {
            closeness
        } else if check.above.is_some() {
            closeness.max(value - bound)
        } else {
            value - bound
        };
        demands.push((value < bound, format!("below {}", short(bound))));
    }
    let noise = scope.number(&check.max_error)?.and_then(|most| match error {
        Some(error) if error <= most => None,
        Some(error) => Some(format!(
            "but the error {} is above max_error = {}",
            Value::from(round_to_digits(error, 2)),
            short(most)
        )),
        None => Some("but its error is unknown; use more samples".to_owned()),
    });
    let fault = (fault.map(str::to_owned))
        .or_else(|| measured.value.is_null().then(|| format!("because {}", cause())))
        .or(noise)
        .or_else(|| demands.iter().find(|(is_met, _)| !is_met).map(|(_, demand)| format!("not {demand}")));
    let requirement = demands.into_iter().map(|(_, demand)| demand).collect::<Vec<_>>().join(" and ");
    let requirement = if requirement.starts_with(char::is_alphabetic) {
        requirement
    } else {
        format!("equal to {requirement}")
    };
    Ok(CheckRow {
        at,
        value: measured.value,
        error: measured.error,
        expected: expected.map(|expected| expected.value).unwrap_or_default(),
        requirement,
        fault,
        closeness,
    })
}
