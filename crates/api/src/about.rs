use std::sync::LazyLock;
use std::time::SystemTime;

use hebbflow_model::Layer;

use crate::{Name, Param, intern};

/// What a kind takes from its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reads {
    /// It has no input.
    Nothing,
    /// The parameters of a model of one of these sorts, or of any if none is listed, and no sample of it.
    Parameters(&'static [&'static str]),
    /// Each sample of a model of one of these sorts, or of any if none is listed.
    Model(&'static [&'static str]),
    /// Groups of rows of a table.
    Rows,
}

/// Everything about a kind that does not depend on a cell.
#[derive(Clone, Debug)]
pub struct About {
    pub name: Name,
    pub summary: &'static str,
    pub reads: Reads,
    /// The sort of model that it builds for other stages, if any.
    pub makes: Option<&'static str>,
    pub params: Vec<Param>,
    /// For the reference: each column or family of columns, and what it holds. A name that ends in `_sigma` stands for
    /// its like in every layer.
    pub columns: &'static [(&'static str, &'static str)],
    /// Always `code!()`.
    pub code: Code,
}

impl About {
    /// Every column that the reference documents, with what it holds.
    pub fn documented_columns(&self) -> Vec<(Name, &'static str)> {
        let mut columns = Vec::new();
        for &(names, doc) in self.columns {
            for name in names.split(", ") {
                match name.strip_suffix("_sigma") {
                    Some(stem) => {
                        columns.extend(Layer::NAMES.map(|layer| (intern(&format!("{stem}_{layer}")), doc)))
                    }
                    None => columns.push((name, doc)),
                }
            }
        }
        columns
    }

    /// Whether its settings name some of its columns, which it documents in brackets, as in `(its own)`.
    pub fn has_unlisted_columns(&self) -> bool {
        self.columns.iter().any(|(names, _)| names.starts_with('('))
    }

    /// What follows "reads a".
    pub fn sorts_in_words(sorts: &[&str]) -> String {
        if sorts.is_empty() { "model".to_owned() } else { sorts.join(" or a ") }
    }
}

/// The hash of each piece of source that a kind can reach, by name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Code(pub Vec<(&'static str, &'static str)>);

impl Code {
    /// Picks one of `all`, which the build script wrote as `place|part=hash,…;`. `function` names one that is defined
    /// in the kind's `about`, and tells the kinds of one module apart. The place `*` covers the whole package.
    #[doc(hidden)]
    pub fn at(all: &'static str, module: &str, function: &str) -> Code {
        let own_type =
            function.strip_prefix(&format!("<{module}::")).and_then(|rest| rest.split([' ', '<']).next());
        let parts_at =
            |place: &str| all.split(';').find_map(|entry| entry.strip_prefix(place)?.strip_prefix('|'));
        let parts = parts_at(module)
            .or_else(|| parts_at(&format!("{module} {}", own_type?)))
            .or_else(|| parts_at("*"))
            .expect("the build script always writes the place `*`");
        Code(parts.split(',').filter_map(|part| part.split_once('=')).collect())
    }

    /// For a kind in an example or a test, which the build script does not read: the hash of the running program.
    #[doc(hidden)]
    pub fn of_program() -> Code {
        static HASH: LazyLock<String> =
            LazyLock::new(|| match std::env::current_exe().and_then(std::fs::read) {
                Ok(program) => blake3::hash(&program).to_string(),
                // Then no earlier result is trusted.
                Err(_) => format!("{:?}", SystemTime::now()),
            });
        Code(vec![("program", &HASH)])
    }
}

/// The fingerprint of all the code that a kind's cached values can depend on. It belongs in the kind's `about`, and
/// the crate's build script must call `hebbflow_fingerprint::of_modules`.
#[macro_export]
macro_rules! code {
    () => {{
        fn here() {}
        let all = env!(
            "HEBBFLOW_FINGERPRINTS",
            "call hebbflow_fingerprint::of_modules() from build.rs; if you do, mend what its warning names"
        );
        let crates_read = option_env!("HEBBFLOW_CRATES").unwrap_or_default();
        if !cfg!(test) && crates_read.split(',').any(|name| name == env!("CARGO_CRATE_NAME")) {
            $crate::Code::at(all, module_path!(), ::std::any::type_name_of_val(&here))
        } else {
            $crate::Code::of_program()
        }
    }};
}
