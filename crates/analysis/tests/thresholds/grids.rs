use hebbflow_analysis::threshold::{Curve, Point, Root, Scale};
use hebbflow_errors::{Certainty, Draw, Fluctuation, Measurement};

use crate::{NOISES, Noise, SEEDS, SHAPES, Shape, assert_calibrated, coverage, normal, uniform};

fn curve(xs: impl IntoIterator<Item = f64>, y: impl Fn(f64) -> Measurement) -> Curve {
    let points = xs.into_iter().map(|x| Point { x: Measurement::exact(x), y: y(x) });
    Curve { points: points.collect(), scale: Scale::Linear }
}

fn listed(ys: &[f64], measure: fn(f64) -> Measurement) -> Curve {
    curve((0..ys.len()).map(|index| index as f64), |x| measure(ys[x as usize]))
}

/// From 0 to 2, shifted by a share of the spacing that depends on the seed.
fn grid(spacing: f64, seed: u64) -> impl Iterator<Item = f64> {
    let shift = uniform(Draw::named("shift").with(seed));
    (0..(2.0 / spacing) as usize).map(move |index| (index as f64 + shift) * spacing)
}

fn roots(curve: &Curve) -> Vec<Measurement> {
    curve.crossings().into_iter().filter_map(|crossing| curve.root(crossing)).map(Root::measurement).collect()
}

fn only_root(curve: &Curve) -> Option<Measurement> {
    <[_; 1]>::try_from(roots(curve)).ok().map(|[root]| root)
}

fn on_grids(shape: Shape, spacing: f64, noise: Noise) -> Vec<(Option<Measurement>, f64)> {
    let noisy = |seed| curve(grid(spacing, seed), |x| noise.measure((shape.excess)(x), x, seed));
    (0..SEEDS).map(|seed| (only_root(&noisy(seed)), shape.root)).collect()
}

#[test]
fn errors_on_fine_grids_are_calibrated() {
    for shape in SHAPES {
        for spacing in [0.01, 0.004] {
            for noise in NOISES {
                assert_calibrated(
                    &format!("{} by {spacing}, {noise:?}", shape.name),
                    &on_grids(shape, spacing, noise),
                );
            }
        }
    }
}

/// Points cannot tell a smooth curve from one with a kink between them, so the error may be larger than it need be.
#[test]
fn errors_on_coarse_grids_cover_the_interpolation() {
    for shape in SHAPES {
        for spacing in [0.4, 0.2, 0.1, 0.05] {
            for noise in NOISES {
                let [one, two] = coverage(&on_grids(shape, spacing, noise));
                println!("{} by {spacing}, {noise:?}: {one:.0}% and {two:.0}%", shape.name);
                assert!((55.0..=85.0).contains(&one) && two >= 88.0);
            }
        }
    }
}

#[test]
fn a_jump_may_be_anywhere_between_its_two_points() {
    let jump = Shape { name: "jump", excess: |x| if x < 1.0 { 0.3 } else { -0.7 }, root: 1.0 };
    assert_calibrated("jump", &on_grids(jump, 0.1, NOISES[0]));
}

#[test]
fn an_exact_curve_is_approximate_between_its_points_and_closes_in_on_the_truth() {
    let root = |spacing| only_root(&curve(grid(spacing, 0), |x| Measurement::exact(x.exp() - 3.0))).unwrap();
    let coarse = root(0.2);
    let fine = root(0.02);
    for root in [&coarse, &fine] {
        assert_eq!(root.certainty, Certainty::Approximate);
        assert!((root.value - 3_f64.ln()).abs() < root.spread());
    }
    assert!(coarse.spread() < 1e-3 && fine.spread() < 1e-6);
}

#[test]
fn an_exact_zero_is_a_root_and_a_stretch_of_zeros_begins_between_two_points() {
    assert_eq!(roots(&listed(&[2.0, 1.0, 0.0, -3.0], Measurement::exact)), [Measurement::exact(2.0)]);
    assert_eq!(roots(&listed(&[1.0, 0.0, 1.0], Measurement::exact)), [Measurement::exact(1.0)]);
    let start = roots(&listed(&[3.0, 2.5, 1.0, 0.0, 0.0], Measurement::exact)).remove(0);
    assert!(start.value == 3.0 && (0.1..0.6).contains(&start.spread()), "{start:?}");
}

#[test]
fn unknown_errors_give_an_unknown_error() {
    let root = only_root(&listed(&[3.0, 1.0, -1.0, -3.0], Measurement::unknown)).unwrap();
    assert!((root.value - 1.5).abs() < 1e-12 && root.error().is_none());
}

#[test]
fn noise_alone_seldom_has_a_root() {
    for spacing in [0.2, 0.01] {
        let flat = |seed| curve(grid(spacing, seed), |x| NOISES[1].measure(0.0, x, seed));
        let answered = (0..SEEDS).filter(|&seed| only_root(&flat(seed)).is_some()).count();
        assert!(answered < SEEDS as usize / 4, "{answered}");
    }
}

#[test]
fn stray_points_of_a_curve_that_stops_short_of_the_level_seldom_make_a_root() {
    let short = |seed| curve(grid(0.004, seed), |x| NOISES[1].measure(0.06 + 0.2 * (2.0 - x), x, seed));
    let strayed = (0..SEEDS).filter(|&seed| !short(seed).crossings().is_empty()).count();
    let answered = (0..SEEDS).filter(|&seed| !roots(&short(seed)).is_empty()).count();
    assert!(answered < strayed / 10, "{answered} of {strayed}");
}

#[test]
fn errors_in_x_reach_the_root() {
    let results = (0..SEEDS).map(|seed| {
        let mut line = curve(grid(0.2, seed), |x| Measurement::exact(x - 1.0));
        for point in &mut line.points {
            let draw = Draw(seed).with_number(point.x.value);
            point.x =
                Measurement::estimated(point.x.value + 0.01 * normal(draw), Fluctuation::single(draw, 0.01));
        }
        (only_root(&line), 1.0)
    });
    assert_calibrated("errors in x", &Vec::from_iter(results));
}

/// Far from their crossing the curves merge, and noise puts either on top.
#[test]
fn two_curves_cross_once_on_the_same_grid_or_on_different_ones() {
    for other_spacing in [0.05, 0.07] {
        let results = (0..SEEDS).map(|seed| {
            let size = |steepness: f64, spacing: f64, own_seed: u64| {
                curve(grid(spacing, seed), |x| NOISES[0].measure((steepness * (x - 1.0)).tanh(), x, own_seed))
            };
            let difference = size(4.0, 0.05, 2 * seed).minus(&size(3.0, other_spacing, 2 * seed + 1));
            (only_root(&difference), 1.0)
        });
        assert_calibrated(&format!("crossing, by {other_spacing}"), &Vec::from_iter(results));
    }
}
