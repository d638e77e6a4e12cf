//! Whether two models behave alike, and the smallest transition system that behaves like one.
//!
//! Checking a refinement by hiding what it adds follows Oliveira and Dingel (2017). `docs/equivalence.md` states the rules.

mod alphabet;
mod comparison;
mod contraction;
mod difference;
mod game;
mod lists;
mod quotient;
pub(super) mod refine;
mod relation;
mod retrace;
mod search;
mod subject;
#[cfg(test)]
mod tests;
mod tries;
mod walker;
mod weak;
mod words;

pub use alphabet::Hiding;
pub use comparison::Comparison;
pub use difference::{Action, Difference, Kind, Move, Run};
pub use relation::{Equivalence, Relation, Side};
pub use subject::Subject;

use self::alphabet::Alphabet;
use self::quotient::{Input, Quotient};
use self::subject::Observed;
use self::walker::Walker;
use self::words::Subsets;
use crate::engine::{Options, SearchContext, Statistics, Stop};
use crate::input::InputError;
use crate::lts::{Lts, SILENT};

/// The transition system of one subject.
#[derive(Clone, Debug)]
pub struct Reduction {
    /// The system, or what cut the work short.
    pub system: Result<Lts, Stop>,
    /// The counts of the subject itself.
    pub statistics: Statistics,
    /// The actions that were hidden on request.
    pub hidden: Vec<String>,
}

/// Decides `relation`. An error if `hiding` names an action that neither subject has.
pub fn compare(
    subjects: [Subject; 2],
    relation: Relation,
    hiding: &Hiding,
    options: &Options,
) -> Result<Comparison, InputError> {
    let (context, mut comparison) = (SearchContext::new(options), Comparison::default());
    let alphabet = Alphabet::new(&subjects, hiding)?;
    let stop = comparison.decide(subjects, relation, &alphabet, &context).err();
    context.record_totals(&mut comparison.statistics[0]);
    comparison.statistics[1].timings = Default::default();
    Ok(Comparison { stop, hidden: alphabet.hidden, warnings: alphabet.warnings, ..comparison })
}

/// The quotient of what `subject` reaches under `equivalence`; for traces, the least deterministic system that has them.
/// With no equivalence, all its states. An error if `hiding` names an action that it does not have.
pub fn reduce(
    subject: Subject,
    equivalence: Option<Equivalence>,
    hiding: &Hiding,
    options: &Options,
) -> Result<Reduction, InputError> {
    let (context, mut statistics) = (SearchContext::new(options), Statistics::default());
    let alphabet = Alphabet::new(std::slice::from_ref(&subject), hiding)?;
    let observed = Observed::new(subject, &alphabet.shown[0], &context, &mut statistics);
    let system = observed.and_then(|Observed { graph, initial, origin, memory }| {
        drop((origin, memory));
        let Some(equivalence) = equivalence else { return Ok(Lts { graph, initial, names: alphabet.names.clone() }) };
        minimise(Input::given(graph, &context)?, initial, equivalence, &alphabet, &context)
    });
    context.record_totals(&mut statistics);
    Ok(Reduction { system, statistics, hidden: alphabet.hidden })
}

fn minimise(
    input: Input,
    initial: u32,
    equivalence: Equivalence,
    alphabet: &Alphabet,
    context: &SearchContext,
) -> Result<Lts, Stop> {
    let divergence = equivalence.divergence_label(alphabet);
    let mut quotient = equivalence.first_quotient(input, &[initial], divergence, context)?;
    if equivalence == Equivalence::Weak {
        quotient = quotient.weakened(&[initial], context)?;
    } else if equivalence.is_linear() {
        let words = Subsets::new(Walker::new(&quotient.graph, equivalence.skips_silent())).determinise(0, context)?;
        drop(quotient);
        quotient = Quotient::strong(Input::given(words, context)?, &[0], context)?;
    }
    let mut graph = quotient.graph;
    if let Some(divergence) = divergence {
        graph.rewrite(|label, target| (if label == divergence { SILENT } else { label }, target));
    }
    Ok(Lts { graph, initial: 0, names: alphabet.names.clone() })
}
