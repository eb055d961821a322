//! Colours, markers and dashes for a whole figure, and the legend that explains them. Colour follows one column;
//! markers and dashes follow the series and the other columns. The legend lists the two apart.

use std::collections::BTreeSet;

use hebbflow_api::{Name, Value};
use hebbflow_pipeline::{Pipeline, Style};
use hebbflow_plot::{Axis, Color, Series};

use super::chart::Content;
use super::curves::{Curve, Family, QUANTITY};
use super::names::{color_owner, series_name};
use super::shapes::{self, DASHES};
use crate::symbol::{listed, setting, symbol};

/// The palette without its black, which is for curves that have no value to be coloured by.
const DISTINCT_COLORS: usize = 6;
/// More numbers than this get a colour bar.
const LISTED_COLORS: usize = 10;
const LISTED_FITS: usize = 12;

pub struct Looks<'a> {
    pipeline: &'a Pipeline,
    /// Each column that colours curves, and its values in order.
    palettes: Vec<(Name, Vec<Value>)>,
    /// What markers and dashes stand for.
    pub variants: Vec<Variant>,
    /// Of all maps, so that a region has one colour throughout.
    pub regions: Vec<Value>,
    /// The series that have colours of their own, in order. None do beside a map or a column's colours.
    owners: Vec<String>,
    /// Whether markers have nothing to tell apart, and so can repeat the colour, for print in grey.
    has_free_markers: bool,
    fits: Vec<Fit>,
}

#[derive(Clone, PartialEq)]
pub struct Variant {
    stroke: Stroke,
    label: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Stroke {
    Markers,
    Line,
    /// A vertical or horizontal line.
    Guide,
}

/// A law whose finding is in the legend.
struct Fit {
    color: Option<(Name, Value)>,
    finding: String,
    is_in_only_panel: bool,
}

fn describe(name: Name, value: &Value) -> String {
    if name == QUANTITY { symbol(&value.to_string()) } else { setting(name, value) }
}

fn color_value(content: &Content, family: &Family, curve: &Curve) -> Option<(Name, Value)> {
    family.record(curve, content.color).0.pop()
}

fn is_hidden(family: &Family) -> bool {
    family.rows.series.label.as_deref() == Some("")
}

fn variant(content: &Content, family: &Family, curve: &Curve) -> Variant {
    let name = series_name(content, family);
    let splits =
        family.record(curve, family.splits.iter().copied().filter(|&name| Some(name) != content.color));
    let stroke = match curve.style {
        Style::Points | Style::Images => Stroke::Markers,
        Style::Line | Style::Steps | Style::Band => Stroke::Line,
        Style::Vline | Style::Hline => Stroke::Guide,
    };
    Variant {
        stroke,
        label: listed([name].into_iter().chain(splits.0.iter().map(|(name, value)| describe(name, value)))),
    }
}

fn add_once<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

/// No chart has two variants of coloured points, and the legend names at most one.
fn has_free_markers(contents: &[Content]) -> bool {
    let mut named = BTreeSet::new();
    for content in contents {
        let colored =
            content.curves().filter(|(family, curve)| color_value(content, family, curve).is_some());
        let variants = colored.map(|(family, curve)| variant(content, family, curve));
        let labels: BTreeSet<_> =
            variants.filter(|it| it.stroke == Stroke::Markers).map(|it| it.label).collect();
        if labels.len() > 1 {
            return false;
        }
        named.extend(labels.into_iter().filter(|label| !label.is_empty()));
    }
    named.len() <= 1
}

impl<'a> Looks<'a> {
    pub fn new(pipeline: &'a Pipeline, contents: &[Content]) -> Self {
        let mut palettes = Vec::<(Name, BTreeSet<Value>)>::new();
        let mut variants = Vec::new();
        let mut owners = Vec::new();
        let mut fits = Vec::new();
        for content in contents {
            for (family, curve) in content.curves() {
                let variant = variant(content, family, curve);
                let color = color_value(content, family, curve);
                if let Some((name, value)) = color.clone() {
                    match palettes.iter_mut().find(|palette| palette.0 == name) {
                        Some((_, values)) => values.extend([value]),
                        None => palettes.push((name, [value].into())),
                    }
                } else if variant.stroke != Stroke::Guide {
                    add_once(&mut owners, color_owner(pipeline, content, family));
                }
                add_once(&mut variants, variant);
                if let Some(finding) = curve.finding.clone().filter(|_| !is_hidden(family)) {
                    fits.push(Fit { color, finding, is_in_only_panel: content.panels.len() == 1 });
                }
            }
        }
        if !palettes.is_empty() || contents.iter().any(|content| content.map.is_some()) {
            owners.clear();
        }
        if fits.len() > LISTED_FITS {
            fits.clear();
        }
        let palettes =
            palettes.into_iter().map(|(name, values)| (name, values.into_iter().collect())).collect();
        let regions =
            contents.iter().flat_map(Content::regions).collect::<BTreeSet<_>>().into_iter().collect();
        Looks {
            pipeline,
            palettes,
            variants,
            regions,
            owners,
            has_free_markers: has_free_markers(contents),
            fits,
        }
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
                    // Then the palette, which repeats after its black, starts again.
                    _ => Color::Index(offset * (DISTINCT_COLORS + 1) + place),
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
        let low = at(0);
        let middle = at(values.len() / 2);
        let high = at(values.len().saturating_sub(1));
        let is_geometric = low > 0.0 && middle - low < 0.3 * (high - low);
        if is_geometric { Axis::log(symbol(name)) } else { Axis::linear(symbol(name)) }
    }

