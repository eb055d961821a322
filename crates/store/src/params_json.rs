//! The column `params` of a pack, which is for people and other programs. Nothing is computed from it.

use std::sync::Arc;

const LONGEST_ENDING: usize = r#","sample":4294967295}"#.len();

#[derive(Clone, Debug, PartialEq)]
pub enum ParamsJson {
    Whole(String),
    /// The samples of a point share an `opening`, which has one field or more and no closing brace.
    OfSample {
        opening: Arc<str>,
        sample: u32,
    },
}

impl Default for ParamsJson {
    fn default() -> ParamsJson {
        ParamsJson::Whole(String::new())
    }
}

impl ParamsJson {
    pub(crate) fn most_bytes(&self) -> usize {
        match self {
            ParamsJson::Whole(json) => json.len(),
            ParamsJson::OfSample { opening, .. } => opening.len() + LONGEST_ENDING,
        }
    }

    pub(crate) fn encode(&self, bytes: &mut Vec<u8>) {
        match self {
            ParamsJson::Whole(json) => bytes.extend_from_slice(json.as_bytes()),
            ParamsJson::OfSample { opening, sample } => {
                bytes.extend_from_slice(opening.as_bytes());
                bytes.extend_from_slice(br#","sample":"#);
                bytes.extend_from_slice(itoa::Buffer::new().format(*sample).as_bytes());
                bytes.push(b'}');
            }
        }
    }
}
