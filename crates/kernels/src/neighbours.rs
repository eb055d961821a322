//! Spins on any graph, with several chains side by side.

use crate::Isa;
use crate::register::Register;

/// A site's neighbour, and the bond to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Link {
    pub site: u32,
    pub weight: i32,
}

/// A list of links for each site. No field may exceed [`Self::LARGEST_FIELD`] in size.
pub struct Neighbours {
    lengths: Lengths,
    /// None leads to a site that is not there.
    links: Vec<Link>,
    /// By site: the sum of its weights.
    totals: Vec<i32>,
}

enum Lengths {
    Equal(usize),
    /// Where each site's links begin, and at last where they end.
    Starts(Vec<usize>),
}

/// What became of 64 sites, for each of some chains.
pub struct Stretch<const CHAINS: usize> {
    pub spins: [u64; CHAINS],
    /// What Σ Jσσ' gained.
    pub gains: [i64; CHAINS],
}

impl Neighbours {
    pub const LARGEST_FIELD: u32 = 1 << 25;

    /// `links` has `degree` of them for one site after another.
    pub fn new(degree: usize, links: Vec<Link>) -> Neighbours {
        assert!(degree > 0 && links.len().is_multiple_of(degree), "every site needs as many links");
        Neighbours::checked(links.len() / degree, Lengths::Equal(degree), links)
    }

    /// `starts` says where each site's links begin, and at last where they end.
    pub fn of_lists(starts: Vec<usize>, links: Vec<Link>) -> Neighbours {
        let sites = starts.len().checked_sub(1).expect("the links must end somewhere");
        Neighbours::checked(sites, Lengths::Starts(starts), links)
    }

    fn checked(sites: usize, lengths: Lengths, links: Vec<Link>) -> Neighbours {
        assert!(links.iter().all(|link| (link.site as usize) < sites), "a link leads to no site");
        let mut graph = Neighbours { lengths, links, totals: Vec::new() };
        graph.totals = (0..sites).map(|site| graph.of(site).iter().map(|link| link.weight).sum()).collect();
        graph
    }

    pub fn sites(&self) -> usize {
        self.totals.len()
    }

    /// The mean over the sites, rounded down.
    pub fn degree(&self) -> usize {
        self.links.len() / self.sites().max(1)
    }

    #[inline]
    pub fn of(&self, site: usize) -> &[Link] {
        match &self.lengths {
            Lengths::Equal(degree) => &self.links[site * degree..][..*degree],
            Lengths::Starts(starts) => &self.links[starts[site]..starts[site + 1]],
        }
    }

    #[inline(always)]
    fn equal_lists(&self, degree: usize, first: usize) -> impl Iterator<Item = &[Link]> {
        self.links[first * degree..].chunks_exact(degree)
    }

    /// Updates in turn the sites from 64·`word` on, up to 64 of them, by thresholds as [`crate::Bath`] defines them.
    /// `spins` holds −1 for up and 0 for down, by site and then by chain.
    pub fn update<const CHAINS: usize>(
        &self,
        isa: Isa,
        word: usize,
        thresholds: &[[i32; CHAINS]; 64],
        spins: &mut [[i8; CHAINS]],
    ) -> Stretch<CHAINS> {
        update(isa, self, word, thresholds, spins)
    }
}

kernel! {
    fn update[const CHAINS: usize](
        graph: &Neighbours,
        word: usize,
        thresholds: &[[i32; CHAINS]; 64],
        spins: &mut [[i8; CHAINS]],
    ) -> Stretch<CHAINS>, with R {
        assert!(spins.len() == graph.sites() && word < spins.len().div_ceil(64), "these are not the graph's sites");
        let mut stretch = Stretch { spins: [0; CHAINS], gains: [0; CHAINS] };
        for (half, thresholds) in thresholds.as_chunks::<32>().0.iter().enumerate() {
            let first = (64 * word + 32 * half).min(spins.len());
            // Loops of a few steps are twice as fast if their length is known.
            let (bits, losses) = match graph.lengths {
                Lengths::Equal(3) => update_half::<R, CHAINS>(graph, graph.equal_lists(3, first), first, thresholds, spins),
                Lengths::Equal(4) => update_half::<R, CHAINS>(graph, graph.equal_lists(4, first), first, thresholds, spins),
                Lengths::Equal(5) => update_half::<R, CHAINS>(graph, graph.equal_lists(5, first), first, thresholds, spins),
                Lengths::Equal(6) => update_half::<R, CHAINS>(graph, graph.equal_lists(6, first), first, thresholds, spins),
                _ => update_half::<R, CHAINS>(graph, (first..graph.sites()).map(|site| graph.of(site)), first, thresholds, spins),
            };
            for chain in 0..CHAINS {
                stretch.spins[chain] |= u64::from(bits[chain] as u32) << (32 * half);
                stretch.gains[chain] -= 2 * i64::from(losses[chain]);
            }
        }
        stretch
    }
}

