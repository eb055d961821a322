mod common;

use common::{Random, assert_close, assert_same_state, phase_line, solve, system};
use hebbflow_model::Theory;
use hebbflow_solvers::{Branch, Line, Parameter, Phase, Solution, System};

const INSTABILITY: Line = Line::Instability(Branch::Retrieval);

fn sk(j0: f64, h: f64) -> System {
    system(Theory::SherringtonKirkpatrick { j0, h })
}

fn state(system: System, t: f64) -> Solution {
    solve(&system, t, Branch::Retrieval).unwrap_or_else(|cause| panic!("{cause}: {system:?} at {t}"))
}

#[track_caller]
fn root(line: Line, parameter: Parameter, point: impl Fn(f64) -> (System, f64)) -> f64 {
    let found = phase_line(line, parameter.default_range(), point).unwrap();
    assert_eq!(found.len(), 1, "{found:?}");
    found[0].at
}

#[test]
fn de_almeida_thouless_line() {
    let t = root(INSTABILITY, Parameter::Temperature, |t| (sk(0.0, 0.5), t));
    assert_close(t, 0.535105, 5e-7, "h = 0.5");
    assert_close(root(INSTABILITY, Parameter::Field, |h| (sk(0.0, h), t)), 0.5, 1e-10, t);
    assert_close(root(INSTABILITY, Parameter::Temperature, |t| (sk(0.0, 0.0), t)), 1.0, 1e-12, "h = 0");
    let j0 = root(INSTABILITY, Parameter::J0, |j0| (sk(j0, 0.0), 0.5));
    assert_close(state(sk(j0, 0.0), 0.5).replicon.unwrap(), 0.0, 1e-10, j0);
}

#[test]
fn onset_of_ferromagnetism_and_of_the_glass() {
    assert_close(root(Line::Retrieval, Parameter::Temperature, |t| (sk(1.5, 0.0), t)), 1.5, 1e-12, "T = J0");
    let frozen = root(Line::Retrieval, Parameter::J0, |j0| (sk(j0, 0.0), 0.0));
    assert_close(frozen, std::f64::consts::FRAC_PI_2.sqrt(), 1e-12, "T = 0");
    assert_close(root(Line::SpinGlass, Parameter::Temperature, |t| (sk(0.5, 0.0), t)), 1.0, 1e-12, "T = 1");
    assert!(phase_line(Line::SpinGlass, [0.0, 2.0], |t| (sk(0.0, 0.5), t)).is_err());
}

fn phase_on(line: Line, parameter: Parameter, point: impl Fn(f64) -> (System, f64)) -> Phase {
    phase_line(line, parameter.default_range(), point).unwrap()[0].state.phase
}

#[test]
fn rounding_does_not_choose_the_phase_on_a_line() {
    for step in 1..40 {
        let t = f64::from(step) / 40.0;
        assert_eq!(phase_on(INSTABILITY, Parameter::Field, |h| (sk(0.0, h), t)), Phase::Paramagnet);
        assert_eq!(phase_on(Line::Retrieval, Parameter::J0, |j0| (sk(j0, 0.0), t)), Phase::SpinGlass);
        assert_eq!(phase_on(Line::Retrieval, Parameter::J0, |j0| (sk(j0, 0.0), 1.0 + t)), Phase::Paramagnet);
        let gaussian = |temperature| (system(Theory::GaussianGlass { kappa: t }), temperature);
        assert_eq!(phase_on(Line::SpinGlass, Parameter::Temperature, gaussian), Phase::Paramagnet);
    }
}

#[test]
fn phases_of_the_sherrington_kirkpatrick_model() {
    for (j0, h, t, phase) in [
        (0.0, 0.0, 1.2, Phase::Paramagnet),
        (0.5, 0.0, 0.5, Phase::SpinGlass),
        (1.5, 0.0, 1.2, Phase::Ferromagnet),
        (1.5, 0.0, 0.0, Phase::Ferromagnet),
        (0.0, 0.5, 0.6, Phase::Paramagnet),
        (0.0, 0.5, 0.5, Phase::SpinGlass),
    ] {
        assert_eq!(state(sk(j0, h), t).phase, phase, "{j0} {h} {t}");
    }
    assert_eq!(solve(&sk(1.5, 0.0), 0.5, Branch::SpinGlass).unwrap().m, [0.0]);
    assert_close(state(sk(0.0, 0.0), 0.0).energy, -std::f64::consts::FRAC_2_PI.sqrt(), 1e-15, "ground");
}

#[test]
fn energy_and_magnetisation_are_slopes_of_the_free_energy() {
    let mut random = Random(1);
    for _ in 0..300 {
        let (j0, h, t) =
            (random.uniform(-2.0, 3.0), random.uniform(-2.0, 2.0), random.log_uniform(0.01, 3.0));
        let h = random.pick(&[h, h, 0.0]);
        let slope = |dh: f64, dt: f64| {
            (state(sk(j0, h + dh), t + dt).free_energy - state(sk(j0, h - dh), t - dt).free_energy) / 2e-6
        };
        let here = state(sk(j0, h), t);
        assert_close(here.energy, here.free_energy - t * slope(0.0, 1e-6), 1e-7, (j0, h, t));
        if h != 0.0 {
            assert_close(here.m[0], -slope(1e-6, 0.0), 1e-7, (j0, h, t));
        }
        assert_same_state(&state(sk(j0, h), 1e-10), &state(sk(j0, h), 0.0), 1e-8, (j0, h));
    }
}

#[test]
fn gaussian_glass_follows_its_equations() {
    let mut random = Random(2);
    for _ in 0..300 {
        let (kappa, beta) = (random.uniform(-2.0, 1.5), random.uniform(0.2, 5.0));
        let at = |kappa, beta: f64| state(system(Theory::GaussianGlass { kappa }), 1.0 / beta);
        let here = at(kappa, beta);
        let q = ((beta - 1.0 + kappa) / (beta * beta)).max(0.0);
        let self_overlap = q + 1.0 / (1.0 - kappa + beta * beta * q);
        assert_close(here.q[0], q, 1e-12, (kappa, beta));
        assert_close(here.self_overlap.unwrap(), self_overlap, 1e-12, (kappa, beta));
        assert_close(here.energy, -beta * (self_overlap.powi(2) - q * q) / 2.0, 1e-12, (kappa, beta));
        assert_eq!(here.phase == Phase::SpinGlass, q > 0.0);

        // The weight's own derivatives: κ multiplies Σz²/2, and β also enters the quartic term.
        let log_z = |dk: f64, db: f64| -(beta + db) * at(kappa + dk, beta + db).free_energy;
        assert_close((log_z(1e-6, 0.0) - log_z(-1e-6, 0.0)) / 2e-6, self_overlap / 2.0, 1e-7, (kappa, beta));
        let by_beta = -here.energy - beta * self_overlap.powi(2) / 2.0;
        assert_close((log_z(0.0, 1e-6) - log_z(0.0, -1e-6)) / 2e-6, by_beta, 1e-7, (kappa, beta));
    }
    assert_eq!(state(system(Theory::GaussianGlass { kappa: 0.0 }), 2.0).free_energy, 0.0);
}

#[test]
fn gaussian_glass_line() {
    let glass = |kappa| system(Theory::GaussianGlass { kappa });
    assert_close(root(Line::SpinGlass, Parameter::Temperature, |t| (glass(0.5), t)), 2.0, 1e-12, "T");
    assert_close(root(Line::SpinGlass, Parameter::Kappa, |kappa| (glass(kappa), 0.25)), -3.0, 1e-12, "kappa");
}
