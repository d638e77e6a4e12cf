//! From the C++ of one capsule instance to the actions and guards of its state machine.
//!
//! What is not understood has the value [`Term::Unknown`], and so has each variable that it may write.

mod calls;
mod expressions;
mod guards;
mod ports;
mod statements;
mod timers;

use std::collections::BTreeSet;

use super::assembly::Assembly;
use super::capsule::Capsule;
use super::chart::abridged;
use super::cpp::{parse, tokens};
use super::protocol::{Parameter, Protocol};
use super::types::{Names, Type};
use crate::notation::uml::machine::Machine;
use crate::notation::uml::machine::code::{Action, Declaration, Storage, Term};
use crate::notation::uml::machine::inlet::Limit;
use statements::{Jumps, MAX_ROUNDS};
use timers::Setting;

/// The most statements that are followed for all instances of a system, with loops unrolled and operations filled in.
const MAX_STATEMENTS: usize = 100_000;
/// The most characters of code that a warning quotes.
const MAX_QUOTED: usize = 80;

/// The variable that holds the index of the port at which the message has arrived.
pub const INDEX: &str = "the port's index";
/// The variable that is set when a loop has not ended in time.
const LONG_LOOP: &str = "a loop was cut";

/// The variable that holds the parameter `name` of the message that is being handled.
pub fn parameter_variable(name: &str) -> String {
    format!("{name}'")
}

#[derive(Clone)]
struct Variable {
    /// Its name in the machine.
    name: String,
    kind: Type,
}

impl Variable {
    fn get(&self) -> Term {
        if self.kind == Type::Other { Term::Unknown } else { Term::Name(self.name.clone()) }
    }
}

pub struct Translator<'a, 'x> {
    assembly: &'a Assembly<'a, 'x>,
    instance: usize,
    capsule: &'a Capsule<'x>,
    names: &'a Names,
    warnings: &'a mut Vec<String>,
    variables: Vec<Declaration>,
    timers: BTreeSet<Setting>,
    /// The variables that may be written where the translation does not see it, such as through a reference.
    volatile_names: BTreeSet<String>,
    /// The parameters and locals that are in scope, after their names in the code. The innermost is last.
    scope: Vec<(String, Variable)>,
    /// The first parameter of the message, which `rtdata` points to.
    data: Option<Variable>,
    /// The actions so far of the innermost branch.
    out: Vec<Action>,
    jumps: Jumps,
    /// The operations that are being filled in.
    calls: Vec<usize>,
    /// Whether the statement at hand has been approximated.
    is_unsure: bool,
    /// Whether the expression at hand is printed, in which case the functions in it are taken to write nothing.
    is_printed: bool,
    /// How many have been followed in the whole system.
    statements: &'a mut usize,
    depth: usize,
    has_long_loop: bool,
    /// How many calls of the timing service there have been.
    timer_calls: usize,
}

impl<'a, 'x> Translator<'a, 'x> {
    pub fn new(
        assembly: &'a Assembly<'a, 'x>,
        instance: usize,
        names: &'a Names,
        statements: &'a mut usize,
        warnings: &'a mut Vec<String>,
    ) -> Self {
        Self {
            assembly,
            instance,
            capsule: assembly.instances[instance].capsule,
            names,
            warnings,
            variables: Vec::new(),
            timers: BTreeSet::new(),
            volatile_names: BTreeSet::new(),
            scope: Vec::new(),
            data: None,
            out: Vec::new(),
            jumps: Jumps::default(),
            calls: Vec::new(),
            is_unsure: false,
            is_printed: false,
            statements,
            depth: 0,
            has_long_loop: false,
            timer_calls: 0,
        }
    }

    /// The actions of `code`, which can read `parameters`.
    pub fn actions(&mut self, code: &str, parameters: &[Parameter]) -> Vec<Action> {
        self.open(parameters);
        self.apart(|this| this.function(&parse(code), Type::Other)).1
    }

