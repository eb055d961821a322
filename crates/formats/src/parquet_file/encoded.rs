//! A column's values without its nulls, as a page holds them.

use hebbflow_api::same_name;
use parquet::basic::Compression;
use rustc_hash::FxHashMap;

use super::hybrid;

/// For fewer values, a dictionary takes more than it saves.
const FEWEST_FOR_DICTIONARY: usize = 64;
/// A dictionary of numbers is given up once it has so many entries, and one more for each four values seen.
const ENTRIES_ALLOWED: usize = 1024;
/// For fewer bytes, setting Snappy up takes longer than writing them.
const FEWEST_TO_COMPRESS: usize = 1024;

pub struct Encoded {
    /// The number of its entries, and their bytes.
    pub(super) dictionary: Option<(usize, Vec<u8>)>,
    pub(super) data: Vec<u8>,
    pub(super) compression: Compression,
}

impl Encoded {
    /// Values of one length, side by side.
    pub fn plain(data: Vec<u8>) -> Encoded {
        Encoded { dictionary: None, data, compression: Compression::UNCOMPRESSED }
    }

    /// One value, given by its bytes, so many times.
    pub fn repeated(value: Vec<u8>, count: usize) -> Encoded {
        if count < FEWEST_FOR_DICTIONARY {
            return Encoded::plain(value.repeat(count));
        }
        let mut data = vec![1];
        hybrid::add_run(0, count, 1, &mut data);
        Encoded { dictionary: Some((1, value)), ..Encoded::plain(data) }
    }

    pub fn repeated_text(text: &str, count: usize) -> Encoded {
        Encoded::repeated(Parts::of([text]).0, count)
    }

    pub fn flags(flags: &[bool]) -> Encoded {
        let byte = |flags: &[bool]| flags.iter().rev().fold(0, |byte, &flag| byte << 1 | u8::from(flag));
        Encoded::plain(flags.chunks(8).map(byte).collect())
    }

    /// With a dictionary if they often repeat. Other numbers are not compressed, which would gain little.
    pub fn numbers<T: Copy, const SIZE: usize>(numbers: &[T], bytes_of: impl Fn(T) -> [u8; SIZE]) -> Encoded {
        let all = || numbers.iter().map(|&number| bytes_of(number));
        Encoded::few_numbers(all()).unwrap_or_else(|| Encoded::plain(Vec::from_iter(all()).into_flattened()))
    }

    fn few_numbers<const SIZE: usize>(numbers: impl ExactSizeIterator<Item = [u8; SIZE]>) -> Option<Encoded> {
        let count = numbers.len();
        if count < FEWEST_FOR_DICTIONARY {
            return None;
        }
        let mut places = FxHashMap::with_capacity_and_hasher(count.min(ENTRIES_ALLOWED), Default::default());
        let mut entries = Vec::new();
        let mut codes = Vec::with_capacity(count);
        let mut last = None;
        for number in numbers {
            let mut word = [0; 8];
            word[..SIZE].copy_from_slice(&number);
            let word = u64::from_le_bytes(word);
            let code = match last {
                Some((last, code)) if last == word => code,
                // Round numbers differ only in their high bits, which fast hashers spread poorly.
                _ => *places.entry(word ^ word >> 32).or_insert(entries.len() as u32),
            };
            if code as usize == entries.len() {
                if entries.len() > ENTRIES_ALLOWED.min(count / 2) + codes.len() / 4 {
                    return None;
                }
                entries.push(number);
            }
            codes.push(code);
            last = Some((word, code));
        }
        Some(Encoded::coded(entries.len(), entries.into_flattened(), &codes))
    }

    /// Texts mostly come in runs or in cycles, so each is first taken for what last followed the one before it.
    pub fn texts(texts: &[&str]) -> Encoded {
        if texts.len() < FEWEST_FOR_DICTIONARY {
            return Parts::of(texts.iter().copied()).compressed();
        }
        let mut places = FxHashMap::from_iter([(texts[0], 0)]);
        let mut entries = vec![texts[0]];
        let mut successors = vec![0];
        let mut last = 0;
        let mut codes = Vec::with_capacity(texts.len());
        for &text in texts {
            let mut code = successors[last];
            if !same_name(entries[code], text) {
                code = *places.entry(text).or_insert(entries.len());
                if code == entries.len() {
                    entries.push(text);
                    successors.push(code);
                }
                successors[last] = code;
            }
            codes.push(code as u32);
            last = code;
        }
        let count = entries.len();
        let dictionary = Parts::of(entries).compressed();
        Encoded { compression: dictionary.compression, ..Encoded::coded(count, dictionary.data, &codes) }
    }

    fn coded(entries: usize, dictionary: Vec<u8>, codes: &[u32]) -> Encoded {
        let width = hybrid::width_for(entries - 1);
        let mut data = vec![width as u8];
        hybrid::add::<8, _>(codes, width, &mut data);
        Encoded { dictionary: Some((entries, dictionary)), ..Encoded::plain(data) }
    }
}

/// Values of any length, which seldom repeat.
pub struct Parts(Vec<u8>);

impl Parts {
    /// For `count` of them, with `bytes` in all.
    pub fn with_room(count: usize, bytes: usize) -> Parts {
        Parts(Vec::with_capacity(4 * count + bytes))
    }

    pub fn of<'a>(texts: impl IntoIterator<Item = &'a str, IntoIter: Clone>) -> Parts {
        let texts = texts.into_iter();
        let mut parts = Parts::with_room(texts.size_hint().0, texts.clone().map(str::len).sum());
        texts.for_each(|text| parts.add(|bytes| bytes.extend_from_slice(text.as_bytes())));
        parts
    }

    /// The next value is what `append` appends.
    pub fn add(&mut self, append: impl FnOnce(&mut Vec<u8>)) {
        add_with_length(&mut self.0, append);
    }

    pub fn plain(self) -> Encoded {
        Encoded::plain(self.0)
    }

    pub fn compressed(self) -> Encoded {
        let is_worth_it = self.0.len() >= FEWEST_TO_COMPRESS;
        let compression = if is_worth_it { Compression::SNAPPY } else { Compression::UNCOMPRESSED };
        Encoded { compression, ..self.plain() }
    }
}

/// A length that overflows belongs to a page that is refused.
pub(super) fn add_with_length(bytes: &mut Vec<u8>, append: impl FnOnce(&mut Vec<u8>)) {
    bytes.extend_from_slice(&[0; 4]);
    let start = bytes.len();
    append(bytes);
    let length = (bytes.len() - start) as u32;
    bytes[start - 4..start].copy_from_slice(&length.to_le_bytes());
}
