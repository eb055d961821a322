//! Exact derivatives of a program, as further steps of it.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LN_10};

use super::function::Function;
use super::program::Step;
use super::{Operator, Program};

/// The place of a step that holds a derivative; `None` where that is 0 throughout.
type Slope = Option<usize>;

impl Program {
    /// Adds the derivative of an output by an input as another output, and returns its number. Jumps have none.
    pub fn differentiate(&mut self, output: usize, input: usize) -> usize {
        let mut slopes = Vec::<Slope>::new();
        for place in 0..=self.outputs[output] {
            let slope = match self.steps[place] {
                Step::Constant(_) => None,
                Step::Input(own) => (own == input).then(|| self.number(1.0)),
                Step::Unary(function, a) => slopes[a].and_then(|inner| {
                    let outer = self.slope_of_function(function, a, place)?;
                    Some(self.times(outer, inner))
                }),
                Step::Binary(operator, a, b) => {
                    self.slope_of_operator(operator, [a, b], [slopes[a], slopes[b]], place)
                }
                Step::Extreme { is_max, of: [a, b] } => {
                    let takes_second =
                        self.binary(if is_max { Operator::Greater } else { Operator::Less }, b, a);
                    self.either(takes_second, slopes[b], slopes[a])
                }
                Step::If { condition, yes, no } => self.either(condition, slopes[yes], slopes[no]),
            };
            slopes.push(slope);
        }
        let derivative = self.or_zero(slopes[self.outputs[output]]);
        self.outputs.push(derivative);
        self.outputs.len() - 1
    }

    /// f′(x), where the step `value` is f(x).
    fn slope_of_function(&mut self, function: Function, x: usize, value: usize) -> Slope {
        let one = self.number(1.0);
        Some(match function {
            Function::Not | Function::IsNull | Function::Sign => return None,
            Function::Round | Function::Floor | Function::Ceil => return None,
            Function::Negate => self.number(-1.0),
            Function::Abs => self.unary(Function::Sign, x),
            Function::Sqrt => self.number_over(0.5, value),
            Function::Exp => value,
            Function::Log => self.number_over(1.0, x),
            Function::Log2 => self.number_over(1.0 / LN_2, x),
            Function::Log10 => self.number_over(1.0 / LN_10, x),
            Function::Sin => self.unary(Function::Cos, x),
            Function::Cos => {
                let sine = self.unary(Function::Sin, x);
                self.unary(Function::Negate, sine)
            }
            Function::Sinh => self.unary(Function::Cosh, x),
            Function::Cosh => self.unary(Function::Sinh, x),
            Function::Tan | Function::Tanh => {
                let square = self.times(value, value);
                self.binary(
                    if function == Function::Tan { Operator::Add } else { Operator::Subtract },
                    one,
                    square,
                )
            }
            Function::Atan | Function::Atanh => {
                let square = self.times(x, x);
                let sign = if function == Function::Atan { Operator::Add } else { Operator::Subtract };
                let divisor = self.binary(sign, one, square);
                self.number_over(1.0, divisor)
            }
            Function::Erf | Function::Erfc => {
                let square = self.times(x, x);
                let exponent = self.unary(Function::Negate, square);
                let bell = self.unary(Function::Exp, exponent);
                let height =
                    self.number(if function == Function::Erf { FRAC_2_SQRT_PI } else { -FRAC_2_SQRT_PI });
                self.times(height, bell)
            }
        })
    }

    fn slope_of_operator(
        &mut self,
        operator: Operator,
        [a, b]: [usize; 2],
        [da, db]: [Slope; 2],
        value: usize,
    ) -> Slope {
        match operator {
            Operator::Add => self.plus(da, db),
            Operator::Subtract => self.minus(da, db),
            Operator::Multiply => {
                let first = da.map(|da| self.times(da, b));
                let second = db.map(|db| self.times(a, db));
                self.plus(first, second)
            }
            // (a′ − (a/b) b′)/b
            Operator::Divide => {
                let second = db.map(|db| self.times(value, db));
                self.minus(da, second).map(|above| self.binary(Operator::Divide, above, b))
            }
            // a′ − ⌊a/b⌋ b′
            Operator::Remainder => {
                let second = db.map(|db| {
                    let quotient = self.binary(Operator::Divide, a, b);
                    let whole = self.unary(Function::Floor, quotient);
                    self.times(whole, db)
                });
                self.minus(da, second)
            }
            // b a^(b−1) a′ + a^b ln(a) b′
            Operator::Power => {
                let first = da.map(|da| {
                    let one = self.number(1.0);
                    let lower = self.binary(Operator::Subtract, b, one);
                    let power = self.binary(Operator::Power, a, lower);
                    let outer = self.times(b, power);
                    self.times(outer, da)
                });
                let second = db.map(|db| {
                    let logarithm = self.unary(Function::Log, a);
                    let outer = self.times(value, logarithm);
                    self.times(outer, db)
                });
                self.plus(first, second)
            }
            Operator::Or | Operator::And | Operator::Equal | Operator::NotEqual => None,
            Operator::Less | Operator::AtMost | Operator::Greater | Operator::AtLeast => None,
        }
    }

    fn number(&mut self, number: f64) -> usize {
        self.add(Step::Constant(number.to_bits()))
    }

    fn unary(&mut self, function: Function, x: usize) -> usize {
        self.add(Step::Unary(function, x))
    }

    fn binary(&mut self, operator: Operator, a: usize, b: usize) -> usize {
        self.add(Step::Binary(operator, a, b))
    }

    fn number_over(&mut self, number: f64, divisor: usize) -> usize {
        let number = self.number(number);
        self.binary(Operator::Divide, number, divisor)
    }

    fn times(&mut self, a: usize, b: usize) -> usize {
        match self.number(1.0) {
            one if one == a => b,
            one if one == b => a,
            _ => self.binary(Operator::Multiply, a, b),
        }
    }

    fn plus(&mut self, a: Slope, b: Slope) -> Slope {
        a.zip(b).map(|(a, b)| self.binary(Operator::Add, a, b)).or(a).or(b)
    }

    fn minus(&mut self, a: Slope, b: Slope) -> Slope {
        let negative = b.map(|b| self.unary(Function::Negate, b));
        self.plus(a, negative)
    }

    fn or_zero(&mut self, slope: Slope) -> usize {
        slope.unwrap_or_else(|| self.number(0.0))
    }

    fn either(&mut self, condition: usize, yes: Slope, no: Slope) -> Slope {
        yes.or(no)?;
        let step = Step::If { condition, yes: self.or_zero(yes), no: self.or_zero(no) };
        Some(self.add(step))
    }
}
