//! The Gaussian spin glass, whose solution is in closed form.

use crate::solution::{Phase, Solution};
use crate::system::{Branch, Diagram, Line};
use crate::unsolved::{Result, require, unsolved};

pub struct GaussianGlass {
    kappa: f64,
    temperature: f64,
}

impl GaussianGlass {
    pub fn new(kappa: f64, temperature: f64) -> Result<GaussianGlass> {
        require(kappa.is_finite(), "kappa must be finite")?;
        Ok(GaussianGlass { kappa, temperature })
    }

    /// 1 − (1−κ)T, which is βq where it is positive.
    fn depth(&self) -> f64 {
        1.0 - (1.0 - self.kappa) * self.temperature
    }
}

impl Diagram for GaussianGlass {
    /// With D = 1 − κ + β²q: q = max(0, (β − 1 + κ)/β²), q_d = q + 1/D, e = −β(q_d² − q²)/2, Λ = β²/D² and
    /// −βf = −(ln D)/2 + β²q/2D + β²q²/4. In the glass D = β.
    fn solve(&mut self, _: Branch) -> Result<Solution> {
        let t = self.temperature;
        let beta_q = self.depth().max(0.0);
        let glassy = beta_q > 0.0;
        let chi = if glassy { 1.0 } else { 1.0 / ((1.0 - self.kappa) * t) };
        let (q, variance) = (t * beta_q, t * chi);
        let log_weight = libm::log(variance) / 2.0 + beta_q * chi / 2.0 + beta_q * beta_q / 4.0;
        Ok(Solution {
            m: vec![0.0],
            n: None,
            q: vec![q],
            u: vec![0.0],
            chi: vec![chi],
            self_overlap: Some(q + variance),
            energy: -chi * (q + variance / 2.0),
            free_energy: if t > 0.0 { -t * log_weight } else { 0.0 },
            replicon: Some(1.0 - chi * chi),
            phase: if glassy { Phase::SpinGlass } else { Phase::Paramagnet },
        })
    }

    fn margin(&mut self, line: Line) -> Result<f64> {
        match line {
            Line::SpinGlass | Line::Instability(_) => Ok(-self.depth()),
            Line::Retrieval | Line::FirstOrder => {
                unsolved("the Gaussian spin glass has no solution with m > 0")
            }
        }
    }

    /// The line has q = 0, whatever side rounding has put the root on.
    fn state_on(&mut self, _: Line) -> Result<Solution> {
        Ok(Solution { phase: Phase::Paramagnet, ..self.solve(Branch::SpinGlass)? })
    }
}
