//! Expressions on whole columns, with their errors.

use std::borrow::Cow;

use hebbflow_errors::{Certainty, ENOUGH_MEMBERS, Measurement};

use super::{Column, Error, Errors, ErrorsBuilder, Noise, Role, Table, Values};
use crate::{Expression, Input, Name, Operator, Overflow, Program, Record, intern};

/// A derivative stands for the change over one error unless they differ by more than this share.
const NEARLY_LINEAR: f64 = 0.2;

impl Table {
    /// An expression's value in each row. Names that are no columns are looked up in `constants`.
    pub fn evaluate(&self, expression: &Expression, constants: &Record) -> Result<Values, String> {
        let mut formula = Formula::new(self, expression, constants)?;
        match formula.compile()? {
            Some(program) => Ok(program.values(&as_inputs(&formula.numbers()), self.rows).into()),
            None => formula.row_by_row(&formula.expression),
        }
    }

    /// Whether a condition holds in each row, or `None` where it is null.
    pub fn holds(&self, condition: &Expression, constants: &Record) -> Result<Vec<Option<bool>>, String> {
        let values = self.evaluate(condition, constants)?;
        if let Some(text) = values.first_text() {
            return Err(format!("a condition is true or false, not text such as \"{text}\""));
        }
        Ok(values.numbers().iter().map(|number| (!number.is_nan()).then_some(*number != 0.0)).collect())
    }

    /// [`Self::evaluate`], with the errors that follow from the columns' fluctuations.
    pub fn derive(&self, name: Name, expression: &Expression, constants: &Record) -> Result<Column, String> {
        let mut formula = Formula::new(self, expression, constants)?;
        formula.columns.iter_mut().for_each(|column| self.share_noise_of_copies(column));
        if let (Expression::Name(_), [column]) = (&formula.expression, &formula.columns[..]) {
            let role = if column.role == Role::Index { Role::Index } else { Role::Output };
            let values = column.values.iter().map(|value| value.number().map_or(value, Into::into));
            let values = if matches!(column.values, Values::Numbers(_)) {
                column.values.clone()
            } else {
                values.collect()
            };
            return Ok(Column { name, role, values, errors: column.errors.clone() });
        }
        let (values, errors) = match formula.compile()? {
            Some(program) => formula.propagate(program, self),
            None => (formula.row_by_row(&formula.expression)?, formula.errors_without_slopes()),
        };
        Ok(Column { name, role: Role::Output, values, errors })
    }
}

struct Formula {
    expression: Expression,
    /// One for each name in it.
    columns: Vec<Column>,
    rows: usize,
}

fn as_inputs<'a>(numbers: &'a [Cow<[f64]>]) -> Vec<Input<'a>> {
    numbers.iter().map(|numbers| Input::Column(numbers)).collect()
}

impl Formula {
    fn new(table: &Table, expression: &Expression, constants: &Record) -> Result<Formula, String> {
        let expression =
            expression.substitute(&|name| constants.get(name).filter(|_| table.get(name).is_none()).cloned());
        let find = |name: Name| table.find(name).ok_or_else(|| format!("`{name}` has no value here"));
        let columns = expression.names().into_iter().map(find).collect::<Result<_, _>>()?;
        Ok(Formula { expression, columns, rows: table.rows })
    }

    fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name == name)
    }

    fn numbers(&self) -> Vec<Cow<'_, [f64]>> {
        self.columns.iter().map(|column| column.values.numbers()).collect()
    }

    fn may_be_text(&self, part: &Expression) -> bool {
        match part {
            Expression::Constant(value) => !value.is_null() && value.number().is_none(),
            Expression::Name(name) => {
                self.column(name).is_some_and(|column| column.values.first_text().is_some())
            }
            Expression::Call("if", arguments) => {
                arguments.iter().skip(1).any(|branch| self.may_be_text(branch))
            }
            _ => false,
        }
    }

    fn holds_text(&self, part: &Expression) -> bool {
        self.may_be_text(part) || part.parts().iter().any(|inner| self.holds_text(inner))
    }

    /// For what holds text. A run of equal rows is worked out once.
    fn row_by_row(&self, part: &Expression) -> Result<Values, String> {
        let used: Vec<_> = part.names().into_iter().filter_map(|name| self.column(name)).collect();
        let mut last = crate::Value::Null;
        let value = |row: usize| {
            if row == 0 || used.iter().any(|column| column.values.key(row) != column.values.key(row - 1)) {
                last = part.evaluate(&|name| Some(self.column(name)?.values.get(row)))?;
            }
            Ok(last.clone())
        };
        (0..self.rows).map(value).collect()
    }

    /// Questions about text become columns of their answers. `None` if text is left after that.
    fn compile(&mut self) -> Result<Option<Program>, String> {
        let mut answers = Vec::new();
        let numeric = self.expression.rewrite(&mut |part| {
            let is_question = matches!(
                part,
                Expression::Binary(Operator::Equal | Operator::NotEqual, _) | Expression::Call("is_null", _)
            );
            if !is_question || !part.parts().iter().any(|side| self.may_be_text(side)) {
                return Ok::<_, String>(None);
            }
            let name = intern(&format!("?{}", answers.len()));
            answers.push(Column::exact(name, Role::Output, self.row_by_row(part)?));
            Ok(Some(Expression::Name(name)))
        })?;
        if self.holds_text(&numeric) {
            return Ok(None);
        }
        self.columns.append(&mut answers);
        let names: Vec<_> = self.columns.iter().map(|column| column.name).collect();
        Program::compile(&numeric, &names, Overflow::IsNull).map(Some)
    }

    fn errors_without_slopes(&self) -> Errors {
        let is_exact = self.columns.iter().all(|column| column.certainty() == Certainty::Exact);
        if is_exact { Errors::EXACT } else { Errors::UNKNOWN }
    }

    /// Among many samples, a row's own error is part of their scatter, so it is left unknown. Only noise that
    /// they may share is carried through.
    fn propagate(&self, mut program: Program, table: &Table) -> (Values, Errors) {
        let numbers = self.numbers();
        let values = program.values(&as_inputs(&numbers), self.rows);
        let uncertain: Vec<_> = (0..self.columns.len())
            .filter(|&input| self.columns[input].certainty() != Certainty::Exact)
            .collect();
        let is_carried = |error: &Error, samples: usize| {
            error.may_be_shared() || (samples < ENOUGH_MEMBERS && error.uncertainty.error().is_some())
        };
        let fewest = table.points().map(|rows| rows.len()).min().unwrap_or(0);
        let mut slopes = Vec::new();
        for &input in &uncertain {
            let is_needed = self.columns[input].errors.any(|error| is_carried(error, fewest));
            slopes.push(if is_needed {
                self.slopes(&mut program, input, &numbers, &values)
            } else {
                Vec::new()
            });
        }

        let mut errors = ErrorsBuilder::default();
        let mut inputs = Vec::new();
        for (row, samples) in table.sample_counts().enumerate().take_while(|_| !uncertain.is_empty()) {
            if values[row].is_nan() {
                errors.skip(1);
                continue;
            }
            inputs.clear();
            let mut correlated = 0;
            for (&input, slopes) in
                uncertain.iter().zip(&slopes).filter(|&(&input, _)| !numbers[input][row].is_nan())
            {
                let error = self.columns[input].errors.get(row);
                correlated += usize::from(matches!(error.noise, Noise::Correlated(_)));
                match error.uncertainty.certainty {
                    Certainty::Exact => {}
                    _ if is_carried(&error, samples) && slopes[row].is_finite() => {
                        inputs.push((slopes[row], error.measurement(numbers[input][row])))
                    }
                    _ => inputs.push((0.0, Measurement::unknown(0.0))),
                }
            }
            // What is known of the others might cancel against an unknown input, as in ⟨m²⟩ − ⟨m⟩².
            if correlated > 1 || inputs.iter().any(|(_, input)| input.certainty == Certainty::Unknown) {
                inputs.retain(|(_, input)| input.may_be_shared);
                inputs.push((0.0, Measurement::unknown(0.0)));
            }
            let result =
                Measurement::propagated(values[row], inputs.iter().map(|(slope, input)| (*slope, input)));
            errors.repeat(&Error::from(&result), 1);
        }
        (values.into(), errors.finish())
    }

    /// How the result follows one input, in each row: by its derivative, or where it jumps or bends within that
    /// input's error, by half the range that it covers there.
    fn slopes(
        &self,
        program: &mut Program,
        input: usize,
        numbers: &[Cow<[f64]>],
        values: &[f64],
    ) -> Vec<f64> {
        let output = program.differentiate(0, input);
        let derivatives = program.run(&[output], &as_inputs(numbers), self.rows).swap_remove(0);
        let step = |row: usize| self.columns[input].errors.uncertainty(row).size;
        let [below, above] = [-1.0, 1.0].map(|side| {
            let moved: Vec<_> = (0..self.rows).map(|row| numbers[input][row] + side * step(row)).collect();
            let mut inputs = as_inputs(numbers);
            inputs[input] = Input::Column(&moved);
            program.values(&inputs, self.rows)
        });
        let slope = |row: usize| {
            let rise = above[row] - values[row];
            let fall = values[row] - below[row];
            let change = match (rise, fall) {
                _ if rise.is_nan() => fall,
                _ if fall.is_nan() => rise,
                _ if rise * fall < 0.0 => {
                    if rise.abs() > fall.abs() {
                        rise / 2.0
                    } else {
                        fall / 2.0
                    }
                }
                _ => (rise + fall) / 2.0,
            };
            let linear = derivatives[row] * step(row);
            let is_linear =
                (change - linear).abs() <= NEARLY_LINEAR * linear.abs() + 1e-13 * values[row].abs();
            let is_rounding = step(row) <= 1e-13 * numbers[input][row].abs();
            match derivatives[row] {
                derivative if is_rounding && derivative.is_nan() => 0.0,
                derivative if is_linear || is_rounding => derivative,
                _ => change / step(row),
            }
        };
        (0..self.rows).map(slope).collect()
    }
}
