use std::cell::RefCell;

use hebbflow_analysis::{Lattice, Progress, Search};

/// Runs a search to its end, and returns its probes in order.
fn search(
    low: f64,
    high: f64,
    [log, whole, noisy, downward]: [bool; 4],
    curve: impl Fn(f64) -> f64,
) -> (Progress, Vec<f64>) {
    let (search, probed) = (
        Search { lattice: Lattice::new(low, high, log, whole), low, high, log, downward, noisy },
        RefCell::new(Vec::new()),
    );
    loop {
        match search.advance(|x| probed.borrow().contains(&x).then(|| curve(x))) {
            Progress::Needs(probes) => probed.borrow_mut().extend(probes),
            done => return (done, probed.take()),
        }
    }
}

const NOISY_COUNT: [bool; 4] = [true, true, true, false];

#[test]
fn it_doubles_bisects_and_adds_a_neighbour_on_each_side() {
    let (progress, probes) = search(1.0, 1e5, NOISY_COUNT, |x| x - 100.0);
    assert_eq!(probes, [1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 91.0, 108.0, 76.0]);
    assert_eq!(progress, Progress::Line { probes: vec![76.0, 91.0, 108.0, 128.0], rising: true });
}

#[test]
fn other_bounds_probe_the_same_lattice() {
    let (progress, probes) = search(7.0, 999.0, NOISY_COUNT, |x| x - 100.0);
    assert_eq!(
        (progress, &probes[..3]),
        (search(1.0, 1e5, NOISY_COUNT, |x| x - 100.0).0, &[7.0, 8.0, 16.0][..])
    );
}

#[test]
fn without_noise_it_goes_on_to_full_precision() {
    for log in [true, false] {
        let (Progress::Exact(root), _) = search(0.01, 3.0, [log, false, false, false], |x| 2.0 - x * x)
        else {
            panic!()
        };
        assert!((root - 2_f64.sqrt()).abs() < 1e-11);
    }
    let (Progress::Exact(root), _) = search(1.0, 1e3, [true, true, false, false], |x| x.sqrt() - 5.5) else {
        panic!()
    };
    assert!((root - 30.25).abs() < 1e-7);
}

#[test]
fn a_root_beyond_the_last_lattice_point_is_found_and_one_beyond_the_bounds_is_not() {
    assert!(
        matches!(search(1.0, 105.0, [true, false, false, false], |x| x - 100.0).0, Progress::Exact(root) if (root - 100.0).abs() < 1e-9)
    );
    assert_eq!(search(1.0, 99.0, NOISY_COUNT, |x| x - 100.0).0, Progress::NoCrossing { above: false });
    assert_eq!(
        search(1.0, 99.0, NOISY_COUNT, |x| if x > 3.0 { f64::NAN } else { 1.0 }).0,
        Progress::NullAt(4.0)
    );
}

#[test]
fn downward_finds_the_last_of_two_roots() {
    for (downward, expected) in [(false, 3.0), (true, 300.0)] {
        assert_eq!(
            search(1.0, 1e4, [true, true, false, downward], |x| (x - 3.0) * (x - 300.0)).0,
            Progress::Exact(expected)
        );
    }
}
