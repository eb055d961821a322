//! The heat bath on blocks of couplings, in vector code.

mod abreast;
mod drives;
mod in_turn;
mod intake;
mod layers;
mod ledger;
mod lone;
mod network;
mod scattered;
mod screened;
mod side_by_side;
mod storage;
mod walkers;
mod workspace;

use hebbflow_model::{Chain, Ensemble, SweepOrder};

use self::abreast::Teams;
pub use self::storage::bytes_of_multiplied_out;
use self::walkers::Walkers;
use super::{Blocks, Couplings};

pub fn ensemble<'a>(
    couplings: &'a Couplings,
    blocks: &'a Blocks,
    order: &SweepOrder,
    chains: Vec<Chain>,
) -> Box<dyn Ensemble + 'a> {
    if let Some(bands) = abreast::bands(blocks, order, chains.len()) {
        return Box::new(Teams::new(couplings, blocks, bands, chains));
    }
    // One flip changes a field by up to twice a coupling.
    if blocks.field_bound() < 1 << 30 {
        Box::new(Walkers::<i32>::new(couplings, blocks, order, chains))
    } else {
        Box::new(Walkers::<i64>::new(couplings, blocks, order, chains))
    }
}
