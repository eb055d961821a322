//! The names of a row's values, in their order.

use std::fmt;
use std::sync::OnceLock;

use crate::{Name, same_name};

/// So many names can follow one heading. Any others would take long to find.
const MOST_BRANCHES: usize = 256;

/// A million cells repeat the same few, so like the names themselves each is made once and never freed. They form
/// a tree, in which a row finds its own a name at a time.
pub(crate) struct Heading {
    /// Without the last name.
    shorter: Option<&'static Heading>,
    last: Name,
    /// Listed once they are asked for, which most headings on the way to a row's never are.
    names: OnceLock<Vec<Name>>,
    /// The first of those that have one name more.
    longer: OnceLock<&'static Heading>,
    /// The next of those that differ only in the last name.
    sibling: OnceLock<&'static Heading>,
}

impl Heading {
    const fn new(shorter: Option<&'static Heading>, last: Name) -> Heading {
        Heading { shorter, last, names: OnceLock::new(), longer: OnceLock::new(), sibling: OnceLock::new() }
    }

    #[inline]
    pub fn empty() -> &'static Heading {
        static EMPTY: Heading = Heading::new(None, "");
        &EMPTY
    }

    /// With one name more, unless too many others have been added to it.
    #[inline]
    pub fn and(&'static self, name: Name) -> Option<&'static Heading> {
        let mut branch = &self.longer;
        for _ in 0..MOST_BRANCHES {
            let longer = *branch.get_or_init(|| Box::leak(Box::new(Heading::new(Some(self), name))));
            if same_name(longer.last, name) {
                return Some(longer);
            }
            branch = &longer.sibling;
        }
        None
    }

    #[inline]
    pub fn names(&self) -> &[Name] {
        self.names.get_or_init(|| {
            let mut names = Vec::new();
            let mut heading = self;
            while let Some(shorter) = heading.shorter {
                names.push(heading.last);
                heading = shorter;
            }
            names.reverse();
            names
        })
    }
}

impl fmt::Debug for Heading {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.names().fmt(formatter)
    }
}
