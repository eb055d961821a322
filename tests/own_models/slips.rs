//! Files and arrays that could be taken for another model than was meant.

use super::{assert_same, scripted};
use crate::project::Project;

const EXACT: &str = "stages.exact = { kind = 'exact', input = 'mine', T = [0, 1] }";

fn with_files(options: &str, files: &[(&str, &str)]) -> Project {
    let project = Project::new(&format!(
        "stages.mine = {{ kind = 'coupling-file', path = 'given', {options} }}\n{EXACT}"
    ));
    files.iter().for_each(|(name, text)| project.write(name, text));
    project
}

#[test]
fn a_header_says_which_column_holds_the_bonds() {
    let texts = [
        "i,j,J\n0,2,1\n1,3,2\n0,1,3",
        "J,i,j\n1,0,2\n2,1,3\n3,0,1",
        "K,i,j\n1,0,2\n2,1,3\n3,0,1",
        "J,s1,s2\n1,0,2\n2,1,3\n3,0,1",
        "col0,col1,col2\n0,2,1\n1,3,2\n0,1,3",
        "I,J,K\n0,2,1\n1,3,2\n0,1,3",
        "source,Weight,target\n0,1,2\n1,2,3\n0,3,1",
    ];
    let tables = texts.map(|text| {
        let project = with_files("format = 'edges'", &[("given", text)]);
        project.run(&[]).ok();
        project.table("exact")
    });
    tables.iter().for_each(|table| assert_same(table, &tables[0], &["energy", "q2_sigma"]));
}

#[test]
fn a_header_says_which_way_a_directed_bond_acts() {
    let exported = |text: &str| {
        let project = Project::new(
            "stages.mine = { kind = 'coupling-file', path = 'given', format = 'edges', directed = true }",
        );
        project.write("given", text);
        project.call(&["export", "p.toml", "mine", "--out", "arrays"]).ok();
        Vec::from_iter(project.files("arrays").into_values())
    };
    let wanted = exported("0,1,5\n1,2,7");
    for header in ["j,i,J", "col,row,value", "source,target,weight", "From,To,g", "pre_neuron,post_neuron,g"]
    {
        assert!(exported(&format!("{header}\n1,0,5\n2,1,7")) == wanted, "{header}");
    }
    assert!(exported("i,j,J\n1,0,5\n2,1,7") != wanted);
}

/// The bonds on spin 0 cancel its field, so it is free.
#[test]
fn a_field_of_single_precision_ties_with_the_bonds() {
    let [bond, field] = [0.1_f32, -0.3].map(f64::from);
    let edges = format!("0 1 {bond}\n0 2 {bond}\n0 3 {bond}");
    let fields = format!("{field}\n0.5\n0.5\n0.5");
    let project =
        with_files("format = 'edges', fields = 'fields'", &[("given", &edges), ("fields", &fields)]);
    project.run(&[]).ok();
    assert_eq!(project.table("exact")[0].number("m_sigma"), 0.75);
}

#[test]
fn a_triangular_matrix_is_pointed_out() {
    let project = with_files("layers = 1", &[("given", "0 0.5 0.5\n0 0 0.5\n0 0 0")]);
    project.edit("'exact', input", "'mc', input");
    project.call(&["run", "p.toml"]).exits(0, &["triangular"]);
}

#[test]
fn a_scripts_arrays_have_the_sizes_that_the_tables_show() {
    let boolean =
        "header = \"{'descr': '|b1', 'fortran_order': False, 'shape': (1, 4), }\".ljust(117) + '\\n'
open(outputs['archetypes'], 'wb').write(b'\\x93NUMPY\\1\\0v\\0' + header.encode() + bytes([0, 1, 1, 0]))";
    for (options, script, words) in [
        (
            "makes = 'dataset'\nparams = { N = 8, K = 2 }",
            "save('archetypes', [[1, -1]] * 8)",
            "the stage has N = 8",
        ),
        ("makes = 'coupling'\nparams.N = 3", "save('edges', [[0, 5, 1], [0, 1, 1]])", "has 3 spins"),
        ("makes = 'coupling'", "save('edges', [[1, 2, 1], [2, 3, 1]])", "no edge has spin 0"),
        ("makes = 'dataset'", boolean, "true and false"),
    ] {
        scripted("", options, script).run(&[]).exits(1, &[words]);
    }
}

#[test]
fn a_script_gets_the_field_of_its_input() {
    let copy = "import shutil\nfor name, path in request['inputs'].items(): shutil.copy(path, outputs[name])";
    for glass in ["N = 6", "N = 6, bonds = 'uniform'", "graph = 'square', side = 3"] {
        let stages = format!(
            "stages.glass = {{ kind = 'spin-glass', {glass}, h = 0.5 }}\n{EXACT}\n{}",
            EXACT.replace("stages.exact", "stages.direct").replace("mine", "glass")
        );
        let project = scripted(&stages, "input = 'glass'\nmakes = 'coupling'", copy);
        project.run(&[]).ok();
        for (copied, direct) in project.table("exact").iter().zip(project.table("direct")) {
            assert!((copied.number("energy") - direct.number("energy")).abs() < 1e-9, "{glass}");
        }
    }
}

#[test]
fn samples_that_are_all_the_same_are_named() {
    let is_named = |options: &str, script: &str| {
        let project = scripted("", &format!("samples = 3\n{options}"), script);
        project.run(&[]).ok().stdout.contains("copies of one another")
    };
    let patterns = "save('archetypes', [[random.choice([-1, 1]) for _ in range(40)]])";
    for (options, script) in [("makes = 'dataset'", patterns), ("", "print('y'); print(random.random())")] {
        assert!(!is_named(options, script), "{script}");
        assert!(is_named(options, &format!("random.seed(request['seed'])\n{script}")), "{script}");
    }
    assert!(!is_named("", "print('recalled'); print(1)"));
}

#[test]
fn a_script_s_edges_may_have_a_header() {
    let exported = |text: &str| {
        let script = format!("open(outputs['directed_edges'], 'w').write('{text}')");
        let project = scripted("", "makes = 'coupling'", &script);
        project.call(&["export", "p.toml", "mine", "--out", "arrays"]).ok();
        project.files("arrays")
    };
    assert!(exported("source,target,weight\\n0,1,5\\n0,2,7") == exported("1,0,5\\n2,0,7"));
}
