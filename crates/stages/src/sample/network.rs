use std::sync::Arc;

use hebbflow_api::{Array, Model, Name, Result, Tensor};
use hebbflow_kernels::Matrix;
use hebbflow_model::{Dynamics, Layer, Patterns, by_layer_suffix};
use hebbflow_physics::hebbian::{Unbuilt, can_relearn_from};
use hebbflow_physics::pairwise::{Block, Blocks, Edge, Form, Storage};
use hebbflow_physics::{Couplings, Dataset, System};
use serde::{Deserialize, Serialize};

use super::find;
use crate::arrays;

const ROWS: [Name; 6] = by_layer_suffix!("rows");
const EDGES: Name = "edges";
const OUTLINE: Name = "outline";

/// One sample of spins that feel one another in pairs.
pub struct Sample(pub Arc<System>);

impl Sample {
    pub fn new(couplings: Couplings, data: Option<&Arc<Dataset>>) -> Sample {
        Sample(Arc::new(System { couplings, data: data.cloned() }))
    }
}

impl Model for Sample {
    fn dynamics(&self) -> Option<&dyn Dynamics> {
        Some(&*self.0)
    }

    fn patterns(&self) -> Option<&dyn Patterns> {
        Some(&*self.0.dataset()?.source)
    }

    fn save(&self) -> Vec<Array> {
        saved(&self.0.couplings)
    }

    fn bytes_to_keep(&self) -> Option<usize> {
        let blocks = self.0.couplings.blocks().filter(|_| can_relearn_from(&self.0))?;
        Some(blocks.rows.iter().map(Matrix::bytes).sum())
    }

    fn export(&self) -> Result<Vec<Tensor>> {
        let mut tensors = arrays::of_couplings(&self.0.couplings)?;
        if let Some(data) = self.0.dataset() {
            tensors.extend(arrays::archetypes(data)?);
        }
        Ok(tensors)
    }

    fn export_named(&self, name: &str) -> Result<Option<Tensor>> {
        arrays::named(name, self.0.dataset(), Some(&self.0.couplings))
    }
}

/// One sample of Hebbian couplings that only single steps will read.
pub struct Stepped(pub Unbuilt);

impl Model for Stepped {
    fn dynamics(&self) -> Option<&dyn Dynamics> {
        Some(&self.0)
    }

    fn patterns(&self) -> Option<&dyn Patterns> {
        Some(&*self.0.data.source)
    }
}

/// Other dynamics on a sample's couplings.
pub struct BuiltOn<D> {
    pub base: Sample,
    pub dynamics: D,
    /// What it exports beyond the arrays of its base.
    pub own_arrays: fn(&D) -> Result<Vec<Tensor>>,
}

impl<D: Dynamics + 'static> Model for BuiltOn<D> {
    fn dynamics(&self) -> Option<&dyn Dynamics> {
        Some(&self.dynamics)
    }

    fn base(&self) -> Option<&dyn Model> {
        Some(&self.base)
    }

    fn save(&self) -> Vec<Array> {
        self.base.save()
    }

    fn export(&self) -> Result<Vec<Tensor>> {
        let mut tensors = self.base.export()?;
        tensors.extend((self.own_arrays)(&self.dynamics)?);
        Ok(tensors)
    }
}

/// All that is stored of couplings beside their whole numbers.
#[derive(Serialize, Deserialize)]
struct Outline {
    sizes: Vec<usize>,
    field: f64,
    local_fields: Vec<Vec<f64>>,
    form: FormOutline,
}

#[derive(Serialize, Deserialize)]
enum FormOutline {
    Blocks { storage: Storage, list: Vec<Block>, scale: f64, mean: f64 },
    Sparse { unit: f64 },
}

fn saved(couplings: &Couplings) -> Vec<Array> {
    let mut arrays = Vec::new();
    let form = match &couplings.form {
        Form::Blocks(Blocks { rows, storage, list, scale, mean, .. }) => {
            for (rows, name) in rows.iter().zip(ROWS) {
                arrays.push(Array { name, shape: vec![rows.rows(), rows.columns()], values: rows.to_rows() });
            }
            FormOutline::Blocks { storage: *storage, list: list.clone(), scale: *scale, mean: *mean }
        }
        Form::Sparse(sparse) => {
            let values = sparse.edges().flat_map(|edge| [edge.from as i32, edge.to as i32, edge.steps]);
            arrays.push(Array { name: EDGES, shape: vec![sparse.edge_count(), 3], values: values.collect() });
            FormOutline::Sparse { unit: sparse.unit }
        }
    };
    let outline = Outline {
        sizes: couplings.sizes.clone(),
        field: couplings.field,
        local_fields: couplings.local_fields.clone(),
        form,
    };
    let bytes = postcard::to_allocvec(&outline).expect("a vector takes any bytes");
    arrays.push(Array {
        name: OUTLINE,
        shape: vec![bytes.len()],
        values: bytes.into_iter().map(i32::from).collect(),
    });
    arrays
}

/// The couplings that a [`Sample`] saved if there are any, or else new ones.
pub fn stored_couplings(
    stored: Option<&[Array]>,
    build: impl FnOnce() -> Result<Couplings>,
) -> Result<Couplings> {
    let Some(arrays) = stored else { return build() };
    let bytes: Vec<_> = find(arrays, OUTLINE)?.values.iter().map(|&byte| byte as u8).collect();
    let Outline { sizes, field, local_fields, form } = postcard::from_bytes(&bytes)?;
    let couplings = match form {
        FormOutline::Blocks { storage, list, scale, mean } => {
            let mut rows = Vec::new();
            for layer in Layer::first(sizes.len()) {
                let array = find(arrays, ROWS[layer.index()])?;
                rows.push(Matrix::from_rows(array.shape[1], &array.values));
            }
            Couplings::of_blocks(Blocks::with_weights(rows, storage, list, scale, mean))
        }
        FormOutline::Sparse { unit } => {
            let rows = find(arrays, EDGES)?.values.as_chunks().0;
            let edges =
                rows.iter().map(|&[from, to, steps]| Edge { from: from as u32, to: to as u32, steps });
            Couplings::of_edges(sizes, &Vec::from_iter(edges), unit)
        }
    };
    Ok(Couplings { field, local_fields, ..couplings })
}
