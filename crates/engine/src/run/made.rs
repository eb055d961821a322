//! The models that cells make, which are stored under the hash of their arrays.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use hebbflow_api::{Array, Model, Output, Stop, Value};
use hebbflow_pipeline::Pipeline;
use hebbflow_store::{Cache, Key, ParamsJson, Stored};

use crate::sweep::point::{CONTENT, Point, content_key};

/// Takes the arrays out of a cell's output, and leaves their hash in their place.
pub fn take_model(output: &mut Output, kind: &'static str) -> Stored {
    let arrays = std::mem::take(&mut output.arrays);
    let key = hash(&arrays);
    output.exact(CONTENT, key.to_string().as_str());
    Stored {
        key,
        kind,
        params: ParamsJson::Whole("{}".to_owned()),
        output: Arc::new(Output { arrays, ..Default::default() }),
    }
}

fn hash(arrays: &[Array]) -> Key {
    let mut bytes = Vec::new();
    for Array { name, shape, values } in arrays {
        Value::encode_text(name, &mut bytes);
        Value::from(Vec::from_iter(shape.iter().map(|&length| Value::from(length)))).encode(&mut bytes);
        let numbers: Vec<_> = values.iter().map(|value| value.to_le_bytes()).collect();
        bytes.extend(Key::of_bytes(numbers.as_flattened()).0);
    }
    Key::of_bytes(&bytes)
}

/// One sample of a point that stands for made models.
pub struct Made<'a> {
    pipeline: &'a Pipeline,
    /// The point whose cell made it.
    made_by: &'a Point,
    sample: u32,
    key: Key,
}

impl<'a> Made<'a> {
    /// `None` for any other point.
    pub fn of(pipeline: &'a Pipeline, point: &'a Point, sample: u32) -> Option<Made<'a>> {
        let made_by = point.by_sample.as_ref()?.made_by.as_ref()?;
        Some(Made { pipeline, made_by, sample, key: content_key(&point.of_sample(CONTENT, sample))? })
    }

    /// The output that holds its arrays, unless the cache has lost it.
    pub fn stored(&self, cache: &Cache) -> Result<Option<Arc<Output>>> {
        if let Some(found) = cache.models.get(&[self.key])?.remove(&self.key) {
            return Ok(Some(found));
        }
        // It may have been made in the last round.
        cache.models.publish();
        cache.models.refresh()?;
        Ok(cache.models.get(&[self.key])?.remove(&self.key))
    }

    /// Runs its cell again. Other arrays than the first time are an error, since the keys below name those.
    pub fn again(&self, input: Option<&Arc<dyn Model>>, stop: &Stop) -> Result<Stored> {
        let kind = &self.pipeline.stages[self.made_by.stage].kind;
        let cell = self.made_by.cell(self.sample, input, &self.pipeline.run, stop);
        let mut output =
            kind.stage.compute(&cell).context("the cache has lost the model, and making it again failed")?;
        let model = take_model(&mut output, kind.about.name);
        ensure!(
            model.key == self.key,
            "the cache has lost the model, and it came out otherwise when it was made again; edit the script so that it draws random numbers from `seed` and `sample` only"
        );
        Ok(model)
    }
}
