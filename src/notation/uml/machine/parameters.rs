//! The names in a trigger such as `order(count)`, which take the arguments of the signal.

use std::collections::{BTreeMap, BTreeSet};

use super::code::{Action, Declaration, Guard, Storage, Term};
use super::inlet::Inlet;
use super::{Machine, Transition, Trigger};

/// The variables that `actions` read.
fn read_by(actions: &[Action]) -> Vec<&str> {
    let mut names = Vec::new();
    for action in actions {
        action.visit(&mut |action| match action {
            Action::Assign(_, term) | Action::If(term, ..) => names.extend(term.names()),
            _ => names.extend(action.arguments().iter().flat_map(Term::names)),
        });
    }
    names
}

/// Whether each trigger of `transition` gives `name` a value.
fn binds(transition: &Transition, name: &str) -> bool {
    let gives = |trigger: &Trigger| {
        transition.parameters.iter().any(|(signal, _, own)| own == name && trigger.signal() == Some(signal))
    };
    !transition.triggers.is_empty() && transition.triggers.iter().all(gives)
}

/// Declares the parameters of `machine`. A name that is also a variable, that has two positions in one signal, or
/// that is read where no trigger has given it a value, is none.
pub fn bind(machine: &mut Machine) {
    let mut barred: BTreeSet<_> = machine.variables.iter().map(|declared| declared.name.as_str()).collect();
    machine.visit_actions(&mut |action| {
        if let Action::Assign(name, _) | Action::Declare(Declaration { name, .. }) = action {
            barred.insert(name);
        }
    });
    barred.extend(machine.vertices.iter().flat_map(|it| [&it.entry, &it.exit]).flat_map(|it| read_by(it)));
    let mut positions = BTreeMap::new();
    for transition in &machine.transitions {
        let mut read = read_by(&transition.effect);
        if let Guard::When(term, _) = &transition.guard {
            read.extend(term.names());
        }
        for trigger in &transition.triggers {
            if let Trigger::Change(_, text) = trigger {
                read.extend(text.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
            }
        }
        barred.extend(read.into_iter().filter(|name| !binds(transition, name)));
        for (signal, position, name) in &transition.parameters {
            if *positions.entry((signal.clone(), name.clone())).or_insert(*position) != *position {
                barred.insert(name);
            }
        }
    }
    positions.retain(|(_, name), _| !barred.contains(name.as_str()));
    for ((signal, name), position) in positions {
        let plain = Inlet { message: signal.clone(), seen_as: Some(signal.clone()), ..Inlet::default() };
        machine.inlets.entry(signal).or_insert(plain).parameters.push((position, name.clone()));
        machine.variables.push(Declaration { name, range: None, initial: Some(0), storage: Storage::Parameter });
    }
}
