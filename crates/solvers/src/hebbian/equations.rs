//! The replica-symmetric equations of a cluster, for the field h = a x + s z of each layer:
//!
//! ```text
//! a_a = Σ_b g_ab √(N_b/N_a) u_b          s_a = √α r_a,  with r_a = √(p_a N/N_a)
//! ```
//!
//! As the load vanishes in the spin glass, r diverges. So the second set is solved as s_a/Σs = r_a/Σr and
//! √α = Σs/Σr, which stay smooth. Where the modes' gap is negative, so is that √α.

use hebbflow_numerics::{Curve, Equations, Failure, Matrix};

use super::cluster::Cluster;
use super::modes::{Dressed, Feedback, pairs};
use super::{ByLayer, MOST_LAYERS};
use crate::field::{Field, Response};

/// A residual below this share of its terms is rounding error.
const ROUNDING: f64 = 2e-15;
/// Below this √α, the gap may be too small for rounding to let a curve go on.
const DROWNED: f64 = 1e-8;

pub type Fields = [Field; MOST_LAYERS];
pub type Responses = [Response; MOST_LAYERS];

/// A point holds each layer's s, then for retrieval each layer's a, and then the parameter.
#[derive(Clone, Copy)]
pub struct SaddlePoint<'a> {
    cluster: &'a Cluster<'a>,
    retrieves: bool,
    parameter: Control,
}

/// The quantity that is prescribed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Control {
    /// √α.
    RootLoad,
    /// Σs. Along a branch the load rises and falls, but the noise as a rule only rises.
    TotalNoise,
}

/// How a cluster responds to its fields.
pub struct Reaction {
    pub responses: Responses,
    pub feedback: Feedback,
    /// r.
    pub unit_noises: ByLayer,
    /// Σs/Σr, with the sign of the gap.
    pub root_load: f64,
}

impl Reaction {
    pub fn new(cluster: &Cluster, fields: &Fields) -> Reaction {
        Reaction::with(cluster, fields, responses(cluster, fields), 1.0)
    }

    /// The modes feel each χ times `balance`.
    #[inline(always)]
    fn with(cluster: &Cluster, fields: &Fields, responses: Responses, balance: f64) -> Reaction {
        let layers = cluster.count();
        let chi = responses.each_ref().map(|layer| balance * layer.chi);
        let feedback = cluster.modes.feedback(&chi, &responses.each_ref().map(|layer| layer.q));
        let mut unit_noises = ByLayer::default();
        for (a, noise) in unit_noises[..layers].iter_mut().enumerate() {
            *noise = libm::sqrt(feedback.variances[a] / cluster.sizes[a]);
        }
        let root_load = feedback.gap.signum() * total_noise(fields) / unit_noises.iter().sum::<f64>();
        Reaction { responses, feedback, unit_noises, root_load }
    }

    /// Whether the signals would return after a small push at fixed noise: no eigenvalue of g ∂u/∂a exceeds 1.
    pub fn signals_are_stable(&self, cluster: &Cluster) -> bool {
        const TOLERANCE: f64 = 1e-7;
        let slopes = self.responses.map(|layer| (1.0 - TOLERANCE) * layer.u_by_signal);
        Dressed::new(cluster.count(), &cluster.strengths, &slopes).gap > 0.0
    }
}

#[inline(always)]
pub fn responses(cluster: &Cluster, fields: &Fields) -> Responses {
    let mut responses = Responses::default();
    for a in 0..cluster.count() {
        responses[a] = cluster.respond(a, fields[a]);
    }
    responses
}

/// θ = Σ N_a u_a a_a / Σ g_ab √(N_a N_b) u_a u_b, which is 1 in every solution.
///
/// With poor examples, or near the critical temperature, the gap is tiny along the branch but changes fast across it,
/// which would force tiny steps. With θχ in the place of χ it changes slowly, and the solutions are the same.
struct Balance {
    value: f64,
    /// The derivatives of ln θ by each layer's noise and signal.
    log_slopes: Fields,
}

