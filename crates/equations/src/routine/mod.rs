//! Some outputs of a graph, ready to be worked out again and again.

mod arithmetic;
mod frame;
mod plan;
mod search;
mod totals;

use std::sync::Arc;

use hebbflow_api::{Function, Operator, Step};
use hebbflow_numerics::Wide;
use hebbflow_numerics::average::Rounding;

use self::arithmetic::Number;
pub use self::arithmetic::wide_value;
use self::frame::{Frame, Report};
use self::plan::{Operation, Planner, Scope};
use crate::calculus::{Calculus, Measure, Place, Variable};
use crate::fault::Fault;

/// The points of a usual average over a normal variable.
const NORMAL_POINTS: f64 = 150.0;
/// Errors can cancel in one shaken run, but hardly in all of these.
const SHAKES: usize = 3;

/// Its outputs are some results, and then some guides, which need less precision.
pub struct Routine {
    scope: Scope,
    results: usize,
}

/// An estimate of one run.
#[derive(Clone, Copy, Default)]
pub struct Effort {
    /// At which the innermost integrands are worked out.
    pub points: f64,
    pub seconds: f64,
}

impl Routine {
    pub fn new(calculus: &mut Calculus, results: &[Place], guides: &[Place]) -> Routine {
        Routine { scope: Planner::plan(calculus, results, guides), results: results.len() }
    }

    /// `trials` gives those of a binomial variable.
    pub fn effort(&self, trials: &dyn Fn(Variable) -> f64) -> Effort {
        let effort = effort(&self.scope, trials);
        // Outside all averages, each operation is on one number alone.
        Effort { seconds: effort.seconds + 5e-9 * self.scope.registers as f64, ..effort }
    }
}

fn effort(scope: &Scope, trials: &dyn Fn(Variable) -> f64) -> Effort {
    let mut sum = Effort { points: 1.0, seconds: 2e-9 * scope.outputs.len() as f64 };
    for operation in &scope.operations {
        sum.seconds += match operation {
            Operation::Step { step: Step::Unary(Function::Negate | Function::Abs, _), .. } => 2e-10,
            Operation::Step { step: Step::Unary(..) | Step::Binary(Operator::Power, ..), .. } => 5e-9,
            _ => 2e-10,
        };
    }
    for plan in &scope.loops {
        let points = match plan.over.measure {
            Measure::Normal { .. } => NORMAL_POINTS,
            Measure::Binomial { .. } => {
                let trials = trials(plan.over.variable);
                (trials + 1.0).min(80.0 + 10.0 * libm::sqrt(trials))
            }
            Measure::Index { count } => count as f64,
            Measure::Zeros { .. } => 1.0,
        };
        let each = effort(&plan.body, trials);
        sum.points = sum.points.max(points * each.points);
        sum.seconds += points * (each.seconds + 4e-9);
    }
    sum
}

/// A routine with room to run in. No run depends on an earlier one.
pub struct Runner {
    routine: Arc<Routine>,
    fast: Frame<f64>,
    /// Made when `f64` first proves too narrow.
    wide: Option<Frame<Wide>>,
    was_wide: bool,
    /// Of the last run.
    pub outputs: Vec<f64>,
    cause: Option<Fault>,
}

impl Runner {
    pub fn new(routine: Arc<Routine>) -> Runner {
        let fast = Frame::new(&routine.scope, 1);
        Runner { routine, fast, wide: None, was_wide: false, outputs: Vec::new(), cause: None }
    }

    /// `inputs` are the unknowns and then the parameters.
    pub fn run(&mut self, inputs: &[f64]) {
        let scope = &self.routine.scope;
        let mut report = run(scope, &mut self.fast, inputs, Rounding::Usual, &mut self.outputs);
        self.was_wide = report.is_strained || !self.outputs.iter().all(|output| output.is_finite());
        if self.was_wide {
            let frame = self.wide.get_or_insert_with(|| Frame::new(scope, 1));
            report = run(scope, frame, inputs, Rounding::Usual, &mut self.outputs);
        }
        self.cause = report.cause;
    }

    /// The results of the last run, or why one of them is missing.
    pub fn results(&self) -> Result<&[f64], Fault> {
        let results = &self.outputs[..self.routine.results];
        if results.iter().all(|result| result.is_finite()) {
            return Ok(results);
        }
        Err(self.cause.unwrap_or(Fault::Overflow))
    }

    /// Roughly, the rounding error of each result of the last run, which had these inputs.
    pub fn noise(&mut self, inputs: &[f64]) -> Vec<f64> {
        let scope = &self.routine.scope;
        let mut noise = vec![0.0; self.routine.results];
        let mut shaken = Vec::new();
        for _ in 0..SHAKES {
            match &mut self.wide {
                Some(frame) if self.was_wide => run(scope, frame, inputs, Rounding::Shaken, &mut shaken),
                _ => run(scope, &mut self.fast, inputs, Rounding::Shaken, &mut shaken),
            };
            for ((noise, shaken), result) in noise.iter_mut().zip(&shaken).zip(&self.outputs) {
                *noise = (shaken - result).abs().max(*noise);
            }
        }
        noise
    }
}

fn run<N: Number>(
    scope: &Scope,
    frame: &mut Frame<N>,
    inputs: &[f64],
    rounding: Rounding,
    outputs: &mut Vec<f64>,
) -> Report {
    let mut report = Report::default();
    frame.run(scope, inputs, rounding, &mut report);
    outputs.clear();
    outputs.extend(scope.outputs.iter().map(|&output| frame.row(output)[0].to_f64()));
    report
}
