//! Couplings and patterns from users' files and scripts.

mod files;
mod mistakes;
mod patterns;
mod reruns;
mod scripts;
mod slips;

use crate::made_up::Noise;
use crate::project::{Project, Row};

type Matrix = Vec<Vec<f64>>;

fn random(rows: usize, columns: usize, seed: u64) -> Matrix {
    let mut noise = Noise::new(seed);
    (0..rows).map(|_| (0..columns).map(|_| 0.4 * noise.normal()).collect()).collect()
}

fn symmetric(size: usize, seed: u64) -> Matrix {
    let any = random(size, size, seed);
    (0..size).map(|i| (0..size).map(|k| any[i.min(k)][i.max(k)]).collect()).collect()
}

fn text(rows: &[Vec<f64>]) -> String {
    let line = |row: &Vec<f64>| Vec::from_iter(row.iter().map(|entry| format!("{entry:?}"))).join(" ") + "\n";
    rows.iter().map(line).collect()
}

/// Rows of i, j, J for the entries that are `wanted`.
fn edges(matrix: &Matrix, first: usize, wanted: impl Fn(usize, usize) -> bool) -> String {
    let mut lines = "i,j,J\n".to_owned();
    for (i, row) in matrix.iter().enumerate() {
        for (k, entry) in row.iter().enumerate().filter(|&(k, _)| wanted(i, k)) {
            lines += &format!("{},{},{entry:?}\n", first + i, first + k);
        }
    }
    lines
}

/// Both have rows, and agree in every digit of these columns.
#[track_caller]
fn assert_same(a: &[Row], b: &[Row], columns: &[&str]) {
    let picked = |rows: &[Row]| -> Vec<String> {
        rows.iter().flat_map(|row| columns.iter().map(|column| row.text(column).to_owned())).collect()
    };
    assert!(!a.is_empty());
    assert_eq!(picked(a), picked(b));
}

/// What the scripts begin with. They write text, and so need no NumPy.
const PRELUDE: &str = "import json, random, sys
from array import array
request = json.load(sys.stdin)
params, outputs = request['params'], request.get('outputs')
random.seed(1000 * request['seed'] + request['sample'])
def load(name, size):
    entries = array('b', open(request['inputs'][name], 'rb').read()[-params['K'] * size:])
    return [entries[first:first + size] for first in range(0, len(entries), size)]
def save(name, rows):
    with open(outputs[name], 'w') as file:
        file.writelines(' '.join(map(repr, row)) + '\\n' for row in rows)
";

const HEBB: &str = "N = params['N']
X = load('archetypes', N)
save('couplings', [[sum(x[i] * x[k] / N for x in X) for k in range(N)] for i in range(N)])
";

/// The stage `mine` runs the script.
fn scripted(stages: &str, options: &str, script: &str) -> Project {
    let project = Project::new(&format!(
        "{stages}\n[stages.mine]\nkind = 'command'\nrun = ['python3', 'mine.py']\n{options}"
    ));
    write_script(&project, script);
    project
}

fn write_script(project: &Project, script: &str) {
    project.write("mine.py", format!("{PRELUDE}{script}"));
}