impl Balance {
    fn none() -> Balance {
        Balance { value: 1.0, log_slopes: Fields::default() }
    }

    fn new(cluster: &Cluster, fields: &Fields, responses: &Responses) -> Balance {
        let layers = cluster.count();
        let mut driven = ByLayer::default();
        let mut numerator = 0.0;
        let mut denominator = 0.0;
        for a in 0..layers {
            driven[a] = (0..layers).map(|b| cluster.gains[a][b] * responses[b].u).sum();
            numerator += cluster.sizes[a] * responses[a].u * fields[a].signal;
            denominator += cluster.sizes[a] * responses[a].u * driven[a];
        }
        let mut log_slopes = Fields::default();
        for a in 0..layers {
            let by_overlap =
                cluster.sizes[a] * (fields[a].signal / numerator - 2.0 * driven[a] / denominator);
            log_slopes[a] = Field {
                signal: by_overlap * responses[a].u_by_signal + cluster.sizes[a] * responses[a].u / numerator,
                noise: by_overlap * fields[a].noise * responses[a].chi_by_signal,
            };
        }
        Balance { value: numerator / denominator, log_slopes }
    }
}

pub fn total_noise(fields: &Fields) -> f64 {
    fields.iter().map(|field| field.noise).sum()
}

impl<'a> SaddlePoint<'a> {
    /// With signals, at a prescribed load.
    pub fn retrieval(cluster: &'a Cluster<'a>) -> Self {
        SaddlePoint { cluster, retrieves: true, parameter: Control::RootLoad }
    }

    /// Without signals, at a prescribed load.
    pub fn spin_glass(cluster: &'a Cluster<'a>) -> Self {
        SaddlePoint { retrieves: false, ..SaddlePoint::retrieval(cluster) }
    }

    /// With the total noise prescribed in the place of the load.
    pub fn by_noise(self) -> Self {
        SaddlePoint { parameter: Control::TotalNoise, ..self }
    }

    pub fn fields(&self, point: &[f64]) -> Fields {
        let layers = self.cluster.count();
        let mut fields = Fields::default();
        for a in 0..layers {
            fields[a] =
                Field { noise: point[a], signal: if self.retrieves { point[layers + a] } else { 0.0 } };
        }
        fields
    }

    pub fn point(&self, fields: &Fields, parameter: f64) -> Vec<f64> {
        let fields = &fields[..self.cluster.count()];
        let signals = fields.iter().filter(|_| self.retrieves).map(|field| field.signal);
        fields.iter().map(|field| field.noise).chain(signals).chain([parameter]).collect()
    }

    /// The point at `root_load` of a curve that runs towards lower loads. Where rounding ends it at a load next to
    /// nothing, its last point stands for all smaller ones.
    pub fn descend(&mut self, curve: &mut Curve, root_load: f64) -> Result<Option<Vec<f64>>, Failure> {
        curve.at(self, root_load).or_else(|cause| {
            let last = curve.end(self).1;
            let is_drowned = (root_load..DROWNED).contains(&last.parameter());
            if is_drowned { Ok(Some(last.point.clone())) } else { Err(cause) }
        })
    }

    /// The rows after those of the noises.
    fn signal_rows(
        &self,
        fields: &Fields,
        reaction: &Reaction,
        residuals: &mut [f64],
        jacobian: &mut Matrix,
    ) {
        let layers = self.cluster.count();
        for a in 0..layers {
            let row = jacobian.row_mut(layers + a);
            let mut signal = 0.0;
            let mut size = 0.0;
            for (b, response) in reaction.responses[..layers].iter().enumerate() {
                let gain = self.cluster.gains[a][b];
                signal += gain * response.u;
                size += (gain * response.u).abs();
                row[b] = -gain * fields[b].noise * response.chi_by_signal;
                row[layers + b] = f64::from(a == b) - gain * response.u_by_signal;
            }
            row[2 * layers] = 0.0;
            residuals[layers + a] = beyond_rounding(fields[a].signal - signal, size);
        }
    }

