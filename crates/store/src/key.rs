use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use hebbflow_api::{Code, Record, Value};
use hebbflow_kernels::{HASHED_TOGETHER, Isa, Message, hash_messages};
use serde::{Deserialize, Serialize};

/// The BLAKE3 hash of all that a cell's value depends on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Key(pub [u8; 32]);

pub type KeyMap<T> = rustc_hash::FxHashMap<Key, T>;
pub type KeySet = rustc_hash::FxHashSet<Key>;

impl Key {
    pub fn of_bytes(bytes: &[u8]) -> Key {
        Key(*blake3::hash(bytes).as_bytes())
    }

    /// A kind's name and the fingerprint of its code.
    pub fn of_kind(name: &str, code: &Code) -> Key {
        let mut bytes = Vec::new();
        for text in code.0.iter().flat_map(|&(part, hash)| [part, hash]).chain([name]) {
            Value::encode_text(text, &mut bytes);
        }
        Key::of_bytes(&bytes)
    }

    /// A cell of this kind, apart from its sample. `input` is a model's key, or the hash of what was read.
    pub fn cell(self, params: &Record, seed: u64, input: Key) -> Key {
        self.cell_declaring(params, &[], seed, input)
    }

    /// The same, with the encoded description of the model that the cell makes.
    pub fn cell_declaring(self, params: &Record, declared: &[u8], seed: u64, input: Key) -> Key {
        let mut bytes = Vec::with_capacity(512);
        for part in [&self.0[..], &input.0, &seed.to_le_bytes()] {
            bytes.extend_from_slice(part);
        }
        params.encode(&mut bytes);
        bytes.extend_from_slice(declared);
        Key::of_bytes(&bytes)
    }

    pub fn sample(self, sample: u32) -> Key {
        Key::of_bytes(&self.with_sample(sample))
    }

    /// [`Self::sample`] for each of these.
    pub fn samples(self, mut samples: Range<u32>) -> Vec<Key> {
        let mut keys = Vec::with_capacity(samples.len());
        while samples.len() >= HASHED_TOGETHER / 2 {
            let count = samples.len().min(HASHED_TOGETHER);
            let mut messages = [Message::EMPTY; HASHED_TOGETHER];
            for (message, sample) in messages.iter_mut().zip(&mut samples) {
                message.append(&self.with_sample(sample));
            }
            keys.extend(hash_messages(Isa::active(), &messages).into_iter().take(count).map(Key));
        }
        keys.extend(samples.map(|sample| self.sample(sample)));
        keys
    }

    fn with_sample(self, sample: u32) -> [u8; 36] {
        let mut bytes = [0; 36];
        bytes[..32].copy_from_slice(&self.0);
        bytes[32..].copy_from_slice(&sample.to_le_bytes());
        bytes
    }

    /// Enough to find a key by, though not to be sure of it.
    #[inline]
    pub fn prefix(&self) -> u64 {
        u64::from_le_bytes(self.0.as_chunks().0[0])
    }
}

impl From<Key> for String {
    fn from(key: Key) -> String {
        key.to_string()
    }
}

impl TryFrom<String> for Key {
    type Error = blake3::HexError;

    fn try_from(hex: String) -> Result<Key, Self::Error> {
        Ok(Key(blake3::Hash::from_hex(hex)?.into()))
    }
}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.prefix());
    }
}

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&blake3::Hash::from_bytes(self.0).to_hex())
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