    /// The colour of a curve that no column colours.
    fn own_color(&self, content: &Content, family: &Family, stroke: Stroke) -> Color {
        if self.owners.is_empty() || stroke == Stroke::Guide {
            return Color::Black;
        }
        let owner = color_owner(self.pipeline, content, family);
        self.owners.iter().position(|other| *other == owner).map_or(Color::Black, Color::Index)
    }

    /// The place of a variant's marker or dash.
    fn rank(&self, variant: &Variant) -> usize {
        let alike = |stroke: Stroke| self.variants.iter().filter(move |other| other.stroke == stroke);
        let rank = alike(variant.stroke).position(|other| other == variant).unwrap_or(0);
        // Guides take the dashes that lines leave, and are never solid, so as not to pass for data.
        match variant.stroke {
            Stroke::Guide => 1 + (alike(Stroke::Line).count().saturating_sub(1) + rank) % (DASHES.len() - 1),
            Stroke::Markers | Stroke::Line => rank,
        }
    }

    /// A colour that has one fit tells its finding itself, which saves an entry.
    fn finding_of_color(&self, color: &(Name, Value)) -> Option<&str> {
        match self.fits.iter().filter(|fit| fit.color.as_ref() == Some(color)).collect::<Vec<_>>()[..] {
            [fit] if fit.is_in_only_panel => Some(&fit.finding),
            _ => None,
        }
    }

    /// A curve as it is drawn. `panel` says which panel it is in.
    pub fn dress(&self, content: &Content, family: &Family, curve: &Curve, panel: &str) -> Vec<Series> {
        let variant = variant(content, family, curve);
        let key = color_value(content, family, curve);
        let (color, place) = match &key {
            Some((name, value)) => self.color(name, value, content.map.is_some()),
            None => (self.own_color(content, family, variant.stroke), 0),
        };
        let listed_key = key.as_ref().filter(|_| !matches!(color, Color::Value(_)));
        let repeats_color =
            self.has_free_markers && variant.stroke == Stroke::Markers && listed_key.is_some();
        let rank = if repeats_color { place } else { self.rank(&variant) };

        let value = key.as_ref().map(|(name, value)| describe(name, value)).unwrap_or_default();
        let told = listed_key.and_then(|key| self.finding_of_color(key));
        let color_label = match told {
            Some(finding) => format!("{value}: {finding}"),
            None if listed_key.is_some() => value.clone(),
            None => String::new(),
        };
        let label = match &curve.finding {
            _ if is_hidden(family) => String::new(),
            Some(finding) if told.is_none() && !self.fits.is_empty() => {
                format!("{}: {finding}", listed([variant.label, panel.to_owned(), value]))
            }
            _ => variant.label,
        };
        let shapes = shapes::of(curve, rank, content.chart.axes[0].is_log).into_iter();
        shapes
            .map(|shape| Series { label: label.clone(), color_label: color_label.clone(), color, shape })
            .collect()
    }
}
