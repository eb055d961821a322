//! Runs a program on a group's rows, as they are or in one resample.

use std::cell::RefCell;
use std::collections::BTreeMap;

use hebbflow_api::{
    Column, Expression, Measurement, Name, PART, Params, Resampler, Result, SAMPLE, Table, Value,
};

use super::program::{self, Call, Program};

/// An exponential weight exceeds this as often as a bootstrap draws a sample at all, 1 − 1/e.
const PRESENT: f64 = 0.458_675;

pub struct Evaluator<'a> {
    table: &'a Table,
    resampler: &'a Resampler<'a>,
    /// The rows behind each row of the result.
    parts: Vec<Vec<usize>>,
    /// The columns that tell the group's rows apart.
    coordinates: Vec<&'a Column>,
    over: &'a [Name],
    /// The columns that the formula uses, and for those whose rows have noise of their own, its replicates.
    inputs: Vec<(&'a Column, Vec<Measurement>)>,
    samples: usize,
    has_derivative: bool,
    /// The arguments of reductions, which resampling leaves alone unless rows have noise of their own.
    arguments: RefCell<BTreeMap<*const Call, Vec<Value>>>,
}

impl<'a> Evaluator<'a> {
    pub fn new(
        table: &'a Table,
        resampler: &'a Resampler<'a>,
        params: &Params,
        formula: &Expression,
        over: &'a [Name],
    ) -> Result<Evaluator<'a>> {
        let mut parts = Vec::<Vec<usize>>::new();
        for row in 0..table.rows() {
            let part = table.value(PART, row).and_then(|part| part.number()).unwrap_or(0.0) as usize;
            parts.resize_with(parts.len().max(part + 1), Vec::new);
            parts[part].push(row);
        }
        let formulas = params
            .get("_columns")
            .map_or(&[][..], Value::fields)
            .iter()
            .filter_map(|(_, text)| Expression::parse(text.text()?).ok());
        let axes: Vec<_> = formulas
            .flat_map(|formula| program::derivative_axes(&formula))
            .chain(over.iter().copied())
            .chain([SAMPLE])
            .collect();
        let samples = table
            .get(SAMPLE)
            .map_or(1, |samples| samples.values.iter().collect::<std::collections::BTreeSet<_>>().len());
        let input = |name: Name| {
            let column = table.column(name)?;
            // Among several samples, a chain's own error is part of their scatter.
            let is_noisy = !column.replicates.is_empty()
                || (samples == 1 && column.errors.iter().any(|error| error.is_some_and(|error| error > 0.0)));
            let own = |row: usize| match samples == 1 || column.entry(row).replicates.is_some() {
                true => resampler.measure(column, row..row + 1),
                false => Measurement { value: f64::NAN, error: None, replicates: None },
            };
            Ok((column, (0..if is_noisy { table.rows() } else { 0 }).map(own).collect()))
        };
        Ok(Evaluator {
            coordinates: table.columns.iter().filter(|column| axes.contains(&column.name)).collect(),
            inputs: formula.names().into_iter().map(input).collect::<Result<_>>()?,
            has_derivative: !program::derivative_axes(formula).is_empty(),
            arguments: RefCell::default(),
            table,
            resampler,
            parts,
            over,
            samples,
        })
    }

    fn weighs_samples(&self) -> bool {
        self.samples > 1 && self.over.contains(&SAMPLE)
    }

    fn has_noisy_rows(&self) -> bool {
        self.inputs.iter().any(|(_, noise)| !noise.is_empty())
    }

    pub fn is_resampled(&self) -> bool {
        self.weighs_samples() || self.has_noisy_rows()
    }

    /// A value on one of several samples has none: its mean's error comes from their scatter.
    pub fn has_known_error(&self) -> bool {
        let is_known = |column: &Column| {
            (0..self.table.rows())
                .all(|row| column.error(row).is_some() || column.values[row].number().is_none())
        };
        let is_exact = |column: &Column| column.errors.iter().all(|error| *error == Some(0.0));
        match self.samples {
            _ if self.inputs.iter().all(|(column, _)| column.errors.is_empty()) => true,
            1 if self.over.contains(&SAMPLE) && self.table.is_sampled() => {
                self.has_noisy_rows() && self.inputs.iter().all(|(column, _)| is_known(column))
            }
            1 => self.inputs.iter().all(|(column, _)| is_known(column)),
            _ => self.is_resampled() || self.inputs.iter().all(|(column, _)| is_exact(column)),
        }
    }

    pub fn stretch(&self, part: usize) -> f64 {
        let samples: std::collections::BTreeSet<_> =
            self.parts[part].iter().filter_map(|&row| self.table.value(SAMPLE, row)).collect();
        if self.weighs_samples() { Resampler::stretch(samples.len()) } else { 1.0 }
    }

    pub fn cause(&self, part: usize) -> String {
        match self
            .inputs
            .iter()
            .find(|(column, _)| self.parts[part].iter().any(|&row| column.values[row].is_null()))
        {
            Some((column, _)) => format!("{} is null", column.name),
            None if self.has_derivative => "the phase changes here, or a neighbour is missing".to_owned(),
            None => "it has no finite value".to_owned(),
        }
    }

    /// A row that stands for each place of a program.
    fn places(&self, program: &Program) -> Vec<usize> {
        if program.on_parts || self.over.is_empty() {
            self.parts.iter().map(|rows| rows[0]).collect()
        } else {
            (0..self.table.rows()).collect()
        }
    }

    /// A value for each place.
    pub fn run(&self, program: &Program, replicate: Option<usize>) -> Result<Vec<Value>, String> {
        let results =
            program.calls.iter().map(|call| self.call(call, replicate)).collect::<Result<Vec<_>, _>>()?;
        for name in program.expression.names().into_iter().filter(|_| program.on_parts && replicate.is_none())
        {
            let varies = |column: &Column| {
                self.parts
                    .iter()
                    .any(|rows| rows.iter().any(|&row| column.values[row] != column.values[rows[0]]))
            };
            if self.table.get(name).is_some_and(varies) {
                return Err(format!(
                    "`{name}` varies along the axes in `over`, so it must stand inside mean(…) or the like"
                ));
            }
        }
        let evaluate = |(place, row): (usize, usize)| {
            program.expression.evaluate(&|name| match program
                .calls
                .iter()
                .position(|call| call.placeholder == name)
            {
                Some(call) => Some(results[call][place].clone()),
                None => {
                    let (column, noise) = self.inputs.iter().find(|(column, _)| column.name == name)?;
                    let shifted = replicate.zip(noise.get(row).and_then(|noise| noise.replicates.as_ref()));
                    Some(
                        shifted.map_or_else(
                            || column.values[row].clone(),
                            |(replicate, all)| all[replicate].into(),
                        ),
                    )
                }
            })
        };
        self.places(program).into_iter().enumerate().map(evaluate).collect()
    }

    fn call(&self, call: &Call, replicate: Option<usize>) -> Result<Vec<Value>, String> {
        let axis = call.axis.and_then(|axis| self.table.get(axis));
        if let (Some(axis), "d") = (axis, call.function) {
            return Ok(self.derivative(&self.run(&call.argument, replicate)?, &call.argument, axis));
        }
        if self.has_noisy_rows() || !self.arguments.borrow().contains_key(&std::ptr::from_ref(call)) {
            let values = self.run(&call.argument, replicate)?;
            if let Some(text) = values.iter().find_map(Value::text) {
                return Err(format!("`{}` needs numbers, not text such as \"{text}\"", call.function));
            }
            self.arguments.borrow_mut().insert(call, values);
        }
        let values = &self.arguments.borrow()[&std::ptr::from_ref(call)];
        let weight = |row: usize| {
            replicate
                .filter(|_| self.weighs_samples())
                .and_then(|replicate| Some(self.resampler.weights(row)?[replicate]))
        };
        let of_part = |rows: &Vec<usize>| {
            let terms =
                rows.iter().map(|&row| Some((values[row].number()?, weight(row).unwrap_or(1.0), row)));
            terms.collect::<Option<Vec<_>>>().map_or(Value::Null, |terms| reduce(call.function, &terms, axis))
        };
        Ok(self.parts.iter().map(of_part).collect())
    }

    /// A branch is smooth where retrieval only stops being the equilibrium, unless it follows the equilibrium.
    fn phase(&self, row: usize) -> Option<Value> {
        let phase = self.table.value("phase", row)?;
        let keeps_to_branch =
            self.table.value("branch", row).is_some_and(|it| it.text() != Some("equilibrium"));
        let is_metastable = phase.text() == Some("metastable retrieval");
        Some(if keeps_to_branch && is_metastable { "stable retrieval".into() } else { phase })
    }

    /// The slope of the parabola through a point and its neighbours, or at an end the slope to the next. It is null
    /// if one of them is in another phase.
    fn derivative(&self, values: &[Value], of: &Program, axis: &Column) -> Vec<Value> {
        let (rows, mut lines) = (self.places(of), BTreeMap::<Vec<&Value>, Vec<usize>>::new());
        let others: Vec<_> = self
            .coordinates
            .iter()
            .filter(|other| other.name != axis.name && !(of.on_parts && self.over.contains(&other.name)))
            .collect();
        for (place, &row) in rows.iter().enumerate() {
            lines.entry(others.iter().map(|other| &other.values[row]).collect()).or_default().push(place);
        }
        let mut slopes = vec![Value::Null; values.len()];
        for mut line in lines.into_values() {
            line.sort_by_key(|&place| &axis.values[rows[place]]);
            for (index, &place) in line.iter().enumerate() {
                let near = &line[index.saturating_sub(1)..line.len().min(index + 2)];
                let point = |&other: &usize| {
                    let is_same_phase = self.phase(rows[other]) == self.phase(rows[place]);
                    axis.values[rows[other]].number().zip(values[other].number()).filter(|_| is_same_phase)
                };
                let slope = |(x0, y0): (f64, f64), (x1, y1): (f64, f64)| (y1 - y0) / (x1 - x0);
                slopes[place] = match near.iter().map(point).collect::<Option<Vec<_>>>().as_deref() {
                    Some(&[a, b]) => slope(a, b).into(),
                    Some(&[a, b, c]) => (slope(a, b) + slope(b, c) - slope(a, c)).into(),
                    _ => Value::Null,
                };
            }
        }
        slopes
    }
}

/// Of (value, weight, row).
fn reduce(function: &str, terms: &[(f64, f64, usize)], axis: Option<&Column>) -> Value {
    let (count, total) = (terms.len() as f64, terms.iter().map(|term| term.1).sum::<f64>());
    let sum =
        |of: &dyn Fn(f64) -> f64| terms.iter().map(|&(value, weight, _)| weight * of(value)).sum::<f64>();
    let mean = sum(&|value| value) / total;
    let least = terms.iter().map(|term| term.1).fold(0.0, f64::max).min(PRESENT);
    let sign = if function.ends_with("max") { -1.0 } else { 1.0 };
    let extreme =
        || terms.iter().filter(|term| term.1 >= least).min_by(|a, b| (sign * a.0).total_cmp(&(sign * b.0)));
    match (function, axis) {
        ("mean", _) => mean.into(),
        ("sum", _) => (sum(&|value| value) * (count / total)).into(),
        ("std", _) => {
            (sum(&|value| (value - mean) * (value - mean)) / total * count / (count - 1.0)).sqrt().into()
        }
        (_, Some(axis)) => extreme().map_or(Value::Null, |term| axis.values[term.2].clone()),
        _ => extreme().map(|term| term.0).into(),
    }
}
