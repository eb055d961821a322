use crate::figures::{even_heat_map, figure, line, points, steps};
use crate::inspect::{Picture, WHITE, boxes, draw, only_box, read_off};
use hebbflow_plot::{
    Axis, Color, Dash, Drawing, Figure, LegendPlace, Mark, MarkPlace, Measurement, Misfit, Plot, Series,
    Shape,
};

const BLUE: [u8; 3] = [0, 114, 178];
const VERMILION: [u8; 3] = [213, 94, 0];

fn plot(series: Vec<Series>) -> Plot {
    Plot {
        x: Axis::linear("x").within(20.0, 70.0),
        y: Axis::linear("").within(0.0, 5.0),
        series,
        ..Plot::default()
    }
}

fn falling(label: &str, color: usize, dash: Dash) -> Series {
    line(label, Color::Index(color), dash, [[20.0, 5.0], [70.0, 0.0]])
}

fn zigzag(label: &str) -> Series {
    line(
        label,
        Color::Index(0),
        Dash::Solid,
        steps(20.0, 70.0, 40).zip([0.0, 5.0].repeat(20)).map(Into::into),
    )
}

fn is_below(drawing: &Drawing, entry: &str) -> bool {
    only_box(drawing, entry).top > boxes(drawing, "x")[0].bottom
}

#[test]
fn a_legend_lies_inside_only_where_it_covers_nothing() {
    for (ends, is_right) in [([[20.0, 5.0], [70.0, 0.0]], true), ([[20.0, 0.0], [70.0, 5.0]], false)] {
        let drawing = draw(plot(vec![line("theory", Color::Index(0), Dash::Solid, ends)]));
        let entry = only_box(&drawing, "theory");
        assert!(!is_below(&drawing, "theory"));
        assert_eq!(entry.left > only_box(&drawing, "x").right, is_right);
        assert!(!Picture::of(&drawing).find(BLUE).into_iter().any(|pixel| entry.contains(pixel)));
    }
    assert!(is_below(&draw(plot(vec![zigzag("theory")])), "theory"));
    assert!(is_below(&draw(Plot { x: Axis::linear("x"), ..even_heat_map() }), "theory"));
}

#[test]
fn a_legend_goes_where_it_is_told() {
    let drawn = |legend, series| Figure { legend, ..figure([plot(series)]) }.draw();
    assert!(is_below(&drawn(LegendPlace::Below, vec![falling("a", 0, Dash::Solid)]).unwrap(), "a"));
    assert!(!is_below(&drawn(LegendPlace::Inside, vec![zigzag("a")]).unwrap(), "a"));
    assert!(boxes(&drawn(LegendPlace::None, vec![zigzag("a")]).unwrap(), "a").is_empty());
    let many = (0..99).map(|n| points(&format!("series {n}"), n, [])).collect();
    assert_eq!(drawn(LegendPlace::Inside, many).err(), Some(Misfit::Legend));
}

#[test]
fn an_entry_lies_in_a_panel_that_has_its_series() {
    let drawing =
        figure(["one", "two"].map(|label| plot(vec![falling(label, 0, Dash::Solid)]))).draw().unwrap();
    let second = only_box(&drawing, "(b)").left;
    assert!(only_box(&drawing, "one").right < second && second < only_box(&drawing, "two").left);
}

#[test]
fn a_key_shows_the_colours_of_its_curves() {
    let drawing = draw(plot(vec![points("simulation", 0, []), points("simulation", 1, [])]));
    let entry = only_box(&drawing, "simulation");
    for color in [BLUE, VERMILION] {
        let pixels = Picture::of(&drawing).find(color);
        assert!(
            !pixels.is_empty()
                && pixels.iter().all(|[x, y]| *x < entry.left && (y - entry.center()[1]).abs() < 4.0)
        );
    }
}

#[test]
fn a_line_under_another_shows_on_both_sides_of_it() {
    let beside = |upper: Series| {
        let drawing = draw(plot(vec![falling("", 0, Dash::Solid), upper]));
        let [x, y] = read_off(&drawing, "40", "3");
        [-1.4, 1.4].map(|off| Picture::of(&drawing).at([x, y + off]))
    };
    let is_bluish = |[red, _, blue]: [u8; 3]| blue > red.saturating_add(50);
    assert!(beside(falling("", 1, Dash::Solid)).into_iter().all(is_bluish));
    assert!(beside(falling("", 0, Dash::Dashed)).into_iter().all(is_bluish));
    assert_eq!(beside(line("", Color::Index(1), Dash::Solid, [[20.0, 5.0], [70.0, 4.0]])), [WHITE; 2]);
}

