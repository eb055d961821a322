//! Finished cells, as the cache takes them.

use std::sync::Arc;

use hebbflow_api::{Name, Output, Record, SAMPLE, Value, same_name};
use hebbflow_formats::json_value;
use hebbflow_pipeline::Pipeline;
use hebbflow_store::{ParamsJson, Stored};

use crate::sweep::point::Point;

/// Labels cells with their kind and parameters. A cell differs from the one before in few of those, so only they are
/// written anew.
pub struct Storing<'a> {
    pipeline: &'a Pipeline,
    params: Record,
    /// The last cell's parameters.
    written: Vec<Written>,
}

#[derive(Clone, Default)]
struct Written {
    name: Name,
    value: Value,
    /// `"name":value`.
    json: Vec<u8>,
}

impl Written {
    fn update(&mut self, name: Name, value: Value) {
        if !self.json.is_empty() && same_name(self.name, name) && self.value == value {
            return;
        }
        self.json.clear();
        serde_json::to_writer(&mut self.json, name).expect("a vector takes any bytes");
        self.json.push(b':');
        serde_json::to_writer(&mut self.json, &json_value(&value)).expect("a vector takes any bytes");
        self.name = name;
        self.value = value;
    }
}

impl<'a> Storing<'a> {
    pub fn new(pipeline: &'a Pipeline) -> Storing<'a> {
        Storing { pipeline, params: Record::default(), written: Vec::new() }
    }

    pub fn stored(&mut self, point: &Point, sample: u32, output: Arc<Output>) -> Stored {
        Stored {
            key: point.cell_key(sample),
            kind: self.pipeline.stages[point.stage].kind.about.name,
            params: self.params_as_json(point, sample),
            output,
        }
    }

    fn params_as_json(&mut self, point: &Point, sample: u32) -> ParamsJson {
        let opening = match &point.samples {
            None => return ParamsJson::Whole(self.opening(point, sample) + "}"),
            Some(samples) if samples.len() == 1 || point.by_sample.is_some() => {
                self.opening(point, sample).into()
            }
            Some(_) => Arc::clone(point.of_samples().json.get_or_init(|| self.opening(point, sample).into())),
        };
        ParamsJson::OfSample { opening, sample }
    }

    /// All but the sample and the closing brace. A block has only the parameters that its points share.
    fn opening(&mut self, point: &Point, sample: u32) -> String {
        point.add_hashed(sample, &mut self.params);
        if let Some(block) = point.block() {
            self.params.0.retain(|(name, _)| !block.varies(name));
        }
        if point.samples.is_some() {
            self.params.0.retain(|(name, _)| *name != SAMPLE);
            self.params.set("seed", (point.seed as f64).into());
        }
        self.written.resize_with(self.params.0.len(), Written::default);
        for (written, (name, value)) in self.written.iter_mut().zip(self.params.0.drain(..)) {
            written.update(name, value);
        }
        let mut json =
            Vec::with_capacity(2 + self.written.iter().map(|field| field.json.len() + 1).sum::<usize>());
        json.push(b'{');
        for field in &self.written {
            json.extend_from_slice(&field.json);
            json.push(b',');
        }
        json.pop_if(|last| *last == b',');
        String::from_utf8(json).expect("JSON is UTF-8")
    }
}
