//! The swaps among the chains of one team. Every lane decides its own, so the gains never leave their register.

use std::array::from_fn;
use std::marker::PhantomData;

use wide::bytemuck::{Pod, cast};

use super::across::{Across, CHAINS};
use crate::register::Register;
use crate::{Offer, Offers, gain_in_energy};

/// One for each lane, or for each place.
type Indices = [u64; CHAINS];

const IN_ORDER: Indices = [0, 1, 2, 3, 4, 5, 6, 7];

/// Does what [`Offers::make_next`] does. The processor has `R`, since only a `kernel!` names a register's type.
pub struct LaneLadders<'a, R> {
    offers: Offers<'a>,
    /// After the first sweep and after the second.
    in_turn: [ByPlace; 2],
    /// By place.
    gains: [u64; CHAINS],
    /// The lane of each place, and the place of each lane.
    lanes: Indices,
    places: Indices,
    register: PhantomData<R>,
}

/// One sweep's offers, as each place sees them.
struct ByPlace {
    /// Its own, if it has no offer.
    partners: Indices,
    /// Its β less its partner's, so that both find the same gain.
    gaps: [f64; CHAINS],
    /// Of its offer, in the list.
    numbers: Indices,
}

impl ByPlace {
    #[inline(always)]
    fn of(offers: &[Offer]) -> ByPlace {
        let mut all = ByPlace { partners: IN_ORDER, gaps: [0.0; CHAINS], numbers: [0; CHAINS] };
        for (&Offer { places: [cold, hot], gap }, number) in offers.iter().zip(0..) {
            for (place, partner, gap) in [(cold, hot, gap), (hot, cold, -gap)] {
                all.partners[place] = partner as u64;
                all.gaps[place] = gap;
                all.numbers[place] = number;
            }
        }
        all
    }
}

impl<'a, R: Register> LaneLadders<'a, R> {
    /// From the chain at each place, and each chain's gain.
    #[inline(always)]
    pub fn new(offers: Offers<'a>, chains: &[usize], gains: Across) -> Self {
        let mut lanes = IN_ORDER;
        let mut places = IN_ORDER;
        for (place, &chain) in chains.iter().enumerate() {
            lanes[place] = chain as u64;
            places[chain] = place as u64;
        }
        let in_turn = [ByPlace::of(offers.in_turn[0]), ByPlace::of(offers.in_turn[1])];
        LaneLadders {
            offers,
            in_turn,
            gains: Self::pick(gains.0, lanes),
            lanes,
            places,
            register: PhantomData,
        }
    }

    /// Makes the offers after the next sweep, given its number and each chain's H. Returns each chain's gain.
    #[inline(always)]
    pub fn swap(&mut self, sweep: usize, energies: [f64; CHAINS]) -> Across {
        let ByPlace { partners, gaps, numbers } = self.in_turn[sweep % 2];
        let logs = Self::pick(self.next_logs(), Self::pick(numbers, self.places));
        let gaps = Self::pick(gaps, self.places);
        let other_places = Self::pick(partners, self.places);
        let other_lanes = Self::pick(self.lanes, other_places);

        let others = Self::pick(energies, other_lanes);
        let test = [logs, from_fn(|lane| gain_in_energy(gaps[lane], [energies[lane], others[lane]]))];

        let gains =
            Self::choose(test, Self::pick(self.gains, other_places), Self::pick(self.gains, self.places));
        self.places = Self::choose(test, other_places, self.places);
        self.lanes = self.by_place(Self::choose(test, other_lanes, IN_ORDER));
        Across(gains)
    }

    /// The next sweep's, and after them any others.
    #[inline(always)]
    fn next_logs(&mut self) -> [f64; CHAINS] {
        let left = self.offers.logs;
        self.offers.take_next();
        match left.first_chunk() {
            Some(&logs) => logs,
            None => from_fn(|number| if number < left.len() { left[number] } else { 0.0 }),
        }
    }

    #[inline(always)]
    pub fn chains(&self) -> [usize; CHAINS] {
        self.lanes.map(|lane| lane as usize)
    }

    #[inline(always)]
    pub fn by_place<T: Pod>(&self, by_lane: [T; CHAINS]) -> [T; CHAINS] {
        Self::pick(by_lane, self.lanes)
    }

    /// For items of 64 bits.
    #[inline(always)]
    fn pick<T: Pod>(items: [T; CHAINS], indices: Indices) -> [T; CHAINS] {
        // SAFETY: the processor has `R`.
        cast(unsafe { R::pick_words(cast(items), indices) })
    }

    /// A swap is accepted if its ln u is below its gain.
    #[inline(always)]
    fn choose(
        test: [[f64; CHAINS]; 2],
        if_accepted: [u64; CHAINS],
        if_refused: [u64; CHAINS],
    ) -> [u64; CHAINS] {
        // SAFETY: the processor has `R`.
        unsafe { R::choose_words(test, if_accepted, if_refused) }
    }
}
