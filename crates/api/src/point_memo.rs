//! What all the samples of a point would work out alike.

use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use crate::{Params, Result};

/// Remembers what one function makes of one point's parameters.
pub struct PointMemo {
    /// Nothing can change them while this holds them.
    params: Arc<Params>,
    /// The function, and its result.
    found: OnceLock<(TypeId, Box<dyn Any + Send + Sync>)>,
}

impl PointMemo {
    pub fn new(params: Arc<Params>) -> PointMemo {
        PointMemo { params, found: OnceLock::new() }
    }

    /// Other parameters, or another function than the first, are worked out each time.
    pub(crate) fn recall<T, Read>(&self, params: &Params, read: Read) -> Result<Cow<'_, T>>
    where
        T: Any + Clone + Send + Sync,
        Read: Fn(&Params) -> Result<T> + 'static,
    {
        const { assert!(size_of::<Read>() == 0, "the function may read nothing but the parameters") };
        let is_own = std::ptr::eq(params, &*self.params);
        if is_own && self.found.get().is_none() {
            let result = read(params)?;
            self.found.get_or_init(|| (TypeId::of::<Read>(), Box::new(result)));
        }
        let found = self.found.get().filter(|(function, _)| is_own && *function == TypeId::of::<Read>());
        match found.and_then(|(_, result)| result.downcast_ref::<T>()) {
            Some(result) => Ok(Cow::Borrowed(result)),
            None => Ok(Cow::Owned(read(params)?)),
        }
    }
}
