//! Questions answered by searching: counts, reachability, soundness, LTL and CTL.

mod abstraction;
pub mod containment;
mod ctl;
pub mod equivalence;
mod events;
mod evidence;
mod fairness;
mod ltl;
mod ocl;
mod outcome;
mod progress;
mod reachability;
mod recovery;
mod reduction;
mod routing;
pub(crate) mod safety;
mod spelling;
mod symmetry;
mod temporal;
mod terminal_cycle;
mod vacuity;

pub use evidence::NO_RUNTIME_ERRORS;
pub use outcome::{Answer, Outcome, Verdict};

use std::time::Instant;

use crate::engine::{Options, SearchContext};
use crate::model::{Fairness, Model};
use crate::property::Property;

/// What a check assumes and may skip.
#[derive(Clone, Copy, Debug, Default)]
pub struct CheckOptions {
    /// Which endless runs count. By default, the model decides.
    pub fairness: Option<Fairness>,
    /// Visit every interleaving, also where fewer would give the same verdicts.
    pub no_reduction: bool,
    /// End the trace of a CTL formula once it has shown the outermost temporal operator.
    pub outermost_only: bool,
}

/// Visits every reachable state of `model`.
pub fn explore(model: &Model, options: &Options) -> Outcome {
    check(model, &[], CheckOptions::default(), options)
}

/// Decides `properties` for `model`.
pub fn check(model: &Model, properties: &[Property], check: CheckOptions, options: &Options) -> Outcome {
    let start = Instant::now();
    ocl::decide(model, properties, check, &|model, properties, check| {
        let timeout = options.timeout.map(|timeout| timeout.saturating_sub(start.elapsed()));
        let options = &Options { timeout, ..options.clone() };
        match model.symmetry() {
            Some(symmetry) => symmetry::decide(model, symmetry, properties, check, options),
            None => {
                let context = SearchContext::new(options);
                let mut outcome = abstraction::decide(model, properties, check, &context);
                containment::decide_realizability(model, properties, &context, &mut outcome);
                outcome.statistics.counters = context.counters();
                outcome
            }
        }
    })
}
