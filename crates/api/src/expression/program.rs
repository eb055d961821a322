//! An expression of numbers, compiled once and run on whole columns.

use rustc_hash::FxHashMap;

use super::evaluate::numeric;
use super::function::{Function, extreme};
use super::{Expression, Operator};
use crate::Name;

/// Rows are worked through in pieces of this many, whose steps stay in the processor's cache.
const PIECE: usize = 256;

/// Its operands are the places of earlier steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Step {
    /// The bits of a number.
    Constant(u64),
    Input(usize),
    Unary(Function, usize),
    Binary(Operator, usize, usize),
    Extreme {
        is_max: bool,
        of: [usize; 2],
    },
    If {
        condition: usize,
        yes: usize,
        no: usize,
    },
}

#[derive(Clone, Copy)]
pub enum Input<'a> {
    Constant(f64),
    Column(&'a [f64]),
}

/// What becomes of a step that is infinite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overflow {
    /// As everywhere in the language.
    IsNull,
    /// For laws such as 1/(1 + exp(x/w)), whose parameters a solver may try far from their end.
    IsKept,
}

/// Its first output is the expression; [`Program::differentiate`] adds others.
#[derive(Clone, Debug)]
pub struct Program {
    pub(super) steps: Vec<Step>,
    /// So that no step is done twice.
    places: FxHashMap<Step, usize>,
    pub(super) outputs: Vec<usize>,
    overflow: Overflow,
}

impl Step {
    fn operands(self) -> impl Iterator<Item = usize> {
        let (all, count) = match self {
            Step::Constant(_) | Step::Input(_) => ([0; 3], 0),
            Step::Unary(_, a) => ([a, 0, 0], 1),
            Step::Binary(_, a, b) | Step::Extreme { of: [a, b], .. } => ([a, b, 0], 2),
            Step::If { condition, yes, no } => ([condition, yes, no], 3),
        };
        all.into_iter().take(count)
    }
}

impl Program {
    /// `inputs` gives the order in which [`Self::run`] takes the names.
    pub fn compile(expression: &Expression, inputs: &[Name], overflow: Overflow) -> Result<Program, String> {
        let mut program =
            Program { steps: Vec::new(), places: FxHashMap::default(), outputs: Vec::new(), overflow };
        let output = program.add_expression(expression, inputs)?;
        program.outputs.push(output);
        Ok(program)
    }

    pub(super) fn add(&mut self, step: Step) -> usize {
        *self.places.entry(step).or_insert_with(|| {
            self.steps.push(step);
            self.steps.len() - 1
        })
    }

    fn add_expression(&mut self, expression: &Expression, inputs: &[Name]) -> Result<usize, String> {
        let parts = expression.parts().iter().map(|part| self.add_expression(part, inputs));
        let parts = parts.collect::<Result<Vec<_>, _>>()?;
        let step = match (expression, &parts[..]) {
            (Expression::Constant(value), _) => Step::Constant(numeric(value)?.to_bits()),
            (Expression::Name(name), _) => {
                let place = inputs.iter().position(|input| input == name);
                Step::Input(place.ok_or_else(|| format!("`{name}` has no value here"))?)
            }
            (Expression::Binary(operator, _), _) => Step::Binary(*operator, parts[0], parts[1]),
            (Expression::Call("if", _), &[condition, yes, no]) => Step::If { condition, yes, no },
            (Expression::Call(name @ ("min" | "max"), _), [first, rest @ ..]) if !rest.is_empty() => {
                let is_max = *name == "max";
                return Ok(rest
                    .iter()
                    .fold(*first, |best, &next| self.add(Step::Extreme { is_max, of: [best, next] })));
            }
            (Expression::Call(name, _), _) => match (Function::named(name), &parts[..]) {
                (Some(function), &[argument]) => Step::Unary(function, argument),
                _ => return Err(format!("`{name}` cannot be used here")),
            },
        };
        Ok(self.add(step))
    }

    /// Which steps these outputs need.
    fn needed(&self, outputs: &[usize]) -> Vec<bool> {
        let mut needed = vec![false; self.steps.len()];
        outputs.iter().for_each(|&output| needed[self.outputs[output]] = true);
        for (place, step) in self.steps.iter().enumerate().rev() {
            if needed[place] {
                step.operands().for_each(|operand| needed[operand] = true);
            }
        }
        needed
    }

