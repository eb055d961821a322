use crate::figures::{line, points, steps};
use crate::inspect::{Picture, WHITE, draw, read_off};
use hebbflow_plot::{Axis, Color, Dash, Drawing, Plot, Series, Shape};

const BLUE: [u8; 3] = [0, 114, 178];

fn drawn(y: Axis, series: Series) -> (Drawing, Picture) {
    let x = Axis::linear("").within(20.0, 70.0);
    let drawing = draw(Plot { x, y, series: vec![series], ..Plot::default() });
    let picture = Picture::of(&drawing);
    (drawing, picture)
}

#[test]
fn a_point_lies_where_the_ticks_say() {
    let (drawing, picture) = drawn(Axis::log("").within(1.0, 1e3), points("", 0, [[30.0, 100.0, 0.0]]));
    let [x, y] = read_off(&drawing, "30", "100");
    assert_eq!(picture.at([x, y]), BLUE);
    assert!(picture.find(BLUE).iter().all(|pixel| (pixel[0] - x).abs() < 2.5 && (pixel[1] - y).abs() < 2.5));
}

#[test]
fn an_error_bar_through_zero_runs_to_the_foot_of_a_log_axis() {
    let (drawing, picture) = drawn(Axis::log("").within(1.0, 1e3), points("", 0, [[30.0, 40.0, 60.0]]));
    let heights = Vec::from_iter(picture.find(BLUE).iter().map(|pixel| pixel[1]));
    assert!((heights[0] - read_off(&drawing, "30", "100")[1]).abs() < 1.0);
    assert!((heights[heights.len() - 1] - read_off(&drawing, "30", "1")[1]).abs() < 1.0);
}

#[test]
fn a_value_below_a_log_axis_shows_the_top_of_its_error_bar() {
    let (drawing, picture) = drawn(Axis::log("").within(1.0, 1e3), points("", 0, [[30.0, -20.0, 120.0]]));
    let heights = Vec::from_iter(picture.find(BLUE).iter().map(|pixel| pixel[1]));
    assert!((heights[0] - read_off(&drawing, "30", "100")[1]).abs() < 1.0);
    assert!((heights[heights.len() - 1] - read_off(&drawing, "30", "1")[1]).abs() < 1.0);
}

#[test]
fn a_band_on_a_log_axis_stays_narrow_beside_a_point_whose_error_passes_zero() {
    let mut band = points("", 0, [[20.0, 100.0, 10.0], [70.0, 100.0, 150.0]]);
    let Shape::Points { points, .. } = band.shape else { unreachable!() };
    band.shape = Shape::Band { points, dash: Dash::Solid };
    let (drawing, picture) = drawn(Axis::log("").within(1.0, 1e3), band);
    let is_shaded = |x| picture.at(read_off(&drawing, x, "10")) != WHITE;
    assert!(!is_shaded("30") && !is_shaded("40") && is_shaded("60"));
}

#[test]
fn a_line_breaks_at_missing_values_and_keeps_a_lone_one() {
    let heights = [2.0, 2.0, f64::NAN, 2.0, f64::INFINITY, 2.0];
    let broken = line("", Color::Index(0), Dash::Solid, steps(20.0, 70.0, 6).zip(heights).map(Into::into));
    let (drawing, picture) = drawn(Axis::linear("").within(0.0, 5.0), broken);
    let inked = |x, shift: f64| {
        let [x, y] = read_off(&drawing, x, "2");
        picture.at([x + shift, y]) != WHITE
    };
    assert!(inked("30", -10.0) && inked("50", 0.0));
    assert!(!inked("30", 10.0) && !inked("50", -10.0) && !inked("50", 10.0));
}

#[test]
fn limits_clip_a_line_whose_points_are_all_outside() {
    let diagonal = line("", Color::Index(0), Dash::Solid, [[-980.0, -100.0], [1020.0, 100.0]]);
    let (drawing, picture) = drawn(Axis::linear("").within(1.0, 4.0), diagonal);
    assert_eq!(picture.at(read_off(&drawing, "40", "2.0")), BLUE);
    let ([left, bottom], [right, top]) = (read_off(&drawing, "30", "1.0"), read_off(&drawing, "60", "4.0"));
    for [x, y] in picture.find(BLUE) {
        assert!(x > left - 1.0 && x < right + 1.0 && y > top - 1.0 && y < bottom + 1.0);
    }
}

#[test]
fn data_beyond_the_x_limits_does_not_stretch_y() {
    let outlier = points("", 0, [[30.0, 1.0, 0.0], [40.0, 6.0, 0.0], [99.0, 1e6, 0.0]]);
    let (drawing, picture) = drawn(Axis::linear(""), outlier);
    assert_eq!(picture.at(read_off(&drawing, "40", "6")), BLUE);
}
