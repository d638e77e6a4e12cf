//! The text on a transition: `trigger [guard] / effect`.

use super::code::{Guard, Term};
use super::syntax::{actions, after, bracketed, enclosed, find_outside, listed};
use super::{Transition, Trigger};
use crate::notation::uml::interaction::stem;
use crate::wording::single_spaced;

/// The transition that `text` describes, without its id and ends. Line ends separate the effect's statements.
pub fn transition(text: &str) -> Transition {
    let slash = find_outside(text, &['/']);
    let (head, mut effect) = slash.map_or((text, ""), |slash| (&text[..slash], text[slash + 1..].trim()));
    let (events, mut guard) = head.split_at(find_outside(head, &['[']).unwrap_or(head.len()));
    // Some put the guard last. An index, as in `a[0]`, follows a name directly.
    if let Some((before, _)) = effect.rsplit_once('[').filter(|_| guard.is_empty() && effect.ends_with(']'))
        && (before.is_empty() || before.ends_with([' ', '\n', ')']))
    {
        (effect, guard) = effect.split_at(before.len());
    }
    let guard = enclosed(guard, '[', ']').filter(|(_, rest)| rest.is_empty()).map_or(guard, |(inner, _)| inner);
    let events = single_spaced(events);
    let (triggers, guard) = match Guard::parse(&events) {
        Guard::Else => (Vec::new(), Guard::Else),
        _ => (triggers(&events), Guard::parse(guard)),
    };
    let (caption, parameters) = (single_spaced(text), parameters(&events));
    Transition { caption, triggers, parameters, guard, effect: actions(effect), ..Transition::default() }
}

/// The names in the brackets of triggers such as `order(item, count : int)`.
pub fn parameters(text: &str) -> Vec<(String, usize, String)> {
    let mut all = Vec::new();
    for written in listed(text) {
        let Trigger::Signal(signal) = trigger(written) else { continue };
        for (position, parameter) in bracketed(written).into_iter().enumerate() {
            if let Term::Name(name) = Term::parse(parameter.split(':').next().unwrap_or_default()) {
                all.push((signal.clone(), position, name));
            }
        }
    }
    all
}

/// The triggers in a list with commas.
pub fn triggers(text: &str) -> Vec<Trigger> {
    listed(text).into_iter().filter(|written| !written.is_empty()).map(trigger).collect()
}

fn trigger(text: &str) -> Trigger {
    let has_argument = |word: &str| after(text, word).filter(|rest| !rest.is_empty());
    if ["after", "at", "every"].into_iter().any(|word| has_argument(word).is_some()) {
        Trigger::Time(text.into())
    } else if let Some(condition) = has_argument("when") {
        Trigger::parse_change(condition)
    } else if find_outside(text, &['=', '<', '>', '!']).is_some() || text.starts_with('(') {
        Trigger::parse_change(text)
    } else if text == "all" {
        Trigger::Any
    } else {
        Trigger::Signal(stem(text).into())
    }
}
