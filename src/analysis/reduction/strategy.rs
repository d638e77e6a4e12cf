//! When to reduce. A full search goes first, since it settles small models with exact counts and shortest traces.

use super::choice::preferred_groups;
use super::scout::scout;
use crate::analysis::reachability::{ReachabilityPlan, ReachabilitySearch};
use crate::analysis::{Answer, Outcome, Verdict};
use crate::engine::{Pause, SearchContext, Statistics, Stop};
use crate::model::Model;
use crate::property::Property;

/// The states of a full search after which a reduced one takes over.
const FIRST_LOOK: u64 = 20_000;
/// The states to which the full search then goes on, for shorter traces or for what a cutoff or fault left open.
const SECOND_LOOK: u64 = 1_000_000;
/// Both are divided by one more for each this many variables.
const WIDE_STATE: usize = 512;
/// A full search also stops before a level that is expected to be this many times its limit.
const OVERSHOOT: u64 = 4;

/// Decides `properties`, none of them temporal, by a reduced search if the full one is large.
pub(in crate::analysis) fn decide(model: &Model, properties: &[&Property], context: &SearchContext) -> Outcome {
    let mut outcome = search(model, properties, context);
    scout(model, properties, context, &mut outcome);
    outcome
}

fn search(model: &Model, properties: &[&Property], context: &SearchContext) -> Outcome {
    let width = 1 + (model.variables().len() / WIDE_STATE) as u64;
    let mut outcome = Outcome::open(properties);
    let mut full =
        match ReachabilityPlan::new(model, properties).and_then(|agenda| ReachabilitySearch::new(agenda, context)) {
            Ok(full) => full,
            Err(stop) => return Outcome { stop: Some(stop), ..outcome },
        };
    let has_ended = full.run(&mut outcome, |so_far| next_pause(&so_far.statistics, FIRST_LOOK / width));
    if has_ended && !matches!(outcome.stop, Some(Stop::MaxStates(_) | Stop::MemoryBudget(_))) {
        return outcome;
    }
    let open: Vec<_> = (0..properties.len()).filter(|&at| is_open(&outcome.answers[at])).collect();
    let left: Vec<_> = open.iter().map(|&at| properties[at]).collect();
    let Some(agenda) = reduced_agenda(model, &left) else {
        if !has_ended {
            full.run(&mut outcome, |_| Some(Pause::NEVER));
        }
        return outcome;
    };
    let full = (!has_ended).then_some(full);
    let reduced = ReachabilitySearch::decide(Ok(agenda), &left, context);
    let mut is_full_enough = false;
    if let Some(mut full) = full {
        let met_trouble = matches!(reduced.stop, Some(Stop::Unbounded { .. } | Stop::Fault(_)));
        let can_improve = |answer: &Answer| answer.trace.is_some() || (met_trouble && is_open(answer));
        let wanted: Vec<_> = open.iter().zip(&reduced.answers).filter(|(_, it)| can_improve(it)).collect();
        full.run(&mut outcome, |so_far| {
            let is_wanted = wanted.iter().any(|&(&at, _)| is_open(&so_far.answers[at]));
            next_pause(&so_far.statistics, SECOND_LOOK / width).filter(|_| is_wanted)
        });
        full.add_traces(&mut outcome);
        is_full_enough = outcome.statistics.complete;
    }
    if is_full_enough && outcome.stop.is_none() {
        return outcome;
    }
    (outcome.statistics.timings, outcome.statistics.peak_bytes) =
        (context.timings(), outcome.statistics.peak_bytes.max(reduced.statistics.peak_bytes));
    merge(outcome, properties.len(), &open, reduced)
}

/// `None` if no step can be preferred.
pub(super) fn reduced_agenda<'a>(model: &'a Model, properties: &[&'a Property]) -> Option<ReachabilityPlan<'a>> {
    let mut agenda = ReachabilityPlan::new(model, properties).ok()?;
    let groups = preferred_groups(agenda.system.model(), agenda.state_probes());
    (!groups.is_empty()).then(|| {
        agenda.system.set_persistent_sets(groups);
        agenda
    })
}

fn is_open(answer: &Answer) -> bool {
    answer.verdict == Verdict::Incomplete
}

/// Where a search with these counts pauses next, or `None` if it has reached `limit` or is about to leap past it.
fn next_pause(so_far: &Statistics, limit: u64) -> Option<Pause> {
    let expected = match so_far.levels[..] {
        [.., earlier, last] => last.saturating_mul(last) / earlier,
        _ => 0,
    };
    let states = (2 * so_far.states).max(64).min(limit);
    (so_far.states < limit && expected < OVERSHOOT * limit).then_some(Pause { states, ..Pause::NEVER })
}

/// The `full` search's answers to the `asked` properties, with the `reduced` one's where those at `open` say more.
fn merge(mut full: Outcome, asked: usize, open: &[usize], reduced: Outcome) -> Outcome {
    let mut answers = reduced.answers.into_iter();
    for (&at, answer) in open.iter().zip(&mut answers) {
        if is_open(&full.answers[at]) || (full.answers[at].trace.is_none() && answer.trace.is_some()) {
            full.answers[at] = answer;
        }
    }
    // A fault adds an answer of its own. The full search's has the shorter trace.
    if full.answers.len() == asked {
        full.answers.extend(answers);
        let is_needed = |stop: &Stop| matches!(stop, Stop::Fault(_)) || full.answers.iter().any(is_open);
        full.stop = reduced.stop.filter(is_needed);
    }
    full.warnings.extend(reduced.warnings);
    let Statistics { timings, peak_bytes, .. } = full.statistics;
    Outcome { statistics: Statistics { timings, peak_bytes, ..reduced.statistics }, reduced: true, ..full }
}
