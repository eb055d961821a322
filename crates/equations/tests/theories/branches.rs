//! Following a solution to a value, to its end, or to a change of sign.

use crate::roots::magnetisation;
use crate::typed::{Typed, solved};

const FERROMAGNET: &str = "unknowns.m = 1\nequations.m = 'tanh((m + h) / T)'";
const GLASS: &str = "random.z = 'normal'\nunknowns.q = 0.5\nequations.q = 'E(tanh(sqrt(q)*z / T)^2, z)'\nfollow = 'T'\nfrom = 0.5";

#[test]
fn a_metastable_branch_ends_at_its_spinodal() {
    let m = libm::sqrt(0.5);
    let field = 0.5 * libm::atanh(m) - m;
    let along_field = format!("params.T = 0.5\n{FERROMAGNET}\nfollow = 'h'\nfrom = 0");
    for until in ["end", "1 - m^2 - T"] {
        let end = solved(&format!("{along_field}\nto = -3\nuntil = '{until}'"));
        end.assert_near("h", field, 1e-13).assert_near("m", m, 1e-9);
    }
    let mut theory = Typed::new(&along_field);
    let before = theory.at(&[("h", field + 1e-8)]).get("m");
    assert!(before > m && before < m + 2e-4, "{before}");
    theory.at(&[("h", field - 1e-8)]).assert_null("m", "the branch ends at h = -0.26642");
}

#[test]
fn a_branch_also_ends_where_it_fades_away() {
    for until in ["end", "m"] {
        for to in [1.0, 3.0] {
            let end = solved(&format!(
                "params.h = 0\n{FERROMAGNET}\nfollow = 'T'\nfrom = 0.3\nto = {to}\nuntil = '{until}'"
            ));
            assert_eq!(end.assert_near("T", 1.0, 1e-9).get("m"), 0.0);
        }
    }
    let end = solved(&format!("{GLASS}\nto = 2\nuntil = 'end'"));
    assert_eq!(end.assert_near("T", 1.0, 1e-9).get("q"), 0.0);
    let mut glass = Typed::new(GLASS);
    glass.at(&[("T", 0.999)]).assert_near("q", 1e-3 + 1e-6 / 3.0, 1e-5);
    glass.at(&[("T", 1.001)]).assert_null("q", "the branch ends at T = 1");
}

#[test]
fn an_unknown_far_below_its_first_value_keeps_to_its_branch() {
    let m = libm::sqrt(0.5);
    let spinodal = 0.5 * libm::atanh(m) - m;
    for size in [0.1, 0.02, 1e-3, 1e-5] {
        let search = |side: &str, way: &str| {
            solved(&format!(
                "params.J = {size:e}\nunknowns.m = 1\nequations.m = '{side}'\nuntil = 'end'\n{way}"
            ))
        };
        search("J * tanh(2 * (m + h) / J)", "follow = 'h'\nfrom = 0.5\nto = -0.5").assert_near(
            "h",
            spinodal * size,
            1e-9 * size,
        );
        let cold = format!("follow = 'T'\nfrom = {:e}\nto = 2", size / 10.0);
        search("J * tanh(m / T)", &cold).assert_near("T", size, 1e-7 * size);
    }
}

#[test]
fn a_branch_ends_where_its_equations_jump() {
    for condition in ["equations.m = 'sign(m + h)'", "stationary = 'm^2/2 - abs(m + h)'"] {
        let cold = format!("unknowns.m = 1\n{condition}\nfollow = 'h'\nfrom = 0");
        let end = solved(&format!("{cold}\nto = -3\nuntil = 'end'"));
        end.assert_near("h", -1.0, 1e-11).assert_near("m", 1.0, 1e-11);
        let mut theory = Typed::new(&cold);
        theory.at(&[("h", -0.999)]).assert_near("m", 1.0, 0.0);
        theory.at(&[("h", -1.001)]).assert_null("m", "the branch ends at h = -1");
    }
    let along = |side: &str| {
        solved(&format!(
            "unknowns.m = 1\nequations.m = '{side}'\nfollow = 'h'\nfrom = 0\nto = 3\nuntil = 'end'"
        ))
    };
    along("m/2 + h + (m > 2)").assert_near("h", 1.0, 1e-11).assert_near("m", 2.0, 1e-11);
    // The solution goes on past a corner, so that is no end.
    along("min(1, 10*h - 4)").assert_null("h", "the branch is lost at h = 0.5");
}

#[test]
fn a_search_says_what_stopped_it() {
    let search =
        |rest: &str| solved(&format!("params.h = 0\n{FERROMAGNET}\nfollow = 'T'\nfrom = 0.3\n{rest}"));
    search("to = 0.9\nuntil = 'end'").assert_null("T", "reaches T = 0.9 without an end");
    search("to = 0\nuntil = 'm - 0.5'").assert_null("T", "reaches T = 0 before `until` changes sign");
    search("to = 2\nuntil = 'm + 1'").assert_null("T", "ends at T = 1 before `until` changes sign");
    search("to = 2\nuntil = 'm < 0.5'").assert_near("T", 0.5 / libm::atanh(0.5), 1e-13);
}

#[test]
fn no_answer_depends_on_those_before() {
    let text = format!("{FERROMAGNET}\nfollow = ['T', 'h']\nfrom = [0.4, 0]");
    let grid: Vec<_> =
        (0..143).map(|i| [("T", 0.1 * f64::from(1 + i % 11)), ("h", 0.1 * f64::from(i % 13 - 6))]).collect();
    let mut forwards = Typed::new(&text);
    let mut backwards = Typed::new(&text);
    let reversed: Vec<_> = grid.iter().rev().map(|point| backwards.at(point)).collect();
    for (point, reversed) in grid.iter().zip(reversed.iter().rev()) {
        let alone = Typed::new(&text).at(point);
        assert_eq!(alone, forwards.at(point));
        assert_eq!(alone, *reversed);
    }
    forwards.at(&[("T", 0.7), ("h", 0.0)]).assert_near("m", magnetisation(0.7), 1e-13);
}

/// Near T = 1, x hardly changes the free energy. There q₁ = 3q₀ and x = 4τ/3, with τ = 1 − T.
#[test]
fn a_badly_conditioned_branch_is_followed_as_far_as_rounding_allows() {
    let mut theory = Typed::new(
        "random = { z0 = 'normal', z1 = 'normal' }
         unknowns = { q0 = 0.036, q1 = 0.108, x = 0.11 }
         let.h = 'sqrt(q0)*z0 + sqrt(q1 - q0)*z1'
         stationary = '-((1 - q1)^2 - x*(q1^2 - q0^2)) / (4*T) - T/x * E(log(E(cosh(h/T)^x, z1)), z0)'
         follow = 'T'
         from = 0.9",
    );
    let close = theory.at(&[("T", 0.97)]);
    close.assert_near("q1", 3.0 * close.get("q0"), 1e-3).assert_near("x", 0.04, 0.07);
}
