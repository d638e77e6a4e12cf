//! Which names in guards and effects are worth a place in the model.

use std::collections::{BTreeMap, BTreeSet};

use super::Machine;
use super::code::{Action, Declaration, Storage, Term};
use super::routes::{Address, Routes, conditions};

/// A variable by its machine and name.
pub type Key<'a> = (usize, &'a str);

/// What the text of a system says about its variables.
#[derive(Default)]
pub struct Uses<'a> {
    pub declared: BTreeMap<Key<'a>, &'a Declaration>,
    /// What each is set to, after the machine that evaluates it. That is the sender, for a parameter.
    assigned: BTreeMap<Key<'a>, Vec<(usize, &'a Term)>>,
    /// Those that a condition depends on.
    tested: BTreeSet<Key<'a>>,
    pub largest: i32,
}

pub fn resolve<'n>(routes: &Routes, machine: usize, name: &'n str) -> Key<'n> {
    name.split_once('.').and_then(|(owner, name)| Some((routes.machine(owner)?, name))).unwrap_or((machine, name))
}

impl<'a> Uses<'a> {
    pub fn of(machines: &'a [Machine], routes: &Routes) -> Self {
        let (mut uses, mut terms) = (Self::default(), Vec::new());
        for (at, machine) in machines.iter().enumerate() {
            uses.declared.extend(machine.variables.iter().map(|declared| ((at, declared.name.as_str()), declared)));
            machine.visit_actions(&mut |action| match action {
                Action::Declare(declared) => uses.declared.extend([((at, declared.name.as_str()), declared)]),
                Action::Assign(name, term) => {
                    uses.assigned.entry(resolve(routes, at, name)).or_default().push((at, term))
                }
                _ => {
                    for (signal, address) in routes.of(action, at) {
                        let Address::Machine(receiver) = address else { continue };
                        uses.pass(machines, signal, receiver, at, action.arguments());
                    }
                }
            });
            for signal in machine.inlets.keys().filter(|signal| routes.is_external(machine, signal)) {
                uses.pass(machines, signal, at, at, &[]);
            }
            terms.extend(conditions(machine).into_iter().map(|term| (at, term)));
        }
        let read =
            terms.iter().flat_map(|&(machine, term)| term.names().map(move |name| resolve(routes, machine, name)));
        uses.tested = uses.with_sources(read.collect(), routes);
        let all = terms.iter().chain(uses.assigned.values().flatten());
        let numbers = all.flat_map(|(_, term)| term.parts()).filter_map(Term::literal);
        let numbers = numbers.chain(uses.declared.values().filter_map(|declared| declared.initial));
        uses.largest = numbers.map(i32::saturating_abs).max().unwrap_or(0);
        uses
    }

    /// Notes that the parameters of `signal` take `arguments`. One that is missing can be anything.
    fn pass(&mut self, machines: &'a [Machine], signal: &str, receiver: usize, sender: usize, arguments: &'a [Term]) {
        for (position, name) in machines[receiver].inlets.get(signal).into_iter().flat_map(|inlet| &inlet.parameters) {
            let argument = arguments.get(*position).unwrap_or(&Term::Unknown);
            self.assigned.entry((receiver, name)).or_default().push((sender, argument));
        }
    }

