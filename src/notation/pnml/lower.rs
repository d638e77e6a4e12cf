//! Turns a net into a model: a variable for each place and a rule for each transition.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::narrator::{NetNarrator, OPTION_TO_COMPLETE, PROPER_COMPLETION, SAFE};
use super::net::{Connection, Marking, Net, Transition};
use super::priority::Priority;
use super::soundness::{FinalMarkings, find_final_markings};
use crate::model::{Claim, ClaimKind, Expr, Meaning, Model, ModelBuilder, Rule, RuleId, Subject, VarId};

/// The most conjuncts that priorities add to all guards together.
const MAX_PRIORITY_TERMS: usize = 4_000_000;

/// The model of `net`, or else a predicate that says which limit the net exceeds.
pub fn lower(net: Net) -> Result<Model, String> {
    let mut builder = ModelBuilder::new(&net.name);
    let places: Vec<_> =
        net.places.iter().map(|place| builder.variable(&place.name, 0..=i32::MAX, place.tokens)).collect();
    let numbered = net.transitions.iter().zip(0..);
    let mut rules: Vec<_> = numbered.map(|(transition, group)| rule(&net, &places, transition, group)).collect();
    let final_markings = find_final_markings(&net);
    let mut deadlock_free = Claim::deadlock_free(final_markings.markings.is_empty());
    if final_markings.is_implied {
        // As in the Model Checking Contest, only a final marking that the file states is no deadlock.
        deadlock_free.kind = ClaimKind::Never(!Expr::any(rules.iter().map(Rule::enabled)));
    }
    builder.claim(deadlock_free);
    add_priority_guards(&net, &mut rules)?;
    let rules: Vec<_> = rules.into_iter().map(|rule| builder.rule(rule)).collect();
    add_names(&net, &places, &rules, &mut builder);
    add_claims(&net, &places, &rules, &final_markings, &mut builder);
    builder.declare_unbounded_counters();
    if is_monotone(&net) {
        builder.monotone();
    }
    builder.narrator(NetNarrator { places: net.places, final_markings: final_markings.markings });
    builder.build().map_err(|error| format!("is too large: {error}"))
}

/// Disables each of `rules`, one for each transition of `net`, while one with a greater priority is enabled.
fn add_priority_guards(net: &Net, rules: &mut [Rule]) -> Result<(), String> {
    let mut rules_by_priority = BTreeMap::<Priority, Vec<_>>::new();
    for (transition, rule) in net.transitions.iter().zip(rules) {
        rules_by_priority.entry(transition.priority).or_default().push(rule);
    }
    let mut higher_disabled = Vec::new();
    let mut higher_term_count = 0;
    let mut total_term_count = 0usize;
    for level in rules_by_priority.into_values().rev() {
        total_term_count = total_term_count.saturating_add(level.len().saturating_mul(higher_term_count));
        if total_term_count > MAX_PRIORITY_TERMS {
            return Err(format!("has priorities that add more than {MAX_PRIORITY_TERMS} terms to its guards"));
        }
        let higher_count = higher_disabled.len();
        for rule in level {
            higher_term_count += 1 + rule.guard.len();
            higher_disabled.push(!rule.enabled());
            rule.guard.extend_from_slice(&higher_disabled[..higher_count]);
        }
    }
    Ok(())
}

fn rule(net: &Net, places: &[VarId], transition: &Transition, group: u32) -> Rule {
    let mut rule = Rule { element: transition.id.clone(), fairness_group: Some(group), ..Rule::new(&transition.name) };
    rule.actions = transition.is_silent.then(Vec::new);
    for (&position, &Connection { takes, gives, reads, inhibited_from, resets }) in &transition.connections {
        let (place, needed, change) = (places[position], takes.max(reads), gives - takes);
        rule.guard.extend((needed > 0).then(|| place.get().at_least(needed)));
        rule.guard.extend(inhibited_from.map(|limit| place.get().below(limit)));
        match net.places[position].capacity {
            Some(capacity) if resets && gives > capacity => rule.guard.push(false.into()),
            Some(capacity) if !resets && change > 0 => rule.guard.push(place.get().at_most(capacity - change)),
            _ => {}
        }
        rule.effect.extend(if resets { Some(place.set(gives)) } else { (change != 0).then(|| place.increase(change)) });
    }
    rule
}

