use crate::figures::{cells, line, steps};
use crate::inspect::{Picture, WHITE, boxes, draw, only_box, read_off};
use hebbflow_plot::{Axis, Color, Dash, Map, Plot};

#[test]
fn cells_of_an_uneven_grid_lie_at_their_values() {
    let mut cells =
        cells(&[1.0, 10.0, 1000.0], &[20.0, 30.0, 70.0], |x, y| f64::from(x == 10.0 && y == 30.0));
    cells[0].value = f64::NAN;
    cells.pop();
    let (x, color) = (Axis::log("").within(0.5, 2000.0), Axis::linear("overlap"));
    let drawing = draw(Plot { x, color, map: Some(Map::Heat(cells)), ..Plot::default() });
    let picture = Picture::of(&drawing);
    let at = |x, y| picture.at(read_off(&drawing, x, y));
    let (lowest, highest) = ([68, 1, 84], [253, 231, 37]);
    assert_eq!([at("10", "30"), at("10", "40")], [highest; 2]);
    assert_eq!([at("10", "20"), at("10", "60"), at("1", "30"), at("1000", "30")], [lowest; 4]);
    assert_eq!([at("1", "20"), at("1000", "70")], [WHITE; 2]);
    assert!(only_box(&drawing, "overlap").left > only_box(&drawing, "1000").right);
}

fn regions(region: fn(f64, f64) -> usize) -> Plot {
    let grid = Vec::from_iter(steps(0.0, 1.0, 60));
    let names = ["outer", "inner", "absent"].map(String::from).into();
    Plot { map: Some(Map::Regions { names, cells: cells(&grid, &grid, region) }), ..Plot::default() }
}

#[test]
fn a_ring_is_named_on_the_ring_and_not_at_its_centroid() {
    let drawing = draw(regions(|x, y| usize::from((x - 0.5).hypot(y - 0.5) < 0.3)));
    let picture = Picture::of(&drawing);
    let ground = |name| {
        let text = only_box(&drawing, name);
        let corners =
            [text.left - 0.7, text.right + 0.7].map(|x| [text.top, text.bottom].map(|y| picture.at([x, y])));
        assert_eq!(corners, [[corners[0][0]; 2]; 2], "{name} straddles a border");
        corners[0][0]
    };
    assert_ne!(ground("outer"), ground("inner"));
    assert!(boxes(&drawing, "absent").is_empty());
}

#[test]
fn a_sliver_is_named_in_the_legend() {
    let drawing = draw(regions(|x, _| usize::from(x < 0.01)));
    let lowest_tick = boxes(&drawing, "0.0").iter().map(|tick| tick.bottom).fold(0.0, f64::max);
    assert!(only_box(&drawing, "inner").top > lowest_tick);
    assert!(only_box(&drawing, "outer").bottom < lowest_tick);
}

#[test]
fn names_keep_clear_of_lines() {
    let mut plot = regions(|_, _| 0);
    plot.series.push(line("", Color::Index(0), Dash::Solid, [[0.0, 0.0], [1.0, 1.0]]));
    let drawing = draw(plot);
    let (name, line) = (only_box(&drawing, "outer"), Picture::of(&drawing).find([0, 114, 178]));
    assert!(!line.is_empty() && !line.into_iter().any(|pixel| name.contains(pixel)));
}

#[test]
fn a_coarse_region_ends_on_the_line_along_its_border() {
    let grid = [0.125, 0.375, 0.625, 0.875];
    let cells = cells(&grid, &grid, |x, y| usize::from(y > x + 0.1));
    let map = Some(Map::Regions { names: vec![String::new(); 2], cells });
    let mut plot = Plot { map, y: Axis::linear("").within(0.0, 1.0), ..Plot::default() };
    plot.x = plot.y.clone();
    let shows_staircase = |plot: &Plot| {
        let drawing = draw(plot.clone());
        let picture = Picture::of(&drawing);
        let ticks = boxes(&drawing, "0.2").into_iter().chain(boxes(&drawing, "0.8"));
        let (left, right): (Vec<_>, Vec<_>) = ticks.map(|tick| tick.center()).partition(|at| at[0] < 30.0);
        let at = |x: f64, y: f64| {
            let between = |low: f64, high: f64, value: f64| low + (high - low) * (value - 0.2) / 0.6;
            picture.at([between(right[0][0], right[1][0], x), between(left[0][1], left[1][1], y)])
        };
        // The first lies above the line, in a cell whose centre is below it.
        at(0.27, 0.47) != at(0.2, 0.8) && at(0.4, 0.4) == at(0.27, 0.47)
    };
    assert!(shows_staircase(&plot));
    plot.series.push(line("", Color::Black, Dash::Solid, [[0.0, 0.1], [0.9, 1.0]]));
    assert!(!shows_staircase(&plot));
}

#[test]
fn a_map_of_indices_has_no_ticks_between_them() {
    let length = |grid: [f64; 4]| {
        let map = Some(Map::Heat(cells(&grid, &grid, |_, _| 0.0)));
        draw(Plot { map, ..Plot::default() }).svg().len()
    };
    assert!(length([0.0, 1.0, 2.0, 3.0]) + 200 < length([1.0, 2.0, 3.0, 4.0]));
}