    /// A row for each layer's share of the noise. The shares add up to 1, so the parameter takes one layer's row: that
    /// of the noisiest, which loses no digits by following from the others.
    fn noise_rows(
        &self,
        point: &[f64],
        fields: &Fields,
        reaction: &Reaction,
        balance: &Balance,
        residuals: &mut [f64],
        jacobian: &mut Matrix,
    ) {
        let cluster = self.cluster;
        let layers = cluster.count();
        let last = point.len() - 1;
        let noise = total_noise(fields);
        let unit_noise: f64 = reaction.unit_noises.iter().sum();
        let shares = reaction.unit_noises.map(|r| r / unit_noise);
        let root_load_per_noise = reaction.feedback.gap.signum() / unit_noise;
        let noisiest = cluster.noisiest;
        let feedback = &reaction.feedback;
        let mut by_log_balance = ByLayer::default();
        for (a, b) in pairs(layers) {
            by_log_balance[a] += feedback.by_susceptibility[a][b] * balance.value * reaction.responses[b].chi;
        }

        for column in 0..last {
            let b = column % layers;
            let is_noise = column < layers;
            let response = &reaction.responses[b];
            let (chi_slope, balance_slope) = if is_noise {
                (fields[b].noise * response.third_derivative, balance.log_slopes[b].noise)
            } else {
                (response.chi_by_signal, balance.log_slopes[b].signal)
            };
            // Of each ln r_a. Here q_b = 1 − Tχ_b changes too.
            let mut log_slopes = ByLayer::default();
            for a in 0..layers {
                let by_chi = balance.value * feedback.by_susceptibility[a][b]
                    - cluster.temperature * feedback.by_overlap[a][b];
                log_slopes[a] =
                    (by_chi * chi_slope + by_log_balance[a] * balance_slope) / (2.0 * feedback.variances[a]);
            }
            let mean_log_slope: f64 = (0..layers).map(|a| shares[a] * log_slopes[a]).sum();
            for a in 0..layers {
                let share_slope = shares[a] * (log_slopes[a] - mean_log_slope);
                jacobian[(a, column)] =
                    f64::from(a == column) - f64::from(is_noise) * shares[a] - noise * share_slope;
            }
            jacobian[(noisiest, column)] = match self.parameter {
                Control::RootLoad => root_load_per_noise * (f64::from(is_noise) - noise * mean_log_slope),
                Control::TotalNoise => f64::from(is_noise),
            };
        }
        for a in 0..layers {
            residuals[a] = beyond_rounding(fields[a].noise - shares[a] * noise, fields[a].noise);
            jacobian[(a, last)] = -f64::from(a == noisiest);
        }
        residuals[noisiest] = match self.parameter {
            // √α is in proportion to the gap, whose rounding error is that of 1.
            Control::RootLoad => {
                beyond_rounding(reaction.root_load - point[last], reaction.root_load / reaction.feedback.gap)
            }
            Control::TotalNoise => beyond_rounding(noise - point[last], noise),
        };
    }
}

impl Equations for SaddlePoint<'_> {
    fn linearise(
        &mut self,
        point: &[f64],
        residuals: &mut [f64],
        jacobian: &mut Matrix,
    ) -> Result<(), Failure> {
        let fields = self.fields(point);
        if fields[..self.cluster.count()].iter().any(|field| field.noise <= 0.0) {
            return Err(Failure::Undefined("a layer's noise has vanished".into()));
        }
        let responses = responses(self.cluster, &fields);
        let balance =
            if self.retrieves { Balance::new(self.cluster, &fields, &responses) } else { Balance::none() };
        let reaction = Reaction::with(self.cluster, &fields, responses, balance.value);

        self.noise_rows(point, &fields, &reaction, &balance, residuals, jacobian);
        if self.retrieves {
            self.signal_rows(&fields, &reaction, residuals, jacobian);
        }
        Ok(())
    }
}

fn beyond_rounding(residual: f64, size: f64) -> f64 {
    if residual.abs() <= ROUNDING * size.abs() { 0.0 } else { residual }
}
