//! Thermal averages of small systems, by visiting every state. One layer may be summed analytically.

mod correlations;
mod cursor;
mod factored;
mod in_field;
mod overlaps;
mod pairwise;
mod pass;
mod route;
mod summed;

pub use self::in_field::ExternalField;
pub use self::pairwise::PairwiseWalk;
use self::pass::Pass;
use self::route::Route;
pub use self::route::enumeration_seconds;
use crate::observables::Reference;
use crate::{Observable, Subject};

/// Values of observables. `q4` is missing for a layer that could only be summed.
pub type Exact = Vec<(Observable, f64)>;

/// The error says why there are no states to enumerate, or that `must_stop` said so.
pub fn enumerate(
    subject: Subject,
    temperature: f64,
    field: Option<&ExternalField>,
    target: usize,
    must_stop: &dyn Fn() -> bool,
) -> Result<Exact, String> {
    enumeration_seconds(subject.description)?;
    let references = &Reference::of_pattern(subject, target);
    let pass =
        |summed, measures_summed| Pass { subject, references, temperature, field, summed, measures_summed };
    match Route::of(subject.description) {
        Route::Whole => pass(None, false).run(must_stop),
        Route::Summing(summed) => pass(Some(summed), true).run(must_stop),
        Route::Twice { summed, then } => {
            let mut exact = pass(Some(summed), false).run(must_stop)?;
            let mut second = pass(then, false).run(must_stop)?;
            second
                .retain(|(observable, _)| matches!(observable, Observable::Of(layer, _) if *layer == summed));
            exact.append(&mut second);
            Ok(exact)
        }
    }
}
