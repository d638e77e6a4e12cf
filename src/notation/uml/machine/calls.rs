//! Synchronous calls between state machines.
//!
//! A call is lowered to a send. That keeps every order of events if the call is the last action of its step and is sure
//! to return. Any other call cuts the search off.

use petgraph::algo::has_path_connecting;
use petgraph::graph::{DiGraph, NodeIndex};

use super::code::Action;
use super::routes::{Address, Routes};
use super::{Kind, Machine};

/// Cuts the search off at each synchronous call whose blocking can affect the runs.
pub(super) fn mark_blocking_calls(machines: &mut [Machine]) {
    let originals = machines.to_vec();
    let routes = Routes::new(&originals);
    let mut call_graph = DiGraph::<(), (), usize>::default();
    let nodes: Vec<NodeIndex<usize>> = originals.iter().map(|_| call_graph.add_node(())).collect();
    for (caller, machine) in originals.iter().enumerate() {
        machine.visit_actions(&mut |action| {
            for callee in list_callees(&routes, action, caller) {
                call_graph.update_edge(nodes[caller], nodes[callee], ());
            }
        });
    }
    for (caller, machine) in machines.iter_mut().enumerate() {
        if call_graph.neighbors(nodes[caller]).next().is_none() {
            continue;
        }
        let has_continuation = acts_after_call(machine, &|action| !list_callees(&routes, action, caller).is_empty());
        machine.rewrite_actions(|action| {
            let Action::Call { name, .. } = &action else { return vec![action] };
            let is_blocking = |callee: usize| {
                has_continuation
                    || has_path_connecting(&call_graph, nodes[callee], nodes[caller], None)
                    || originals[callee].vertices.iter().any(|state| state.defers.contains(name))
            };
            if !list_callees(&routes, &action, caller).into_iter().any(is_blocking) {
                return vec![action];
            }
            let cause = format!("waits for the synchronous call \"{name}\" to return, which is not modelled");
            vec![Action::Unsupported(cause), action]
        });
    }
}

/// The machines for which `action` of the machine `caller` waits.
fn list_callees(routes: &Routes, action: &Action, caller: usize) -> Vec<usize> {
    if !matches!(action, Action::Call { is_synchronous: true, .. }) {
        return Vec::new();
    }
    let get_machine = |(_, address)| if let Address::Machine(callee) = address { Some(callee) } else { None };
    routes.of(action, caller).into_iter().filter_map(get_machine).collect()
}

/// Whether a step of `machine` may have a further action after one for which `is_call` is true.
fn acts_after_call(machine: &Machine, is_call: &impl Fn(&Action) -> bool) -> bool {
    let regions = &machine.regions;
    let is_sequential = regions.iter().enumerate().all(|(index, owner)| !regions[..index].contains(owner));
    let is_leaf = |vertex: usize| {
        is_sequential
            && matches!(machine.vertices[vertex].kind, Kind::State | Kind::Final)
            && !regions.contains(&Some(vertex))
    };
    let has_no_entry = |vertex: usize| machine.lineage(vertex).all(|state| machine.vertices[state].entry.is_empty());
    let in_state = machine.vertices.iter().enumerate().any(|(index, state)| {
        has_inner_call(&state.exit, false, is_call) || has_inner_call(&state.entry, is_leaf(index), is_call)
    });
    in_state
        || machine.transitions.iter().any(|transition| {
            has_inner_call(&transition.effect, is_leaf(transition.target) && has_no_entry(transition.target), is_call)
        })
}

/// Whether `actions` have a call that is not the last of the step. `ends_step` is whether nothing follows `actions`.
fn has_inner_call(actions: &[Action], ends_step: bool, is_call: &impl Fn(&Action) -> bool) -> bool {
    actions.iter().enumerate().any(|(index, action)| {
        let is_last = ends_step && index + 1 == actions.len();
        (is_call(action) && !is_last)
            || action.branches().into_iter().any(|branch| has_inner_call(branch, is_last, is_call))
    })
}
