//! A model in step with an automaton, and what the automaton's shape says about the search.

use crate::analysis::events::Events;
use crate::analysis::fairness::FairnessGroups;
use crate::analysis::temporal::{Acceptance, Components};
use crate::encode::{Probe, System};
use crate::engine::Stop;
use crate::model::{Automaton, Expr};

/// The probe that is true where the run so far is accepted whatever follows.
pub const BAD_PREFIX: usize = 0;
/// The probe that is true where the automaton is in a state that an accepted cycle can pass.
pub const MAY_RECUR: usize = 1;

/// What an accepted cycle of the product is.
pub struct Product {
    /// Whether there can be any. If not, the automaton is a monitor.
    pub has_cycles: bool,
    edge_colours: Vec<u64>,
    /// The colours that are not on every edge of an accepting component anyway.
    colours: u64,
}

impl Product {
    /// Edges into the automaton's sink become the probe [`BAD_PREFIX`], which sees a violation a step sooner.
    pub fn new(events: &Events, mut automaton: Automaton) -> Result<(Self, System), Stop> {
        let sink = automaton.sink();
        let sink_edges: Vec<_> = automaton.edges.extract_if(.., |edge| Some(edge.to) == sink).collect();
        let (recurrent, colours) = find_accepting_components(&automaton);
        let edge_colours = automaton.edges.iter().map(|edge| edge.colours).collect();
        let product = Self { has_cycles: !recurrent.is_empty(), edge_colours, colours };

        let system = System::product(&events.model, automaton, events.idle());
        let mut system = system.map_err(|error| Stop::Unavailable(error.to_string()))?;
        let variable = system.observer().expect("a product has an observer").variable;
        let is_in = |state: u32| variable.get().equals(state as i32);
        let bad_prefix = Expr::any(sink_edges.into_iter().map(|edge| is_in(edge.from).and(edge.guard)));
        system.probes = [bad_prefix, Expr::any(recurrent.into_iter().map(is_in))].map(Probe::Condition).into();
        Ok((product, system))
    }

    /// What a cycle must pass to be accepted and fair.
    pub fn get_acceptance<'a>(&'a self, groups: &'a FairnessGroups) -> Acceptance<'a> {
        Acceptance { groups, edge_colours: &self.edge_colours, colours: self.colours }
    }
}

/// The states of the components that have every colour, and the colours that some edge inside them lacks.
fn find_accepting_components(automaton: &Automaton) -> (Vec<u32>, u64) {
    let mut outgoing = vec![Vec::new(); automaton.states.max(1) as usize];
    automaton.edges.iter().for_each(|edge| outgoing[edge.from as usize].push(edge));
    let components = Components::new(outgoing.len(), |state| outgoing[state].iter().map(|edge| edge.to as usize));
    let mut states = Vec::new();
    let mut missing_colours = 0;
    for members in components.iter() {
        let edges = members.clone().flat_map(|state| &outgoing[state]);
        let inner = edges
            .filter(|edge| components.are_connected(edge.from as usize, edge.to as usize))
            .map(|edge| edge.colours);
        if inner.clone().reduce(|left, right| left | right) == Some(automaton.all_colours()) {
            missing_colours |=
                inner.fold(0, |missing_colours, colours| missing_colours | automaton.all_colours() & !colours);
            states.extend(members.map(|state| state as u32));
        }
    }
    (states, missing_colours)
}
