//! One `[figures.NAME]` table. A key holds for all that is below it: figure, then panel, then series.

mod values;

use hebbflow_api::{Expression, Name, Type};
use hebbflow_plot::{Font, LegendPlace, Mark, Size};

use self::values::{choice, conjuncts, font_size, interval, is_off_log_axis, names, read_marks, size};
use crate::section::{self, Section};
use crate::stage::stage_index;
use crate::tree::{Field, Node};
use crate::{Located, Problem, Problems, Span, label};

const SHARED_KEYS: [&str; 8] = ["input", "x", "y", "z", "where", "style", "along", "width"];
const SERIES_KEYS: [&str; 2] = ["label", "range"];
const CHART_KEYS: [&str; 12] = [
    "series", "title", "panel", "color", "scale", "xlim", "ylim", "zlim", "xlabel", "ylabel", "zlabel",
    "marks",
];
const FIGURE_KEYS: [&str; 7] = ["caption", "columns", "panels", "size", "font", "font_size", "legend"];
/// All that a figure may have if a function draws it.
const CALL_KEYS: [&str; 8] =
    ["call", "interpreter", "input", "title", "caption", "size", "font", "font_size"];
const MARK_KEYS: [&str; 3] = ["x", "y", "label"];

const STYLES: [(&str, Style); 7] = [
    ("points", Style::Points),
    ("line", Style::Line),
    ("steps", Style::Steps),
    ("band", Style::Band),
    ("vline", Style::Vline),
    ("hline", Style::Hline),
    ("images", Style::Images),
];
const SCALES: [(&str, [bool; 2]); 4] = [
    ("linear", [false, false]),
    ("log-x", [true, false]),
    ("log-y", [false, true]),
    ("log-log", [true, true]),
];
const SIZES: [(&str, Size); 2] = [("column", Size::COLUMN), ("page", Size::PAGE)];
const FONTS: [(&str, Font); 2] = [("sans", Font::Sans), ("serif", Font::Serif)];
const LEGENDS: [(&str, LegendPlace); 3] =
    [("below", LegendPlace::Below), ("inside", LegendPlace::Inside), ("none", LegendPlace::None)];

pub struct Figure {
    pub name: Name,
    pub span: Span,
    pub title: Option<String>,
    pub caption: Option<String>,
    pub columns: Option<usize>,
    pub size: Option<Located<Size>>,
    pub font: Font,
    pub font_size: Option<f64>,
    pub legend: Option<Located<LegendPlace>>,
    /// Empty if it has a `call`.
    pub charts: Vec<Chart>,
    pub call: Option<FigureCall>,
}

/// A Python function that draws a figure with matplotlib.
pub struct FigureCall {
    pub function: Located<String>,
    pub interpreter: Option<String>,
    pub inputs: Vec<Located<usize>>,
}

/// An entry of `panels`, or the figure itself if it has none. `panel` repeats it for each value of an axis.
/// Its title and all its labels are in the renderer's markup.
#[derive(Clone, Default)]
pub struct Chart {
    pub title: Option<String>,
    pub panel: Vec<Located<Name>>,
    pub color: Option<Located<Name>>,
    /// x, y and z.
    pub axes: [ChartAxis; 3],
    /// The parts of the `where`s above the series. Each holds for the series that have its columns.
    pub filters: Vec<Located<Expression>>,
    pub series: Vec<Series>,
    pub marks: Vec<Mark>,
}

#[derive(Clone, Default)]
pub struct ChartAxis {
    pub label: Option<String>,
    pub limits: Option<[f64; 2]>,
    pub is_log: bool,
}

#[derive(Clone)]
pub struct Series {
    pub input: Located<usize>,
    /// Absent for a horizontal line.
    pub x: Option<Located<Name>>,
    /// Empty for a vertical line.
    pub y: Vec<Located<Name>>,
    pub z: Option<Located<Name>>,
    pub along: Option<Located<Name>>,
    pub filter: Option<Located<Expression>>,
    pub style: Option<Style>,
    /// Empty to leave it out of the legend.
    pub label: Option<String>,
    /// Where a fitted law is drawn, if not over its points.
    pub range: Option<[f64; 2]>,
    /// Of an image, in spins.
    pub width: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Points,
    Line,
    Steps,
    Band,
    Vline,
    Hline,
    Images,
}

/// The keys that any level may have.
#[derive(Clone, Default)]
struct Shared {
    input: Option<Located<usize>>,
    x: Option<Located<Name>>,
    y: Option<Vec<Located<Name>>>,
    z: Option<Located<Name>>,
    along: Option<Located<Name>>,
    style: Option<Style>,
    width: Option<usize>,
}

/// What has been read down to a figure or one of its `panels`.
#[derive(Clone, Default)]
struct Level<'a> {
    chart: Chart,
    shared: Shared,
    series: &'a [Node],
}

