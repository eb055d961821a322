use crate::{Name, Param};

/// What a kind takes from its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reads {
    /// It has no input.
    Nothing,
    /// The parameters of a model of one of these sorts, and no sample of it.
    Parameters(&'static [&'static str]),
    /// Each sample of a model of one of these sorts.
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
    /// For the reference: each column or family of columns, and what it holds.
    pub columns: &'static [(&'static str, &'static str)],
    /// Always `code!()`.
    pub code: Code,
}

/// The hash of each piece of source that a kind can reach, by name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Code(pub Vec<(&'static str, &'static str)>);

impl Code {
    #[doc(hidden)]
    pub fn of_module(all: &'static str, module_path: &str) -> Code {
        let of =
            |module: &str| all.split(';').find_map(|entry| entry.strip_prefix(module)?.strip_prefix(':'));
        let parts = module_path.split("::").nth(1).and_then(of).or_else(|| of("lib")).or_else(|| of("main"));
        Code(parts.unwrap_or_default().split(',').filter_map(|part| part.split_once('=')).collect())
    }
}

/// The fingerprint of the calling module and all that it can reach. The crate's build script must call
/// `hebbflow_fingerprint::of_modules`.
#[macro_export]
macro_rules! code {
    () => {
        $crate::Code::of_module(
            env!("HEBBFLOW_FINGERPRINTS", "call hebbflow_fingerprint::of_modules() from build.rs"),
            module_path!(),
        )
    };
}
