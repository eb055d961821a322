use crate::inspect::{draw, only_box};
use hebbflow_plot::{Axis, Plot};

/// The text along the y axis, from the lowest tick to the label.
fn lettering(y: Axis) -> String {
    let drawing = draw(Plot { x: Axis::linear("x"), y, ..Plot::default() });
    let texts = drawing.texts().map(|(text, _)| text).skip_while(|&text| text != "x").skip(1);
    Vec::from_iter(texts).join(" | ")
}

#[test]
fn linear_ticks_are_round_with_true_minus_signs() {
    for (min, max, expected) in [
        (0.0, 1.0, "0.0 | 0.2 | 0.4 | 0.6 | 0.8 | 1.0"),
        (0.3, -0.3, "−0.3 | −0.2 | −0.1 | 0.0 | 0.1 | 0.2 | 0.3"),
        (150.0, 3300.0, "500 | 1000 | 1500 | 2000 | 2500 | 3000"),
        (0.0, 3e-9, "0 | 5×10^−10 | 10^−9 | 1.5×10^−9 | 2×10^−9 | 2.5×10^−9 | 3×10^−9"),
        (-2e200, 2e200, "−2×10^200 | −10^200 | 0 | 10^200 | 2×10^200"),
    ] {
        assert_eq!(lettering(Axis::linear("").within(min, max)), expected);
    }
}

#[test]
fn nearly_equal_ticks_move_their_common_digits_to_the_label() {
    let axis = Axis::linear("E").within(-0.750_000_02, -0.749_999_98);
    assert_eq!(lettering(axis), "−2×10^−8 | −10^−8 | 0 | 10^−8 | 2×10^−8 | E + 0.75");
}

#[test]
fn log_ticks_suit_the_span() {
    for (min, max, expected) in [
        (62.0, 85.0, "65 | 70 | 75 | 80 | 85"),
        (0.05, 0.2, "0.05 | 0.1 | 0.2"),
        (1.0, 1000.0, "1 | 10 | 100 | 1000"),
        (1e-4, 0.1, "10^−4 | 10^−3 | 10^−2 | 10^−1"),
        (1e-20, 1e20, "10^−20 | 10^−10 | 10^0 | 10^10 | 10^20"),
    ] {
        assert_eq!(lettering(Axis::log("").within(min, max)), expected);
    }
}

#[test]
fn a_short_log_axis_is_still_logarithmic() {
    let drawing = draw(Plot { x: Axis::log("").within(20.0, 45.0), ..Plot::default() });
    let [a, b, c] = ["20", "30", "45"].map(|tick| only_box(&drawing, tick).center()[0]);
    assert!(((b - a) - (c - b)).abs() < 0.01, "equal ratios lie {} and {} apart", b - a, c - b);
}
