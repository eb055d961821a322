//! Many sweeps of chains abreast in one call, against one sweep and one swap at a time.

use hebbflow_kernels::*;

use crate::cases::for_each_case;
use crate::random::Random;

#[allow(dead_code, reason = "only some of the test programs that share this module use all of it")]
mod cases;
mod random;

const CHAINS: usize = Abreast::CHAINS;
const STRENGTH: f64 = 0.03;

fn symmetric(size: usize, random: &mut Random) -> Matrix {
    let mut entries = vec![0; size * size];
    for (a, b) in (0..size).flat_map(|a| (0..a).map(move |b| (a, b))) {
        entries[a * size + b] = random.within(20);
        entries[b * size + a] = entries[a * size + b];
    }
    Matrix::from_rows(size, &entries)
}

/// With the gain of each place.
fn teams(isa: Isa, bands: &Bands, chains: &[usize], gains: &[f32], mut random: Random) -> Vec<Abreast> {
    let mut teams = Vec::new();
    for own in chains.chunks(CHAINS) {
        let states = random.many(own.len(), |random| random.many(bands.words(), Random::word));
        let mut team = Abreast::new(isa, bands, states.iter().map(Vec::as_slice));
        (0..own.len()).for_each(|lane| team.set_noise(lane, Some(&random.lanes())));
        teams.push(team);
    }
    for (&chain, &gain) in chains.iter().zip(gains) {
        teams[chain / CHAINS].set_gain(chain % CHAINS, gain);
    }
    teams
}

#[test]
fn a_stretch_gives_what_single_sweeps_and_swaps_would() {
    let swaps = std::cell::Cell::new([0, 0]);
    for_each_case(|isa, random| {
        let bands = Bands::new(isa, &symmetric(2 + random.below(80), random));
        let ladders = 1 + random.below(3);
        let places = ladders * (1 + random.below(5));
        let betas = Vec::from_iter((0..places).map(|place| 1.0 / (1.0 + 0.2 * (place / ladders) as f64)));
        let gains = Vec::from_iter(betas.iter().map(|beta| (2.0 * STRENGTH * beta) as f32));
        let is_tempered = random.below(5) > 0;
        let in_turn = [0, 1].map(|parity| {
            let colder = (0..places - ladders).filter(|place| is_tempered && place / ladders % 2 == parity);
            let offer = |cold: usize| Offer {
                places: [cold, cold + ladders],
                gap: betas[cold] - betas[cold + ladders],
            };
            Vec::from_iter(colder.map(offer))
        });
        let count = 1 + random.below(12);
        let lots = (0..count).map(|sweep| in_turn[sweep % 2].len()).sum();
        let logs = random.many(lots, |random| -(random.below(2000) as f64) / 1000.0 - 1e-4);
        let mut chains = Vec::from_iter(0..places);
        (1..places).for_each(|place| chains.swap(place, random.below(place + 1)));
        let seed = random.word();
        let [mut at_once, mut singly] =
            [seed; 2].map(|seed| teams(isa, &bands, &chains, &gains, Random(seed)));

        let mut last_chains = chains.clone();
        let mut record = Record::default();
        let offers = Offers { in_turn: [&in_turn[0], &in_turn[1]], logs: &logs };
        Sweeps { count, bands: &bands, strength: STRENGTH, offers }.make(
            isa,
            &mut at_once,
            &mut last_chains,
            &mut record,
        );

        let mut logs = logs.iter();
        let mut lowest = vec![0.0; places];
        for sweep in 0..count {
            singly.iter_mut().for_each(|team| team.sweep(isa, &bands));
            let energy =
                |chain: usize| -STRENGTH * singly[chain / CHAINS].product(chain % CHAINS) as f64 / 2.0;
            for (&Offer { places: [cold, hot], gap }, &log) in in_turn[sweep % 2].iter().zip(&mut logs) {
                let is_accepted = log < gap * (energy(chains[cold]) - energy(chains[hot]));
                if is_accepted {
                    chains.swap(cold, hot);
                }
                let mut so_far = swaps.get();
                so_far[usize::from(is_accepted)] += 1;
                swaps.set(so_far);
            }
            assert_eq!(record.chains(sweep), chains);
            for (place, &chain) in chains.iter().enumerate() {
                assert_eq!(record.energies(sweep)[place], energy(chain));
                lowest[place] = energy(chain).min(lowest[place]);
                for word in 0..bands.words() {
                    assert_eq!(
                        record.words(sweep, word)[place],
                        singly[chain / CHAINS].word(chain % CHAINS, word)
                    );
                }
            }
            for (&chain, &gain) in chains.iter().zip(&gains) {
                singly[chain / CHAINS].set_gain(chain % CHAINS, gain);
            }
        }
        assert_eq!(last_chains, chains);
        let mut found = vec![0.0; places];
        record.lower_to_energies(&mut found);
        assert_eq!(found, lowest);
        for chain in 0..places {
            let [found, expected] =
                [&at_once, &singly].map(|teams| teams[chain / CHAINS].drive(chain % CHAINS).gain);
            assert_eq!(found, expected);
        }
    });
    assert!(swaps.get().iter().all(|&count| count > 100), "refused and accepted: {:?}", swaps.get());
}
