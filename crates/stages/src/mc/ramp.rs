//! `ramp`: a temperature or a field that is a formula in the sweep t.

use hebbflow_api::{
    Expression, Input, Interval, Invalid, Name, Overflow, Param, Params, Program, Record, Resolver, Result,
    Type, Value, anyhow, tidy,
};
use hebbflow_model::Ability;
use hebbflow_samplers::{Ramp, Ramps};

use crate::{targets, temperature};

const SWEEP: Name = "t";
/// Every value is checked before anything runs.
const MOST_SWEEPS: u64 = 100_000_000;
/// A formula such as 0.3 − 0.1 t may miss 0 by this much.
const ROUNDING: f64 = 1e-12;

/// What can be ramped.
#[derive(Clone, Copy, PartialEq)]
pub enum Condition {
    Temperature,
    Field,
}

impl Condition {
    const ALL: [Condition; 2] = [Condition::Temperature, Condition::Field];

    /// The parameters that set it when it has no ramp. The first is also its key in `ramp`.
    fn spellings(self) -> &'static [Name] {
        match self {
            Condition::Temperature => &["T", "beta"],
            Condition::Field => &["field"],
        }
    }

    fn name(self) -> Name {
        self.spellings()[0]
    }

    /// The column of a series that shows it.
    pub fn column(self) -> Name {
        match self {
            Condition::Temperature => "ramp_T",
            Condition::Field => "ramp_field",
        }
    }

    fn allowed(self) -> Interval {
        match self {
            Condition::Temperature => temperature::ALLOWED,
            Condition::Field => targets::FIELDS,
        }
    }

    fn allows(self, value: f64) -> bool {
        (self.allowed().low..=self.allowed().high).contains(&value)
    }

    pub fn is_ramped(self, cell: &Resolver) -> bool {
        cell.typed.get("ramp").is_some_and(|ramp| ramp.field(self.name()).is_some())
    }

    /// That of the first state: the formula's at t = 0 or, where it has none as in 1/log(1 + t), at t = 1.
    pub fn first_value(self, ramp: &Ramp) -> f64 {
        if self.allows(ramp.at(0)) { ramp.at(0) } else { ramp.at(1) }
    }

    fn compile(self, formula: &str) -> Result<Ramp, String> {
        let program = Program::compile(&Expression::parse(formula)?, &[SWEEP], Overflow::IsNull)?;
        Ok(Ramp::new(formula, move |sweeps| {
            let mut values = program.values(&[Input::Column(sweeps)], sweeps.len());
            if self == Condition::Temperature {
                values.iter_mut().filter(|value| value.abs() < ROUNDING).for_each(|value| *value = 0.0);
            }
            values
        }))
    }
}

pub fn param() -> Param {
    let formulas = vec![
        Param::new("T", Type::Formula, "the temperature of sweep t"),
        Param::new("field", Type::Formula, "the external field of sweep t"),
    ];
    Param::new(
        "ramp",
        Type::Fields(formulas),
        "`T`, `field` or both as formulas in the sweep t, which runs from 1 through the burn-in and the measured sweeps",
    )
}

pub fn of(params: &Params) -> Result<Ramps> {
    let Some(formulas) = params.own.get("_ramp") else { return Ok(Ramps::default()) };
    let [temperature, field] = Condition::ALL.map(|condition| {
        let formula = formulas.field(condition.name())?.text()?;
        Some(condition.compile(formula).map_err(|message| anyhow!(message)))
    });
    Ok(Ramps { temperature: temperature.transpose()?, field: field.transpose()? })
}

