//! Noisy copies of an archetype, drawn so that the sum of M of them costs only log M.
//!
//! Examples come in blocks. The first is drawn entry by entry, which is quicker for few. The others lie in
//! spans that double in length, for each of which a site draws its number of wrong entries from the binomial law. That
//! number is shared between the halves of the span, and so on down to single blocks, where it is spread at random. Each
//! step has generators of its own, and none depends on M. So entries are independent, a larger M extends a smaller, and
//! a sum is that of the examples.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use hebbflow_kernels::{Isa, Lanes, SUBSET_PLACES, SubsetScratch, add_bit_counts, draw_subsets};
use hebbflow_model::{Layer, Origin, Stream, binomial};

use super::alias::{AliasTable, Window};
use super::coin::Coin;
use super::combine;
use super::halving::Halver;

/// Examples come in blocks of this many. A sum draws the last one in full, and the examples themselves take a
/// count for each. Longer blocks would make sums slower, and shorter ones the unsupervised rule.
pub const BLOCK: usize = SUBSET_PLACES;
/// The blocks that are drawn entry by entry, which a sum pays for too. It is a power of two.
pub const PLAIN_BLOCKS: usize = 1;
/// Blocks that are drawn together share most of the counts that lead to them.
pub const BLOCKS_OF_A_RUN: usize = 8;
/// Spans stop growing at 2 to this power of blocks, where their laws still fit in tables.
const TOP_LEVEL: u32 = 16;

/// The law of one layer's wrong entries.
pub struct Noise {
    chance: f64,
    coin: Coin,
    /// For a span of each level: its mean number, rounded down, and the law of the difference. Each is made on first use.
    totals: [OnceLock<(u32, AliasTable)>; TOP_LEVEL as usize + 1],
    /// For a span of each level above 0.
    halvers: [OnceLock<Halver>; TOP_LEVEL as usize],
}

impl Noise {
    /// For the quality r. The latest few are kept, since their tables can take longer to make than a small sample.
    pub fn of(quality: f64) -> Arc<Noise> {
        const MOST_KEPT: usize = 16;
        static KEPT: Mutex<Vec<Arc<Noise>>> = Mutex::new(Vec::new());
        let chance = (1.0 - quality) / 2.0;
        let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(noise) = kept.iter().find(|noise| noise.chance == chance) {
            return Arc::clone(noise);
        }
        let noise = Arc::new(Noise {
            chance,
            coin: Coin::new(chance),
            totals: Default::default(),
            halvers: Default::default(),
        });
        kept.truncate(MOST_KEPT - 1);
        kept.insert(0, Arc::clone(&noise));
        noise
    }

    /// Fills rows of octets with copies, entry by entry. `archetype` has a mask for each site.
    pub fn toss(&self, archetype: &[u8], stream: impl FnOnce() -> Stream, octets: &mut [u8]) {
        self.coin.toss(stream, octets);
        // Several rows at a time, since short rows leave a loop mostly in its remainder.
        let masks = archetype.repeat((octets.len() / archetype.len()).min(8));
        for rows in octets.chunks_mut(masks.len()) {
            rows.iter_mut().zip(&masks).for_each(|(byte, mask)| *byte ^= mask);
        }
    }

    fn draw_totals(&self, span: Span, size: usize, lanes: Lanes) -> Vec<u32> {
        let (centre, table) = self.totals[span.level as usize].get_or_init(|| {
            let (counts, chances): (Vec<_>, Vec<_>) =
                binomial(span.examples().into(), self.chance).into_iter().unzip();
            let mean = f64::from(span.examples()) * self.chance;
            let window = Window::for_variance(mean * (1.0 - self.chance));
            let centre = mean as usize - counts[0] as usize;
            (mean as u32, AliasTable::new(&chances, &mut vec![1.0; chances.len()], centre, window))
        });
        table.draw(size, *centre, lanes)
    }

    fn halver(&self, span: Span) -> &Halver {
        self.halvers[span.level as usize - 1].get_or_init(|| Halver::new(span.examples(), self.chance))
    }
}

/// 2^`level` blocks, from `first` on.
#[derive(Clone, Copy)]
struct Span {
    first: usize,
    level: u32,
}

impl Span {
    /// The largest one that holds a block after the plain ones.
    fn around(block: usize) -> Span {
        let level = block.ilog2().min(TOP_LEVEL);
        Span { first: block >> level << level, level }
    }

    fn end(self) -> usize {
        self.first + (1 << self.level)
    }

    fn examples(self) -> u32 {
        (BLOCK as u32) << self.level
    }

    fn halves(self) -> [Span; 2] {
        let level = self.level - 1;
        [self.first, self.first + (1 << level)].map(|first| Span { first, level })
    }
}

/// What a span's generators are for.
#[derive(Clone, Copy)]
enum Step {
    Total,
    Halving,
    /// A block is spread by two sets of them.
    FirstSpreading,
    SecondSpreading,
}

/// The seeds of all the steps of one pattern in one layer. To hash an address for each would take longer than a step.
struct Seeds(Lanes);

