//! Transition labels in the style of CCS, as Charmy writes them: `?m` receives and `!m` sends.

use std::collections::BTreeSet;

use super::code::{Action, Term};
use super::routes::conditions;
use super::syntax::{actions, find_outside};
use super::{Kind, Machine, Transition, Trigger};
use crate::notation::uml::interaction::stem;

/// Turns `?m` into the trigger `m`, and `!m` into a send.
///
/// `!m` could also be a negated condition. It is a send if `m` is no variable, and either a machine receives `?m`, or
/// the transition leaves a state and another machine reacts to `m` or some label has `?`.
pub(super) fn resolve_ccs_labels(machines: &mut [Machine]) {
    let all_transitions = machines.iter().flat_map(|machine| &machine.transitions);
    let all_words = all_transitions.flat_map(|transition| &transition.triggers).flat_map(split_words);
    let received: BTreeSet<_> = all_words.filter_map(parse_receipt).map(String::from).collect();
    let signals: Vec<BTreeSet<_>> =
        machines.iter().map(|machine| machine.signals().into_iter().map(String::from).collect()).collect();
    for (machine_index, machine) in machines.iter_mut().enumerate() {
        let variables = list_variable_names(machine);
        for transition in &mut machine.transitions {
            let leaves_state = matches!(machine.vertices[transition.source].kind, Kind::State | Kind::Initial);
            let is_signal = |name: &str| {
                let has_listener =
                    (0..signals.len()).any(|other| other != machine_index && signals[other].contains(name));
                !variables.contains(name)
                    && (received.contains(name) || (leaves_state && (has_listener || !received.is_empty())))
            };
            resolve_transition(transition, !received.is_empty(), is_signal);
        }
        for deferred in machine.vertices.iter_mut().flat_map(|vertex| &mut vertex.defers) {
            *deferred = parse_receipt(deferred).unwrap_or(deferred).to_owned();
        }
    }
}

fn resolve_transition(transition: &mut Transition, has_receipts: bool, is_signal: impl Fn(&str) -> bool) {
    let mut sends = Vec::new();
    for trigger in std::mem::take(&mut transition.triggers) {
        let mut receipts = Vec::new();
        let mut trigger_sends = Vec::new();
        let words = split_words(&trigger);
        let is_ccs = words.iter().all(|&word| match (parse_receipt(word), &actions(word)[..]) {
            (Some(signal), _) => {
                receipts.push(Trigger::Signal(signal.into()));
                receipts.len() == 1 && trigger_sends.is_empty()
            }
            (None, [send @ Action::Send { signal, .. }]) if word.contains('!') && is_signal(signal) => {
                trigger_sends.push(send.clone());
                true
            }
            _ => has_receipts && matches!(word, "tau" | "τ"),
        });
        if is_ccs && !words.is_empty() {
            transition.triggers.extend(receipts);
            sends.extend(trigger_sends);
        } else {
            transition.triggers.push(trigger);
        }
    }
    transition.effect.splice(..0, sends);
    for (signal, ..) in &mut transition.parameters {
        *signal = parse_receipt(signal).unwrap_or(signal).to_owned();
    }
}

/// The parts of the text of `trigger` between spaces and semicolons.
fn split_words(trigger: &Trigger) -> Vec<&str> {
    let mut rest = match trigger {
        Trigger::Signal(text) | Trigger::Change(_, text) => text.as_str(),
        _ => "",
    };
    let mut words = Vec::new();
    while !rest.is_empty() {
        // A space may follow the `!` or `?`.
        let start = rest.len() - rest.trim_start_matches(['!', '?', ' ']).len();
        let end = find_outside(&rest[start..], &[' ', ';']).map_or(rest.len(), |offset| start + offset);
        words.push(&rest[..end]);
        rest = rest[end..].trim_start_matches([' ', ';']);
    }
    words
}

/// The signal of `?m` or `Sender?m`.
fn parse_receipt(word: &str) -> Option<&str> {
    let (sender, signal) = word.split_once('?')?;
    let signal = stem(signal.trim());
    let is_name = |text: &str| text.chars().all(|character| character.is_alphanumeric() || character == '_');
    (is_name(sender) && is_name(signal) && !signal.is_empty()).then_some(signal)
}

/// The names that `machine` declares, assigns, or reads in a condition other than a negated name.
fn list_variable_names(machine: &Machine) -> BTreeSet<String> {
    let mut names: BTreeSet<_> = machine.variables.iter().map(|declaration| declaration.name.clone()).collect();
    machine.visit_actions(&mut |action| match action {
        Action::Assign(name, _) => names.extend([name.clone()]),
        Action::Declare(declaration) => names.extend([declaration.name.clone()]),
        _ => {}
    });
    let read_terms = conditions(machine).into_iter().filter(|term| !matches!(term, Term::Not(_)));
    names.extend(read_terms.flat_map(|term| term.names()).map(String::from));
    names
}