#[test]
fn points_under_others_surround_them() {
    let drawing = draw(plot([0, 1].map(|index| points("", index, [[40.0, 3.0, 0.0]])).into()));
    let picture = Picture::of(&drawing);
    let [x, y] = read_off(&drawing, "40", "3");
    assert_eq!(picture.at([x, y]), VERMILION);
    let ring = picture.find(BLUE);
    assert!(ring.iter().any(|at| at[0] < x - 2.5) && ring.iter().any(|at| at[0] > x + 2.5));
}

#[test]
fn a_large_marker_has_room_in_its_key() {
    let drawing = draw(plot([0, 1].map(|index| points("simulation", index, [[40.0, 1.0, 0.0]])).into()));
    let level = only_box(&drawing, "simulation").center()[1];
    let picture = Picture::of(&drawing);
    let [large, small] = [BLUE, VERMILION].map(|color| {
        Vec::from_iter(
            picture.find(color).into_iter().filter(|[_, y]| (y - level).abs() < 6.0).map(|[x, _]| x),
        )
    });
    let gap = small.into_iter().reduce(f64::min).unwrap() - large.into_iter().reduce(f64::max).unwrap();
    assert!(gap > 2.0, "{gap}");
}

#[test]
fn curves_that_jump_to_one_level_each_show_from_their_jump_on() {
    let dropping = |index: usize, jump: f64| {
        let height = 4.0 - 0.5 * index as f64;
        let points = [[20.0, height], [jump, height], [f64::NAN; 2], [jump, 1.0], [70.0, 1.0]];
        line("", Color::Index(index), Dash::Solid, points)
    };
    let drawing = draw(plot(vec![dropping(0, 55.0), dropping(1, 45.0), dropping(2, 25.0)]));
    let picture = Picture::of(&drawing);
    let colors = ["60", "50", "30"].map(|x| picture.at(read_off(&drawing, x, "1")));
    assert_eq!(colors, [BLUE, VERMILION, [0, 158, 115]]);
}

#[test]
fn a_band_reaches_one_error_and_is_clipped_to_the_frame() {
    let points = [0.0, 90.0].map(|x| Measurement { x, y: 2.0, x_error: 0.0, y_error: 1.0 }).into();
    let drawing = draw(plot(vec![Series { shape: Shape::Band { points, dash: Dash::Solid }, ..zigzag("") }]));
    let picture = Picture::of(&drawing);
    let is_shaded = |x, y, [right, down]: [f64; 2]| {
        let [x, y] = read_off(&drawing, x, y);
        picture.at([x + right, y + down]) != WHITE
    };
    assert!(is_shaded("40", "3", [0.0, 1.0]) && is_shaded("40", "1", [0.0, -1.0]));
    assert!(!is_shaded("40", "3", [0.0, -1.0]) && !is_shaded("40", "1", [0.0, 1.0]));
    assert!(!is_shaded("70", "2", [2.0, 9.0]));
    assert!(String::from_utf8_lossy(&drawing.pdf()).contains("/ca 0.25"));
}

#[test]
fn a_mark_is_named_beside_it_or_else_in_the_legend() {
    let marked =
        |series, place| draw(Plot { marks: vec![Mark { label: "known".into(), place }], ..plot(series) });
    let drawing = marked(Vec::new(), MarkPlace::Y(3.0));
    assert!((only_box(&drawing, "known").center()[1] - read_off(&drawing, "40", "3")[1]).abs() < 9.0);
    let drawing = marked(Vec::new(), MarkPlace::X(40.0));
    assert!((only_box(&drawing, "known").left - read_off(&drawing, "40", "3")[0]).abs() < 5.0);
    assert!(is_below(&marked(vec![zigzag("")], MarkPlace::Point([40.0, 3.0])), "known"));
    assert!(boxes(&marked(Vec::new(), MarkPlace::Y(9.0)), "known").is_empty());
}
