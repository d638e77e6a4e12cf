//! From paths that an engine found to replayed traces, and from those to findings.

use super::{Answer, Outcome, Verdict};
use crate::engine::{Goal, Search, Stop};
use crate::model::{Evidence, Fault, Finding, Model, State, Step, Trace};

/// The property that a fault in a model violates.
pub const NO_RUNTIME_ERRORS: &str = "no-runtime-errors";

/// Replays `steps` on the interpreter.
pub(super) fn replay(model: &Model, steps: Vec<Step>, loop_start: Option<usize>) -> Result<Trace, Stop> {
    Trace::replay(model, steps, loop_start).map_err(|error| Stop::Internal(error.to_string()))
}

/// A shortest trace to `goal` on `model`, which the searched model is or extends; and the searched model's last state.
pub(super) fn find_trace(model: &Model, search: &mut Search, goal: Goal) -> Result<(Trace, State), Stop> {
    let path = search.find_path(goal)?;
    let trace = replay(model, search.get_steps(&path), None)?;
    if !path.end.starts_with(trace.last_state()) {
        return Err(Stop::Internal("the replayed trace does not end in the state that the engine found".into()));
    }
    Ok((trace, path.end))
}

/// The notation's finding for the claim `name`, or else the sentence from `fallback`.
pub(super) fn explain_evidence(
    model: &Model,
    name: &str,
    evidence: Evidence,
    fallback: impl FnOnce() -> String,
) -> Finding {
    model.narrator().and_then(|narrator| narrator.explain(name, evidence)).unwrap_or_else(|| Finding::says(fallback()))
}

/// Records why a search ended early. A fault becomes a violated property with a trace, once.
pub(super) fn record_stop(model: &Model, search: &mut Search, stop: Stop, outcome: &mut Outcome) {
    outcome.stop.get_or_insert(stop);
    let is_new = outcome.answers.iter().all(|answer| answer.name != NO_RUNTIME_ERRORS);
    let Some(site) = search.fault().filter(|_| is_new).cloned() else { return };
    let finding = describe_fault(model, site.step, &site.fault);
    let trace = find_trace(model, search, Goal::State(&site.state, site.depth));
    let trace = trace
        .map_err(|stop| outcome.warnings.push(format_missing_trace(NO_RUNTIME_ERRORS, &stop)))
        .ok()
        .map(|(trace, _)| trace);
    outcome.answers.push(Answer {
        name: NO_RUNTIME_ERRORS.into(),
        builtin: true,
        verdict: Verdict::Violated,
        finding,
        trace,
    });
}

/// The finding for a `fault` in the next `step`, or with `None`, in a condition.
pub(super) fn describe_fault(model: &Model, step: Option<Step>, fault: &Fault) -> Finding {
    match step {
        Some(step) => Finding {
            sentences: vec![format!("The next step, \"{}\", fails: {fault}.", model.label(step))],
            elements: vec![model.rule(step.rule).element.clone()],
        },
        None => Finding::says(format!("A condition cannot be evaluated in the last state: {fault}.")),
    }
}

/// The warning for a verdict that is valid although its trace could not be rebuilt.
pub(super) fn format_missing_trace(name: &str, stop: &Stop) -> String {
    format!("There is no trace for {name}, because {stop}.")
}
