//! Which column of a list of edges holds i, which j, and which J.

const WEIGHTS: [&str; 8] = ["weight", "w", "coupling", "bond", "strength", "value", "jij", "j_ij"];
/// How the names of i and j may end after a common stem, as in `site_i` and `site_j`.
const ENDINGS: [[&str; 2]; 9] = [
    ["i", "j"],
    ["i", "k"],
    ["row", "col"],
    ["row", "column"],
    ["u", "v"],
    ["a", "b"],
    ["x", "y"],
    ["1", "2"],
    ["0", "1"],
];
/// The spin that feels a bond, and the one that makes it.
const ENDS_OF_ARROWS: [[&str; 2]; 4] =
    [["target", "source"], ["to", "from"], ["post", "pre"], ["dst", "src"]];

/// The places of i, j and J. What the names do not say goes by that order.
pub fn columns(names: &[String], is_directed: bool) -> [usize; 3] {
    let lowered = Vec::from_iter(names.iter().map(|name| name.to_lowercase()));
    // A capital J is an index only beside a capital I.
    let capital_j =
        names.iter().position(|name| name == "J").filter(|_| names.iter().all(|name| name != "I"));
    let weight = lowered.iter().rposition(|name| WEIGHTS.contains(&name.as_str())).or(capital_j);
    let others = || (0..names.len()).filter(|&column| Some(column) != weight);
    let is_numbered =
        others().filter(|&column| names[column].ends_with(|last: char| last.is_ascii_digit())).count() == 3;
    let by_ending = ENDINGS.iter().filter(|_| !is_numbered).find_map(|[of_i, of_j]| {
        others().find_map(|i| {
            let stem = lowered[i].strip_suffix(of_i)?;
            Some([i, others().find(|&j| lowered[j].strip_suffix(of_j) == Some(stem))?])
        })
    });
    let with_word = |word: &str| {
        others().find(|&column| {
            lowered[column].split(|letter: char| !letter.is_alphabetic()).any(|own| own == word)
        })
    };
    let arrow = ENDS_OF_ARROWS.iter().find_map(|[of_i, of_j]| Some([with_word(of_i)?, with_word(of_j)?]));
    // A bond that acts both ways has no source, so between two layers the first end is σ's.
    let arrow =
        arrow.filter(|[i, j]| i != j).map(|[i, j]| if is_directed { [i, j] } else { [i.min(j), i.max(j)] });
    let [i, j] = by_ending.or(arrow).unwrap_or(match weight {
        Some(0) => [1, 2],
        Some(1) => [0, 2],
        _ => [0, 1],
    });
    [i, j, 3 - i - j]
}