    /// Gives `machine` its variables and timers, of which at most `bound` may run on one port.
    pub fn finish(mut self, machine: &mut Machine, bound: u16) -> Result<(), String> {
        *self.statements += machine.vertices.len() + machine.transitions.len() + machine.inlets.len() / 8;
        if *self.statements > MAX_STATEMENTS {
            return Err(format!(
                "the code of \"{}\" nests too deep, or the system has more than {MAX_STATEMENTS} statements, vertices and \
                 transitions once its instances, loops and calls are unrolled",
                self.capsule.name
            ));
        }
        for attribute in self.capsule.attributes.iter().filter(|attribute| attribute.kind != Type::Other) {
            let (name, range) = (attribute.name.clone(), attribute.kind.range());
            let lowest = range.clone().filter(|range| !range.contains(&0)).map_or(0, |range| *range.start());
            let initial = attribute.default.as_ref().map_or(Some(lowest), |text| self.names.constant(text));
            if let (None, Some(text)) = (initial, &attribute.default) {
                self.warn(format!(
                    "the default value `{text}` of \"{name}\" is not understood, so it starts with any value"
                ));
                machine.unknown_initial_names.push(name.clone());
            }
            self.volatile_names.extend((attribute.kind == Type::Timer).then(|| name.clone()));
            self.variables.push(Declaration {
                name,
                range,
                initial: initial.or(Some(lowest)),
                storage: Storage::Attribute,
            });
        }
        let inlets = machine.inlets.values();
        let named = inlets
            .flat_map(|it| it.parameters.iter().map(|(_, name)| name).chain(it.constants.iter().map(|(name, _)| name)));
        for name in named.map(String::as_str).chain([INDEX]).collect::<BTreeSet<_>>() {
            self.variables.push(Declaration {
                name: name.into(),
                range: None,
                initial: Some(0),
                storage: Storage::Parameter,
            });
        }
        self.add_timers(machine, bound);
        self.add_parts();
        if self.has_long_loop {
            self.keep(LONG_LOOP.into(), 1);
            let cause = format!("runs a loop of more than {MAX_ROUNDS} rounds, which is as far as loops are followed");
            machine.limits.push(Limit { variable: LONG_LOOP.into(), most: 0, cause, is_backlog: false });
        }
        machine.variables = self.variables;
        machine.volatile_names = self.volatile_names;
        Ok(())
    }

    /// Declares a variable of the state that goes from zero to `most`.
    fn keep(&mut self, name: String, most: i32) {
        self.variables.push(Declaration { name, range: Some(0..=most), initial: Some(0), storage: Storage::Variable });
    }

    /// Starts on a piece of code.
    fn open(&mut self, parameters: &[Parameter]) {
        self.scope.clear();
        let variable = |it: &Parameter| {
            let kind = if it.kind == Type::Timer { Type::Other } else { it.kind.clone() };
            Variable { name: parameter_variable(&it.name), kind }
        };
        for parameter in parameters {
            let names = [parameter.name.clone(), format!("umlrtparam_{}", parameter.name)];
            self.scope.extend(names.map(|name| (name, variable(parameter))));
        }
        self.data = parameters.first().map(variable);
    }

    /// What `translate` gives, and its actions, which are kept apart from those so far.
    fn apart<T>(&mut self, translate: impl FnOnce(&mut Self) -> T) -> (T, Vec<Action>) {
        let before = std::mem::take(&mut self.out);
        let result = translate(self);
        (result, std::mem::replace(&mut self.out, before))
    }

    /// A new variable that lives for one step, and is zero from here.
    fn local(&mut self, kind: Type) -> Variable {
        let name = format!("#{}", self.variables.len());
        if kind != Type::Other {
            self.variables.push(Declaration {
                name: name.clone(),
                range: None,
                initial: Some(0),
                storage: Storage::Local,
            });
            self.out.push(Action::Assign(name.clone(), Term::Number(0)));
        }
        Variable { name, kind }
    }

    fn attribute(&self, name: &str) -> Option<Variable> {
        let attribute = self.capsule.attributes.iter().rfind(|attribute| attribute.name == name)?;
        Some(Variable { name: name.into(), kind: attribute.kind.clone() })
    }

    fn lookup(&self, name: &str) -> Option<Variable> {
        let scoped = self.scope.iter().rfind(|(own, _)| own == name);
        scoped.map(|(_, variable)| variable.clone()).or_else(|| self.attribute(name))
    }

    fn warn(&mut self, clause: String) {
        self.warnings.push(format!("In \"{}\", {clause}.", self.capsule.name));
    }

    /// Cuts the search off at this point of the code. `clause` says what the capsule does there.
    fn add_unsupported(&mut self, clause: String) {
        self.out.push(Action::Unsupported(format!("{clause}, which is not modelled")));
    }

    /// Cuts the search off if `code`, which is not followed, names a port other than a log.
    fn add_unsupported_if_port_is_used(&mut self, code: &str, clause: String) {
        let mut ports = tokens(code).into_iter().filter_map(|token| self.capsule.port(token.text));
        if ports.any(|port| self.capsule.ports[port].protocol != Protocol::Log) {
            self.add_unsupported(clause);
        }
    }

    /// What `translate` gives, with a warning that quotes `code` if it had to approximate.
    fn noting<T>(&mut self, code: &str, translate: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::take(&mut self.is_unsure);
        let result = translate(self);
        if std::mem::replace(&mut self.is_unsure, outer) {
            let code = abridged(code.trim_end_matches(';'), MAX_QUOTED);
            self.warn(format!("`{code}` is not fully understood, so what depends on it is a free choice"));
        }
        result
    }
}

fn is_unknown(term: &Term) -> bool {
    term.parts().contains(&&Term::Unknown)
}

fn is_local(variable: &str) -> bool {
    variable.starts_with('#')
}
