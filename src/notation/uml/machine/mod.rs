//! Communicating state machines, whatever they were written in, and their lowering to a model.

mod calls;
mod ccs;
mod chart;
pub mod code;
mod dispatch;
mod do_activity;
mod effect_activity;
mod effects;
mod firing;
mod havoc;
pub mod inlet;
mod interleaving;
pub mod label;
mod lower;
mod mailbox;
mod narrator;
mod normal;
mod parameters;
mod path;
pub mod picture;
pub mod priority;
mod rewrite;
mod routes;
mod serve;
pub mod service;
mod signals;
mod steps;
pub mod syntax;
#[cfg(test)]
mod tests;
mod uses;
mod variables;
pub mod xmi;

pub use lower::lower;

use std::collections::{BTreeMap, BTreeSet};

use crate::input::InputError;
use crate::model::Model;
use crate::notation::ReadOptions;
use crate::notation::behaviours::Behaviours;
use crate::notation::wording::listing;
use code::{Action, Declaration, Guard, Term};
use inlet::{Inlet, Limit, Timer};
use service::Service;

/// How deep states may nest.
pub const MAX_DEPTH: usize = 64;
/// The most vertices and transitions in one machine, with its submachines filled in.
pub const MAX_PARTS: usize = 20_000;

/// One running state machine. Regions, vertices and transitions refer to each other by position.
#[derive(Clone, Debug, Default)]
pub struct Machine {
    /// Its name, which is the actor of its steps.
    pub name: String,
    /// Further names by which a send can address it.
    pub aliases: Vec<String>,
    /// For each region, the state that it is in, or none at the top.
    pub regions: Vec<Option<usize>>,
    /// Its states and pseudostates.
    pub vertices: Vec<Vertex>,
    /// Its transitions.
    pub transitions: Vec<Transition>,
    /// Its variables, apart from those that its actions declare or imply.
    pub variables: Vec<Declaration>,
    /// The capsule that it is an instance of. It then gets only what its inlets say, and names no other machine.
    pub capsule: Option<String>,
    /// Whether it starts only once another machine has created it.
    pub is_optional: bool,
    /// The signals of which more is known than a name.
    pub inlets: BTreeMap<String, Inlet>,
    /// The timers that its code sets.
    pub timers: Vec<Timer>,
    /// Its variables that bound the search.
    pub limits: Vec<Limit>,
    /// Variables that, if they get an unknown value at all, may get another at any time.
    pub volatile_names: BTreeSet<String>,
    /// What it does as it starts, before it enters any region.
    pub start_actions: Vec<Action>,
    /// Variables whose initial value cannot be evaluated.
    pub unknown_initial_names: Vec<String>,
    /// Names that an unreadable `do` activity mentions. Those that are variables are inputs.
    pub externally_written_names: BTreeSet<String>,
}

/// What a vertex is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    State,
    Final,
    Initial,
    Choice,
    Junction,
    Fork,
    Join,
    ShallowHistory,
    DeepHistory,
    Terminate,
    /// A way into the state at this position, in whose region it lies.
    EntryPoint(usize),
    /// A way out of the state at this position, in whose region it lies.
    ExitPoint(usize),
}

/// A state or a pseudostate.
#[derive(Clone, Debug, Default)]
pub struct Vertex {
    /// Its id, which no other element of the system has.
    pub id: String,
    /// Its name, which may be empty.
    pub name: String,
    /// What it is.
    pub kind: Kind,
    /// The region that it lies in.
    pub region: usize,
    /// What happens when it is entered.
    pub entry: Vec<Action>,
    /// What happens when it is left.
    pub exit: Vec<Action>,
    /// Whether it has a `do` activity, and so completes at a time of its own.
    pub is_busy: bool,
    /// The actions of its `do` activity, until they are expanded into transitions.
    pub activity: Vec<Action>,
    /// The condition that those transitions have all been taken.
    pub activity_is_done: Option<Term>,
    /// The signals that it defers.
    pub defers: Vec<String>,
    /// The lines that a picture shows in it.
    pub notes: Vec<String>,
    /// Whether an observer misses its entry, its exit and all that happens inside it.
    pub is_hidden: bool,
}