/// An id always means its own element. Transitions of one name are one event.
fn add_names(net: &Net, places: &[VarId], rules: &[RuleId], builder: &mut ModelBuilder) {
    let place_ids = net.places.iter().map(|place| &place.id);
    let ids: FxHashSet<_> = place_ids.chain(net.transitions.iter().map(|transition| &transition.id)).collect();
    for (place, variable) in net.places.iter().zip(places) {
        builder.name(&place.id, Meaning::Value(variable.get()));
        if !ids.contains(&place.name) {
            builder.name(&place.name, Meaning::Value(variable.get()));
        }
    }
    let mut events = BTreeMap::<_, Vec<_>>::new();
    for (transition, &rule) in net.transitions.iter().zip(rules) {
        builder.name(&transition.id, Meaning::Event(vec![rule]));
        if !ids.contains(&transition.name) {
            events.entry(&transition.name).or_default().push(rule);
        }
    }
    events.into_iter().for_each(|(name, rules)| builder.name(name, Meaning::Event(rules)));
}

fn add_claims(
    net: &Net,
    places: &[VarId],
    rules: &[RuleId],
    final_markings: &FinalMarkings,
    builder: &mut ModelBuilder,
) {
    let subject = |(transition, &rule): (&Transition, &RuleId)| Subject {
        name: format!("\"{}\"", transition.name),
        element: transition.id.clone(),
        rules: vec![rule],
    };
    let subjects: Vec<_> = net.transitions.iter().zip(rules).map(subject).collect();
    let markings = &final_markings.markings;
    let mut add_claim = |name: &str, by_default, kind| builder.claim(Claim { name: name.into(), by_default, kind });
    let is_final = Expr::any(markings.iter().map(|marking| equals_marking(places, marking)));
    add_claim(SAFE, false, ClaimKind::Never(Expr::any(places.iter().map(|place| place.get().above(1)))));
    if !markings.is_empty() {
        // Every marking covers the empty one, so that signals no completion.
        let is_covered =
            markings.iter().filter(|marking| !marking.is_empty()).map(|marking| covers_marking(places, marking));
        add_claim(OPTION_TO_COMPLETE, true, ClaimKind::CanAlwaysFinish);
        add_claim(PROPER_COMPLETION, true, ClaimKind::Never(Expr::any(is_covered).and(!is_final.clone())));
    }
    add_claim("quasi-live", !markings.is_empty(), ClaimKind::EachCanOccur(subjects.clone()));
    add_claim("live", false, ClaimKind::EachStaysPossible(subjects));
    builder.final_when(is_final);
}

fn equals_marking(places: &[VarId], marking: &Marking) -> Expr {
    let get_tokens = |index| marking.get(&index).copied().unwrap_or(0);
    Expr::all(places.iter().enumerate().map(|(index, place)| place.get().equals(get_tokens(index))))
}

fn covers_marking(places: &[VarId], marking: &Marking) -> Expr {
    Expr::all(marking.iter().map(|(&index, &tokens)| places[index].get().at_least(tokens)))
}

/// Whether more tokens never disable a transition or change what it does.
fn is_monotone(net: &Net) -> bool {
    let mut connections = net.transitions.iter().flat_map(|transition| transition.connections.values());
    net.places.iter().all(|place| place.capacity.is_none())
        && net.transitions.is_sorted_by(|first, second| first.priority == second.priority)
        && connections.all(|connection| connection.inhibited_from.is_none() && !connection.resets)
}
