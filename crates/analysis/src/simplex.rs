//! Nelder and Mead's method, for costs that are not smooth.

/// Starts from a simplex with these edges, and again from its result until that stops improving.
pub fn minimise(cost: &dyn Fn(&[f64]) -> f64, guess: &[f64], edges: &[f64]) -> (Vec<f64>, f64) {
    let mut best = (guess.to_vec(), cost(guess));
    for _ in 0..6 {
        let found = descend(cost, &best.0, edges);
        let gain = best.1 - found.1;
        best = found;
        if gain.is_nan() || gain <= 1e-4 * best.1 {
            break;
        }
    }
    best
}

fn descend(cost: &dyn Fn(&[f64]) -> f64, start: &[f64], edges: &[f64]) -> (Vec<f64>, f64) {
    let count = start.len();
    let vertex = |point: Vec<f64>| {
        let cost = cost(&point);
        (point, if cost.is_nan() { f64::INFINITY } else { cost })
    };
    let corner = |moved: usize| {
        vertex((0..count).map(|index| start[index] + f64::from(index == moved) * edges[index]).collect())
    };
    let mut simplex: Vec<_> = (0..=count).rev().map(corner).collect();
    let between = |from: &[f64], to: &[f64], share: f64| {
        vertex(from.iter().zip(to).map(|(from, to)| from + share * (to - from)).collect())
    };
    for _ in 0..2000 {
        simplex.sort_by(|a, b| a.1.total_cmp(&b.1));
        let is_close = |(point, _): &(Vec<f64>, f64)| {
            (0..count).all(|index| (point[index] - simplex[0].0[index]).abs() < 1e-5 * edges[index])
        };
        if simplex.iter().all(is_close) {
            break;
        }
        let centre: Vec<_> = (0..count)
            .map(|index| simplex[..count].iter().map(|(point, _)| point[index]).sum::<f64>() / count as f64)
            .collect();
        let (worst, worst_cost) = simplex[count].clone();
        let reflected = between(&centre, &worst, -1.0);
        if reflected.1 < simplex[0].1 {
            simplex[count] =
                std::cmp::min_by(reflected, between(&centre, &worst, -2.0), |a, b| a.1.total_cmp(&b.1));
        } else if reflected.1 < simplex[count - 1].1 {
            simplex[count] = reflected;
        } else {
            let contracted = between(&centre, &worst, if reflected.1 < worst_cost { -0.5 } else { 0.5 });
            if contracted.1 < worst_cost.min(reflected.1) {
                simplex[count] = contracted;
            } else {
                simplex = simplex.iter().map(|(point, _)| between(&simplex[0].0, point, 0.5)).collect();
            }
        }
    }
    simplex.into_iter().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
}
