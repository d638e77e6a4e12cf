//! Which search answers which property.

use std::borrow::Cow;

use super::fairness::FairnessGroups;
use super::ltl::{self, NeverClaim};
use super::{Answer, CheckOptions, Outcome, ctl, reachability, reduction, vacuity};
use crate::engine::SearchContext;
use crate::model::{ClaimKind, Model};
use crate::property::{Formula, Property, Question};

/// One search serves all that ask what can be reached, one all of CTL, and one each of LTL.
/// Realizability is left open, since it is a question of containment.
pub(super) fn decide(model: &Model, properties: &[Property], check: CheckOptions, context: &SearchContext) -> Outcome {
    let open_answers = || properties.iter().map(Answer::open).collect();
    let simplest: Vec<_> = properties.iter().map(simplest_form).collect();
    let (mut shared, mut branching, mut linear) = (Vec::new(), Vec::new(), Vec::new());
    for (at, property) in simplest.iter().enumerate() {
        match &property.question {
            Question::Ctl(formula) => branching.push((at, formula)),
            Question::Ltl(formula) => {
                match context.check_limits().and_then(|()| NeverClaim::from_formula(model, formula, &property.name)) {
                    Ok(claim) => linear.push((at, claim)),
                    Err(stop) => return Outcome { stop: Some(stop), answers: open_answers(), ..Outcome::default() },
                }
            }
            Question::Builtin(ClaimKind::NoAcceptedRun(automaton)) => {
                linear.push((at, NeverClaim::from_automaton(automaton)))
            }
            Question::Builtin(ClaimKind::Realizable) => {}
            _ => shared.push((at, &**property)),
        }
    }
    let (positions, shared): (Vec<_>, Vec<_>) = shared.into_iter().unzip();
    let mut outcome = Outcome::default();
    if !shared.is_empty() || properties.is_empty() {
        let decide = if check.no_reduction || shared.is_empty() { reachability::decide } else { reduction::decide };
        outcome = decide(model, &shared, context);
    }
    let counts = |outcome: &Outcome| (outcome.statistics.states, outcome.statistics.transitions);
    let shared_counts = counts(&outcome);
    let mut answered = std::mem::replace(&mut outcome.answers, open_answers()).into_iter();
    positions.into_iter().zip(&mut answered).for_each(|(at, answer)| outcome.answers[at] = answer);
    outcome.answers.extend(answered);
    if shared.len() < properties.len() {
        let groups = FairnessGroups::new(model, check.fairness.unwrap_or(model.default_fairness()));
        if !branching.is_empty() {
            ctl::decide(model, &branching, &groups, check.outermost_only, context, &mut outcome);
        }
        linear.into_iter().for_each(|(at, claim)| ltl::decide(model, claim, &groups, context, at, &mut outcome));
    }
    // A warning is advice, so a limit that ends its search changes no answer.
    let _ = vacuity::warn(model, properties, context, &mut outcome);
    outcome.statistics.complete &= outcome.stop.is_none();
    // The counts are those of the largest search, and only the shared one is ever reduced.
    outcome.reduced &= counts(&outcome) == shared_counts;
    outcome
}

/// `property` as an invariant or a reachability question, if it is no more than that.
pub(super) fn simplest_form(property: &Property) -> Cow<'_, Property> {
    let question = match &property.question {
        // While a deadlock repeats no event is true, which a search of the states alone does not see.
        Question::Ltl(formula) if !formula.has_event() => invariant(formula, true).map(Question::Invariant),
        Question::Ctl(formula) => reachability_form(formula),
        Question::Ocl(constraint) => constraint.expansion().and_then(reachability_form),
        _ => None,
    };
    question.map_or(Cow::Borrowed(property), |question| Cow::Owned(Property { name: property.name.clone(), question }))
}

fn reachability_form(formula: &Formula) -> Option<Question> {
    let reach = || invariant(formula, false).map(|condition| Question::Reach(!condition));
    invariant(formula, true).map(Question::Invariant).or_else(reach)
}

/// The condition that is true in every reachable state exactly when `formula` is `truth`.
fn invariant(formula: &Formula, truth: bool) -> Option<Formula> {
    match (formula, truth) {
        (Formula::Not(inner), _) => invariant(inner, !truth),
        (Formula::AllPaths(path), true) | (Formula::SomePath(path), false) => invariant(path, truth),
        (Formula::And(operands), true) | (Formula::Or(operands), false) => {
            operands.iter().map(|operand| invariant(operand, truth)).collect::<Option<_>>().map(Formula::And)
        }
        (Formula::Always(inner), true) | (Formula::Eventually(inner), false) if inner.is_propositional() => {
            Some(if truth { (**inner).clone() } else { !(**inner).clone() })
        }
        (Formula::Always(inner), true) | (Formula::Eventually(inner), false) => invariant(inner, truth),
        _ => None,
    }
}
