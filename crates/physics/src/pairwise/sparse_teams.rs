//! Chains on the edges of one layer, sixteen through each instruction. They reach the states that the plain heat bath would.

use hebbflow_kernels::{Bath, Isa, Neighbours, logistic_noise};
use hebbflow_model::{Chain, Conditions, Ensemble, Layer, Site, SweepOrder};
use hebbflow_samplers::pull;
use hebbflow_samplers::share::{Taken, in_groups};

use super::sparse::SparseModel;
use crate::graph_lanes::GraphLanes;

const CHAINS: usize = 16;
/// Of a site beside its edges, in cycles: for a whole team, and for one chain of the plain heat bath.
const COST_OF_A_SITE: [usize; 2] = [20, 40];
/// The plain heat bath reads a site's edges only if it flips, which one in so many is taken to do.
const VISITS_FOR_A_FLIP: usize = 8;

pub struct SparseTeams<'a> {
    model: SparseModel<'a>,
    teams: Vec<Team<'a>>,
    _thread: Taken,
}

struct Team<'a> {
    lanes: GraphLanes<'a, CHAINS>,
    members: Vec<Member>,
}

struct Member {
    chain: Chain,
    /// Σ σᵢhᵢ in steps, if the couplings are symmetric.
    both_ways: i64,
    /// At T = 0, and the latest sweep left it as it was.
    is_settled: bool,
}

/// The edges as teams read them, if teams can make these sweeps and would be faster than the plain heat bath.
pub fn graph<'a>(model: SparseModel<'a>, order: &SweepOrder, chains: usize) -> Option<&'a Neighbours> {
    let [size] = model.couplings.sizes[..] else { return None };
    let degree = model.sparse.edge_count() / size.max(1);
    let of_team = COST_OF_A_SITE[0] + degree * 64 / Isa::active().register_bytes();
    let of_chain = COST_OF_A_SITE[1] + degree / VISITS_FOR_A_FLIP;
    let suits = order.update.is_in_sequence()
        && order.layers == [Layer::Sigma]
        && chains.div_ceil(CHAINS) * of_team < chains * of_chain;
    suits.then(|| model.sparse.incoming())?
}

impl<'a> SparseTeams<'a> {
    pub fn new(model: SparseModel<'a>, graph: &'a Neighbours, chains: Vec<Chain>) -> Self {
        let of_all_down = model.sparse.edges().map(|edge| i64::from(edge.steps)).sum();
        // Sums that the plain heat bath has kept would soon be out of date.
        let mut members = chains.into_iter().map(|chain| Member {
            chain: Chain { kept: Vec::new(), ..chain },
            both_ways: of_all_down,
            is_settled: false,
        });
        let mut teams = Vec::new();
        while members.len() > 0 {
            let mut team =
                Team { lanes: GraphLanes::new(graph), members: members.by_ref().take(CHAINS).collect() };
            team.force_first_states();
            teams.push(team);
        }
        SparseTeams { model, teams, _thread: Taken::new() }
    }

    fn member(&self, index: usize) -> &Member {
        &self.teams[index / CHAINS].members[index % CHAINS]
    }
}

impl Team<'_> {
    /// A sweep from the state with every spin down, which leaves the sums right.
    fn force_first_states(&mut self) {
        for words in self.lanes.stretches() {
            for (lane, member) in self.members.iter().enumerate() {
                let spins = &member.chain.spins[0].words()[words.start..];
                for (thresholds, &spins) in self.lanes.thresholds_mut(lane, &words).iter_mut().zip(spins) {
                    *thresholds = std::array::from_fn(|place| forcing(spins, place));
                }
            }
            words.for_each(|word| self.update(word));
        }
    }

    fn sweep(&mut self, model: SparseModel) {
        for member in &mut self.members {
            member.is_settled = member.chain.temperature() == 0.0;
        }
        let size = self.lanes.graph.sites();
        let mut biases = [[0.0; 64]; Bath::STRETCH];
        let mut noise = [[0.0; 64]; Bath::STRETCH];
        for words in self.lanes.stretches() {
            for (biases, word) in biases.iter_mut().zip(words.clone()) {
                *biases = on_word(word, size, |site| model.couplings.bias(site));
            }
            for (lane, Member { chain, .. }) in (0..CHAINS).zip(&mut self.members) {
                let noise = &mut noise[..words.len()];
                if chain.temperature() == 0.0 {
                    noise.fill([0.0; 64]);
                } else {
                    logistic_noise(Isa::active(), &mut chain.stream.lanes, noise.as_flattened_mut());
                }
                for (place, thresholds) in self.lanes.thresholds_mut(lane, &words).iter_mut().enumerate() {
                    find_thresholds(
                        model,
                        chain,
                        words.start + place,
                        &biases[place],
                        &noise[place],
                        thresholds,
                    );
                }
            }
            words.for_each(|word| self.update(word));
        }
    }

    fn update(&mut self, word: usize) {
        let stretch = self.lanes.update(word);
        for (lane, member) in self.members.iter_mut().enumerate() {
            let spins = &mut member.chain.spins[0];
            member.is_settled &= spins.words()[word] == stretch.spins[lane];
            member.both_ways += 2 * stretch.gains[lane];
            spins.edit(|words| words[word] = stretch.spins[lane]);
        }
    }
}

