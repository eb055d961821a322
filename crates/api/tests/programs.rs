//! Compiled expressions, against the plain evaluation and against finite differences.

use hebbflow_api::{Expression, Input, Overflow, Program, Value};

const FUNCTIONS: &str = "abs sign round floor ceil sqrt exp log log2 log10 sin cos tan atan sinh cosh tanh atanh erf erfc is_null";
const OTHERS: [&str; 11] = [
    "a + x * a - x / a",
    "x ^ a + a ^ x + x ^ 3 + (a - x) ^ 2",
    "(-x) ^ a",
    "x % a + a % x",
    "min(a, x, 0.5) * max(a, x)",
    "if(x > a, a * x, a^2)",
    "(x < a and x > 0.2 or not x < 0.9) * a",
    "1 / (x - x) + a",
    "if(is_null(sqrt(x - 0.5)), a, x)",
    "exp(1e9 * x) * 0 + a",
    "a * (1.5 - x) ^ (a / 4)",
];

fn formulas() -> impl Iterator<Item = Expression> {
    let calls = FUNCTIONS.split(' ').map(|function| format!("a * {function}(a * x - 0.2)"));
    calls.chain(OTHERS.map(String::from)).map(|text| Expression::parse(&text).unwrap())
}

/// More than one piece of rows, with a null among them.
fn places() -> Vec<f64> {
    (0..700).map(|row| if row == 300 { f64::NAN } else { (f64::from(row) + 0.37) / 613.0 }).collect()
}

fn plainly(formula: &Expression, a: f64, x: f64) -> Value {
    formula.evaluate(&|name| Some(if name == "a" { a } else { x }.into())).unwrap()
}

#[test]
fn a_program_gives_the_bits_of_the_plain_evaluation() {
    let places = places();
    for formula in formulas() {
        let program = Program::compile(&formula, &["a", "x"], Overflow::IsNull).unwrap();
        let values = program.values(&[Input::Constant(0.71), Input::Column(&places)], places.len());
        for (&x, value) in places.iter().zip(values) {
            assert_eq!(Value::from(value), plainly(&formula, 0.71, x), "{formula} at x = {x}");
        }
    }
}

#[test]
fn derivatives_agree_with_central_differences() {
    let places = places();
    let step = 1e-7;
    let mut compared = 0;
    for formula in formulas() {
        let mut program = Program::compile(&formula, &["a", "x"], Overflow::IsNull).unwrap();
        let outputs = [0, 1].map(|input| program.differentiate(0, input));
        let slopes = program.run(&outputs, &[Input::Constant(0.71), Input::Column(&places)], places.len());
        for (slopes, [by_a, by_x]) in slopes.iter().zip([[step, 0.0], [0.0, step]]) {
            for (&x, slope) in places.iter().zip(slopes) {
                let at = |side: f64| plainly(&formula, 0.71 + side * by_a, x + side * by_x).number();
                let Some((above, below)) = at(1.0).zip(at(-1.0)) else { continue };
                let difference = (above - below) / (2.0 * step);
                assert!(
                    (slope - difference).abs() < 1e-5 * (1.0 + slope.abs()),
                    "{formula} at x = {x}: {slope}, not {difference}"
                );
                compared += 1;
            }
        }
    }
    assert!(compared > 35_000);
}
