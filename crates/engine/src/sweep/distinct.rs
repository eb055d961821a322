//! The values that each parameter takes among many points.

use std::collections::BTreeMap;

use hebbflow_api::{Name, Params, Value, same_name};

use crate::sweep::point::Point;

#[derive(Default)]
pub struct Distinct {
    lists: Vec<(Name, Taken)>,
    /// Points list their parameters in much the same order, so a search starts after the last one's end.
    next: usize,
}

/// One parameter's values. Until it is finished, only those that repeat the one before are left out.
#[derive(Default)]
pub struct Taken {
    pub numbers: Vec<f64>,
    pub others: Vec<Value>,
}

impl Taken {
    pub fn count(&self) -> usize {
        self.numbers.len() + self.others.len()
    }

    /// Rising.
    pub fn values(&self) -> Vec<Value> {
        let numbers = self.numbers.iter().map(|&number| Value::from(number));
        let mut values = Vec::from_iter(numbers.chain(self.others.iter().cloned()));
        values.sort();
        values
    }

    pub fn encode(&self, bytes: &mut Vec<u8>) {
        bytes.extend((self.numbers.len() as u32).to_le_bytes());
        bytes.extend(self.numbers.iter().flat_map(|number| number.to_le_bytes()));
        self.others.iter().for_each(|value| value.encode(bytes));
    }
}

impl Distinct {
    /// Adds the hashed parameters of a point, or of a model above it. The level that an escalated one has reached is
    /// left out, since it depends on the cache and is no edit.
    pub fn add_params(&mut self, point: &Point, params: &Params) {
        let raised = point.escalation.as_ref().map(|escalation| escalation.param);
        for (name, value) in params.own.0.iter().filter(|(name, _)| raised != Some(*name)) {
            self.add(name, value);
        }
        let Some(block) = point.block().filter(|_| params.upstream.is_none()) else { return };
        for field in block.fields.iter().filter(|field| field.is_hashed()) {
            self.taken_by(field.name).numbers.extend_from_slice(&field.numbers[1..]);
        }
    }

    #[inline]
    pub fn add(&mut self, name: Name, value: &Value) {
        let Taken { numbers, others } = self.taken_by(name);
        match value {
            Value::Number(number) if numbers.last() == Some(number) => {}
            Value::Number(number) => numbers.push(*number),
            _ if others.last() == Some(value) => {}
            _ => others.push(value.clone()),
        }
    }

    #[inline]
    fn taken_by(&mut self, name: Name) -> &mut Taken {
        let is_next = self.lists.get(self.next).is_some_and(|(own, _)| same_name(own, name));
        let place = if is_next { self.next } else { self.place_of(name) };
        self.next = place + 1;
        &mut self.lists[place].1
    }

    fn place_of(&mut self, name: Name) -> usize {
        self.lists.iter().position(|(own, _)| same_name(own, name)).unwrap_or_else(|| {
            self.lists.push((name, Taken::default()));
            self.lists.len() - 1
        })
    }

    /// Each parameter's values, rising, and each once.
    pub fn finish(mut self) -> BTreeMap<Name, Taken> {
        for (_, Taken { numbers, others }) in &mut self.lists {
            numbers.sort_unstable_by(f64::total_cmp);
            numbers.dedup();
            others.sort_unstable();
            others.dedup();
        }
        self.lists.into_iter().collect()
    }
}
