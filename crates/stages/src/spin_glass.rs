use std::sync::Arc;

use hebbflow_api::{
    About, Array, Cell, Cost, Interval, Invalid, Model, Output, Param, Params, Reads, Resolver, Result,
    Stage, Type, code,
};
use hebbflow_physics::{Bonds, Couplings, System, Units, random_bonds};

use crate::sample::{self, Sample};

pub struct SpinGlass;

impl Stage for SpinGlass {
    fn about(&self) -> About {
        let real = || Type::Real(Interval::closed(-1e6, 1e6));
        About {
            name: "spin-glass",
            summary: "The Sherrington–Kirkpatrick model, or the Gaussian spin glass.",
            reads: Reads::Nothing,
            makes: Some("spin-glass"),
            params: vec![
                Param::new(
                    "N",
                    Type::count(1, 1e6),
                    "spins; without it the glass is infinite, for theory only",
                ),
                Param::new(
                    "spins",
                    Type::Choice(&["ising", "gaussian"]),
                    "±1, or real with a standard normal prior",
                )
                .default("ising"),
                Param::new(
                    "bonds",
                    Type::Choice(&["gaussian", "bimodal"]),
                    "the law of J_ij, whose variance is 1/N",
                )
                .default("gaussian"),
                Param::new("J0", real(), "for Ising spins, N times the mean of J_ij").default(0.0),
                Param::new("h", real(), "for Ising spins, the external field").default(0.0),
                Param::new("kappa", real(), "for Gaussian spins, κ in the weight exp(κ Σz²/2)").default(0.0),
                Param::new("samples", Type::Axis("sample"), "independent draws, which need `N`").default(1.0),
            ],
            columns: &[],
            code: code!(),
        }
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        if !cell.take("N").is_null() {
            cell.use_samples();
        }
        let is_ising = cell.take("spins").text() == Some("ising");
        cell.take_all(if is_ising { &["bonds", "J0", "h"] } else { &["bonds", "kappa"] });
        Ok(())
    }

    fn compute(&self, _: &Cell) -> Result<Output> {
        Ok(Output::default())
    }

    fn cost(&self, params: &Params) -> Cost {
        let bonds = params.optional("N").map_or(0.0, |size| size * size);
        Cost {
            seconds: 2e-5 + bonds * 1e-8,
            bytes: bonds * if params.text("spins") == "gaussian" { 11.0 } else { 3.0 },
        }
    }

    fn build(&self, cell: &Cell, stored: Option<&[Array]>) -> Result<Arc<dyn Model>> {
        let (params, size) = (cell.params, cell.params.count("N")?);
        let bonds = if params.text("bonds") == "bimodal" { Bonds::Bimodal } else { Bonds::Gaussian };
        let [mean, field] = ["J0", "h"].map(|name| params.optional(name).unwrap_or(0.0));
        let couplings = sample::couplings(stored, || {
            Ok(Couplings {
                mean: mean / size as f64,
                field,
                ..random_bonds(size, bonds, sample::origin(cell))
            })
        })?;
        let units = params.optional("kappa").map_or(Units::Ising, |kappa| Units::Gaussian { kappa });
        Ok(Arc::new(Sample(System { couplings, units, memory: None })))
    }
}
