//! Lattices and random regular graphs.

use std::sync::Arc;

use hebbflow_api::{Cell, Cost, Invalid, Model, Name, Params, Resolver, Result, Tensor, anyhow};
use hebbflow_model::{Ability, Description, Dynamics};
use hebbflow_physics::sparse_glass::{Graph, SparseGlass};

use super::bond_law;
use crate::arrays;

pub fn resolve(cell: &mut Resolver) -> Result<(), Invalid> {
    let is_regular = cell.peek("graph").text() == Some("regular");
    let needed: &[Name] = if is_regular { &["degree", "N"] } else { &["side"] };
    cell.take_all(needed);
    let params = cell.params();
    if let Some(missing) = needed.iter().find(|name| params.own.get(name).is_none()) {
        return Err(Invalid::new("graph", format!("a {} graph needs `{missing}`", params.text("graph"))));
    }
    let graph = graph(&params).map_err(Invalid::at("graph"))?;
    graph.check().map_err(|cause| Invalid::new(needed[0], cause))?;
    cell.set("N", graph.spins() as f64);
    cell.take("h");
    cell.use_samples();

    let mut model = Description::of_spins(vec![graph.spins()]).without(
        Ability::Theory,
        "a sparse graph has no built-in theory; use `mc` or `exact`, or the complete graph",
    );
    model.effort = graph.effort(bond_law(&params).map_err(Invalid::at("bonds"))?);
    model.is_pairwise = true;
    cell.declare(model);
    Ok(())
}

fn graph(params: &Params) -> Result<Graph> {
    Ok(match params.text("graph") {
        "square" => Graph::Lattice { side: params.count("side")?, dimensions: 2 },
        "cubic" => Graph::Lattice { side: params.count("side")?, dimensions: 3 },
        "regular" => Graph::Regular { size: params.count("N")?, degree: params.count("degree")? },
        other => return Err(anyhow!("`{other}` is no sparse graph")),
    })
}

pub fn cost(params: &Params) -> Result<Cost> {
    let graph = graph(params)?;
    let bonds = graph.bonds() as f64;
    let paired = match graph {
        Graph::Lattice { .. } => 0.0,
        // A graph with most of the possible bonds is drawn as the few that it lacks.
        Graph::Regular { size, degree } => degree.min(size.saturating_sub(degree + 1)) as f64,
    };
    let of_pairing = graph.spins() as f64 * paired / 2.0 * (1e-7 + 6e-10 * paired);
    Ok(Cost { seconds: 2e-5 + bonds * 1e-8 + of_pairing, bytes: 32.0 * bonds })
}

pub fn build(cell: &Cell) -> Result<Arc<dyn Model>> {
    let params = cell.params;
    Ok(Arc::new(OnGraph(SparseGlass::new(
        graph(params)?,
        bond_law(params)?,
        params.number("h")?,
        cell.origin(),
    ))))
}

/// It saves nothing, since drawing it is about as quick as reading it would be.
struct OnGraph(SparseGlass);

impl Model for OnGraph {
    fn dynamics(&self) -> Option<&dyn Dynamics> {
        Some(&self.0)
    }

    fn export(&self) -> Result<Vec<Tensor>> {
        arrays::of_couplings(&self.0.couplings())
    }
}
