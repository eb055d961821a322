//! What the stages below make of a cell that failed or is null.

use crate::project::Project;

/// It fails at T = 3 and L = 2 in the first sample. L says how many rows it gives.
const SCAN: &str = "def f(T, L, sample=0):\n\
                    \x20   assert (T, L, sample) != (3, 2, 0)\n\
                    \x20   return {'t': list(range(L)), 'y': [T * T + t + sample for t in range(L)]}";

fn scanned(rest: &str) -> Project {
    let project = Project::new(&format!(
        "[stages.scan]\nkind = 'python'\ncall = 'mine.py:f'\nparams = {{ T = [1, 2, 3, 4], L = [2, 3] }}\naxes = ['t']\n{rest}"
    ));
    project.write("mine.py", SCAN);
    project.run(&[]).exits(1, &["AssertionError"]);
    project
}

fn column(project: &Project, stage: &str, name: &str) -> Vec<String> {
    project.table(stage).iter().map(|row| row.text(name).to_owned()).collect()
}

#[test]
fn a_failed_cell_spoils_the_means_at_every_place_that_it_would_have_had() {
    let project = scanned(
        "[stages.mean]\nkind = 'derive'\ninput = 'scan'\nwhere = 't < 2'\nover = 'T'\ncolumns.y = 'mean(y)'\n\
         [stages.rest]\nkind = 'derive'\ninput = 'scan'\nwhere = 't == 1 and not is_null(y)'\nover = 'T'\ncolumns.y = 'mean(y)'",
    );
    assert_eq!(column(&project, "mean", "L"), ["2", "2", "3", "3"]);
    assert_eq!(column(&project, "mean", "y"), ["", "", "7.5", "8.5"]);
    assert_eq!(column(&project, "rest", "y"), ["8", "8.5"]);
}

#[test]
fn a_filter_on_results_does_not_take_a_failure_for_a_refusal() {
    let project = scanned(
        "samples = 3\n\
         [stages.twice]\nkind = 'derive'\ninput = 'scan'\nwhere = 't == 0'\ncolumns.z = '2 * y'\n\
         [stages.kept]\nkind = 'derive'\ninput = 'twice'\nwhere = 'T == 3 and z > 0'\ncolumns.z = 'z'\n\
         [stages.last]\nkind = 'derive'\ninput = 'twice'\nwhere = 'z < 15'\nover = 'T'\ncolumns.last = 'max(T)'",
    );
    assert_eq!(column(&project, "kept", "z"), ["", "20"]);
    let each = ["show", "p.toml", "kept", "--samples", "--format", "csv"];
    project.call(&each).exits(1, &["0,,,failed: it reads a cell that failed", "3,2,0,1,20,,"]);
    assert_eq!(column(&project, "last", "last"), ["", "2"]);
}

#[test]
fn cases_say_that_a_row_failed_and_their_script_may_give_any_column() {
    let project = scanned(
        "[stages.below]\nkind = 'python'\ncall = 'mine.py:f'\naxes = ['t']\nparams.L = 1\n\
         cases = { from = 'scan', where = 'L == 2 and t == 0 and y > 2', columns = ['T'] }\n\
         [stages.mean]\nkind = 'derive'\ninput = 'below'\nover = 'T'\ncolumns.y = 'mean(y)'",
    );
    assert_eq!(column(&project, "below", "T"), ["2", "4"]);
    assert_eq!(column(&project, "mean", "y"), [""]);
    project.run(&[]).exits(1, &["1 of the 3 rows of `scan` are null, and make no case"]);
}

#[test]
fn places_that_one_neighbour_has_alone_are_not_borrowed() {
    let project = Project::new(
        "[stages.scan]\nkind = 'python'\ncall = 'mine.py:f'\nparams.a = [1, 2, 3, 4]\naxes = ['t']",
    );
    project.write(
        "mine.py",
        "def f(a):\n    t = {1: [1, 2, 3], 2: [10, 20], 4: [10, 20]}[a]\n    return {'t': t, 'y': t}",
    );
    project.run(&[]).exits(1, &["KeyError"]);
    assert_eq!(column(&project, "scan", "t"), ["1", "2", "3", "10", "20", "10", "20", "10", "20"]);
    assert!(column(&project, "scan", "status").iter().all(|status| !status.contains('\n')));
}

#[test]
fn a_system_that_does_not_exist_spoils_the_mean_at_each_sweep() {
    let project = Project::ran(
        "[stages]\n\
         data = { kind = 'dataset', layers = 1, N = 20, K = 6, samples = 2 }\n\
         machine = { kind = 'boltzmann', input = 'data', K2 = 3, epsilon = 1 }\n\
         chain = { kind = 'mc', input = 'machine', T = [1e-4, 90, 100], burn_in = 0, sweeps = 4, every = 2 }\n\
         mean = { kind = 'derive', input = 'chain', over = 'T', columns = { e = 'mean(energy)' } }",
    );
    assert_eq!(column(&project, "chain", "energy").iter().filter(|value| value.is_empty()).count(), 3);
    assert_eq!(column(&project, "mean", "sweep"), ["0", "2", "4"]);
    assert_eq!(column(&project, "mean", "e"), ["", "", ""]);
}