impl Figure {
    /// Those of a figure, of one of its `panels`, of a series, and of a mark.
    pub fn keys() -> [Vec<&'static str>; 4] {
        let chart = [&SHARED_KEYS[..], &CHART_KEYS].concat();
        [
            [&chart[..], &FIGURE_KEYS, &["call", "interpreter"]].concat(),
            chart,
            [&SHARED_KEYS[..], &SERIES_KEYS].concat(),
            MARK_KEYS.into(),
        ]
    }

    /// The words that a key takes, if it is a choice.
    pub fn choices(key: &str) -> Option<Vec<&'static str>> {
        match key {
            "style" => Some(STYLES.map(|(name, _)| name).into()),
            "scale" => Some(SCALES.map(|(name, _)| name).into()),
            "size" => Some(SIZES.map(|(name, _)| name).into()),
            "font" => Some(FONTS.map(|(name, _)| name).into()),
            "legend" => Some(LEGENDS.map(|(name, _)| name).into()),
            _ => None,
        }
    }

    pub(crate) fn read(field: &Field, stages: &[Name], problems: &mut Problems) -> Option<Figure> {
        let [figure_keys, ..] = Figure::keys();
        let before = problems.count();
        let is_called = field.node.get("call").is_some();
        let keys = if is_called { &CALL_KEYS[..] } else { &figure_keys };
        let mut section = Section::new(&field.node, &field.span, keys, problems);
        let columns = section.value("columns", &Type::count(1, 16.0)).and_then(|count| count.number());
        let mut figure = Figure {
            name: field.name,
            span: field.span.clone(),
            title: section.text("title"),
            caption: section.text("caption"),
            columns: columns.map(|count| count as usize),
            size: section.read("size", |node| Ok(Located { value: size(node)?, span: node.span.clone() })),
            font: section.read("font", |node| choice(node, "font", &FONTS)).unwrap_or_default(),
            font_size: section.read("font_size", font_size),
            legend: section.read("legend", |node| {
                Ok(Located {
                    value: choice(node, "place for the legend", &LEGENDS)?,
                    span: node.span.clone(),
                })
            }),
            charts: Vec::new(),
            call: None,
        };
        if is_called {
            figure.call = read_call(&mut section, stages);
        } else {
            figure.charts = read_charts(field, section, figure.title.is_some(), stages, before);
        }
        Some(figure).filter(|figure| figure.stages().next().is_some())
    }

    pub fn stages(&self) -> impl Iterator<Item = &Located<usize>> {
        let drawn = self.charts.iter().flat_map(|chart| &chart.series).map(|series| &series.input);
        drawn.chain(self.call.iter().flat_map(|call| &call.inputs))
    }

    pub(crate) fn stages_mut(&mut self) -> impl Iterator<Item = &mut Located<usize>> {
        let drawn =
            self.charts.iter_mut().flat_map(|chart| &mut chart.series).map(|series| &mut series.input);
        drawn.chain(self.call.iter_mut().flat_map(|call| &mut call.inputs))
    }
}

fn read_call(section: &mut Section, stages: &[Name]) -> Option<FigureCall> {
    section.require("input", "the stage, or a list of the stages, whose tables the function gets");
    let inputs = section.read("input", |node| match node.one_or_many() {
        [] => Err(node.span.problem("name a stage")),
        nodes => nodes.iter().map(|node| stage_index(node, stages)).collect(),
    });
    let function =
        section.read("call", |node| Ok(Located { value: node.text()?.to_owned(), span: node.span.clone() }));
    Some(FigureCall { interpreter: section.text("interpreter"), function: function?, inputs: inputs? })
}

/// `before` counts the problems from before this figure.
fn read_charts(
    field: &Field,
    mut section: Section,
    has_title: bool,
    stages: &[Name],
    before: usize,
) -> Vec<Chart> {
    let mut top = Level::default().below(&field.node, &mut section, stages);
    if let Some(interpreter) = section.node("interpreter") {
        section
            .problems
            .add(interpreter.span.problem("`interpreter` is for a figure with `call`; remove it"));
    }
    let panels = field.node.get("panels").map_or(&[][..], Node::one_or_many);
    if panels.is_empty() {
        // Over several panels the title is only in the report, which needs no font.
        if has_title && top.chart.panel.is_empty() {
            top.chart.title = section.read("title", label::read);
        }
        return vec![top.finish(&field.span, stages, before, section.problems)];
    }
    let [_, chart_keys, ..] = Figure::keys();
    let mut charts = Vec::new();
    for node in panels {
        let mut panel = Section::new(node, &node.span, &chart_keys, section.problems);
        let mut level = top.below(node, &mut panel, stages);
        level.chart.title = panel.read("title", label::read);
        charts.push(level.finish(&node.span, stages, before, section.problems));
    }
    charts
}

