//! The Sherrington–Kirkpatrick model: the field is J₀m + h + √q z, with m = E tanh and q = E tanh².

use crate::field::{Response, gaussian_response};
use crate::solution::{Phase, Solution};
use crate::system::{Branch, Diagram, Line};
use crate::unsolved::{Result, require, unsolved};
use hebbflow_numerics::roots::{Sample, root, sample};

const TOLERANCE: f64 = 1e-16;

pub struct SherringtonKirkpatrick {
    j0: f64,
    h: f64,
    temperature: f64,
}

impl SherringtonKirkpatrick {
    pub fn new(j0: f64, h: f64, temperature: f64) -> Result<SherringtonKirkpatrick> {
        require(j0.is_finite() && h.is_finite(), "J0 and h must be finite")?;
        Ok(SherringtonKirkpatrick { j0, h, temperature })
    }

    /// The response to a given mean field, at the largest q that reproduces itself.
    fn respond(&self, mean: f64) -> Result<Response> {
        let t = self.temperature;
        let at = |q: f64| gaussian_response(mean, libm::sqrt(q), t);
        if t == 0.0 {
            return Ok(at(1.0));
        }
        if mean == 0.0 && t >= 1.0 {
            return Ok(at(0.0));
        }
        // Without a mean field q = 0 is a root too. Dividing by q removes it, and leaves β² − 1 there.
        let mut excess = |q: f64| Ok::<_, crate::Unsolved>((at(q).q - q) / if mean == 0.0 { q } else { 1.0 });
        let start = if mean == 0.0 { (1.0 - t * t) / (t * t).max(1e-6) } else { at(0.0).q };
        let ends = [Sample { x: 0.0, y: start }, sample(&mut excess, 1.0)?];
        Ok(at(root(&mut excess, ends, TOLERANCE * TOLERANCE)?.x))
    }

    /// J₀χ − 1 in the m = 0 solution: positive where a magnetisation grows.
    fn onset(&self) -> Result<f64> {
        Ok(self.j0 * self.respond(0.0)?.chi - 1.0)
    }

    fn is_ferromagnet(&self) -> Result<bool> {
        Ok(self.h == 0.0 && self.onset()? > 0.0)
    }

    /// In a field there is one solution with m along h, and every branch reports it.
    fn response(&self, branch: Branch) -> Result<Response> {
        let spontaneous = branch != Branch::SpinGlass && self.is_ferromagnet()?;
        if self.h == 0.0 && !spontaneous {
            return self.respond(0.0);
        }
        let at = |m: f64| self.respond(self.j0 * m + self.h);
        let mut excess =
            |m: f64| Ok::<_, crate::Unsolved>((at(m)?.m - m) / if spontaneous { m } else { 1.0 });
        let start = if spontaneous { self.onset()? } else { excess(0.0)? };
        let ends = [Sample { x: 0.0, y: start }, sample(&mut excess, if self.h < 0.0 { -1.0 } else { 1.0 })?];
        at(root(&mut excess, ends, TOLERANCE)?.x)
    }

    /// T(1 − β² E sech⁴). At m = h = 0 it vanishes to second order below T = 1, and T − 1 stands in for it.
    fn stability(&self, response: &Response) -> f64 {
        let t = self.temperature;
        if self.h == 0.0 && response.m == 0.0 { t - 1.0 } else { t - response.sech4(t) }
    }
}

impl Diagram for SherringtonKirkpatrick {
    /// f = J₀m²/2 − Tχ²/4 − T E ln 2cosh and e = −J₀m²/2 − hm − χ(1+q)/2.
    fn solve(&mut self, branch: Branch) -> Result<Solution> {
        let t = self.temperature;
        let response = self.response(branch)?;
        let Response { m, q, chi, log_cosh, .. } = response;
        let phase = if self.is_ferromagnet()? {
            Phase::Ferromagnet
        } else if t > 0.0 && self.stability(&response) >= 0.0 {
            Phase::Paramagnet
        } else {
            Phase::SpinGlass
        };
        Ok(Solution {
            m: vec![m],
            n: None,
            q: vec![q],
            u: vec![m],
            chi: vec![chi],
            self_overlap: None,
            energy: -self.j0 * m * m / 2.0 - self.h * m - chi * (1.0 + q) / 2.0,
            free_energy: self.j0 * m * m / 2.0 - t * chi * chi / 4.0 - log_cosh,
            replicon: (t > 0.0).then(|| 1.0 - response.sech4(t) / t),
            phase,
        })
    }

    fn margin(&mut self, line: Line) -> Result<f64> {
        match line {
            Line::Instability(branch) => Ok(self.stability(&self.response(branch)?)),
            Line::FirstOrder => unsolved("the Sherrington–Kirkpatrick model has no first-order line"),
            _ if self.h != 0.0 => {
                unsolved("in a field m and q never vanish, so the only line is the instability")
            }
            Line::Retrieval => self.onset(),
            Line::SpinGlass => Ok(self.temperature - 1.0),
        }
    }

    /// A line belongs to the phase that lacks its order, whatever side rounding has put the root on.
    fn state_on(&mut self, line: Line) -> Result<Solution> {
        let state =
            self.solve(if let Line::Instability(branch) = line { branch } else { Branch::SpinGlass })?;
        let phase = match (line, state.phase) {
            (Line::Retrieval, _) if self.temperature < 1.0 => Phase::SpinGlass,
            (Line::Retrieval, _) => Phase::Paramagnet,
            (_, Phase::SpinGlass) if self.temperature > 0.0 => Phase::Paramagnet,
            (_, phase) => phase,
        };
        Ok(Solution { phase, ..state })
    }
}
