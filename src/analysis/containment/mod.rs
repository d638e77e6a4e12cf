//! Whether a detailed model keeps the behaviour of a high-level one, and if not, what to change.
//!
//! The questions are those of Muram, *Supporting Automated Containment Checking of Software Behavioural Models* (2017).
//! `docs/containment.md` states the rules.

mod alphabet;
mod automaton;
mod constraints;
mod control_flow;
mod names;
mod parts;
mod patterns;
mod realizability;
mod result;
mod runs;
mod structure;
#[cfg(test)]
mod tests;

pub use names::NameMap;
pub use patterns::Layering;
pub(super) use realizability::decide as decide_realizability;
pub use result::{Change, Check, Comparison, Fault, Kind, Level, ReworkedElement};

use rustc_hash::FxHashSet;

use self::alphabet::{Alphabet, Pair};
use super::{CheckOptions, Verdict, routing};
use crate::engine::{Options, SearchContext, Stop};
use crate::model::outline::Form;
use crate::model::{Abstraction, Claim, Model};
use crate::property::Property;

/// How two models are compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// By all their runs.
    #[default]
    Runs,
    /// By temporal constraints between neighbouring elements.
    Ltl,
    /// By the paths and cycles that are drawn, with no search.
    Graph,
}

/// What a comparison assumes.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    /// How to compare.
    pub method: Method,
    /// The names that differ between the models.
    pub map: NameMap,
    /// Whether a layer may be skipped. By default, only if the high-level model skips one.
    pub layering: Option<Layering>,
    /// Whether repeating an element that the high-level model has passed is a fault. Only [`Method::Runs`] checks it.
    pub forbids_rework: bool,
}

/// Compares `low` with `high`. Both must be diagrams.
pub fn contain(high: &Model, low: &Model, terms: &Terms, options: &Options) -> Comparison {
    let (Some(above), Some(below)) = (high.outline(), low.outline()) else {
        let refusal = "has no named activities or messages; only diagrams can be compared for containment";
        return Comparison { stop: Some(Stop::Unavailable(refusal.into())), ..Comparison::default() };
    };
    let (context, alphabet) = (SearchContext::new(options), Alphabet::new(above, below));
    let is_by_lifeline = above.form == Form::Interaction && terms.method != Method::Graph;
    let is_low_by_lifeline = is_by_lifeline && below.form == Form::Interaction && {
        let counterparts = patterns::counterparts(above, below, &terms.map);
        FxHashSet::from_iter(counterparts.values()).len() == counterparts.len()
    };
    let [high, low] = [(high, is_by_lifeline), (low, is_low_by_lifeline)]
        .map(|(model, is_by_lifeline)| if is_by_lifeline { select_lifeline_model(model, &context) } else { model });
    let pair =
        Pair { allows_rework: !terms.forbids_rework, ..Pair::new(&alphabet, (high, above), (low, below), &terms.map) };
    let mut comparison = match terms.method {
        Method::Runs => runs::compare(&pair, options, &context),
        Method::Ltl => constraints::compare(&pair, &context),
        Method::Graph => structure::compare(&pair),
    };
    comparison.warnings.extend(pair.warnings());
    comparison.checks.extend(patterns::check(above, below, terms, &mut comparison.warnings));
    if above.form == Form::Choreography && terms.method != Method::Graph {
        comparison.checks.push(realizability::advice(high, options, &context, &mut comparison.warnings));
    }
    comparison.statistics.timings = context.timings();
    comparison
}

/// The smallest model in which each single lifeline of the interaction `model` has all its runs. That is its
/// abstraction, which limits the lead in loops, unless a deadlock there may hold back a lifeline that could go on.
fn select_lifeline_model<'m>(model: &'m Model, context: &SearchContext) -> &'m Model {
    let is_deadlock_free = |limited_model: &&Model| {
        let property = Property::from(&Claim::deadlock_free(true));
        routing::decide(limited_model, &[property], CheckOptions::default(), context).verdict() == Verdict::Holds
    };
    let keeps_runs =
        |abstraction: &&Abstraction| abstraction.preserved_claims.iter().any(|name| name == Abstraction::LIFELINE_RUNS);
    model
        .abstraction()
        .filter(keeps_runs)
        .map(|abstraction| &abstraction.model)
        .filter(is_deadlock_free)
        .unwrap_or(model)
}

/// Which of the `low` behaviours each of the `high` ones is compared with: the one that has most of its names.
pub fn pairs(high: &[Model], low: &[Model], map: &NameMap) -> Vec<(usize, usize)> {
    let best = |(at, model): (usize, &Model)| {
        let merit = |other: usize| {
            let (above, below) = (model.outline()?, low[other].outline()?);
            let alphabet = Alphabet::new(above, below);
            let shared = Pair::new(&alphabet, (model, above), (&low[other], below), map).shared();
            Some((shared, above.form == below.form, model.name() == low[other].name(), other == at))
        };
        let candidates = (0..low.len()).rev();
        Some((at, if low.len() == 1 { 0 } else { candidates.max_by_key(|&other| merit(other))? }))
    };
    high.iter().enumerate().filter_map(best).collect()
}