    pub fn reads(&self, output: usize, input: usize) -> bool {
        self.places.get(&Step::Input(input)).is_some_and(|&place| self.needed(&[output])[place])
    }

    /// The expression's value in each row, NaN where it is null.
    pub fn values(&self, inputs: &[Input], rows: usize) -> Vec<f64> {
        self.run(&[0], inputs, rows).swap_remove(0)
    }

    /// A column for each of these outputs.
    pub fn run(&self, outputs: &[usize], inputs: &[Input], rows: usize) -> Vec<Vec<f64>> {
        let width = rows.clamp(1, PIECE);
        let mut registers = vec![0.0; width * self.steps.len()];
        let mut varies = vec![false; self.steps.len()];
        let mut in_each_piece = Vec::new();
        for (place, _) in self.needed(outputs).into_iter().enumerate().filter(|(_, is_needed)| *is_needed) {
            varies[place] = match self.steps[place] {
                Step::Input(input) => matches!(inputs[input], Input::Column(_)),
                step => step.operands().any(|operand| varies[operand]),
            };
            if varies[place] {
                in_each_piece.push(place);
            } else {
                self.step(place, inputs, 0..1, &mut registers, width);
                let value = registers[place * width];
                registers[place * width..][..width].fill(value);
            }
        }
        let mut columns: Vec<_> = outputs.iter().map(|_| Vec::with_capacity(rows)).collect();
        for first in (0..rows).step_by(width) {
            let piece = first..rows.min(first + width);
            for &place in &in_each_piece {
                self.step(place, inputs, piece.clone(), &mut registers, width);
            }
            for (column, &output) in columns.iter_mut().zip(outputs) {
                let values = &registers[self.outputs[output] * width..][..piece.len()];
                // Adding 0 turns −0 into 0.
                column.extend(
                    values.iter().map(|&value| if value.is_finite() { value + 0.0 } else { f64::NAN }),
                );
            }
        }
        columns
    }

    fn step(
        &self,
        place: usize,
        inputs: &[Input],
        rows: std::ops::Range<usize>,
        registers: &mut [f64],
        width: usize,
    ) {
        let (earlier, own) = registers.split_at_mut(place * width);
        let own = &mut own[..rows.len()];
        let operand = |place: usize| &earlier[place * width..][..rows.len()];
        match self.steps[place] {
            Step::Constant(bits) => own.fill(f64::from_bits(bits)),
            Step::Input(input) => match inputs[input] {
                Input::Constant(value) => own.fill(value),
                Input::Column(values) => own.copy_from_slice(&values[rows.clone()]),
            },
            Step::Unary(Function::Negate, a) => map(own, operand(a), operand(a), |a, _| -a),
            Step::Unary(function, a) => map(own, operand(a), operand(a), |a, _| function.of(a)),
            // An arm for each, so that its loop is compiled to vector instructions.
            Step::Binary(Operator::Add, a, b) => map(own, operand(a), operand(b), |a, b| a + b),
            Step::Binary(Operator::Subtract, a, b) => map(own, operand(a), operand(b), |a, b| a - b),
            Step::Binary(Operator::Multiply, a, b) => map(own, operand(a), operand(b), |a, b| a * b),
            Step::Binary(Operator::Divide, a, b) => map(own, operand(a), operand(b), |a, b| a / b),
            Step::Binary(operator, a, b) => map(own, operand(a), operand(b), |a, b| operator.of(a, b)),
            Step::Extreme { is_max, of: [a, b] } => {
                map(own, operand(a), operand(b), |a, b| extreme(is_max, a, b))
            }
            Step::If { condition, yes, no } => {
                for (row, (own, &condition)) in own.iter_mut().zip(operand(condition)).enumerate() {
                    let branch = if condition == 0.0 { no } else { yes };
                    *own = if condition.is_nan() { condition } else { operand(branch)[row] };
                }
            }
        }
        if self.overflow == Overflow::IsNull {
            own.iter_mut().for_each(|value| *value = if value.is_finite() { *value + 0.0 } else { f64::NAN });
        }
    }
}

#[inline(always)]
fn map(results: &mut [f64], a: &[f64], b: &[f64], operation: impl Fn(f64, f64) -> f64) {
    for ((result, &a), &b) in results.iter_mut().zip(a).zip(b) {
        *result = operation(a, b);
    }
}
