//! A cell's parameters as the samplers take them.

use hebbflow_api::{Params, Result, Value, anyhow};
use hebbflow_model::{Layer, Origin, SweepOrder, Update};
use hebbflow_samplers::{Experiment, Ramps, Schedule};

use super::ramp::Condition;
use super::{burn_in, histogram, ramp, start};
use crate::{columns, targets};

fn own_layer(params: &Params, name: &str) -> Option<Layer> {
    Layer::named(params.own.get(name).and_then(Value::text)?)
}

pub fn schedule(params: &Params) -> Result<Schedule> {
    let update = Update::named(params.text("update")).ok_or_else(|| anyhow!("the cell has no `update`"))?;
    // It is not taken where the order makes no difference.
    let first = own_layer(params, "first").unwrap_or(Layer::Tau);
    let times = params.own.get("_times").map(|times| times.items().iter().filter_map(Value::number));
    Ok(Schedule {
        order: SweepOrder::new(update, params.model()?.layers, first, own_layer(params, "clamp")),
        burn_in: params.number("burn_in")? as u64,
        sweeps: params.number("sweeps")? as u64,
        every: params.own_number("every").map(|every| every as u64),
        times: times.map(|times| times.map(|sweep| sweep as u64).collect()),
        since: params.own_number("since").map(|since| since as u64),
        ramps: ramp::of(params)?,
        histogram: histogram::of(params)?,
        compared: targets::compared(params),
        all_patterns: params.own.get("patterns").is_some(),
        tests_burn_in: burn_in::is_automatic(params),
        keeps_last_states: params.own.get("_states").is_some(),
    })
}

pub fn experiment(params: &Params, origin: Origin, ramps: &Ramps) -> Result<Experiment> {
    let (field, field_along) = targets::field(params);
    Ok(Experiment {
        origin,
        temperature: match &ramps.temperature {
            Some(ramp) => Condition::Temperature.first_value(ramp),
            None => params.number("T")?,
        },
        field: ramps.field.as_ref().map_or(field, |ramp| Condition::Field.first_value(ramp)),
        field_along,
        replicas: params.count("replicas")?,
        target: columns::target(params),
        start: start::of(params)?,
        // A cue that nothing would feel is not taken.
        cue: start::CUES.map(|name| params.own_number(name).unwrap_or(1.0)),
        trial: params.number("_trial")? as u64,
    })
}
