//! A last look for a trace, once a limit has stopped the search of machines that exchange messages.
//!
//! Under a strict order of priority among the machines, few interleavings are left and long runs come within reach.
//! Each is a run of the model, and ends only where the model's does. Finding nothing proves nothing.

use indexmap::IndexMap;

use crate::analysis::reachability::{ReachabilityPlan, ReachabilitySearch};
use crate::analysis::{Outcome, Verdict};
use crate::engine::{Pause, SearchContext, Stop};
use crate::model::{ClaimKind, Model};
use crate::property::{Property, Question};

/// The states after which a scout gives up.
const RANGE: u64 = 100_000;

/// Whether one run can settle `property`.
fn has_witness(property: &Property) -> bool {
    matches!(
        property.question,
        Question::Invariant(_) | Question::Reach(_) | Question::Builtin(ClaimKind::DeadlockFree | ClaimKind::Never(_))
    )
}

/// The positions of each actor's steps.
fn by_actor(model: &Model) -> Vec<Vec<usize>> {
    let mut groups = IndexMap::<&str, Vec<usize>, rustc_hash::FxBuildHasher>::default();
    model.steps().enumerate().for_each(|(at, step)| groups.entry(&model.rule(step.rule).actor).or_default().push(at));
    groups.into_values().collect()
}

/// Settles those of the open `properties` for which a run turns up, with the actors in order and then in reverse.
pub(super) fn scout(model: &Model, properties: &[&Property], context: &SearchContext, outcome: &mut Outcome) {
    let is_at_limit = matches!(outcome.stop, Some(Stop::MaxStates(_) | Stop::MemoryBudget(_)));
    if !is_at_limit || model.rules().iter().all(|rule| rule.exchanges.is_empty()) {
        return;
    }
    for is_reversed in [false, true] {
        let is_open = |at: &usize| outcome.answers[*at].verdict == Verdict::Incomplete && has_witness(properties[*at]);
        let open: Vec<_> = (0..properties.len()).filter(is_open).collect();
        let left: Vec<_> = open.iter().map(|&at| properties[at]).collect();
        let Ok(mut agenda) = ReachabilityPlan::new(model, &left) else { return };
        let mut groups = by_actor(agenda.system.model());
        if left.is_empty() || groups.len() < 2 {
            return;
        } else if is_reversed {
            groups.reverse();
        }
        agenda.system.set_persistent_sets(groups);
        let (Ok(mut inquest), mut found) = (ReachabilitySearch::new(agenda, context), Outcome::open(&left)) else {
            return;
        };
        inquest.run(&mut found, |so_far| {
            (so_far.statistics.states < RANGE).then_some(Pause { states: RANGE, ..Pause::NEVER })
        });
        inquest.add_traces(&mut found);
        for (at, answer) in open.into_iter().zip(found.answers).filter(|(_, answer)| answer.trace.is_some()) {
            outcome.answers[at] = answer;
        }
    }
}
