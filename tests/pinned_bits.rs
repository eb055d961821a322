//! Digests of a few results, so that no compiler, processor or edit can change their bits unnoticed.
//!
//! A digest that has to change means that users' results move too, and needs a line in the changelog.

use hebbflow_store::Key;

use crate::project::Project;

const PIPELINE: &str = r#"
[stages]
pairs = { kind = "dataset", N = 150, N_bar = 90, K = 6, M = 21, r = 0.4, samples = 3 }
bam = { kind = "coupling", input = "pairs", rule = ["storage", "supervised", "unsupervised"] }
recall = { kind = "mc", input = "bam", T = [0, 0.5], update = ["sequential", "shuffled", "parallel"], cue = 0.6, sweeps = 30 }
step = { kind = "one-step", input = "bam" }

single = { kind = "dataset", layers = 1, N = 14, K = 4, samples = 2 }
hopfield = { kind = "coupling", input = "single", rule = "storage", dreaming = [0, 2] }
enumerated = { kind = "exact", input = "hopfield", T = 0.7 }
machine = { kind = "boltzmann", input = "single", K2 = 2, epsilon = 0.2, z0 = 0.1 }
hidden = { kind = "mc", input = "machine", T = 0.8, sweeps = 30 }

glass = { kind = "spin-glass", N = 70, spins = ["ising", "gaussian"], samples = 2 }
ladder = { kind = "mc", input = "glass", T = [0.6, 0.8, 1.1], update = "tempering", replicas = 2, burn_in = 10, sweeps = 40 }

crowd = { kind = "dataset", layers = 1, N = 40, K = 200, samples = 2 }
triples = { kind = "dense", input = "crowd", order = 3 }
crowded = { kind = "mc", input = "triples", T = 0.3, sweeps = 30 }
lattice = { kind = "spin-glass", graph = "cubic", side = 6, bonds = ["bimodal", "gaussian"], samples = 2 }
cooled = { kind = "mc", input = "lattice", ramp = { T = "2 - t/40" }, update = ["sequential", "random"], times = [10, 50] }

infinite = { kind = "dataset", alpha = 0.05, M = 30, r = [0.3, 0.4, 0.5, 0.6] }
learnt = { kind = "coupling", input = "infinite", rule = "unsupervised" }
theory = { kind = "rs", input = "learnt", T = 0.3 }
law = { kind = "fit", input = "theory", x = "r", y = "q_sigma", model = "power-law" }
"#;

/// A stage, some of its columns, and the digest of their values in every sample.
const PINNED: [(&str, &[&str], &str); 9] = [
    ("recall", &["m_sigma", "n_tau", "energy"], "273d639f9a8f7d39"),
    ("step", &["m_sigma", "m_tau"], "4ecba8c179032f4e"),
    ("enumerated", &["free_energy", "q4_sigma"], "3b3d02d126f6e840"),
    ("hidden", &["m_sigma", "energy"], "9a7f931f77c61e48"),
    ("ladder", &["q2_sigma", "energy", "swap_rate"], "6f7c18c60dcd118d"),
    ("crowded", &["m_sigma", "energy"], "295ae98f0c191b7a"),
    ("cooled", &["m_sigma", "energy"], "3d18b78c504d2d9a"),
    ("theory", &["m_sigma", "free_energy"], "bc159c99a1eb4e07"),
    ("law", &["exponent"], "59a6c41a41b327a7"),
];

#[test]
fn results_have_the_bits_that_they_always_had() {
    let project = Project::ran(PIPELINE);
    let digest = |(stage, columns, _): (&'static str, &[&str], &str)| {
        let rows = project.samples(stage);
        let values = rows.iter().flat_map(|row| columns.iter().map(|column| row.number(column)));
        let bytes: Vec<_> = values.flat_map(f64::to_le_bytes).collect();
        format!("{stage} {:.16}", Key::of_bytes(&bytes).to_string())
    };
    assert_eq!(PINNED.map(digest), PINNED.map(|(stage, _, digest)| format!("{stage} {digest}")));
}
