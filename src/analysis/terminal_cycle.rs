//! Extends a trace that can no longer finish into a lasso, on the interpreter.

use std::collections::hash_map::Entry;

use petgraph::algo::{astar, kosaraju_scc};
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

use super::evidence::replay;
use crate::engine::Stop;
use crate::model::{Interpreter, Model, State, Step, Trace};

/// The most guards evaluated and values copied while exploring from the end of the trace.
const WORK_BUDGET: usize = 20_000_000;

/// `stem`, continued into the nearest terminal component and once round a cycle of it. If the states after `stem`
/// exceed the budget, any cycle will do; without one, `None`.
pub(super) fn extend_into_terminal_cycle(model: &Model, stem: &Trace) -> Result<Option<Trace>, Stop> {
    let (graph, is_complete) = explore_from(model, stem.last_state())?;
    let components = kosaraju_scc(&graph);
    let mut component_of = vec![0; graph.node_count()];
    for (component, members) in components.iter().enumerate() {
        members.iter().for_each(|member| component_of[member.index()] = component);
    }
    let is_target_component = |(component, members): (usize, &Vec<NodeIndex>)| {
        let iter_successors = || members.iter().flat_map(|&member| graph.neighbors(member));
        let is_inside = |successor: NodeIndex| component_of[successor.index()] == component;
        iter_successors().any(is_inside) && (!is_complete || iter_successors().all(is_inside))
    };
    let is_target: Vec<_> = components.iter().enumerate().map(is_target_component).collect();
    let find_path =
        |from, is_goal: &dyn Fn(NodeIndex) -> bool| astar(&graph, from, is_goal, |_| 1, |_| 0).map(|(_, path)| path);
    let Some(prefix) = find_path(NodeIndex::new(0), &|node| is_target[component_of[node.index()]]) else {
        return Ok(None);
    };
    let entry = prefix[prefix.len() - 1];
    let Some(mut cycle) = find_path(entry, &|node| graph.contains_edge(node, entry)) else { return Ok(None) };
    cycle.push(entry);
    let edges = prefix.windows(2).chain(cycle.windows(2)).filter_map(|pair| graph.find_edge(pair[0], pair[1]));
    let steps = stem.steps().iter().copied().chain(edges.map(|edge| graph[edge])).collect();
    replay(model, steps, Some(stem.steps().len() + prefix.len() - 1)).map(Some)
}

/// The states that `start`, which is node 0, leads to; and whether the budget sufficed for all of them.
fn explore_from(model: &Model, start: &State) -> Result<(DiGraph<State, Step>, bool), Stop> {
    let mut interpreter = Interpreter::new(model);
    let mut graph = DiGraph::<State, Step>::new();
    // Depth first, so that a search that exhausts its budget has still closed some cycle.
    let mut stack = vec![graph.add_node(start.clone())];
    let mut nodes = FxHashMap::from_iter([(start.clone(), stack[0])]);
    let step_count = model.steps().count();
    let mut work = 0;
    while let Some(node) = stack.pop().filter(|_| work < WORK_BUDGET) {
        let successors = interpreter.successors(&graph[node]).map_err(|fault| Stop::Internal(fault.to_string()))?;
        work += step_count + successors.len() * (16 + model.variables().len());
        for (step, state) in successors.into_iter().rev() {
            let successor = match nodes.entry(state) {
                Entry::Occupied(entry) => *entry.get(),
                Entry::Vacant(entry) => {
                    stack.push(graph.add_node(entry.key().clone()));
                    *entry.insert(stack[stack.len() - 1])
                }
            };
            graph.update_edge(node, successor, step);
        }
    }
    Ok((graph, work < WORK_BUDGET))
}
