//! Which graphs there are, and what they cost.

use hebbflow_model::Effort;

use crate::bonds::BondLaw;

/// This keeps the degree below 2¹⁴, and so a field below 2²⁵ steps.
const MOST_BONDS: f64 = 1e8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Graph {
    /// Periodic, in 2 or 3 dimensions. The site at (x, y, z) has the number x + `side`·y + `side`²·z.
    Lattice { side: usize, dimensions: usize },
    /// Drawn from the simple graphs in which every site has so many neighbours.
    Regular { size: usize, degree: usize },
}

impl Graph {
    /// The error says why there is no such graph, and names the mend.
    pub fn check(self) -> Result<(), String> {
        let bonds = match self {
            Graph::Lattice { side: 0 | 1, .. } => {
                return Err(
                    "on a periodic lattice of side 1, the only spin would be its own neighbour; use a side of 2 or more"
                        .into(),
                );
            }
            Graph::Regular { degree: 0, .. } => {
                return Err("a graph of degree 0 has no bonds; use a degree of 1 or more".into());
            }
            Graph::Regular { size, degree } if degree >= size => {
                return Err(format!(
                    "among {size} spins, none can have {degree} different neighbours; keep `degree` below `N`"
                ));
            }
            Graph::Regular { size, degree } if size % 2 == 1 && degree % 2 == 1 => {
                return Err(format!(
                    "every bond has two ends, so {size} spins cannot have {degree} each; make `N` or `degree` even"
                ));
            }
            Graph::Regular { size, degree } => size as f64 * degree as f64 / 2.0,
            Graph::Lattice { side, dimensions } => {
                dimensions as f64 * libm::pow(side as f64, dimensions as f64)
            }
        };
        if bonds > MOST_BONDS {
            return Err(format!(
                "a graph may have {MOST_BONDS} bonds, and this one has {bonds}; use a smaller one"
            ));
        }
        Ok(())
    }

    pub fn spins(self) -> usize {
        match self {
            Graph::Lattice { side, dimensions } => side.pow(dimensions as u32),
            Graph::Regular { size, .. } => size,
        }
    }

    pub fn degree(self) -> usize {
        match self {
            Graph::Lattice { dimensions, .. } => 2 * dimensions,
            Graph::Regular { degree, .. } => degree,
        }
    }

    pub fn bonds(self) -> usize {
        self.spins() * self.degree() / 2
    }

    pub fn effort(self, law: BondLaw) -> Effort {
        let spins = self.spins() as f64;
        let degree = self.degree() as f64;
        let (of_sweep, of_spin) = match (self, law) {
            (Graph::Lattice { .. }, BondLaw::Gaussian) => (1.5e-7, 8e-10),
            (Graph::Lattice { .. }, BondLaw::Bimodal | BondLaw::Uniform) => (1.5e-7, 1.5e-10),
            (Graph::Regular { .. }, _) => (3e-8, 5e-10 + 5e-11 * degree),
        };
        Effort {
            sweep_seconds: of_sweep + spins * of_spin,
            scattered_sweep_seconds: spins * (6e-9 + 2e-10 * degree),
            start_seconds: 0.0,
            chain_bytes: 8.0 * spins,
        }
    }
}