/// Call it once the number of sweeps is settled.
pub fn resolve(cell: &mut Resolver, last_sweep: u64) -> Result<Ramps, Invalid> {
    let typed = cell.peek("ramp");
    if typed.is_null() {
        return Ok(Ramps::default());
    } else if typed.fields().is_empty() {
        return Err(Invalid::new("ramp", "name what changes, as in ramp = { T = \"2 - t/500\" }"));
    } else if last_sweep > MOST_SWEEPS {
        let message = format!("a ramp may last {MOST_SWEEPS} sweeps, burn-in included; make the run shorter");
        return Err(Invalid::new("ramp", message));
    }
    if Condition::Temperature.is_ramped(cell) {
        cell.require("ramp", Ability::Ramps)?;
    }
    let mut hashed = Record::default();
    for condition in Condition::ALL {
        let Some(text) = typed.field(condition.name()).and_then(Value::text) else { continue };
        let formula = resolve_formula(cell, condition, text, last_sweep)
            .map_err(|message| Invalid::new("ramp", format!("`{}`: {message}", condition.name())))?;
        hashed.set(condition.name(), formula.as_str().into());
    }
    cell.set("_ramp", hashed);
    cell.show("ramp", typed);
    of(&cell.params()).map_err(Invalid::at("ramp"))
}

/// Gives it in t alone.
fn resolve_formula(
    cell: &mut Resolver,
    condition: Condition,
    text: &str,
    last_sweep: u64,
) -> Result<String, String> {
    let typed = Expression::parse(text)?;
    typed.check_calls(&[])?;
    let mut values = Record::default();
    for name in typed.names().into_iter().filter(|&name| name != SWEEP) {
        values.set(name, look_up(cell, condition, name)?);
    }
    let formula = typed.substitute(&|name| values.get(name).cloned()).to_string();
    let ramp = condition.compile(&formula)?;
    check_values(cell, condition, &ramp, last_sweep)?;

    let name = condition.name();
    let is_read = condition.spellings().iter().any(|spelling| values.get(spelling).is_some());
    let first = tidy(condition.first_value(&ramp));
    match cell.resolved.hashed.get(name).and_then(Value::number) {
        Some(constant) if constant != first && !is_read => Err(format!(
            "the ramp begins at {first}, but the stage also has {name} = {constant}; remove that, or use `{name}` in the formula"
        )),
        _ => Ok(formula),
    }
}

/// As in any expression: the stage's own setting, or else what `[params]` or the input has, or else the default.
fn look_up(cell: &mut Resolver, condition: Condition, name: Name) -> Result<Value, String> {
    let mut others = Condition::ALL.into_iter().filter(|&other| other != condition && other.is_ramped(cell));
    if others.any(|other| other.spellings().contains(&name)) {
        return Err(format!("`{name}` has a ramp of its own; write its formula here instead"));
    } else if cell.typed.get(name).is_some() {
        return Ok(cell.peek(name));
    }
    let global = cell.globals.iter().find_map(|globals| globals.get(name));
    match (global, cell.upstream.get(name)) {
        (Some(global), Some(upstream)) if global != upstream => {
            Err(format!("`{name}` is {global} in [params] but {upstream} in the input; rename the one in [params]"))
        }
        (Some(value), _) | (_, Some(value)) => Ok(value.clone()),
        (None, None) => cell.resolved.hashed.get(name).cloned().ok_or_else(|| {
            format!("`{name}` has no value here; a ramp may use t, the stage's settings, the model's sizes and [params]")
        }),
    }
}

fn check_values(cell: &Resolver, condition: Condition, ramp: &Ramp, last_sweep: u64) -> Result<(), String> {
    let model = cell.input_model().map_err(|invalid| invalid.message)?;
    let freezing =
        model.require(Ability::ZeroTemperature).err().filter(|_| condition == Condition::Temperature);
    for (value, sweep) in ramp.values(1..=last_sweep).zip(1_u64..) {
        if !condition.allows(value) {
            let outcome =
                if value.is_nan() { "has no value".to_owned() } else { format!("is {}", tidy(value)) };
            return Err(format!(
                "it {outcome} at t = {sweep}, and must be a number{}; t runs to burn_in + sweeps = {last_sweep}, so change those or the formula",
                condition.allowed()
            ));
        } else if let Some(reason) = freezing.filter(|_| value == 0.0) {
            return Err(format!("it is 0 at t = {sweep}: {reason}"));
        }
    }
    Ok(())
}
