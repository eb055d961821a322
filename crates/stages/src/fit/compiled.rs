//! A formula as a law, with exact derivatives.

use hebbflow_analysis::Law;
use hebbflow_api::{Expression, Input, Name, Operator, Overflow, Program};

/// Its inputs are the parameters and then the variables. Output 1 + i is the derivative by input i.
pub struct Compiled {
    program: Program,
    linear: Vec<usize>,
    corners: Vec<Compiled>,
}

impl Compiled {
    pub fn new(formula: &Expression, parameters: &[Name], variables: &[Name]) -> Result<Compiled, String> {
        let compile = |formula: &Expression| Compiled::without_corners(formula, parameters, variables);
        let law = compile(formula)?;
        Ok(Compiled { corners: corners(formula).iter().map(compile).collect::<Result<_, _>>()?, ..law })
    }

    fn without_corners(
        formula: &Expression,
        parameters: &[Name],
        variables: &[Name],
    ) -> Result<Compiled, String> {
        let inputs = [parameters, variables].concat();
        let mut program = Program::compile(formula, &inputs, Overflow::IsKept)?;
        for input in 0..inputs.len() {
            program.differentiate(0, input);
        }
        // A law is linear in some parameters if no derivative by one of them depends on any of them.
        let mut linear = Vec::new();
        for new in 0..parameters.len() {
            let is_apart = |&other: &usize| !program.reads(1 + new, other) && !program.reads(1 + other, new);
            if linear.iter().chain([&new]).all(is_apart) {
                linear.push(new);
            }
        }
        Ok(Compiled { program, linear, corners: Vec::new() })
    }

    /// The values, and the derivatives by these inputs.
    fn run(&self, x: &[Vec<f64>], parameters: &[f64], by: &[usize]) -> (Vec<f64>, Vec<Vec<f64>>) {
        let constants = parameters.iter().map(|&value| Input::Constant(value));
        let inputs: Vec<_> = constants.chain(x.iter().map(|column| Input::Column(column))).collect();
        let outputs: Vec<_> = [0].into_iter().chain(by.iter().map(|input| 1 + input)).collect();
        let mut columns = self.program.run(&outputs, &inputs, x[0].len());
        (columns.remove(0), columns)
    }

    /// A derivative can come out as 0 × ∞ where the law is tame, as that of x^b by b does at x = 0. A difference
    /// quotient stands in there.
    fn mend(&self, x: &[Vec<f64>], parameters: &[f64], by: usize, values: &[f64], slopes: &mut [f64]) {
        if !slopes.iter().any(|slope| slope.is_nan()) || values.iter().any(|value| value.is_nan()) {
            return;
        }
        let step = if parameters[by] == 0.0 { 1e-8 } else { 1e-8 * parameters[by] };
        let mut moved = parameters.to_vec();
        moved[by] += step;
        for ((slope, value), further) in slopes.iter_mut().zip(values).zip(self.run(x, &moved, &[]).0) {
            if slope.is_nan() {
                *slope = if further.is_nan() { 0.0 } else { (further - value) / step };
            }
        }
    }
}

impl Law for Compiled {
    fn by_parameters(&self, x: &[Vec<f64>], parameters: &[f64], by: &[usize]) -> (Vec<f64>, Vec<Vec<f64>>) {
        let (values, mut slopes) = self.run(x, parameters, by);
        for (&parameter, column) in by.iter().zip(&mut slopes) {
            self.mend(x, parameters, parameter, &values, column);
        }
        (values, slopes)
    }

    /// Where the law has no slope, as at the end of √x, the errors of x count for nothing.
    fn by_variables(&self, x: &[Vec<f64>], parameters: &[f64], by: &[usize]) -> (Vec<f64>, Vec<Vec<f64>>) {
        let inputs: Vec<_> = by.iter().map(|variable| parameters.len() + variable).collect();
        let (values, mut slopes) = self.run(x, parameters, &inputs);
        slopes.iter_mut().flatten().filter(|slope| slope.is_nan()).for_each(|slope| *slope = 0.0);
        (values, slopes)
    }

    fn linear_parameters(&self) -> &[usize] {
        &self.linear
    }

    fn corners(&self) -> Vec<&dyn Law> {
        self.corners.iter().map(|corner| corner as &dyn Law).collect()
    }
}

/// What changes sign where a formula goes from one branch to another, each once.
fn corners(formula: &Expression) -> Vec<Expression> {
    use Operator::{AtLeast, AtMost, Greater, Less};
    let parts = formula.parts();
    let mut all = Vec::from_iter(parts.iter().flat_map(corners));
    match formula {
        Expression::Call("abs", _) => all.extend_from_slice(parts),
        Expression::Call("min" | "max", _) | Expression::Binary(Less | AtMost | Greater | AtLeast, _) => {
            for (index, part) in parts.iter().enumerate() {
                let less = |other: &Expression| {
                    Expression::Binary(Operator::Subtract, Box::new([part.clone(), other.clone()]))
                };
                all.extend(parts[..index].iter().map(less));
            }
        }
        _ => {}
    }
    let is_first = |(index, corner): &(usize, &Expression)| !all[..*index].contains(corner);
    all.iter().enumerate().filter(is_first).map(|(_, corner)| corner.clone()).collect()
}
