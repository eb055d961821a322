use hebbflow_kernels::{Isa, Lanes, Message, fill_words, hash_seeds};

/// One sample of one seed: where all of its random streams come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    pub seed: u64,
    pub sample: u64,
}

impl Origin {
    /// The stream at an address. It depends on nothing else: no order of use, batch or thread.
    pub fn stream(self, purpose: &str, coordinates: &[u64]) -> Stream {
        // The hasher takes them faster in one piece.
        let mut address = Vec::with_capacity(128);
        self.spell(purpose, coordinates, |bytes| address.extend(bytes));
        let mut seed = [0; 256];
        blake3::Hasher::new().update(&address).finalize_xof().fill(&mut seed);
        Stream { lanes: Lanes::from_seed(&seed), spare: Vec::new() }
    }

    /// For [`Stream::at_each`]. It panics unless the purpose and eight bytes for each coordinate fit in 40 bytes.
    #[inline(always)]
    pub fn address(self, purpose: &str, coordinates: &[u64]) -> Address {
        let mut message = Message::EMPTY;
        self.spell(purpose, coordinates, |bytes| message.append(bytes));
        Address(message)
    }

    #[inline(always)]
    fn spell(self, purpose: &str, coordinates: &[u64], mut write: impl FnMut(&[u8])) {
        for number in [self.seed, self.sample, coordinates.len() as u64] {
            write(&number.to_le_bytes());
        }
        for number in coordinates {
            write(&number.to_le_bytes());
        }
        write(purpose.as_bytes());
    }
}

/// Where a stream comes from.
#[derive(Clone, Copy, Debug)]
pub struct Address(Message);

impl Address {
    /// What [`Origin::stream`] gives, in half the time.
    pub fn stream(self) -> Stream {
        Stream::at_each([self]).next().expect("there is one for each address")
    }
}

/// Random numbers, singly or through its lanes in vectors.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Stream {
    #[serde(with = "State")]
    pub lanes: Lanes,
    spare: Vec<u64>,
}

#[derive(serde::Serialize, serde::Deserialize)]
#[serde(remote = "Lanes")]
struct State([[u64; 8]; 4]);

impl Stream {
    /// What [`Origin::stream`] gives for each address, in a third of the time.
    #[inline(always)]
    pub fn at_each(addresses: impl IntoIterator<Item = Address>) -> impl Iterator<Item = Stream> {
        let mut addresses = addresses.into_iter().fuse();
        let mut seeds = [const { Lanes([[0; 8]; 4]) }; Message::TOGETHER];
        let mut waiting = 0..0;
        std::iter::from_fn(move || {
            if waiting.is_empty() {
                let mut messages = [Message::EMPTY; Message::TOGETHER];
                waiting = 0..0;
                for (message, address) in messages.iter_mut().zip(&mut addresses) {
                    *message = address.0;
                    waiting.end += 1;
                }
                if !waiting.is_empty() {
                    hash_seeds(Isa::active(), &messages, &mut seeds);
                }
            }
            waiting.next().map(|place: usize| Stream { lanes: seeds[place].clone(), spare: Vec::new() })
        })
    }

    #[inline]
    pub fn word(&mut self) -> u64 {
        self.spare.pop().unwrap_or_else(|| self.refill())
    }

    fn refill(&mut self) -> u64 {
        let mut eight = [[0; 8]];
        fill_words(Isa::active(), &mut self.lanes, &mut eight);
        let [[rest @ .., last]] = eight;
        self.spare.extend(rest);
        last
    }

    /// Hands over what so many calls of [`Self::word`] would give, each with its number.
    #[inline]
    pub(crate) fn for_each_word(&mut self, count: usize, mut take: impl FnMut(usize, u64)) {
        let mut done = 0;
        while done < count {
            if !self.spare.is_empty() || count - done < 8 {
                take(done, self.word());
                done += 1;
                continue;
            }
            let mut eights = [[0; 8]; 16];
            let eights = &mut eights[..16.min((count - done) / 8)];
            fill_words(Isa::active(), &mut self.lanes, eights);
            for eight in &*eights {
                for &word in eight.iter().rev() {
                    take(done, word);
                    done += 1;
                }
            }
        }
    }

    /// In (0, 1), never at an end.
    #[inline]
    pub fn uniform(&mut self) -> f64 {
        ((self.word() >> 12) as f64 + 0.5) / (1_u64 << 52) as f64
    }

    /// One of 0, 1, … `count` − 1.
    #[inline]
    pub fn below(&mut self, count: usize) -> usize {
        scaled_below(self.word(), count)
    }

    /// Standard normal.
    pub fn normal(&mut self) -> f64 {
        self.normal_pair()[0]
    }

    /// Two independent ones, by Marsaglia's polar method.
    #[inline]
    pub fn normal_pair(&mut self) -> [f64; 2] {
        loop {
            let (x, y) = (2.0 * self.uniform() - 1.0, 2.0 * self.uniform() - 1.0);
            let square = x * x + y * y;
            if square < 1.0 {
                let factor = libm::sqrt(-2.0 * libm::log(square) / square);
                return [x * factor, y * factor];
            }
        }
    }

    /// Puts a random choice of `count` items first, in random order.
    pub fn choose<T>(&mut self, items: &mut [T], count: usize) {
        self.for_each_word(count, |index, word| {
            items.swap(index, index + scaled_below(word, items.len() - index))
        });
    }
}

/// One of 0, 1, … `count` − 1, from a uniform word.
#[inline]
pub(crate) fn scaled_below(word: u64, count: usize) -> usize {
    ((u128::from(word) * count as u128) >> 64) as usize
}
