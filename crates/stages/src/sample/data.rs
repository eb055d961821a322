use std::sync::Arc;

use hebbflow_api::{Array, Model, Name, Params, Result, Tensor, anyhow};
use hebbflow_model::{Layer, Patterns, Spins, by_layer_suffix};
use hebbflow_physics::Dataset;
use hebbflow_physics::patterns::{Binary, HeldPattern, Shape, Source};

use super::find;
use crate::arrays;

const ARCHETYPES: [Name; 6] = by_layer_suffix!("archetypes");
const OCTETS: [Name; 6] = by_layer_suffix!("octets");

/// One sample of a dataset.
pub struct Data(pub Arc<Dataset>);

/// Of the nearest model's patterns.
pub fn shape(params: &Params) -> Result<Shape> {
    let model = params.model()?;
    let patterns = model.patterns.as_ref().ok_or_else(|| anyhow!("the model has no patterns"))?;
    let examples = patterns.examples.as_ref().map_or(1, |examples| examples.count);
    Ok(Shape { sizes: model.sizes.clone(), patterns: patterns.count, examples })
}

impl Data {
    pub fn new(source: impl Source + 'static) -> Data {
        Data(Arc::new(Dataset::new(source)))
    }

    /// With the examples that [`Model::save`] gave, so that they need not be drawn.
    pub fn restored(binary: Binary, arrays: &[Array]) -> Result<Data> {
        let shape = binary.shape();
        let held = shape.layers().iter().map(|&layer| held_patterns(shape, layer, arrays));
        let held = held.collect::<Result<_>>()?;
        Ok(Data::new(binary.holding(held)))
    }
}

fn held_patterns(shape: &Shape, layer: Layer, arrays: &[Array]) -> Result<Vec<HeldPattern>> {
    let archetypes = find(arrays, ARCHETYPES[layer.index()])?.values.chunks(shape.size(layer));
    let octets = &find(arrays, OCTETS[layer.index()])?.values;
    let patterns = archetypes.zip(octets.chunks(octets.len() / shape.patterns));
    let held = patterns.map(|(archetype, octets)| HeldPattern {
        archetype: Spins::from_fn(archetype.len(), |site| archetype[site] > 0),
        octets: octets.iter().map(|&byte| byte as u8).collect(),
    });
    Ok(held.collect())
}

fn saved_layer(binary: &Binary, layer: Layer) -> [Array; 2] {
    let shape = binary.shape();
    let mut archetypes = Vec::new();
    let mut octets = Vec::new();
    for pattern in 0..shape.patterns {
        archetypes.extend(binary.signs(layer, pattern).signs());
        for blocks in binary.runs() {
            octets.extend(binary.run_of_blocks(layer, pattern, &blocks).into_iter().map(i32::from));
        }
    }
    let size = shape.size(layer);
    let rows = shape.examples.div_ceil(8);
    [
        Array { name: ARCHETYPES[layer.index()], shape: vec![shape.patterns, size], values: archetypes },
        Array { name: OCTETS[layer.index()], shape: vec![shape.patterns, rows, size], values: octets },
    ]
}

impl Model for Data {
    fn patterns(&self) -> Option<&dyn Patterns> {
        Some(&*self.0.source)
    }

    /// Patterns without examples are drawn as quickly as they would be read.
    fn save(&self) -> Vec<Array> {
        let Some(binary) = self.0.source.as_binary() else { return Vec::new() };
        self.0.shape.layers().iter().flat_map(|&layer| saved_layer(binary, layer)).collect()
    }

    fn export(&self) -> Result<Vec<Tensor>> {
        arrays::of_dataset(&self.0)
    }

    fn export_named(&self, name: &str) -> Result<Option<Tensor>> {
        arrays::named(name, Some(&self.0), None)
    }
}