    /// The variables that the assignments to `key` read.
    fn sources(&self, key: Key<'a>, routes: &Routes) -> Vec<Key<'a>> {
        let terms = self.assigned.get(&key).into_iter().flatten();
        terms.flat_map(|&(machine, term)| term.names().map(move |name| resolve(routes, machine, name))).collect()
    }

    /// `pending` and all that their values depend on.
    fn with_sources(&self, mut pending: Vec<Key<'a>>, routes: &Routes) -> BTreeSet<Key<'a>> {
        let mut all = BTreeSet::new();
        while let Some(key) = pending.pop() {
            if all.insert(key) {
                pending.extend(self.sources(key, routes));
            }
        }
        all
    }

    pub fn storage(&self, key: &Key) -> Storage {
        self.declared.get(key).map_or(Storage::Variable, |declared| declared.storage)
    }

    pub fn is_tested(&self, key: &Key) -> bool {
        self.tested.contains(key)
    }

    /// The terms that are assigned to `key`, each after the machine that evaluates it.
    pub fn list_assignments(&self, key: Key<'a>) -> impl Iterator<Item = (usize, &'a Term)> {
        self.assigned.get(&key).into_iter().flatten().copied()
    }

    /// The names that are variables, whether or not their values can be evaluated. `warn` gets each other one.
    pub fn list_candidates(&self, warn: &mut impl FnMut(Key, &str)) -> BTreeSet<Key<'a>> {
        let is_set = |key: &&Key| self.declared[*key].initial.is_some() || self.assigned.contains_key(*key);
        let mut tracked: BTreeSet<_> = self.declared.keys().filter(is_set).copied().collect();
        for (&key, terms) in self.assigned.iter().filter(|(key, _)| !self.declared.contains_key(*key)) {
            let counts = terms.iter().any(|(_, term)| term.names().any(|name| name == key.1));
            let is_tested = self.tested.contains(&key);
            if counts && !is_tested {
                warn(key, "has no range and no guard reads it, so it is left out; declare it with `var` to keep it");
            } else if counts || terms.iter().any(|(_, term)| *term != terms[0].1 || term.literal().is_none()) {
                tracked.insert(key);
            } else if is_tested {
                warn(
                    key,
                    "is only ever set to one value, so it is taken as an input; declare it with `var` if it is none",
                );
            }
        }
        tracked
    }

    /// The variables whose values the diagram alone decides.
    pub fn tracked(&self, machines: &[Machine], routes: &Routes, warnings: &mut Vec<String>) -> BTreeSet<Key<'a>> {
        let mut warn = |key @ (machine, name): Key, what: &str| {
            let noun = match self.storage(&key) {
                Storage::Variable | Storage::Abstract => "variable",
                Storage::Attribute => "attribute",
                Storage::Parameter if machines[machine].capsule.is_some() => "parameter",
                Storage::Parameter | Storage::Local => return,
            };
            let name = name.trim_end_matches('\'');
            warnings.push(format!("The {noun} \"{name}\" of \"{}\" {what}.", machines[machine].source_name()));
        };
        let mut tracked = self.list_candidates(&mut warn);
        let readers = self.readers(routes);
        for key in self.remove_unknown(&mut tracked, &BTreeSet::new(), routes) {
            if self.tested.contains(&key) || self.declared.get(&key).is_some_and(|it| it.storage == Storage::Variable) {
                warn(key, "is set to something that cannot be evaluated, so guards on it are free choices");
            }
        }
        let bounded = self.bounded(&tracked, &readers, routes);
        let wanted = tracked.iter().copied().filter(|key| match self.storage(key) {
            _ if self.tested.contains(key) => true,
            Storage::Variable | Storage::Abstract => true,
            Storage::Attribute if !bounded.contains(key) => {
                warn(
                    *key,
                    "may grow for ever and no guard reads it, so it is left out; a type such as `0..9` keeps it",
                );
                false
            }
            storage => storage == Storage::Attribute,
        });
        &self.with_sources(wanted.collect(), routes) & &tracked
    }

    /// For each variable, those whose assignments read it, once for each time.
    fn readers(&self, routes: &Routes) -> BTreeMap<Key<'a>, Vec<Key<'a>>> {
        let mut readers = BTreeMap::<_, Vec<_>>::new();
        for &key in self.assigned.keys() {
            self.sources(key, routes).into_iter().for_each(|source| readers.entry(source).or_default().push(key));
        }
        readers
    }

    /// Takes those out of `tracked` that are set to something unknown, at first or second hand, except the `kept` ones.
    pub fn remove_unknown(
        &self,
        tracked: &mut BTreeSet<Key<'a>>,
        kept: &BTreeSet<Key<'a>>,
        routes: &Routes,
    ) -> Vec<Key<'a>> {
        let readers = self.readers(routes);
        let is_unknown = |&(machine, term): &(usize, &Term)| {
            term.parts().into_iter().any(|part| match part {
                Term::Name(name) => !tracked.contains(&resolve(routes, machine, name)),
                _ => matches!(part, Term::Unknown | Term::In(_)),
            })
        };
        let first = self.assigned.iter().filter(|(_, terms)| terms.iter().any(is_unknown)).map(|(key, _)| *key);
        let (mut pending, mut lost) = (first.collect::<Vec<_>>(), Vec::new());
        while let Some(key) = pending.pop() {
            if !kept.contains(&key) && tracked.remove(&key) {
                lost.push(key);
                pending.extend(readers.get(&key).into_iter().flatten());
            }
        }
        lost.sort_unstable();
        lost
    }

    /// Those of `tracked` that cannot grow unchecked: a range or a guard holds them, or holds all that they are set from.
    fn bounded(
        &self,
        tracked: &BTreeSet<Key<'a>>,
        readers: &BTreeMap<Key<'a>, Vec<Key<'a>>>,
        routes: &Routes,
    ) -> BTreeSet<Key<'a>> {
        let mut open: BTreeMap<_, _> = tracked.iter().map(|&key| (key, self.sources(key, routes).len())).collect();
        let is_held =
            |key: &Key| self.tested.contains(key) || self.declared.get(key).is_some_and(|it| it.range.is_some());
        let mut pending: Vec<_> = tracked.iter().copied().filter(|key| is_held(key) || open[key] == 0).collect();
        let mut bounded = BTreeSet::new();
        while let Some(key) = pending.pop() {
            let is_new = bounded.insert(key);
            for reader in readers.get(&key).into_iter().flatten().filter(|_| is_new) {
                let Some(count) = open.get_mut(reader) else { continue };
                *count -= 1;
                pending.extend((*count == 0).then_some(*reader));
            }
        }
        bounded
    }
}
