//! Houdayer and Hartmann's measure of a collapse.

use super::curves::{Curve, Curves, Exponents, Point};

/// Straight lines would cut the corners of a coarse size, and blame the collapse for it.
const NODES: usize = 4;

#[derive(Clone, Copy)]
struct Estimate {
    value: f64,
    variance: f64,
}

struct Node {
    x: f64,
    y: Estimate,
}

/// S = mean of (y − Y)²/(dy² + dY²) over the scaled points in the window, which is near 1 for a collapse within
/// errors. Y is the weighted mean of the other sizes' curves there. NaN if no points overlap.
pub fn quality(curves: &Curves, exponents: Exponents) -> f64 {
    let scaled: Vec<_> = curves.all.iter().map(|curve| nodes(curve, exponents)).collect();
    let mut misses = Vec::new();
    for (index, own) in scaled.iter().enumerate() {
        for Node { x, y } in own.iter().filter(|node| curves.is_in_window(node.x)) {
            let others = scaled.iter().enumerate().filter(|(other, _)| *other != index);
            if let Some(master) = weighted_mean(others.filter_map(|(_, other)| interpolate(other, *x))) {
                let miss = y.value - master.value;
                misses.push(miss * miss / (y.variance + master.variance));
            }
        }
    }
    misses.iter().sum::<f64>() / misses.len() as f64
}

/// A curve's scaled points. Those at one x become their weighted mean.
fn nodes(curve: &Curve, exponents: Exponents) -> Vec<Node> {
    let scaling = curve.scaling(exponents);
    let lift = libm::exp(exponents[2] * curve.log_size);
    let lifted = |point: &Point| Estimate {
        value: lift * point.y,
        variance: (lift * point.error) * (lift * point.error),
    };
    let merged =
        |same: &[Point]| Some(Node { x: scaling(same[0].x), y: weighted_mean(same.iter().map(lifted))? });
    curve.points.chunk_by(|a, b| a.x == b.x).filter_map(merged).collect()
}

fn weighted_mean(estimates: impl Iterator<Item = Estimate>) -> Option<Estimate> {
    let mut sum = 0.0;
    let mut weight = 0.0;
    for estimate in estimates {
        sum += estimate.value / estimate.variance;
        weight += 1.0 / estimate.variance;
    }
    (weight > 0.0).then(|| Estimate { value: sum / weight, variance: 1.0 / weight })
}

/// The cubic through the nodes around x. `None` outside them.
fn interpolate(nodes: &[Node], x: f64) -> Option<Estimate> {
    let after =
        Some(nodes.partition_point(|node| node.x <= x)).filter(|after| (1..nodes.len()).contains(after))?;
    let count = NODES.min(nodes.len());
    let near = &nodes[after.saturating_sub(NODES / 2).min(nodes.len() - count)..][..count];
    let mut sum = Estimate { value: 0.0, variance: 0.0 };
    for node in near {
        let others = near.iter().filter(|other| other.x != node.x);
        let share: f64 = others.map(|other| (x - other.x) / (node.x - other.x)).product();
        sum.value += share * node.y.value;
        sum.variance += share * share * node.y.variance;
    }
    Some(sum)
}
