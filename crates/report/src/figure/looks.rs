//! Colours, markers and dashes for a whole figure, and the legend that explains them. Colour follows one column;
//! markers and dashes follow the series and the other columns. The legend lists the two apart.

use std::collections::BTreeSet;

use hebbflow_api::{Name, Value};
use hebbflow_pipeline::Style;
use hebbflow_plot::{Axis, Color, Dash, Measurement, Series, Shape, escape};

use super::chart::Content;
use super::curves::{Curve, Family, QUANTITY};
use crate::symbol::{listed, setting, symbol, typed_label};

/// The palette without its black, which is for curves that have no value to be coloured by.
const DISTINCT_COLORS: usize = 6;
/// More numbers than this get a colour bar.
const LISTED_COLORS: usize = 10;
const LISTED_FITS: usize = 12;
const DASHES: [Dash; 4] = [Dash::Solid, Dash::Dashed, Dash::Dotted, Dash::DashDotted];

pub struct Looks {
    /// Each column that colours curves, and its values in order.
    palettes: Vec<(Name, Vec<Value>)>,
    /// What markers and dashes stand for.
    pub variants: Vec<Variant>,
    /// Of all maps, so that a region has one colour throughout.
    pub regions: Vec<Value>,
    lists_fits: bool,
    /// Whether any chart has a map. Curves without a colour are then black in all, so that they share a legend.
    has_map: bool,
}

#[derive(PartialEq)]
pub struct Variant {
    style: Style,
    label: String,
}

fn describe(name: Name, value: &Value) -> String {
    if name == QUANTITY { symbol(&value.to_string()) } else { setting(name, value) }
}

fn color_value(content: &Content, family: &Family, curve: &Curve) -> Option<(Name, Value)> {
    family.record(curve, content.color).0.pop()
}

/// Unless a series has a label, it goes by what sets it apart from the others: its stage, its `y`, its `where`.
fn series_name(content: &Content, family: &Family, curve: &Curve) -> String {
    let (own, stage) = (family.rows.series, family.rows.stage);
    if let Some(label) = &own.label {
        return typed_label(label);
    }
    let (twins, others): (Vec<_>, Vec<_>) =
        content.families.iter().map(|other| &other.rows).partition(|rows| rows.stage == stage);
    let differing = |text: fn(&hebbflow_pipeline::Series) -> Option<String>| {
        text(own).filter(|_| twins.iter().any(|twin| text(twin.series) != text(own))).unwrap_or_default()
    };
    let source = if curve.finding.is_some() {
        "fit"
    } else if others.is_empty() {
        ""
    } else {
        stage
    };
    listed([
        escape(source),
        differing(|series| series.y.first().filter(|_| series.y.len() == 1).map(|y| symbol(y.value))),
        differing(|series| series.filter.as_ref().map(|filter| escape(&filter.value.to_string()))),
    ])
}

fn variant(content: &Content, family: &Family, curve: &Curve) -> Variant {
    let name = series_name(content, family, curve);
    let splits =
        family.record(curve, family.splits.iter().copied().filter(|&name| Some(name) != content.color));
    Variant {
        style: curve.style,
        label: listed([name].into_iter().chain(splits.0.iter().map(|(name, value)| describe(name, value)))),
    }
}

impl Looks {
    pub fn new(contents: &[Content]) -> Looks {
        let (mut palettes, mut variants) = (Vec::<(Name, BTreeSet<Value>)>::new(), Vec::new());
        let mut fits = 0;
        for content in contents {
            for (family, curve) in content.curves() {
                if let Some((name, value)) = color_value(content, family, curve) {
                    match palettes.iter_mut().find(|palette| palette.0 == name) {
                        Some((_, values)) => values.extend([value]),
                        None => palettes.push((name, [value].into())),
                    }
                }
                let variant = variant(content, family, curve);
                variants.extend((!variants.contains(&variant)).then_some(variant));
                fits += usize::from(curve.finding.is_some());
            }
        }
        let palettes =
            palettes.into_iter().map(|(name, values)| (name, values.into_iter().collect())).collect();
        let regions =
            contents.iter().flat_map(Content::regions).collect::<BTreeSet<_>>().into_iter().collect();
        let has_map = contents.iter().any(|content| content.map.is_some());
        Looks { palettes, variants, regions, lists_fits: fits <= LISTED_FITS, has_map }
    }

