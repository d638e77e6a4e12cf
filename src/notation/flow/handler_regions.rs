//! The parts of a scope in which several handler runs can be under way at once.
//!
//! A *spawner* is a non-interrupting boundary event, a listener, or an activity that an ad hoc scope starts at will.
//! Each firing starts a run in the spawner's *region*: the nodes that a token reaches only through the spawner. All
//! runs share the region's token counters. That is exact as long as no node needs to know which run a token belongs to.

use petgraph::algo::dominators::simple_fast;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Condition, Graph, Joining, Kind, Launch, NodeId, Ordering, ScopeId, Splitting};

/// The region of one spawner.
#[derive(Debug, Default)]
pub(super) struct HandlerRegion {
    /// The spawner and all nodes that it dominates.
    pub nodes: FxHashSet<NodeId>,
    /// Tokens of one run can meet in it, so the counters are exact for only one run at a time.
    pub is_exclusive: bool,
}

/// The regions of a graph.
#[derive(Debug, Default)]
pub(super) struct HandlerRegions {
    by_spawner: FxHashMap<NodeId, HandlerRegion>,
    /// The spawner of the innermost region that holds each node.
    spawners: FxHashMap<NodeId, NodeId>,
}

impl HandlerRegions {
    pub fn new(graph: &Graph) -> Self {
        let mut regions = Self::default();
        for scope in graph.scopes().filter(|&scope| graph[scope].nodes.iter().any(|&node| graph.is_spawner(node))) {
            regions.add_scope(graph, scope);
        }
        for (&spawner, region) in &mut regions.by_spawner {
            region.is_exclusive = needs_run_identity(graph, spawner, region, &regions.spawners);
        }
        regions
    }

    fn add_scope(&mut self, graph: &Graph, scope: ScopeId) {
        let entries = graph.roots(scope).map(|root| (None, Some(root)));
        let nodes = graph[scope].nodes.iter().copied();
        let edges = nodes.flat_map(|node| graph.successors(node).map(move |next| (Some(node), Some(next))));
        let mut flow_graph = DiGraphMap::<_, ()>::from_edges(entries.chain(edges));
        flow_graph.add_node(None);
        let dominators = simple_fast(&flow_graph, None);
        let get_dominator = |node: NodeId| dominators.immediate_dominator(Some(node)).flatten();
        // The flow order lists each node after its dominators.
        for node in graph.flow_order(scope) {
            let inherited = get_dominator(node).and_then(|dominator| self.spawners.get(&dominator).copied());
            let Some(innermost) = graph.is_spawner(node).then_some(node).or(inherited) else { continue };
            self.spawners.insert(node, innermost);
            let get_outer = |&inner: &NodeId| self.spawners.get(&get_dominator(inner)?).copied();
            for spawner in std::iter::successors(Some(innermost), get_outer) {
                self.by_spawner.entry(spawner).or_default().nodes.insert(node);
            }
        }
    }

    /// The region of `spawner`, or `None` if the node is no spawner.
    pub fn get_region(&self, spawner: NodeId) -> Option<&HandlerRegion> {
        self.by_spawner.get(&spawner)
    }

    /// The spawner of the innermost region that holds `node`.
    pub fn get_spawner(&self, node: NodeId) -> Option<NodeId> {
        self.spawners.get(&node).copied()
    }

    /// Whether two tokens at `node` always belong to two runs, so that they violate nothing.
    pub fn separates_runs(&self, node: NodeId) -> bool {
        self.get_spawner(node).is_some_and(|spawner| !self.by_spawner[&spawner].is_exclusive)
    }
}

/// Whether a node of `region`, nested regions aside, can get two tokens of one run or pair the tokens of two.
fn needs_run_identity(
    graph: &Graph,
    spawner: NodeId,
    region: &HandlerRegion,
    spawners: &FxHashMap<NodeId, NodeId>,
) -> bool {
    let is_own = |node: &NodeId| spawners.get(node) == Some(&spawner);
    let own_nodes = || region.nodes.iter().copied().filter(is_own).map(|node| &graph[node]);
    let has_quantities = own_nodes().any(|node| node.start_quantity > 1 || node.completion_quantity > 1);
    let nested_nodes = region.nodes.iter().copied().filter(|node| !is_own(node));
    let has_nested_exit = nested_nodes.flat_map(|node| graph.targets(node)).any(|target| is_own(&target));
    let has_inputs = |joining| own_nodes().any(|node| node.incoming.len() > 1 && node.joining == joining);
    let has_fork = own_nodes().any(|node| node.splitting == Splitting::All && node.outgoing.len() > 1);
    let has_choice = own_nodes().any(|node| {
        let is_conditional = node.outgoing.iter().any(|&flow| graph[flow].condition != Condition::Always);
        let is_decision = node.outgoing.len() > 1 && (node.splitting != Splitting::All || is_conditional);
        is_decision || !node.boundaries.is_empty()
    });
    // Without a choice every run takes the same flows, so a parallel join may pair the n-th tokens of its inputs.
    let can_pair_runs = has_inputs(Joining::Inclusive) || (has_inputs(Joining::All) && has_choice);
    has_quantities || has_nested_exit || can_pair_runs || (has_fork && has_inputs(Joining::Any))
}

impl Graph {
    /// Whether each firing of `node` starts a run beside those that are under way in its scope.
    pub(super) fn is_spawner(&self, node: NodeId) -> bool {
        let is_ad_hoc = self[self[node].scope].ordering != Ordering::Flows;
        self[node].is_listener
            || matches!(self[node].kind, Kind::Boundary { interrupting: false, .. })
            || (is_ad_hoc && self[node].launch == Launch::Together)
    }
}