/// What sets off a transition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trigger {
    /// A signal or call with this name.
    Signal(String),
    /// A timer with this text, which may expire at any time.
    Time(String),
    /// A condition and its text, whenever it is true.
    Change(Term, String),
    /// The next action of the source's `do` activity, which may run at any time.
    Activity,
    /// Any signal that no other transition from the same state names.
    Any,
}

/// Which states a transition leaves and enters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reach {
    /// It leaves its source and enters its target.
    #[default]
    External,
    /// Where one end contains the other, the outer one is neither left nor entered.
    Local,
    /// It leaves and enters nothing.
    Internal,
}

/// An arrow.
#[derive(Clone, Debug, Default)]
pub struct Transition {
    /// Its id, which no other element of the system has.
    pub id: String,
    /// Its name for properties, which may be empty.
    pub name: String,
    /// The text that a picture shows on it.
    pub caption: String,
    /// The vertex that it leaves.
    pub source: usize,
    /// The vertex that it leads to.
    pub target: usize,
    /// Which states it leaves and enters.
    pub reach: Reach,
    /// Any of these sets it off. With none, the completion of its source does.
    pub triggers: Vec<Trigger>,
    /// The names that its triggers give to arguments, each after its signal and its position.
    pub parameters: Vec<(String, usize, String)>,
    /// When it can be taken.
    pub guard: Guard,
    /// What it does.
    pub effect: Vec<Action>,
    /// Whether an observer misses its trigger and what it sends.
    pub is_hidden: bool,
}

impl Machine {
    /// Adds a region to the state `owner`, or to the top.
    pub fn add_region(&mut self, owner: Option<usize>) -> usize {
        self.regions.push(owner);
        self.regions.len() - 1
    }

    /// Adds `vertex`.
    pub fn add_vertex(&mut self, vertex: Vertex) -> usize {
        self.vertices.push(vertex);
        self.vertices.len() - 1
    }

    /// `vertex`, then the states around it from the inside out.
    pub(super) fn lineage(&self, vertex: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(vertex), |&inner| self.regions[self.vertices[inner].region])
    }

    /// The vertex directly in `region` that is or contains `vertex`.
    fn holder(&self, vertex: usize, region: usize) -> Option<usize> {
        self.lineage(vertex).find(|&outer| self.vertices[outer].region == region)
    }

    /// The region of `state` that `vertex` lies in, at any depth.
    fn region_within(&self, vertex: usize, state: usize) -> Option<usize> {
        self.lineage(vertex)
            .map(|outer| self.vertices[outer].region)
            .find(|&region| self.regions[region] == Some(state))
    }

    /// The innermost region that all of `vertices` lie in.
    fn common_region(&self, vertices: &[usize]) -> Option<usize> {
        let mut around = self.lineage(*vertices.first()?).map(|outer| self.vertices[outer].region);
        around.find(|&region| vertices.iter().all(|&vertex| self.holder(vertex, region).is_some()))
    }

    /// The actions of its states, transitions and timers, each after whether they are hidden.
    fn behaviours(&self) -> impl Iterator<Item = (bool, &Action)> {
        let of_states = self
            .vertices
            .iter()
            .flat_map(|it| [&it.entry, &it.activity, &it.exit].map(|actions| (it.is_hidden, actions)));
        let of_transitions = self.transitions.iter().map(|transition| (transition.is_hidden, &transition.effect));
        let all = of_states.chain(of_transitions).chain(self.timers.iter().map(|timer| (true, &timer.expiry)));
        let all = all.chain([(false, &self.start_actions)]);
        all.flat_map(|(is_hidden, actions)| actions.iter().map(move |action| (is_hidden, action)))
    }

    /// Calls `visitor` on every action, at any depth.
    fn visit_actions<'a>(&'a self, visitor: &mut impl FnMut(&'a Action)) {
        self.behaviours().for_each(|(_, action)| action.visit(visitor));
    }

    fn defers_by_code(&self) -> bool {
        let mut is_found = false;
        self.visit_actions(&mut |action| is_found |= *action == Action::Service(Service::Defer));
        is_found
    }

    /// The name in a warning about its text, which all instances of a capsule share.
    fn source_name(&self) -> &str {
        self.capsule.as_ref().unwrap_or(&self.name)
    }

    /// The name of `signal` in scenarios and formulas.
    fn message<'a>(&'a self, signal: &'a str) -> &'a str {
        self.inlets.get(signal).map_or(signal, |inlet| &inlet.message)
    }

    /// The signals that it reacts to or defers, each once. Text after a pseudostate other than a join is none.
    fn signals(&self) -> BTreeSet<&str> {
        let triggers = self
            .transitions
            .iter()
            .filter(|transition| matches!(self.vertices[transition.source].kind, Kind::State | Kind::Join));
        let named = triggers.flat_map(|transition| &transition.triggers).filter_map(Trigger::signal);
        named.chain(self.vertices.iter().flat_map(|vertex| &vertex.defers).map(String::as_str)).collect()
    }

    /// The transition as a sentence mentions it.
    pub(super) fn mention(&self, transition: &Transition) -> String {
        let [source, target] = [transition.source, transition.target].map(|end| self.vertices[end].title());
        match transition.caption.as_str() {
            "" => format!("{source} -> {target}"),
            caption => format!("{source} -> {target} (\"{caption}\")"),
        }
    }
}

