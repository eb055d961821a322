//! What a reader of a figure would not see to be missing.

use hebbflow_pipeline::Style;

use super::chart::Content;
use super::curves::Curve;

/// A remark for each kind of omission in a chart.
pub fn of(content: &Content) -> Vec<String> {
    let mut remarks = Vec::new();
    let measured = || content.curves().map(|(_, curve)| curve).filter(|curve| has_errors(curve));
    for (along, name) in ["x", "y"].into_iter().enumerate() {
        if !content.chart.axes[along].is_log {
            continue;
        }
        let values =
            |curve: &Curve| Vec::from_iter(curve.points.iter().map(|point| [point.x, point.y][along]));
        // A line that falls to 0 is seen to end, unless nothing is left of it.
        let misleads = |curve: &&Curve| has_errors(curve) || !values(curve).iter().any(|&value| value > 0.0);
        let curves = content.curves().map(|(_, curve)| curve).filter(misleads);
        let lost = curves.flat_map(values).filter(|&value| value <= 0.0).count();
        if lost > 0 {
            remarks.push(format!(
                "its log axis has no place for {lost} point(s) with {name} ≤ 0; change `scale`, or leave them out with `where`"
            ));
        }
    }
    let errors =
        || measured().flat_map(|curve| &curve.points).filter(|it| it.y.is_finite()).map(|it| it.y_error);
    let unknown = errors().filter(|error| error.is_nan()).count();
    if unknown > 0 && errors().any(|error| error > 0.0) {
        remarks.push(format!(
            "{unknown} point(s) have an unknown error, and so look exact beside those with error bars; use more samples"
        ));
    }
    remarks
}

fn has_errors(curve: &Curve) -> bool {
    matches!(curve.style, Style::Points | Style::Band)
}
