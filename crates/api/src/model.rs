use std::any::Any;
use std::ops::Deref;
use std::sync::OnceLock;

use hebbflow_model::{Description, Dynamics, Patterns};
use xxhash_rust::xxh3::xxh3_128;

use crate::{Array, Result, Tensor};

/// Holds the description of any network of six layers.
const USUAL_BYTES: usize = 640;

/// A model's description, hashed once for all the keys that it enters.
#[derive(Clone, Debug)]
pub struct Declared {
    description: Description,
    digest: OnceLock<[u8; 16]>,
}

impl Declared {
    #[inline]
    pub fn new(description: Description) -> Declared {
        Declared { description, digest: OnceLock::new() }
    }

    /// A description follows from parameters that its key holds already, and tells only of a change in the code that
    /// made it. So XXH3 is enough here, and it takes a tenth of the time of BLAKE3.
    pub(crate) fn digest(&self) -> &[u8; 16] {
        self.digest.get_or_init(|| {
            let digest = match postcard::to_slice(&self.description, &mut [0; USUAL_BYTES]) {
                Ok(bytes) => xxh3_128(bytes),
                Err(_) => {
                    xxh3_128(&postcard::to_allocvec(&self.description).expect("a vector takes any bytes"))
                }
            };
            digest.to_le_bytes()
        })
    }

    #[inline]
    pub fn description_mut(&mut self) -> &mut Description {
        self.digest.take();
        &mut self.description
    }
}

impl Deref for Declared {
    type Target = Description;

    #[inline]
    fn deref(&self) -> &Description {
        &self.description
    }
}

/// One sample of a dataset or a network. It lives only while missing cells or a search need it.
pub trait Model: Any + Send + Sync {
    /// How it is simulated. Its kind's description must lack `Ability::Dynamics` if there is none.
    fn dynamics(&self) -> Option<&dyn Dynamics> {
        None
    }

    /// There must be some if its kind's description has any.
    fn patterns(&self) -> Option<&dyn Patterns> {
        self.base()?.patterns()
    }

    /// The simpler model that it is built on, which [`crate::Cell::model`] finds too.
    fn base(&self) -> Option<&dyn Model> {
        None
    }

    /// What [`crate::Stage::build`] needs to skip its work.
    fn save(&self) -> Vec<Array> {
        Vec::new()
    }

    /// The memory that it holds, if it is worth keeping for [`crate::Stage::build_from`].
    fn bytes_to_keep(&self) -> Option<usize> {
        None
    }

    /// What `hebbflow export` writes, and what a `command` reads.
    fn export(&self) -> Result<Vec<Tensor>> {
        self.base().map_or(Ok(Vec::new()), Model::export)
    }

    /// One of those arrays, for a Python function that names it. Override it to spare the making of the others.
    fn export_named(&self, name: &str) -> Result<Option<Tensor>> {
        Ok(self.export()?.into_iter().find(|tensor| tensor.name == name))
    }
}