impl Transition {
    /// Makes it a self-transition that cuts the search off. `cause` is a clause that follows the machine's name.
    pub fn mark_unsupported(&mut self, cause: String) {
        self.target = self.source;
        self.effect.push(Action::Unsupported(cause));
    }

    /// Whether whatever sets off `other` sets off this one too.
    fn covers(&self, other: &Self) -> bool {
        self.triggers.is_empty() == other.triggers.is_empty()
            && other.triggers.iter().all(|it| self.triggers.contains(it))
    }
}

impl Trigger {
    /// The change event whose condition is `text`.
    pub fn parse_change(text: &str) -> Self {
        Self::Change(Term::parse(text), text.into())
    }

    /// The name of its signal, if it has one.
    pub fn signal(&self) -> Option<&str> {
        if let Self::Signal(name) = self { Some(name) } else { None }
    }
}

impl Vertex {
    /// Its name, or else what it is.
    pub fn title(&self) -> &str {
        match self.kind {
            _ if !self.name.is_empty() => &self.name,
            Kind::State => &self.id,
            Kind::Final => "final",
            Kind::Initial => "initial",
            Kind::Choice => "choice",
            Kind::Junction => "junction",
            Kind::Fork => "fork",
            Kind::Join => "join",
            Kind::ShallowHistory | Kind::DeepHistory => "history",
            Kind::Terminate => "terminate",
            Kind::EntryPoint(_) => "entry point",
            Kind::ExitPoint(_) => "exit point",
        }
    }
}

/// Whether `model` was lowered from state machines.
pub fn is_system(model: &Model) -> bool {
    model.claims().iter().any(|claim| claim.name == narrator::NO_UNREACHABLE_STATES)
}

/// Adds one model for each group of `machines` that have to do with each other. `refusal` places a cause in the file.
pub fn add_systems(
    mut machines: Vec<Machine>,
    options: &ReadOptions,
    found: &mut Behaviours,
    refusal: impl Fn(String) -> InputError,
) {
    let mut uses = BTreeMap::new();
    for machine in &mut machines {
        let count = *uses.entry(machine.name.clone()).and_modify(|count| *count += 1).or_insert(1);
        machine.name.extend((count > 1).then(|| format!(" ({count})")));
    }
    ccs::resolve_ccs_labels(&mut machines);
    for system in routes::systems(machines) {
        let name = listing(system.iter().map(|machine| machine.name.clone()));
        let model = lower(&name, system, options, &mut found.warnings);
        found.add(&name, model.map_err(&refusal));
    }
}