impl<'a> Level<'a> {
    fn below(&self, node: &'a Node, section: &mut Section, stages: &[Name]) -> Level<'a> {
        let mut chart = self.chart.clone();
        chart.panel = section.read("panel", names).unwrap_or(chart.panel);
        chart.color = section.read("color", section::name).or(chart.color);
        chart.filters.extend(section.read("where", section::expression).into_iter().flat_map(conjuncts));
        let scale = section.read("scale", |node| choice(node, "scale", &SCALES));
        for (index, (axis, letter)) in chart.axes.iter_mut().zip(["x", "y", "z"]).enumerate() {
            let key = format!("{letter}lim");
            axis.is_log = scale.map_or(axis.is_log, |scale| scale.get(index) == Some(&true));
            axis.label = section.read(&format!("{letter}label"), label::read).or(axis.label.take());
            axis.limits = section.read(&key, interval).or(axis.limits);
            if axis.is_log && axis.limits.is_some_and(|[low, _]| low <= 0.0) {
                let span = section.node(&key).map_or(section.span, |node| &node.span);
                section.problems.add(span.problem(format!("on a log axis, `{key}` must be above 0")));
            }
        }
        if let Some(marks) = section.node("marks") {
            chart.marks = read_marks(marks, section.problems);
        }
        let series = node.get("series").map_or(self.series, Node::one_or_many);
        Level { chart, shared: self.shared.below(section, stages), series }
    }

    /// What is missing is reported only if no key was wrong since `before`, as a mistyped one would explain it.
    fn finish(self, span: &Span, stages: &[Name], before: usize, problems: &mut Problems) -> Chart {
        let Level { mut chart, mut shared, series } = self;
        // An `input` that no series takes up is a series itself, under the others.
        let is_series = series.iter().all(|node| node.get("input").is_some())
            && (shared.input.is_some() || series.is_empty());
        let mut drafts = Vec::from_iter(is_series.then(|| shared.series(span)));
        for node in series {
            // Only the first series is the map.
            shared.z = shared.z.filter(|_| drafts.is_empty());
            let [_, _, keys, _] = Figure::keys();
            let mut section = Section::new(node, &node.span, &keys, problems);
            let draft = shared.below(&mut section, stages).series(&node.span);
            let filter = section.read("where", section::expression);
            let label = section.read("label", label::read);
            let range = section.read("range", interval);
            drafts.push(draft.map(|series| Series { filter, label, range, ..series }));
        }
        let is_explained = problems.count() > before;
        let kept = drafts.into_iter().filter(|draft| draft.is_ok() || !is_explained);
        chart.series = kept.filter_map(|draft| problems.keep(draft)).collect();
        if let Some(second) = chart.series.iter().filter_map(|series| series.z.as_ref()).nth(1) {
            problems
                .add(second.span.problem("a panel has room for one map; give each its entry of `panels`"));
        }
        if chart.marks.iter().any(|mark| is_off_log_axis(mark.place, &chart.axes)) {
            problems.add(span.problem("on a log axis, `marks` must be above 0"));
        }
        chart
    }
}

impl Shared {
    fn below(&self, section: &mut Section, stages: &[Name]) -> Shared {
        let above = self.clone();
        let width = section.value("width", &Type::count(1, 1e6)).and_then(|width| width.number());
        Shared {
            input: section.read("input", |node| stage_index(node, stages)).or(above.input),
            x: section.read("x", section::name).or(above.x),
            y: section.read("y", names).or(above.y),
            z: section.read("z", section::name).or(above.z),
            along: section.read("along", section::name).or(above.along),
            style: section.read("style", |node| choice(node, "style", &STYLES)).or(above.style),
            width: width.map(|width| width as usize).or(above.width),
        }
    }

    fn series(&self, span: &Span) -> Result<Series, Problem> {
        let Shared { input, x, y, z, along, style, width } = self.clone();
        let input =
            input.ok_or_else(|| span.problem("`input` is missing: the stage whose table is drawn"))?;
        let style = style.filter(|_| z.is_none());
        let has_x = style != Some(Style::Hline);
        let has_y = style != Some(Style::Vline);
        let x = x.filter(|_| has_x);
        let y = y.filter(|_| has_y).unwrap_or_default();
        if has_x && x.is_none() {
            return Err(span.problem("`x` is missing: the column along the horizontal axis"));
        } else if has_y && y.is_empty() {
            return Err(span.problem("`y` is missing: the column along the vertical axis"));
        } else if let (Some(_), Some(second)) = (&z, y.get(1)) {
            return Err(second.span.problem("a map has one `y`"));
        }
        Ok(Series { input, x, y, z, along, filter: None, style, label: None, range: None, width })
    }
}