/// The threshold that leaves a spin as it is in this word, whatever its field.
fn forcing(spins: u64, place: usize) -> i32 {
    if spins >> place & 1 == 1 { i32::MIN } else { i32::MAX }
}

/// A number for each site of a word, and 0 past the last site.
fn on_word(word: usize, size: usize, of_site: impl Fn(Site) -> f64) -> [f64; 64] {
    let mut values = [0.0; 64];
    for (value, index) in values.iter_mut().zip(64 * word..size) {
        *value = of_site(Site { layer: Layer::Sigma, index });
    }
    values
}

/// As [`Bath`] defines them. Only the whole field that is nearest to the balance with the noise is in
/// doubt, and the plain heat bath's own arithmetic decides that one.
fn find_thresholds(
    model: SparseModel,
    chain: &Chain,
    word: usize,
    biases: &[f64; 64],
    noise: &[f32; 64],
    thresholds: &mut [i32; 64],
) {
    /// Adding it rounds to a whole number, and leaves that in the lowest bits.
    const ROUNDER: f64 = (3_u64 << 51) as f64;
    const BEYOND_ALL_FIELDS: f64 = 2.0 * Neighbours::LARGEST_FIELD as f64;
    let temperature = chain.temperature();
    let externals = if chain.feels_external_field() {
        &on_word(word, chain.spins[0].size(), |site| chain.external_field(site))
    } else {
        &[0.0; 64]
    };
    let unit = model.sparse.unit;
    *thresholds = Isa::active().run(
        #[inline(always)]
        || {
            let per_pull = -0.5 / unit;
            let mut thresholds = [0_i32; 64];
            for place in 0..64 {
                let balance = per_pull * pull(biases[place] + externals[place], temperature, noise[place]);
                let nearest = balance.clamp(-BEYOND_ALL_FIELDS, BEYOND_ALL_FIELDS) + ROUNDER;
                let field = SparseModel::with_bias((nearest - ROUNDER) * unit, biases[place]);
                let there = pull(field + externals[place], temperature, noise[place]);
                thresholds[place] =
                    2 * nearest.to_bits() as i32 + i32::from(there < 0.0) - i32::from(there > 0.0);
            }
            thresholds
        },
    );
    // At β = 0 a noise of exactly 0 pulls neither way.
    if temperature.is_infinite() {
        for place in (0..64).filter(|&place| noise[place] == 0.0) {
            thresholds[place] = forcing(chain.spins[0].words()[word], place);
        }
    }
}

impl Ensemble for SparseTeams<'_> {
    fn sweep(&mut self) {
        let model = self.model;
        let is_moving = |team: &&mut Team| team.members.iter().any(|member| !member.is_settled);
        let cost = 64 * (model.sparse.edge_count() + CHAINS * 4 * model.couplings.sizes[0]);
        in_groups(self.teams.iter_mut().filter(is_moving).collect(), cost, |teams: &mut [&mut Team]| {
            teams.iter_mut().for_each(|team| team.sweep(model))
        });
    }

    fn chain(&self, index: usize) -> &Chain {
        &self.member(index).chain
    }

    fn is_settled(&self, index: usize) -> bool {
        self.member(index).is_settled
    }

    fn set_conditions(&mut self, index: usize, conditions: Conditions) {
        let member = &mut self.teams[index / CHAINS].members[index % CHAINS];
        member.is_settled &= !member.chain.change_conditions(conditions);
    }

    fn energy(&self, index: usize) -> f64 {
        let member = self.member(index);
        self.model.energy_from(member.both_ways as f64, &member.chain.spins)
    }
}
