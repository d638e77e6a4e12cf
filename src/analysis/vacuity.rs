//! Warns of properties that hold only because nothing ever calls on them.

use super::events::Events;
use super::temporal::merge_statistics;
use super::temporal::sentences::{self, Span};
use super::{Outcome, Verdict};
use crate::encode::{Probe, System};
use crate::engine::{Pause, Search, SearchContext, SearchRequirements, Stop};
use crate::model::Model;
use crate::property::{Formula, Property, Question, abridged};

/// Looks for the triggers of the temporal `properties` that hold, all in one search.
pub(super) fn warn(
    model: &Model,
    properties: &[Property],
    context: &SearchContext,
    outcome: &mut Outcome,
) -> Result<(), Stop> {
    let mut triggers = Vec::new();
    for (property, answer) in properties.iter().zip(&outcome.answers) {
        if let (Question::Ltl(formula) | Question::Ctl(formula), Verdict::Holds) = (&property.question, answer.verdict)
        {
            collect(formula, true, &mut |trigger, is_sole| triggers.push((&property.name, trigger, is_sole)));
        }
    }
    if triggers.is_empty() {
        return Ok(());
    }
    let events = Events::new(model, triggers.iter().map(|&(_, trigger, _)| trigger))?;
    let probe = |trigger| Probe::Condition(events.condition(trigger).expect("a trigger is propositional"));
    let system = System::new(events.model.clone(), triggers.iter().map(|&(_, trigger, _)| probe(trigger)).collect());
    let mut search = Search::new(system, SearchRequirements::default(), context)?;
    while !search.is_finished() && search.probe_results().probes.contains(&None) {
        search.advance(Pause::NEVER)?;
    }
    merge_statistics(&mut outcome.statistics, search.statistics());
    for (&(name, trigger, is_sole), sighted) in triggers.iter().zip(&search.probe_results().probes) {
        if sighted.is_none() && search.truncation_cause().is_none() {
            let subject = if is_sole { "The property" } else { "A part of the property" };
            let cause = sentences::format_clause(trigger, false, Span::Globally);
            outcome.warnings.push(format!("{subject} `{}` holds only because {cause}.", abridged(name)));
        }
    }
    Ok(())
}

/// Calls `found` on the `p` of each conjunct `G (p -> q)` or `AG (p -> q)`, and says whether that is all of `formula`.
fn collect<'f>(formula: &'f Formula, is_sole: bool, found: &mut impl FnMut(&'f Formula, bool)) {
    match formula {
        Formula::And(conjuncts) => conjuncts.iter().for_each(|conjunct| collect(conjunct, false, found)),
        Formula::AllPaths(path) => collect(path, is_sole, found),
        Formula::Always(body) => {
            let cases = if let Formula::And(conjuncts) = &**body { conjuncts } else { std::slice::from_ref(&**body) };
            for case in cases {
                // An event's absence can become true only once a deadlock repeats, where this search does not look.
                if let Formula::Or(operands) = case
                    && let [Formula::Not(trigger), _, ..] = &operands[..]
                    && trigger.is_propositional()
                    && !trigger.contains(&|part| matches!(part, Formula::Not(inner) if inner.has_event()))
                {
                    found(trigger, is_sole && cases.len() == 1);
                }
            }
        }
        _ => {}
    }
}
