//! Recognises workflow nets, and decides in which markings a net has completed.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::net::{Marking, Net};

/// The markings in which a net has completed.
pub struct FinalMarkings {
    /// Empty if the net is not meant to complete.
    pub markings: Vec<Marking>,
    /// Whether the file states none, so that they follow from the structure of a workflow net.
    pub is_implied: bool,
}

/// The final markings that `net` states, or else one token in its sink if it is a workflow net.
pub fn find_final_markings(net: &Net) -> FinalMarkings {
    // ProM saves an empty marking when the user chose none. A workflow net cannot lose all its tokens.
    if net.final_markings.iter().all(Marking::is_empty)
        && let Some(sink) = find_workflow_sink(net)
    {
        return FinalMarkings { markings: vec![Marking::from([(sink, 1)])], is_implied: true };
    }
    FinalMarkings { markings: net.final_markings.clone(), is_implied: false }
}

/// The index of the sink place, if `net` is a workflow net: it has one source place, which holds the only token, one
/// sink place, and every node on a path between them. Reset and inhibitor arcs are no part of a path.
fn find_workflow_sink(net: &Net) -> Option<usize> {
    let place_count = net.places.len();
    let mut graph = DiGraph::<(), ()>::new();
    (0..place_count + net.transitions.len()).for_each(|_| _ = graph.add_node(()));
    let mut has_producer = vec![false; place_count];
    let mut has_consumer = vec![false; place_count];
    for (transition, node) in net.transitions.iter().zip((place_count..).map(NodeIndex::new)) {
        for (&place, connection) in &transition.connections {
            has_consumer[place] |= connection.takes > 0;
            has_producer[place] |= connection.gives > 0;
            if connection.takes > 0 || connection.reads > 0 {
                graph.add_edge(NodeIndex::new(place), node, ());
            }
            if connection.gives > 0 {
                graph.add_edge(node, NodeIndex::new(place), ());
            }
        }
    }
    let source = find_only_false(&has_producer)?;
    let sink = find_only_false(&has_consumer)?;
    let is_initial = net.places.iter().enumerate().all(|(index, place)| place.tokens == i32::from(index == source));
    // Every node is on a path from `source` to `sink` exactly if this edge makes the graph strongly connected.
    graph.add_edge(NodeIndex::new(sink), NodeIndex::new(source), ());
    (source != sink && is_initial && kosaraju_scc(&graph).len() == 1).then_some(sink)
}

/// The index of the only `false` in `flags`, if there is exactly one.
fn find_only_false(flags: &[bool]) -> Option<usize> {
    let mut indices = (0..flags.len()).filter(|&index| !flags[index]);
    indices.next().filter(|_| indices.next().is_none())
}