impl Seeds {
    /// Each word of the state is a term of a SplitMix64 sequence, which begins at that word of the seeds.
    fn lanes(&self, span: Span, step: Step) -> Lanes {
        // No two spans have the same middle.
        let term = 4 * (span.first + span.end()) as u64 + step as u64;
        let offset = term.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut lanes = self.0.clone();
        Isa::active().run(
            #[inline(always)]
            || {
                for word in lanes.0.as_flattened_mut() {
                    let mixed = word.wrapping_add(offset);
                    let mixed = (mixed ^ mixed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
                    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
                    *word = mixed ^ mixed >> 31;
                }
            },
        );
        lanes
    }

    /// Fills as many rows of a block as there are, where each site has so many bits set in the whole.
    fn spread(&self, block: Span, counts: &[u32], scratch: &mut SubsetScratch, octets: &mut [u8]) {
        let mut lanes = [Step::FirstSpreading, Step::SecondSpreading].map(|step| self.lanes(block, step));
        let length = BLOCK / 8 * counts.len();
        if octets.len() == length {
            return draw_subsets(Isa::active(), &mut lanes, counts, scratch, octets);
        }
        let mut whole = vec![0; length];
        draw_subsets(Isa::active(), &mut lanes, counts, scratch, &mut whole);
        octets.copy_from_slice(&whole[..octets.len()]);
    }
}

/// Those of one pattern in one layer.
pub struct Copies<'a> {
    pub noise: &'a Noise,
    pub origin: Origin,
    pub layer: Layer,
    pub pattern: usize,
    /// A mask for each site.
    pub archetype: Vec<u8>,
}

impl Copies<'_> {
    /// Fills as many rows of octets as there are, from the start of a block on.
    pub fn write(&self, first: usize, octets: &mut [u8]) {
        let mut blocks: Vec<_> = octets.chunks_mut(BLOCK / 8 * self.archetype.len()).collect();
        let end = first + blocks.len();
        let plain = if self.noise.chance == 0.0 { end } else { PLAIN_BLOCKS };
        for (number, block) in (first..plain).zip(&mut blocks) {
            self.noise.toss(&self.archetype, || self.plain_stream(number), block);
        }
        if end <= plain {
            return;
        }
        let mut scratch = SubsetScratch::default();
        self.visit_spans(first.max(plain)..end, 0, &mut |seeds, block, counts| {
            self.wrong_to_ups(counts, BLOCK);
            seeds.spread(block, counts, &mut scratch, blocks[block.first - first]);
        });
    }

    /// For each site, in how many of the first so many examples it is up.
    pub fn ups(&self, examples: usize) -> Vec<u32> {
        let size = self.archetype.len();
        let mut sums = vec![0; size];
        if self.noise.chance == 0.0 {
            self.wrong_to_ups(&mut sums, examples);
            return sums;
        }
        let plain = examples.min(PLAIN_BLOCKS * BLOCK);
        let block_bytes = BLOCK / 8 * size;
        let mut octets = vec![0; plain.div_ceil(8) * size];
        for (number, wrong) in octets.chunks_mut(block_bytes).enumerate() {
            self.noise.coin.toss(|| self.plain_stream(number), wrong);
        }
        keep_examples(&mut octets, size, plain);
        add_bit_counts(Isa::active(), &octets, &mut sums);

        let whole_blocks = examples / BLOCK;
        let mut rest = 0;
        self.visit_spans(PLAIN_BLOCKS..examples.div_ceil(BLOCK), whole_blocks, &mut |seeds, span, counts| {
            if span.end() <= whole_blocks {
                return add_counts(&mut sums, counts);
            }
            self.wrong_to_ups(counts, BLOCK);
            seeds.spread(span, counts, &mut SubsetScratch::default(), &mut octets[..block_bytes]);
            rest = examples % BLOCK;
        });
        self.wrong_to_ups(&mut sums, examples - rest);
        if rest > 0 {
            let octets = &mut octets[..rest.div_ceil(8) * size];
            keep_examples(octets, size, rest);
            add_bit_counts(Isa::active(), octets, &mut sums);
        }
        sums
    }

    /// Turns the counts of wrong entries, among so many examples, into those of entries that are up.
    fn wrong_to_ups(&self, counts: &mut [u32], examples: usize) {
        let examples = examples as u32;
        combine(counts, &self.archetype, move |count, mask| if mask == 0 { count } else { examples - count });
    }

    fn plain_stream(&self, block: usize) -> Stream {
        self.origin.stream("examples", &[self.layer as u64, self.pattern as u64, block as u64])
    }

    /// Hands `visit` each wanted block, with the wrong entries at each site. Spans that end by the block `whole_until`
    /// are not taken apart.
    fn visit_spans(
        &self,
        wanted: Range<usize>,
        whole_until: usize,
        visit: &mut dyn FnMut(&Seeds, Span, &mut [u32]),
    ) {
        if wanted.is_empty() {
            return;
        }
        let seeds = Seeds(self.origin.stream("spans", &[self.layer as u64, self.pattern as u64]).lanes);
        let mut open = Vec::new();
        let mut next = wanted.start;
        while next < wanted.end {
            let root = Span::around(next);
            next = root.end();
            open.push((
                root,
                self.noise.draw_totals(root, self.archetype.len(), seeds.lanes(root, Step::Total)),
            ));
            while let Some((span, mut counts)) = open.pop() {
                if span.level == 0 || span.end() <= whole_until {
                    visit(&seeds, span, &mut counts);
                    continue;
                }
                let firsts = self.noise.halver(span).first_halves(&counts, seeds.lanes(span, Step::Halving));
                combine(&mut counts, &firsts, |count, first| count - first);
                let halves = span.halves().into_iter().zip([firsts, counts]);
                open.extend(halves.filter(|(half, _)| half.first < wanted.end && wanted.start < half.end()));
            }
        }
    }
}

pub fn add_counts(sums: &mut [u32], counts: &[u32]) {
    combine(sums, counts, |sum, count| sum + count);
}

/// Clears the bits past the last of so many examples, which lies in the last row of these octets.
pub fn keep_examples(octets: &mut [u8], size: usize, examples: usize) {
    if !examples.is_multiple_of(8) {
        let mask = (1 << (examples % 8)) - 1;
        let last_row = octets.len() - size;
        octets[last_row..].iter_mut().for_each(|byte| *byte &= mask);
    }
}