    /// The colour of a value, and its place among its column's.
    fn color(&self, name: Name, value: &Value, is_on_map: bool) -> (Color, usize) {
        let mut offset = 0;
        for (column, values) in &self.palettes {
            if let Some(place) = values.binary_search(value).ok().filter(|_| *column == name) {
                let color = match value.number() {
                    Some(number) if values.len() > LISTED_COLORS && !is_on_map => Color::Value(number),
                    _ if values.len() > DISTINCT_COLORS => {
                        Color::Ramp(place as f64 / (values.len() - 1) as f64)
                    }
                    // Unlike panels get unlike colours while those last.
                    _ if offset + values.len() <= DISTINCT_COLORS => Color::Index(offset + place),
                    _ => Color::Index(place),
                };
                return (color, place);
            }
            offset += values.len();
        }
        (Color::Black, 0)
    }

    /// The axis of the colour bar, should a column's values be too many to list.
    pub fn color_axis(&self, name: Name) -> Axis {
        let values =
            self.palettes.iter().find(|palette| palette.0 == name).map_or(&[][..], |palette| &palette.1);
        let at = |place: usize| values.get(place).and_then(Value::number).unwrap_or(f64::NAN);
        let (low, middle, high) = (at(0), at(values.len() / 2), at(values.len().saturating_sub(1)));
        let is_geometric = low > 0.0 && middle - low < 0.3 * (high - low);
        if is_geometric { Axis::log(symbol(name)) } else { Axis::linear(symbol(name)) }
    }

    /// A curve, and empty series that stand for it in the legend: first by colour, then by marker or dash.
    pub fn dress(&self, content: &Content, family: &Family, curve: &Curve, panel: &str) -> [Vec<Series>; 3] {
        let variant = variant(content, family, curve);
        let alike = || self.variants.iter().filter(|other| other.style == variant.style);
        let rank = alike().position(|other| *other == variant).unwrap_or(0);
        let key = color_value(content, family, curve);
        let plain = if self.has_map || !self.palettes.is_empty() { Color::Black } else { Color::Index(rank) };
        let (color, place) =
            key.as_ref().map_or((plain, 0), |(name, value)| self.color(name, value, content.map.is_some()));
        let is_listed = !matches!(color, Color::Value(_));
        // Where markers have nothing else to say they repeat the colour, for print in grey.
        let has_free_markers = variant.style == Style::Points && alike().count() == 1 && is_listed;
        // Straight guides take the dashes that lines leave, and are never solid, so as not to pass for data.
        let lines = self.variants.iter().filter(|other| other.style == Style::Line).count();
        let is_guide = matches!(variant.style, Style::Vline | Style::Hline);
        let rank = if is_guide { 1 + (lines.saturating_sub(1) + rank) % (DASHES.len() - 1) } else { rank };
        let mark = if has_free_markers { place } else { rank };

        let series = |label: String, color: Color, mark: usize, points: &[Measurement]| -> Vec<Series> {
            let shapes = shapes(curve.style, mark, points).into_iter();
            shapes.map(|shape| Series { label: label.clone(), color, shape }).collect()
        };
        let key_label = key.map(|(name, value)| describe(name, &value)).unwrap_or_default();
        let by_mark = match curve.finding.as_ref().filter(|_| self.lists_fits) {
            Some(finding) => {
                let label = listed([variant.label.clone(), panel.to_owned(), key_label.clone()]);
                series(format!("{label}: {finding}"), color, mark, &[])
            }
            None => series(variant.label.clone(), plain, rank, &[]),
        };
        let by_color = if is_listed { series(key_label, color, mark, &[]) } else { Vec::new() };
        [series(String::new(), color, mark, &curve.points), by_color, by_mark]
    }
}

fn shapes(style: Style, mark: usize, points: &[Measurement]) -> Vec<Shape> {
    let dash = DASHES[mark % DASHES.len()];
    let missing = [Measurement { x: f64::NAN, y: f64::NAN, ..Measurement::default() }];
    let places = if points.is_empty() { &missing } else { points }.iter();
    match style {
        Style::Points => vec![Shape::Points { points: points.to_vec(), marker: mark }],
        Style::Line => {
            vec![Shape::Line { points: points.iter().map(|point| [point.x, point.y]).collect(), dash }]
        }
        Style::Vline => places.map(|point| Shape::VerticalLine { x: point.x, dash }).collect(),
        Style::Hline => places.map(|point| Shape::HorizontalLine { y: point.y, dash }).collect(),
        Style::Images => Vec::new(),
    }
}