/// Gives the new spins of up to 32 sites, and half of what Σ Jσσ' lost. `lists` are the graph's from the site `first`
/// on, and `spins` has its length.
#[inline(always)]
fn update_half<'a, R: Register, const CHAINS: usize>(
    graph: &Neighbours,
    lists: impl Iterator<Item = &'a [Link]>,
    first: usize,
    thresholds: &[[i32; CHAINS]; 32],
    spins: &mut [[i8; CHAINS]],
) -> ([i32; CHAINS], [i32; CHAINS]) {
    let mut bits = [0_i32; CHAINS];
    let mut losses = [0_i32; CHAINS];
    let rows = lists.zip(&graph.totals[first..]);
    for (place, ((links, total), thresholds)) in rows.zip(thresholds).enumerate() {
        // SAFETY: only a `kernel!` names `R`. Every link leads to one of the graph's sites, and `spins` has them all.
        let from_up = unsafe { weights_to_up::<R, CHAINS>(links, spins) };
        let mut own = spins[first + place];
        for chain in 0..CHAINS {
            let field = from_up[chain].wrapping_mul(2).wrapping_sub(*total);
            let old = i32::from(own[chain]);
            let new = -i32::from(field.wrapping_mul(2).wrapping_sub(old) > thresholds[chain]);
            losses[chain] = losses[chain].wrapping_add(field & old).wrapping_sub(field & new);
            bits[chain] |= new & 1 << place;
            own[chain] = new as i8;
        }
        spins[first + place] = own;
    }
    (bits, losses)
}

/// For each chain, the sum of the weights that lead to spins that are up.
///
/// # Safety
/// The processor must have `R`'s instruction set, and `spins` every link's site.
#[inline(always)]
unsafe fn weights_to_up<R: Register, const CHAINS: usize>(
    links: &[Link],
    spins: &[[i8; CHAINS]],
) -> [i32; CHAINS] {
    let lanes = R::BYTES / 4;
    let mut totals = [0_i32; CHAINS];
    if !CHAINS.is_multiple_of(lanes) || CHAINS > 4 * lanes {
        for link in links {
            // SAFETY: the caller's promise.
            let neighbour = unsafe { *spins.get_unchecked(link.site as usize) };
            for chain in 0..CHAINS {
                totals[chain] = totals[chain].wrapping_add(link.weight & i32::from(neighbour[chain]));
            }
        }
        return totals;
    }
    // SAFETY: the caller's promises. The chains fill so many registers.
    unsafe {
        // Two sets, so that no sum waits for the last.
        let mut even = [R::splat(0); 4];
        let mut odd = even;
        let (fours, rest) = links.as_chunks::<4>();
        for four in fours {
            add_link(&four[0], spins, &mut even);
            add_link(&four[1], spins, &mut odd);
            add_link(&four[2], spins, &mut even);
            add_link(&four[3], spins, &mut odd);
        }
        for link in rest {
            add_link(link, spins, &mut even);
        }
        for part in 0..CHAINS / lanes {
            even[part].add_ints(odd[part]).store(totals.as_mut_ptr().add(part * lanes));
        }
    }
    totals
}

/// # Safety
/// As for [`weights_to_up`].
#[inline(always)]
unsafe fn add_link<R: Register, const CHAINS: usize>(link: &Link, spins: &[[i8; CHAINS]], sums: &mut [R; 4]) {
    let lanes = R::BYTES / 4;
    for (part, sum) in sums.iter_mut().enumerate().take(CHAINS / lanes) {
        // SAFETY: the caller's promises, and the part lies within the chains.
        unsafe {
            let is_up = R::widen_to_ints(spins.get_unchecked(link.site as usize).as_ptr().add(part * lanes));
            *sum = sum.add_ints(is_up.and(R::splat_int(link.weight)));
        }
    }
}
