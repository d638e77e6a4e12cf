//! Who receives what is sent, and which machines therefore belong together.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::unionfind::UnionFind;

use super::code::{Action, Guard, Term};
use super::{Machine, Trigger};
use crate::notation::uml::interaction::key;

/// Where a sent signal goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Address {
    Machine(usize),
    Environment,
}

/// The machines of a system, by what they react to and what they are called.
pub struct Routes<'a> {
    listeners: BTreeMap<&'a str, Vec<usize>>,
    named: BTreeMap<String, usize>,
    /// The signals that some machine gets from a machine.
    sent: BTreeSet<&'a str>,
}

impl<'a> Routes<'a> {
    pub fn new(machines: &'a [Machine]) -> Self {
        let mut routes = Self { listeners: BTreeMap::new(), named: BTreeMap::new(), sent: BTreeSet::new() };
        for (at, machine) in machines.iter().enumerate().filter(|(_, machine)| machine.capsule.is_none()) {
            machine.signals().into_iter().for_each(|signal| routes.listeners.entry(signal).or_default().push(at));
            routes.named.entry(key(&machine.name)).or_insert(at);
        }
        for (at, machine) in machines.iter().enumerate() {
            for alias in &machine.aliases {
                routes.named.entry(key(alias)).or_insert(at);
            }
        }
        routes.sent = routes.all(machines).into_keys().map(|(signal, ..)| signal).collect();
        routes
    }

    /// Whether `machine` gets `signal` from the environment.
    pub fn is_external(&self, machine: &Machine, signal: &str) -> bool {
        match machine.capsule {
            Some(_) => machine.inlets.get(signal).is_some_and(|inlet| inlet.is_open),
            None => !self.sent.contains(signal),
        }
    }

    /// The machine that is called `name`.
    pub fn machine(&self, name: &str) -> Option<usize> {
        self.named.get(&key(name)).copied()
    }

    /// The signal that `action` of the machine `sender` sends, once for each receiver.
    pub fn of<'b>(&self, action: &'b Action, sender: usize) -> Vec<(&'b str, Address)> {
        let (signal, to, is_send) = match action {
            Action::Send { signal, to, .. } => (signal.as_str(), to, true),
            Action::Post { signal, receiver, .. } => return vec![(signal, Address::Machine(*receiver))],
            Action::Call { name, on, .. } => (name.as_str(), on, false),
            _ => return Vec::new(),
        };
        let listeners = self.listeners.get(signal).map_or(&[][..], Vec::as_slice);
        let others = listeners.iter().copied().filter(|&listener| listener != sender);
        let receivers: Vec<_> = match to.as_deref() {
            Some("self" | "this") => vec![sender],
            Some(name) => self.machine(name).filter(|named| is_send || listeners.contains(named)).into_iter().collect(),
            None if is_send && listeners == [sender] => vec![sender],
            None => others.collect(),
        };
        let outside = (receivers.is_empty() && is_send).then_some(Address::Environment);
        receivers.into_iter().map(Address::Machine).chain(outside).map(|address| (signal, address)).collect()
    }

    /// Each signal that one machine sends to another or to itself, with both, and whether all its sends are hidden.
    pub fn all<'b>(&self, machines: &'b [Machine]) -> BTreeMap<(&'b str, usize, usize), bool> {
        let mut all = BTreeMap::new();
        for (sender, machine) in machines.iter().enumerate() {
            for (is_hidden, outermost) in machine.behaviours() {
                outermost.visit(&mut |action| {
                    for (signal, address) in self.of(action, sender) {
                        if let Address::Machine(receiver) = address {
                            *all.entry((signal, sender, receiver)).or_insert(true) &= is_hidden;
                        }
                    }
                });
            }
        }
        all
    }
}

/// The guards and change events of `machine`, and the conditions in its actions.
pub fn conditions(machine: &Machine) -> Vec<&Term> {
    let guards = machine.transitions.iter().filter_map(|transition| match &transition.guard {
        Guard::When(term, _) => Some(term),
        _ => None,
    });
    let mut terms: Vec<_> = guards.chain(machine.timers.iter().map(|timer| &timer.is_set)).collect();
    for trigger in machine.transitions.iter().flat_map(|transition| &transition.triggers) {
        if let Trigger::Change(term, _) = trigger {
            terms.push(term);
        }
    }
    machine.visit_actions(&mut |action| {
        if let Action::If(term, ..) | Action::Among(term, ..) = action {
            terms.push(term);
        }
    });
    terms
}

/// `machines` in groups, of which none sends to another or uses its variables or states.
pub fn systems(machines: Vec<Machine>) -> Vec<Vec<Machine>> {
    let (routes, mut groups) = (Routes::new(&machines), UnionFind::new(machines.len()));
    for (_, sender, receiver) in routes.all(&machines).into_keys() {
        groups.union(sender, receiver);
    }
    for (reader, machine) in machines.iter().enumerate() {
        let mut terms = conditions(machine);
        let mut names = Vec::new();
        machine.visit_actions(&mut |action| {
            terms.extend(action.arguments());
            if let Action::Assign(name, term) = action {
                names.push(name);
                terms.push(term);
            }
        });
        for part in terms.into_iter().flat_map(Term::parts) {
            if let Term::Name(name) | Term::In(name) = part {
                names.push(name);
            }
        }
        for name in names {
            if let Some(owner) = name.split_once('.').and_then(|(owner, _)| routes.machine(owner)) {
                groups.union(reader, owner);
            }
        }
    }
    let (mut firsts, mut systems) = (BTreeMap::new(), BTreeMap::<usize, Vec<Machine>>::new());
    for (at, machine) in machines.into_iter().enumerate() {
        systems.entry(*firsts.entry(groups.find(at)).or_insert(at)).or_default().push(machine);
    }
    systems.into_values().collect()
}
