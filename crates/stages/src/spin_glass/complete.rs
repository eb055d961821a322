//! The Sherrington–Kirkpatrick model, and the Gaussian spin glass.

use std::sync::Arc;

use hebbflow_api::{Array, Cell, Cost, Invalid, Model, Params, Resolver, Result};
use hebbflow_model::{Ability, Description, Theory, Units, Update};
use hebbflow_physics::gaussian_glass::GaussianGlass;
use hebbflow_physics::sherrington_kirkpatrick::random_bonds;
use hebbflow_physics::{Couplings, pairwise};

use super::{bond_law, take_size};
use crate::sample::{BuiltOn, Sample, stored_couplings};

pub fn resolve(cell: &mut Resolver) -> Result<(), Invalid> {
    let size = take_size(cell)?;
    if cell.peek("spins").text() == Some("gaussian") {
        cell.take("kappa");
    } else {
        cell.take_all(&["J0", "h"]);
    }
    let theory = theory(&cell.params()).map_err(Invalid::at("spins"))?;
    cell.declare(describe(size, theory));
    Ok(())
}

pub fn cost(params: &Params) -> Cost {
    let bonds = params.optional("N").map_or(0.0, |size| size * size);
    Cost {
        seconds: 2e-6 + bonds * 1.5e-9,
        bytes: bonds * if params.text("spins") == "gaussian" { 11.0 } else { 3.0 },
    }
}

pub fn build(cell: &Cell, stored: Option<&[Array]>) -> Result<Arc<dyn Model>> {
    let size = cell.params.count("N")?;
    let theory = theory(cell.params)?;
    let couplings = stored_couplings(stored, || {
        let mut blocks = random_bonds(size, bond_law(cell.params)?, cell.origin());
        let Theory::SherringtonKirkpatrick { j0, h } = theory else {
            return Ok(Couplings::of_blocks(blocks));
        };
        blocks.mean = j0 / size as f64;
        Ok(Couplings { field: h, ..Couplings::of_blocks(blocks) })
    })?;
    let base = Sample::new(couplings, None);
    let Theory::GaussianGlass { kappa } = theory else { return Ok(Arc::new(base)) };
    let dynamics = GaussianGlass { system: Arc::clone(&base.0), kappa };
    Ok(Arc::new(BuiltOn { base, dynamics, own_arrays: |_| Ok(Vec::new()) }))
}

fn theory(params: &Params) -> Result<Theory> {
    if params.text("spins") == "gaussian" {
        return Ok(Theory::GaussianGlass { kappa: params.number("kappa")? });
    }
    Ok(Theory::SherringtonKirkpatrick { j0: params.number("J0")?, h: params.number("h")? })
}

fn describe(size: Option<usize>, theory: Theory) -> Description {
    let mut model = match size {
        Some(size) => Description::of_spins(vec![size]),
        None => Description::without_samples(
            1,
            "the model has no `N`, so it is the infinite network, which only theory can read; give it one",
        ),
    };
    let size = model.spins();
    model.effort = pairwise::effort(size, size as f64 / 2.0);
    if let Theory::GaussianGlass { kappa } = theory {
        model = with_gaussian_spins(model, kappa);
    }
    model.theory = Some(theory);
    model.is_pairwise = true;
    model
}

fn with_gaussian_spins(mut model: Description, kappa: f64) -> Description {
    model.units = Units::Real;
    model.effort = GaussianGlass::effort(model.spins(), kappa);
    model
        .without(
            Ability::ZeroTemperature,
            "Gaussian units grow without bound at T = 0; use a temperature above it",
        )
        .without(Ability::Enumeration, "Gaussian spins cannot be enumerated; use `mc`")
        .without(
            Ability::Update(Update::Parallel),
            "Gaussian spins have no parallel update; use sequential, shuffled, random or tempering",
        )
}
